"""Explains a file of rows into a folder, block by block, and resumes where a run stopped."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import joblib
import pandas as pd
from tqdm import tqdm

from evocf.audits.comparison import Terms
from evocf.batches.groups import Groups
from evocf.batches.running import GROUP_SIZE
from evocf.cli import handouts
from evocf.cli.folder import GROUPING, MANIFEST, Answer, Grouping, claim, results
from evocf.cli.outputs import EXIT_CODES, tell
from evocf.cli.paths import require_writable
from evocf.files.text import printable
from evocf.options.keys import Options
from evocf.options.spellings import Spellings

# An interruption loses one block at most. Workers need a few groups each to stay busy.
_GROUPS_PER_WORKER = 3


def check_folder(out: Sequence[Path], inputs: Sequence[Path]) -> None:
    if len(out) != 1 or (out[0].suffix.lower() in (".html", ".json", ".csv", ".png", ".txt")):
        raise ValueError("An audit needs one folder as --out. For a single row, add --row N.")
    (folder,) = out
    require_writable(folder, folder=True)
    if (folder / MANIFEST).exists():
        for name in (*handouts.NAMES, GROUPING):
            require_writable(folder / name, inputs)
    elif any(not path.name.startswith(".") for path in folder.glob("*")):
        raise ValueError(f"{str(folder)!r} holds other files. Give a new or empty folder as --out.")


def run_audit(
    explain_rows: Callable[..., Sequence[Answer]],
    rows: pd.DataFrame,
    groups: pd.DataFrame | None,
    question: dict[str, str],
    options: Options,
) -> int:
    """Write every row's result and the report, or its advice and letter, and the summaries.

    Gives the worst row's exit code.
    """
    (folder,), jobs = options["out"], options.get("jobs", 1)
    grouped = Groups(rows.iloc[:, :0] if groups is None else groups)
    terms = terms_of(options, grouped)
    explain_rows(rows[:0])  # a fault of the question must not claim the folder
    workers = joblib.effective_n_jobs(jobs)
    size = GROUP_SIZE * (1 if workers == 1 else workers * _GROUPS_PER_WORKER)
    with claim(folder, question):
        Grouping(grouped.table, terms.reference, terms.budget).save(folder)
        answers = results(folder, partial(explain_rows, n_jobs=jobs), rows, size)
        progress = tqdm(answers, total=len(rows), unit="row")
        details = options.get("details", False)
        summary = handouts.write_handouts(folder, progress, grouped, terms, details)
    tell(f"Wrote {folder}")
    if (folder / handouts.REPORT).exists():
        tell(f"The findings are in {folder / handouts.REPORT}")
    return conclude(summary.lines)


def terms_of(options: Options, groups: Groups) -> Terms:
    """`--reference` has a value for each column of `--group`; an empty one is the missing value."""
    if (texts := options.get("reference")) is None:
        return Terms(budget=options.get("budget"))
    if len(texts) != groups.table.columns.size:
        raise ValueError(
            "--reference takes one value for each column of --group: "
            f"{groups.table.columns.size}, not {len(texts)}."
        )
    reference = [
        Spellings(cells.dropna().unique().tolist()).find(
            "--reference", text, f"a value of {name!r}"
        )
        if text != ""
        else None
        for text, (name, cells) in zip(texts, groups.table.items(), strict=True)
    ]
    groups.find("--reference", reference)
    return Terms(reference, options.get("budget"))


def conclude(lines: pd.DataFrame) -> int:
    """Print how the rows ended, and give the worst one's exit code."""
    if proofs := Counter(lines["status"][lines["proven"]]):
        tell(f"Proven: {proofs['found']:,} nearest, {proofs['not_found']:,} impossible.")
    print(_verdict(lines))
    return max(EXIT_CODES[status] for status in {"found", *lines["status"]})


def _verdict(lines: pd.DataFrame) -> str:
    counts = Counter(lines["status"])
    parts = [f"{counts[s]:,} {s.replace('_', ' ')}" for s in EXIT_CODES if s in counts]
    verdict = f"{len(lines):,} row{'s' * (len(lines) != 1)}: {', '.join(parts)}."
    if len(errors := lines["error"].dropna()):
        row = errors.index[0]
        verdict += f"\nThe first to fail was row {row}: {printable(errors.iloc[0])}"
        verdict += f"\nTo see where, explain it alone with --row {row} --traceback."
    return verdict
