#!/usr/bin/env python3
"""Times the search for cycles beside `pan -a`, both unreduced, on properties that hold.

usage: liveness.py [ROUNDS [MODEL...]]

It measures as against_spin.py does. Each side translates the formula for itself, so their states differ.
"""
import csv
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from against_spin import HERE, UNWEAVE, measure, print_table


def race(row: dict[str, str], rounds: int) -> list[float]:
    """Seconds for pan, one thread and two; then megabytes for pan and for two threads."""
    defines, fair = row["defines"].split(), row["fair"] == "yes"
    check = [str(UNWEAVE), "check", "m.pml", *defines, "--property", "ltl:f", *["--fair"] * fair, "--no-reduce"]
    results = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.pml").write_text(f"{(HERE / row['path']).read_text()}\nltl f {{ {row['formula']} }}\n")
        generate = ["spin", *defines, "-o1", "-o2", "-o3", "-a", "m.pml"]
        subprocess.run(generate, cwd=folder, check=True, capture_output=True)
        fairness = "-DNFAIR=3" if fair else "-DNOFAIR"
        subprocess.run(f"gcc -O2 -w -DNOREDUCE {fairness} -o pan pan.c".split(), cwd=folder, check=True)
        for _ in range(rounds):
            pan = measure(folder, ["./pan", "-a", "-n", *["-f"] * fair, *row["pan_flags"].split()])
            if "errors: 0" not in pan[2] or re.search("too small|not completed", pan[2]):
                sys.exit(f"{row['path']}: pan did not prove it:\n{pan[2]}")
            ours = [measure(folder, [*check, "--json", "--threads", n]) for n in "12"]
            answers = {(answer["verdict"], answer["states"]) for answer in (json.loads(run[2]) for run in ours)}
            if answers != {("ok", int(row["states"]))}:
                sys.exit(f"{row['path']}: expected ok in {row['states']} states; unweave has {answers}")
            results.append((pan[0], ours[0][0], ours[1][0], pan[1], ours[1][1]))
    return [min(column) for column in zip(*results)]


def main() -> None:
    rounds, wanted = int(sys.argv[1]) if len(sys.argv) > 1 else 1, sys.argv[2:]
    with (HERE / "liveness.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if not wanted or row["path"] in wanted]
    print_table((row, race(row, rounds)) for row in rows)


if __name__ == "__main__":
    main()
