"""A result and its advice, as the page shows them."""

from typing import Any

from evocf.advice import letter
from evocf.advice.advice import Advice
from evocf.answer.display import view
from evocf.answer.findings import Encoded
from evocf.answer.question_notes import note_lines
from evocf.answer.result import Result
from evocf.answer.tables import changes_by_row, effects_by_row
from evocf.answer.text import notes, proofs, wording
from evocf.answer.text.glossary import CAVEAT, glossary
from evocf.answer.text.words import clause_text
from evocf.app.form import limits
from evocf.app.form.fields import Fields, text_of
from evocf.question.clauses import Clause


def of_result(result: Result) -> dict[str, Any]:
    schema, constraints = result.schema, result.constraints
    return {
        "questionNotes": note_lines(result.notes),
        "headline": wording.headline(result),
        "status": result.status,
        "proven": result.proven,
        "proof": proofs.on_the_proof(result),
        "whyNot": [*notes.next_step(result), *notes.why_not(result, with_blockers=False)],
        "blockers": [
            {
                "words": clause_text(schema, constraints, blocker),
                "lifting": limits.lifting(schema, constraints, blocker),
            }
            for blocker in result.blockers
            if isinstance(blocker, Clause)
        ],
        "data": view.data(result),
        "edits": {"valid": _edits(result), "missed": _edits(result, missed=True)},
        "notes": [*notes.notes(result), CAVEAT],
        "glossary": glossary(result),
    }


def of_advice(advice: Advice) -> dict[str, Any]:
    written = letter.compose(advice, details=False)
    options = zip(written.options, advice.options["proven"], _edits(advice._result), strict=True)
    return {
        "opening": written.opening,
        "options": [{"words": w, "proven": bool(p), "edits": edits} for w, p, edits in options],
        "remarks": written.remarks if written.options else [],  # the result has the blockers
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
