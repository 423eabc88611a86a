from types import SimpleNamespace

import pytest
from sklearn.linear_model import Ridge

from evocf import Derived, Fixed, Numeric, OneHot
from evocf.spec.causes import Causes, check_graph
from tests.data.support import layout_of

SCHEMA = layout_of(
    age=Numeric(0, 9), pay=Numeric(0, 9), town=Fixed(), twice=Derived(len), fuel=OneHot(["gas"])
).schema


def test_parents_come_before_their_effects():
    causes = Causes({"c": ["b", "a", "b"], "b": "a", "a": []})
    assert list(causes.parents.items()) == [("b", ("a",)), ("c", ("b", "a"))]


def test_a_directed_graph_is_read_by_its_predecessors():
    assert Causes(SimpleNamespace(pred={"a": {}, "b": {"a": {}}})) == Causes({"b": ["a"]})


@pytest.mark.parametrize(
    ("parents", "equations", "message"),
    [
        ({"b": "a", "c": "b", "a": "c"}, None, "cycle: 'b' -> 'c' -> 'a' -> 'b'"),
        ({"a": "a"}, None, "cycle: 'a' -> 'a'"),
        ({}, None, "needs an effect"),
        ([("a", "b")], None, "must be a dict"),
        ({"b": 3}, None, r"parents\['b'\] must be a list"),
        ({"b": "a"}, {"a": len}, "'a', which is not an effect"),
        ({"b": "a"}, {"b": "a * 2"}, "must be a function"),
        ({"b": "a"}, {"b": Ridge}, r"such as Ridge\(\)"),
    ],
)
def test_a_faulty_graph_is_refused(parents, equations, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Causes(parents, equations=equations)


@pytest.mark.parametrize(
    ("causes", "message"),
    [
        (Causes({"pay": "agee"}), "'agee', which is not a column. Did you mean 'age'"),
        (Causes({"pay": "gas"}), "name its one-hot group 'fuel'"),
        (Causes({"town": "pay"}), "'town', which never changes"),
        (Causes({"pay": "twice"}), "Give it parents too"),
        (Causes({"twice": "age"}, equations={"twice": len}), "its equation already"),
    ],
)
def test_a_graph_must_fit_the_features(causes, message):
    with pytest.raises(ValueError, match=message):
        check_graph(causes, SCHEMA)
