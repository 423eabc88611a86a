import json
from decimal import Decimal

import numpy as np
import pandas as pd

import evocf

DATA = pd.DataFrame(
    {"fee": [Decimal(n) / 2 for n in range(40)], "plan": pd.Categorical(["basic", "plus"] * 20)}
)
YES = evocf.Target.label(True)


def qualifies(rows):
    return rows["fee"].astype(float) + 8 * (rows["plan"] == "plus") > 12


def sent(advice):
    plain = advice.to_dict()
    assert json.loads(json.dumps(plain, allow_nan=False)) == plain
    return plain


def test_advice_gives_its_reasons_and_options_with_their_words():
    advice = evocf.Explainer(qualifies, DATA).advise(DATA[10:11], YES)
    plain = sent(advice)
    assert (plain["status"], plain["text"]) == ("found", advice.letter())
    assert (
        [each["feature"] for each in plain["reasons"]] == advice.reasons["feature"].tolist() != []
    )
    assert [each["modest"] for each in plain["options"]] == advice.options["modest"].tolist()
    assert all(each["text"] in plain["text"] for each in plain["options"] + plain["reasons"])
    changes = {each["changes"][0]["feature"]: each["changes"][0] for each in plain["options"]}
    switch = {"feature": "plan", "old": "basic", "new": "plus", "low": None, "high": None}
    assert changes["plan"] == switch
    assert changes["fee"]["old"] == 5
    assert 12 < changes["fee"]["new"] == changes["fee"]["low"] <= changes["fee"]["high"]


def test_every_status_has_the_same_keys():
    rows = pd.DataFrame({"fee": [5, 19, "many", np.nan], "plan": "basic"})
    answers = [sent(each) for each in evocf.Explainer(qualifies, DATA).advise_many(rows, YES)]
    assert [each["status"] for each in answers] == ["found", "already_met", "failed", "not_found"]
    assert all(each.keys() == answers[0].keys() for each in answers)
    assert [bool(each["options"]) for each in answers] == [True, False, False, False]
