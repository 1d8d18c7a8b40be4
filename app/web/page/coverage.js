// What `test` has reached, or what `check` has shown that no run can.
/** @import { Statement, Tested } from "./types.js" */
/** @import { Mark } from "./source.js" */
import { showLine } from "./actions.js";
import { button, counted, h } from "./dom.js";
import { test } from "./results.js";
import { app, isLive } from "./store.js";
import { lineOf } from "./threads.js";

const MOST_LISTED = 200;

/** The runs' coverage says more, so it is shown if there is one. @returns {Mark[]} */
export function coverageMarks() {
  const { test: tested, check: checked } = app.overview.results;
  const never = () => h("span", "uncovered", "✕ never");
  if (!tested) {
    const lines = new Set(checked?.unreached?.filter(({ file }) => file === app.file).map(({ line }) => line));
    return [...lines].map((line) => ({ line, kind: "missed", note: never() }));
  }
  return tested.coverage.lines
    .filter(({ file }) => file === app.file)
    .map(({ line, runs, statements, statements_reached: reached, branches, branches_taken: taken }) => {
      if (!reached) return { line, kind: "missed", note: never() };
      const part =
        reached < statements
          ? `${reached}/${statements} statements`
          : taken < branches && `${taken}/${branches} branches`;
      return {
        line,
        kind: part ? "partly" : "covered",
        note: part ? h("span", "caution", `◐ ${part}`) : h("span", "faint", counted(runs)),
      };
    });
}

/** @param {Statement} statement */
const statementParts = (statement) => [h("span", "line", lineOf(statement)), h("span", "text", statement.text)];

/**
 * @template T
 * @param {string} title
 * @param {T[]} items
 * @param {(item: T) => Element} row
 */
function listing(title, items, row) {
  const rest = items.length > MOST_LISTED && h("p", "faint", `and ${counted(items.length - MOST_LISTED)} more`);
  return items.length ? [h("h2", "", title), ...items.slice(0, MOST_LISTED).map(row), rest] : [];
}

/** @param {Statement} statement */
const statementRow = (statement) =>
  h("button", { class: "entry code", click: () => showLine(statement) }, statementParts(statement));

/** @param {Tested["coverage"]["pairs"][number]} pair */
const pairRow = ({ write, read }) =>
  h(
    "button",
    { class: "entry code", click: () => showLine(read) },
    write ? statementParts(write) : h("span", "faint", "the first value"),
    h("span", "faint", "→"),
    statementParts(read),
  );

/**
 * @param {string} what
 * @param {number} reached
 * @param {number} [all]
 */
const gauge = (what, reached, all) =>
  h(
    "div",
    "card gauge",
    h("b", "", counted(reached), all !== undefined && h("span", "faint", ` / ${counted(all)}`)),
    what,
    all !== undefined && all > 0 && h("progress", { value: reached, max: all, "aria-label": what }),
  );

/** @param {Tested} tested */
const runsCoverage = ({ runs, coverage: c }) => [
  h(
    "div",
    "gauges",
    gauge("statements reached", c.statements_reached, c.statements),
    gauge("branches taken", c.branches_taken, c.branches),
    gauge("pairs of a write and a read", c.pairs.length),
  ),
  h(
    "p",
    "",
    `After ${counted(runs, "run")}; it last grew in run ${counted(c.last_growth)}. The source shows how many runs reached each line.`,
  ),
  ...listing("Never reached", c.unreached, statementRow),
  ...listing("Branches never taken", c.untaken, statementRow),
  ...listing("Writes, and the reads that saw them", c.pairs, pairRow),
];

export function coverageView() {
  const { test: tested, check: checked } = app.overview.results;
  const offer = isLive && h("p", "empty", button("Test, to see what many runs reach", test, "primary"));
  if (tested) return runsCoverage(tested);
  if (!checked?.unreached) return [offer];
  const all = !checked.unreached.length && h("p", "", "The search has found a run that executes each statement.");
  return [all, ...listing("Never reached, by any run", checked.unreached, statementRow), offer];
}
