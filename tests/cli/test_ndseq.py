"""The sequential reading, deterministic blocks, and `unweave ndseq`."""
import json
import re
import subprocess
import unittest

from harness import ROOT, UNWEAVE, ProgramTest

CASES = ROOT / "tests/cases/ndseq"
EXAMPLES = ROOT / "examples/ndseq"
LOST_UPDATE = "par-for (i in 1..2) {\nbegin var t = 0;\nt = x;\nx = t + 1 end }"
RETRY = """x = 1; par-for (i in 2..ITEMS) { begin var done = 0; var old = 0; while !done do
  if * then old = x; atomic { if x == old then x = (old * 2 + i) % 1000003; done = 1 end } end end end }"""


class NdseqTest(ProgramTest):
    def ndseq(self, text, *words):
        return self.ask("ndseq", self.save("m.par", text), *words)


class SequentialReading(NdseqTest):
    def test_outcomes(self):
        for text, values in [
            ("par { x = x * 10 + 1; x = x * 10 + 2 } { skip } { x = x * 10 + 3 }", [123, 312]),
            ("par { par { x = x * 10 + 1 } { x = x * 10 + 2 } } { x = x * 10 + 3 }", [123, 213, 312, 321]),
            ("x = 1; par { skip } { atomic { skip } }", [1]),
            ("queue q = {1}; par-for (i in q) { x = x * 10 + i; if i == 1 then q.add(2); q.add(3) end }", [123, 132]),
            ("par-for (i in 1..2) { if i == 1 && * then continue end; x = x * 10 + i }", [2, 12, 21]),
            ("while x < 2 && * do x = x + 1 end", [0, 1, 2]),
            ("if x == 1 && * then x = 5 end", [0]),
            ("if !(x == 0 || *) then x = 5 end", [0]),
            ("if (x == 0 && *) + 1 == 1 then x = 5 end", [0, 5]),
            ("if (* && 1 / x) || x == 0 then x = 5 end", [5]),
            ("par { await y; x = 1 } { y = 1 }", [1]),
        ]:
            with self.subTest(text):
                answer = self.check(text, "--sequential", "--outcomes", name="m.par")
                self.assertEqual([outcome["x"] for outcome in answer["outcomes"]], values)
                self.assertEqual(answer["verdict"], "runtime" if "/" in text else "ok")

    def test_a_trail_keeps_its_reading(self):
        text = "if x == 0 && * then x = 1 end; par { y = 1 } { y = 2 }; assert x == 1"
        self.assertEqual(self.check(text, name="m.par")["verdict"], "ok")
        self.assertEqual(self.check(text, "--sequential", name="m.par")["verdict"], "assertion")
        self.assertEqual(json.loads(self.call("reverse", "m.uwt", "--json").stdout)["globals"], {"x": 0, "y": 0})
        self.assertEqual(self.ask("test", "m.par", "--sequential", "--seed", 1)["verdict"], "assertion")
        self.assertEqual(self.ask("run", "m.par", "--sequential", "--schedule", "0*3 0:1")["globals"]["y"], 1)
        self.assertEqual(self.ask("run", "m.uwt", "--sequential")["verdict"], "rejected")

    def test_errors_say_what_is_allowed(self):
        self.save("m.pml", "init { skip }")
        program = "queue q; array a[2]; lock m; begin var t = 0; best = t end"
        for text, words, message in [
            ("x = * && 1", [], "only in the condition of an 'if' or 'while'"),
            ("if x + * then skip end", [], "alone or beside && or ||"),
            ("x = x' + 1", [], "only in the 'assume' and 'assert' of a deterministic block"),
            ("if " + "* && " * 9 + "x + 1 then x = 1 end", [], "at most 8 stars"),
            (program, ["--observe", "bst"], "here those are q, a, best; did you mean 'best'?"),
            (program, ["--observe", "a,t"], "it is a local variable"),
            (program, ["--observe", "m"], "it is a lock"),
            (program, ["--observe", "a,"], "a name is missing"),
            (program, ["--unordered", "a"], "only queues can be, and here those are q"),
        ]:
            with self.subTest(text + str(words)):
                self.assertIn(message, self.ndseq(text, *words)["errors"][0]["message"])
        for words in (["ndseq", "m.pml"], ["run", "m.pml", "--sequential"]):
            self.assertIn("only a .par program", self.ask(*words)["errors"][0]["message"])


