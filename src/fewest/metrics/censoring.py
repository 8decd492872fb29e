"""Times to an event that some rows were not followed long enough to have."""

import numpy as np

from fewest.core.arrays import Array, Bools, Floats

FOLLOW_UP = np.dtype([("event", np.bool_), ("time", np.float64), ("horizon", np.float64)])
"""One row's outcome: whether its follow-up ended in the event, when, and the time by which its
chance of the event is wanted. The horizon is the same in every row, and infinite if none is."""


def kaplan_meier(target: Array, weights: Floats) -> tuple[Floats, Floats]:
    """The distinct times, and the share that is still free of the event after each.

    >>> target = np.array([(True, 1, 9), (False, 2, 9), (True, 3, 9), (False, 4, 9)], FOLLOW_UP)
    >>> kaplan_meier(target, np.ones(4))[1].tolist()
    [0.75, 0.75, 0.375, 0.375]
    """
    times, events, censored, later = _life_table(target, weights)
    return times, _product_limit(events, events + censored + later)


def happened(target: Array) -> Bools:
    """The rows that had the event by the horizon."""
    return target["event"] & (target["time"] <= target["horizon"])


def spared(target: Array) -> Bools:
    """The rows that are known to have reached the horizon without the event."""
    return ~happened(target) & (target["time"] >= target["horizon"])


def censoring_weights(target: Array, weights: Floats) -> Floats:
    """Hand the weight of rows that were censored before the horizon on to those that outlasted
    them: one over the chance of being followed for so long. The total stays the same."""
    times, _, censored, later = _life_table(target, weights)
    followed = np.append(1, _product_limit(censored, censored + later))
    chances = followed[times.searchsorted(np.minimum(target["time"], target["horizon"]))]
    return weights * (happened(target) | spared(target)) / np.where(chances > 0, chances, 1)


def _life_table(target: Array, weights: Floats) -> tuple[Floats, Array, Array, Floats]:
    """At each distinct time: the weight with the event, censored, and followed for longer."""
    times, codes = np.unique(target["time"], return_inverse=True)
    events, censored = (
        np.bincount(codes, weights * kind) for kind in (target["event"], ~target["event"])
    )
    later = np.append(np.cumsum((events + censored)[:0:-1])[::-1], 0)
    return times, events, censored, later


def _product_limit(leaving: Floats, at_risk: Floats) -> Floats:
    return np.cumprod(1 - leaving / np.where(at_risk > 0, at_risk, 1))
