#!/usr/bin/env python3
"""Measures slicing: how its time grows with a model's size, and what it does for a folder of models.

usage: slice.py [TABLE...]

A TABLE is a tab-separated file with the columns `path` (from the table's folder), `defines`, `property` and
`verdict`. Its models that have no error are sliced for their assertions. By default, the models are bench/*.pml,
and only the times are compared: they are too large to search twice here.
"""
import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from against_spin import HERE, UNWEAVE

SMALL, LARGE, ROUNDS = 5_000, 50_000, 5
Model = tuple[Path, list[str]]


def seconds(command: list[str], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def many_proctypes(lines: int) -> Iterator[str]:
    count = lines // 10
    yield from (f"byte x{i}, y{i};" for i in range(count + 1))
    yield "chan c = [2] of { byte, byte };"
    for i in range(count):
        yield f"proctype P{i}(byte k) {{\n  do\n  :: x{i} < k -> x{i + 1}++\n  :: c!x{i}, y{i}\n  :: c?k, y{i}"
        yield f"  :: k == 0 -> break\n  od;\n  y{i}++; run P{(i + 1) % count}(k)\n}}"
    yield f"init {{ run P0(3); assert(x{count} < 9) }}"


def one_long_process(lines: int) -> Iterator[str]:
    count = lines // 6
    yield from (f"byte x{i}, y{i};" for i in range(count + 1))
    yield "active [2] proctype P() {"
    for i in range(count):
        yield f"  if\n  :: x{i} > 1 -> x{i + 1} = x{i} + 1\n  :: x{i} == 1 -> goto out\n  :: else -> y{i}++\n  fi;"
    yield f"out:\n  assert(x{count} < 9)\n}}"


def one_wide_loop(lines: int) -> Iterator[str]:
    count = lines // 3
    yield from (f"byte x{i}, y{i};" for i in range(count + 1))
    yield "active proctype P() {\n  do"
    for i in range(count):
        yield f"  :: atomic {{ x{i} > 0 -> x{i + 1} = x{i}; y{i}++ }}\n  :: y{i} > 3 -> y{i} = 0"
    yield f"  :: assert(x{count} < 9)\n  od\n}}"


def many_procedures(lines: int) -> Iterator[str]:
    count = lines // 6
    yield "begin"
    for i in range(count):
        yield f"  proc p{i}(k) is\n    x{i + 1} = x{i} + k;\n    y{i} = k;"
        yield f"    if k > 0 then call p{i // 2}(k - 1) end\n  end;"
    yield "  x0 = 1; par {"
    yield from (f"    call p{i}(2);" for i in range(count))
    yield f"  }} {{ assert x{count} < 9 }}\nend"


SHAPES: dict[str, Callable[[int], Iterator[str]]] = {
    "many-proctypes.pml": many_proctypes,
    "one-long-process.pml": one_long_process,
    "one-wide-loop.pml": one_wide_loop,
    "many-procedures.par": many_procedures,
}


def measure_growth(folder: str) -> None:
    print(f"| Generated model | {SMALL:,} lines | {LARGE:,} lines | Ratio |\n| --- | ---: | ---: | ---: |")
    for name, shape in SHAPES.items():
        times = []
        for lines in SMALL, LARGE:
            Path(folder, name).write_text("\n".join(shape(lines)) + "\n")
            times.append(min(seconds([str(UNWEAVE), "slice", name], folder) for _ in range(ROUNDS)))
        print(f"| {name} | {times[0] * 1000:.0f} ms | {times[1] * 1000:.0f} ms | {times[1] / times[0]:.1f} |")


def ask(folder: str, *words: Any) -> dict[str, Any]:
    return json.loads(subprocess.run([UNWEAVE, *words, "--json"], cwd=folder, capture_output=True).stdout)


def measure_against_spin(models: list[Model], folder: str) -> None:
    """Compiling pan is timed only where `spin -a` alone is not already the slower."""
    slowest, worst = 0.0, 0.0
    for path, defines in models:
        ours = seconds([str(UNWEAVE), "slice", str(path), *defines], folder)
        theirs = seconds(["spin", *defines, "-a", str(path)], folder)
        if ours > theirs / 2:
            theirs += seconds(["gcc", "-w", "-o", "pan", "pan.c"], folder)
        slowest, worst = max(slowest, ours), max(worst, ours / theirs)
    print(f"\nOf {len(models)} models, the slowest takes {slowest * 1000:.0f} ms to slice.")
    print(f"None takes more than {worst:.2f} of the time of `spin -a` and compiling pan.")


def count_states(models: list[Model], folder: str) -> None:
    rows = []
    question = ["--property", "safety", "--no-deadlock", "--no-reduce"]
    for path, defines in models:
        piece = ask(folder, "slice", path, *defines)
        Path(folder, "slice.pml").write_text(piece["program"])
        if any("no assertions" in warning["message"] for warning in piece.get("warnings", [])):
            continue
        before, after = ask(folder, "check", path, *defines, *question), ask(folder, "check", "slice.pml", *question)
        if (before["verdict"], after["verdict"]) != ("ok", "ok"):
            sys.exit(f"{path}: the model is {before['verdict']}, and its slice is {after['verdict']}")
        rows.append((before["states"] / after["states"], before["states"], after["states"], path.name, defines))
    print(f"\n{len(rows)} of them have assertions. The median gain is {statistics.median(r[0] for r in rows):.2f}.\n")
    print("| The slice has | Models | States before | States after |\n| --- | ---: | ---: | ---: |")
    bands: dict[str, Callable[[float], bool]] = {
        "more states": lambda gain: gain < 1,
        "the same states": lambda gain: gain == 1,
        "fewer, by a factor below 2": lambda gain: 1 < gain < 2,
        "fewer, by 2 to 10": lambda gain: 2 <= gain < 10,
        "fewer, by 10 or more": lambda gain: gain >= 10,
    }
    for name, holds in bands.items():
        band = [row for row in rows if holds(row[0])]
        print(f"| {name} | {len(band)} | {sum(row[1] for row in band):,} | {sum(row[2] for row in band):,} |")
    print("\n| Model | States before | States after |\n| --- | ---: | ---: |")
    rows.sort(reverse=True)
    for _, before, after, name, defines in rows[:6] + [row for row in rows[-3:] if row[0] < 1]:
        print(f"| {' '.join([name, *defines])} | {before:,} | {after:,} |")


def read_table(path: Path) -> Iterator[Model]:
    with path.open() as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            if (row["property"], row["verdict"]) == ("safety", "ok"):
                yield path.resolve().parent / row["path"], row["defines"].split() if row["defines"] != "-" else []


def main() -> None:
    models = [model for table in sys.argv[1:] for model in read_table(Path(table))]
    with tempfile.TemporaryDirectory() as folder:
        measure_growth(folder)
        measure_against_spin(models or [(path, []) for path in sorted(HERE.glob("*.pml"))], folder)
        if models:
            count_states(models, folder)


if __name__ == "__main__":
    main()
