"""`traces` and the .pv language, on programs whose answers are known."""
import json
import math
import os
import pty
import re
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from harness import ROOT, UNWEAVE, ProgramTest

CASES = ROOT / "tests/cases"
FLAG = "Pa.Pb.Vb.Va | Pb.Pa.Va.Vb"
LOOPS = "(Pa.Va)* | (Pa.Va)*"


def ring(count, thread):
    return " |\n".join(thread.format(a=f"a{i}", b=f"a{(i + 1) % count}") for i in range(count))


ENDLESS_COUNT = ring(60, "Pgate.P{a}.P{b}.V{a}.V{b}.Vgate")


class TracesTest(ProgramTest):
    def traces(self, text, *words, name="m.pv"):
        return self.ask("traces", self.save(name, text), *words)

    def counts(self, text, *words, name="m.pv"):
        answer = self.traces(text, *words, name=name)
        return answer["classes"], answer["deadlocks"]

    def assert_refused(self, text, column, words, *flags, name="m.pv"):
        (error,) = self.traces(text, *flags, name=name)["errors"]
        self.assertEqual(error["column"], column, error)
        self.assertIn(words, error["message"])


class Language(TracesTest):
    def test_spellings(self):
        for text in "Pa.Va|P_a.V_a", "P(a).V(a) | // why\r\n P a . V a", "\ufeff(1.P1.V1) | P_1.1.V(1)":
            self.assertEqual(self.counts(text), (2, 0), text)
        self.assertEqual(self.counts("Pa.Va | Pa.Va", "--lang", "pv", name="m.txt"), (2, 0))
        self.assertEqual(self.traces("1", "--list")["schedules"], [""])

    def test_syntax_errors(self):
        self.assert_refused("", 1, "expected a step")
        self.assert_refused("Pa.Va | ", 8, "the text ends here")
        self.assert_refused("Pa Va", 4, "expected '.', '+' or '|'")
        self.assert_refused("Pa.va", 4, "found 'va'")
        self.assert_refused("(Pa.Va", 7, "to close the '('")
        self.assert_refused("Pa.Va)", 6, "belongs to nothing")
        self.assert_refused("Pa.Va #sem a 2", 7, "must come before")
        self.assert_refused("#sem a Pa.Va", 8, "the capacity of 'a'")
        self.assert_refused("#sem a 2 #sem a 3 Pa.Va", 15, "already has a capacity")
        self.assert_refused("#sem a 99999999999 Pa.Va", 8, "too large")

    def test_limits(self):
        self.assert_refused("(" * 2000 + "1" + ")" * 2000, 1002, "nested")
        self.assertIn("4096 threads", self.traces("|".join(["1"] * 5000))["errors"][0]["message"])
        self.assert_refused("((Pa.Va)*)*", 2, "more than 1000000 steps", "--unroll", 5000)

    def test_unbalanced(self):
        self.assert_refused("Pa.Va.Va", 7, "no P before it")
        self.assert_refused("Pa | Va", 6, "no P before it")
        self.assert_refused("(Pa + 1).Va", 10, "no P before it")
        self.assert_refused("Pa.(Va | Va)", 10, "no P before it")
        self.assert_refused("Pb.Vb | (Pa)*", 9, "takes 'a' more often")
        self.assert_refused("Pa.(Va + 1)*", 4, "releases 'a' more often")
        self.assertEqual(self.counts("Pa.(Va.Pa)*.Va | Pa.Va", "--unroll", 2), (4, 0))

    def test_warnings(self):
        answer = self.traces("Pa | Pa.Va")
        self.assertEqual((answer["classes"], answer["deadlocks"]), (1, 1))
        self.assertIn("still be held", answer["warnings"][0]["message"])
        self.assertIn("did you mean 'room'", self.traces("#sem rooms 2\nProom.Vroom")["warnings"][0]["message"])

    def test_a_choice_commits_even_to_a_branch_that_blocks(self):
        name = self.save("m.pv", "Pa.(Pb.Vb + Pa.Va).Va")
        self.assertEqual(self.ask("traces", name, "--list")["deadlock_schedules"], ["0 0:1"])
        self.assert_replays(self.ask("check", name))
        self.assertEqual(self.ask("check", name)["verdict"], "deadlock")


