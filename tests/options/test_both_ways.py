"""What is turned into options comes back as it was."""

import math
from dataclasses import fields
from typing import get_args, get_type_hints

import pytest

import evocf
from evocf import Constraints, Target
from evocf.options.constraints import constraint_options, constraints_from
from evocf.options.features import feature_from, feature_options
from evocf.options.search import method_from, method_options
from evocf.options.targets import target_from, target_options
from tests.views.cases import EXPLAINER

TARGETS = [
    Target.label(False),
    Target.label("good", at_least=0).named("approval"),
    Target.between(-math.inf, 0),
    Target.value(0, 0),
    Target.highest().named("strength"),
    Target.lowest(False),
]
LIMITS = Constraints(
    immutable=["years"],
    mutable=["income", "home"],
    indirect=["debt"],
    increase_only=["income"],
    decrease_only=["debt"],
    bounds={"debt": (2, None)},
    allowed={"home": ["rent", "own"], "income": [3, 9]},
    within={"income": "150%", "debt": 0},
    steps={"debt": 2},
    max_changed=0,
    costs={"income": 0.5, "home": {"own": 3}},
    fill_missing=False,
    relations=[1, 0],
    exclude_records=False,
)


def test_every_kind_of_target():
    kinds = set(get_args(get_type_hints(Target)["kind"]))
    assert {target.kind for target in TARGETS} == kinds - {"all"}
    assert [target_from(target_options(target)) for target in TARGETS] == TARGETS


def test_every_kind_of_constraint():
    options = constraint_options(LIMITS)
    assert len(options) == len([field for field in fields(Constraints) if field.name != "rules"])
    assert constraints_from(options, EXPLAINER.schema) == LIMITS
    assert constraint_options(Constraints()) == {}


@pytest.mark.parametrize("method", [None, evocf.Wachter(restarts=2), evocf.Exact(time_limit=3)])
def test_a_method(method):
    assert method_from(method_options(method)) == method


@pytest.mark.parametrize(
    ("table", "feature"),
    [
        ({"label": "the ratio", "decimals": 2}, evocf.Numeric(decimals=2, label="the ratio")),
        ({"levels": ["a", "b"], "unit": "x"}, evocf.Categorical(["a", "b"], unit="x")),
        ({"columns": ["a", "b"]}, evocf.OneHot(["a", "b"])),
        ({"reason": "a name"}, evocf.Fixed("a name")),
    ],
)
def test_a_feature_whose_settings_tell_its_kind(table, feature):
    assert feature_from("x", table) == feature
    assert feature_from("x", feature_options(feature)) == feature
