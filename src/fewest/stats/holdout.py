"""Fixed models, judged on rows that played no part in making or choosing them."""

import numpy as np
from numpy.typing import ArrayLike

from fewest.core.arrays import Array, Floats, Ints, missing_values
from fewest.core.errors import InputError, unknown
from fewest.core.rows import Rows
from fewest.metrics import METRICS, Metric, balanced_weights, find_metric
from fewest.stats.design import SamplingDesign
from fewest.stats.estimate import Difference, Estimate
from fewest.stats.intervals import Intervals
from fewest.stats.paired import difference_of, mcnemar, paired_error, two_sided
from fewest.targets.checks import checked_target


def holdout_estimate(
    y: ArrayLike,
    predictions: ArrayLike,
    metric: str | Metric,
    *,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """A metric and its interval, for one fixed model on untouched rows.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        Numbers or class labels. Of two classes, the later in sorted order is the positive one.
    predictions : array-like
        What the metric needs: values, labels, a score for the positive class, or a column of
        probabilities for each class in sorted order. If some class is absent from ``y``,
        give it as column numbers.
    metric : str
        The name of a built-in metric.
    groups, time, sample_weight : array-like of shape (n_rows,), optional
        Rows of one group, or close in time, are not counted as independent.

    Returns
    -------
    Estimate
        Its ``method`` is ``"exact"`` for the error rate, accuracy and two-class F1 of independent,
        unweighted rows, and ``"approximate"`` where no exact interval exists.

    Examples
    --------
    >>> print(holdout_estimate([0] * 50 + [1] * 50, [0] * 60 + [1] * 40, "error"))
    error 0.1 (95% interval 0.049 to 0.1762)
    """
    metric = _named_metric(metric)
    truth, (predicted,), design = _prepare(metric, y, [predictions], groups, time, sample_weight)
    loss = defined_loss(metric, truth, predicted, design.weights)
    span = Intervals(design, confidence, exact=True).around(loss, metric, truth, predicted)
    binomial = metric.counts_errors or (
        metric.interval == "f1" and max(truth.max(), predicted.max()) < 2
    )
    method = "exact" if binomial and design.is_simple else "approximate"
    return Estimate.from_loss(metric, loss, span, method, confidence)


def holdout_difference(
    y: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    metric: str | Metric,
    *,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    confidence: float = 0.95,
    names: tuple[str, str] = ("the first", "the second"),
) -> Difference:
    """Compare the predictions of two fixed models on the same untouched rows.

    The test is McNemar's exact one where the metric counts mistakes and every row counts the same.
    Otherwise it is a paired large-sample test. Arguments are as in `holdout_estimate`.

    Examples
    --------
    >>> first, second = [1] * 5 + [0] * 195, [0] * 185 + [1] * 15
    >>> found = holdout_difference([0] * 200, first, second, "error")
    >>> found.method, found.verdict, round(found.p_value, 4)
    ('mcnemar', 'better', 0.0414)
    """
    metric = _named_metric(metric)
    truth, (a, b), design = _prepare(metric, y, [first, second], groups, time, sample_weight)
    weights = design.weights
    gap = defined_loss(metric, truth, a, weights) - defined_loss(metric, truth, b, weights)
    moves = metric.influences(truth, a, weights) - metric.influences(truth, b, weights)
    error = paired_error(metric, truth, moves, design)
    method, p_value = "paired", two_sided(gap, error, design.freedom)
    if _counts_mistakes(metric, truth, design):
        only_a, only_b = (a != truth) & (b == truth), (a == truth) & (b != truth)
        method, p_value = "mcnemar", mcnemar(int(only_a.sum()), int(only_b.sum()))
    reach = design.quantile(confidence) * error
    span = gap - reach, gap + reach
    return difference_of(names, metric, gap, span, p_value, method, confidence)


def _named_metric(metric: str | Metric) -> Metric:
    found = metric if isinstance(metric, Metric) else find_metric(str(metric).lower())
    if found is None:
        raise unknown("metric", metric, METRICS)
    return found


def defined_loss(metric: Metric, target: Array, predictions: Array, weights: Floats) -> float:
    """The loss, or an error that says why these rows have none."""
    if not np.isfinite(predictions).all():
        raise InputError("Some predictions are missing or infinite. Check the model and its input.")
    if metric.obstacle and (reason := metric.obstacle(target)):
        raise InputError(f"The tested rows give no {metric.title}: {reason}.")
    if metric.needs == "score" and np.ptp(target) == 0:
        raise InputError(
            f"The tested rows hold one class only, so {metric.title} is undefined. "
            "Give rows of both classes, or use the metric 'error'."
        )
    if metric.task == "regression" and len(target) < 2:
        raise InputError("One tested row cannot give an interval. Give at least 2.")
    if metric.is_relative and np.ptp(target) == 0:
        raise InputError(
            f"The tested rows share one target value, so {metric.title} is undefined. Use 'rmse'."
        )
    loss = metric.loss(target, predictions, weights)
    if not np.isfinite(loss):
        raise InputError(f"The {metric.title} is too large to compute. Rescale the target.")
    return loss if metric.own else max(loss, 0.0)


def _counts_mistakes(metric: Metric, target: Ints, design: SamplingDesign) -> bool:
    if metric.is_balanced and np.ptp(balanced_weights(target, design.weights)) == 0:
        return design.is_simple
    return metric.counts_errors and design.is_simple


def _prepare(
    metric: Metric,
    target: ArrayLike,
    predictions: list[ArrayLike],
    groups: ArrayLike | None,
    time: ArrayLike | None,
    weights: ArrayLike | None,
) -> tuple[Array, list[Array], SamplingDesign]:
    truth, given = np.asarray(target), [np.asarray(each) for each in predictions]
    if truth.ndim != 1 or truth.size == 0 or any(p.shape[:1] != truth.shape for p in given):
        raise InputError("Give a flat, non-empty target, and one prediction for each of its rows.")
    if metric.needs not in ("score", "proba") and any(each.ndim != 1 for each in given):
        raise InputError(f"The metric {metric.name!r} needs one {metric.needs} for each row.")
    if any(missing_values(array).any() for array in (truth, *given)):
        raise InputError("The target or the predictions have missing values. Drop those rows.")
    truth, given = _encode(metric, truth, given)
    rows = Rows.checked(len(truth), groups, time, weights)
    counted = np.arange(len(truth)) if rows.weights is None else np.flatnonzero(rows.weights)
    return truth[counted], [each[counted] for each in given], SamplingDesign.of(rows, counted)


def _encode(metric: Metric, target: Array, given: list[Array]) -> tuple[Array, list[Array]]:
    if metric.needs == "label":
        if len({array.dtype.kind in "biuf" for array in (target, *given)}) > 1:
            raise InputError("The target and the predictions mix text and numbers. Use one kind.")
        if any(each.dtype.kind == "f" and (each % 1).any() for each in given):
            raise InputError(f"The metric {metric.name!r} needs class labels, and not fractions.")
        codes = _codes(np.concatenate([target, *given]), 2).reshape(-1, len(target))
        return codes[0], list(codes[1:])
    try:
        given = [each.astype(np.float64) for each in given]
        if metric.needs == "value":
            return target.astype(np.float64), given
    except ValueError:
        raise InputError(f"The metric {metric.name!r} needs numbers, and was given text.") from None
    if metric.task != "classification":
        return checked_target(target, len(target), metric.task).values, given
    columns = [np.column_stack([1 - p, p]) if p.ndim == 1 else p for p in given]
    width, codes = columns[0].shape[1], _codes(target, columns[0].shape[1])
    if codes.max() >= width or any(each.shape != (len(target), width) for each in columns):
        raise InputError(f"The metric {metric.name!r} needs a column of predictions a class.")
    if codes.max() < width - 1 and not _are_codes(target, width):
        raise InputError(
            f"y holds {codes.max() + 1} of the {width} classes, so their columns are unknown. "
            "Give y as column numbers, from zero."
        )
    if metric.needs == "proba" and any(p.min() < -1e-6 or p.max() > 1 + 1e-6 for p in columns):
        raise InputError(f"The metric {metric.name!r} needs probabilities, between 0 and 1.")
    return codes, [p[:, 1] if metric.needs == "score" and width == 2 else p for p in columns]


def _codes(labels: Array, n_classes: int) -> Ints:
    """Labels that are already codes stay as they are, even if some class is absent."""
    if _are_codes(labels, n_classes):
        return labels.astype(np.intp)
    return np.unique(labels, return_inverse=True)[1]


def _are_codes(labels: Array, n_classes: int) -> bool:
    return labels.dtype.kind in "biuf" and bool(np.isin(labels, np.arange(n_classes)).all())
