"""Tells the changes that reach the target from those that only make a row more typical.

A row's *needed part* is a part of its changes that is valid alone, and is no longer so if any one
of them is undone. A change that the relations call for is undone only with the one that it follows.
"""

from contextlib import suppress

import numpy as np

from evocf.arrays import Bools, Floats, Ints
from evocf.draws import places_in_group
from evocf.models.calls import OutOfTime, Task
from evocf.problem.archive import Archive, leaders_of
from evocf.problem.objectives import effort
from evocf.problem.problem import CounterfactualProblem
from evocf.problem.space import Space
from evocf.search.method import History
from evocf.surrogate.forecast import Surrogate

_MOST_BATCHES = 6  # two or three mostly settle every strategy
_MOST_DESCENTS = 50  # a cap only: each one undoes at least a change, and mostly many
_MOST_CELLS = 1_400_000  # bounds the memory of the parts to try
# The sizes of part to try first, counted from the number of changes that is forecast to be
# enough: those around it, and a larger one in case the forecast is far off.
_FIRST_SIZES = (-1, 0, 1, 3)
_MOST_SPARE, _SHARE_SPARE = 300, 0.25  # rows in a batch, and of what the budget has left


def find_needed(
    problem: CounterfactualProblem, history: History, searched: Ints
) -> Task[tuple[Ints, dict[int, int]]]:
    """The answer's entries, and `{entry: its needed part}` for the leader of each strategy.

    A needed part may be a better answer than any `searched` entry, and then joins the answer.
    Where the budget or the time ends first, the rows of most effort are left without one.
    """
    evaluations, finder = problem.evaluations, _PartFinder(problem, history.surrogate)
    copies = copies_among(problem, searched)
    # A copy of a record comes back only as a needed part.
    best_copies = np.intersect1d(copies, Archive(evaluations, searched).entries)
    archive = Archive(evaluations, np.setdiff1d(evaluations.eligible(searched), copies))
    searched = np.union1d(archive.front, archive.leaders)

    def answer() -> Ints:
        needed = np.fromiter(finder.all_needed, int)
        if history.chosen is not None:
            valid = history.chosen[evaluations.valid[history.chosen]]
            entries = np.setdiff1d(valid, np.setdiff1d(copies, needed))
        else:
            entries = Archive(evaluations, np.union1d(searched, needed)).entries
            entries = np.union1d(entries, history.proven[evaluations.valid[history.proven]])
        return entries if len(entries) else best_copies

    with suppress(OutOfTime):
        batches = 0
        for _ in range(_MOST_DESCENTS):
            known = len(finder.all_needed)
            leaders = leaders_of(evaluations, np.union1d(answer(), best_copies))
            wanted = finder.descend(_affordable(problem, leaders))
            if len(wanted) and batches < _MOST_BATCHES and problem.remaining:
                walking = [finder.smallest_part.get(leader, leader) for leader in leaders.tolist()]
                known_rows = evaluations.X[np.union1d(leaders, walking)]
                yield from problem.submit(np.vstack([wanted, _ahead(problem, wanted, known_rows)]))
                batches += 1
            elif known == len(finder.all_needed):
                break
    entries = answer()
    leaders = leaders_of(evaluations, entries).tolist()
    parts = {entry: finder.smallest_part.get(entry, entry) for entry in leaders}
    return entries, {entry: part for entry, part in parts.items() if part in finder.all_needed}


def _spare_rows(problem: CounterfactualProblem) -> int:
    """How many may go along in case they save a call, which mostly costs more than they do."""
    return min(_MOST_SPARE, int(_SHARE_SPARE * problem.remaining))


def _ahead(problem: CounterfactualProblem, wanted: Floats, known: Floats) -> Floats:
    """What the next batch, or `find_followers`, would ask if the `wanted` rows were valid."""
    question, evaluations = problem.question, problem.evaluations
    space, following = question.space, question.following
    room = _spare_rows(problem)
    rows, features = (each[:room] for each in np.nonzero(space.changed(wanted) & ~space.forced))
    kept = following.completed(wanted[rows], space.changed(_undone(space, wanted[rows], features)))
    X = np.vstack([known, wanted[: len(set(rows))]])
    tied, features = (each[:room] for each in np.nonzero(following.tied(X) & ~space.forced))
    X = np.vstack(
        [np.where(kept, wanted[rows], space.origin + 0.0), _undone(space, X[tied], features)]
    )
    return X[evaluations.unseen(X)[:room]]


def _undone(space: Space, X: Floats, features: Ints) -> Floats:
    """Each row with one feature as it was."""
    return np.where(np.arange(X.shape[1]) == features[:, None], space.origin + 0.0, X)


def copies_among(problem: CounterfactualProblem, entries: Ints) -> Ints:
    """The valid rows that equal a record, where the default keeps those out."""
    question, evaluations = problem.question, problem.evaluations
    if not question.floor or question.records is None:
        return entries[:0]
    near = entries[
        evaluations.valid[entries] & (evaluations.implausibility[entries] < question.floor)
    ]
    return near[question.records.contain(question.with_effects(evaluations.X[near]))]


def find_followers(problem: CounterfactualProblem, entries: Ints) -> Task[Bools]:
    """For each of the `entries`, the changes that are there to keep a relation.

    Of changes that call for each other, the one that moves the model's output most is the lead.
    That is tried on the nearest row of each strategy.
    """
    evaluations, question = problem.evaluations, problem.question
    leaders = _affordable(problem, leaders_of(evaluations, entries))
    rows, features = np.nonzero(question.following.tied(evaluations.X[leaders]))
    if not len(rows):
        return np.zeros((len(entries), problem.n_var), bool)
    undone = _undone(question.space, evaluations.X[leaders[rows]], features)
    with suppress(OutOfTime):
        yield from problem.submit(undone[~question.space.forced[features]])
    found = evaluations.find(undone)
    moved = np.nan_to_num(abs(evaluations.signal[found] - evaluations.signal[leaders[rows]]))
    strength = np.zeros((evaluations.strategy.max() + 1, problem.n_var))
    strength[evaluations.strategy[leaders[rows]], features] = moved * (found >= 0)
    strength[:, question.space.forced] = np.inf
    return question.following.followers(
        evaluations.X[entries], strength[evaluations.strategy[entries]]
    )


