"""What the page is told, against values worked by hand and against the library's own verbs."""

import datetime
import html
import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import evocf
from evocf import Constraints, Target
from evocf.result.text.sentences import headline
from tests.app.support import DATA, DEBT, EXPLAINER, HOME, INCOME, ROW, TARGET, YEARS, score

PYTHONS_WORDS = re.compile(r"[a-z]_[a-z]|\w=|immutable|bounds|grid|constraint|--|evocf\.")
LIMITS = Constraints(
    immutable=["years"],
    increase_only=["income"],
    bounds={"debt": (2, None)},
    within={"income": "150%"},
    steps={"debt": 2},
    allowed={"home": ["rent", "own"]},
    costs={"income": 0.5, "home": {"own": 3}},
    max_changed=2,
    exclude_records=True,
    rules=[lambda rows, _: rows["income"] != 7],
)


def table(client, fields):
    return pd.read_csv(io.StringIO(client.download("table", fields)), index_col="counterfactual")


def assert_answers_as(client, fields, result):
    assert result.status == "found"
    assert client.ask("search", fields)["result"]["headline"] == headline(result, brief=True)
    shown = table(client, fields)
    assert shown[list(DATA)].to_dict("index") == result.counterfactuals.to_dict("index")
    assert shown["distance"].tolist() == pytest.approx(result.objectives["distance"].tolist())


def test_every_kind_of_limit_survives_the_page(serve):
    client = serve(constraints=LIMITS)
    assert_answers_as(client, client.fields(), EXPLAINER.explain(ROW, TARGET, constraints=LIMITS))
    letter = EXPLAINER.advise(ROW, TARGET, constraints=LIMITS).letter()
    options = client.ask("advice", client.fields())["advice"]["options"]
    assert options
    assert all(f"{n}. {option['words']}" in letter for n, option in enumerate(options, start=1))


def test_typed_values_limits_and_targets_are_the_librarys(serve):
    client = serve()
    typed = {
        f"value.{DEBT}": " 9 ",
        f"value.{HOME}": "other",
        f"direction.{YEARS}": "down",
        f"high.{INCOME}": "10",
        f"within.{INCOME}": "1 200",
        "target.0.kind": "value",
        "target.0.value": "4",
        "target.0.tolerance": "1",
    }
    limits = Constraints(
        decrease_only=["years"], bounds={"income": (None, 10)}, within={"income": 1200}
    )
    row = ROW | {"debt": 9, "home": "other"}
    result = EXPLAINER.explain(row, Target.value(4, 1), constraints=limits)
    assert_answers_as(client, client.fields(typed), result)


@pytest.mark.parametrize(
    ("typed", "field", "said"),
    [
        ({"value.0": "1,5"}, "value.0", "Type a number"),
        ({"value.0": ""}, "value.0", "Type a number"),
        ({"value.0": "1e999"}, "value.0", "Type a number"),
        ({"value.3": "owm"}, "value.3", "Choose from 'other', 'own', 'rent'"),
        ({"low.1": "5", "high.1": "2"}, "high.1", "below the lower"),
        ({"cost.1": "0"}, "cost.1", "above 0"),
        ({"within.1": "-3%"}, "within.1", "0 or more"),
        ({"allowed.3": "none"}, "allowed.3", "Tick at least one"),
        ({"allowed.0": "100,200,300"}, "allowed.0", "one number or several"),
        ({"max_changed": "1.5"}, "max_changed", "whole number"),
        ({"target.0.low": ""}, "target.0.low", "at least one end"),
        ({"locked.0": "on", "low.0": "5"}, "limits.0", "it cannot change and stays at 5"),
        ({"low.0": "5.2", "high.0": "5.4"}, "limits.0", "and 5.4. Its values are 1 apart."),
        ({"steps.0": "0.5"}, "limits.0", "holds whole numbers"),
        ({"low.0": "5", "max_changed": "0"}, "max_changed", "income must change to come within"),
    ],
)
def test_a_bad_field_is_named(serve, typed, field, said):
    client = serve()
    marked = client.ask("search", client.fields(typed))["marked"]
    assert list(marked) == [field]
    assert said in marked[field]
    assert not PYTHONS_WORDS.search(marked[field])


def test_all_bad_fields_are_named_at_once_and_a_bad_limit_leaves_the_decision(serve):
    client = serve()
    fields = client.fields({"cost.0": "x", "steps.1": "x"})
    assert client.ask("decision", fields)["decision"]["outputs"] == [["Prediction", "-2"]]
    marked = client.ask("search", fields | {"value.2": "x"})["marked"]
    assert sorted(marked) == ["cost.0", "steps.1", "value.2"]


