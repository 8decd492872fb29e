"""Whether any column bears on the target at all, by shuffling classes or flipping residuals.

Held-out losses of few rows are too noisy to show a weak signal. This test sees one strong column or
many faint ones, allows for their number and correlation, and flips a group of rows together
(Hemerik, Goeman and Finos, 2020). It sees no curves, and does not allow for time.
"""

import numpy as np
from scipy import linalg, stats

from fewest.auto.pool import UnitDesign
from fewest.core.arrays import Floats, dense

_DRAWS = 499
_POWERS = np.array([1, 2, 6])
"""Of each column's squared score. Their sums favour many, several and one column in turn."""
_BLOCK = 2000
_MOST_OUTPUTS = 8


def global_p_value(design: UnitDesign) -> float:
    """For what the columns add to the kept ones."""
    data, kept = design.data, design.pieces.columns(design.config.constraints.space.kept)
    responses, weights = data.response.working(design.weights)
    roots, free = np.sqrt(weights)[:, None], np.setdiff1d(design.pieces.members, kept)
    given = linalg.orth(np.hstack([roots, dense(design.X[:, kept]) * roots]))

    def left(values: Floats) -> Floats:
        return values - given @ (given.T @ values)

    residuals = left(responses * roots)
    residuals /= np.abs(residuals).max() or 1  # Single precision has a narrow range.
    residuals = residuals[:, np.argsort(-np.square(residuals).sum(axis=0))[:_MOST_OUTPUTS]]
    nulls = [left(draws).astype(np.float32) for draws in _null_draws(design, residuals, len(kept))]
    sums = np.zeros((len(_POWERS), _DRAWS + 1))
    for start in range(0, len(free), _BLOCK):
        X = dense(design.X[:, free[start : start + _BLOCK]]) * roots
        rest = left(X)
        # Of a constant column, or a copy of a kept one, only rounding is left.
        rest = rest[:, np.square(rest).sum(axis=0) > 1e-12 * np.square(X).sum(axis=0)]
        squares = sum(np.square(rest.astype(np.float32).T @ draws) for draws in nulls)
        squares = squares / (np.mean(squares, axis=1, keepdims=True, dtype=np.float64) + 1e-300)
        sums += [np.sum(squares**power, axis=0) for power in _POWERS]
    best_ranks = stats.rankdata(-sums, "max", axis=1).min(axis=0)
    return float(np.mean(best_ranks <= best_ranks[0]))


def _null_draws(design: UnitDesign, residuals: Floats, n_kept: int) -> list[Floats]:
    """For each output, ``(rows, draws)``: the residuals as they are, then as chance could be."""
    rows, random = design.data.rows, np.random.default_rng(design.config.seed)
    if design.data.n_classes and not n_kept and rows.groups is None and rows.weights is None:
        # The few rows of a rare class have too few signs to show anything, but many places.
        roots, places = (
            np.sqrt(design.weights)[:, None],
            np.tile(np.arange(len(residuals)), (_DRAWS + 1, 1)),
        )
        places[1:] = random.permuted(places[1:], axis=1)
        return [own[places.T] / roots for own in (residuals * roots).T]
    owners = (
        np.arange(len(residuals))
        if rows.groups is None
        else np.unique(rows.groups, return_inverse=True)[1]
    )
    signs = random.choice([-1.0, 1.0], (owners.max() + 1, _DRAWS + 1))[owners]
    signs[:, 0] = 1
    return [own[:, None] * signs for own in residuals.T]