class Counting(TracesTest):
    def test_cases(self):
        for row in map(json.loads, (CASES / "pv/answers.jsonl").read_text().splitlines()):
            with self.subTest(row["path"]):
                for flag in "--count", "--list":
                    answer = self.ask("traces", CASES / "pv" / row["path"], *row["flags"], flag)
                    self.assertEqual((answer["classes"], answer["deadlocks"]), (row["classes"], row["deadlocks"]))
                self.assertEqual(len(set(answer["schedules"])), row["classes"])

    def test_large_counts(self):
        self.assertEqual(self.counts(ring(30, "P{a}.P{b}.V{a}.V{b}")), (2**30 - 2, 1))
        self.assertEqual(self.counts(ring(30, "Pa.Va")), (str(math.factorial(30)), 0))
        self.assertEqual(self.counts(LOOPS, "--unroll", 60), (str(math.comb(120, 60)), 0))
        self.assertEqual(self.counts("#sem s 11\n" + ring(12, "Ps.P{a}.P{b}.V{a}.V{b}.Vs")), (2**12 - 2, 0))

    def test_a_room_for_two(self):
        """The answers are those of skeletons.Space."""
        for guests, classes in (4, 30), (5, 115), (6, 536):
            self.assertEqual(self.counts("#sem s 2\n" + ring(guests, "Ps.P{a}.V{a}.P{b}.V{b}.Vs")), (classes, 0))

    def test_a_count_is_a_string_only_above_2_to_the_53(self):
        self.assertEqual(self.counts(ring(53, "P{a}.V{a} | P{a}.V{a}")), (2**53, 0))
        self.assertEqual(self.counts(ring(54, "P{a}.V{a} | P{a}.V{a}")), (str(2**54), 0))

    def test_groups(self):
        flags = "P{a}.Pb{a}.Vb{a}.V{a} | Pb{a}.P{a}.V{a}.Vb{a}"
        answer = self.traces(ring(100, flags))
        self.assertEqual(
            (answer["groups"], answer["classes"], answer["deadlocks"]), (100, str(2**100), str(2**100 - 1))
        )
        answer = self.traces(ring(3, flags), "--list")
        self.assertEqual((len(set(answer["schedules"])), len(set(answer["deadlock_schedules"]))), (8, 7))
        self.assertEqual(self.counts("Px.Px.Vx.Vx | " + ENDLESS_COUNT), (0, 1))

    def test_a_small_cache_costs_only_time(self):
        self.assertEqual(self.counts(LOOPS, "--unroll", 30, "--memory", "200K"), (str(math.comb(60, 30)), 0))

    def test_timeout(self):
        answer = self.traces(ENDLESS_COUNT, "--timeout", 0.2)
        self.assertEqual((answer["verdict"], answer["limit"], answer["classes"]), ("incomplete", "time", None))
        self.assertIn("classes_at_least", answer)
        answer = self.traces(ENDLESS_COUNT + " | Px.Py.Vy.Vx | Py.Px.Vx.Vy", "--timeout", 1, "--list")
        self.assertEqual((answer["verdict"], answer["limit"]), ("deadlock", "time"))

    def test_progress_shows_on_a_terminal(self):
        ours, theirs = pty.openpty()
        command = [UNWEAVE, "traces", self.save("m.pv", ENDLESS_COUNT), "--count", "--timeout", "60"]
        with subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
        ) as child:
            os.close(theirs)
            shown = b""
            while not re.search(rb"counting classes, .*s", shown):
                shown += os.read(ours, 1000)
            child.terminate()
            self.assertIn(b"interrupted", child.communicate()[0])
        os.close(ours)
        self.assertEqual(child.returncode, 3)

    def test_the_trail_of_a_deadlock(self):
        self.assertEqual(self.ask("run", self.traces(FLAG, "--trail", "t.uwt")["trail"])["verdict"], "deadlock")


