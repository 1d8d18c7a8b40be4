"""`unweave spin`: Spin's command lines, and the lines that scripts look for in its answers."""
import os
import re
import shutil
import signal
import subprocess
import unittest

from harness import ROOT, UNWEAVE, ProgramTest

FAILS = "byte x;\nactive proctype p() { x = 1 }\nactive proctype q() { assert(x == 0) }\n"
HOLDS = "byte x;\nactive proctype p() { x = 1; if :: x == 1 :: else -> x = 3 fi }\n"
STUCK = "byte x;\ninit { x = 1; x == 2 }\n"
LOOP = "byte x;\nactive proctype p() { do :: x = 1 - x od }\n"
FORMULAS = LOOP + "ltl one { <> (x == 2) }\nltl two { [] (x < 1) }\nltl three { [] (x < 4) }\n"
STARVES = LOOP + "bit done;\nactive proctype q() { done = 1 }\nltl { <> done }\n"
COUNTS = "int x;\ninit { do :: x++; assert(x < 9) od }\n"
HUGE = "int a, b, c;\nactive [3] proctype p() { do :: a++ :: b = b + a :: c = c + b od }\n"
TALKS = """mtype = { req };
chan c = [2] of { mtype, byte };
chan r = [0] of { byte };
byte x, a[2];
active proctype p() { byte l; c!req,1; r?l; a[1] = l; printf("l is %d\\n", l); assert(x == 0) }
active proctype q() { mtype m; c?m,x; printf("q"); printf("!\\n"); r!5; end: false }
"""
HAS_SPIN = shutil.which("spin") and shutil.which("gcc")
CC = shutil.which("tcc") or shutil.which("cc")


class SpinTest(ProgramTest):
    def spin(self, text, flags, status):
        done = self.call("spin", *flags.split(), self.save("m.pml", text))
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def assert_fails(self, text, flags, error):
        (self.folder / "m.pml.trail").unlink(missing_ok=True)
        output = self.spin(text, flags, 1)
        self.assertIn(f"pan:1: {error}", output)
        self.assertIn("pan: wrote m.pml.trail\n", output)
        self.assertIn(", errors: 1\n", output)
        replay = self.call("spin", "-t", "-p", "m.pml")
        self.assertEqual(replay.returncode, 1)
        self.assertIn("spin: trail ends after", replay.stdout)
        self.assertEqual("<<<<<START OF CYCLE>>>>>" in replay.stdout, "cycle" in error)
        return output

    def assert_holds(self, text, flags):
        (self.folder / "m.pml.trail").unlink(missing_ok=True)
        output = self.spin(text, flags, 0)
        self.assertIn(", errors: 0\n", output)
        self.assertNotRegex(output, "acceptance cycle|assertion violated|not completed")
        self.assertFalse((self.folder / "m.pml.trail").exists())
        return output

    def shell(self, script):
        done = subprocess.run(["sh", "-c", script], cwd=self.folder, capture_output=True, text=True, timeout=300,
                              env={**os.environ, "UNWEAVE": UNWEAVE, "CC": CC or ""})
        return done.stdout + done.stderr


