"""A result's rows as plain values, for the report and the notebook's table."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from evocf.answer import captions, tables
from evocf.answer.findings import Encoded, Findings
from evocf.views.labels import number_text

Way = dict[str, Any]


def measures(findings: Findings) -> list[str]:
    """The keys of each way's `texts`."""
    return ["prediction", *captions.objectives(findings)]


def counterfactuals(findings: Findings) -> list[Way]:
    ways = _ways(findings, findings.counterfactuals, findings.objectives, findings.needed)
    return [
        way | {"valid": True, "isRecord": is_record}
        for way, is_record in zip(ways, findings.matches_record.tolist(), strict=True)
    ]


def near_misses(findings: Findings) -> list[Way]:
    ways = _ways(findings, findings.near_misses, findings.near_miss_objectives, {})
    return [way | {"valid": False, "isRecord": False} for way in ways]


def _ways(
    findings: Findings,
    rows: pd.DataFrame,
    objectives: pd.DataFrame,
    needed: dict[int, tuple[Hashable, ...]],
) -> list[Way]:
    if rows.empty:
        return []
    encoded, names, ways = Encoded(findings, rows), captions.objectives(findings), []
    changes, lines = tables.changes_by_row(findings, encoded), objectives.to_dict("records")
    for index, own, line in zip(rows.index.tolist(), changes, lines, strict=True):
        texts = {name: number_text(line[name]) for name in names}
        ways.append(
            {
                "index": index,
                "changes": [_change(encoded, change, needed.get(index)) for change in own],
                "values": {name: line[name] for name in names},
                "texts": texts
                | {"prediction": captions.prediction_text(findings, line["prediction"])},
                "onFront": line["on_front"],
            }
        )
    return ways


def _change(
    encoded: Encoded, change: tables.Change, needed: tuple[Hashable, ...] | None
) -> dict[str, Any]:
    return {
        "feature": encoded.names.index(change.feature),
        "old": captions.cell_text(change.old),
        "new": captions.cell_text(change.new),
        "direction": captions.direction(change),
        "arrow": captions.ARROWS.get(change.direction, ""),
        "needed": change.feature in needed if needed else None,
    }
