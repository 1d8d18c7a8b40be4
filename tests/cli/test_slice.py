"""`unweave slice`, and slices inside `unweave check`. The programs in slices/ carry their expected results."""
import json
import os
import pty
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import UNWEAVE, ProgramTest

CASES = Path(__file__).parent / "slices"

# Too big to search whole: the three counters have 2^48 values between them.
NOISE = """
short din;
active [3] proctype Noise() { short n; do :: n = n + din :: n != din + 1 -> din++ od }
"""
SMALL = """byte x, y;
active proctype P() {
  x = 1;
  y = x + 1;
  assert(y == 2);
  x = 7
}
"""


class SliceTest(ProgramTest):
    def slice(self, name, *words):
        done = self.call("slice", name, *words, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def refusal(self, *words):
        answer = self.ask("slice", *words)
        self.assertEqual(answer["verdict"], "rejected")
        return answer["errors"][0]["message"]


class Cases(SliceTest):
    def test_each_keeps_and_drops_what_it_says(self):
        for path in sorted(CASES.iterdir()):
            with self.subTest(path.name):
                self.try_case(path)

    def try_case(self, path):
        text = path.read_text()
        wanted = dict(re.findall(r"^// ([a-z]+): (.*)", text, re.M))
        criteria = wanted["slice"].split()
        answer = self.slice(path, *criteria)
        for number, line in enumerate(text.splitlines(), 1):
            if mark := re.search(r"// (keep|drop)$", line):
                self.assertEqual(number in answer["lines"], mark[1] == "keep", f"line {number}\n{answer['program']}")
        piece = self.save("slice" + path.suffix, answer["program"])
        question = ["--no-deadlock", "--no-reduce", "--property", "never" if "never" in criteria else "safety"]
        if "run" in wanted:
            self.assertEqual(self.ask("run", piece, "--steps", 10000)["verdict"], wanted["run"])
        if "verdict" in wanted:
            result = self.ask("check", piece, *question)
            self.assertEqual(result["verdict"], wanted["verdict"], answer["program"])
            self.assertLessEqual(result["states"], int(wanted.get("states", result["states"])))
            if answer["faithful"] and not path.name.startswith("request-manager"):
                self.assertEqual(self.ask("check", path, *question)["verdict"], wanted["verdict"])
        if path.suffix == ".pml" and shutil.which("spin"):
            spin = subprocess.run(["spin", "-a", piece], cwd=self.folder, capture_output=True, text=True)
            self.assertEqual(spin.returncode, 0, spin.stdout)


class Text(SliceTest):
    def test_it_keeps_macros_and_inlines_and_needs_no_other_file(self):
        self.save("sub/defs.h", "#define TOP 3\ninline step(v, w) {\n  v++;\n  w++\n}\n")
        model = '#include "defs.h"\nbyte x, y, z;\ninit {\n  step(x, y);\n  step(z, x);\n  assert(x < TOP + MORE)\n}\n'
        program = self.slice(self.save("m.pml", model), "-Isub", "-DMORE=1")["program"]
        for part in "#define TOP 3", "#define MORE 1", "step(v, w) {\n  v++\n}", "step_2(v, w) {\n  w++\n}":
            self.assertIn(part, program)
        self.assertEqual(self.check(program, name="elsewhere/s.pml")["verdict"], "ok")

    def test_it_says_what_it_promises(self):
        name = self.save("m.pml", SMALL)
        for flags, faithful in ([], True), (["--loose"], False), (["--no-self-parallel"], False):
            answer = self.slice(name, *flags)
            self.assertEqual(answer["faithful"], faithful)
            self.assertEqual("can differ" in answer["program"], not faithful)
            self.assertIn("neither deadlocks nor runtime errors", answer["program"])

    def test_an_empty_slice_still_runs(self):
        for name, text in ("m.pml", "byte x; active [2] proctype P() { x++ }"), ("m.par", "x = 1"):
            answer = self.slice(self.save(name, text))
            self.assertEqual((answer["lines"], answer["kept"]), ([], 0))
            self.assertIn("no assertions", answer["warnings"][0]["message"])
            self.assertEqual(self.check(answer["program"], name=name)["verdict"], "ok")

    def test_what_only_unweave_accepts_keeps_its_meaning(self):
        head = "byte g; inline inc(v) { v++ }; inline twice(s) { s; s }; inline then(s) { s; g = 2 }\n"
        for body in ("L: byte x = g; assert(x == 0)", "goto L; L: byte x = g; assert(x == 0)",
                     "twice(inc(g)); assert(g < 2)", "then(byte y = 1); assert(g < 2)",
                     "chan c = [1] of { bit }; assert(false) unless { xr c }; false"):
            with self.subTest(body):
                model = head + "active proctype A() { %s }; active proctype B() { g = 1 }" % body
                program = self.slice(self.save("m.pml", model), "--assertions", "--at", 2)["program"]
                self.assertEqual(self.check(program, name="s.pml")["verdict"], "assertion", program)

    def test_labels_around_unless_keep_their_effect(self):
        head = "inline leave() { here: goto out }\n"
        for body, other in (("{ here: goto out } unless { assert(false) }; out: skip", "ltl { <> P@here }"),
                            ("leave() unless { assert(false) }; out: skip", "ltl { <> P@here }"),
                            ("unused: { here: false } unless false", "init { assert(P@here) }")):
            with self.subTest(body):
                model = head + "active proctype P() { %s }\n%s" % (body, other)
                for text in (model, self.slice(self.save("m.pml", model))["program"]):
                    self.assertEqual(self.check(text, "--property", "safety", "--no-deadlock")["verdict"], "assertion")

    def test_criteria_add_up(self):
        name = self.save("m.pml", SMALL)
        self.assertEqual(self.slice(name, "--at", 4)["lines"], [1, 2, 3, 4])
        self.assertEqual(self.slice(name, "--var", "x")["lines"], [1, 2, 3, 6])
        self.assertEqual(self.slice(name, "--at", 4, "--at", 6)["lines"], [1, 2, 3, 4, 6])
        self.assertEqual(self.slice(name, "--forward", "--at", 4)["lines"], [1, 2, 3, 4, 5])
        self.assertIn("ltl given_formula { [] (y < 3) }", self.slice(name, "--ltl", "[] (y < 3)")["program"])

    def test_a_variable_may_be_a_field_or_a_local(self):
        model = "typedef T { byte f; byte g }\nT t[2];\n"
        model += "active proctype A() {\nbyte i;\nt[i].f = 1;\nt[i].g = 2\n}\nactive proctype B() {\nbyte i;\ni++\n}\n"
        name = self.save("m.pml", model)
        self.assertEqual(self.slice(name, "--var", "t.g")["lines"], [2, 3, 4, 6])
        self.assertEqual(self.slice(name, "--var", "B:i")["lines"], [8, 9, 10])

    def test_many_calls_of_one_procedure_lose_nothing(self):
        program = "begin\nproc up is\nx = x + y\nend;\ny = 1;\n" + "call up;\n" * 100 + "end;\nassert x != 100\n"
        piece = self.slice(self.save("m.par", program))["program"]
        self.assertEqual(self.check(piece, name="s.par")["verdict"], "assertion")

    def test_steps_go_only_if_the_claim_ignores_stuttering(self):
        model = "byte x, noise;\nactive proctype P() { noise++; x = 1; noise++; x = 2 }\n"
        claims = {
            "ltl { [] (x == 1 -> <> (x == 2)) }": True,
            "ltl { [] (x == 1 -> X (x == 2)) }": False,
            "never { T0: if :: x == 1 -> goto accept :: true -> goto T0 fi; accept: true -> goto T0 }": True,
            "never { do :: atomic { x > 2 -> assert(x <= 2) } :: true od }": True,
            "never { do :: true :: x == 1 -> break od; x == 1 }": False,
            "never { accept: do :: x == 0 -> x != 0 od }": False,
        }
        for claim, ignores in claims.items():
            program = self.slice(self.save("m.pml", model + claim), "--property", claim.split()[0])["program"]
            self.assertEqual("skip" not in program, ignores, claim)

    def test_bad_criteria_are_refused(self):
        name = self.save("m.pml", SMALL + "byte total;\n")
        self.assertIn("did you mean 'total'", self.refusal(name, "--var", "totl"))
        self.assertIn("line 99 has no statement", self.refusal(name, "--at", 99))
        self.assertIn("line 50 has no statement", self.refusal(name, "--why", 50))
        self.assertIn("line number", self.refusal(name, "--at", "x"))
        self.assertIn("no property 'never'", self.refusal(name, "--property", "never"))
        self.assertIn("'z' is not declared", self.refusal(name, "--ltl", "[] z"))
        self.assertIn("replace this source", self.refusal(name, "--dot", name))
        self.assertIn("cannot write", self.refusal(name, "--dot", "no/such/folder"))
        self.assertIn("lock skeleton", self.refusal(self.save("m.pv", "Pa.Va")))

    def test_a_property_that_the_trace_takes_part_in_is_refused(self):
        model = "chan c = [1] of { bit }; init { do :: c!1; c?1 od }; trace { accept: do :: c!1; c?1 od }"
        self.assertIn("drops the trace", self.refusal(self.save("m.pml", model), "--property", "accept"))

    def test_jumps_that_all_cross_are_refused_at_once(self):
        def jumps(count):
            tests = "".join(f"if :: x == {i} -> goto L{i} :: else fi;\n" for i in range(count))
            labels = "".join(f"L{i}: x++;\n" for i in range(count))
            return self.save("m.pml", f"int x; init {{ {tests} {labels} assert(x > 0) }}")

        self.assertIn("goto L99", self.slice(jumps(100))["program"])
        self.assertIn("too many jumps", self.refusal(jumps(2000)))

    def test_a_terminal_gets_the_original_dimmed(self):
        ours, theirs = pty.openpty()
        name = self.save("m.pml", SMALL + "// \x1b[2J\n")
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
        subprocess.run([UNWEAVE, "slice", name], cwd=self.folder, stdout=theirs, env=environment, check=True)
        shown = os.read(ours, 1 << 16).decode()
        os.close(ours)
        os.close(theirs)
        self.assertIn("\x1b[2m6 -   x = 7", shown)
        self.assertIn("\x1b[0m  x = 1;", shown)
        self.assertNotIn("\x1b[2J", shown)


class Accounts(SliceTest):
    def chain(self, name, line, *words):
        return [(link["line"], link["kind"]) for link in self.slice(CASES / name, "--why", line, *words)["why"]]

    def test_why_gives_the_chain_to_a_criterion(self):
        wanted = [(10, "data"), (11, "message"), (19, "data"), (20, "criterion")]
        self.assertEqual(self.chain("channel-in-message.pml", 10), wanted)
        self.assertEqual(self.chain("break-decides.pml", 11), [(11, "jump"), (14, "data"), (16, "criterion")])
        self.assertEqual(self.chain("guard-never-opens.pml", 8), [(8, "wait"), (9, "criterion")])
        self.assertEqual(self.chain("procedures.par", 14), [(14, "call"), (6, "data"), (20, "criterion")])
        self.assertEqual(self.chain("break-decides.pml", 8), [])
        self.assertIn("is dropped", self.call("slice", CASES / "break-decides.pml", "--why", 8).stdout)

    def test_why_follows_a_forward_slice_back(self):
        chain = self.chain("forward-through-a-message.pml", 13, "--forward", "--at", 7)
        self.assertEqual(chain, [(13, "message"), (9, "data"), (7, "criterion")])

    def arrows(self, name, *words):
        self.slice(name, "--dot", "g.dot", *words)
        dot = (self.folder / "g.dot").read_text()
        lines = dict(re.findall(r'(v\d+) \[label="(\d+):', dot))
        found = re.findall(r'(v\d+) -> (v\d+) \[class=(\w+).* label="(.*?)"', dot)
        return {(int(lines.get(a, 0)), int(lines.get(b, 0)), kind, label) for a, b, kind, label in found}

    def test_the_graph_has_the_papers_edges(self):
        arrows = self.arrows(CASES / "break-decides.pml")
        self.assertLessEqual({(9, 10, "choice", "ND"), (10, 11, "control", ""), (11, 14, "jump", "jump")}, arrows)
        copies = (7, 6, "shared", "x (self-parallel)")
        self.assertIn(copies, self.arrows(CASES / "self-parallel.pml"))
        self.assertNotIn(copies, self.arrows(CASES / "self-parallel.pml", "--no-self-parallel"))
        self.assertIn((11, 19, "message", "mine"), self.arrows(CASES / "channel-in-message.pml"))

    def test_the_users_text_stays_text_in_the_graph(self):
        self.slice(self.save("m.pml", 'init { printf("\\"]; x -> y \\\\N &lt;") }'), "--dot", "g.dot")
        self.assertIn(r'printf(\"\\\"]; x -> y \\\\N &amp;lt;\")"', (self.folder / "g.dot").read_text())


class InsideCheck(ProgramTest):
    def test_assertions_are_settled_but_not_safety(self):
        for limit in ["--memory", "4M"], ["--timeout", 1]:
            answer = self.check(SMALL + NOISE, *limit)
            self.assertEqual(answer["verdict"], "incomplete")
            note = answer["properties"][0]["note"]
            self.assertIn("assertions hold; the search for deadlocks and runtime errors is incomplete", note)

    def test_nothing_is_sliced_unasked_or_unneeded(self):
        for flags in ["--no-reduce"], ["--no-assert"]:
            self.assertNotIn("note", self.check(SMALL + NOISE, "--memory", "4M", *flags)["properties"][0])
        model = SMALL + "active proctype Noise() { byte n; n++ }"
        sliced, whole = self.check(model), self.check(model, "--no-reduce")
        for answer in sliced, whole:
            self.assertEqual([(p["verdict"], "note" in p) for p in answer["properties"]], [("ok", False)])

    # A combination lock: a walk at random does not open it, and a search drowns in the noise first.
    NEEDLE = """
    short depth; byte spent; int tries; bit key;
    active proctype P() {
      do
      :: depth < 60 ->
         if :: key = 0 :: key = 1 fi;
         if
         :: key == depth * depth / 7 %% 2 -> depth++; spent++
         :: else -> depth = 0; tries++
         fi
      :: depth == 60 -> break
      od;
      %s
    }"""

    def test_a_failure_is_replayed_on_the_whole_model(self):
        noise = NOISE.replace("n + din", "n + tries + depth + key + spent")  # so that no step of P is merged
        answer = self.check(self.NEEDLE % "assert(false)" + noise, "--memory", "4M")
        self.assertEqual((answer["verdict"], answer["steps"]), ("assertion", 60 * 5 + 2))
        self.assertIn("found on a slice", answer["properties"][0]["note"])

    def test_a_cycle_goes_round_until_the_dropped_variables_repeat(self):
        model = self.NEEDLE % "do :: depth = 61; spent = spent + 64 od"
        model += "int n; active [3] proctype Noise() { %s }" % ("if :: n = 2 * n :: n = 2 * n + 1 fi; " * 20)
        answer = self.check(model, "--ltl", "[] <> (depth != 61)", "--memory", "4M")
        self.assertEqual(answer["verdict"], "cycle")
        self.assertIn("found on a slice", answer["properties"][0]["note"])

    def test_a_claim_is_settled_by_itself(self):
        answer = self.ask("check", CASES / "request-manager-claim.pml", "--memory", "4M")
        self.assertEqual([p["verdict"] for p in answer["properties"]], ["incomplete", "ok"])
        self.assertEqual(answer["verdict"], "incomplete")
        answer = self.ask("check", CASES / "request-manager-claim.pml", "--property", "never", "--timeout", 60)
        self.assertEqual(answer["verdict"], "ok")
        self.assertIn("settled on a slice", answer["properties"][0]["note"])

    def test_a_slice_never_hides_an_error_that_it_drops(self):
        model = SMALL + NOISE + (self.NEEDLE % "spent = 1 / (depth - 60)").replace("P()", "Q()")
        self.assertIn(self.check(model, "--memory", "4M", "--no-deadlock")["verdict"], ["incomplete", "runtime"])


if __name__ == "__main__":
    unittest.main()
