"""Turns what the search left in arrays into a result's frames."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from evocf.answer.findings import HISTORY_DTYPES, OBJECTIVE_DTYPES, TAKEN_NAMES, Names, Status
from evocf.answer.result import Result
from evocf.arrays import Floats, Ints
from evocf.proofs.reading import is_readable
from evocf.question import checks, constraints, schema
from evocf.question.causes.equations import Equation
from evocf.question.frames.encoding import differs
from evocf.question.question import Objectives, Question
from evocf.question.target import Target
from evocf.search.archive import hypervolumes, non_dominated
from evocf.search.method import Method
from evocf.search.problem import CounterfactualProblem
from evocf.search.solving import Outcome

MAX_OWN_OBJECTIVES = 10


@dataclass(frozen=True)
class Settings:
    """What is asked of every row alike."""

    constraints: constraints.Constraints
    objectives: Objectives
    method: Method
    seed: int
    blockers: bool = True

    def __post_init__(self) -> None:
        checks.instance(
            "constraints", self.constraints, constraints.Constraints, "a Constraints(...)"
        )
        checks.instance("method", self.method, Method, "Exact(), Evolution() or Wachter()")
        checks.instance("objectives", self.objectives, Mapping, "a dict of functions by name")
        checks.instance("blockers", self.blockers, bool, "True or False")
        checks.whole("The number of objectives", len(self.objectives), 0, MAX_OWN_OBJECTIVES)
        for name, objective in self.objectives.items():
            checks.instance("An objective's name", name, str, "text")
            if name in TAKEN_NAMES:
                raise ValueError(f"Results have a column {name!r} already. Rename the objective.")
            if not callable(objective):
                raise TypeError(f"The objective {name!r} must be a function, f(candidates, row).")


def known(
    of: schema.Schema,
    equations: Sequence[Equation],
    distance: str,
    plausibility_sample: int | None,
    settings: Settings,
) -> dict[str, Any]:
    """The fields of a result that are known before any row is read."""
    return {
        "schema": schema.without_code(of),
        "graph": tuple((e.name, e.parents, e.kind, e.fit, e.rows) for e in equations),
        "distance": distance,
        "plausibility_sample": plausibility_sample,
        "constraints": constraints.without_code(settings.constraints),
        "method": {"name": type(settings.method).__name__, **asdict(settings.method)},
        "seed": settings.seed,
        "blockers_sought": settings.blockers,
    }


def assemble(outcome: Outcome, known: dict[str, Any]) -> Result:
    problem, entries = outcome.problem, outcome.entries
    question, evaluations = problem.question, problem.evaluations
    names = list(question.layout.features)
    status: Status = "found" if len(entries) else "not_found"
    if outcome.history.stop_reason == "already_met":
        status = "already_met"
    matches = np.zeros(len(entries), bool)
    if question.records is not None:
        matches = question.records.contain(question.outcomes(evaluations.X[entries]))
    return Result(
        status=status,
        counterfactuals=question.frame(evaluations.X[entries]).copy(),
        objectives=_objectives(
            problem, entries, np.isin(entries, non_dominated(evaluations, entries))
        ),
        near_misses=question.frame(evaluations.X[outcome.misses]).copy(),
        near_miss_objectives=_objectives(problem, outcome.misses, False),
        matches_record=pd.Series(matches, name="matches_record").astype(bool),
        needed={
            position: tuple(
                names[j] for j in np.flatnonzero(evaluations.changed[outcome.cores[entry]])
            )
            for position, entry in enumerate(entries)
            if entry in outcome.cores
        },
        effects=_effects(question, evaluations.X[entries]),
        near_miss_effects=_effects(question, evaluations.X[outcome.misses]),
        stuck=question.decoder.stuck,
        blockers=outcome.blockers.found,
        untested=outcome.blockers.untested,
        lower_bound=outcome.lower_bound,
        provable=status == "not_found" and _is_provable(outcome),
        row=question.decoder.row.copy(),
        recomputed=tuple(question.decoder.stale().items()),
        prediction=checks.plain(evaluations.prediction[0]),
        has_probability=any(model.has_probabilities for model in question.judge.models),
        probability_parts=tuple(
            key
            for (key, _), model in zip(question.target.parts, question.judge.models, strict=False)
            if model.has_probabilities
        ),
        target=question.target,
        evaluations=outcome.evaluations,
        stop_reason=outcome.history.stop_reason,
        history=_history(outcome),
        **known,
    )


def _effects(question: Question, X: Floats) -> tuple[Names, ...]:
    """For each row of actions, the features that followed. Nothing without causes."""
    if not question.decoder.equations:
        return ()
    names, followed = question.layout.features, differs(question.outcomes(X), X)
    return tuple(tuple(compress(names, cells)) for cells in followed)


def _is_provable(outcome: Outcome) -> bool:
    question = outcome.problem.question
    if not np.isnan(outcome.lower_bound) or question.deadline.has_passed:  # reading takes a while
        return False
    return not question.decoder.effects and is_readable(question)


def failure(
    error: Exception, target: Target, known: dict[str, Any], own: Iterable[str] = ()
) -> Result:
    """The result of a row whose explanation raised `error`. `own` names the user's objectives."""
    measures = _empty(OBJECTIVE_DTYPES | dict.fromkeys(own, "float64"))
    rows = _empty(known["schema"].dtypes)
    return Result(
        status="failed",
        error=f"{type(error).__name__}: {error}",
        counterfactuals=rows,
        objectives=measures,
        near_misses=rows.copy(),
        near_miss_objectives=measures.copy(),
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


def _objectives(problem: CounterfactualProblem, entries: Ints, on_front: Any) -> pd.DataFrame:
    gap, distance, n_changed, implausibility, *own = problem.evaluations.F[entries].T
    return pd.DataFrame(
        {
            "prediction": pd.Series(problem.evaluations.prediction[entries]).infer_objects(),
            "gap": gap,
            "distance": distance,
            "n_changed": n_changed.astype("int64"),
            "implausibility": np.nan if problem.neighbours is None else implausibility,
            **dict(zip(problem.question.objectives, own, strict=True)),
            "on_front": on_front,
        }
    )


def _history(outcome: Outcome) -> pd.DataFrame:
    steps = outcome.history.steps
    volumes = hypervolumes(outcome.problem.evaluations, [step.front for step in steps])
    lines = [(*step[:-1], len(step.front), v) for step, v in zip(steps, volumes, strict=True)]
    return pd.DataFrame(np.array(lines, list(HISTORY_DTYPES.items())))
