"""A result and its advice, as the page shows them."""

from functools import partial
from typing import Any

import numpy as np

from evocf.advice import letter
from evocf.advice.advice import Advice
from evocf.app.form import limits
from evocf.app.form.fields import Fields, text_of
from evocf.app.form.target import layout_for
from evocf.data.encoding import Decoder
from evocf.data.records import Records
from evocf.problem.following import relations_under
from evocf.result.data import Encoded, is_accepted_but_breaks_a_constraint
from evocf.result.display import cards
from evocf.result.result import Result
from evocf.result.tables import changes_by_row, effects_by_row
from evocf.result.text import remarks, sentences
from evocf.result.text.captions import CAVEAT, glossary
from evocf.result.text.notes import note_lines
from evocf.result.text.relations import breaks_by_row, quoted
from evocf.result.text.values import target_text
from evocf.spec.constraints import Clause, Constraints
from evocf.spec.schema import Layout

_MOST_RELATIONS = 5  # to name in a note
# A result's sentences speak to a caller in Python, who has read the manual. The page's reader
# has only its controls. Longer phrases stand before their parts.
_IN_THE_PAGES_WORDS = {
    "on the search grid: every row there": "with the values considered: every combination",
    "on the search grid": "among the values considered",
    "The grid holds only the row itself: no feature": "No feature",
    "The search grid:": "The values considered:",
    "The grid:": "The values considered:",
    "method=evocf.Exact(), or --method exact,": "a page that is started with the exact method",
    "make it immutable": "lock it",
    "which bounds can widen": "which its limits can widen",
    "the constraints": "the limits",
    "a constraint": "a limit",
}


def of_result(result: Result, records: Records | None = None) -> dict[str, Any]:
    why_not = [*remarks.next_step(result), *remarks.why_not(result, with_blockers=False)]
    broken = limits.broken(Decoder(Layout(result.schema), result.row), result.constraints)
    liftable = partial(limits.liftable, result.schema, result.constraints)
    return {
        "questionNotes": note_lines([*result.notes, *_on_the_rows_relations(result, records)]),
        "headline": _headline(result),
        "status": result.status,
        **layout_for(result.target),
        "proven": result.proven,
        "proof": list(map(_for_the_page, remarks.on_the_proof(result))),
        "whyNot": list(map(_for_the_page, why_not)),
        "blockers": [liftable(b) for b in result.blockers if isinstance(b, Clause)],
        "isAccepted": is_accepted_but_breaks_a_constraint(result),
        "broken": list(map(liftable, broken)),
        "data": cards.script_data(result),
        "edits": {"valid": _edits(result), "missed": _edits(result, missed=True)},
        "notes": [*map(_for_the_page, remarks.on_the_answer(result)), CAVEAT],
        "glossary": glossary(result),
    }


def _on_the_rows_relations(result: Result, records: Records | None) -> list[str]:
    """A value that is typed alone easily makes a row that could not exist."""
    if not (relations := relations_under(result.constraints, records)):
        return []
    encoded = Encoded(result)
    (texts,) = breaks_by_row(encoded.layout, relations, relations.broken(encoded.origin[None]))
    if not texts:
        return []
    which, them = ("a relation", "it") if len(texts) == 1 else (f"{len(texts)} relations", "them")
    named = sentences.listed(texts, quoted, _MOST_RELATIONS)
    return [f"This row breaks {which} of the data, so its answers need not keep {them}: {named}."]


def _headline(result: Result) -> str:
    if is_accepted_but_breaks_a_constraint(result):
        return f"The row already reaches {target_text(result.target)}, but breaks a limit."
    return _for_the_page(sentences.headline(result, brief=True))


def _for_the_page(sentence: str) -> str:
    for phrase, words in _IN_THE_PAGES_WORDS.items():
        sentence = sentence.replace(phrase, words)
    return sentence


def of_advice(advice: Advice, constraints: Constraints) -> dict[str, Any]:
    """`constraints` are those that were typed, to which advice adds a default of its own."""
    has_gaps = np.isnan(Encoded(advice._result).origin).any()
    written = letter.compose(advice, details=False)
    options = zip(written.options, advice.options["proven"], _edits(advice._result), strict=True)
    return {
        "opening": letter.headline(advice),
        "reasons": [reason.text for reason in written.reasons],
        "leavesGaps": bool(has_gaps and constraints.fill_missing is None),
        "options": [{"words": w, "proven": bool(p), "edits": edits} for w, p, edits in options],
        "remarks": written.remarks,
    }


def _edits(result: Result, *, missed: bool = False) -> list[Fields]:
    """For each row, what to write into the fields to carry on from it."""
    encoded = Encoded(result, missed=missed)
    place = {name: j for j, name in enumerate(result.schema.features)}
    moves = zip(changes_by_row(result, encoded), effects_by_row(result, encoded), strict=True)
    return [
        {f"value.{place[move.feature]}": text_of(move.new) for move in (*changes, *effects)}
        for changes, effects in moves
    ]
