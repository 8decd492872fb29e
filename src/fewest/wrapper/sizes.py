"""Rules that pick one size from the best subsets of every size."""

from collections.abc import Mapping
from math import sqrt

from fewest.core.batches import is_better
from fewest.wrapper.archive import ScoredSubset

PLATEAU_GAIN = 0.01
"""A run of sizes that adds less than this share to the gain so far is a plateau."""

_ROUNDING = 1e-13
"""Below this share of the smallest subset's loss, a gain is the rounding of a perfect fit."""


def lowest_loss(records: Mapping[int, ScoredSubset]) -> ScoredSubset:
    """The best record; in a tie, the smallest."""
    return _smallest_within(records, min(record.loss for record in records.values()))


def within_error_bar(records: Mapping[int, ScoredSubset]) -> ScoredSubset:
    """The smallest record within one standard error, over folds, of the best."""
    best = lowest_loss(records)
    return _smallest_within(records, best.loss + standard_error(best))


def standard_error(record: ScoredSubset) -> float:
    """The standard error of the mean over folds; zero where there is only one score."""
    n_folds = len(record.fold_losses)
    return float(record.fold_losses.std(ddof=1)) / sqrt(n_folds) if n_folds > 1 else 0.0


def has_plateaued(records: Mapping[int, ScoredSubset], patience: int) -> bool:
    """Whether the largest ``patience`` sizes added next to nothing to the smaller ones."""
    losses = [records[size].loss for size in sorted(records)]
    if len(losses) <= patience:
        return False
    before, since = min(losses[:-patience]), min(losses[-patience:])
    return not is_better(since, before - PLATEAU_GAIN * (losses[0] - before))


def _smallest_within(records: Mapping[int, ScoredSubset], bar: float) -> ScoredSubset:
    bar += _ROUNDING * abs(records[min(records)].loss)
    return next(records[size] for size in sorted(records) if not is_better(bar, records[size].loss))
