"""`unusual`: implausibility on the scale of the records' own distances from each other."""

import json

import numpy as np
import pandas as pd
import pytest

import evocf
from tests.result.cases import diagonal
from tests.views.cases import result_of

TRUE = evocf.Target.label(True)
WARNING = "unlike the data"
# Two tight groups, with nothing between them.
GROUPS = pd.DataFrame({"x": [*range(10), *range(90, 100)]})


def between_the_groups(x):
    explainer = evocf.Explainer(lambda rows: rows["x"] >= 40, GROUPS)
    return explainer.explain({"x": x}, TRUE)


def gower(rows, records):
    total = np.zeros((len(rows), len(records)))
    for name, column in records.items():
        ours, theirs = rows[name].to_numpy()[:, None], column.to_numpy()
        is_missing = pd.isna(ours), pd.isna(theirs)
        terms = ours != theirs
        if column.dtype.kind in "fi":
            terms = abs(ours - theirs) / (column.max() - column.min())
        total += np.where(is_missing[0] | is_missing[1], is_missing[0] != is_missing[1], terms)
    return total / records.shape[1]


def test_it_is_the_share_of_distinct_records_with_a_nearer_neighbour():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "a": rng.integers(0, 30, 80),
            "b": np.where(rng.random(80) < 0.2, np.nan, rng.integers(5, 20, 80)),
            "c": np.where(rng.random(80) < 0.2, np.nan, rng.integers(-9, 9, 80)),
            "kind": rng.choice(["p", "q", "r", None], 80),
        }
    )
    data = pd.concat([data, data[:30]], ignore_index=True)
    explainer = evocf.Explainer(lambda rows: rows["a"] + rows["b"].fillna(0) > 40, data)
    result = explainer.explain({"a": 3, "b": 6, "c": 0, "kind": "p"}, TRUE)

    records = data.drop_duplicates()
    spacing = (gower(records, records) + np.diag([np.inf] * len(records))).min(axis=1)
    nearest = gower(result.counterfactuals, records).min(axis=1)
    expected = (spacing < nearest[:, None] - 1e-9).mean(axis=1)
    assert len(set(expected)) > 5
    np.testing.assert_allclose(result.unusual, expected)
    picks = result.best(2, by="implausibility").unusual
    pd.testing.assert_series_equal(picks, result.unusual[picks.index])


def test_sentences_and_the_notebook_warn_only_of_rows_beyond_the_records_spacing():
    result = between_the_groups(5)
    xs = result.counterfactuals["x"]
    assert result.unusual.tolist() == [float(x < 89) for x in xs]  # 89 ties with all records
    assert result.sentences.str.contains(WARNING).tolist() == (xs < 89).tolist()
    assert WARNING in repr(result)
    assert f"Pick 1 is {WARNING}" in result._repr_html_()


def test_a_letter_names_the_options_that_are_unlike_the_data():
    data = GROUPS.assign(y=GROUPS["x"] % 2)
    explainer = evocf.Explainer(lambda rows: (rows["x"] >= 40) | (rows["y"] == 1), data)
    advice = explainer.advise({"x": 4, "y": 0}, TRUE)
    assert advice.steps["feature"].tolist() == ["x", "y"]
    assert "Option 1 would make a case unlike those on record" in advice.letter()
    limits = evocf.Constraints(immutable=["x"])
    assert "unlike" not in explainer.advise({"x": 4, "y": 0}, TRUE, constraints=limits).letter()


def test_there_is_no_warning_if_the_row_is_as_unusual():
    result = between_the_groups(30)
    assert result.row_unusual == result.unusual[0] == 1
    assert not result.sentences.str.contains(WARNING).any()


def test_it_is_nan_without_data_or_a_second_record():
    assert result_of("labels_without_data").unusual.isna().all()
    features = {"x": evocf.Numeric(0, 9, decimals=0)}
    explainer = evocf.Explainer(lambda rows: rows["x"] > 4, GROUPS.iloc[[0, 0]], features=features)
    assert explainer.explain({"x": 0}, TRUE).unusual.isna().tolist() == [True]


def test_it_is_saved_and_is_nan_in_an_older_file(tmp_path):
    result, path = diagonal(), tmp_path / "why.json"
    result.save(path)
    pd.testing.assert_series_equal(evocf.load(path).unusual, result.unusual)
    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | {"unusual_shares": [0, 0, 0, 7]}))
    with pytest.raises(ValueError, match=r"damaged.*between 0 and 1"):
        evocf.load(path)
    del stored["unusual_shares"], stored["row_unusual"]
    path.write_text(json.dumps(stored))
    assert evocf.load(path).unusual.isna().tolist() == [True] * 4


@pytest.mark.parametrize("n_rows", [3_000, 40_000])
def test_a_sample_does_not_make_ordinary_rows_unusual(n_rows):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.random((n_rows, 2)).round(5), columns=["x", "y"])
    explainer = evocf.Explainer(lambda rows: rows["x"] > 0.7, data, plausibility_sample=2_000)
    problem = explainer.problem({"x": 0.1, "y": 0.1}, TRUE)
    ordinary = rng.uniform(0.75, 0.95, (40, 2)).round(5)
    shares = [problem.result(row[None]).unusual[0] for row in ordinary]
    assert 0.35 < np.mean(shares) < 0.62  # a half, as for any record
