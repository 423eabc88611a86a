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

/** The range of the counts of changes that the frontier's colours stand for, or null. */
export function shadedCounts({ frontier, axisKeys }) {
  const counts = frontier.steps.map((row) => row.values.n_changed);
  const [least, most] = [Math.min(...counts), Math.max(...counts)];
  return least < most && !axisKeys.includes("n_changed") ? [least, most] : null;
}

/** From the back to the front. Of markers that overlap, plotly gives the pointer to the smallest. */
export function marksOf(state) {
  const { colours, data, shown, misses, picks, chosen, frontier, axisKeys } = state;
  const kept = new Set([...shown, ...misses]);
  const ruledOut = [...data.counterfactuals, ...data.misses].filter((row) => !kept.has(row));
  const others = shown.filter((row) => !frontier.steps.includes(row));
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
    beatenArea(state),
    // Rows that are ruled out stay as shadows, so that the axes hold still.
    mark("Ruled out", ruledOut, { color: colours.faint, size: 6, opacity: 0.6 }, backdrop),
    mark("Other counterfactuals", others, { color: colours.grey, ...pale }),
    mark("Frontier", frontier.steps, { size: stepSize, ...shades(state) }, stairs),
    mark("Knee", frontier.knee ? [frontier.knee] : [], diamond, backdrop),
    mark("Unlike the data", unusual, { color: "white", size: stepSize - 3 }, backdrop),
    // They lie at the target's edge, as most valid rows do, and so are drawn over those.
    mark("Near miss", misses, cross),
    rowStar(state),
    mark("Picks", picks, ring(colours.picks, 19), backdrop),
    mark("Centres", [...picks.toReversed(), frontier.knee].filter(Boolean), {
      size: 1,
      opacity: 0,
    }),
    mark("Chosen", chosen ? [chosen] : [], ring(colours.ink, 25), backdrop),
  ];
}

function shades(state) {
  const { colours, frontier } = state;
  if (!shadedCounts(state)) return { color: colours.blue };
  return {
    color: frontier.steps.map((row) => row.values.n_changed),
    colorscale: colours.ramp.map((colour, place) => [place / (colours.ramp.length - 1), colour]),
    line: { width: 0 },
  };
}

/** All that the frontier beats, as far as any counterfactual reaches. */
function beatenArea({ colours, data, frontier: { steps }, axisKeys }) {
  const [x, y] = axisKeys.map((key) => {
    const { sign } = data.axes[key];
    const worst = sign * Math.max(...data.counterfactuals.map((row) => sign * row.values[key]));
    return [...steps.map((row) => row.values[key]), worst];
  });
  const outline = { x: [...x, x[0]], y: [...y, y.at(-1)], line: { shape: "hv" } };
  const look = { mode: "none", fill: "toself", fillcolor: `${colours.blue}10`, hoverinfo: "skip" };
  return { rows: [], trace: { name: "Beaten", visible: steps.length > 0, ...outline, ...look } };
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
