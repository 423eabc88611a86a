import numpy as np

from evocf.search.archive import Archive
from evocf.search.children import Children
from evocf.search.screening import Standings, most_promising
from tests.search.support import rng, summing


def screened(X, chance, size):
    ledger = summing([[30, 0, 0]])
    children = Children(np.array(X, float), *np.zeros((2, len(X)), int))
    return Standings(ledger, Archive(ledger)).screen(children, np.array(chance), size, rng())


def test_children_that_could_add_nothing_come_last():
    useless = [[a, b, 0] for a in range(31, 41) for b in range(5)]
    nearer, new_route = [20, 0, 0], [0, 0, 35]
    assert {50, 51} <= set(screened([*useless, nearer, new_route], [1] * 52, 5))


def test_of_equal_children_the_likelier_is_predicted():
    X = [[0, 20, 0], [0, 0, 20], [20, 0, 0]]
    assert 1 in screened(X, [0.001, 0.9, 0.001], 2)


def test_a_niches_later_rows_yield_to_another_niche():
    promise, niches = np.array([1, 0.9, 0.6, 0]), np.array([7, 7, 8, 9])
    assert most_promising(promise, niches, 9).tolist() == [0, 2, 1]
