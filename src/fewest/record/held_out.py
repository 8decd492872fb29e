"""Held-out predictions, reduced to what pictures need, so that a record stays small."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_curve

from fewest.assessment.summary import HeldOut
from fewest.core.arrays import Floats

_ROC_POINTS = 101
_RESIDUAL_POINTS = 1000


@dataclass(frozen=True)
class HeldOutSummary:
    confusion: Floats | None = None
    """The weight of the rows of each true class (down) given each prediction (across)."""
    roc: Floats | None = None
    """False and true positive rates. With several classes, all one-against-rest calls pooled."""
    calibration: Floats | None = None
    """For each bin: the mean probability, the observed share, and the number of cases."""
    residuals: Floats | None = None
    """Predictions and true values, for a sample of the rows."""


def summarise_held_out(held_out: HeldOut, n_classes: int, weights: Floats | None) -> HeldOutSummary:
    target = held_out.target
    if held_out.probabilities is None or held_out.labels is None:
        some = np.sort(np.random.default_rng(0).permutation(len(target))[:_RESIDUAL_POINTS])
        return HeldOutSummary(residuals=np.array([held_out.predictions[some], target[some]]))
    weights = np.ones(len(target)) if weights is None else weights[held_out.rows]
    confusion = np.zeros((n_classes, n_classes))
    np.add.at(confusion, (target, held_out.labels), weights)
    first = 1 if n_classes == 2 else 0
    chances = held_out.probabilities[:, first:].ravel()
    happened = np.eye(n_classes)[target][:, first:].ravel()
    weights = np.repeat(weights, n_classes - first)
    roc = _roc(happened, chances, weights) if np.ptp(happened) else None
    return HeldOutSummary(confusion, roc, _calibration(happened, chances, weights))


def _roc(happened: Floats, chances: Floats, weights: Floats) -> Floats:
    curve = np.array(roc_curve(happened, chances, sample_weight=weights)[:2])
    travelled = curve.sum(axis=0)
    marks = np.searchsorted(travelled, np.linspace(0, travelled[-1], _ROC_POINTS))
    return curve[:, np.unique(marks)]


def _calibration(happened: Floats, chances: Floats, weights: Floats) -> Floats:
    n_bins = 10 if len(chances) >= 300 else 5
    bins = np.minimum((chances * n_bins).astype(int), n_bins - 1)
    totals = np.bincount(bins, weights, n_bins)
    used = totals > 0
    means = [
        np.bincount(bins, weights * each, n_bins)[used] / totals[used]
        for each in (chances, happened)
    ]
    return np.array([*means, np.bincount(bins, minlength=n_bins)[used]])
