"""A result as versioned JSON, and as a table for spreadsheets."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from evocf.answer.findings import (
    HISTORY_DTYPES,
    OBJECTIVE_DTYPES,
    TAKEN_NAMES,
    Encoded,
    Findings,
    own_objectives,
    parents_of,
)
from evocf.answer.frontier import axes_of, positions_by_rising_x
from evocf.answer.text.outputs import outputs_of
from evocf.files.documents import Format, Json
from evocf.files.fields import ITEMS, Codec, dump_fields, load_fields
from evocf.files.values import dump_value, load_value
from evocf.files.zones import restore_zones
from evocf.question import checks
from evocf.question.axis import check_names
from evocf.question.clauses import clauses
from evocf.question.constraints import LISTS, Constraints
from evocf.question.metric import DISTANCES
from evocf.question.named import Named
from evocf.question.schema import Layout, dump_schema, load_schema
from evocf.question.target import Target, wanted_classes

F = TypeVar("F", bound=Findings)

FORMAT = Format("evocf-result", 2, {1: restore_zones})

_CONSTRAINT_CODECS = dict.fromkeys((*LISTS, "mutable", "indirect"), ITEMS) | {
    "rules": Codec(
        lambda rules: [rule.name for rule in rules],
        lambda names: [load_fields(Named, {"name": name}, {}) for name in names],
    )
}
_TARGET: Codec = Codec(
    lambda target: dump_fields(target, _TARGET_CODECS),
    lambda stored: load_fields(Target, {**stored}, _TARGET_CODECS),
)
_TARGET_CODECS: dict[str, Codec] = {
    "parts": Codec(
        lambda parts: [[dump_value(key), _TARGET.dump(part)] for key, part in parts],
        lambda stored: tuple((load_value(key), _TARGET.load(part)) for key, part in stored),
    )
}
CODECS = {
    "schema": Codec(dump_schema, load_schema),
    "target": _TARGET,
    "constraints": Codec(
        lambda constraints: dump_fields(constraints, _CONSTRAINT_CODECS),
        lambda stored: load_fields(Constraints, {**stored}, _CONSTRAINT_CODECS),
    ),
    "method": Codec(
        lambda method: {name: dump_value(value) for name, value in method.items()},
        lambda stored: {name: load_value(value) for name, value in stored.items()},
    ),
    "needed": Codec(
        lambda needed: dump_value([[index, list(names)] for index, names in needed.items()]),
        lambda stored: {index: tuple(names) for index, names in load_value(stored)},
    ),
    "matches_record": Codec(
        pd.Series.tolist, lambda flags: [{0: False, 1: True}[f] for f in flags]
    ),
    "frontier_axes": ITEMS,
    "unusual_shares": ITEMS,
    "blockers": ITEMS,
    "untested": ITEMS,
    "notes": ITEMS,
    "reached": ITEMS,
}


def dump_findings(findings: Findings) -> Json:
    # `proven` is for other readers. On loading, it follows from the bound again.
    return dump_fields(findings, CODECS) | {"proven": findings.proven}


def load_findings(kind: type[F], stored: Json) -> F:
    """The saved result. It is checked here, once, so that whatever reads it may trust it."""
    findings = load_fields(kind, stored, CODECS)
    _check_tables(findings)
    _check_own_objectives(findings)
    _check_question(findings)
    if findings.status != "failed":
        _check_predictions(findings)
        _check_reached(findings)
        _check_effects(findings)
        _check_changes(findings)
    _check_trade_offs(findings)
    index = findings.counterfactuals.index
    matches = pd.Series(findings.matches_record, index, bool, "matches_record")
    stated = {
        str(clause): clause for clause in clauses(findings.constraints, findings.schema.features)
    }
    blockers = tuple(stated.get(words, words) for words in findings.blockers)
    untested = tuple(stated.get(words, words) for words in findings.untested)
    return replace(findings, matches_record=matches, blockers=blockers, untested=untested)


def _check_tables(findings: Findings) -> None:
    for name in ("row", "counterfactuals", "near_misses"):
        if list(getattr(findings, name)) != list(findings.schema.dtypes):
            raise ValueError(f"{name} has the wrong columns")
    for rows, measures in (
        (findings.counterfactuals, findings.objectives),
        (findings.near_misses, findings.near_miss_objectives),
    ):
        _check_dtypes(measures, OBJECTIVE_DTYPES)
        if not (rows.index.equals(measures.index) and rows.index.is_unique):
            raise ValueError("the rows and their objectives do not match")
        if not np.isfinite(measures[["gap", "distance"]].to_numpy()).all():
            raise ValueError("a gap or a distance is missing")
    _check_dtypes(findings.history, HISTORY_DTYPES)
    fitting = ["already_met", "not_found"] if findings.counterfactuals.empty else ["found"]
    if findings.status not in (fitting if len(findings.row) == 1 else ["failed"]):
        raise ValueError(f"the status {findings.status!r} does not fit the rows")


def _check_own_objectives(findings: Findings) -> None:
    own = own_objectives(findings)
    if not all(isinstance(name, str) and name not in TAKEN_NAMES for name in own):
        raise ValueError("an objective has a name that none may have")
    if list(findings.objectives) != list(findings.near_miss_objectives):
        raise ValueError("the near misses have other objectives than the counterfactuals")
    for measures in (findings.objectives, findings.near_miss_objectives):
        _check_dtypes(measures, dict.fromkeys(own, "float64"))
        if not np.isfinite(measures[own].to_numpy(float)).all():
            raise ValueError("a value of an objective is missing")


def _check_trade_offs(findings: Findings) -> None:
    if findings.frontier_axes:
        positions_by_rising_x(findings, *axes_of(findings))
    if not all(map(checks.is_number, (findings.row_objectives or {}).values())):
        raise ValueError("an objective of the row is not a number")
    if any(share < 0 or share > 1 for share in (*findings.unusual_shares, findings.row_unusual)):
        raise ValueError("a share of unusual is not between 0 and 1")


def _check_dtypes(table: pd.DataFrame, dtypes: dict[str, str]) -> None:
    for name, dtype in dtypes.items():
        if table[name].dtype != dtype and name != "prediction":  # which may be a label
            raise ValueError(f"{name} has the dtype {table[name].dtype}, not {dtype}")


def _check_question(findings: Findings) -> None:
    if findings.distance not in DISTANCES:
        raise ValueError(f"the distance {findings.distance!r} is unknown")
    if not isinstance(findings.method.get("name"), str):
        raise ValueError("the method has no name")
    graph = parents_of(findings.graph)
    if not all({name, *parents} <= {*findings.schema.features} for name, parents in graph.items()):
        raise ValueError("the graph names an unknown feature")
    check_names(findings.constraints, findings.schema, graph)


def _check_predictions(findings: Findings) -> None:
    predictions = [
        findings.prediction,
        *findings.objectives["prediction"],
        *findings.near_miss_objectives["prediction"],
    ]
    keys = [key for key, _ in findings.target.parts]
    if keys and not all(isinstance(each, dict) and list(each) == keys for each in predictions):
        raise ValueError("a prediction does not have the parts of the target")
    for output in outputs_of(findings):
        is_fit = output.can_hold
        if not all(is_fit(output.of(each)) for each in predictions):
            raise ValueError("a prediction is missing or of the wrong kind")


def _check_reached(findings: Findings) -> None:
    if findings.reached and not findings.objectives.index.isin(range(len(findings.reached))).all():
        raise ValueError("the classes that a row reaches are missing")
    wanted = [set(wanted_classes(output.target)) for output in outputs_of(findings)]
    for parts in findings.reached:
        if len(parts) != len(wanted) or not all(map(set.issuperset, wanted, parts)):
            raise ValueError("a row reaches a class that the target does not name")


def _check_effects(findings: Findings) -> None:
    known = parents_of(findings.graph).keys() & Layout(findings.schema).features
    for rows, effects in (
        (findings.counterfactuals, findings.effects),
        (findings.near_misses, findings.near_miss_effects),
    ):
        if findings.graph and not rows.index.isin(range(len(effects))).all():
            raise ValueError("the effects of a row are missing")
        if not all({*names} <= known for names in (*effects, findings.stuck)):
            raise ValueError("an effect is not one of the graph")


def _check_changes(findings: Findings) -> None:
    encoded = Encoded(findings)
    changed = dict(zip(findings.counterfactuals.index, encoded.changed_features(), strict=True))
    if not all(
        row in changed and {*names} <= {*changed[row]} for row, names in findings.needed.items()
    ):
        raise ValueError("needed names an unknown row, or a feature that it does not change")
    if not all(column in findings.row for column, _ in findings.recomputed):
        raise ValueError("recomputed names an unknown column")
    for features, needed in findings.picked_from:
        if not {*(needed or ())} <= {*features} <= {*encoded.names}:
            raise ValueError("picked_from names an unknown feature")
    # These refuse cells that the schema cannot hold, and constraints that the row contradicts.
    Encoded(findings, missed=True).changed_features()
    encoded.space()


def spreadsheet(findings: Findings) -> pd.DataFrame:
    """The counterfactuals beside their objectives, whose names give way to the data's own."""
    measures = findings.objectives.assign(matches_record=findings.matches_record)
    if findings.graph:
        measures["effects"] = [", ".join(map(str, findings.effects[i])) for i in measures.index]
    predictions = measures.pop("prediction")
    columns = [output.column(predictions) for output in outputs_of(findings)]
    measures = pd.concat([*columns, measures], axis=1)
    taken = set(map(str, findings.counterfactuals))
    prefix = "evocf_" if taken.intersection(measures) else ""
    return pd.concat([findings.counterfactuals, measures.add_prefix(prefix)], axis=1)
