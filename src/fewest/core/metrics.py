"""Metrics as losses, each computed for a whole batch of candidates at once.

The target holds numbers, or class codes counted from zero; of two classes, code 1 is positive.
Predictions have candidates on their first axis and rows on their second:

========= ====================================================================================
``value`` numbers, ``(candidates, rows)``
``label`` class codes, ``(candidates, rows)``
``proba`` probabilities, ``(candidates, rows, classes)``
``score`` for two classes ``(candidates, rows)``, larger when positive; otherwise as ``proba``
========= ====================================================================================
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fewest.core.arrays import Array, Floats, Ints
from fewest.core.errors import InputError, unknown

Task = Literal["classification", "regression"]
Needs = Literal["value", "label", "score", "proba"]


@dataclass(frozen=True)
class Metric:
    """A built-in metric. Inside fewest it is a loss; a ``gain`` is shown as one minus its loss."""

    name: str
    title: str
    needs: Needs
    function: Callable[[Array, Array, Floats], Floats]
    """Target, predictions and weights give one loss a candidate: NaN where it is undefined."""
    row_losses: Callable[[Array, Array], Floats] | None = None
    """For a metric that is the weighted mean of one loss a row: those losses."""
    gain: bool = False

    @property
    def task(self) -> Task:
        return "regression" if self.needs == "value" else "classification"

    def losses(self, target: Array, predictions: Array, weights: Floats | None = None) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.function(
                target, predictions, np.ones(len(target)) if weights is None else weights
            )

    def loss(self, target: Array, predictions: Array, weights: Floats | None = None) -> float:
        """The loss of one model, whose predictions have no candidate axis."""
        return float(self.losses(target, predictions[None], weights)[0])

    def value(self, loss: float) -> float:
        """The figure that users know: 0.9 for an AUC whose loss is 0.1."""
        return 1 - loss if self.gain else loss

    def score(self, loss: Floats) -> Floats:
        """The figure with scikit-learn's sign, where larger is better."""
        return 1 - loss if self.gain else -loss

    def is_defined_on(self, target: Array, n_classes: int) -> bool:
        """Whether these rows alone can give the metric its usual meaning."""
        if self.row_losses is not None:
            return True
        if self.task == "classification":
            return len(np.unique(target)) == n_classes
        return len(target) > 1 and (self.name != "r2" or np.ptp(target) > 0)


def _wrong(target: Ints, labels: Ints) -> Floats:
    return (labels != target).astype(np.float64)


def _squared(target: Floats, values: Floats) -> Floats:
    return np.square(values - target)


def _absolute(target: Floats, values: Floats) -> Floats:
    return np.abs(values - target)


def _surprise(target: Ints, proba: Floats) -> Floats:
    tiny = np.finfo(np.float64).eps
    return -np.log(np.clip(proba[:, np.arange(len(target)), target], tiny, 1 - tiny))


def _brier(target: Ints, proba: Floats) -> Floats:
    if proba.shape[2] == 2:
        return np.square(proba[:, :, 1] - target)
    return np.square(proba - np.eye(proba.shape[2])[target]).sum(axis=2)


@dataclass(frozen=True)
class _Mean:
    row_losses: Callable[[Array, Array], Floats]

    def __call__(self, target: Array, predictions: Array, weights: Floats) -> Floats:
        return self.row_losses(target, predictions) @ weights / weights.sum()


def balanced_weights(target: Ints, weights: Floats) -> Floats:
    """Weights that sum to one, and give each class that is present the same total."""
    totals = np.bincount(target, weights)
    return weights / np.where(totals > 0, totals, 1)[target] / np.count_nonzero(totals)


def _balanced_error(target: Ints, labels: Ints, weights: Floats) -> Floats:
    return _wrong(target, labels) @ balanced_weights(target, weights)


def _root_mean_square(target: Floats, values: Floats, weights: Floats) -> Floats:
    return np.sqrt(_squared(target, values) @ weights / weights.sum())


def _unexplained(target: Floats, values: Floats, weights: Floats) -> Floats:
    spread = _squared(target, target @ weights / weights.sum()) @ weights
    return _squared(target, values) @ weights / (spread if spread > 0 else np.nan)


def _f1_loss(target: Ints, labels: Ints, weights: Floats) -> Floats:
    """F1 of the positive class; with more than two classes, the mean over classes."""
    n_classes = max(target.max(), labels.max()) + 1
    scores = []
    for code in [1] if n_classes <= 2 else range(n_classes):
        called, actual = labels == code, weights * (target == code)
        scores.append(2 * (called @ actual) / (called @ weights + actual.sum()))
    defined = np.isfinite(scores)
    return 1 - np.where(defined, scores, 0).sum(axis=0) / np.maximum(defined.sum(axis=0), 1)


