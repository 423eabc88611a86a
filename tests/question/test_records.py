import numpy as np
import pandas as pd

from evocf.question.records import Records
from tests.question.support import layout_of


def test_rows_are_distinct_and_gaps_match_gaps():
    data = pd.DataFrame({"a": [0.0, 0.0, np.nan, 0.3], "b": [1, 1, 2, 2]})
    records = Records(layout_of(data), data, None)
    assert len(records.rows) == 3
    asked = np.array([[-0.0, 1], [np.nan, 2], [0.1 + 0.2, 2], [1, 0], [0.3, 1]])
    assert records.contain(asked).tolist() == [True, True, True, False, False]


def test_a_sample_is_seeded_and_every_record_is_still_known():
    data = pd.DataFrame({"a": np.arange(50.0)})
    one, other = (Records(layout_of(data), data, 10) for _ in range(2))
    assert one.sample_size == len(one.rows) == 10
    assert one.rows.tolist() == other.rows.tolist()
    assert one.contain(data.to_numpy()).all()
