"""The `report` command: redraws a saved result, or the letter of saved advice."""

from evocf.answer.advice.advice import Advice
from evocf.answer.loading import load
from evocf.cli.options import Options
from evocf.cli.outputs import check_outputs, deliver
from evocf.cli.paths import require_file


def report(flags: Options) -> int:
    source = require_file(flags["result"])
    out = flags.get("out", [source.with_suffix(".html")])
    answer = load(source)
    check_outputs(out, [source], isinstance(answer, Advice))
    return deliver(answer, out, flags.get("details", False))
