"""The `explain` and `advise` commands: from options to one answer, or a folder of them."""

from functools import partial

from evocf.advice.advice import LETTER_SUFFIXES
from evocf.answer.text.words import target_text
from evocf.cli.auditing import check_folder, run_audit
from evocf.cli.config import with_config
from evocf.cli.flags import AUDIT, GROUP
from evocf.cli.manifest import fingerprint
from evocf.cli.outputs import check_outputs, deliver, tell
from evocf.cli.preparation import prepare
from evocf.options.keys import Options
from evocf.options.search import method_from


def explain(flags: Options) -> int:
    options = with_config(flags)
    _check(options)
    advises, details = flags["command"] == "advise", options.get("details", False)
    method, out = method_from(options, advises), options.get("out", [])
    check = partial(check_outputs, suffixes=LETTER_SUFFIXES) if advises else check_outputs
    prepared = prepare(options, partial(check if "row" in options else check_folder, out))
    explainer = prepared.explainer
    question: Options = prepared.question | {"method": method}
    own = ("k", "margin") if advises else () if "row" in options else ("blockers",)
    question |= {key: options[key] for key in own if key in options}
    if "row" in options:
        target = target_text(question["target"])
        row = "the row" if isinstance(options["row"], dict) else f"row {options['row']}"
        tell(f"Searching for changes that take {row} to {target} ...")
        answer = (explainer.advise if advises else explainer.explain)(prepared.rows, **question)
        code = deliver(answer, out, details)
    else:
        code = run_audit(
            partial(explainer.advise_many if advises else explainer.explain_many, **question),
            prepared.rows,
            prepared.groups,
            fingerprint(options, prepared.models, prepared.rules),
            options,
        )
    prepared.tell_notes()
    return code


def _check(options: Options) -> None:
    if "row" not in options and "rows" not in options:
        raise ValueError("Give --row N to explain a row, or --rows FILE to audit a file of rows.")
    for key in (GROUP, *AUDIT):
        if "row" in options and key.name in options:
            raise ValueError(f"{key.flag} is for an audit: give --rows without --row.")
    if options.get("jobs") == 0:
        raise ValueError("--jobs must be 1 or more, or -1 for every core.")
