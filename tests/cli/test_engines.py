"""Native code and the stores, as a user meets them."""
import os
import signal
import subprocess
import time
import unittest
from unittest import mock

from harness import ROOT, UNWEAVE, ProgramTest

BROKER = (ROOT / "bench/broker.pml", "-DC=2", "-DW=2", "-DQ=2", "-DV=3", "--no-reduce")
SPINS_COUNTS = (124303, 488645)
ENDLESS = "int a, b; active proctype p() { do :: a++ :: b++ :: a < b od }"


class Engines(ProgramTest):
    def setUp(self):
        super().setUp()
        self.temporary = self.folder / "a b; $(c)"
        self.temporary.mkdir()
        self.set(TMPDIR=str(self.temporary))

    def set(self, **settings):
        patch = mock.patch.dict(os.environ, settings)
        patch.start()
        self.addCleanup(patch.stop)

    def use_compiler(self, script):
        path = self.folder / self.save("cc", f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        self.set(UNWEAVE_CC=str(path))

    def expect_broker(self, engine, *words):
        answer = self.ask("check", *BROKER, *words)
        self.assertEqual((answer["verdict"], answer["engine"]), ("ok", engine))
        self.assertEqual((answer["states"], answer["transitions"]), SPINS_COUNTS)
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_every_engine_and_store_gives_the_same_counts(self):
        for engine in ("interpreter", "native"):
            for store in ("packed", "tree"):
                with self.subTest(engine=engine, store=store):
                    self.expect_broker(engine, "--engine", engine, "--store", store)

    def test_it_works_without_a_compiler(self):
        self.set(UNWEAVE_CC="no-such-compiler")
        self.expect_broker("interpreter", "--engine", "native")

    def test_it_works_with_a_compiler_that_fails_or_makes_rubbish(self):
        for script in ("echo noise; exit 1", 'echo rubbish > "$TMPDIR/model.so"'):
            self.use_compiler(script)
            self.expect_broker("interpreter", "--engine", "native")

    def test_it_works_without_a_temporary_folder(self):
        self.set(TMPDIR=str(self.folder / "missing"))
        self.expect_broker("interpreter", "--engine", "native")

    def test_a_search_never_waits_for_the_compiler(self):
        self.use_compiler("sleep 1000")
        self.expect_broker("interpreter", "--threads", "1")

    def test_the_folder_is_private_and_goes_after_an_interrupt_or_a_hang_up(self):
        self.use_compiler("sleep 1000")
        words = [UNWEAVE, "check", self.save("m.pml", ENDLESS), "--engine", "native"]
        for number in (signal.SIGTERM, signal.SIGHUP):
            with subprocess.Popen(words, cwd=self.folder, stdout=subprocess.DEVNULL,
                                  preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as search:
                while not list(self.temporary.glob("*/model.c")) and search.poll() is None:
                    time.sleep(0.01)
                modes = [folder.stat().st_mode & 0o777 for folder in self.temporary.iterdir()]
                search.send_signal(number)
                time.sleep(0.0002)
                search.send_signal(number)  # `timeout` sends two.
                self.assertEqual(search.wait(), 3)
            self.assertEqual(modes, [0o700])
            self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_failure_that_native_code_meets_has_its_shortest_trail(self):
        text = "short a, b; active proctype p() { do :: d_step { a++; assert(a < 400 || b < 400) } :: b++ od }"
        answer = self.check(text, *"--engine native --outcomes --no-reduce --memory 30M --threads 1".split())
        self.assertEqual((answer["verdict"], answer["engine"], answer["steps"]), ("assertion", "native", 800))


if __name__ == "__main__":
    unittest.main()
