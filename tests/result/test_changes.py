"""The words for one change, which results, letters, plans and audits share."""

import pytest

from evocf import Categorical, Explainer, Numeric, Target
from evocf.result.text import captions, changes
from evocf.result.text.values import amount_text


def schema_of(feature):
    return Explainer(len, features={"x": feature}).schema


@pytest.mark.parametrize(
    ("unit", "one"),
    [
        ("inquiries", "inquiry"),
        ("credit checks", "credit check"),
        ("hours a week", "hour a week"),
        ("days", "day"),
        ("minutes", "minute"),
        ("inches", "inch"),
        ("boxes", "box"),
        ("calories", "calorie"),
        *((same, same) for same in ("ms", "series", "Celsius", "kg of apples", "m/s", "status")),
    ],
)
def test_one_of_a_unit_is_singular(unit, one):
    schema = schema_of(Numeric(0, 9, unit=unit))
    assert [amount_text(schema, "x", n) for n in (1, 2)] == [f"1 {one}", f"2 {unit}"]


def test_a_flag_is_switched_and_not_moved_by_an_amount():
    schema = schema_of(Numeric(values=[0, 1], label="paperless billing"))
    assert changes.instruction(schema, "x", "down", by="1") == "change paperless billing to 0"
    assert changes.effect(schema, "x", "up", "1") == "paperless billing becomes 1"


def test_a_yes_or_no_gets_its_new_level_and_no_arrow():
    feature = Categorical([False, True], label="a guarantor", names={True: "present"})
    explainer = Explainer(lambda rows: rows.x, features={"x": feature})
    result = explainer.explain({"x": False}, Target.label(True))
    assert captions.pick_labels(result) == {0: "a guarantor → present"}
