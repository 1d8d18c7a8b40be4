"""A run with a fault gives the answer of the run without, or else says what went wrong, with a true status."""
import json
import re
from functools import lru_cache
from typing import Optional
from xml.etree import ElementTree

from scenarios import Scenario
from trial import Bench, Outcome, old_content

STATUS = {"ok": 0, "rejected": 2, "incomplete": 3}
CAUSES = {"memory": r"out of memory|memory ran out|Cannot allocate memory|\"limit\": ?\"memory\"|server hung up",
          "write": "No space left on device|a part was lost"}
# What a search took, and how it went about it. It may do without a thread, a compiler or a reduction.
COSTS = re.compile(r'"(seconds|memory|threads|engine|store|\w*states|transitions|url)": ?("[^"]*"|[\d.e-]+)'
                   r'|(time|timestamp)="[^"]*"| *[\d.]+\s+total actual memory usage'
                   r"|\d[\d.,]* (s\b|seconds|MB|states?|transitions?|threads?|still waiting)")


@lru_cache(maxsize=16)
def gist(text: str) -> str:
    return COSTS.sub("", text)


def judge_json(scenario: Scenario, clean: Outcome, outcome: Outcome) -> Optional[str]:
    try:
        answer = json.loads(outcome.output)
    except ValueError:
        return "standard output is not one JSON object"
    verdict = answer.get("verdict")
    if verdict and outcome.status != STATUS.get(verdict, 1) and not (verdict == "ok" and answer.get("errors")):
        return f"the verdict is {verdict}, but the status is {outcome.status}"
    if verdict == "ok" and "--no-reduce" in scenario.words and answer["states"] != json.loads(clean.output)["states"]:
        return "it passed, with another count of states"
    return None


def is_well_formed(name: str, content: bytes) -> bool:
    try:
        json.loads(content) if name.endswith(".sarif") else ElementTree.fromstring(content)
    except (ValueError, ElementTree.ParseError):
        return False
    return True


def is_whole(bench: Bench, scenario: Scenario, name: str, outcome: Outcome, without_fault: Outcome) -> bool:
    content, clean = outcome.files[name], without_fault.files.get(name, b"")
    if content == clean:
        return True
    if name.endswith((".uwt", ".trail")):
        return bench.replays(name)
    if name == "pan.c":  # It holds a trail, which may do without what reversal needs.
        head, trail, tail = re.split(rb"(?<=model\[\] = \{)([\d,\s]*)", content)
        (bench.work / "pan.uwt").write_bytes(bytes(map(int, re.findall(rb"\d+", trail))))
        return clean.startswith(head) and clean.endswith(tail) and bench.replays("pan.uwt")
    if "." not in name:
        return bench.resumes(scenario)
    if name.endswith((".sarif", ".xml", ".svg")):  # It tells of this run's answer, which is judged by itself.
        return is_well_formed(name, content)
    if name.endswith(".html") and (outcome.errors or gist(outcome.output) != gist(without_fault.output)):
        answers = re.findall(rb'id="answers">(.*)</script>', content)
        return content.endswith(clean[-20:]) and bool(answers and json.loads(answers[0])["recordings"])
    return gist(content.decode(errors="replace")) == gist(clean.decode(errors="replace"))


def judge(bench: Bench, scenario: Scenario, kind: str, clean: Outcome, outcome: Outcome) -> Optional[str]:
    """What is wrong, if anything."""
    if outcome.status not in (0, 1, 2, 3) or re.search("Sanitizer|runtime error:", outcome.errors):
        return f"it crashed, hung or leaked, with status {outcome.status}"
    if outcome.left:
        return f"it left {outcome.left[0]}"
    if outcome.files.keys() - clean.files.keys() - set(scenario.words):
        return "it left a temporary file"
    written = {name for name, content in outcome.files.items() if content != old_content(name)}
    for name in written:
        if not is_whole(bench, scenario, name, outcome, clean):
            return f"{name} is not whole"
    if "--json" in scenario.words and "cannot write the output" not in outcome.errors:
        if problem := judge_json(scenario, clean, outcome):
            return problem
    is_same = (gist(outcome.output + outcome.answers) == gist(clean.output + clean.answers)
               and written == clean.files.keys())
    if is_same and outcome.status == clean.status:
        return None
    if kind == "memory" and outcome.status == clean.status == 0 and "settled on a slice" in outcome.output:
        return None
    # A search that does without a method, or without shortening its trail, may show another run that fails.
    if kind == "memory" and outcome.status == clean.status == 1 and written == clean.files.keys() != set():
        return None
    if kind == "memory" and outcome.status == clean.status == 2 and "error:" in outcome.errors:
        if clean.errors.startswith(outcome.errors):  # Bad input is refused for its first errors.
            return None
    if not re.search(CAUSES[kind], outcome.errors + outcome.output + outcome.answers):
        return f"the answer differs, with status {outcome.status} and no word of the cause"
    # A violation stands, whatever became of its report. A server tells its client, and goes on. So does a verb that
    # warns that it does without something.
    serves = scenario.requests or scenario.words == ["dap"]
    true_statuses = {3 if kind == "memory" else 2}
    if "cannot write the output" in outcome.errors:  # A listing that nobody reads is cut short.
        true_statuses.add(3)
    if re.search(r"\d rejected|\"rejected\"", clean.output):  # Among several files, that outranks an incomplete one.
        true_statuses.add(2)
    if clean.status or serves or "warning" in outcome.errors:
        true_statuses.add(clean.status)
    return None if outcome.status in true_statuses else f"the status is {outcome.status}"
