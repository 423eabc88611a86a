"""Explains a file of rows into a folder, block by block, and resumes where a run stopped."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import joblib
import pandas as pd
from tqdm import tqdm

from evocf.answer import handouts
from evocf.answer.folder import MANIFEST, Answer, claim, results
from evocf.batches import GROUP_SIZE
from evocf.cli.outputs import EXIT_CODES, tell
from evocf.cli.paths import require_writable
from evocf.files.text import printable
from evocf.question.frames.dtypes import Column

# An interruption loses one block at most. Workers need a few groups each to stay busy.
_GROUPS_PER_WORKER = 3


def check_folder(out: Sequence[Path], inputs: Sequence[Path]) -> None:
    if len(out) != 1 or (out[0].suffix.lower() in (".html", ".json", ".csv", ".png", ".txt")):
        raise ValueError("An audit needs one folder as --out. For a single row, add --row N.")
    (folder,) = out
    require_writable(folder, folder=True)
    if (folder / MANIFEST).exists():
        for name in handouts.NAMES:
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
        progress = tqdm(answers, total=len(rows), unit="row")
        lines = handouts.write_handouts(folder, progress, groups, details)
    tell(f"Wrote {folder}")
    if proofs := Counter(lines["status"][lines["proven"]]):
        tell(f"Proven: {proofs['found']:,} nearest, {proofs['not_found']:,} impossible.")
    print(_verdict(lines))
    return max(EXIT_CODES[status] for status in lines["status"].unique())


def _verdict(lines: pd.DataFrame) -> str:
    counts = Counter(lines["status"])
    parts = [f"{counts[s]:,} {s.replace('_', ' ')}" for s in EXIT_CODES if s in counts]
    verdict = f"{len(lines):,} row{'s' * (len(lines) != 1)}: {', '.join(parts)}."
    if len(errors := lines["error"].dropna()):
        row = errors.index[0]
        verdict += f"\nThe first to fail was row {row}: {printable(errors.iloc[0])}"
        verdict += f"\nTo see where, explain it alone with --row {row} --traceback."
    return verdict
