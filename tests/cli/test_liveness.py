"""Formulas, claims, labels and fairness, and what the answers tell a user."""
import json
import re
import subprocess
import unittest

from harness import UNWEAVE, ProgramTest

SERVER = """bool req, ack, err; byte x;
active proctype client() { do :: req = true; ack; req = false; !ack od }
active proctype server() { do :: req -> ack = true; !req; ack = false od }
active proctype clock() { do :: x = (x + 1) % 3 od }
"""
TWO_STEPS = "byte x, y; active proctype p() { x = 1; x = 2 }"
TOGGLE = "byte x, y; active proctype p() { do :: x = 1 - x od }"
MEETING = "bit x, y; chan c = [0] of { bit }; ltl { <> y }"
ECHO = "bit x; chan c = [1] of { bit }; init { do :: c!1; c?1 od }"
DRAWN_IN = """bit x, y; chan c = [0] of { bit }; ltl { <> x }
active proctype s() { do :: atomic { y = 0; c!1 } od }
active proctype t() { do :: c?1 :: x = 1 od }"""

# What it is about, the model, the property with any flags, and the verdict. Where Spin can tell, it agrees.
MEANINGS = [
    ("a receiver moves, though it is back where it was", DRAWN_IN, "ltl --fair", "cycle"),
    ("a formula sees timeout", "bit x; init { do :: timeout -> x = !x od } ltl { [] !timeout }", "ltl", "claim"),
    ("also in a deadlock", "bit x; init { x } ltl { [] !timeout }", "ltl", "claim"),
    ("and once all have ended", TWO_STEPS + "ltl { <> [] timeout }", "ltl", "ok"),
    ("but not while one can move", TOGGLE + "ltl { [] !timeout }", "ltl", "ok"),
    ("a stop at an accept label", "byte x; init { x = 1; accept: x == 2 }", "accept", "cycle"),
    ("a stop after an accept label", "byte x; init { accept: x = 1; x == 2 }", "accept --fair", "ok"),
    ("an accept label in a trace", ECHO + "trace { accept: do :: c!1 :: c?1 od }", "accept", "cycle"),
    ("one that the trace comes back to", ECHO + "trace { do :: c!1; accept: c?1 od }", "accept --fair", "cycle"),
    ("one that it leaves for good", ECHO + "trace { accept: c!1; do :: c!1 :: c?1 od }", "accept", "ok"),
    ("a formula ignores accept labels", "bit x; init { accept: do :: x = !x od } ltl { [] (x < 2) }", "ltl", "ok"),
    ("a claim that counts", TOGGLE + "never { byte n; do :: x -> n++ :: !x :: n == 3 -> break od }", "never", "claim"),
    ("a claim's own global", TWO_STEPS + "never { d_step { x == 0; y = 1 }; x == 1 && y == 1 }", "never", "claim"),
    ("an atomic claim reads one state", TWO_STEPS + "never { atomic { x == 0; x == 0 }; x == 1 }", "never", "claim"),
    ("an atomic claim that blocks", TWO_STEPS + "never { atomic { x == 0; x == 1 } }", "never", "ok"),
    (
        "an accepting atomic claim",
        TOGGLE + "never { accept: do :: atomic { y -> break } :: atomic { !y; x < 2 } od }",
        "never",
        "cycle",
    ),
    (
        "a d_step in a claim takes one option",
        TWO_STEPS + "never { d_step { if :: y = 1 :: y = 2 fi }; y == 2 }",
        "never",
        "ok",
    ),
    (
        "a loop in a claim's d_step",
        TWO_STEPS + "never { d_step { do :: y < 200 -> y++ :: else -> break od }; y == 200 }",
        "never",
        "claim",
    ),
    ("a claim's d_step that blocks", TWO_STEPS + "never { skip; d_step { x == 1; x == 2 } }", "never", "runtime"),
    ("one that never ends", TWO_STEPS + "never { d_step { do :: y++ od; skip } }", "never", "runtime"),
    (
        "one that is entered at two places of its loop",
        TWO_STEPS + "never { atomic { if :: y = 0 :: y = 4 fi; d_step { do :: y = (y + 1) % 8 od; skip } } }",
        "never",
        "runtime",
    ),
    (
        "two ways that join in a claim's d_step are no loop",
        TWO_STEPS + "never { atomic { if :: y = 1 :: y = 2 fi; d_step { y = 3; y++; y++ } }; y == 0 }",
        "never",
        "ok",
    ),
    (
        "nor is an atomic loop round it",
        TWO_STEPS + "never { atomic { do :: d_step { y = 1; y = 0 } :: break od }; y == 0 }",
        "never",
        "claim",
    ),
    ("a value that a claim discards", TWO_STEPS + "byte a[2]; never { do :: _ = a[x] od }", "never", "runtime"),
    ("a value that it prints", TWO_STEPS + 'byte a[2]; never { do :: printf("%d%d", x, a[x]) od }', "never", "runtime"),
    ("a 0 that it prints", TOGGLE + "byte a[2]; never { do :: printm(a[x]) od }", "never", "ok"),
    ("each skip of a claim reads a state", TWO_STEPS + "never { if :: skip; skip; x == 2 fi }", "never", "claim"),
    ("an end label ends a claim", TWO_STEPS + "never { x == 0; end: false }", "never", "claim"),
    ("at its start too", TWO_STEPS + "never { end: do :: true od }", "never", "claim"),
    ("and inside atomic", TWO_STEPS + "never { atomic { true; end: false } }", "never", "claim"),
    ("but not inside a d_step", TWO_STEPS + "never { d_step { true; end: true }; false }", "never", "ok"),
    (
        "a claim that counts local steps on its way to an end label",
        "bit x; init { bit a; a = 1; a = 0; x = 1 } never { !x; !x; !x; x; end: false }",
        "never",
        "claim",
    ),
    ("an endless atomic drops the run", TWO_STEPS + "never { true; atomic { do :: x == 1 od } }", "never", "ok"),
    ("a discarded 0 is no assertion", TWO_STEPS + "never { do :: _ = x od }", "never", "ok"),
    (
        "an escape in a claim",
        TWO_STEPS + "never { { do :: x == 1 -> goto bad :: else od } unless { x; false }; bad: skip }",
        "never",
        "ok",
    ),
    ("a claim that may count for ever", TOGGLE + "never { int n; accept: do :: n++ :: true od }", "never", "cycle"),
    (
        "a claim that changes a loop's bound",
        "byte i, n; init { for (i : 0 .. n) { skip } } never { n = 1; false }",
        "never",
        "incomplete",
    ),
    ("an implication as an index", "bit a[2], p; init { a[1] = 1 } ltl { [] (a[(p -> p)] == 0) }", "ltl", "claim"),
    ("a claim's assertion", TWO_STEPS + "never { do :: assert(x < 2) od }", "never", "claim"),
    ("a claim that steers", TWO_STEPS + "never { x = 5; false }", "never", "incomplete"),
    ("a claim that receives", "chan c = [1] of { bit }; init { c!1 } never { skip; c?1 }", "never", "incomplete"),
    ("a lazy condition", "byte a[2], i; init { i = 5 } ltl { [] (i < 2 -> a[i] == 0) }", "ltl", "ok"),
    ("a condition that fails", "byte a[2], i; init { i = 5 } ltl { [] (a[i] == 0) }", "ltl", "runtime"),
    ("a step that fails", "byte a[2], i; init { i = 5; a[i] = 1 } ltl { <> (i == 6) }", "ltl", "runtime"),
    ("a first state that fails", "byte z, x = 1 / z; init { skip } ltl { <> x }", "ltl", "runtime"),
    ("a hidden variable in a formula", "hidden byte h; init { h = 1 } ltl { [] (h == 0) }", "ltl", "claim"),
    ("a hidden counter", "hidden int h; bit x; init { do :: h++ od } ltl { <> x }", "ltl", "cycle"),
    (
        "a hidden variable that matters",
        "hidden byte h; bit x; init { do :: h++ :: h == 3 -> break od } ltl { <> x }",
        "ltl --fair",
        "cycle",
    ),
    (
        "an atomic that never ends",
        "bit x, y; init { atomic { do :: y = !y od }; x = 1 } ltl { <> x }",
        "ltl",
        "incomplete",
    ),
    (
        "an atomic that need not end",
        "bit x, y; init { atomic { do :: y = !y :: break od }; x = 1 } ltl { <> x }",
        "ltl",
        "incomplete",
    ),
    (
        "an invariant beside such an atomic",
        "bit x, y; init { atomic { do :: y = !y :: break od } } ltl { [] !x }",
        "ltl",
        "ok",
    ),
    (
        "paths that join in an atomic",
        "byte i; bit b; init { atomic { for (i : 1 .. 60) { if :: b = 0 :: b = 1 fi } } } ltl { <> i }",
        "ltl",
        "ok",
    ),
    (
        "a sender is able",
        MEETING + "init { c!1; y = 1 } active proctype q() { do :: c?1 :: x = 0 od }",
        "ltl --fair",
        "ok",
    ),
    (
        "a receiver is not",
        MEETING + "init { c?1; y = 1 } active proctype q() { do :: c!1 :: x = 0 od }",
        "ltl --fair",
        "cycle",
    ),
    (
        "but it moves",
        MEETING + "init { do :: c?1 :: y = 1 od } active proctype q() { do :: c!1 od }",
        "ltl --fair",
        "cycle",
    ),
    (
        "and so does one drawn in later",
        MEETING + "init { do :: c?1 -> c?0 :: y = 1 od } active proctype q() { do :: atomic { x = 0; c!1 }; c!0 od }",
        "ltl --fair",
        "cycle",
    ),
    (
        "waiting for timeout",
        "bit x, y; init { timeout; y = 1 } active proctype q() { do :: timeout -> x = !x od } ltl { <> y }",
        "ltl --fair",
        "cycle",
    ),
    (
        "held back by provided",
        "bit x, y; active proctype p() provided (x) { y = 1 } init { do :: x = 0 od } ltl { <> y }",
        "ltl --fair",
        "cycle",
    ),
    (
        "a low priority",
        "bit x, y; active proctype p() { y = 1 } active proctype q() priority 2 { do :: x = !x od } ltl { <> y }",
        "ltl --fair",
        "cycle",
    ),
    (
        "255 processes",
        "bit y; active [254] proctype p() { do :: skip od } init { y = 1 } ltl { <> y }",
        "ltl --fair",
        "ok",
    ),
    (
        "255 processes in one cycle",
        "bit y; active [255] proctype p() { do :: skip od } ltl { <> y }",
        "ltl --fair",
        "cycle",
    ),
]

