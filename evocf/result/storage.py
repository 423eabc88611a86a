"""A result as JSON, whole or as a few plain values, and as a table for spreadsheets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from evocf import checks
from evocf.files.documents import Format, Json
from evocf.files.fields import ITEMS, Codec, dump_fields, load_fields
from evocf.files.values import dump_value, load_value, plain_value
from evocf.legacy import WITHOUT_RELATIONS, restore_zones
from evocf.problem.objectives import DISTANCES, OBJECTIVE_DTYPES, TAKEN_NAMES
from evocf.result.data import (
    HISTORY_DTYPES,
    Encoded,
    ResultData,
    breaks,
    classes_reached,
    followers_of,
    free_name,
    own_objectives,
    parents_of,
)
from evocf.result.frontier import axes_of, positions_by_rising_x
from evocf.result.ranking import needed_by_row
from evocf.result.tables import Change, changes_by_row, consequences_by_row
from evocf.result.text import sentences
from evocf.result.text.outputs import outputs_of
from evocf.result.text.values import target_text
from evocf.spec.constraints import LISTS, Constraints, check_names, clauses
from evocf.spec.schema import Layout, Named, dump_schema, load_schema
from evocf.spec.target import Target, wanted_classes

F = TypeVar("F", bound=ResultData)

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
        lambda stored: load_fields(
            Constraints, {**WITHOUT_RELATIONS, **stored}, _CONSTRAINT_CODECS
        ),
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
    "usual_implausibility": ITEMS,
    "blockers": ITEMS,
    "untested": ITEMS,
    "notes": ITEMS,
    "reached": ITEMS,
}


def dump_result(result: ResultData) -> Json:
    # `proven` is for other readers. On loading, it follows from the bound again.
    return dump_fields(result, CODECS) | {"proven": result.proven}


def load_result(kind: type[F], stored: Json, codecs: dict[str, Codec] = CODECS) -> F:
    """The saved result. It is checked here, once, so that whatever reads it may trust it."""
    result = load_fields(kind, stored, codecs)
    _check_tables(result)
    _check_own_objectives(result)
    _check_question(result)
    if result.status != "failed":
        _check_predictions(result)
        _check_reached(result)
        _check_effects(result)
        _check_relations(result)
        _check_changes(result)
    _check_trade_offs(result)
    index = result.counterfactuals.index
    matches = pd.Series(result.matches_record, index, bool, "matches_record")
    stated = {str(clause): clause for clause in clauses(result.constraints, result.schema.features)}
    blockers = tuple(stated.get(words, words) for words in result.blockers)
    untested = tuple(stated.get(words, words) for words in result.untested)
    return replace(result, matches_record=matches, blockers=blockers, untested=untested)


def _check_tables(result: ResultData) -> None:
    for name in ("row", "counterfactuals", "near_misses"):
        if list(getattr(result, name)) != list(result.schema.dtypes):
            raise ValueError(f"{name} has the wrong columns")
    for rows, measures in (
        (result.counterfactuals, result.objectives),
        (result.near_misses, result.near_miss_objectives),
    ):
        _check_dtypes(measures, OBJECTIVE_DTYPES)
        if not (rows.index.equals(measures.index) and rows.index.is_unique):
            raise ValueError("the rows and their objectives do not match")
        if not np.isfinite(measures[["gap", "distance"]].to_numpy()).all():
            raise ValueError("a gap or a distance is missing")
    _check_dtypes(result.history, HISTORY_DTYPES)
    fitting = ["already_met", "not_found"] if result.counterfactuals.empty else ["found"]
    if result.status not in (fitting if len(result.row) == 1 else ["failed"]):
        raise ValueError(f"the status {result.status!r} does not fit the rows")


def _check_own_objectives(result: ResultData) -> None:
    own = own_objectives(result)
    if not all(isinstance(name, str) and name not in TAKEN_NAMES for name in own):
        raise ValueError("an objective has a name that none may have")
    if list(result.objectives) != list(result.near_miss_objectives):
        raise ValueError("the near misses have other objectives than the counterfactuals")
    for measures in (result.objectives, result.near_miss_objectives):
        _check_dtypes(measures, dict.fromkeys(own, "float64"))
        if not np.isfinite(measures[own].to_numpy(float)).all():
            raise ValueError("a value of an objective is missing")


def _check_trade_offs(result: ResultData) -> None:
    if result.frontier_axes:
        positions_by_rising_x(result, *axes_of(result))
    if not all(map(checks.is_number, (result.row_objectives or {}).values())):
        raise ValueError("an objective of the row is not a number")
    usual = result.usual_implausibility
    if len(usual) not in (0, 2) or not all(0 <= end < np.inf for end in usual):
        raise ValueError("the usual implausibility is not a range")
    if any(share < 0 or share > 1 for share in (*result.unusual_shares, result.row_unusual)):
        raise ValueError("a share of unusual is not between 0 and 1")


def _check_dtypes(table: pd.DataFrame, dtypes: dict[str, str]) -> None:
    for name, dtype in dtypes.items():
        if table[name].dtype != dtype and name != "prediction":  # which may be a label
            raise ValueError(f"{name} has the dtype {table[name].dtype}, not {dtype}")


def _check_question(result: ResultData) -> None:
    if result.distance not in DISTANCES:
        raise ValueError(f"the distance {result.distance!r} is unknown")
    if not isinstance(result.method.get("name"), str):
        raise ValueError("the method has no name")
    graph = parents_of(result.graph)
    if not all({name, *parents} <= {*result.schema.features} for name, parents in graph.items()):
        raise ValueError("the graph names an unknown feature")
    check_names(result.constraints, result.schema, graph)


def _check_predictions(result: ResultData) -> None:
    predictions = [
        result.prediction,
        *result.objectives["prediction"],
        *result.near_miss_objectives["prediction"],
    ]
    keys = [key for key, _ in result.target.parts]
    if keys and not all(isinstance(each, dict) and list(each) == keys for each in predictions):
        raise ValueError("a prediction does not have the parts of the target")
    for output in outputs_of(result):
        is_fit = output.can_hold
        if not all(is_fit(output.of(each)) for each in predictions):
            raise ValueError("a prediction is missing or of the wrong kind")


def _check_reached(result: ResultData) -> None:
    if result.reached and not result.objectives.index.isin(range(len(result.reached))).all():
        raise ValueError("the classes that a row reaches are missing")
    wanted = [set(wanted_classes(output.target)) for output in outputs_of(result)]
    for parts in result.reached:
        if len(parts) != len(wanted) or not all(map(set.issuperset, wanted, parts)):
            raise ValueError("a row reaches a class that the target does not name")


def _check_effects(result: ResultData) -> None:
    known = parents_of(result.graph).keys() & Layout(result.schema).features
    for rows, effects in (
        (result.counterfactuals, result.effects),
        (result.near_misses, result.near_miss_effects),
    ):
        if result.graph and not rows.index.isin(range(len(effects))).all():
            raise ValueError("the effects of a row are missing")
        if not all({*names} <= known for names in (*effects, result.stuck)):
            raise ValueError("an effect is not one of the graph")


def _check_relations(result: ResultData) -> None:
    index = result.counterfactuals.index
    if not all(
        index.isin(range(len(each))).all() for each in (result.followers, result.broken) if each
    ):
        raise ValueError("the followers or the breaks of a row are missing")
    if not all(isinstance(text, str) for texts in result.broken for text in texts):
        raise ValueError("a relation that is broken has no text")


def _check_changes(result: ResultData) -> None:
    encoded = Encoded(result)
    changed = dict(zip(result.counterfactuals.index, encoded.changed_features(), strict=True))
    if not all(
        row in changed and {*names} <= {*changed[row]} for row, names in result.needed.items()
    ):
        raise ValueError("needed names an unknown row, or a feature that it does not change")
    for row, names in changed.items():
        if (followers := {*followers_of(result, row)}) and not followers < {*names}:
            raise ValueError("a follower is not among a row's changes, or follows none")
    if not all(column in result.row for column, _ in result.recomputed):
        raise ValueError("recomputed names an unknown column")
    for features, needed in result.picked_from:
        if not {*(needed or ())} <= {*features} <= {*encoded.names}:
            raise ValueError("picked_from names an unknown feature")
    # These refuse cells that the schema cannot hold, and constraints that the row contradicts.
    if len(result.near_misses):
        Encoded(result, missed=True).changed_features()
    encoded.space()


def spreadsheet(result: ResultData) -> pd.DataFrame:
    """The counterfactuals beside their objectives, whose names give way to the data's own."""
    measures = result.objectives.assign(matches_record=result.matches_record)
    if result.graph:
        measures["effects"] = [", ".join(map(str, result.effects[i])) for i in measures.index]
    if result.broken:
        measures[free_name("breaks", measures)] = ["\n".join(texts) for texts in breaks(result)]
    predictions = measures.pop("prediction")
    columns = [output.column(predictions) for output in outputs_of(result)]
    columns = [column.rename(free_name(str(column.name), measures)) for column in columns]
    measures = pd.concat([*columns, measures], axis=1)
    taken = set(map(str, result.counterfactuals))
    prefix = "evocf_" if taken.intersection(measures) else ""
    return pd.concat([result.counterfactuals, measures.add_prefix(prefix)], axis=1)


