"""Keeps a resumed folder from mixing the answers of two releases, questions or models."""

import math
from typing import Any

import numpy as np

from evocf import checks
from evocf.batches.batch import result_of
from evocf.batches.folder import Folder
from evocf.cli.manifest import RELEASE
from evocf.data import dtypes
from evocf.explainer import Explainer
from evocf.models.calls import Task, each, run
from evocf.result.result import Result
from evocf.result.robustness import actions_of
from evocf.spec.target import is_open

_MOST_CHECKED = 100  # answers, spread evenly over the folder
_READINGS = 5  # of an answer that seems not to hold, to tell a random model from another one
_NOISE = 1e-5  # a float32 model gives other last digits in a batch of another size

# The row's prediction, and whether the row and then each counterfactual reaches the target.
Reading = tuple[Any, list[bool]]


def check_resumable(folder: Folder[Any], question: dict[str, str], explainer: Explainer) -> None:
    """It only reads, so a folder that is refused stays as it was."""
    name = repr(str(folder.path))
    if (earlier := folder.question().get(RELEASE)) != question[RELEASE]:
        raise ValueError(
            f"{name} was written by evocf {earlier}, and {question[RELEASE]} may answer otherwise. "
            "Finish it with the release that began it, or give another --out to start anew. "
            "evocf.load still opens it, and evocf report still reports on an audit."
        )
    folder.require(question)
    # A digest of the model's file misses whatever that file imports, reads or calls.
    entries = folder.finished()
    entries = entries[:: math.ceil(len(entries) / _MOST_CHECKED) or 1]
    results = {entry.row: result_of(folder.row_files.answer(entry)) for entry in entries}
    readings = run(each(_read(explainer, result) for result in results.values()))
    for (row, result), reading in zip(results.items(), readings, strict=True):
        if not _agree(reading, _stored(result)) and _is_repeated(reading, explainer, result):
            raise ValueError(
                f"{name} holds the answers of another model: it now predicts otherwise for row "
                f"{row} or its counterfactuals. Restore the model and all that it reads, or give "
                "another --out."
            )


def _stored(result: Result) -> Reading:
    verdicts = [bool(result.accepted), *[True] * len(result.counterfactuals)]
    return result.prediction, [] if is_open(result.target) else verdicts


def _read(explainer: Explainer, result: Result) -> Task[Reading]:
    question = explainer._question_of(result)
    own = yield from question.judge.read_own(question.decoder.row)
    prediction = checks.plain(own.prediction[0])
    if is_open(result.target):
        return prediction, []
    verdicts = [bool(own.gap[0] <= result.target.tolerance)]
    if len(result.counterfactuals):
        rows = question.frame(actions_of(question, result))
        verdicts += (yield from question.judge.accepts(rows)).tolist()
    return prediction, verdicts


def _is_repeated(reading: Reading, explainer: Explainer, result: Result) -> bool:
    return all(_agree(reading, run(_read(explainer, result))) for _ in range(_READINGS))


def _agree(one: Reading, other: Reading) -> bool:
    (a, verdicts), (b, other_verdicts) = one, other
    if verdicts != other_verdicts:
        return False
    if isinstance(a, float) and isinstance(b, float):
        return bool(np.isclose(a, b, rtol=_NOISE, atol=_NOISE / 10, equal_nan=True))
    return bool(dtypes.is_missing(a) == dtypes.is_missing(b) and (dtypes.is_missing(a) or a == b))
