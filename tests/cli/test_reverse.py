"""annotate, invert, reverse and --log."""
import json
import re
import unittest
from pathlib import Path

from harness import ROOT, ProgramTest

CASES = ROOT / "tests/cases/par"
SAVED = Path(__file__).parent / "trails"


class Reversal(ProgramTest):
    def tell(self, *words):
        done = self.call(*words, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def record(self, text, *words, name="m.par"):
        return self.ask("run", self.save(name, text), "--trail", "t.uwt", *words)

    def test_the_identifiers_of_the_papers_figures(self):
        rows = [json.loads(line) for line in (CASES / "answers.jsonl").read_text().splitlines()]
        runs = [(row["path"], run) for row in rows if row["path"].startswith("figure-") for run in row["runs"]]
        self.assertEqual(len({path for path, _ in runs}), 3)
        for path, run in runs:
            self.ask("run", CASES / path, "--schedule", run["schedule"], "--trail", "t.uwt")
            for verb in ("annotate", "invert"):
                stacks = sorted(stack["ids"] for stack in self.tell(verb, "t.uwt")["stacks"] if stack["ids"])
                self.assertEqual(stacks, run["stacks"])

    def test_the_inverted_program_swaps_declarations_and_removals(self):
        self.record("begin var a = 1; var b = 2; x = a; y = b end")
        self.assertEqual(
            self.tell("invert", "t.uwt")["program"].splitlines()[1:],
            [
                "begin b1.0",
                "  var a = 1 [5];",
                "  var b = 2 [4];",
                "  y = b [3];",
                "  x = a [2];",
                "  remove var b = 2 [1];",
                "  remove var a = 1 [0];",
                "end;",
            ],
        )

    def test_a_listing_with_stacks_loads(self):
        text = """begin b1 var X = 10 [7]; proc p1.0 up is X = (X + 1) [4]; end [6];
            par { result = X [3]; } { call c1.0 up [5]; } remove proc p1.0 up end [1]; remove var X = 10 [0]; end
            while w1.0 (result ≥ 11) do result = result - 1 [3,6,9]; end [2,5];"""
        self.assertEqual(self.record(text)["globals"], {"result": 10})

    def test_paths_and_renamed_copies(self):
        self.record("begin proc f is while x < 2 do if x then skip end; x = x + 1 end end; call f end")
        program = self.tell("annotate", "t.uwt", "--paths", "--copies")["program"]
        self.assertIn("call c1.0 f /* b1.0 */ [10];", program)
        self.assertEqual(
            re.findall(r"c1.0:\S+\d", program), ["c1.0:" + n for n in "w1.0 i1.0 w1.0 i1.1 w1.0 i1.2".split()]
        )

    def test_the_auxiliary_store_is_the_papers(self):
        self.record(
            "x = 2; begin var v = 7; proc f is x = x - 1 end; while x > 0 do if x == 2 then v = 1 end; call f end end"
        )
        pairs = self.tell("annotate", "t.uwt", "--store")["store"]
        self.assertEqual(pairs["variables"], {"v": [[16, "1"], [5, "7"]], "x": [[12, "1"], [7, "2"], [0, "0"]]})
        self.assertEqual(pairs["B"], [[11, "F"], [6, "T"]])
        self.assertEqual(pairs["W"], [[14, "T"], [9, "T"], [3, "F"]])
        self.assertEqual(pairs["WI"], [[14, "[4,5,6,8,10,11,13]"]])
        self.assertEqual(pairs["Pr"], [[13, "[12]"], [8, "[7]"]])
        self.assertEqual(self.tell("reverse", "t.uwt", "--steps", 10, "--store")["store"]["B"], [[6, "T"]])

    def test_a_rendezvous_goes_on_both_stacks(self):
        self.record(
            "chan r = [0] of { byte }; byte x;\nactive proctype a() { r!4 }\nactive proctype b() { r?x }", name="m.pml"
        )
        program = self.tell("annotate", "t.uwt")["program"]
        self.assertEqual(re.findall(r"(r\S+) /\* \[0\]", program), ["r!4", "r?x"])

    def test_a_step_that_failed_half_way_is_undone(self):
        text = "byte a[2], i; chan c = [1] of { byte }; init { i = 1; d_step { c!3; i = 2; a[0] = 5; a[i] = 1 } }"
        self.assertEqual(self.check(text)["verdict"], "runtime")
        self.assertEqual(self.tell("reverse", "m.uwt", "--steps", 0)["globals"], {"a": [5, 0], "i": 2, "c": [[3]]})
        self.assertEqual(self.tell("reverse", "m.uwt", "--steps", 1)["globals"], {"a": [0, 0], "i": 1, "c": []})

    def test_every_saved_trail_reverses(self):
        """A trail with saved data is not run again. If that fails, the records have changed: add a new sample."""
        answers = {path.name: self.tell("reverse", path) for path in SAVED.glob("*.uwt")}
        self.assertEqual({(answer["saved"], answer["steps_left"]) for answer in answers.values()}, {(0, 0)})
        self.assertEqual(answers["v1-airline-edited.uwt"]["globals"], {"seats": 0, "sold": 0})
        afresh = {name for name, answer in answers.items() if answer["annotated_afresh"]}
        self.assertEqual(afresh, {"v1-refcount.uwt", "v1-transfer.uwt"})

    def test_the_log_has_every_alternative(self):
        log = self.record("par { x = choose(3, 5) } { y = 1 }", "--schedule", "0.1:2", "--log")["log"]
        self.assertEqual(
            [(step["thread"], step["move"], step["effects"]) for step in log],
            [("0.1", 2, ["x = 5"]), ("0.2", 0, ["y = 1"])],
        )
        moves = [(move["thread"], move.get("value"), move.get("last_value")) for move in log[0]["alternatives"]]
        self.assertEqual(moves, [("0.1", 3, 5), ("0.2", None, None)])

    def test_the_log_does_not_change_a_run_of_many_threads(self):
        text = "par-for (i in 1..20) { x = x * 2 + i }"
        logged = self.record(text, "--seed", 5, "--log")
        self.assertEqual(logged["schedule"], self.record(text, "--seed", 5)["schedule"])
        self.assertEqual(len(logged["log"][1]["alternatives"]), 20)

    def test_the_manuals_listing(self):
        shown = re.search(r"invert retries.uwt --store\n(.*?)```", (ROOT / "docs/reversal.md").read_text(), re.S)[1]
        self.ask("run", ROOT / "examples/retries.par")
        self.assertEqual(self.call("invert", "retries.uwt", "--store").stdout, shown)

    def test_a_program_is_not_a_trail(self):
        self.assertIn("not a trail", self.ask("reverse", self.save("m.par", "skip"))["errors"][0]["message"])


if __name__ == "__main__":
    unittest.main()
