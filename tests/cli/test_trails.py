"""Runs, schedules and trail files."""
import unittest
from pathlib import Path

from harness import ProgramTest

RACE = 'byte x; active [3] proctype p() { byte t; select (t : 1 .. 9); x = x * 3 + t; printf("%d ", x) }'


class Trails(ProgramTest):
    def failing_trail(self):
        return (self.folder / self.check("init { assert(false) }")["trail"]).read_bytes()

    def complaint(self, content):
        return self.ask("run", self.save("bad.uwt", content))["errors"][0]["message"]

    def test_a_seed_fixes_the_run(self):
        outputs = [self.ask("run", self.save("m.pml", RACE), "--seed", seed)["output"] for seed in (1, 1, 2, 3, 4)]
        self.assertEqual(outputs[0], outputs[1])
        self.assertGreater(len(set(outputs)), 2)

    def test_a_schedule_picks_threads_and_moves(self):
        answer = self.ask("run", self.save("m.pml", RACE), "--schedule", "2:8 2*2 0:1 0*2", "--steps", 6)
        self.assertEqual((answer["verdict"], answer["output"]), ("incomplete", "9 29 "))

    def test_a_silent_choice_belongs_to_the_next_step(self):
        self.save("m.par", "nondet-for (i in 1..2) { par { x = x * 10 + i } { skip } }")
        self.assertEqual(self.ask("run", "m.par", "--schedule", "0 0.1:1 0.1")["globals"], {"x": 21})

    def test_a_schedule_that_cannot_be_followed_is_an_error(self):
        self.save("m.pml", RACE)
        for schedule, column, cause in [
            ("0 7", 3, "cannot move"),
            ("0:9", 1, "only 9 moves"),
            ("0 1*x", 3, "expected"),
        ]:
            error = self.ask("run", "m.pml", "--schedule", schedule)["errors"][0]
            self.assertEqual(error["column"], column)
            self.assertIn(cause, error["message"])

    def test_an_error_in_a_schedule_is_found_past_any_line_end(self):
        error = self.ask("run", self.save("m.pml", RACE), "--schedule", "0\r\n1\r\n2 7 0")["errors"][0]
        self.assertEqual((error["line"], error["column"]), (3, 3))

    def test_formats(self):
        text = (
            'mtype = { on }; init { printf("%d|%3d|%-3d|%03d|%c|%x|%o|%u|%e|%%\\n", -1, 2, 3, -4, 65, 255, 8, -1, on) }'
        )
        self.assertEqual(
            self.ask("run", self.save("m.pml", text))["output"], "-1|  2|3  |-04|A|ff|10|4294967295|on|%\n"
        )

    def test_a_trail_outlives_its_sources(self):
        self.save("dir/a.h", "byte x = N;")
        trail = self.check('#include "a.h"\ninit { assert(x == 0) }', "-DN=4", name="dir/m.pml")["trail"]
        self.save("dir/a.h", "nonsense")
        (self.folder / "dir/m.pml").unlink()
        self.assertEqual(self.ask("run", trail)["failure"]["operands"], [{"name": "x", "value": "4"}])

    def test_a_trail_remembers_that_assertions_were_ignored(self):
        self.assertEqual(self.check("init { assert(false); false }", "--no-assert")["verdict"], "deadlock")

    def test_saved_trails_of_every_format_still_replay(self):
        saved = Path(__file__).parent / "trails"
        answers = {path.name: self.ask("run", path) for path in saved.glob("*.uwt")}
        self.assertEqual(
            {name: (answer["verdict"], answer["steps"]) for name, answer in answers.items()},
            {
                "v1-airline-edited.uwt": ("assertion", 46),
                "v1-refcount.uwt": ("assertion", 5),
                "v1-transfer.uwt": ("deadlock", 5),
            },
        )

    def test_a_bad_file_says_what_is_wrong_with_it(self):
        whole = self.failing_trail()
        for size in range(0, len(whole), 7):
            self.assertIn("cut off", self.complaint(whole[:size]))
        for at in range(20, len(whole), 7):
            self.assertIn("damaged", self.complaint(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]))
        self.assertIn("newer", self.complaint(whole[:8] + b"\x63" + whole[9:]))
        self.assertIn("not an unweave trail", self.complaint(b"1:0:0\n"))

    def test_a_device_is_refused_by_its_first_bytes(self):
        (self.folder / "zero.uwt").symlink_to("/dev/zero")
        self.assertIn("not an unweave trail", self.ask("run", "zero.uwt")["errors"][0]["message"])

    def test_a_trail_that_cannot_be_written_loses_nothing(self):
        text = "init { assert(false) }"
        for path in ("missing/t.uwt", "m.pml"):
            answer = self.ask("check", self.save("m.pml", text), "--trail", path)
            self.assertEqual(
                (answer["verdict"], answer["trail"], answer["errors"][0]["file"]), ("assertion", None, path)
            )
        self.assertEqual({path.name: path.read_text() for path in self.folder.iterdir()}, {"m.pml": text})


if __name__ == "__main__":
    unittest.main()
