"""The data's relations in words, and as a table. All text is safe to print."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache

import numpy as np
import pandas as pd

from evocf.arrays import Bools, Floats
from evocf.data.records import Records
from evocf.data.relations.checking import Relations
from evocf.data.relations.kinds import Condition, Formula, Relation, Values, is_plain
from evocf.data.relations.sample import roundest
from evocf.result.text.sentences import joined, listed
from evocf.result.text.values import amount_text, feature_text, value_text
from evocf.spec.features import levels_of, range_of
from evocf.spec.schema import Layout

NONE_KEEPS = "No answer was found that keeps the data's relations"
_MOST_LISTED = 8
_MOST_CLAUSES = 12  # of a condition; nobody reads more
_ROWS_AT_ONCE = 20_000
_STEPS_OF_ROUNDING = 3  # by which a sum of rounded decimals may be off
_TIGHT_PRODUCT = 0.002  # a band this narrow, in logarithms, holds only rounding


def relations_table(layout: Layout, records: Records | None) -> pd.DataFrame:
    names = list(layout.features)
    lines = [
        (each.kind, tuple(names[j] for j in each.features), relation_text(layout, each), kept)
        for each, kept in (zip(records.relations, _kept(records), strict=True) if records else ())
    ]
    table = pd.DataFrame(lines, columns=["kind", "features", "text", "kept"], dtype=object)
    return table.astype({"kept": "float64"}).rename_axis("relation")


def _kept(records: Records) -> Floats:
    """Of the records that have all of a relation's values, the share that keep it."""
    relations, counts = records.relations, np.zeros((2, len(records.relations)))
    for start in range(0, len(records.rows) if relations else 0, _ROWS_AT_ONCE):
        X = records.rows[start : start + _ROWS_AT_ONCE]
        counts += relations.binding(X).sum(axis=1), relations.broken(X).sum(axis=1)
    return np.asarray(counts[0] / counts.sum(axis=0))


def breaks_by_row(layout: Layout, relations: Relations, broken: Bools) -> list[tuple[str, ...]]:
    """`broken` is per relation and row."""
    text = cache(lambda label: relation_text(layout, relations[label]))
    return [tuple(map(text, np.flatnonzero(column).tolist())) for column in broken.T]


def on_broken(
    layout: Layout,
    relations: Iterable[Relation],
    changed: Bools,
    breaking: str = "The nearest breaks",
) -> str:
    """Said first where no row keeps the relations. `changed` are the features that do move."""
    relations = list(relations)
    note = f"{NONE_KEEPS}. {breaking} {quoted_relations(layout, relations)}."
    unmoved = [[j for j in each.features if not changed[j]] for each in relations]
    if not all(unmoved):
        return note
    either = (joined([_label(layout, j) for j in each], "or") for each in unmoved)
    moving = ", and ".join(dict.fromkeys(either))
    return f"{note} For that to hold, {moving} would have to move too."


def quoted_relations(layout: Layout, relations: Iterable[Relation]) -> str:
    return listed([relation_text(layout, each) for each in relations], quoted, _MOST_LISTED)


def quoted(text: str) -> str:
    return f'"{text}"'


def relation_text(layout: Layout, relation: Relation) -> str:
    if isinstance(relation, Condition):
        return _condition(layout, relation)
    return (_order if relation.kind == "order" else _formula)(layout, relation)


def _name(layout: Layout, feature: int) -> Hashable:
    return list(layout.features)[feature]


def _label(layout: Layout, feature: int) -> str:
    text = feature_text(layout.schema, _name(layout, feature))
    return f"column {text}" if text.isdigit() else text


def _order(layout: Layout, order: Formula) -> str:
    lesser, greater = (_label(layout, j) for j in order.features)
    return f"{lesser} is at most {greater}{_offset(round(order.high))}"


def _offset(amount: float) -> str:
    return f" {'+' if amount > 0 else '−'} {value_text(abs(amount))}" if amount else ""


