"""A result's rows as plain values, for the report and the notebook's table."""

from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from evocf.answer import frontier, ranking, tables
from evocf.answer.findings import Encoded, Findings, Names, own_objectives, too_unusual
from evocf.answer.text import captions
from evocf.answer.text.words import amount_text, present_text
from evocf.views.labels import number_text

Card = dict[str, Any]


class ChangeText(NamedTuple):
    """A change in words. `feature` is a position, and `needed` is None where it is unknown."""

    feature: int
    old: str
    new: str
    direction: str
    needed: bool | None
    follows: bool


def objective_keys(findings: Findings) -> dict[str, str]:
    """Each objective's key in a card. A user's own name would not be safe as an id in a page."""
    own = {name: f"own{place}" for place, name in enumerate(own_objectives(findings))}
    return {name: own.get(name, name) for name in frontier.shown_objectives(findings)}


def axis_keys(findings: Findings) -> dict[str, str]:
    """The key in a card's `values` of each axis that a frontier can have."""
    keys = objective_keys(findings)
    if frontier.better_end(findings, "prediction") is not None:
        keys["prediction"] = "prediction"
    return {name: keys.get(name, name) for name in (*keys, *frontier.axes_of(findings))}


def row_texts(findings: Findings) -> dict[str, str]:
    """What is known of the explained row, under the keys of a card's `texts`."""
    texts = by_output(captions.prediction_texts(findings, findings.prediction))
    values, keys = frontier.row_values(findings), objective_keys(findings)
    own = [name for name in own_objectives(findings) if name in values]
    return texts | {keys[name]: number_text(values[name]) for name in own}


def by_output(texts: list[str]) -> dict[str, str]:
    """One text for each part of the prediction, under its key in a card."""
    return {f"output{place}": text for place, text in enumerate(texts)}


def measures(findings: Findings) -> dict[str, str]:
    """The keys of each card's `texts`, with their labels."""
    labels, outputs = captions.labels(findings), by_output(captions.output_labels(findings))
    return outputs | {key: labels[name] for name, key in objective_keys(findings).items()}


def counterfactuals(findings: Findings) -> list[Card]:
    encoded = Encoded(findings)
    needed = ranking.needed_by_row(findings, encoded)
    cards = _cards(findings, encoded, findings.objectives, needed)
    for card, is_record, is_unusual, is_unchecked in zip(
        cards,
        findings.matches_record.tolist(),
        too_unusual(findings).tolist(),
        ranking.unchecked(findings, needed),
        strict=True,
    ):
        card |= {"isRecord": is_record, "isUnusual": is_unusual, "unchecked": is_unchecked}
    return [card | {"valid": True} for card in cards]


def near_misses(findings: Findings) -> list[Card]:
    encoded = Encoded(findings, missed=True)
    cards = _cards(findings, encoded, findings.near_miss_objectives, [None] * len(encoded.rows))
    flags = dict.fromkeys(("valid", "isRecord", "isUnusual", "unchecked"), False)
    return [card | flags for card in cards]


def _cards(
    findings: Findings, encoded: Encoded, objectives: pd.DataFrame, needed: list[Names | None]
) -> list[Card]:
    if encoded.rows.empty:
        return []
    keys, axes, cards = objective_keys(findings), axis_keys(findings), []
    position = {name: j for j, name in enumerate(encoded.names)}

    @cache  # rows have many changes in common
    def show(change: tables.Change, is_needed: bool | None, follows: bool = False) -> ChangeText:
        old = present_text(findings.schema, change.feature, change.old, change.new)
        new = amount_text(findings.schema, change.feature, change.new)
        return ChangeText(position[change.feature], old, new, change.direction, is_needed, follows)

    changes, lines = tables.changes_by_row(findings, encoded), objectives.to_dict("records")
    effects = tables.effects_by_row(findings, encoded)
    for index, own, followed, line, core in zip(
        objectives.index.tolist(), changes, effects, lines, needed, strict=True
    ):
        texts = {key: number_text(line[name]) for name, key in keys.items()}
        texts |= by_output(captions.prediction_texts(findings, line["prediction"]))
        kept = None if core is None else set(core)
        shown = [show(change, None if kept is None else change.feature in kept) for change in own]
        values = {key: line[name] for name, key in axes.items()}
        cards.append(
            {
                "index": index,
                "changes": shown + [show(effect, None, follows=True) for effect in followed],
                "values": values,
                "texts": texts,
            }
        )
    return cards
