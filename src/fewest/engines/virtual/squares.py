"""Exact leave-one-out under squared loss: a residual divided by one minus its leverage."""

import numpy as np
from scipy import linalg
from sklearn.metrics.pairwise import pairwise_kernels

from fewest.core.arrays import Floats, Ints
from fewest.engines.virtual.fit import SMALLEST_SLACK, Fit, LeftOut, narrow

_NEAR_ONE = 0.99
"""Taking a larger leverage from one would cancel two digits or more."""


def ridge_held_out(fit: Fit) -> LeftOut:
    """Least squares, ridge, and the ridge classifier, which regresses on -1 and +1."""
    penalty = float(np.squeeze(getattr(fit.model, "alpha", 0)))
    targets = fit.indicators if fit.classes is None else 2 * fit.indicators - 1
    roots = np.sqrt(fit.weights)[:, None]
    centred = _centred(fit, targets) * roots
    basis, squares, dropped = _spectrum(fit, _centred(fit, narrow(fit.X)) * roots)
    if penalty and dropped > 1e-9 * penalty:
        # One column is so large that others drown in its rounding, though they still matter.
        return LeftOut(np.full(targets.shape, np.nan))
    along = basis.T @ centred
    leverages = basis**2 @ (squares / (squares + penalty))
    if fit.model.fit_intercept:
        leverages += fit.weights / fit.weights.sum()
    if len(squares) + fit.model.fit_intercept >= len(targets):
        # The model can interpolate, so residual and slack both vanish with the penalty.
        # Cancelling that factor keeps their ratio exact, even without a penalty.
        residuals, slack = basis / (squares + penalty) @ along, basis**2 @ (1 / (squares + penalty))
    else:
        residuals = centred - basis * (squares / (squares + penalty)) @ along
        slack, near = 1 - leverages, np.flatnonzero(leverages > _NEAR_ONE)
        shrunk = basis[near] ** 2 @ (penalty / (squares + penalty))
        slack[near] = _outside_span(fit, basis, near) + shrunk
        slack[slack <= SMALLEST_SLACK] = np.nan
    return LeftOut(targets - residuals / roots / slack[:, None], leverages.clip(0, 1))


def kernel_ridge_held_out(fit: Fit) -> LeftOut:
    penalty, roots = float(np.squeeze(fit.model.alpha)), np.sqrt(fit.weights)
    values, vectors = linalg.eigh(_kernel(fit) * np.outer(roots, roots))
    shifted = values + penalty
    if np.abs(shifted).min() < 1e-12 * np.abs(shifted).max():
        return LeftOut(np.full((len(roots), 1), np.nan))
    diagonal = vectors**2 @ (1 / shifted)
    residuals = vectors / shifted @ (vectors.T @ (roots * fit.target)) / diagonal / roots
    return LeftOut((fit.target - residuals)[:, None], (1 - penalty * diagonal).clip(0, 1))


def _centred(fit: Fit, columns: Floats) -> Floats:
    if not fit.model.fit_intercept:
        return columns
    once = columns - np.average(columns, axis=0, weights=fit.weights)
    # A second pass removes what rounding left of a large mean, which would pass for a direction.
    return once - np.average(once, axis=0, weights=fit.weights)


def _outside_span(fit: Fit, basis: Floats, rows: Ints) -> Floats:
    """One minus each row's unpenalised leverage, as a sum of squares, in which nothing cancels."""
    outside = basis @ basis[rows].T
    if fit.model.fit_intercept:
        constant = np.sqrt(fit.weights / fit.weights.sum())
        outside += np.outer(constant, constant[rows])
    outside[rows, np.arange(len(rows))] -= 1
    return np.square(outside).sum(axis=0)


def _spectrum(fit: Fit, design: Floats) -> tuple[Floats, Floats, float]:
    """The design's directions, their squared singular values, and the largest taken as zero."""
    basis, singular, _ = linalg.svd(design, full_matrices=False)
    singular = singular[: len(design) - fit.model.fit_intercept]
    rank = np.count_nonzero(singular > singular[0] * max(design.shape) * np.finfo(float).eps)
    # Least squares draws its own line between a weak direction and none.
    rank = min(rank, getattr(fit.model, "rank_", rank))
    return basis[:, :rank], singular[:rank] ** 2, singular[rank:].max(initial=0) ** 2


def _kernel(fit: Fit) -> Floats:
    model = fit.model
    if callable(model.kernel):
        settings = model.kernel_params or {}
    else:
        settings = {"gamma": model.gamma, "degree": model.degree, "coef0": model.coef0}
    return pairwise_kernels(fit.X, metric=model.kernel, filter_params=True, **settings)
