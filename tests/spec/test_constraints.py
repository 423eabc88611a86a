import numpy as np
import pytest

from evocf import Constraints
from evocf.spec.constraints import clauses, without_code


def test_input_is_copied_into_one_form():
    bounds = {"b": [None, np.int8(3)]}
    limits = Constraints(immutable="age", bounds=bounds, within={"c": " 5 %"}, allowed=None)
    bounds.clear()
    assert (limits.immutable, limits.bounds) == (("age",), {"b": (-np.inf, 3)})
    assert (limits.within, limits.allowed) == ({"c": "5%"}, {})


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"bounds": {"a": 5}}, r"bounds\['a'\] must be \(low, high\)"),
        ({"bounds": [("a", 1, 2)]}, "bounds must be a dict"),
        ({"allowed": {"a": []}}, "is empty. To hold a feature"),
        ({"allowed": {"a": "red"}}, "must be a list"),
        ({"within": {"a": "-5%"}}, "a share such as '20%'"),
        ({"steps": {"a": 0}}, "above 0"),
        ({"max_changed": -1}, "at least 0"),
        ({"rules": ["a < b"]}, "must be a function"),
        ({"increase_only": ["a"], "decrease_only": ["a"]}, "'a' is both"),
    ],
)
def test_faults_are_refused(limits, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Constraints(**limits)


def test_each_clause_lifts_only_itself():
    limits = Constraints(immutable=["a", "b"], steps={"c": 1000})
    assert [(clause, clause.lifted(limits)) for clause in clauses(limits)] == [
        ("a cannot change", Constraints(immutable=["b"], steps={"c": 1000})),
        ("b cannot change", Constraints(immutable=["a"], steps={"c": 1000})),
        ("c changes in steps of 1,000", Constraints(immutable=["a", "b"])),
    ]


@pytest.mark.parametrize(
    ("pair", "words"), [((None, 5), "a stays at 5 or below"), ((5, None), "a stays at 5 or above")]
)
def test_an_open_bound_reads_without_infinity(pair, words):
    assert next(clauses(Constraints(bounds={"a": pair}))) == words


def test_rules_are_kept_by_name_and_cannot_be_run():
    kept = without_code(Constraints(rules=[max, lambda c, row: c]))
    assert [rule.name for rule in kept.rules] == ["max", "rule 2"]
    with pytest.raises(ValueError, match="Only the name of 'max' was kept"):
        kept.rules[0]()
