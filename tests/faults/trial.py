"""One run of unweave-faulty, and all that it left behind."""
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from scenarios import INPUTS, PREPARATIONS, Request, Scenario

HUNG_UP = '{"error": "the server hung up"}\n'


@dataclass
class Outcome:
    status: int
    output: str
    errors: str
    answers: str  # a server's, a line each
    files: dict[str, bytes]
    # The injector's lines, by their headings
    left: list[str]
    calls: list[str] = field(compare=False)
    failed: list[str] = field(compare=False)


def old_content(name: str) -> bytes:
    """A report for CI replaces only a file of its own kind."""
    return b"{}" if name.endswith(".sarif") else b"<older/>"


def content(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def ask(url: str, request: Request) -> str:
    address = urlsplit(url)
    connection = http.client.HTTPConnection("127.0.0.1", address.port)
    try:
        connection.request("POST", f"{address.path}api/{request[0]}", json.dumps(request[1]),
                           {"Content-Type": "application/json", "Connection": "close"})
        return connection.getresponse().read().decode() + "\n"
    except (OSError, http.client.HTTPException):
        return HUNG_UP
    finally:
        connection.close()


def make_inputs(program: Path, inputs: Path) -> None:
    inputs.mkdir()
    for name, text in INPUTS.items():
        (inputs / name).write_text(text)
    for name, line in PREPARATIONS.items():
        for _ in range(100):  # A search that ends before it is stopped leaves no checkpoint.
            if not (inputs / name).exists():
                subprocess.run([program, *line.split()], cwd=inputs, capture_output=True)


class Bench:
    """A scratch folder, for one run at a time."""

    def __init__(self, program: Path, inputs: Path) -> None:
        folder = Path(tempfile.mkdtemp(dir=inputs.parent))
        self.program, self.inputs, self.work = program, inputs, folder / "work"
        (folder / "inputs").symlink_to(inputs)
        self.work.mkdir()
        self.environment = {name: value for name, value in os.environ.items() if re.search("^PATH$|SAN_|^UNW", name)}
        self.environment |= {"TMPDIR": str(self.work), "UNWEAVE_FAULT_LOG": str(folder / "log")}
        self.streams = [open(folder / name, "w+b", buffering=0) for name in ("typed", "output", "errors")]
        if shutil.which("tcc"):
            self.environment.setdefault("UNWEAVE_CC", "tcc")

    def run(self, scenario: Scenario, fault: str) -> Outcome:
        for entry in os.scandir(self.work):
            shutil.rmtree(entry) if entry.is_dir() else os.unlink(entry)
        for name in scenario.outputs:
            (self.work / name).write_bytes(old_content(name))
        for name in scenario.copies:
            shutil.copy(self.inputs / name, self.work)
        typed, output, errors = self.streams
        for stream in self.streams:
            stream.seek(0)
            stream.truncate()
        os.pwrite(typed.fileno(), scenario.typed.encode(), 0)
        process = subprocess.Popen(
            [self.program, *scenario.words], cwd=self.work, env=self.environment | {"UNWEAVE_FAULT": fault},
            stdin=typed, stdout=subprocess.PIPE if scenario.requests else output, stderr=errors)
        answers = self.converse(process, scenario, output) if scenario.requests else ""
        status = process.wait()
        files = {entry.name: content(entry.path) if entry.is_file() else b"" for entry in os.scandir(self.work)}
        printed, complaints, log = (content(path).decode(errors="replace")
                                    for path in (output.name, errors.name, self.environment["UNWEAVE_FAULT_LOG"]))
        return Outcome(status, printed, complaints, answers, files,
                       *(re.findall(f"^{heading} (.*)", log, re.M) for heading in ("left", "call", "failed")))

    @staticmethod
    def converse(server: subprocess.Popen[bytes], scenario: Scenario, output: BinaryIO) -> str:
        assert server.stdout
        with server.stdout:
            printed = server.stdout.readline()
            url = json.loads(printed).get("url") if printed.startswith(b'{"url"') else None
            answers = "".join(ask(url, request) for request in scenario.requests) if url else ""
            if url:
                server.send_signal(signal.SIGINT)
            output.write(printed + server.stdout.read())
        return answers

    def resumes(self, scenario: Scenario) -> bool:
        """Whether the search can go on from the checkpoint that the last run left."""
        for seconds in "0.01", "0.2", "5":  # It must have time to read it.
            done = subprocess.run([self.program, *scenario.words, "--resume", "--json", "--timeout", seconds],
                                  cwd=self.work, capture_output=True)
            if done.stderr or b'"resumed_states"' in done.stdout:
                return not done.stderr
        return False

    def replays(self, name: str) -> bool:
        return subprocess.run([self.program, "run", name], cwd=self.work, capture_output=True).returncode in (0, 1, 3)

    def callers(self, outcome: Outcome) -> list[str]:
        """Of the first call that failed, innermost first."""
        offsets = "".join(outcome.failed).split()
        if not offsets or not shutil.which("addr2line"):
            return offsets
        lines = subprocess.run(["addr2line", "-psfe", self.program, *offsets], capture_output=True, text=True).stdout
        return [line.split(" (")[0] for line in lines.splitlines() if "injector.c" not in line and "??" not in line]
