import numpy as np
import pytest

from evocf.nsga2 import variation
from tests.problem.support import rng, summing

PARENT, MATE, NEIGHBOUR = [40, 20, 0], [0, 20, 70], [40, 30, 90]


def parents(valid=True, size=2000):
    parts = (np.tile(np.array(part, float), (size, 1)) for part in (PARENT, MATE, NEIGHBOUR))
    return variation.Parents(*parts, np.full(size, valid))


def moved(move, valid=True, **limits):
    offspring = parents(valid)
    move(offspring, summing(**limits).question, rng())
    return offspring.X


def kinds(X):
    return set(map(tuple, X.tolist()))


def cells_moved(X):
    return set((X != PARENT).sum(axis=1))


def test_cross_takes_each_cell_from_either_parent():
    assert kinds(moved(variation.cross)) == {(40, 20, 0), (0, 20, 0), (40, 20, 70), (0, 20, 70)}


def test_blend_stays_on_the_line_through_both_parents_and_goes_beyond_the_first():
    X = moved(variation.blend)
    assert X[:, 2] / 70 == pytest.approx(1 - X[:, 0] / 40)
    assert X[:, 0].min() < 1 < 55 < X[:, 0].max()


def test_reset_undoes_one_change():
    assert kinds(moved(variation.reset)) == {(0, 20, 0), (40, 0, 0)}


@pytest.mark.parametrize(("valid", "sign"), [(True, -1), (False, 1)])
def test_rescale_shrinks_a_valid_change_and_extends_an_invalid_one(valid, sign):
    X = moved(variation.rescale, valid)
    steps = (X - PARENT).sum(axis=1) * sign
    assert cells_moved(X) == {1}
    assert steps.min() == 1
    assert 35 < steps.max() <= 40
    assert not X[:, 2].any()


@pytest.mark.parametrize(("valid", "sign"), [(True, -1), (False, 1)])
def test_rescale_all_keeps_the_proportions(valid, sign):
    X = moved(variation.rescale_all, valid)
    assert X[:, 0] == pytest.approx(2 * X[:, 1])
    assert set(np.sign(X[:, 0] - 40)) == {sign}


def test_trade_moves_two_numbers_and_never_adds_distance():
    X = moved(variation.trade)
    assert cells_moved(X) == {2}
    assert abs(X).sum(axis=1).max() <= 60
    assert X[:, 2].any()


def test_copy_neighbour_favours_the_value_that_differs_most():
    X = moved(variation.copy_neighbour)
    assert kinds(X) == {(40, 30, 0), (40, 20, 90)}
    assert (X[:, 2] == 90).mean() == pytest.approx(0.9, abs=0.03)


def test_nudge_steps_one_number_either_way():
    X = moved(variation.nudge)
    assert cells_moved(X) == {1}
    assert (X < PARENT).any(axis=0).all()
    assert (X > PARENT).any(axis=0).all()


def test_resample_reaches_every_value():
    X = moved(variation.resample, immutable=["a", "b"])
    assert set(np.rint(X[:, 2])) == set(range(101))


@pytest.mark.parametrize(
    "move", [variation.trade, variation.copy_neighbour, variation.nudge, variation.resample]
)
def test_no_move_is_wasted_on_an_immutable_feature(move):
    assert not moved(move, immutable=["c"])[:, 2].any()


def test_vary_makes_one_or_two_moves_by_their_weights():
    def count(feature):
        def move(part, question, rng):
            part.X[:, feature] += 1

        return move

    made = variation.vary(parents(), {count(0): 3, count(1): 1}, summing().question, rng()) - PARENT
    assert set(made.sum(axis=1)) == {1, 2}
    assert made.mean(axis=0) == pytest.approx([1, 1 / 3, 0], abs=0.04)
