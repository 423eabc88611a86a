"""The `serve` command: the live page, on the question that the options state."""

from dataclasses import replace

from evocf.app import server
from evocf.app.page_setup import PageSetup
from evocf.cli.config import with_config
from evocf.cli.flags import ADVICE, INPUT
from evocf.cli.preparation import prepare
from evocf.options.keys import Options, given
from evocf.options.search import METHODS, SEARCH, method_from

_WITHOUT_A_FLAG = (*METHODS, "features", "plausibility_sample")


def serve(flags: Options) -> int:
    server.require_extra()
    options = with_config(flags)
    prepared = prepare(options, lambda _: None)
    advice: Options = {key: options[key] for key in ("k", "margin") if key in options}
    setup = prepared.explainer._page_setup(**prepared.question, method=method_from(options))
    unchanging = given(options, (*INPUT, *SEARCH, *ADVICE))
    unchanging |= {key: options[key] for key in _WITHOUT_A_FLAG if key in options}
    setup = replace(
        setup,
        rows=prepared.all_rows,
        row=prepared.rows if isinstance(row := options.get("row"), dict) else row,
        model_flags=[
            word
            for key in ("model", "trust")
            for each in flags.get(key, ())
            for word in (f"--{key}", each)
        ],
        options=unchanging,
        advice_method=method_from(options, advises=True),
        **advice,
    )
    prepared.tell_notes()
    return run_server(setup, flags)


def run_server(setup: PageSetup, flags: Options) -> int:
    server.serve(setup, flags.get("port", 0), browser="no_browser" not in flags, block=True)
    return 0
