"""From options to an explainer, its rows and its question, for every command that searches."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evocf.cli import asking
from evocf.cli.models import Loaded, load_model
from evocf.cli.options import Options
from evocf.cli.outputs import tell
from evocf.cli.paths import require_file
from evocf.cli.reading.inputs import Inputs
from evocf.cli.reading.names import Names
from evocf.explainer import Explainer
from evocf.question.frames.tables import row_cells
from evocf.question.schema import Schema


@dataclass(frozen=True, eq=False)
class Prepared:
    """`all_rows` are those of `--rows` or else the data's. So are `rows`, unless `row` names one.

    `question` holds the keywords that all verbs take, and `notes` what the files left in doubt.
    """

    explainer: Explainer
    all_rows: pd.DataFrame
    rows: pd.DataFrame
    groups: Any
    question: dict[str, Any]
    models: list[Loaded]
    notes: list[str]

    def tell_notes(self) -> None:
        """For the end of a command, where neither the answer nor a progress bar buries them."""
        for note in self.notes:
            tell(f"evocf: note: {note}")


def prepare(options: Options, check_outputs: Callable[[list[Path]], None]) -> Prepared:
    """`check_outputs` gets the input files before any is read, so that a typo wastes no work."""
    asking.check_target(options)
    has_rows = "rows" in options or isinstance(options.get("row"), dict)
    if "data" not in options and not ("features" in options and has_rows):
        raise ValueError("Give --data FILE, or --rows FILE with features declared in --config.")
    loaded = [load_model(source, options.get("trust", [])) for source in options["model"]]
    inputs = [v for key, v in options.items() if isinstance(v, Path) and key != "assignment"]
    check_outputs(inputs + [each.file for each in loaded])

    models = [each.model for each in loaded]
    files = Inputs(options, models)
    with warnings.catch_warnings(record=True, action="default", category=UserWarning) as caught:
        explainer, data = _explainer(options, models, files)
    for warning in caught:
        tell(f"evocf: note: {warning.message}")
    schema = explainer.schema
    all_rows, groups = files.rows(schema) if "rows" in options else (data, None)
    rows = _row(all_rows, options, schema) if "row" in options else all_rows
    question = {
        "target": asking.target_of(options, models[0], rows, schema),
        "constraints": asking.constraints_of(options, schema),
        "seed": options.get("seed", 0),
    }
    return Prepared(explainer, all_rows, rows, groups, question, loaded, files.notes)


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


def _row(rows: pd.DataFrame, options: Options, schema: Schema) -> pd.DataFrame:
    if isinstance(stated := options["row"], dict):
        names = Names(schema.dtypes)
        cells = {names.find("[row]", name): cell for name, cell in stated.items()}
        return pd.DataFrame(row_cells(cells, schema))
    if not 0 <= (position := options["row"]) < len(rows):
        raise ValueError(
            f"--row is {position}, but the rows of {options.get('rows') or options['data']} "
            f"count from 0 to {len(rows) - 1}."
        )
    return rows.iloc[[position]]
