import pandas as pd
import pytest

import evocf
from tests.views.cases import EXPLAINER, ROW, result_of


def test_a_mask_and_labels_give_the_same_rows_in_the_results_order():
    result = result_of("priced")
    mask = result.objectives["n_changed"] == 2
    labels = mask.index[mask]
    assert 1 < len(labels) < len(mask)
    for rows in (mask, mask[::-1], mask.tolist(), mask.to_numpy(), labels[::-1], set(labels)):
        part = result.select(rows)
        pd.testing.assert_frame_equal(part.counterfactuals, result.counterfactuals[mask])
        pd.testing.assert_series_equal(part.unusual, result.unusual[mask])
        pd.testing.assert_series_equal(part.sentences, result.sentences[mask])
    assert result.select(labels[0]).counterfactuals.index.tolist() == [labels[0]]
    assert set(part.best().counterfactuals.index) <= set(labels)
    assert part.frontier().objectives["price"].min() == result.objectives["price"][mask].min()
    assert set(result.frontier().select(mask).objectives["n_changed"]) == {2}


def test_it_claims_no_proof_that_no_longer_holds(tmp_path):
    result = result_of("found")
    distances = result.objectives["distance"]
    assert result.select([0]).proven
    result.select(distances > distances.min()).save(tmp_path / "far.json")
    far = evocf.load(tmp_path / "far.json")
    assert not far.proven
    assert "Proven" not in repr(far)
    assert "nearer may exist" not in repr(far)
    assert "a selection only" in repr(far.best())
    assert "a selection only" not in repr(result.select(distances.index))


def test_a_part_of_an_exact_curve_is_not_called_exact():
    curve = EXPLAINER.explain(ROW, evocf.Target.highest())
    assert "no outcome can be had for less" in repr(curve)
    assert "no outcome can be had for less" not in repr(curve.select([0, 5]).frontier())


def test_a_strategy_does_not_become_minimal_by_losing_its_rivals():
    strategies = result_of("found").strategies
    padded = result_of("found").select(strategies.query("not minimal")["best"])
    assert not padded.strategies["minimal"].any()
    assert " minimal strateg" not in repr(padded).splitlines()[0]


@pytest.mark.parametrize(
    ("rows", "error", "message"),
    [
        ([], ValueError, "keeps none of the"),
        ([0, 9999], ValueError, "names 9999, which is not in"),
        ([True, False], ValueError, "has 2 bools for"),
        (pd.Series([True], [0]), ValueError, "each label of the counterfactuals once"),
        (pd.DataFrame(), TypeError, "pass its index"),
    ],
)
def test_what_names_no_rows_is_refused(rows, error, message):
    with pytest.raises(error, match=message):
        result_of("found").select(rows)


def test_a_result_without_rows_stays_as_it_is():
    result = result_of("not_found")
    assert result.select(result.unusual < 0.9).status == "not_found"
