import math

import pytest

from evocf.options import typed


@pytest.mark.parametrize("text", ["1200", " 1,200 ", "1 200", "1\u202f200", "1'200", "1.2e3"])
def test_thousands_may_be_grouped(text):
    assert typed.number(text) == 1200


@pytest.mark.parametrize(
    "text", ["", "93,5", "0,500", "1,20", "12 24", "3k", "nan", "inf", "1e999"]
)
def test_what_could_be_misread_is_refused(text):
    with pytest.raises(ValueError, match="Type a number"):
        typed.number(text)


def test_whole_numbers_stay_exact_and_an_end_may_be_open():
    assert typed.whole(str(2**127 + 1)) == 2**127 + 1
    assert typed.number("−1,200.5") == -1200.5
    assert typed.number("-inf", infinite=True) == -math.inf


def test_a_share_keeps_its_digits():
    shares = [typed.amount_or_share(text) for text in ("20 %", "1,200%", "1e-7%", "500")]
    assert shares == ["20%", "1200%", "0.0000001%", 500]


def test_a_level_is_found_in_its_own_type():
    assert typed.level("OWN", ["rent", "own"]) == "own"
    assert typed.level("1,200", [600, 1200]) == 1200
    assert typed.level("1,200", ["1,200", "1200"]) == "1,200"
    assert [typed.level(value, [1, "1"]) for value in (1, "1")] == [1, "1"]
