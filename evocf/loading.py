"""Opens whatever answer was saved."""

import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from evocf.advice import data as advice_data
from evocf.advice.advice import Advice, AdviceList
from evocf.audits import storage as audit_storage
from evocf.audits.audit import Audit
from evocf.batches.folder import Folder, FolderStore
from evocf.files.documents import Format, Json, PathOrFile, read_one_of
from evocf.plans import contents as plan_contents
from evocf.plans.plans import Plans
from evocf.result import storage
from evocf.result.result import Result

Answer = Result | Advice | Audit | Plans


def load(path: PathOrFile) -> Answer | AdviceList:
    """Read an answer that was saved as JSON, by its path or open file, or a command's folder.

    It needs no model and runs no code. The folder of `evocf explain` gives an `Audit`, and that of
    `evocf advise` gives what `advise_many` does. Each answer is read when it is asked for. An
    unfinished folder gives the rows that are done, with a warning.
    """
    if not (isinstance(path, str | os.PathLike) and Path(path).is_dir()):
        return load_file(path)
    # Rows are read later, when the working directory may be another.
    store = folder_at(Path(path).absolute()).store()
    if store.unfinished:
        warnings.warn(store.unfinished, stacklevel=2)
    return batch_of(store)


def load_file(path: PathOrFile) -> Answer:
    kinds: list[tuple[Format, Callable[[Json], Answer]]] = [
        (storage.FORMAT, partial(storage.load_result, Result)),
        (advice_data.FORMAT, partial(advice_data.load_advice, Advice)),
        (audit_storage.FORMAT, partial(audit_storage.load_audit, Audit)),
        (plan_contents.FORMAT, lambda stored: Plans(plan_contents.load_contents(stored))),
    ]
    return read_one_of(path, *kinds)


def folder_at(path: Path) -> Folder[Result | Advice]:
    return Folder(path, _load_row)


def batch_of(store: FolderStore[Any]) -> Audit | AdviceList:
    kind = AdviceList if isinstance(store.first, Advice) else Audit
    return kind(store.rows(), store)


def _load_row(path: Path) -> Result | Advice:
    answer = load_file(path)
    if not isinstance(answer, Result | Advice):
        raise ValueError(f"{str(path)!r} is not the answer for one row.")
    return answer
