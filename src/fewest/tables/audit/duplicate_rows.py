"""Rows that repeat others more often than chance explains."""

import numpy as np

from fewest.core.arrays import Bools, Ints, Matrix, dense
from fewest.data import Dataset
from fewest.data.hashing import Hashes, line_hashes, scrambled

_MOST_COLUMNS = 100
_MOST_CELLS = 2_000_000
"""A larger table is not searched for near twins."""
_CROWDED = 0.02
"""A row is crowded where its near twins give it this chance of an exact one."""


def find_duplicate_rows(dataset: Dataset) -> Ints | None:
    """A code that equal rows share, target included, unless they look like coincidences.

    They do where shuffling each column on its own gives a third as many, or where they occur
    mostly, and over ten times as often, among rows that also have near twins.
    """
    X, target = dataset.X, scrambled(dataset.target)
    hashes = line_hashes(X, axis=1) + target
    n_repeats = _count_repeats(hashes)
    if n_repeats == 0 or n_repeats < 3 * _repeats_by_chance(X, target):
        return None
    if _repeat_only_in_crowds(dataset, hashes):
        return None
    return np.unique(hashes, return_inverse=True)[1]


def _count_repeats(hashes: Hashes) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))


def _repeats_by_chance(X: Matrix, target: Hashes) -> int:
    """The repeats among rows whose columns are shuffled apart, which only narrow tables have."""
    if X.shape[1] > 30:
        return 0
    generator, hashes = np.random.default_rng(0), target.copy()
    for column in range(X.shape[1]):
        key = generator.integers(2**64, dtype=np.uint64)
        hashes += generator.permutation(scrambled(dense(X[:, [column]]).ravel())) * key
    return _count_repeats(hashes)


def _repeat_only_in_crowds(dataset: Dataset, hashes: Hashes) -> bool:
    """Copying strikes any row alike. Chance strikes those that have near twins too.

    Related columns make such crowds, which shuffling the columns apart would break up.
    """
    n_rows, n_columns = dataset.X.shape
    if n_columns > _MOST_COLUMNS or n_rows * n_columns > _MOST_CELLS:
        return False
    _, first, counts = np.unique(hashes, return_index=True, return_counts=True)
    distinct = np.column_stack([dense(dataset.X[first]), dataset.target[first]])
    is_crowded, repeats = _are_crowded(scrambled(distinct), counts), counts > 1
    in_crowds, alone = repeats[is_crowded], repeats[~is_crowded]
    if in_crowds.sum() < alone.sum():
        return False
    return bool(not alone.any() or in_crowds.mean() > 10 * alone.mean())


def _are_crowded(cells: Hashes, counts: Ints) -> Bools:
    """For distinct rows that occur ``counts`` times. A near twin differs in one column only."""
    cells = cells * np.random.default_rng(0).integers(2**64, size=cells.shape[1], dtype=np.uint64)
    whole, is_crowded = cells.sum(axis=1), np.zeros(len(cells), dtype=bool)
    for column in cells.T:
        n_near_twins = _totals_of_equals(whole - column, counts) - counts
        share_alike = (_totals_of_equals(column) - 1) / len(cells)
        is_crowded |= n_near_twins * share_alike / (1 - share_alike) > _CROWDED
    return is_crowded


def _totals_of_equals(keys: Hashes, weights: Ints | None = None) -> Ints:
    codes = np.unique(keys, return_inverse=True)[1]
    return np.bincount(codes, weights)[codes]
