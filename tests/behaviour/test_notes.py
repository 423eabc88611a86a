"""What is doubtful in a question is said before its answer."""

import html
import json
import warnings

import numpy as np
import pandas as pd
import pytest

import evocf
from evocf import Categorical, Explainer, Numeric, Target
from tests.behaviour.support import QUICK, TRUE, Classifier, Spy, explain, table

DATA = table(pay=(0.0, 100.0), debt=(0.0, 50.0), home=["OWN", "RENT"])
ROW = {"pay": 20.0, "debt": 30.0, "home": "RENT"}
GOOD, HIGH = Target.label("good"), Target.between(0.5, np.inf)
RANDOM = "The model disagrees with itself"


def chance(rows):
    return (rows["pay"] - rows["debt"] + 50).to_numpy() / 150


def noisy(size=0.1, seed=0):
    rng = np.random.default_rng(seed)
    return lambda rows: chance(rows) + rng.normal(0, size, len(rows))


def classifier(function, decide=None):
    def probabilities(rows):
        good = function(rows).clip(0, 1)
        return 1 - good, good

    return Classifier(["bad", "good"], probabilities, decide)


def labels(function):
    return lambda rows: function(rows) >= 0.5


def random_models(seed):
    rng = np.random.default_rng(seed)
    return {
        "probability": (classifier(noisy(seed=seed)), GOOD),
        "at_least": (classifier(noisy(seed=seed)), Target.label("good", at_least=0.6)),
        "number": (noisy(seed=seed), HIGH),
        "faint": (noisy(0.002, seed), HIGH),
        "label": (labels(noisy(seed=seed)), TRUE),
        "drawn label": (classifier(chance, lambda p: 1 * (rng.random(len(p)) < p[:, 1])), GOOD),
        "one draw a call": (lambda rows: chance(rows) + rng.normal(0, 0.1), HIGH),
        "seeded in each call": (lambda rows: noisy(0.2, seed)(rows), HIGH),
        "one of two": ([lambda rows: chance(rows) - 0.3, noisy(0.01, seed)], HIGH),
        "part": ({"risk": noisy(seed=seed)}, Target.all({"risk": HIGH})),
    }


@pytest.mark.parametrize("kind", random_models(0))
@pytest.mark.parametrize("seed", range(2))
def test_a_random_model_is_noticed_and_that_is_said_first(kind, seed):
    model, target = random_models(seed)[kind]
    result = explain(model, DATA, ROW | {"debt": 51.0}, target, seed=seed)
    assert result.notes[0].startswith(RANDOM)
    assert str(result).startswith(f"Note: {RANDOM}")


@pytest.mark.parametrize(
    ("model", "target", "status"),
    [
        (noisy(), HIGH, "found"),
        (labels(noisy()), TRUE, "found"),
        (noisy(), Target.between(9, 10), "not_found"),
        (noisy(), Target.between(-9, 9), "already_met"),
    ],
)
def test_under_a_random_model_nothing_is_proven(model, target, status, tmp_path):
    result = explain(model, DATA, ROW, target, mutable=["pay"], steps={"pay": 1})
    result.save(tmp_path / "result.json")
    for each in (result, evocf.load(tmp_path / "result.json")):
        assert each.notes[0].startswith(RANDOM)
        assert (each.status, each.proven, np.isnan(each.lower_bound)) == (status, False, True)
        assert "Proven" not in str(each)
        assert "impossible" not in str(each)


def test_wachter_and_a_run_of_your_own_notice_it_too():
    result = explain(noisy(), DATA, ROW, HIGH, method=evocf.Wachter(max_evaluations=300))
    assert result.notes[0].startswith(RANDOM)
    assert Explainer(noisy(), DATA).problem(ROW, HIGH).result().notes[0].startswith(RANDOM)


