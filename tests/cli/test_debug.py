"""The debugger's console: from scripts, and in a terminal."""
import os
import pty
import random
import re
import select
import subprocess
import termios
import time
import unittest

from harness import ROOT, UNWEAVE, ProgramTest

PIPELINE = """#define LIMIT 2
chan c = [LIMIT] of { byte }; byte total, other;
inline add(n) {
  total = total + n;
  total = total * 2
}
proctype consumer() { byte v;
again: c?v; add(v);
  goto again }
init { run consumer();
  c!1; c!2; other = 1 }
"""


class Console(ProgramTest):
    def debug(self, script, *words, status=0):
        """What each command printed, errors included."""
        done = subprocess.run(
            [UNWEAVE, "debug", *map(str, words)],
            cwd=self.folder,
            input=script.replace("; ", "\n") + "\n",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=300,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        self.transcript = done.stdout
        return re.split(r"^\(unweave\) .*\n", done.stdout, flags=re.M)[1:]

    def test_a_thread_with_a_very_long_name_can_be_looked_at(self):
        text = "begin proc f(n) is if n > 0 then par { call f(n - 1) } { skip } else assert n end end; call f(200) end"
        self.assertEqual(self.debug("continue; info locals", self.save("m.par", text))[-1], "n = 0\n")

    def test_expressions_see_macros_locals_and_labels(self):
        said = self.debug(
            "take 0*3 1; p v + LIMIT; p c; p consumer@again; thread 0; p consumer[1]:v; info channels",
            self.save("m.pml", PIPELINE),
        )
        self.assertEqual(
            said[1:4] + said[5:],
            ["v + LIMIT = 3\n", "c = [[2]]\n", "consumer@again = 0\n", "consumer[1]:v = 1\n", "c: [2]\n"],
        )

    def test_next_and_finish_know_inlines(self):
        said = self.debug(
            "take 0*4; thread 1; next; p total; rs 2; finish; p total; reverse-next; p total",
            self.save("m.pml", PIPELINE),
        )
        self.assertEqual([said[3], said[6], said[8]], ["total = 2\n", "total = 2\n", "total = 0\n"])

    def test_breakpoints_by_label_call_and_condition(self):
        script = "b again if total; c; p total; delete; b 9; b nowhere; rc; info breakpoints"
        said = self.debug(script, self.save("m.pml", PIPELINE), "--seed", 1, status=2)
        self.assertEqual(said[2], "total = 2\n")
        self.assertIn("no statement at 'nowhere'", said[5])

    def test_continue_passes_only_the_breakpoint_that_the_last_stop_showed(self):
        model = self.save("m.par", "par { x = 1; z = 1 } {\n y = 1 }")
        for first in ("watch x; c", "watch z; step"):
            said = self.debug(f"b 2; {first}; c; c", model, "--schedule", "0.1 0.2 0.1")
            self.assertIn("Breakpoint 1.\n[1/3] at 0.2", said[3])
            self.assertIn("[3/3]", said[4])

    def test_mistakes_are_told_as_a_run_would_tell_them(self):
        model = self.save("m.pml", "byte a[2], b[4]; active [2] proctype p() { skip }")
        said = self.debug("p b[4]; p a[1] + b[3] + b[2 + 3]; thread p", model, status=2)
        self.assertIn(":1:1: error: index 4 is outside 'b', whose indexes are 0 to 3", said[0])
        self.assertIn(":1:15: error: index 5 is outside 'b', whose indexes are 0 to 3", said[1])
        self.assertIn("there is no thread 'p' now; the threads are 0, 1\n", said[2])

    def test_a_lock_that_is_set_by_hand_changes_holders(self):
        model = self.save("m.par", "par { lock m; await go } { lock m; lock n }")
        script = "take 0.1; set m = 0; i locks; take 0.2; set n = 1; save t.uwt; i locks; goto 0; take 0.1; i locks"
        said = self.debug(script, model)
        self.assertEqual(
            said[2::4] + said[-1:],
            ["m: free\nn: free\n", "m: held by 0.2\nn: held by you\n", "m: held by 0.1\nn: free\n"],
        )
        self.assertIn("with n = held by you", self.call("run", "t.uwt").stdout)

    def test_only_a_thread_with_threads_waits_for_them(self):
        model = self.save("m.par", "par { await go } { nondet-for (i in 1..2) { await go } }")
        states = re.findall(r"\(([a-z ]+)\)$", self.debug("c; info threads", model)[1], flags=re.M)
        self.assertEqual(states, ["waits for its threads", "blocked", "blocked"])

    def test_watching_a_channel_and_a_local(self):
        said = self.debug("take 0; watch c; thread 1; watch v; take 0*2; delete 1; c; rc", self.save("m.pml", PIPELINE))
        self.assertIn("v: 0 -> 1", said[6])
        self.assertIn("v: 0 -> 1", said[7])
        self.assertIn("c: [] -> [[1]]", self.debug("watch c; c", "m.pml")[1])

    def test_rollback_of_a_send_and_of_a_spawn(self):
        script = "take 0*3 1*6 0; rollback send c; p total; redo write total; p total; rollback spawn 1; info threads"
        said = self.debug(script, self.save("m.pml", PIPELINE))
        self.assertEqual(re.findall(r"undid (\d+)", said[1]), ["2", "6", "7", "8", "9"])
        self.assertEqual((said[2], said[4], said[6].count("\n")), ("total = 2\n", "total = 4\n", 1))

    def test_rollback_leaves_other_threads_where_they_are(self):
        said = self.debug(
            "take 0.1 0.2 0.3 0.2; rollback write x; info globals; redo 0.3; info globals",
            self.save("m.par", "par { x = 1 } { y = 1; y = 2 } { z = x }"),
        )
        self.assertEqual((said[2], said[4]), ("x = 0\ny = 2\nz = 0\n", "x = 1\ny = 2\nz = 1\n"))

    def test_locks_are_known_in_both_directions(self):
        self.ask("check", ROOT / "examples/transfer.par")
        said = self.debug("info locks; rs; info locks", "transfer.uwt")
        self.assertEqual(said[0], "account[0]: held by 0.1\naccount[1]: held by 0.2\n")
        self.assertEqual(said[2], "account[0]: held by 0.1\naccount[1]: free\n")

    def test_choosing_differently_and_saving(self):
        self.check("par { x = 1 } { x = 2 }; assert x == 1", name="m.par")
        said = self.debug("goto 0; schedule manual; forget; c; take 0.2; c; save good.uwt", "m.uwt")
        self.assertIn("0.2:0  line 1  x = 2", said[3])
        self.assertEqual(self.ask("run", "good.uwt")["verdict"], "ok")

    def test_a_local_that_is_set_is_in_the_trail_and_the_history(self):
        self.save("m.par", "begin proc f(n) is if n then call f(n - 1); x = x + n end end; call f(1) end")
        said = self.debug("step 4; up; set n = 40; history n; c; why x; save t.uwt", "m.par")
        self.assertRegex(said[3], r"1  at first\n40  before step 4")
        self.assertIn("set n = 40", said[5])
        self.assertEqual(self.ask("run", "t.uwt")["globals"], {"x": 40})

    def test_an_old_trail_on_new_text(self):
        text = "par { t = x; x = t + 1 } { u = x; x = u + 1 }; assert x == 2"
        self.check(text, name="m.par")
        self.save("moved.par", "// Now it says more.\nprint 1;\n" + text.replace("t + 1", "1 + t"))
        self.save("locked.par", text.replace("{ ", "{ lock m; ").replace(" }", "; unlock m }"))
        moved, locked = self.debug("reload moved.par; reload locked.par", "m.uwt")
        self.assertRegex(moved, r"fits the new text to its end(?s:.*)assertion failed")
        self.assertIn("thread 0.2 did 'u = x', at line 3, but now it cannot move at line 1, 'lock m'", locked)
        self.debug("", "locked.par", "--follow", "m.uwt")
        self.assertIn("parts at its step 1", self.transcript)

    def test_a_lasso_ends_in_its_verdict(self):
        self.check("bit x, y; active proctype p() { do :: y = 1 - y od } ltl { <> x }")
        said = self.debug("rc; c; save again.uwt", "m.uwt")
        self.assertIn("repeat for ever", said[1])
        self.assertEqual(self.ask("run", "again.uwt")["verdict"], "cycle")

    def test_continue_goes_from_breakpoint_to_breakpoint(self):
        said = self.debug("b 2; b 3; c; c; c; run; until 3", self.save("m.par", "a = 1\nb = 2\nc = 3\nd = 4"))
        stops = [re.search(r"Breakpoint \d|ended well|$", text)[0] for text in said[2:]]
        self.assertEqual(stops, ["Breakpoint 1", "Breakpoint 2", "ended well", "Breakpoint 1", "Breakpoint 2"])

    def test_edits_survive_goto_and_reload_and_keep_the_frame(self):
        self.save("m.par", "begin proc f(n) is if n then call f(n - 1) end end; call f(1) end; x = x + 1")
        script = "step 4; up; display n; set n = 7; down; undisplay; set x = 5; goto 0; goto end; reload; p x"
        said = self.debug(script, "m.par")
        self.assertTrue(said[3].endswith("n = 7\n"))
        self.assertEqual((said[4][:2], said[10]), ("#0", "x = 5\n"))

    def test_one_display_can_be_dropped(self):
        self.save("m.par", "a = 1; b = 2; c = 3")
        script = "c; display a; display b; display c; undisplay 2; display; undisplay 3; undisplay; display"
        said = self.debug(script, "m.par", status=2)
        self.assertEqual(re.findall(r"\w = \d", said[5]), ["a = 1", "c = 3"])
        self.assertIn("there is no display 3", said[6])
        self.assertEqual(said[8], "")

    def test_an_edit_has_no_line(self):
        said = self.debug("step; set a = 5; c; trace", self.save("m.par", "a = 1; assert a == 1"))
        self.assertRegex(said[3], r"\n +1 +\| +set a = 5")

    def test_next_passes_over_a_call(self):
        self.save("m.par", "begin proc f(n) is x = n end;\n call f(1);\n y = 1 end")
        self.assertIn("at 0  line 3  y = 1", self.debug("step; next", "m.par")[1])

    def test_a_script_as_other_programs_save_it(self):
        said = self.debug("\ufeffstep\r\nprint\u00a0x\rprint x + 1", self.save("m.par", "x = 4"))
        self.assertEqual(said[1:], ["x = 4\n", "x + 1 = 5\n"])

    def test_no_mistyped_command_ends_it(self):
        commands = re.findall(r"^  ([a-z-]+)", self.debug("help", self.save("m.pml", PIPELINE))[0], re.M)
        words = "0 1 7 -1 99999999999999999999 c v total total[ ( = if all end".split()
        words += "step write send spawn 1:0 0*3 \x1b é _last".split()
        commands = [command for command in commands if command not in ("quit", "save")] + ["take 0", "step 3"] * 8
        chance = random.Random(1)
        lines = [
            " ".join([chance.choice(commands + words), *chance.sample(words, chance.randrange(3))]) for _ in range(1500)
        ]
        self.assertEqual(
            self.debug("\n".join(lines + ["print 6 * 7"]), "m.pml", "--seed", 1, status=2)[-1], "6 * 7 = 42\n"
        )
        self.assertNotIn("\x1b", self.transcript)
        self.assertNotIn("internal error", self.transcript)

    def test_in_a_terminal(self):
        self.save("m.par", "while true do counter = counter + 1 end")
        child, terminal = pty.fork()
        if child == 0:
            os.chdir(self.folder)
            os.execve(UNWEAVE, [UNWEAVE, "debug", "m.par"], {**os.environ, "TERM": "xterm", "NO_COLOR": "1"})

        def await_editor():
            """The prompt comes just before the terminal is handed to the line editor."""
            while termios.tcgetattr(terminal)[3] & termios.ICANON:
                time.sleep(0.01)

        def type_and_await(keys, wanted):
            os.write(terminal, keys.encode())
            seen = ""
            while not re.search(wanted, seen, re.S):
                self.assertTrue(select.select([terminal], [], [], 60)[0], seen)
                seen += os.read(terminal, 4096).decode()
            if wanted.endswith(prompt):
                await_editor()

        prompt = r".*\(unweave\) $"
        type_and_await("", prompt)
        type_and_await("step 2\n", r"\[2/2\]" + prompt)
        type_and_await("\n", r"\[4/4\]" + prompt)
        type_and_await("pri\tcou\t\n", "counter = 2" + prompt)
        type_and_await("rs 2\n", r"\[2/4\]" + prompt)
        type_and_await("\x1b[A\x1b[A\n", "counter = 1" + prompt)
        type_and_await("half a li", "half a li")
        type_and_await("\x03", prompt)
        type_and_await("goto 9000000\n", r"goto 9000000\s*\n")
        time.sleep(0.2)
        type_and_await("\x03", "Interrupted" + prompt)
        os.write(terminal, b"\x04")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 0)
        os.close(terminal)


if __name__ == "__main__":
    unittest.main()
