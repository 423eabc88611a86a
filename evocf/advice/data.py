"""The plain data of advice, and its file."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, fields
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

import pandas as pd

from evocf import checks, legacy
from evocf.advice.search.requirements import Qualities
from evocf.data import dtypes
from evocf.files.documents import Format, Json
from evocf.files.fields import Codec, dump_fields, load_fields
from evocf.files.values import dump_value
from evocf.result import storage
from evocf.result.data import Encoded, followers_of
from evocf.result.result import Result
from evocf.result.tables import cells, changes_by_row
from evocf.spec.features import Feature, Fixed, Numeric, is_special

A = TypeVar("A", bound="AdviceData")
# The edges of the bins or else the values, and the data's share in each.
Histogram = tuple[list[float], list[float]]


FORMAT = Format("evocf-advice", 2, {1: legacy.add_reasons_and_modest})
STEP_DTYPES = {
    "option": "int64",
    "feature": "object",
    "old": "object",
    "new": "object",
    "low": "float64",
    "high": "float64",
}
# An option has these of its row's objectives, and then columns of its own.
OBJECTIVE_COLUMNS = ["prediction", "distance", "n_changed"]
_OWN_DTYPES = {"margin": "float64", "checked": "int64", "proven": "bool", "modest": "bool"}
OPTION_COLUMNS = [*OBJECTIVE_COLUMNS, *_OWN_DTYPES]
_CODECS = {"_result": Codec(storage.dump_result, partial(storage.load_result, Result))}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class AdviceData:
    """The fields that `Advice` documents, and what its letter and its plot read.

    `_result` holds the question, and the rows to aim for or why there are none. `_histograms`
    holds one for each feature of a step, if there is data. `_reasons` holds the lines of `reasons`.
    `_open_steps` are the lines of `steps` whose range stops short of somebody's extreme value.
    """

    steps: pd.DataFrame
    options: pd.DataFrame
    margin: float
    given_up: tuple[str, ...] = ()
    _result: Result
    _histograms: dict[Hashable, Histogram] = field(default_factory=dict)
    _reasons: tuple[tuple[Hashable, Any, Any, float], ...] = ()
    _open_steps: tuple[int, ...] = ()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, options=legacy.with_modest(state["options"]))

    def _few_values(self, name: Hashable) -> list[float]:
        """The values that the feature of a step has in the data, if they are only a few."""
        places, shares = self._histograms.get(name, ([], []))
        return places if len(places) == len(shares) else []


def changes_of(result: Result) -> Iterator[tuple[int, Hashable, Any, Any]]:
    """The `option`, `feature`, `old` and `new` of each step."""
    for option, changes in enumerate(changes_by_row(result, Encoded(result))):
        for name, old, new, _ in changes:
            if name in followers_of(result, option):
                continue
            # A Decimal's 0.8 is not the float that ends its range.
            if isinstance(result.schema.features[name], Numeric):
                old, new = (float(v) if isinstance(v, Decimal) else v for v in (old, new))
            yield option, name, old, new


def runs_upwards(feature: Feature, old: Any, new: Any) -> bool:
    """Whether a step's range runs upwards. It does from a missing value or a special code."""
    return dtypes.is_missing(old) or is_special(feature, old) or bool(new > old)


def dump_advice(advice: AdviceData) -> Json:
    return {key.lstrip("_"): value for key, value in dump_fields(advice, _CODECS).items()}


def load_advice(kind: type[A], stored: Json) -> A:
    """The saved advice. It is checked here, once, so that whatever reads it may trust it."""
    stored = {"open_steps": dump_value(())} | stored  # older files have none
    named = {each.name: stored[each.name.lstrip("_")] for each in fields(kind)}
    advice = load_fields(kind, named, _CODECS)
    _check_columns(advice.steps, stored["steps"], STEP_DTYPES)
    _check_columns(advice.options, stored["options"], _OWN_DTYPES)
    _check_steps(advice)
    _check_options(advice)
    _check_qualities(advice)
    _check_reasons(advice)
    for name, histogram in advice._histograms.items():
        _check_histogram(advice, name, *histogram)
    return advice


