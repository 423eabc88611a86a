// What each pick is best at, as evocf/result/text/roles.py says it, within the reader's limits.

import { frontierOf } from "./frontier.js";
import { changes } from "./picks.js";

const MOST_LEFT_ALONE = 2;

/** At most `most` features of which each rival changes one and `pick` none, or null. */
function leftAlone(rivals, pick, most, { features }) {
  const free = [...features.keys()].filter((feature) => !changes(pick, feature));
  const chosen = [];
  let left = rivals;
  while (left.length && free.length && chosen.length < most) {
    const uses = Array(features.length).fill(0);
    for (const row of left) for (const { feature } of row.changes) uses[feature] += 1;
    const commonest = free.reduce((best, feature) => (uses[feature] > uses[best] ? feature : best));
    chosen.push(commonest);
    left = left.filter((row) => !changes(row, commonest));
  }
  return left.length ? null : chosen;
}

function nearestRole(pick, rows, data) {
  const nearer = rows.filter((row) => row.values.distance < pick.values.distance);
  const count = pick.changes.length;
  const few = count === 1 ? " with 1 change" : ` with up to ${count} changes`;
  const groups = [
    ["", nearer],
    [few, nearer.filter((row) => row.changes.length <= count)],
  ];
  for (let most = 0; most <= MOST_LEFT_ALONE; most++)
    for (const [words, rivals] of groups) {
      const names = leftAlone(rivals, pick, most, data)?.map((feature) => data.features[feature]);
      if (names)
        return `Nearest${words}${names.length ? ` that does not change ${names.join(" or ")}` : ""}`;
    }
  return "";
}

function lowestRole(pick, rows, { ownObjectives, axes }) {
  const isLowest = (key) => rows.every((row) => row.values[key] >= pick.values[key]);
  const names = ownObjectives.filter(isLowest).map((key) => axes[key].spoken);
  return names.length ? `Lowest ${names.join(" and ")}` : "";
}

function differentRole(pick, earlier) {
  const shares = (other) => other.changes.some(({ feature }) => changes(pick, feature));
  return earlier.length && !earlier.some(shares)
    ? "Shares no change with an earlier pick"
    : "Nearest with just these changes";
}

export function rolesOf(picks, rows, data) {
  if (data.ranked || !picks.length) return [];
  if (!data.picksFollowFrontier)
    return picks.map(
      (pick, place) =>
        lowestRole(pick, rows, data) ||
        nearestRole(pick, rows, data) ||
        differentRole(pick, picks.slice(0, place)),
    );
  const { steps, knee } = frontierOf(rows, data.defaultAxes, data);
  const [first, last] = data.defaultAxes.map((key) => data.axes[key].best);
  const roles = new Map([
    [steps[0], first],
    [knee, "Knee"],
    [steps.at(-1), last],
  ]);
  return picks.map((pick) => roles.get(pick) ?? "Small step");
}
