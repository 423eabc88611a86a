"""The data's relations and its records, on the live page and in its saved question."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import evocf
from tests.app.support import press, settled, value
from tests.app.test_page_over_time import downloaded

PARTS = np.random.default_rng(0).integers(0, 20, (200, 4))
HOURS = pd.DataFrame(PARTS, columns=["work", "rest", "a", "b"])
HOURS = HOURS.eval("total = work + rest").eval("both = a + b")
EXPLAINER = evocf.Explainer(lambda rows: rows["work"] > 10, HOURS)
BUSY, SUM = evocf.Target.label(True), "total is work + rest"
ROW = {"work": 3, "rest": 5, "a": 1, "b": 2, "total": 8, "both": 3}
QUICK = evocf.Evolution(max_evaluations=600)


@pytest.mark.parametrize(
    "stated",
    [
        {},
        {"relations": False, "exclude_records": False},
        {"relations": [1], "exclude_records": True},
    ],
)
def test_what_was_stated_reaches_the_saved_question_and_no_more(serve, stated):
    client = serve(EXPLAINER, BUSY, ROW, constraints=evocf.Constraints(**stated), method=QUICK)
    saved = tomllib.loads(client.download("question", client.fields()))
    assert {key: saved[key] for key in saved.keys() & {"relations", "exclude_records"}} == stated


def test_relations_are_ticked_and_a_row_that_breaks_one_is_told(open_app):
    page = open_app(EXPLAINER, BUSY, ROW, method=QUICK)
    notes, pick = page.locator("#question-notes"), page.locator("#picks .card").first
    expect(pick.locator(".change")).to_have_count(2)
    expect(notes).to_be_empty()
    value(page, "total").fill("9")
    expect(notes).to_have_text(
        f'Note: This row breaks a relation of the data, so its answers need not keep it: "{SUM}".'
    )
    expect(pick.locator(".change")).to_have_count(1)
    press(page, "Undo")

    page.get_by_role("heading", name="Limits").click()
    page.get_by_text("Nearly every record keeps").click()
    page.get_by_label(SUM).uncheck()
    others = EXPLAINER.relations.query("text != @SUM").index.tolist()
    assert tomllib.loads(downloaded(settled(page), "TOML"))["relations"] == others
    expect(pick.locator(".change")).to_have_count(1)
    page.get_by_label("Keep the data's relations").check()
    expect(page.get_by_label(SUM)).to_be_checked()
    page.get_by_label("Keep the data's relations").uncheck()
    page.get_by_label("Answer with a real record").select_option("freely")
    page.get_by_label("Lock rest").check()
    press(page, "Clear all limits")
    expect(page.locator("#overall-words")).to_have_text("real records allowed, relations off")
    saved = tomllib.loads(downloaded(settled(page), "TOML"))
    assert (saved["relations"], saved["exclude_records"]) == (False, False)
