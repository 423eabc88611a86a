import numpy as np
import pandas as pd
import pytest

from evocf import Categorical, Fixed, Numeric, OneHot
from evocf.data.inference import infer_schema


def inferred(column, declared=None):
    data = pd.DataFrame({"x": column, "other": 1})
    return infer_schema(data, {"x": declared} if declared else {}).features["x"]


@pytest.mark.parametrize(
    ("column", "feature"),
    [
        ([1, 2, 4, 9, 20], Numeric(1, 20, decimals=0, mad=3)),
        ([0, 0, 0, 8], Numeric(0, 8, decimals=0, mad=2)),
        ([7, 7], Numeric(7, 7, decimals=0, mad=1)),
        ([0.25, 1.25, np.nan, np.inf], Numeric(0.25, 1.25, decimals=2, mad=0.5)),
        (["b", None, "a"], Categorical(["a", "b"], ordered=False)),
        ([True, False], Categorical([False, True], ordered=True)),
        (pd.Categorical(["l", "s"], ["s", "m", "l"], True), Categorical(["s", "l"], ordered=True)),
        (["2031-01-02 10:00", "3/4/2031", "3-Apr-31", "April 3, 2031"], Fixed("date or time")),
        ([f"n{n}" for n in range(100)], Fixed("identifier")),
        (pd.Categorical([f"n{n}" for n in range(100)]), Fixed("identifier")),
        ([None, None], Fixed("no values")),
    ],
)
def test_what_is_learned_from_a_column(column, feature):
    assert inferred(column) == feature


@pytest.mark.parametrize(
    ("column", "decimals"),
    [(np.float32([0.1, 12.35]), 2), ([0.1 + 0.2, 1], 1), ([2e-9, 35e-10], 10), ([0, 20 / 3], 4)],
)
def test_decimals_are_those_of_the_data_or_enough_to_resolve_it(column, decimals):
    assert inferred(column).decimals == decimals


@pytest.mark.parametrize(
    ("name", "is_fixed"),
    [(name, True) for name in ("name", "Last Name", "email", "employee_id", "patient")]
    + [(name, False) for name in ("state_name", "product_id", "customer_type")],
)
def test_a_column_named_for_people_is_an_identifier_however_many_rows_each_has(name, is_fixed):
    data = pd.DataFrame({name: [f"n{n % 12}" for n in range(240)], "other": 1})
    assert isinstance(infer_schema(data, {}).features[name], Fixed) == is_fixed


def test_a_number_is_an_identifier_only_if_so_named_and_never_repeated():
    labels = ["id", "case_ID", "orderId", "rownames", "Unnamed: 0"]
    data = pd.DataFrame(dict.fromkeys([*labels, "paid", "price_index"], range(100)))
    features = infer_schema(data.assign(shop_id=data["id"] // 2), {}).features
    assert [name for name in features if features[name] == Fixed("identifier")] == labels


def test_a_declaration_is_completed_from_the_data():
    assert inferred([1, 2, 4], Numeric(high=9)) == Numeric(1, 9, decimals=0, mad=1)
    assert inferred([3, 1], Categorical()) == Categorical([1, 3], ordered=False)


def test_without_data_the_range_gives_the_scale():
    schema = infer_schema(None, {"x": Numeric(0, 50), "n": Numeric(0, 9, decimals=0)})
    assert schema.features["x"] == Numeric(0, 50, decimals=3, mad=50)
    assert schema.dtypes == {"x": "float64", "n": "int64"}


def test_a_group_learns_its_levels_and_its_dropped_one():
    schema = infer_schema(pd.DataFrame({"g_a": [1, 0], "b": [0, 0]}), {"g": OneHot(["g_a", "b"])})
    assert schema.features == {"g": OneHot({"a": "g_a", "b": "b"}, dropped="other")}


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"nn": Numeric()}, "'nn', which is not a column of the data"),
        ({"t": Numeric()}, "'t' is declared Numeric, but its dtype"),
        ({"n": Numeric(decimals=2)}, "holds no decimals"),
        ({"n": Numeric(low=9)}, "The range of 'n' is empty"),
        ({"n": Categorical([0.5])}, "cannot hold 0.5"),
        ({"n": Numeric(), "g": OneHot(["n"])}, "declares the column 'n' twice"),
        ({"t": OneHot(["n"])}, "has the name of another column"),
        ({"n": Fixed(), "t": Fixed()}, "None of the columns 'n', 't' can change"),
    ],
)
def test_a_declaration_that_does_not_fit_the_data_is_refused(declared, message):
    with pytest.raises(ValueError, match=message):
        infer_schema(pd.DataFrame({"n": [0, 1], "t": ["a", "b"]}), declared)


AGES = np.arange(1000) % 70 + 1.0


@pytest.mark.parametrize(
    ("column", "decimals"),
    [
        ([*AGES, *[36.5] * 30, *[0.916700006, 0.166700006, 0.833299994] * 3], 1),
        ([*AGES, 36.125], 0),
        ([*AGES[:20], 0.123456789], 4),  # in so small a table, one cell is not a few
        ([*AGES, *[29.69911765] * 200], 3),  # gaps filled with the mean
        ([float(f"{age:.9g}") for age in np.float32(AGES + 0.35)], 2),  # once stored as float32
        ([*[0.0] * 1000, 0.25, 0.5, 0.75], 2),  # rare values are all that this column has
        (np.float32(np.sin(AGES)), 5),
        ([float(str(cell)) for cell in np.float32(np.sin(AGES) ** 3)], 5),  # the same in a CSV
        (np.float32(np.round(AGES * 700.07, 2)), 2),
        (52.52 + AGES / 1e7, 7),
        (np.round(AGES / 7, 6), 6),
    ],
)
def test_a_few_odd_cells_do_not_set_the_decimals(column, decimals):
    assert inferred(column).decimals == decimals


@pytest.mark.parametrize(
    ("low", "high", "decimals"),
    [(1e-6, 10, 6), (0, np.pi, 4), (np.exp(-14), 10, 8), (1e-300, 1, 14), (0.5, 1e6, 1)],
)
def test_without_data_the_decimals_also_resolve_the_ends(low, high, decimals):
    assert infer_schema(None, {"x": Numeric(low, high)}).features["x"].decimals == decimals


@pytest.mark.parametrize(
    "column",
    [AGES * 1000, AGES / 4, AGES * 0.005, np.sin(AGES), AGES[:20] / 7, np.linspace(0, 1, 40)],
    ids=["thousands", "quarters", "rates", "uneven", "few rows", "no repeats"],
)
def test_other_numbers_are_not_taken_for_scaled_counts(column):
    assert inferred(column).values is None
