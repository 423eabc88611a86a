import numpy as np
import pandas as pd
import pytest

from evocf import OneHot
from evocf.data.encoding import Decoder, encode
from tests.data.support import layout_of

DATA = pd.DataFrame({"n": [1.5, 4.0], "t": ["b", "a"], "g_x": [1, 0], "g_y": [0, 1]})
LAYOUT = layout_of(DATA, g=OneHot(["g_x", "g_y"]))


def test_numbers_are_themselves_and_levels_their_positions():
    assert encode(LAYOUT, DATA).tolist() == [[1.5, 1, 0], [4, 0, 1]]
    odd = DATA.assign(n=np.nan, t=["new", None])
    np.testing.assert_array_equal(encode(LAYOUT, odd), [[np.nan, -1, 0], [np.nan, np.nan, 1]])


def test_decoding_undoes_encoding():
    decoder = Decoder(LAYOUT, DATA.iloc[0])
    pd.testing.assert_frame_equal(decoder.decode(encode(LAYOUT, DATA)), DATA)
    pd.testing.assert_frame_equal(decoder.decode(np.full((1, 3), np.nan)), DATA.head(1))


@pytest.mark.parametrize(
    ("flags", "message"),
    [((1, 1), "more than one 1"), ((0, 0), "row of zeros"), ((2, 0), "holds 2")],
)
def test_a_broken_group_is_refused(flags, message):
    with pytest.raises(ValueError, match=message):
        encode(LAYOUT, DATA.assign(g_x=flags[0], g_y=flags[1]))
