"""Lets cells follow a change, so that the row keeps the data's relations."""

from collections.abc import Callable

import numpy as np

from evocf.arrays import Bools, Floats, Ints
from evocf.data.encoding import differs
from evocf.data.records import Records
from evocf.data.relations.checking import NO_RELATIONS, Relations, Ways
from evocf.problem.objectives import Metric
from evocf.spec.constraints import Constraints

# Takes features, the origin that each belongs to, and the ends of an interval for each. Gives the
# permitted value in it that is nearest to the origin's, or NaN if there is none.
NearestWithin = Callable[[Ints, Ints, Floats, Floats], Floats]

# A category that so many conditions hang on, as add-ons do on a contract, leads and never follows.
_CONDITIONS_OF_A_DECISION = 3
_ROUNDS = 8  # each takes a chain of relations one link further


def relations_under(constraints: Constraints, records: Records | None) -> Relations:
    """Those that `constraints` ask for. They are not sought unless some are."""
    if not constraints.relations:
        return NO_RELATIONS
    found = NO_RELATIONS if records is None else records.relations
    if constraints.relations is True:
        return found
    if (label := max(constraints.relations)) >= len(found):
        known = f"they run from 0 to {len(found) - 1}" if found else "it is empty"
        raise ValueError(f"relations names {label}, which Explainer.relations lacks: {known}.")
    return found.only(constraints.relations)


