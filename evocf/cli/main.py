"""Runs a command, and turns how it ended into an exit code and at most one line of error."""

import io
import re
import sys
import traceback
from collections.abc import Sequence

from evocf.cli.arguments import parse
from evocf.cli.commands.demo import demo
from evocf.cli.commands.explain import advise, explain
from evocf.cli.commands.plan import plan
from evocf.cli.commands.relations import list_relations
from evocf.cli.commands.report import report
from evocf.cli.commands.serve import serve
from evocf.cli.models import LoadError
from evocf.cli.outputs import EXIT_CODES, tell
from evocf.models.model import Model
from evocf.problem.question import Question

_COMMANDS = {
    "demo": demo,
    "explain": explain,
    "advise": advise,
    "plan": plan,
    "serve": serve,
    "report": report,
}
_INTERRUPTED = 130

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
    r"\bExplainer\.relations\b": "the table of --list-relations",
    r"\bfeatures=": "the features of --config",
    r"The model takes \d+ columns, and the data has \d+\.": r"\g<0> --drop leaves columns out.",
}
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Give 0 for found or already met, 1 for not found, and 2 for bad input or any error."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may hold what the terminal's code lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        flags = parse(sys.argv[1:] if arguments is None else arguments)
    except ValueError as error:
        return _fail(error, in_full=False)
    try:
        command = list_relations if "list_relations" in flags else _COMMANDS[flags["command"]]
        return command(flags)
    except KeyboardInterrupt as interruption:
        tell(" ".join(["evocf: interrupted.", *getattr(interruption, "__notes__", [])]))
        return _INTERRUPTED
    # Left alone, either would end Python with 1, which here means "not found".
    except (Exception, SystemExit) as error:
        return _fail(error, in_full="traceback" in flags)


def _fail(error: BaseException, *, in_full: bool) -> int:
    if in_full:
        for line in "".join(traceback.format_exception(error)).rstrip().split("\n"):
            tell(line)
    tell(f"evocf: error: {cause(error)}")
    return EXIT_CODES["failed"]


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
