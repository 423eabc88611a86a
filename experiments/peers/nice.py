"""NICE, once for sparsity and once for proximity. It takes no constraints."""

import numpy as np
import pandas as pd
from nice import NICE
from scipy.special import expit


def prepare(case, scorer):
    names, spread = list(case.data), case.outcome.std()

    def encode(rows):
        codes = {name: pd.Index(lv).get_indexer(rows[name]) for name, lv in scorer.levels.items()}
        return rows.assign(**codes).to_numpy(float)

    def decode(X):
        columns = dict(zip(names, X.T, strict=True))
        for name, levels in scorer.levels.items():
            columns[name] = np.array(levels, object)[columns[name].astype(int)]
        return pd.DataFrame(columns)

    def probabilities(X):
        output = case.output(decode(X))
        if case.at_least is not None:  # NICE knows only classes
            output = expit((output - case.at_least) / spread)
        return np.column_stack([1 - output, output])

    explainers = [
        NICE(
            probabilities,
            encode(case.data),
            cat_feat=[names.index(name) for name in scorer.levels],
            optimization=optimization,
            justified_cf=False,  # any row that the model accepts may lend its values
            num_normalization="std",  # of its two scales, the one closer to the MAD
        )
        for optimization in ("sparsity", "proximity")
    ]
    return lambda row: decode(np.vstack([nice.explain(encode(row)) for nice in explainers]))
