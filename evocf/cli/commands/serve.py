"""The `serve` command: the live page, on the question that the options state."""

from dataclasses import replace
from pathlib import Path

from evocf.app import server
from evocf.app.page_setup import PageSetup
from evocf.cli.arguments import ADVICE, INPUT
from evocf.cli.config import with_config
from evocf.cli.models import LoadedCode, imported_from_here
from evocf.cli.preparation import prepare
from evocf.options.keys import Options, given
from evocf.options.search import METHODS, SEARCH, method_from

_WITHOUT_A_FLAG = (*METHODS, "features", "plausibility_sample")


def serve(flags: Options) -> int:
    server.require_extra()
    options = with_config(flags)
    prepared = prepare(options, lambda _: None)
    advice: Options = {key: options[key] for key in ("k", "margin", "reasons") if key in options}
    setup = prepared.explainer._page_setup(**prepared.question, method=method_from(options))
    unchanging = given(options, (*INPUT, *SEARCH, *ADVICE))
    unchanging |= {key: options[key] for key in _WITHOUT_A_FLAG if key in options}
    setup = replace(
        setup,
        rows=prepared.all_rows,
        row=prepared.rows if isinstance(row := options.get("row"), dict) else row,
        command=_command_for_any_folder(flags, prepared.models),
        options=unchanging,
        advice_method=method_from(options, advises=True),
        **advice,
    )
    prepared.tell_notes()
    return run_server(setup, flags)


def _command_for_any_folder(flags: Options, models: list[LoadedCode]) -> list[str]:
    """`evocf explain` with this code. The browser saves the TOML file wherever it likes."""
    words = ["evocf", "explain"]
    for source, loaded in zip(flags["model"], models, strict=True):
        words += ["--model", source if loaded.attribute else str(loaded.file.resolve())]
    if "trust" in flags:
        words += ["--trust", *flags["trust"]]
    if "rule" in flags:
        words += ["--rule", *flags["rule"]]
    return ["env", f"PYTHONPATH={Path.cwd()}", *words] if imported_from_here() else words


def run_server(setup: PageSetup, flags: Options) -> int:
    server.serve(setup, flags.get("port", 0), browser="no_browser" not in flags, block=True)
    return 0