class DeterministicBlocks(NdseqTest):
    def test_verdicts(self):
        either = "par { s = s * 2 } { s = s + 10 }"
        for text, verdict in [
            (f"s = 1; deterministic {{ {either} }} assert (s % 2 == s' % 2)", "ok"),
            # Each neighbour is near enough, but the ends are not; and only one order of the two shows it.
            ("deterministic { x = choose(0, 2) } assert (x - x' <= 1)", "nondeterministic"),
            ("deterministic { x = choose(0, 2) } assert (x' - x <= 1)", "nondeterministic"),
            ("deterministic { x = 1 } assert (x != x')", "nondeterministic"),
            # The two entries lead to one state inside the block, and only one of them is related to a third.
            ("e = choose(0, 2); deterministic assume (e > 0 && e' > 0) { x = e / 2; e = 0; y = 1 } assert (x == x')",
             "nondeterministic"),
            ("x = choose(0, 1); deterministic { y = x } assert (y == y')", "ok"),
            ("for (i in 1..2) { deterministic { y = i } assert (y == y') }", "ok"),
            ("for (i in 1..2) { deterministic assume (true) { y = i } assert (y == y') }", "nondeterministic"),
            ("for (i in 1..1) { deterministic { y = choose(0, 1); continue } assert (y == y') }", "nondeterministic"),
            ("atomic { x = 1; deterministic { y = choose(0, 1) } assert (y == y'); y = 0 }", "nondeterministic"),
            ("par { deterministic { y = x } assert (y == y') } { x = 1 }", "nondeterministic"),
            ("queue q; deterministic { par { q.add(1) } { q.add(2) } } assert (len(q) == len(q'))", "ok"),
            ("queue q; deterministic { par { q.add(1) } { q.add(2) } } assert (q == q')", "nondeterministic"),
            ("array a[2]; deterministic { par { a[1] = 1 } { a[1] = 2 } } assert (a[0] == a'[0])", "ok"),
            ("array a[2]; deterministic { x = 2 } assert (a[x] == a'[x'])", "runtime"),
            ("begin proc f(n) is deterministic assume (n == n') { if n > 0 then call f(n - 1) end; r = n } "
             "assert (r == r') end; call f(3) end", "ok"),
        ]:
            with self.subTest(text):
                self.assertEqual(self.check(text, name="m.par")["verdict"], verdict)

    def test_a_failure_has_two_trails(self):
        self.save("m.par", "s = 1;\ndeterministic { par { s = s * 2 } { s = s + 10 } } assert (s == s')")
        for verb in (["check"], ["test", "--seed", 1]):
            answer = self.ask(*verb, "m.par")
            parting = answer["divergence"]
            self.assertEqual((answer["verdict"], parting["step"]), ("nondeterministic", 1))
            self.assertCountEqual([parting["next"]["thread"], parting["other_next"]["thread"]], ["0.1", "0.2"])
            replays = [self.ask("run", path) for path in (answer["trail"], parting["other"]["trail"])]
            self.assertCountEqual([(r["verdict"], r["globals"]["s"]) for r in replays],
                                  [("nondeterministic", 12), ("nondeterministic", 22)])
        self.assertIn("They part at step 1:", self.call("check", "m.par").stdout)
        self.assertEqual(self.ask("run", "m.uwt", "--steps", 1)["verdict"], "incomplete")

    def test_what_is_not_shown_is_not_ok(self):
        endless = "deterministic { while true do x = x + 1; y = choose(0, 1) end } assert (x == x')"
        answer = self.check(endless, "--property", "deterministic", "--memory", "2M", name="m.par")
        self.assertEqual((answer["verdict"], answer["limit"]), ("incomplete", "memory"))
        answer = self.check("deterministic assume (x != x') { x = choose(0, 1) } assert (x == x')", name="m.par")
        self.assertIn("true of no two executions", answer["warnings"][0]["message"])


