"""Each limit of docs/limits.md, just under and just over, and short texts that stand for huge ones.

Every run has a cap on CPU time and, without a sanitizer, on memory. UNWEAVE_LARGE=1 adds the inputs that take a
second or more, and tries every verb on each of the others.
"""
import json
import os
import resource
import subprocess
import unittest
from pathlib import Path

from harness import UNWEAVE, ProgramTest

LARGE = bool(os.environ.get("UNWEAVE_LARGE"))
SANITIZED = b"__asan_init" in Path(UNWEAVE).read_bytes()
MB = 1 << 20


def many(n, piece, separator=" "):
    """`piece` n times, with $ for its number and @ for the next."""
    return separator.join(piece.replace("$", str(i)).replace("@", str(i + 1)) for i in range(n))


def init(body, before=""):
    return f"int x, a[2];\n{before}\ninit {{\n{body};\nassert(x == -1)\n}}\n"


def par(body):
    return f"{body};\nassert x == -1\n"


def nest(n, opener, middle, closer):
    return opener * n + middle + closer * n


def typedefs(n, field="T$ f"):
    return "typedef T0 { byte f = 1 }\n" + many(n, "typedef T@ { " + field + " }", "\n")


def sized(text, size):
    return text + "/*" + "." * (size - len(text) - 4) + "*/"


def chain_of_includes(n):
    return {"m.pml": '#include "1.h"\n' + init("skip"), f"{n}.h": "",
            **{f"{i}.h": f'#include "{i + 1}.h"' for i in range(1, n)}}


def doubling_includes(n):
    return {"m.pml": '#include "0.h"\n' + init("skip"), f"{n}.h": "",
            **{f"{i}.h": f'#include "{i + 1}.h"\n' * 2 for i in range(n)}}


