"""The objectives that need no model, as plain functions of encoded rows."""

import numpy as np

from evocf.arrays import Bools, Floats
from evocf.question.question import Question

OBJECTIVES = ("gap", "distance", "n_changed", "implausibility")
_SIGNIFICANT_DIGITS = 12


def distance_terms(question: Question, X: Floats, changed: Bools) -> Floats:
    """Each feature's term in each row's distance from the original."""
    space, metric = question.space, question.metric
    by_amount = space.numeric & ~np.isnan(space.origin)
    return np.where(by_amount, abs(X - space.origin) * metric.per_unit, changed * metric.per_switch)


def gower_terms(question: Question, A: Floats, B: Floats) -> Floats:
    """Each feature's Gower distance between paired rows. Missing is 1 from all but missing."""
    terms: Floats = abs(A - B)
    terms /= np.where(question.space.numeric, question.layout.span, 0.5)
    np.minimum(terms, np.where(question.space.numeric, np.inf, 1), out=terms)
    unknown = np.isnan(terms)
    if unknown.any():
        terms[unknown] = (np.isnan(A) != np.isnan(B))[unknown]
    return terms


def without_dust(values: Floats) -> Floats:
    """Rounds sums, so that the order of addition never decides which row dominates."""
    magnitude = np.floor(np.log10(np.where(values > 1e-290, values, 1)))
    scale = 10.0 ** (_SIGNIFICANT_DIGITS - 1 - magnitude)
    return np.asarray(np.rint(values * scale) / scale)


def effort(
    distance: Floats, n_changed: Floats, implausibility: Floats, unit: float, n_features: int
) -> Floats:
    """The default compromise. Each term is on the scale where one changed category is 1.

    A change adds more than 1 and takes at most 1 off the last term, so a needless one never pays.
    """
    return distance / unit + n_changed + np.nan_to_num(implausibility) * n_features
