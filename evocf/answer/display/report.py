"""What the HTML report says."""

from collections import Counter
from typing import Any

from evocf.answer import tables
from evocf.answer.display import cards, view
from evocf.answer.findings import Findings
from evocf.answer.question_notes import note_lines
from evocf.answer.text import captions, notes, proofs, tradeoffs, wording
from evocf.answer.text.glossary import CAVEAT, glossary
from evocf.answer.text.words import (
    feature_text,
    present_text,
    stated_text,
    target_text,
)
from evocf.files.text import csv_cells, printable
from evocf.views.web import pages


def report(findings: Findings, picks: Findings) -> str:
    data, target = view.data(findings), target_text(findings.target)
    objectives, keys = findings.objectives, cards.objective_keys(findings)
    seed = "" if findings.stop_reason == "external" else f", seed {findings.seed}"
    page = {
        "title": f"What would it take to reach {target}?",
        "question_notes": note_lines(findings.notes),
        "headline": wording.headline(findings),
        "verdict": [
            *notes.next_step(findings),
            *notes.why_not(findings),
            *proofs.on_the_proof(findings),
        ],
        "best": wording.sentences(picks, for_display=True).tolist(),
        "steps": tradeoffs.steps(findings),
        # Where a trade-off was asked for, the plot is the answer.
        "chart_first": bool(data["ownObjectives"] or data["picksFollowFrontier"]),
        "sliders": [key for name, key in keys.items() if objectives[name].nunique() > 1],
        "row": _row(findings),
        "target": ": ".join(dict.fromkeys([target, stated_text(findings.target)])),
        "constraints": captions.constraint_lines(findings.schema, findings.constraints),
        "notes": [*notes.notes(findings), CAVEAT],
        "glossary": glossary(findings),
        "search": f"{printable(captions.search_text(findings))}{seed}.",
    }
    return pages.report(page, _with_csv(data, findings))


def _with_csv(data: dict[str, Any], findings: Findings) -> dict[str, Any]:
    """Rows have most cells in common, so each is stored once and named by number."""
    header, *records = csv_cells(view.numbered_table(findings))
    usual = [Counter(column).most_common(1)[0][0] for column in zip(*records, strict=True)]
    cells: dict[tuple[int, str], int] = {}
    found = [
        card
        | {"cells": view.numbered([(j, c) for j, c in enumerate(record) if c != usual[j]], cells)}
        for card, record in zip(data["counterfactuals"], records, strict=True)
    ]
    csv = {"header": header, "usual": usual, "cells": list(cells)}
    return data | {"counterfactuals": found, "csv": csv}


def _row(findings: Findings) -> list[tuple[str, str]]:
    return [
        (feature_text(findings.schema, name), present_text(findings.schema, name, cell))
        for name, feature in findings.schema.features.items()
        for cell in tables.cells(name, feature, findings.row)
    ]
