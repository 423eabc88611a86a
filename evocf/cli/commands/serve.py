"""The `serve` command: the live page, on the question that the options state."""

from dataclasses import replace

from evocf.app import server
from evocf.app.study import Study
from evocf.cli import asking
from evocf.cli.config import with_config
from evocf.cli.options import ADVICE, INPUT, METHODS, SEARCH, Options, given
from evocf.cli.preparation import prepare

_WITHOUT_A_FLAG = (*METHODS, "features", "plausibility_sample")


def serve(flags: Options) -> int:
    server.require_extra()
    options = with_config(flags)
    prepared = prepare(options, lambda _: None)
    advice: Options = {key: options[key] for key in ("k", "margin") if key in options}
    study = prepared.explainer._study(**prepared.question, method=asking.method_of(options))
    unchanging = given(options, (*INPUT, *SEARCH, *ADVICE))
    unchanging |= {key: options[key] for key in _WITHOUT_A_FLAG if key in options}
    study = replace(
        study,
        rows=prepared.all_rows,
        row=prepared.rows if isinstance(row := options.get("row"), dict) else row,
        model_flags=[
            word
            for key in ("model", "trust")
            for each in flags.get(key, ())
            for word in (f"--{key}", each)
        ],
        options=unchanging,
        advice_method=asking.method_of(options, advises=True),
        **advice,
    )
    prepared.tell_notes()
    return run_server(study, flags)


def run_server(study: Study, flags: Options) -> int:
    server.serve(study, flags.get("port", 0), browser="no_browser" not in flags, block=True)
    return 0
