"""AIC, BIC, Mallows' Cp, and plain and adjusted R2: the training error, with a charge for size."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log

import numpy as np

from fewest.core.arrays import Floats, Ints, Matrix
from fewest.core.batches import Additions, Batch, Subsets
from fewest.core.errors import InputError
from fewest.core.units import Subset, Units
from fewest.wrapper.criteria.residuals import Residuals
from fewest.wrapper.evaluator import Evaluator

LEAST_SQUARES_CRITERIA = ("aic", "bic", "cp", "adjusted_r2", "r2")


@dataclass(frozen=True)
class _Formula:
    """A loss from a sum of squares and a number of coefficients, and the way back to the sum."""

    loss: Callable[[Floats, Ints], Floats]
    sum_of_squares: Callable[[float, int], Floats]


class LeastSquaresEvaluator(Evaluator):
    """Judges a subset by one least-squares fit to all rows.

    A fit that leaves no degree of freedom gets an infinite loss. Both kinds of R2 are ``gain``
    criteria, whose loss is one minus the figure.
    """

    engine = "least_squares"

    def __init__(
        self,
        criterion: str,
        X: Matrix,
        y: Floats,
        weights: Floats | None,
        units: Units,
        *,
        intercept: bool = True,
    ) -> None:
        self.failures = []
        self.gain = criterion.endswith("r2")
        self._residuals = Residuals(X, y, weights, units, intercept=intercept)
        self._widths, self._n_fixed = units.widths, int(intercept)
        self.most_columns = self._residuals.n_rows - self._n_fixed - 1
        self._formula = self._formula_for(criterion)

    def evaluate(self, batch: Batch) -> Floats:
        n_columns = self._n_columns(batch)
        n_terms = np.minimum(n_columns, self.most_columns) + self._n_fixed
        losses = self._formula.loss(self._residuals.of(batch), n_terms)
        return np.where(n_columns <= self.most_columns, losses, np.inf)[:, None]

    def bound(self, subset: Subset, loss: float, sizes: Ints) -> Floats:
        """The lowest loss that a part of ``subset`` could have at each size: it fits no better."""
        n_terms = np.cumsum(np.sort(self._widths[list(subset)])) + self._n_fixed
        fit = self._formula.sum_of_squares(loss, n_terms[-1])
        return self._formula.loss(fit, n_terms[sizes - 1])

    def _n_columns(self, batch: Batch) -> Ints:
        if isinstance(batch, Subsets):
            return np.array([self._widths[list(subset)].sum() for subset in batch.subsets])
        moved = self._widths[batch.candidates]
        sign = 1 if isinstance(batch, Additions) else -1
        return self._widths[list(batch.base)].sum() + sign * moved

    def _formula_for(self, criterion: str) -> _Formula:
        """``rss`` is the residual sum of squares, ``q`` counts coefficients and ``n`` rows."""
        n, total = self._residuals.n_rows, self._residuals.total
        if criterion in ("aic", "bic"):
            charge = 2 if criterion == "aic" else log(n)
            return _Formula(
                lambda rss, q: n * np.log(rss / n) + charge * q,
                lambda loss, q: n * np.exp((loss - charge * q) / n),
            )
        if criterion == "cp":
            noise = self._noise_variance()
            return _Formula(
                lambda rss, q: rss / noise - n + 2 * q,
                lambda loss, q: np.asarray((loss + n - 2 * q) * noise),
            )
        if criterion == "adjusted_r2":
            spread = total / max(n - self._n_fixed, 1)
            return _Formula(
                lambda rss, q: rss / (n - q) / spread,
                lambda loss, q: np.asarray(loss * spread * (n - q)),
            )
        return _Formula(lambda rss, q: rss / total, lambda loss, q: np.asarray(loss * total))

    def _noise_variance(self) -> float:
        n_columns = int(self._widths.sum())
        if n_columns > self.most_columns:
            raise InputError(
                f"Cp measures noise with all {n_columns:,} columns, which needs more than "
                f"{self._residuals.n_rows:,} rows. Use criterion='bic' or cross-validation."
            )
        everything = Subsets([tuple(range(len(self._widths)))])
        return float(self._residuals.of(everything)[0] / (self.most_columns + 1 - n_columns))
