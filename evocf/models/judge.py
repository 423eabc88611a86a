"""Reads the models' outputs against the target."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Array, Bools, Floats
from evocf.models.calls import Call, Task, ask
from evocf.models.model import Model
from evocf.spec.target import Target, classes_text, wanted_classes

# The gap of a label that leads in probability while `predict` still withholds it.
_LEAST_GAP = 1e-9
# How far, in units of float precision, an output may move with the batch it is computed in.
_BATCH_NOISE = 16

# For each part of the target, the wanted classes that a row is given. Models may differ in them.
Reached = tuple[tuple[Any, ...], ...]


class Judgement(NamedTuple):
    """Per row. With several models, each entry is that of the model with the least margin."""

    prediction: Array  # what the user is shown
    gap: Floats  # infinite where the model gave no number
    signal: Floats  # what the search steers by; unlike the gap, it also varies among valid rows
    on_edge: Bools  # valid by no more than float noise
    # Under `Target.all`, with a column for each part:
    part_gaps: Floats = np.empty((0, 0))
    part_signals: Floats = np.empty((0, 0))


class Judge:
    """Asks the models about rows and measures their gap.

    For a label, the leading probability or margin stands in for `predict` until `always_ask_labels`
    is called. The signal then passes one half where the label is expected to turn. Of several
    wanted classes, the likeliest one steers, and the sum of their probabilities is shown.
    """

    needs_own = False  # whether a gap can be measured only after `read_own`
    plotted = "prediction"  # the field of a judgement that holds one value to plot for each row
    part_judges: Sequence["Judge"] = ()  # under `Target.all`

    def __init__(self, models: list[Model], target: Target, *, margins: bool = True) -> None:
        """Without `margins`, a model that has no probabilities is asked only for its labels."""
        for model in models:
            _check_fit(model, target)
        self.models, self.target, self._wanted = models, target, wanted_classes(target)
        self._takes_margins = margins and target.kind == "label"
        self.infers_labels = target.kind == "label" and any(
            model.has_probabilities or self._has_margins(model) for model in models
        )

    @property
    def band(self) -> tuple[float, float]:
        """The interval in which a judgement's signal is expected to be valid."""
        target = self.target
        if target.kind == "label":
            return 0.5, np.inf
        if len(self.models) > 1:
            return -target.tolerance, np.inf
        return target.low - target.tolerance, target.high + target.tolerance

    def band_as_seen(self, signal: Floats, gap: Floats, valid: Bools) -> Floats:
        """The `band`, as rows with these signals and gaps show it."""
        band = np.array(self.band)
        if self.target.kind == "label":  # `predict` may have a threshold of its own
            missed = signal[np.isfinite(gap) & (gap > 0)].max(initial=0.5)
            band[0] = signal[valid].min(initial=missed)
        return band

    @property
    def room(self) -> float:
        """The width of the signals that have no gap. A value has a gap on either side."""
        low, high = self.band
        return 0.0 if self.target.kind == "value" else high - low

    def depth(self, signal: Floats) -> Floats:
        """How far inside the `band` each signal lies. A label has no edge to keep from."""
        if self.target.kind == "label":
            return np.full(len(signal), np.inf)
        low, high = self.band
        return np.minimum(signal - low, high - signal)

    @property
    def signal_origin(self) -> float:
        """The probability at which the signal is 0. With several models, that is the target's."""
        is_relative = self.target.kind == "probability" and len(self.models) > 1
        return self.target.low if is_relative else 0.0

    def are_chances(self, seen: Floats) -> bool:
        """Whether the signals `seen`, with `signal_origin` added, are probabilities."""
        if self._wanted:
            return all(model.has_probabilities for model in self.models)
        return len(self.models) == 1 and bool(((seen >= 0) & (seen <= 1)).all())

    def reported_gaps(self, gap: Floats, signal: Floats, answer: Floats) -> Floats:
        """The gaps that a result shows. `answer` holds the signals of its rows and of the row."""
        return gap

    @property
    def asks_labels(self) -> bool:
        """Whether each row's gap rests on the label that `predict` gives it."""
        return self.target.kind == "label" and not self.infers_labels

    @property
    def deciders(self) -> list[Model]:
        """The models that are judged by their label, but shown by its probability."""
        return [m for m, part in self.parts if m.has_probabilities and part.kind == "label"]

    @property
    def parts(self) -> list[tuple[Model, Target]]:
        return [(model, self.target) for model in self.models]

    def always_ask_labels(self) -> None:
        self.infers_labels = False

    def read(self, rows: pd.DataFrame, *, exact: bool = False) -> Task[Judgement]:
        """With `exact`, `predict` is asked even where the probabilities are trusted."""
        calls = [self._calls(model, rows, exact) for model in self.models]
        outputs = iter((yield from ask([call for group in calls for call in group])))
        judgements = [
            self.measure(model, *(next(outputs) for _ in group))
            for model, group in zip(self.models, calls, strict=True)
        ]
        return judgements[0] if len(judgements) == 1 else self._least_margin(judgements)

    def read_own(self, row: pd.DataFrame) -> Task[Judgement]:
        """The judgement of the question's own row, which also shows what the outputs are like."""
        own = yield from self.read(row, exact=True)
        self.check_own_label(own.prediction.tolist()[0])
        return own

    def confirm(self, rows: pd.DataFrame) -> Task[Bools]:
        """Whether every model's own `predict` gives the wanted label."""
        outputs = yield from self._labels(rows)
        return np.asarray(np.all([self._is_wanted(labels) for labels in outputs], axis=0))

    def accepts(self, rows: pd.DataFrame) -> Task[Bools]:
        """Whether each row reaches the target, in the fewest calls that leave no doubt."""
        if self.target.kind == "label":
            return (yield from self.confirm(rows))
        return np.asarray((yield from self.read(rows)).gap <= self.target.tolerance)

    def reached(self, rows: pd.DataFrame) -> Task[list[Reached]]:
        """For each of the valid `rows`. Nothing is asked unless a label leaves a choice."""
        if not any(
            part.kind == "label" and len(wanted_classes(part)) > 1 for _, part in self.parts
        ):
            return []
        labels = yield from self._labels(rows)
        parts = [part for _, part in self.target.parts]
        if not parts:
            return [(_among(self.target, given),) for given in zip(*labels, strict=True)]
        return [
            tuple(_among(part, (label,)) for part, label in zip(parts, given, strict=True))
            for given in zip(*labels, strict=True)
        ]

    def _labels(self, rows: pd.DataFrame) -> Task[list[Array]]:
        """What `predict` gives, for each of the `parts`."""
        return ask([Call(model.predict, rows) for model in self.models])

    def _has_margins(self, model: Model) -> bool:
        return self._takes_margins and all(name in model.margin_labels for name in self._wanted)

    def _calls(self, model: Model, rows: pd.DataFrame, exact: bool) -> list[Call]:
        if not (model.has_probabilities or self._has_margins(model)):
            return [Call(model.predict, rows)]
        scores = Call(model.probabilities if model.has_probabilities else model.margins, rows)
        if self.target.kind == "label" and (exact or not self.infers_labels):
            return [scores, Call(model.predict, rows)]
        return [scores]

    def measure(self, model: Model, output: Array, labels: Array | None = None) -> Judgement:
        if self._has_margins(model):
            return self._read_margins(model, output, labels)
        if not model.has_probabilities:
            return self._read_labels(output) if self.target.kind == "label" else self._gaps(output)
        wanted = [model.classes.index(name) for name in self._wanted]
        chance = output[:, wanted].sum(axis=1)
        if self.target.kind == "probability":
            return self._gaps(chance)
        own = output[:, wanted].astype(float).max(axis=1)
        rival = np.delete(output, wanted, axis=1).astype(float).max(axis=1, initial=0)
        wins = np.isin(output.argmax(axis=1), wanted) if labels is None else self._is_wanted(labels)
        gap = np.where(wins, 0, np.maximum(rival - own, _LEAST_GAP * (2 - own)))
        gap[~np.isfinite(own + rival)] = np.inf
        signal = own / np.maximum(own + rival, np.finfo(float).tiny)
        on_edge = wins & (abs(own - rival) <= float_noise(output))
        return Judgement(chance.astype(float), gap, signal, on_edge)

    def _read_margins(self, model: Model, margins: Array, labels: Array | None) -> Judgement:
        """As for the labels alone, but that the signal follows the wanted label's lead."""
        wanted = [model.margin_labels.index(name) for name in self._wanted]
        rival = np.delete(margins, wanted, axis=1).astype(float).max(axis=1, initial=-np.inf)
        lead = margins[:, wanted].astype(float).max(axis=1) - rival
        known = np.isfinite(lead)
        if labels is None:
            leaders = np.array(model.margin_labels, object)[margins.argmax(axis=1)]
            labels = np.where(np.isnan(margins).any(axis=1), np.nan, leaders)
        plain = self._read_labels(labels)
        return plain._replace(
            signal=np.where(known, 0.5 + lead, plain.signal),
            on_edge=(plain.gap == 0) & (abs(lead) <= float_noise(margins)),
        )

    def _read_labels(self, labels: Array) -> Judgement:
        wins = self._is_wanted(labels)
        gap = np.where(pd.isna(labels), np.inf, 1.0 - wins)
        shown = labels.astype(object)
        if any(model.has_probabilities for model in self.models):  # so that all show one kind
            shown = np.where(pd.isna(labels), np.nan, wins)
        return Judgement(shown, gap, wins.astype(float), np.zeros(len(gap), bool))

    def _is_wanted(self, labels: Array) -> Bools:
        known, wins = ~pd.isna(labels), np.zeros(len(labels), bool)
        for name in self._wanted:
            wins[known] |= labels[known].astype(object) == name
        return wins

    def _gaps(self, output: Array) -> Judgement:
        target, values = self.target, as_numbers(output)
        beyond = np.maximum(target.low - values, values - target.high)
        gap = np.where(np.isnan(values), np.inf, np.maximum(beyond, 0))
        margin = target.tolerance - beyond
        on_edge = (margin >= 0) & (margin <= float_noise(output) * abs(values)) & (values % 1 != 0)
        return Judgement(values, gap, values, on_edge)

    def _least_margin(self, judgements: list[Judgement]) -> Judgement:
        signal = np.array([judgement.signal for judgement in judgements])
        gap = np.array([judgement.gap for judgement in judgements])
        if self.target.kind != "label":
            signal = np.minimum(signal - self.target.low, self.target.high - signal)
        least = np.lexsort((signal, -gap), axis=0)[0], np.arange(gap.shape[1])
        prediction = np.array([judgement.prediction for judgement in judgements])
        on_edge = np.any([judgement.on_edge for judgement in judgements], axis=0)
        return Judgement(prediction[least], gap[least], signal[least], on_edge)

    def check_own_label(self, output: object) -> None:
        """Refuse a label that a model without `classes_`, to judge by one output, never gives."""
        if self.target.kind != "label" or any(model.classes for model in self.models):
            return
        if not isinstance(output, str | int | float) or output != output:
            return
        names = classes_text(self.target)
        if _is_fraction(output) and not any(map(_is_fraction, self._wanted)):
            raise ValueError(
                f"The target is the label {names}, but the model gives numbers such as "
                f"{output:.4g}. Use Target.between or Target.value."
            )
        if any(isinstance(output, str) != isinstance(name, str) for name in self._wanted):
            raise ValueError(f"The target is {names}, but the model's labels are like {output!r}.")