def turns(client, edits=()):
    marks = client.ask("decision", client.fields(edits))["marks"]
    return {int(place): [text for text, _ in mark["turns"]] for place, mark in marks.items()}


def test_a_mark_is_the_first_value_that_turns_the_decision_either_way(serve):
    client = serve(constraints=Constraints(immutable=["income"]))
    assert turns(client) == {INCOME: ["7"], DEBT: ["2"], YEARS: ["5"], HOME: ["own"]}
    assert turns(client, {"value.0": "8"}) == {INCOME: ["6"], DEBT: ["8"], YEARS: [], HOME: []}


def test_marks_are_exact_on_a_fine_grid_and_on_both_sides(serve):
    features = {"x": evocf.Numeric(0, 1_000_000, decimals=2)}
    explainer = evocf.Explainer(lambda rows: abs(rows["x"] - 400_000.005), features=features)
    client = serve(explainer, Target.between(123_456.78, np.inf), {"x": 400_000})
    (mark,) = client.ask("decision", client.fields())["marks"].values()
    assert [words for _, words in mark["turns"]] == ["276,543.22", "523,456.79"]
    assert mark["spans"] == [[0, 276_543.22], [523_456.79, 1_000_000]]


def test_lifting_a_blocker_gives_an_answer(serve):
    client = serve(constraints=Constraints(mutable=["years"], within={"years": 1}))
    fields = client.fields()
    blockers = client.ask("search", fields)["result"]["blockers"]
    assert len(blockers) == 4
    for blocker in blockers:
        assert client.ask("search", fields | blocker["lifting"])["result"]["status"] == "found"


def test_carrying_on_from_any_row_reaches_the_target_with_its_effects(serve):
    causes = evocf.Causes({"debt": ["income"]}, equations={"debt": lambda rows: -rows["income"]})
    client = serve(evocf.Explainer(score, DATA, causes=causes))
    fields = client.fields({f"indirect.{DEBT}": "on"})
    edits = client.ask("search", fields)["result"]["edits"]["valid"]
    assert {"value.0": "5", "value.1": "4"} in edits
    assert all(client.ask("decision", fields | each)["decision"]["reached"] for each in edits)


def test_a_class_and_its_probability_can_be_changed(serve):
    data = DATA.drop(columns="home")
    model = LogisticRegression().fit(data, np.where(score(DATA) > 2, "yes", "no"))
    client = serve(evocf.Explainer(model, data), Target.label("yes").named("approval"))
    chance = model.predict_proba(pd.DataFrame([ROW])[list(data)])[0, 1]
    decision = client.ask("decision", client.fields())["decision"]
    assert decision["outputs"] == [["Decision", "no"], ["P(approval)", f"{chance:.3g}"]]
    for at_least, reached in (("", True), ("1", False)):
        edits = {"target.0.label": "no", "target.0.at_least": at_least}
        decision = client.ask("decision", client.fields(edits))["decision"]
        assert decision["reached"] is reached
        assert "'no'" in decision["target"]


def test_each_part_of_a_joint_target_has_its_fields(serve):
    explainer = evocf.Explainer({"score": score, "debt": lambda rows: rows["debt"]}, DATA)
    client = serve(explainer, Target.all({"score": TARGET, "debt": Target.between(0, 9)}))
    joint = Target.all({"score": TARGET, "debt": Target.between(0, 3)})
    assert_answers_as(client, client.fields({"target.1.high": "3"}), explainer.explain(ROW, joint))


def test_cells_that_were_left_alone_reach_the_model_as_they_are(serve):
    seen = []
    data = DATA.assign(
        ratio=DATA["debt"] / 7 + 1 / 3,
        id=2**53 + 1 + np.arange(60),
        day=pd.date_range("2030-01-01", periods=60),
        double=2 * DATA["income"],
    )
    features = {"id": evocf.Fixed(), "double": evocf.Derived(lambda rows: 2 * rows["income"])}
    explainer = evocf.Explainer(lambda r: seen.append(r) or score(r), data, features=features)
    client = serve(explainer, row=2)
    fields = client.fields({"value.0": "100", "value.6": "2031-12-24"})
    assert client.ask("decision", fields)["decision"]["derived"] == {"7": "200"}
    edited = {"income": 100, "day": datetime.datetime(2031, 12, 24), "double": 200}
    assert seen[0].to_dict("records") == [data.to_dict("records")[2] | edited]


def test_without_data_it_starts_on_a_new_row(serve):
    features = {"visits": evocf.Numeric(0, 20, decimals=0), "plan": evocf.Categorical(["a", "b"])}
    explainer = evocf.Explainer(lambda rows: rows["visits"] > 12, features=features)
    client = serve(explainer, Target.label(True), None)
    assert client.ask("layout")["row"] == {"source": "new", "value.0": "10", "value.1": "a"}
    assert client.ask("search", client.fields())["result"]["edits"]["valid"] == [{"value.0": "13"}]


