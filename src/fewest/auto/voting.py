"""A second opinion on the winner's columns, from the inner folds that made it the winner.

A winner earns its score with the subsets that the folds ordered. The order from all rows can put
a needed column one place too late, and then names a much worse subset that no fold has tried.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fewest.auto.race import FIT_FAILURES, CandidateScore, Race
from fewest.core.arrays import Ints
from fewest.core.batches import is_better

_MOST_UNITS = 50
"""In a larger subset, no single column matters enough to repay the fits."""
_VOTES_OF_ALL_ROWS = 1.5
"""More than a fold's one, so that it takes two folds to displace a column."""


def confirmed(race: Race, scored: CandidateScore, own: Ints) -> Ints:
    """``own``, the subset from all rows, unless the folds vote for another that does better.

    Both subsets have seen every row, so their scores flatter them alike. Neither is reported.
    """
    pipeline = race.pipelines[scored.candidate.pipeline]
    # A requested search must give its own answer, and a vote knows nothing of prices.
    is_binding = pipeline.order == "search" or race.config.constraints.space.costs is not None
    if is_binding or len(own) > _MOST_UNITS:
        return own
    voted = vote(own, [inner.subset(pipeline, len(own)) for inner in race.folds])
    if np.array_equal(voted, own):
        return own
    try:
        outputs = race.try_subsets(scored, [own, voted])
    except FIT_FAILURES:
        return own
    surrogate = race.surrogate
    own_loss, voted_loss = surrogate.mean(next(surrogate.row_losses([outputs])))
    return voted if is_better(voted_loss, own_loss) else own


def vote(own: Ints, of_folds: Sequence[Ints]) -> Ints:
    """As many units as ``own`` has, those with most votes. Its own stay first, in their order.

    >>> vote(np.array([7, 1, 2]), [np.array([7, 0, 1]), np.array([0, 7, 1])]).tolist()
    [7, 1, 0]
    """
    votes = dict.fromkeys(own.tolist(), _VOTES_OF_ALL_ROWS)
    for unit, count in Counter(np.concatenate(of_folds).tolist()).items():
        votes[unit] = votes.get(unit, 0) + count
    elected = set(sorted(votes, key=lambda unit: -votes[unit])[: len(own)])
    return np.array([unit for unit in votes if unit in elected], dtype=np.intp)
