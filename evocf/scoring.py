"""Scores anyone's rows as they are, on the terms on which `explain` scores its own."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Bools, Floats
from evocf.data import dtypes
from evocf.data.encoding import UNKNOWN_LEVEL
from evocf.data.tables import Row, Table, as_table, require_columns, table_cells
from evocf.models.calls import Task
from evocf.problem.axis import NumberLimits, as_read, course_of
from evocf.problem.effects import EquationDecoder, keeps_bounds
from evocf.problem.objectives import Neighbours, rounded
from evocf.problem.question import Question, as_objective, as_verdicts
from evocf.result.text.relations import breaks_by_row
from evocf.search.settings import Settings
from evocf.search.unusual import BestOnRecord, best_on_record, records_to_predict, unusual_shares
from evocf.spec.constraints import rule_names
from evocf.spec.features import Derived, Fixed, Numeric
from evocf.spec.schema import of_kind
from evocf.spec.target import Target

MAX_CANDIDATES = 1_000_000
_ROWS_AT_ONCE = 5000
_DUST = 1e-9  # of a step


def evaluate(settings: Settings, row: Row, target: Target, candidates: Table) -> Task[pd.DataFrame]:
    """Candidates are whole rows, so nothing follows in them, and every changed cell counts."""
    if taken := sorted({"valid", "unusual", "breaks"}.intersection(settings.objectives)):
        raise ValueError(f"The scores have a column {taken[0]!r} already. Rename the objective.")
    derived = tuple(
        each for each in settings.equations if each.name not in settings.layout.features
    )
    held = replace(settings.constraints, indirect=(), mutable=_free(settings))
    question = replace(settings, equations=derived, constraints=held).question(row, target)
    table = as_table("candidates", candidates, list(settings.schema.dtypes))
    checks.whole("The number of candidates", len(table), 0, MAX_CANDIDATES)
    # Other methods seldom return the columns that never change.
    lacking = [name for name in of_kind(settings.schema, Fixed) if name not in table]
    whole = pd.concat(
        [table.reset_index(drop=True), _repeated(question, lacking, len(table))], axis=1
    )
    require_columns("candidates", whole.columns, settings.schema)
    own = yield from question.read_own()
    records = question.records
    neighbours = Neighbours(question, records.around(question.space.origin)) if records else None
    count = records_to_predict(question, settings.method.max_evaluations)
    best, parts = (yield from best_on_record(question, count)), []
    for start in range(0, max(1, len(table)), _ROWS_AT_ONCE):
        rows = whole.iloc[start : start + _ROWS_AT_ONCE] if len(table) else question.decoder.row
        parts.append((yield from _scores(question, neighbours, best, rows)))
    scores = pd.concat([part for part, _ in parts]).iloc[: len(table)].set_axis(table.index)
    signal = np.concatenate([signals for _, signals in parts])[: len(table)]
    known = np.append(own.signal, signal[np.isfinite(signal)])
    return scores.assign(gap=question.judge.reported_gaps(scores["gap"].to_numpy(), signal, known))


def _free(settings: Settings) -> tuple[Hashable, ...] | None:
    """An effect that cannot be acted on may still have changed."""
    limits = settings.constraints
    return None if limits.mutable is None else (*limits.mutable, *limits.indirect)


def _repeated(question: Question, columns: list[Hashable], count: int) -> pd.DataFrame:
    return question.decoder.row[columns].iloc[[0] * count].reset_index(drop=True)


def _scores(
    question: Question, neighbours: Neighbours | None, best: BestOnRecord, rows: pd.DataFrame
) -> Task[tuple[pd.DataFrame, Floats]]:
    """Their lines of the table, and the model's signals."""
    layout, origin = question.layout, question.space.origin
    decoder = EquationDecoder(layout, table_cells(rows, layout.schema), question.decoder.equations)
    decoder = decoder.around(np.arange(len(rows)))
    X, frame = decoder.origins, decoder.row
    judgement = yield from question.past_failures(question.judge.read(frame, exact=True))
    # Unlike the search's own rows, these may have lost a value.
    changed = (origin != X) & ~(np.isnan(X) & np.isnan(origin))
    terms = question.metric.terms(np.arange(X.shape[1]), origin, X)
    implausibility = np.full(len(X), np.nan)
    if neighbours is not None:
        implausibility = rounded(neighbours.nearest_to_any(X))
    reaches = judgement.gap <= question.target.tolerance
    known = np.where((X == UNKNOWN_LEVEL) & ~layout.numeric, np.nan, X)
    following = question.following
    columns = {
        "prediction": pd.Series(judgement.prediction).infer_objects(),
        "valid": reaches & _keeps_constraints(question, X, changed, frame),
        "gap": judgement.gap,
        "distance": rounded(np.where(changed, terms, 0).sum(axis=1)),
        "n_changed": changed.sum(axis=1).astype("int64"),
        "implausibility": implausibility,
        **{
            name: as_objective(name, objective, frame, question.row)
            for name, objective in question.objectives.items()
        },
        "unusual": unusual_shares(question, X, implausibility, judgement.signal, best),
        "breaks": pd.Series(
            breaks_by_row(layout, following.relations, following.broken(known)), dtype=object
        ),
    }
    return pd.DataFrame(columns), judgement.signal


def _keeps_constraints(question: Question, X: Floats, changed: Bools, frame: pd.DataFrame) -> Bools:
    """Those that were stated. The search's own range and decimals bind nobody else."""
    limits, space = question.constraints, question.space
    kept = changed.sum(axis=1) <= (X.shape[1] if limits.max_changed is None else limits.max_changed)
    for j, name in enumerate(question.layout.features):
        kept &= np.where(
            changed[:, j], _may_change_to(question, j, name, X[:, j]), ~space.forced[j]
        )
    for name in of_kind(question.layout.schema, Fixed):
        (own,) = question.decoder.row[name].tolist()
        kept &= [_is_same(cell, own) for cell in frame[name].tolist()]
    for name in of_kind(question.layout.schema, Derived):
        kept &= keeps_bounds(name, frame[name], limits)
    if limits.exclude_records and question.records is not None:
        kept &= ~question.records.contain(X)
    for name, rule in zip(rule_names(limits), limits.rules, strict=True):
        kept &= as_verdicts(name, rule, frame, question.row)
    return np.asarray(kept)


def _is_same(cell: object, own: object) -> bool:
    if dtypes.is_missing(cell) or dtypes.is_missing(own):
        return dtypes.is_missing(cell) and dtypes.is_missing(own)
    return bool(np.all(cell == own))


def _may_change_to(question: Question, j: int, name: Hashable, values: Floats) -> Bools:
    feature, limits, axis = (
        question.layout.features[name],
        question.constraints,
        question.space.axes[j],
    )
    own = float(question.space.origin[j])
    if not isinstance(feature, Numeric):
        return np.isin(values, axis.values())
    number = NumberLimits(name, feature, question.decoder.cells[name].dtype, limits)
    ends = np.array([course_of(name, own, limits), number.reach(as_read(number.storage, own))])
    kept = (ends[:, 0].max() <= values) & (values <= ends[:, 1].min())
    if np.isnan(own) and limits.fill_missing is False and axis.may_stay:
        kept[:] = False
    if name in limits.allowed:
        kept &= number.may_stay(values)
    if name in limits.steps:
        kept &= abs(axis.on_grid(values) - values) <= _DUST * axis.step
    return np.asarray(kept)