class Geometry(TracesTest):
    def test_the_example_of_the_slides(self):
        (geometry,) = self.traces("Pa.Va.Pb.Vb | Pb.Vb.Pa.Va", "--matrices")["geometry"]
        self.assertEqual([(box["low"], box["high"]) for box in geometry["forbidden"]], [([1, 3],) * 2, ([3, 1],) * 2])
        self.assertIn(["10", "01"], geometry["dead"])
        self.assertCountEqual(geometry["alive"], [["10", "10"], ["01", "10"], ["01", "01"]])

    def test_the_floating_cube_is_one_component(self):
        (geometry,) = self.traces("#sem a 2\nPa.Va | Pa.Va | Pa.Va", "--matrices")["geometry"]
        self.assertEqual((geometry["dead"], geometry["components"]), ([["111"]], 1))
        self.assertCountEqual(geometry["alive"], [["110"], ["101"], ["011"]])

    def test_each_branch_has_a_geometry(self):
        answer = self.traces("(Pa.Va + Pb.Vb.Pa.Va) | Pa.Va.Pb.Vb", "--matrices")
        self.assertEqual([geometry["components"] for geometry in answer["geometry"]], [2, 3])
        self.assert_refused(LOOPS, 1, "add --unroll", "--matrices")

    def test_text(self):
        text = self.call("traces", self.save("m.pv", FLAG), "--matrices").stdout
        for part in "a: t1 in 1..3, t2 = 2", "Unreachable (1):\n  t1 = 3, t2 = 3", "[10 10]", "2 classes, 1 deadlock":
            self.assertIn(part, text)


class Automata(TracesTest):
    def test_loops_give_an_automaton(self):
        answer = self.traces(LOOPS, "--dot", "a.dot")
        self.assertEqual((answer["classes"], answer["deadlocks"], len(answer["automaton"]["states"])), (None, 0, 4))
        arrows = re.findall(r"(\d+) -> (\d+) \[label", (self.folder / "a.dot").read_text())
        self.assertEqual(arrows, [(str(arrow["from"]), str(arrow["to"])) for arrow in answer["automaton"]["arrows"]])
        self.assertIn("1 -> 1  0.2: turn; Pa; Va", self.call("traces", "m.pv").stdout)

    def test_the_program_has_the_same_verdict(self):
        for text in LOOPS, "(Pa.Pb.Vb.Va)* | (Pb.Pa.Va.Vb + 1)*", "#sem a 2\n(Pa.Pb.Vb.Va | Pa.Va)* | Pa.Va | 1*", "1":
            verdict = self.traces(text, "--program", "reduced.pml")["verdict"]
            self.assertEqual(self.ask("check", "reduced.pml")["verdict"], verdict, text)
            self.traces(text, "--program", "reduced.c")
            subprocess.run(
                "cc -Wall -Werror -Wno-unused-label -fsyntax-only reduced.c".split(), cwd=self.folder, check=True
            )

    @unittest.skipUnless(shutil.which("spin"), "needs Spin")
    def test_spin_takes_the_program(self):
        self.traces("(Pa.Pb.Vb.Va)* | (Pb.Pa.Va.Vb)*", "--program", "reduced.pml")
        report = subprocess.run("spin -run -O0 reduced.pml".split(), cwd=self.folder, capture_output=True, text=True)
        self.assertIn("pan:1: invalid end state", report.stdout)


