"""The whole question that a page's fields state."""

from typing import Any, NamedTuple

from evocf.app.form import limits, row, target
from evocf.app.form.fields import FieldReader, Fields
from evocf.app.page_setup import PageSetup
from evocf.data.encoding import Decoder
from evocf.problem.question import Question
from evocf.result.text.sentences import conditions
from evocf.spec.constraints import Constraints
from evocf.spec.schema import Layout
from evocf.spec.target import Target


class TypedQuestion(NamedTuple):
    row: row.TypedRow
    target: Target
    constraints: Constraints


class Form:
    """Sets the page's form up, and reads it. A bad field raises `FieldError`."""

    def __init__(self, setup: PageSetup) -> None:
        self._setup, self._sources = setup, row.StartingRows(setup)

    def layout(self) -> dict[str, Any]:
        """The controls, and the fields that they start with."""
        setup, first = self._setup, self._setup.settings.constraints
        return {
            "features": row.controls(setup),
            "targets": target.controls(setup.judge),
            "limits": limits.controls(setup),
            "rules": limits.always_holding(setup),
            "nRows": len(setup.rows),
            "offersRows": setup.row is None and len(setup.rows) > 0,
            "hasData": setup.settings.records is not None,
            "row": self.row_fields(row.first_source(setup)),
            "fields": target.fields_of(setup.judge) | limits.fields_of(setup.schema, first),
        }

    def row_fields(self, source: str) -> Fields:
        return {"source": source} | row.fields_of(self._setup.schema, self._sources[source])

    def target(self, fields: Fields) -> Target:
        wanted = target.read(reader := FieldReader(fields), self._setup.judge)
        reader.check()
        return wanted

    def unlimited(self, fields: Fields) -> Question:
        """The row and the target alone, so that a bad limit does not hide the decision."""
        typed, wanted = self._row_and_target(reader := FieldReader(fields))
        reader.check()
        rules = Constraints(rules=self._setup.settings.constraints.rules, relations=False)
        return self._setup.question(typed.cells, wanted, rules).without_effects()

    def read(self, fields: Fields) -> TypedQuestion:
        reader = FieldReader(fields)
        return TypedQuestion(*self._row_and_target(reader), limits.read(reader, self._setup))

    def edits_text(self, fields: Fields) -> str:
        """Such as "debt were 4 instead of 6". Empty for a new row, which is nobody's record."""
        reader, schema = FieldReader(fields), self._setup.schema
        source, typed = self._sources[reader["source"]], self._row_and_target(reader)[0]
        if reader["source"] == row.NEW or not (edits := row.differences(schema, source, typed)):
            return ""
        return conditions(schema, edits, [], len(edits))

    def at_its_fields(self, asked: TypedQuestion, error: ValueError) -> ValueError:
        """`error` of a search, at the limits that caused it if there are any."""
        decoder = Decoder(Layout(self._setup.schema), asked.row.cells)
        return limits.clash(decoder, asked.constraints, self._setup.settings.parents) or error

    def _row_and_target(self, reader: FieldReader) -> tuple[row.TypedRow, Target]:
        typed = row.read(reader, self._setup, self._sources[reader["source"]])
        return typed, target.read(reader, self._setup.judge)
