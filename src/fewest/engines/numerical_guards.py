"""How an engine marks predictions that rounding might change, and what follows from the marks.

A doubtful label is negative, and any other doubtful prediction is NaN.
"""

from itertools import pairwise

import numpy as np

from fewest.core.arrays import Array, Bools, Floats
from fewest.data import Problem

NEAR = 1e-11
"""Probabilities within this relative distance may swap places when computed in another order."""
RESIDUE = 1e-8
"""About how far from the optimum an iterative fit leaves its scores."""


def vouched_losses(problem: Problem, predictions: Array) -> Floats:
    """Fold losses, which are NaN for each candidate that has a doubtful prediction."""
    lowest = predictions.reshape(len(predictions), -1).min(axis=1)
    sure = lowest >= 0 if predictions.dtype.kind == "i" else ~np.isnan(lowest)
    if sure.all():
        return problem.fold_losses(predictions)
    losses = np.full((len(predictions), problem.n_scores), np.nan)
    if sure.any():
        losses[sure] = problem.fold_losses(predictions[sure])
    return losses


def has_unstable_order(problem: Problem, probabilities: Floats, fingerprints: Floats) -> Bools:
    """Which candidates give nearly one probability to different rows that are scored together.

    Rows with equal ``fingerprints`` hold the same values, so they tie in any arithmetic.
    """
    by_class = np.atleast_3d(probabilities)
    bounds = problem.folds.bounds
    unstable = np.zeros(len(by_class), dtype=bool)
    for start, stop in pairwise(bounds[[0, -1]] if problem.is_pooled else bounds):
        order = np.argsort(by_class[:, start:stop], axis=1)
        ordered = np.take_along_axis(by_class[:, start:stop], order, axis=1)
        near = (np.diff(ordered, axis=1) < NEAR * ordered[:, 1:]) & (ordered[:, :-1] < 1)
        if near.any():
            rows = np.take_along_axis(fingerprints[:, start:stop, None], order, axis=1)
            unstable |= (near & (np.diff(rows, axis=1) != 0)).any(axis=(1, 2))
    return unstable


def has_close_scores(problem: Problem, scores: Floats) -> Bools:
    """Which candidates have ``scores`` (candidates, outputs, rows) that differ by mere residue.

    An iterative fit leaves such gaps where a coefficient should be zero, or two should be equal.
    """
    bounds = problem.folds.bounds
    close = np.zeros(len(scores), dtype=bool)
    for start, stop in pairwise(bounds[[0, -1]] if problem.is_pooled else bounds):
        gaps = np.diff(np.sort(scores[:, :, start:stop]))
        close |= ((gaps > 0) & (gaps < RESIDUE)).any(axis=(1, 2))
    return close


def class_obstacle(problem: Problem, weights: Floats | None) -> str | None:
    """Why a model of each class cannot be fitted in every fold, or None if it can."""
    if problem.n_classes < 2:
        return "the target does not have two or more classes"
    for train, _ in problem.folds:
        shares = None if weights is None else weights[train]
        if np.bincount(problem.target[train], shares, problem.n_classes).min() < 1e-7:
            return "a fold has no training row, or no weight, for one of the classes"
    return None
