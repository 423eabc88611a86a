import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from evocf import Categorical, Derived, Fixed, Numeric, OneHot
from evocf.data.encoding import encode
from evocf.data.equations import equations_of
from evocf.problem.effects import EquationDecoder
from evocf.spec.causes import Causes
from tests.behaviour.support import table
from tests.data.support import layout_of

WHOLE = Numeric(0, 1000, decimals=0)
DATA = table(x=(0, 100), job=["clerk", "cook", "judge"], noise=(0, 5))
DATA["pay"] = 2 * DATA["x"] + DATA["job"].map({"clerk": 0, "cook": 10, "judge": 50})
ROW = {"x": 10, "job": "clerk", "noise": 0, "pay": 27}


def decoder_of(parents, equations=None, data=None, row=ROW, **features):
    layout = layout_of(data, **features)
    return EquationDecoder(
        layout, row, equations_of(Causes(parents, equations=equations), layout, data)
    )


def after(decoder, **actions):
    X = decoder.follow(encode(decoder.layout, decoder.row.assign(**actions))).X
    return decoder.decode(X).iloc[0].to_dict()


def chain(row=None, **features):
    equations = {"b": lambda r: r.a / 3, "c": lambda r: 10 * r.b}
    features = dict.fromkeys("abc", WHOLE) | features
    row = {"a": 30, "b": 7, "c": 500} | (row or {})
    return decoder_of({"c": "b", "b": "a"}, equations, row=row, **features)


def test_effects_keep_their_residuals_and_follow_in_order_on_their_own_grid():
    assert after(chain(), a=37) == {"a": 37, "b": 9, "c": 520}
    assert after(chain(), a=31) == {"a": 31, "b": 7, "c": 500}
    assert after(chain(b=Numeric(values=[7, 12])), a=42) == {"a": 42, "b": 12, "c": 550}


def test_an_action_cuts_a_feature_from_its_parents():
    assert after(chain(), a=60, b=8) == {"a": 60, "b": 8, "c": 510}


def test_an_action_that_would_have_followed_anyway_is_undone():
    actions = chain().follow(np.array([[60.0, 17, 600], [60, 16, 590]])).actions
    assert actions.tolist() == [[60, 7, 500], [60, 16, 500]]


def test_a_value_off_its_grid_is_kept_to_the_bit_until_the_grid_is_nearer():
    decoder = chain({"b": 7.4}, b=Numeric(0.5, 99.5, decimals=1))
    assert after(decoder)["b"] == 7.4
    assert after(decoder, a=31)["b"] == 7.7
    decoder = chain({"a": 30.0, "b": 7.4}, a=Numeric(0, 99, decimals=1))
    assert after(decoder, a=30.1)["b"] == 7.4


@pytest.mark.parametrize("dtype", ["float32", "Int64", "int8", "Float64", object])
def test_an_effect_keeps_its_dtype(dtype):
    data = pd.DataFrame({"a": [1, 2, 90], "b": [3, 5, 9]}).astype(dtype)
    decoder = decoder_of({"b": "a"}, {"b": lambda r: r.a * 2}, data, data.iloc[[0]])
    rows = decoder.decode(decoder.follow(np.array([[1.0, 3], [3, 3]])).X)
    pd.testing.assert_frame_equal(rows, pd.DataFrame({"a": [1, 3], "b": [3, 7]}).astype(dtype))


def test_an_effect_without_a_value_or_beyond_its_dtype_is_lost():
    data = pd.DataFrame({"a": [1, 2, 900], "b": np.array([3, 5, 9], "int8")})
    decoder = decoder_of({"b": "a"}, {"b": lambda r: r.a.mask(r.a == 5)}, data, data[:1])
    outcomes = decoder.follow(np.array([[4.0, 3], [5, 3], [900, 3], [5, 4]]))
    assert outcomes.lost[:, 1].tolist() == [False, True, True, False]
    assert outcomes.X[:, 1].tolist() == [6, 3, 3, 4]


def test_least_squares_takes_categories_as_parents():
    decoder = decoder_of({"pay": ["x", "job"]}, data=DATA)
    assert after(decoder, x=15, job="judge")["pay"] == 27 + 10 + 50
    (equation,) = decoder.equations
    assert (equation.kind, equation.fit, equation.rows) == ("least squares", pytest.approx(1), 200)


def test_one_hot_groups_and_fixed_columns_can_be_parents():
    data = pd.get_dummies(DATA, columns=["job"])
    features = {"job": OneHot(["job_clerk", "job_cook", "job_judge"]), "x": Fixed()}
    row = data[data["job_clerk"]][:1]
    decoder = decoder_of({"pay": ["x", "job"]}, None, data, row, **features)
    assert after(decoder, job_clerk=False, job_cook=True)["pay"] == row["pay"].iloc[0] + 10


def test_a_copy_of_a_regressor_is_fitted_and_judged_on_rows_it_has_not_seen():
    tree, data = DecisionTreeRegressor(random_state=0), DATA.assign(step=(DATA["x"] > 50) * 8)
    decoder = decoder_of({"step": "x"}, {"step": tree}, data, ROW | {"step": 1}, step=WHOLE)
    assert [after(decoder, x=x)["step"] for x in (40, 60)] == [1, 9]
    assert not hasattr(tree, "tree_")
    (memorised,) = decoder_of({"noise": "pay"}, {"noise": tree}, DATA).equations
    assert memorised.kind == "DecisionTreeRegressor"
    assert memorised.fit < 0


