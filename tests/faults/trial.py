"""One run of unweave-faulty, and all that it left behind."""
import http.client
import json
import os
import shutil
import signal
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from scenarios import INPUTS, PREPARATIONS, Request, Scenario

PATIENCE = 60  # seconds
OLD = b"an older file\n"
HUNG_UP = '{"error": "the server hung up"}\n'


@dataclass
class Outcome:
    status: int
    output: str
    errors: str
    answers: str  # a server's, a line each
    files: dict[str, bytes]
    log: list[str]  # the injector's


def ask(url: str, request: Request) -> str:
    address = urlsplit(url)
    connection = http.client.HTTPConnection("127.0.0.1", address.port, timeout=PATIENCE)
    try:
        connection.request("POST", f"{address.path}api/{request[0]}", json.dumps(request[1]),
                           {"Content-Type": "application/json", "Connection": "close"})
        return connection.getresponse().read().decode() + "\n"
    except (OSError, http.client.HTTPException):
        return HUNG_UP
    finally:
        connection.close()


class Bench:
    """A scratch folder, with the inputs in it."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.inputs, self.work = folder / "inputs", folder / "work"
        self.inputs.mkdir()
        self.work.mkdir()
        for name, text in INPUTS.items():
            (self.inputs / name).write_text(text)
        for line in PREPARATIONS:
            subprocess.run([program, *line.split()], cwd=self.inputs, capture_output=True)
        self.environment = os.environ | {"TMPDIR": str(self.work), "UNWEAVE_FAULT_LOG": str(folder / "log")}
        if shutil.which("tcc"):
            self.environment.setdefault("UNWEAVE_CC", "tcc")

    def run(self, scenario: Scenario, fault: str, older: list[str]) -> Outcome:
        for path in self.work.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name in older:
            (self.work / name).write_bytes(OLD)
        for name in scenario.copies:
            shutil.copy(self.inputs / name, self.work)
        typed, output, errors = (self.folder / name for name in ("typed", "output", "errors"))
        typed.write_text(scenario.typed)
        with typed.open() as stdin, output.open("w") as stdout, errors.open("w") as stderr:
            process = subprocess.Popen(
                [self.program, *scenario.words], cwd=self.work, env=self.environment | {"UNWEAVE_FAULT": fault},
                stdin=stdin, stdout=subprocess.PIPE if scenario.requests else stdout, stderr=stderr)
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        answers = self.converse(process, scenario, output) if scenario.requests else ""
        status = process.wait()
        watchdog.cancel()
        files = {path.name: path.read_bytes() if path.is_file() else b"" for path in self.work.iterdir()}
        return Outcome(status, output.read_bytes().decode(errors="replace"), errors.read_text(errors="replace"),
                       answers, files, (self.folder / "log").read_text().splitlines())

    @staticmethod
    def converse(server: subprocess.Popen[bytes], scenario: Scenario, output: Path) -> str:
        assert server.stdout
        with server.stdout:
            printed = server.stdout.readline()
            url = json.loads(printed).get("url") if printed.startswith(b'{"url"') else None
            answers = "".join(ask(url, request) for request in scenario.requests) if url else ""
            if url:
                server.send_signal(signal.SIGINT)
            output.write_bytes(printed + server.stdout.read())
        return answers

    def resumes(self, scenario: Scenario) -> bool:
        """Whether the checkpoint that the last run left leads to a pass."""
        words = [word for word in scenario.words if word != "--resume"]
        done = subprocess.run([self.program, *words, "--resume"], cwd=self.work, capture_output=True)
        return done.returncode == 0 and not done.stderr

    def replays(self, name: str) -> bool:
        return subprocess.run([self.program, "run", name], cwd=self.work, capture_output=True).returncode in (0, 1, 3)

    def callers(self, outcome: Outcome) -> list[str]:
        """Of the first call that failed, innermost first."""
        offsets = [word for line in outcome.log if line.startswith("failed") for word in line.split()[1:]]
        if not offsets or not shutil.which("addr2line"):
            return offsets
        lines = subprocess.run(["addr2line", "-psfe", self.program, *offsets], capture_output=True, text=True).stdout
        return [line.split(" (")[0] for line in lines.splitlines() if "injector.c" not in line and "??" not in line]