class Pictures(TracesTest):
    def draw(self, text, *words, name="m.pv"):
        """How many shapes there are of each class, and the texts."""
        self.assertNotIn("errors", self.traces(text, "--svg", "m.svg", *words, name=name))
        picture = ElementTree.parse(self.folder / "m.svg").getroot()
        kinds = [shape.get("class") for shape in picture if shape.get("class", "key") != "key"]
        return {kind: kinds.count(kind) for kind in kinds}, [shape.text for shape in picture.iter()]

    def test_the_swiss_flag(self):
        expected = {"forbidden": 2, "doomed": 1, "unreachable": 1, "class": 2, "deadlock": 1, "dead-end": 1}
        kinds, texts = self.draw(FLAG)
        self.assertEqual(kinds, expected)
        self.assertIn("class 2: 0.2 first at a, b", texts)
        locks = "par { lock a; lock b; unlock b; unlock a } { lock b; lock a; unlock a; unlock b }"
        kinds, texts = self.draw(locks, name="m.par")
        self.assertEqual(kinds, expected)
        self.assertIn("unlock b", texts)

    def test_any_two_threads(self):
        text = "Pc.(Pa.Va | Vc.Pb.Vb) | Pb.Vb.Pb.Vb | Pa.Va"
        self.assertEqual(self.draw(text, "--axes", "0.1.2,0.2")[0]["class"], 3)
        self.assertEqual(self.draw(text, "--axes", "0.3,0.1.1")[0]["class"], 2)
        self.assertIn('data-schedule="0.1 0.1.1*2 0.1.2*3 0.3*2"', (self.folder / "m.svg").read_text())
        self.assertEqual(self.draw("Pa.(Va | Pa.Va)")[0], {"forbidden": 1, "unreachable": 1, "class": 1})
        self.assert_refused(text, 0, "no thread 0.7", "--svg", "m.svg", "--axes", "0.1,0.7")
        self.assert_refused(text, 0, "never run side by side", "--svg", "m.svg", "--axes", "0.1,0.1.1")
        self.assert_refused("Pa.Va", 0, "needs two threads", "--svg", "m.svg")

    def test_choices_and_loops(self):
        self.assertEqual(self.draw("(Pa.Va + Pb.Vb.Pa.Va) | Pa.Va.Pb.Vb")[0]["class"], 5)
        self.assertEqual(self.draw(LOOPS)[0]["class"], 6)
        self.assertIn("more classes are not drawn", self.draw(LOOPS, "--unroll", 4)[1])

    def test_the_users_text_stays_text(self):
        text = 'par { print "<b>&\\\\N\x01", x } { x = 1 }'
        kinds, texts = self.draw(text, "--dot", "m.dot", name="<a&b>.par")
        self.assertEqual((kinds["class"], kinds["conflict"]), (2, 1))
        self.assertLessEqual({"<a&b>.par", 'print "<b>&\\\\N\ufffd", x'}, set(texts))
        self.assertIn("&#34;&#60;b&#62;&#38;", (self.folder / "m.dot").read_text())

    def test_a_program_that_cannot_start(self):
        text = "byte z; active [2] proctype P() { byte k = 1 / z; k++ }"
        self.assert_refused(text, 0, "fails before its first step", "--svg", "m.svg", "--axes", "0,1", name="m.pml")

    def test_files_that_cannot_be_written(self):
        self.assert_refused(FLAG, 0, "cannot write", "--svg", "missing/m.svg", "--list")
        self.assert_refused(FLAG, 0, "replace this source", "--dot", "m.pv")
        self.assertEqual((self.folder / "m.pv").read_text(), FLAG)


