"""What a notebook's table says: one column per pick, and one line per changed feature."""

from typing import Any

from evocf.answer.display import cards
from evocf.answer.findings import Encoded, Findings
from evocf.answer.question_notes import note_lines
from evocf.answer.text import captions, notes, proofs, tradeoffs, wording
from evocf.answer.text.words import feature_text
from evocf.views.web import pages

_MISSES_SHOWN = 3
_REMARKS = {
    "unchecked": "It is unknown whether every change of {} is needed.",
    "isRecord": "{} equals a record in the data.",
    "isUnusual": "{} is unlike the data, so the model is less to be trusted there.",
}


def notebook_table(findings: Findings, picks: Findings) -> str:
    shown = cards.counterfactuals(picks) or cards.near_misses(findings)[:_MISSES_SHOWN]
    kind = "Pick" if findings.status == "found" else "Near miss"
    columns = [f"{kind} {place}" for place in range(1, len(shown) + 1)]
    now = cards.row_texts(findings) if shown else {}
    remarks = [
        remark.format(name)
        for flag, remark in _REMARKS.items()
        for name, card in zip(columns, shown, strict=True)
        if card[flag]
    ]
    table = {
        "question_notes": note_lines(findings.notes),
        "headline": wording.headline(findings),
        "columns": columns,
        "arrows": captions.ARROWS,
        "features": _features(findings, shown),
        "measures": [
            (label, now.get(key, ""), [card["texts"][key] for card in shown])
            for key, label in cards.measures(picks).items()
        ],
        "notes": [
            *remarks,
            *tradeoffs.steps(findings),
            *tradeoffs.on_the_trade_off(findings),
            *notes.next_step(findings),
            *notes.why_not(findings),
            *proofs.on_the_proof(findings),
            *notes.notes(findings),
        ],
    }
    return pages.notebook_table(table)


def _features(findings: Findings, shown: list[cards.Card]) -> list[tuple[str, str, list[Any]]]:
    """Each changed feature's name, its value now, and its change or None on each card."""
    names = [feature_text(findings.schema, name) for name in Encoded(findings).names]
    changes = [{change.feature: change for change in card["changes"]} for card in shown]
    olds = {j: change.old for own in changes for j, change in own.items()}
    return [(names[j], old, [own.get(j) for own in changes]) for j, old in olds.items()]
