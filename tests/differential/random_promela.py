#!/usr/bin/env python3
"""Writes a random Promela model. The same seed always gives the same model.

usage: random_promela.py SEED

Each model turns on a random few features, so that rare pairs of them meet. Values stay small, so the
state spaces do. It keeps clear of the constructs on which Spin is known to be wrong (docs/promela.md).
"""
import random
import sys
from dataclasses import dataclass, replace

FEATURES = """atomic d_step unless goto block inline for select buffered rendezvous sorted poll record array
    timeout run late provided priority last remote end hidden mtype local_channel trace wide risky
    newlines""".split()


@dataclass(frozen=True)
class Place:
    """What surrounds a statement."""

    depth: int = 0
    names: tuple = ()
    in_loop: bool = False
    in_atomic: bool = False
    in_d_step: bool = False
    in_inline: bool = False

    def inside(self, **changes):
        return replace(self, depth=self.depth + 1, **changes)


class Model:
    def __init__(self, seed):
        self.random = random.Random(seed)
        share = self.random.choice([0.15, 0.3, 0.5])
        self.on = {feature for feature in FEATURES if self.random.random() < share}
        if "rendezvous" in self.on:
            self.on.discard("priority")
        self.serial = 0
        self.labels, self.inlines, self.watchable = [], [], []
        self.channels = []
        self.may_run = False

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def fresh(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def one_of(self, table):
        """Calls a maker from rows of (weight, feature or None, maker)."""
        rows = [row for row in table if row[0] and (row[1] is None or row[1] in self.on)]
        return self.random.choices(rows, [row[0] for row in rows])[0][2]()

    # Expressions

    def index(self, at):
        name = self.pick("x", "y", *at.names)
        return name if "risky" in self.on and self.chance(0.2) else self.pick("0", "1", f"{name} & 1")

    def variable(self, at):
        return self.one_of(
            [
                (6, None, lambda: self.pick("x", "y", "flag", *at.names, *at.names)),
                (2, "array", lambda: f"cells[{self.index(at)}]"),
                (2, "record", lambda: self.pick("pair.low", f"pair.rest[{self.index(at)}]", "pairs[1].low")),
                (2, "wide", lambda: self.pick("small", "big", "narrow")),
            ]
        )

    def value(self, at, depth=0):
        def deeper():
            return self.value(at, depth + 1)

        compound = int(depth < 2)
        return self.one_of(
            [
                (4, None, lambda: str(self.random.randrange(3))),
                (4, None, lambda: self.variable(at)),
                (1, None, lambda: "_pid"),
                (2 * compound, None, lambda: f"(({deeper()} {self.pick(*'+-*^|')} {deeper()}) & 3)"),
                (compound, None, lambda: f"(({deeper()} + {deeper()}) % 3)"),
                (compound, None, lambda: f"({self.condition(at, depth + 1)} -> {deeper()} : {deeper()})"),
                (compound, "wide", lambda: self.pick(f"(-({deeper()}) % 2)", f"((~{deeper()} >> 1) / 2)", "300")),
                (1, "buffered", lambda: "len(queue)"),
                (1, "mtype", lambda: self.pick("red", "green")),
                (1, "run", lambda: "_nr_pr"),
                (1, "last", lambda: "_last"),
                (1, "priority", lambda: "_priority"),
            ]
        )

    def condition(self, at, depth=0):
        def deeper():
            return self.condition(at, depth + 1)

        compound = int(depth < 2)
        relation = self.pick("==", "!=", "!=", "<", "<=", ">", ">=")
        return self.one_of(
            [
                (6, None, lambda: f"{self.variable(at)} {relation} {self.value(at, depth + 1)}"),
                (2 * compound, None, lambda: f"({deeper()} {self.pick('&&', '||', '||')} {deeper()})"),
                (compound, None, lambda: f"!({deeper()})"),
                (
                    int({"poll", "buffered"} <= self.on),
                    None,
                    lambda: f"queue{self.pick('?', '??')}[{self.fields(at, 2)}]",
                ),
                (2 * bool(self.watchable), "remote", lambda: self.pick(*self.watchable)),
            ]
        )

    def fields(self, at, count):
        """Spin undoes a receive from its variables, so no field may be cut short or change what another names."""
        places = ["x", "y", *at.names[-1:] * (not at.in_inline)]
        if "array" in self.on:
            places.append(self.pick("cells[0]", "cells[_pid & 1]"))
        return ",".join(
            self.pick(place, place, "_", str(self.random.randrange(2)), f"eval({place})")
            for place in self.random.sample(places, count)
        )

    # Statements

    def message(self, at):
        usable = [channel for channel in self.channels if channel[2] or not at.in_d_step]
        if not usable:
            return self.assignment(at)
        name, count, buffered = self.pick(*usable)
        fancy = buffered and "sorted" in self.on and self.chance(0.5) and "trace" not in self.on
        if self.chance(0.5):
            return f"{name}{'!!' if fancy else '!'}" + ",".join(self.value(at, 1) for _ in range(count))
        fields = self.fields(at, count)
        keeps = buffered and "poll" in self.on and self.chance(0.3)
        return f"{name}{'??' if fancy else '?'}" + (f"<{fields}>" if keeps else fields)

    def assignment(self, at):
        return self.pick(
            f"{self.variable(at)} = {self.value(at)}",
            f"{self.variable(at)} = {self.value(at)}",
            f"flag{self.pick('++', '--')}",
        )

    def guard(self, at):
        return self.one_of(
            [
                (5, None, lambda: self.condition(at)),
                (4 * bool(self.channels), None, lambda: self.message(at)),
                (1, "buffered", lambda: self.pick("empty", "nempty", "full", "nfull") + "(queue)"),
                (1, "timeout", lambda: "timeout"),
            ]
        )

    def jump(self, at):
        choices = ["break"] * at.in_loop
        if "goto" in self.on and not (at.in_d_step or at.in_inline):
            # A jump back inside atomic could loop for ever, and Spin would too.
            choices += ["goto last"] + ([] if at.in_atomic else [f"goto {label}" for label in self.labels])
        return self.pick(*choices) if choices else "skip"

    def choice(self, at, loops):
        inner = at.inside(in_loop=at.in_loop or loops)
        options = [
            self.sequence(inner, self.pick(self.guard, self.guard, self.statement)(inner))
            for _ in range(self.random.randint(1, 3))
        ]
        if at.in_d_step or self.chance(0.4):
            options.insert(self.random.randint(0, len(options)), self.sequence(inner, "else"))
        if loops and self.chance(0.7):
            options.append(self.pick("break", f"{self.condition(at)} -> break"))
        return ("do\n" if loops else "if\n") + "".join(f":: {o}\n" for o in options) + ("od" if loops else "fi")

    def braces(self, word, at):
        return f"{word}{{ {self.sequence(at, self.pick(self.guard, self.statement)(at))} }}"

    def counted_loop(self, at):
        counter = self.fresh("i")
        self.counters.append(counter)
        inner = at.inside(in_loop=True)
        over = self.pick(": 0 .. 1", ": 1 .. (y & 1) + 1", *(["in cells"] if "array" in self.on else []))
        return f"for ({counter} {over}) {{ {self.sequence(inner, self.statement(inner))} }}"

    def call(self, at):
        name = self.pick(*self.inlines)
        return f"{name}({self.pick('x', 'y', *at.names)}, {self.pick('0', '1', 'y')})"

    def statement(self, at):
        nests = int(at.depth < 3)
        free = int(not at.in_d_step)
        repeats = free * (not at.in_atomic) * (not at.in_inline)
        return self.one_of(
            [
                (10, None, lambda: self.assignment(at)),
                (3 * free, None, lambda: self.guard(at)),
                (2, None, lambda: self.pick("skip", "true", 'printf("%d\\n", x)')),
                (0.5, None, lambda: f"assert({self.condition(at)} || {self.condition(at)})"),
                (4 * nests, None, lambda: self.choice(at, loops=False)),
                (2 * nests * repeats, None, lambda: self.choice(at, loops=True)),
                (0.7, None, lambda: self.jump(at)),
                (3 * nests, "atomic", lambda: self.braces("atomic ", at.inside(in_atomic=True))),
                (3 * nests, "d_step", lambda: self.braces("d_step ", at.inside(in_d_step=True, in_loop=False))),
                (2 * nests, "block", lambda: self.braces("", at.inside())),
                (
                    2 * nests * free,
                    "unless",
                    lambda: f"{self.braces('', at.inside())} unless {{ {self.sequence(at.inside(), self.guard(at))} }}",
                ),
                (2 * nests * (not at.in_inline), "for", lambda: self.counted_loop(at)),
                (2 * free, "select", lambda: f"select ({self.pick('x', 'y')} : {self.pick('0 .. 2', '1 .. (2)')})"),
                (3 * bool(self.inlines) * free, "inline", lambda: self.call(at)),
                (2, "hidden", lambda: f"d_step {{ scratch = {self.value(at)}; x = scratch & 1 }}"),
                (1, "priority", lambda: f"set_priority(_pid, {self.pick(1, 2, 3)})"),
                (1.5 * free * self.may_run, "run", lambda: f"atomic {{ _nr_pr < 4 -> run child({self.value(at)}) }}"),
            ]
        )

    def label(self, at, statement):
        if at.in_d_step or at.in_inline or " unless " in statement or not self.chance(0.15):
            return ""
        name = self.fresh("end" if "end" in self.on and self.chance(0.6) else "mark")
        if not at.in_atomic and not statement.startswith("d_step"):
            self.labels.append(name)
        return name + ": "

    def sequence(self, at, first, most=2):
        text = first
        for _ in range(self.random.randint(0, most)):
            if "late" in self.on and self.chance(0.2):
                name = self.fresh("late")
                statement = f"byte {name}" + self.pick("", f" = {self.value(at)}")
                at = replace(at, names=at.names + (name,))
            else:
                statement = self.statement(at)
                statement = self.label(at, statement) + statement
            text += self.pick(";\n", " -> ", "\n" if "newlines" in self.on else "; ") + statement
        return text

    # The model

    def body(self, at):
        return self.sequence(at, self.statement(at), most=4)

    def process(self, head, names):
        self.labels, self.counters = [], []
        shared = list(self.channels)
        declarations = f"byte own = {self.pick('0', '1', '_pid', 'x')};\n"
        if "local_channel" in self.on and self.chance(0.5):
            declarations += "chan mine = [1] of { byte };\n"
            self.channels.append(("mine", 1, True))
        at = Place(names=names + ("own",))
        body = self.body(at)
        self.channels = shared
        declarations += "".join(f"byte {counter};\n" for counter in self.counters)
        if "priority" in self.on and head.startswith("active"):
            head += f" priority {self.pick(1, 2, 3)}"
        if "provided" in self.on and self.chance(0.5) and head != "init":
            head += f" provided ({self.pick('x != 2', 'y < 2 || flag', 'x != y || x == 0')})"
        ending = ";\nlast: " + self.pick("skip", "x = 0") if "goto" in self.on else ""
        return f"{head} {{\n{declarations}{body}{ending}\n}}\n"

    def text(self):
        declarations = {
            "array": "byte cells[2] = 1;",
            "record": "typedef Pair { byte low = 1; byte rest[2] };\nPair pair, pairs[2];",
            "wide": "short small = -1; int big; unsigned narrow : 2;",
            "mtype": "mtype = { red, green };",
            "hidden": "hidden byte scratch;",
            "buffered": f"chan queue = [{self.pick(1, 2)}] of {{ byte, {self.pick('bit', 'byte')} }};",
            "rendezvous": "chan meet = [0] of { byte };",
        }
        parts = ["byte x, y; bit flag;"] + [text for feature, text in declarations.items() if feature in self.on]
        self.channels = [("queue", 2, True)] * ("buffered" in self.on) + [("meet", 1, False)] * (
            "rendezvous" in self.on
        )
        for _ in range(2 * ("inline" in self.on)):
            at = Place(depth=2, names=("target",), in_inline=True)
            body = self.sequence(at, self.pick("target = amount", self.statement(at)))
            self.inlines.append(self.fresh("helper"))
            parts.append(f"inline {self.inlines[-1]}(target, amount) {{\n{body}\n}}")
        if "run" in self.on:
            parts.append(self.process("proctype child(byte given)", ("given",)))
        self.may_run = True
        pid = 0
        for number in range(self.random.randint(1, 3)):
            copies = 2 if number == 0 and self.chance(0.3) else 1
            is_init = number == 2 and self.chance(0.5)
            parts.append(self.process("init" if is_init else f"active [{copies}] proctype p{number}()", ()))
            self.watchable += [f"p{number}[{pid}]@{label}" for label in self.labels if not is_init]
            pid += copies
        if {"trace", "buffered"} <= self.on:
            word = self.pick("trace", "notrace")
            parts.append(
                f"{word} {{ do :: queue!0,_ :: queue!1,_ -> queue{self.pick('!', '?')}_,_ "
                f":: queue?_,_ :: queue!2,_ -> break od }}"
            )
        return "\n".join(parts) + "\n"


def generate(seed):
    return Model(seed).text()


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].isdigit():
        sys.exit(__doc__)
    print(generate(int(sys.argv[1])), end="")
