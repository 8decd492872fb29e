"""Times to an event, for rows that may have entered late or left before they had it."""

import numpy as np

from fewest.core.arrays import Array, Bools, Floats, Ints

FOLLOW_UP = np.dtype(
    [("event", np.bool_), ("time", np.float64), ("horizon", np.float64), ("entry", np.float64)]
)
"""One row's outcome: whether its follow-up ended in the event, when, the time by which its chance
of the event is wanted, and when the follow-up began. The horizon is the same in every row, and
infinite if none is. A row is at risk after its entry, or from the very start if that is zero."""


def kaplan_meier(target: Array, weights: Floats) -> tuple[Floats, Floats]:
    """The distinct times, and the share that is still free of the event after each.

    >>> rows = [(True, 1, 9, 0), (False, 2, 9, 0), (True, 3, 9, 0), (False, 4, 9, 0)]
    >>> kaplan_meier(np.array(rows, FOLLOW_UP), np.ones(4))[1].tolist()
    [0.75, 0.75, 0.375, 0.375]
    """
    times, codes = np.unique(target["time"], return_inverse=True)
    events, at_risk = np.bincount(codes, weights * target["event"]), risk_set_sizes(target, weights)
    hazards = events / np.where(at_risk > 0, at_risk, 1)
    return times, np.cumprod((1 - hazards) * (hazards < 1 - 1e-9), dtype=np.float64)


def risk_set_sizes(target: Array, weights: Floats) -> Floats:
    """The weight of the rows that are at risk at each of the distinct times."""
    times, codes = np.unique(target["time"], return_inverse=True)
    late = target["entry"] > 0
    last_missed = times.searchsorted(target["entry"][late], "right")
    unentered = np.bincount(last_missed, weights[late], len(times) + 1)[1:]
    return np.cumsum((np.bincount(codes, weights) - unentered)[::-1])[::-1]


def with_entries(target: Array) -> tuple[Array, Ints, Floats]:
    """The rows, then for each late one a row that is censored at its entry; whose each is; and
    its sign. Counted negatively, the second cancels the first until it has entered."""
    late = np.flatnonzero(target["entry"] > 0)
    before = target[late]
    before["event"], before["time"] = False, before["entry"]
    owners = np.append(np.arange(len(target)), late)
    return (
        np.concatenate([target, before]),
        owners,
        np.repeat([1.0, -1.0], [len(target), len(late)]),
    )


def happened(target: Array) -> Bools:
    """The rows that had the event by the horizon."""
    return target["event"] & (target["time"] <= target["horizon"])


def spared(target: Array) -> Bools:
    """The rows that were seen to reach the horizon without the event."""
    is_followed = (target["entry"] < target["horizon"]) & (target["time"] >= target["horizon"])
    return is_followed & ~happened(target)


def censoring_weights(target: Array, weights: Floats) -> Floats:
    """One over each row's chance of being observed at its event, or else at the horizon.

    The events share the drops of the Kaplan-Meier curve, and the spared rows what is left of it,
    so the total stays the same. That allows for censoring and for delayed entry alike.
    """
    times, free = kaplan_meier(target, weights)
    free, at_risk = np.append(1, free), risk_set_sizes(target, weights)
    places, is_spared = times.searchsorted(target["time"]), spared(target)
    shares = happened(target) * (free[:-1] / np.where(at_risk > 0, at_risk, 1))[places]
    left = free[times.searchsorted(target["horizon"], "right")]
    return weights * weights.sum() * (shares + is_spared * left / (weights @ is_spared or 1))
