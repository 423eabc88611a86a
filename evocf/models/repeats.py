"""Notices a model that disagrees with itself, by asking about a few rows twice.

They go along with calls that are made anyway. First goes the question's own row, and then the
nearest valid rows: under a random model, those are the likeliest to be flukes.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Array, Bools, Floats
from evocf.data.encoding import Decoder, differs
from evocf.models.calls import Call, Predict, Task, ask, with_outputs
from evocf.models.judge import Judge, Judgement

_PER_CALL = 2  # valid rows that go along with one call
# A call of fewer rows takes none along. The extra rows would slow it too much. And the check of a
# row on the boundary relies on a call with that row alone.
_SMALLEST_CALL = 8
_ENOUGH_NUMBERS = 3  # repeated rows: noise on a number shows at once
_ENOUGH_LABELS = 16  # repeated rows: noise on a label shows only near the boundary
_COPIES = 4  # of each row in a call of their own, since a fluke may well come twice
_ROWS_TO_CONFIRM = 32  # a label that is right nine times in ten then differs 998 times in 1,000
# Float noise, relative and absolute. Single precision moves with the batch by about 1e-6.
_RELATIVE_NOISE, _ABSOLUTE_NOISE = 1e-4, 1e-12
# No precision in use moves a number by this share of its usual size, and by this much at least.
_GROSS_SHARE, _GROSS_AMOUNT = 0.05, 1e-3
_NEARLY_WHOLE = 1e-9  # a probability so near 0 or 1 hides its noise, as a label does


class Disagreement(NamedTuple):
    """Two outputs of one model for the same row."""

    first: Any
    second: Any


class _Asked(NamedTuple):
    """An encoded row, with what each of the models' functions gave for it."""

    row: Floats
    outputs: dict[Predict, Array]


class Repeats:
    """The rows to ask about again in one question, and the `disagreement` if one has shown."""

    def __init__(self) -> None:
        self.disagreement: Disagreement | None = None
        self._own: list[_Asked] = []
        self._valid: list[_Asked] = []
        self._nearest: dict[frozenset[Predict], float] = {}  # by the functions that judged
        self._repeated, self._saw_numbers = 0, False

    def read_own(self, judge: Judge, decoder: Decoder) -> Task[Judgement]:
        judgement, outputs = yield from with_outputs(
            judge.read_own(decoder.decode(decoder.origin[None]))
        )
        self._own = [_asked(decoder.origin[None], outputs, 0)]
        return judgement

    def read(self, judge: Judge, decoder: Decoder, X: Floats, exact: bool) -> Task[Judgement]:
        """The judgement of the encoded rows `X`, in a call that takes the waiting rows along."""
        if self._is_settled(judge):
            return (yield from judge.read(decoder.decode(X), exact=exact))
        again = self._take() if len(X) >= _SMALLEST_CALL else []
        rows = decoder.decode(np.vstack([X, *(each.row for each in again)]))
        judgement, outputs = yield from with_outputs(judge.read(rows, exact=exact))
        yield from self._compare(decoder, again, outputs)
        judgement = Judgement._make(part[: len(X)] for part in judgement)
        self._keep_nearest(decoder, X, judgement.gap <= judge.target.tolerance, outputs)
        return judgement

    def finish(self, decoder: Decoder) -> Task[None]:
        """One more call, only if those so far had no room for rows that would show noise."""
        saw_valid_rows = self._repeated >= _ENOUGH_NUMBERS + _PER_CALL
        if self.disagreement or self._saw_numbers or saw_valid_rows:
            return
        if again := self._take():
            again *= _COPIES if len(again) > 1 else 1
            rows = decoder.decode(np.array([each.row for each in again]))
            functions = list(again[0].outputs)
            outputs = yield from ask([Call(function, rows) for function in functions])
            yield from self._compare(decoder, again, dict(zip(functions, outputs, strict=True)))

    def _is_settled(self, judge: Judge) -> bool:
        # Labels may be drawn at random from probabilities that are not.
        enough = _ENOUGH_LABELS if judge.asks_labels or not self._saw_numbers else _ENOUGH_NUMBERS
        return self.disagreement is not None or self._repeated >= enough

    def _take(self) -> list[_Asked]:
        waiting, self._own, self._valid = [*self._own, *self._valid], [], []
        return waiting

    def _keep_nearest(
        self, decoder: Decoder, X: Floats, valid: Bools, outputs: dict[Predict, Array]
    ) -> None:
        positions = np.flatnonzero(valid)
        distances = _rough_distances(decoder, X[positions])
        if distances.min(initial=np.inf) < self._nearest.get(frozenset(outputs), np.inf):
            self._nearest[frozenset(outputs)] = distances.min()
            nearest = positions[np.argsort(distances, kind="stable")[:_PER_CALL]]
            self._valid = [_asked(X, outputs, position) for position in nearest]

    def _compare(
        self, decoder: Decoder, again: list[_Asked], outputs: dict[Predict, Array]
    ) -> Task[None]:
        """`again` were the last rows of the calls that gave `outputs`."""
        self._repeated += len(again)
        for function, output in outputs.items():
            suspects = []
            for position, asked in enumerate(again, start=len(output) - len(again)):
                if function not in asked.outputs or self.disagreement:
                    continue
                first, second = asked.outputs[function], output[[position]]
                self._saw_numbers |= bool(_is_fraction(first).any())
                if (gross := _differ_grossly(first, second, output)).any():
                    self.disagreement = _disagreement(first, second, gross)
                elif _differ(first, second).any():
                    suspects.append(asked.row)
            if suspects and not self.disagreement:
                yield from self._confirm(function, decoder.decode, np.array(suspects))

    def _confirm(
        self, function: Predict, decode: Callable[[Floats], pd.DataFrame], suspects: Floats
    ) -> Task[None]:
        """Another batch can tip a label that lies on the boundary, but the same batch cannot."""
        rows = decode(suspects[np.arange(_ROWS_TO_CONFIRM) % len(suspects)])
        # Calls of different functions are never merged into one batch.
        first, second = yield from ask([Call(partial(function), rows) for _ in range(2)])
        if (different := _differ(first, second)).any():
            self.disagreement = _disagreement(first, second, different)


