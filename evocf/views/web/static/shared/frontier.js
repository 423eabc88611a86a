// The frontier of evocf/result/frontier.py and its words, for the reader's axes and limits.

import { counted } from "./dom.js";

/** The `steps` from the best x to the best y, and the `knee` among them or null. */
export function frontierOf(rows, [x, y], { axes, leastBend }) {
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

/** What the frontier buys up to its knee, and after it. */
export function summaryOf(frontier, [x, y], { axes }) {
  const stops = endsAndKnee(frontier);
  const step = (before, after) => {
    const [price, gain] = [x, y].map((key) => Math.abs(after.values[key] - before.values[key]));
    const ending = x === "n_changed" && price > 1 ? "" : "s";
    return `${priceText(x, axes[x], price)} ${gainText(y, axes[y], gain, ending)}`;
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

function priceText(key, { spoken }, amount) {
  if (key === "n_changed") return amount === 1 ? "one more change" : `${amount} more changes`;
  return `${key === "prediction" ? "giving up" : "another"} ${amountText(amount)} in ${spoken}`;
}

function gainText(key, { spoken, sign }, amount, ending) {
  if (key === "n_changed") return `save${ending} ${counted(amount, "change")}`;
  if (key !== "prediction") return `save${ending} ${amountText(amount)} in ${spoken}`;
  return `${sign < 0 ? "raise" : "lower"}${ending} ${spoken} by ${amountText(amount)}`;
}
