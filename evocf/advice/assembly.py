"""Turns the options that the search left in arrays into advice."""

from collections.abc import Hashable
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from evocf.advice.advice import Advice
from evocf.advice.contents import OPTION_COLUMNS, STEP_DTYPES
from evocf.advice.search.advising import Counsel
from evocf.answer import assembly
from evocf.answer.findings import Encoded
from evocf.answer.result import Result
from evocf.answer.tables import changes_by_row
from evocf.arrays import Floats
from evocf.question.axis import as_read
from evocf.question.question import Question
from evocf.question.target import Target

_BINS = 30
_TAIL = 0.01  # left out of a histogram, so that a few extreme rows do not squeeze it


def assemble(counsel: Counsel, known: dict[str, Any]) -> Advice:
    result, options = assembly.assemble(counsel.outcome, known), counsel.options
    if not options:
        return _without_options(result, counsel.margin)
    question, result = counsel.outcome.problem.question, replace(result, ranked=True)
    encoded, lines = Encoded(result), []
    for number, changes in enumerate(changes_by_row(result, encoded)):
        for change in changes:
            j, option = encoded.names.index(change.feature), options[number]
            storage = question.space.axes[j].storage
            ends = sorted(as_read(storage, row[j]) for row in (option.aim, option.far))
            values = [change.old, change.new]
            if encoded.layout.numeric[j]:  # a Decimal's 0.8 is not the float that ends its range
                values = [float(v) if isinstance(v, Decimal) else v for v in values] + ends
            else:
                values += [np.nan, np.nan]
            lines.append((number, change.feature, *values))
    steps = pd.DataFrame(lines, columns=list(STEP_DTYPES), dtype=object).astype(STEP_DTYPES)
    table = result.objectives.assign(
        margin=counsel.depths,
        checked=[option.checked for option in options],
        proven=[option.proven for option in options],
    )
    return Advice(
        steps=steps,
        options=table[OPTION_COLUMNS],
        margin=counsel.margin,
        given_up=counsel.given_up,
        _result=result,
        _histograms=_histograms(question, list(dict.fromkeys(steps["feature"]))),
    )


def failure(error: Exception, target: Target, known: dict[str, Any]) -> Advice:
    return _without_options(assembly.failure(error, target, known), np.nan)


def _without_options(result: Result, margin: float) -> Advice:
    steps = pd.DataFrame(columns=list(STEP_DTYPES)).astype(STEP_DTYPES)
    options = result.objectives.assign(margin=0.0, checked=0, proven=False)[OPTION_COLUMNS]
    return Advice(steps=steps, options=options, margin=margin, _result=result)


def _histograms(
    question: Question, names: list[Hashable]
) -> dict[Hashable, tuple[list[float], list[float]]]:
    if question.records is None:
        return {}
    positions = {name: list(question.layout.features).index(name) for name in names}
    return {
        name: _histogram(
            known, question.layout.numeric[j] and question.records.few_values[j] is None
        )
        for name, j in positions.items()
        if len(known := question.records.known(j))
    }


def _histogram(values: Floats, binned: bool) -> tuple[list[float], list[float]]:
    if not binned:
        bins, counts = np.unique(values, return_counts=True)
    else:
        low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
        # Whole numbers would fill some bins and skip others.
        width = (high - low) / _BINS or 1.0
        whole = not (values % 1).any()
        width, low = (np.ceil(width), np.floor(low) - 0.5) if whole else (width, low)
        counts, bins = np.histogram(values, low + width * np.arange((high - low) // width + 2))
    return bins.tolist(), (counts / len(values)).tolist()
