"""Cox and Poisson regression: Newton's method, and score tests of every candidate at once.

Columns are the rows of their arrays, near centred, and in the order of the risk sets.
"""

from dataclasses import dataclass

import numpy as np

from fewest.core.arrays import Floats
from fewest.targets.risk_sets import Likelihood, RiskSets

_MOST_STEPS, _MOST_HALVINGS = 50, 30
_ALIASED = 1e-9
"""A column with less than this share of its information left is a sum of the others."""
_STEADYING = 0.01
"""A penalty that only settles covariates which are sums of each other, as all levels are."""


@dataclass(frozen=True)
class NewtonFit:
    coefficients: Floats
    has_converged: bool


def newton_fit(
    sets: RiskSets, columns: Floats, penalty: float, start: Floats, tolerance: float = 1e-10
) -> NewtonFit:
    """Maximise the log likelihood less ``penalty`` / 2 times the squared coefficients.

    It stops after a step that promised a gain below ``tolerance``, and leaves about its square.
    """
    ridge, found = penalty * np.eye(len(columns)), sets.at(start @ columns)
    coefficients, reached = start, found.log - penalty * (start @ start) / 2
    for _ in range(_MOST_STEPS):
        gradient = columns @ found.residuals - penalty * coefficients
        step = np.linalg.solve(found.information(columns) + ridge, gradient)
        if abs(step @ gradient) <= tolerance:
            return NewtonFit(coefficients + step, has_converged=True)
        for _ in range(_MOST_HALVINGS):
            trial = coefficients + step
            found = sets.at(trial @ columns)
            value = found.log - penalty * (trial @ trial) / 2
            if value >= reached - 1e-12 * abs(reached) and found.is_exact:
                break
            step /= 2
        else:
            break
        coefficients, reached = trial, value
    return NewtonFit(coefficients, has_converged=False)


def steadied_scores(sets: RiskSets, covariates: Floats) -> Floats:
    """The log rates, in the sets' order, of a plain fit of ``covariates`` ``(rows, terms)``."""
    spreads = covariates.std(axis=0)
    columns = sets.arranged(((covariates - covariates.mean(axis=0)) / (spreads + (spreads == 0))).T)
    return newton_fit(sets, columns, _STEADYING, np.zeros(len(columns))).coefficients @ columns


@dataclass(frozen=True)
class ScoreTests:
    """What each candidate column would add to a fit, judged at the fit itself."""

    scores: Floats
    """The slope of the log likelihood in each candidate's coefficient."""
    variances: Floats
    """Its information, less what the fit's columns share. Infinite if they share it all."""
    inverse: Floats
    """Of the fit's own information."""
    projections: Floats
    """``(candidates, columns)``: how far each coefficient gives way to a candidate's."""

    @classmethod
    def at(
        cls, found: Likelihood, columns: Floats, candidates: Floats, penalty: float = 0.0
    ) -> "ScoreTests":
        means, weighted = found.means(candidates), candidates * found.expected
        squares = np.vecdot(weighted, candidates) + penalty
        shared = weighted @ columns.T - means @ found.means(columns).T
        inverse = np.linalg.inv(found.information(columns) + penalty * np.eye(len(columns)))
        projections = shared @ inverse
        left = squares - np.vecdot(means, means) - np.vecdot(projections, shared)
        variances = np.where(left > _ALIASED * squares, left, np.inf)
        return cls(candidates @ found.residuals, variances, inverse, projections)

    @property
    def statistics(self) -> Floats:
        """Chi-squared on one degree of freedom. For two groups in time, the log-rank test's."""
        return np.square(self.scores) / self.variances


def joint_score_test(found: Likelihood, columns: Floats) -> tuple[float, int]:
    """The statistic of several columns together, such as a category's levels, and its freedom."""
    values, vectors = np.linalg.eigh(found.information(columns))
    used = values > _ALIASED * (np.square(columns) @ found.expected).max(initial=0)
    scores = (columns @ found.residuals) @ vectors[:, used]
    return float(scores @ (scores / values[used])), int(used.sum())
