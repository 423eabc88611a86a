// The rule of evocf/result/ranking.py, for the rows that the reader's limits leave.

import { endsAndKnee, frontierOf, worthwhile } from "./frontier.js";

const N_PICKS = 3;

const featuresOf = (row) => row.changes.map((change) => change.feature);
export const changes = (row, feature) => row.changes.some((change) => change.feature === feature);

/** Each set of changed features with its rows and the nearest of them, least effort first. */
export function strategiesOf(rows) {
  const strategies = new Map();
  for (const row of [...rows].sort((a, b) => a.index - b.index)) {
    const key = featuresOf(row).join();
    if (!strategies.has(key)) strategies.set(key, { leader: row, variants: [] });
    strategies.get(key).variants.push(row);
  }
  return [...strategies.values()].sort((a, b) => a.leader.effort - b.leader.effort);
}

/** The changes of a strategy, each with a direction that is true of all its `variants`. */
export function sharedChanges(variants) {
  return variants[0].changes.map((change, place) => {
    const ways = new Set(variants.map((row) => row.changes[place].direction));
    const mixed = change.isOrdered ? "↑ or ↓" : `→ one of ${ways.size} values`;
    return ways.size > 1 ? { ...change, direction: mixed } : change;
  });
}

/** The variant with the best prediction. Ties go to the nearest. */
export function furthestOf(variants, { axes }) {
  const loss = (row) => axes.prediction.sign * row.values.prediction;
  return variants.reduce((best, row) => (loss(row) < loss(best) ? row : best));
}

function differentStrategies(rows) {
  const isDistinctive = (feature) => !rows.every((row) => changes(row, feature));
  let left = strategiesOf(rows).map((strategy) => strategy.leader);
  const picks = [];
  while (left.length && picks.length < N_PICKS) {
    const taken = picks.flatMap(featuresOf).filter(isDistinctive);
    const faults = (row) => 2 * row.needRank + taken.some((feature) => changes(row, feature));
    const pick = left.reduce((best, row) => (faults(row) < faults(best) ? row : best));
    picks.push(pick);
    left = left.filter((row) => !featuresOf(pick).every((feature) => changes(row, feature)));
  }
  return picks;
}

export function picksOf(rows, data) {
  if (data.ranked) return rows; // in the order that `best` gave them
  if (data.picksFollowFrontier)
    return endsAndKnee(worthwhile(frontierOf(rows, data.defaultAxes, data), data));
  const picks = differentStrategies(rows);
  for (const key of data.ownObjectives) {
    const [lowest] = rows.toSorted((a, b) => a.values[key] - b.values[key] || a.effort - b.effort);
    if (lowest && picks.every((pick) => pick.values[key] > lowest.values[key])) picks.push(lowest);
  }
  return picks;
}