class Following:
    """The relations around one original row, or around several.

    A relation binds only the changes of an origin that keeps it and has all its values. Where
    there are several `origins`, `whose` gives that of each row.
    """

    def __init__(
        self,
        relations: Relations,
        origins: Floats,
        metric: Metric,
        unit: float,
        nearest_within: NearestWithin,
    ) -> None:
        self.relations, self._origins, self._nearest_within = relations, origins, nearest_within
        self._metric, self._unit = metric, unit
        self._is_decision = ~metric.numeric & (relations.n_conditions >= _CONDITIONS_OF_A_DECISION)
        self._binding = relations.binding(origins) if relations else np.empty((0, 1), bool)

    def __bool__(self) -> bool:
        return bool(self._binding.any())

    def broken(self, X: Floats, whose: Ints | None = None) -> Bools:
        """Per relation and row."""
        if not self:
            return np.zeros((len(self.relations), len(X)), bool)
        return self.relations.broken(X) & self._binding_for(whose)

    def _binding_for(self, whose: Ints | None) -> Bools:
        return self._binding if len(self._origins) == 1 else self._binding[:, whose]

    def n_broken(self, X: Floats, whose: Ints | None = None) -> Ints:
        return np.asarray(self.broken(X, whose).sum(axis=0))

    def follow(
        self, X: Floats, priority: Floats | None = None, whose: Ints | None = None
    ) -> Floats:
        """`X` with each broken relation mended by the member for which that costs least.

        Of the members that `X` changes, those of the highest `priority` stay as they are. Without
        one, the changes are a person's steps: all stay, and no decision is taken for them. A row
        that cannot be mended still breaks a relation.
        """
        if not self:
            return X
        X, whose = X.copy(), np.zeros(len(X), np.intp) if whose is None else whose
        is_barred = self._is_decision & (priority is None)
        changed = differs(X, self._origins[whose])
        priority = np.where(changed, 0 if priority is None else priority, -np.inf)
        has_followed, active = np.zeros(X.shape, bool), np.arange(len(X))
        for _ in range(_ROUNDS):
            binds = self._binding_for(whose[active])[self.relations.owners]
            tests, rows = np.nonzero(self.relations.failed(X[active]) & binds)
            if not len(rows := active[rows]):
                break
            ways = self.relations.ways(X, tests, rows)
            ranks = np.where(np.isnan(ways.low), -np.inf, priority[rows[:, None], ways.features])
            is_held = (ranks == ranks.max(axis=1, keepdims=True)) & (ranks > -np.inf)
            ways.low[is_held | is_barred[ways.features]] = np.nan
            rows, features, values = self._moves(X, has_followed, rows, whose[rows], ways)
            X[rows, features], priority[rows, features] = values, -np.inf
            has_followed[rows, features], active = True, np.unique(rows)
        return X + 0.0  # -0.0 would pass for a new row

    def _moves(
        self, X: Floats, has_followed: Bools, rows: Ints, whose: Ints, ways: Ways
    ) -> tuple[Ints, Ints, Floats]:
        """The row, the feature and the value of the cheapest way out of each failed test."""
        tests, places = np.nonzero(ways.low <= ways.high)
        rows, whose, features = rows[tests], whose[tests], ways.features[tests, places]
        ends = ways.low[tests, places], ways.high[tests, places]
        values = self._nearest_within(features, whose, *ends)
        own = self._origins[whose, features]
        price = self._effort(features, own, values) - self._effort(features, own, X[rows, features])
        # A cell that has followed only goes further, or two relations would pull it to and fro.
        ways_left = np.flatnonzero(
            ~np.isnan(values) & ((price > 0) | ~has_followed[rows, features])
        )
        # Tests that could move the same cell take turns, since one move may pass both.
        cells = (rows * X.shape[1] + features)[ways_left]
        _, first, claim = np.unique(cells, return_index=True, return_inverse=True)
        waiting = tests[ways_left][tests[ways_left][first][claim] != tests[ways_left]]
        ways_left = ways_left[~np.isin(tests[ways_left], waiting)]
        by_price = ways_left[np.argsort(price[ways_left], kind="stable")]
        best = by_price[np.unique(tests[by_price], return_index=True)[1]]
        return rows[best], features[best], values[best]

    def _effort(self, features: Ints, own: Floats, values: Floats) -> Floats:
        """What cells add to the distance and to the number of changes."""
        return np.where(
            values == own, 0, self._metric.terms(features, own, values) / self._unit + 1
        )

    def completed(self, X: Floats, kept: Bools) -> Bools:
        """The `kept` changes of each row, with those of its others that the relations call for."""
        if not self:
            return kept
        origin, kept, active = self._origins[0], kept.copy(), np.arange(len(X))
        changed, kept_by_whole = differs(X, origin), ~self.relations.broken(X) & self._binding
        for _ in range(X.shape[1]):
            broken = self.relations.broken(np.where(kept[active], X[active], origin))
            wanted = self.relations.members_of(broken & kept_by_whole[:, active]) & changed[active]
            is_growing = (wanted & ~kept[active]).any(axis=1)
            kept[active] |= wanted
            if not len(active := active[is_growing]):
                break
        return kept

    def tied(self, X: Floats) -> Bools:
        """The changes of each row that share a relation with another of its changes."""
        if not self:
            return np.zeros(X.shape, bool)
        changed = differs(X, self._origins[0])
        has_several = self.relations.count_members(changed) > 1
        return self.relations.members_of(has_several & self._binding) & changed

    def followers(self, X: Floats, strength: Floats) -> Bools:
        """The changes that a relation calls for, given a stronger change of the same row.

        It calls for one if it would be broken with half of that change. Each relation has one
        follower at most, its weakest, which passes the strength of its lead on to others.
        """
        origin, followers = self._origins[0], np.zeros(X.shape, bool)
        rows, features = np.nonzero(self.tied(X))
        halved, cells = X[rows], (np.arange(len(rows)), features)
        share = np.where(self._metric.numeric[features], 0.5, 0)
        halved[cells] = origin[features] + share * (halved[cells] - origin[features])
        is_called_for = self.broken(halved) & ~self.broken(X)[:, rows]
        labels, cases = np.nonzero(is_called_for & ~self._is_decision[features])
        rows, features = rows[cases], features[cases]
        pairs = labels * len(X) + rows  # a relation and a row, as one number
        # Of equally strong changes, the first column leads.
        strength = np.where(self._is_decision, np.inf, strength)
        ranks = np.argsort(np.argsort(-strength, axis=1, kind="stable"), axis=1)
        own, leading = ranks[rows, features], np.where(differs(X, origin), ranks, X.shape[1])
        members = self.relations.members[labels].toarray()
        members[np.arange(len(rows)), features] = False
        weakest_first = np.argsort(-own, kind="stable")
        for _ in range(_ROUNDS if len(rows) else 0):
            lead = np.where(members, leading[rows], X.shape[1]).min(axis=1)
            led = weakest_first[(lead < leading[rows, features])[weakest_first]]
            led = led[np.unique(pairs[led], return_index=True)[1]]
            followers[rows[led], features[led]] = True
            np.minimum.at(leading, (rows[led], features[led]), lead[led])
            weakest_first = weakest_first[~np.isin(pairs[weakest_first], pairs[led])]
        return followers
