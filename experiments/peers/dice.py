"""DiCE at its defaults, asked for ten counterfactuals within the case's constraints."""

import contextlib
import io
import random
import signal
import warnings

import dice_ml
import numpy as np
import pandas as pd
from raiutils.exceptions import UserConfigValidationException

COUNTERFACTUALS = 10
CAP_SECONDS = 10


class _OutOfTime(BaseException):
    """Not an `Exception`, so that no handler inside DiCE can swallow it."""


def _interrupt(*_):
    raise _OutOfTime


@contextlib.contextmanager
def _capped():
    """DiCE has no time limit, and its genetic method can loop without end."""
    signal.signal(signal.SIGPROF, _interrupt)
    signal.setitimer(signal.ITIMER_PROF, CAP_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@contextlib.contextmanager
def _quiet():
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def prepare(case, scorer, method):
    regression = case.at_least is not None
    data = dice_ml.Data(
        dataframe=case.data.assign(outcome=case.outcome),
        continuous_features=scorer.numbers,
        outcome_name="outcome",
    )
    model = dice_ml.Model(
        case.model, backend="sklearn", model_type="regressor" if regression else "classifier"
    )
    with _quiet():
        dice = dice_ml.Dice(data, model, method=method)
    settings = {
        "total_CFs": COUNTERFACTUALS,
        "features_to_vary": [name for name in case.data if name not in case.constraints.immutable],
        **(
            {"desired_range": [case.at_least, float(case.outcome.max())]}
            if regression
            else {"desired_class": 1}
        ),
    }

    def explain(row):
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002 (DiCE draws from the global generators)
        ranges = {name: list(limits) for name, limits in scorer.limits(row).items()}
        try:
            with _quiet(), _capped():
                answer = dice.generate_counterfactuals(row, permitted_range=ranges, **settings)
        except _OutOfTime:
            return row[:0]
        except UserConfigValidationException as error:
            if "No counterfactuals found" not in str(error):
                raise
            return row[:0]
        (found,) = answer.cf_examples_list
        rows = (
            found.final_cfs_df if found.final_cfs_df_sparse is None else found.final_cfs_df_sparse
        )
        rows = rows[row.columns].astype(dict.fromkeys(scorer.levels, str))
        rows[scorer.numbers] = rows[scorer.numbers].apply(pd.to_numeric)
        # DiCE keeps floats as float32, and that rounding is not a change.
        for name in scorer.numbers:
            own = row[name].iloc[0]
            rows[name] = np.where(np.float32(rows[name]) == np.float32(own), own, rows[name])
        return rows

    return explain
