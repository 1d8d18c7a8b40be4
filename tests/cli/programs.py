"""Random programs with data, in .par or Promela, and their classes found by making every run.

A step is (kind, target, source), where a source is a variable's name or a number.
"""

VARIABLES = "xyz"
PAR = {
    "set": "{0} = {1} + 1",
    "wait": "await {0} != {1}",
    "assert": "assert {0} != {1}",
    "choose": "{0} = choose(0, 1)",
    "lock": "lock {0}",
    "unlock": "unlock {0}",
}
PROMELA = {
    "set": "{0} = {1} + 1",
    "wait": "{0} != {1}",
    "assert": "assert({0} != {1})",
    "send": "c ! {1}",
    "receive": "c ? {0}",
    "offer": "r ! {1}",
    "accept": "r ? {0}",
}


def random_program(random, promela):
    """Threads, each a list of atomic sections, each a list of steps."""
    kinds = ["set"] * 6 + ["wait", "assert"] + (["send", "offer"] if promela else ["choose", "lock", "lock"])

    def step(kind):
        return kind, random.choice(VARIABLES), random.choice([*VARIABLES, 0, 1, 2] if kind != "assert" else [2, 3])

    def insert(thread, section):
        thread.insert(random.randint(0, len(thread)), section)

    threads = [[[step("set")]] for _ in range(random.choice([2, 3, 3]))]
    while sum(map(len, threads)) < (9 if len(threads) == 2 else 7):
        thread, other = random.sample(threads, 2)
        kind = random.choice(kinds)
        if kind == "lock":
            name = random.choice("mn")
            first, last = sorted(random.randint(0, len(thread)) for _ in range(2))
            thread[first:last] = [[("lock", name, 0)], *thread[first:last], [("unlock", name, 0)]]
        elif kind in ("send", "offer"):
            insert(thread, [step(kind)])
            insert(other, [step("receive" if kind == "send" else "accept")])
        else:
            rest = [step(random.choice(["set", "set", "wait"]))] if random.random() < 0.2 else []
            insert(thread, [step(kind), *rest])
    return threads


def source_of(threads, promela):
    def section_text(section):
        text = "; ".join((PROMELA if promela else PAR)[kind].format(*operands) for kind, *operands in section)
        return text if len(section) == 1 else f"atomic {{ {text} }}"

    bodies = ["; ".join(map(section_text, thread)) for thread in threads]
    if not promela:
        return "par " + "\n".join(f"{{ {body} }}" for body in bodies) + "\n"
    return "int x, y, z; chan c = [1] of { int }; chan r = [0] of { int };\n" + "".join(
        f"active proctype p{i}() {{ {body}; end: false }}\n" for i, body in enumerate(bodies)
    )


def is_open(values, step):
    kind, target, source = step
    return {
        "wait": values.get(target) != values.get(source, source),
        "lock": not values.get(target),
        "send": not values["c"],
        "receive": bool(values["c"]),
        "accept": False,
    }.get(kind, True)


def effects_of(values, step):
    """Each is the changes, and what was read."""
    kind, target, source = step
    value = values.get(source, source)
    if kind in ("wait", "assert"):
        return [({}, {target, source})]
    if kind == "choose":
        return [({target: 0}, set()), ({target: 1}, set())]
    if kind in ("lock", "unlock"):
        return [({target: int(kind == "lock")}, set())]
    if kind == "receive":
        return [({target: values["c"][0], "c": ()}, set())]
    return [({"c": (value,)} if kind == "send" else {target: value + 1}, {source})]


class Runs:
    """A class is known by its events, and by the order of each two that conflict."""

    def __init__(self, threads):
        self.code = [[(step, i + 1 < len(s)) for s in thread for i, step in enumerate(s)] for thread in threads]
        self.classes, self.deadlocks, self.failures = {}, set(), set()
        self.class_of = {}  # by the threads and choices of a run's moves
        self.walk((0,) * len(threads), dict.fromkeys("xyzmn", 0) | {"c": ()}, [], ())

    def step_of(self, at, thread):
        return self.code[thread][at[thread]][0] if at[thread] < len(self.code[thread]) else ("accept", None, 0)

    def turns_of(self, at, values, thread):
        """Each is the movers, the moves, the new values, what was read and written, and whether it failed."""
        kind, target, source = step = self.step_of(at, thread)
        if kind == "offer":
            partners = [t for t in range(len(at)) if t != thread and self.step_of(at, t)[0] == "accept"]
            for number, partner in enumerate(t for t in partners if self.step_of(at, t)[1]):
                into = self.step_of(at, partner)[1]
                changed = values | {into: values.get(source, source)}
                yield [thread, partner], [(thread, number)], changed, {source}, {into}, False
        elif is_open(values, step):
            for number, (changes, reads) in enumerate(effects_of(values, step)):
                changed = values | changes
                fails = kind == "assert" and values[target] == source
                later = tuple(i + (t == thread) for t, i in enumerate(at))
                goes_on = self.code[thread][at[thread]][1] and not fails
                rests = list(self.turns_of(later, changed, thread)) if goes_on else []
                if goes_on and not rests:
                    reads = reads | set(self.step_of(later, thread)[1:])
                for movers, moves, last, more, writes, fails in rests or [([], [], changed, set(), set(), fails)]:
                    yield [thread, *movers], [(thread, number), *moves], last, reads | more, writes | {*changes}, fails

    def walk(self, at, values, events, run):
        turns = [turn for thread in range(len(at)) for turn in self.turns_of(at, values, thread)]
        for movers, moves, changed, reads, writes, fails in turns:
            later = tuple(i + movers.count(t) for t, i in enumerate(at))
            name = (tuple((t, at[t]) for t in movers), tuple(n for _, n in moves) if len({*movers}) == 1 else ())
            if fails:
                self.failures.add((movers[0], later[movers[0]]))
            else:
                self.walk(later, changed, [*events, (name, reads, writes)], (*run, *moves))
        if not turns and at != tuple(map(len, self.code)):
            self.deadlocks.add((at, tuple(values.items())))
        elif not turns:
            order = [
                (a[0], b[0])
                for i, a in enumerate(events)
                for b in events[i:]
                if a is b or a[2] & (b[1] | b[2]) or a[1] & b[2]
            ]
            self.class_of[run] = frozenset(order)
            self.classes[frozenset(order)] = {name: values[name] for name in VARIABLES if values[name]}