def _tallies(positive: Array, scores: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Walk down each candidate's scores; tied rows share the tally at the end of their run.

    Returns each row's positive weight, and the positive and negative weight at or above its score.
    """
    order = np.argsort(-scores, axis=1)
    ordered = np.take_along_axis(scores, order, axis=1)
    hits, misses = (weights * positive)[order], (weights * ~positive)[order]
    inside_run = np.zeros(scores.shape, dtype=bool)
    inside_run[:, :-1] = ordered[:, :-1] == ordered[:, 1:]

    def at_or_above(amounts: Floats) -> Floats:
        totals = np.cumsum(amounts, axis=1)
        if not inside_run.any():
            return totals
        return np.minimum.accumulate(np.where(inside_run, np.inf, totals)[:, ::-1], axis=1)[:, ::-1]

    return hits, at_or_above(hits), at_or_above(misses)


def _binary_auc(positive: Array, scores: Floats, weights: Floats) -> Floats:
    hits, true, false = _tallies(positive, scores, weights)
    # The trapezoid rule, with one step at the end of each run of ties.
    rise = np.diff(true, axis=1, prepend=0)
    run = np.diff(false, axis=1, prepend=0)
    return (run * (true - rise / 2)).sum(axis=1) / (hits[0].sum() * false[:, -1])


def _binary_precision(positive: Array, scores: Floats, weights: Floats) -> Floats:
    hits, true, false = _tallies(positive, scores, weights)
    return np.where(hits > 0, hits * true / (true + false), 0).sum(axis=1) / true[:, -1]


@dataclass(frozen=True)
class _OneAgainstRest:
    binary: Callable[[Array, Floats, Floats], Floats]

    def __call__(self, target: Ints, scores: Floats, weights: Floats) -> Floats:
        if scores.ndim == 2:
            gains = self.binary(target == 1, scores, weights)
        else:
            present = np.unique(target)
            each = [self.binary(target == code, scores[:, :, code], weights) for code in present]
            gains = np.mean(each, axis=0)
        failed = np.isnan(scores).reshape(len(scores), -1).any(axis=1)
        return np.where(failed, np.nan, 1 - gains)


def _mean_of(name: str, title: str, needs: Needs, rows: Callable[[Array, Array], Floats]) -> Metric:
    return Metric(name, title, needs, _Mean(rows), rows)


_ERROR = _mean_of("error", "error rate", "label", _wrong)
_BER = Metric("ber", "balanced error", "label", _balanced_error)

METRICS = {
    metric.name: metric
    for metric in (
        _BER,
        _ERROR,
        replace(_ERROR, name="accuracy", title="accuracy", gain=True),
        replace(_BER, name="balanced_accuracy", title="balanced accuracy", gain=True),
        Metric("auc", "AUC", "score", _OneAgainstRest(_binary_auc), gain=True),
        Metric(
            "average_precision",
            "average precision",
            "score",
            _OneAgainstRest(_binary_precision),
            gain=True,
        ),
        Metric("f1", "F1", "label", _f1_loss, gain=True),
        _mean_of("log_loss", "log loss", "proba", _surprise),
        _mean_of("brier", "Brier score", "proba", _brier),
        Metric("rmse", "root mean squared error", "value", _root_mean_square),
        _mean_of("mse", "mean squared error", "value", _squared),
        _mean_of("mae", "mean absolute error", "value", _absolute),
        Metric("r2", "R2", "value", _unexplained, gain=True),
    )
}

SCIKIT_LEARN_NAMES = {
    "roc_auc": "auc",
    "roc_auc_ovr": "auc",
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_squared_error": "mse",
    "neg_mean_absolute_error": "mae",
}


def find_metric(name: str) -> Metric | None:
    """The built-in metric with this name, ours or scikit-learn's."""
    return METRICS.get(SCIKIT_LEARN_NAMES.get(name, name))


def get_metric(name: str | None, task: Task) -> Metric:
    """The named metric, checked against the task; by default ``ber`` or ``rmse``."""
    if name is None:
        return METRICS["ber" if task == "classification" else "rmse"]
    suitable = [metric.name for metric in METRICS.values() if metric.task == task]
    metric = find_metric(str(name).lower())
    if metric is None:
        raise unknown("metric", name, suitable)
    if metric.task != task:
        raise InputError(
            f"The metric {name!r} is for {metric.task}, but this is {task}. "
            f"Choose from {', '.join(suitable)}, or set the task."
        )
    return metric


def constant_prediction(
    needs: Needs, target: Array, weights: Floats | None, n_classes: int, n_rows: int
) -> Array:
    """What a model with no columns says about ``n_rows`` new rows: the mean, or class shares."""
    if needs == "value":
        return np.full(n_rows, np.average(target, weights=weights))
    if needs == "score":
        # One value for every fold: its shares would rank pooled rows against their own class.
        return np.full(n_rows if n_classes == 2 else (n_rows, n_classes), 1 / n_classes)
    totals = np.bincount(target, weights, minlength=n_classes)
    shares = totals / totals.sum()
    return np.full(n_rows, shares.argmax()) if needs == "label" else np.tile(shares, (n_rows, 1))
