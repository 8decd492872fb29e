"""Which of a model's columns stand out from chance, given how many it had to choose from."""

from dataclasses import replace

import numpy as np
from scipy import special, stats

from fewest.core.arrays import Floats, Ints
from fewest.ranking.adjusted import adjusted_for, is_adjustable
from fewest.ranking.rankers import rank_columns
from fewest.ranking.sample import Sample
from fewest.ranking.significance import Significance
from fewest.targets import Numbers

LEVEL = 0.1
_MOST_ROUNDS = 3
_MOST_ADJUSTED = 30
"""Rounds end once more are marked: each one that is taken out costs a pass over every probe."""
_MOST_CELLS, _FEWEST_ROWS = 5_000_000, 2000
"""A larger table is tested on a sample of its rows, since probes copy it sixty times."""


def standing_out(
    sample: Sample, chosen: Ints, kept: Ints, *, level: float = LEVEL, seed: int = 0
) -> Ints:
    """Those of ``chosen``, the kept aside, that pass at the false discovery rate ``level``.

    The rule is Benjamini and Hochberg's over every column, in which a column that was not chosen
    counts as a test that failed. So the rate is that among the marks, and the choice is paid for.
    Each round takes out the effect of the kept and the marked columns, which uncovers weaker ones.
    It also gives luck a new try, so each round runs at half of the level.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 50))
    >>> sample = Sample(X[:, 1:], Numbers(X[:, 0] + X[:, 4] + 9 * X[:, 8]))
    >>> standing_out(sample, np.array([3, 5, 7]), np.array([], dtype=int))
    array([3, 7])
    """
    test, marked = Significance("bh", level / 2), np.empty(0, dtype=np.intp)
    sample = _affordable(sample, seed)
    for _ in range(_MOST_ROUNDS):
        known = np.union1d(kept, marked)
        if not (waiting := np.setdiff1d(chosen, known)).size or len(marked) > _MOST_ADJUSTED:
            break
        p_values = np.ones(sample.n_columns)
        p_values[waiting], p_values[marked] = _beyond(sample, known, waiting, test, seed), 0.0
        passed = np.delete(np.arange(sample.n_columns), kept)
        passed = passed[test.passes(test.adjust(p_values[passed]))]
        if len(passed) == len(marked):
            break
        marked = passed
    return marked


def _affordable(sample: Sample, seed: int) -> Sample:
    count = max(_MOST_CELLS * sample.n_rows // max(sample.X.size, 1), _FEWEST_ROWS)
    if count >= sample.n_rows:
        return sample
    counted = np.flatnonzero(sample.row_weights)
    return sample.take_rows(np.random.default_rng(seed).permutation(counted)[:count])


def _with_normal_scores(sample: Sample) -> Sample:
    """A few huge values of the target would hide every column, and spoil the formula."""
    scores = special.ndtri(stats.rankdata(sample.target, axis=0) / (sample.n_rows + 1))
    return replace(sample, response=replace(sample.response, values=scores))


def _beyond(sample: Sample, known: Ints, waiting: Ints, test: Significance, seed: int) -> Floats:
    """The p-value of what each waiting column adds to the known ones."""
    rest = adjusted_for(sample, known) if known.size else sample.completed()
    if known.size and not is_adjustable(rest):
        return np.ones(len(waiting))
    if isinstance(sample.response, Numbers):
        rest = _with_normal_scores(rest)
    ranking, places = rank_columns("f", rest), waiting - np.searchsorted(known, waiting)
    assert ranking.p_values is not None
    lowest = ranking.p_values[places].min()
    if lowest * rest.n_columns > test.level * (len(known) + len(waiting)):
        return np.ones(len(waiting))  # Hopeless even by the formula, so the probes are spared.
    return test.evidence("f", rest, ranking, seed).p_values[places]
