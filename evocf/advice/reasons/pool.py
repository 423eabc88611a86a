"""The row beside a sample of records, and the model's signal on mixtures of them."""

from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evocf.advice.amounts import typical_amount
from evocf.advice.asking import TolerantAsker
from evocf.answer.tables import cells
from evocf.arrays import Bools, Floats, Ints
from evocf.question.features import Derived, Fixed, Numeric, columns_of, is_special
from evocf.question.frames import dtypes
from evocf.question.frames.encoding import UNKNOWN_LEVEL, Decoder
from evocf.question.frames.identifiers import MIN_SHARERS
from evocf.question.frames.tables import RowColumns
from evocf.question.judging.calls import Task
from evocf.question.judging.deadline import Deadline, OutOfTime
from evocf.question.question import Question

OWN = 0  # the row's position in the pool
_MOST_FAILED_CALLS = 200  # reasons are not worth more of a model's time


class Pool:
    """A mixture takes each feature from one of the pool's rows, its *source*.

    No constraint applies, since that would hide a reason, but for rules on what a row may be. Nor
    does anything follow from a cause: a record has its effects already. Only derived columns are
    computed again.

    Attributes
    ----------
    names
        All features but the derived ones, whose weight goes to what they are computed from.
    """

    def __init__(self, question: Question, sample: pd.DataFrame) -> None:
        self._question, self._features = question, question.layout.schema.features
        self.names = [
            name for name, each in self._features.items() if not isinstance(each, Derived)
        ]
        self._table = _below(question.decoder.row[list(question.decoder.cells)], sample)
        self._decoder = Decoder(question.layout, RowColumns(self._table.items()))
        owner = {
            column: position
            for position, name in enumerate(self.names)
            for column in columns_of(name, self._features[name])
        }
        self._owners = [owner[column] for column in self._table]
        self._asker = TolerantAsker(_MOST_FAILED_CALLS)

    def __len__(self) -> int:
        return len(self._table)

    def differences(self, records: Ints) -> Bools:
        """Per record and feature, whether it may differ from the row."""
        X, own = self._decoder.origins[records], self._decoder.origins[OWN]
        is_level = ~self._question.layout.numeric
        # Special codes are encoded as gaps, yet the model tells them apart.
        features = self._question.layout.features.values()
        has_codes = np.array([bool(getattr(feature, "special", None)) for feature in features])
        both_missing = np.isnan(X) & np.isnan(own) & ~has_codes
        same = both_missing | ((own == X) & ~(is_level & (own == UNKNOWN_LEVEL)))
        differences = np.ones((len(records), len(self.names)), bool)  # a fixed one is not encoded
        encoded = [name in self._question.layout.features for name in self.names]
        differences[:, encoded] = ~same
        return differences

    def judge(
        self, sources: Ints, deadline: Deadline, *, exact: bool
    ) -> Task[tuple[Floats, Bools]]:
        """Each mixture's signal, and whether it reaches the target.

        The signal is NaN where the model failed or gave nothing, or the time ran out.
        """
        question = self._question
        signal, reaches = np.full(len(sources), np.nan), np.zeros(len(sources), bool)

        def about(part: Ints) -> Task[None]:
            rows = self._rows(sources[part])
            possible = self._are_possible(rows, sources[part].max(axis=1))
            if len(part := part[possible]):
                rows = rows if possible.all() else rows[possible].reset_index(drop=True)
                judged = yield from question.judge.read(rows, exact=exact)
                signal[part] = np.where(np.isfinite(judged.gap), judged.signal, np.nan)
                reaches[part] = judged.gap <= question.target.tolerance

        with suppress(OutOfTime):
            yield from self._asker.ask(about, len(sources), deadline)
        return signal, reaches

    def _rows(self, sources: Ints) -> pd.DataFrame:
        return self._question.decoder.with_derived(self._decoder.spliced(sources[:, self._owners]))

    @cached_property
    def _whole_rows(self) -> pd.DataFrame:
        return self._question.decoder.with_derived(self._table).astype(object)

    def _are_possible(self, rows: pd.DataFrame, records: Ints) -> Bools:
        """Which mixtures keep each rule, as a change either of the row or of their record.

        So a rule on how far a person may move hides no reason, while a rule on what any row must
        be like still guards the model.
        """
        possible = np.ones(len(rows), bool)
        for rule in self._question.constraints.rules:
            kept = np.zeros(len(rows), bool)
            for origin in (OWN, *np.unique(records).tolist()):
                asked = possible & ~kept & ((records == origin) | (origin == OWN))
                if asked.any():
                    candidates = rows[asked].reset_index(drop=True)
                    verdicts = pd.Series(rule(candidates, self._whole_rows.iloc[origin].copy()))
                    kept[asked] = verdicts.to_numpy(dtype=bool, na_value=False)
            possible &= kept
        return possible

    def value(self, name: Hashable) -> Any:
        (own,) = cells(name, self._features[name], self._table.iloc[[OWN]])
        return None if dtypes.is_missing(own) else own

    def typical(self, name: Hashable, records: Ints) -> Any:
        """Their lower median or their mode, and never a cell that only a few of them hold.

        Such a median is rounded. None says that most lack the value, and NA that none is typical.
        """
        feature = self._features[name]
        if isinstance(feature, Fixed) or len(records) < MIN_SHARERS:
            return pd.NA
        values = cells(name, feature, self._table.iloc[records])
        known = [v for v in values if not (dtypes.is_missing(v) or is_special(feature, v))]
        if 2 * len(known) < len(values):
            return None
        counts = Counter(known)
        if isinstance(feature, Numeric):
            median = sorted(known)[(len(known) - 1) // 2]
            is_shared = counts[median] >= MIN_SHARERS
            return median if is_shared else typical_amount(median, self.value(name))
        ((mode, count),) = counts.most_common(1)
        return mode if count >= MIN_SHARERS else pd.NA


def _below(row: pd.DataFrame, sample: pd.DataFrame) -> pd.DataFrame:
    """The row and then the sample, in the row's dtypes. A column that it lacks is the row's."""
    shared = [name for name in row if name in sample]
    own_dtypes, sample_dtypes = row.dtypes.to_dict(), sample.dtypes.to_dict()
    widened = {name: own_dtypes[name] for name in shared if own_dtypes[name] != sample_dtypes[name]}
    records = sample[shared].astype(widened) if widened else sample[shared]
    table = pd.concat([row[shared], records], ignore_index=True)
    own = row.drop(columns=shared).iloc[[0] * len(table)].reset_index(drop=True)
    return pd.concat([table, own], axis=1)[list(row)]
