"""The `report` command: redraws a saved answer, or reports on an audit, without the model."""

from evocf.answer.advice.advice import Advice
from evocf.answer.audit import Audit
from evocf.answer.loading import load
from evocf.cli.commands.report_audit import report_audit, report_folder
from evocf.cli.options import Options
from evocf.cli.outputs import check_outputs, deliver
from evocf.cli.paths import require_file

_FOR_AUDITS = ("group", "reference", "budget", "rows")


def report(flags: Options) -> int:
    source = flags["result"]
    if source.is_dir():
        return report_folder(source, flags)
    answer, out = load(require_file(source)), flags.get("out", [source.with_suffix(".html")])
    if isinstance(answer, Audit):
        return report_audit(answer, source, out, flags)
    if given := [name for name in _FOR_AUDITS if name in flags]:
        raise ValueError(f"--{given[0]} is for an audit, and {str(source)!r} holds none.")
    check_outputs(out, [source], isinstance(answer, Advice))
    return deliver(answer, out, flags.get("details", False))
