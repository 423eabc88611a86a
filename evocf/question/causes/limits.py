"""Constraints on effects. Repair keeps an action within its limits; an effect must be tested."""

from collections.abc import Container, Hashable, Iterable
from dataclasses import replace

import numpy as np

from evocf.arrays import Bools, Floats
from evocf.question.axis import Axis, build_axis
from evocf.question.causes.mechanism import Mechanism
from evocf.question.clauses import Clause
from evocf.question.constraints import Constraints
from evocf.question.frames.encoding import Decoder, differs


def action_axes(
    decoder: Decoder, constraints: Constraints, effects: Container[Hashable]
) -> list[Axis]:
    """The values that actions may set.

    An effect outside its limits may stay as it is, since it may come within them by following.
    """
    axes = []
    for position, name in enumerate(decoder.layout.features):
        axis = build_axis(decoder, position, name, constraints)
        axis = axis.among(np.empty(0)) if name in constraints.indirect else axis
        axes.append(replace(axis, may_stay=True) if name in effects else axis)
    return axes


def is_limited(effects: Container[Hashable], clauses: Iterable[Clause]) -> bool:
    """Whether a constraint bears on what follows, and not only on actions."""
    return any(c.feature in effects and c.kind not in ("indirect", "steps") for c in clauses)


class EffectLimits:
    """Tells which actions leave every effect with a value, in its range and its constraints."""

    def __init__(self, mechanism: Mechanism, constraints: Constraints) -> None:
        self._mechanism = mechanism
        limits = replace(constraints, steps={})  # what follows is not taken in steps
        self._axes = {j: build_axis(mechanism, j, n, limits) for n, j in mechanism.effects.items()}

    def __call__(self, actions: Floats) -> Bools:
        X, _, lost = self._mechanism.follow(actions)
        kept = ~lost.any(axis=1)
        for j, axis in self._axes.items():
            values, own = X[:, j], self._mechanism.origin[j]
            inside = (axis.low <= values) & (values <= axis.high)
            if axis.choices is not None:
                inside &= np.isin(values, axis.choices)
            kept &= np.where(
                differs(values, own), inside | (actions[:, j] == values), axis.may_stay
            )
        return np.asarray(kept)
