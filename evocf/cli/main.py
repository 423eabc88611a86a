"""Runs a command, and turns how it ended into an exit code."""

import io
import sys
import traceback
from collections.abc import Sequence

from evocf.cli.arguments import parse
from evocf.cli.commands.demo import demo
from evocf.cli.commands.explain import advise, explain
from evocf.cli.commands.plan import plan
from evocf.cli.commands.report import report
from evocf.cli.commands.serve import serve
from evocf.cli.errors import cause
from evocf.cli.outputs import EXIT_CODES, tell

_COMMANDS = {
    "demo": demo,
    "explain": explain,
    "advise": advise,
    "plan": plan,
    "serve": serve,
    "report": report,
}
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Give 0 for found or already met, 1 for not found, and 2 for bad input or any error."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may hold what the terminal's code lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        flags = parse(sys.argv[1:] if arguments is None else arguments)
    except ValueError as error:
        return _fail(error, in_full=False)
    try:
        return _COMMANDS[flags["command"]](flags)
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
