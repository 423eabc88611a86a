// The rule of evocf/answer/ranking.py, for the rows that the reader's limits leave.

import { endsAndKnee, frontierOf } from "./frontier.js";

const N_PICKS = 3;

const featuresOf = (row) => row.changes.map((change) => change.feature);
export const changes = (row, feature) => row.changes.some((change) => change.feature === feature);

/** Each set of changed features with its nearest row, least effort first. */
export function strategiesOf(rows) {
  const strategies = new Map();
  for (const row of [...rows].sort((a, b) => a.index - b.index)) {
    const key = featuresOf(row).join();
    if (!strategies.has(key)) strategies.set(key, { leader: row, variants: 0 });
    strategies.get(key).variants += 1;
  }
  return [...strategies.values()].sort((a, b) => a.leader.effort - b.leader.effort);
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
  if (data.picksFollowFrontier) return endsAndKnee(frontierOf(rows, data.defaultAxes, data));
  const picks = differentStrategies(rows);
  for (const key of data.ownObjectives) {
    const [lowest] = rows.toSorted((a, b) => a.values[key] - b.values[key] || a.effort - b.effort);
    if (lowest && picks.every((pick) => pick.values[key] > lowest.values[key])) picks.push(lowest);
  }
  return picks;
}
