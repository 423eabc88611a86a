// The frontier of evocf/result/frontier.py and its words, for the reader's axes and limits.

import { counted } from "./dom.js";

/** The `steps` from the best x to the best y, and the `knee` among them or null. */
export function frontierOf(rows, [x, y], { axes, leastBend }) {
  if (!axes[x].sign || !axes[y].sign) return { steps: [], knee: null }; // no end is the better one
  const [across, up] = [x, y].map((key) => (row) => axes[key].sign * row.values[key]);
  const sorted = rows.toSorted(
    (a, b) => across(a) - across(b) || up(a) - up(b) || a.index - b.index,
  );
  const steps = [];
  for (const row of sorted) if (!steps.length || up(row) < up(steps.at(-1))) steps.push(row);
  if (steps.length < 3) return { steps, knee: null };

  const [first, last] = [steps[0], steps.at(-1)];
  const scaled = (along, best, worst, row) =>
    (along(row) - along(best)) / (along(worst) - along(best));
  const bend = (row) => 1 - (scaled(across, first, last, row) + scaled(up, last, first, row));
  const knee = steps.reduce((most, row) => (bend(row) > bend(most) ? row : most));
  return { steps, knee: bend(knee) >= leastBend ? knee : null };
}

export const endsAndKnee = ({ steps, knee }) =>
  steps.filter((row) => [steps[0], knee, steps.at(-1)].includes(row));

/** `{most, steps}` among the rows of at most so many changes, for the least counts that add a step. */
export function frontiersOfFewChanges(rows, whole, axisKeys, data) {
  if (axisKeys.includes("n_changed")) return [];
  const countOf = (row) => row.values.n_changed;
  const limit = Math.max(...whole.steps.map(countOf));
  const found = [];
  for (const most of [...new Set(rows.map(countOf))].sort((a, b) => a - b)) {
    if (most >= limit || found.length === data.mostStaircases) break;
    const { steps } = frontierOf(
      rows.filter((row) => countOf(row) <= most),
      axisKeys,
      data,
    );
    if (steps.some((row) => countOf(row) === most)) found.push({ most, steps });
  }
  return found;
}

/** Of an open target against distance, without the first steps, which gain too little. */
export function worthwhile({ steps, knee }, { axes, leastGain }) {
  if (!leastGain) return { steps, knee };
  const gain = (row) => Math.abs(row.values.prediction - axes.prediction.row);
  const isKept = (row) => gain(row) >= leastGain * gain(steps.at(-1)) || row === knee;
  return { steps: steps.slice(steps.findIndex(isKept)), knee };
}

/** What the frontier buys up to its knee, and after it. */
export function summaryOf(frontier, [x, y], { axes, negligible }) {
  const stops = endsAndKnee(frontier);
  const between = (a, b, key) => Math.abs(b.values[key] - a.values[key]);
  const step = (before, after) => {
    const [price, gain] = [x, y].map((key) => {
      const amount = between(before, after, key);
      return amount >= negligible * between(stops[0], stops.at(-1), key) ? amount : 0;
    });
    const ending = x === "n_changed" && price > 1 ? "" : "s";
    const further = before === stops[0] ? "" : "a further ";
    const share = further + percentText(gain / stops[0].values[y]);
    const gained = gainText(y, axes[y], gain, share, ending);
    return `${priceText(x, axes[x], price)} ${gained}`;
  };
  if (!stops.length) return "";
  if (stops.length === 1) return "There is no trade-off: one counterfactual is best on both axes.";
  const first = step(stops[0], stops[1]);
  if (stops.length === 2) return `From one end of the frontier to the other, ${first}.`;
  return `Up to the knee, ${first}. After it, ${step(stops[1], stops[2])}.`;
}

function amountText(amount) {
  const digits = amount < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  return amount.toLocaleString("en", digits);
}

function percentText(share) {
  const whole = Math.round(100 * share);
  if (whole === 0) return "<1%";
  return whole === 100 && share < 1 ? ">99%" : `${whole}%`;
}

function priceText(key, { spoken, isOutput }, amount) {
  if (key === "n_changed") return amount === 1 ? "one more change" : `${amount} more changes`;
  if (!amount) return `giving up next to nothing in ${spoken}`;
  return `${isOutput ? "giving up" : "another"} ${amountText(amount)} in ${spoken}`;
}

function gainText(key, { spoken, sign, isOutput }, amount, share, ending) {
  if (!amount) return `gain${ending} next to nothing in ${spoken}`;
  if (key === "implausibility") return `lower${ending} ${spoken} by ${share}`;
  if (key === "n_changed") return `save${ending} ${counted(amount, "change")}`;
  if (!isOutput) return `save${ending} ${amountText(amount)} in ${spoken}`;
  return `${sign < 0 ? "raise" : "lower"}${ending} ${spoken} by ${amountText(amount)}`;
}
