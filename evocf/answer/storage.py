"""A result as versioned JSON, and as a table for spreadsheets."""

from dataclasses import fields
from typing import Any, get_args, get_type_hints

import pandas as pd

from evocf.answer.findings import HISTORY_DTYPES, OBJECTIVE_DTYPES, Findings
from evocf.files.documents import Format, Json
from evocf.files.values import dump_frame, dump_value, load_frame, load_value
from evocf.question.constraints import LISTS, MAPPINGS, Constraints, rule_names
from evocf.question.metric import DISTANCES
from evocf.question.named import Named
from evocf.question.schema import dump_schema, load_schema
from evocf.question.target import Target

FORMAT = Format("evocf-result", 1)

_VALUES = (
    "status",
    "error",
    "ranked",
    "prediction",
    "has_probability",
    "distance",
    "plausibility_sample",
    "seed",
    "evaluations",
    "stop_reason",
)
_FRAMES = ("row", "counterfactuals", "objectives", "near_misses", "near_miss_objectives", "history")


def dump_findings(findings: Findings) -> Json:
    target = {field.name: getattr(findings.target, field.name) for field in fields(Target)}
    return {
        **{name: dump_value(getattr(findings, name)) for name in _VALUES},
        "target": {name: dump_value(value) for name, value in target.items()},
        "method": {name: dump_value(value) for name, value in findings.method.items()},
        "constraints": _dump_constraints(findings.constraints),
        "schema": dump_schema(findings.schema),
        "blockers": list(findings.blockers),
        "needed": dump_value([[index, list(names)] for index, names in findings.needed.items()]),
        "matches_record": findings.matches_record.tolist(),
        **{name: dump_frame(getattr(findings, name)) for name in _FRAMES},
    }


def load_findings(stored: Json) -> dict[str, Any]:
    """The fields of the saved result."""
    frames = {name: load_frame(stored[name]) for name in _FRAMES}
    schema, index = load_schema(stored["schema"]), frames["counterfactuals"].index
    _check_shapes(stored["status"], frames, list(schema.dtypes))
    needed = {row: tuple(names) for row, names in load_value(stored["needed"])}
    if not all(row in index and set(needed[row]) <= set(schema.features) for row in needed):
        raise ValueError("needed names an unknown row or feature")
    _check_question(stored)
    return {
        **{name: load_value(stored[name]) for name in _VALUES},
        "target": Target(**{name: load_value(value) for name, value in stored["target"].items()}),
        "method": {name: load_value(value) for name, value in stored["method"].items()},
        "constraints": _load_constraints(stored["constraints"]),
        "schema": schema,
        "blockers": tuple(stored["blockers"]),
        "needed": needed,
        "matches_record": pd.Series(stored["matches_record"], index, bool, "matches_record"),
        **frames,
    }


def _check_question(stored: Json) -> None:
    if stored["distance"] not in DISTANCES:
        raise ValueError(f"the distance {stored['distance']!r} is unknown")
    if stored["target"]["kind"] not in get_args(get_type_hints(Target)["kind"]):
        raise ValueError(f"the target's kind {stored['target']['kind']!r} is unknown")
    if "name" not in stored["method"]:
        raise ValueError("the method has no name")


def _check_shapes(status: str, frames: dict[str, pd.DataFrame], columns: list[Any]) -> None:
    expected = [columns, columns, OBJECTIVE_DTYPES, columns, OBJECTIVE_DTYPES, HISTORY_DTYPES]
    for name, names in zip(_FRAMES, expected, strict=True):
        if list(frames[name]) != list(names):
            raise ValueError(f"{name} has the wrong columns")
    for rows, measures in (_FRAMES[1:3], _FRAMES[3:5]):
        if not frames[rows].index.equals(frames[measures].index):
            raise ValueError(f"{rows} and {measures} have different rows")
    fitting = ["already_met", "not_found"] if frames["counterfactuals"].empty else ["found"]
    if status not in (fitting if len(frames["row"]) == 1 else ["failed"]):
        raise ValueError(f"the status {status!r} does not fit the rows")


def _dump_constraints(constraints: Constraints) -> Json:
    return {
        **{kind: dump_value(list(getattr(constraints, kind))) for kind in LISTS},
        **{kind: dump_value(getattr(constraints, kind)) for kind in MAPPINGS},
        "max_changed": constraints.max_changed,
        "rules": rule_names(constraints),
        "exclude_records": constraints.exclude_records,
    }


def _load_constraints(stored: Json) -> Constraints:
    values = {kind: load_value(value) for kind, value in stored.items()}
    values["rules"] = [Named(name) for name in stored["rules"]]
    return Constraints(**values)


def spreadsheet(findings: Findings) -> pd.DataFrame:
    """The counterfactuals beside their objectives, whose names give way to the data's own."""
    measures = findings.objectives.assign(matches_record=findings.matches_record)
    taken = set(map(str, findings.counterfactuals))
    prefix = "evocf_" if taken.intersection(measures) else ""
    return pd.concat([findings.counterfactuals, measures.add_prefix(prefix)], axis=1)
