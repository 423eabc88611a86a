"""The classes that the releases' pickles may name, beyond those that the fixtures hold."""

import pickle

import pytest

import evocf

NAMED_THEN = [
    "evocf.question.causes.graph.Causes",
    "evocf.question.features.Derived",
    "evocf.question.features.Fixed",
    "evocf.question.features.OneHot",
    "evocf.question.model._PerRecord",
    "evocf.question.named.Named",
    "evocf.search.evolution.Evolution",
    "evocf.search.exact.Exact",
]


@pytest.mark.parametrize("path", NAMED_THEN)
def test_a_pickle_finds_a_class_under_its_old_module(path):
    module, _, name = path.rpartition(".")
    found = pickle.loads(f"c{module}\n{name}\n.".encode())
    assert found.__name__ == name
    assert found is getattr(evocf, name, found)
