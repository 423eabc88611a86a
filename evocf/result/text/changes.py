"""One change in words: as a condition, as an instruction, or as an effect. All are safe to print.

Amounts are given as text, since a letter puts a range where a plan puts a number.
"""

from collections.abc import Hashable, Sequence

from evocf.result.tables import Change
from evocf.result.text.values import amount_text, feature_text, present_text
from evocf.spec.features import Derived
from evocf.spec.schema import Schema

# By the directions of a `Change`.
_TO_DO = {"up": "raise", "down": "lower", "to": "change"}
_FOLLOWS = {"up": "rises by", "down": "falls by", "to": "becomes"}


def spoken_name(schema: Schema, name: Hashable) -> str:
    """A column's name reads as words without its underscores, and its number not as an amount."""
    named = feature_text(schema, name)
    if schema.features[name].label:
        return named
    return f"column {named}" if named.isdigit() else named.replace("_", " ").strip() or named


def old_and_new(schema: Schema, change: Change, *, quoted: bool = True) -> tuple[str, str]:
    """A new value is given in full, unless it is derived: nobody has to meet that to the digit."""
    name = change.feature
    old = present_text(schema, name, change.old, change.new, quoted=quoted)
    if isinstance(schema.features[name], Derived):
        return old, present_text(schema, name, change.new, change.old, quoted=quoted)
    return old, amount_text(schema, name, change.new, quoted=quoted)


def condition(schema: Schema, change: Change) -> str:
    """Such as "net_income were €1,000 instead of €800". An analyst reads it, and knows the name."""
    old, new = old_and_new(schema, change)
    return f"{feature_text(schema, change.feature)} were {new} instead of {old}"


def match(schema: Schema, change: Change) -> str:
    """As `condition`, for a change that comes after one and shares its verb."""
    old, new = old_and_new(schema, change)
    return f"{feature_text(schema, change.feature)} {new} instead of {old}"


def movement(schema: Schema, change: Change) -> str:
    """Such as "savings from €800 to €1,000"."""
    old, new = old_and_new(schema, change)
    return f"{spoken_name(schema, change.feature)} from {old} to {new}"


def instruction(
    schema: Schema, name: Hashable, direction: str, *, old: str = "", new: str = "", by: str = ""
) -> str:
    """Such as "raise income from €800 to €1,000", "lower debt by €400" or "change job to 'fixed'".

    `direction` is "up", "down" or "to".
    """
    if by and (other := _other_value(schema, name, direction)):
        direction, new, by = "to", other, ""
    amounts = [f"{word} {text}" for word, text in (("from", old), ("to", new), ("by", by)) if text]
    return " ".join([_TO_DO[direction], spoken_name(schema, name), *amounts])


def effect(schema: Schema, name: Hashable, direction: str, amount: str) -> str:
    """Such as "savings rises by €50" or "job becomes 'fixed'"."""
    if other := _other_value(schema, name, direction):
        direction, amount = "to", other
    return f"{spoken_name(schema, name)} {_FOLLOWS[direction]} {amount}"


def _other_value(schema: Schema, name: Hashable, direction: str) -> str:
    """Where a number of two values goes. Such a flag is switched, not "lowered by 1"."""
    values = getattr(schema.features[name], "values", None) or ()
    if direction == "to" or len(values) != 2:
        return ""
    return amount_text(schema, name, max(values) if direction == "up" else min(values))


def sentence(instructions: Sequence[str]) -> str:
    """The last "and" has a comma before it, since a range has an "and" of its own."""
    *first, last = instructions
    whole = f"{', '.join(first)}, and {last}" if first else last
    return f"{whole[0].upper()}{whole[1:]}."
