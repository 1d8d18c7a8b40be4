"""Corners of the two languages that tests/cases leaves out."""
import random
import unittest

from harness import ProgramTest

# Each count is Spin's.
PROMELA = [
    ("select on a name with an underscore counts up", "init { byte my_var; select (my_var : 1 .. 3) }", 10),
    ("a label on a wide select is on its start", "init { byte i; L: select (i : 1 .. 34); i++; goto L }", 136),
    ("no separator after an inline call", "inline f() { skip } init { f() f() }", 4),
    ("a look at the first fields", "chan c = [1] of { byte, byte }; init { byte a; c!1,2; c?<a> }", 4),
    ("a named mtype in a plain one", "mtype:t = { a, b }; mtype m; init { m = a }", 3),
    (
        "a structure's channel passed to run",
        "typedef T { chan c = [0] of { byte } } T t; proctype p(T u) { u.c!1 } init { run p(t); t.c?1 }",
        5,
    ),
    ("a d_step that opens with else", "byte x; init { if :: x == 0 :: d_step { else -> assert(false) } fi }", 3),
    (
        "a label on for is on its loop",
        "byte i, x; init { skip; L: for (i : 1 .. 2) { x++ }; x = 0;"
        "select (i : 1 .. x); select (i : 1 .. 2); goto L }",
        18,
    ),
    ("select in an inline counts up", "byte x; inline f() { select (x : 0 .. 2) } init { f() }", 12),
    ("a stray end of comment", "init { /* a /* b */ */ skip }", 3),
    ("a structure's initialiser is ignored", "typedef T { byte f } init { T t = 5; assert(t.f == 0) }", 3),
    (
        "a hidden array as scratch space",
        "hidden byte h[2]; bit x; init { do :: d_step { h[x] = 1 - x; x = h[x] } :: d_step { h[1] = 7 } od }",
        2,
    ),
    ("a skip after printm is deleted", "byte x; init { if :: printm(x); skip; x = 1 fi }", 4),
    ("an inline before unless", "bit x; inline f() { do :: x = !x od } init { f() unless false }", 2),
    ("labelled braces before unless", "bit x; init { L: { do :: x = !x od } unless false }", 3),
    ("a hidden counter", "hidden int n; bit x; init { do :: n++; x = 1 - x od }", 4),
]

PROMELA_VERDICTS = [
    (
        "a remote reference means the first label of its name",
        "inline f() { skip; L: skip } active proctype p() { f(); end: false; f() } init { assert(!p@L) }",
        "assertion",
    ),
    (
        "or the one in the braces around it",
        "inline f() { skip; L: skip } active proctype p() { f(); L: assert(p@L) }",
        "ok",
    ),
    ("a repeated parameter is the first", "inline f(a, a) { assert(a == 1) } init { f(1, 2) }", "ok"),
    ("a trace left waiting", "chan c = [1] of { bit }; init { end: false } trace { c!1 }", "deadlock"),
    ("a trace that may wait", "chan c = [1] of { bit }; init { end: false } trace { end: c!1 }", "ok"),
    (
        "defaults do not overwrite an argument",
        "typedef T { byte a = 0 } proctype p(T u) { assert(u.a == 0) } init { T t; t.a = 5; run p(t) }",
        "assertion",
    ),
    (
        "a goto stays in its own inline call",
        "byte x; inline f() { skip; goto E; atomic { skip; E: x++ } } init { f(); f(); assert(false) }",
        "assertion",
    ),
    (
        "two options of a trace match",
        "chan c = [2] of { byte }; init { c!1; c!2 } trace { if :: c!1; c!2 :: c!0 :: c!_; c!3 fi }",
        "claim",
    ),
    ("or of a notrace", "chan c = [1] of { byte }; init { c!1 } notrace { if :: c!_; c!3 :: c!1 fi }", "claim"),
    ("or could, but do not", "chan c = [1] of { byte }; init { c!2 } trace { if :: c!_ :: c!1 :: else fi }", "ok"),
    (
        "an end label before braces and unless is not on their loop",
        "bit x; init { end: { do :: !x -> x = 1 od } unless false }",
        "deadlock",
    ),
    ("an escape waits for a for to start", "byte i; init { for (i : 1 .. 2) { skip } unless { !i; false } }", "ok"),
    (
        "a later option's escape comes first",
        "bit x; init { if :: x unless !x :: x unless { !x; assert(false) } fi }",
        "assertion",
    ),
    (
        "a message cuts an array of bits",
        "typedef T { bit b[2] } chan c = [1] of { T }; init { T t; t.b[0] = 2; c!t; c?t; assert(t.b[0]) }",
        "assertion",
    ),
    (
        "for over more than 255 messages",
        "typedef T { bit b } chan c = [300] of { T };"
        "init { T t; short n; for (n : 1 .. 257) { c!1 }; n = 0; for (t in c) { n++; assert(n <= 257) } }",
        "ok",
    ),
    ("no timeout before the start", "bit t = timeout; init { assert(!t) }", "ok"),
    ("a macro that goes on after a slash", "#define HALF 4 /\\\n 2\ninit { assert(HALF == 2) }", "ok"),
    ("an unsigned number in #if", "#if 1 > 0u\ninit { skip }\n#endif", "ok"),
    ("but not with a negative one", "#if -1 < 0u\n#endif\ninit { skip }", "rejected"),
    ("a lone bit in a message is a byte", "chan c = [1] of { bool }; init { c!2; c?0 }", "deadlock"),
    ("a priority out of range", "init { set_priority(_pid, 0) }", "runtime"),
    (
        "a bug beside an endless atomic",
        "int x; active proctype a() { atomic { do :: x++ od } } active proctype b() { assert(false) }",
        "assertion",
    ),
    (
        "a hidden value that outlasts its step",
        "hidden byte h; init { if :: h = 1 :: h = 2 fi; assert(h == 1) }",
        "assertion",
    ),
    (
        "a receive into a narrow variable",
        "bit f; chan c = [1] of { byte }; init { c!2; if :: c?f :: c?2 :: c?0 -> assert(false) fi }",
        "ok",
    ),
    ("a d_step that never ends", "bit x; init { d_step { do :: x = 1 - x od } }", "runtime"),
    ("an atomic that never ends", "byte x; init { atomic { do :: x++ od } }", "ok"),
    (
        "paths that join in an atomic",
        "byte i; bit b; init { atomic { for (i : 1 .. 60) { if :: b = 0 :: b = 1 fi } } }",
        "ok",
    ),
    ("a guard that cannot be evaluated", "byte a[2], i = 2; init { if :: a[i] :: true fi }", "runtime"),
    ("an initialiser that fails", "byte z, x = 1 / z; init { skip }", "runtime"),
    ("two options in a D_proctype", "active D_proctype p() { byte x; if :: x = 1 :: x = 2 fi }", "runtime"),
    (
        "two that receive one rendezvous",
        "chan c = [0] of { bit }; active D_proctype p() { if :: c?_ :: c?1 fi } init { c!1 }",
        "runtime",
    ),
    (
        "two of which one does",
        "chan c = [0] of { bit }; active D_proctype p() { if :: c?0 :: c?1 fi } init { c!1 }",
        "ok",
    ),
    ("enabled in a circle", "active [2] proctype p() { enabled(1 - _pid) }", "runtime"),
    ("more than 65,535 points", "int x; init { " + "x++; " * 70000 + "assert(x != 70000) }", "assertion"),
]

