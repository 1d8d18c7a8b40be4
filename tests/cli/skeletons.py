"""Random lock skeletons, and their answers by brute force over the grid of all positions.

A tree is ("P", name), ("V", name), ("1",), ("*", body), or (".", parts), ("+", parts), ("|", parts).
"""
import itertools
from collections import Counter


def text_of(tree):
    if tree[0] in "PV1":
        return "".join(tree)
    if tree[0] == "*":
        return f"({text_of(tree[1])})*"
    return "(" + tree[0].join(map(text_of, tree[1])) + ")"


def source_of(tree, capacities):
    return "".join(f"#sem {name} {size}\n" for name, size in capacities.items() if size != 1) + text_of(tree) + "\n"


def random_section(random, capacities, takes):
    """Steps that release all they take, in any order; now and then one takes what it already holds."""
    steps, held = [], []
    while takes or held:
        free = [name for name in capacities if name not in held or random.random() < 0.1]
        if takes and free and (not held or random.random() < 0.6):
            held.append(random.choice(free))
            steps.append(("P", held[-1]))
            takes -= 1
        else:
            steps.append(("V", held.pop(random.randrange(len(held)))))
    return steps


def random_thread(random, capacities, takes, operators):
    steps = random_section(random, capacities, takes)
    if operators and random.random() < 0.6:
        operator = random.choice(operators)
        rest = operators if random.random() < 0.25 else ""
        parts = [random_thread(random, capacities, random.choice([0, 1, 1, 1, 2]), rest) for _ in range(2)]
        at = random.randint(0, len(steps))
        if operator == "|" and at < len(steps) and random.random() < 0.4:
            parts[0] = (".", [steps.pop(at), parts[0]])  # A child takes or releases for its parent.
        steps.insert(at, ("*", parts[0]) if operator == "*" else (operator, parts))
    return (".", steps) if len(steps) > 1 else steps[0] if steps else ("1",)


def random_skeleton(random, operators="", semaphores=True, most_positions=1500, turns=1):
    while True:
        sizes = [1, 1, 2, 2, 2, 3] if semaphores else [1]
        capacities = {name: random.choice(sizes) for name in "abcd"[: random.randint(1, 4)]}
        threads = random.choice([2, 3, 3, 4] if semaphores else [2, 2, 3])
        tree = ("|", [random_thread(random, capacities, random.randint(1, 3), operators) for _ in range(threads)])
        if positions_in(tree, turns) <= most_positions:
            return tree, capacities


def positions_in(tree, turns):
    """Roughly, summed over the branches."""
    total = 0
    for variant in itertools.islice(variants_of(tree, turns), 40):
        total += grid_size(variant) + 40
    return total


def grid_size(tree):
    if tree[0] in "PV1":
        return 1 if tree[0] == "1" else 2
    size = 1
    for part in map(grid_size, tree[1]):
        size = size * part if tree[0] == "|" else size + part - 1
    return size


def variants_of(tree, turns):
    if tree[0] in "PV1":
        yield tree
    elif tree[0] == "*":
        yield from variants_of((".", [tree[1]] * turns), turns)
    elif tree[0] == "+":
        for branch in tree[1]:
            yield from variants_of(branch, turns)
    else:
        for parts in itertools.product(*(list(variants_of(part, turns)) for part in tree[1])):
            yield (tree[0], parts)


class Space:
    """Of a tree with no choice or loop. A position is the set of the steps taken, as bits."""

    def __init__(self, tree, capacities):
        self.capacities = capacities
        self.steps = []  # thread, change, resource, the steps that must come first
        self.add(tree, "0", 0)
        self.end = (1 << len(self.steps)) - 1
        self.sweep()

    def add(self, tree, thread, before):
        if tree[0] in "PV":
            self.steps.append((thread, 1 if tree[0] == "P" else -1, tree[1], before))
            return before | 1 << (len(self.steps) - 1)
        after = before
        for number, part in enumerate(tree[1] if tree[0] != "1" else [], 1):
            after |= self.add(part, f"{thread}.{number}", before) if tree[0] == "|" else self.add(part, thread, after)
        return after

    def allows(self, position):
        held = Counter()
        for i, (_, change, resource, before) in enumerate(self.steps):
            if position >> i & 1:
                held[resource] += change
                if before & ~position:
                    return False
        return all(count <= self.capacities[resource] for resource, count in held.items())

    def sweep(self):
        """Two runs to a position are in one class if they are so before their last step, or across a square."""
        self.classes = {0: 1}
        self.extended = {}  # (position, class, step): the class at the next position
        self.moves = {}
        layer = [0]
        while layer:
            entries = {}
            for position in layer:
                self.moves[position] = [
                    i
                    for i, step in enumerate(self.steps)
                    if not position >> i & 1 and not step[3] & ~position and self.allows(position | 1 << i)
                ]
                for i in self.moves[position]:
                    entries.setdefault(position | 1 << i, []).append(i)
            for position, last_steps in entries.items():
                self.unite(position, last_steps)
            layer = list(entries)
        self.deadlocks = {position for position, moves in self.moves.items() if not moves and position != self.end}

    def unite(self, position, last_steps):
        links = {(i, c): (i, c) for i in last_steps for c in range(self.classes[position ^ 1 << i])}

        def leader(run):
            while links[run] != run:
                run = links[run]
            return run

        for i, j in itertools.combinations(last_steps, 2):
            corner = position ^ 1 << i ^ 1 << j
            for c in range(self.classes.get(corner, 0)):
                links[leader((i, self.extended[corner, c, j]))] = leader((j, self.extended[corner, c, i]))
        numbers = {}
        for i, c in links:
            self.extended[position ^ 1 << i, c, i] = numbers.setdefault(leader((i, c)), len(numbers))
        self.classes[position] = len(numbers)

    def follow(self, threads, position=0, which=0):
        """The position and the class that a run ends in."""
        for thread in threads:
            (step,) = [i for i in self.moves[position] if self.steps[i][0] == thread]
            position, which = position | 1 << step, self.extended[position, which, step]
        return position, which
