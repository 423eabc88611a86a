import numpy as np
import pytest

from evocf import Target


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (Target.label(np.str_("a")), "'a'"),
        (Target.label(1, 0.8), "P(1) of at least 0.8"),
        (Target.between(-np.inf, 1500), "a prediction of at most 1,500"),
        (Target.between(1, 2), "a prediction from 1 to 2"),
        (Target.value(0.004, 0.0005), "a prediction within 0.0005 of 0.004"),
    ],
)
def test_a_target_in_words(target, words):
    assert str(target) == words


@pytest.mark.parametrize(
    ("build", "arguments", "message"),
    [
        (Target.label, (["a", ["b"]],), "a single class"),
        (Target.label, ([],), "at least one class"),
        (Target.label, ("a", 1.2), "from 0 to 1, not 1.2"),
        (Target.between, (2, 1), "No prediction lies between 2 and 1"),
        (Target.between, (np.nan, 1), "low end must be a number"),
        (Target.value, (1, -1), "tolerance must be at least 0"),
    ],
)
def test_a_faulty_target_is_refused(build, arguments, message):
    with pytest.raises(ValueError, match=message):
        build(*arguments)
