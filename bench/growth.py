#!/usr/bin/env python3
"""Grows programs along one dimension at a time, and measures how each verb's time and memory grow with them.

usage: growth.py [--all] [--quick] [--print SIZE [--failing]] [PATTERN...]

Each program is run at a usual size, at 10 times that and at 100 times. A PATTERN such as 'labels', '*.par' or
'labels/slice' picks programs and verbs. --quick stops at 10 times. --all prints every measurement; --print writes the
chosen program into the current folder instead. Times are CPU times, and each run is stopped after GROWTH_SECONDS of
them. It needs GNU time and prlimit.
"""
import argparse
import fnmatch
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

UNWEAVE = os.path.abspath(os.environ.get("UNWEAVE", Path(__file__).resolve().parents[1] / "build/unweave"))
MOST_SECONDS = int(os.environ.get("GROWTH_SECONDS", 20))
MOST_BYTES = 2 << 30
NOISE = 0.01  # seconds; a shorter time counts as this one
FACTORS = (1, 10, 100)


def many(n: int, piece: str, separator: str = "\n") -> str:
    """`piece` n times, with $ for its number and @ for the next."""
    return separator.join(piece.replace("$", str(i)).replace("@", str(i + 1)) for i in range(n))


def promela(body: str, before: str = "", after: str = "") -> str:
    return f"int x;\n{before}\nactive proctype main() {{\n{body}\nassert(x HOLDS)\n}}\n{after}\n"


def par(body: str) -> str:
    return f"par {{\n{body}\n}} {{ other = 1 }};\nassert x HOLDS\n"


def par_block(declarations: str, body: str, removals: str = "") -> str:
    return par(f"begin\n{declarations}\n{body}\n{removals}\nend")


