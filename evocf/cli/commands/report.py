"""The `report` command: redraws a saved answer, or reports on an audit, without the model."""

from pathlib import Path

from evocf.advice.advice import Advice
from evocf.audits.audit import Audit
from evocf.cli.commands.plan import report_plans
from evocf.cli.commands.report_audit import report_audit, report_folder
from evocf.cli.letters import LetterWriter
from evocf.cli.outputs import check_outputs, deliver
from evocf.cli.paths import require_file
from evocf.loading import load_file
from evocf.options.keys import Options
from evocf.plans.plans import Plans

# The flags that only some answers take.
_OWN_FLAGS = {
    "an audit": (
        "group",
        "reference",
        "budget",
        "rows",
        "strata",
        "cut",
        "plans",
        "title",
        "about",
    ),
    "plans": ("group", "coverage", "assignment", "title", "about"),
    "advice": ("template",),
}


def report(flags: Options) -> int:
    source = flags["result"]
    if source.is_dir():
        _check_flags(flags, "an audit")
        return report_folder(source, flags)
    answer, out = load_file(require_file(source)), flags.get("out", [source.with_suffix(".html")])
    if isinstance(answer, Audit):
        _check_flags(flags, "an audit")
        return report_audit(answer, source, out, flags)
    if isinstance(answer, Plans):
        _check_flags(flags, "plans")
        return report_plans(answer, source, flags)
    if isinstance(answer, Advice):
        _check_flags(flags, "advice")
        writer = LetterWriter(flags)
        writer.check_outputs(out, [value for value in flags.values() if isinstance(value, Path)])
        return writer.deliver(answer, out)
    _check_flags(flags)
    check_outputs(out, [source])
    return deliver(answer, out)


def _check_flags(flags: Options, kind: str = "") -> None:
    for other, names in _OWN_FLAGS.items():
        if given := [n for n in names if n in flags and n not in _OWN_FLAGS.get(kind, ())]:
            source = str(flags["result"])
            raise ValueError(f"--{given[0]} is for {other}, and {source!r} holds none.")
