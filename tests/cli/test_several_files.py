"""`check` on several files, and the reports that CI services read."""
import json
import signal
import subprocess
import unittest
from urllib.parse import unquote
from xml.etree import ElementTree

from harness import UNWEAVE, ProgramTest

MODELS = {
    "good.pml": "byte x; init { x = 1 } ltl set { <> (x == 1) }",
    "race.pml": "byte x; active [2] proctype p() {\n x++;\n assert(x == 1) }\nltl low { [] (x < 2) }",
    "stuck.par": "par { await a == 1; b = 1 } { await b == 1; a = 1 }",
    "wrong.pml": "init {\n  y = 1 }",
    "endless.pml": "int a, b; init { do :: a++ :: b++ :: a < b od }",
}


class SeveralFiles(ProgramTest):
    def setUp(self):
        super().setUp()
        for name, text in MODELS.items():
            self.save(name, text)

    def reports(self, *words):
        answer = self.ask("check", *words, "--junit", "r.xml", "--sarif", "r.sarif")
        log = json.loads((self.folder / "r.sarif").read_text())
        self.assertEqual(log["version"], "2.1.0")
        (run,) = log["runs"]
        rules = {rule["id"] for rule in run["tool"]["driver"]["rules"]}
        self.assertLessEqual({result["ruleId"] for result in run["results"]}, rules)
        return answer, ElementTree.parse(self.folder / "r.xml").getroot(), run["results"]

    def test_each_file_gets_the_answer_that_it_gets_alone(self):
        names = ["good.pml", "wrong.pml", "race.pml", "stuck.par"]
        answer = self.ask("check", *names)
        self.assertEqual([each["verdict"] for each in answer["files"]], ["ok", "rejected", "assertion", "deadlock"])
        for name, each in zip(names, answer["files"]):
            alone = self.ask("check", name)
            for key in ("file", "verdict", "errors", "properties", "trail", "last_steps"):
                self.assertEqual(each.get(key), alone.get(key), (name, key))

    def test_the_gravest_verdict_is_the_answer(self):
        for names, verdict in (
            ("good.pml good.pml", "ok"),
            ("endless.pml good.pml", "incomplete"),
            ("good.pml missing.pml", "rejected"),
            ("endless.pml wrong.pml", "rejected"),
            ("wrong.pml stuck.par race.pml good.pml", "deadlock"),
        ):
            self.assertEqual(self.ask("check", *names.split(), "--memory", "8M")["verdict"], verdict, names)

    def test_a_person_sees_each_file_and_a_summary(self):
        self.save("worse.pml", "init { z = 1 }")
        done = self.call("check", "wrong.pml", "good.pml", "worse.pml", "race.pml")
        self.assertRegex(done.stdout, r"(?s)^== wrong.pml\n.*== good.pml\nsafety: ok.*== race.pml\n.*assertion failed")
        self.assertTrue(done.stdout.endswith("4 files: 1 ok, 1 with a violation, 2 rejected\n"), done.stdout)
        self.assertRegex(done.stderr, r"(?s)^wrong.pml:2:3: error.*\nworse.pml:1:8: error")

    def test_files_of_one_name_get_a_trail_each(self):
        (self.folder / "out").mkdir()
        names = [self.save(name, f"init {{ {'skip; ' * i} assert(false) }}")
                 for i, name in enumerate(("a/m.pml", "b/m.pml", "m~2.pml", "n.pml"))]
        answers = self.ask("check", *names, "--trail", "out")["files"]
        trails = [each["trail"] for each in answers]
        self.assertEqual(trails, ["out/m.uwt", "out/m~2.uwt", "out/m~2~3.uwt", "out/n.uwt"])
        for each in answers:
            self.assert_replays(each)

    def test_an_option_that_names_one_output_is_refused(self):
        for option in ("--trail", "--html", "--svg", "--checkpoint"):
            self.assertIn(option, self.ask("check", "good.pml", "race.pml", option, "x")["errors"][0]["message"])
        self.assertIn("one file", self.ask("run", "good.pml", "race.pml")["errors"][0]["message"])

    def test_an_interrupt_leaves_the_rest_incomplete(self):
        self.save("endless.pml", MODELS["endless.pml"] + " */")  # The warning comes just before the search.
        words = [UNWEAVE, "check", "endless.pml", "good.pml", "--json", "--junit", "r.xml"]
        with subprocess.Popen(words, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            child.stderr.readline()
            child.send_signal(signal.SIGINT)
            answer = json.loads(child.stdout.read())
        self.assertEqual(child.returncode, 3)
        self.assertEqual([each["limit"] for each in answer["files"]], ["cancelled"] * 2)
        self.assertEqual(ElementTree.parse(self.folder / "r.xml").getroot().get("errors"), "2")

    def test_junit_has_a_test_for_each_property(self):
        _, suites, _ = self.reports(*MODELS, "--memory", "8M")
        cases = [(case.get("classname"), case.get("name"), *((x.tag, x.get("type")) for x in case))
                 for case in suites.iter("testcase")]
        self.assertEqual(cases, [
            ("good.pml", "safety"),
            ("good.pml", "ltl:set"),
            ("race.pml", "safety", ("failure", "assertion")),
            ("race.pml", "ltl:low", ("failure", "claim")),
            ("stuck.par", "safety", ("failure", "deadlock")),
            ("wrong.pml", "check", ("error", "rejected")),
            ("endless.pml", "safety", ("error", "incomplete")),
        ])
        self.assertEqual([suites.get(key) for key in ("tests", "failures", "errors")], ["7", "3", "2"])
        self.assertRegex(suites.find(".//failure").text, r"(?s)x\+\+  => x = 2.*fails at race.pml:3:2.*Trail: race.uwt")
        self.assertIn("wrong.pml:2:3: error", suites.find(".//error").text)

    def test_sarif_has_a_result_for_each_problem(self):
        _, _, results = self.reports(*MODELS, "--memory", "8M")
        places = [result["locations"][0]["physicalLocation"] for result in results]
        self.assertEqual(
            [(r["ruleId"], p["artifactLocation"]["uri"], p["region"]["startLine"]) for r, p in zip(results, places)],
            [("assertion", "race.pml", 3), ("claim", "race.pml", 1), ("deadlock", "stuck.par", 1),
             ("rejected", "wrong.pml", 2), ("incomplete", "endless.pml", 1)])
        self.assertEqual({result["level"] for result in results}, {"error"})
        flows = results[0]["codeFlows"][0]["threadFlows"]
        self.assertEqual(sorted(flow["id"] for flow in flows), ["0", "1"])
        self.assertEqual(sorted(step["executionOrder"] for flow in flows for step in flow["locations"]), [0, 1, 2])
        self.assertEqual(len(results[2]["relatedLocations"]), 2)

    def test_a_pass_has_no_results_and_a_lossy_search_is_no_pass(self):
        _, suites, results = self.reports("good.pml")
        self.assertEqual((suites.get("failures"), suites.get("errors"), results), ("0", "0", []))
        _, suites, results = self.reports("good.pml", "--property", "safety", "--store", "bitstate", "--memory", "8M")
        self.assertEqual((suites.get("errors"), results[0]["ruleId"]), ("1", "incomplete"))

    def test_the_users_text_stays_text(self):
        name = self.save('a "<b>&%\x01 é.pml', 'init { printf("]]></failure>{0}[x](y)\x02\uffff"); assert(1 < 0) }')
        _, suites, results = self.reports(name)
        self.assertEqual(suites[0].get("name"), name.replace("\x01", "\\x01"))
        self.assertIn("]]></failure>{0}[x](y)", suites.find(".//failure").text)
        self.assertEqual(unquote(results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]), name)
        step = results[0]["codeFlows"][0]["threadFlows"][0]["locations"][0]
        self.assertIn("{{0}}[x] (y)", step["location"]["message"]["text"])

    def test_a_report_never_replaces_a_model(self):
        for option in ("--junit", "--sarif"):
            self.assertEqual(self.ask("check", option, "good.pml", "race.pml")["verdict"], "rejected")
            self.assertEqual((self.folder / "good.pml").read_text(), MODELS["good.pml"])

    def test_a_report_that_cannot_be_written_is_no_success(self):
        done = self.call("check", "good.pml", "--junit", "nowhere/r.xml")
        self.assertEqual(done.returncode, 2)
        self.assertIn("nowhere/r.xml: error: cannot write", done.stderr)


if __name__ == "__main__":
    unittest.main()