def _formula(layout: Layout, formula: Formula) -> str:
    """Written out if it is a plain sum or product, with a member that stands alone on one side."""
    if not is_plain(formula) or len(set(formula.logged)) > 1:
        first, *others = (_label(layout, j) for j in formula.features)
        return f"{first} goes with {joined(others)}"
    weights, low, high = np.array(formula.weights), formula.low, formula.high
    if (weights > 0).sum() > 1 == (weights < 0).sum():
        weights, low, high = -weights, -high, -low
    members = sorted(zip(formula.features, weights.astype(int).tolist(), strict=True))
    left, right = (
        [(_label(layout, j), abs(weight)) for j, weight in members if weight * sign > 0]
        for sign in (1, -1)
    )
    if formula.logged[0]:
        ends = _ends(math.exp(low), math.exp(high), high - low < _TIGHT_PRODUCT)
        if not right:
            return f"{_product(left)} is {_span(ends)}"
        factor = "" if ends == [1] else f"{_span(ends)} times "
        return f"{_product(left)} is {factor}{_product(right)}"
    features = list(layout.features.values())
    step = max(10.0 ** -getattr(features[j], "decimals", 0) for j in formula.features)
    ends = _ends(low, high, high - low < step * (1 if step >= 1 else _STEPS_OF_ROUNDING))
    if not right:
        return f"{_sum(left)} is {_span(ends)}"
    rest = _offset(ends[0]) if len(ends) == 1 else f", plus {_span(ends)}"
    return f"{_sum(left)} is {_sum(right)}{rest}"


def _sum(terms: list[tuple[str, int]]) -> str:
    return " + ".join(name if weight == 1 else f"{weight} × {name}" for name, weight in terms)


def _product(terms: list[tuple[str, int]]) -> str:
    return " × ".join(
        name if power == 1 else f"{name} to the power {power}" for name, power in terms
    )


def _ends(low: float, high: float, is_tight: bool) -> list[float]:
    """The shortest number in a tight band, or else the band's ends to two digits of its width."""
    if is_tight:
        return [roundest(low, high)]
    digits = 1 - math.floor(math.log10(high - low))
    return [round(low, digits) + 0.0, round(high, digits) + 0.0]


def _span(ends: list[float]) -> str:
    return " to ".join(map(value_text, ends))


def _condition(layout: Layout, condition: Condition) -> str:
    nevers = defaultdict(list)
    for where, never, _ in condition.exclusions:
        nevers[where].append(never)
    if len(nevers) > _MOST_CLAUSES:
        pair = joined([_label(layout, j) for j in sorted(condition.features)])
        return f"Only some values of {pair} occur together"
    wheres = defaultdict(list)  # by what is said of them
    for where, ruled_out in nevers.items():
        wheres[where.feature, _kept_to(layout, ruled_out)].append(
            _value(layout, where.feature, where.low)
        )
    parts = [
        f"{_label(layout, feature)} is {joined(values, 'or')}, {words}"
        for (feature, words), values in wheres.items()
    ]
    return "Where " + "; where ".join(parts)


def _kept_to(layout: Layout, nevers: list[Values]) -> str:
    """What is left of one feature without these values."""
    j = nevers[0].feature
    feature, subject = layout.features[_name(layout, j)], _label(layout, j)
    if not layout.numeric[j]:
        codes = range(len(levels_of(feature)))
        out = [code for code in codes if any(each.low <= code <= each.high for each in nevers)]
        left = [code for code in codes if code not in out]
        words, shown = ("is", left) if len(left) <= len(out) else ("is never", out)
        return f"{subject} {words} {joined([_value(layout, j, code) for code in shown], 'or')}"
    below, above = nevers[0].low == -np.inf, nevers[-1].high == np.inf
    low = float(np.nextafter(nevers[0].high, np.inf)) if below else range_of(feature)[0]
    high = float(np.nextafter(nevers[-1].low, -np.inf)) if above else range_of(feature)[1]
    if low == high:
        return f"{subject} is {_value(layout, j, low)}"
    if below and above:
        return f"{subject} is from {_value(layout, j, low)} to {_value(layout, j, high)}"
    side, end = ("least", low) if below else ("most", high)
    return f"{subject} is at {side} {_value(layout, j, end)}"


def _value(layout: Layout, feature: int, encoded: float) -> str:
    name = _name(layout, feature)
    if layout.numeric[feature]:
        return amount_text(layout.schema, name, float(f"{encoded:.7g}") + 0.0)
    return amount_text(
        layout.schema, name, levels_of(layout.features[name])[int(encoded)], quoted=True
    )
