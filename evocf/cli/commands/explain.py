"""The `explain` and `advise` commands: from options to one answer, or a folder of them."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from evocf.answer.text.words import target_text
from evocf.cli import asking
from evocf.cli.auditing import check_folder, run_audit
from evocf.cli.config import with_config
from evocf.cli.manifest import fingerprint
from evocf.cli.models import load_model
from evocf.cli.options import Options
from evocf.cli.outputs import check_outputs, deliver, tell
from evocf.cli.paths import require_file
from evocf.cli.reading.inputs import Inputs
from evocf.cli.reading.names import Names
from evocf.explainer import Explainer
from evocf.question.schema import Schema


def explain(flags: Options) -> int:
    options = with_config(flags)
    _check(options)
    advises, details = flags["command"] == "advise", options.get("details", False)
    method = asking.method_of(options, advises)
    loaded = [load_model(source, options.get("trust", [])) for source in options["model"]]
    inputs = [value for value in options.values() if isinstance(value, Path)]
    inputs += [each.file for each in loaded]
    out = options.get("out", [])
    (partial(check_outputs, advice=advises) if "row" in options else check_folder)(out, inputs)

    models = [each.model for each in loaded]
    files = Inputs(options, models)
    with warnings.catch_warnings(record=True, action="default", category=UserWarning) as caught:
        explainer, data = _explainer(options, models, files)
    for warning in caught:
        tell(f"evocf: note: {warning.message}")
    schema = explainer.schema
    rows, groups = files.rows(schema) if "rows" in options else (data, None)
    rows = _row(rows, options) if "row" in options else rows
    target = asking.target_of(options, models[0], rows, schema)
    question: dict[str, Any] = {
        "target": target,
        "constraints": asking.constraints_of(options, schema),
        "method": method,
        "seed": options.get("seed", 0),
    }
    question |= {key: options[key] for key in ("k", "margin") if advises and key in options}
    if "row" in options:
        tell(f"Searching for changes that take row {options['row']} to {target_text(target)} ...")
        answer = (explainer.advise if advises else explainer.explain)(rows, **question)
        code = deliver(answer, out, details)
    else:
        code = run_audit(
            partial(explainer.advise_many if advises else explainer.explain_many, **question),
            rows,
            groups,
            out[0],
            fingerprint(options, loaded),
            options.get("jobs", 1),
            details,
        )
    for note in files.notes:  # last, where neither the answer nor a progress bar buries them
        tell(f"evocf: note: {note}")
    return code


def _check(options: Options) -> None:
    asking.check_target(options)
    if "data" not in options and not {"features", "rows"} <= options.keys():
        raise ValueError("Give --data FILE, or --rows FILE with features declared in --config.")
    if "row" not in options and "rows" not in options:
        raise ValueError("Give --row N to explain a row, or --rows FILE to audit a file of rows.")
    if "row" in options and "group" in options:
        raise ValueError("--group is for an audit: give --rows without --row.")
    if options.get("jobs") == 0:
        raise ValueError("--jobs must be 1 or more, or -1 for every core.")


def _explainer(
    options: Options, models: list[Any], files: Inputs
) -> tuple[Explainer, pd.DataFrame]:
    """The explainer and its data, which is empty if features are only declared."""
    features = options.get("features", {})
    if isinstance(features, Path):
        features = Schema.load(require_file(features))
    settings: Options = {
        key: options[key] for key in ("distance", "plausibility_sample") if key in options
    }
    if "data" not in options:
        if "causes" in options:
            raise ValueError("[causes] needs --data, to fit its equations to.")
        return Explainer(models, features=features, **settings), pd.DataFrame()
    declared = features.features if isinstance(features, Schema) else features
    data = files.data(declared)
    declared = Names(data).rekey(declared)
    if "causes" in options:
        settings["causes"] = asking.causes_of(options, Names([*data, *declared]))
    return Explainer(models, data, features=declared, **settings), data


def _row(rows: pd.DataFrame, options: Options) -> pd.DataFrame:
    if not 0 <= (position := options["row"]) < len(rows):
        raise ValueError(
            f"--row is {position}, but the rows of {options.get('rows') or options['data']} "
            f"count from 0 to {len(rows) - 1}."
        )
    return rows.iloc[[position]]
