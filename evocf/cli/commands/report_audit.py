"""The `report` command on an audit: its saved file, or its folder, finished or not."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from evocf.audits.audit import Audit
from evocf.audits.comparison import ComparisonSettings
from evocf.batches.folder import SUMMARY, Grouping
from evocf.batches.groups import Groups
from evocf.cli.auditing import GROUPS, REPORT, comparison_settings, conclude
from evocf.cli.manifest import digest
from evocf.cli.outputs import check_outputs, tell
from evocf.cli.paths import require_file
from evocf.cli.reading.inputs import group_columns
from evocf.cli.reading.levels import ExpectedColumn
from evocf.cli.reading.reader import opened
from evocf.files.pictures import Picture
from evocf.files.writers import PICTURE_SUFFIXES, save_as
from evocf.loading import batch_of, folder_at
from evocf.options.keys import Options
from evocf.question.schema import Schema

_SUFFIXES = (".html", ".csv")
_HOW_TO_GROUP = "Give --group COLUMN, with the audit's --rows FILE if that is not a feature."


def report_audit(audit: Audit, source: Path, out: Sequence[Path], flags: Options) -> int:
    if "rows" in flags:
        raise ValueError(f"--rows is for a folder: {str(source)!r} holds its own rows.")
    check_outputs(out, [source], _SUFFIXES)
    groups = Groups(audit._rows[group_columns(flags, audit._rows)])
    return _deliver(audit, groups, comparison_settings(flags, groups), out, flags)


def report_folder(path: Path, flags: Options) -> int:
    """Changes nothing that a running audit relies on."""
    folder, out = folder_at(path), flags.get("out", [path / REPORT])
    question, grouping = folder.question(), folder.grouping()
    check_outputs(out, [path / SUMMARY, *([flags["rows"]] if "rows" in flags else [])], _SUFFIXES)
    store = folder.store()
    if "rows" in flags:
        if digest(require_file(flags["rows"])) != question.get("rows"):
            raise ValueError(f"{str(flags['rows'])!r} is not the file that was audited.")
        store = store.grouped(_read_groups(flags, store.schema))
    audit = batch_of(store)
    if not isinstance(audit, Audit):
        raise ValueError(f"{str(path)!r} holds advice. A report needs an audit by explain.")
    groups = _groups(flags, audit._rows, store.groups)
    if groups.table.columns.empty and grouping is None and (path / GROUPS).exists():
        tell(f"evocf: note: This folder does not hold each row's group. {_HOW_TO_GROUP}")
    return _deliver(audit, groups, _settings(flags, groups, grouping), out, flags)


def _groups(flags: Options, rows: pd.DataFrame, own: pd.DataFrame | None) -> Groups:
    """Those of `--group`, or else the folder's `own`."""
    if "group" not in flags:
        return Groups(rows[[] if own is None else own.columns])
    try:
        return Groups(rows[group_columns(flags, rows)])
    except ValueError as error:
        raise ValueError(f"{error} For another column, give the audit's --rows FILE.") from None


def _read_groups(flags: Options, schema: Schema) -> pd.DataFrame:
    """The columns of `--group` that are no features. Those are typed in the results."""
    with opened(flags["rows"], flags, lambda _: list(schema.dtypes)) as file:
        columns = group_columns(flags, [*file.header, *schema.features])
        outside = [name for name in columns if name not in schema.features]
        # Without any column, the table would not tell its number of rows.
        as_text = dict.fromkeys(outside or file.header[:1], ExpectedColumn("text"))
        return file.read(as_text, [])[outside]


def _settings(flags: Options, groups: Groups, stored: Grouping | None) -> ComparisonSettings:
    """The audit's own, as far as no flag replaces them."""
    if stored is None:
        return comparison_settings(flags, groups)
    settings = comparison_settings({"budget": stored.budget} | flags, groups)
    if stored.reference is not None and not flags.keys() & {"group", "reference", "rows"}:
        with suppress(ValueError):  # none of its rows may be done yet
            groups.find("reference", stored.reference)
            return replace(settings, reference=stored.reference)
    return settings


def _deliver(
    audit: Audit,
    groups: Groups,
    settings: ComparisonSettings,
    paths: Sequence[Path],
    flags: Options,
) -> int:
    from evocf.audits.plot import plot_recourse  # it loads matplotlib

    summary = audit._summary
    picture = Picture(lambda figure: plot_recourse(summary, groups, figure.subplots()))
    formats = audit._formats(groups, settings, details=flags.get("details", False))
    formats |= dict.fromkeys(PICTURE_SUFFIXES, lambda: picture)
    for path in paths:
        save_as(path, formats)
        tell(f"Wrote {path}")
    if summary.unfinished:
        tell(f"evocf: note: {summary.unfinished}")
    return conclude(summary.lines)
