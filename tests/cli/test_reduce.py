"""Reductions: what they leave out, and models on which a careless one gives a wrong answer."""
import unittest

from harness import ROOT, ProgramTest

ONLOOKERS = "byte g; active proctype U() { g = 1; g = 2 } active proctype V() { assert(g != 1) }"
# Each must fail an assertion.
TRAPS = {
    "a spinner puts the others off": "active proctype S() { byte l; do :: l++ :: l > 9 od }" + ONLOOKERS,
    "so does a pair that passes messages": "chan c = [1] of { bit }; active proctype S() { do :: c!1 od }"
    "active proctype R() { do :: c?1 od }" + ONLOOKERS,
    "and a ring, whose channels cannot all ascend": "chan c[3] = [1] of { bit }; init { c[0]!1 }"
    "active [3] proctype N() { do :: c[_pid - 1]?1; c[_pid % 3]!1 od }" + ONLOOKERS,
    "and an atomic sequence without end": "active proctype S() { byte l; l = 1; atomic { do :: l++ od } }" + ONLOOKERS,
    "and the third party of a relay": "chan c = [0] of { bit }; chan d = [0] of { bit }; active proctype S() { c!1 }"
    "active proctype R() { atomic { c?_; d!1 } } active proctype T() { byte l; atomic { d?_; do :: l++ od } }"
    + ONLOOKERS,
    "a counter wraps round": "active proctype S() { byte l; do :: l <= 255 -> l++ od }" + ONLOOKERS,
    "an else sees that no receiver is there": "chan c = [0] of { bit }; active proctype R() { skip; skip; end: c?_ }"
    "active proctype S() { if :: c!1 :: else -> assert(false) fi }",
    "an atomic sequence blocks half way": "chan c = [1] of { bit }; bit g; active proctype S() { c!1 }"
    "active proctype R() { atomic { g = 1; c?_; g = 0 } } active proctype V() { assert(!g) }",
    "a false xs": "chan c = [2] of { bit }; active [2] proctype S() { xs c; c!_pid }"
    "active proctype R() { bit b; c?b; assert(b == 0) }",
    "elements share a slot": "byte a[40]; active proctype A() { a[_pid + 33] = 1 }"
    "active proctype B() { assert(a[_pid + 32]) }",
    "more processes than a set holds": "active [70] proctype W() { end: false }" + ONLOOKERS,
    "a child's arguments name the channel": "chan c[2] = [2] of { bit }; proctype S(chan to) { to!1 }"
    "active proctype T() { bit b; c[1]!0; c[1]?b; assert(!b) } init { skip; run S(c[1]) }",
}
DIVIDES_AFTER_G = "byte g; active proctype P() { byte l; g = 1; l = 1 / l }"
# Whether a failure counts depends on how far the claim follows the run. Each has its verdict.
FAILURES_UNDER_CLAIMS = {
    "the claim blocks inside a merged step": (DIVIDES_AFTER_G + "never { do :: g == 0 od }", "ok"),
    "and so does a formula's": (DIVIDES_AFTER_G + "ltl { <> g }", "ok"),
    "it blocks before a step that runs on": (
        "byte g; chan c = [1] of { byte }; active proctype P() { byte l; c!0; g = 1; c?l; l = 1 / l }"
        "active proctype Q() { g = 0 } never { do :: g == 0 od }", "ok"),
    "it goes on after the merged step": (DIVIDES_AFTER_G + "never { do :: g < 2 od }", "runtime"),
    "it blocks on one way to the failure, but not on a longer one": (
        "byte g; active proctype P() { byte l; if :: g = 1 :: g = 2; g = 3; g = 4 fi; l = 1 / l }"
        "never { do :: g != 1 od }", "runtime"),
    "it stays alive only if a state repeats": (
        "byte g; active proctype P() { byte l; l = 1; l = 2; g = 1; g = 1 / (g - 1) }"
        "never { g == 0; g == 0; g == 0; do :: true od }", "runtime"),
    "its own condition fails only if a state repeats": (
        "byte i, a[2]; active proctype P() { byte l; i = 5; l = 1; i = 0 }"
        "never { true; true; if :: a[i] :: else fi; do :: true od }", "runtime"),
    "or only if none does": (
        "byte i, a[2]; active proctype P() { byte l; l = 1; l = 2; i = 5; i = 0 }"
        "never { true; true; if :: a[i] :: else fi; do :: true od }", "ok"),
}


