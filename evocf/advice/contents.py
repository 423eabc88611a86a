"""The plain data of advice, and its file."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from evocf.advice.search.requirements import Qualities
from evocf.answer import storage
from evocf.answer.findings import Encoded
from evocf.answer.result import Result
from evocf.files.documents import Format, Json
from evocf.files.fields import Codec, dump_fields, load_fields

C = TypeVar("C", bound="Contents")

FORMAT = Format("evocf-advice", 1)
STEP_DTYPES = {
    "option": "int64",
    "feature": "object",
    "old": "object",
    "new": "object",
    "low": "float64",
    "high": "float64",
}
OPTION_COLUMNS = ["prediction", "distance", "n_changed", "margin", "checked", "proven"]
_CODECS = {"_result": Codec(storage.dump_findings, partial(storage.load_findings, Result))}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Contents:
    """The fields that `Advice` documents, and what its letter and its picture read.

    `_result` holds the question, and the rows to aim for or why there are none. `_histograms`
    holds, per feature of a step, the bins' edges or the levels, and the data's share in each.
    """

    steps: pd.DataFrame
    options: pd.DataFrame
    margin: float
    given_up: tuple[str, ...] = ()
    _result: Result
    _histograms: dict[Hashable, tuple[list[float], list[float]]] = field(default_factory=dict)


def dump_contents(contents: Contents) -> Json:
    return {key.lstrip("_"): value for key, value in dump_fields(contents, _CODECS).items()}


def load_contents(kind: type[C], stored: Json) -> C:
    """The saved advice. It is checked here, once."""
    private = {f"_{key}": stored[key] for key in ("result", "histograms")}
    contents = load_fields(kind, stored | private, _CODECS)
    steps, options, result = contents.steps, contents.options, contents._result
    if steps.dtypes.astype(str).to_dict() != STEP_DTYPES or list(options) != OPTION_COLUMNS:
        raise ValueError("a table has the wrong columns")
    if not options.index.equals(result.counterfactuals.index):
        raise ValueError("the options and their rows do not match")
    encoded = Encoded(result)
    changed = [(k, name) for k, names in enumerate(encoded.changed_features()) for name in names]
    if changed != list(zip(steps["option"], steps["feature"], strict=True)):
        raise ValueError("the steps and the rows do not match")
    aims = encoded.X[steps["option"], [encoded.names.index(name) for name in steps["feature"]]]
    ranged = encoded.layout.numeric[[encoded.names.index(name) for name in steps["feature"]]]
    ends = steps[["low", "high"]].to_numpy().T
    if not np.allclose(aims[ranged].clip(*ends[:, ranged]), aims[ranged], rtol=1e-3):
        raise ValueError("a range does not hold its aim")
    if not set(contents.given_up) <= set(Qualities._fields):
        raise ValueError("given_up names something unknown")
    for bins, shares in contents._histograms.values():
        if not (np.isfinite([*bins, *shares]).all() and 0 <= len(bins) - len(shares) <= 1):
            raise ValueError("a histogram does not fit its bins")
    return contents
