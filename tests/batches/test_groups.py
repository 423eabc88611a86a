import numpy as np
import pandas as pd
import pytest

import evocf
from evocf.batches.groups import groups_of

ROWS = pd.DataFrame({"age": [20, 40, 70], "pay": [0.5, 1.5, 2.5], "owns": [True, False, True]})
FEATURES = {
    "age": evocf.Numeric(0, 99, decimals=0, label="the age"),
    "pay": evocf.Numeric(0, 9, decimals=1, unit="€"),
    "owns": evocf.Categorical([False, True], names={True: "an owner"}),
}
SCHEMA = evocf.Explainer(lambda rows: rows["owns"], features=FEATURES).schema
OPEN = [-np.inf, 1, 2, np.inf]


@pytest.mark.parametrize(
    ("by", "names"),
    [
        (pd.cut(ROWS["pay"], OPEN), ["up to €1", "over €1 up to €2", "over €2"]),
        (pd.cut(ROWS["pay"], OPEN, right=False), ["under €1", "from €1 to under €2", "from €2"]),
        (pd.cut(ROWS["age"], [-np.inf, 39, 40, np.inf]), ["39 or less", "40", "41 or more"]),
        (pd.cut(ROWS["age"], [18, 30, 60]), ["19 to 30", "31 to 60", "no value"]),
        (pd.qcut(ROWS["age"], 2), ["20 to 40", "41 to 70"]),
        (pd.cut(ROWS["pay"] * 10, [4, 30]), ["over 4 up to 30"]),  # no longer euros
        (ROWS["age"] > 30, ["no", "yes"]),
        ("owns", ["no", "an owner"]),
        (["missing", None, ""], ["''", "missing", "no value"]),
        (["no value", None, "b"], ["b", "'no value'", "no value"]),
        (pd.Series([1, "1", 1]), ["1", "'1'"]),
    ],
)
def test_groups_read_as_words(by, names):
    assert groups_of(by, ROWS).names(SCHEMA) == names


def test_only_bands_of_a_features_own_values_take_its_label():
    own, computed = pd.cut(ROWS["age"], [0, 99]), pd.cut(ROWS["age"] * 12, [100, 999])
    assert groups_of(own, ROWS).names(SCHEMA, in_full=True) == ["the age: 1 to 99"]
    assert groups_of(computed, ROWS).title(SCHEMA) == "age"
