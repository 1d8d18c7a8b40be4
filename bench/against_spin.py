#!/usr/bin/env python3
"""Times the unreduced safety search beside Spin's, and prints a table of how many times better it is.

usage: against_spin.py [ROUNDS]

Spin's time is pan's search alone, without generating or compiling; ours is the whole process. The two take
turns, and each figure is the best of the rounds. Run it from the project's root on an idle machine.
"""
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).resolve().parent
UNWEAVE = HERE.parent / "build/unweave"


def measure(folder: str, command: list[str]) -> tuple[float, float, str]:
    """Seconds, peak megabytes and output."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        output = child.stdout.read()
        usage = os.wait4(child.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output


def race(row: dict[str, str], rounds: int) -> list[float]:
    """Seconds for pan, one thread and two; then megabytes for pan and for two threads."""
    model, defines = str(HERE / row["path"]), row["defines"].split()
    results = []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["spin", *defines, "-o1", "-o2", "-o3", "-a", model], cwd=folder, check=True)
        subprocess.run("gcc -O2 -w -DSAFETY -DNOCLAIM -DNOREDUCE -o pan pan.c".split(), cwd=folder, check=True)
        for _ in range(rounds):
            pan = measure(folder, ["./pan", "-n", *row["pan_flags"].split()])
            ours = [
                measure(folder, [str(UNWEAVE), "check", model, *defines, "--no-reduce", "--json", "--threads", n])
                for n in "12"
            ]
            counts = {json.loads(output)["states"] for _, _, output in ours}
            if f" {row['states']} states, stored" not in pan[2] or counts != {int(row["states"])}:
                sys.exit(f"{row['path']}: expected {row['states']} states from both; unweave has {counts}")
            results.append((pan[0], ours[0][0], ours[1][0], pan[1], ours[1][1]))
    return [min(column) for column in zip(*results)]


def print_table(results: Iterable[tuple[dict[str, str], list[float]]]) -> None:
    print("| Model | States | pan | 1 thread | 2 threads | pan's memory | Ours |\n|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for row, (pan, one, two, theirs, ours) in results:
        ratios.append((pan / one, pan / two, theirs / ours))
        print(
            f"| {row['path']} | {int(row['states']):,} | {pan:.1f} s | {one:.1f} s, {pan / one:.1f}x | "
            f"{two:.1f} s, {pan / two:.1f}x | {theirs:,.0f} MB | {ours:.0f} MB, {theirs / ours:.1f}x |",
            flush=True,
        )
    means = [statistics.geometric_mean(column) for column in zip(*ratios)]
    print("| Geometric mean | | | {:.1f}x | {:.1f}x | | {:.1f}x |".format(*means))


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    with (HERE / "models.tsv").open() as table:
        print_table((row, race(row, rounds)) for row in csv.DictReader(table, delimiter="\t"))


if __name__ == "__main__":
    main()