TICK = "bit x, y; active proctype tick() { do :: y = !y od }"

# What it is about, the model, its one property, and the verdicts without fairness and with it.
BOTH_WAYS = [
    ("a removal has its turn", TICK + "proctype c() { skip } init { run c(); _nr_pr < 3; x = 1 }", "<> x", "cycle ok"),
    ("but not while a younger lives", "active proctype a() { skip }" + TICK, "<> (_nr_pr == 1)", "cycle cycle"),
    (
        "or provided holds it back",
        TICK + "active proctype a() provided (!x) { x = 1 }",
        "<> (_nr_pr == 1)",
        "cycle cycle",
    ),
    (
        "a pid that is used again",
        "bit x; proctype c() { skip } active proctype w() { x = 1 } init { do :: _nr_pr == 2 -> run c() od }",
        "<> x",
        "cycle ok",
    ),
    ("a label of a removed process", TICK + "active proctype a() { L: x = 1 }", "<> [] !a[1]@L", "cycle ok"),
    ("a label of a later process", "bit x; proctype a() { L: x } init { run a() }", "!a@L && <> [] a@L", "ok ok"),
    ("a label inside atomic", "bit y; active proctype a() { atomic { y = 1; L: y = 0 } }", "[] !a@L", "ok ok"),
    (
        "each local is a condition of its own",
        "active [2] proctype a() { bit u, v; do :: u = _pid od }",
        "<> a[1]:u && [] !a[0]:u && [] !a[1]:v",
        "cycle ok",
    ),
    ("turns", TICK + "init { do :: x = !x od }", "[] <> (_last == 0) && [] <> (_last == 1)", "cycle ok"),
    (
        "the receiver moves last",
        "chan c = [0] of { bit }; init { do :: c?1 od } active proctype b() { do :: c!1 od }",
        "[] (_last == 0)",
        "ok ok",
    ),
    ("the last mover stays so", "bit x; init { x } active proctype b() { skip }", "<> [] (_last == 1)", "ok ok"),
    ("enabled now and then", TICK + "init { y; x = 1 }", "[] <> enabled(1) -> <> x", "cycle cycle"),
    ("enabled ignores provided", "bit x; active proctype a() provided (x) { skip }", "[] !enabled(0)", "claim claim"),
    ("np_", TICK + "init { do :: x = 1; progress: x = 0 od }", "[] <> !np_", "cycle ok"),
    ("np_ once all has stopped", "bit x; init { x = 1; progress: x = 0 }", "[] <> !np_", "cycle cycle"),
    ("an escape that is always open", TICK + "init { { !y } unless y; x = 1 }", "<> x", "cycle ok"),
    ("one that comes and goes", TICK + "init { { do :: x = 0 od } unless y; x = 1 }", "<> x", "cycle cycle"),
    ("a low priority", "bit x; init { x } active proctype b() priority 2 { do :: x = 0 od }", "<> x", "cycle cycle"),
    (
        "a pre-empted atomic is seen",
        "bit x; init { atomic { x = 1; x = 0 } } active proctype b() priority 2 { x }",
        "[] !x",
        "claim claim",
    ),
    ("a trace that is kept", ECHO + "trace { do :: c!1; c?1 od }", "<> x", "cycle cycle"),
]