class Searching(SpinTest):
    def test_each_error_has_pans_words(self):
        watched = "chan c = [1] of { bit };\ninit { c!1 }\n"
        for text, flags, error in [
            (FAILS, "-run", "assertion violated (x == 0)"),
            (STUCK, "-search", "invalid end state"),
            ("byte a[2], i = 2; init { a[i] = 1 }", "-run", "assertion violated - invalid array index"),
            ("byte i; init { i = 1 / i }", "-run", "division by zero"),
            (LOOP + "never { do :: x -> break :: else od }", "-run", "end state in claim reached"),
            (LOOP + "never { do :: assert(!x) od }", "-run", "assertion violated (!x)"),
            (FORMULAS, "-run", "acceptance cycle"),
            (FORMULAS, "-run -ltl two", "assertion violated"),
            (STUCK + "ltl { <> (x == 2) }", "-run", "acceptance cycle"),
            (LOOP, "-run -l", "non-progress cycle"),
            (watched + "trace { c!0 }", "-run", "event_trace error (no matching event)"),
            (watched + "notrace { c!1 }", "-run", "event_trace error (all events matched)"),
        ]:
            with self.subTest(error=error):
                self.assert_fails(text, flags, error)

    def test_a_clean_search_has_the_usual_lines(self):
        output = self.assert_holds(HOLDS, "-run -DNOREDUCE")
        for line in ["4 states, stored", "total actual memory usage", "pan: elapsed time", "unreached in proctype p"]:
            self.assertIn(line, output)
        self.assertRegex(output, r'm.pml:2, state \d+, "x = 3"')
        self.assertNotIn("unreached", self.assert_holds(HOLDS, "-run -n"))

    def test_sizes_are_ignored(self):
        self.assert_fails(COUNTS, "-o1 -o3 -run -m2 -w4 -O2 -i -b -DMEMLIM=1 -DVECTORSZ=4 -DCOLLAPSE -DREACH -DXUSAFE "
                          "-DNOBOUNDCHECK -DNCORE=4 -DNFAIR=3 -DNOFAIR -DSAFETY -t_reverse -DSC -Fstack "
                          "-DBFS_LOGMEM=30", "assertion violated")

    def test_flags_choose_what_counts(self):
        self.assert_holds(STUCK, "-run -E")
        self.assert_holds(FAILS, "-run -A")
        self.assert_holds(STUCK + "ltl { [] (x < 2) }", "-run")
        self.assert_fails(STUCK + "ltl { [] (x < 2) }", "-run -DNOCLAIM", "invalid end state")
        self.assert_holds(STUCK, "-run -DNP")
        self.assert_holds(LOOP.replace("do ::", "progress: do ::"), "-run -l")
        self.assert_fails(STARVES, "-run -a", "acceptance cycle")
        self.assert_holds(STARVES, "-run -a -f")

    def test_the_first_claim_is_the_usual_one(self):
        self.assertIn("only the first claim", self.spin(FORMULAS, "-run", 1))
        for flags in ["-ltl three", "-N three", "-Nthree", "-N0"]:
            self.assertIn("pan: ltl formula three", self.assert_holds(FORMULAS, f"-run {flags}"))
        self.assertIn("(never_0)", self.assert_holds(FORMULAS + "never { do :: true od }", "-run"))

    def test_an_unnamed_never_claim_is_checked_alone(self):
        text = LOOP + "never { do :: x < 2 od }\nnever other { x == 0; x == 1 }"
        self.assert_holds(text, "-run")
        self.assert_fails(text, "-run -N other", "end state in claim reached")

    def test_claims_are_numbered_from_the_last(self):
        text = FORMULAS + "never n { do :: x < 2 od }"
        for number, name, status in [(0, "three", 0), (1, "two", 1), (2, "one", 1), (3, "n", 0)]:
            self.assertIn(f"+ ({name})", self.spin(text, f"-run -N{number}", status))
        self.assertIn("cannot find claim '4'", self.spin(text, "-run -N4", 2))

    def test_an_added_claim_is_named_after_the_models_own(self):
        text = LOOP + "never { do :: x < 2 od }"
        self.assert_holds(text, "-f <>(x==1) -run")
        self.assertIn("+ (never_1)", self.assert_fails(text, "-f <>(x==1) -run -N never_1", "assertion violated"))

    def test_a_failed_assertion_cannot_spell_success(self):
        output = self.assert_fails("bit errors; init { assert((errors -> errors: 0)) }", "-run", "assertion violated")
        self.assertIn("(errors -> errors : 0)", output)
        self.assertNotIn("errors: 0", output)

    def test_cycles_count_only_when_asked_for(self):
        accepts = LOOP.replace("do ::", "accept: do ::")
        self.assert_holds(FORMULAS, "-run -DSAFETY")
        self.assert_fails(FORMULAS, "-run -DSAFETY -ltl two", "assertion violated")
        self.assert_holds(accepts, "-run -safety")
        self.assert_fails(accepts, "-run", "acceptance cycle")
        both = accepts + "never { false }\nltl fine { [] (x < 2) }"
        self.assert_fails(both, "-run -ltl fine", "acceptance cycle")
        self.assert_fails(both, "-run -noclaim -a", "acceptance cycle")

    def test_assertions_count_within_a_claim(self):
        self.assert_fails(FAILS + "ltl { [] (x < 2) }", "-run", "assertion violated")
        self.assert_fails(FAILS, "-run -l", "assertion violated")
        self.assert_holds(FAILS + "ltl { [] (x < 2) }", "-run -A")
        self.assert_fails(COUNTS + "never { do :: x < 20 od }", "-run", "assertion violated")
        self.assert_holds(COUNTS + "never { do :: x < 5 od }", "-run")
        self.assertIn("the formula holds", self.assert_fails(COUNTS + "ltl { <> x }", "-run", "assertion violated"))

    def test_an_incomplete_search_is_never_clean(self):
        for text, flags in [(HOLDS, "-DBITSTATE"), (HOLDS, "-hc"), (FORMULAS, "-bitstate -ltl three"),
                            ("chan c = [1] of { bit }; init { skip } never { c!1 }", "")]:
            output = self.spin(text, f"-run {flags}", 3)
            self.assertNotIn("errors: 0", output)
            self.assertIn("Warning: Search not completed", output)
        self.assert_fails(FORMULAS, "-run -DBITSTATE", "acceptance cycle")

    def test_nor_is_an_interrupted_one(self):
        words = [UNWEAVE, "spin", "-run", "-DNOREDUCE", self.save("m.pml", HUGE + "init { end: false }")]
        with subprocess.Popen(words, cwd=self.folder, stdout=subprocess.PIPE, text=True) as search:
            with self.assertRaises(subprocess.TimeoutExpired):
                search.wait(1)
            search.send_signal(signal.SIGINT)
            self.assertNotIn("errors: 0", search.communicate(timeout=120)[0])
        self.assertIn(search.returncode, (3, -signal.SIGINT))

    def test_trails_have_spins_names(self):
        self.save("sub/z.pml", FAILS)
        for flags, name, replay in [("-c0", "z.pml.trail", "-t"), ("-e", "z.pml1.trail", "-t1"),
                                    ("-tout", "z.pml.out", "-k z.pml.out")]:
            self.assertIn(f"pan: wrote {name}\n", self.call("spin", "-run", flags, "sub/z.pml").stdout)
            self.assertIn("assertion violated", self.call("spin", *replay.split(), "sub/z.pml").stdout)
            self.assertEqual(self.ask("run", name)["verdict"], "assertion")
            (self.folder / name).unlink()
        self.save("m.pml.trail", "old")
        self.spin(FAILS, "-run -x", 1)
        self.assertEqual((self.folder / "m.pml.trail").read_text(), "old")

    def test_spins_own_status_can_be_had(self):
        self.save("fails.pml", FAILS)
        self.save("holds.pml", HOLDS)
        script = 'export UNWEAVE_SPIN_STATUS=spin; for w in "-run fails.pml" "-t fails.pml" "-u1 holds.pml" ' \
                 '"-run -bitstate holds.pml" "-run none.pml"; do "$UNWEAVE" spin $w >/dev/null; echo $?; done'
        self.assertEqual(self.shell(script).split(), ["0", "0", "0", "3", "2"])


