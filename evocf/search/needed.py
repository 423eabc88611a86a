"""Tells the changes that reach the target from those that only make a row more typical.

A row's *core* is a part of its changes that is valid alone, and is no longer so if any one of
them is undone. The core's changes are the needed ones.
"""

import numpy as np

from evocf.arrays import Bools, Floats, Ints
from evocf.question.calls import Task
from evocf.search.archive import Archive, route_leaders
from evocf.search.draws import places_in_group
from evocf.search.effects import Effects
from evocf.search.ledger import Ledger
from evocf.search.trace import Clock, Trace

MAX_ROUNDS = 6
_MOST_DESCENTS = 50
_MOST_CELLS = 2_000_000


def find_cores(ledger: Ledger, trace: Trace, clock: Clock) -> Task[tuple[Ints, dict[int, int]]]:
    """The answer's entries, and `{entry: its core}` for the best row of each strategy.

    A core may be a better answer than any found before, and then joins the answer. Where the
    budget or the time ends first, the rows of most effort are left without a core.
    """
    searched = np.arange(len(ledger))
    probe = _Probe(ledger, trace.effects)
    for round_number in range(MAX_ROUNDS + 1):
        for _ in range(_MOST_DESCENTS):
            cores = np.fromiter(probe.settled, np.intp)
            if trace.chosen is None:
                entries = Archive(ledger, np.union1d(searched, cores)).entries
            else:
                entries = trace.chosen[ledger.valid[trace.chosen]]
            leaders = _affordable(ledger, route_leaders(ledger, entries))
            wanted = probe.descend(leaders)
            if len(wanted) or len(cores) == len(probe.settled):
                break
        if not len(wanted) or round_number == MAX_ROUNDS or not ledger.remaining or clock.expired:
            break
        yield from ledger.add(wanted)
    return entries, {int(e): probe.reached[e] for e in leaders if probe.reached[e] in probe.settled}


def _affordable(ledger: Ledger, leaders: Ints) -> Ints:
    """By rising effort, as many as memory allows: each change takes whole rows to try."""
    leaders = leaders[np.argsort(ledger.effort(leaders), kind="stable")]
    cells = np.cumsum(ledger.n_changed[leaders]) * ledger.X.shape[1]
    return leaders[: np.searchsorted(cells, _MOST_CELLS) + 1]


class _Probe:
    """Walks down from rows to their cores, as far as the ledger already knows the way."""

    def __init__(self, ledger: Ledger, effects: Effects | None) -> None:
        self._ledger, self._effects = ledger, effects
        self.reached: dict[int, int] = {}
        self.settled: set[int] = set()

    def descend(self, entries: Ints) -> Floats:
        """The rows that must be predicted before the walk can go on, the first entries' first."""
        ledger, wanted = self._ledger, {}
        for _ in range(_MOST_DESCENTS):
            current = [self.reached.setdefault(entry, int(entry)) for entry in entries]
            walking = [
                e for e in dict.fromkeys(current) if e not in self.settled and e not in wanted
            ]
            if not walking:
                break
            smaller, unknown = self._step(np.array(walking))
            wanted.update(unknown)
            for entry, now in zip(entries, current, strict=True):
                self.reached[entry] = smaller.get(now, now)
        order = dict.fromkeys(self.reached[entry] for entry in entries)
        return np.vstack([ledger.X[:0], *(wanted[entry] for entry in order if entry in wanted)])

    def _step(self, entries: Ints) -> tuple[dict[int, int], dict[int, Floats]]:
        """For each entry, a known valid part of it, or else the parts to predict next."""
        ledger, space = self._ledger, self._ledger.question.space
        owners, kept, urgent = self._parts(entries)
        X = np.where(kept, ledger.X[entries[owners]], space.origin) + 0.0
        found = ledger.find(X)
        valid, unknown = (found > 0) & ledger.valid[found], found < 0
        unknown[unknown] = ledger.question.admits(X[unknown])
        smaller, wanted = {}, {}
        for owner, entry in enumerate(entries.tolist()):
            own = owners == owner
            if len(parts := found[own & valid]):
                smaller[entry] = int(parts[ledger.n_changed[parts].argmin()])
            elif not (own & unknown).any():
                self.settled.add(entry)
            else:
                likely = own & unknown & urgent
                wanted[entry] = X[likely if likely.any() else own & unknown]
        return smaller, wanted

    def _parts(self, entries: Ints) -> tuple[Ints, Bools, Bools]:
        """Masks of the changes to keep, the entry that each belongs to, and which to try first."""
        ledger, forced = self._ledger, self._ledger.question.space.forced
        changed = ledger.changed[entries]
        owners, undone = np.nonzero(changed & ~forced)
        all_but_one = changed[owners]
        all_but_one[np.arange(len(owners)), undone] = False
        shares, enough = np.zeros(changed.shape), changed.sum(axis=1) // 2
        if (effects := self._effects) is not None and effects.curves.heights.any():
            shares = effects.curves.of(ledger.X[entries], changed)
            reach = effects.lift[0] + np.cumsum(-np.sort(-shares, axis=1), axis=1) >= effects.low
            enough = np.where(reach.any(axis=1), reach.argmax(axis=1) + 1, (shares > 0).sum(axis=1))
        order = np.where(changed, np.where(forced, -np.inf, -shares), np.inf)
        rank = order.argsort(axis=1, kind="stable").argsort(axis=1)
        sizes = places_in_group(owners) + forced.sum()
        strongest = rank[owners] < sizes[:, None]
        surplus = sizes - enough[owners]
        nearly_core = (changed.sum(axis=1) <= enough + 1)[owners]
        urgent = np.append((surplus >= -1) & (surplus <= 1) | (surplus == 3), nearly_core)
        return np.tile(owners, 2), np.vstack([strongest, all_but_one]), urgent
