"use strict";
// The rule of evocf/answer/ranking.py, for the ways that the reader's limits leave.

const featuresOf = (way) => way.changes.map((change) => change.feature);
const changes = (way, feature) => way.changes.some((change) => change.feature === feature);

/** Each set of changed features with its nearest way, least effort first. */
function strategiesOf(ways) {
  const strategies = new Map();
  for (const way of [...ways].sort((a, b) => a.index - b.index)) {
    const key = featuresOf(way).join();
    if (!strategies.has(key)) strategies.set(key, { leader: way, variants: 0 });
    strategies.get(key).variants += 1;
  }
  return [...strategies.values()].sort((a, b) => a.leader.effort - b.leader.effort);
}

function differentRoutes(ways, count) {
  const tells = (feature) => !ways.every((way) => changes(way, feature));
  let left = strategiesOf(ways).map((strategy) => strategy.leader);
  const picks = [];
  while (left.length && picks.length < count) {
    const taken = picks.flatMap(featuresOf).filter(tells);
    const faults = (way) => 2 * way.needless + taken.some((feature) => changes(way, feature));
    const pick = left.reduce((best, way) => (faults(way) < faults(best) ? way : best));
    picks.push(pick);
    left = left.filter((way) => !featuresOf(pick).every((feature) => changes(way, feature)));
  }
  return picks;
}
