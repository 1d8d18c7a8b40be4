#!/usr/bin/env python3
"""Lists the classes of the dining philosophers, beside Spin's search; then a family with a semaphore of two.

usage: philosophers.py [ROUNDS]

Each time is the best of the rounds, for the whole process, with the schedules written to /dev/null. Spin's is pan's
search alone, going on past the deadlock. Peak memory is measured by GNU time. Run it on an idle machine.
"""
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

UNWEAVE = str(Path(__file__).resolve().parents[1] / "build/unweave")
# Seconds and megabytes of ALCOOL, from the slides of Fajstrup, Goubault, Haucourt, Mimram and Raussen.
SLIDES = {8: (0.1, 0.8), 9: (0.8, 1.4), 10: (5, 4), 11: (32, 9), 12: (227, 26), 13: (1681, 58), 14: (13105, 143)}
PHILOSOPHER = "P{left}.P{right}.V{left}.V{right}"
GUEST = "Proom.P{left}.V{left}.P{right}.V{right}.Vroom"
PROMELA = """bool fork[10];
inline take(i) { atomic { !fork[i] -> fork[i] = true } }
active [10] proctype philosopher() {
    take(_pid); take((_pid + 1) % 10); fork[_pid] = false; fork[(_pid + 1) % 10] = false
}
"""


def measure(folder: Path, rounds: int, *command: str) -> tuple[float, float]:
    """Seconds and peak megabytes. A child's own usage would include this script's memory."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    subprocess.run(["time", "-q", "-o", "peak", "-f", "%M", *command], cwd=folder, stdout=subprocess.DEVNULL)
    return min(times), int((folder / "peak").read_text()) / 1024


def seat(folder: Path, count: int, thread: str, declarations: str = "") -> int:
    """Writes table.pv, and returns its number of classes, which the count and the list must agree on."""
    threads = [thread.format(left=f"a{i}", right=f"a{(i + 1) % count}") for i in range(count)]
    (folder / "table.pv").write_text(declarations + " |\n".join(threads) + "\n")
    command = [UNWEAVE, "traces", "table.pv"]
    classes: int = json.loads(subprocess.run([*command, "--json"], cwd=folder, capture_output=True).stdout)["classes"]
    listed = subprocess.run([*command, "--list"], cwd=folder, capture_output=True).stdout.split(b"\n\n")[0]
    if len(set(listed.splitlines()[1:])) != classes:
        sys.exit(f"{count} threads: the list does not have {classes} different schedules")
    return classes


def time_spin(folder: Path, rounds: int) -> tuple[float, float]:
    (folder / "table.pml").write_text(PROMELA)
    subprocess.run(["spin", "-a", "table.pml"], cwd=folder, check=True)
    subprocess.run("gcc -O2 -w -DSAFETY -o pan pan.c".split(), cwd=folder, check=True)
    report = subprocess.run(["./pan", "-n", "-E"], cwd=folder, capture_output=True, text=True).stdout
    if "errors: 0" not in report or "not completed" in report:
        sys.exit("Spin's search did not finish:\n" + report)
    return measure(folder, rounds, "./pan", "-n", "-E")


def philosophers(folder: Path, rounds: int) -> None:
    print("| Philosophers | Classes | `--list` | Memory | `--count` | ALCOOL (2012) |\n|--:|--:|--:|--:|--:|--:|")
    listing = {}
    for count in [*SLIDES, 16, 18, 20]:
        if seat(folder, count, PHILOSOPHER) != 2**count - 2:
            sys.exit(f"{count} philosophers should have {2**count - 2} classes")
        seconds, megabytes = listing[count] = measure(folder, rounds, UNWEAVE, "traces", "table.pv", "--list")
        counting = measure(folder, rounds, UNWEAVE, "traces", "table.pv", "--count")[0]
        theirs = "{:,} s, {} MB".format(*SLIDES[count]) if count in SLIDES else ""
        print(f"| {count} | {2**count - 2:,} | {seconds:.3f} s | {megabytes:.0f} MB | {counting:.3f} s | {theirs} |")
    spin, spin_megabytes = time_spin(folder, rounds)
    print(f"\nSpin searches 10 philosophers in {spin:.2f} s and {spin_megabytes:.0f} MB.")
    print(f"Listing 14 takes {listing[14][0] / spin:.3f} of that time (target: under 0.1).")
    print(f"Listing 20 takes {listing[20][0] / listing[14][0]:.0f} times as long as 14 (target: at most 120),", end=" ")
    print(f"in {listing[20][1]:.0f} MB (target: under 100).\n")


def guests(folder: Path, rounds: int) -> None:
    print("| Guests | Classes | `--list` | Memory | `--count` |\n|--:|--:|--:|--:|--:|")
    for count in range(4, 11):
        classes = seat(folder, count, GUEST, "#sem room 2\n")
        seconds, megabytes = measure(folder, rounds, UNWEAVE, "traces", "table.pv", "--list")
        counting = measure(folder, rounds, UNWEAVE, "traces", "table.pv", "--count")[0]
        print(f"| {count} | {classes:,} | {seconds:.3f} s | {megabytes:.0f} MB | {counting:.3f} s |", flush=True)


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    with tempfile.TemporaryDirectory() as folder:
        philosophers(Path(folder), rounds)
        guests(Path(folder), rounds)


if __name__ == "__main__":
    main()
