"""Runs the program under test, named by $UNWEAVE, in a scratch folder."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
UNWEAVE = str(Path(os.environ.get("UNWEAVE", ROOT / "build/unweave")).resolve())
STATUS = {"ok": 0, "rejected": 2, "incomplete": 3}


class ProgramTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def save(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def call(self, *words):
        done = subprocess.run(
            [UNWEAVE, *map(str, words)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            errors="replace",
            stdin=subprocess.DEVNULL,
            timeout=300,
        )
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error:")
        return done

    def ask(self, *words):
        """The JSON answer, whose verdict must agree with the exit status."""
        done = self.call(*words, "--json")
        answer = json.loads(done.stdout)
        self.assertEqual(done.returncode, STATUS.get(answer["verdict"], 1), done.stderr)
        return answer

    def check(self, text, *words, name="m.pml"):
        """Checks a text. A violation's trail must show that violation again."""
        answer = self.ask("check", self.save(name, text), *words)
        self.assert_replays(answer)
        return answer

    def assert_replays(self, answer):
        if answer["verdict"] not in STATUS:
            again = self.ask("run", answer["trail"])
            self.assertEqual((again["verdict"], again["steps"]), (answer["verdict"], answer["steps"]))
