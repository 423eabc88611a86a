"""Limits that clash with the row or with each other, in the page's words and not Python's."""

from collections.abc import Container, Hashable
from typing import Any

from evocf.answer.text.wording import counted, joined
from evocf.answer.text.words import clause_text, difference_text, feature_text
from evocf.app.form.fields import Fields
from evocf.app.form.limits import limitable
from evocf.question.axis import build_axis
from evocf.question.clauses import Clause, clauses
from evocf.question.constraints import Constraints
from evocf.question.features import Numeric
from evocf.question.frames.encoding import Decoder
from evocf.question.schema import Schema

# Only these can rule out the row's own value.
_ON_THE_VALUE = ("bounds", "allowed")


def broken(decoder: Decoder, limits: Constraints) -> list[Clause]:
    """The limits that the row's own values do not keep."""
    positions, found = list(decoder.layout.features), []
    for clause in clauses(limits):
        if clause.kind in _ON_THE_VALUE:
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


def contradictions(decoder: Decoder, limits: Constraints, effects: Container[Hashable]) -> Fields:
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