PAR_VERDICTS = [
    ("a bug beside a huge choice", "par { x = choose(0, 100000000000) } { assert F }", "assertion"),
    ("a bug far into a huge choice", "x = choose(0, 100000000000); assert x < 50000000000", "assertion"),
    ("a bug after many threads", "par-for (i in 1..200) { x = x + 1 }; assert x != 200", "assertion"),
    ("an empty choose", "x = choose(2, 1)", "runtime"),
    ("endless calls", "begin proc f is call f end; call f end", "runtime"),
    ("a fork in a call in atomic", "begin proc f is par { x = 1 } { x = 2 } end; atomic { call f } end", "runtime"),
    ("endless calls and forks", "begin proc f is par { call f } { call f } end; x = 1; call f end", "runtime"),
    (
        "endless calls after a silent choice",
        "begin proc f is call f end; nondet-for (i in 1..2) { call f } end",
        "runtime",
    ),
    ("a fork in atomic", "atomic { par { x = 1 } { x = 2 } }", "rejected"),
    ("the least number", "x = -9223372036854775808; x = x / -1", "runtime"),
    (
        "the last item is the largest number",
        "for (i in 9223372036854775806..9223372036854775807) { n = n + 1 }; assert n == 2",
        "ok",
    ),
    ("nondet-for takes an item that can move", "nondet-for (i in 1..3) { await n == 3 - i; n = n + 1 }", "ok"),
    (
        "atomic lasts through calls",
        "begin proc f is x = x + 1 end; par { atomic { call f; call f } } { assert x != 1 } end",
        "ok",
    ),
    (
        "atomic ends with each iteration",
        "par { for (i in 1..2) { atomic { x = x + 1 } } } { assert x != 1 }",
        "assertion",
    ),
    ("too many threads to hold", "par-for (i in 1..4000000000) { x = i }", "incomplete"),
]


def wrap(value):
    return (value + 2**31) % 2**32 - 2**31


def divide(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPERATORS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": divide,
    "%": lambda a, b: a - b * divide(a, b),
    "&": lambda a, b: a & b,
    "|": lambda a, b: a | b,
    "^": lambda a, b: a ^ b,
    "<": lambda a, b: a < b,
    "<=": lambda a, b: a <= b,
    ">": lambda a, b: a > b,
    ">=": lambda a, b: a >= b,
    "==": lambda a, b: a == b,
    "!=": lambda a, b: a != b,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
}
VARIABLES = {"byte b0": 0, "byte b1": 1, "byte b254": 254, "byte b255": 255, "short s": -300, "int i": 2147483647}