def _asked(X: Floats, outputs: dict[Predict, Array], position: int) -> _Asked:
    own = {function: output[[position]] for function, output in outputs.items()}
    return _Asked(X[position].copy(), own)


def _rough_distances(decoder: Decoder, X: Floats) -> Floats:
    """In MADs, with 1 for a new level or a filled gap."""
    amounts = abs(X - decoder.origin) / decoder.layout.mad
    is_amount = decoder.layout.numeric & ~np.isnan(amounts)
    return np.asarray(np.where(is_amount, amounts, differs(X, decoder.origin)).sum(axis=1))


def _numbers(output: Array) -> Floats:
    """NaN for whatever is no finite number."""
    if output.dtype.kind not in "iuf":
        cells = output.astype(object)
        output = np.where(np.vectorize(checks.is_number, [bool])(cells), cells, np.nan)
    numbers = output.astype(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _is_fraction(output: Array) -> Bools:
    numbers = _numbers(output)
    return np.asarray(abs(numbers - np.rint(numbers)) > _NEARLY_WHOLE)


def _differ(first: Array, second: Array) -> Bools:
    """Cell by cell, whether two outputs differ by more than float noise."""
    close = np.isclose(_numbers(first), _numbers(second), _RELATIVE_NOISE, _ABSOLUTE_NOISE)
    known = ~pd.isna(first) & ~pd.isna(second)
    different = pd.isna(first) != pd.isna(second)
    different[known] = first[known].astype(object) != second[known].astype(object)
    return np.asarray(different & ~close)


def _differ_grossly(first: Array, second: Array, batch: Array) -> Bools:
    """By more than any batch explains. Whole numbers never do: they may be labels."""
    if not _differ(first, second).any():
        return np.zeros(first.shape, bool)
    old, new = _numbers(first), _numbers(second)
    usual = np.median(np.nan_to_num(abs(_numbers(batch))), axis=0)
    size = np.maximum(usual, np.maximum(abs(old), abs(new)))
    is_far = abs(old - new) > np.maximum(_GROSS_SHARE * size, _GROSS_AMOUNT)
    return np.asarray(is_far & (_is_fraction(first) | _is_fraction(second)))


def _disagreement(first: Array, second: Array, cells: Bools) -> Disagreement:
    return Disagreement(checks.plain(first[cells][-1]), checks.plain(second[cells][-1]))