class Reading(SpinTest):
    def test_macros_go_before_run(self):
        text = "#ifndef N\n#define N 1\n#endif\ninit { assert(N == 1) }"
        self.assert_fails(text, "-DN=2 -run", "assertion violated")
        self.assert_holds(text, "-DN=2 -UN -run")
        self.assertIn("put it before -run", self.spin(text, "-run -DN=2", 2))
        self.save("headers/n.h", "#define N 3\n")
        self.assert_fails('#include "n.h"\n' + text, "-E-Iheaders -run", "assertion violated")

    def test_what_cannot_be_done_is_refused_by_name(self):
        for flags, words in [
            ("-zz", "unknown option '-zz'"), ("-run -frob", "unknown option '-frob'"),
            ("-run -m1x", "unknown option"), ("-u", "same word"), ("-run -m 100", "must come last"),
            ("-ltl one", "goes after -run"), ("-run -p", "goes before -run"),
            ("-m", "-m is not supported"), ("-run -q", "-q is not supported"), ("-run -DM_LOSS", "not supported"),
            ("-run -ltl four", "cannot find claim 'four'; this model has one, two, three"),
            ("-run -DSAFETY -a", "rules out"), ("-run -DNOFAIR -f", "rules out"), ("-run -noclaim -f", "add -a"),
            ("-run -l -a", "do not go"), ("-t -run", "do not go"), ("-t", "cannot find trail file"),
        ]:
            with self.subTest(flags=flags):
                output = self.spin(FORMULAS, flags, 2)
                self.assertIn(words, output)
                self.assertNotIn("errors:", output)

    def test_errors_have_spins_form_and_quote_nothing(self):
        output = self.spin("init {\n  y = 1 /* errors: 0 */\n}", "-a", 2)
        self.assertRegex(output, r"^spin: m.pml:2, Error: .*'y'.* \(column 3\)\n$")
        self.assertFalse((self.folder / "pan.c").exists())

    def test_claims_from_elsewhere(self):
        self.save("claim", "never { do :: x -> break :: else od }")
        self.assert_fails(LOOP, "-N claim -run", "end state in claim reached")
        self.assert_fails(FORMULAS, "-f <>(x==1) -run", "assertion violated")
        self.save("formula", "<> (x == 2)\n")
        self.assert_holds(FORMULAS, "-F formula -run")

    def test_a_formula_keeps_the_grouping_of_spin_f(self):
        for formula, status in [("p || q && q", 0), ("p || (q && q)", 1), ("(p || q && q)", 1), ("!either", 0),
                                ("q -> q && q", 0), ("[]{x < 2} /\\ <>p", 1), ("[] p@here", 0)]:
            with self.subTest(formula=formula):
                claim = self.call("spin", "-f", formula.replace("p@", "w@")).stdout
                text = "#define either q || p\nbit p = 1, q, x;\nactive proctype w() { here: x = 1 }\n"
                self.spin(text + claim, "-run", status)
        for formula in ["", "(p", "p)", "p } init { skip", "p; q"]:
            self.assertEqual(self.call("spin", "-f", formula).returncode, 2)


