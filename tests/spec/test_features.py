import numpy as np
import pytest

from evocf import Categorical, Derived, Numeric, OneHot


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: Numeric(5, 1), "low, 5, is above its high, 1"),
        (lambda: Numeric(0, np.inf), "high must be a finite number"),
        (lambda: Numeric(mad=0), "mad must be above 0"),
        (lambda: Categorical(["a", "a"]), "none repeated or missing"),
        (lambda: Categorical(["a", None]), "none repeated or missing"),
        (lambda: Categorical("abc"), "levels must be a list"),
        (lambda: OneHot([]), "at least one column"),
        (lambda: Derived("a / b"), "needs a function"),
    ],
)
def test_a_faulty_feature_is_refused(declare, message):
    with pytest.raises((TypeError, ValueError), match=message):
        declare()
