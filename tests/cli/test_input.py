"""Reading programs: errors, encodings and the preprocessor."""
import subprocess
import unittest

from harness import STATUS, ProgramTest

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
    "m.pml": "#define N 2\n#define ADD(v, k) \\\n  v = v + k\nbyte x; /* café “x” */\nactive [N] proctype p() {\n"
             '\tADD(x, 1) // one\n\tprintf("é%d\\n", x)\n\tassert(x < N)\n}\n',
    "m.par": '// café “x”\npar { x = x + 1 }\n    { x = x + 1 };\nprint "é", x;\nassert x < 2\n',
    "m.pv": "// café “x”\n#sem a 1\nPa . Pb . Vb . Va\n  | Pb . Pa . Va . Vb\n",
}
SPELLINGS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "a mark on each line": lambda text: text.replace("\n", "\n\ufeff").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "big-endian UTF-16": lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
    "big-endian UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "Latin-1 with no-break spaces": lambda text: text.replace(" ", "\u00a0").encode("latin-1", "replace"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR CR LF": lambda text: text.replace("\n", "\r\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Ctrl-Z": lambda text: text.encode() + b"\x1a",
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "hair spaces": lambda text: text.replace(" ", "\u200a").encode(),
    "zero-width spaces": lambda text: "\u200b".join(text).encode(),
    "soft hyphens": lambda text: "\u00ad".join(text).encode("cp1252"),
    "no last newline": lambda text: text.rstrip().encode(),
}
ODD_NAMES = ["a b", "it's \"so\"", "two\nlines", "-dash", "caf\udce9", "日本語", "$(x) `y` *;", "%s%n\\", "w" * 251]
# What a PDF gives, and the words that must name it.
PASTED = [
    ("m.pml", "init { printf(“hi”) }", "“ is a curly quote"),
    ("m.pml", "init { printf(“hi”) }".encode("cp1252"), "“ is a curly quote"),
    ("m.pml", 'init { printf("hi”) }', "” is a curly quote"),
    ("m.pml", "init { byte c = ‘a’ }", "‘ is a curly quote"),
    ("m.pml", "#include “a.h”", "“ is a curly quote"),
    ("m.pml", '#include "a.h”', "” is a curly quote"),
    ("m.pml", "#define SAY(s) printf(s)\ninit { SAY(“a, b”) }", "“ is a curly quote"),
    ("m.pml", "inline say(s) { printf(s) }\ninit { say(“a, b”) }", "“ is a curly quote"),
    ("m.pml", "#if 2 – 1\n#endif", "– is a typeset dash"),
    ("m.pml", "init { 1 −> skip }", "− is a typeset dash"),
    ("m.pml", "init { if :: skip ﬁ }", "ﬁ is a typeset ligature; type a plain 'fi'"),
    ("m.pml", "#deﬁne N 1", "ﬁ is a typeset ligature"),
    ("m.pml", "byte config; init { conﬁg++ }", "ﬁ is a typeset ligature"),
    ("m.pml", "init { assert(1 ≤ 2) }", "type a plain '<='"),
    ("m.pml", "init { skip； skip }", "full-width character; type a plain ';'"),
    ("m.pml", "byte größe; init { skip }", "'größe' has the letter ö"),
    ("m.pml", "init { skip • }", "'•' (U+2022)"),
    ("m.par", "print “hi”", "“ is a curly quote"),
    ("m.par", "deterministic { x = 1 } assert (x == x’)", "’ is a curly quote"),
    ("m.pv", "Pa.Va ∣ Pb.Vb", "type a plain '|'"),
]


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

    def test_pasted_characters_are_named(self):
        for name, text, words in PASTED:
            with self.subTest(text):
                self.assertIn(words, self.errors(text, name)[0]["message"])

    def test_pasted_characters_are_named_in_options(self):
        for name, text, option, words in [
            ("m.pml", "byte x; init { x++ }", ["--ltl", "‘[] x’"], "‘ is a curly quote"),
            ("m.pml", "byte x; init { x++ }", ["--ltl", "□ (x → x)"], "type a plain '[]'"),
            ("m.par", "x = 1", ["--ltl", "[] (x –> x)"], "– is a typeset dash"),
            ("m.pml", "init { printf(S) }", ["-DS=“hi”"], "“ is a curly quote"),
        ]:
            with self.subTest(option):
                self.assertIn(words, self.ask("check", self.save(name, text), *option)["errors"][0]["message"])

    def results(self, name):
        """All that is said of a program that fails, but for what differs from run to run."""
        answers = [self.ask("check", name, "--threads", "1", "--seed", "1", "--no-reduce", "--trail", "t.uwt"),
                   self.ask("run", "t.uwt")]
        texts = [] if name.endswith(".pv") else [self.call("slice", name).stdout]
        self.assertNotIn(answers[0]["verdict"], STATUS)
        return [{key: answer[key] for key in answer if key not in ("seconds", "memory")} for answer in answers], texts

    def test_spellings_change_nothing(self):
        outer = self.save("outer.pml", '#include "m.pml"')
        for name, main in [*zip(SAMPLES, SAMPLES), ("m.pml", outer)]:
            self.save(name, SAMPLES[name])
            clean = self.results(main)
            for title, spell in SPELLINGS.items():
                with self.subTest(title, main=main):
                    self.save(name, spell(SAMPLES[name]))
                    self.assertEqual(self.results(main), clean)

    def test_odd_names_of_files_and_folders(self):
        for odd in ODD_NAMES:
            with self.subTest(odd):
                self.save(f"{odd}/lib/n.h", "#define N 2")
                self.save(f"{odd}/a.h", SAMPLES["m.pml"].replace("#define N 2", "#include <n.h>"))
                path = "./" + self.save(f"{odd}/{odd}.pml", '#include "a.h"\ninit { printf(__FILE__) }')
                answer = self.ask("check", path, f"-I./{odd}/lib")
                self.assertEqual((answer["verdict"], answer["failure"]["line"]), ("assertion", 8))
                self.assertEqual(self.ask("run", f"./{odd}.uwt")["steps"], answer["steps"])
                sliced = self.call("slice", path, f"-I./{odd}/lib", "--at", "2").stdout
                self.assertEqual(self.check(sliced)["verdict"], "ok")

    def test_a_zero_byte_is_placed(self):
        self.assertIn("not text: line 2, column 3", self.errors(b"init {\n  \0 }")[0]["message"])

    def test_includes_as_people_write_them(self):
        self.save("lib/a.h", "#pragma once\nbyte x;")
        self.save("it's.h", "byte y;")
        text = '#include "lib/a.h"\n#include "./lib/a.h"\n#include "lib\\a.h"\n#include <it\'s.h>\n'
        self.assertEqual(self.check(text + "init { assert(x + y) }", "-I.")["verdict"], "assertion")

    def test_a_repeated_warning_hides_no_other(self):
        text = 'inline f() { printf("%d") }\ninit { ' + "f(); " * 30 + "\n  pc_value(0) }"
        self.assertEqual([warning["line"] for warning in self.check(text)["warnings"]], [1, 3])

    def test_pc_value_warns_in_properties_too(self):
        for claim in "ltl { [] (pc_value(0) != 99) }", "never { do :: pc_value(0) == 99 -> break :: else od }":
            self.assertIn("not Spin's", self.check("init { skip }\n" + claim)["warnings"][0]["message"])

    def test_the_preprocessor_agrees_with_the_c_compiler(self):
        self.save("m.pml", MACROS)
        subprocess.run(
            "gcc -std=gnu99 -E -x c m.pml -o expanded.pml".split(), cwd=self.folder, check=True, capture_output=True
        )
        ours, theirs = (self.ask("run", name) for name in ("m.pml", "expanded.pml"))
        self.assertEqual(ours["verdict"], "ok")
        self.assertEqual((ours["output"], ours["steps"]), (theirs["output"], theirs["steps"]))

    def test_a_number_that_c_would_make_unsigned_is_refused(self):
        text = "#if $ > 0\ninit { assert(false) }\n#else\ninit { skip }\n#endif"
        self.assertEqual(self.check(text.replace("$", "0x7fffffffffffffff"))["verdict"], "assertion")
        self.assertIn("too large", self.errors(text.replace("$", "0x8000000000000000"))[0]["message"])

    def test_defines_and_include_folders(self):
        self.save("inc/n.h", "#define M (N + FLAG)")
        self.assertEqual(
            self.check("#include <n.h>\ninit { assert(M != 3) }", "-DN=2", "-D", "FLAG", "-Iinc")["verdict"],
            "assertion",
        )


if __name__ == "__main__":
    unittest.main()
