"""Whether enough rows were at risk, all the way to the horizon, to show the chance by then."""

from collections.abc import Iterator

import numpy as np

from fewest.core.arrays import Array
from fewest.core.errors import Notice, counted
from fewest.metrics.censoring import kaplan_meier, risk_set_sizes

_FEW_AT_RISK = 10
_SHARE_STILL_FOLLOWED = 0.25
_LARGE_DROP = 0.15


def well_followed_until(target: Array) -> float:
    """The last time with ten rows at risk, or with a quarter of those that are free of the event.

    It is infinite where every row has had the event by the end: the chance then stays at one.
    """
    ones = np.ones(len(target))
    (times, free), at_risk = kaplan_meier(target, ones), risk_set_sizes(target, ones)
    needed = np.minimum(_FEW_AT_RISK, _SHARE_STILL_FOLLOWED * len(target) * np.append(1, free[:-1]))
    last = np.flatnonzero(at_risk >= needed).max(initial=0)
    return np.inf if last == len(times) - 1 and free[-1] == 0 else float(times[last])


def short_follow_up(horizon: float, until: float, whose: str) -> Iterator[Notice]:
    if horizon > until:
        message = (
            f"The horizon is {horizon:g}, but few of {whose} or none were followed beyond "
            f"{until:g}, so they cannot show the chance by then. Use an earlier --horizon."
        )
        yield Notice("short-follow-up", message)


def follow_up_notices(target: Array, whose: str) -> Iterator[Notice]:
    """``target`` is `FOLLOW_UP`, and ``whose`` names its rows."""
    horizon, ones = float(target["horizon"][0]), np.ones(len(target))
    yield from short_follow_up(horizon, well_followed_until(target), whose)
    (times, free), at_risk = kaplan_meier(target, ones), risk_set_sizes(target, ones)
    drops = -np.diff(free, prepend=1)
    is_early = (at_risk < _FEW_AT_RISK) & (2 * at_risk < np.maximum.accumulate(at_risk[::-1])[::-1])
    is_early &= (times <= horizon) & (drops > 0)
    if drops[is_early].sum() > _LARGE_DROP:
        last = np.flatnonzero(is_early)[-1]
        message = (
            f"Only {counted(int(at_risk[last]), 'row')} had entered by the event at "
            f"{times[last]:g}, so a few events move every chance of {whose}. Ranks are hardly "
            "affected. For chances, start the clock later, and leave out rows that left by then."
        )
        yield Notice("few-at-risk", message)
