"""What the HTML report says."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from evocf.answer import ranking, storage, tables
from evocf.answer.display import cards
from evocf.answer.findings import Encoded, Findings, own_objectives
from evocf.answer.text import captions, notes, proofs, wording
from evocf.answer.text.words import amount_text, clause_text, feature_text, target_text
from evocf.files.text import csv_cells, printable
from evocf.question.clauses import clauses
from evocf.views.labels import is_wide
from evocf.views.web import pages

T = TypeVar("T")

_DISTANCES = {
    "mad": "The sum of all changes. A number counts in units of its usual spread in the data "
    "(the MAD), and a changed category counts 1.",
    "manhattan": "The sum of all changes. A number counts in its own units, and a changed "
    "category counts 1.",
    "gower": "The mean change over all features. A number counts as a share of its range, and a "
    "changed category counts 1.",
}


def report(findings: Findings, picks: Findings) -> str:
    data, target = _data(findings), target_text(findings.target)
    objectives, keys = findings.objectives, cards.objective_keys(findings)
    seed = "" if findings.stop_reason == "external" else f", seed {findings.seed}"
    page = {
        "title": f"What would it take to reach {target}?",
        "headline": wording.headline(findings),
        "why_not": [*notes.why_not(findings), *proofs.on_the_proof(findings)],
        "best": wording.sentences(picks, for_display=True).tolist(),
        "sliders": [key for name, key in keys.items() if objectives[name].nunique() > 1],
        "changeable": np.flatnonzero(Encoded(findings).changed.any(axis=0)).tolist(),
        "row": _row(findings),
        "target": ": ".join(dict.fromkeys([target, printable(findings.target)])),
        "own": list(map(printable, own_objectives(findings))),
        "constraints": _constraints(findings),
        "has_causes": bool(findings.graph),
        "notes": notes.notes(findings),
        "distance": _DISTANCES[findings.distance],
        "search": f"{printable(captions.search_text(findings))}{seed}.",
    }
    return pages.report(page, data)


def _data(findings: Findings) -> dict[str, Any]:
    """Rows have most changes and cells in common, so each is stored once and named by number."""
    encoded, found, misses = (
        Encoded(findings),
        cards.counterfactuals(findings),
        cards.near_misses(findings),
    )
    header, *records = csv_cells(storage.spreadsheet(findings))
    usual = [Counter(column).most_common(1)[0][0] for column in zip(*records, strict=True)]
    cells: dict[tuple[int, str], int] = {}
    for card, sentence, effort, doubt, record in zip(
        found,
        wording.sentences(findings, for_display=True),
        ranking.efforts(findings, encoded).tolist(),
        ranking.doubts(findings, encoded).tolist(),
        records,
        strict=True,
    ):
        unusual = [(j, cell) for j, cell in enumerate(record) if cell != usual[j]]
        card |= {"sentence": sentence, "effort": effort, "doubt": doubt}
        card["cells"] = _numbered(unusual, cells)
    changes: dict[cards.Shown, int] = {}
    for card in (*found, *misses):
        card["changes"] = _numbered(card["changes"], changes)
    keys, labels = cards.objective_keys(findings), cards.measures(findings)
    return {
        "counterfactuals": found,
        "misses": misses,
        "changes": list(changes),
        "csv": {"header": header, "usual": usual, "cells": list(cells)},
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


def _numbered(items: list[T], numbers: dict[T, int]) -> list[int]:
    return [numbers.setdefault(item, len(numbers)) for item in items]


def _row(findings: Findings) -> list[tuple[str, str]]:
    return [
        (feature_text(findings.schema, name), amount_text(findings.schema, name, cell))
        for name, feature in findings.schema.features.items()
        for cell in tables.cells(name, feature, findings.row)
    ]


def _constraints(findings: Findings) -> list[str]:
    limits = findings.constraints
    schema, lines = findings.schema, []
    if limits.mutable is not None:
        names = [feature_text(schema, name) for name in limits.mutable]
        verb = "be acted on" if limits.indirect else "change"
        lines.append(f"only {wording.joined(names)} may {verb}" if names else f"nothing may {verb}")
    lines += [clause_text(schema, limits, clause) for clause in clauses(limits)]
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
