"""The constraints, and how they clash with the row or each other, in the page's words.

Rules are code, so they have no field and always hold. So do the bounds of a derived feature.
"""

from collections.abc import Container, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from evocf.app.form.fields import (
    ON,
    FieldError,
    FieldReader,
    Fields,
    box_controls,
    box_fields,
    text_of,
)
from evocf.app.page_setup import PageSetup
from evocf.data.encoding import Decoder
from evocf.files.text import printable
from evocf.options import typed
from evocf.options.constraints import CONSTRAINTS, constraint_options, constraints_from
from evocf.options.keys import Options
from evocf.problem.axis import build_axis
from evocf.result.text.relations import relation_text
from evocf.result.text.sentences import counted, joined
from evocf.result.text.values import clause_text, difference_text, feature_text
from evocf.spec.constraints import Clause, Constraints, clauses, is_held, rule_names
from evocf.spec.features import Derived, Feature, Numeric, levels_of
from evocf.spec.schema import Layout, Schema, of_kind

_TABLES = [key for key in CONSTRAINTS if key.shape == "table"]
_OVERALL = [key for key in CONSTRAINTS if key.shape != "table" and key.boxes]
_DIRECTIONS = {"increase_only": "up", "decrease_only": "down"}
_TOGGLES = [key.name for key in CONSTRAINTS if key.shape == "toggle"]
_TOGGLED = {None: "", True: "yes", False: "no"}
_NO_RELATION = "none"  # since a blank keeps them all

# Only these can rule out the row's own value.
_ON_THE_VALUE = ("bounds", "allowed")


def controls(setup: PageSetup) -> dict[str, Any]:
    layout, records = setup.settings.layout, setup.settings.records
    return {
        "relations": [relation_text(layout, each) for each in records.relations] if records else [],
        "ofFeature": [box for key in _TABLES for box in box_controls(key)],
        "overall": [box for key in _OVERALL for box in box_controls(key)],
    }


def limitable(schema: Schema) -> list[tuple[int, Hashable, Feature]]:
    """The features that a search can change, each with the position that its fields end in."""
    searched = Layout(schema).features
    return [(j, name, searched[name]) for j, name in enumerate(schema.features) if name in searched]


def fields_of(schema: Schema, limits: Constraints) -> Fields:
    """Without the blank ones."""
    options = constraint_options(limits)
    fields = {name: _TOGGLED[options.get(name)] for name in _TOGGLES}
    if limits.relations is not True:
        fields["relations"] = " ".join(map(str, limits.relations or ())) or _NO_RELATION
    for key in _OVERALL:
        if key.name in options:
            fields |= box_fields(key, options[key.name])
    for j, name, feature in limitable(schema):
        fields[f"locked.{j}"] = ON if is_held(name, limits) else ""
        fields |= _feature_fields(options, j, name, levels_of(feature))
    return {field: text for field, text in fields.items() if text}


def _feature_fields(options: Options, j: int, name: Hashable, levels: tuple[Any, ...]) -> Fields:
    fields = {f"indirect.{j}": ON} if name in options.get("indirect", ()) else {}
    for kind, word in _DIRECTIONS.items():
        if name in options.get(kind, ()):
            fields[f"direction.{j}"] = word
    for key in _TABLES:
        if (entry := options.get(key.name, {}).get(name)) is None:
            continue
        if key.name == "allowed":
            # A level can hold any separator, so they go by position.
            values = [code for code, level in enumerate(levels) if level in entry]
            fields[f"allowed.{j}"] = " ".join(map(text_of, values if levels else entry))
        elif isinstance(entry, Mapping):
            for level, value in entry.items():
                fields |= box_fields(key, value, f"{{}}.{levels.index(level)}.{j}")
        else:
            fields |= box_fields(key, entry, f"{{}}.{j}")
    return fields


def liftable(schema: Schema, limits: Constraints, clause: Clause) -> dict[str, Any]:
    """Its `words`, and what to write into the fields for `lifting` it: nothing, for a rule."""
    before, after = fields_of(schema, limits), fields_of(schema, clause.lifted(limits))
    edits = dict.fromkeys(before.keys() - after.keys(), "") | dict(after.items() - before.items())
    return {"words": clause_text(schema, limits, clause), "lifting": edits}


def read(reader: FieldReader, setup: PageSetup) -> Constraints:
    """Raises the reader's errors, also those of the fields that were read before."""
    options: Options = {key.name: reader.boxes(key) for key in _OVERALL}
    by_text = {text: value for value, text in _TOGGLED.items()}
    options |= {name: by_text.get(reader[name]) for name in _TOGGLES}
    options["relations"] = reader.optional("relations", _ticked_relations)
    for j, name, feature in limitable(setup.schema):
        for kind in _lists_naming(reader, j):
            options.setdefault(kind, []).append(name)
        for kind, entry in _table_entries(reader, j, levels_of(feature)).items():
            options.setdefault(kind, {})[name] = entry
    reader.check()
    typed_in, fixed = constraints_from(options, setup.schema), without_fields(setup)
    return replace(typed_in, bounds={**typed_in.bounds, **fixed.bounds}, rules=fixed.rules)