def _affordable(problem: CounterfactualProblem, leaders: Ints) -> Ints:
    """By rising effort, as many as memory allows: each change takes whole rows to try."""
    distance, n_changed, implausibility = problem.evaluations.F[leaders, 1:4].T
    efforts = effort(distance, n_changed, implausibility, problem.question.unit, problem.n_var)
    order = np.argsort(efforts, kind="stable")
    cells = np.cumsum(n_changed[order]) * problem.n_var
    return leaders[order[: np.searchsorted(cells, _MOST_CELLS) + 1]]


class _PartFinder:
    """Walks down from rows to their needed parts, as far as the evaluations show the way.

    Attributes
    ----------
    smallest_part
        For each entry, the entry of the smallest valid part that its walk has come to.
    all_needed
        The entries of which every change is known to be needed.
    """

    def __init__(self, problem: CounterfactualProblem, surrogate: Surrogate | None) -> None:
        self._question, self._evaluations = problem.question, problem.evaluations
        self._problem, self._surrogate = problem, surrogate
        self.smallest_part: dict[int, int] = {}
        self.all_needed: set[int] = set()

    def descend(self, entries: Ints) -> Floats:
        """The rows that must be predicted before the walk can go on, the first entries' first."""
        evaluations, wanted = self._evaluations, {}
        for _ in range(_MOST_DESCENTS):
            current = [self.smallest_part.setdefault(entry, int(entry)) for entry in entries]
            walking = [
                e for e in dict.fromkeys(current) if e not in self.all_needed and e not in wanted
            ]
            if not walking:
                break
            smaller, unknown = self._step(np.array(walking))
            wanted.update(unknown)
            for entry, now in zip(entries, current, strict=True):
                self.smallest_part[entry] = smaller.get(now, now)
        order = dict.fromkeys(self.smallest_part[entry] for entry in entries)
        return np.vstack(
            [evaluations.X[:0], *(wanted[entry] for entry in order if entry in wanted)]
        )

    def _step(self, entries: Ints) -> tuple[dict[int, int], dict[int, Floats]]:
        """For each entry, a known valid part of it, or else the parts to predict next."""
        evaluations, space = self._evaluations, self._question.space
        owners, kept, try_first = self._parts(entries)
        owned = entries[owners]
        X = evaluations.X[owned]
        kept = self._question.following.completed(X, kept)
        is_part = (kept != evaluations.changed[owned]).any(axis=1)
        if not is_part.all():
            X, owned, kept, try_first = (each[is_part] for each in (X, owned, kept, try_first))
        np.copyto(X, space.origin + 0.0, where=~kept)  # in place: a search has no larger array
        X = self._question.without_idle(X)
        found = evaluations.find(X)
        valid, unknown = (found > 0) & evaluations.valid[found], found < 0
        unknown[unknown] = self._question.admits(X[unknown])
        largest_first = np.flatnonzero(valid)[np.argsort(-kept[valid].sum(1), stable=True)]
        smaller = dict(
            zip(owned[largest_first].tolist(), found[largest_first].tolist(), strict=True)
        )
        unknown &= ~np.isin(owned, owned[valid])
        self.all_needed.update(np.setdiff1d(entries, owned[valid | unknown]).tolist())
        if unknown.sum() > _spare_rows(self._problem):
            unknown &= try_first | ~np.isin(owned, owned[unknown & try_first])
        return smaller, {entry: X[unknown & (owned == entry)] for entry in set(owned[unknown])}

    def _parts(self, entries: Ints) -> tuple[Ints, Bools, Bools]:
        """Per part: its position in `entries`, the changes that it keeps, whether to try it first.

        An entry's parts are its strongest changes, in every number, and all its changes but one.
        """
        changed, forced = self._evaluations.changed[entries], self._question.space.forced
        owners, undone = np.nonzero(changed & ~forced)
        all_but_one = changed[owners]
        all_but_one[np.arange(len(owners)), undone] = False

        gains, enough = self._forecast(entries)
        order = np.where(changed, np.where(forced, -np.inf, -gains), np.inf)
        rank = order.argsort(axis=1, kind="stable").argsort(axis=1)
        sizes = places_in_group(owners) + forced.sum()
        strongest = rank[owners] < sizes[:, None]

        has_likely_size = np.isin(sizes - enough[owners], _FIRST_SIZES)
        is_nearly_all_needed = (changed.sum(axis=1) <= enough + 1)[owners]
        try_first = np.append(has_likely_size, is_nearly_all_needed)
        return np.tile(owners, 2), np.vstack([strongest, all_but_one]), try_first

    def _forecast(self, entries: Ints) -> tuple[Floats, Ints]:
        """What each change gains, and how many of an entry's changes should be enough."""
        surrogate, changed = self._surrogate, self._evaluations.changed[entries]
        if surrogate is None or not surrogate.curves.heights.any():
            return np.zeros(changed.shape), changed.sum(axis=1) // 2
        gains = surrogate.curves.of(self._evaluations.X[entries], changed)
        suffices = np.cumsum(-np.sort(-gains, axis=1), axis=1) >= surrogate.need
        helpful = (gains > 0).sum(axis=1)
        return gains, np.where(suffices.any(axis=1), suffices.argmax(axis=1) + 1, helpful)