@pytest.mark.parametrize(
    ("query", "fits"),
    [
        ("", "income >= 0"),
        ("OWN", "home == 'own'"),
        ("income > 8, home = rent", "income > 8 and home == 'rent'"),
        ("Debt<=1,oth", "debt <= 1 and home == 'other'"),
        ("income > 1,000", "income > 1000"),
        ("home == rent", "home == 'rent'"),
        ('home = "rent" AND debt < 4 & row > 9', "home == 'rent' and debt < 4 and index > 9"),
        ("'own' and `debt` <> 3", "home == 'own' and debt != 3"),
        ("home != rent, debt != 3", "home != 'rent' and debt != 3"),
    ],
)
def test_rows_are_found_by_their_values_a_page_at_a_time(serve, query, fits):
    client, wanted = serve(), DATA.query(fits)
    for start in (0, 10):
        page = client.ask("find", client.fields({"query": query, "start": str(start)}))
        rows = wanted[start : start + 10]
        assert page["count"] == len(wanted)
        assert [row["position"] for row in page["rows"]] == rows.index.tolist()
        assert [row["decision"]["reached"] for row in page["rows"]] == (score(rows) >= 2).tolist()


def test_a_word_is_found_by_its_start_and_a_gap_as_missing(serve):
    data = pd.DataFrame({"home": ["parents", "rented", "to rent"], "pay": [1, np.nan, 3]})
    client = serve(evocf.Explainer(lambda rows: rows["pay"].fillna(0), data), row=0)
    found = {
        query: [
            row["position"] for row in client.ask("find", client.fields({"query": query}))["rows"]
        ]
        for query in ("rent", "missing", "pay = missing", "pay != missing")
    }
    assert list(found.values()) == [[1, 2], [1], [1], [0, 2]]


def test_the_files_of_an_edited_record_state_the_edits(serve):
    client, edits = serve(), {"value.0": "4", "value.3": "other"}
    said = "Suppose that income were 4 instead of 3 and home were 'other' instead of 'rent'. The"
    assert said in html.unescape(client.download("letter", client.fields(edits)))
    said = "The row was edited. This report supposes that income were 4 instead of 3 and home"
    assert said in client.download("report", client.fields(edits))
    assert "was edited" not in client.download("report", client.fields())
    assert "Suppose" not in client.download("letter", client.fields())
    assert "Suppose" not in client.download("letter", client.fields(edits | {"source": "new"}))


def test_the_outcome_names_only_a_target_that_is_sure_to_reach_it(serve):
    data = DATA.drop(columns="home")
    model = LogisticRegression().fit(data, score(DATA) >= 5)
    client = serve(evocf.Explainer(model, data), Target.label(True).named("approval"), 0)
    for chance, is_named in {"": True, "0.8": True, "0.5": False, "0.1": False}.items():
        decision = client.ask("decision", client.fields({"target.0.at_least": chance}))["decision"]
        assert ("approval" in decision["target"]) == is_named


def test_a_probability_to_reach_is_never_hidden_by_the_outcomes_name(serve):
    data = DATA.drop(columns="home")
    explainer = evocf.Explainer(LogisticRegression().fit(data, score(DATA) >= 5), data)
    client = serve(explainer, Target.label(True).named("approval"), 0)
    decision = client.ask("decision", client.fields({"target.0.at_least": "0.8"}))["decision"]
    assert decision["target"] == "approval with a probability of at least 0.8"
    assert decision["terms"] == ""
    assert [label for label, _ in decision["outputs"]] == ["P(True)"]
    client = serve(explainer, Target.label(True, 0.8).named("approval"), 0)
    decision = client.ask("decision", client.fields())["decision"]
    assert (decision["target"], decision["terms"]) == ("approval", "P(True) of at least 0.8")


@pytest.mark.parametrize("method", [evocf.Evolution(max_evaluations=200), evocf.Exact()])
def test_an_answers_sentences_use_none_of_pythons_words(serve, method):
    data = DATA.drop(columns="home").add(DATA.index / 1000, axis=0)
    client = serve(evocf.Explainer(LinearRegression().fit(data, score(DATA)), data), method=method)
    locks = {f"locked.{place}": "on" for place in (INCOME, DEBT, YEARS)}
    for edits in ({}, locks, {"target.0.low": "99"}, {"value.0": "11", "high.0": "9"}):
        result = client.ask("search", client.fields(edits))["result"]
        said = [result["headline"], *result["proof"], *result["whyNot"], *result["notes"]]
        assert [line for line in said if PYTHONS_WORDS.search(line)] == []


