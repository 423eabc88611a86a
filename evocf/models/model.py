"""One face for estimators, pipelines and plain functions."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Array
from evocf.data.dtypes import to_array
from evocf.data.tables import as_table
from evocf.models.fitted.expectations import INTERCEPT, expectations_of
from evocf.models.fitted.wrappers import is_a, steps_of

_OUTLIER, _INLIER = -1, 1  # the labels of scikit-learn's outlier detectors
# Where a wrapper keeps the estimator whose `decision_function` it hands on.
_DECIDERS = ("best_estimator_", "final_estimator_", "estimator_")
_WRAP_A_NETWORK = (
    "A PyTorch network takes tensors, and evocf gives it a table. Wrap it, as the manual shows "
    "under Models and data."
)
NEEDS_SEVERAL_OUTPUTS = (
    "Target.all needs one model with several outputs, or models with names, as in "
    "Explainer({'risk': model, 'price': other}, data). A classifier's outputs go by position."
)


def per_record(function: Callable[[dict[Any, Any]], Any]) -> Callable[[pd.DataFrame], Any]:
    """Turn a function of one record, given as a dict, into a model.

    >>> import pandas as pd
    >>> is_adult = per_record(lambda person: person["age"] >= 18)
    >>> is_adult(pd.DataFrame({"age": [17, 18]}))
    [False, True]
    """
    if not callable(function):
        raise TypeError(f"per_record needs a function of one record, not {function!r}.")
    return _PerRecord(function)


@dataclass(frozen=True)
class _PerRecord:
    function: Callable[[dict[Any, Any]], Any]

    def __call__(self, rows: pd.DataFrame) -> list[Any]:
        return [self.function(record) for record in rows.to_dict("records")]


class Model:
    """A user's model: gives it rows in the form it was fitted on, and checks what comes back.

    Nothing else calls the model, so no call gets more than `max_batch` rows.
    """

    def __init__(
        self, model: Any, columns: list[Hashable], from_array: bool, max_batch: int | None = None
    ) -> None:
        _check_kind(model)
        self.given, self.max_batch = model, max_batch
        # A callable wrapper is a function, even if it keeps what it wraps under `predict`.
        is_function = callable(model) and not (hasattr(model, "fit") or hasattr(model, "classes_"))
        self._predict = model if is_function else getattr(model, "predict", model)
        classes = getattr(model, "classes_", None)
        self.classes: list[Any] = [] if classes is None else [checks.plain(c) for c in classes]
        if any(isinstance(item, np.ndarray) for item in self.classes):
            self.classes = []  # one list for each of several outputs
        self.has_probabilities = bool(self.classes) and hasattr(model, "predict_proba")
        self.margin_labels = [] if self.has_probabilities else _margin_labels(model, self.classes)
        self._expects = expectations_of(model, columns)
        names, width = self._expects.names, self._expects.width
        if width and width != len(columns):
            cure = " It names none, so wrap it in a function that picks its columns."
            raise ValueError(
                f"The model takes {width} columns, and the data has {len(columns)}."
                + (cure if width < len(columns) else "")
            )
        # An array has no names to match, so its columns are the model's, in that order.
        self._labels = names if from_array and names and len(names) == len(columns) else None
        self.columns = columns if names is None or self._labels else _match(names, columns)
        own = dict(zip(names or columns, self.columns, strict=True))
        self.categories = {own[name]: kind for name, kind in self._expects.categories.items()}
        self._reordered = self.columns != columns
        # Numbered columns leave no names in a model either, and it may have been fitted on those.
        named = all(isinstance(column, str) for column in columns)
        self._takes_array = names is None and (from_array or (named and bool(width)))

    def predict(self, rows: pd.DataFrame) -> Array:
        """One output per row."""
        return np.concatenate([*map(self._predict_batch, self._batches(rows))])

    def attempts(self, rows: pd.DataFrame) -> Array:
        """As `predict`, for a function of one record. Where that raises, its error stands in."""
        outputs = []
        for record in rows.to_dict("records"):
            try:
                outputs.append(self.given.function(record))
            except Exception as error:
                outputs.append(error)
        return _one_per_row(outputs, len(rows))

    def outputs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """One column per output, named as in the model's own frame or else 0, 1, …"""
        # As objects, so that a batch in which an output is all missing decides no dtype.
        tables = [self._outputs_batch(batch).astype(object) for batch in self._batches(rows)]
        return pd.concat(tables, ignore_index=True).infer_objects()

    def probabilities(self, rows: pd.DataFrame) -> Array:
        """One column per class."""
        return np.concatenate([*map(self._probabilities_batch, self._batches(rows))])

    def margins(self, rows: pd.DataFrame) -> Array:
        """One column for each of the `margin_labels`, of which the highest is expected to win."""
        return np.concatenate([*map(self._margins_batch, self._batches(rows))])

    def label(self, position: int) -> "Model":
        """Of a classifier that was fitted on a table of labels, the one at `position`."""
        return self._single_labels.setdefault(position, _SingleLabel(self, position))

    @cached_property
    def _single_labels(self) -> dict[int, "Model"]:
        """Kept, since searches share only the calls of one and the same model."""
        return {}

    def _batches(self, rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """Each is a table of its own, numbered from 0, as a whole call's is."""
        if self.max_batch is None or len(rows) <= self.max_batch:
            yield rows
            return
        for start in range(0, len(rows), self.max_batch):
            yield rows.iloc[start : start + self.max_batch].reset_index(drop=True)

    def _raw(self, rows: pd.DataFrame) -> Any:
        try:
            return self._predict(self.input(rows))
        except Exception as error:
            if hasattr(self._predict, "forward") and hasattr(self._predict, "state_dict"):
                error.add_note(_WRAP_A_NETWORK)
            raise

    def _predict_batch(self, rows: pd.DataFrame) -> Array:
        return _one_per_row(self._raw(rows), len(rows))

    def _outputs_batch(self, rows: pd.DataFrame) -> pd.DataFrame:
        raw = self._raw(rows)
        output = raw if isinstance(raw, pd.DataFrame) else _as_array(raw)
        if output.ndim not in (1, 2) or len(output) != len(rows) or 0 in output.shape[1:]:
            raise ValueError(
                f"The model must give one row of outputs per row; for {len(rows)} rows it gave "
                f"the shape {output.shape}."
            )
        # From a list of rows, pandas gives each output its own dtype, where NumPy mixes them.
        table = pd.DataFrame(raw if isinstance(raw, list) else output).infer_objects()
        return as_table("The model's output", table)

    def _probabilities_batch(self, rows: pd.DataFrame) -> Array:
        output = np.asarray(self.given.predict_proba(self.input(rows)))
        if output.shape != (len(rows), len(self.classes)):
            raise ValueError(
                f"predict_proba gave the shape {output.shape} for {len(rows)} rows and "
                f"{len(self.classes)} classes."
            )
        return output

    def _margins_batch(self, rows: pd.DataFrame) -> Array:
        labels = self.margin_labels
        output = np.asarray(self.given.decision_function(self.input(rows)))
        if len(labels) == 2 and output.size == len(rows):
            return np.column_stack([np.zeros_like(output), output])
        if output.shape == (len(rows), len(labels)):
            return output
        # Margins only steer, so a function that follows another convention is no error.
        return np.asarray(self.predict(rows)[:, None] == np.array(labels, object), float)

    def input(self, rows: pd.DataFrame) -> pd.DataFrame | Array:
        """`rows` in the form that the model was fitted on."""
        if self._takes_array:
            return to_array(rows.astype(object) if self._expects.needs_objects else rows)
        if self._reordered:
            rows = rows[self.columns]
        if self._labels:
            rows = rows.set_axis(self._labels, axis=1)
        if self._expects.intercept is not None:
            rows = rows.copy()
            rows.insert(self._expects.intercept, INTERCEPT, 1.0)
        return rows


class _SingleLabel(Model):
    """One column of a table of labels, as a classifier of 0 and 1.

    The `classes_` of such a model do not tell it from a classifier with one output. Only the
    shape of what it predicts does.
    """

    def __init__(self, table: Model, position: int) -> None:
        vars(self).update(vars(table))
        self.classes, self.margin_labels, self._position = [0, 1], [], position

    def _predict_batch(self, rows: pd.DataFrame) -> Array:
        return self._column(self._raw(rows), len(rows))

    def _probabilities_batch(self, rows: pd.DataFrame) -> Array:
        chance = self._column(self.given.predict_proba(self.input(rows)), len(rows))
        return np.column_stack([1 - chance, chance])

    def _column(self, output: Any, size: int) -> Array:
        table = _as_array(output)
        if table.ndim != 2 or len(table) != size or table.shape[1] < 2:
            raise ValueError(NEEDS_SEVERAL_OUTPUTS)
        if not 0 <= self._position < table.shape[1]:
            positions = range(table.shape[1])
            raise checks.unknown("Target.all", self._position, "an output of the model", positions)
        return table[:, self._position]


def adapt_models(
    models: Any, columns: list[Hashable], from_array: bool, max_batch: int | None = None
) -> list[Model]:
    listed = models if isinstance(models, list | tuple) else [models]
    if not listed:
        raise ValueError("model is an empty list.")
    if max_batch is not None:
        max_batch = checks.whole("max_batch", max_batch, 1)
    return [Model(model, columns, from_array, max_batch) for model in listed]


def record_by_record(function: object) -> Callable[[pd.DataFrame], Array] | None:
    """The `attempts` of a `per_record` model, if `function` is its `predict`."""
    model = getattr(function, "__self__", None)
    if isinstance(model, Model) and isinstance(model.given, _PerRecord):
        return model.attempts
    return None


def _check_kind(model: Any) -> None:
    if not isinstance(model, type) and (hasattr(model, "predict") or callable(model)):
        return
    if not isinstance(model, type) and hasattr(model, "predict_proba"):
        raise TypeError(
            f"This {type(model).__name__} has predict_proba but no predict, which decides the "
            "label. Add a predict method, or pass a function that gives one probability, such as "
            "lambda rows: model.predict_proba(rows)[:, 1], with Target.between."
        )
    raise TypeError(
        "model must be a fitted estimator with predict, or a function of a DataFrame, not "
        f"{model!r}."
    )


def _margin_labels(model: Any, classes: list[Any]) -> list[Any]:
    """The labels between which `decision_function` decides; none if it does not tell."""
    if not hasattr(model, "decision_function"):
        return []
    if is_a(model, "Pipeline"):
        return _margin_labels(steps_of(model)[-1], classes)
    if is_a(model, "BaseSearchCV"):
        return _margin_labels(model.best_estimator_, classes)
    if len(classes) > 2 and _compares_pairs(model):
        return []
    # A detector's decision_function is its score_samples less this offset.
    return classes or ([_OUTLIER, _INLIER] if hasattr(model, "offset_") else [])


def _compares_pairs(model: Any) -> bool:
    """Whether its margins are of pairs of classes. With three, their number does not show it."""
    if is_a(model, "Pipeline"):
        return _compares_pairs(steps_of(model)[-1])
    held = next((getattr(model, name) for name in _DECIDERS if hasattr(model, name)), None)
    is_own = getattr(model, "decision_function_shape", None) == "ovo"
    return is_own or (held is not None and _compares_pairs(held))


def _one_per_row(raw: Any, size: int) -> Array:
    output = _as_array(raw)
    if output.shape in ((size,), (size, 1)):
        return output.reshape(size)
    if output.ndim == 0 and size == 1 and raw is not None:  # a squeezed batch of one
        return output.reshape(1)
    cure = (
        "Return one column, or pass the classifier itself with Target.label. For several "
        "outputs, use Target.all."
        if output.ndim > 1
        else "For a function of one record, use evocf.per_record."
    )
    raise ValueError(
        f"The model must give one output per row; for {size} rows it gave the shape "
        f"{output.shape}. {cure}"
    )


def _as_array(output: Any) -> Array:
    if hasattr(output, "toarray"):  # a classifier that was fitted on a sparse table of labels
        output = output.toarray()
    if isinstance(output, list | tuple) and any(isinstance(item, str) for item in output):
        return np.array(output, dtype=object)  # NumPy would turn a NaN or a number into text
    try:
        return np.array(output)
    except ValueError as error:
        raise ValueError(f"The model must give one output per row: {error}") from error


def _match(names: list[str], columns: list[Hashable]) -> list[Hashable]:
    """The data's columns in the model's order. LightGBM stores "a b" as "a_b"."""
    by_name = {str(column).replace(" ", "_"): column for column in columns}
    by_name |= {str(column): column for column in columns}
    if missing := [name for name in names if name not in by_name]:
        raise ValueError(
            f"The model was fitted on the column {checks.listing(missing)}, which the data lacks."
        )
    return [by_name[name] for name in names]
