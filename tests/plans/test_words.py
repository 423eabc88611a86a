"""A plan's printed words are followed as a reader would, and the model is asked."""

import re
from decimal import Decimal
from html import unescape

import numpy as np
import pandas as pd
import pytest

import evocf
from evocf import Constraints, Numeric
from tests.plans.support import APPROVAL, usual_plans

NUMBER = r"(-?[\d,.]*\d)"
SET = re.compile(r"change (\w+) to '(\w+)'")
MOVE_TO = re.compile(rf"(raise|lower) (\w+) to {NUMBER}")
MOVE_BY = re.compile(rf"(raise|lower) (\w+) by {NUMBER}(?: \((.*)\))?")
LIMIT = re.compile(rf"to no (?:more|less) than {NUMBER}")
STEPS = re.compile(rf"or by as many steps of {NUMBER} as keep it at or (?:below|above) {NUMBER}")
# A column's unit, dtype and declared decimals. The last has more decimals than it declares.
GRIDS = [
    (1, "int64", 0),
    (50, "int64", 0),
    (0.1, "float64", 1),
    (0.01, "float32", 2),
    (0.37, "float64", 1),
]


def number(text):
    return Decimal(text.replace(",", ""))


def obeyed(instruction, row):
    """The feature that `instruction` names, and its new value. Readers reckon in decimals."""
    if match := SET.fullmatch(instruction):
        return match[1], match[2]
    if match := MOVE_TO.fullmatch(instruction):
        return match[2], number(match[3])
    verb, name, size, limit = MOVE_BY.fullmatch(instruction).groups()
    own, size, sign = row[name], number(size), 1 if verb == "raise" else -1
    if own.is_nan():
        return name, own
    if limit and (match := STEPS.fullmatch(limit)):
        step, room = number(match[1]), sign * (number(match[2]) - own)
        size = min(size, room // step * step)
    elif limit:
        size = min(size, sign * (number(LIMIT.fullmatch(limit)[1]) - own))
    return name, own + sign * max(size, 0)


def followed(plan, rows):
    """The rows that `plan` covers, as they were and after the printed action of each."""
    actions = re.findall(r"^\d+\. (.*)\. \(\d+ rows?\)$", str(plan).lower(), re.MULTILINE)
    taken = plan.assignment["action"].dropna()
    before, after = rows.loc[taken.index], []
    numbers = before.select_dtypes("number").columns
    for label, action in taken.items():
        row = {name: before[name][label] for name in before}
        row |= {name: Decimal(str(row[name])) for name in numbers}
        instructions = re.split(r", (?:and )?(?=raise|lower|change)", actions[action])
        after.append(row | dict(obeyed(each, row) for each in instructions))
    after = pd.DataFrame(after, before.index).astype(dict.fromkeys(numbers, float))
    return before, after.astype(rows.dtypes)


def random_number(rng, count):
    """A column on a grid of some `unit`, its declaration, and constraints on it."""
    unit, dtype, decimals = GRIDS[rng.integers(len(GRIDS))]

    def amounts(counts):
        return np.round(np.asarray(counts) * unit, 2).tolist()

    few = np.sort(rng.choice(np.arange(-5, 31), 4, replace=False))
    is_few = rng.random() < 0.3
    values = amounts(rng.choice(few, count) if is_few else rng.integers(-8, 34, count))
    column = pd.Series(values, dtype=dtype)
    if dtype != "int64":
        column = column.mask(rng.random(count) < 0.1)
    low, high = amounts([-5, 30])  # some rows lie beyond these
    feature = Numeric(low, high, decimals=decimals, mad=4 * unit)
    limits = {
        "steps": amounts(rng.integers(2, 8)),
        "bounds": tuple(amounts([rng.integers(-9, 5), rng.integers(20, 36)])),
        "allowed": amounts(np.union1d(few, rng.integers(-5, 31, 20))),
        "within": amounts(rng.integers(8, 25)),
    }
    chances = {"steps": 0.6, "bounds": 0.35, "allowed": 0.25, "within": 0.15}
    limits = {kind: limit for kind, limit in limits.items() if rng.random() < chances[kind]}
    return column, Numeric(values=amounts(few)) if is_few else feature, limits, unit


def random_problem(seed, count=14):
    """The model accepts a band, so that going too far fails as well as falling short."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"job": rng.choice(["temp", "fixed"], count)})
    features, limits, weights = {"job": evocf.Categorical(["temp", "fixed"])}, {}, {}
    for name in ("pay", "debt"):
        rows[name], features[name], own, unit = random_number(rng, count)
        weights[name] = rng.choice([-1, 1]) / unit
        for kind, limit in own.items():
            limits.setdefault(kind, {})[name] = limit

    def score(rows):
        parts = (weight * rows[name].astype(float).fillna(0) for name, weight in weights.items())
        return sum(parts) + 3 * (rows["job"] == "fixed")

    middle = np.quantile(score(rows), rng.choice([0.1, 0.9])).round()

    def accepts(rows):
        return abs(score(rows) - middle) < 3.4

    return rows, features, Constraints(**limits), accepts


def assert_keeps(limits, before, after):
    for name in ("pay", "debt"):
        shift = (after[name].astype(float) - before[name].astype(float)).fillna(0)
        steps = shift / limits.steps.get(name, 1e9)
        assert np.allclose(steps, steps.round(), atol=1e-4)
        assert (shift.abs() <= limits.within.get(name, np.inf) + 1e-6).all()
        if name in limits.bounds:
            assert after[name].between(*limits.bounds[name]).all()
        if name in limits.allowed:
            assert after[name].isin(np.array(limits.allowed[name], after[name].dtype)).all()


@pytest.mark.parametrize("seed", range(12))
def test_the_words_take_each_covered_row_to_the_target_at_the_stated_cost(seed, monkeypatch):
    monkeypatch.setattr("evocf.plans.search.planning._GENERATIONS", 2)  # any plan will do
    rows, features, limits, accepts = random_problem(seed)
    explainer = evocf.Explainer(accepts, rows, features=features, distance="manhattan")
    plans = explainer.explain_group(rows, APPROVAL, constraints=limits, max_actions=2)
    assert len(plans) > 0
    for plan in plans:
        before, after = followed(plan, rows)
        assert accepts(after).all(), plan
        assert_keeps(limits, before, after)
        shifts = (after[["pay", "debt"]] - before[["pay", "debt"]]).abs().sum(axis=1)
        paid = (shifts + (after["job"] != before["job"])).tolist()
        assert paid == pytest.approx(plan.assignment["distance"].dropna().tolist(), abs=1e-4), plan


def test_a_shift_in_steps_is_said_to_stop_at_its_last_whole_step(tmp_path):
    def accepts(rows):
        return rows["income"].between(900, 980)

    explainer = evocf.Explainer(accepts, features={"income": Numeric(0, 1000, decimals=0)})
    rows, limits = pd.DataFrame({"income": range(150, 651, 100)}), {"steps": {"income": 100}}
    plans = explainer.explain_group(rows, APPROVAL, constraints=Constraints(**limits))
    assert (
        "1. Raise income by 800 (or by as many steps of 100 as keep it at or below 1000). (6 rows)"
    ) in str(plans.best())
    assert followed(plans.best(), rows)[1]["income"].tolist() == [950] * 6
    plans.save(tmp_path / "plans.csv")
    line = pd.read_csv(tmp_path / "plans.csv").iloc[-1]
    assert line[["shift", "stop", "step"]].tolist() == [800, 1000, 100]


def test_a_shift_is_printed_with_all_its_digits():
    allowed = [1_000_000_000_001, 1_123_456_789_013, 2_000_000_000_000]
    rows = pd.DataFrame({"assets": allowed[:1]})
    features = {"assets": Numeric(values=allowed)}
    explainer = evocf.Explainer(lambda rows: rows["assets"] == allowed[1], features=features)
    assert "by 123,456,789,012." in str(explainer.explain_group(rows, APPROVAL).best())


def test_a_shift_to_a_listed_value_is_free_of_float_dust():
    features = {"rate": Numeric(1000, 1001, decimals=0)}
    explainer = evocf.Explainer(lambda rows: rows["rate"] == 1000.25, features=features)
    limits = Constraints(allowed={"rate": [1000.1, 1000.25, 1001]})
    plans = explainer.explain_group(pd.DataFrame({"rate": [1000.1]}), APPROVAL, constraints=limits)
    assert "1. Raise rate by 0.15. (1 row)" in str(plans.best())


def test_a_rows_own_words_name_only_what_changes_for_it():
    features = {
        "late": Numeric(0, 9, decimals=0, special=[-7]),
        "pay": Numeric(0, 9, decimals=0),
        "job": evocf.Categorical(["temp", "fixed"]),
    }

    def accepts(rows):
        return ~(rows["late"] > 0) & (rows["pay"] >= 5) & (rows["job"] == "fixed")

    rows = pd.DataFrame({"late": [2, -7, np.nan, 0, 2], "pay": 4, "job": ["temp"] * 4 + ["fixed"]})
    plan = evocf.Explainer(accepts, features=features).explain_group(rows, APPROVAL, max_actions=1)
    named = [re.findall("late|pay|job", words) for words in plan.best()._offers()["words"]]
    assert named == [["late", "pay", "job"], *[["pay", "job"]] * 3, ["late", "pay"]]


def test_a_notebook_shows_what_is_printed_as_a_table():
    plans = usual_plans()
    html, lines = unescape(plans._repr_html_()), repr(plans).splitlines()
    actions = [line for line in lines if line[1:3] == ". "]
    assert len(actions) > 2
    assert all(line in html for line in (lines[0], *actions, lines[-1]))
    assert ">plans[0]<" in plans[-1:]._repr_html_()
    assert "<table>" not in plans[:0]._repr_html_()
