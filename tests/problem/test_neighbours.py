import numpy as np
import pandas as pd
import pytest

from evocf.nsga2.sampling import random_rows
from tests.problem.support import at_least, problem_of, rng


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("size", [3, 3000])
def test_the_nearest_row_is_that_of_a_search_through_all(size, missing):
    draw = rng()
    data = pd.DataFrame(draw.normal(size=(size, 4)).round(3) * [1, 1e6, 1e-6, 5], columns=[*"abcd"])
    data["e"] = draw.choice(["x", "y", "z"], size)
    data = data.mask((draw.random(data.shape) < missing) & (data.index > 1).reshape(-1, 1))
    problem = problem_of(lambda rows: rows["d"].fillna(0), data.iloc[[2]], at_least(99), data=data)
    space, rows = problem.question.space, problem.neighbours.rows
    X = random_rows(space, draw, 400)

    spans = np.append(data[[*"abcd"]].max() - data[[*"abcd"]].min(), 1)
    A, B = X[:, None], rows[None]
    terms = np.where(space.numeric, abs(A - B) / spans, A != B)
    terms = np.where(np.isnan(A) | np.isnan(B), np.isnan(A) != np.isnan(B), terms)
    distances = terms.mean(axis=2)

    nearest, implausibility = problem.neighbours.nearest(X, space.changed(X))
    assert implausibility == pytest.approx(distances.min(axis=1), abs=1e-6)
    assert implausibility == pytest.approx(distances[np.arange(len(X)), nearest], abs=1e-12)
