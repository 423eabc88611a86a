// Rows side by side: a column for each, and a line for each feature that any of them changes.

import { flagsOfChange, movesOf, tinted, titleOf } from "./cards.js";
import { byId, make } from "./dom.js";

const changesOf = (row) => JSON.stringify(movesOf(row).map((move) => [move.feature, move.new]));

/** For each of an earlier answer's `rows`, its equal in `data`, or else itself, marked as earlier. */
export function carriedOver(rows, { counterfactuals, misses }) {
  if (!rows.length) return [];
  const equals = new Map([...counterfactuals, ...misses].map((row) => [changesOf(row), row]));
  return rows.map((row) => equals.get(changesOf(row)) ?? { ...row, isEarlier: true });
}

const lineOf = (name, className, cells) =>
  make("tr", className, make("th", { scope: "row" }, name), ...cells);

function featureLines(rows) {
  const moved = new Map(rows.flatMap(movesOf).map((move) => [move.feature, move]));
  const cell = (move) =>
    move ? make("td", "new", move.new, ...flagsOfChange(move)) : make("td", "old", "as now");
  return [...moved].map(([feature, { name, old }]) => {
    const moves = rows.map((row) => movesOf(row).find((move) => move.feature === feature));
    return lineOf(name, "", [make("td", "", old), ...moves.map(cell)]);
  });
}

/** Those that read as the best, unless all do. An earlier row may have had other costs. */
function bestOf(rows, key, axes) {
  const axis = key === "output0" && "prediction" in axes ? "prediction" : key;
  const current = axes[axis]?.sign ? rows.filter((row) => !row.isEarlier) : [];
  const [best] = current.toSorted((a, b) => axes[axis].sign * (a.values[axis] - b.values[axis]));
  const alike = current.filter((row) => row.texts[key] === best.texts[key]);
  return alike.length < current.length ? alike : [];
}

function measureLines(rows, { measures, labels, now, axes }) {
  return measures.map((key) => {
    const best = bestOf(rows, key, axes);
    const cells = rows.map((row) => make("td", best.includes(row) ? "best" : "", row.texts[key]));
    return lineOf(labels[key], "measure", [make("td", "", now[key]), ...cells]);
  });
}

function titleCell(row, state) {
  const isShown = state.shown.includes(row) || state.misses.includes(row);
  const why = row.isEarlier ? "found under other limits" : "outside your limits";
  const note = !isShown && make("small", "outside-limits", why);
  return tinted(make("th", { scope: "col" }, ...titleOf(row, state), note), row, state);
}

/** A phone shows no scroll bar, so words tell that columns lie beyond the edge. */
function tellOfScrolling() {
  const frame = byId("comparison").parentElement;
  byId("comparison-scrolls").hidden = frame.scrollWidth <= frame.clientWidth;
}

const resizing = new ResizeObserver(tellOfScrolling);

/** `buttonsOf` gives what stands under a row's column. */
export function drawComparison(state, buttonsOf) {
  const [table, rows] = [byId("comparison"), state.compared];
  const titles = rows.map((row) => titleCell(row, state));
  const buttons = rows.map((row) => make("td", "", make("div", "actions", ...buttonsOf(row))));
  table.tHead.replaceChildren(
    make("tr", "", make("td"), make("th", { scope: "col" }, "Now"), ...titles),
  );
  table.tBodies[0].replaceChildren(...featureLines(rows), ...measureLines(rows, state.data));
  table.tFoot.replaceChildren(make("tr", "", make("td"), make("td"), ...buttons));
  table.closest("section").hidden = !rows.length;
  resizing.observe(table);
  resizing.observe(table.parentElement);
}
