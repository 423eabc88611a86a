from pathlib import Path

import pytest

from evocf import Categorical, Fixed, Target, load
from evocf.cli.config import with_config
from evocf.options.targets import target_from

COMMAND = "explain --model scoring:decide --config settings/loan.toml"
BASE = """
data = "../loans.csv"
drop = ["Status"]
row = 0
label = "good"
max_evaluations = 300
"""


@pytest.fixture
def config(folder):
    Path("settings").mkdir()
    return Path("settings/loan.toml").write_text


def test_the_file_states_a_whole_question(evocf, config):
    config(f"""{BASE}
        out = "why.json"
        increase_only = ["home"]
        plausibility_sample = 50
        bounds.income = [25000, inf]
        within = {{ income = "100%" }}
        allowed.income = [30000, 60000]
        evolution.generations = 3
        features.Home = {{ kind = "categorical", levels = ["None", "rent", "own"], ordered = true }}
        features.debt = {{ kind = "fixed" }}
    """)
    assert evocf(COMMAND).code == 0
    result = load("settings/why.json")
    assert result.schema.features["home"] == Categorical(["None", "rent", "own"], ordered=True)
    assert result.schema.features["debt"] == Fixed()
    assert result.constraints.bounds == {"income": (25000, float("inf"))}
    assert set(result.counterfactuals["income"]) == {60000}
    assert (result.method["generations"], result.plausibility_sample) == (3, 50)


def test_flags_add_constraints_and_replace_the_rest(evocf, config):
    config(f'{BASE}immutable = ["debt"]\ncost.debt = 2\nseed = 1')
    evocf(
        "explain --model scoring:score --config settings/loan.toml --between 45 inf "
        "--immutable home --cost income 3 --seed 2 --out why.json"
    )
    result = load("why.json")
    assert result.constraints.immutable == ("debt", "home")
    assert result.constraints.costs == {"debt": 2, "income": 3}
    assert (result.target.kind, result.seed) == ("between", 2)


def test_an_open_target_comes_from_the_file_or_replaces_its_target(evocf, config):
    command = "explain --model scoring:score --config settings/loan.toml --out why.json"
    config(BASE.replace('label = "good"', "lowest = true\nhighest = false"))
    assert "a lower prediction" in evocf(command).out
    evocf(f"{command} --highest")
    assert load("why.json").target == Target.highest()


def test_beside_an_open_target_a_label_only_names_the_class(config):
    config('label = "good"\nat_least = 0.9')
    options = with_config({"config": Path("settings/loan.toml"), "lowest": True, "label": "bad"})
    assert target_from(options) == Target.lowest("bad")


def test_declared_features_or_a_saved_schema_stand_in_for_data(evocf, config):
    question = 'rows = "../loans.csv"\nrow = 0\nlabel = "good"\nmax_evaluations = 300\n'
    config(f"""{question}
        features.income = {{ kind = "numeric", low = 0, high = 90000, decimals = 0 }}
        features.debt = {{ kind = "numeric", low = 0, high = 1 }}
        features.home = {{ kind = "categorical", levels = ["rent", "own"] }}
    """)
    declared = evocf(f"{COMMAND} --out why.json")
    assert declared.code == 0
    load("why.json").schema.save("settings/schema.json")
    config(f'{question}features = "schema.json"')
    assert evocf(COMMAND).out == declared.out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('imutable = ["debt"]', "'imutable', which is not an option. Did you mean 'immutable'?"),
        ('model = "other.joblib"', "must be the flag --model"),
        ('trust = ["os.system"]', "must be the flag --trust"),
        ('seed = "one"', "seed must be a whole number"),
        ("between = [1]", "between must be [low, high]"),
        ("bounds = [1, 2]", "bounds must be a table"),
        ('method = "magic"', "Choose from 'evolution', 'wachter'"),
        ("wachter.restart = 2", "Did you mean 'restarts'?"),
        ('features.debt = { kind = "derived" }', "not a kind of feature"),
        ('features.debt = { kind = "numeric", hihg = 1 }', "Did you mean 'high'?"),
        ('features.debt = { label = "x", decimal = 1 }', "Did you mean 'decimals'?"),
        ("features.debt = { decimals = 1, ordered = true }", "features.debt needs a kind: one of"),
        ("seed =", "line 7"),
    ],
)
def test_a_fault_names_the_file_and_the_key(refused, config, line, cause):
    config(f"{BASE}{line}\n")
    message = refused(COMMAND)
    assert "loan.toml: " in message
    assert cause in message


def test_words_need_no_kind(evocf, config):
    config(f"""{BASE}
        outcome = "approval"
        mutable = ["income", "home", "debt"]
        allowed = {{ home = ["own"], income = [60000] }}
        features.Income = {{ label = "pay", unit = "$" }}
        features.debt = {{ label = "the ratio", decimals = 1 }}
        features.home.names = {{ own = "an owner's" }}
    """)
    assert (
        "If pay were $60,000 instead of $30,000 and home were an owner's instead of 'rent', "
        "the outcome would be approval."
    ) in evocf(f"{COMMAND} --mutable income home").out
    assert "approval" not in evocf(f"{COMMAND} --label bad").out


def test_flags_narrow_what_is_mutable_and_add_costs_of_levels(evocf, refused, config):
    config(f'{BASE}mutable = ["income", "home"]\ncost.home = {{ own = 5 }}\nfill_missing = true')
    evocf(f"{COMMAND} --mutable income --cost home None 2 --no-fill-missing --out why.json")
    limits = load("why.json").constraints
    assert (limits.mutable, limits.fill_missing) == (("income",), False)
    assert limits.costs == {"home": {"own": 5, "None": 2}}
    assert "the file's mutable holds" in refused(f"{COMMAND} --mutable debt")
    assert "twice" in refused(f"{COMMAND} --cost home 2 --cost home own 3")
    assert "COLUMN LEVEL FACTOR" in refused(f"{COMMAND} --cost home own")
    assert "one of its levels" in refused(f"{COMMAND} --cost home hut 3")


def test_flags_read_numbers_as_the_live_page_does(evocf, refused, config):
    config(BASE)
    flags = "--bounds income -1,000 '70 000' --steps income 1,000 --within income 40,000"
    assert evocf(f"{COMMAND} {flags} --max-evaluations 1,200 --out why.json").code == 0
    result = load("why.json")
    limits = result.constraints
    assert (limits.bounds, limits.steps) == ({"income": (-1000, 70_000)}, {"income": 1000})
    assert (limits.within, result.method["max_evaluations"]) == ({"income": 40_000}, 1200)
    assert "'0,8' will not do. Type a number" in refused(f"{COMMAND} --at-least 0,8")
    assert "one number or several" in refused(f"{COMMAND} --allowed income 100,200")
