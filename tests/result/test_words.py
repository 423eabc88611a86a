import numpy as np
import pandas as pd
import pytest

import evocf
from evocf import Categorical, Derived, Explainer, Fixed, Numeric, OneHot
from evocf.result.text.values import amount_text, feature_text


@pytest.mark.parametrize(
    ("unit", "value", "text"),
    [
        ("€", 1200.0, "€1,200"),
        ("US$", -12345.5, "-US$12,345.50"),
        ("%", 4.5, "4.5%"),
        ("months\x1b", 24, "24 months\\x1b"),
        ("€", np.nan, "missing"),
        (None, 2024, "2024"),
    ],
)
def test_a_unit_stands_where_readers_expect_it(unit, value, text):
    schema = evocf.Schema({"x": Numeric(unit=unit)}, {})
    assert amount_text(schema, "x", value) == text


def test_words_survive_inference_and_a_saved_schema(tmp_path):
    data = pd.DataFrame({"a": [1, 2], "b": [0, 1], "c_x": [0, 1], "d": [2, 4], "e": [7, 8]})
    features = {
        "a": Numeric(label="A", unit="€"),
        "b": Categorical(label="B", names={"1": "one"}),
        "c": OneHot(["c_x"], label="C", names={"x": "ex"}),
        "d": Derived(lambda rows: rows["a"] * 2, label="D", unit="kg"),
        "e": Fixed(label="E", unit="%"),
    }
    Explainer(lambda rows: rows["a"], data, features=features).schema.save(tmp_path / "s.json")
    schema = evocf.Schema.load(tmp_path / "s.json", derived={"d": len})
    assert [feature_text(schema, name) for name in "abcde"] == list("ABCDE")
    texts = [amount_text(schema, *cell) for cell in zip("abcde", (1, 1, "x", 2, 7), strict=True)]
    assert texts == ["€1", "one", "ex", "2 kg", "7%"]
