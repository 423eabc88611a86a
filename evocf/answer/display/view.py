"""A result as the scripts of the report and of the app read it."""

from typing import Any, TypeVar

import pandas as pd

from evocf.answer import frontier, ranking, storage
from evocf.answer.display import cards
from evocf.answer.findings import Encoded, Findings, own_objectives
from evocf.answer.text import captions, tradeoffs, wording
from evocf.answer.text.words import feature_text
from evocf.views.labels import has_long_tail

T = TypeVar("T")


def data(findings: Findings) -> dict[str, Any]:
    """Rows have most changes in common, so each is stored once and named by number."""
    encoded = Encoded(findings)
    found, misses = cards.counterfactuals(findings), cards.near_misses(findings)
    for card, sentence, effort, need_rank in zip(
        found,
        wording.sentences(findings, for_display=True),
        ranking.efforts(findings, encoded).tolist(),
        ranking.need_ranks(findings, encoded).tolist(),
        strict=True,
    ):
        card |= {"sentence": sentence, "effort": effort, "needRank": need_rank}
    changes: dict[cards.ChangeText, int] = {}
    for card in (*found, *misses):
        card["changes"] = numbered(card["changes"], changes)
    keys, labels = cards.axis_keys(findings), cards.measures(findings)
    return {
        "counterfactuals": found,
        "misses": misses,
        "changes": list(changes),
        "now": cards.row_texts(findings) if changes else {},
        "arrows": captions.ARROWS,
        "ranked": findings.ranked,
        "picksFollowFrontier": ranking.picks_follow_the_frontier(findings),
        "showsReach": frontier.weighs_the_prediction(findings),
        "ownObjectives": [keys[name] for name in own_objectives(findings)],
        "features": [feature_text(findings.schema, name) for name in encoded.names],
        "labels": labels,
        "measures": list(labels),
        "axes": {key: _axis(findings, name) for name, key in keys.items()} if changes else {},
        "defaultAxes": [keys[name] for name in frontier.axes_of(findings)],
        "leastBend": frontier.LEAST_BEND,
    }


def _axis(findings: Findings, name: str) -> dict[str, Any]:
    """`sign` makes it one to minimise, and `row` is the explained row's value, if it is known."""
    values = findings.objectives[name], findings.near_miss_objectives[name]
    return {
        "label": captions.labels(findings)[name],
        "spoken": tradeoffs.axis_name(findings, name),
        "sign": frontier.better_end(findings, name),
        "row": frontier.row_values(findings).get(name),
        "isLog": name == "distance" and has_long_tail(*values),
    }


def numbered(items: list[T], numbers: dict[T, int]) -> list[int]:
    """Each item's number in `numbers`, to which new ones are added."""
    return [numbers.setdefault(item, len(numbers)) for item in items]


def numbered_table(findings: Findings) -> pd.DataFrame:
    """The table to download. Its first column is the number that the page gives each row."""
    table = storage.spreadsheet(findings)
    name = "evocf_" * ("counterfactual" in table) + "counterfactual"
    return pd.concat([table.index.to_series(name=name), table], axis=1)