class Methods(NdseqTest):
    def test_known_answers(self):
        for row in map(json.loads, (CASES / "answers.jsonl").read_text().splitlines()):
            is_large = row["path"].startswith("large-")
            runs = 2 if is_large else 100
            words = ["ndseq", CASES / row["path"], "--observe", ",".join(row["observe"]), "--seed", 1, "--runs", runs]
            with self.subTest(row["path"]):
                static, dynamic = (self.ask(*words, "--method", method) for method in ("static", "dynamic"))
                if not is_large:
                    self.assertEqual(self.ask(*words, "--method", "exhaustive")["verdict"], row["ndseq"])
                if row["ndseq"] == "ok":
                    self.assertEqual((static["verdict"], dynamic["rearranged"]), ("ok", runs))
                else:
                    self.assertEqual((static["verdict"], dynamic["verdict"]), ("incomplete", "race"))

    def test_examples(self):
        for path in sorted(EXAMPLES.glob("*.par")):
            words = re.search(r"unweave ndseq \S+ (.*)", path.read_text())[1].split()
            with self.subTest(path.name):
                answer = self.ask("ndseq", path, *words, "--seed", 1)
                self.assertEqual(answer["verdict"], "race" if path.stem.endswith("-wrong") else "ok")
                if answer["verdict"] == "race":
                    self.assertEqual((len(answer["cycle"]), answer["mends"][0]["kind"]), (2, "atomic"))
        self.assertRegex(answer["summary"], "not deterministic.*parallelised correctly.*look at the algorithm")

    def test_a_race(self):
        answer = self.ndseq(LOST_UPDATE)
        self.assertEqual((answer["outcome"], answer["sequential_outcomes"]["outcomes"]), ({"x": 1}, [{"x": 2}]))
        self.assertEqual({c[side]["line"] for c in answer["cycle"] for side in ("first", "second")}, {3, 4})
        self.assertEqual([mend["new"] for mend in answer["mends"]], ["atomic { t = x;\nx = t + 1 }"])
        self.assertEqual(self.ask("run", answer["trail"])["globals"], {"x": 1})
        self.assertEqual(self.ask("ndseq", answer["trail"])["verdict"], "race")

    def test_a_cycle_through_three_threads(self):
        answer = self.ndseq("par { a = 1; p = b } { b = 1; q = c } { c = 1; r = a }", "--observe", "p,q,r")
        self.assertEqual(sorted(conflict["location"] for conflict in answer["cycle"]), ["a", "b", "c"])

    def test_a_star_is_suggested(self):
        answer = self.ask("ndseq", CASES / "prune-needs-star.par")
        star = answer["mends"][-1]
        self.assertEqual((star["kind"], star["new"]), ("star", "if bound[w] >= best && *"))
        self.assertEqual(self.ndseq(star["program"], "--method", "static")["verdict"], "ok")

    def test_a_mend_may_not_spin_for_ever(self):
        answer = self.ndseq("par { x = 1; while !y do skip end } { y = 1; while !x do skip end }")
        self.assertIn("no sequential order does", answer["summary"])
        self.assertNotIn("atomic", [mend["kind"] for mend in answer["mends"]])

    def test_a_cycle_alone_is_no_race(self):
        text = "par-for (i in 1..2) { x = x + i; y = y + i }"
        answer = self.ndseq(text, "--method", "dynamic", "--runs", 100, "--seed", 1)
        self.assertEqual((answer["verdict"], answer["explained"]), ("incomplete", 100))
        self.assertLess(answer["rearranged"], 100)
        self.assertEqual(self.ndseq(text)["method"], "exhaustive")

    def test_failed_attempts_are_left_out(self):
        answer = self.ndseq(RETRY.replace("ITEMS", "200"), "--method", "dynamic", "--runs", 5, "--seed", 1)
        self.assertEqual((answer["rearranged"], answer["sequential_states"]), (5, 0))

    def test_too_large_to_decide(self):
        answer = self.ndseq(LOST_UPDATE.replace("1..2", "1..100"), "--runs", 3, "--seed", 1, "--memory", "2M")
        self.assertEqual((answer["verdict"], len(answer["cycle"])), ("incomplete", 2))
        self.assertEqual(answer["mends"][0]["verified"], "static")

    def test_a_sequential_reading_without_end(self):
        text = "while x < 1 || * do x = x + 1 end; par { y = y + 1; y = y + 1 } { y = y + 1 }"
        self.assertEqual(self.ndseq(text, "--method", "exhaustive")["verdict"], "ok")

    def test_errors_are_reported_as_errors(self):
        for text, verdict, words in [
            (LOST_UPDATE + "; assert x == 2", "assertion", "No sequential run fails"),
            ("par-for (i in 1..3) { x = i }; assert x == 3", "assertion", "A sequential run fails there"),
            ("par-for (i in 1..3) { atomic { x = x + 1; y = 1 / (2 - x) } }", "runtime", "A sequential run fails"),
            ("par { lock a; lock b; unlock b; unlock a } { lock b; lock a; unlock a; unlock b }", "deadlock", "deadl"),
        ]:
            for method in ("auto", "exhaustive", "dynamic"):
                with self.subTest(text + method):
                    answer = self.ndseq(text, "--method", method, "--seed", 1)
                    self.assertEqual(answer["verdict"], verdict)
                    self.assertIn(words, answer["summary"])
                    for path in filter(None, (answer["trail"], answer["sequential_trail"])):
                        self.assertEqual(self.ask("run", path)["verdict"], verdict)

    def test_unordered_queues(self):
        text = "queue out; par-for (i in 1..2) { out.add(i); out.add(i) }"
        self.assertEqual(self.ndseq(text)["verdict"], "race")
        self.assertEqual(self.ndseq(text, "--unordered", "out", "--method", "static")["verdict"], "ok")
        self.ndseq("queue out = {2, 2, 1, 1}; y = 1; " + LOST_UPDATE, "--observe", "out,x", "--unordered", "out")
        self.assertEqual(self.ask("ndseq", "m.uwt")["outcome"], {"out": [1, 1, 2, 2], "x": 1})
        read_in_order = text + "; for (j in out) { x = x * 10 + j }"
        self.assertEqual(self.ndseq(read_in_order, "--unordered", "out")["verdict"], "race")

    def test_movers(self):
        start = "array a[9]; array h[2]; semaphore k[2] = 1; semaphore s = 2; queue q = {0, 1}; "
        for text, obstacle in [
            ("par-for (i in 0..1) { a[2 * i] = 1; a[2 * i + 1] = a[2 * i] }", None),
            ("par-for (i in 0..1) { a[i] = 1; a[i + 1] = 2 }", "cannot be moved"),
            ("par-for (i in 0..1) { i = 0; a[i] = 1; a[i] = 2 }", "cannot be moved"),
            ("par-for (i in q) { a[i] = 1; a[i] = 2 }", "cannot be moved"),
            ("par { a[0] = 1; a[0] = 2 } { a[1] = 1; a[1] = 2 }", None),
            ("par-for (i in 0..5) { lock k[i % 2]; h[i % 2] = 1; h[i % 2] = 2; unlock k[i % 2] }", None),
            ("par-for (i in 0..1) { lock k[i]; x = 1; x = 2; unlock k[i] }", "cannot be moved"),
            ("par-for (i in 0..1) { lock k[i]; i = 0; unlock k[i] }", "changes which lock"),
            ("par { lock k[len(q) / 2]; for (j in q) { skip }; unlock k[len(q) / 2] } { x = 1 }", "changes which lock"),
            ("par-for (i in 0..1) { lock s; x = 1; x = 2; unlock s }", "cannot be moved"),
            ("par-for (i in 0..1) { lock m; x = 1 }", "still be held"),
            ("par { lock m; lock n; unlock n; unlock m } { lock n; lock m; unlock m; unlock n }", "one order"),
            ("par-for (i in 0..1) { await x; x = 1 }", "can wait"),
            ("par-for (i in 0..1) { if x > 0 && a[i] > 0 && * then continue end; x = 1 }", None),
            ("par-for (i in 0..1) { if a[x] > 0 && * then continue end; x = 1 }", "cannot be moved"),
            ("par-for (i in 0..1) { for (j in 1..2) { x = x + j } }", "cannot be moved"),
            ("par-for (i in q) { x = len(q) }", "cannot be moved"),
            ("par-for (i in 0..1) { begin var t = 0; par { t = t + 1 } { t = t * 2 }; x = x + t end }", None),
            ("par-for (i in 0..1) { par { x = x + 1 } { skip } }", "share data with its own siblings"),
            ("begin proc f(n) is begin var t = n; if n then call f(n - 1) end; t = 0 end end; "
             "par-for (i in 0..1) { call f(i); x = i } end", None),
            ("begin proc f(n) is if n then call f(n - 1) end; x = x + 1 end; par-for (i in 0..1) { call f(i) } end",
             "cannot be moved"),
            ("begin proc f(n) is begin var t = 0; if n then par { call f(n - 1); t = 1 } { call f(n - 1) } end end end;"
             "call f(2) end", None),
        ]:
            with self.subTest(text):
                answer = self.ndseq(start + text, "--method", "static")
                self.assertEqual(answer["verdict"], "incomplete" if obstacle else "ok")
                self.assertIn(obstacle or "", answer.get("obstacle", ""))
        movers = self.ask("ndseq", CASES / "peek-then-lock.par", "--method", "static")["movers"]
        self.assertEqual([step["class"] for step in movers], ["none", "both", "right", "both", "both", "none", "left"])


