"""The metrics of a time to an event. The target's entries are `censoring.FOLLOW_UP`.

========== ===========================================================================
``risk``   scores ``(candidates, rows)``, larger for a sooner event
``chance`` the probability of the event by the horizon, ``(candidates, rows)``
========== ===========================================================================
"""

import numpy as np

from fewest.core.arrays import Array, Floats, Ints
from fewest.metrics import influence, losses
from fewest.metrics.censoring import censoring_weights, happened, spared, with_entries
from fewest.metrics.metric import Metric

_ROUNDING = 1e-12
"""Equal rows may get scores that differ by this share of the largest. They tie."""


def _ranks(risks: Floats) -> Ints:
    order = np.argsort(risks, axis=1)
    ordered = np.take_along_axis(risks, order, axis=1)
    noise = _ROUNDING * np.abs(ordered[:, [0, -1]]).max(axis=1, keepdims=True)
    rises = np.diff(ordered, axis=1, prepend=ordered[:, :1]) > noise
    ranks = np.empty(risks.shape, dtype=np.int64)
    np.put_along_axis(ranks, order, rises.cumsum(axis=1), axis=1)
    return ranks


def _stages(target: Array) -> Ints:
    """The order in which rows leave. One that is censored outlasts an event at the same time."""
    return 2 * np.unique(target["time"], return_inverse=True)[1] + ~target["event"]


def _pairs(stages: Ints, ranks: Ints, partners: Floats) -> tuple[Floats, Floats]:
    """For each row, the weight of ``partners`` at a later stage, and of those that rank lower."""
    from fewest.metrics.concordance_kernels import weight_below

    order = np.argsort(-stages, kind="stable")
    reach = np.searchsorted(-stages[order], -stages[order])
    entering = partners[order].astype(np.float64)
    lower = weight_below(np.ascontiguousarray(ranks[:, order]), entering, reach)
    back = np.argsort(order)
    return np.append(0, entering.cumsum())[reach][back], lower[:, back]


def discordance(target: Array, risks: Floats, weights: Floats) -> Floats:
    """One minus Harrell's C. A pair counts if the row that left first had the event while the
    other was at risk."""
    target, owners, signs = with_entries(target)
    weights = weights[owners] * signs
    comparable, concordant = _pairs(_stages(target), _ranks(risks[:, owners]), weights)
    events = weights * target["event"]
    shares = concordant @ events / (comparable @ events)
    return np.where(np.isfinite(risks).all(axis=1), 1 - shares, np.nan)


def _of_discordance(target: Array, risks: Floats, weights: Floats) -> Floats:
    target, owners, signs = with_entries(target)
    risks, weights = risks[owners], weights[owners] * signs
    stages, ranks, events = _stages(target), _ranks(risks[None]), weights * target["event"]
    later, (lower,) = _pairs(stages, ranks, weights)
    sooner, (higher,) = _pairs(-stages, ranks.max() - ranks, events)
    share = lower @ events / (later @ events)
    moves = events * (lower - share * later) + weights * (higher - share * sooner)
    return -np.bincount(owners, moves) / (later @ events)


def _lacks_pairs(target: Array) -> str | None:
    target, _, signs = with_entries(target)
    stages = _stages(target)
    if (signs.sum() > np.bincount(stages, signs).cumsum()[stages[target["event"]]]).any():
        return None
    return "none of them had the event while another was still followed. Give rows with more events"


def _pairs_worth(target: Array) -> float:
    return 3 * float(target["event"].mean())


def _horizon_auc(target: Array, risks: Floats, weights: Floats) -> Floats:
    area = losses.OneAgainstRest(losses.binary_auc)
    return area(happened(target).astype(np.intp), risks, censoring_weights(target, weights))


def _of_horizon_auc(target: Array, risks: Floats, weights: Floats) -> Floats:
    cases = happened(target).astype(np.intp)
    return influence.of_auc(cases, risks, censoring_weights(target, weights))


def _lacks_sides(target: Array) -> str | None:
    if np.isinf(target["horizon"]).any():
        return "no horizon is set. Use the metric 'c_index', or fewest.select with a horizon"
    if not happened(target).any():
        return "none of them had the event by the horizon. Use a later --horizon"
    if not spared(target).any():
        return "none of them reached the horizon without the event. Use an earlier --horizon"
    if target["entry"].any() and not censoring_weights(target, np.ones(len(target))) @ spared(
        target
    ):
        return "all who had entered had the event before others came in. Use the metric 'c_index'"
    return None


def _sides_worth(target: Array) -> float:
    cases, controls = happened(target).mean(), spared(target).mean()
    return float(3 * cases * controls / (cases + controls))


def _horizon_brier(target: Array, chances: Floats, weights: Floats) -> Floats:
    squared_errors = np.square(chances - happened(target))
    return squared_errors @ censoring_weights(target, weights) / weights.sum()


def _of_horizon_brier(target: Array, chances: Floats, weights: Floats) -> Floats:
    squared_errors = np.square(chances - happened(target))
    return influence.of_mean(squared_errors, censoring_weights(target, weights))


C_INDEX = Metric(
    "c_index",
    "C-index",
    "risk",
    discordance,
    gain=True,
    meaning="The chance that, of two rows, the one with the sooner event has the higher risk.",
    interval="pairs",
    influence=_of_discordance,
    obstacle=_lacks_pairs,
    worth=_pairs_worth,
)
AT_HORIZON = (
    Metric(
        "horizon_auc",
        "AUC at the horizon",
        "risk",
        _horizon_auc,
        gain=True,
        meaning="The chance that a row with the event by the horizon is ranked above one without.",
        interval="pairs",
        influence=_of_horizon_auc,
        obstacle=_lacks_sides,
        worth=_sides_worth,
    ),
    Metric(
        "horizon_brier",
        "Brier score at the horizon",
        "chance",
        _horizon_brier,
        meaning="The mean squared error of the predicted chances of the event by the horizon.",
        influence=_of_horizon_brier,
        cost_of_mistake=0.5,
        obstacle=_lacks_sides,
    ),
)
