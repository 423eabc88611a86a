"""Finds rows by their values, and gives them a page at a time."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from evocf.app.decision import decide
from evocf.app.form.fields import FieldError
from evocf.app.form.target import layout_for, sifting
from evocf.app.page_setup import PageSetup
from evocf.app.query import Matcher
from evocf.arrays import Ints
from evocf.data.tables import table_cells
from evocf.models.calls import Task, together
from evocf.problem.effects import EquationDecoder
from evocf.result.tables import cells
from evocf.result.text.values import feature_text, present_text
from evocf.spec.constraints import Constraints
from evocf.spec.features import Fixed
from evocf.spec.target import Target

PAGE_SIZE = 10
_ROWS_AT_ONCE = 1000  # to ask the model about; smaller data is counted in full
_MOST_COLUMNS = 8


class Finder:
    def __init__(self, setup: PageSetup) -> None:
        self._setup, self._matcher, features = setup, Matcher(setup), setup.schema.features
        # Names and dates are fixed, and tell rows apart best.
        self._names = sorted(self._matcher.names, key=lambda n: not isinstance(features[n], Fixed))

    def page(
        self, query: str, start: int, target: Target, reaches: bool | None
    ) -> Task[dict[str, Any]]:
        """With `reaches`, only the rows that reach the target, or only those that miss it.

        A row that is asked for by its number comes first, however it is decided.
        """
        setup, is_counted = self._setup, True
        try:
            positions, named, by_number = self._matcher.matches(query)
        except ValueError as error:
            raise FieldError({"query": str(error)}) from None
        if (reaches := sifting(target, reaches)) is not None:
            wanted = start + PAGE_SIZE + 1  # one more tells that there is a next page
            positions, is_counted = yield from self._sifted(positions, target, reaches, wanted)
        if by_number is not None:
            positions = np.append(by_number, positions[positions != by_number])
        shown = positions[start : start + PAGE_SIZE].tolist()
        names = list(dict.fromkeys([*named, *self._names]))[:_MOST_COLUMNS]
        decisions = yield from together(self._decide(position, target) for position in shown)
        return {
            "count": len(positions),
            "isCounted": is_counted,
            **layout_for(target),
            "pageSize": PAGE_SIZE,
            "columns": [feature_text(setup.schema, name) for name in names],
            "rows": [
                {
                    "position": position,
                    "cells": [self._text(name, position) for name in names],
                    "decision": None if isinstance(decision, Exception) else decision,
                }
                for position, decision in zip(shown, decisions, strict=True)
            ],
        }

    def _sifted(
        self, positions: Ints, target: Target, reaches: bool, wanted: int
    ) -> Task[tuple[Ints, bool]]:
        """At least `wanted` of the rows that are decided so, and whether those are all."""
        found = positions[:0]
        for start in range(0, len(positions), _ROWS_AT_ONCE):
            if len(found) >= wanted:
                return found, False
            block = positions[start : start + _ROWS_AT_ONCE]
            verdicts = yield from self._verdicts(block, target)
            errors = [verdict for verdict in verdicts if isinstance(verdict, Exception)]
            if len(errors) == min(len(positions), _ROWS_AT_ONCE):  # the model is at fault
                raise errors[-1]
            found = np.append(found, block[[verdict is reaches for verdict in verdicts]])
        return found, True

    def _verdicts(self, positions: Ints, target: Target) -> Task[list[bool | Exception]]:
        """A model's error does not say which row caused it, so the rows are halved to find it."""
        settings, rows = self._setup.settings, self._setup.rows.iloc[positions]
        try:
            decoder = EquationDecoder(settings.layout, table_cells(rows, settings.schema))
            frame = decoder.around(np.arange(len(rows))).decode(decoder.origins)
            judge = settings.judge(target)
            if judge.needs_own:
                yield from judge.read_own(frame[:1])
            return list(map(bool, (yield from judge.accepts(frame))))
        except Exception as error:
            if len(positions) == 1:
                return [error]
        first, second = np.array_split(positions, 2)
        verdicts = yield from self._verdicts(first, target)
        return verdicts + (yield from self._verdicts(second, target))

    def _decide(self, position: int, target: Target) -> Task[dict[str, Any]]:
        row = self._setup.rows.iloc[[position]]
        return (yield from decide(self._setup.question(row, target, Constraints(relations=False))))

    def _text(self, name: Hashable, position: int) -> str:
        schema, row = self._setup.schema, self._setup.rows.iloc[[position]]
        return present_text(schema, name, cells(name, schema.features[name], row)[0])