def by_batch(size):
    """Float noise: the same for the same batch."""
    return lambda rows: chance(rows) * (1 + size * (-1) ** len(rows))


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (by_batch(1e-15), HIGH),
        (by_batch(1e-6), HIGH),
        (by_batch(4e-3), HIGH),  # half precision
        (classifier(by_batch(1e-6)), GOOD),
        (lambda rows: chance(rows) >= 0.5 + 1e-15 * (len(rows) < 20), TRUE),  # pay 55 is a tie
        (lambda rows: by_batch(1e-7)(rows) * 1e6 - chance(rows) * 1e6 + rows.pay - 20, HIGH),
        (classifier(chance, lambda p: 1 * (p[:, 1] > 0.7)), GOOD),
        (lambda rows: np.where(rows.pay == 20, np.nan, chance(rows)), HIGH),
    ],
)
@pytest.mark.parametrize("limits", [{}, {"mutable": ["pay"], "steps": {"pay": 1}}])
def test_float_noise_between_batches_is_no_disagreement(model, target, limits):
    assert explain(model, DATA, ROW, target, **limits).notes == ()


@pytest.mark.parametrize(
    ("function", "target", "most"), [(chance, HIGH, 3), (labels(chance), TRUE, 17)]
)
def test_noticing_takes_a_few_rows_and_no_call_of_its_own(function, target, most):
    model = Spy(function)
    explain(model, DATA, ROW, target, method=evocf.Evolution(max_evaluations=1500))
    repeated = model.seen.duplicated()
    assert 3 <= repeated.sum() <= most + 3  # rows on the very boundary are also asked alone
    calls = np.repeat(range(len(model.frames)), list(map(len, model.frames)))
    only_repeats = repeated.groupby(calls).all()
    assert all(len(model.frames[call]) == 1 for call in only_repeats.index[only_repeats])
    assert not any(frame.equals(model.frames[0]) for frame in model.frames[1:])


def notes_on(row, data=DATA, **features):
    return explain(labels(chance), data, ROW | row, features=features).notes


@pytest.mark.parametrize(
    ("row", "features", "notes"),
    [
        ({"pay": 100.0, "debt": np.nan, "home": None}, {}, ()),
        (
            {"home": "rent"},
            {},
            ("home is 'rent', which is not one of its known levels. Did you mean 'RENT'?",),
        ),
        ({"home": "boat"}, {}, ("home is 'boat', which is not one of its known levels.",)),
        ({"home": "boat"}, {"home": Categorical(["OWN", "RENT", "boat"])}, ()),
        ({"debt": -7.0}, {}, ("debt is -7, outside its range of 0 to 50.",)),
        (
            {"pay": 90.0},
            {"pay": Numeric(0, 80, label="salary", unit="€")},
            ("salary is €90, outside its range of €0 to €80.",),
        ),
    ],
)
def test_an_unknown_level_and_a_number_outside_its_range_get_a_note(row, features, notes):
    with warnings.catch_warnings(action="error"):
        assert notes_on(row, **features) == notes


def test_a_float32_at_the_end_of_its_range_gets_none():
    data = DATA.astype({"debt": "float32"})
    assert notes_on({"debt": 0.3}, data, debt=Numeric(0, 0.3)) == ()


def test_a_category_that_the_data_never_uses_gets_one():
    sizes = pd.CategoricalDtype(["s", "m", "l"], ordered=True)
    data = DATA.assign(home=pd.Series(["s", "l"] * 100, dtype=sizes))
    assert notes_on({"home": "m"}, data) == ("home is 'm', which is not one of its known levels.",)


def test_notes_of_one_kind_are_cut_short():
    explainer = Explainer(lambda rows: rows[0] > 0, pd.DataFrame(np.eye(9)))
    notes = explainer.explain(np.full(9, 5.0), TRUE).notes
    assert (len(notes), notes[-1]) == (6, "The like is true of 4 more of the row's values.")


@pytest.fixture(scope="module")
def noted():
    return explain(labels(chance), DATA, ROW | {"home": "<b>rent"}, method=QUICK)