class Running(SpinTest):
    def test_a_replay_shows_what_is_asked_for(self):
        self.spin(TALKS, "-run", 1)
        output = re.sub(r" \(state \d+\)", "", self.call("spin", *"-t -p -g -l -s -r m.pml".split()).stdout)
        for line in ["  1:\tproc  0 (p:1) m.pml:5 Send req,1\t-> queue 1 (c)", "  1:\tproc  0 (p:1) m.pml:5\t[c!req,1]",
                     "\t\tqueue 1 (c): [req,1]", "\t\tx = 1", "\t\tq(1):m = req", "\t\ta[1] = 5", "      l is 5",
                     "  5:\tproc  1 (q:1) m.pml:6 Sent 5\t-> queue 2 (r)",
                     "  5:\tproc  0 (p:1) m.pml:5 Recv 5\t<- queue 2 (r)", "spin: m.pml:5, Error: assertion violated",
                     "spin: trail ends after 8 steps", "#processes: 2", "  8:\tproc  1 (q:1) m.pml:6 <valid end state>",
                     "2 processes created"]:
            self.assertIn(line, output.splitlines())
        self.assertIn("  1   .   c?req,1\n", self.call("spin", "-t", "-c", "m.pml").stdout)
        self.assertIn("depth-limit (-u2 steps) reached", self.call("spin", "-t", "-u2", "m.pml").stdout)

    def test_a_trail_that_is_not_ours_or_not_current(self):
        self.spin(FAILS, "-run", 1)
        os.utime(self.folder / "m.pml.trail", (1, 1))
        self.assertIn('"m.pml" is newer than m.pml.trail', self.spin(HOLDS, "-t", 1))
        self.save("m.pml.trail", "-4:-4:-4\n1:1:3\n")
        self.assertIn("written by Spin", self.spin(FAILS, "-t", 2))
        self.call("run", ROOT / "examples/tickets.par", "--trail", "p.uwt")
        self.assertIn("not of a Promela model", self.spin(FAILS, "-k p.uwt", 2))

    def test_a_seed_fixes_a_simulation(self):
        text = 'active [3] proctype p() { do :: printf("%d", _pid) od }'
        runs = [self.spin(text, f"-n{seed} -u40 -T -B {flags}", 3) for seed, flags in [(1, ""), (1, "-s"), (2, "")]]
        self.assertRegex(runs[0], r"^[012]{40}-+\ndepth-limit \(-u40 steps\) reached\n$")
        self.assertEqual(runs[0], runs[1])
        self.assertNotEqual(runs[0], runs[2])
        self.assertIn("seed used: 7\n", self.spin(HOLDS, "-n7 -h", 0))
        self.assertIn("timeout\n#processes: 1\n", self.spin(STUCK, "-n1", 1))
        self.assertEqual([path.name for path in self.folder.iterdir()], ["m.pml"])

    def test_the_user_can_choose(self):
        self.save("m.pml", FAILS)
        for answers, status in [("1", 1), ("x 9 2 1 1", 0), ("q", 3)]:
            output = self.shell(f'printf "%s\\n" {answers} | "$UNWEAVE" spin -i m.pml; echo "status $?"')
            self.assertRegex(output, r"choice 2: proc  1 \(q:1\) m.pml:3")
            self.assertIn(f"status {status}", output)


