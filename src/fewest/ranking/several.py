"""One order for several targets, from the order for each."""

from collections.abc import Sequence

import numpy as np

from fewest.core.arrays import Floats
from fewest.ranking.order import Ranking


def merged(rankings: Sequence[Ranking]) -> Ranking:
    """A column counts by the target that it serves best.

    Its p-value is the lowest, times the number of targets. Greedy orders take turns.
    """

    def test() -> Floats:
        p_values = np.array([each.p_values for each in rankings])
        return np.minimum(p_values.min(axis=0) * len(rankings), 1)

    scores = np.max([each.scores for each in rankings], axis=0)
    depth = min(len(each.picks) for each in rankings)
    turns = np.column_stack([each.picks[:depth] for each in rankings]).ravel()
    picks = turns[np.sort(np.unique(turns, return_index=True)[1])]
    return Ranking(scores, test if all(each.test for each in rankings) else None, picks)