def test_every_view_shows_the_note_before_the_answer(noted, tmp_path):
    noted.save(tmp_path / "report.html")
    (note,) = noted.best().notes
    for page in (noted._repr_html_(), (tmp_path / "report.html").read_text()):
        assert "<b>rent" not in page
        assert html.unescape(page).index(note) < page.index("strateg", page.index("Note:"))
    assert str(noted).splitlines()[0] == f"Note: {note}"


def test_notes_are_saved_and_a_file_without_them_has_none(noted, tmp_path):
    noted.save(path := tmp_path / "result.json")
    assert evocf.load(path).notes == noted.notes
    stored = json.loads(path.read_text())
    del stored["notes"]
    path.write_text(json.dumps(stored))
    assert evocf.load(path).notes == ()


@pytest.mark.parametrize("kind", ["probability", "label"])
def test_advice_prints_its_notes_first_and_keeps_them_out_of_the_letter(kind, tmp_path):
    model, target = random_models(0)[kind]
    advice = Explainer(model, DATA).advise(ROW | {"home": "rent"}, target, method=QUICK)
    assert [note[:8] for note in advice.notes] == ["The mode", "home is "]
    assert str(advice).startswith(f"Note: {RANDOM}")
    assert str(advice).endswith(advice.letter())
    for name in ("letter.txt", "letter.html", "advice.json"):
        advice.save(tmp_path / name, details=True)
        text = (tmp_path / name).read_text()
        assert (RANDOM in text, "known levels" in text) == (name == "advice.json",) * 2
    assert evocf.load(tmp_path / "advice.json").notes == advice.notes


def test_an_audit_has_each_row_s_notes_and_its_report_begins_with_a_random_model(tmp_path):
    rows = pd.DataFrame([ROW, ROW | {"home": "rent"}])
    for model, is_random in ((chance, False), (noisy(), True)):
        audit = Explainer(model, DATA).explain_many(rows, HIGH, method=QUICK)
        assert audit.summary()["notes"].tolist() == [result.notes for result in audit]
        assert [len(result.notes) - is_random for result in audit] == [0, 1]
        audit.save(tmp_path / "audit.html")
        page = (tmp_path / "audit.html").read_text()
        assert (0 < page.find(RANDOM) < page.index("needed a change to reach")) == is_random
        assert "There is a doubtful value in 1 row," in page


def test_plans_have_the_notes_on_all_their_rows_and_keep_them(tmp_path):
    rows = pd.DataFrame([ROW, *[ROW | {"home": "rent"}] * 2, ROW | {"debt": 70.0}])
    plans = Explainer(chance, DATA).explain_group(rows, HIGH, max_actions=1)
    level, amount = plans.notes
    assert level.endswith("Did you mean 'RENT'? 2 rows hold such a value.")
    assert amount.startswith("debt is 70, outside its range")
    assert str(plans).startswith(f"Note: {level}\nNote: {amount}\n\n4 rows need")
    plans.save(tmp_path / "plans.json")
    assert evocf.load(tmp_path / "plans.json").notes == plans.notes
    plans.save(tmp_path / "plans.html")
    assert "debt is 70" not in (tmp_path / "plans.html").read_text()  # a page shows no row


def test_plans_tell_of_a_random_model_also_on_their_page(tmp_path):
    for model, is_random in ((chance, False), (noisy(), True)):
        plans = Explainer(model, DATA).explain_group(pd.DataFrame([ROW] * 3), HIGH, max_actions=1)
        plans.save(tmp_path / "plans.html")
        assert str(plans).startswith(f"Note: {RANDOM}") == is_random
        assert (RANDOM in (tmp_path / "plans.html").read_text()) == is_random


def test_a_number_that_no_float_holds_is_refused():
    with pytest.raises(ValueError, match="too large a number in 'pay'"):
        Explainer(chance, DATA).explain(ROW | {"pay": 10**400}, HIGH)
