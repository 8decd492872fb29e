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
_WORTH_OF_HALVING = 0.06
"""The share of the stake that halving the number of columns is worth."""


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
        offered = _few_unless_measurable(scores, surrogate, n_kept)
        best = min(offered, key=lambda each: each.loss + price * _halvings(each.size, n_kept))
    level = [each for each in scores if each.loss <= best.loss + slack and each.size <= best.size]
    return min(level, key=lambda each: (each.size, each.candidate.pipeline, each.loss))


def _halvings(size: int, n_kept: int) -> float:
    """Beyond a list that can be read, its length matters far less."""
    readable = math.log2(min(size, n_kept + FEW) + 1)
    return readable + (math.log2(size + 1) - readable) / 4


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


def _few_unless_measurable(
    scores: Sequence[CandidateScore], surrogate: Surrogate, n_kept: int
) -> Sequence[CandidateScore]:
    if not (few := [each for each in scores if each.size <= n_kept + FEW]):
        return scores
    small, best = _lowest(few), _lowest(scores)
    noise = surrogate.table_error((small.row_losses - best.row_losses)[None])[0]
    return scores if small.loss - best.loss > _STANDARD_ERRORS_FOR_MANY * noise else few
