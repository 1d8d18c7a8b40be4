#!/usr/bin/env python3
"""Times the plain, annotated and inverse executions, as in table 1 of Hoey and Ulidowski, and then the debugger.

usage: reversal.py [ROUNDS]

The executions take turns, and each figure is the best of the rounds. Run it on an idle machine.
"""
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PROGRAMS = Path(__file__).resolve().parent / "reversal"
UNWEAVE = str(PROGRAMS.parents[1] / "build/unweave")
RACE = (
    "par { while a < TURNS do a = a + 1; x = x + a % 3 end } { while b < TURNS do b = b + 1; y = x end }; assert y < 0"
)


def ask(*words: object) -> dict[str, Any]:
    """The JSON answer, with the process's peak memory in bytes."""
    with subprocess.Popen([UNWEAVE, *map(str, words), "--json"], stdout=subprocess.PIPE) as child:
        assert child.stdout
        answer: dict[str, Any] = json.load(child.stdout)
        return answer | {"peak": os.wait4(child.pid, 0)[2].ru_maxrss * 1024}


def clock(command: list[str], script: str = "") -> float:
    start = time.perf_counter()
    subprocess.run(command, input=script, text=True, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def time_executions(rounds: int) -> None:
    print("| Program | Steps | Plain | Annotated | / plain | Inverse | / annotated | Bytes a step |")
    print("| --- |" + " ---: |" * 7)
    ratios, lua, loop = [], [], 0.0
    for name in ("loop", "airline", "general"):
        run = ("run", PROGRAMS / f"{name}.par", "--seed", 1)
        ask(*run, "--trail", "t.uwt")
        answers = []
        for _ in range(rounds):
            answers.append((ask(*run), ask(*run, "--mode", "annotated"), ask("reverse", "t.uwt")))
            lua += [clock(["lua5.4", str(PROGRAMS / "loop.lua")])] if name == "loop" else []
        plain, annotated, inverse = (min(answer["seconds"] for answer in kind) for kind in zip(*answers))
        steps, saved = answers[0][1]["steps"], answers[0][1]["saved_bytes"]
        # A small peak is hidden under this script's own, so the store's size is the floor.
        memory = max(saved, answers[0][1]["peak"] - answers[0][0]["peak"]) / steps
        ratios.append(annotated / plain)
        loop = loop or plain
        print(
            f"| {name} | {steps:,} | {plain:.2f} s | {annotated:.2f} s | {annotated / plain:.2f} "
            f"| {inverse:.2f} s | {inverse / annotated:.2f} | {memory:.2f} |"
        )
    print(f"\nAnnotated / plain, geometric mean: {statistics.geometric_mean(ratios):.2f}")
    print(f"Plain loop.par / Lua ({min(lua):.2f} s): {loop / min(lua):.2f}\n")


def time_debugger() -> None:
    """Commands are timed one by one, by waiting for the echo of the next."""
    print("| Steps | One step back | why | explain |\n|" + " ---: |" * 4)
    for steps in (100_000, 1_000_000, 10_000_000):
        Path("race.par").write_text(RACE.replace("TURNS", str(steps // 6)))
        ask("run", "race.par", "--seed", 1, "--trail", "t.uwt")
        with subprocess.Popen(
            [UNWEAVE, "debug", "t.uwt"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as child:

            def seconds_for(script: str) -> float:
                assert child.stdin and child.stdout
                start = time.perf_counter()
                child.stdin.write(script + "print 0\n")
                child.stdin.flush()
                while child.stdout.readline() != "0 = 0\n":
                    pass
                return time.perf_counter() - start

            seconds_for("")
            why = seconds_for("why y\n")
            back = min(seconds_for("rs\n" * 1000) for _ in range(5)) / 1000
        explain = clock([UNWEAVE, "explain", "t.uwt"])
        print(f"| {steps:,} | {back * 1e6:.0f} µs | {why:.2f} s | {explain:.1f} s |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        time_executions(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
        time_debugger()
