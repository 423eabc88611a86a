"""A derived value is shown where it moves, and keeps its range or its bounds."""

import math

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import evocf
from evocf import Constraints, Derived, Target
from tests.app.support import Client

# Shares of 100. Sand lies from 70 to 90, though the others could leave it anything from 60 to 100.
MIXES = pd.DataFrame({"lime": [0, 20, 10, 10, 5], "soda": [20, 0, 0, 20, 10]}).eval(
    "sand = 100 - lime - soda"
)
ROW, LIME = MIXES.iloc[[4]], Constraints(mutable=["lime"])


def hardness(rows):
    return 2 * rows["lime"] + rows["soda"]


def explainer(data=MIXES, **ends):
    sand = Derived(lambda rows: 100 - rows["lime"] - rows["soda"], unit="%", **ends)
    return evocf.Explainer(hardness, data, features={"sand": sand})


def sands(asked, row=ROW, **limits):
    found = asked.explain(row, Target.highest(), constraints=Constraints(**limits))
    return found.counterfactuals["sand"]


def test_every_view_shows_it_where_it_moves():
    result = explainer().explain(ROW, Target.between(30, 99), constraints=LIME).best(1)
    assert result.sentences.iloc[0].startswith(
        "If lime were 10 instead of 5, and as a result sand were 80% instead of 85%, the"
    )
    assert result.changes[["feature", "old", "new", "role"]].to_numpy().tolist() == [
        ["lime", 5, 10, "action"],
        ["sand", 85, 80, "effect"],
    ]
    assert result.objectives["n_changed"].tolist() == [1]
    assert result.to_dict()["picks"][0]["effects"] == [{"feature": "sand", "old": 85, "new": 80}]
    assert "sand</th><td>85%</td>\n<td><em>80%</em> ↓" in result._repr_html_()
    ax = result.plot.changes()
    assert ax.child_axes[0].get_yticklabels()[1].get_text() == "85% → 80%  (follows)"
    assert [0.75, 0.5] in [list(line.get_xdata()) for line in ax.lines]
    plt.close(ax.figure)


def test_so_does_a_card_of_the_report(open_report):
    page = open_report(explainer().explain(ROW, Target.between(30, 99), constraints=LIME).best(1))
    changes = page.locator("#picks .change").all_text_contents()
    assert changes == ["lime 5 → 10", "sand 85% → 80%follows"]


def test_an_audit_counts_it_as_an_effect():
    changes = explainer().explain_many(ROW, Target.between(30, 99), constraints=LIME).changes()
    assert changes[["feature", "shift", "role"]].to_numpy().tolist()[1] == ["sand", -5, "effect"]


def test_changes_that_cancel_do_not_move_it_and_a_ratio_is_cut_short():
    features = {
        "a": evocf.Numeric(values=[0.1, 0.3]),
        "b": evocf.Numeric(values=[0.2, 0]),
        "total": Derived(lambda rows: rows["a"] + rows["b"]),
        "third": Derived(lambda rows: rows["a"] / 9),
        "kind": Derived(lambda rows: rows["b"].map({0: "pure", 0.2: "mixed"})),
    }
    asked = evocf.Explainer(lambda rows: rows["a"] - rows["b"], features=features)
    result = asked.explain({"a": 0.1, "b": 0.2}, Target.between(0.2, 1))
    assert result.changes["feature"].tolist() == ["a", "b", "third", "kind"]
    assert "third were 0.0333333 instead of 0.0111111 and kind were 'pure'" in result.sentences[0]
    plt.close(result.plot.changes().figure)
    limits = Constraints(bounds={"kind": (0, 1)})
    with pytest.raises(ValueError, match="bounds names 'kind', whose formula gives no numbers"):
        asked.explain({"a": 0.1, "b": 0.2}, Target.highest(), constraints=limits)


def test_it_keeps_the_datas_range_unless_another_is_stated():
    assert sands(explainer()).min() == 70
    assert sands(explainer(), bounds={"sand": (65, None)}).min() == 65
    assert sands(explainer(low=-math.inf)).min() == 60
    assert sands(explainer(MIXES.assign(sand=0))).min() == 60  # a placeholder tells nothing


def test_a_row_outside_the_range_may_stay_there_but_one_outside_bounds_may_not():
    outside = {"lime": 15, "soda": 20}
    assert sands(explainer(), outside).min() == 65
    assert explainer().explain(outside, Target.between(0, 99)).status == "already_met"
    limits = Constraints(bounds={"sand": (72, 78)})
    moved = explainer().explain(outside, Target.between(0, 99), constraints=limits)
    assert moved.status == "found"
    assert moved.counterfactuals["sand"].between(72, 78).all()
    assert sands(explainer(), bounds={"sand": (None, 62)}).between(60, 62).sum() > 0


def test_what_stands_in_the_way_is_named():
    assert "No change may take sand below 70% or above 90%" in repr(
        explainer().explain(ROW, Target.between(55, 99))
    )
    limits = Constraints(bounds={"sand": (84, 90)})
    blocked = explainer().explain(ROW, Target.between(45, 99), constraints=limits)
    assert blocked.blockers == ("sand stays between 84 and 90",)
    assert "No change may take" not in repr(blocked)


def test_the_range_and_the_bounds_are_saved(tmp_path):
    limits = Constraints(bounds={"sand": (75, None)})
    result = explainer(high=math.inf).explain(ROW, Target.between(30, 99), constraints=limits)
    result.save(tmp_path / "why.json")
    loaded = evocf.load(tmp_path / "why.json")
    sand = loaded.schema.features["sand"]
    assert (sand.low, sand.high, loaded.constraints) == (70, math.inf, limits)
    assert repr(loaded) == repr(result)


def test_evaluate_holds_others_to_the_bounds_alone():
    rows = pd.DataFrame({"lime": [20, 20, 20], "soda": [0, 10, 20]})
    limits = Constraints(bounds={"sand": (75, None)})
    assert explainer().evaluate(ROW, Target.between(30, 99), rows)["valid"].all()
    scores = explainer().evaluate(ROW, Target.between(30, 99), rows, constraints=limits)
    assert scores["valid"].tolist() == [True, False, False]


@pytest.mark.parametrize(("bounds", "status"), [({}, "not_found"), ({"sand": (60, 90)}, "found")])
def test_plans_keep_it_too(bounds, status):
    limits = Constraints(bounds=bounds)
    assert (
        explainer().explain_group(MIXES, Target.between(55, 99), constraints=limits).status
        == status
    )


def test_plans_do_not_say_that_it_stays_the_same():
    plans = explainer().explain_group(MIXES, Target.between(30, 99))
    assert "everything else stays the same apart from sand." in repr(plans)


def test_the_live_page_keeps_its_bounds_though_they_have_no_field():
    limits = Constraints(bounds={"sand": (75, None)})
    running = explainer().serve(
        Target.highest(), row=ROW, constraints=limits, browser=False, block=False
    )
    try:
        client = Client(running.address)
        assert "sand stays at 75% or above" in str(client.ask("layout"))
        answer = str(client.ask("search", client.fields()))
    finally:
        running.stop()
    assert "sand were 75% instead" in answer
    assert "sand were 74% instead" not in answer


def test_advice_keeps_its_bounds_in_all_of_its_ranges():
    limits = Constraints(bounds={"sand": (75, None)}, immutable=["soda"])
    advice = explainer().advise(ROW, Target.between(30, 99), constraints=limits)
    assert advice.steps[["feature", "high"]].to_numpy().tolist() == [["lime", 15]]
