"""The nearest row of the data, by Gower distance."""

import numpy as np
from scipy import sparse

from evocf.arrays import Array, Bools, Floats, Ints
from evocf.question.question import Question
from evocf.search.objectives import gower_terms

_CELLS_AT_ONCE = 150_000  # so that a block stays in the processor's cache
_FIRST_LOOK = 96  # rows that give each candidate a first bound


class Neighbours:
    """The data, sorted by its distance from the question's row.

    A candidate differs from that row in few features, so its distance to a data row is the row's
    own plus a few corrections. By the triangle inequality, only the start of the list can win.

    Attributes
    ----------
    rows
        Encoded data rows, nearest first.
    base
        Their summed Gower terms from the question's row.
    """

    def __init__(self, question: Question, data: Floats) -> None:
        self._question = question
        terms = gower_terms(question, data, question.space.origin)
        base = terms.sum(axis=1)
        order = np.argsort(base, kind="stable")
        self.rows: Floats = data[order]
        self.base: Floats = base[order]
        # Float32 is enough to find the nearest row; its distance is then computed in full.
        self._terms = np.ascontiguousarray(terms[order].T, dtype=np.float32)
        self._columns = np.ascontiguousarray(self._scaled(self.rows).T, dtype=np.float32)
        self._has_missing = np.isnan(self._columns.sum(axis=1))

    def nearest(self, X: Floats, changed: Bools) -> tuple[Ints, Floats]:
        """Each row's nearest data row, and its implausibility."""
        question = self._question
        best = self._best_among(X, changed, np.full(len(X), min(_FIRST_LOOK, len(self.rows))))
        found = gower_terms(question, X, self.rows[best]).sum(axis=1)
        moved = gower_terms(question, X, question.space.origin).sum(axis=1)
        reach = np.searchsorted(self.base, found + moved)
        further = (reach > _FIRST_LOOK) & (found > 0)
        if further.any():
            X, changed = X[further], changed[further]
            best[further] = self._best_among(X, changed, reach[further])
            found[further] = gower_terms(question, X, self.rows[best[further]]).sum(axis=1)
        return best, found / X.shape[1]

    def _best_among(self, X: Floats, changed: Bools, reach: Ints) -> Ints:
        """Each row's nearest among at least the first `reach` data rows."""
        rows, features = np.nonzero(changed)
        # As complex numbers, (feature, value) pairs sort by feature and lose their repeats.
        cells = features + 1j * self._scaled(X)[rows, features]
        cells, cell_of = np.unique(cells, return_inverse=True)
        ones = np.ones(len(rows), np.float32)
        starts = np.searchsorted(rows, np.arange(len(X) + 1))
        uses = sparse.csr_array((ones, cell_of, starts), shape=(len(X), len(cells)))
        best, least = np.zeros(len(X), np.intp), np.full(len(X), np.inf)
        width = max(_FIRST_LOOK, _CELLS_AT_ONCE // max(len(X), len(cells), 1))
        for start in range(0, reach.max(initial=0), width):
            active = np.flatnonzero(reach > start)
            block = slice(start, min(start + width, reach.max()))
            used, needed = (uses, cells) if start == 0 else _narrowed(uses[active], cells)
            totals = used @ self._corrections(needed, block)
            totals += self.base[block].astype(np.float32)
            winner = totals.argmin(axis=1)
            total = totals[np.arange(len(active)), winner]
            better = total < least[active]
            best[active[better]], least[active[better]] = start + winner[better], total[better]
        return best

    def _corrections(self, cells: Array, block: slice) -> Array:
        """What setting each cell adds to the distance from each data row in `block`."""
        features = cells.real.astype(np.intp)
        terms = self._columns[features, block]
        terms -= cells.imag.astype(np.float32)[:, None]
        np.abs(terms, out=terms)
        numeric = self._question.space.numeric[features]
        terms[~numeric] = terms[~numeric] != 0
        gappy = numeric & self._has_missing[features]
        if gappy.any():
            terms[gappy] = np.nan_to_num(terms[gappy], nan=1)
        terms -= self._terms[features, block]
        return np.asarray(terms)

    def _scaled(self, X: Floats) -> Floats:
        return (X - np.nan_to_num(self._question.space.origin)) / self._question.layout.span


def _narrowed(uses: sparse.csr_array, cells: Array) -> tuple[sparse.csr_array, Array]:
    """Without the cells that no row uses."""
    used = np.bincount(uses.indices, minlength=len(cells)) > 0
    positions = (np.cumsum(used) - 1)[uses.indices]
    shape = (uses.shape[0], int(used.sum()))
    return sparse.csr_array((uses.data, positions, uses.indptr), shape), cells[used]
