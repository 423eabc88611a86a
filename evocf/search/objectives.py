"""The objectives that need no model, as plain functions of encoded rows."""

import numpy as np

from evocf.arrays import Bools, Floats, Ints
from evocf.question.question import Question

OBJECTIVES = ("gap", "distance", "n_changed", "implausibility")
_SIGNIFICANT_DIGITS = 12  # a sum of 2,000 floats can be off in the 13th


def cell_distances(question: Question, features: Ints, values: Floats) -> Floats:
    """What each of the `features` adds to the distance when it is changed to its value."""
    return question.metric.terms(features, question.space.origin[features], values)


def distances(question: Question, X: Floats, changed: Bools) -> Floats:
    cells = np.flatnonzero(changed)
    rows, features = np.divmod(cells, X.shape[1])
    terms = cell_distances(question, features, X.take(cells))
    return np.bincount(rows, terms, len(X)).astype(float)


def gower_terms(question: Question, A: Floats, B: Floats) -> Floats:
    """Each feature's Gower distance between paired rows. Missing is 1 from all but missing."""
    terms: Floats = abs(A - B)
    terms /= np.where(question.space.numeric, question.layout.span, 0.5)
    np.minimum(terms, np.where(question.space.numeric, np.inf, 1), out=terms)
    unknown = np.isnan(terms)
    if unknown.any():
        terms[unknown] = (np.isnan(A) != np.isnan(B))[unknown]
    return terms


def rounded(values: Floats) -> Floats:
    """Rounds sums, so that the order of addition never decides which row dominates."""
    magnitude = np.floor(np.log10(np.where(abs(values) > 1e-290, abs(values), 1)))
    scale = 10.0 ** (_SIGNIFICANT_DIGITS - 1 - magnitude)
    return np.asarray(np.rint(values * scale) / scale)


def effort(
    distance: Floats, n_changed: Floats, implausibility: Floats, unit: float, n_features: int
) -> Floats:
    """The default compromise. Each term is on the scale where one changed category is 1.

    A change adds more than 1 and takes at most 1 off the last term, so a needless one never pays.
    """
    return distance / unit + n_changed + np.nan_to_num(implausibility) * n_features
