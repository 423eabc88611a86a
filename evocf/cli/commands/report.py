"""The `report` command: redraws a saved answer, or reports on an audit, without the model."""

import math
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from evocf.advice.advice import Advice
from evocf.audits.audit import Audit
from evocf.audits.comparison import ComparisonSettings
from evocf.audits.options import ReportOptions
from evocf.batches.folder import SUMMARY, Grouping
from evocf.batches.groups import Groups, groups_of
from evocf.cli.auditing import GROUPS, REPORT, comparison_settings, conclude
from evocf.cli.commands.plan import report_plans
from evocf.cli.letters import LetterWriter
from evocf.cli.manifest import digest
from evocf.cli.outputs import check_outputs, deliver, heading_from, tell, write_all
from evocf.cli.paths import require_file
from evocf.cli.reading.inputs import group_columns
from evocf.cli.reading.levels import ExpectedColumn
from evocf.cli.reading.reader import opened
from evocf.files.writers import Picture
from evocf.loading import batch_of, folder_at, load_file
from evocf.options.keys import Options
from evocf.options.typed import Spellings
from evocf.plans.plans import Plans
from evocf.spec.schema import Schema

# The flags that only some answers take.
_OWN_FLAGS = {
    "an audit": (
        "group",
        "reference",
        "budget",
        "rows",
        "strata",
        "cut",
        "plans",
        "title",
        "about",
    ),
    "plans": ("group", "coverage", "assignment", "title", "about"),
    "advice": ("template",),
}

_SUFFIXES = (".html", ".csv")
_EXACT_DIGITS = 12  # by default, pandas would round the edges in the names of bands to 3
_HOW_TO_GROUP = "Give --group COLUMN, with the audit's --rows FILE if that is not a feature."


def report(flags: Options) -> int:
    source = flags["result"]
    if source.is_dir():
        _check_flags(flags, "an audit")
        return report_folder(source, flags)
    answer, out = load_file(require_file(source)), flags.get("out", [source.with_suffix(".html")])
    if isinstance(answer, Audit):
        _check_flags(flags, "an audit")
        return report_audit(answer, source, out, flags)
    if isinstance(answer, Plans):
        _check_flags(flags, "plans")
        return report_plans(answer, source, flags)
    if isinstance(answer, Advice):
        _check_flags(flags, "advice")
        writer = LetterWriter(flags)
        writer.check_outputs(out, [value for value in flags.values() if isinstance(value, Path)])
        return writer.deliver(answer, out)
    _check_flags(flags)
    check_outputs(out, [source])
    return deliver(answer, out)


def _check_flags(flags: Options, kind: str = "") -> None:
    for other, names in _OWN_FLAGS.items():
        if given := [n for n in names if n in flags and n not in _OWN_FLAGS.get(kind, ())]:
            source = str(flags["result"])
            raise ValueError(f"--{given[0]} is for {other}, and {source!r} holds none.")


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
    groups = _groups(flags, audit._rows, None if "rows" in flags else store.groups)
    if groups.table.columns.empty and grouping is None and (path / GROUPS).exists():
        tell(f"evocf: note: This folder does not hold each row's group. {_HOW_TO_GROUP}")
    stored = {} if grouping is None else {"title": grouping.title, "about": grouping.about}
    return _deliver(audit, groups, _settings(flags, groups, grouping), out, stored | flags)


def _groups(flags: Options, rows: pd.DataFrame, own: pd.DataFrame | None) -> Groups:
    """Those of `--group`, or else the folder's `own`."""
    if "group" not in flags:
        return Groups(rows[[] if own is None else own.columns])
    try:
        return Groups(rows[group_columns(flags, rows)])
    except ValueError as error:
        raise ValueError(f"{error} For another column, give the audit's --rows FILE.") from None


def _read_groups(flags: Options, schema: Schema) -> pd.DataFrame:
    """The columns of `--group` and `--strata` that are no features. Those are in the results."""
    with opened(flags["rows"], flags, lambda _: list(schema.dtypes)) as file:
        known = [*file.header, *schema.features]
        columns = dict.fromkeys([*group_columns(flags, known), *_strata_columns(flags, known)])
        outside = [name for name in columns if name not in schema.features]
        # Without any column, the table would not tell its number of rows.
        wanted = dict.fromkeys(outside or file.header[:1], ExpectedColumn("text"))
        if "cut" in flags:
            to_cut = [name for name in _strata_columns(flags, known) if name in outside]
            wanted |= dict.fromkeys(to_cut, ExpectedColumn("number"))
        return file.read(wanted, [])[outside]


def _strata_columns(flags: Options, known: Iterable[Hashable]) -> list[Hashable]:
    names = Spellings(known)
    return list(dict.fromkeys(names.find("--strata", name) for name in flags.get("strata", ())))


def _strata(flags: Options, rows: pd.DataFrame, groups: Groups) -> Groups | None:
    table = rows[_strata_columns(flags, rows)]
    if "strata" in flags and groups.table.columns.empty:
        raise ValueError("--strata needs groups to compare within them. Give --group too.")
    if "cut" not in flags:
        return Groups(table) if "strata" in flags else None
    if table.columns.size != 1 or not pd.api.types.is_numeric_dtype(table.iloc[:, 0]):
        raise ValueError(
            "--cut needs one column of numbers as --strata. If that is no feature, give the "
            "audit's --rows FILE."
        )
    edges = sorted({-math.inf, *flags["cut"], math.inf})
    return groups_of(pd.cut(table.iloc[:, 0], edges, precision=_EXACT_DIGITS), rows)


def _plans(flags: Options) -> Plans | None:
    if "plans" not in flags:
        return None
    if not isinstance(plans := load_file(require_file(flags["plans"])), Plans):
        raise ValueError(f"--plans takes the .json of evocf plan, not {str(flags['plans'])!r}.")
    return plans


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
    settings = replace(settings, strata=_strata(flags, audit._rows, groups))
    options = ReportOptions(heading_from(flags), flags.get("details", False), _plans(flags))
    write_all(paths, audit._formats(groups, settings, options), picture)
    if summary.unfinished:
        tell(f"evocf: note: {summary.unfinished}")
    return conclude(summary.lines)