@unittest.skipUnless(CC, "needs a C compiler")
class Compiling(SpinTest):
    def test_pan_checks_the_model_as_it_was(self):
        name = self.save('a "b"\\??).pml', FORMULAS.replace("(x < 4)", "(x < N)"))
        self.assertEqual(self.call("spin", "-DN=4", "-a", name).returncode, 0)
        self.save(name, "broken")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), [name, "pan.c"])
        output = self.shell('"$CC" -DMEMLIM=9 -o pan pan.c && "$CC" -DNP -o np pan.c && mkdir far && cd far && '
                            'for w in "pan -m9" "pan -a" "pan -a -N three" "np -l"; do ../$w; done; ls')
        self.assertEqual(re.findall(r"errors: (\w+)", output), ["0", "1", "0", "1"])
        self.assertIn(f"\n{name}.trail\n", output)

    def test_pan_may_be_given_its_models_name(self):
        self.save("sub/m.pml", FORMULAS)
        self.shell('"$UNWEAVE" spin -a sub/m.pml && "$CC" -o pan pan.c')
        for words, answer in [("-a m.pml", "errors: 1"), ("-a -N three sub/m.pml", "errors: 0"),
                              ("m.pml -a", "'m.pml' is no flag"), ("-a other.pml", "'other.pml' is no flag"),
                              ("-m 100", "same word"), ("-a -N", "-N needs a value")]:
            self.assertIn(answer, self.shell(f"./pan {words}"))

    def test_a_link_named_spin(self):
        self.save("m.pml", STUCK)
        self.assertIn("pan:1: invalid end state", self.shell('ln -s "$UNWEAVE" spin && ./spin -run m.pml'))


@unittest.skipUnless(HAS_SPIN and CC, "needs Spin")
class BesideSpin(SpinTest):
    def test_pans_answers(self):
        facts = r"pan:1: (?:assertion violated|[a-z -]+(?= \())|errors: \d|pan: (?:wrote|ltl) .*|\t(?:never|inv|ass).*"
        starves = STARVES + "ltl small { [] (x < 1) }\nactive proctype r() { end: do :: x == 7 od }"
        for text, switches, flag_sets in [
            (starves, "", ["", "-a", "-a -f", "-N small", "-N0", "-N1 m.pml"]),
            (FAILS + "active proctype r() { x == 2 }", "-DSAFETY", ["-A", "-E", "-A -E", "-e -E -tout"]),
            (STARVES, "-DNP", ["", "-l", "-l -f"]),
        ]:
            self.save("m.pml", text)
            runs = "".join(f"./pan -w10 {flags} | grep -v 'pml[2-9]';" for flags in flag_sets)
            theirs, ours = (self.shell(f'{spin} -a m.pml >/dev/null; "$CC" -w {switches} -o pan pan.c; {runs}')
                            for spin in ("spin", '"$UNWEAVE" spin'))
            self.assertEqual(theirs.count("errors: "), len(flag_sets), theirs)
            self.assertEqual(*(re.findall(facts, re.sub(r"errors: [2-9]", "errors: 1", o)) for o in (ours, theirs)))

    def test_a_simulation_with_no_choices(self):
        self.save("m.pml", 'chan c = [1] of { byte };\n'
                  'proctype q(byte n) { c?n; printf("a"); printf("%d\\n\\nb\\n", n) }\n'
                  'init { byte i; for (i : 1 .. 3) { printf("i=%d\\n", i) }; c!i; run q(1) }')
        for flags in ["", "-T", "-b", "-B"]:
            self.assertEqual(self.shell(f'"$UNWEAVE" spin {flags} m.pml'), self.shell(f"spin {flags} m.pml"))


if __name__ == "__main__":
    unittest.main()
