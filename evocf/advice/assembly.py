"""Runs the search for advice, and turns the options that it left in arrays into tables."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd

from evocf.advice.advice import Advice
from evocf.advice.contents import OPTION_COLUMNS, STEP_DTYPES
from evocf.advice.search.advising import MAX_OPTIONS, Adviser, Counsel
from evocf.answer import assembly
from evocf.answer.findings import Encoded
from evocf.answer.inquiry import Inquiry
from evocf.answer.result import Result
from evocf.answer.tables import changes_by_row
from evocf.arrays import Floats
from evocf.question import checks
from evocf.question.frames.tables import Row
from evocf.question.judging.calls import Task
from evocf.question.question import Question
from evocf.question.ranges import as_read
from evocf.question.target import Target

_BINS = 30
_TAIL = 0.01  # left out of a histogram, so that a few extreme rows do not squeeze it


def adviser(
    inquiry: Inquiry, k: int, margin: float | None
) -> Callable[[Row, Target], Task[Advice]]:
    """What advises a row. Bad arguments are refused now, before any row is read."""
    margin = None if margin is None else checks.at_least("margin", margin, 0)
    return partial(_advise, _for_advice(inquiry), checks.whole("k", k, 1, MAX_OPTIONS), margin)


def _for_advice(inquiry: Inquiry) -> Inquiry:
    """Advice fills a missing value only if it is asked to."""
    if inquiry.constraints.fill_missing is not None:
        return inquiry
    return replace(inquiry, constraints=replace(inquiry.constraints, fill_missing=False))


def _advise(
    inquiry: Inquiry, k: int, margin: float | None, row: Row, target: Target
) -> Task[Advice]:
    search = Adviser(inquiry.question(row, target), inquiry.given_method, k, margin, inquiry.seed)
    return _assemble((yield from search.advise()), inquiry)


def _assemble(counsel: Counsel, inquiry: Inquiry) -> Advice:
    result, options = assembly.assemble(counsel.outcome, inquiry), counsel.options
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


def failure(inquiry: Inquiry, error: Exception, target: Target) -> Advice:
    return _without_options(assembly.failure(_for_advice(inquiry), error, target), np.nan)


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