class Programs(TracesTest):
    def test_outcomes_and_verdicts_of_the_cases(self):
        for row in map(json.loads, (CASES / "par/answers.jsonl").read_text().splitlines()):
            if "deterministic" in row["path"] or row["path"].startswith("random-10") and row["path"] > "random-1020":
                continue
            with self.subTest(row["path"]):
                answer = self.ask("traces", CASES / "par" / row["path"])
                self.assertIn(answer["verdict"], row["verdicts"])
                found = [{name: value for name, value in each.items() if value != 0} for each in answer["outcomes"]]
                wanted = [{name: value for name, value in each.items() if value != 0} for each in row["outcomes"]]
                self.assertCountEqual(found, wanted)

    def test_reads_commute(self):
        self.assertEqual(self.counts("x = 1; par { a = x } { b = x } { c = x }", name="m.par"), (1, 0))
        self.assertEqual(self.counts("par { a = x } { b = x } { x = 1 }", name="m.par"), (4, 0))

    def test_threads_that_share_nothing(self):
        text = "array a[40]; par-for (i in 0..39) { a[i] = 1; a[i] = a[i] + 1 }; assert a[7] == 2"
        self.assertEqual(self.counts(text, name="m.par"), (1, 0))
        text = "array a[20]; par-for (i in 0..39) { a[i / 2] = a[i / 2] + 1 }"
        self.assertEqual(self.counts(text, name="m.par"), (2**20, 0))

    def test_a_conflict_behind_a_closed_guard(self):
        self.assertEqual(self.counts("par { x = 1 } { y = 1; await x == 0; z = 1 }", name="m.par"), (1, 1))
        text = "par { x = 1 } { y = 1; atomic { y = 2; if x == 0 then z = 1 end } }"
        self.assertEqual(self.counts(text, name="m.par"), (2, 0))

    def test_an_option_in_an_atomic_section_that_another_thread_opens(self):
        for section, step in (
            ("if :: x == 1 -> assert(false) :: true fi", "x = 1"),
            ("if :: c ? 1 -> assert(false) :: true fi", "c ! 1"),
            ("skip; if :: x == 1 -> false :: true fi", "x = 1"),
        ):
            text = f"""byte x; chan c = [1] of {{ byte }};
                active proctype p() {{ atomic {{ skip; {section} }} }}
                active proctype q() {{ {step} }}"""
            verdict = self.traces(text, name="m.pml")["verdict"]
            self.assertEqual(verdict, "assertion" if "assert" in section else "deadlock", section)

    def test_a_conflict_behind_a_silent_choice(self):
        text = "par { x = 1 } { y = 1; nondet-for (i in 1..2) { await x == 0 } }"
        self.assertEqual(self.counts(text, name="m.par")[0], 2)

    def test_locks(self):
        table = """semaphore f[8] = 1;
            par-for (i in 0..7) { lock f[i]; lock f[(i + 1) % 8]; unlock f[i]; unlock f[(i + 1) % 8] }"""
        self.assertEqual(self.counts(table, name="m.par"), (254, 1))
        answer = self.traces("lock m; par { unlock m; lock m } { y = 1; unlock m; lock m }", name="m.par")
        self.assertEqual((answer["classes"], answer["failures"]), (2, 2))
        text = "par { lock m; unlock m } { y = 1; y = 2; atomic { z = 1; lock m; z = 0 }; unlock m } { x = z }"
        self.assertEqual([outcome["x"] for outcome in self.traces(text, name="m.par")["outcomes"]], [0, 1])

    def test_iterations_that_take_over_a_name(self):
        answer = self.traces("queue q = {1, 2}; par-for (i in q) { x = i }", name="m.par")
        self.assertEqual([outcome["x"] for outcome in answer["outcomes"]], [1, 2])

    def test_runs_that_do_not_end(self):
        text = "par { while x == 0 do skip end } { x = 1 }"
        answer = self.traces(text, "--steps", 7, "--list", name="m.par")
        self.assertEqual((answer["verdict"], answer["bound"], len(answer["schedules"])), ("incomplete", 7, 6))
        self.assertIn("go on past 100 steps", self.call("traces", "m.par").stdout)
        answer = self.traces("par { while T do skip end } { assert 0 }", name="m.par")
        self.assertEqual((answer["verdict"], answer["bound"]), ("assertion", 100))

    def test_a_limit_does_not_lose_a_failure(self):
        text = "array a[100]; x = choose(0, 1); assert x; par-for (i in 0..99) { a[i] = y; y = i }"
        answer = self.traces(text, "--memory", "2M", name="m.par")
        self.assertEqual((answer["verdict"], answer["limit"], answer["classes"]), ("assertion", "memory", None))
        self.assertEqual(self.ask("run", answer["trail"])["verdict"], "assertion")

    def test_a_bound_that_no_run_passes(self):
        for steps, expected in (3, ("ok", 2, None)), (2, ("incomplete", 0, 2)):
            answer = self.traces("par { x = 1; y = 2 } { y = 3 }", "--steps", steps, name="m.par")
            self.assertEqual((answer["verdict"], answer["classes"], answer["bound"]), expected)

    def test_an_atomic_section_that_never_ends(self):
        answer = self.traces("active proctype p() { atomic { do :: skip :: break od } }", name="m.pml")
        self.assertEqual(answer["verdict"], "incomplete")

    def test_promela(self):
        text = """chan c = [2] of { byte }; byte first;
            proctype sender(byte v) { c ! v }
            init { atomic { run sender(1); run sender(2) }; c ? first; assert(first == 1) }"""
        answer = self.traces(text, "--list", name="m.pml")
        self.assertEqual((answer["verdict"], answer["failures"]), ("assertion", 1))
        for key, verdict in ("schedules", "ok"), ("failure_schedules", "assertion"):
            for schedule in answer[key]:
                self.assertEqual(self.ask("run", "m.pml", "--schedule", schedule)["verdict"], verdict)

    def test_properties_are_said_to_be_left_out(self):
        for name, text, left_out in (
            ("m.pml", "bit b; active proctype p() { b = 1 } ltl f { [] !b }", "ltl:f"),
            ("m.par", "deterministic { par { x = 1 } { x = 2 } } assert (x == x')", "deterministic"),
        ):
            (warning,) = self.traces(text, name=name)["warnings"]
            self.assertIn(f"does not judge the property '{left_out}'", warning["message"])

    def test_options_of_the_other_kind_of_program(self):
        self.assert_refused("x = 1", 0, "--steps", "--unroll", 2, name="m.par")
        self.assert_refused("Pa.Va", 0, "--unroll", "--steps", 2)


if __name__ == "__main__":
    unittest.main()
