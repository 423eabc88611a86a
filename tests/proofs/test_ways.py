"""Proofs for a label with several classes, without a search that could find the row first."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from evocf import Target
from evocf.models.calls import run
from evocf.proofs.boxes import BoxProver
from evocf.proofs.nearest import NearestProver, nearest_of_any
from evocf.proofs.reading import read_ways
from tests.proofs.support import question_of, soon

DATA = pd.DataFrame({"x": range(40)})


def tree(*classes):
    """Each class takes ten values of x."""
    return DecisionTreeClassifier().fit(DATA, np.repeat(classes, 10))


def asked(model, classes):
    return question_of(model, DATA, {"x": 0}, Target.label(classes), distance="manhattan")


@pytest.mark.parametrize(
    ("model", "nearest"),
    [(tree(*"nabn"), 10), (tree(*"nban"), 10), ([tree(*"nabn"), tree(*"nnab")], 20)],
)
def test_the_bound_is_that_of_the_nearest_class(model, nearest):
    provers = [NearestProver(way) for way in read_ways(asked(model, ["a", "b"]))]
    rows, bound = run(nearest_of_any(provers, math.inf, soon()))
    assert (rows[0, 0], bound) == (nearest, pytest.approx(nearest, rel=1e-4))


def test_a_box_is_proven_only_where_one_class_holds_throughout():
    def verdict(low, high):
        low, high = np.array([low], float), np.array([high], float)
        return run(BoxProver(asked(tree(*"nabn"), ["a", "b"]))(low[None], low, high))

    assert verdict(10, 19) is verdict(20, 29) is True
    assert verdict(15, 25) is False  # it holds, so no row may be said to miss
    assert verdict(25, 35)[0] >= 30


def test_too_many_ways_are_refused():
    with pytest.raises(ValueError, match=r"takes up to 32\. This target leaves 81"):
        read_ways(asked([tree(*"nabc")] * 4, ["a", "b", "c"]))
