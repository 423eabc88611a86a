"""Explains a file of rows into a folder, block by block, and resumes where a run stopped."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import joblib
import pandas as pd
from tqdm import tqdm

from evocf.answer.advice.advice import Advice
from evocf.answer.audit import summarise, summarise_groups
from evocf.answer.folder import MANIFEST, Answer, claim, results
from evocf.batches import GROUP_SIZE
from evocf.cli.letters import Letters
from evocf.cli.outputs import EXIT_CODES, save_picture, tell
from evocf.cli.paths import require_writable
from evocf.files.text import printable, write_csv
from evocf.question.dtypes import Column
from evocf.question.schema import Schema

_SUMMARY, _GROUPS, _PICTURE = "summary.csv", "groups.csv", "groups.png"
# An interruption loses one block at most. Workers need a few groups each to stay busy.
_GROUPS_PER_WORKER = 3


def check_folder(out: Sequence[Path], inputs: Sequence[Path]) -> None:
    if len(out) != 1 or (out[0].suffix.lower() in (".html", ".json", ".csv", ".png", ".txt")):
        raise ValueError("An audit needs one folder as --out. For a single row, add --row N.")
    (folder,) = out
    require_writable(folder, folder=True)
    if (folder / MANIFEST).exists():
        for name in (_SUMMARY, _GROUPS, _PICTURE):
            require_writable(folder / name, inputs)
    elif any(not path.name.startswith(".") for path in folder.glob("*")):
        raise ValueError(f"{str(folder)!r} holds other files. Give a new or empty folder as --out.")


def run_audit(
    explain_rows: Callable[..., Sequence[Answer]],
    rows: pd.DataFrame,
    groups: "Column | None",
    folder: Path,
    question: dict[str, str],
    jobs: int,
    *,
    schema: Schema,
    outcome: str | None,
    details: bool,
) -> int:
    """Write every row's result, or its advice and letter, and the summaries.

    Gives the worst row's exit code.
    """
    explain_rows(rows[:0])  # a fault of the question must not claim the folder
    workers = joblib.effective_n_jobs(jobs)
    size = GROUP_SIZE * (1 if workers == 1 else workers * _GROUPS_PER_WORKER)
    with claim(folder, question):
        answers = results(folder, partial(explain_rows, n_jobs=jobs), rows, size)
        letters = Letters(folder, details)
        found = (letters.write(each) if isinstance(each, Advice) else each for each in answers)
        lines = summarise(tqdm(found, total=len(rows), unit="row"))
        table = lines.join(pd.DataFrame(letters.lines)).rename_axis("row")
        write_csv(folder / _SUMMARY, _readable(table))
        if groups is not None:
            _write_groups(lines, groups, folder, schema, outcome)
    tell(f"Wrote {folder}")
    if proofs := Counter(lines["status"][lines["proven"]]):
        tell(f"Proven: {proofs['found']:,} nearest, {proofs['not_found']:,} impossible.")
    print(_verdict(lines))
    return max(EXIT_CODES[status] for status in lines["status"].unique())


def _write_groups(
    lines: pd.DataFrame, groups: Column, folder: Path, schema: Schema, outcome: str | None
) -> None:
    from evocf.answer.audit_plot import plot_audit  # it loads matplotlib

    table = summarise_groups(lines, groups)
    write_csv(folder / _GROUPS, _readable(table))
    inches = 12, min(12, 3 + 0.45 * len(table))
    draw = partial(plot_audit, lines, groups, table, schema=schema, outcome=outcome)
    save_picture(draw, folder / _PICTURE, inches)


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    features = [", ".join(map(str, names)) for names in table["features"]]
    return table.assign(features=features).reset_index(allow_duplicates=True)


def _verdict(lines: pd.DataFrame) -> str:
    counts = Counter(lines["status"])
    parts = [f"{counts[s]:,} {s.replace('_', ' ')}" for s in EXIT_CODES if s in counts]
    verdict = f"{len(lines):,} row{'s' * (len(lines) != 1)}: {', '.join(parts)}."
    if len(errors := lines["error"].dropna()):
        row = errors.index[0]
        verdict += f"\nThe first to fail was row {row}: {printable(errors.iloc[0])}"
        verdict += f"\nTo see where, explain it alone with --row {row} --traceback."
    return verdict
