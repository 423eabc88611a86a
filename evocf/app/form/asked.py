"""The whole question that a page's fields state."""

from typing import Any, NamedTuple

from evocf.answer.text.wording import conditions
from evocf.app.form import limits, row, target
from evocf.app.form.fields import FieldError, Fields, Form
from evocf.app.study import Study
from evocf.files.text import printable
from evocf.question.constraints import Constraints, rule_names
from evocf.question.frames.encoding import Decoder
from evocf.question.question import Question
from evocf.question.schema import Layout
from evocf.question.target import Target


class Asked(NamedTuple):
    row: row.TypedRow
    target: Target
    constraints: Constraints


class Questionnaire:
    """Sets the page's form up, and reads it. A bad field raises `FieldError`."""

    def __init__(self, study: Study) -> None:
        self._study, self._sources = study, row.Sources(study)

    def layout(self) -> dict[str, Any]:
        """The controls, and the fields that they start with."""
        study, first = self._study, self._study.inquiry.constraints
        return {
            "features": row.controls(study),
            "targets": target.controls(study.judge),
            "rules": list(map(printable, rule_names(first))),
            "nRows": len(study.rows),
            "offersRows": study.row is None and len(study.rows) > 0,
            "hasData": study.inquiry.records is not None,
            "row": self.row_fields(row.first_source(study)),
            "fields": target.fields_of(study.judge) | limits.fields_of(study.schema, first),
        }

    def row_fields(self, source: str) -> Fields:
        return {"source": source} | row.fields_of(self._study.schema, self._sources[source])

    def target(self, fields: Fields) -> Target:
        wanted = target.read(form := Form(fields), self._study.judge)
        form.check()
        return wanted

    def unlimited(self, fields: Fields) -> Question:
        """The row and the target alone, so that a bad limit does not hide the decision."""
        typed, wanted = self._row_and_target(form := Form(fields))
        form.check()
        rules = Constraints(rules=self._study.inquiry.constraints.rules)
        return self._study.question(typed.cells, wanted, rules).without_effects()

    def read(self, fields: Fields) -> Asked:
        form = Form(fields)
        return Asked(*self._row_and_target(form), limits.read(form, self._study))

    def supposition(self, fields: Fields) -> str:
        """The edits to a record, without which a letter would be false. A new row has none."""
        form, schema = Form(fields), self._study.schema
        source, typed = self._sources[form["source"]], self._row_and_target(form)[0]
        if form["source"] == row.NEW or not (edits := row.differences(schema, source, typed)):
            return ""
        return f"Suppose that {conditions(schema, edits, [], len(edits))}. "

    def blame(self, asked: Asked, error: ValueError) -> ValueError:
        """`error` of a search, at the limits that caused it if there are any."""
        decoder = Decoder(Layout(self._study.schema), asked.row.cells)
        messages = limits.contradictions(decoder, asked.constraints, error)
        return FieldError(messages) if messages else error

    def _row_and_target(self, form: Form) -> tuple[row.TypedRow, Target]:
        typed = row.read(form, self._study, self._sources[form["source"]])
        return typed, target.read(form, self._study.judge)
