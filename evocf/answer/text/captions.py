"""The short texts that plots, the report and the notebook's table have in common."""

from collections.abc import Mapping, Sequence
from typing import Any

from evocf.answer.findings import Encoded, Findings, own_objectives
from evocf.answer.tables import Change, changes_by_row
from evocf.answer.text.outputs import outputs_of
from evocf.answer.text.wording import counted, joined
from evocf.answer.text.words import amount_text, clause_text, feature_text, value_text
from evocf.files.text import printable
from evocf.question.clauses import Clause, clauses
from evocf.question.constraints import Constraints
from evocf.question.schema import Schema
from evocf.views.labels import short
from evocf.views.palette import PICKS

ARROWS = {"up": "↑", "down": "↓"}
_LABEL_WIDTH = 36
_REASONS = {"generations": "max generations", "external": "your own run"}


def labels(findings: Findings) -> dict[str, str]:
    """What the columns of `objectives` are called on an axis or over a table."""
    return {
        "distance": "Distance",
        "n_changed": "Features changed",
        "implausibility": "Implausibility",
        "gap": "Gap to the target",
        "prediction": ", ".join(output_labels(findings)),
    } | {name: short(printable(name), _LABEL_WIDTH) for name in own_objectives(findings)}


def search_text(findings: Findings) -> str:
    reason = _REASONS.get(findings.stop_reason, findings.stop_reason.replace("_", " "))
    return f"{findings.method['name']}: {counted(findings.evaluations, 'row')} predicted ({reason})"


def reported_clause(schema: Schema, limits: Constraints, clause: str) -> str:
    """A report's readers do not know the code, so a rule's name is written as words."""
    if isinstance(clause, Clause) and clause.kind == "rules" and "_" in clause:
        rule = clause.removesuffix(" must hold").replace("_", " ").strip()
        return f"the rule “{printable(rule)}” must hold"
    return clause_text(schema, limits, clause)


def constraint_lines(schema: Schema, limits: Constraints) -> list[str]:
    """Every constraint and cost, as a report lists them."""
    lines = []
    if limits.mutable is not None:
        names = [feature_text(schema, name) for name in limits.mutable]
        verb = "be acted on" if limits.indirect else "change"
        lines.append(f"only {joined(names)} may {verb}" if names else f"nothing may {verb}")
    lines += [reported_clause(schema, limits, clause) for clause in clauses(limits)]
    for name, cost in limits.costs.items():
        change = f"a change of {feature_text(schema, name)}"
        if isinstance(cost, Mapping):
            lines += [
                f"{change} to {amount_text(schema, name, level)} counts {factor:g} times"
                for level, factor in cost.items()
            ]
        else:
            lines.append(f"{change} counts {cost:g} times")
    return lines


def cell_text(value: Any) -> str:
    """As in a sentence, but text needs no quotes where it stands alone."""
    return printable(value) if isinstance(value, str) else value_text(value)


def output_labels(findings: Findings) -> list[str]:
    """What each part of the prediction is called over a table."""
    return [output.label for output in outputs_of(findings)]


def prediction_texts(findings: Findings, prediction: Any) -> list[str]:
    return [output.cell(prediction) for output in outputs_of(findings)]


def effect_text(findings: Findings, prediction: Any) -> str:
    """Such as "P('good') 0.2 → 0.6", or "risk 0.2 → 0.6, price 20 → 17"."""
    keys = [printable(key) for key, _ in findings.target.parts]
    olds, news = (prediction_texts(findings, each) for each in (findings.prediction, prediction))
    parts = zip(keys or output_labels(findings), olds, news, strict=True)
    return ", ".join(f"{name} {old} → {new}" for name, old, new in parts)


def pick_labels(picks: Findings) -> dict[int, str]:
    """`{index: "income ↑, debt ↓"}`, for as many picks as there are colours."""
    encoded = Encoded(picks, len(PICKS))
    rows = zip(encoded.rows.index, changes_by_row(picks, encoded), strict=True)
    return {index: _pick_label(picks.schema, changes) for index, changes in rows}


def _direction(schema: Schema, change: Change) -> str:
    return ARROWS.get(change.direction) or f"→ {amount_text(schema, change.feature, change.new)}"


def _pick_label(schema: Schema, changes: Sequence[Change]) -> str:
    parts = [
        f"{short(feature_text(schema, c.feature))} {short(_direction(schema, c))}" for c in changes
    ]
    shown = len(parts)
    while shown > 1 and len(", ".join(parts[:shown])) > _LABEL_WIDTH:
        shown -= 1
    return ", ".join(parts[:shown]) + (f" + {len(parts) - shown} more" * (shown < len(parts)))
