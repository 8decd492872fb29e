"""How much each row moves a loss: the one quantity from which every variance here is built.

A row's influence is its weight times the derivative of the loss by that weight. Influences sum
to zero, and for independent rows their squares sum to the variance of the loss.
"""

from collections.abc import Callable

import numpy as np

from fewest.core.arrays import Array, Bools, Floats, Ints
from fewest.metrics.losses import balanced_weights, root_mean_square


def of_mean(losses: Array, weights: Floats) -> Floats:
    shares = weights / weights.sum()
    return shares * (losses - losses @ shares)


def of_balanced_error(target: Ints, labels: Ints, weights: Floats) -> Floats:
    wrong, totals = labels != target, np.bincount(target, weights)
    rates = np.bincount(target, weights * wrong)[target] / totals[target]
    return balanced_weights(target, weights) * (wrong - rates)


def of_root_mean_square(target: Floats, values: Floats, weights: Floats) -> Floats:
    root = float(root_mean_square(target, values, weights))
    return of_mean(np.square(values - target), weights) / (2 * root or 1)


def of_unexplained(target: Floats, values: Floats, weights: Floats) -> Floats:
    spread = np.square(target - np.average(target, weights=weights))
    return _of_ratio(np.square(values - target), spread, weights)


def _of_ratio(above: Array, below: Array, weights: Floats) -> Floats:
    total = below @ weights
    return weights * (above - below * (above @ weights) / total) / total


def of_f1(target: Ints, labels: Ints, weights: Floats) -> Floats:
    present = np.union1d(target, labels)
    each = [
        _of_ratio(
            2.0 * ((target == code) & (labels == code)),
            1.0 * (target == code) + (labels == code),
            weights,
        )
        for code in (present if present.max() > 1 else present[present == 1])
    ]
    return -np.mean(each, axis=0) if each else np.zeros(len(target))


def _below(levels: Ints, amounts: Floats, ties: float) -> Floats:
    """For each row, the total of ``amounts`` at lower scores, and a share of that at its own."""
    totals = np.bincount(levels, amounts)
    return (np.cumsum(totals) - (1 - ties) * totals)[levels]


def _of_auc(positive: Bools, levels: Ints, weights: Floats) -> Floats:
    positives, negatives = weights * positive, weights * ~positive
    positives, negatives = positives / positives.sum(), negatives / negatives.sum()
    beaten, beaten_by = _below(levels, negatives, 0.5), 1 - _below(levels, positives, 0.5)
    area = positives @ beaten
    return positives * (area - beaten) + negatives * (area - beaten_by)


def _of_precision(positive: Bools, levels: Ints, weights: Floats) -> Floats:
    positives, downwards = weights * positive, levels.max() - levels
    called = _below(downwards, weights, 1)
    precision = _below(downwards, positives, 1) / called
    own = positives * (precision - precision @ positives / positives.sum())
    on_others = positives * _below(levels, positives / called, 1)
    on_others -= weights * _below(levels, positives * precision / called, 1)
    return -(own + on_others) / positives.sum()


def _one_against_rest(
    binary: Callable[[Bools, Ints, Floats], Floats], target: Ints, scores: Floats, weights: Floats
) -> Floats:
    columns = {1: scores} if scores.ndim == 1 else {c: scores[:, c] for c in np.unique(target)}
    each = [
        binary(target == code, np.unique(column, return_inverse=True)[1], weights)
        for code, column in columns.items()
    ]
    return np.mean(each, axis=0)


def of_auc(target: Ints, scores: Floats, weights: Floats) -> Floats:
    return _one_against_rest(_of_auc, target, scores, weights)


def of_average_precision(target: Ints, scores: Floats, weights: Floats) -> Floats:
    return _one_against_rest(_of_precision, target, scores, weights)