# By name: the usual size, and the text for a size. HOLDS ends a comparison that is true, or false for a trail.
PROGRAMS: dict[str, tuple[int, Callable[[int], str]]] = {
    "statements.pml": (300, lambda n: promela(many(n, "x = (x + $) % 7;"))),
    "line.pml": (300, lambda n: promela(many(n, "x = (x + $) % 7;", " "))),
    "comments.pml": (3000, lambda n: promela(many(n, "/* é $ */ // x = $"))),
    "globals.pml": (300, lambda n: promela("d_step {" + many(n, "x = v$; v$ = 1;") + "}", many(n, "byte v$;"))),
    "locals.pml": (300, lambda n: promela(many(n, "byte v$;") + "d_step {" + many(n, "x = v$; v$ = 1;") + "}")),
    "fields.pml": (300, lambda n: promela("d_step {" + many(n, "x = r.f$;") + "}",
                                          "typedef R {" + many(n, "byte f$;") + "}\nR r;")),
    "array.pml": (3000, lambda n: promela("a[x] = 1; x = a[1];", f"byte a[{n}] = {{{many(n, '1', ',')}}};")),
    "labels.pml": (300, lambda n: promela(many(n, "L$: x = (x + $) % 7; goto L@;") + f"L{n}:")),
    "jumps.pml": (300, lambda n: promela(many(n, "if :: x == -1 -> goto L$ :: else fi;") + many(n, "L$: goto L@;")
                                         + f"L{n}:")),
    "choices.pml": (300, lambda n: promela(many(n, "if :: x < $ -> x = x + 1 :: else -> x = 0 fi;"))),
    "loops.pml": (100, lambda n: promela(many(n, "for (i : 1 .. 2) { x = x + i };"), "byte i;")),
    "options.pml": (300, lambda n: promela("if " + many(n, ":: x == $ -> x = x + 1") + " fi;")),
    "open-options.pml": (300, lambda n: promela("if " + many(n, ":: x = $") + " fi;")),
    "atomic.pml": (300, lambda n: promela("atomic {" + many(n, "x = (x + $) % 7;") + "}")),
    "escapes.pml": (100, lambda n: promela(many(n, "{ x = 1; x = 2 } unless { x == -$ - 1 };"))),
    "assertions.pml": (300, lambda n: promela(many(n, "x = $; assert(x == $);"))),
    "prints.pml": (300, lambda n: promela(many(n, 'printf("line $: %d\\n", x);'))),
    "operators.pml": (35, lambda n: promela("x = " + many(n, "x", " + ") + ";")),
    "nesting.pml": (9, lambda n: promela(many(n, "if :: x == $ -> x = x + 1;") + many(n, ":: else fi;"))),
    "proctypes.pml": (100, lambda n: promela("if :: x == -1 ->" + many(n, "run p$();") + ":: else fi;",
                                             many(n, "proctype p$() { L: x = $; goto L }"))),
    "processes.pml": (2, lambda n: promela(f"x == {n};", f"active [{n}] proctype p() {{ x == _pid -> x++ }}")),
    "macros.pml": (300, lambda n: promela(many(n, "M$(x);"), many(n, "#define M$(v) v = (v + $) % 7"))),
    "conditionals.pml": (300, lambda n: promela(many(n, "#if $ % 2\nx = $;\n#else\nx++;\n#endif") + "\n")),
    "inlines.pml": (300, lambda n: promela(many(n, "f$(x);"), many(n, "inline f$(v) { v = (v + $) % 7 }"))),
    "calls.pml": (100, lambda n: promela(many(n, "f();"),
                                         "inline f() { x++; L: if :: x > 6 -> x = 0; goto L :: else fi }")),
    "includes.pml": (30, lambda n: promela(many(n, '#include "part$.h"') + "\n")),
    "mtypes.pml": (2, lambda n: promela(many(n, "m = m$; x = m;"), many(n, "mtype = { m$ };") + "mtype m;")),
    "channels.pml": (2, lambda n: promela(many(n, "c$!$; c$?x;"), many(n, "chan c$ = [1] of { int };"))),
    "messages.pml": (100, lambda n: promela(many(n, "c?x;"), "chan c = [1] of { int };",
                                            "active proctype sender() {" + many(n, "c!$;") + "}")),
    "formulas.pml": (10, lambda n: promela("x = 1; x = 2;", after=many(n, "ltl f$ { [] (x != -@) }"))),
    "warnings.pml": (300, lambda n: promela(many(n, '#define W $\nprintf("%d");'))),
    "errors.pml": (300, lambda n: promela(many(n, "w$ = 1;"), many(n, "byte v$;"))),
    "steps.pml": (1000, lambda n: promela(f"do :: x < {n} -> x++ :: else -> break od;")),
    "statements.par": (300, lambda n: par(many(n, "x = (x + $) % 7;"))),
    "line.par": (300, lambda n: par(many(n, "x = (x + $) % 7;", " "))),
    "globals.par": (30, lambda n: par("atomic {" + many(n, "v$ = 1; x = v$;") + "}")),
    "locals.par": (30, lambda n: par_block(many(n, "var v$ = $;"), "x = v0", many(n, "remove var v$ = 0;"))),
    "blocks.par": (100, lambda n: par(many(n, "begin var v = $; x = v end;"))),
    "choices.par": (300, lambda n: par(many(n, "if x < $ then x = x + 1 else x = 0 end;"))),
    "loops.par": (100, lambda n: par(many(n, "for (i in 1..2) { x = x + i };"))),
    "procedures.par": (100, lambda n: par_block(many(n, "proc p$(a) is x = a end;"), many(n, "call p$($);"))),
    "forks.par": (100, lambda n: par(many(n, "par { x = $ } { y = $ };"))),
    "operators.par": (35, lambda n: par("x = " + many(n, "x", " + "))),
    "nesting.par": (9, lambda n: par(many(n, "if x == $ then x = x + 1;") + many(n, "end;"))),
    "recursion.par": (19, lambda n: par_block("proc p(a) is if a > 0 then x = a; call p(a - 1) end end;",
                                              f"call p({n})")),
    "warnings.par": (30, lambda n: par(many(n, "x = v$;"))),
    "errors.par": (300, lambda n: par(many(n, "x = $;") + many(n, "call p$;"))),
    "steps.par": (1000, lambda n: par(f"while x < {n} do x = x + 1 end")),
    "steps.pv": (300, lambda n: many(n, "Pa.Va", ".") + " | Pb.Vb"),
    "resources.pv": (30, lambda n: many(n, "#sem r$ 2") + "\n" + many(n, "Pr$.Vr$", ".") + " | Pb.Vb"),
    "branches.pv": (300, lambda n: "(" + many(n, "Pa.Va", " + ") + ") | Pb.Vb"),
    "forks.pv": (10, lambda n: many(n, "(Pa.Va | Pb.Vb)", ".")),
    "nesting.pv": (9, lambda n: many(n, "Pr$.(") + "1" + many(n, ")") + " | Pb.Vb"),
}

ONE_RUN = ["--seed", "1"]
ON_PROGRAMS = {
    "check": ["check", "--threads", "1", *ONE_RUN],
    "unreduced": ["check", "--threads", "1", "--no-reduce", *ONE_RUN],
    "run": ["run", *ONE_RUN],
    "test": ["test", "--threads", "1", "--runs", "2", *ONE_RUN],
    "slice": ["slice"],
    "traces": ["traces", "--count"],
    "ndseq": ["ndseq", "--runs", "2", *ONE_RUN],
    "record": ["run", "--trail", "failed.uwt", *ONE_RUN],
}
ON_TRAILS = {verb: [verb] for verb in ("annotate", "invert", "reverse", "explain", "debug")}
DEBUGGER_COMMANDS = "continue\nreverse-step\nbacktrace\nreverse-continue\nnext\nlist\ncontinue\n"


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    status: int


def write_program(folder: Path, name: str, size: int, fails: bool) -> None:
    (folder / name).write_text(PROGRAMS[name][1](size).replace("HOLDS", "< 0" if fails else ">= 0"))
    if name == "includes.pml":
        for i in range(size):
            (folder / f"part{i}.h").write_text(f"x = (x + {i}) % 7;\n")


