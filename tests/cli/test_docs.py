"""Runs the commands that the README and docs/ show, and follows their links.

Each page has a scratch folder with the project's models, and its blocks run in order. In an `sh` block, a line that
starts with `unweave` must not be refused. In a `console` block, `$ COMMAND` must print the lines below it, one
after another; `...` skips any number of them, and `(unweave) COMMAND` is typed at the debugger. A `diff` block is
applied to the file that it names.
"""
import os
import re
import shutil
import signal
import subprocess
import unittest

from harness import ROOT, UNWEAVE, ProgramTest

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)
PROMPT = "(unweave) "
# What differs from one machine or run to the next.
VARYING = re.compile(r"[\d.]+ (?:s|MB|GB)\b|on \d+ threads?|--seed \d+|http://127\.0\.0\.1:\S+")


def steady(line):
    return VARYING.sub("_", line).rstrip()


def first_missing(shown, printed):
    """The first stretch of `shown` that `printed` lacks, or None."""
    at = 0
    for stretch in re.split(r"^\.\.\.$", "\n".join(map(steady, shown)), flags=re.M):
        lines = stretch.strip("\n").splitlines()
        starts = range(at, len(printed) - len(lines) + 1)
        found = next((i for i in starts if list(map(steady, printed[i : i + len(lines)])) == lines), None)
        if found is None:
            return stretch
        at = found + len(lines)
    return None


def anchors(page):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


class Docs(ProgramTest):
    def begin_page(self):
        self.setUp()
        for models in ("examples", "bench", "tests/cli/slices"):
            shutil.copytree(ROOT / models, self.folder / models)
        (self.folder / "build").mkdir()
        (self.folder / "build/unweave").symlink_to(UNWEAVE)

    def shell(self, command, typed=""):
        """Returns the exit status and all that was printed. A server is stopped once it has spoken."""
        with subprocess.Popen(
            ["sh", "-c", command],
            cwd=self.folder,
            env={**os.environ, "PATH": f"{self.folder}/build:{os.environ['PATH']}", "BROWSER": "true"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as child:
            if re.match(r"unweave view (?!.*--(html|svg))", command):
                printed = child.stdout.readline()
                os.killpg(child.pid, signal.SIGKILL)
                return (0 if "http://" in printed else 2), printed
            printed = child.communicate(typed, timeout=300)[0]
        self.assertNotRegex(printed, "Sanitizer|runtime error:")
        return child.returncode, printed

    def run_commands(self, block):
        for command in re.findall(r"^unweave .*", block.replace("\\\n", ""), re.M):
            status, printed = self.shell(command)
            self.assertIn(status, (0, 1, 3), f"{command}\n{printed}")

    def run_transcript(self, block):
        for entry in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *lines = entry.splitlines()
            typed = "".join(line.removeprefix(PROMPT) + "\n" for line in lines if line.startswith(PROMPT))
            status, printed = self.shell(command, typed)
            shown, said = ([x for x in text if not x.startswith(PROMPT)] for text in (lines, printed.splitlines()))
            self.assertIn(status, (0, 1, 2, 3) if shown else (0, 1, 3), f"{command}\n{printed}")
            self.assertIsNone(first_missing(shown, said), f"$ {command}\n{printed}")

    def apply_edit(self, block):
        heading, *lines = block.splitlines(keepends=True)
        path = self.folder / heading.removeprefix("--- ").strip()
        old, new = ("".join(line[1:] or "\n" for line in lines if line[0] != other) for other in "+-")
        self.assertEqual(path.read_text().count(old), 1, old)
        path.write_text(path.read_text().replace(old, new))

    def test_the_commands_do_what_the_pages_show(self):
        readers = {"sh": self.run_commands, "console": self.run_transcript, "diff": self.apply_edit}
        for page in PAGES:
            with self.subTest(page.name):
                self.begin_page()
                for kind, block in BLOCK.findall(page.read_text()):
                    if kind in readers:
                        readers[kind](block)
                    else:
                        self.assertNotRegex(block, r"(?m)^\$ ", "a transcript belongs in a `console` block")

    def test_a_wrong_transcript_is_noticed(self):
        printed = ["a", "b 0.25 s", "c"]
        self.assertIsNone(first_missing(["b 1.5 s", "c"], printed))
        self.assertIsNone(first_missing(["a", "...", "c"], printed))
        for shown in (["a", "c"], ["c", "...", "a"], ["b"], ["c", "d"]):
            self.assertIsNotNone(first_missing(shown, printed), shown)

    def test_every_verb_and_option_that_a_page_names_exists(self):
        helps = {verb: self.call(verb, "--help").stdout for verb in re.findall(r"^  unweave (\w+)", self.usage(), re.M)}
        for page in PAGES:
            for verb, rest in re.findall(r"(?:`|^|\$ )unweave ([a-z]+)( [^`\n]*--[^`\n|#;]*)", page.read_text(), re.M):
                for name in re.findall(r" (--[a-z-]+)", rest):
                    self.assertRegex(helps.get(verb, ""), rf"\n  {name}\s", f"{page.name}: unweave {verb}{rest}")

    def test_every_option_is_on_a_page(self):
        manual = "".join(page.read_text() for page in PAGES)
        for verb in re.findall(r"^  unweave (\w+)", self.usage(), re.M):
            for name in re.findall(r"^  (--[a-z-]+)", self.call(verb, "--help").stdout, re.M):
                self.assertTrue(re.search(rf"{name}(?![\w-])", manual), f"{verb} {name}")

    def usage(self):
        return self.call("--help").stdout

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                self.assertTrue(not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}")


if __name__ == "__main__":
    unittest.main()
