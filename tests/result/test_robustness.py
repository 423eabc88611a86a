import pandas as pd
import pytest

import evocf
from evocf import Constraints, Explainer, Numeric, Target
from tests.behaviour.support import TRUE, Classifier, Spy

WHOLE = {"a": Numeric(0, 20, decimals=0, mad=1), "b": Numeric(0, 20, decimals=0, mad=1)}
ZEROS = {"a": 0, "b": 0}


def shares(model, features=WHOLE, row=ZEROS, target=TRUE, limits=None, **options):
    explainer = Explainer(model, features=features)
    result = explainer.explain(row, target, constraints=limits)
    return explainer.robustness(result, samples=6000, **options).tolist()


def about(*values):
    return pytest.approx(list(values), abs=0.025)


def test_a_whole_number_on_the_edge_survives_two_of_its_three_slips():
    assert shares(lambda rows: rows["a"] >= 7) == about(2 / 3)


def test_each_changed_number_slips_by_itself():
    assert shares(lambda rows: (rows["a"] >= 7) & (rows["b"] >= 3)) == about(4 / 9)


def test_the_slip_is_measured_in_mads():
    # From 10.0, slips of ±0.5 × 4 span 8 to 12, of which 9.95 to 11.05 round into the target.
    features = {"a": Numeric(0, 20, decimals=1, mad=4)}
    arguments = (lambda rows: rows["a"], features, {"a": 0.0}, Target.between(10, 11))
    assert shares(*arguments, slip=0.5) == about(1.1 / 4)


def test_a_slip_stays_within_the_limits():
    assert shares(lambda rows: rows["a"] >= 7, limits=Constraints(bounds={"a": (7, 9)})) == [1]


def test_a_slip_is_not_rounded_back_to_the_steps():
    limits = Constraints(steps={"a": 5})
    assert shares(lambda rows: rows["a"] >= 10, limits=limits) == about(2 / 3)


def test_categories_and_unchanged_cells_do_not_slip():
    features = WHOLE | {"plan": evocf.Categorical(["basic", "plus"])}
    row = {"a": 5, "b": 5, "plan": "basic"}
    assert shares(lambda rows: (rows["plan"] == "plus") & (rows["a"] == 5), features, row) == [1]


def test_the_models_own_predict_judges_a_slip():
    def probabilities(rows):
        return [0.4 - rows["a"] / 100, 0.6 + rows["a"] / 100]

    model = Classifier([False, True], probabilities, lambda p: (p[:, 1] > 0.665).astype(int))
    assert shares(model) == about(2 / 3)


def test_every_model_of_a_list_must_accept_a_slip():
    assert shares([lambda rows: rows["a"] >= 7, lambda rows: rows["a"] <= 7]) == about(1 / 3)


def test_a_loaded_result_with_rules_is_scored_under_its_index_and_by_the_seed(tmp_path):
    explainer = Explainer(lambda rows: (rows["a"] >= 7) | (rows["b"] == 9), features=WHOLE)
    limits = Constraints(rules=[lambda candidates, row: candidates["a"] < 15])
    result = explainer.explain(ZEROS, TRUE, constraints=limits)
    result.save(tmp_path / "why.json")
    scores = explainer.robustness(evocf.load(tmp_path / "why.json"), samples=6000)
    assert scores.tolist() == about(2 / 3, 1 / 3)
    pd.testing.assert_series_equal(scores, explainer.robustness(result, samples=6000))
    assert not scores.equals(explainer.robustness(result, samples=6000, seed=1))


def test_picks_keep_their_index():
    data = pd.DataFrame({"a": range(5), "b": range(5)})
    explainer = Explainer(lambda rows: rows["a"] >= 3, data)
    whole = explainer.explain(ZEROS, TRUE, constraints=Constraints(exclude_records=False))
    picks = whole.best(2, by="implausibility")
    assert explainer.robustness(picks).index.tolist() == [3, 2]


def test_no_answer_has_no_scores_and_costs_no_model_call():
    spy = Spy(lambda rows: rows["a"] > 99)
    explainer = Explainer(spy, features=WHOLE)
    result = explainer.explain(ZEROS, TRUE)
    spy.frames.clear()
    assert explainer.robustness(result).empty
    assert not spy.frames


def test_bad_arguments_are_refused():
    explainer = Explainer(lambda rows: rows["a"] >= 7, features=WHOLE)
    result = explainer.explain(ZEROS, TRUE)
    with pytest.raises(ValueError, match="slip must"):
        explainer.robustness(result, slip=-1)
    with pytest.raises(ValueError, match="samples must"):
        explainer.robustness(result, samples=0)
    with pytest.raises(TypeError, match="must be a Result"):
        explainer.robustness(result.counterfactuals)
    with pytest.raises(ValueError, match="'c'"):
        Explainer(len, features={"c": Numeric(0, 1)}).robustness(result)
    (failed,) = explainer.explain_many(pd.DataFrame({"a": ["x"], "b": [0]}), TRUE)
    with pytest.raises(ValueError, match="no row to work on"):
        explainer.robustness(failed)