NESTED = "nested more than"
# The largest n that is accepted, the program for n, and the complaint about n + 1. Each program ends in a failure.
LIMITS = {
    "braces.pml": (998, lambda n: init(nest(n, "{", "x++", "}")), NESTED),
    "choices.pml": (998, lambda n: init(nest(n, "if :: x++; ", "x++", " fi")), NESTED),
    "loops.pml": (998, lambda n: init(nest(n, "do :: ", "x++", "; break od")), NESTED),
    "atomic.pml": (998, lambda n: init(nest(n, "atomic { x++; ", "x++", "}")), NESTED),
    "d_step.pml": (998, lambda n: init(nest(n, "d_step { x++; ", "x++", "}")), NESTED),
    "for.pml": (998, lambda n: init(nest(n, "for (x : 1 .. 1) {", "skip", "}")), NESTED),
    "unless.pml": (998, lambda n: init("x++" + " unless x == 9" * n), NESTED),
    "inlines.pml": (997, lambda n: init(f"f{n}()", "inline f0() { x++ }" + many(n, "inline f@() { f$() }")), NESTED),
    "brackets.pml": (998, lambda n: init("x = " + nest(n, "(x + x * ", "x", ")")), NESTED),
    "indexes.pml": (998, lambda n: init("x = " + nest(n, "a[", "0", "]")), NESTED),
    "signs.pml": (998, lambda n: init("x = " + "~" * n + "x * 0"), NESTED),
    "operators.pml": (4000, lambda n: init("x = x" + " + x" * n), "chains more than"),
    "conditions.pml": (4000, lambda n: init("!x" + " && !x" * (n - 1)), "chains more than"),
    "typedefs.pml": (999, lambda n: init("t" + ".f" * (n + 1) + "++", typedefs(n) + f" T{n} t"), NESTED),
    "macro-calls.pml": (200, lambda n: init("x = " + nest(n, "M(", "x", ")"), "#define M(v) v"), NESTED),
    "condition.pml": (999, lambda n: init("skip", "#if " + nest(n, "(", "1", ")") + "\n#endif"), NESTED),
    "includes.pml": (200, chain_of_includes, NESTED),
    "name.pml": (1 << 16, lambda n: init("v" * n + "++", "byte " + "v" * n), "longer than 64 KB"),
    "string.pml": (1 << 16, lambda n: init('printf("' + "s" * (n - 2) + '")'), "longer than 64 KB"),
    "values.pml": (4096, lambda n: init('printf("", ' + many(n, "x", ",") + ")"), "more than 4096 values"),
    "fields.pml": (4096, lambda n: init("c!t; c?t", f"typedef T {{ byte f[{n}] }} T t; chan c = [1] of {{ T }}"),
                   "at most 4096 fields"),
    "parameters.pml": (4096, lambda n: init("run p(t)", f"typedef T {{ byte f[{n}] }} T t; proctype p(T u) {{ x++ }}"),
                       "at most 4096 values"),
    "capacity.pml": (32767, lambda n: init("c!1; c?x", f"chan c = [{n}] of {{ byte }}"), "from 0 to 32767"),
    "processes.pml": (254, lambda n: init("skip", f"active [{n}] proctype p() {{ end: x == 9 }}"), "255 processes"),
    "channels.pml": (255, lambda n: init("c[9]!1", f"chan c[{n}] = [1] of {{ byte }}"), "more than 255 channels"),
    "mtypes.pml": (255, lambda n: init("x = m0", "mtype = {" + many(n, "m$", ",") + "}"), "at most 255 names"),
    "choices.par": (998, lambda n: par(nest(n, "if x < 9 then ", "x = 1", " end")), NESTED),
    "loops.par": (998, lambda n: par(nest(n, "while x < 1 do ", "x = 1", " end")), NESTED),
    "blocks.par": (998, lambda n: par(nest(n, "begin var v = 1; ", "x = v", " end")), NESTED),
    "threads.par": (998, lambda n: par(nest(n, "par {", "x = 1", "} { skip }")), NESTED),
    "brackets.par": (998, lambda n: par("x = " + nest(n, "(x + x * ", "x", ")")), NESTED),
    "operators.par": (4000, lambda n: par("x = x" + " + x" * n), "chains more than"),
    "values.par": (4096, lambda n: par("x = 1; print " + many(n, "x", ",")), "more than 4096 values"),
    "brackets.pv": (1000, lambda n: nest(n, "(Pa.Va + Pb.Vb.", "1", ")") + ".Pc.Pc", NESTED),
    "capacity.pv": (1000000, lambda n: f"#sem a {n}\nPa.Va.Pc.Pc", "the most is 1000000"),
}
LARGE_LIMITS = {
    "file.pml": (32 * MB, lambda n: sized(init("skip"), n), "larger than 32 MB"),
    "tokens.pml": (3999979, lambda n: init("skip" + ";" * n), "more than 4000000 tokens"),
    "tokens.par": (3999992, lambda n: par("x = 1" + ";" * (n - 1)), "more than 4000000 tokens"),
    "variable.pml": (16 * MB, lambda n: init("b[9]++", f"byte b[{n}]"), "larger than 16 MB"),
    "globals.pml": (16 * MB - 12, lambda n: init("b[9] = c[9]", f"byte b[{n}], c[{16 * MB}]"), "more than 32 MB"),
    "array.par": (2 * MB, lambda n: par(f"array b[{n}]; x = b[9]"), "larger than 16 MB"),
    "threads.pv": (4096, lambda n: "Pc.Pc.(" + many(n, "Pa$.Va$", "|") + ")", "more than 4096 threads"),
}

