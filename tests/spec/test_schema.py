import json

import numpy as np
import pandas as pd
import pytest

from evocf import Derived, Explainer, Numeric, OneHot, Schema, Target
from tests.data.support import layout_of

DATA = pd.DataFrame(
    {
        "n": np.arange(100, dtype="int16"),
        "size": pd.Categorical(["s", "l"] * 50, ["s", "m", "l"], ordered=True),
        "who": [f"member-{n}" for n in range(100)],
        "g_a": [True, False] * 50,
        "twice": np.arange(100) * 2,
    }
)


def twice(rows):
    return rows["n"] * 2


@pytest.fixture
def path(tmp_path):
    layout_of(DATA, g=OneHot(["g_a"]), twice=Derived(twice)).schema.save(tmp_path / "s.json")
    return tmp_path / "s.json"


def test_a_schema_comes_back_whole_and_holds_no_identifier(path):
    expected = layout_of(DATA, g=OneHot(["g_a"]), twice=Derived(twice)).schema
    assert Schema.load(path, derived={"twice": twice}) == expected
    assert "member" not in path.read_text()


def test_a_schema_stands_in_for_the_data(path):
    schema = Schema.load(path, derived={"twice": twice})
    explainer = Explainer(lambda rows: rows["twice"] > 100, features=schema)
    result = explainer.explain(DATA.iloc[0].to_dict(), Target.label(True))
    assert result.counterfactuals.dtypes.equals(DATA.dtypes)
    assert result.objectives["distance"].iloc[0] == pytest.approx(51 / 25)


def test_a_derived_feature_needs_its_function_back(path):
    with pytest.raises(ValueError, match=r"Only the name of 'twice' was kept.*derived="):
        Explainer(twice, features=path).explain(DATA.iloc[0], Target.between(5, 9))
    with pytest.raises(ValueError, match="'n', which is not a derived feature"):
        Schema.load(path, derived={"n": twice})


def test_numpy_numbers_in_a_declaration_are_saved(tmp_path):
    schema = layout_of(n=Numeric(np.int8(0), 9, decimals=np.int64(1), mad=np.float32(2))).schema
    schema.save(tmp_path / "s.json")
    assert Schema.load(tmp_path / "s.json") == schema


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored["columns"].pop(0),
        lambda stored: stored["features"].pop(0),
        lambda stored: stored["features"][0].update(mad=None),
        lambda stored: stored["features"][0].update(kind="other"),
        lambda stored: stored["features"][1].update(levels=None),
        lambda stored: stored["columns"][0].update(dtype="other"),
    ],
)
def test_a_badly_edited_file_is_refused_on_loading(path, damage):
    stored = json.loads(path.read_text())
    damage(stored)
    path.write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=r"s\.json' is damaged"):
        Schema.load(path)
