import numpy as np
import pandas as pd

from evocf.data.records import Records
from tests.data.support import layout_of


def test_rows_are_distinct_and_gaps_match_gaps():
    data = pd.DataFrame({"a": [0.0, 0.0, np.nan, 0.3], "b": [1, 1, 2, 2]})
    records = Records(layout_of(data), data, None)
    assert len(records.around(records.rows[0])) == 3
    asked = np.array([[-0.0, 1], [np.nan, 2], [0.1 + 0.2, 2], [1, 0], [0.3, 1]])
    assert records.contain(asked).tolist() == [True, True, True, False, False]


def test_a_sample_is_seeded_and_half_near_the_row_and_every_record_is_still_known():
    data = pd.DataFrame({"a": np.arange(200.0), "b": ["x", "y"] * 100})
    records, again = (Records(layout_of(data), data, 10) for _ in range(2))
    sample = records.around(np.array([100.0, 0]))
    assert records.sample_size == len(sample) + 1 == 10  # the row's own record is left out
    assert sorted(sample[:4, 0]) == [96, 98, 102, 104]
    assert np.ptp(sample[4:, 0]) > 50
    assert sample.tolist() == again.around(np.array([100.0, 0])).tolist()
    assert records.contain(records.rows).all()
