"""Constraints as options, and back. Each kind of constraint is one entry of `CONSTRAINTS`."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from evocf import checks
from evocf.options import typed
from evocf.options.keys import Box, Key, Options
from evocf.options.typed import Spellings
from evocf.spec.constraints import Constraints
from evocf.spec.features import columns_of, levels_of
from evocf.spec.schema import Schema

CONSTRAINTS = (
    Key("immutable", "COLUMN", "features that cannot change", shape="list"),
    Key("mutable", "COLUMN", "the only features that may change", shape="list"),
    Key("indirect", "COLUMN", "effects in [causes] that cannot be acted on", shape="list"),
    Key("increase_only", "COLUMN", "features that may only rise", shape="list"),
    Key("decrease_only", "COLUMN", "features that may only fall", shape="list"),
    Key(
        "bounds",
        "COLUMN LOW HIGH",
        "a number's range; inf or -inf keeps that end of the data's range",
        float,
        "table",
        boxes=(Box("low", "At least"), Box("high", "At most")),
    ),
    Key(
        "allowed",
        "COLUMN VALUE...",
        "the only values that a feature may take",
        shape="table",
        boxes=(Box("allowed", "Only these values", "12 24 36", typed.several_numbers),),
    ),
    Key(
        "within",
        "COLUMN AMOUNT",
        "the largest change, such as 500, or 20%% of the row's own value",
        shape="table",
        boxes=(Box("within", "Change by at most", "500 or 20%", typed.amount_or_share),),
    ),
    Key(
        "steps",
        "COLUMN STEP",
        "a number changes by multiples of this",
        float,
        "table",
        boxes=(Box("steps", "In steps of", "any", typed.positive),),
    ),
    Key(
        "cost",
        "COLUMN [LEVEL] FACTOR",
        "multiplies the distance of a change, or of a change to LEVEL",
        float,
        "table",
        boxes=(Box("cost", "Cost factor", "1", typed.positive),),
    ),
    Key(
        "fill_missing",
        "",
        "whether a missing value may be filled in (default: yes, except in advice)",
        bool,
        "toggle",
    ),
    Key(
        "max_changed",
        "N",
        "the most features that may change at once",
        int,
        boxes=(Box("max_changed", "Most features to change", "any", typed.count),),
    ),
    Key(
        "relations",
        "LABEL",
        "keep the data's relations (the default), or only those that --list-relations labels so",
        int,
        "subset",
    ),
    Key(
        "exclude_records",
        "",
        "whether to leave out answers that equal a row of the data (default: yes, unless the "
        "needed changes make them equal)",
        bool,
        "toggle",
    ),
)


def constraints_from(options: Options, schema: Schema) -> Constraints:
    """Features, levels and numbers may be as they were typed."""
    columns = (c for name, feature in schema.features.items() for c in columns_of(name, feature))
    names = Spellings([*schema.features, *columns])
    arguments: dict[str, Any] = {}
    for key in CONSTRAINTS:
        if (value := options.get(key.name)) is None:
            continue
        if key.shape == "list":
            value = [names.find(key.flag, name) for name in value]
        elif key.shape == "table":
            value = {names.find(key.flag, name): entry for name, entry in value.items()}
            value = {name: _entry(key, name, entry, schema) for name, entry in value.items()}
        arguments[_argument(key)] = value
    return Constraints(**arguments)


def constraint_options(constraints: Constraints) -> Options:
    """Those that are stated. Rules are code, and have no option."""
    unlimited, options = Constraints(), {}
    for key in CONSTRAINTS:
        if (value := getattr(constraints, _argument(key))) != getattr(unlimited, _argument(key)):
            options[key.name] = value
    return options


def _argument(key: Key) -> str:
    """The key's name in `Constraints`."""
    return "costs" if key.name == "cost" else key.name


def _entry(key: Key, name: Hashable, entry: Any, schema: Schema) -> Any:
    if key.name not in _ENTRY_READERS:
        return entry
    levels = levels_of(schema.features[name]) if name in schema.features else ()
    return _ENTRY_READERS[key.name](f"{key.name}[{name!r}]", entry, levels)


def _allowed(argument: str, values: Any, levels: tuple[Any, ...]) -> list[Any]:
    values = checks.sequence(argument, values)
    if not levels:
        typed.refuse_lone_comma(values)
    return [typed.level(value, levels) for value in values]


def _within(argument: str, amount: Any, _: tuple[Any, ...]) -> Any:
    try:
        return typed.amount_or_share(amount) if isinstance(amount, str) else amount
    except ValueError:
        raise ValueError(
            f"{argument} must be a number from 0 up, or a share such as '20%', not {amount!r}."
        ) from None


def _cost(_: str, cost: Any, levels: tuple[Any, ...]) -> Any:
    if not isinstance(cost, Mapping):
        return cost
    return {typed.level(level, levels): factor for level, factor in cost.items()}


# For the tables whose entries may hold text that stands for a level or a number.
_ENTRY_READERS: dict[str, Callable[[str, Any, tuple[Any, ...]], Any]] = {
    "allowed": _allowed,
    "within": _within,
    "cost": _cost,
}