class Reductions(ProgramTest):
    def test_traps(self):
        for name, text in TRAPS.items():
            with self.subTest(name):
                self.assertEqual(self.check(text, "--no-deadlock")["verdict"], "assertion")

    def test_a_dropped_store_can_still_fail(self):
        for statement in "a[i + 2] = 1", "x = 1 / i", "c!1 / i", "c!1; c?a[i + 2]":
            answer = self.check("byte a[2], x; chan c = [1] of { byte }; init { byte i; %s }" % statement)
            self.assertEqual(answer["verdict"], "runtime", statement)

    def test_a_lock_skeleton_is_checked_as_it_stands(self):
        self.assertEqual(self.ask("check", self.save("m.pv", "Pa.Pb.Vb.Va | Pb.Pa.Va.Vb"))["verdict"], "deadlock")

    def test_a_write_only_counter_is_no_state(self):
        answer = self.check("int hits; active [2] proctype p() { do :: hits++ od }")
        self.assertEqual((answer["verdict"], answer["states"]), ("ok", 1))

    def test_a_cycle_closes_on_dead_values_too(self):
        text = "bit t; active proctype p() { byte n, old = 7; do :: n = n + 64; old = t; t = 0 od }"
        answer = self.check(text, "--ltl", "<> t")
        self.assertEqual(answer["verdict"], "cycle")

    def test_a_formula_that_counts_steps_sees_each(self):
        text = "bit t; active proctype p() { byte l; l = 1; l = 2; t = 1 }"
        verdicts = [self.check(text, "--ltl", formula)["verdict"] == "ok" for formula in ("X X t", "X X X t")]
        self.assertEqual(verdicts, [False, True])

    def test_a_claim_that_ends_only_if_a_state_is_brief_sees_each_step(self):
        text = """byte g; active proctype P() { byte l; g = 1; l = 1; l++; g = l; g = 3; g = 4 }
        never { do :: g != 1 :: g == 1 -> break od; if :: g != 1 :: g == 1 -> accept: do :: true od fi }"""
        self.assertEqual(self.check(text, "--property", "never")["verdict"], "cycle")

    def test_a_failure_counts_only_while_the_claim_follows_the_run(self):
        for name, (text, verdict) in FAILURES_UNDER_CLAIMS.items():
            for options in [], ["--no-reduce"]:
                with self.subTest(name, options=options):
                    answer = self.check(text, "--property", "never" if "never" in text else "ltl", *options)
                    self.assertEqual(answer["verdict"], verdict)

    def test_a_claim_whose_conditions_can_fail_is_still_reduced(self):
        text = """byte i, a[2]; active [3] proctype p() { byte l; l = 1; l++; l++; a[i] = l }
        never { do :: true :: a[i] == 7 && a[1 - i] != 1 -> break od; accept: do :: a[1 - i] != 1 od }"""
        states = [self.check(text, "--property=never", *options)["states"] for options in ([], ["--no-reduce"])]
        self.assertLess(4 * states[0], states[1])

    def test_a_long_process_hides_no_conflict_among_the_futures_that_it_shares(self):
        text = """byte a[2], x; active proctype W() { byte i; %s; %s }
        active proctype R() { assert(!a[1]) } active proctype X() { x == 7 }"""
        for steps in range(900, 904):
            for write in "a[1] = 1", "i = 1; a[i] = 1":
                answer = self.check(text % (write, "x = 1;" * steps), "--no-deadlock")
                self.assertEqual(answer["verdict"], "assertion", (steps, write))

    def test_a_hidden_variable_is_not_carried_through_a_merged_step(self):
        text = "hidden byte h; bit t; active proctype p() { h = 2; assert(h != 1); t = 0 }"
        self.assertEqual(self.check(text, "--ltl", "<> t")["verdict"], "cycle")

    def test_a_trail_has_every_step_and_no_others(self):
        text = "active proctype q() { byte l; l = 1; l = 2 } active proctype p() { byte l; l = 1; l++; assert(l == 1) }"
        self.assertEqual(self.check(text)["steps"], 3)

    def test_exclusive_channels_need_no_declaration(self):
        text = (ROOT / "bench/ring.pml").read_text()
        undeclared = text.replace("xr rx;", "").replace("xs tx;", "")
        counts = [self.check(ring, "-DN=6")["states"] for ring in (text, undeclared)]
        self.assertEqual(counts[0], counts[1])
        self.assertLess(counts[0], 1000)

    def test_counts_do_not_depend_on_threads_or_engine(self):
        for model in ("ring.pml", "-DN=8", "-DSHUFFLE=4"), ("msqueue.pml", "-DE=2", "-DD=2", "-DTRIES=2"):
            answers = [
                self.ask("check", ROOT / "bench" / model[0], *model[1:], "--threads", threads, "--engine", engine)
                for threads, engine in ((1, "interpreter"), (3, "native"))
            ]
            self.assertEqual(*((answer["verdict"], answer["states"], answer["transitions"]) for answer in answers))


if __name__ == "__main__":
    unittest.main()