class SequentialView(NdseqTest):
    def setUp(self):
        super().setUp()
        # The run of figure 5 in the paper: two regions pass the test, and then the third is pruned.
        self.ask("run", EXAMPLES / "wrong-bound.par", "--schedule", "0*4 0.3*2 0.2*5 0.3*2 0.1 0", "--trail", "p.uwt")

    def test_a_trail_is_rearranged(self):
        answer = self.ask("ndseq", "p.uwt")
        twin = self.ask("run", answer["trail"], "--show", "all")
        self.assertEqual((answer["trail"], twin["globals"]["best"]), ("p.sequential.uwt", 3))
        self.assertEqual(sorted(answer["origins"]), list(range(twin["steps"])))
        self.assertEqual({step["thread"] for step in twin["last_steps"]}, {"0"})
        self.assertEqual(self.ask("ndseq", answer["trail"])["verdict"], "rejected")

    def test_the_debugger_switches(self):
        script = "goto 9\nbreak 11\nview\nprint w\ncontinue\nprint w\nview parallel\nview sequential\n"
        command = [UNWEAVE, "debug", "p.uwt"]
        done = subprocess.run(command, cwd=self.folder, input=script, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"(?s)sequential view.*at 0  line 12  best = cost\[w\].*w = 1.*w = 2"
                                      r".*parallel view.*\[4/15\] at 0.3 .*\[8/15\] at 0 ")


if __name__ == "__main__":
    unittest.main()
