"""A result's rows as plain values, for the report and the notebook's table."""

from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from evocf.answer import captions, ranking, tables
from evocf.answer.findings import Encoded, Findings, Names, own_objectives
from evocf.answer.words import amount_text
from evocf.views.labels import number_text

Card = dict[str, Any]


class Shown(NamedTuple):
    """A change in words. `feature` is a position, and `needed` is None where it is unknown."""

    feature: int
    old: str
    new: str
    direction: str
    needed: bool | None


def measures(findings: Findings) -> dict[str, str]:
    """Each column's key in a card's `texts`. A user's name would not be safe as a page's id."""
    own = {name: f"own{place}" for place, name in enumerate(own_objectives(findings))}
    return {name: own.get(name, name) for name in ("prediction", *captions.objectives(findings))}


def counterfactuals(findings: Findings) -> list[Card]:
    encoded = Encoded(findings)
    needed = ranking.needed_by_row(findings, encoded)
    cards = _cards(findings, encoded, findings.objectives, needed)
    return [
        card | {"valid": True, "isRecord": is_record, "unchecked": own is None}
        for card, is_record, own in zip(
            cards, findings.matches_record.tolist(), needed, strict=True
        )
    ]


def near_misses(findings: Findings) -> list[Card]:
    encoded = Encoded(findings, findings.near_misses)
    cards = _cards(findings, encoded, findings.near_miss_objectives, [None] * len(encoded.rows))
    return [card | {"valid": False, "isRecord": False, "unchecked": False} for card in cards]


def _cards(
    findings: Findings, encoded: Encoded, objectives: pd.DataFrame, needed: list[Names | None]
) -> list[Card]:
    if encoded.rows.empty:
        return []
    names, keys, cards = captions.objectives(findings), measures(findings), []
    position = {name: j for j, name in enumerate(encoded.names)}

    @cache  # rows have many changes in common
    def show(change: tables.Change, is_needed: bool | None) -> Shown:
        old, new = (
            amount_text(findings.schema, change.feature, v) for v in (change.old, change.new)
        )
        return Shown(position[change.feature], old, new, change.direction, is_needed)

    changes, lines = tables.changes_by_row(findings, encoded), objectives.to_dict("records")
    for index, own, line, core in zip(
        objectives.index.tolist(), changes, lines, needed, strict=True
    ):
        texts = {keys[name]: number_text(line[name]) for name in names}
        texts["prediction"] = captions.prediction_text(findings, line["prediction"])
        kept = None if core is None else set(core)
        shown = [show(change, None if kept is None else change.feature in kept) for change in own]
        values = {keys[name]: line[name] for name in names}
        cards.append(
            {
                "index": index,
                "changes": shown,
                "values": values,
                "texts": texts,
                "onFront": line["on_front"],
            }
        )
    return cards
