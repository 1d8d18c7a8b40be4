"""Reading programs: errors, encodings, limits and the preprocessor."""
import subprocess
import unittest

from harness import ProgramTest

MACROS = r"""
#define TWICE(x) ((x) + (x))
#define GLUE(a, b) a ## b
#define QUOTE(x) #x
#define SHOW(format, ...) printf(format, ## __VA_ARGS__)
#define v v
#define APPLY(f, x) f(x)
#define NOTHING
#define LATER TWICE
#define LONG(a) a; \
    a
#define HAS_GLUE defined(GLUE)
byte v = 3, GLUE(w, 1) = 4;
init {
#if HAS_GLUE && !defined ABSENT && 0x10 == 16L && (1 ? 2 : 1 / 0) == 2
    SHOW(QUOTE(a  "b\n" c));
#elif 1
    it's never read
#endif
#if 0
#if 1
#error never
#endif
#else
    SHOW("%d %d %d\n", TWICE(TWICE(v)), APPLY(TWICE, GLUE(w, 1)), LATER (NOTHING v));
#endif
    LONG(v++)
    v = TWICE(v
        + 1) /* a comment
        of two lines */ v++
    SHOW("%d %d\n", v, __LINE__)
#undef TWICE
#ifndef TWICE
    v = 9 \
      - 1
#endif
    SHOW("%d\n", v)
}
"""

SAMPLES = {
    "m.pml": "#define N 2\nbyte x; /* café */\nactive [N] proctype p() {\n\tx = x + 1\n\tassert(x < N)\n}\n",
    "m.par": "// café\npar { x = x + 1 }\n    { x = x + 1 };\nassert x < 2\n",
}
SPELLINGS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "big-endian UTF-16": lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
    "Latin-1": lambda text: text.encode("latin-1"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


def where(item):
    return item["file"], item["line"], item["column"]


class Input(ProgramTest):
    def errors(self, text, name="m.pml"):
        answer = self.check(text, name=name)
        self.assertEqual(answer["verdict"], "rejected")
        return answer["errors"]

    def test_several_errors_at_once(self):
        errors = self.errors("byte count;\ninit {\n  cuont = 1;\n  count = = 2;\n  bite y;\n  y = count +;\n}\n")
        self.assertEqual([where(error)[1:] for error in errors], [(3, 3), (4, 11), (5, 3), (6, 14)])
        self.assertIn("did you mean 'count'?", errors[0]["message"])

    def test_several_errors_at_once_in_par(self):
        errors = self.errors("x = ;\nwhile x < do skip end;\nawiat x;\n", name="m.par")
        self.assertEqual([where(error)[1:] for error in errors], [(1, 5), (2, 11), (3, 1)])
        self.assertIn("did you mean 'await'?", errors[2]["message"])

    def test_positions_are_true_through_include_macro_and_inline(self):
        self.save("lib/a.h", "#define BUMP(v) v = v + setp\ninline f(v) {\n    BUMP(v)\n}\n")
        first, second = self.errors('byte step;\n#include "lib/a.h"\ninit {\n  f(step);  f(stop)\n}\n')[:2]
        self.assertEqual(where(first), ("lib/a.h", 3, 5))
        self.assertEqual(
            [where(note) for note in first["notes"]], [("lib/a.h", 1, 25), ("m.pml", 4, 3), ("m.pml", 2, 10)]
        )
        self.assertEqual(where(second), ("m.pml", 4, 15))

    def test_the_caret_stands_under_the_fault(self):
        lines = self.call("check", self.save("m.pml", "init {\n\t/* é */ nope = 1\n}")).stderr.splitlines()
        self.assertEqual(lines[2].index("^~~~"), lines[1].index("nope"))

    def test_columns_count_characters_in_long_lines(self):
        for length in (0, 118, 119, 120, 121, 5000):
            line = "init { /* " + "é" * length + " */ nope = 1 }"
            self.assertEqual(where(self.errors("// ü\n" + line)[0])[1:], (2, line.index("nope") + 1))

    def test_embedded_c_is_refused_by_name(self):
        errors = self.errors('c_decl { int x; }\nc_state "int y" "Global"\ninit { c_code { x = 1; }; c_expr { x } }')
        self.assertEqual(
            [error["message"].split()[2] for error in errors], ["(c_decl)", "(c_state)", "(c_code)", "(c_expr)"]
        )

    def test_curly_quotes_are_named(self):
        self.assertIn("curly quote", self.errors("init { printf(\u201chi\u201d) }")[0]["message"])

    def test_spellings_change_nothing(self):
        for name, text in SAMPLES.items():
            clean = self.check(text, name=name)
            for title, spell in SPELLINGS.items():
                with self.subTest(title, name=name):
                    answer = self.check(spell(text), name=name)
                    self.assertEqual(
                        (where(answer["failure"]), answer["states"]), (where(clean["failure"]), clean["states"])
                    )
                    if name == "m.pml":
                        self.assertEqual(self.check('#include "m.pml"', name="outer.pml")["states"], clean["states"])

    def test_input_past_a_limit_is_refused(self):
        doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
        inlines = "".join(f"inline f{n + 1}() {{ f{n}(); f{n}() }}\n" for n in range(40))
        for text, complaint in [
            ('#include "m.pml"', "include itself"),
            ('#include "/dev/null"', "regular file"),
            ("#define M0\n" + doubling + "M40", "expands to more than"),
            ("inline f0() { " + "skip; " * 200 + "}" + inlines + "init { f40() }", "expand to more than"),
            ("init { " + "{" * 5000, "nested more than"),
            ("init { " + "(" * 5000, "nested more than"),
            ("init { 1" + " + 1" * 5000 + " }", "chains more than"),
            ("int a[100000000]; init { skip }", "larger than"),
            ("chan c[300] = [1] of { bit }; init { skip }", "more than 255 channels"),
            (b"init\0", "not text"),
        ]:
            with self.subTest(complaint):
                self.assertIn(complaint, self.errors(text)[0]["message"])

    def test_the_preprocessor_agrees_with_the_c_compiler(self):
        self.save("m.pml", MACROS)
        subprocess.run(
            "gcc -std=gnu99 -E -x c m.pml -o expanded.pml".split(), cwd=self.folder, check=True, capture_output=True
        )
        ours, theirs = (self.ask("run", name) for name in ("m.pml", "expanded.pml"))
        self.assertEqual(ours["verdict"], "ok")
        self.assertEqual((ours["output"], ours["steps"]), (theirs["output"], theirs["steps"]))

    def test_defines_and_include_folders(self):
        self.save("inc/n.h", "#define M (N + FLAG)")
        self.assertEqual(
            self.check("#include <n.h>\ninit { assert(M != 3) }", "-DN=2", "-D", "FLAG", "-Iinc")["verdict"],
            "assertion",
        )


if __name__ == "__main__":
    unittest.main()
