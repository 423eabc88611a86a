"""Results and schemas of version 1 load in full."""

import pickle
from dataclasses import replace

import dateutil
import numpy as np
import pandas as pd
import pytest

import evocf
from evocf import Categorical, Derived, Fixed, Numeric, OneHot
from evocf.spec.schema import Named
from tests.behaviour.support import assert_identical
from tests.releases import FIRST
from tests.result.cases import diagonal

FEATURES = {
    "income": Numeric(1, 5, decimals=0, mad=1),
    "hours": Numeric(1, 5, decimals=0, mad=1),
    "rate": Numeric(0.5, 1.5, decimals=1, mad=1 / 3),
    "size": Categorical(["S", "L"], ordered=True),
    "city": Categorical(["Bonn", "Ulm"], ordered=False),
    "fuel": OneHot({"gas": "fuel_gas"}, dropped="oil"),
    "twice": Derived(Named("doubled")),
    "seen": Fixed("date or time"),
}


def rows(*incomes):
    n = len(incomes)
    return pd.DataFrame(
        {
            "income": np.array(incomes, "int16"),
            "hours": pd.array([1] * n, "Int64"),
            "rate": np.full(n, np.nan, "float32"),
            "size": pd.Categorical(["S"] * n, ["S", "M", "L"], ordered=True),
            "city": "Ulm",
            "fuel_gas": True,
            "twice": [2 * income for income in incomes],
            "seen": pd.array(["2031-03-01"] * n, "datetime64[ns, Europe/Berlin]"),
        }
    )


def objectives(*lines):
    columns = ["prediction", "gap", "distance", "n_changed", "implausibility", "on_front"]
    return pd.DataFrame(lines, columns=columns)


SCHEMA = evocf.Schema(FEATURES, dict(rows(1).dtypes))


def test_a_version_1_schema_loads_in_full():
    schema = evocf.Schema.load(FIRST / "schema-v1.json")
    assert schema == SCHEMA
    assert (list(schema.features), list(schema.dtypes)) == (list(FEATURES), list(rows(1)))


def test_a_version_1_result_loads_in_full():
    expected = evocf.Result(
        status="found",
        counterfactuals=rows(4),
        objectives=objectives((4.0, 0.0, 3.0, 1, 0.125, True)),
        near_misses=rows(3, 2),
        near_miss_objectives=objectives(
            (3.0, 1.0, 2.0, 1, 0.0833333333333, False), (2.0, 2.0, 1.0, 1, 0.0416666666667, False)
        ),
        matches_record=pd.Series([False], name="matches_record"),
        needed={0: ("income",)},
        row=rows(1),
        prediction=1.0,
        has_probability=False,
        target=evocf.Target.between(4, np.inf),
        constraints=evocf.Constraints(
            immutable=["rate", "fuel"],
            increase_only=["income"],
            decrease_only=["size"],
            bounds={"hours": (1, None)},
            allowed={"city": ["Ulm"]},
            within={"income": "300%"},
            steps={"hours": 1},
            max_changed=2,
            costs={"hours": 2},
            rules=[Named("short_week")],
            relations=False,
            exclude_records=False,
        ),
        schema=SCHEMA,
        distance="mad",
        plausibility_sample=None,
        method={
            "name": "Evolution",
            "max_evaluations": 6000,
            "time_limit": None,
            "generations": 10,
            "penalty": 1.0,
            "penalty_growth": 4.0,
        },
        seed=7,
        evaluations=8,
        stop_reason="enumerated",
        history=pd.DataFrame(
            {
                "restart": [0],
                "generation": 0,
                "evaluations": 8,
                "penalty": 0.0,
                "valid_share": 2 / 7,
                "front_size": 1,
                "hypervolume": 1.0,
            }
        ),
    )
    assert_identical(evocf.load(FIRST / "result-v1.json"), expected)


def test_a_pickled_result_loads_in_full(tmp_path):
    pickled = pickle.loads((FIRST / "result-v1.pickle").read_bytes())
    pickled.save(tmp_path / "why.json")
    assert pickled.unusual.isna().all()
    fresh = replace(diagonal(), unusual_shares=())
    assert str(pickled) == str(evocf.load(tmp_path / "why.json")) == str(fresh)
    assert pickled.best().strategies.equals(fresh.best().strategies)
    assert pickled.schema == fresh.schema


def test_version_1_picks_do_not_guess_what_only_the_whole_result_knew():
    picks = evocf.load(FIRST / "picks-v1.json")
    assert picks.counterfactuals["hours"].tolist() == [4, 3]
    assert picks.strategies["minimal"].tolist() == [pd.NA]
    assert picks.importance.isna().all()


@pytest.mark.skipif(
    pd.__version__ < "3" and dateutil.__version__ >= "4",
    reason="pandas 2 cannot use the zone files of dateutil 4",
)
def test_version_1_zones_are_restored():
    result = evocf.load(FIRST / "result-v1-zones.json")
    times = result.counterfactuals.drop(columns="visits").iloc[0]
    assert [time.strftime("%F %R %z %Z") for time in times] == [
        f"2031-07-01 00:00 {zone}"
        for zone in ("+0200 CEST", "+0000 UTC", "-0300 BRT", "+0530 Head office", "+0100 CET")
    ]
    assert result.schema.dtypes == dict(result.row.dtypes) == dict(result.near_misses.dtypes)

    schema = evocf.Schema.load(FIRST / "schema-v1-zones.json")
    assert schema.dtypes["file"] == result.schema.dtypes["file"]
    explainer = evocf.Explainer(lambda rows: rows["visits"] > 6, features=schema)
    again = explainer.explain(result.row, result.target)
    assert again.counterfactuals.iloc[0].tolist() == result.counterfactuals.iloc[0].tolist()


def test_a_frontier_of_version_1_picks_claims_no_proof():
    picks = evocf.load(FIRST / "picks-v1.json")
    assert picks.stop_reason == "enumerated"
    assert not picks.frontier().proven
