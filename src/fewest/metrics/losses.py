"""The metrics' losses, each computed for a whole batch of candidates at once.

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
from dataclasses import dataclass

import numpy as np

from fewest.core.arrays import Array, Floats, Ints


def mistakes(target: Ints, labels: Ints) -> Floats:
    return (labels != target).astype(np.float64)


def squared_errors(target: Floats, values: Floats) -> Floats:
    return np.square(values - target)


def absolute_errors(target: Floats, values: Floats) -> Floats:
    return np.abs(values - target)


def surprises(target: Ints, proba: Floats) -> Floats:
    tiny = np.finfo(np.float64).eps
    return -np.log(np.clip(proba[:, np.arange(len(target)), target], tiny, 1 - tiny))


def brier_scores(target: Ints, proba: Floats) -> Floats:
    if proba.shape[2] == 2:
        return np.square(proba[:, :, 1] - target)
    return np.square(proba - np.eye(proba.shape[2])[target]).sum(axis=2)


@dataclass(frozen=True)
class Mean:
    row_losses: Callable[[Array, Array], Floats]

    def __call__(self, target: Array, predictions: Array, weights: Floats) -> Floats:
        return self.row_losses(target, predictions) @ weights / weights.sum()


def balanced_weights(target: Ints, weights: Floats) -> Floats:
    """Weights that sum to one, and give each class that is present the same total."""
    totals = np.bincount(target, weights)
    return weights / np.where(totals > 0, totals, 1)[target] / np.count_nonzero(totals)


def balanced_error(target: Ints, labels: Ints, weights: Floats) -> Floats:
    return mistakes(target, labels) @ balanced_weights(target, weights)


def root_mean_square(target: Floats, values: Floats, weights: Floats) -> Floats:
    return np.sqrt(squared_errors(target, values) @ weights / weights.sum())


def unexplained(target: Floats, values: Floats, weights: Floats) -> Floats:
    spread = squared_errors(target, target @ weights / weights.sum()) @ weights
    return squared_errors(target, values) @ weights / (spread if spread > 0 else np.nan)


def f1_loss(target: Ints, labels: Ints, weights: Floats) -> Floats:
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
    positives, negatives = (weights * positive)[order], (weights * ~positive)[order]
    inside_run = np.zeros(scores.shape, dtype=bool)
    inside_run[:, :-1] = ordered[:, :-1] == ordered[:, 1:]

    def at_or_above(amounts: Floats) -> Floats:
        totals = np.cumsum(amounts, axis=1)
        if not inside_run.any():
            return totals
        return np.minimum.accumulate(np.where(inside_run, np.inf, totals)[:, ::-1], axis=1)[:, ::-1]

    return positives, at_or_above(positives), at_or_above(negatives)


def binary_auc(positive: Array, scores: Floats, weights: Floats) -> Floats:
    positives, true, false = _tallies(positive, scores, weights)
    # The trapezoid rule, with one step at the end of each run of ties.
    rise = np.diff(true, axis=1, prepend=0)
    run = np.diff(false, axis=1, prepend=0)
    return (run * (true - rise / 2)).sum(axis=1) / (positives[0].sum() * false[:, -1])


def binary_precision(positive: Array, scores: Floats, weights: Floats) -> Floats:
    positives, true, false = _tallies(positive, scores, weights)
    return np.where(positives > 0, positives * true / (true + false), 0).sum(axis=1) / true[:, -1]


@dataclass(frozen=True)
class OneAgainstRest:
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


def median(target: Floats, weights: Floats) -> Floats:
    return np.quantile(target, [0.5], weights=weights, method="inverted_cdf")


def all_positive(target: Ints, weights: Floats) -> Ints | None:
    """Of two classes, the constant with the best F1."""
    return np.array([1]) if target.max() < 2 else None


def f1_thresholds(target: Ints, chances: Floats, weights: Floats) -> Floats:
    """On calibrated probabilities, the best threshold is half of the best F1 that they reach."""
    with np.errstate(divide="ignore", invalid="ignore"):
        trials = np.geomspace(0.005, 0.5, 20)
        losses = [
            f1_loss(target, (chances > threshold).astype(int), weights) for threshold in trials
        ]
    return np.maximum((1 - np.min(losses, axis=0)) / 2, 1e-3)