def random_expression(generator, depth):
    """A text and its value."""
    if depth == 0 or generator.random() < 0.15:
        declaration, value = generator.choice(list(VARIABLES.items()))
        number = generator.choice([0, 1, 2, 254, 255, 256, -1])
        return generator.choice([(declaration.split()[1], value), (f"({number})", number)])
    (left, a), (right, b) = (random_expression(generator, depth - 1) for _ in range(2))
    symbol = generator.choice([symbol for symbol in OPERATORS if b or symbol not in "/%"])
    text, value = f"({left} {symbol} {right})", wrap(OPERATORS[symbol](a, b))
    return generator.choice(
        [(text, value)] * 4
        + [(f"(!{text})", int(not value)), (f"(~{text})", ~value), (f"({text} -> {left} : {right})", a if value else b)]
    )


class Semantics(ProgramTest):
    def test_counts(self):
        for title, text, states in PROMELA:
            with self.subTest(title):
                answer = self.check(text, "--no-reduce")
                self.assertEqual((answer["verdict"], answer["states"]), ("ok", states))

    def test_verdicts(self):
        for name, cases in (("m.pml", PROMELA_VERDICTS), ("m.par", PAR_VERDICTS)):
            for title, text, verdict in cases:
                with self.subTest(title):
                    self.assertEqual(self.check(text, name=name)["verdict"], verdict)

    def test_a_deterministic_block_is_not_lost_with_a_body_that_takes_no_step(self):
        for text, words in [("for (i in 1..2) { deterministic { $ } assert (i == 1) }", []),
                            ("par-for (i in 1..2) { deterministic { $ } assert (i == 1) }", []),
                            ("par { deterministic { $ } assert (x == 0) } { x = 1 }", ["--sequential"])]:
            with self.subTest(text):
                empty, mended = (self.check(text.replace("$", body), *words, name="m.par")
                                 for body in ("skip", "assert true"))
                self.assertIn("cannot be checked", empty["errors"][0]["message"])
                self.assertEqual(mended["verdict"], "nondeterministic")

    def test_run_is_refused_in_the_target_of_a_statement(self):
        for statement in ("get_priority(run p()) = 3", "p[run p()]:c!1"):
            answer = self.check(f"proctype p() {{ chan c = [1] of {{ bit }}; c?1 }} init {{ {statement} }}")
            self.assertIn("'run' cannot be used here", answer["errors"][0]["message"])

    def test_a_hidden_variable_that_must_be_kept_draws_a_warning(self):
        self.assertIn(
            "is kept in the state", self.check("hidden byte h; init { h = 1; assert(h) }")["warnings"][0]["message"]
        )

    def test_what_means_less_than_it_seems_draws_a_warning(self):
        twice = "inline f() { byte v; L: v++ } active proctype p() { $; f(); f() }"
        for name, text, warning in [
            ("m.pml", twice.replace("$", "skip") + " init { p@L || true }", "this means only the first"),
            ("m.pml", twice.replace("$", "goto L"), "2 labels 'L', and this means only the last"),
            ("m.pml", twice.replace("$", "skip") + " init { p:v < 9 }", "several variables 'v'"),
            ("m.pml", "inline f() { L: skip } active proctype p() { f(); !p@L }", "true only after a goto"),
            ("m.pml", "active proctype p() { if :: L: skip fi; !p@L }", "true only after a goto"),
            ("m.pml", "active proctype p() { !p@L unless { L: false } }", "true only after a goto"),
            ("m.pml", "active proctype p() { d_step { !p@L; L: skip } }", "is never true"),
            ("m.pml", "bit x; init { skip } never { !x; x; end: x }", "has ended, which is a violation"),
            ("m.pml", "init { skip } never { do :: atomic { true; accept: true } od }", "passes in one move"),
            ("m.pml", "#ifdef A || B\n#endif\ninit { skip }", "#ifdef ignores the rest"),
            ("m.pml", "#if 1\n#else if B\n#endif\ninit { skip }", "#else ignores the rest"),
            ("m.par", "lock m[0]; unlock m [1]", "as in 'semaphore m[4] = 1'"),
        ]:
            with self.subTest(text):
                warnings = self.check(text, name=name)["warnings"]
                self.assertEqual([warning in given["message"] for given in warnings], [True], warnings)

    def test_random_expressions_have_their_c_values(self):
        generator = random.Random(1)
        cases = [random_expression(generator, generator.randint(1, 4)) for _ in range(3000)]
        declarations = "".join(f"{declaration} = {value}; " for declaration, value in VARIABLES.items())
        body = "".join(f'printf("%d\\n", {text});\n' for text, _ in cases)
        printed = self.ask("run", self.save("m.pml", f"{declarations} init {{ {body} }}"))["output"].split()
        self.assertEqual(list(zip((text for text, _ in cases), map(int, printed))), cases)


if __name__ == "__main__":
    unittest.main()
