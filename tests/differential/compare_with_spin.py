#!/usr/bin/env python3
"""Checks random Promela models with unweave and with Spin, and reports where they differ.

For each model it compares the counts of the whole unreduced state space, then whether an assertion can fail,
then whether there is a deadlock. A model that Spin refuses or cannot finish is passed over.
"""
import argparse
import collections
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from random_promela import generate

MOST_STATES = 300000
LEAST_COMPARED = 0.5


class Skip(Exception):
    pass


class Differs(Exception):
    pass


def run(folder, *command, seconds=60):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=seconds)


def build_pan(folder, compiler):
    generated = run(folder, "spin", "-a", "-o1", "-o2", "-o3", "model.pml")
    if generated.returncode != 0 or not (folder / "pan.c").exists():
        raise Skip("Spin refuses it")
    if run(
        folder, compiler, "-w", "-DSAFETY", "-DNOCLAIM", "-DNOREDUCE", "-DMEMLIM=500", "-o", "pan", "pan.c"
    ).returncode:
        raise Skip("pan does not compile")


def ask_pan(folder, *flags):
    try:
        output = run(folder, "./pan", "-n", "-w18", "-m300000", *flags, seconds=10).stdout
    except subprocess.TimeoutExpired:
        raise Skip("pan does not finish") from None
    states = re.search(r"(\S+) states, stored", output)
    error = re.search(r"^pan:\d+: (.*)", output, re.M)
    if not states or "too small" in output or "MEMLIM" in output or (not error and "errors: 0" not in output):
        raise Skip("pan refuses it or does not finish")
    message = error[1] if error else ""
    verdict = (
        "ok"
        if not error
        else "runtime"
        if "invalid array index" in message
        else "assertion"
        if "assertion" in message
        else "deadlock"
        if "invalid end" in message
        else "claim"
        if "event_trace" in message
        else "runtime"
    )
    transitions = re.search(r"(\S+) transitions \(=", output)
    return {"verdict": verdict, "states": float(states[1]), "transitions": float(transitions[1])}


def ask_unweave(folder, binary, *flags):
    done = run(
        folder,
        binary,
        "check",
        "model.pml",
        "--json",
        "--no-reduce",
        "--property",
        "safety",
        "--threads",
        "1",
        "--timeout",
        "5",
        *flags,
    )
    try:
        return json.loads(done.stdout)
    except ValueError:
        raise Differs(f"unweave exited {done.returncode}: {done.stderr[-300:]}") from None


def require_equal(what, ours, theirs):
    if ours != theirs:
        raise Differs(f"{what}: unweave {ours}, Spin {theirs}")


def compare(folder, seed, binary, compiler):
    (folder / "model.pml").write_text(generate(seed))
    whole = ask_unweave(folder, binary, "--no-assert", "--no-deadlock")
    if whole["verdict"] == "incomplete" or whole.get("states", 0) > MOST_STATES:
        raise Skip("too large")
    build_pan(folder, compiler)
    if whole["verdict"] != "ok":
        # Which of several errors comes first depends on the search order, so any error will do.
        theirs = ask_pan(folder, "-E")["verdict"]
        if whole["verdict"] == "rejected" or theirs == "ok":
            raise Differs(f"unweave {whole['verdict']} {whole.get('message') or whole['errors'][0]}, Spin {theirs}")
        return whole["verdict"]
    theirs = ask_pan(folder, "-A", "-E")
    for key in ("verdict", "states", "transitions"):
        require_equal(key, whole[key], theirs[key])
    verdicts = []
    for our_flag, their_flag in (("--no-deadlock", "-E"), ("--no-assert", "-A")):
        verdicts.append(ask_unweave(folder, binary, our_flag)["verdict"])
        require_equal(f"verdict with {our_flag}", verdicts[-1], ask_pan(folder, their_flag)["verdict"])
    return next((verdict for verdict in verdicts if verdict != "ok"), "ok")


def judge(comparison, seed, binary, compiler):
    """A pair: "agreed", "skipped" or "differed"; and the verdict or the reason."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            return "agreed", comparison(Path(folder), seed, binary, compiler)
        except Skip as reason:
            return "skipped", str(reason)
        except Differs as reason:
            return "differed", str(reason)


def compare_all(description, comparison):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bin", type=Path, default=Path("build/unweave"))
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--cc", default="tcc" if shutil.which("tcc") else "cc", help="compiles pan; tcc is quickest")
    args = parser.parse_args()
    if not shutil.which("spin"):
        sys.exit("compare_with_spin: install Spin first")
    seeds = range(args.first, args.first + args.count)
    tally = collections.defaultdict(collections.Counter)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda seed: judge(comparison, seed, args.bin.resolve(), args.cc), seeds)
        for seed, (outcome, detail) in zip(seeds, results):
            tally[outcome][detail] += 1
            if outcome == "differed":
                print(f"seed {seed}: {detail}", flush=True)
    for outcome in ("agreed", "skipped"):
        print(f"{outcome}: {sum(tally[outcome].values())}", dict(tally[outcome]))
    print(f"differed: {sum(tally['differed'].values())}")
    return int(bool(tally["differed"]) or sum(tally["agreed"].values()) < LEAST_COMPARED * args.count)


if __name__ == "__main__":
    sys.exit(compare_all(__doc__, compare))
