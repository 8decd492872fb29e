"""The reference: the best guess of each training row's target from all columns and the other rows.

It is less noisy than the target, and so steadies the path. It is never judged, shown or saved.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import linalg

from fewest.auto.interactions import interacting_pairs
from fewest.auto.pool import Pool
from fewest.auto.smoother import Smoother, gaussian_kernel, held_out_residuals, kernel_penalty
from fewest.core.arrays import Array, Floats, Ints
from fewest.models.average import stacking_weights
from fewest.models.trees import boosting_gains

_SCREENS = (30, 300, 3000)
"""Ridge sees so many of the most relevant columns, and the fits are averaged."""
_PENALTIES = (30, 3, 1, 0.3, 0.1, 0.01, 1e-3, 1e-5)
"""For each row, on standardised columns."""
_LANDMARKS, _KERNEL_PENALTY, _GAMMA = 200, 0.1, 1.5
_REWEIGHTINGS = 3
_SLOPE_ROWS, _SLOPE_OUTPUTS, _TREE_OUTPUTS = 600, 6, 3
_WORTH_OF_A_PAIR = 2.0
"""Boosting's small steps count a column's gain about twice."""


@dataclass(frozen=True)
class ReferenceFit:
    outputs: Floats
    """Held-out predictions of the pool's responses."""
    penalty: float
    """The one that suits ridge on a few of the columns."""
    importances: Floats | None = None
    """Each unit's, with a mean of one. None unless curves predict better than lines."""
    pairs: Ints = field(default_factory=lambda: np.empty((0, 2), dtype=np.intp))
    """Of units that may only matter together."""

    def mixed(self, responses: Floats) -> Floats:
        return (self.outputs + responses) / 2


def fit_reference(pool: Pool, can_curve: bool) -> ReferenceFit:
    widths = sorted({min(count, pool.X.shape[1]) for count in _SCREENS})
    fits = [_ridge(pool, width) for width in widths[: 2 if can_curve else None]]
    residuals, penalty = np.mean([residuals for residuals, _ in fits], axis=0), fits[0][1]
    if not can_curve:
        return ReferenceFit(pool.responses - residuals / pool.roots, penalty)
    main = _main_outputs(pool)
    pairs, pair_gains = interacting_pairs(pool, residuals / pool.roots @ main)
    gains = pool.by_unit(boosting_gains(pool.X, pool.responses @ main, pool.weights)) + 1e-30
    np.maximum.at(gains, pairs, _WORTH_OF_A_PAIR * pair_gains[:, None])
    curved, importances = _kernel_ridge(pool, 0.9 * gains / gains.mean() + 0.1, pairs.ravel())
    shares = stacking_weights(np.array([residuals, curved]))
    outputs = pool.responses - (shares[0] * residuals + shares[1] * curved) / pool.roots
    if shares[1] <= shares[0]:
        return ReferenceFit(outputs, penalty)
    return ReferenceFit(outputs, penalty, importances, pairs)


def _weighted_responses(pool: Pool) -> Array:
    return (pool.responses * pool.roots).astype(np.float32)


def _ridge(pool: Pool, width: int) -> tuple[Array, float]:
    """The held-out residuals on the first columns at the best penalty, and that penalty."""
    roots, X = np.sqrt(pool.weights)[:, None], pool.X[:, :width].astype(np.float64)
    X, responses = (X - pool.weights @ X / len(X)) * roots, pool.responses * roots
    if width < len(X):
        values, vectors = linalg.eigh(X.T @ X, driver="evd", check_finite=False)
        components = (X @ vectors).T
    else:
        values, vectors = linalg.eigh(X @ X.T, driver="evd", check_finite=False)
        components = (vectors * np.sqrt(np.maximum(values, 0))).T
    components = np.vstack([components, roots.T])  # The intercept has no penalty.
    found = []
    for penalty in _PENALTIES:
        basis = components / np.sqrt(np.append(values + penalty * len(X), len(X)))[:, None]
        residuals = responses - basis.T @ (basis @ responses)
        found.append((held_out_residuals(basis, residuals, pool.blocks), penalty))
    return min(found, key=lambda fit: np.vdot(fit[0], fit[0]))


def _kernel_ridge(pool: Pool, first: Floats, paired: Ints) -> tuple[Array, Floats]:
    """Held-out residuals, and importances, as columns are weighted by the last fit's slopes.

    This is a recursive feature machine with a diagonal metric (Radhakrishnan and others, 2024).
    It needs ``first`` importances, since among hundreds of idle columns an unweighted kernel sees
    nothing. Slopes understate a product, so ``paired`` units keep at least those.
    """
    landmarks, responses = pool.landmarks(_LANDMARKS), _weighted_responses(pool)
    some, importances, fits = pool.landmarks(_SLOPE_ROWS), first, []
    for _ in range(_REWEIGHTINGS):
        X = pool.X * np.repeat(np.sqrt(importances + 1e-3, dtype=np.float32), pool.pieces.widths)
        kernel = gaussian_kernel(X, landmarks, _GAMMA)
        penalty = kernel_penalty(kernel, landmarks, _KERNEL_PENALTY)
        terms = np.hstack([kernel * pool.roots, pool.roots])
        fit = Smoother.of(terms, np.pad(penalty, (0, 1)), responses)
        fits.append(fit.held_out(pool.blocks))
        slopes = _squared_slopes(X, kernel, some, landmarks, fit.coefficients[:-1])
        importances = pool.by_unit(slopes * np.einsum("ij,ij->j", X, X)).astype(np.float64) + 1e-30
        importances /= importances.mean()
        importances[paired] = np.maximum(importances, first)[paired]
    return min(fits, key=lambda residuals: np.vdot(residuals, residuals)), importances


def _main_outputs(pool: Pool) -> Floats:
    """``(outputs, a few)``: the directions in which the columns explain most of the responses."""
    if (width := pool.responses.shape[1]) <= _TREE_OUTPUTS:
        return np.eye(width)
    explained = pool.X.T @ (pool.responses * pool.weights[:, None])
    return np.linalg.eigh(explained.T @ explained)[1][:, -_TREE_OUTPUTS:]


def _squared_slopes(X: Array, kernel: Array, rows: Ints, landmarks: Ints, duals: Array) -> Array:
    """Along each column, summed over the ``rows`` and the main directions of the outputs."""
    kernel, here, there = kernel[rows], X[rows], X[landmarks]
    if duals.shape[1] > _SLOPE_OUTPUTS:
        fitted = kernel @ duals
        fitted -= fitted.mean(axis=0)
        duals = duals @ np.linalg.eigh(fitted.T @ fitted)[1][:, -_SLOPE_OUTPUTS:]
    slopes = (
        kernel @ (dual[:, None] * there) - (kernel @ dual)[:, None] * here for dual in duals.T
    )
    return np.sum([np.einsum("ij,ij->j", slope, slope) for slope in slopes], axis=0)
