"""A run with a fault gives the answer of the run without, or else says what went wrong, with a true status."""
import json
import re
from typing import Optional

from scenarios import Scenario
from trial import OLD, Bench, Outcome

STATUS = {"ok": 0, "rejected": 2, "incomplete": 3}
CAUSES = {"memory": r"out of memory|memory ran out|Cannot allocate memory|\"limit\": ?\"memory\"|server hung up",
          "write": "No space left on device|a part was lost"}
# What a search took, and how it went about it. It may do without a thread, a compiler or a reduction.
COSTS = re.compile(r'"(seconds|memory|threads|engine|store|states|transitions|url|bytes)": ?("[^"]*"|[\d.e-]+)'
                   r"|[\d.]+ (s|MB)\b|[\d,]+ (state|transition|thread)s?")


def gist(text: str) -> str:
    return COSTS.sub("", text)


def judge_json(outcome: Outcome) -> Optional[str]:
    try:
        answer = json.loads(outcome.output)
    except ValueError:
        return "standard output is not one JSON object"
    verdict = answer.get("verdict")
    if verdict and outcome.status != STATUS.get(verdict, 1) and not (verdict == "ok" and answer.get("errors")):
        return f"the verdict is {verdict}, but the status is {outcome.status}"
    return None


def is_whole(bench: Bench, scenario: Scenario, name: str, outcome: Outcome, clean: bytes) -> bool:
    content = outcome.files[name]
    if content == clean:
        return True
    if name.endswith(".uwt"):
        return bench.replays(name)
    if "." not in name:
        return bench.resumes(scenario)
    if name.endswith(".html") and "warning" in outcome.errors:
        return content.endswith(clean[-20:]) and bool(json.loads(re.findall(rb'id="answers">(.*)</script>', content)[0]))
    return gist(content.decode(errors="replace")) == gist(clean.decode(errors="replace"))


def judge(bench: Bench, scenario: Scenario, kind: str, clean: Outcome, outcome: Outcome) -> Optional[str]:
    """What is wrong, if anything."""
    if outcome.status not in (0, 1, 2, 3) or re.search("Sanitizer|runtime error:", outcome.errors):
        return f"it crashed, hung or leaked, with status {outcome.status}"
    if left := [line for line in outcome.log if line.startswith("left")]:
        return f"it {left[0]}"
    if outcome.files.keys() - clean.files.keys():
        return "it left a temporary file"
    is_told = re.search(CAUSES[kind], outcome.errors + outcome.output + outcome.answers)
    written = {name for name, content in outcome.files.items() if content != OLD}
    for name in written:
        if not is_whole(bench, scenario, name, outcome, clean.files[name]):
            return f"{name} is not whole"
    if "--json" in scenario.words and "cannot write the output" not in outcome.errors:
        if problem := judge_json(outcome):
            return problem
    is_same = (gist(outcome.output + outcome.answers) == gist(clean.output + clean.answers)
               and written == clean.files.keys())
    if is_same and outcome.status == clean.status:
        return None
    if not is_told:
        return f"the answer differs, with status {outcome.status} and no word of the cause"
    # A violation stands, whatever became of its report. A server tells its client, and goes on.
    serves = scenario.requests or scenario.words == ["dap"]
    true_statuses = {3 if kind == "memory" else 2, clean.status or 3 * (kind == "memory") or 2, 0 if serves else -1}
    if "--checkpoint" in scenario.words and "warning" in outcome.errors:
        true_statuses.add(clean.status)
    return None if outcome.status in true_statuses else f"the status is {outcome.status}"
