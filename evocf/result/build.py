"""Turns what the search left in arrays into a result's frames."""

from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Bools, Floats, Ints
from evocf.data.encoding import differs
from evocf.data.identifiers import without_others
from evocf.models.calls import Task
from evocf.models.failures import error_text
from evocf.nsga2.algorithm import scheme_for
from evocf.problem.archive import non_dominated
from evocf.problem.objectives import OBJECTIVE_DTYPES, OBJECTIVES
from evocf.problem.question import Question
from evocf.result.data import HISTORY_DTYPES, Names, Status
from evocf.result.result import Result
from evocf.result.text.notes import notes_on
from evocf.result.text.relations import breaks_by_row, on_broken, quoted_relations
from evocf.search.settings import Settings
from evocf.search.solve import Outcome
from evocf.search.unusual import unusual_shares
from evocf.spec.target import Target


def build_result(outcome: Outcome, settings: Settings) -> Task[Result]:
    """It is a task, since the models may have to be asked about the rows once more."""
    problem, entries = outcome.problem, outcome.entries
    question, evaluations = problem.question, problem.evaluations
    yield from question.finish()
    rows = question.frame(evaluations.X[entries])
    reached = (yield from question.judge.reached(rows)) if len(rows) else []
    names = list(question.layout.features)
    status: Status = "found" if len(entries) else "not_found"
    if outcome.history.stop_reason == "already_met":
        status = "already_met"
    matches = np.zeros(len(entries), bool)
    if question.records is not None:
        matches = question.records.contain(question.with_effects(evaluations.X[entries]))
    doubts, may_prove = (question.repeats.disagreement, question.failures), question.allows_proofs
    relations, broken = (
        question.following.relations,
        question.following.broken(evaluations.X[entries]),
    )
    row_unusual, unusual = _unusual(outcome)
    spacing = None if question.records is None else question.records.spacing
    return Result(
        status=status,
        notes=(
            *_on_relations(outcome),
            *_on_better_outcomes(outcome),
            *notes_on(question.decoder, question.records, *doubts),
        ),
        counterfactuals=without_others(rows, settings.personal),
        reached=tuple(reached),
        objectives=_objectives(outcome, entries, _on_front(outcome)),
        followers=_unless_all_empty(tuple(compress(names, cells)) for cells in outcome.followers),
        broken=_unless_all_empty(breaks_by_row(question.layout, relations, broken)),
        near_misses=without_others(
            question.frame(evaluations.X[outcome.misses]), settings.personal
        ),
        near_miss_objectives=_objectives(outcome, outcome.misses, False),
        matches_record=pd.Series(matches, name="matches_record").astype(bool),
        unusual_shares=unusual,
        needed={
            position: tuple(
                names[j] for j in np.flatnonzero(evaluations.changed[outcome.needed_parts[entry]])
            )
            for position, entry in enumerate(entries)
            if entry in outcome.needed_parts
        },
        effects=_effects(question, evaluations.X[entries]),
        near_miss_effects=_effects(question, evaluations.X[outcome.misses]),
        stuck=question.decoder.stuck,
        blockers=outcome.blockers.found,
        untested=outcome.blockers.untested,
        lower_bound=outcome.lower_bound if may_prove else np.nan,
        provable=may_prove and status == "not_found" and _is_provable(outcome, settings),
        row=without_others(question.decoder.row, settings.personal),
        row_objectives=_row_objectives(outcome),
        row_unusual=row_unusual,
        usual_implausibility=spacing.usual if spacing else (),
        recomputed=tuple(question.decoder.stale().items()),
        prediction=checks.plain(evaluations.prediction[0]),
        accepted=bool(evaluations.gap[0] <= question.target.tolerance),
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
        **settings.recorded(),
    )


def _unless_all_empty(lines: Iterable[tuple[Any, ...]]) -> tuple[tuple[Any, ...], ...]:
    lines = tuple(lines)
    return lines if any(lines) else ()


def _on_front(outcome: Outcome) -> Bools:
    """A proven row that breaks a relation takes no other row's place on the front."""
    evaluations, entries = outcome.problem.evaluations, outcome.entries
    fronts = [non_dominated(evaluations, each) for each in (entries, evaluations.eligible(entries))]
    return np.isin(entries, np.concatenate(fronts))


def _on_relations(outcome: Outcome) -> list[str]:
    """The note for an answer of which no row keeps the relations."""
    question, evaluations = outcome.problem.question, outcome.problem.evaluations
    if not len(outcome.entries) or not evaluations.n_broken[outcome.entries].all():
        return []
    nearest = outcome.entries[evaluations.distance[outcome.entries].argmin()]
    broken = question.following.broken(evaluations.X[[nearest]])[:, 0]
    relations = compress(question.following.relations, broken)
    return [on_broken(question.layout, relations, evaluations.changed[nearest])]