def without_fields(setup: PageSetup) -> Constraints:
    """The part of the first constraints that always holds."""
    first, derived = setup.settings.constraints, of_kind(setup.schema, Derived)
    bounds = {name: ends for name, ends in first.bounds.items() if name in derived}
    return Constraints(bounds=bounds, rules=first.rules)


def always_holding(setup: PageSetup) -> list[str]:
    """`without_fields` in words. A rule has only its name."""
    fixed = without_fields(setup)
    bounds = [clause_text(setup.schema, fixed, each) for each in clauses(replace(fixed, rules=()))]
    return [*map(printable, rule_names(fixed)), *bounds]


def _lists_naming(reader: FieldReader, j: int) -> list[str]:
    """The keys, such as `immutable`, whose lists hold the feature."""
    kinds = [kind for kind, word in _DIRECTIONS.items() if reader[f"direction.{j}"] == word]
    if reader[f"locked.{j}"]:
        kinds.append("immutable")
    elif reader[f"indirect.{j}"]:
        kinds.append("indirect")
    return kinds


def _table_entries(reader: FieldReader, j: int, levels: tuple[Any, ...]) -> Options:
    entries: Options = {}
    entry: Any
    for key in _TABLES:
        if levels and key.name == "allowed":
            entry = reader.optional(f"allowed.{j}", partial(_ticked_levels, levels))
        else:
            entry = reader.boxes(key, f"{{}}.{j}")
        if key.name == "cost":
            own = {
                level: reader.boxes(key, f"{{}}.{code}.{j}") for code, level in enumerate(levels)
            }
            if any(own.values()):
                entry = {level: own[level] or entry for level in levels if own[level] or entry}
        if entry is not None:
            entries[key.name] = entry
    return entries


def _ticked_relations(text: str) -> bool | list[int]:
    return False if text == _NO_RELATION else list(map(typed.count, text.split()))


def _ticked_levels(levels: tuple[Any, ...], text: str) -> list[Any]:
    with suppress(ValueError, IndexError):
        return [levels[typed.count(word)] for word in text.split()]
    raise ValueError("Tick at least one.")


def broken(decoder: Decoder, limits: Constraints) -> list[Clause]:
    """The limits that the row's own values do not keep."""
    positions, found = list(decoder.layout.features), []
    for clause in clauses(limits):
        if clause.kind in _ON_THE_VALUE and clause.feature in positions:
            name = clause.feature
            stated: dict[str, Any] = {clause.kind: {name: getattr(limits, clause.kind)[name]}}
            alone = Constraints(**stated)
            try:
                is_kept = build_axis(decoder, positions.index(name), name, alone).may_stay
            except ValueError:  # nor does any other value keep it
                is_kept = False
            if not is_kept:
                found.append(clause)
    return found


def clash(decoder: Decoder, limits: Constraints, effects: Container[Hashable]) -> FieldError | None:
    """If no row can keep `limits`: why, and each limit whose lifting mends the first reason."""
    if not (messages := _contradictions(decoder, limits, effects)):
        return None
    schema, first = decoder.layout.schema, next(iter(messages))
    names = {f"limits.{j}": name for j, name, _ in limitable(schema)}
    lifts = [
        liftable(schema, limits, clause)
        for clause in clauses(limits)
        if (clause.kind == first or (first in names and clause.feature == names[first]))
        and first not in _contradictions(decoder, clause.lifted(limits), effects)
    ]
    return FieldError(messages, lifts)


def _contradictions(decoder: Decoder, limits: Constraints, effects: Container[Hashable]) -> Fields:
    """Why no row can keep `limits`, by the field to say it at. Empty if one can."""
    schema, messages, must_change = decoder.layout.schema, {}, []
    outside = {clause.feature for clause in broken(decoder, limits)}
    for position, (j, name, _) in enumerate(limitable(schema)):
        try:
            build_axis(decoder, position, name, limits)
        except ValueError as error:
            messages[f"limits.{j}"] = (
                _no_value(schema, name, limits) if name in outside else str(error)
            )
        if name in outside and name not in effects:  # an effect may come inside by following
            must_change.append(feature_text(schema, name))
    if messages or limits.max_changed is None or len(must_change) <= limits.max_changed:
        return messages
    return {
        "max_changed": f"{joined(must_change)} must change to come within the limits, so allow "
        f"at least {counted(len(must_change), 'feature')} to change."
    }


def _no_value(schema: Schema, name: Hashable, limits: Constraints) -> str:
    own = [clause_text(schema, limits, each) for each in clauses(limits) if each.feature == name]
    demands = [words.removeprefix(f"{feature_text(schema, name)} ") for words in own]
    text = f"No value fits these limits: it {joined(demands)}."
    feature = schema.features[name]
    if isinstance(feature, Numeric) and name in limits.bounds and name not in limits.steps:
        (low, high), step = limits.bounds[name], 10.0 ** -(feature.decimals or 0)
        if low is not None and high is not None and high - low < step:
            text += f" Its values are {difference_text(schema, name, step)} apart."
    return text