def measure(folder: Path, words: list[str]) -> Cost:
    """GNU time stands in between because a child's peak memory starts as its parent's."""
    capped = ["prlimit", f"--cpu={MOST_SECONDS}", f"--as={MOST_BYTES}", UNWEAVE, *words]
    with subprocess.Popen(["time", "-o", "peak", "-f", "%M", *capped], cwd=folder, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        assert child.stdin
        if words[0] == "debug":
            child.stdin.write(DEBUGGER_COMMANDS)
        child.stdin.close()
        _, status, usage = os.wait4(child.pid, 0)
    peak = int((folder / "peak").read_text().split()[-1]) / 1024
    return Cost(usage.ru_utime + usage.ru_stime, peak, os.waitstatus_to_exitcode(status))


def verbs_for(name: str) -> list[str]:
    if name.startswith("errors."):
        return ["check"]
    if name == "jumps.pml":  # So many that cross are past the slicer's limit.
        return [verb for verb in verbs_for("any.pml") if verb != "slice"]
    left_out = {"pml": ["ndseq"], "par": [], "pv": ["ndseq", "slice", "annotate", "invert", "explain"]}
    return [verb for verb in (*ON_PROGRAMS, *ON_TRAILS) if verb not in left_out[name.split(".")[1]]]


def costs(name: str, verbs: list[str], factors: tuple[int, ...]) -> dict[str, list[Cost]]:
    found: dict[str, list[Cost]] = {verb: [] for verb in verbs}
    for factor in factors:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_program(folder, name, PROGRAMS[name][0] * factor, fails=False)
            for verb in verbs:
                if verb in ON_PROGRAMS and verb != "record":
                    found[verb].append(measure(folder, [*ON_PROGRAMS[verb], name]))
            write_program(folder, name, PROGRAMS[name][0] * factor, fails=True)
            if any(verb == "record" or verb in ON_TRAILS for verb in verbs):
                found.get("record", []).append(measure(folder, [*ON_PROGRAMS["record"], name]))
            for verb in verbs:
                if verb in ON_TRAILS:
                    found[verb].append(measure(folder, [*ON_TRAILS[verb], "failed.uwt"]))
    return found


def growth(before: Cost, after: Cost) -> tuple[float, float]:
    return max(after.seconds, NOISE) / max(before.seconds, NOISE), after.megabytes / before.megabytes


def chosen(patterns: list[str]) -> Iterator[tuple[str, list[str]]]:
    for name in PROGRAMS:
        spellings = (name, name.split(".")[0])
        verbs = [verb for verb in verbs_for(name) if any(
            fnmatch.fnmatch(f"{spelling}/{verb}", pattern if "/" in pattern else f"{pattern}/*")
            for spelling in spellings for pattern in patterns)]
        if verbs:
            yield name, verbs


def print_summary(name: str, found: dict[str, list[Cost]]) -> None:
    """The dearest verb at the largest size, and the steepest growth over each factor of 10."""
    slowest = max(found, key=lambda verb: found[verb][-1].seconds)
    cells = [name, f"{PROGRAMS[name][0]:,}", f"{found[slowest][-1].seconds:.2f} s (`{slowest}`)",
             f"{max(sizes[-1].megabytes for sizes in found.values()):.0f} MB"]
    for step in range(len(found[slowest]) - 1):
        times, memories = zip(*(growth(sizes[step], sizes[step + 1]) for sizes in found.values()))
        cells.append(f"{max(times):.0f}x, {max(memories):.0f}x")
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--print", type=int, dest="size")
    parser.add_argument("--failing", action="store_true")
    options = parser.parse_args()
    if options.size:
        for name, _ in chosen(options.patterns):
            write_program(Path.cwd(), name, options.size, options.failing)
        return
    factors = FACTORS[:2] if options.quick else FACTORS
    if not options.all:
        steps = (f"Time and memory, {before} to {after} |" for before, after in zip(factors, factors[1:]))
        print(f"| Program | Usual size | Slowest at {factors[-1]} times | Most memory |", *steps)
        print("|---|" + "--:|" * (len(factors) + 2))
    unfinished = []
    for name, verbs in chosen(options.patterns):
        found = costs(name, verbs, factors)
        for verb, sizes in found.items():
            if any(cost.status not in ((2,) if name.startswith("errors.") else (0, 1)) for cost in sizes):
                unfinished.append(f"{name}/{verb}")
            if options.all:
                print(f"{name + '/' + verb:28}", *(f"{c.seconds:7.3f} s {c.megabytes:5.0f} MB" for c in sizes),
                      " x{:.0f} x{:.0f}".format(*growth(*sizes[-2:])), " exit", sizes[-1].status, flush=True)
        if not options.all:
            print_summary(name, found)
    if unfinished:
        sys.exit("refused, incomplete or stopped: " + " ".join(unfinished))


if __name__ == "__main__":
    main()
