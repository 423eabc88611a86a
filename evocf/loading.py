"""Opens whatever answer was saved."""

from collections.abc import Callable
from functools import partial

from evocf.advice import contents
from evocf.advice.advice import Advice
from evocf.answer import storage
from evocf.answer.result import Result
from evocf.audits import storage as audit_storage
from evocf.audits.audit import Audit
from evocf.files.atomic import PathLike
from evocf.files.documents import Format, Json, read_one_of
from evocf.plans import contents as plan_contents
from evocf.plans.plans import Plans

Answer = Result | Advice | Audit | Plans


def load(path: PathLike) -> Answer:
    """Read an answer that was saved as `.json`. It needs no model and runs no code."""
    kinds: list[tuple[Format, Callable[[Json], Answer]]] = [
        (storage.FORMAT, partial(storage.load_findings, Result)),
        (contents.FORMAT, partial(contents.load_contents, Advice)),
        (audit_storage.FORMAT, partial(audit_storage.load_audit, Audit)),
        (plan_contents.FORMAT, lambda stored: Plans(plan_contents.load_contents(stored))),
    ]
    return read_one_of(path, *kinds)
