"""What the sweep runs: every verb, on inputs that are small, so that every call can be made to fail."""
import json
import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from typing import Any

INPUTS = {
    "race.pml": """#include "race.h"
byte n;
inline add() { t = n; n = t + STEP }
active [2] proctype p() { byte t; add(); printf("%d\\n", n); assert(n == t + 1) }
""",
    "race.h": "#define STEP 1\n",
    "mail.pml": """mtype = { hi }; typedef pair { byte a[2] }; pair v; chan c = [1] of { mtype, byte };
proctype q(chan from) { from?hi, v.a[0]; if :: v.a[0] > 1 -> skip :: else fi }
init { run q(c); atomic { c!hi, 1 } }
""",
    "live.pml": """bit a, b;
active proctype p() { do :: a = 1; b; a = 0 od }
active proctype q() { do :: a -> b = 1 :: skip od }
ltl bounded { [] (b -> [] b) }
ltl served { [] (a -> <> b) }
""",
    "never.pml": "bit a;\nactive proctype p() { do :: a = 1; progress: a = 0 od }\nnever { accept: do :: !a od }\n",
    "wide.pml": "byte a, b;\nactive proctype p() { do :: a < 60 -> a++ :: b < 60 -> b++ :: break od }\n",
    "vast.pml": "int a, b;\nactive proctype p() { do :: a++ :: b++ od }\n",
    "wrong.pml": "#define X (1 +)\nactive proctype p() { y = X }\n",
    "race.par": """begin proc add() is begin var t = n; n = t + 1 end end; par { call add() } { call add() } end;
print "n", n;
assert n == 2
""",
    "sum.par": "deterministic { par-for (i in 1..2) { sum = sum + i; } } assert (sum == sum');\n",
    "last.par": "deterministic { par-for (i in 1..2) { last = i; } } assert (last == last');\n",
    "lost.par": "par-for (i in 1..2) { begin var t = n; n = t + i end }\n",
    "cross.pv": "Pa.Pb.Vb.Va | Pb.Pa.Va.Vb\n",
    "loop.pv": "(Pa.Va)* | Pa.Va\n",
}

# Inputs that the program makes, without faults.
PREPARATIONS = {
    "pml.uwt": "check race.pml --trail pml.uwt",
    "par.uwt": "check race.par --trail par.uwt",
    "lasso.uwt": "check live.pml --property ltl:served --trail lasso.uwt",
    "saved": "check wide.pml --no-reduce --threads 1 --timeout 0.0001 --checkpoint saved",
}

Request = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Scenario:
    line: str
    typed: str = ""  # standard input
    requests: tuple[Request, ...] = ()  # to the server that it starts
    copies: tuple[str, ...] = ()  # inputs that it changes

    @cached_property
    def words(self) -> list[str]:
        """@NAME is an input."""
        return [word.replace("@", "../inputs/") for word in shlex.split(self.line)]

    @cached_property
    def outputs(self) -> list[str]:
        """The files that it names. An older one lies at each."""
        return [word for word in self.words if re.fullmatch(r"[a-z]+\.[a-z]+", word)]


def framed(*requests: Request) -> str:
    texts = [json.dumps({"seq": seq, "type": "request", "command": name, "arguments": arguments})
             for seq, (name, arguments) in enumerate(requests, 1)]
    return "".join(f"Content-Length: {len(text)}\r\n\r\n{text}" for text in texts)


IN_BOTH_FORMS = [
    "check @race.pml --threads 1 -DUNUSED",
    "check @mail.pml --threads 1",
    "check @wrong.pml",
    "check @race.par --threads 1",
    "check @lost.par --threads 1 --outcomes",
    "check @cross.pv --threads 1",
    "check @live.pml --threads 1",
    "check @last.par --threads 1",
    "check @race.pml --threads 1 --store bitstate --memory 2M",
    "check @vast.pml --threads 2 --no-reduce --timeout 0.001 --checkpoint new",
    "check @mail.pml --unknown",
    "check @cross.pv @wrong.pml @mail.pml --threads 1 --junit out.xml --sarif out.sarif",
    "run @race.pml --seed 1 --trail out.uwt",
    "run @race.par --seed 1 --log --mode annotated",
    "run @cross.pv --seed 1 --schedule '0.1 0.2'",
    "run @lasso.uwt",
    "explain @pml.uwt --trail short.uwt --twin twin.uwt",
    "explain @par.uwt",
    "annotate @par.uwt --paths --copies --store",
    "invert @pml.uwt",
    "reverse @par.uwt --steps 2 --store",
    "slice @race.pml --dot out.dot",
    "slice @race.par --at 2 --why 1",
    "test @race.pml --seed 1 --threads 1 --runs 20 --coverage",
    "test @lost.par --seed 1 --threads 1 --runs 3 --outcomes --dot out.dot",
    "traces @cross.pv --list --matrices --svg out.svg --axes 0.1,0.2",
    "traces @lost.par --list",
    "traces @loop.pv --automaton --dot out.dot --program out.pml",
    "ndseq @lost.par --observe n --seed 1",
    "ndseq @par.uwt",
    "view @par.uwt --svg out.svg",
]

