"""What became of held-out rows that were given a like chance of the event."""

from dataclasses import dataclass

import numpy as np

from fewest.core.arrays import Array, Floats
from fewest.metrics.censoring import censoring_weights, happened, kaplan_meier, spared

_CURVE_POINTS = 200
_Z = 1.96


@dataclass(frozen=True)
class RiskGroup:
    n_rows: int
    n_events: int
    curve: Floats
    """Kaplan and Meier's: times, and the share that is free of the event after each."""
    predicted: float
    """The mean predicted chance of the event by the horizon."""
    observed: tuple[float, float, float] | None
    """The share with the event by then, and its 95% interval. None if none was followed so long."""


def risk_group(target: Array, chances: Floats, weights: Floats) -> RiskGroup:
    times, free = kaplan_meier(target, weights)
    curve = np.array([np.append(0, times), np.append(1, free)])
    travelled = 1 - curve[1] + curve[0] / (times[-1] or 1)
    marks = travelled.searchsorted(np.linspace(0, travelled[-1], _CURVE_POINTS))
    # Those who lived to enter late are the hardier ones, and the curve is of everyone.
    shares = censoring_weights(target, weights) if target["entry"].any() else weights
    is_known = shares.any() and (spared(target).any() or free[-1] == 0)
    return RiskGroup(
        len(target),
        int(target["event"].sum()),
        curve[:, np.unique(marks)],
        float(np.average(chances, weights=shares if shares.any() else weights)),
        _observed(target, weights) if is_known else None,
    )


def _observed(target: Array, weights: Floats) -> tuple[float, float, float]:
    """Wilson's interval, on as many rows as the uncensored ones are worth."""
    weights = censoring_weights(target, weights)
    share = float(np.average(happened(target), weights=weights))
    doubt = _Z**2 * (weights @ weights) / weights.sum() ** 2
    centre, reach = share + doubt / 2, np.sqrt(doubt * share * (1 - share) + doubt**2 / 4)
    return share, float((centre - reach) / (1 + doubt)), float((centre + reach) / (1 + doubt))
