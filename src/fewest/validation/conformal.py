"""Intervals for single predictions of a number, from the absolute residuals of held-out rows.

A small additive model says how large a residual to expect of each row. Each held-out residual is
divided by what that model, fitted without it, expected. A quantile of those ratios, times a new
row's expected residual, is half the width of its interval: normalised cross-conformal prediction.
"""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError
from fewest.targets import Numbers, Target

_KNOTS = (0.02, 0.25, 0.5, 0.75, 0.98)
_PENALTIES = (1e12, 100.0, 20.0, 4.0)
"""In rows. The first leaves every interval the same width."""
_PARTS = 5
_STEPS = 8
_MOST_RATIOS = 1000


@dataclass(frozen=True)
class MissModel:
    """A model of absolute residuals.

    Its inputs are the prediction, then as many columns of the design as it has knots for.
    """

    knots: list[Floats]
    heights: list[Floats]
    """The log of the expected residual is a sum of broken lines, one for each input."""
    ratios: Floats
    coverages: Floats
    """The share of new rows that each of the rising ``ratios`` covers."""
    sign: int = 0
    """That of every true value, as `common_sign` gives it. No interval then crosses zero."""

    @classmethod
    def learn(cls, inputs: Floats, residuals: Floats, weights: Floats, owners: Ints) -> Self:
        """Rows with one of the ``owners``, such as a group, are left out together."""
        knots = [np.unique(np.quantile(values, _KNOTS, method="nearest")) for values in inputs.T]
        hats = np.column_stack(
            [
                np.interp(values, at, peak)
                for values, at in zip(inputs.T, knots, strict=True)
                for peak in np.eye(len(at))
            ]
        )
        usual = float(np.average(residuals, weights=weights)) or 1.0
        sizes, weights = residuals / usual + 0.02, weights / weights.mean()
        parts = np.unique(owners, return_inverse=True)[1] % _PARTS
        trials = [_cross_fitted(hats, sizes, weights, parts, penalty) for penalty in _PENALTIES]
        best = int(np.argmin([weights @ (sizes * np.exp(-logs) + logs) for logs in trials]))
        heights = _fit(hats, sizes, weights, _PENALTIES[best])
        ends = np.cumsum([len(places) for places in knots])[:-1]
        ratios = residuals * np.exp(-trials[best])
        return cls(knots, np.split(heights, ends), *_ladder(ratios, weights))

    def reach(self, inputs: Floats, level: float) -> Floats:
        """Half the width of each row's interval."""
        if (at := np.searchsorted(self.coverages, level - 1e-12)) == len(self.ratios):
            raise InputError(
                f"An interval of {level:g} needs at least {ceil(level / (1 - level) - 1e-6):,} "
                f"held-out rows. This run allows up to {np.floor(1e3 * self.coverages[-1]) / 1e3}."
            )
        lines = zip(inputs.T, self.knots, self.heights, strict=True)
        return self.ratios[at] * np.exp(sum(np.interp(*line) for line in lines))

    def interval(self, predictions: Floats, reach: Floats) -> Floats:
        """The two ends. A prediction on the wrong side of zero counts as zero."""
        limits = 0 if self.sign > 0 else -np.inf, 0 if self.sign < 0 else np.inf
        middle = np.clip(predictions, *limits)
        return np.clip(np.column_stack([middle - reach, middle + reach]), *limits)


def common_sign(target: Target) -> int:
    """1 for numbers of which none is negative, -1 where none is positive, and otherwise 0.

    A new row breaks that with a chance of at most one in the number of rows and one more.
    """
    if not isinstance(target, Numbers):
        return 0
    return int(target.values.min() >= 0) - int(target.values.max() <= 0)


def _fit(hats: Floats, sizes: Floats, weights: Floats, penalty: float) -> Floats:
    """Penalised gamma regression with a log link, by Fisher scoring: one matrix for all steps."""
    weighted = hats.T * weights
    inverse = np.linalg.inv(weighted @ hats + penalty * np.eye(hats.shape[1]))
    heights = np.zeros(hats.shape[1])
    for _ in range(_STEPS):
        # The cap keeps one wild residual from setting the width for all rows like it.
        excess = np.minimum(sizes * np.exp(-hats @ heights) - 1, 5)
        heights += inverse @ (weighted @ excess - penalty * heights)
    return heights


def _cross_fitted(
    hats: Floats, sizes: Floats, weights: Floats, parts: Ints, penalty: float
) -> Floats:
    logs = np.empty(len(sizes))
    for part in np.unique(parts):
        own = parts == part
        logs[own] = hats[own] @ _fit(hats[~own], sizes[~own], weights[~own], penalty)
    return logs


def _ladder(ratios: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Some of the ratios in order, each with its share of these rows and one more."""
    order = np.argsort(ratios)
    coverages = weights[order].cumsum() / (len(order) + 1)
    kept = np.unique(np.linspace(0, len(order) - 1, _MOST_RATIOS).round().astype(np.intp))
    return ratios[order][kept], coverages[kept]
