"""What a result's HTML says: its report, and its table in a notebook."""

from collections import Counter
from typing import Any

from evocf.files.text import csv_cells, printable
from evocf.result import frontier, tables
from evocf.result.data import ResultData
from evocf.result.display import cards
from evocf.result.text import captions, remarks, sentences, tradeoffs
from evocf.result.text.captions import CAVEAT, glossary
from evocf.result.text.notes import note_lines
from evocf.result.text.roles import pick_roles
from evocf.result.text.values import feature_text, present_text, stated_text, target_text
from evocf.views.web import pages

_MISSES_SHOWN = 3
_REMARKS = {
    "unchecked": "It is unknown whether every change of {} is needed.",
    "isRecord": "{} equals a record in the data.",
    "breaks": "{} breaks a relation that nearly every record keeps.",
    "isUnusual": "{} is unlike the data, so the model is less to be trusted there.",
}


def report(result: ResultData, picks: ResultData) -> str:
    data, target = cards.script_data(result), target_text(result.target)
    brief, long_target = sentences.brief_target(result)
    seed = "" if result.stop_reason == "external" else f", seed {result.seed}"
    page = {
        "title": f"What would it take to reach {brief}?",
        "long_target": long_target,
        "question_notes": note_lines(result.notes),
        "headline": sentences.headline(result, brief=True),
        "verdict": [
            *remarks.next_step(result),
            *remarks.why_not(result),
            *remarks.on_the_proof(result),
        ],
        "best": sentences.what_ifs(picks, for_display=True).tolist(),
        "steps": tradeoffs.steps(result),
        # Where a trade-off was asked for, the plot is the answer.
        "chart_first": bool(data["ownObjectives"] or data["picksFollowFrontier"]),
        "sliders": _sliders(result),
        "row": _row(result),
        "target": ": ".join(dict.fromkeys([target, stated_text(result.target)])),
        "constraints": captions.constraint_lines(result.schema, result.constraints),
        "notes": [*remarks.on_the_answer(result), CAVEAT],
        "glossary": glossary(result),
        "search": f"{printable(captions.search_text(result))}{seed}.",
    }
    return pages.report(page, _with_csv(data, result))


def _sliders(result: ResultData) -> list[str]:
    """The keys of the objectives that vary and, where it is traded off, of the prediction."""
    outcome = {"prediction": "prediction"} if frontier.weighs_the_prediction(result) else {}
    keys = outcome | cards.objective_keys(result)
    return [key for name, key in keys.items() if result.objectives[name].nunique() > 1]


def _with_csv(data: dict[str, Any], result: ResultData) -> dict[str, Any]:
    """Rows have most cells in common, so each is stored once and named by number."""
    header, *records = csv_cells(cards.numbered_table(result))
    usual = [Counter(column).most_common(1)[0][0] for column in zip(*records, strict=True)]
    cells: dict[tuple[int, str], int] = {}
    found = [
        card
        | {"cells": cards.numbered([(j, c) for j, c in enumerate(record) if c != usual[j]], cells)}
        for card, record in zip(data["counterfactuals"], records, strict=True)
    ]
    csv = {"header": header, "usual": usual, "cells": list(cells)}
    return data | {"counterfactuals": found, "csv": csv}


def _row(result: ResultData) -> list[tuple[str, str]]:
    return [
        (feature_text(result.schema, name), present_text(result.schema, name, cell))
        for name, feature in result.schema.features.items()
        for cell in tables.cells(name, feature, result.row)
    ]


def notebook_table(result: ResultData, picks: ResultData) -> str:
    shown = cards.counterfactuals(picks) or cards.near_misses(result)[:_MISSES_SHOWN]
    kind = "Pick" if result.status == "found" else "Near miss"
    columns = [f"{kind} {place}" for place in range(1, len(shown) + 1)]
    now = cards.row_texts(result) if shown else {}
    on_picks = [
        remark.format(name)
        for flag, remark in _REMARKS.items()
        for name, card in zip(columns, shown, strict=True)
        if card[flag]
    ]
    table = {
        "question_notes": note_lines(result.notes),
        "headline": sentences.headline(result),
        "columns": columns,
        "roles": pick_roles(result, picks),
        "arrows": captions.ARROWS,
        "features": _features(result, shown),
        "measures": [
            (label, now.get(key, ""), [card["texts"][key] for card in shown])
            for key, label in cards.measures(picks).items()
        ],
        "notes": [
            *on_picks,
            *tradeoffs.steps(result),
            *tradeoffs.on_the_trade_off(result),
            *remarks.next_step(result),
            *remarks.why_not(result),
            *remarks.on_the_proof(result),
            *remarks.on_the_answer(result),
        ],
    }
    return pages.notebook_table(table)


def _features(result: ResultData, shown: list[cards.Card]) -> list[tuple[str, str, list[Any]]]:
    """Each changed feature's name, its value now, and its change or None on each card."""
    names = [feature_text(result.schema, name) for name in cards.moving_features(result)]
    changes = [{change.feature: change for change in card["changes"]} for card in shown]
    olds = {j: change.old for own in changes for j, change in own.items()}
    only_follow = {j for j in olds if all(own[j].follows for own in changes if j in own)}
    order = sorted(olds, key=only_follow.__contains__)
    return [(names[j], olds[j], [own.get(j) for own in changes]) for j in order]
