from evocf import OneHot
from evocf.options.features import feature_from


def test_a_table_of_options_needs_no_kind():
    assert feature_from("f", {"columns": ["a"], "ordered": True}) == OneHot(["a"], ordered=True)
    assert type(feature_from("f", {"ordered": True})).__name__ == "Categorical"
    assert feature_from("f", {"special": [-7]}).special == (-7,)
