"""A result as the scripts of the report and of the app read it."""

from typing import Any, TypeVar

import pandas as pd

from evocf.answer import ranking, storage
from evocf.answer.display import cards
from evocf.answer.findings import Encoded, Findings
from evocf.answer.text import captions, wording
from evocf.answer.text.words import feature_text
from evocf.views.labels import is_wide

T = TypeVar("T")


def data(findings: Findings) -> dict[str, Any]:
    """Rows have most changes in common, so each is stored once and named by number."""
    encoded = Encoded(findings)
    found, misses = cards.counterfactuals(findings), cards.near_misses(findings)
    for card, sentence, effort, doubt in zip(
        found,
        wording.sentences(findings, for_display=True),
        ranking.efforts(findings, encoded).tolist(),
        ranking.doubts(findings, encoded).tolist(),
        strict=True,
    ):
        card |= {"sentence": sentence, "effort": effort, "doubt": doubt}
    changes: dict[cards.Shown, int] = {}
    for card in (*found, *misses):
        card["changes"] = numbered(card["changes"], changes)
    keys, labels = cards.objective_keys(findings), cards.measures(findings)
    now = captions.prediction_texts(findings, findings.prediction) if changes else []
    return {
        "counterfactuals": found,
        "misses": misses,
        "changes": list(changes),
        "now": cards.by_output(now),
        "arrows": captions.ARROWS,
        "ranked": findings.ranked,
        "features": [feature_text(findings.schema, name) for name in encoded.names],
        "labels": labels,
        "measures": list(labels),
        "y": keys[captions.second_axis(findings, "distance")],
        "logDistance": is_wide(
            findings.objectives["distance"], findings.near_miss_objectives["distance"]
        ),
    }


def numbered(items: list[T], numbers: dict[T, int]) -> list[int]:
    """Each item's number in `numbers`, to which new ones are added."""
    return [numbers.setdefault(item, len(numbers)) for item in items]


def numbered_table(findings: Findings) -> pd.DataFrame:
    """The table to download. Its first column is the number that the page gives each row."""
    table = storage.spreadsheet(findings)
    name = "evocf_" * ("counterfactual" in table) + "counterfactual"
    return pd.concat([table.index.to_series(name=name), table], axis=1)
