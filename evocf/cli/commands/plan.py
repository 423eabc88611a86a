"""The `plan` command: a few shared actions for a file of rows."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from evocf import checks
from evocf.batches.groups import Groups
from evocf.cli.arguments import PLANS
from evocf.cli.config import with_config
from evocf.cli.outputs import EXIT_CODES, check_outputs, heading_from, tell, write_all
from evocf.cli.paths import require_writable
from evocf.cli.preparation import prepare
from evocf.cli.reading.inputs import group_columns
from evocf.files.text import write_csv
from evocf.files.writers import Picture
from evocf.options.keys import Options, given
from evocf.plans.plans import PLAN_SUFFIXES, Plans
from evocf.result.text.values import target_text

_FOR_ONE_ROW = ("row", "method", "max_evaluations", "time_limit")


def plan(flags: Options) -> int:
    options = with_config(flags)
    if unused := [key for key in _FOR_ONE_ROW if key in options]:
        tell(f"evocf: note: Plans do not use the file's {checks.listing(unused)}.")
    options.pop("row", None)
    if "group" in options and "data" in options:  # the data is read without its other columns
        options.setdefault("rows", options["data"])
    prepared = prepare(options, partial(_check, options))
    question = prepared.question | given(options, PLANS)
    tell(f"Searching for actions that take rows to {target_text(question['target'])} ...")
    code = _deliver(prepared.explainer.explain_group(prepared.rows, **question), options)
    prepared.tell_notes()
    return code


def report_plans(plans: Plans, source: Path, flags: Options) -> int:
    _check(flags, [source])
    return _deliver(plans, flags)


def _check(options: Options, inputs: Sequence[Path]) -> None:
    if not 0 <= options.get("coverage", 0) <= 1:
        raise ValueError(f"--coverage is a share from 0 to 1, not {options['coverage']:g}.")
    out = options.get("out", [])
    check_outputs(out, inputs, PLAN_SUFFIXES)
    if path := options.get("assignment"):
        if path.suffix.lower() != ".csv" or path.resolve() in (each.resolve() for each in out):
            raise ValueError(f"--assignment needs a .csv file of its own, not {str(path)!r}.")
        require_writable(path, inputs)


def _deliver(plans: Plans, options: Options) -> int:
    """A coverage that no plan reaches is "not found", and costs neither the files nor the picks."""
    rows, coverage = plans._contents.rows, options.get("coverage")
    groups = Groups(rows[group_columns(options, rows)])
    code, chosen = EXIT_CODES[plans.status], None
    if plans and (coverage is not None or "assignment" in options):
        try:
            chosen = plans.best(coverage)
        except ValueError as error:
            code = EXIT_CODES["not_found"]
            tell(f"evocf: {error}")
    try:
        picture = Picture(lambda figure: plans.plot(ax=figure.subplots()))
        formats = plans._formats(groups, heading_from(options), coverage)
        write_all(options.get("out", []), formats, picture)
        if chosen is not None and (path := options.get("assignment")):
            table = pd.concat([groups.table, chosen._offers()], axis=1)
            write_csv(path, table.reset_index(names=_label(rows), allow_duplicates=True))
            tell(f"Wrote {path}")
    finally:  # a full disk must not cost the answer
        print(plans._text(chosen, groups if "group" in options else None))
    return code


def _label(rows: pd.DataFrame) -> str | None:
    return "row" if rows.index.names == [None] else None
