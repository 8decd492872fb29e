"""The target: checked and coded on the way in, and matched to a model's classes on the way out."""

import warnings
from typing import Any

import numpy as np

from fewest.core.arrays import Array, Bools, Estimator, Floats, Ints
from fewest.core.errors import InputError, listing
from fewest.core.metrics import Task


class HasTarget:
    """For any class whose ``target`` holds numbers, or codes into ``classes``."""

    target: Array
    classes: Array | None

    @property
    def y(self) -> Array:
        """The target as the user gave it."""
        return self.target if self.classes is None else self.classes[self.target]

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def strata(self) -> Ints | None:
        """The class codes, which splits keep in proportion; None for numbers."""
        return None if self.classes is None else self.target


def checked_target(y: Any, n_rows: int, task: Task | None) -> tuple[Array, Array | None]:
    """Numbers and None, or class codes and the sorted classes. Without a task, the values decide.

    >>> checked_target(["yes", "no", "yes"], 3, None)
    (array([1, 0, 1]), array(['no', 'yes'], dtype='<U3'))
    """
    values = _one_column(y, n_rows)
    # NumPy spells out a NaN in a list of words, so a list is looked at as it came.
    is_listed_text = values.dtype.kind == "U" and isinstance(y, list | tuple)
    _refuse_missing(np.array(y, dtype=object).ravel() if is_listed_text else values)
    if task == "regression" or (task is None and _has_fractions(values)):
        return _numbers(values), None
    return _class_codes(values)


def target_for_fit(y: Any, n_rows: int, task: Task | None) -> tuple[Array, Array | None]:
    """As `checked_target`, with the refusals and the warning that scikit-learn expects of a fit."""
    if y is None:
        raise InputError("Fitting requires y to be passed, but the target y is None.")
    target, classes = checked_target(y, n_rows, task)
    if np.asarray(y).ndim == 2:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    if classes is not None and len(classes) < 2:
        raise InputError(f"y has one class, {listing(classes)}. Give rows of at least two.")
    return target, classes


def is_missing(value: object) -> bool:
    # NaN differs from itself, and pandas' NA answers the comparison with neither true nor false.
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def missing_values(values: Array) -> Bools:
    """Which of ``values`` are None, NaN, NaT or NA."""
    return np.vectorize(is_missing, [bool])(values) if values.dtype == object else values != values


def label_codes(labels: Array, classes: Array) -> Ints:
    """The position in ``classes`` of each label that a model gave."""
    order = np.argsort(classes)
    try:
        codes = order[np.searchsorted(classes, labels, sorter=order).clip(max=len(classes) - 1)]
    except TypeError:
        codes = np.zeros(len(labels), dtype=np.intp)  # Text and numbers have no common order.
    if (strange := labels[classes[codes] != labels]).size:
        raise InputError(
            f"The model predicts {listing(strange[:1])}, but such values are not classes of the "
            "target. Use a classifier that was fitted on these labels."
        )
    return codes


def by_class(model: Estimator, output: Floats, classes: Array, unseen: float) -> Floats:
    """A model's probabilities or margins, with one column for each of ``classes``.

    A class that the model never met gets the value ``unseen``.
    """
    if output.ndim == 1:
        output = np.column_stack([-output, output])
    table = np.full((len(output), len(classes)), unseen, dtype=np.float64)
    table[:, label_codes(np.asarray(model.classes_), classes)] = output
    return table


def has_class_margins(model: Estimator, n_classes: int) -> bool:
    """Whether ``model`` has a ``decision_function`` that scores classes, and not pairs of them."""
    if not hasattr(model, "decision_function"):
        return False
    settings = model.get_params().items() if n_classes > 2 else ()
    return not any(name.endswith("function_shape") and value == "ovo" for name, value in settings)


def _one_column(y: Any, n_rows: int) -> Array:
    values = np.asarray(y)
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"y has shape {values.shape}, but X has {n_rows:,} rows. Give one value for each row."
        )
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported. Give y as real numbers or labels.")
    return values.reshape(n_rows)


def _refuse_missing(values: Array) -> None:
    missing = ~np.isfinite(values) if values.dtype.kind == "f" else missing_values(values)
    if missing.any():
        raise InputError(
            f"y is NaN, missing or infinity in row {missing.argmax() + 1}. "
            "Fill it in, or drop the row."
        )


def _has_fractions(values: Array) -> bool:
    return values.dtype.kind == "f" and bool((values % 1).any())


def _numbers(values: Array) -> Floats:
    try:
        numbers = values.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InputError("y is not numbers. Use a classifier for labels.") from None
    if numbers is not values:
        _refuse_missing(numbers)
    return numbers


def _class_codes(values: Array) -> tuple[Array, Array]:
    if values.dtype == object and not all(isinstance(value, str) for value in values):
        if any(isinstance(value, str) for value in values):
            raise InputError("y mixes text and numbers. Give labels of one type.")
        values = np.array(values.tolist())
        _refuse_missing(values)
    if _has_fractions(values):
        raise InputError("Unknown label type: y is continuous. Use a regressor, or give labels.")
    classes, codes = np.unique(values, return_inverse=True)
    return codes, classes
