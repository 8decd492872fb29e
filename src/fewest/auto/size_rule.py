"""Which candidate wins, once each has a held-out loss and a size."""

import math
from collections.abc import Sequence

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

    ``"best"`` takes the lowest loss. ``"capped"`` takes the fewest columns, and then the simplest
    model, that are negligibly worse. Any other rule first trades some loss for fewer columns.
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
    if rule not in ("best", "capped"):
        price = _WORTH_OF_HALVING * surrogate.response.thrift * surrogate.stake(best.loss)
        offered = _few_unless_measurable(scores, surrogate, n_kept)
        best = min(offered, key=lambda each: each.loss + price * math.log2(each.size + 1))
    level = [each for each in scores if each.loss <= best.loss + slack and each.size <= best.size]
    return min(level, key=lambda each: (each.size, each.candidate.pipeline, each.loss))


def _lowest(scores: Sequence[CandidateScore]) -> CandidateScore:
    return min(scores, key=lambda each: each.loss)


def _few_unless_measurable(
    scores: Sequence[CandidateScore], surrogate: Surrogate, n_kept: int
) -> Sequence[CandidateScore]:
    if not (few := [each for each in scores if each.size <= n_kept + FEW]):
        return scores
    small, best = _lowest(few), _lowest(scores)
    noise = surrogate.table_error((small.row_losses - best.row_losses)[None])[0]
    return scores if small.loss - best.loss > _STANDARD_ERRORS_FOR_MANY * noise else few
