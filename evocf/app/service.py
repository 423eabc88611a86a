"""Answers the page's requests. Each holds the whole question, so tabs cannot disturb each other."""

import itertools
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from evocf import checks
from evocf.advice import letter, templates
from evocf.advice.advice import Advice
from evocf.app import answers, export
from evocf.app.decision import decide, marks
from evocf.app.finder import Finder
from evocf.app.form.fields import FieldReader, Fields
from evocf.app.form.question import Form, TypedQuestion
from evocf.app.page_setup import PageSetup, Verb
from evocf.app.runner import Done, Runner
from evocf.files.text import csv_lines
from evocf.options import typed
from evocf.proofs.exact import Exact
from evocf.result.display import cards, html
from evocf.result.result import Result

T = TypeVar("T")
Message = dict[str, Any]

_MOST_KEPT = 40  # answers, of which each open tab needs two
_FILES = ("letter", "report", "table")


class _Shown(NamedTuple):
    """An answer that a tab shows, and what was edited in its row."""

    answer: Any
    edits: str


class Service:
    """Each request gives a stream of messages."""

    def __init__(self, setup: PageSetup, runner: Runner) -> None:
        self._setup, self._runner = setup, runner
        self._form, self._finder = Form(setup), Finder(setup)
        self._layout = self._form.layout()  # now, so that a bad first question raises at the call
        self._shown: dict[str, _Shown] = {}
        self._numbers = itertools.count()

    async def layout(self, _: Fields) -> AsyncIterator[Message]:
        yield self._layout

    async def row(self, fields: Fields) -> AsyncIterator[Message]:
        yield await self._runner.do(partial(self._form.row_fields, FieldReader(fields)["source"]))

    async def find(self, fields: Fields) -> AsyncIterator[Message]:
        reader = FieldReader(fields)
        query, start = reader["query"], reader.optional("start", typed.count) or 0
        reaches = {"reached": True, "missed": False}.get(reader["only"])
        page = self._finder.page(query, start, self._form.target(fields), reaches)
        yield await self._runner.finish(page)

    async def decision(self, fields: Fields) -> AsyncIterator[Message]:
        """The prediction, and then the marks, which take longer."""
        question = await self._runner.do(partial(self._form.unlimited, fields))
        yield {"decision": await self._runner.finish(decide(question))}
        yield {"marks": await self._runner.finish(marks(question))}

    def search(self, fields: Fields) -> AsyncIterator[Message]:
        def describe(result: Result, asked: TypedQuestion) -> Message:
            # The page holds the file, so that it outlives the server.
            toml = export.toml(self._setup, asked, result.stop_reason)
            file = {"name": export.FILE_NAME, "text": toml}
            return answers.of_result(result, self._setup.settings.records) | {"file": file}

        return self._answer("result", self._setup.explain, describe, fields)

    def advice(self, fields: Fields) -> AsyncIterator[Message]:
        def describe(advice: Advice, asked: TypedQuestion) -> Message:
            return answers.of_advice(advice, asked.constraints)

        return self._answer("advice", self._setup.advise, describe, fields)

    async def download(self, fields: Fields) -> AsyncIterator[Message]:
        """A file of the very answer that was shown. Under a time limit, another might differ."""
        reader = FieldReader(fields)
        if reader["file"] not in _FILES:
            raise checks.unknown("The request", reader["file"], "a file", _FILES)
        if reader["id"] not in self._shown:
            raise ValueError("This answer is no longer kept. Reload the page to search again.")
        yield await self._runner.do(partial(self._file, reader["file"], self._shown[reader["id"]]))

    def _file(self, kind: str, shown: _Shown) -> Message:
        answer, edits = shown
        if kind == "table":
            return {"name": "counterfactuals.csv", "text": csv_lines(cards.numbered_table(answer))}
        if kind == "report":
            if edits:
                note = f"The row was edited. This report supposes that {edits}."
                answer = replace(answer, notes=(note, *answer.notes))
            return {"name": "report.html", "text": html.report(answer, answer._picks())}
        written = letter.compose(answer, self._setup.options.get("details", False))
        if edits:
            written = written._replace(decision=f"Suppose that {edits}. {written.decision}")
        return {"name": "letter.html", "text": templates.as_page(written)}

    async def _answer(
        self,
        name: str,
        verb: Verb[T],
        describe: Callable[[T, TypedQuestion], Message],
        fields: Fields,
    ) -> AsyncIterator[Message]:
        """Progress, and last the answer, with the `id` under which it can be downloaded."""
        do, method = self._runner.do, self._setup.settings.method
        asked = await do(partial(self._form.read, fields))
        task = verb(asked.row.cells, asked.target, asked.constraints)
        try:
            async for step in self._runner.steps(task, solves=isinstance(method, Exact)):
                if isinstance(step, Done):
                    answer = step.value
                else:
                    yield {"progress": {"of": name, "rows": step, "budget": method.max_evaluations}}
        except ValueError as error:
            raise await do(partial(self._form.at_its_fields, asked, error)) from None
        message = await do(partial(describe, answer, asked))
        shown = _Shown(answer, await do(partial(self._form.edits_text, fields)))
        yield {name: message | {"id": self._keep(shown, fields.get("replaces", ""))}}

    def _keep(self, shown: _Shown, replaces: str) -> str:
        """A tab names the answer that it is done with, so that it pushes out no other tab's."""
        self._shown.pop(replaces, None)
        if len(self._shown) >= _MOST_KEPT:
            del self._shown[next(iter(self._shown))]
        self._shown[number := str(next(self._numbers))] = shown
        return number
