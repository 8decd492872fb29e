"""Racing: score rivals one fold at a time, and abandon those that have fallen too far behind."""

from collections.abc import Callable

import numpy as np

from fewest.core.arrays import Floats, Ints

FINALISTS = 3
"""So many of the leaders on the first fold run to the end, whatever happens."""

_MARGIN = 1.0
"""How many standard deviations of luck on the remaining folds a rival is granted."""


def race(score: Callable[[Ints, range], Floats], n_rivals: int, n_folds: int) -> Floats:
    """Losses ``(n_rivals, n_folds)``: exact for those who finish, and infinite for the others.

    ``score(rivals, folds)`` gives their losses on those folds. After the first fold the leaders
    run to the end, which sets the total to beat and shows how much rivals differ by chance. The
    others go on while they could still win by being as good as the best from now on, and lucky.
    Every decision is made between rounds, so the order of work within one cannot matter.
    """
    losses = np.full((n_rivals, n_folds), np.inf)
    losses[:, :1] = score(np.arange(n_rivals), range(1))
    order = np.argsort(losses[:, 0], kind="stable")[: np.isfinite(losses[:, 0]).sum()]
    leaders, running = order[:FINALISTS], np.sort(order[FINALISTS:])
    losses[leaders, 1:] = score(leaders, range(1, n_folds))
    for fold in range(1, n_folds):
        running = _still_in_reach(losses, running, fold)
        losses[running, fold : fold + 1] = score(running, range(fold, fold + 1))
    losses[~np.isfinite(losses).all(axis=1)] = np.inf
    return losses


def _still_in_reach(losses: Floats, running: Ints, n_done: int) -> Ints:
    running = running[np.isfinite(losses[running, n_done - 1])]
    finished = losses[np.isfinite(losses).all(axis=1)]
    if len(finished) < 2 or running.size == 0:
        return running
    totals = losses[running, :n_done].sum(axis=1)
    to_beat = min(totals.min(), finished[finished.sum(axis=1).argmin(), :n_done].sum())
    noise = _noise(finished)
    if n_done > 1:
        noise = max(noise, _noise(np.vstack([finished[:, :n_done], losses[running, :n_done]])))
    luck = _MARGIN * noise * np.sqrt(losses.shape[1] - n_done)
    return running[totals - to_beat <= luck]


def _noise(losses: Floats) -> float:
    """The spread of one loss that neither its rival nor its fold explains."""
    residuals = losses - losses.mean(axis=0) - losses.mean(axis=1, keepdims=True) + losses.mean()
    return float(np.sqrt(np.square(residuals).sum() / np.prod(np.subtract(losses.shape, 1))))
