"""The `explain` and `advise` commands: from options to one answer, or a folder of them."""

from functools import partial

from evocf.cli.arguments import ADVICE, AUDIT, GROUP
from evocf.cli.auditing import check_folder, run_audit
from evocf.cli.config import with_config
from evocf.cli.letters import LetterWriter
from evocf.cli.outputs import check_outputs, deliver, tell
from evocf.cli.preparation import CommandInputs, prepare
from evocf.options.keys import Options, given
from evocf.options.search import method_from
from evocf.result.text.values import target_text


def explain(flags: Options) -> int:
    options = _options(flags)
    method, out = method_from(options), options.get("out", [])
    prepared = prepare(options, partial(check_outputs if "row" in options else check_folder, out))
    question: Options = prepared.question | {"method": method}
    if "row" in options:
        _announce(options, prepared)
        code = deliver(prepared.explainer.explain(prepared.rows, **question), out)
    else:
        blockers = options.get("blockers", True)
        explain_rows = partial(prepared.explainer.explain_many, blockers=blockers, **question)
        code = run_audit(explain_rows, prepared, options)
    prepared.tell_notes()
    return code


def advise(flags: Options) -> int:
    options = _options(flags)
    method, out = method_from(options, advises=True), options.get("out", [])
    writer = LetterWriter(options)
    check = writer.check_outputs if "row" in options else check_folder
    prepared = prepare(options, partial(check, out))
    question: Options = prepared.question | {"method": method} | given(options, ADVICE)
    if "row" in options:
        _announce(options, prepared)
        advice = prepared.explainer.advise(prepared.rows, **question)
        code = writer.deliver(advice, out, options["row"])
    else:
        advise_rows = partial(prepared.explainer.advise_many, **question)
        code = run_audit(advise_rows, prepared, options, writer)
    prepared.tell_notes()
    return code


def _announce(options: Options, prepared: CommandInputs) -> None:
    row = "the row" if isinstance(options["row"], dict) else f"row {options['row']}"
    tell(f"Searching for changes that take {row} to {target_text(prepared.question['target'])} ...")


def _options(flags: Options) -> Options:
    options = with_config(flags)
    if "row" not in options and "rows" not in options:
        raise ValueError("Give --row N to explain a row, or --rows FILE to audit a file of rows.")
    for key in (GROUP, *AUDIT):
        if "row" in options and key.name in options:
            raise ValueError(f"{key.flag} is for an audit: give --rows without --row.")
    if options.get("jobs") == 0:
        raise ValueError("--jobs must be 1 or more, or -1 for every core.")
    return options
