"""What a user can declare about a feature."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, ClassVar

import pandas as pd

from evocf import checks

_WORDS = ("label", "unit", "names")


@dataclass(frozen=True, kw_only=True, repr=False)
class Labelled:
    """What all declarations share: words for readers, which no search depends on."""

    label: str | None = None
    _shown_if_stated: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        kind = "A feature" if isinstance(self, Inferred) else type(self).__name__
        for key, words in words_of(self).items():
            if key == "names":
                checks.instance(f"{kind}'s names", words, Mapping, "a dict, {level: words}")
                names = {
                    checks.plain(level): checks.text(f"{kind}'s names[{level!r}]", name)
                    for level, name in words.items()
                }
                object.__setattr__(self, key, names)
            else:
                checks.text(f"{kind}'s {key}", words)

    def __repr__(self) -> str:
        # An audit's folder knows its question by this text, so absent options stay out of it.
        shown = {
            key: value
            for key, value in _settings(self).items()
            if key not in self._shown_if_stated or value is not getattr(type(self), key)
        } | words_of(self)
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in shown.items())})"


@dataclass(frozen=True, kw_only=True, repr=False)
class Inferred(Labelled):
    """Words for a column whose kind is left to the data."""

    unit: str | None = None
    names: Mapping[Any, str] | None = field(default=None, hash=False)


@dataclass(frozen=True, repr=False)
class Numeric(Labelled):
    """A number. Whatever is left out is learned from the data.

    Parameters
    ----------
    low, high : float, optional
        The range to search, which is also the range in Gower distances. Required without data.
    decimals : int, optional
        Decimal places of new values: 0 for whole numbers, -2 for round hundreds. Without
        data, 0 or less makes the column `int64`, and the default resolves 1/10,000 of the range
        and reaches both its ends.
    mad : float, optional
        The change that counts as a distance of 1. Without data, the default is the range.
    values : sequence of numbers, optional
        The only values that a change may lead to; they also suffice without data. Unless `low`,
        `high` or `decimals` is given, a number keeps to the data's values if it has just two, or
        is a scaled count. The constraints `bounds`, `steps` and `allowed` replace them.
    special : sequence of numbers, optional
        Codes that stand for no amount, such as -7 for "never late". They count in no range or MAD,
        are never proposed, and reach the model unchanged. A row that holds one is treated as if
        the value were missing. An empty list says that the column has no codes.
    label, unit : str, optional
        What readers see in place of the column's name, and beside each value: `"€"`, `"months"`.
    """

    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    decimals: int | None = None
    mad: float | None = None
    values: Sequence[float] | None = None
    special: Sequence[float] | None = None
    unit: str | None = None
    _shown_if_stated = ("values", "special")

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_ends(self, infinite=False)
        if self.decimals is not None:
            checks.whole("Numeric's decimals", self.decimals, -100, 100)
        if self.mad is not None:
            checks.positive("Numeric's mad", self.mad)
        if self.special is not None:
            codes = sorted(set(checks.exact_numbers("Numeric's special", self.special)))
            object.__setattr__(self, "special", tuple(codes))
        if self.values is not None:
            object.__setattr__(self, "values", self._checked_values())

    def _checked_values(self) -> tuple[float, ...]:
        values = sorted(set(checks.exact_numbers("Numeric's values", self.values)))
        if not values:
            raise ValueError("Numeric's values is empty. To hold a feature, declare it Fixed().")
        for value in values:
            if (self.low is not None and value < self.low) or (
                self.high is not None and value > self.high
            ):
                raise ValueError(f"Numeric's values has {value:g}, outside its low and high.")
            if value in (self.special or ()):
                raise ValueError(f"Numeric has {value:g} both in values and in special.")
        return tuple(values)


@dataclass(frozen=True, repr=False)
class Categorical(Labelled):
    """One of several levels. Any change of level counts as a distance of 1.

    Parameters
    ----------
    levels : sequence, optional
        The levels that a change may lead to. The default is those that occur in the data.
    ordered : bool, optional
        Whether `levels` runs from low to high, as `increase_only` and `decrease_only` need.
        The default is true for ordered categories and bools.
    label, unit : str, optional
        What readers see in place of the column's name, and beside levels that are numbers.
    names : {level: str}, optional
        What readers see in place of levels.
    """

    levels: Sequence[Any] | None = None
    _: KW_ONLY
    ordered: bool | None = None
    unit: str | None = None
    names: Mapping[Any, str] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.levels is None:
            return
        levels = checks.sequence("Categorical's levels", self.levels)
        if not levels or len(set(levels)) < len(levels) or any(pd.isna(x) is True for x in levels):
            raise ValueError(
                "Categorical needs one or more levels, none repeated or missing, "
                f"not [{checks.listing(levels)}]."
            )
        object.__setattr__(self, "levels", levels)


@dataclass(frozen=True, repr=False)
class OneHot(Labelled):
    """Several 0/1 columns that act and read as one categorical feature.

    Parameters
    ----------
    columns : sequence or mapping
        The columns, or `{level: column}`. In the feature `"fuel"`, the column `"fuel_gas"`
        stands for the level `"gas"`.
    dropped : optional
        The level that all zeros stand for. The default is `"other"` if the data has such rows.
    ordered : bool or sequence, optional
        Whether the columns run from low to high, as `increase_only` and `decrease_only` need.
        `dropped` is then the lowest level. To put it elsewhere, list all levels from low to high.
    label : str, optional
        What readers see in place of the feature's name.
    names : {level: str}, optional
        What readers see in place of levels.
    """

    columns: Sequence[Hashable] | Mapping[Any, Hashable]
    _: KW_ONLY
    dropped: Any = None
    ordered: bool | Sequence[Any] = False
    names: Mapping[Any, str] | None = field(default=None, hash=False)
    _shown_if_stated = ("ordered",)

    def __post_init__(self) -> None:
        super().__post_init__()
        columns = (
            dict(self.columns)
            if isinstance(self.columns, Mapping)
            else checks.sequence("OneHot's columns", self.columns)
        )
        if not columns:
            raise ValueError("OneHot needs at least one column.")
        object.__setattr__(self, "columns", columns)
        if not isinstance(self.ordered, bool):
            kinds = "True, False or a list of its levels"
            checks.instance("OneHot's ordered", self.ordered, (list, tuple), kinds)
            object.__setattr__(self, "ordered", checks.sequence("OneHot's ordered", self.ordered))


@dataclass(frozen=True, repr=False)
class Derived(Labelled):
    """A column computed from others before every model call. It never counts as a change.

    Parameters
    ----------
    compute : callable
        From a DataFrame to one value per row. The frame lacks the column itself, and the derived
        ones that stand after it in the data.
    low, high : float, optional
        No change may take a number out of this range. The default is that of the data's column,
        and an infinite end sets no limit. `bounds` replace them for one question.
    label, unit : str, optional
        What readers see in place of the column's name, and beside each value.
    """

    compute: Callable[[pd.DataFrame], Any]
    _: KW_ONLY
    low: float | None = None
    high: float | None = None
    unit: str | None = None
    _shown_if_stated = ("low", "high")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.compute):
            raise TypeError(f"Derived needs a function of a DataFrame, not {self.compute!r}.")
        _check_ends(self, infinite=True)


def _check_ends(feature: Numeric | Derived, *, infinite: bool) -> None:
    kind = kind_of(feature).capitalize()
    for end in ("low", "high"):
        if (value := getattr(feature, end)) is not None:
            checked = checks.number(f"{kind}'s {end}", value, infinite=infinite)
            object.__setattr__(feature, end, checked)
    if feature.low is not None and feature.high is not None and feature.low > feature.high:
        raise ValueError(f"{kind}'s low, {feature.low:g}, is above its high, {feature.high:g}.")


@dataclass(frozen=True, repr=False)
class Fixed(Labelled):
    """A column that reaches the model untouched and counts in no objective.

    Parameters
    ----------
    reason : str
        Shown in results beside the column's name.
    label, unit : str, optional
        What readers see in place of the column's name, and beside its value.
    """

    reason: str = "declared fixed"
    _: KW_ONLY
    unit: str | None = None


Feature = Numeric | Categorical | OneHot | Derived | Fixed
# By the names that files and pages know them under.
KINDS: dict[str, Any] = {
    "numeric": Numeric,
    "categorical": Categorical,
    "onehot": OneHot,
    "derived": Derived,
    "fixed": Fixed,
}


def kind_of(feature: Labelled) -> str:
    """Its name in `KINDS`, which a user's subclass shares."""
    return next(name for name, kind in KINDS.items() if isinstance(feature, kind))


