// What the chart draws: plotly's traces, each with its rows and its key in the legend.

import { nameOf } from "./cards.js";

const HOVER_CHANGES = 8;
const MANY_STEPS = 30; // from here on, smaller markers keep the staircase in sight
const MANY_ROWS = 50; // and from here on, the other rows are smaller and paler

/** plotly reads tags and entities in any text, links included. */
export const inert = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function hoverText(row, { labels, measures }, axisKeys) {
  const lines = row.changes.map((change) => `${change.name}: ${change.old} → ${change.new}`);
  const more = lines.splice(HOVER_CHANGES).length;
  const place = axisKeys
    .map((key) => (key === "prediction" ? measures[0] : key))
    .filter((key) => key in row.texts)
    .map((key) => `${labels[key]} ${row.texts[key]}`);
  const title = `${nameOf(row)}: ${place.join(", ")}`;
  return [title, ...lines, ...(more ? [`and ${more} more`] : [])].map(inert).join("<br>");
}

/**
 * From the back to the front. Of markers that overlap, plotly gives the pointer to the smallest.
 * So the small dots take it through unseen, larger ones, and lose it to the frontier.
 */
export function marksOf(state) {
  const { colours, data, shown, misses, picks, chosen, frontier, axisKeys } = state;
  const kept = new Set([...shown, ...misses]);
  const all = [...data.counterfactuals, ...(state.showsMisses ? data.misses : [])];
  const ruledOut = all.filter((row) => !kept.has(row));
  const others = shown.filter((row) => !frontier.steps.includes(row));
  const minimal = shown.filter((row) => row.isMinimal && !picks.includes(row));
  const unusual = frontier.steps.filter((row) => row.isUnusual);
  const stepSize = frontier.steps.length < MANY_STEPS ? 10 : 7;
  const pale = others.length < MANY_ROWS ? { size: 8 } : { size: 6, opacity: 0.45 };
  const ring = (color, size) => ({ symbol: "circle-open", color, size, line: { width: 2 } });
  const cross = { symbol: "x-thin", size: 7, line: { color: colours.orange, width: 1.6 } };
  const diamond = { symbol: "diamond", color: colours.ink, size: 12 };
  const backdrop = { hoverinfo: "skip" };
  const stairs = { mode: "lines+markers", line: { shape: "hv", color: colours.blue, width: 2 } };

  const mark = (name, rows, marker, rest = {}) => {
    const [x, y] = axisKeys.map((key) => rows.map((row) => row.values[key]));
    const text = rows.map((row) => hoverText(row, data, axisKeys));
    const points = { x, y, text, hoverinfo: "text", visible: rows.length > 0 };
    return { rows, trace: { mode: "markers", name, marker, ...points, ...rest } };
  };
  return [
    // Rows that are ruled out stay as shadows, so that the axes hold still.
    mark("Ruled out", ruledOut, { color: colours.faint, size: 6, opacity: 0.6 }, backdrop),
    mark("Other counterfactuals", others, { color: colours.grey, ...pale }, backdrop),
    ...state.fewer.map((each) => fewChanges(each, state)),
    mark("Minimal", minimal, { symbol: "square", color: colours.muted, size: 7 }, backdrop),
    mark("Aims", others, { size: 12, opacity: 0, color: colours.grey }),
    mark("Frontier", frontier.steps, { size: stepSize, color: colours.blue }, stairs),
    mark("Knee", frontier.knee ? [frontier.knee] : [], diamond, backdrop),
    mark("Unlike the data", unusual, { color: "white", size: stepSize - 3 }, backdrop),
    // They lie at the target's edge, as most valid rows do, and so are drawn over those.
    mark("Near miss", state.showsMisses ? misses : [], cross),
    rowStar(state),
    mark("Picks", picks, ring(colours.picks, 19), backdrop),
    mark("Centres", [...frontier.steps, ...picks.toReversed(), frontier.knee].filter(Boolean), {
      size: 1,
      opacity: 0,
    }),
    mark("Chosen", chosen ? [chosen] : [], ring(colours.ink, 25), backdrop),
  ];
}

/** The best and the worst value on an axis, among all counterfactuals. */
export function endsOf(key, { axes, counterfactuals }) {
  const values = counterfactuals.map((row) => row.values[key]);
  const ends = [Math.min(...values), Math.max(...values)];
  return axes[key].sign > 0 ? ends : ends.reverse();
}

export const nameOfFew = (most) => (most === 1 ? "1 change" : `≤ ${most} changes`);

/** It runs on to the worst x, since no more can be had there with so few changes. */
function fewChanges({ most, steps }, { colours, data, axisKeys }) {
  const [x, y] = axisKeys.map((key) => steps.map((row) => row.values[key]));
  const trace = {
    name: nameOfFew(most),
    x: [...x, endsOf(axisKeys[0], data)[1]],
    y: [...y, y.at(-1)],
    mode: "lines",
    line: { shape: "hv", color: colours.sky, width: 1.5 },
    hoverinfo: "skip",
  };
  return { rows: [], trace };
}

/** Its distance is 0, which a log scale cannot place. */
export const placesRow = (axis) => axis.row !== null && !axis.isLog;

function rowStar({ colours, data, axisKeys }) {
  const axes = axisKeys.map((key) => data.axes[key]);
  const [x, y] = axes.map((axis) => [axis.row]);
  const marker = { symbol: "star", color: colours.ink, size: 15 };
  const name = "The row as it is";
  const trace = { name, mode: "markers", marker, x, y, text: [name], hoverinfo: "text" };
  return { rows: [], trace: { ...trace, visible: axes.every(placesRow) } };
}
