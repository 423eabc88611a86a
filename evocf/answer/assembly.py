"""Turns what the search left in arrays into a result's frames."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from evocf.answer.findings import HISTORY_DTYPES, OBJECTIVE_DTYPES, Status
from evocf.answer.result import Result
from evocf.arrays import Ints
from evocf.question import checks, constraints, schema
from evocf.question.target import Target
from evocf.search.archive import non_dominated
from evocf.search.ledger import Ledger
from evocf.search.method import Method
from evocf.search.solving import Outcome
from evocf.search.trace import hypervolumes


def settings(
    of: schema.Schema,
    distance: str,
    plausibility_sample: int | None,
    limits: constraints.Constraints,
    method: Method,
    seed: int,
) -> dict[str, Any]:
    """The fields of a result that are known before any row is read."""
    return {
        "schema": schema.without_code(of),
        "distance": distance,
        "plausibility_sample": plausibility_sample,
        "constraints": constraints.without_code(limits),
        "method": {"name": type(method).__name__, **asdict(method)},
        "seed": seed,
    }


def assemble(outcome: Outcome, known: dict[str, Any]) -> Result:
    ledger, entries = outcome.ledger, outcome.entries
    question, names = ledger.question, list(ledger.question.layout.features)
    status: Status = "found" if len(entries) else "not_found"
    if outcome.trace.stop_reason == "already_met":
        status = "already_met"
    matches = np.zeros(len(entries), bool)
    if question.records is not None:
        matches = question.records.contain(ledger.X[entries])
    return Result(
        status=status,
        counterfactuals=question.decoder.decode(ledger.X[entries]).copy(),
        objectives=_objectives(ledger, entries, np.isin(entries, non_dominated(ledger, entries))),
        near_misses=question.decoder.decode(ledger.X[outcome.misses]).copy(),
        near_miss_objectives=_objectives(ledger, outcome.misses, False),
        matches_record=pd.Series(matches, name="matches_record").astype(bool),
        needed={
            position: tuple(names[j] for j in np.flatnonzero(ledger.changed[outcome.cores[entry]]))
            for position, entry in enumerate(entries)
            if entry in outcome.cores
        },
        blockers=tuple(outcome.blockers),
        row=question.decoder.row.copy(),
        recomputed=tuple(question.decoder.stale().items()),
        prediction=checks.plain(ledger.reading.prediction[0]),
        has_probability=any(model.has_probabilities for model in question.judge.models),
        target=question.target,
        evaluations=outcome.evaluations,
        stop_reason=outcome.trace.stop_reason,
        history=_history(outcome),
        **known,
    )


def failure(error: Exception, target: Target, known: dict[str, Any]) -> Result:
    """The result of a row whose explanation raised `error`."""
    rows = _empty(known["schema"].dtypes)
    return Result(
        status="failed",
        error=f"{type(error).__name__}: {error}",
        counterfactuals=rows,
        objectives=_empty(OBJECTIVE_DTYPES),
        near_misses=rows.copy(),
        near_miss_objectives=_empty(OBJECTIVE_DTYPES),
        matches_record=pd.Series(name="matches_record").astype(bool),
        row=rows.copy(),
        prediction=None,
        has_probability=False,
        target=target,
        evaluations=0,
        stop_reason="failed",
        history=_empty(HISTORY_DTYPES),
        **known,
    )


def _empty(dtypes: dict[Any, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series([], dtype=dtype) for name, dtype in dtypes.items()})


def _objectives(ledger: Ledger, entries: Ints, on_front: Any) -> pd.DataFrame:
    gap, distance, n_changed, implausibility = ledger.objectives(entries).T
    return pd.DataFrame(
        {
            "prediction": pd.Series(ledger.reading.prediction[entries]).infer_objects(),
            "gap": gap,
            "distance": distance,
            "n_changed": n_changed.astype("int64"),
            "implausibility": np.nan if ledger.neighbours is None else implausibility,
            "on_front": on_front,
        }
    )


def _history(outcome: Outcome) -> pd.DataFrame:
    steps = outcome.trace.steps
    volumes = hypervolumes(outcome.ledger, steps)
    lines = [(*step[:-1], len(step.front), v) for step, v in zip(steps, volumes, strict=True)]
    return pd.DataFrame(np.array(lines, list(HISTORY_DTYPES.items())))
