"""Answers the page's requests. Each holds the whole question, so tabs cannot disturb each other."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from evocf.advice import letter
from evocf.advice.advice import Advice
from evocf.answer.display import report, view
from evocf.answer.result import Result
from evocf.app import answers, export
from evocf.app.decision import decide, marks
from evocf.app.finder import Finder
from evocf.app.form.fields import FieldReader, Fields
from evocf.app.form.question import Form
from evocf.app.page_setup import PageSetup, Verb
from evocf.app.runner import Done, Runner, end_of
from evocf.files.text import csv_lines
from evocf.options import typed
from evocf.proofs.exact import Exact
from evocf.question import checks

T = TypeVar("T")
Message = dict[str, Any]

_MOST_KEPT = 40  # answers; an older one is searched again if it is downloaded
_FILES = ("letter", "report", "table", "question")


class Service:
    """Each request gives a stream of messages."""

    def __init__(self, setup: PageSetup, runner: Runner) -> None:
        self._setup, self._runner = setup, runner
        self._form, self._finder = Form(setup), Finder(setup)
        self._layout = self._form.layout()  # now, so that a bad first question raises at the call
        self._kept: dict[Any, Any] = {}

    async def layout(self, _: Fields) -> AsyncIterator[Message]:
        yield self._layout

    async def row(self, fields: Fields) -> AsyncIterator[Message]:
        yield await self._runner.do(partial(self._form.row_fields, FieldReader(fields)["source"]))

    async def find(self, fields: Fields) -> AsyncIterator[Message]:
        reader = FieldReader(fields)
        query, start = reader["query"], reader.optional("start", typed.count) or 0
        yield await self._runner.finish(self._finder.page(query, start, self._form.target(fields)))

    async def decision(self, fields: Fields) -> AsyncIterator[Message]:
        """The prediction, and then the marks, which take longer."""
        question = await self._runner.do(partial(self._form.unlimited, fields))
        yield {"decision": await self._runner.finish(decide(question))}
        yield {"marks": await self._runner.finish(marks(question))}

    def search(self, fields: Fields) -> AsyncIterator[Message]:
        return self._with_progress("result", self._setup.explain, answers.of_result, fields)

    def advice(self, fields: Fields) -> AsyncIterator[Message]:
        return self._with_progress("advice", self._setup.advise, answers.of_advice, fields)

    async def download(self, fields: Fields) -> AsyncIterator[Message]:
        kind, setup, do = fields.pop("file", ""), self._setup, self._runner.do
        if kind not in _FILES:
            raise checks.unknown("The request", kind, "a file", _FILES)
        if kind == "question":
            asked = await do(partial(self._form.read, fields))
            yield {"name": export.FILE_NAME, "text": export.toml(setup, asked)}
        elif kind == "letter":
            advice: Advice = await self._answer(setup.advise, fields)
            written = letter.compose(advice, setup.options.get("details", False))
            opening = await do(partial(self._form.edits_text, fields)) + written.opening
            written = written._replace(opening=opening)
            yield {"name": "letter.html", "text": letter.page(written)}
        else:
            result: Result = await self._answer(setup.explain, fields)
            if kind == "table":
                yield {
                    "name": "counterfactuals.csv",
                    "text": csv_lines(view.numbered_table(result)),
                }
            else:
                page = await do(partial(report.report, result, result._picks()))
                yield {"name": "report.html", "text": page}

    async def _with_progress(
        self, name: str, verb: Verb[T], describe: Callable[[T], Message], fields: Fields
    ) -> AsyncIterator[Message]:
        budget = self._setup.inquiry.method.max_evaluations
        async for step in self._steps(verb, fields):
            if isinstance(step, Done):
                yield {name: await self._runner.do(partial(describe, step.value))}
            else:
                yield {"progress": {"of": name, "rows": step, "budget": budget}}

    async def _answer(self, verb: Verb[T], fields: Fields) -> T:
        """The one that was shown: under a time limit, another search might differ."""
        with suppress(KeyError):
            kept: T = self._kept[verb, frozenset(fields.items())]
            return kept
        return await end_of(self._steps(verb, fields))

    async def _steps(self, verb: Verb[T], fields: Fields) -> AsyncIterator[int | Done[T]]:
        runner, key = self._runner, (verb, frozenset(fields.items()))
        asked = await runner.do(partial(self._form.read, fields))
        task = verb(asked.row.cells, asked.target, asked.constraints)
        try:
            async for step in runner.steps(
                task, solves=isinstance(self._setup.inquiry.given_method, Exact)
            ):
                if isinstance(step, Done):
                    self._kept.pop(key, None)
                    self._kept = dict([*self._kept.items(), (key, step.value)][-_MOST_KEPT:])
                yield step
        except ValueError as error:
            raise await runner.do(partial(self._form.at_its_fields, asked, error)) from None
