"""The page for a target without a boundary."""

import tomllib

from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import evocf
from evocf import Target
from tests.app.support import DATA, press, score, settled


def test_an_open_target_gives_the_curve_and_no_advice(open_app):
    page = open_app()
    page.get_by_role("heading", name="Target").click()
    page.get_by_label("Aim for").select_option("highest")
    expect(page.locator("#headline")).to_contain_text("a higher prediction, up to 23")
    expect(settled(page).locator("#verdict")).to_have_text("Aiming for a higher prediction")
    expect(page.locator("#turns-0")).to_have_text("Better at 4")
    for part in ("#advice", "#error"):
        expect(page.locator(part)).to_be_hidden()
    expect(page.locator("#save-letter")).to_be_disabled()


def test_rows_are_listed_with_their_outputs_since_none_reaches_an_open_target(open_app):
    page = open_app(target=Target.lowest().named("score"))
    press(page, "Find a row")
    expect(page.locator("#matches .flag").first).to_have_text(f"score: {score(DATA)[0]:g}")
    expect(page.locator("#only")).to_be_hidden()


def test_a_class_can_be_open_only_if_it_has_a_probability(serve):
    numbers = DATA.select_dtypes("number")

    def client_of(model):
        explainer = evocf.Explainer(model.fit(numbers, score(DATA) > 5), numbers)
        return serve(explainer, Target.label(True).named("approval"), 0)

    (offered,) = client_of(SVC()).ask("layout")["targets"]
    assert [kind["name"] for kind in offered["kinds"]] == ["label"]

    client = client_of(LogisticRegression())
    fields = client.fields({"target.0.kind": "lowest"})
    stored = tomllib.loads(client.download("question", fields))
    assert (stored["lowest"], stored["label"], stored["outcome"]) == (True, True, "approval")
