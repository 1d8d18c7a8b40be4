"""Lossy searches, checkpoints, limits on memory, and MPI, as a user meets them."""
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from harness import ROOT, UNWEAVE, ProgramTest

BROKER = ["check", str(ROOT / "bench/broker.pml"), "-DC=2", "-DW=2", "-DQ=2", "-DV=3", "--no-reduce"]
COUNTS = ("ok", 124303, 488645)  # Spin's
ENDLESS = "int a, b; active proctype p() { do :: a++ :: b++ :: a > b -> skip od }"
TWO_PROPERTIES = "bit x; active proctype p() { do :: x = 1 - x od } ltl safe { [] (x < 2) } ltl live { [] <> x }"
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader".split()
MPIRUN += "--mca oob_tcp_if_include lo --mca odls_base_sigkill_timeout 0".split()


def counts(answer):
    return answer["verdict"], answer["states"], answer["transitions"]


class ScaleTest(ProgramTest):
    def start(self, *words, **more):
        child = subprocess.Popen(words, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                 stderr=subprocess.PIPE, text=True, **more)
        self.addCleanup(child.communicate)
        self.addCleanup(child.kill)
        return child

    def wait_for(self, name, child):
        while not (self.folder / name).exists():
            self.assertIsNone(child.poll())
            time.sleep(0.005)

    def assert_refused(self, words, reason):
        answer = self.ask(*words)
        self.assertEqual(answer["verdict"], "rejected")
        self.assertIn(reason, answer["errors"][0]["message"])


class Lossy(ScaleTest):
    def test_it_never_says_ok(self):
        for words, key in (["--store=bitstate"], "coverage"), (["--store=hashcompact"], "omission"), \
                (["--swarm", "--timeout=0.3"], "distinct"):
            answer = self.check(TWO_PROPERTIES, "--no-reduce", *words)
            safety, safe, live = answer["properties"]
            self.assertEqual({p["verdict"] for p in answer["properties"]}, {"incomplete"})
            self.assertIn(key, safety["estimate"])
            self.assertIn(key, safe["estimate"])
            self.assertEqual(live["limit"], "unsupported")
            self.assertIn("cycles", live["advice"])
        self.assertEqual(safety["estimate"]["distinct"], 2)

    def test_the_coverage_is_as_estimated(self):
        # Each state has many ways in, so few are lost through losing others.
        text = "byte c[4]; active [4] proctype p() { end: do :: d_step { c[_pid] < 24 -> c[_pid]++ } od }"
        answer = self.check(text, "--store=bitstate", "--threads=1", "--memory=700K", "--no-reduce")
        estimated = answer["properties"][0]["estimate"]["coverage"]
        self.assertEqual(answer["limit"], "lossy")
        self.assertTrue(0.9 < estimated < 0.999, estimated)
        self.assertTrue(estimated - 0.03 < answer["states"] / 25**4 < estimated + 0.005, answer)

    def test_the_coverage_is_given_as_a_bound(self):
        chain = self.save("m.pml", "int n; init { do :: n < 10000000 -> n++ :: else -> break od }")
        words = ["check", chain, "--store=bitstate", "--threads=1", "--memory=700K", "--no-reduce"]
        answer = self.ask(*words)
        self.assertLess(answer["states"], 1000000)
        self.assertGreater(answer["properties"][0]["estimate"]["omission"], 0.05)
        self.assertRegex(self.call(*words).stdout, "coverage is at most|chance that it took a new state")

    def test_findings_replay(self):
        cases = {"assertion": "byte x; active [2] proctype p() { x++; assert(x < 2) }",
                 "deadlock": "init { false }", "runtime": "byte z; byte x = 1 / z; init { skip }"}
        for verdict, text in cases.items():
            for mode in "--store=bitstate", "--swarm":
                self.assertEqual(self.check(text, mode)["verdict"], verdict)

    def test_a_swarm_finds_what_one_order_cannot(self):
        text = """int a, b, c, d; active proctype noise() { do :: a++ :: b++ :: c++ od }
                  active proctype p() { do :: d++; assert(d < 400) :: d = 0 od }
                  active proctype more() { do :: a = a + 3 od }"""
        self.assertEqual(self.check(text, "--swarm", "--seed=1", "--timeout=200")["verdict"], "assertion")

    def test_the_memory_is_fixed(self):
        for store in "bitstate", "hashcompact":
            answer = self.check(ENDLESS, "--store", store, "--memory=600K", "--threads=1", "--timeout=1")
            self.assertEqual(answer["verdict"], "incomplete")
            self.assertGreater(answer["states"], 20000)
            self.assertLessEqual(answer["memory"], 600 << 10)

    def test_options_that_do_not_go_together(self):
        for words, reason in [("--swarm --store=tree", "bitstate or hashcompact"), ("--resume", "--checkpoint"),
                              ("--store=bitstate --outcomes", "--outcomes"), ("--swarm --checkpoint=c", "exhaustive"),
                              ("--checkpoint-every=1", "--checkpoint PATH"), ("--checkpoint=no/such", "cannot write")]:
            self.assert_refused([*BROKER, *words.split()], reason)


