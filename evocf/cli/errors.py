"""Puts an error into one line, in the command line's own terms."""

import re
import traceback

from evocf.cli.models import LoadError
from evocf.question.model import Model
from evocf.question.question import Question

_HINT = "Add --traceback to see where."
_LONGEST = 600
# Where the user's code is called.
_CALLS = {
    **{
        call.__code__: "The model"
        for call in (Model.predict, Model.attempts, Model.outputs, Model.probabilities)
    },
    Question._obeys.__code__: "A rule",
}
# The library's errors advise a caller in Python.
_IN_FLAGS = {
    r"Target\.(highest|lowest)\(\)": r"--\1 alone",
    r"Target\.(highest|lowest)\((.+)\)": r"--\1 --label \2",
    r"Target\.(highest|lowest)": r"--\1",
    r"Target\.label\(name, at_least=p\)": "--label NAME --at-least P",
    r"Target\.between\(y, math\.inf\)": "--between Y inf",
    r"Target\.between\(-math\.inf, y\)": "--between -inf Y",
    r"Target\.label\(name\)|Target\.label": "--label",
    r"Target\.between\(at_least, 1\)": "--between P 1",
    r"Target\.between": "--between",
    r"Target\.value": "--value",
    r"(?<![^ ])at_least(=|(?= ))": "--at-least",
    r"Categorical\(levels, ordered=True\)": "categorical, with levels and ordered, in --config",
    r"\bEvolution\(\)": "--method evolution",
    r"\bfeatures=": "the features of --config",
    r"The model takes \d+ columns, and the data has \d+\.": r"\g<0> --drop leaves columns out.",
}
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""


def cause(error: BaseException) -> str:
    text = " ".join(str(error).split())
    text = text if len(text) <= _LONGEST else f"{text[:_LONGEST]} ..."
    text = " ".join([text, *getattr(error, "__notes__", [])])
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    is_ours = frames[-1].f_globals.get("__name__", "").startswith("evocf.")
    if isinstance(error, LoadError):
        return f"{text.rstrip('.')}. {_HINT}"
    if is_ours and isinstance(error, ValueError | TypeError | ImportError):
        for pattern, flag in _IN_FLAGS.items():
            text = _replaced(pattern, flag, text)
        return text
    culprit = next((_CALLS[frame.f_code] for frame in frames if frame.f_code in _CALLS), None)
    if isinstance(error, OSError) and not culprit:
        return text
    source = f"{culprit} raised " if culprit else ""
    return f"{source}{type(error).__name__}: {text.rstrip('.')}. {_HINT}"


def _replaced(pattern: str, flag: str, text: str) -> str:
    """Except within quotation marks, where the user's own names and values stand."""
    return re.sub(
        f"{pattern}|(?P<quoted>{_QUOTED})",
        lambda found: found["quoted"] or found.expand(flag),
        text,
    )
