"""The `report` command on an audit: its saved file, or its folder, finished or not."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from evocf.answer.result import Result
from evocf.answer.tables import cells
from evocf.audits.audit import Audit
from evocf.audits.comparison import Terms
from evocf.batches.groups import Groups
from evocf.batches.summary import Summary, summarise
from evocf.cli import handouts
from evocf.cli.auditing import conclude, terms_of
from evocf.cli.folder import Grouping, question_of, saved_results
from evocf.cli.manifest import digest
from evocf.cli.outputs import check_outputs, tell
from evocf.cli.paths import require_file
from evocf.cli.reading.inputs import group_columns
from evocf.cli.reading.levels import ExpectedColumn
from evocf.cli.reading.reader import opened
from evocf.files.pictures import Picture
from evocf.files.writers import PICTURE_SUFFIXES, save_as
from evocf.options.keys import Options
from evocf.question.schema import Schema

_SUFFIXES = (".html", ".csv")
_HOW_TO_GROUP = "Give --group COLUMN, with the audit's --rows FILE if that is not a feature."


def report_audit(audit: Audit, source: Path, out: Sequence[Path], flags: Options) -> int:
    if "rows" in flags:
        raise ValueError(f"--rows is for a folder: {str(source)!r} holds its own rows.")
    check_outputs(out, [source], _SUFFIXES)
    groups = Groups(audit._rows[group_columns(flags, audit._rows)])
    return _deliver(audit._summary, groups, terms_of(flags, groups), out, flags)


def report_folder(folder: Path, flags: Options) -> int:
    """Reads one result at a time, and changes nothing that a running audit relies on."""
    question, out = question_of(folder), flags.get("out", [folder / handouts.REPORT])
    inputs = [folder / handouts.SUMMARY, *([flags["rows"]] if "rows" in flags else [])]
    check_outputs(out, inputs, _SUFFIXES)
    if (first := next(saved_results(folder), None)) is None:
        raise ValueError(f"{str(folder)!r} holds no finished row yet.")
    schema, stored = first[1].schema, Grouping.load(folder)
    listed = None if stored is None else stored.groups
    if "rows" in flags:
        if digest(require_file(flags["rows"])) != question.get("rows"):
            raise ValueError(f"{str(flags['rows'])!r} is not the file that was audited.")
        listed = _read_groups(flags, schema)
    known = [] if listed is None else list(listed)
    columns = _columns(flags, [*schema.features, *known]) if "group" in flags else known
    if not columns and stored is None and (folder / handouts.GROUPS).exists():
        tell(f"evocf: note: This folder does not hold each row's group. {_HOW_TO_GROUP}")

    summary, table = _read_results(folder, [name for name in columns if name not in known])
    total = _count_of_rows(folder) if listed is None else len(listed)
    if total is not None and table.index[-1] >= total:
        raise ValueError(f"The folder has row {table.index[-1]}, but lists only {total:,} rows.")
    groups = Groups((table if listed is None else table.join(listed))[columns])
    terms = _terms(flags, groups, stored)
    return _deliver(summary, groups, terms, out, flags, _unfinished(len(table), total))


def _columns(flags: Options, known: list[Hashable]) -> list[Hashable]:
    try:
        return group_columns(flags, known)
    except ValueError as error:
        raise ValueError(f"{error} For another column, give the audit's --rows FILE.") from None


def _read_groups(flags: Options, schema: Schema) -> pd.DataFrame:
    """The columns of `--group` that are no features. Those are typed in the results."""
    with opened(flags["rows"], flags, lambda _: list(schema.dtypes)) as file:
        columns = group_columns(flags, [*file.header, *schema.features])
        outside = [name for name in columns if name not in schema.features]
        # Without any column, the table would not tell its number of rows.
        return file.read(dict.fromkeys(outside or file.header[:1], ExpectedColumn("text")), [])[
            outside
        ]


def _read_results(folder: Path, features: list[Hashable]) -> tuple[Summary, pd.DataFrame]:
    """Their summary and their values of `features`, both under the rows' numbers."""
    values: dict[int, list[Any]] = {}

    def results() -> Iterator[Result]:
        for row, result in saved_results(folder):
            own = (cells(name, result.schema.features[name], result.row) for name in features)
            values[row] = [next(iter(each), None) for each in own]  # a failed row has none
            yield result

    summary = summarise(results())
    table = pd.DataFrame(list(values.values()), list(values), features)
    return replace(summary, lines=summary.lines.set_axis(table.index)), table


def _count_of_rows(folder: Path) -> int | None:
    """For a folder without a grouping. Its summary is written last, with a line for each row."""
    with suppress(FileNotFoundError, ValueError):
        return len(pd.read_csv(folder / handouts.SUMMARY, usecols=[0]))
    return None


def _unfinished(done: int, total: int | None) -> str:
    if done == total:
        return ""
    count = f"{done:,} of an unknown number of" if total is None else f"{done:,} of its {total:,}"
    return (
        f"This audit is unfinished: the figures cover {count} rows, which may differ from the "
        "rest. Repeat its command to finish it."
    )


def _terms(flags: Options, groups: Groups, stored: Grouping | None) -> Terms:
    """The audit's own, as far as no flag replaces them."""
    if stored is None:
        return terms_of(flags, groups)
    terms = terms_of({"budget": stored.budget} | flags, groups)
    if stored.reference is not None and not flags.keys() & {"group", "reference", "rows"}:
        with suppress(ValueError):  # none of its rows may be done yet
            groups.find("reference", stored.reference)
            return replace(terms, reference=stored.reference)
    return terms


def _deliver(
    summary: Summary,
    groups: Groups,
    terms: Terms,
    paths: Sequence[Path],
    flags: Options,
    warning: str = "",
) -> int:
    from evocf.audits.plot import plot_recourse  # these load matplotlib
    from evocf.audits.report import report

    details = flags.get("details", False)
    picture = Picture(lambda figure: plot_recourse(summary, groups, figure.subplots()))
    contents = {
        ".html": lambda: report(summary, groups, terms, details=details, warning=warning),
        ".csv": lambda: summary.spreadsheet(groups),
        **dict.fromkeys(PICTURE_SUFFIXES, lambda: picture),
    }
    for path in paths:
        save_as(path, contents)
        tell(f"Wrote {path}")
    if warning:
        tell(f"evocf: note: {warning}")
    return conclude(summary.lines)