def words_of(feature: Labelled) -> dict[str, Any]:
    """Those of `label`, `unit` and `names` that are stated."""
    return {key: words for key in _WORDS if (words := getattr(feature, key, None)) is not None}


def _settings(feature: Labelled) -> dict[str, Any]:
    return {f.name: getattr(feature, f.name) for f in fields(feature) if f.name not in _WORDS}


def is_only_words(feature: Labelled) -> bool:
    """Whether the declaration is there for its words alone. A bare `Numeric()` states a kind."""
    return bool(words_of(feature)) and all(value is None for value in _settings(feature).values())


def has_number_levels(feature: Feature) -> bool:
    return isinstance(feature, Categorical) and all(map(checks.is_number, levels_of(feature)))


def one_hot_columns(feature: OneHot) -> dict[Any, Hashable]:
    """`{level: column}`. In a schema, every group has this form."""
    columns = feature.columns
    return dict(columns) if isinstance(columns, Mapping) else {name: name for name in columns}


def columns_of(name: Hashable, feature: Feature) -> list[Hashable]:
    return list(one_hot_columns(feature).values()) if isinstance(feature, OneHot) else [name]


def levels_of(feature: Feature) -> tuple[Any, ...]:
    """The levels in the order of their codes; none for a feature that has no levels."""
    if isinstance(feature, OneHot):
        if not isinstance(feature.ordered, bool):
            return tuple(feature.ordered)
        flagged = tuple(one_hot_columns(feature))
        dropped = () if feature.dropped is None else (feature.dropped,)
        return dropped + flagged if feature.ordered else flagged + dropped
    return tuple(feature.levels or ()) if isinstance(feature, Categorical) else ()


def is_special(feature: Feature, value: Any) -> bool:
    """Whether a cell, as a person reads it, is one of the feature's special codes."""
    codes = getattr(feature, "special", None) or ()
    return checks.is_number(value) and float(value) in codes


def range_of(feature: Feature) -> tuple[float, float]:
    """The lowest and highest value of a number, or code of a level."""
    if isinstance(feature, Numeric):
        return feature.low or 0.0, feature.high or 0.0
    return 0.0, len(levels_of(feature)) - 1.0
