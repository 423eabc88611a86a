import time
from types import SimpleNamespace

import numpy as np
import pytest

from evocf.nsga2.termination import MAX_OFFSPRING, Budget
from tests.problem.support import add, summing, total

MISSES = [[a, b, 0] for a in range(1, 11) for b in range(1, 11)]


def run(problem, batches, *, evaluations=1000, started=0, generations=12, time_limit=None):
    """Evaluates each generation's rows; gives the budget and the sizes it asked for next."""
    budget, sizes = Budget(evaluations, generations, time_limit), []
    algorithm = SimpleNamespace(problem=problem, data={}, evaluator=SimpleNamespace(n_eval=np.inf))
    algorithm.start_time = time.time() - started
    for number, rows in enumerate(batches, 1):
        add(problem, rows)
        algorithm.n_gen = number
        budget.update(algorithm)
        if budget.has_terminated():
            break
        sizes.append(algorithm.n_offsprings)
    return budget, sizes


@pytest.mark.parametrize(("limits", "spare"), [({}, 880), ({"max_changed": 2}, 700)])
def test_what_is_left_is_spread_evenly_and_more_is_kept_to_seek_blockers(limits, spare):
    _, sizes = run(summing(low=90, **limits), [MISSES], generations=5)
    assert sizes == [spare // 4]


def test_under_a_floor_the_generations_start_small():
    problem = summing(low=90)
    problem.question.floor = 0.1
    assert run(problem, [MISSES], generations=4)[1] == [880 // (1 + 2**0.5 + 2)]


def test_it_ends_when_the_evaluations_are_spent():
    budget, sizes = run(summing(low=90), [MISSES[:50], MISSES[:98]], evaluations=100)
    assert (len(sizes), budget.reason) == (1, "max_evaluations")


def test_it_ends_after_its_generations_unless_they_were_capped():
    assert len(run(summing(low=90), [MISSES] * 9, generations=3)[1]) == 2
    _, sizes = run(summing(low=90), [MISSES] * 9, generations=3, evaluations=10**5)
    assert sizes == [MAX_OFFSPRING] * 9


@pytest.mark.parametrize(("started", "ended"), [(0, False), (61, True)])
def test_it_ends_at_the_time_limit(started, ended):
    budget, _ = run(summing(low=90), [MISSES], started=started, time_limit=60)
    assert budget.has_terminated() == (budget.reason == "time_limit") == ended


@pytest.mark.parametrize(("model", "patience"), [(total, 2), (lambda x: (total(x) > 49) * 50, 4)])
def test_it_converges_once_the_answer_stands_still_and_later_on_a_plateau(model, patience):
    nearer = [[[a, 0, 0], *MISSES] for a in (90, 80, 70)]
    budget, sizes = run(summing(low=50, model=model), nearer + [MISSES] * 8)
    assert (len(sizes) + 1, budget.reason) == (3 + patience, "converged")


def test_smaller_generations_get_more_patience():
    budget, sizes = run(summing(low=50), [[[90, 0, 0], *MISSES]] * 9, generations=36)
    assert (len(sizes) + 1, budget.reason) == (1 + 6, "converged")


def test_a_nearer_second_strategy_is_progress():
    generations = [[[50, 0, 0], [0, b, 0], *MISSES] for b in range(100, 60, -5)]
    budget, _ = run(summing(low=50), generations)
    assert not budget.has_terminated()


@pytest.mark.parametrize(("floor", "ends"), [(0, False), (0.1, True)])
def test_a_slight_gain_in_volume_is_progress_only_where_the_whole_front_is_asked_for(floor, ends):
    problem = summing(low=190, model=lambda rows: total(rows) + 50 * (rows["c"] > 0))
    problem.question.floor = floor
    # Each generation gains 0.7% in volume and comes 0.7% nearer.
    generations = [[[100, 100, 0], [100, b, 1], *MISSES] for b in range(49, 43, -1)]
    assert run(problem, generations)[0].has_terminated() == ends


def test_a_gain_in_one_of_the_users_objectives_is_progress():
    problem = summing(low=50, objectives={"loss": lambda rows, row: -rows["a"]})
    budget, _ = run(problem, [[[50, 0, 0], [a, 0, 0], *MISSES] for a in range(60, 68)])
    assert not budget.has_terminated()