def test_a_download_is_of_the_answer_that_its_tab_shows(serve, monkeypatch):
    monkeypatch.setattr("evocf.app.service._MOST_KEPT", 3)
    bonus = [0]  # as under a time limit, the same question gets another answer each time
    client = serve(evocf.Explainer(lambda rows: score(rows) + bonus[0], DATA))
    fields = client.fields({f"locked.{place}": "on" for place in (DEBT, YEARS, HOME)})
    first, other = client.ask("advice", fields)["advice"], {"id": ""}
    for bonus[0] in (1, 1, 1, 2):
        other = client.ask("advice", fields | {"replaces": other["id"]})["advice"]
    assert first["options"] != other["options"]
    for shown in (first, other):
        letter = client.ask("download", {"file": "letter", "id": shown["id"]})["text"]
        assert shown["options"][0]["words"] in letter
    assert "no longer kept" in client.ask("download", {"file": "letter", "id": "1"})["error"]


def found(client, query, **more):
    page = client.ask("find", client.fields({"query": query, **more}))
    return page.get("marked", {}).get("query") or [row["position"] for row in page["rows"]]


def test_the_rows_that_miss_the_target_are_listed_past_one_that_the_model_fails_on(
    serve, monkeypatch
):
    def model(rows):
        if (rows["years"] == 99).any():
            raise KeyError("years")
        return score(rows)

    misses = DATA.index[score(DATA) < 2]
    data = DATA.assign(years=DATA["years"].mask(DATA.index == misses[1], 99))
    client, misses = serve(evocf.Explainer(model, data)), misses.delete(1).tolist()
    assert found(client, "", only="missed", start="10") == misses[10:20]
    rents = DATA.index[(score(DATA) >= 2) & (DATA["home"] == "rent")].tolist()
    assert found(client, "rent", only="reached") == rents[:10]
    page = client.ask("find", client.fields({"only": "missed"}))
    assert (page["count"], page["isCounted"]) == (len(misses), True)
    monkeypatch.setattr("evocf.app.finder._ROWS_AT_ONCE", 4)
    page = client.ask("find", client.fields({"only": "reached"}))
    assert 10 < page["count"] < 15
    assert not page["isCounted"]


def test_a_row_is_found_by_its_number_and_only_an_order_is_compared(serve):
    client = serve()
    assert found(client, "row 29") == found(client, "Row = 29") == [29]
    assert found(client, "row > 57") == [58, 59]
    assert found(client, "home > 3") == "home has no order. Compare it with = or !=."
    home = evocf.Categorical(["other", "rent", "own"], ordered=True)
    client = serve(evocf.Explainer(score, DATA, features={"home": home}))
    assert found(client, "home > rent") == DATA.query("home == 'own'").index[:10].tolist()
    assert "not a value of home" in found(client, "home > 3")


def test_a_query_that_is_not_understood_is_not_said_to_fit_no_row(serve):
    lands = ["Trinidad and Tobago", "Korea, South", "<=50K", "d'Ivoire"]
    data = pd.DataFrame({"land": lands * 3, "pay": range(12), "tips and pay": range(12, 0, -1)})
    client = serve(evocf.Explainer(lambda rows: rows["pay"], data), row=0)
    assert found(client, "land = trinidad and tobago and pay > 0") == [4, 8]
    assert found(client, 'tips and pay > 7, land = "Korea, South"') == [1]
    assert found(client, "land == <=50K") == found(client, "'<=50K'") == [2, 6, 10]
    assert found(client, "d'Ivoire, pay > 99") == found(client, "99") == []
    assert "not a value of land" in found(client, "land != Korea or pay < 2")
    assert found(client, "pay = 1 or pay = 2") == "pay is a number, and '1 or pay = 2' is none."
    assert found(client, "pay 3").startswith("No row holds 'pay 3'.")


def test_a_rows_number_finds_it_first_and_a_wrong_name_is_said(serve):
    client = serve()
    assert client.ask("find", client.fields({"query": "7"}))["rows"][0]["position"] == 7
    assert "Did you mean 'income'" in found(client, "incom > 3")
    hiding = "missed" if score(DATA)[7] >= 2 else "reached"
    assert found(client, "7", only=hiding)[0] == 7
    assert found(client, "row 7", only=hiding) == [7]
    assert client.ask("row", {"source": "60"})["error"] == "There is no row '60'."


def test_with_100000_rows_the_page_gets_no_more_than_with_60(serve):
    def loaded(data):
        client = serve(evocf.Explainer(score, data))
        return len(str([client.ask("layout"), client.ask("find", client.fields({"query": "own"}))]))

    rng = np.random.default_rng(0)
    large = pd.DataFrame({name: rng.choice(DATA[name], 100_000) for name in DATA})
    assert loaded(large) < 1.1 * loaded(DATA)
