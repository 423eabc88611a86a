import numpy as np
import pytest

from evocf import checks


def test_a_long_listing_is_cut():
    assert checks.listing(np.arange(15)).endswith("10, 11 and 3 more")


def test_an_unknown_name_gets_a_suggestion_or_the_choices():
    assert str(checks.unknown("a", "AGEE", "b", ["Age", "x"])).endswith("Did you mean 'Age'?")
    assert str(checks.unknown("a", "zzz", "b", ["Age", 1])).endswith("Choose from 'Age', 1.")


def test_a_set_gets_a_fixed_order():
    assert checks.sequence("a", {"c", "a", "b"}) == ("a", "b", "c")


@pytest.mark.parametrize(
    ("check", "arguments", "error", "message"),
    [
        (checks.number, (True,), TypeError, "a number, not True"),
        (checks.number, (np.inf,), ValueError, "a finite number, not inf"),
        (checks.positive, (0,), ValueError, "above 0, not 0"),
        (checks.whole, (2.0, 0), TypeError, "a whole number, not 2.0"),
        (checks.whole, (9, 0, 5), ValueError, "from 0 to 5, not 9"),
        (checks.sequence, ("ab",), TypeError, "a list, not 'ab'"),
    ],
)
def test_an_error_names_the_argument_and_the_value(check, arguments, error, message):
    with pytest.raises(error, match=f"size must be {message}"):
        check("size", *arguments)