IN_ONE_FORM = [
    "--help",
    "check @mail.pml --threads 3 --no-reduce --json",
    "check @race.pml --threads 3 --no-reduce --store tree --engine interpreter --json",
    "check @mail.pml --threads 2 --engine native --store packed --json",
    "check @mail.pml --threads 2 --store hashcompact --memory 2M --json",
    "check @race.pml --threads 1 --swarm --seed 1 --memory 2M --json",
    "check @live.pml --threads 2 --fair --ltl '[] (a -> <> b)' --json",
    "check @never.pml --threads 1 --json",
    "check @sum.par --threads 1 --json",
    "check @race.pml --threads 1 --html out.html --svg out.svg",
    "check @mail.pml --threads 1 --html out.html --json",
    "explain @lasso.uwt --json",
    "explain @par.uwt --html out.html",
    "annotate @mail.pml",
    "slice @live.pml --property ltl:served",
    "slice @mail.pml --var v --forward",
    "test @cross.pv --seed 1 --threads 1 --runs 20 --svg out.svg --json",
    "test @mail.pml --seed 1 --threads 2 --runs 4 --json",
    "test @last.par --seed 1 --threads 1 --runs 20 --json",
    "traces @race.pml --json",
    "traces @loop.pv --unroll 2 --count",
    "ndseq @lost.par --method dynamic --runs 5 --seed 1 --json",
    "ndseq @sum.par --method static --json",
    "view @cross.pv --seed 1 --html out.html",
    "spin -run @race.pml",
    "spin -run -a -ltl bounded @live.pml",
    "spin -n1 -p -g -l -s -r @mail.pml",
    "spin -p -k @pml.uwt @race.pml",
    "spin -f '[] a' -a @live.pml",
]

SCENARIOS = [
    *(Scenario(line + form) for line in IN_BOTH_FORMS for form in ("", " --json")),
    *map(Scenario, IN_ONE_FORM),
    Scenario("check @wide.pml --threads 2 --no-reduce --checkpoint saved --resume --json", copies=("saved",)),
    Scenario("debug @pml.uwt", "break 4\nwatch n\ndisplay n\ngoto end\nwhy\nexplain\nreverse-continue\ninfo threads\n"
             "history n\nlist\ntrace\nrollback 0\nredo 0\nmoves\nset n = 3\nstep\nsave all out.uwt\n"
             "reload ../inputs/race.pml\n"),
    Scenario("debug @lost.par --seed 1", "continue\nview sequential\nview parallel\nreverse-step 2\nbacktrace all\n"
             "info locals\nannotate\ninvert\ninfo store\nprint n + 1\nforget\nfinish\n"),
    Scenario("debug @race.pml --follow @pml.uwt --seed 1", "continue\n"),
    Scenario("dap", framed(
        ("initialize", {}),
        ("launch", {"program": "../inputs/race.pml", "seed": 1, "defines": ["UNUSED"], "stopOnEntry": False}),
        ("setBreakpoints", {"source": {"path": "../inputs/race.pml"}, "breakpoints": [{"line": 4}]}),
        ("configurationDone", {}), ("threads", {}), ("stackTrace", {"threadId": 1}), ("scopes", {"frameId": 1}),
        ("variables", {"variablesReference": 2}), ("next", {"threadId": 1}), ("stepBack", {"threadId": 1}),
        ("evaluate", {"expression": "n + 1"}), ("evaluate", {"expression": "info globals", "context": "repl"}),
        ("continue", {}))),
    Scenario("view @race.par --seed 1 --no-open --json", requests=(
        ("overview", {}), ("go", {"motion": "continue"}), ("outline", {}), ("chart", {"count": 9}),
        ("value", {"expression": "n"}), ("annotation", {}), ("breakpoint", {"file": "race.par", "line": 2}),
        ("preview", {"step": 1, "backward": True}), ("writer", {"place": "n"}), ("export", {"kind": "uwt"}))),
    Scenario("view @par.uwt --no-open --json", requests=(
        ("check", {}), ("explain", {}), ("slice", {"line": 3}), ("traces", {}), ("ndseq", {}))),
]