SPIN = "while done == 0 do t = 1 - t end"
PAR_MEANINGS = [
    (f"par {{ {SPIN} }} {{ done = 1 }}", "cycle", "ok"),
    (f"par {{ {SPIN} }} {{ await t == 1; done = 1 }}", "cycle", "cycle"),
    # Threads come and go in front of the one that matters, so its frame keeps moving.
    ("par { while done == 0 do par { t = 0 } { t = 1 } end } { done = 1 }", "cycle", "ok"),
    (f"par {{ {SPIN} }} {{ begin proc f is done = 1 end call f end }}", "cycle", "ok"),
    (f"par {{ {SPIN} }} {{ nondet-for (i in 1 .. 2) {{ par {{ t = 0 }} {{ t = 1 }} }}; done = 1 }}", "cycle", "ok"),
    (
        "par { while T do nondet-for (i in 1 .. 2) { par { t = 0 } { t = 1 } } end } { await t == 2; done = 1 }",
        "cycle",
        "cycle",
    ),
    ("par-for (i in 1 .. 3) { if i == 3 then done = 1 else while done == 0 do skip end end }", "cycle", "ok"),
]


class Liveness(ProgramTest):
    def warnings(self, answer):
        return " ".join(warning["message"] for warning in answer.get("warnings", []))

    def test_meanings(self):
        for about, text, words, verdict in MEANINGS:
            with self.subTest(about):
                self.assertEqual(self.check(text, "--property", *words.split())["verdict"], verdict)

    def test_meanings_with_and_without_fairness(self):
        for about, text, formula, verdicts in BOTH_WAYS:
            with self.subTest(about):
                found = [self.check(text, "--ltl", formula, *flags)["verdict"] for flags in ([], ["--fair"])]
                self.assertEqual(found, verdicts.split())

    def test_many_assumptions_of_recurrence(self):
        text = "byte x; init { do :: x = (x + 1) % 41 :: x == 39 -> x = 0 od }"
        for assumed, verdict in ((40, "cycle"), (41, "ok")):
            assumptions = " && ".join(f"[] <> (x == {value})" for value in range(assumed))
            self.assertEqual(self.check(text, "--ltl", f"({assumptions}) -> [] <> (x > 39)")["verdict"], verdict)

    def test_par_threads_are_treated_fairly(self):
        for text, unfair, fair in PAR_MEANINGS:
            for flags, verdict in (([], unfair), (["--fair"], fair)):
                with self.subTest(text, flags=flags):
                    self.assertEqual(
                        self.check(text, "--ltl", "<> (done == 1)", *flags, name="m.par")["verdict"], verdict
                    )

    def test_a_bare_check_answers_for_every_property(self):
        text = "byte x; init { x = 1; progress: assert(x == 0); x == 2 } ltl a { [] (x < 2) } ltl b { <> (x == 2) }"
        answer = self.check(text + "never { x == 0; x == 1 }")
        self.assertEqual(
            [(item["name"], item["verdict"]) for item in answer["properties"]],
            [("safety", "assertion"), ("never", "claim"), ("ltl:a", "ok"), ("ltl:b", "cycle"), ("progress", "ok")],
        )
        self.assertEqual(answer["verdict"], "assertion")
        self.assertEqual(answer["states"], sum(item["states"] for item in answer["properties"]))
        self.assertIn("add --property never", self.call("check", "m.pml").stdout)

    def test_a_formula_on_the_spot(self):
        text = "#define BUSY (req && !ack)\n" + SERVER + "ltl mine { [] !err }"
        answer = self.check(text, "--ltl", "[] !BUSY")
        self.assertEqual([(item["name"], item["verdict"]) for item in answer["properties"]], [("ltl", "claim")])
        answer = self.check(text, "--ltl", "[] !err", "--property", "safety")
        self.assertEqual([item["name"] for item in answer["properties"]], ["safety", "ltl"])
        self.assertEqual(self.check(text, "--ltl", "[] !err", "--property", "never")["verdict"], "rejected")
        for formula, column, cause in [("[] (req -> <> akc)", 15, "'ack'"), ("1 + <> x", 5, "no value to compute")]:
            error = self.check(text, "--ltl", formula)["errors"][0]
            self.assertEqual(error["column"], column)
            self.assertIn(cause, error["message"])

    def test_an_invariant_costs_no_more_states_than_safety(self):
        answer = self.check(SERVER + "ltl { [] (x < 3) }", "--no-reduce")
        self.assertEqual(answer["properties"][0]["states"], answer["properties"][1]["states"])

    def test_a_starved_process_is_named(self):
        answer = self.check(SERVER, "--ltl", "[] (req -> <> ack)")["properties"][0]
        self.assertEqual((answer["starved"], answer["if_fair"], answer["stopped"]), (["1"], "ok", False))
        shown = self.call("check", "m.pml", "--ltl", "[] (req -> <> ack)").stdout
        self.assertRegex(
            shown, r"(?s)the cycle starts here.*again from step \d.*starves process 1 \(server\)\. With --fair"
        )
        answer = self.check(SERVER, "--ltl", "<> err")["properties"][0]
        self.assertEqual(answer["if_fair"], "cycle")
        self.assertIn("does not make the property hold", answer["advice"])
        self.assertEqual(self.check(SERVER, "--ltl", "<> err", "--fair")["properties"][0]["starved"], [])

    def test_a_system_that_has_stopped_is_called_so(self):
        for ending, words in (("skip", "stopped at a valid end"), ("x == 2", "stopped in a deadlock")):
            answer = self.check(f"byte x; init {{ x = 1; {ending} }}", "--ltl", "<> (x == 2)")
            self.assertIn(words, answer["message"])
            self.assertTrue(answer["properties"][0]["stopped"])

    def test_a_lasso_reverses_and_the_debugger_goes_round_it(self):
        answer = self.check(SERVER, "--ltl", "[] (req -> <> ack)")
        undone = json.loads(self.call("reverse", "m.uwt", "--json").stdout)
        self.assertEqual((undone["steps"], undone["saved"]), (answer["steps"], 0))
        script = "trace\nstep 18\n"
        words = [UNWEAVE, "debug", "m.uwt"]
        shown = subprocess.run(words, cwd=self.folder, input=script, capture_output=True, text=True, timeout=300)
        self.assertIn("the cycle starts here", shown.stdout)
        self.assertEqual(re.findall(r"(?m)^step \d+ +(\d)", shown.stdout), ["2"] * 18)

    def test_a_deep_cycle_is_found_in_an_endless_product(self):
        text = """int a, b, c, n; bit done; ltl { <> done }
            init { do :: n < 10000 -> n++ :: n == 10000 -> skip :: a++ :: b++ :: c++ od }"""
        answer = self.check(text, "--property", "ltl", "--no-reduce")
        self.assertEqual((answer["verdict"], answer["steps"] - answer["cycle_start"]), ("cycle", 2))

    def test_lassos_are_short(self):
        for text, formula, steps in [
            ("byte x; init { do :: x = (x + 1) % 4 od }", "<> [] (x != 0) || <> [] (x != 3) || X X X X X (x == 9)", 4),
            ("byte x; init { do :: x++ :: x == 2 od }", "<> (x < 0)", 3),
        ]:
            self.assertEqual(self.check(text, "--ltl", formula)["steps"], steps, text)

    def test_vacuous_success_is_pointed_out(self):
        for formula, words in [
            ("[] (err -> <> ack)", "'err' never holds"),
            ("[] (!err || <> ack)", "'err' never holds"),
            ("[] (x < 3) && [] (x > 5 -> ack)", "a part of the formula holds only vacuously: 'x > 5'"),
            ("req -> <> ack", "false in the first state"),
            ("[] <> err -> <> ack", "holds on no run"),
            ("[] <> (req -> <> ack)", "'req' alone decides"),
            ("[] err -> <> err", "true of every model"),
        ]:
            with self.subTest(formula):
                answer = self.check(SERVER, "--ltl", formula, "--fair")
                self.assertEqual((answer["verdict"], answer["properties"][0]["vacuous"]), ("ok", True))
                self.assertIn(words, self.warnings(answer))
        for formula in ("[] (req -> <> ack)", "!([] (x == 1 -> err))"):
            answer = self.check(SERVER, "--ltl", formula, "--fair")
            self.assertEqual((answer["verdict"], self.warnings(answer)), ("ok", ""))
        self.assertIn("only of the first state", self.warnings(self.check(SERVER, "--ltl", "x == 0")))
        self.assertIn("blocks in the first state", self.warnings(self.check(SERVER + "never { err }")))

    def test_a_parked_process_is_pointed_out(self):
        keeper = "bit a, b; active proctype keeper() { progress: do :: b = !b od }"
        answer = self.check(keeper + "active proctype drifter() { do :: a = !a od }")
        self.assertEqual(answer["verdict"], "ok")
        self.assertIn("process 0 (keeper) can stay parked", self.warnings(answer))
        self.assertEqual(self.warnings(self.check(keeper)), "")

    def test_an_accept_label_that_no_claim_sees_is_pointed_out(self):
        for kind, words in ("atomic", "inside an atomic sequence"), ("d_step", "inside a d_step"):
            answer = self.check("bit x; init { do :: %s { x = 1; accept: x = 0 } od }" % kind)
            self.assertEqual(answer["verdict"], "ok")
            self.assertIn(words, self.warnings(answer))
            self.assertEqual(self.warnings(self.check("bit x; init { accept: %s { x = 1; x = 0 } }" % kind)), "")

    def test_a_comparison_without_parentheses_is_read_as_meant(self):
        for name, text in (("m.pml", TWO_STEPS), ("m.par", "x = 1; x = 2")):
            for formula, verdict in (("[] x < 3", "ok"), ("[] x + 1 < 3", "claim"), ("! <> [] x == 1", "ok")):
                answer = self.check(text, "--ltl", formula, name=name)
                self.assertEqual(answer["verdict"], verdict)
                self.assertIn("add the parentheses", self.warnings(answer))

    def test_the_claim_is_no_process(self):
        answer = self.check("bit x; proctype p() { skip } init { run p(); _nr_pr == 1; x = 1 } ltl { <> x }")
        self.assertEqual(answer["verdict"], "ok")
        self.assertIn("Spin counts the claim", self.warnings(answer))

    def test_a_formula_that_is_too_large_is_refused_before_any_search(self):
        formula = " || ".join(f"[] (a != {number})" for number in range(40))
        answer = self.check(f"int a, b; init {{ do :: a++ :: b++ od }}\nltl {{ {formula} }}")
        self.assertEqual((answer["verdict"], answer["errors"][0]["line"]), ("rejected", 2))
        self.assertIn("too large", answer["errors"][0]["message"])


if __name__ == "__main__":
    unittest.main()