def _check_columns(table: pd.DataFrame, stored: Json, wanted: dict[str, str]) -> None:
    for name, dtype in wanted.items():
        if table[name].dtype != dtype:
            raise ValueError(f"{name} has the dtype {table[name].dtype}, not {dtype}")
    for (_, loaded), column in zip(table.items(), stored["columns"], strict=True):
        # pandas casts what it can, so that "no" would be True.
        if loaded.dtype.kind in "bif" and dump_value(loaded.tolist()) != column["values"]:
            raise ValueError(f"{loaded.name} holds the wrong kind of value")
    if not table.index.equals(pd.RangeIndex(len(table))):
        raise ValueError("the lines of a table are misnumbered")


def _check_steps(advice: AdviceData) -> None:
    steps, changes = advice.steps, list(changes_of(advice._result))
    if list(steps) != list(STEP_DTYPES) or len(steps) != len(changes):
        raise ValueError("the steps and the rows do not match")
    if not {*advice._open_steps} <= {*steps["low"].dropna().index}:
        raise ValueError("an open range belongs to no step")
    for (*step, low, high), change in zip(steps.itertuples(index=False), changes, strict=True):
        if not all(map(_is_same, step, change)):
            raise ValueError("the steps and the rows do not match")
        _, name, old, new = change
        if not isinstance(advice._result.schema.features[name], Numeric):
            if not (math.isnan(low) and math.isnan(high)):
                raise ValueError("a category has a range")
            continue
        start = low if runs_upwards(advice._result.schema.features[name], old, new) else high
        if not (-math.inf < low <= high < math.inf and math.isclose(start, new, rel_tol=1e-6)):
            raise ValueError("a range does not run from its aim, away from the row")


def _check_options(advice: AdviceData) -> None:
    options, objectives = advice.options, advice._result.objectives
    if list(options) != OPTION_COLUMNS or not options.index.equals(objectives.index):
        raise ValueError("the options and their rows do not match")
    for name in OBJECTIVE_COLUMNS:
        if not all(map(_is_same, options[name], objectives[name])):
            raise ValueError(f"an option's {name} is not that of its row")
    if not ((options["margin"] > -math.inf) & (options["checked"] > 0)).all():
        raise ValueError("an option lacks its margin, or the points that were checked")
    if advice.margin == 0 and options["modest"].any():
        raise ValueError("an option is modest, though there is no margin to keep")


def _check_reasons(advice: AdviceData) -> None:
    result, shares = advice._result, [share for *_, share in advice._reasons]
    if shares != sorted(shares, reverse=True) or not all(0 < share <= 1 for share in shares):
        raise ValueError("the reasons do not have falling shares from 1 to 0")
    for name, value, typical, _ in advice._reasons:
        feature = result.schema.features[name]
        if isinstance(feature, Fixed):  # it may hold anything
            continue
        if not _is_same(value, *cells(name, feature, result.row)):
            raise ValueError("a reason's value is not the row's")
        is_stated = typical is not None and typical is not pd.NA
        if isinstance(feature, Numeric) and is_stated and not math.isfinite(typical):
            raise ValueError("a reason's typical value is no number")


def _check_qualities(advice: AdviceData) -> None:
    may_be_unknown = advice.options.empty or advice._result.stop_reason == "time_limit"
    is_unknown = may_be_unknown and math.isnan(advice.margin)
    if isinstance(advice.margin, bool) or not (0 <= advice.margin < math.inf or is_unknown):
        raise ValueError(f"the margin is {advice.margin!r}")
    known = () if advice.options.empty else Qualities._fields
    if advice.given_up != tuple(name for name in known if name in advice.given_up):
        raise ValueError("given_up names something unknown, or names it twice")


def _check_histogram(advice: AdviceData, name: Hashable, places: Any, shares: Any) -> None:
    if name not in advice.steps["feature"].tolist():
        raise ValueError("a histogram belongs to no step")
    if not all(checks.is_number(each) and math.isfinite(each) for each in [*places, *shares]):
        raise ValueError("a histogram holds something other than numbers")
    is_number = isinstance(advice._result.schema.features[name], Numeric)
    lengths = (len(shares), len(shares) + 1) if is_number else (len(shares),)
    if not shares or len(places) not in lengths or places != sorted(places):
        raise ValueError("a histogram does not fit its bins")
    if not all(0 <= share <= 1 for share in shares):
        raise ValueError("a histogram has a share outside 0 to 1")


def _is_same(one: Any, other: Any) -> bool:
    if dtypes.is_missing(one) or dtypes.is_missing(other):
        return dtypes.is_missing(one) and dtypes.is_missing(other)
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)
