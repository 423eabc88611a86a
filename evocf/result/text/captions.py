"""The terms and short texts that plots and pages have in common, and what those terms mean."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from evocf.files.text import printable
from evocf.result.data import Encoded, ResultData, breaks, own_objectives, too_unusual
from evocf.result.frontier import part_axes, row_values, shown_objectives
from evocf.result.tables import Change, changes_by_row, has_consequences
from evocf.result.text.outputs import outputs_of
from evocf.result.text.sentences import counted, joined, terms_on_needs
from evocf.result.text.values import amount_text, clause_text, feature_text, value_text
from evocf.spec.constraints import Clause, Constraints, clauses
from evocf.spec.schema import Schema
from evocf.views.labels import number_texts, short
from evocf.views.palette import PICKS

ARROWS = {"up": "↑", "down": "↓"}
_LABEL_WIDTH = 36
_REASONS = {"generations": "max generations", "external": "your own run"}

CAVEAT = (
    'These are the model\'s answers to "what if". They do not show that a change would have this '
    "effect in the world."
)
DISTANCES = {
    "mad": "The sum of all changes. A number counts in units of its usual spread in the data "
    "(the MAD), and a changed category counts 1.",
    "manhattan": "The sum of all changes. A number counts in its own units, and a changed "
    "category counts 1.",
    "gower": "The mean change over all features. A number counts as a share of its range, and a "
    "changed category counts 1.",
}
_IMPLAUSIBILITY = (
    "How unlike the nearest row of the data the changed row is (their Gower distance). 0 is a "
    "real record."
)
_BAND = " The plot's band shows how far most records lie from their own nearest."
_FOLLOWS = (
    "An effect of the other changes, by a stated formula or graph. It takes no action, and counts "
    "neither in the distance nor as a changed feature."
)
_TO_MATCH = (
    "A change that keeps the row in line with a relation of the data. It counts as any other."
)
_BREAKS = (
    "The row goes against something that nearly every record keeps, so it may not be possible."
)
_FRONTIER = (
    "The counterfactuals that no other one beats on both axes of the plot. Among them, a gain on "
    "one axis costs something on the other."
)
_STRATEGY = "A set of features to change. It is minimal if no part of it was found to be enough."
_KNEE = "Where the frontier bends most. After it, further gains come dearer."
_UNUSUAL = (
    "Further from every record than over 99% of the records are from their nearest; or extreme in "
    "several numbers at once, as no record is; or predicted to outdo the records. The data says "
    "little about such a row, so the model's answer for it is less sure."
)


def labels(result: ResultData) -> dict[str, str]:
    """What the columns of `objectives` are called on an axis or over a table."""
    outputs = output_labels(result)
    return (
        {name: outputs[place] for name, place in part_axes(result).items()}
        | {
            "distance": "Distance",
            "n_changed": "Features changed",
            "implausibility": "Implausibility",
            "gap": "Gap to the target",
            "prediction": ", ".join(outputs),
        }
        | {name: short(printable(name), _LABEL_WIDTH) for name in own_objectives(result)}
    )


def few_changes(most: int) -> str:
    """The name of the frontier of the rows with at most so many changes."""
    return "1 change" if most == 1 else f"≤ {most} changes"


def search_text(result: ResultData) -> str:
    reason = _REASONS.get(result.stop_reason, result.stop_reason.replace("_", " "))
    return f"{result.method['name']}: {counted(result.evaluations, 'row')} predicted ({reason})"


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


def output_labels(result: ResultData) -> list[str]:
    """What each part of the prediction is called over a table."""
    return [output.label for output in outputs_of(result)]


def prediction_texts(result: ResultData, prediction: Any) -> list[str]:
    return [output.cell(prediction) for output in outputs_of(result)]


def effect_text(result: ResultData, line: Mapping[Hashable, Any]) -> str:
    """Of a `line` of the objectives: "P('good') 0.2 → 0.6", or "risk 0.2 → 0.6, cost 20 → 17"."""
    keys = [printable(key) for key, _ in result.target.parts]
    olds, news = (
        prediction_texts(result, each) for each in (result.prediction, line["prediction"])
    )
    parts, now = (
        list(zip(keys or output_labels(result), olds, news, strict=True)),
        row_values(result),
    )
    for name in filter(now.__contains__, own_objectives(result)):
        old, new = number_texts([now[name], line[name]])
        parts.append((printable(name), old, new))
    return ", ".join(f"{name} {old} → {new}" for name, old, new in parts)


def pick_labels(picks: ResultData) -> dict[int, str]:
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


def glossary(result: ResultData) -> list[tuple[str, str]]:
    """Each term that the views of `result` use, with its meaning."""
    if result.counterfactuals.empty and result.near_misses.empty:
        return []
    return [*_measures(result), *_marks(result)]


def _measures(result: ResultData) -> Iterator[tuple[str, str]]:
    terms, shown = labels(result), shown_objectives(result)
    yield terms["distance"], DISTANCES[result.distance]
    if "implausibility" in shown:
        yield terms["implausibility"], _IMPLAUSIBILITY + _BAND * bool(result.usual_implausibility)
    for name in own_objectives(result):
        yield printable(name), "An objective that came with the question. Lower is better."
    if "gap" in shown:
        yield terms["gap"], outputs_of(result)[0].gap_meaning


def _marks(result: ResultData) -> Iterator[tuple[str, str]]:
    if has_consequences(result):
        yield "Follows", _FOLLOWS
    if len(result.counterfactuals):
        yield "Counterfactual", "The row with some changes, with which it reaches the target."
        yield "Strategy", _STRATEGY
        yield "Frontier", _FRONTIER
        yield "Knee", _KNEE
        yield from terms_on_needs(result)
    if too_unusual(result).any():
        yield "Unlike the data", _UNUSUAL
    if result.followers:
        yield "To match", _TO_MATCH
    if any(breaks(result)):
        yield "Breaks a relation", _BREAKS
    if len(result.near_misses):
        yield "Near miss", "Changes that keep the limits, and fall short of the target."
