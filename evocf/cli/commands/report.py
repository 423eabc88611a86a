"""The `report` command: redraws a saved result."""

from evocf.answer.result import load
from evocf.cli.options import Options
from evocf.cli.outputs import check_outputs, deliver
from evocf.cli.paths import require_file


def report(flags: Options) -> int:
    source = require_file(flags["result"])
    out = flags.get("out", [source.with_suffix(".html")])
    check_outputs(out, [source])
    return deliver(load(source), out)
