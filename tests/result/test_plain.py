import datetime
import json
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

import evocf
from evocf import Constraints, Target
from evocf.files.values import plain_value

DATA = pd.DataFrame({"visits": [2, 5, 6, 9], "plan": ["basic", "basic", "plus", "plus"]})
EXPLAINER, YES = evocf.Explainer(lambda rows: rows["visits"] > 6, DATA), Target.label(True)


def sent(answer):
    plain = answer.to_dict()
    assert json.loads(json.dumps(plain, allow_nan=False)) == plain
    return plain


def test_a_result_gives_its_picks_with_their_changes_and_words():
    result = EXPLAINER.explain({"visits": 5, "plan": "Basic"}, YES.named("a discount"))
    plain = sent(result)
    assert (plain["status"], plain["stop_reason"]) == ("found", "enumerated")
    assert (plain["target"], plain["prediction"], plain["proven"]) == ("a discount", False, True)
    assert "'Basic'" in plain["notes"][0]
    (pick,) = plain["picks"]
    assert pick["changes"] == [{"feature": "visits", "old": 5, "new": 7, "needed": True}]
    assert (pick["prediction"], pick["distance"]) == (True, pytest.approx(2 / 2))
    assert f"{plain['text']}\n1. {pick['text']}" in str(result)


def test_every_status_has_the_same_keys():
    rows = DATA.astype({"visits": object})
    rows.loc[1, "visits"] = "many"
    audit = EXPLAINER.explain_many(rows, YES, constraints=Constraints(within={"visits": 1}))
    stuck, failed, found, met = map(sent, audit)
    assert stuck.keys() == failed.keys() == found.keys() == met.keys()
    assert stuck["picks"] == failed["picks"] == met["picks"] == []
    assert "visits" in stuck["blockers"][0]
    assert "'many'" in failed["error"]


def test_effects_parts_and_objectives_are_plain():
    data = pd.DataFrame({"a": np.arange(30), ("b", 1): np.arange(30, dtype="float32") * 2})
    models = {0: lambda rows: rows["b", 1], "grade": lambda rows: rows["a"] // 10}
    causes = evocf.Causes({("b", 1): ["a"]})
    target = Target.all({0: Target.between(30, np.inf), "grade": Target.label([1, 2])})
    result = evocf.Explainer(models, data, causes=causes).explain(
        data[:1],
        target,
        constraints=Constraints(indirect=[("b", 1)]),
        objectives={"fee": lambda rows, row: 3 * rows["a"]},
    )
    pick = sent(result)["picks"][0]
    assert pick["effects"] == [{"feature": ["b", 1], "old": 0, "new": 30}]
    assert (pick["prediction"], pick["reached"]) == ({"0": 30, "grade": 1}, [1])
    assert pick["objectives"] == {"fee": 45}


@pytest.mark.parametrize(
    ("cell", "plain"),
    [
        *(
            (missing, None)
            for missing in (np.nan, pd.NA, pd.NaT, np.datetime64("NaT", "s"), Decimal("NaN"))
        ),
        (np.int8(3), 3),
        (np.True_, True),
        (np.longdouble(0.5), 0.5),
        (Decimal("0.10"), 0.1),
        (-np.inf, "-inf"),
        (np.datetime64("2024-05-01T08:00:00", "ns"), "2024-05-01T08:00:00"),
        (datetime.date(2024, 5, 1), "2024-05-01"),
        (datetime.timedelta(days=2), "P2DT0H0M0S"),
        (pd.Interval(0, 5), "(0, 5]"),
        (UUID(int=0), "00000000-0000-0000-0000-000000000000"),
    ],
    ids=repr,
)
def test_any_cell_has_a_plain_value(cell, plain):
    assert json.dumps(plain_value(cell), allow_nan=False) == json.dumps(plain)
