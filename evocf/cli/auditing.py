"""Answers a file of rows into a folder, and adds what people read: tables, a report or letters."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import joblib
import pandas as pd
from tqdm import tqdm

from evocf.advice.advice import Advice
from evocf.audits.audit import Audit
from evocf.audits.comparison import ComparisonSettings
from evocf.audits.options import ReportOptions
from evocf.batches.folder import GROUPING, MANIFEST, SUMMARY, Grouping
from evocf.batches.groups import Groups
from evocf.batches.running import GROUP_SIZE
from evocf.batches.summary import BREAKS_CONSTRAINT, Summary, outcome_text, readable
from evocf.cli.letters import LetterWriter
from evocf.cli.manifest import fingerprint
from evocf.cli.outputs import EXIT_CODES, heading_from, tell
from evocf.cli.paths import require_writable
from evocf.cli.preparation import CommandInputs
from evocf.cli.resuming import check_resumable
from evocf.files.text import printable, write_csv
from evocf.files.writers import WRITERS, Picture, save_as, write_picture
from evocf.loading import batch_of, folder_at
from evocf.options.keys import Options
from evocf.options.typed import Spellings
from evocf.result.result import Result
from evocf.result.text.sentences import counted

GROUPS, PICTURE, REPORT, LETTERS = "groups.csv", "groups.png", "report.html", "letters"
# An interruption loses one block at most. Workers need a few groups each to stay busy.
_GROUPS_PER_WORKER = 3
_VERDICT_ORDER = ("found", "already_met", BREAKS_CONSTRAINT, "not_found", "failed")


def check_folder(out: Sequence[Path], inputs: Sequence[Path]) -> None:
    if len(out) != 1 or (out[0].suffix.lower() in WRITERS and not out[0].is_dir()):
        raise ValueError("An audit needs one folder as --out. For a single row, add --row N.")
    (folder,) = out
    require_writable(folder, folder=True)
    if (folder / MANIFEST).exists():
        for name in (SUMMARY, GROUPS, PICTURE, REPORT, GROUPING):
            require_writable(folder / name, inputs)
    elif any(not path.name.startswith(".") for path in folder.glob("*")):
        raise ValueError(f"{str(folder)!r} holds other files. Give a new or empty folder as --out.")


def run_audit(
    explain_rows: Callable[..., Sequence[Result | Advice]],
    prepared: CommandInputs,
    options: Options,
    writer: LetterWriter | None = None,
) -> int:
    """Write every row's result and the report or, with a `writer`, its advice and letter.

    Either way the folder gets the summaries. Gives the worst row's exit code.
    """
    rows, question = prepared.rows, fingerprint(options, prepared.models, prepared.rules)
    (path,), jobs = options["out"], options.get("jobs", 1)
    groups = Groups(rows.iloc[:, :0] if prepared.groups is None else prepared.groups)
    settings = comparison_settings(options, groups)
    # Without rows, this only checks the question. A faulty one must not claim the folder.
    explain_rows(rows[:0])
    workers = joblib.effective_n_jobs(jobs)
    size = GROUP_SIZE * (1 if workers == 1 else workers * _GROUPS_PER_WORKER)
    folder = folder_at(path)
    check = partial(check_resumable, folder, question, prepared.explainer)
    heading = heading_from(options)
    about = {name: str(text) for name, text in (heading.about or {}).items()}
    grouping = Grouping(groups.table, settings.reference, settings.budget, heading.title, about)
    with _resumable(), folder.claim(question, grouping, check):
        done = folder.fill(partial(explain_rows, n_jobs=jobs), rows, size)
        for row in tqdm(done, total=len(rows), unit="row"):
            if writer and isinstance(advice := folder.row_files.load(row), Advice):
                writer.file_away(advice, path / LETTERS / f"{row:06}", row)
        batch = batch_of(folder.store())
        groups = Groups(batch._rows[groups.table.columns])
        _write_tables(path, batch._summary, groups, writer.table() if writer else pd.DataFrame())
        # The cost of advice includes its margin, so it is no measure of recourse.
        if isinstance(batch, Audit):
            save_as(path / REPORT, batch._formats(groups, settings, ReportOptions(heading)))
    tell(f"Wrote {path}")
    if writer:
        writer.tell_notes()
    else:
        tell(f"The findings are in {path / REPORT}")
    return conclude(batch._summary.lines)


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interruption:
        interruption.add_note("Finished rows are kept. Repeat the command to resume.")
        raise


def _write_tables(path: Path, summary: Summary, groups: Groups, letters: pd.DataFrame) -> None:
    write_csv(path / SUMMARY, readable(summary.by_row()).join(letters).reset_index(names="row"))
    if groups.table.columns.size:
        from evocf.batches.plot import plot_groups  # it loads matplotlib

        table = readable(summary.by_group(groups))
        write_csv(path / GROUPS, table.reset_index(allow_duplicates=True))
        inches = 12, min(12, 3 + 0.45 * len(table))
        write_picture(path / PICTURE, Picture(partial(plot_groups, summary, groups), inches))
    else:  # an earlier run's groups would pass for this one's
        for name in (GROUPS, PICTURE):
            (path / name).unlink(missing_ok=True)


def comparison_settings(options: Options, groups: Groups) -> ComparisonSettings:
    """`--reference` has a value for each column of `--group`; an empty one is the missing value."""
    if (texts := options.get("reference")) is None:
        return ComparisonSettings(budget=options.get("budget"))
    if len(texts) != groups.table.columns.size:
        raise ValueError(
            "--reference takes one value for each column of --group: "
            f"{groups.table.columns.size}, not {len(texts)}."
        )
    reference = []
    for text, (name, cells) in zip(texts, groups.table.items(), strict=True):
        values, what = Spellings(cells.dropna().unique().tolist()), f"a value of {name!r}"
        reference.append(None if text == "" else values.find("--reference", text, what))
    groups.find("--reference", reference)
    return ComparisonSettings(reference, options.get("budget"))


def conclude(lines: pd.DataFrame) -> int:
    """Print how the rows ended, and give the worst one's exit code."""
    if len(notes := lines["notes"][lines["notes"].map(bool)]):
        tell(
            f"evocf: note: summary.csv has notes on {counted(len(notes), 'row')}. The first is on "
            f"row {notes.index[0]}: {notes.iloc[0][0]}"
        )
    proofs = Counter(lines["outcome"][lines["proven"]])
    if proofs["found"] or proofs["not_found"]:
        tell(f"Proven: {proofs['found']:,} nearest, {proofs['not_found']:,} impossible.")
    print(_verdict(lines))
    return max(EXIT_CODES[status] for status in {"found", *lines["status"]})


def _verdict(lines: pd.DataFrame) -> str:
    counts = Counter(lines["outcome"])
    parts = [f"{counts[each]:,} {outcome_text(each)}" for each in _VERDICT_ORDER if each in counts]
    verdict = f"{len(lines):,} row{'s' * (len(lines) != 1)}: {', '.join(parts)}."
    if len(errors := lines["error"].dropna()):
        row = errors.index[0]
        verdict += f"\nThe first to fail was row {row}: {printable(errors.iloc[0])}"
        verdict += f"\nTo see where, explain it alone with --row {row} --traceback."
    return verdict
