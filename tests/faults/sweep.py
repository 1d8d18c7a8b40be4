#!/usr/bin/env python3
"""Fails allocations and writes in turn, once and from then on, and judges each run.

By default it tries a seeded sample. $UNWEAVE_FAULTS or --points widens that: `sites` tries every write and the first
allocation from each place in the source, and `all` tries every call."""
import argparse
import difflib
import os
import re
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import Iterator

from oracle import gist, judge
from scenarios import SCENARIOS, Scenario
from trial import Bench, Outcome, make_inputs

FOR_EVER = 1 << 60
SAMPLE = {"memory": (40, 2), "write": (15, 1)}  # scenarios, and calls in each


class Sweep:
    def __init__(self, inputs: Path, options: argparse.Namespace) -> None:
        self.options = options
        self.benches = [Bench(options.program, inputs) for _ in range(options.jobs)]
        self.lock = threading.Lock()
        self.random = Random(options.seed)
        self.sites: set[tuple[object, ...]] = set()
        self.runs: Counter[str] = Counter()
        self.problems: Counter[str] = Counter()

    def faults(self, kind: str, scenario: Scenario, clean: Outcome) -> Iterator[tuple[int, int]]:
        """The first and the last call to fail."""
        calls = clean.calls
        if self.options.at:
            yield self.options.at, self.options.at
        elif self.options.points == "sample":
            for number in self.random.sample(range(1, len(calls) + 1), min(SAMPLE[kind][1], len(calls))):
                yield number, self.random.choice((number, FOR_EVER))
        else:
            for number, call in enumerate(calls, 1):
                if self.options.points == "all" or kind == "write" or self.is_new(call.split(), scenario):
                    yield from ((number, last) for last in (number, FOR_EVER) if self.wants(number, last))

    def is_new(self, callers: list[str], scenario: Scenario) -> bool:
        """A site is the innermost callers, or the outermost, or one way to allocate under one call in the source."""
        sites = {tuple(callers[:5]), ("--json" in scenario.words, *callers[-5:]),
                 *((*callers[:2], caller) for caller in callers)}
        is_new = not sites <= self.sites
        self.sites |= sites
        return is_new

    def wants(self, first: int, last: int) -> bool:
        return self.options.lasting in ("both", "once" if first == last else "on")

    def tell(self, scenario: Scenario, fault: str, problem: str, clean: Outcome, outcome: Outcome) -> None:
        """Shows the first few of each problem."""
        key = f"{scenario.line}: {problem}"
        self.problems[key] += 1
        if self.problems[key] > self.options.shown:
            return
        print(f"\nUNWEAVE_FAULT='{fault}' {key}\n  in", " < ".join(self.benches[0].callers(outcome)[:12]))
        before, after = (re.split(r'\n|,(?= ?")', gist(o.output + o.answers)) for o in (clean, outcome))
        changes = [line for line in difflib.unified_diff(before, after, n=0) if not re.match(r"@@|---|\+\+\+", line)]
        for line in [*changes[:3], *changes[3:][-3:], *outcome.errors.splitlines()[:12]]:
            print("  |", line[:160], flush=True)

    def try_each(self, bench: Bench, kind: str, scenario: Scenario, clean: Outcome, faults: list[str]) -> None:
        last, problem = None, None
        for fault in faults:
            outcome = bench.run(scenario, fault)
            problem = problem if outcome == last else judge(bench, scenario, kind, clean, outcome)
            last = outcome
            with self.lock:
                self.runs[kind] += bool(outcome.failed)
                if problem:
                    self.tell(scenario, fault, problem, clean, outcome)

    def run(self, kind: str, scenario: Scenario) -> None:
        clean = self.benches[0].run(scenario, f"{kind} 0 0")
        if problem := judge(self.benches[0], scenario, kind, clean, clean):
            self.tell(scenario, f"{kind} 0 0", problem, clean, clean)
        faults = [f"{kind} {first} {last}" for first, last in self.faults(kind, scenario, clean)]
        with ThreadPoolExecutor(len(self.benches)) as pool:
            for job in [pool.submit(self.try_each, bench, kind, scenario, clean, faults[i :: len(self.benches)])
                        for i, bench in enumerate(self.benches)]:
                job.result()
        if self.options.points != "sample":
            print(f"{len(faults):6} runs, of {len(clean.calls)} {kind} calls in {scenario.line}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath, help="unweave-faulty, in a build with UNWEAVE_TESTS")
    parser.add_argument("--points", choices=("sample", "sites", "all"), default=os.getenv("UNWEAVE_FAULTS", "sample"))
    parser.add_argument("--kind", choices=SAMPLE, action="append")
    parser.add_argument("--lasting", choices=("once", "on", "both"), default="both")
    parser.add_argument("--only", default="", help="the scenarios that match this regular expression")
    parser.add_argument("--at", type=int, help="only this call")
    parser.add_argument("--shown", type=int, default=2, help="how many runs to show for each problem")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    scenarios = [scenario for scenario in SCENARIOS if re.search(options.only, scenario.line)]
    with tempfile.TemporaryDirectory() as folder:
        make_inputs(options.program, Path(folder, "inputs"))
        sweep = Sweep(Path(folder, "inputs"), options)
        for kind in options.kind or SAMPLE:
            count = min(SAMPLE[kind][0], len(scenarios))
            for scenario in sweep.random.sample(scenarios, count) if options.points == "sample" else scenarios:
                sweep.run(kind, scenario)
    for problem, count in sweep.problems.items():
        print(f"{count:6} times {problem}")
    print("Runs with a fault:", ", ".join(f"{count} for {kind}" for kind, count in sweep.runs.items()))
    return 1 if sweep.problems or not sweep.runs.total() else 0


if __name__ == "__main__":
    sys.exit(main())
