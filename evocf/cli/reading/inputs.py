"""The data and the rows to explain, typed alike and named as the model names them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from evocf import checks
from evocf.cli.arguments import TYPES
from evocf.cli.reading.levels import ExpectedColumn, near_matches
from evocf.cli.reading.reader import Header, opened, unnamed
from evocf.data.tables import require_columns
from evocf.models.fitted.categories import Category, as_fitted, has_own_order
from evocf.models.fitted.expectations import joint_expectations
from evocf.models.preparation import named_columns
from evocf.options.keys import Options
from evocf.options.typed import Spellings
from evocf.spec.features import Categorical, Feature, Numeric, levels_of
from evocf.spec.schema import Schema

_UNORDERED = (
    "The model keeps no order of {!r}, so the file's levels were sorted. If it was fitted on other "
    "categories, declare their levels in --config."
)
_KINDS = {"b": "truth", "i": "number", "u": "number", "f": "number", "O": "text", "U": "text"}


class InputFiles:
    """Reads the files that `options` name. `notes` gathers what was unclear in them."""

    def __init__(self, options: Options, models: Sequence[Any]) -> None:
        self._options, self._expected = options, partial(joint_expectations, models)
        self.notes: list[str] = []

    def data(self, features: Mapping[Hashable, Feature]) -> pd.DataFrame:
        """The data's features. `features` is what the user declared of them."""
        options = self._options
        with opened(options["data"], options, lambda header: self._expected(header).names) as file:
            names = Spellings(file.header)
            stated = {names.find("--type", c): kind for c, kind in options.get("type", {}).items()}
            if odd := set(stated.values()).difference(TYPES):
                raise checks.unknown("--type", min(odd, key=str), "a type", TYPES)
            helpers = map(names.spelling, named_columns(features, options.get("causes", {})))
            kept = self._kept(file.header, set(helpers))
            wanted = self._wanted(kept, names.rekey(features), stated)
            data = file.read(wanted, self.notes)
        expected = self._expected(list(data))
        for name, column in list(data.items()):
            category, levels = expected.categories.get(name, Category()), wanted[name].levels
            if not wanted[name].complete:  # else the explainer names what the model never saw
                self.notes += near_matches(column, levels)
            if category.needs_dtype and not levels and not has_own_order(column):
                self.notes.append(_UNORDERED.format(name))
            category = Category(needs_dtype=True) if stated.get(name) == "category" else category
            data[name] = as_fitted(column, category, levels, expected.strict)
        return data

    def rows(self, schema: Schema) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """The rows of `--rows` and, if asked for, the columns of `--group`."""
        kinds = {name: _kind(dtype) for name, dtype in schema.dtypes.items()}
        wanted = self._wanted(list(schema.dtypes), schema.features, kinds)
        with opened(self._options["rows"], self._options, lambda _: list(wanted)) as file:
            require_columns("The header", file.header, schema)
            groups = group_columns(self._options, file.header)
            asked = dict.fromkeys(groups, ExpectedColumn("text")) | wanted
            rows = file.read({c: asked[c] for c in asked if c in file.header}, self.notes)
        for name, (kind, levels, _) in wanted.items():
            if kind == "text" and levels and name in rows:
                cells, known = rows[name].astype(object), Spellings(levels)
                rows[name] = cells.map({c: known.spelling(c) for c in cells.dropna().unique()})
                self.notes += near_matches(rows[name], levels)
        return rows, rows[groups] if groups else None

    def _kept(self, header: Header, helpers: set[Hashable]) -> Header:
        """If all models name their columns: those in the models' order, and then the `helpers`."""
        dropped = {Spellings(header).find("--drop", name) for name in self._options.get("drop", ())}
        fitted, all_named, *_ = self._expected(header)
        if missing := [name for name in fitted if name not in header]:
            raise ValueError(
                f"The model was fitted on the column {checks.listing(missing)}, which is not among "
                f"{checks.listing(header)}. If that is no header, give --separator or --header."
            )
        if needed := [name for name in fitted if name in dropped]:
            raise ValueError(
                f"--drop names {checks.listing(needed)}, which the model needs. To hold a feature, "
                "use --immutable."
            )
        # A first column without a name is the index that pandas and R write.
        kept = [c for c in header if c not in dropped and (c != unnamed(0) or c in fitted)]
        if not all_named:
            return kept
        return [*fitted, *(c for c in kept if c in helpers and c not in fitted)]

    def _wanted(
        self, columns: Header, features: Mapping[Hashable, Feature], kinds: Mapping[Hashable, Any]
    ) -> dict[Hashable, ExpectedColumn]:
        categories, wanted = self._expected(columns).categories, {}
        for name in columns:
            seen, feature = categories.get(name, Category()), features.get(name)
            declared = levels_of(feature) if isinstance(feature, Categorical) else ()
            kind = _kind(pd.Series(declared).dtype) if declared else kinds.get(name)
            kind = "number" if isinstance(feature, Numeric) else kind
            wanted[name] = ExpectedColumn(
                kind, seen.levels + declared, seen.certain and bool(seen.levels)
            )
        return wanted


def group_columns(options: Options, known: Iterable[Hashable]) -> Header:
    """Those of `known` that `--group` names, each once."""
    names = Spellings(known)
    return list(dict.fromkeys(names.find("--group", name) for name in options.get("group", ())))


def _kind(dtype: Any) -> str | None:
    """How to read cells so that they fit `dtype`, if that is settled."""
    return None if dtype is None or dtype.name == "category" else _KINDS.get(dtype.kind)