def test_a_function_may_map_a_category_to_numbers():
    equations = {"pay": lambda r: r.job.map({"clerk": 0, "cook": 10, "judge": 50})}
    decoder = decoder_of({"pay": "job"}, equations, DATA.astype({"job": "category"}))
    assert after(decoder, job="cook")["pay"] == 37


def test_a_given_equation_is_measured_whatever_its_constant():
    data = pd.DataFrame({"x": [0, 0, 2, 2], "pay": [100, 102, 102, 104]})
    (equation,) = decoder_of({"pay": "x"}, {"pay": lambda r: r.x}, data).equations
    assert (equation.kind, equation.fit, equation.rows) == ("given", 0.5, 4)


def test_a_category_keeps_its_own_level_until_its_equation_gives_another():
    equations = {"job": lambda r: np.where(r.x > 50, "judge", "cook")}
    decoder = decoder_of({"job": "x", "pay": ["x", "job"]}, equations, DATA)
    assert after(decoder, x=20) == ROW | {"x": 20, "pay": 47}
    assert after(decoder, x=60) == ROW | {"x": 60, "job": "judge", "pay": 177}


@pytest.mark.parametrize("job", [None, "pilot"])
def test_a_fitted_equation_takes_a_missing_or_unknown_parent_for_the_mean(job):
    data = DATA.assign(x=DATA["x"].mask(DATA.index < 50))
    decoder = decoder_of({"pay": ["x", "job"]}, None, data, ROW | {"job": job})
    assert decoder.equations[0].rows == 150
    assert after(decoder, x=15)["pay"] == 37
    assert after(decoder, job="judge")["pay"] == pytest.approx(27 + 50 - 20, abs=2)


@pytest.mark.parametrize("missing", ["a", "b"])
def test_an_effect_stays_where_the_row_has_no_residual(missing):
    decoder = chain({missing: np.nan})
    assert "b" in decoder.stuck
    np.testing.assert_equal(after(decoder, a=90), decoder.row.assign(a=90).iloc[0].to_dict())


def test_derived_columns_stand_before_and_after_effects():
    features = {
        "total": Derived(lambda r: r.pay + r.x),
        "pay": WHOLE,
        "square": Derived(lambda r: r.x**2),
        "x": Numeric(0, 30, decimals=0),
    }
    data = pd.DataFrame({"total": 0, "x": range(20), "pay": 3 * np.arange(20) ** 2, "square": 0})
    decoder = decoder_of({"pay": "square", "square": "x"}, None, data, **features)
    assert after(decoder, x=11) == {"x": 11, "square": 121, "pay": 90, "total": 101}


@pytest.mark.parametrize(
    ("parents", "equation", "data", "message"),
    [
        ({"pay": "x"}, None, DATA[:9], "Too few rows.*'pay'.*takes 10.*has 9"),
        ({"pay": "x"}, None, None, "no data to fit the equation of 'pay'"),
        ({"job": "x"}, None, DATA, "'job' is a category"),
        ({"pay": "x"}, lambda r: 1, DATA, r"'pay' must give one value per row.*shape \(\)"),
        ({"pay": "x"}, lambda r: r, DATA, r"shape \(200, 1\)"),
        ({"pay": "job"}, lambda r: r.job, DATA, "must give numbers"),
        ({"pay": "x"}, lambda r: r["job"], DATA, "only the columns of its parents, 'x'"),
        ({"job": "x"}, lambda r: ["cok"] * len(r), DATA, "'cok'.*Did you mean 'cook'"),
    ],
)
def test_an_equation_that_cannot_work_is_refused(parents, equation, data, message):
    features = {"x": WHOLE, "pay": WHOLE, "job": Categorical(["clerk", "cook", "judge"])}
    with pytest.raises(ValueError, match=message):
        decoder_of(parents, equation and dict.fromkeys(parents, equation), data, **features)


def test_a_derived_feature_must_give_one_value_per_row():
    decoder = EquationDecoder(layout_of(n=Numeric(0, 1), d=Derived(lambda rows: 1)), {"n": 0})
    with pytest.raises(ValueError, match="'d' must give one value per row"):
        decoder.decode(np.zeros((2, 1)))


def test_a_derived_feature_that_reads_itself_is_told_which_columns_it_gets():
    decoder = EquationDecoder(layout_of(n=Numeric(0, 1), d=Derived(lambda r: r["d"])), {"n": 0})
    with pytest.raises(KeyError, match="The derived feature 'd' gets the columns 'n'"):
        decoder.decode(np.zeros((2, 1)))


def test_a_derived_value_is_never_cut_to_fit_its_dtype():
    data = pd.DataFrame({"n": [1.5, 4.0], "k": [1, 0]})
    decoder = EquationDecoder(layout_of(data, k=Derived(lambda rows: rows["n"])), data.iloc[0])
    with pytest.raises(ValueError, match=r"'k' has the dtype int64, which cannot hold 1\.5"):
        decoder.derivable(decoder.origin[None])