TOKENS = "more than 4000000 tokens"
TEXT = "more than 256 MB of text"
WIDE = "typedef T { byte f[4000] } T t, u[2]; chan c = [1] of { T };"
BLOW_UPS = {
    "includes itself.pml": ('#include "m.pml"', "include itself"),
    "includes itself by longer paths.pml": ('#include "./m.pml"\n#include "./m.pml"', "include itself"),
    "inlines that double.pml": (init("f60()", "inline f0() { x++ }" + many(60, "inline f@() { f$(); f$() }")), TOKENS),
    "inlines that call later ones.pml": (
        init("f0()", many(60, "inline f$() { f@(); f@() }") + "inline f60() { x++ }"), TOKENS),
    "pasting that doubles.pml": (
        "#define P(a) a##a\n#define Q(a) P(a)\n" + init(nest(60, "Q(", "x", ")")), "longer than 64 KB"),
    "quoting that doubles.pml": (
        "#define P(a) #a\n#define Q(a) P(a)\n" + init(nest(60, "Q(", "x", ")")), "longer than 64 KB"),
    "arrays of arrays.pml": (init("skip", typedefs(9, "T$ f[1000]")), "larger than 16 MB"),
    "structures that double.pml": (init("skip", typedefs(60, "T$ f, g")), "larger than 16 MB"),
    "initial values.pml": (init("skip", typedefs(2, "T$ f[4000]") + "T2 t"), TOKENS),
    "structures in polls in indexes.pml": (init(nest(30, "c?[u[", "0", "]]"), WIDE), TOKENS),
    "instances.pml": ("active [2000000000] proctype p() { skip }", "from 0 to 255"),
    "channels.pml": (init("skip", "chan c[16000000] = [1] of { int }"), "more than 255 channels"),
    "unless within unless.pml": (init(nest(60, "{", "x++", "}" + " unless x" * 900)), NESTED),
    "escapes into escapes.pml": (init(many(2000, "L$: x++ unless goto L@;") + "L2000: skip"), "more than 1000 deep"),
    "a long escape for many steps.pml": (init("{" + "x++; " * 2000 + "} unless x" + " + x" * 2000), TOKENS),
    "a long provided for many steps.pml": (
        init("skip", "proctype p() provided (x" + " + x" * 2000 + ") {" + "x++; " * 2000 + "}"), TOKENS),
    "one mistake in many calls.pml": (
        init("f4()", "inline f0() { typo++ }" + many(4, "inline f@() {" + "f$(); " * 15 + "}")), "not declared"),
    "quotes that never close.pml": ('\\"' * 500000, "unexpected character"),
    "stars.par": (par("if " + "* && " * 8 + many(2000, "x + x", " && ") + " then x = 1 end"), TOKENS),
}
LARGE_BLOW_UPS = {
    "macros that double.pml": ("#define M0 x++;\n" + many(60, "#define M@ M$ M$\n") + init("M60"), TOKENS),
    "macros that double nothing.pml": ("#define M0\n" + many(60, "#define M@ M$ M$\n") + "M60", TOKENS),
    "arguments that double.pml": ("#define D(a) a a\n" + nest(60, "D(", "x", ")"), TOKENS),
    "many empty arguments.pml": ("#define E(a) " + "a " * 100000 + "\n" + "E() " * 100000, TOKENS),
    "many missing arguments.pml": (
        "#define E(" + many(100000, "a$", ",") + ")\n#define F E()\n" + "F " * 400, "takes 100000 arguments"),
    "long words in macros.pml": (f"#define M0 {'w' * 60000}\n" + many(60, "#define M@ M$ M$\n") + "M60", TEXT),
    "long words in inlines.pml": (
        init("f13()", f"byte {'w' * 60000}; inline f0() {{ {'w' * 60000}++ }}"
             + many(13, "inline f@() { f$(); f$() }")), TEXT),
    "inline arguments that double.pml": (
        init("f60(x)", "inline f0(v) { x = v }" + many(60, "inline f@(v) { f$(v + v) }")), TOKENS),
    "includes that double.pml": (doubling_includes(60), TOKENS),
    "a large file that includes itself.pml": (sized('#include "m.pml"\n', 30 * MB), TEXT),
    "the same, by longer paths.pml": ('#include "./m.pml"' + "\n" * (30 * MB), "more than 64 MB"),
    "selects.pml": (init("select (x : 1 .. 32); " * 40000), TOKENS),
    "structures in messages.pml": (init("c!t; " * 1000, WIDE), TOKENS),
    "many escapes for many steps.pml": (init("{" + "x++; " * 9000 + "}" + " unless x" * 900), TOKENS),
    "polls in polls.pml": (init(nest(20, "c?[" + "eval(x), " * 4000 + "eval(", "x", ")]"), WIDE), "values at once"),
    "brackets that never close.pml": ("init {" + "if :: " * 990 + "x++; " * 300000, "not declared"),
}

FORMULAS = {
    "nested": (nest(1001, "(", "x", ")"), NESTED),
    "chained": ("x" + " U x" * 4001, "chains more than"),
    "exponential": (many(40, "(x == $)", " <-> <>"), "too large"),
    "many eventualities": ("!(" + many(70, "[]<>(x == $)", " && ") + ")", "too large"),
    "many states": ("!(" + many(30, "<>(x == $)", " && ") + ")", "too large"),
}


