"""Nothing of a stranger: the other records hold marked values, and no output may show one."""

import io
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest

import evocf
from evocf import Constraints, Explainer, Fixed, Target
from tests.behaviour.support import QUICK, Spy

HIGH = Target.between(100, np.inf)
ASKED = 3  # the first rows; they hold no mark
# In text, in JSON and in a pickle: a name, a date of birth, a case number or an amount.
MARK = re.compile(r"Stranger|196\d-\d\d-\d\d|(?<![\d.])(?:77,?7\d\d,?\d31|4\d,?\d{3}\.37)(?!\d)")


def names_of(kind, size, rng):
    names = pd.Series([f"Stranger {n}" for n in rng.permutation(size)])
    if kind == "repeats":
        names[rng.integers(size, size=1 + size // 20)] = names[size - 1]
    elif kind == "mostly none":
        names[rng.random(size) < 0.6] = "none"
    elif kind == "three rows each":
        names = names.take(np.arange(size) // 3).reset_index(drop=True)
    return names


def planted(seed, kind, size, dtype):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "name": names_of(kind, size, rng),
            "born": pd.Timestamp("1960-01-01") + pd.to_timedelta(rng.choice(3600, size), "D"),
            "case_id": 77_700_031 + 100 * rng.choice(900, size, replace=False),
            "estate": 40_000.37 + rng.choice(9000, size, replace=False),
            "income": rng.integers(0, 100, size),
            "debt": rng.integers(0, 20, size),
        }
    )
    data.loc[size - 1, "case_id"] = data.loc[size - 2, "case_id"]
    for n in range(ASKED):
        data.loc[n] = [f"Asker {n}", pd.Timestamp("1999-01-01"), n, 100.0, 20 + n, 10]
    data["name"] = data["name"].astype(dtype)
    if dtype == "category":
        data["born"] = data["born"].dt.strftime("%Y-%m-%d").astype(dtype)
    return data


def score(rows):
    """It reads the marked columns, so that they are among the reasons."""
    is_old = rows["born"].astype(str) < "1980"
    marks = 9 * is_old + 8 * (rows["case_id"] > 9) + 7 * (rows["estate"] > 999)
    return rows["income"] - rows["debt"] + marks + 20


def cells_in(thing):
    """A pickle holds numbers and dates as bytes, so they are read from the frames in it."""
    found = []

    class Reader(pickle.Pickler):
        def reducer_override(self, obj):
            if isinstance(obj, np.ndarray | pd.api.extensions.ExtensionArray):
                found.extend(map(str, obj.ravel()))
            return NotImplemented

        def persistent_id(self, obj):
            found.extend([str(obj)] if isinstance(obj, int | float) else [])

    Reader(io.BytesIO()).dump(thing)
    return " ".join(found)


def outputs(answer, folder, suffixes):
    yield "print", repr(answer)
    yield "pickle", pickle.dumps(answer).decode("latin-1") + cells_in(answer)
    for method in ("letter", "to_dict", "_repr_html_"):
        if hasattr(answer, method):
            yield method, json.dumps(getattr(answer, method)())
    for suffix in suffixes:
        answer.save(folder / f"answer{suffix}")
        yield suffix, (folder / f"answer{suffix}").read_text("utf-8")


def leaks(answer, folder, suffixes=(".json", ".html", ".csv")):
    found = {how: MARK.findall(text)[:2] for how, text in outputs(answer, folder, suffixes)}
    return {how: marks for how, marks in found.items() if marks}


CASES = [
    ("repeats", 300, "object"),
    ("distinct", 300, "category"),
    ("mostly none", 200, "category"),
    ("three rows each", 240, "string"),
    ("distinct", 40, "category"),
]


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)), ids=str)
def test_no_output_of_any_verb_holds_a_strangers_mark(seed, case, tmp_path):
    data = planted(seed, *case)
    model, rows = Spy(score), data.head(ASKED)
    explainer = Explainer(model, data, features={"estate": Fixed()})
    result = explainer.explain(rows.head(1), HIGH, method=QUICK, seed=seed)
    advice = explainer.advise(rows.head(1), HIGH, k=1, reasons=5, method=QUICK, seed=seed)
    problem = explainer.problem(rows.head(1), HIGH)
    assert (result.status, advice.status) == ("found", "found")
    assert {"born", "case_id", "estate"} <= set(advice.reasons["feature"])
    assert leaks(result, tmp_path) == {}
    assert leaks(problem.result(), tmp_path, [".json"]) == {}
    assert leaks(advice, tmp_path, [".json", ".html", ".txt"]) == {}

    # The second row fails, and the third has no answer. Their index is cut from everybody's.
    many = data.set_index([data["name"].rename("who"), data["born"].rename("when")]).head(ASKED)
    many = many.assign(income=[20, "much", 22], note=many["name"].array)
    limits = {"constraints": Constraints(mutable=["debt"]), "method": QUICK}
    audit = explainer.explain_many(many, HIGH, **limits)
    assert [each.status for each in audit] == ["not_found", "failed", "not_found"]
    assert leaks(audit, tmp_path) == {}
    assert leaks(explainer.advise_many(many, HIGH, **limits), tmp_path, []) == {}
    assert leaks(explainer.explain_group(rows, HIGH, max_actions=1), tmp_path) == {}

    assert explainer.robustness(result, slip=0).eq(1).all()
    assert all(frame.dtypes.equals(data.dtypes) for frame in model.frames)


