"""What the model says of the row as it stands, and where each feature alone turns that."""

from collections.abc import Hashable
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from evocf import checks
from evocf.app.form.fields import text_of
from evocf.app.form.row import MOST_LEVELS
from evocf.app.form.target import layout_for
from evocf.arrays import Floats
from evocf.models.calls import Call, Task, ask
from evocf.problem.question import Question
from evocf.result.tables import cells
from evocf.result.text import captions
from evocf.result.text.outputs import outputs_for
from evocf.result.text.values import amount_text, present_text, stated_text, target_text
from evocf.spec.features import Derived
from evocf.spec.target import name_hides_a_bound

# For one feature, whether each value that was tried reaches the target.
Profile = dict[float, bool]

_EVEN_VALUES = 25  # across the range
_MADS = np.array([0.25, 0.5, 1, 2, 4])  # to either side, since a long tail leaves these sparse
_BETWEEN = 15  # values tried between two that differ
_MOST_ROUNDS = 8  # which narrows a turn down to a ten-billionth of the range
_MOST_CELLS = 1_000_000  # in a batch, so that a wide table leaves the model free in between


def decide(question: Question) -> Task[dict[str, Any]]:
    judge, row, schema = question.judge, question.decoder.row, question.layout.schema
    own = yield from question.read_own()
    prediction, outputs = checks.plain(own.prediction[0]), outputs_for(judge)
    # A probability does not say which class the model picks. For a target on the probability
    # alone, a class that is the wanted one would seem to gainsay "not reached".
    calls = [Call(model.predict, row) for model in judge.deciders]
    labels = (yield from ask(calls)) if calls else []
    classes = dict.fromkeys(captions.cell_text(checks.plain(each[0])) for each in labels)
    return {
        "reached": bool(own.gap[0] <= question.target.tolerance),
        **layout_for(question.target),
        "target": target_text(question.target),
        "terms": stated_text(question.target) if name_hides_a_bound(question.target) else "",
        "outputs": [
            *([("Decision", " / ".join(classes))] if classes else []),
            *((output.label, output.cell(prediction)) for output in outputs),
        ],
        "derived": {
            j: present_text(schema, name, cells(name, feature, row)[0])
            for j, (name, feature) in enumerate(schema.features.items())
            if isinstance(feature, Derived)
        },
    }


def marks(question: Question) -> Task[dict[int, dict[str, Any]]]:
    """By a feature's position in the schema: its nearest `turns`, and the `spans` that reach."""
    own = yield from question.read_own()
    reached = bool(own.gap[0] <= question.target.tolerance)
    origin, names = question.space.origin, list(question.layout.features)
    wanted = {
        j: _first_values(question, j) for j in np.flatnonzero(question.space.movable).tolist()
    }
    profiles: dict[int, Profile] = {
        j: {} if np.isnan(origin[j]) else {origin[j]: reached} for j in wanted
    }
    for _ in range(_MOST_ROUNDS):
        yield from _try(question, wanted, profiles)
        wanted = {j: _finer_values(question, j, each, reached) for j, each in profiles.items()}
    place = {name: position for position, name in enumerate(question.layout.schema.features)}
    return {
        place[names[j]]: _mark(question, j, names[j], profile, reached)
        for j, profile in profiles.items()
    }


def _first_values(question: Question, j: int) -> Floats:
    space = question.space
    if not space.numeric[j]:
        return space.axes[j].values()[:MOST_LEVELS]
    near = space.origin[j] + question.layout.mad[j] * np.append(-_MADS, _MADS)
    even = np.linspace(space.low[j], space.high[j], _EVEN_VALUES)
    return _on_grid(question, j, np.append(near, even))


def _finer_values(question: Question, j: int, profile: Profile, reached: bool) -> Floats:
    if not question.space.numeric[j]:
        return np.empty(0)
    brackets = _brackets(profile, question.space.origin[j], reached)
    between = [np.linspace(kept, turned, _BETWEEN + 2) for kept, turned in brackets]
    return _on_grid(question, j, np.ravel(between))


def _on_grid(question: Question, j: int, values: Floats) -> Floats:
    return np.unique(question.space.nearest_values(np.full(len(values), j), values))


def _try(question: Question, wanted: dict[int, Floats], profiles: dict[int, Profile]) -> Task[None]:
    """Adds the values that are new to their profiles. The model sees none that breaks a rule."""
    new = [
        (j, value) for j, values in wanted.items() for value in values if value not in profiles[j]
    ]
    size = max(1, _MOST_CELLS // len(question.space.origin))
    for start in range(0, len(new), size):
        features, values = map(np.array, zip(*new[start : start + size], strict=True))
        X = np.tile(question.space.origin, (len(values), 1))
        X[np.arange(len(X)), features] = values
        if (asked := question.obeys_rules(X)).any():
            gaps = (yield from question.read(X[asked], exact=True)).gap
            for j, value, gap in zip(features[asked], values[asked], gaps, strict=True):
                profiles[j][value] = bool(gap <= question.target.tolerance)


def _brackets(profile: Profile, own: float, reached: bool) -> list[tuple[float, float]]:
    """Below and above `own`: the last value that keeps the decision, and the first to turn it."""
    values = sorted(profile)
    if np.isnan(own):  # a missing value has no sides, so one that decides alike stands in
        if not (alike := [value for value in values if profile[value] == reached]):
            return [(value, value) for value in values[:1]]
        own = alike[0]
    at, brackets = values.index(own), []
    for side in (values[at::-1], values[at:]):
        brackets += [pair for pair in pairwise(side) if profile[pair[1]] != reached][:1]
    return brackets


def _mark(
    question: Question, j: int, name: Hashable, profile: Profile, reached: bool
) -> dict[str, Any]:
    values, spans = sorted(profile), []
    if question.space.numeric[j]:
        turns = [turned for _, turned in _brackets(profile, question.space.origin[j], reached)]
        runs = [list(run) for reaches, run in groupby(values, profile.get) if reaches]
        spans = [(run[0], run[-1]) for run in runs]
    else:
        turns = [value for value in values if profile[value] != reached]
    shown = []
    if turns:
        X = np.tile(question.space.origin, (len(turns), 1))
        X[:, j] = turns
        shown = cells(name, question.layout.features[name], question.frame(X))
    schema = question.layout.schema
    return {"turns": [(text_of(v), amount_text(schema, name, v)) for v in shown], "spans": spans}
