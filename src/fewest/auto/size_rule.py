"""Which candidate wins, once each has a held-out loss and a size."""

import math
from collections.abc import Sequence

import numpy as np

from fewest.auto.race import CandidateScore
from fewest.auto.surrogate import Surrogate

FEW = 30
"""More columns than this are kept only for a gain that the rows can measure."""
_STANDARD_ERRORS_FOR_MANY = 1.5
_NEGLIGIBLE = 0.005
_WORTH_OF_HALVING = 0.16
"""The share of the stake that halving a list of columns is worth, while it can be read."""
_HANDFUL = 5
"""Counts as part of every list, since the length of a very short one matters less."""


def pick(
    scores: Sequence[CandidateScore], surrogate: Surrogate, rule: str
) -> CandidateScore | None:
    """The winner, or None where no columns do as well as any.

    ``"best"`` takes the lowest loss. ``"capped"`` does so too, but goes below the largest size
    only where that surely costs nothing. Any other rule trades some loss for fewer columns.
    """
    if not scores:
        return None
    n_kept = len(surrogate.config.constraints.space.kept)
    if rule not in ("best", "capped"):
        scores = [each for each in scores if each.size <= n_kept + surrogate.most_columns] or scores
    best = _lowest(scores)
    slack = 0.0 if rule == "best" else _NEGLIGIBLE * surrogate.stake(best.loss)
    if not n_kept and not surrogate.beats_no_columns(best.row_losses, slack):
        return None
    if rule == "capped":
        scores = _surely_no_worse(scores, surrogate, slack)
        best = _lowest(scores)
    elif rule != "best":
        price = _WORTH_OF_HALVING * surrogate.response.thrift * surrogate.stake(best.loss)
        best = _worth_its_columns(scores, surrogate, price, n_kept + FEW)
    level = [each for each in scores if each.loss <= best.loss + slack and each.size <= best.size]
    return min(level, key=lambda each: (each.size, each.candidate.pipeline, each.loss))


def _worth_its_columns(
    scores: Sequence[CandidateScore], surrogate: Surrogate, price: float, readable: int
) -> CandidateScore:
    """A long list must measurably beat the best short one. Its length then matters far less."""

    def as_long(each: CandidateScore) -> float:
        return each.loss + price / 4 * math.log2(max(each.size / readable, 1))

    few, best = [each for each in scores if each.size <= readable], min(scores, key=as_long)
    if not few or _is_measurably_better(best, _lowest(few), surrogate):
        return best
    return min(few, key=lambda each: each.loss + price * math.log2(each.size + _HANDFUL))


def _is_measurably_better(one: CandidateScore, other: CandidateScore, surrogate: Surrogate) -> bool:
    noise = surrogate.table_error((other.row_losses - one.row_losses)[None])[0]
    return bool(other.loss - one.loss > _STANDARD_ERRORS_FOR_MANY * noise)


def _lowest(scores: Sequence[CandidateScore]) -> CandidateScore:
    return min(scores, key=lambda each: each.loss)


def _surely_no_worse(
    scores: Sequence[CandidateScore], surrogate: Surrogate, slack: float
) -> list[CandidateScore]:
    """The largest candidates, and those smaller that match them with a standard error to spare."""
    most = max(each.size for each in scores)
    full = _lowest([each for each in scores if each.size == most])
    noise = surrogate.standard_error(
        np.array([each.row_losses for each in scores]) - full.row_losses
    )
    pairs = zip(scores, noise, strict=True)
    return [
        each
        for each, error in pairs
        if each.size == most or each.loss + error <= full.loss + 2 * slack
    ]
