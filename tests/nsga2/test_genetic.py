import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import binary_tournament
from pymoo.core.mutation import Mutation
from pymoo.operators.crossover.nox import NoCrossover
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.crossover.ux import UX
from pymoo.operators.mutation.nom import NoMutation
from pymoo.operators.mutation.pm import PM
from pymoo.operators.selection.rnd import RandomSelection
from pymoo.operators.selection.tournament import TournamentSelection

import evocf
from evocf.nsga2.variation import reproduce
from evocf.problem.problem import population_of
from tests.behaviour.support import found
from tests.problem.support import at_least, rng, summing, total, wholes

LINE = [[a, a, a] for a in range(1, 101)]


def children(problem, entries, size=2000, **operators):
    mating = evocf.Evolution().algorithm(problem).mating
    vars(mating).update(operators)
    pop = population_of(problem.evaluations.X[entries])
    return reproduce(mating, problem, pop, size, random_state=rng())


@pytest.mark.parametrize(("low", "rivals"), [(50, 1), (500, 4)])
def test_a_parent_is_the_best_placed_of_its_rivals(low, rivals):
    parents = children(summing(LINE, low=low), np.arange(100, 0, -1)).parents
    assert (parents > 50).mean() == pytest.approx(1 - 0.5**rivals, abs=0.03)


def test_another_selection_picks_the_parents_from_the_population():
    parents = children(summing(LINE), [3, 19], selection=RandomSelection()).parents
    assert set(parents) == {3, 19}
    assert (parents == 3).mean() == pytest.approx(0.5, abs=0.03)


def test_without_crossover_and_mutation_each_child_is_its_parent():
    problem = summing(LINE)
    copies = children(problem, [3, 19, 40], crossover=NoCrossover(), mutation=NoMutation())
    assert (problem.evaluations.X[copies.parents] == copies.X).all()


def test_another_crossover_makes_the_children_and_keeps_its_probability():
    def mixed(prob):
        X = children(summing(LINE), [3, 19], crossover=UX(prob=prob), mutation=NoMutation()).X
        assert set(X.ravel()) == {3, 19}
        return (np.ptp(X, axis=1) > 0).mean()

    assert mixed(0) == 0 < mixed(0.3) < mixed(1) / 2


def test_another_mutation_changes_the_children():
    class Seventy(Mutation):
        def _do(self, problem, X, **kwargs):
            return np.where([True, False, False], 70, X)

    assert set(children(summing(LINE), [3, 19], mutation=Seventy()).X[:, 0]) == {70}


@pytest.mark.parametrize(
    ("name", "operator"),
    [
        ("selection", TournamentSelection(binary_tournament)),
        ("crossover", SBX()),
        ("mutation", PM()),
    ],
)
def test_explain_uses_an_operator_that_is_set_on_the_mating(name, operator):
    class Swapped(evocf.Evolution):
        def algorithm(self, problem):
            algorithm = super().algorithm(problem)
            setattr(algorithm.mating, name, operator)
            return algorithm

    def asked(kind):
        frames, row = [], {"a": 0, "b": 0, "c": np.nan}
        method = kind(max_evaluations=500)
        model = lambda rows: frames.append(rows) or total(rows)  # noqa: E731
        found(model, None, row, at_least(150), features=wholes("abc"), method=method)
        return frames

    swapped, plain = asked(Swapped), asked(evocf.Evolution)
    assert swapped[1].equals(plain[1])
    assert not swapped[2].equals(plain[2])