class Limits(ProgramTest):
    def capped(self, *words, memory=1024 * MB, commands=""):
        def set_caps():
            resource.setrlimit(resource.RLIMIT_CPU, (120, 120) if SANITIZED else (30, 30))
            if not SANITIZED:
                resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

        done = subprocess.run([UNWEAVE, *words], cwd=self.folder, capture_output=True, text=True, input=commands,
                              errors="replace", preexec_fn=set_caps, timeout=600)
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error:")
        return done

    def save_program(self, title, program):
        name = "m" + Path(title).suffix
        for path, text in (program if isinstance(program, dict) else {name: program}).items():
            self.save(path, text)
        return name

    def assert_refused(self, complaint, *words, has_place=True):
        done = self.capped(*words, "--json")
        self.assertEqual(done.returncode, 2, done.stderr[:500])
        error = json.loads(done.stdout)["errors"][0]
        self.assertIn(complaint, error["message"])
        self.assertTrue(error["file"] and (not has_place or error["line"] > 0 and error["column"] > 0), error)

    def assert_works(self, name):
        failures = [["check", name, "--threads", "2", "--trail", "m.uwt"]]
        others = []
        if LARGE:
            failures += [["check", name, "--threads", "2", "--no-reduce", "--engine", "interpreter"], ["run", "m.uwt"],
                         ["test", name, "--threads", "2", "--runs", "4"], ["traces", name]]
            others += [["reverse", "m.uwt"], ["explain", "m.uwt"], ["debug", "m.uwt"]]
        if LARGE and name != "m.pv":
            others += [["slice", name], ["annotate", "m.uwt"], ["invert", "m.uwt"]]
        if LARGE and name == "m.par":
            others += [["ndseq", name, "--runs", "4"]]
        for words in failures + others:
            with self.subTest(" ".join(words)):
                done = self.capped(*words, memory=4096 * MB, commands="continue\nbacktrace\nlist\nreverse-continue\n")
                self.assertIn(done.returncode, (1,) if words in failures else (0, 1), done.stderr[:500])

    def test_just_under_and_just_over(self):
        for title, (most, program, complaint) in {**LIMITS, **(LARGE_LIMITS if LARGE else {})}.items():
            with self.subTest(title):
                self.assert_works(self.save_program(title, program(most)))
                self.assert_refused(complaint, "check", self.save_program(title, program(most + 1)),
                                    has_place=title != "file.pml")

    def test_a_short_text_that_stands_for_a_huge_one(self):
        for title, (program, complaint) in {**BLOW_UPS, **(LARGE_BLOW_UPS if LARGE else {})}.items():
            with self.subTest(title):
                reading = ["--sequential"] if title.endswith(".par") else []
                self.assert_refused(complaint, "check", self.save_program(title, program), *reading)

    def test_wide_ranges_take_no_room(self):
        for name, text in {"m.pml": init("select (x : 0 .. 2000000000); for (x : 0 .. 2000000000) { break }"),
                           "m.par": par("x = choose(0, 9000000000000000000); for (i in 0..x) { skip }")}.items():
            self.assertEqual(self.capped("run", self.save(name, text)).returncode, 1)

    def test_formulas(self):
        for name, text in {"m.pml": "int x; init { x++ }", "m.par": "x = 1"}.items():
            for title, (formula, complaint) in FORMULAS.items():
                if LARGE or "too large" not in complaint:
                    with self.subTest(title, name=name):
                        self.assert_refused(complaint, "check", self.save(name, text), "--ltl", formula)

    def test_definitions_on_the_command_line(self):
        name = self.save("m.pml", init("x = N"))
        self.assert_refused(NESTED, "check", name, "-DN=" + nest(1000, "(", "1", ")"))
        self.assert_refused("longer than 64 KB", "check", name, "-DN=" + "9" * 70000)
        self.assertEqual(self.capped("check", name, "-DN=M", "-DM=x + 1").returncode, 1)

    def test_what_cannot_be_included(self):
        os.mkfifo(self.folder / "pipe.h")
        (self.folder / "folder.h").mkdir()
        (self.folder / "loop.h").symlink_to("loop.h")
        (self.folder / "zeros.h").symlink_to("/dev/zero")
        with open(self.folder / "huge.h", "wb") as sparse:
            sparse.truncate(1 << 33)
        for descriptor in (terminal := os.openpty()):
            self.addCleanup(os.close, descriptor)
        for path, complaint in {"pipe.h": "a device or a pipe", "/dev/zero": "a device or a pipe",
                                "zeros.h": "a device or a pipe", os.ttyname(terminal[1]): "a device or a pipe",
                                "folder.h": "a folder", "loop.h": "symbolic links", "huge.h": "larger than 32 MB",
                                "long" * 2000: "too long", "absent.h": "cannot find"}.items():
            with self.subTest(path[:20]):
                self.assert_refused(complaint, "check", self.save("m.pml", f'#include "{path}"'))
        self.assert_refused("larger than 32 MB", "check", "zeros.h", has_place=False)


if __name__ == "__main__":
    unittest.main()