def _on_better_outcomes(outcome: Outcome) -> list[str]:
    """The note for an open target that the relations hold back. Only there are gaps below 0."""
    question, evaluations = outcome.problem.question, outcome.problem.evaluations
    best = evaluations.gap[outcome.entries].min(initial=0)
    better = np.flatnonzero(evaluations.valid & (evaluations.gap < best))
    if not len(better) or not evaluations.n_broken[better].all():
        return []
    mildest = better[evaluations.n_broken[better].argmin()]
    broken = question.following.broken(evaluations.X[[mildest]])[:, 0]
    texts = quoted_relations(question.layout, compress(question.following.relations, broken))
    return [f"A better outcome was seen in a row that breaks {texts}."]


def _effects(question: Question, X: Floats) -> tuple[Names, ...]:
    """For each row of actions, the features that followed. Nothing without causes."""
    if not question.decoder.equations:
        return ()
    names, followed = question.layout.features, differs(question.with_effects(X), X)
    return tuple(tuple(compress(names, cells)) for cells in followed)


def _is_provable(outcome: Outcome, settings: Settings) -> bool:
    question = outcome.problem.question
    if not np.isnan(outcome.lower_bound) or question.deadline.has_passed:  # reading takes a while
        return False
    return not question.decoder.effects and settings.can_prove(question)


def failure(settings: Settings, error: Exception, target: Target) -> Result:
    """The result of a row whose explanation raised `error`."""
    measures = _empty(OBJECTIVE_DTYPES | dict.fromkeys(settings.objectives, "float64"))
    rows = without_others(_empty(settings.schema.dtypes), settings.personal)
    return Result(
        status="failed",
        error=error_text(error),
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
        **settings.recorded(),
    )


def _empty(dtypes: dict[Any, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series([], dtype=dtype) for name, dtype in dtypes.items()})


def _objectives(outcome: Outcome, entries: Ints, on_front: Any) -> pd.DataFrame:
    problem = outcome.problem
    _, distance, n_changed, _, *own = problem.evaluations.F[entries].T
    implausibility = problem.evaluations.implausibility[entries]
    return pd.DataFrame(
        {
            "prediction": pd.Series(problem.evaluations.prediction[entries]).infer_objects(),
            "gap": _gaps(outcome, entries),
            "distance": distance,
            "n_changed": n_changed.astype("int64"),
            "implausibility": np.nan if problem.neighbours is None else implausibility,
            **dict(zip(problem.question.objectives, own, strict=True)),
            "on_front": on_front,
        }
    )


def _gaps(outcome: Outcome, entries: Ints) -> Floats:
    evaluations, judge = outcome.problem.evaluations, outcome.problem.question.judge
    answer = evaluations.signal[[0, *outcome.entries]]
    return judge.reported_gaps(evaluations.gap[entries], evaluations.signal[entries], answer)


def _row_objectives(outcome: Outcome) -> dict[str, float]:
    problem = outcome.problem
    names = (*OBJECTIVES, *problem.question.objectives)
    values = dict(zip(names, problem.evaluations.F[0].tolist(), strict=True))
    values["gap"] = _gaps(outcome, np.zeros(1, np.intp)).item()
    values["implausibility"] = problem.evaluations.implausibility[0].item()
    if problem.neighbours is None:
        del values["implausibility"]
    return {name: value for name, value in values.items() if np.isfinite(value)}


def _unusual(outcome: Outcome) -> tuple[float, tuple[float, ...]]:
    """Of the explained row, which is entry 0, and of the counterfactuals."""
    question, evaluations = outcome.problem.question, outcome.problem.evaluations
    if question.records is None or question.records.spacing is None:
        return np.nan, ()
    entries, implausibility = outcome.entries, evaluations.implausibility
    X, signal = question.with_effects(evaluations.X[entries]), evaluations.signal[entries]
    shares = unusual_shares(question, X, implausibility[entries], signal, outcome.on_record)
    return question.records.spacing.share_nearer(implausibility[:1]).item(), tuple(shares.tolist())


def _history(outcome: Outcome) -> pd.DataFrame:
    steps = outcome.history.steps
    measure = scheme_for(outcome.problem.question.target).progress
    volumes = measure(outcome.problem.evaluations, [step.front for step in steps])
    lines = [(*step[:-1], len(step.front), v) for step, v in zip(steps, volumes, strict=True)]
    return pd.DataFrame(np.array(lines, list(HISTORY_DTYPES.items())))
