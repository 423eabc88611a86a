"""The short texts that plots, the report and the notebook's table have in common."""

from collections.abc import Sequence
from typing import Any

from evocf.answer import wording
from evocf.answer.findings import Encoded, Findings
from evocf.answer.tables import Change, changes_by_row
from evocf.answer.words import value_text
from evocf.files.text import printable
from evocf.question import checks
from evocf.views.labels import short
from evocf.views.palette import PICKS

ARROWS = {"up": "↑", "down": "↓"}
_LABEL_WIDTH = 36


def labels(findings: Findings) -> dict[str, str]:
    """What the columns of `objectives` are called on an axis or over a table."""
    output = wording.output_name(findings)
    return {
        "distance": "Distance",
        "n_changed": "Features changed",
        "implausibility": "Implausibility",
        "gap": "Gap to the target",
        "prediction": "Prediction" if output == "the prediction" else output,
    }


def objectives(findings: Findings) -> list[str]:
    """The objectives that say something: the gap is 0 in all valid rows without a tolerance."""
    names = ["distance", "n_changed"]
    measured = findings.objectives if findings.status == "found" else findings.near_miss_objectives
    if measured["implausibility"].notna().any():
        names.append("implausibility")
    return [*names, "gap"] if measured["gap"].any() else names


def second_axis(findings: Findings, first: str) -> str:
    wanted = ["implausibility", "n_changed", "distance"]
    wanted = wanted if findings.status == "found" else ["gap", *wanted]
    return next(name for name in wanted if name != first and name in objectives(findings))


def search_text(findings: Findings) -> str:
    reason = findings.stop_reason.replace("_", " ")
    return f"{findings.method['name']}: {findings.evaluations:,} rows predicted ({reason})"


def cell_text(value: Any) -> str:
    """As in a sentence, but text needs no quotes where it stands alone."""
    return printable(value) if isinstance(value, str) else value_text(value)


def prediction_text(findings: Findings, prediction: Any) -> str:
    prediction = checks.plain(prediction)
    is_text = isinstance(prediction, str)
    return cell_text(prediction) if is_text else wording.prediction_text(findings, prediction)


def pick_labels(picks: Findings) -> dict[int, str]:
    """`{index: "income ↑, debt ↓"}`, for as many picks as there are colours."""
    rows = picks.counterfactuals.iloc[: len(PICKS)]
    changes = changes_by_row(picks, Encoded(picks, rows))
    return dict(zip(rows.index, map(_pick_label, changes), strict=True))


def _direction(change: Change) -> str:
    return ARROWS.get(change.direction) or f"→ {cell_text(change.new)}"


def _pick_label(changes: Sequence[Change]) -> str:
    parts = [
        f"{short(printable(change.feature))} {short(_direction(change))}" for change in changes
    ]
    shown = len(parts)
    while shown > 1 and len(", ".join(parts[:shown])) > _LABEL_WIDTH:
        shown -= 1
    return ", ".join(parts[:shown]) + (f" + {len(parts) - shown} more" * (shown < len(parts)))
