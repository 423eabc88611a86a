"""Helper columns: no model was fitted on them, but a declaration needs them."""

from collections.abc import Hashable, Iterable, Mapping
from types import NoneType

import pandas as pd

from evocf.question import checks
from evocf.question.causes.graph import Causes
from evocf.question.features import Derived, Feature, columns_of, is_only_words

_ROWS_TRIED = 1000  # enough to show that a formula's values depend on a column


def named_columns(
    features: Mapping[Hashable, Feature], parents: Mapping[Hashable, Iterable[Hashable]]
) -> set[Hashable]:
    """Those that are declared by more than words for readers, or are effects or their `parents`."""
    named = set(parents).union(*parents.values())
    for name, feature in features.items():
        if not is_only_words(feature):
            named.update(columns_of(name, feature))
    return named


def refuse_unneeded(
    unfitted: Iterable[Hashable],
    features: Mapping[Hashable, Feature],
    causes: Causes | None,
    data: pd.DataFrame | None,
) -> None:
    """Refuse those `unfitted` columns that nothing needs. Most often, one is the outcome."""
    checks.instance("causes", causes, (Causes, NoneType), "a Causes(...)")
    named = named_columns(features, {} if causes is None else causes.parents)
    unneeded = [column for column in unfitted if column not in named]
    for feature in features.values():
        if unneeded and data is not None and isinstance(feature, Derived):
            read = _read_by(feature, unneeded, data.head(_ROWS_TRIED))
            unneeded = [column for column in unneeded if column not in read]
    if unneeded:
        raise ValueError(
            f"The data has the column {checks.listing(unneeded)}, which the model was not fitted "
            "on. Drop it from the data or, if a rule or an objective reads it, declare it in "
            "features=."
        )


def _read_by(feature: Derived, columns: list[Hashable], rows: pd.DataFrame) -> list[Hashable]:
    """A formula is code, so only leaving a column out shows whether it is read."""
    values = pd.Series(feature.compute(rows.copy()))

    def is_read(column: Hashable) -> bool:
        try:
            return not values.equals(pd.Series(feature.compute(rows.drop(columns=[column]))))
        except Exception:  # whatever the user's code raises for a missing column
            return True

    return list(filter(is_read, columns))