def _is_fraction(label: Any) -> bool:
    return isinstance(label, float) and bool(label % 1)


def _among(target: Target, labels: tuple[Any, ...]) -> tuple[Any, ...]:
    """The classes of a label target that are among `labels`."""
    known = [label for label in labels if not pd.isna(label)]
    wanted = wanted_classes(target) if target.kind == "label" else ()
    return tuple(name for name in wanted if name in known)


def _check_fit(model: Model, target: Target) -> None:
    unknown = [name for name in wanted_classes(target) if name not in model.classes]
    if target.kind in ("between", "value"):
        if model.classes:
            raise ValueError(
                f"The model is a classifier of {checks.listing(model.classes)}. Use "
                "Target.label(name), with at_least= for a probability."
            )
    elif model.classes and unknown:
        raise ValueError(
            f"The target {unknown[0]!r} is not one of the model's classes: "
            f"{checks.listing(model.classes)}."
        )
    elif target.kind == "probability" and not model.has_probabilities:
        raise ValueError(
            "at_least needs a model with predict_proba and classes_. "
            + _without_probabilities(model, target)
        )


def _without_probabilities(model: Model, target: Target) -> str:
    """How else to state a `target` on a probability."""
    between = f"Target.between({target.low:g}, 1)"
    if hasattr(model.given, "predict_proba"):
        return (
            "This one has no single list of classes_, so it is unknown which column of "
            f"predict_proba belongs to {classes_text(target)}. If it is fitted, list the classes "
            "in the order of those columns, as in model.classes_ = [0, 1]. Or pass a function that "
            "gives the column, such as lambda rows: model.predict_proba(rows)[:, 1], with "
            f"{between}."
        )
    if model.classes:
        return (
            "This one gives no probabilities. Leave at_least out, or wrap the model in "
            "scikit-learn's CalibratedClassifierCV."
        )
    return f"For a function that gives a probability, use {between}."


def as_numbers(output: Array) -> Floats:
    if output.dtype.kind not in "biuf":
        known = ~pd.isna(output)
        for value in output[known]:
            if not (checks.is_number(value) or isinstance(value, bool)):
                raise ValueError(
                    f"The target is a number, but the model gives {checks.plain(value)!r}. "
                    "Use Target.label."
                )
        output = np.where(known, output, np.nan)
    values = output.astype(float)
    return np.where(np.isfinite(values), values, np.nan)


def float_noise(output: Array) -> float:
    return _BATCH_NOISE * float(np.finfo(output.dtype if output.dtype.kind == "f" else float).eps)
