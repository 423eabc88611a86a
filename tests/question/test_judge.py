import numpy as np
import pandas as pd
import pytest

from evocf import Target
from evocf.question.judging.calls import run
from evocf.question.judging.judge import Judge
from evocf.question.model import adapt_models


class Stubborn:
    """Its rows are its probabilities, yet `predict` always gives the first class."""

    classes_ = ("a", "b", "c")

    def predict_proba(self, rows):
        return np.array(rows["x"].tolist())

    def predict(self, rows):
        return ["a"] * len(rows)


def echo(rows):
    return rows["x"]


def read(models, target, values, **options):
    judge = Judge(adapt_models(models, ["x"], False), target)
    return run(judge.read(pd.DataFrame({"x": values}), **options))


def test_the_gap_is_the_distance_to_the_interval_or_the_point():
    assert read(echo, Target.between(2, 4), [0, 2, 4, 7, None]).gap.tolist() == [2, 0, 0, 3, np.inf]
    assert read(echo, Target.value(3, 1), [2.5, 7]).gap.tolist() == [0.5, 4]


def test_a_labels_gap_is_the_shortfall_to_the_leader():
    shares = [[0.5, 0.2, 0.3], [0.3, 0.4, 0.3]]
    assert read(Stubborn(), Target.label("b"), shares).gap == pytest.approx([0.3, 0])
    assert read(Stubborn(), Target.label("b", 0.35), shares).gap == pytest.approx([0.15, 0])
    assert 0 < read(Stubborn(), Target.label("b"), shares, exact=True).gap[1] < 1e-6


def test_without_probabilities_the_gap_is_zero_or_one():
    assert read(echo, Target.label("b"), ["a", "b", None]).gap.tolist() == [1, 0, np.inf]


def test_of_several_models_the_least_margin_is_reported():
    reading = read([echo, lambda rows: 2 * rows["x"]], Target.between(0, 10), [1, 4.5, 8])
    assert (reading.prediction.tolist(), reading.gap.tolist()) == ([1, 9, 16], [0, 0, 6])


@pytest.mark.parametrize(
    ("label", "output", "message"), [(1, 0.37, "Use Target.between"), ("1", 0, "labels are like 0")]
)
def test_a_label_that_a_function_cannot_give_is_refused(label, output, message):
    with pytest.raises(ValueError, match=message):
        Judge(adapt_models(echo, ["x"], False), Target.label(label)).check_own_label(output)