class Checkpoints(ScaleTest):
    SAVING = ["--checkpoint", "search", "--resume"]

    def test_kills_at_random_moments_change_no_count(self):
        chance = random.Random(1)
        words = [UNWEAVE, *BROKER, *self.SAVING, "--checkpoint-every=0.005", "--json"]
        for kills in range(1000):
            child = self.start(*words, f"--threads={1 + kills % 3}")
            if kills == 0:
                self.wait_for("search", child)
            else:
                time.sleep(chance.uniform(0, 0.03 * kills))
            child.kill()
            said, complaints = child.communicate()
            if child.returncode != -signal.SIGKILL:
                break
        self.assertEqual(counts(json.loads(said)), COUNTS, complaints)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_it_saves_on_sigterm_and_refuses_what_does_not_fit(self):
        words = ["check", self.save("m.pml", ENDLESS), "--no-reduce", *self.SAVING]
        child = self.start(UNWEAVE, *words, "--checkpoint-every=0.05", "--json")
        self.wait_for("search", child)
        child.terminate()
        answer = json.loads(child.communicate()[0])
        self.assertEqual((child.returncode, answer["limit"]), (3, "cancelled"))
        self.assertEqual(answer["saved_states"], answer["states"])
        saved = (self.folder / "search").read_bytes()
        self.assert_refused(words[:-1], "add --resume")
        for option in "--no-deadlock", "--no-assert", "-DX":
            self.assert_refused([*words, option], "other options")
        self.assert_refused([*words[:2], *self.SAVING], "other options")
        self.assert_refused([*words[:2], "--checkpoint", "m.pml"], "not a checkpoint")
        self.save("m.pml", ENDLESS.replace("a > b", "a < b"))
        self.assert_refused(words, "another model")
        self.assertEqual((self.folder / "search").read_bytes(), saved)

    def test_the_order_of_defines_counts_only_within_one_name(self):
        text = ENDLESS.replace("active", "active [N]")
        words = ["check", self.save("m.pml", text), "--no-reduce", *self.SAVING, "--timeout=0.001"]
        self.assertGreater(self.ask(*words, "-DN=2", "-DN=1", "-DX")["saved_states"], 0)
        self.assert_refused([*words, "-DN=1", "-DN=2", "-DX"], "other options")
        self.assertEqual(self.ask(*words, "-DX", "-DN=2", "-DN=1")["limit"], "time")

    def test_damage_is_refused_and_an_unfinished_write_is_not(self):
        self.assertEqual(self.ask(*BROKER, *self.SAVING, "--timeout=0.001", "--threads=1")["limit"], "time")
        saved = (self.folder / "search").read_bytes()
        chance = random.Random(2)
        for trial in range(24):
            at = chance.randrange(len(saved) if trial % 2 else 200)
            flipped = saved[:at] + bytes([saved[at] ^ 1 << chance.randrange(8)]) + saved[at + 1:]
            self.save("search", flipped if trial % 3 else saved[:at])
            self.assert_refused([*BROKER, *self.SAVING], "checkpoint")
        self.save("search", saved + saved[200:900])
        answer = self.ask(*BROKER, *self.SAVING)
        self.assertEqual(counts(answer), COUNTS)
        self.assertGreater(answer["resumed_states"], 0)

    def test_a_full_disk_does_not_end_the_search(self):
        child = self.start(UNWEAVE, *BROKER, *self.SAVING, "--checkpoint-every=0.005", "--engine=interpreter", "--json",
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        said, complaints = child.communicate()
        self.assertEqual(counts(json.loads(said)), COUNTS)
        self.assertIn("cannot write the checkpoint", complaints)


class Memory(ScaleTest):
    def test_a_ulimit_ends_in_a_verdict(self):
        if b"__asan_init" in Path(UNWEAVE).read_bytes():
            self.skipTest("a sanitizer needs all of the address space")
        for limit in resource.RLIMIT_AS, resource.RLIMIT_DATA:
            child = self.start(UNWEAVE, "check", self.save("m.pml", ENDLESS), "--no-reduce", "--threads=2", "--json",
                               preexec_fn=lambda: resource.setrlimit(limit, (100 << 20, 100 << 20)))
            answer = json.loads(child.communicate()[0])
            self.assertEqual((child.returncode, answer["limit"]), (3, "memory"))
            self.assertGreater(answer["states"], 100000)

    def test_it_suggests_testing(self):
        said = self.call("check", self.save("a b.pml", ENDLESS), "-DN=1", "--memory=1M", "--no-reduce").stdout
        self.assertIn("unweave test 'a b.pml' -DN=1\n", said)


@unittest.skipUnless(shutil.which("mpirun") and Path(UNWEAVE).with_name("unweave-mpi.so").exists(), "no MPI")
class Ranks(ScaleTest):
    def launch(self, ranks, *words):
        # Open MPI does not free all that it allocates.
        return self.start(*MPIRUN, "-n", str(ranks), *words, env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})

    def ask_ranks(self, ranks, *words):
        child = self.launch(ranks, UNWEAVE, *words, "--json")
        said, complaints = child.communicate(timeout=300)
        self.assertNotRegex(complaints, "Sanitizer|runtime error:")
        return child.returncode, json.loads(said)

    def test_the_counts_are_those_of_one_machine_even_after_resuming(self):
        words = [*BROKER, "--checkpoint", "search", "--resume"]
        self.assertEqual(self.ask_ranks(3, *words, "--timeout=0.001")[0], 3)
        self.assert_refused(words, "made by 3 ranks")
        status, answer = self.ask_ranks(3, *words)
        self.assertEqual((status, counts(answer), answer["cluster"]["ranks"]), (0, COUNTS, 3))
        self.assertGreater(answer["resumed_states"], 0)

    def test_a_trail_replays_and_cycles_are_refused(self):
        text = "byte x; active [3] proctype p() { byte t; t = x; x = t + 1 } ltl a { [] (x < 3) } ltl b { <> [] x }"
        status, answer = self.ask_ranks(2, "check", self.save("m.pml", text))
        self.assertEqual((status, [p["verdict"] for p in answer["properties"]]), (1, ["ok", "claim", "incomplete"]))
        self.assertIn("one machine", answer["properties"][2]["advice"])
        self.assert_replays(answer)

    def test_ranks_search_again_together_after_outrunning_a_claim(self):
        text = "byte g; active proctype p() { byte l; g = 1; l = 1 / l } never { do :: g == 0 od }"
        status, answer = self.ask_ranks(2, "check", self.save("m.pml", text), "--property=never")
        self.assertEqual((status, answer["verdict"]), (0, "ok"))

    def test_a_killed_rank_ends_the_job(self):
        script = 'echo $$ > "pid$OMPI_COMM_WORLD_RANK"; exec "$@"'
        child = self.launch(2, "sh", "-c", script, "sh", UNWEAVE, "check", self.save("m.pml", ENDLESS), "--no-reduce",
                            "--checkpoint=search", "--checkpoint-every=0.05")
        self.wait_for("search.1", child)
        os.kill(int((self.folder / "pid1").read_text()), signal.SIGKILL)
        said = child.communicate(timeout=300)[0]
        self.assertNotEqual(child.returncode, 0)
        self.assertNotIn(": ok", said)

    def test_without_a_launcher_mpi_is_not_loaded(self):
        loaded = self.start(UNWEAVE, "check", self.save("m.pml", "init { skip }"), env={"LD_DEBUG": "files"})
        complaints = loaded.communicate()[1]
        self.assertIn("libjansson", complaints)
        self.assertNotIn("mpi.so", complaints)

    def test_a_build_without_the_module_says_so(self):
        alone = shutil.copy(UNWEAVE, self.folder)
        for words, status in ([], 2), (["--no-mpi"], 0):
            child = self.start(alone, "check", self.save("m.pml", "init { skip }"), *words,
                               env={"OMPI_COMM_WORLD_SIZE": "2"})
            self.assertEqual("module for MPI" in child.communicate()[1], status == 2)
            self.assertEqual(child.returncode, status)


if __name__ == "__main__":
    unittest.main()
