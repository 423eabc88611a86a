"""Runs the search for advice, and turns the options that it left in arrays into tables."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from evocf import checks
from evocf.advice.advice import Advice
from evocf.advice.data import OPTION_COLUMNS, STEP_DTYPES, Histogram, changes_of
from evocf.advice.reasons import MAX_REASONS
from evocf.advice.search.advising import MAX_OPTIONS, AdviceOutcome, Adviser
from evocf.advice.search.ranges import OptionRanges
from evocf.arrays import Floats
from evocf.data.tables import Row
from evocf.models.calls import Task
from evocf.problem.axis import as_read
from evocf.problem.question import Question
from evocf.result import build
from evocf.result.result import Result
from evocf.result.text.rounding import to_digits
from evocf.search.settings import Settings
from evocf.spec.target import Target, require_boundary

_BINS = 30
_TAIL = 0.01  # left out of a histogram, so that a few extreme rows do not squeeze it


def adviser(
    settings: Settings, k: int, margin: float | None, reasons: int
) -> Callable[[Row, Target], Task[Advice]]:
    """What advises a row. Bad arguments are refused now, before any row is read."""
    margin = None if margin is None else checks.at_least("margin", margin, 0)
    k, reasons = (
        checks.whole("k", k, 1, MAX_OPTIONS),
        checks.whole("reasons", reasons, 0, MAX_REASONS),
    )
    return partial(_advise, _for_advice(settings), k, margin, reasons)


def _for_advice(settings: Settings) -> Settings:
    """Advice fills a missing value only if it is asked to."""
    if settings.constraints.fill_missing is not None:
        return settings
    return replace(settings, constraints=replace(settings.constraints, fill_missing=False))


def _advise(
    settings: Settings, k: int, margin: float | None, reasons: int, row: Row, target: Target
) -> Task[Advice]:
    question = settings.question(row, target)
    require_boundary(target, "Advice")
    method, seed = settings.given_method, settings.seed
    found = yield from Adviser(
        question, method, k=k, margin=margin, reasons=reasons, seed=seed
    ).advise()
    result = yield from build.build_result(found.outcome, settings)
    lines = tuple(reason[:] for reason in found.reasons)  # as plain tuples, for files
    return replace(_build_advice(found, result), _reasons=lines)


def _build_advice(found: AdviceOutcome, result: Result) -> Advice:
    options = found.options
    if not options:
        return _without_options(result, found.margin)
    question, result = found.outcome.problem.question, replace(result, ranked=True)
    positions = {name: j for j, name in enumerate(question.layout.features)}
    lines, open_steps = list[tuple[object, ...]](), []
    for number, name, old, new in changes_of(result):
        j, option, ends = positions[name], options[number], [np.nan, np.nan]
        if question.layout.numeric[j]:
            storage = question.space.axes[j].storage
            ends = sorted(as_read(storage, row[j]) for row in (option.aim, option.far))
            if found.open_ends is not None and _is_open(option, j, found.open_ends):
                open_steps.append(len(lines))
        lines.append((number, name, old, new, *ends))
    steps = pd.DataFrame(lines, columns=list(STEP_DTYPES), dtype=object).astype(STEP_DTYPES)
    table = result.objectives.assign(
        margin=found.depths,
        checked=[option.checked for option in options],
        proven=[option.proven and question.allows_proofs for option in options],
        modest=found.modest,
    )
    return Advice(
        steps=steps,
        options=table[OPTION_COLUMNS],
        margin=found.margin,
        given_up=found.given_up,
        _result=result,
        _histograms=_histograms(question, list(dict.fromkeys(steps["feature"]))),
        _open_steps=tuple(open_steps),
    )


def _is_open(option: OptionRanges, j: int, open_ends: Floats) -> bool:
    aim, far, (low, high) = option.aim[j], option.far[j], open_ends[:, j]
    return bool((far < aim and far <= low) or (far > aim and far >= high))


def failure(settings: Settings, error: Exception, target: Target) -> Advice:
    return _without_options(build.failure(_for_advice(settings), error, target), np.nan)


def _without_options(result: Result, margin: float) -> Advice:
    steps = pd.DataFrame(columns=list(STEP_DTYPES)).astype(STEP_DTYPES)
    options = result.objectives.assign(margin=0.0, checked=0, proven=False, modest=False)[
        OPTION_COLUMNS
    ]
    return Advice(steps=steps, options=options, margin=margin, _result=result)


def _histograms(question: Question, names: list[Hashable]) -> dict[Hashable, Histogram]:
    records, features, histograms = question.records, list(question.layout.features), {}
    for name in names:
        j = features.index(name)
        if records is not None and len(values := records.known(j)):
            binned = question.layout.numeric[j] and records.few_values[j] is None
            histograms[name] = _histogram(values, binned)
    return histograms


def _histogram(values: Floats, binned: bool) -> Histogram:
    if not binned:
        bins, counts = np.unique(values, return_counts=True)
    else:
        low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
        # The edges are round, since a quantile may be somebody's record.
        width = to_digits((high - low) / _BINS, 2) or 1.0
        whole = not (values % 1).any()  # these would fill some bins and skip others
        width = np.ceil(width) if whole else width
        low = low // width * width - 0.5 * whole
        counts, bins = np.histogram(values, low + width * np.arange((high - low) // width + 2))
    return bins.tolist(), (counts / len(values)).tolist()
