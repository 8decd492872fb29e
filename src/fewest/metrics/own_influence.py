"""Each row's influence on a metric that can only be called, from a few hundred calls.

The jackknife says which rows matter, and rows that are alike share one of its trials. Its scale is
wrong for a metric that is not smooth, such as a median, so the bootstrap sets the scale.
"""

from collections.abc import Callable

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from fewest.core.arrays import Array, Floats, Ints

_MOST_CELLS = 60
_RESAMPLES = 100


def by_resampling(
    loss_on: Callable[[Ints], float], target: Array, predictions: Array, weights: Floats
) -> Floats:
    """``loss_on`` gives the loss of the rows at some positions, or NaN where it is undefined."""
    n_rows = len(target)
    whole, cells = loss_on(np.arange(n_rows)), _cells(target, predictions)
    moves = np.zeros(n_rows)
    for cell in np.unique(cells):
        members = np.flatnonzero(cells == cell)
        left_out = members[:: -(-len(members) // max(1, n_rows // _MOST_CELLS))]
        change = whole - loss_on(np.delete(np.arange(n_rows), left_out))
        moves[members] = np.nan_to_num(change) * weights[members] / weights[left_out].sum()
    moves -= weights * moves.sum() / weights.sum()
    if predictions.dtype.kind in "iu" and moves.any():
        return moves  # Cells of labels are exact, and a metric of their counts is smooth.
    return _scaled(moves, loss_on)


def _scaled(moves: Floats, loss_on: Callable[[Ints], float]) -> Floats:
    """The part of the resamples' variance that ``moves`` explain is known without their luck."""
    random, n_rows = np.random.default_rng(0), len(moves)
    draws = (random.integers(n_rows, size=n_rows) for _ in range(_RESAMPLES))
    trials = np.array([(loss_on(rows), moves[rows].sum()) for rows in draws])
    losses, foreseen = trials[np.isfinite(trials[:, 0])].T
    if len(losses) < 2 or np.ptp(losses) == 0:
        return moves
    if not moves.any():
        return losses.std() * (-1.0) ** np.arange(n_rows) / np.sqrt(n_rows)
    slope = np.cov(losses, foreseen)[0, 1] / foreseen.var(ddof=1)
    variance = slope**2 * (moves @ moves) + (losses - slope * foreseen).var()
    return moves * np.sqrt(variance / (moves @ moves))


def _cells(target: Array, predictions: Array) -> Ints:
    """Rows with like targets, predictions and residuals get one code, and outliers their own."""
    if predictions.dtype.kind in "iu":
        return target * (predictions.max() + 1) + predictions
    if predictions.ndim == 2:
        own = predictions[np.arange(len(target)), target]
        traits = [target, own, np.log(abs(own) + 1e-15), predictions.max(axis=1)]
    else:
        traits = [target, predictions, predictions - target, abs(predictions - target)]
    table = np.column_stack(traits).astype(np.float64)
    table = (table - table.mean(axis=0)) / np.where(np.ptp(table, axis=0), table.std(axis=0), 1)
    tree = DecisionTreeRegressor(max_leaf_nodes=_MOST_CELLS, random_state=0)
    return tree.fit(table, table).apply(table)
