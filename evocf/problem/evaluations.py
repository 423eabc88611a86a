"""Every row that the model was asked about, with its objectives."""

from copy import deepcopy
from typing import Any

import numpy as np

from evocf.arrays import Array, Bools, Floats, Ints
from evocf.models.judge import Judgement
from evocf.problem.objectives import IMPLAUSIBILITY
from evocf.problem.question import Question

_ANY = 1_000_000  # more relations than any table has
_MOST_OWN_GAPS = 1e12  # so that a squared gap times λ stays finite


# A tree's four likeliest outputs cover most rows, and an ensemble's only a few percent.
_PLATEAUS, _SHARE_ON_PLATEAUS = 4, 0.6


class Evaluations:
    """The search's memory. An *entry* is a position in it; entry 0 is the question's own row.

    Attributes
    ----------
    X, changed
        The encoded rows, and which of their cells are changes.
    F
        Gap, distance, n_changed, implausibility (0 without data) and the user's own objectives.
        The implausibility is raised to the question's `floor`.
    implausibility
        Its true value.
    n_broken
        How many relations a row breaks.
    insists
        Whether only rows that keep every relation are `eligible`, even if there is none.
    prediction, signal, on_edge, part_gaps, part_signals
        As in a `Judgement`.
    valid
        Whether a row reaches the target. The question's own row never is.
    strategy
        Equal for rows that change the same features.
    neighbour
        The nearest row of the data.
    """

    X: Floats
    changed: Bools
    F: Floats
    implausibility: Floats
    n_broken: Ints
    prediction: Array
    signal: Floats
    on_edge: Bools
    part_gaps: Floats
    part_signals: Floats
    valid: Bools
    strategy: Ints
    neighbour: Ints

    def __init__(self, question: Question) -> None:
        self._question, self.insists = question, True
        self._entries: dict[bytes, int] = {}
        self._strategies: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self._entries)

    def __copy__(self) -> "Evaluations":
        return deepcopy(self, {id(self._question): self._question})

    @property
    def gap(self) -> Floats:
        return self.F[:, 0]

    @property
    def distance(self) -> Floats:
        return self.F[:, 1]

    @property
    def n_changed(self) -> Floats:
        return self.F[:, 2]

    @property
    def tolerated(self) -> float:
        """How many relations a row may break and still be of use. Any, until a row is valid."""
        fewest = float(self.n_broken[self.valid].min(initial=_ANY))
        return 0 if self.insists and fewest < _ANY else fewest

    def eligible(self, entries: Ints | None = None) -> Ints:
        """Those that may be returned: the valid ones that break the fewest relations."""
        entries = np.flatnonzero(self.valid) if entries is None else entries[self.valid[entries]]
        counts = self.n_broken[entries]
        return np.asarray(entries[counts == (0 if self.insists else counts.min(initial=_ANY))])

    def in_own_gaps(self, gap: Floats) -> Floats:
        """`gap` over the row's own, so that one λ suits probabilities and prices alike."""
        own = self.gap[0] if 0 < self.gap[0] < np.inf else 1.0
        return np.asarray(np.minimum(gap, own * _MOST_OWN_GAPS) / own)

    def find(self, X: Floats) -> Ints:
        """Each row's entry, or -1."""
        return np.array([self._entries.get(key, -1) for key in _keys(X)], np.intp)

    def unseen(self, X: Floats) -> Ints:
        """The positions of the first of each distinct row that has no entry yet."""
        first = dict(zip(_keys(X[::-1]), range(len(X) - 1, -1, -1), strict=True))
        for key in first.keys() & self._entries.keys():
            del first[key]
        return np.sort(np.fromiter(first.values(), np.intp))

    def record(self, X: Floats, costs: Floats, neighbour: Ints, judgement: Judgement) -> None:
        """Enter unseen rows. `costs` are their objectives but the gap."""
        start, known, changed = len(self), self._strategies, self._question.space.changed(X)
        self._entries.update(zip(_keys(X), range(start, start + len(X)), strict=True))
        F = np.column_stack([judgement.gap, costs])
        self._write(
            start,
            X=X,
            changed=changed,
            F=F,
            implausibility=F[:, IMPLAUSIBILITY].copy(),
            n_broken=self._question.following.n_broken(X),
            strategy=np.array([known.setdefault(key, len(known)) for key in _keys(changed)]),
            neighbour=neighbour,
        )
        self.F[start:, IMPLAUSIBILITY] = F[:, IMPLAUSIBILITY].clip(min=self._question.floor)
        self.revise(start, judgement)

    def revise(self, start: int, judgement: Judgement) -> None:
        """Take `judgement` for the entries from `start` on."""
        self.F[start : start + len(judgement.gap), 0] = judgement.gap
        self._write(
            start,
            prediction=judgement.prediction,
            signal=judgement.signal,
            on_edge=judgement.on_edge,
            valid=judgement.gap <= self._question.target.tolerance,
        )
        self.valid[0] = False
        if judgement.part_gaps.size:
            self._write(start, part_gaps=judgement.part_gaps, part_signals=judgement.part_signals)

    def share_rows_of(self, other: "Evaluations") -> None:
        """Take the rows and outputs of `other`, without a copy. The caller sets `F` and `valid`."""
        self._entries, self._strategies = other._entries, other._strategies
        self.X, self.changed = other.X, other.changed
        self.implausibility, self.n_broken = other.implausibility, other.n_broken
        self.insists = other.insists
        self.strategy, self.neighbour = other.strategy, other.neighbour
        self.prediction, self.signal, self.on_edge = other.prediction, other.signal, other.on_edge

    def _write(self, start: int, **columns: Array) -> None:
        """Stores double when full, since some pymoo algorithms evaluate one row at a time."""
        for name, values in columns.items():
            kept = getattr(self, name, values[:0])
            store: Any = kept.base
            if not (len(kept) and _has_room(store, len(self), values)):
                store = np.empty((2 * len(self), *kept.shape[1:]), np.result_type(kept, values))
                store[: len(kept)] = kept
            store[start : start + len(values)] = values
            setattr(self, name, store[: len(self)])


def _has_room(store: Any, size: int, values: Array) -> bool:
    """A copied or unpickled array has lost its store, or is a view of a flat buffer."""
    if not isinstance(store, np.ndarray) or store.ndim != values.ndim:
        return False
    return len(store) >= size and np.can_cast(values.dtype, store.dtype)


def _keys(rows: Array) -> list[bytes]:
    rows = np.ascontiguousarray(rows)
    keys: list[bytes] = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    return keys


def is_flat(evaluations: Evaluations) -> bool:
    """Whether most rows share a few outputs. Single changes often leave any model's as it is."""
    has_several = evaluations.n_changed >= min(2, evaluations.n_changed.max())
    _, counts = np.unique(evaluations.signal[has_several], return_counts=True)
    return bool(np.sort(counts)[-_PLATEAUS:].sum() >= _SHARE_ON_PLATEAUS * counts.sum())
