// Why a run failed: the deciding race beside its passing twin, and the steps that led to it.
/** @import { Explained, Race, Step } from "./types.js" */
import { explain } from "./actions.js";
import { button, counted, h } from "./dom.js";
import { otherRunButton, sideBySide, stepButton } from "./pair.js";
import { failureCard } from "./state.js";
import { app, canBeExplained, isLive } from "./store.js";
import { verdictPill } from "./verdicts.js";

const MOST_CAUSES = 200;

/** @param {Race} race */
function twinOutcome({ twin }) {
  const steps = counted(twin.steps - (twin.cycle_start ?? 0), "step");
  if (twin.cycle_start !== undefined) return `can settle into another cycle, of ${steps}, on which the property holds`;
  return twin.verdict === "ok" ? `ends well after ${steps}` : `runs ${steps} without failing`;
}

/** @param {Race} race */
const raceCard = (race) =>
  h(
    "div",
    "card race",
    stepButton("short", race.first),
    h("p", "faint", race.second.step === null ? "came before this could:" : "came before"),
    stepButton("short", race.second),
    h("p", "", `With the two swapped, the run ${twinOutcome(race)}.`),
  );

/**
 * The first of a list of steps that is each of the race's two.
 * @param {Step[]} steps
 * @param {Race} race
 */
function racersIn(steps, { first, second }) {
  const racers = [first, second].map((racer) =>
    steps.find((step) => step.thread === racer.thread && step.line === racer.line),
  );
  return (/** @type {Step} */ step) => (racers.includes(step) ? "races" : "");
}

/** @param {Explained} e */
function twins({ races: [race], failing_steps: failing = [], twin_steps: passing = [], steps, verdict }) {
  const shown = passing.slice(0, Math.max(failing.length + 3, 8));
  const { twin } = race;
  return sideBySide(
    {
      run: "short",
      title: "This run",
      steps: failing,
      total: steps,
      ending: verdictPill(verdict),
      kindOf: ({ step }) => (step === race.first.step || step === race.second.step ? "races" : ""),
    },
    {
      run: "twin",
      title: "Its twin",
      steps: shown,
      total: twin.steps,
      ending: verdictPill("ok", twin.verdict === "ok" ? "ok" : "no failure"),
      kindOf: racersIn(shown, race),
    },
  );
}

/** @param {Explained} e */
function withoutRace(e) {
  if (e.cycle_start !== undefined) return `From step ${counted(e.cycle_start)} on, the run repeats for ever.`;
  const untried = e.tried_all_swaps
    ? "No two conflicting steps of this run can be swapped."
    : "There was no time to try swaps.";
  const tried = `${counted(e.swaps_tried, "was", "were")} tried${e.tried_all_swaps ? "" : ", and there are more"}`;
  const makes = e.tried_all_swaps ? "makes" : "was found to make";
  const swaps = e.swaps_tried ? `No single swap of two steps ${makes} the failure go away: ${tried}.` : untried;
  return e.sequential ? `${swaps} The bug is sequential: all that led to it lies in one thread.` : swaps;
}

/** @param {Explained} e */
function causesOf({ causes }) {
  const rows = causes.slice(-MOST_CAUSES).map((cause) => {
    const row = stepButton("short", cause, "", h("span", "tag", cause.kind));
    if (cause.times > 1) row.append(h("span", "faint", `the last of ${counted(cause.times)}`));
    return row;
  });
  const leftOut =
    causes.length > MOST_CAUSES &&
    h("p", "faint", `${counted(causes.length - MOST_CAUSES)} earlier ones are left out.`);
  return causes.length ? [h("h2", "", "What led to it"), leftOut, h("div", "causes", rows)] : [];
}

export const isUnexplained = () =>
  isLive && canBeExplained() && app.run !== "short" && app.asked.explain !== app.state.edition;

export function explanationView() {
  const e = app.overview.results.explain;
  if (app.method === "explain") return [h("p", "empty", "Shortening the run, and looking for the race…")];
  const offer = isUnexplained() && button("Explain the run that is shown", explain, e ? "" : "primary");
  if (app.outline.ending.verdict === "nondeterministic")
    return [failureCard(app.outline.ending), h("p", "", otherRunButton())];
  if (!e) return [h("p", "empty", offer || "This run does not fail. Check or Test looks for one that does.")];
  const isShorter = e.steps < e.original_steps || e.switches < e.original_switches;
  const size = `${counted(e.steps, "step")} and ${counted(e.switches, "switch", "switches")} of thread`;
  return [
    failureCard(e),
    h(
      "p",
      "",
      `It takes ${size}`,
      isShorter && `, down from ${counted(e.original_steps)} and ${counted(e.original_switches)}`,
      ". ",
      offer,
    ),
    ...e.races.flatMap((race, i) => [
      h("h2", "", i ? "Another race that decides it" : "The deciding race"),
      raceCard(race),
      i === 0 && twins(e),
    ]),
    !e.races.length && h("p", "", withoutRace(e)),
    ...causesOf(e),
  ];
}
