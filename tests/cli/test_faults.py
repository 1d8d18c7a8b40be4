"""Full disks, closed pipes, read-only folders and ulimits, for real. tests/faults/ fails each call in turn."""
import json
import os
import resource
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import STATUS, UNWEAVE, ProgramTest

PASSES = "bit x; active proctype p() { x = 1 }"
FAILS = "byte n; active [2] proctype p() { byte t; t = n; n = t + 1; assert(n == t + 1) }"
CHATTERS = 'active proctype p() { do :: printf("again\\n") od }'
NOBODY = 65534


class FaultTest(ProgramTest):
    def setUp(self):
        super().setUp()
        for name, text in ("pass.pml", PASSES), ("fail.pml", FAILS), ("chat.pml", CHATTERS):
            self.save(name, text)

    def start(self, line, program=UNWEAVE, **how):
        how = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | how
        done = subprocess.run([program, *line.split()], cwd=self.folder, text=True, timeout=120, **how)
        self.assertNotRegex(done.stderr or "", "Sanitizer|runtime error:")
        return done

    def assert_fails(self, line, status, cause, **how):
        before = {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}
        done = self.start(line, **how)
        self.assertEqual(done.returncode, status, line)
        self.assertRegex(done.stderr, cause, line)
        self.assertEqual({path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}, before, line)


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


class Output(FaultTest):
    VERBS = [("--version", 2), ("check pass.pml", 2), ("check pass.pml --json", 2), ("debug pass.pml", 2),
             ("check fail.pml --trail /dev/null", 1), ("view pass.pml --no-open", 2), ("run chat.pml", 3)]

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_a_full_disk(self):
        with open("/dev/full", "w") as full:
            for line, status in self.VERBS:
                self.assert_fails(line, status, "cannot write the output: No space left", stdout=full)
            self.assert_fails("dap", 2, "No space left", stdout=full, stdin=None,
                              input='Content-Length: 24\r\n\r\n{"command":"initialize"}')
            self.assertEqual(self.start("check none.pml", stderr=full).returncode, 2)
        self.assert_fails("run pass.pml --trail /dev/full", 2, "No space left")

    def test_a_closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for line, status in self.VERBS:
            self.assert_fails(line, status, "cannot write the output: Broken pipe", stdout=writer)
        self.assert_fails("run chat.pml", 3, "Broken pipe", stdout=writer,
                          preexec_fn=lambda: signal.signal(signal.SIGPIPE, signal.SIG_IGN))

    def test_no_file_takes_the_place_of_a_closed_stream(self):
        self.assert_fails("check pass.pml", 2, "cannot write the output: Bad file", preexec_fn=lambda: os.close(1))
        self.start("check fail.pml", preexec_fn=lambda: os.closerange(0, 3))
        self.assertEqual(self.ask("run", "fail.uwt")["verdict"], "assertion")

    def test_a_log_behind_dev_stdout_is_added_to(self):
        with open(self.folder / self.save("log", "before\n"), "a") as log:
            self.assertEqual(self.start("slice fail.pml --dot /dev/stdout", stdout=log).returncode, 0)
        self.assertRegex((self.folder / "log").read_text(), "^before\ndigraph")


class Files(FaultTest):
    WRITERS = [("run pass.pml --trail old", 2), ("check fail.pml --trail old", 1), ("check pass.pml --html old", 2),
               ("check pass.pml --junit old", 2), ("slice fail.pml --dot old", 2)]

    def test_a_limit_on_the_size_of_files(self):
        self.save("old", "<whole/>")
        for line, status in self.WRITERS:
            self.assert_fails(line, status, "old: .*File too large", preexec_fn=limited(resource.RLIMIT_FSIZE, 40))

    def test_a_read_only_folder(self):
        self.save("old", "<whole/>")
        how = {}
        if os.getuid() == 0:  # Root writes anywhere, and another user may not be able to reach the program.
            how = {"program": shutil.copy(UNWEAVE, self.folder), "user": NOBODY}
        self.folder.chmod(0o555)
        self.addCleanup(self.folder.chmod, 0o755)
        for line, status in [*self.WRITERS[:2], ("check pass.pml --checkpoint new", 2)]:
            self.assert_fails(line, status, "Permission denied", **how)

    def test_no_temporary_folder(self):
        environment = os.environ | {"TMPDIR": str(self.folder / "none")}
        answer = json.loads(self.start("check pass.pml --engine native --json", env=environment).stdout)
        self.assertEqual((answer["verdict"], answer["engine"]), ("ok", "interpreter"))
        done = self.start("check fail.pml --html page.html", env=environment)
        self.assertIn("cannot make a temporary folder", done.stderr)
        self.assertIn("</html>", (self.folder / "page.html").read_text())

    def test_a_private_file_stays_private_and_a_name_may_be_long(self):
        path = self.folder / self.save("n" * 255, "older")
        path.chmod(0o600)
        self.assertEqual(self.ask("run", "pass.pml", "--trail", path.name)["trail"], path.name)
        self.assertEqual(path.stat().st_mode & 0o777, 0o600)


class Limits(FaultTest):
    def setUp(self):
        super().setUp()
        if b"__asan_init" in Path(UNWEAVE).read_bytes():
            self.skipTest("a sanitizer needs files, and all of the address space")

    def assert_ends_well(self, line, kind, limits, causes):
        """Under each limit in turn, until it has the room to find the bug and save it."""
        for most in limits:
            done = self.start(line + " --json", preexec_fn=limited(kind, most))
            if self.start("--version", preexec_fn=limited(kind, most)).returncode != 0:
                continue  # The system cannot load it.
            answer = json.loads(done.stdout)
            self.assertEqual(done.returncode, STATUS.get(answer["verdict"], 1), most)
            if answer["verdict"] == "assertion" and not done.stderr:
                return
            self.assertRegex(done.stderr + answer.get("limit", ""), causes, most)
        self.fail("no limit was enough")

    def test_few_open_files(self):
        self.assert_ends_well("check fail.pml --engine native --checkpoint saved --html page.html",
                              resource.RLIMIT_NOFILE, range(3, 20), "Too many open files")

    def test_little_address_space(self):
        for line in "check fail.pml --threads 2 --html page.html", "test fail.pml --threads 2", "traces fail.pml":
            self.assert_ends_well(line, resource.RLIMIT_AS, (int(4e6 * 1.02**i) for i in range(300)), "memory")


if __name__ == "__main__":
    unittest.main()