def test_the_search_for_marks_finds_each_kind():
    data = planted(0, "distinct", 40, "object")
    assert all(MARK.search(cells_in(data[[name]].tail(1))) for name in data.columns[:4])


def test_a_slice_of_an_audit_holds_only_its_own_rows(tmp_path):
    data = planted(0, "distinct", 40, "category")
    explainer = Explainer(score, data, features={"estate": Fixed()})
    audit = explainer.explain_many(data.head(ASKED + 1), HIGH, method=QUICK)
    assert leaks(audit[:1], tmp_path, [".json"]) == {}
    assert leaks(audit, tmp_path, [".json"]) != {}


def test_a_name_that_the_dtype_lacks_is_refused_without_the_others():
    data = planted(0, "distinct", 40, "category").drop(range(ASKED))
    data["name"] = data["name"].cat.remove_unused_categories()
    with pytest.raises(ValueError, match="cannot hold 'Newcomer'") as refusal:
        Explainer(score, data).explain(data.iloc[0].to_dict() | {"name": "Newcomer"}, HIGH)
    assert "Stranger" not in str(refusal.value)


def test_a_fixed_category_that_many_share_keeps_its_dtype():
    data = planted(0, "distinct", 300, "category")
    data["state"] = pd.Categorical([f"state {n % 50}" for n in range(len(data))])
    explainer = Explainer(score, data, features={"state": Fixed()})
    rows = explainer.explain(data.head(1), HIGH, method=QUICK).counterfactuals
    assert rows["state"].dtype == data["state"].dtype
    assert rows["name"].cat.categories.tolist() == ["Asker 0"]


@pytest.mark.parametrize("own", [100.0, 44_100.0])
def test_a_typical_amount_is_rounded_wherever_it_stands(own):
    amounts = [44_234.37 + n for n in range(21)]
    data = pd.DataFrame({"estate": [*amounts, 0.0, 90_000.0]})
    advice = Explainer(lambda rows: rows["estate"], data).advise(
        {"estate": own}, Target.between(44_200, np.inf)
    )
    typical = 44_000 if own == 100 else 44_200
    assert advice.to_dict()["reasons"][0]["typical"] == typical
    assert f"(typically about {typical:,})" in advice.letter()


def test_nothing_is_typical_of_a_few_records(tmp_path):
    data = pd.DataFrame({"job": ["clerk"] * 30 + ["judge"] * 2, "pay": [1] * 30 + [77] * 2})
    explainer = Explainer(lambda rows: rows["pay"] + 50 * (rows["job"] == "judge"), data)
    explainer.advise(data.head(1), HIGH).save(tmp_path / "advice.json")
    advice = evocf.load(tmp_path / "advice.json")
    assert advice.reasons["typical"].isna().tolist() == [True, True]
    assert "- Pay: 1\n- Job: clerk\n" in advice.letter()


def test_of_a_number_that_can_change_only_the_schema_holds_the_extremes(tmp_path):
    data = planted(0, "distinct", 101 + ASKED, "object")[["estate", "debt"]][ASKED:]
    explainer = Explainer(lambda rows: rows["estate"], data)
    advice = explainer.advise({"estate": 100.0, "debt": 1}, Target.between(45_000, np.inf))
    assert advice.notes[0].startswith("estate is 100, outside its range of about 40,")
    assert leaks(advice, tmp_path, [".html", ".txt"]).keys() == {"pickle"}
    extremes = {str(data["estate"].min()), str(data["estate"].max())}
    for _, text in outputs(advice, tmp_path, [".json"]):
        assert set(MARK.findall(text)) <= extremes