def overview(result: ResultData) -> Json:
    """What a result and advice have in common."""
    return {
        "status": result.status,
        "stop_reason": result.stop_reason,
        "error": result.error,
        "notes": list(result.notes),
        "target": target_text(result.target),
        "prediction": plain_value(result.prediction),
        "blockers": [str(blocker) for blocker in result.blockers],
    }


def result_dict(result: ResultData, picks: ResultData) -> Json:
    encoded, texts = Encoded(picks), sentences.what_ifs(picks, for_display=True)
    lines = []
    for row, changes, needed, text in zip(
        row_dicts(picks),
        changes_by_row(picks, encoded),
        needed_by_row(picks, encoded),
        texts,
        strict=True,
    ):
        made = change_dicts(changes)
        for change, entry in zip(changes, made, strict=True):
            entry["needed"] = None if needed is None else change.feature in needed
        lines.append({"text": text, "changes": made, **row})
    headline = sentences.headline(result)
    return overview(result) | {"proven": result.proven, "text": headline, "picks": lines}


def row_dicts(result: ResultData) -> list[Json]:
    """For each counterfactual, what follows from its changes, and how it measures."""
    own, lines = own_objectives(result), []
    encoded = Encoded(result)
    for (index, line), made, followed, broken in zip(
        result.objectives.to_dict("index").items(),
        changes_by_row(result, encoded),
        consequences_by_row(result, encoded),
        breaks(result),
        strict=True,
    ):
        reached = [name for part in classes_reached(result, index) for name in part]
        lines.append(
            {
                "effects": change_dicts(followed),
                "followers": change_dicts(
                    [c for c in made if c.feature in followers_of(result, index)]
                ),
                "breaks": list(broken),
                "prediction": plain_value(line["prediction"]),
                "reached": plain_value(reached),
                "distance": plain_value(line["distance"]),
                "objectives": {name: plain_value(line[name]) for name in own},
            }
        )
    return lines


def change_dicts(changes: Sequence[Change]) -> list[Json]:
    return [
        {"feature": plain_value(name), "old": plain_value(old), "new": plain_value(new)}
        for name, old, new, _ in changes
    ]
