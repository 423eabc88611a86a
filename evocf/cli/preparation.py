"""From options to an explainer, its rows and its question, for every command that searches."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from evocf import checks
from evocf.cli.models import LoadedCode, load_model, load_rule
from evocf.cli.outputs import tell
from evocf.cli.paths import require_file
from evocf.cli.reading.inputs import InputFiles
from evocf.data.encoding import Decoder
from evocf.data.tables import row_cells
from evocf.explainer import Explainer
from evocf.models.model import Model
from evocf.options import typed
from evocf.options.constraints import constraints_from
from evocf.options.keys import Options
from evocf.options.targets import kind_in, target_from
from evocf.options.typed import Spellings
from evocf.spec.causes import Causes
from evocf.spec.schema import Layout, Schema

_ROWS_TRIED = 20  # for one on which a function gives an output


@dataclass(frozen=True, eq=False)
class CommandInputs:
    """What a command works on.

    Attributes
    ----------
    all_rows
        Those of `--rows`, or else the data's.
    rows
        Those to answer for: the one that `--row` names, or else all.
    groups
        The columns of `--group`, or None.
    question
        The keywords that all verbs take.
    notes
        What was unclear in the files.
    """

    explainer: Explainer
    all_rows: pd.DataFrame
    rows: pd.DataFrame
    groups: Any
    question: dict[str, Any]
    models: list[LoadedCode]
    rules: list[LoadedCode]
    notes: list[str]

    def tell_notes(self) -> None:
        """For the end of a command, where neither the answer nor a progress bar buries them."""
        for note in self.notes:
            tell(f"evocf: note: {note}")


def prepare(options: Options, check_outputs: Callable[[list[Path]], None]) -> CommandInputs:
    """`check_outputs` gets the input files before any is read, so that a typo wastes no work."""
    kind_in(options)  # refuses a missing target before the slow work
    has_rows = "rows" in options or isinstance(options.get("row"), dict)
    if "data" not in options and not ("features" in options and has_rows):
        raise ValueError("Give --data FILE, or --rows FILE with features declared in --config.")
    loaded = [load_model(source, options.get("trust", [])) for source in options["model"]]
    rules = [load_rule(source) for source in options.get("rule", [])]
    inputs = [v for key, v in options.items() if isinstance(v, Path) and key != "assignment"]
    check_outputs(inputs + [each.file for each in loaded + rules])

    models = [each.value for each in loaded]
    files = InputFiles(options, models)
    explainer, data = explainer_from(options, models, files)
    schema = explainer.schema
    all_rows, groups = files.rows(schema) if "rows" in options else (data, None)
    rows = _row(all_rows, options, schema) if "row" in options else all_rows
    constraints = constraints_from(options, schema)
    question = {
        "target": target_from(options, partial(_class_named, models[0], rows, schema)),
        "constraints": replace(constraints, rules=[each.value for each in rules]),
        "seed": options.get("seed", 0),
    }
    return CommandInputs(explainer, all_rows, rows, groups, question, loaded, rules, files.notes)


def explainer_from(
    options: Options, models: list[Any], files: InputFiles
) -> tuple[Explainer, pd.DataFrame]:
    """The explainer and its data, which is empty if features are only declared."""
    with warnings.catch_warnings(record=True, action="default", category=UserWarning) as caught:
        built = _explainer(options, models, files)
    for warning in caught:
        tell(f"evocf: note: {warning.message}")
    return built


def _explainer(
    options: Options, models: list[Any], files: InputFiles
) -> tuple[Explainer, pd.DataFrame]:
    features = options.get("features", {})
    if isinstance(features, Path):
        features = Schema.load(require_file(features))
    settings: Options = {
        key: options[key]
        for key in ("distance", "plausibility_sample", "max_batch")
        if key in options
    }
    if "data" not in options:
        if "causes" in options:
            raise ValueError("[causes] needs --data, to fit its equations to.")
        return Explainer(models, features=features, **settings), pd.DataFrame()
    declared = features.features if isinstance(features, Schema) else features
    data = files.data(declared)
    declared = Spellings(data).rekey(declared)
    if "causes" in options:
        settings["causes"] = _causes(options["causes"], Spellings([*data, *declared]))
    return Explainer(models, data, features=declared, **settings), data


def _causes(stated: dict[str, Any], names: Spellings) -> Causes:
    parents = names.rekey(stated)
    return Causes({effect: map(names.spelling, parents[effect]) for effect in parents})


def _class_named(model: Any, rows: pd.DataFrame, schema: Schema, label: Any) -> Any:
    """The model's own class that `label` spells."""
    adapted, text = Model(model, list(schema.dtypes), False), str(label).strip()
    if adapted.classes:
        if (found := typed.level(text, adapted.classes)) not in adapted.classes:
            raise checks.unknown("--label", text, "one of the model's classes", adapted.classes)
        return found
    # A function lists no classes, so only an output tells whether "1" is text or a number.
    output = _some_output(adapted, rows, schema)
    found = text if isinstance(output, str) else typed.literal(text)
    return bool(found) if isinstance(output, bool) and found in (0, 1) else found


def _some_output(model: Model, rows: pd.DataFrame, schema: Schema) -> Any:
    errors = []
    for position in range(min(len(rows), _ROWS_TRIED)):
        try:
            row = Decoder(Layout(schema), rows.iloc[[position]]).row
            return checks.plain(model.predict(row)[0])
        except Exception as error:  # one bad row must not end an audit
            errors.append(error)
    raise errors[0]


def _row(rows: pd.DataFrame, options: Options, schema: Schema) -> pd.DataFrame:
    if isinstance(stated := options["row"], dict):
        names = Spellings(schema.dtypes)
        cells = {names.find("[row]", name): cell for name, cell in stated.items()}
        return pd.DataFrame(row_cells(cells, schema))
    if not 0 <= (position := options["row"]) < len(rows):
        raise ValueError(
            f"--row is {position}, but the rows of {options.get('rows') or options['data']} "
            f"count from 0 to {len(rows) - 1}."
        )
    return rows.iloc[[position]]
