"""explain: the shortened run, the slice and the race."""
import json
import re
import unittest

from harness import ROOT, ProgramTest


class Explain(ProgramTest):
    def explain(self, text, schedule=None, name="m.par", *flags):
        verb = ["run", "--schedule", schedule] if schedule else ["check"]
        failure = self.ask(*verb, self.save(name, text), "--trail", "t.uwt", *flags)["verdict"]
        answer = json.loads(
            self.call("explain", "t.uwt", "--trail", "short.uwt", "--twin", "twin.uwt", "--json").stdout
        )
        short = self.ask("run", "short.uwt")
        self.assertEqual((short["verdict"], short["steps"]), (failure, answer["steps"]))
        if answer["races"]:
            self.assertIn(self.ask("run", "twin.uwt")["verdict"], ("ok", "incomplete"))
        return answer

    def race(self, answer):
        return [(answer["races"][0][side]["thread"], answer["races"][0][side]["text"]) for side in ("first", "second")]

    def test_the_airline_race_is_a_test_and_a_sale(self):
        text = (ROOT / "examples/airline.par").read_text()
        seeds = [
            seed for seed in range(40) if self.ask("run", self.save("m.par", text), "--seed", seed)["verdict"] != "ok"
        ]
        self.assertGreater(len(seeds), 5)
        for seed in seeds[:6]:
            (tester, test), (seller, sale) = self.race(self.explain(text, "0", "m.par", "--seed", seed))
            self.assertEqual((test, sale), ("if seats > 0: true", "seats = seats - 1"))
            self.assertNotEqual(tester, seller)

    def test_check_ends_with_the_short_form(self):
        self.assertEqual(len(self.ask("check", ROOT / "examples/airline.par")["explanation"]["races"]), 1)

    def test_bystanders_and_idle_turns_go(self):
        text = """byte x, noise;
            active proctype a() { do :: skip :: break od; x = 1; assert(x == 1) }
            active proctype b() { x = 2 }
            active proctype c() { do :: noise++ od }"""
        answer = self.explain(text, "2*9 0*7 2 0:1 2 0 2 1 2 0", "m.pml")
        self.assertEqual((answer["steps"], answer["switches"], answer["lines"]), (4, 2, [2, 3]))

    def test_steps_are_reordered_to_few_switches(self):
        answer = self.explain("par { a = 1; b = 2; c = 3 } { d = 1; e = 2; f = 3 }; assert false", "0.1 0.2 " * 3)
        self.assertEqual((answer["original_switches"], answer["switches"]), (6, 2))

    def test_what_only_lets_timeout_fire_is_folded(self):
        text = (
            "byte n;\nactive proctype a() { n++; n++; n++; end: false }\nactive proctype b() { timeout; assert(false) }"
        )
        self.assertEqual(self.explain(text, name="m.pml")["steps"], 5)
        self.assertIn("(3 steps, until it cannot move)", self.call("explain", "t.uwt").stdout)

    def test_a_message_leads_to_its_own_send(self):
        text = """chan c = [2] of { byte };
            active proctype s() { c!1;
              c!2 }
            active proctype r() { byte v; c?v;
              c?v;
              assert(v == 1) }"""
        self.assertEqual(self.explain(text, "0 0 1 1 1", "m.pml")["lines"], [3, 5, 6])

    def test_a_branch_is_a_cause_only_inside_it(self):
        text = "a = 1;\nb = 1;\nif a then\n y = 1 end;\nif b then\n x = 1 end;\nassert x == 0"
        answer = self.explain(text)
        self.assertEqual((answer["lines"], answer["sequential"], answer["races"]), ([2, 5, 6, 7], True, []))

    def test_a_write_that_came_too_late(self):
        answer = self.explain("par { assert ready } { work = 1; ready = 1 }", "0.1")
        self.assertEqual(self.race(answer), [("0.1", "assert ready"), ("0.2", "ready = 1")])
        self.assertEqual((answer["races"][0]["second"]["step"], answer["sequential"]), (None, False))

    def test_a_bug_is_not_called_sequential_for_want_of_time(self):
        self.explain("par { assert ready } { ready = 1 }", "0.1")
        answer = json.loads(self.call("explain", "t.uwt", "--timeout", "0.000000001", "--json").stdout)
        self.assertEqual((answer["races"], answer["tried_all_swaps"], answer["sequential"]), ([], False, False))

    def test_the_order_of_two_critical_sections(self):
        answer = self.explain("par { lock m; x = 1; unlock m } { lock m; x = 2; unlock m }; assert x == 1")
        self.assertEqual(self.race(answer), [("0.1", "lock m"), ("0.2", "lock m")])

    def test_a_stolen_job_is_a_race_for_the_lock_however_that_is_made(self):
        text = (ROOT / "examples/queue.pml").read_text()
        quick = self.ask("check", self.save("m.pml", text))["explanation"]
        self.assertEqual({step for _, step in self.race(quick)}, {"d_step { !locked; locked = true }"})
        for declaration, lock, unlock in (
            ("bool locked", "d_step { !locked; locked = true }", "locked = false"),
            ("bool locked", "atomic { !locked -> locked = true }", "locked = false"),
            ("byte free = 1", "atomic { free > 0 -> free-- }", "free++"),
            ("chan held = [1] of { bit }", "held!1", "held?_"),
        ):
            variant = text.replace("bool locked", declaration).replace("d_step { !locked; locked = true }", lock)
            answer = self.explain(variant.replace("locked = false", unlock), name="m.pml")
            (thief, taking), (loser, trying) = self.race(answer)
            self.assertEqual(({thief, loser}, taking in lock, trying in lock), ({"0", "1"}, True, True), lock)

    def test_a_race_for_a_lock_at_the_end_of_a_long_run(self):
        text = """bool locked; int turns; byte last;
            active [2] proctype p() { int i; do
              :: i < 1000 -> d_step { !locked; locked = true }; turns++; last = _pid; locked = false; i++
              :: else -> break od }
            active proctype judge() { turns == 2000 && !locked; assert(last == 0) }"""
        answer = self.explain(text, "0*6 1*6 " * 1000 + "2*2", "m.pml")
        self.assertEqual(self.race(answer), [(thread, "d_step { !locked; locked = true }") for thread in "01"])

    def test_a_deadlock_has_a_race(self):
        answer = self.explain((ROOT / "examples/transfer.par").read_text())
        self.assertEqual([text for _, text in self.race(answer)], ["lock account[from]", "lock account[to]"])
        self.assertIn(8, answer["lines"])

    def test_a_bug_of_every_order_has_no_race_and_is_not_sequential(self):
        answer = self.explain("par { x = x + 1 } { x = x + 2 }; assert x == 4")
        self.assertEqual((answer["races"], answer["swaps_tried"], answer["sequential"]), ([], 1, False))

    def test_races_for_a_rendezvous(self):
        head = "chan c = [0] of { byte }; active proctype a() { c!1 }"
        senders = head + "active proctype b() { c!2 } active proctype r() { byte u; c?u; c?_; assert(u == 1) }"
        self.assertEqual([text for _, text in self.race(self.explain(senders, name="m.pml"))], ["c!2", "c!1"])
        impatient = head + "active proctype r() { if :: c?_ :: else -> assert(false) fi }"
        self.assertEqual(self.race(self.explain(impatient, name="m.pml")), [("1", "else"), ("0", "c!1")])

    def test_a_twin_must_not_pass_by_luck_or_by_stopping_early(self):
        lucky = "par { x = 1 } { if x == 0 then y = choose(0,1) else z = 1; y = choose(0,1) end }; assert y == 0"
        late = "par { x = 1 } { y = x; while i < 3000 && y == 1 do i = i + 1 end }; assert false"
        self.assertEqual([self.explain(text)["races"] for text in (lucky, late)], [[], []])

    def test_a_branch_that_went_past_a_write(self):
        causes = self.explain("y = 5; z = 1; if y > 9 then x = 1 end; assert x == 1")["causes"]
        self.assertEqual([(c["kind"], c["text"]) for c in causes], [("skip", "y = 5"), ("skip", "if y > 9: false")])

    def test_a_length_depends_on_every_message(self):
        text = "chan c = [2] of { byte }; init { c!1;\n c!2;\n assert(len(c) < 2) }"
        self.assertEqual(self.explain(text, name="m.pml")["lines"], [1, 2, 3])

    def test_claims_and_lassos(self):
        text = "byte x, y;\nactive [2] proctype p() { y++;\nend: x == 0;\n x++ }\nltl { [] (x < 2) }"
        answer = self.explain(text, name="m.pml")
        self.assertEqual((answer["lines"][:2], [text for _, text in self.race(answer)]), ([3, 4], ["x == 0", "x++"]))
        lasso = self.explain("bit x, y;\nactive proctype p() { do\n:: y = 1 - y od }\nltl { <> x }", name="m.pml")
        self.assertEqual((lasso["failure_kind"], lasso["races"]), ("cycle", []))

    def test_a_lasso_loses_the_steps_that_it_does_not_need(self):
        answer = self.explain((ROOT / "examples/handshake.pml").read_text(), name="m.pml")
        self.assertEqual((answer["schedule"], answer["cycle_start"], answer["races"]), ("0 2*2", 1, []))
        self.assertIn("process 1 (server) could move all along", answer["message"])

    def test_a_fair_lasso_stays_fair(self):
        text = "bit x, done; active [3] proctype p() { do :: x = x; x = x od } ltl { <> done }"
        answer = self.explain(text, None, "m.pml", "--fair")
        self.assertEqual((answer["steps"], answer["switches"], answer["cycle_start"]), (6, 2, 0))

    def assert_twin_holds(self, answer):
        """Its trail says that it is a lasso, so running it judges the property on it."""
        self.assertIn("cycle_start", answer["races"][0]["twin"])
        self.assertIn("the property holds on it", self.ask("run", "twin.uwt")["warnings"][0]["message"])

    def test_a_lost_wake_up_has_a_race_in_the_stem(self):
        text = """bool ready, asleep, done, tick; ltl { <> done }
            active proctype waiter() { if :: !ready -> asleep = 1; !asleep :: else fi; done = 1 }
            active proctype waker() { ready = 1; asleep = 0 }
            active proctype clock() { do :: tick = !tick od }"""
        answer = self.explain(text, None, "m.pml", "--fair", "--property", "ltl")
        self.assertEqual(self.race(answer), [("1", "asleep = 0"), ("0", "asleep = 1")])
        self.assert_twin_holds(answer)

    def test_a_livelock_has_a_race_in_the_cycle(self):
        text = """bool wants[2], inside; ltl { [] <> inside }
            active [2] proctype p() { do :: wants[_pid] = 1;
              if :: wants[1 - _pid] :: else -> inside = 1; inside = 0 fi; wants[_pid] = 0 od }"""
        answer = self.explain(text, None, "m.pml", "--fair")
        self.assertEqual([text for _, text in self.race(answer)], ["wants[_pid] = 1", "wants[1 - _pid]"])
        self.assertGreaterEqual(answer["races"][0]["first"]["step"], answer["cycle_start"])
        self.assert_twin_holds(answer)

    def test_a_lock_that_is_always_taken_first(self):
        text = """bool taken, inside; ltl { [] <> inside }
            active [2] proctype p() { do :: atomic { !taken -> taken = 1 }; inside = _pid; taken = 0 od }"""
        answer = self.explain(text, None, "m.pml", "--fair")
        self.assertEqual(self.race(answer), [("0", "!taken"), ("1", "!taken")])
        self.assert_twin_holds(answer)

    def test_a_run_that_stops_short_of_its_goal(self):
        text = "par { t = x; x = t + 1 } { u = x; x = u + 1 }"
        answer = self.explain(text, None, "m.par", "--ltl", "<> (x == 2)")
        self.assertEqual((answer["cycle_start"], answer["races"][0]["twin"]["verdict"]), (4, "ok"))

    def test_a_twin_is_not_credited_with_a_fairer_schedule_or_an_unknown_future(self):
        starving = "par { x = 1; while T do skip end } { x = 2; while T do skip end } { await x; done = 1 }"
        counting = "par { x = 1 } { x = 2 }; par { while x == 1 do n = n + 1 end } { while x == 2 do skip end }"
        for text, formula in ((starving, "<> (done == 1)"), (counting, "<> (n < 0)")):
            answer = self.explain(text, None, "m.par", "--ltl", formula)
            self.assertEqual(answer["races"], [], text)

    def test_a_run_that_does_not_fail(self):
        self.ask("run", self.save("m.par", "x = 1"), "--trail", "t.uwt")
        self.assertTrue(re.search("does not fail", self.ask("explain", "t.uwt")["errors"][0]["message"]))


if __name__ == "__main__":
    unittest.main()
