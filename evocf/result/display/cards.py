"""A result as plain values, with a *card* for each row. Pages and their scripts read these."""

from collections.abc import Hashable
from functools import cache
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from evocf.result import frontier, ranking, storage, tables
from evocf.result.data import (
    Encoded,
    Names,
    ResultData,
    breaks,
    followers_of,
    free_name,
    own_objectives,
    too_unusual,
)
from evocf.result.text import captions, roles, scales, sentences, tradeoffs
from evocf.result.text.changes import old_and_new
from evocf.result.text.values import feature_text
from evocf.spec.features import Derived
from evocf.spec.schema import Layout, of_kind
from evocf.views.labels import has_long_tail, number_text

Card = dict[str, Any]

T = TypeVar("T")


class ChangeText(NamedTuple):
    """A change in words. `feature` is a position, and `needed` is None where it is unknown."""

    feature: int
    old: str
    new: str
    direction: str
    needed: bool | None
    follows: bool
    matches: bool


def moving_features(result: ResultData) -> list[Hashable]:
    """By their position in a `ChangeText`: those that can change, and then the derived ones."""
    return [*Layout(result.schema).features, *of_kind(result.schema, Derived)]


def objective_keys(result: ResultData) -> dict[str, str]:
    """Each objective's key in a card. A user's own name would not be safe as an id in a page."""
    own = {name: f"own{place}" for place, name in enumerate(own_objectives(result))}
    return {name: own.get(name, name) for name in frontier.shown_objectives(result)}


def axis_keys(result: ResultData) -> dict[str, str]:
    """The key in a card's `values` of each axis that a frontier can have."""
    keys = objective_keys(result)
    if frontier.better_end(result, "prediction") is not None:
        keys["prediction"] = "prediction"
    keys |= {name: f"output{place}" for name, place in frontier.part_axes(result).items()}
    return {name: keys.get(name, name) for name in (*keys, *frontier.axes_of(result))}


def row_texts(result: ResultData) -> dict[str, str]:
    """What is known of the explained row, under the keys of a card's `texts`."""
    texts = by_output(captions.prediction_texts(result, result.prediction))
    values, keys = frontier.row_values(result), objective_keys(result)
    own = [name for name in own_objectives(result) if name in values]
    return texts | {keys[name]: number_text(values[name]) for name in own}


def by_output(texts: list[str]) -> dict[str, str]:
    """One text for each part of the prediction, under its key in a card."""
    return {f"output{place}": text for place, text in enumerate(texts)}


def measures(result: ResultData) -> dict[str, str]:
    """The keys of each card's `texts`, with their labels."""
    labels, outputs = captions.labels(result), by_output(captions.output_labels(result))
    return outputs | {key: labels[name] for name, key in objective_keys(result).items()}


def counterfactuals(result: ResultData) -> list[Card]:
    encoded = Encoded(result)
    needed = ranking.needed_by_row(result, encoded)
    cards = _cards(result, encoded, frontier.coordinates(result), needed)
    for card, is_record, is_unusual, broken, is_unchecked in zip(
        cards,
        result.matches_record.tolist(),
        too_unusual(result).tolist(),
        breaks(result),
        ranking.unchecked(result, needed),
        strict=True,
    ):
        card |= {"isRecord": is_record, "isUnusual": is_unusual, "unchecked": is_unchecked}
        card["breaks"] = bool(broken)
    return [card | {"valid": True} for card in cards]


def near_misses(result: ResultData) -> list[Card]:
    encoded = Encoded(result, missed=True)
    places = frontier.coordinates(result, missed=True)
    cards = _cards(result, encoded, places, [None] * len(encoded.rows))
    flags = dict.fromkeys(("valid", "isRecord", "isUnusual", "breaks", "unchecked"), False)
    return [card | flags for card in cards]


