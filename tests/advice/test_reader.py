"""Whoever follows a letter's printed words reaches the target, on random problems.

The models refuse every value that the limits skip, so careless words would fail.
"""

import itertools
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from evocf import Evolution, Numeric
from tests.advice.support import advise

NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?"
KINDS = ["plain", "steps", "allowed", "both", "bounds", "within", "few", "values", "coarse"]
QUICK = Evolution(max_evaluations=300, generations=3)
SIZE = 40  # values of a feature, so that every combination of two can be tried


def numbers_in(text):
    return [Decimal(number.replace(",", "")) for number in re.findall(NUMBER, text)]


def values_meant(goal, checked_to, unit, permitted):
    """All that a reader may take `goal` to allow, where values are written in `unit`s."""
    goal, _, steps = goal.partition(" in steps of ")
    step, named = numbers_in(steps)[0] if steps else unit, numbers_in(goal)
    if goal.endswith("among the permitted values"):
        return [value for value in permitted if named[0] <= value <= named[1]]
    if goal.startswith("between"):
        start, end = named
    elif goal.endswith("or less"):
        start, end, step = named[0], Decimal(0) if checked_to is None else checked_to, -step
    elif goal.endswith("or more"):
        assert checked_to is not None, f"Nothing says where {goal!r} ends."
        start, end = named[0], checked_to
    else:
        assert re.fullmatch(f"{NUMBER}((, {NUMBER})* or {NUMBER})?", goal)
        return named
    return [start + count * step for count in range(int((end - start) / step) + 1)]


def options_in(letter, problem):
    """Per option, `{feature: values}`."""
    ends = re.findall(rf"\b(\w) (?:above|below) ({NUMBER})", letter)
    ends = {name: numbers_in(end)[0] for name, end in ends}
    strides = {
        name: numbers_in(stride)[0]
        for remark in re.findall(r"^We considered (.*)$", letter, re.MULTILINE)
        for names, stride in re.findall(rf"(.*?) in steps of ({NUMBER})", remark)
        for name in re.findall(r"\b[ab]\b", names)
    }
    for option in re.findall(r"^\d+\. (.*?)\.$", letter, re.MULTILINE):
        meant = {}
        for instruction in re.split(r", and (?=raise|lower)", option):
            name, goal = re.fullmatch(rf"\w+ (\w) from {NUMBER} to (.*)", instruction).groups()
            feature = problem[name]
            unit = strides.get(name, feature.unit)
            meant[name] = values_meant(goal, ends.get(name), unit, feature.permitted)
            if limit := feature.is_cut_short(meant[name]):
                assert name in ends, f"{letter}\nhides {limit}"
        yield meant


class RandomFeature:
    """A number with one kind of limit. The model accepts what that leaves of one stretch."""

    def __init__(self, kind, rng):
        decimals = 0 if kind == "coarse" else int(rng.integers(2))
        self.unit, scale = Decimal(10) ** -decimals, 10 if kind == "coarse" else 1
        first = int(rng.choice([0, 3, 1 - SIZE]))
        grid = [self.unit * scale * (first + place) for place in range(SIZE)]
        if rng.random() < 0.5:
            grid.reverse()  # so that the way out is down
        self.own, start = grid[2], int(rng.integers(8, 16))
        stride, count = int(rng.integers(2, 7)), int(rng.choice([5, 9, 24]))
        some = grid[2::stride] if rng.random() < 0.4 else [*rng.choice(grid, count), self.own]
        some = sorted({*some, grid[20]})[:: 2 if kind == "few" else 1]
        on_steps = grid[2::stride]
        self.limits = {
            "steps": {"steps": float(stride * self.unit)},
            "allowed": {"allowed": floats([*some, self.own])},
            "both": {"allowed": floats([*some, self.own]), "steps": float(stride * self.unit)},
            "bounds": {"bounds": tuple(sorted(floats([grid[0], grid[rng.integers(22, SIZE)]])))},
            "within": {"within": float(self.unit * int(rng.integers(20, SIZE)))},
        }.get(kind, {})
        self.permitted = [*some, self.own]
        seen = {"few": some, "values": some}.get(kind, grid)
        self.column = np.resize(floats(seen), 3 * SIZE)
        self.declared = Numeric(
            decimals=-1 if kind == "coarse" else decimals,
            values=floats(some) if kind == "values" else None,
        )
        possible = {"steps": on_steps, "both": {*on_steps} & {*some}}.get(kind, seen)
        possible = some if kind == "allowed" else possible
        stretch = grid[start : int(rng.choice([30, SIZE]))]
        self.accepted = floats(value for value in stretch if value in possible)
        self.direction = 1 if grid[-1] > grid[0] else -1

    def is_cut_short(self, values):
        """The limit at which `values` end although the model accepts the next, if there is one."""
        end = max(values, key=lambda value: self.direction * value)
        goes_on = float(end + self.direction * self.unit) in self.accepted
        return goes_on and (self.limits.keys() & {"within", "bounds"})

    def accepts(self, column):
        return column.round(6).isin(self.accepted)


def floats(values):
    return [float(value) for value in values]


@pytest.mark.parametrize("kind", KINDS)
def test_every_value_that_the_words_cover_reaches_the_target(kind):
    followed = 0
    for seed in range(4):
        rng = np.random.default_rng([seed, KINDS.index(kind)])
        problem = {"a": RandomFeature(kind, rng), "b": RandomFeature(rng.choice(KINDS), rng)}
        joins = np.logical_and if seed % 2 else np.logical_or

        def model(rows, problem=problem, joins=joins):
            return joins(*(feature.accepts(rows[name]) for name, feature in problem.items()))

        limits = {}
        for name, feature in problem.items():
            for constraint, limit in feature.limits.items():
                limits.setdefault(constraint, {})[name] = limit
        data = pd.DataFrame({name: feature.column for name, feature in problem.items()})
        row = {name: float(feature.own) for name, feature in problem.items()}
        features = {name: feature.declared for name, feature in problem.items()}
        limits["relations"] = False  # the two columns repeat in step
        letter = str(advise(model, data, row, features=features, method=QUICK, **limits))
        for meant in options_in(letter, problem):
            cells = pd.DataFrame(itertools.product(*map(floats, meant.values())), columns=[*meant])
            rows = cells.assign(**{name: row[name] for name in row.keys() - meant.keys()})
            assert model(rows).all(), f"{letter}\nfails at\n{rows[~model(rows)]}"
            followed += len(rows) > 1
    assert followed, "No letter gave a range."
