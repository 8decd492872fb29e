"""Racing: score rivals a few folds at a time, and abandon those that have fallen behind."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from fewest.core.arrays import Floats, Ints

FINALISTS = 3
"""So many of the leaders after the first round run to the end, whatever happens."""

_MOST_ROUNDS = 5
"""Many small folds are taken in groups, since one of them says too little."""

_MARGIN = 2.0
"""How many standard deviations of luck in the remaining rounds a rival is granted."""


def race(score: Callable[[Ints, range], Floats], n_rivals: int, n_folds: int) -> Floats:
    """Losses ``(n_rivals, n_folds)``: exact for those who finish, and infinite for the others.

    ``score(rivals, folds)`` gives their losses on those folds. After the first round the leaders
    run to the end, which sets the pace and shows how much rivals differ by chance. Another rival
    goes on while luck could still close its gap, and while it is in the better half of the field,
    then the better quarter, and so on. Every decision is made between rounds, so the order of
    work within one cannot matter.
    """
    bounds = np.linspace(0, n_folds, min(n_folds, _MOST_ROUNDS) + 1).astype(int)
    losses, first = np.full((n_rivals, n_folds), np.inf), bounds[1]
    losses[:, :first] = score(np.arange(n_rivals), range(first))
    ranked = _ranked(losses[:, :first], np.arange(n_rivals))
    leaders, running = ranked[:FINALISTS], ranked[FINALISTS:]
    losses[leaders, first:] = score(leaders, range(first, n_folds))
    for done, (start, end) in enumerate(pairwise(bounds[1:]), start=1):
        places = max(FINALISTS, -(-n_rivals // 2**done))
        running = _ranked(losses[:, :start], running)[:places]
        running = _within_reach(np.add.reduceat(losses, bounds[:-1], axis=1), running, done)
        losses[running, start:end] = score(running, range(start, end))
    losses[~np.isfinite(losses).all(axis=1)] = np.inf
    return losses


def _ranked(losses: Floats, rivals: Ints) -> Ints:
    """Those of ``rivals`` that have not failed, best first, and the earlier of two that tie."""
    totals = losses[rivals].sum(axis=1)
    return rivals[np.lexsort((rivals, totals))][: np.isfinite(totals).sum()]


def _within_reach(by_round: Floats, running: Ints, done: int) -> Ints:
    finished, so_far = by_round[np.isfinite(by_round).all(axis=1)], by_round[running, :done]
    if len(finished) < 2 or running.size == 0:
        return running
    totals = so_far.sum(axis=1)
    pace = min(totals.min(), finished[finished.sum(axis=1).argmin(), :done].sum())
    noise = _noise(finished)
    if done > 1:
        noise = max(noise, _noise(np.vstack([finished[:, :done], so_far])))
    return running[totals - pace <= _MARGIN * noise * np.sqrt(by_round.shape[1] - done)]


def _noise(losses: Floats) -> float:
    """The spread of one loss that neither its rival nor its round explains."""
    residuals = losses - losses.mean(axis=0) - losses.mean(axis=1, keepdims=True) + losses.mean()
    return float(np.sqrt(np.square(residuals).sum() / np.prod(np.subtract(losses.shape, 1))))
