"""A target that is given as values, checked and coded."""

import warnings
from typing import Any

import numpy as np

from fewest.core.arrays import Array, Floats, missing_values
from fewest.core.errors import InputError, listing
from fewest.metrics import Task
from fewest.metrics.censoring import FOLLOW_UP
from fewest.metrics.counts import EXPOSED_COUNT
from fewest.targets.base import Target
from fewest.targets.classes import Classes
from fewest.targets.counts import Counts
from fewest.targets.numbers import Numbers
from fewest.targets.survival import Survival


def checked_target(y: Any, n_rows: int, task: Task | None) -> Target:
    """``y`` as the target of this task. Without a task, only fractions make it a number.

    >>> target = checked_target(["yes", "no", "yes"], 3, None)
    >>> target.values.tolist(), target.classes.tolist()
    ([1, 0, 1], ['no', 'yes'])
    """
    values = _one_column(y, n_rows)
    if values.dtype == EXPOSED_COUNT:
        return Counts(values)
    if task == "survival" or is_survival(values):
        return _survival(values, task)
    # NumPy spells out a NaN in a list of words, so a list is looked at as it came.
    is_listed_text = values.dtype.kind == "U" and isinstance(y, list | tuple)
    _refuse_missing(np.array(y, dtype=object).ravel() if is_listed_text else values)
    if task == "counts":
        return Counts.of(_not_negative(_numbers(values), "count"))
    if task == "regression" or (task is None and _has_fractions(values)):
        return Numbers(_numbers(values))
    return Classes(*_class_codes(values))


def target_for_fit(y: Any, n_rows: int, task: Task | None) -> Target:
    """As `checked_target`, with the refusals and the warning that scikit-learn expects of a fit."""
    if y is None:
        raise InputError("Fitting requires y to be passed, but the target y is None.")
    target = checked_target(y, n_rows, task)
    if np.asarray(y).ndim == 2:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
    if target.classes is not None and len(target.classes) < 2:
        raise InputError(f"y has one class, {listing(target.classes)}. Give rows of at least two.")
    return target


def is_survival(y: Any) -> bool:
    """Whether ``y`` has scikit-survival's form: a structured array."""
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def survival_fields(y: Array) -> tuple[Array, Array]:
    """The events and the times, whatever their fields are called."""
    fields = [y[name] for name in y.dtype.names or ()]
    events, times = (
        [each for each in fields if each.dtype.kind in kinds] for kinds in ("b", "iuf")
    )
    if (len(events), len(times), len(fields)) != (1, 1, 2):
        raise InputError(
            "For survival, y needs two fields: whether the event came, as true or false, and the "
            "time. sksurv.util.Surv.from_arrays makes such an array."
        )
    return events[0], times[0]


def _survival(values: Array, task: Task | None) -> Survival:
    if task not in (None, "survival"):
        raise InputError(f"y holds survival times, but the task is {task}. Use a survival model.")
    if values.dtype == FOLLOW_UP:
        return Survival(values)
    if values.dtype.names == ("event", "time", "entry"):
        return Survival.of(values["time"], values["event"], entries=values["entry"])
    events, times = survival_fields(values)
    _refuse_missing(times)
    if not events.any():
        raise InputError("No row of y has the event, so there is nothing to learn. Give some.")
    return Survival.of(_not_negative(times, "time"), events)


def _not_negative(values: Floats, noun: str) -> Floats:
    if (values < 0).any():
        row = int((values < 0).argmax())
        raise InputError(f"y has the {noun} {values[row]:g} in row {row + 1}. Give zero or more.")
    return values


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
