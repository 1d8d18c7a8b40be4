"""What a person sees."""
import os
import pty
import signal
import subprocess
import unittest

from harness import ROOT, UNWEAVE, ProgramTest

ENDLESS = "int a, b; init { do :: a++ :: b++ :: a < b od }"


def operands(statement):
    return {operand["name"]: operand["value"] for operand in statement["operands"]}


class Reports(ProgramTest):
    def test_a_failure_has_its_operands(self):
        answer = self.check(
            "mtype = { on }; typedef T { mtype m[2] } T t; init { byte i = 1; t.m[i] = on; assert(t.m[i] != on) }"
        )
        self.assertEqual(operands(answer["failure"]), {"t.m[1]": "on", "i": "1"})
        self.assertEqual(answer["last_steps"][0]["effects"], ["t.m[1] = on"])

    def test_a_runtime_error_inside_d_step_names_its_statement(self):
        answer = self.check("byte a[2], i; init { d_step {\n i = 5;\n a[i] = 1 } }")
        self.assertEqual((answer["failure"]["line"], operands(answer["failure"])), (3, {"i": "5"}))
        self.assertIn("index 5 is outside 'a'", answer["message"])

    def test_a_trail_does_not_go_round_inside_atomic(self):
        text = "atomic { while y < 2 do y = choose(0, 2) end }; assert false"
        self.assertLess(self.check(text, name="m.par")["steps"], 10)
        text = "byte x, y; init { do :: atomic { do :: y = 0 :: y = 1 :: break od; x = 1 - x } od } ltl { <> (x == 2) }"
        self.assertLess(self.check(text, "--property", "ltl")["steps"], 16)

    def test_a_property_that_was_searched_is_not_called_unchecked(self):
        name = self.save("m.pml", "bit x, y; init { atomic { do :: y = !y :: break od }; x = 1 } ltl p { <> x }")
        self.assertIn("ltl:p: incomplete (some runs could not be checked)", self.call("check", name).stdout)
        self.assertIn("ltl:p: incomplete (not checked: ", self.call("check", name, "--store", "bitstate").stdout)

    def test_a_first_word_that_is_no_verb_gets_a_hint(self):
        hints = {"chek": "did you mean 'check'", "test.pml": "as in 'unweave check", "-run": "unweave spin"}
        for word, hint in hints.items():
            done = self.call(word)
            self.assertEqual(done.returncode, 2)
            self.assertIn(hint, done.stderr)

    def test_messages_are_shown(self):
        steps = self.check(
            "chan r = [0] of { byte }; chan b = [1] of { byte }; active proctype s() { r!4 }"
            "active proctype t() { byte v; r?v; b!v; b?_; assert(false) }"
        )["last_steps"]
        effects = [effect for step in steps for effect in step.get("effects", [])]
        self.assertEqual(effects, ["sends 4 to r", "v = 4", "sends 4 to b", "takes 4 from b"])
        self.assertEqual(steps[0]["partner"]["thread"], "1")

    def test_a_deadlock_says_who_waits_for_what(self):
        waiting = self.ask("check", ROOT / "examples/transfer.par")["waiting"]
        self.assertEqual(
            [(wait["thread"], operands(wait)) for wait in waiting],
            [("0.1", {"account[1]": "held by 0.2", "to": "1"}), ("0.2", {"account[0]": "held by 0.1", "to": "0"})],
        )
        waiting = self.check("chan c = [1] of { byte }; init { c!7; if :: c!8 :: c?9 fi }")["waiting"]
        self.assertEqual(
            [(wait["text"], operands(wait)) for wait in waiting],
            [("c!8", {"c": "[7] full"}), ("c?9", {"c": "[7] full"})],
        )

    def test_a_pass_lists_the_code_never_reached(self):
        answer = self.check(
            "byte x; inline f(n) { if :: n -> x = 1 :: else -> x = 2 fi }\n"
            "init { f(0); f(1); atomic { x = 3; x = 4 };\n"
            "d_step { if :: x == 4 -> x = 5; x = 6 :: else -> x = 7 fi; x = 8 } }\n"
            "proctype idle() { x = 9 }"
        )
        self.assertEqual(
            [(item["line"], item["text"]) for item in answer["unreached"]], [(3, "else"), (3, "x = 7"), (4, "x = 9")]
        )

    def test_loops_show_their_items(self):
        answer = self.check("for (i in 0..1) { x = i + 1 }; nondet-for (j in 1..2) { await x == j + 5 }", name="m.par")
        effects = [step.get("effects") for step in answer["last_steps"]]
        self.assertEqual(effects, [["next i = 0"], ["x = 1", "next i = 1"], ["x = 2"], None])
        self.assertEqual([operands(wait) for wait in answer["waiting"]], [{"x": "2", "j": j} for j in "12"])

    def test_outcomes(self):
        self.assertEqual(
            self.ask("check", ROOT / "examples/tickets.par", "--outcomes")["outcomes"], [{"sold": n} for n in (1, 2, 3)]
        )

    def test_control_characters_do_not_reach_the_terminal(self):
        printed = self.call(
            "check", self.save("m\x1b.pml", 'init { printf("\x1b[2J"); assert(0) /* \x1b[2J */ }')
        ).stdout
        self.assertNotIn("\x1b", printed)
        self.assertIn("\\x1b[2J", printed)

    def test_a_remote_index_out_of_range_is_reported(self):
        text = "active proctype p() { byte w[2]; end: false } active proctype q() { byte l = 5; p:w[l] == 0 }"
        self.assertEqual(self.check(text)["verdict"], "runtime")

    def test_usage_errors(self):
        self.save("m.pml", "init { skip }")
        for words, cause in [
            (["--thread", "2"], "did you mean '--threads'"),
            (["--threads", "0"], "from 1 to"),
            (["--memory", "lots"], "size"),
            (["--steps", "1"], "not of 'check'"),
            (["--property", "ltl:p"], "no property"),
        ]:
            self.assertIn(cause, self.ask("check", "m.pml", *words)["errors"][0]["message"])

    def test_limits_give_the_figures_so_far(self):
        for words, limit in [(["--timeout", "0.2"], "time"), (["--memory", "2M"], "memory")]:
            answer = self.check(ENDLESS, "--threads", 2, *words)
            self.assertEqual((answer["verdict"], answer["limit"]), ("incomplete", limit))
            self.assertGreater(answer["states"], 0)

    def test_a_timeout_reaches_into_a_slow_step(self):
        self.save("m.par", "nondet-for (i in 1..100000) { x = i }")
        self.assertEqual(
            [self.ask(verb, "m.par", "--timeout", 0.3)["limit"] for verb in ("check", "run")], ["time"] * 2
        )

    def test_a_terminal_shows_progress_and_ctrl_c_ends_in_incomplete(self):
        ours, theirs = pty.openpty()
        with subprocess.Popen(
            [UNWEAVE, "check", self.save("m.pml", ENDLESS), "--timeout", "120"],
            cwd=self.folder,
            text=True,
            stdout=subprocess.PIPE,
            stderr=theirs,
            env=os.environ | {"TERM": "xterm"},
        ) as child:
            os.close(theirs)
            shown = b""
            while b"MB" not in shown:
                shown += os.read(ours, 1000)
            child.send_signal(signal.SIGINT)
            report = child.stdout.read()
        os.close(ours)
        self.assertRegex(shown.decode(), r"[\d,]+ states, [\d.]+ million/s")
        self.assertRegex(report, r"incomplete .*interrupted.*\n[\d,]+ states")
        self.assertEqual(child.returncode, 3)


if __name__ == "__main__":
    unittest.main()