def _cards(
    result: ResultData, encoded: Encoded, objectives: pd.DataFrame, needed: list[Names | None]
) -> list[Card]:
    if encoded.rows.empty:
        return []
    keys, axes, cards = objective_keys(result), axis_keys(result), []
    position = {name: j for j, name in enumerate(moving_features(result))}

    @cache  # rows have many changes in common
    def show(
        change: tables.Change, is_needed: bool | None, follows: bool = False, matches: bool = False
    ) -> ChangeText:
        old, new = old_and_new(result.schema, change, quoted=False)
        flags = is_needed, follows, matches
        return ChangeText(position[change.feature], old, new, change.direction, *flags)

    changes, lines = tables.changes_by_row(result, encoded), objectives.to_dict("records")
    effects = tables.consequences_by_row(result, encoded)
    for index, own, followed, line, needed_here in zip(
        objectives.index.tolist(), changes, effects, lines, needed, strict=True
    ):
        texts = {key: number_text(line[name]) for name, key in keys.items()}
        texts |= by_output(captions.prediction_texts(result, line["prediction"]))
        kept = None if needed_here is None else set(needed_here)
        matching = followers_of(result, index) if objectives is result.objectives else ()
        shown = [
            show(c, None if kept is None else c.feature in kept, matches=c.feature in matching)
            for c in own
        ]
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


def script_data(result: ResultData) -> dict[str, Any]:
    """Rows have most changes in common, so each is stored once and named by number."""
    encoded = Encoded(result)
    found, misses = counterfactuals(result), near_misses(result)
    for card, sentence, effort, need_rank in zip(
        found,
        sentences.what_ifs(result, for_display=True),
        ranking.efforts(result, encoded).tolist(),
        ranking.need_ranks(result, encoded).tolist(),
        strict=True,
    ):
        card |= {"sentence": sentence, "effort": effort, "needRank": need_rank}
    for position in (
        ranking.minimal_leaders(result, encoded) if ranking.counts_strategies(result) else ()
    ):
        found[position]["isMinimal"] = True
    changes: dict[ChangeText, int] = {}
    usual = {"ends": result.usual_implausibility, "label": scales.usual_implausibility(result)}
    for card in (*found, *misses):
        card["changes"] = numbered(card["changes"], changes)
    keys, labels = axis_keys(result), measures(result)
    return {
        "counterfactuals": found,
        "misses": misses,
        "changes": list(changes),
        "now": row_texts(result) if changes else {},
        "arrows": captions.ARROWS,
        "ranked": result.ranked,
        "picksFollowFrontier": ranking.picks_follow_the_frontier(result),
        "showsReach": frontier.weighs_the_prediction(result),
        "ownObjectives": [keys[name] for name in own_objectives(result)],
        "features": [feature_text(result.schema, name) for name in moving_features(result)],
        "labels": labels,
        "measures": list(labels),
        "axes": {key: _axis(result, name) for name, key in keys.items()} if changes else {},
        "defaultAxes": [keys[name] for name in frontier.axes_of(result)],
        "unit": scales.unit_of_distance(result),
        "usual": usual if result.usual_implausibility else None,
        "leastBend": frontier.LEAST_BEND,
        "leastGain": frontier.least_gain(result),
        "mostStaircases": 0 if frontier.lacks_beaten_rows(result) else frontier.MOST_STAIRCASES,
        "negligible": tradeoffs.NEGLIGIBLE,
    }


def _axis(result: ResultData, name: str) -> dict[str, Any]:
    """`sign` makes it one to minimise, if it has a better end. `row` is the explained row's."""
    distances = result.objectives["distance"], result.near_miss_objectives["distance"]
    return {
        "label": captions.labels(result)[name],
        "spoken": tradeoffs.axis_name(result, name),
        "best": roles.best_on(result, name),
        "isOutput": name in frontier.output_axes(result),
        "sign": frontier.better_end(result, name),
        "row": frontier.row_values(result).get(name),
        "edges": scales.target_edges(result, name),
        "isLog": name == "distance" and has_long_tail(*distances),
    }


def numbered(items: list[T], numbers: dict[T, int]) -> list[int]:
    """Each item's number in `numbers`, to which new ones are added."""
    return [numbers.setdefault(item, len(numbers)) for item in items]


def numbered_table(result: ResultData) -> pd.DataFrame:
    """The table to download. Its first column is the number that the page gives each row."""
    table = storage.spreadsheet(result)
    name = free_name("counterfactual", table)
    return pd.concat([table.index.to_series(name=name), table], axis=1)
