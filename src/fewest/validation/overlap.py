"""Whether later rows are ones that a model has seen, told without keeping any of those.

Each distinct row adds 1 or -1, by its hash, to one of a few counters: a count sketch (Charikar,
Chen and Farach-Colton, 2002). The product of two sketches estimates how many rows they share.
There are fewer counters than rows, so no row can be read back, nor a single one be confirmed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fewest.core.arrays import Array, Floats, Ints, Matrix, dense
from fewest.targets import Target

_MOST_COLUMNS = 16
_MOST_COUNTERS = 4096
_CLEAR = 4.0
"""In standard errors."""
_KINDS_FOR_ANY_ORDER = 8


@dataclass(frozen=True)
class RowSketch:
    digest: str
    """Of all rows together. It also recognises a table whose rows have few distinct values."""
    counters: Ints
    """Of the rows that came up only once."""
    coincidence: float
    """The chance that a new row equals one of those (Good and Turing)."""

    @classmethod
    def of(cls, X: Matrix, target: Target) -> Self:
        hashes = _hashes(X, target)
        distinct, counts = np.unique(hashes, return_counts=True)
        single = distinct[counts == 1]
        counters = _counted(single, int(np.clip(len(single) // 2, 1, _MOST_COUNTERS)))
        coincidence = 2 * (int((counts == 2).sum()) + 1) / len(hashes)
        return cls(_digest(hashes, len(distinct)), counters, coincidence)

    def share_of(self, X: Matrix, target: Target) -> float:
        """About what share of these rows are among the sketch's, or 0 where that is not clear."""
        hashes = _hashes(X, target)
        distinct, counts = np.unique(hashes, return_counts=True)
        if _digest(hashes, len(distinct)) == self.digest and (X.shape[1] or len(distinct) > 2):
            return 1.0
        own, known = _counted(distinct, len(self.counters)), self.counters
        error = np.sqrt(len(distinct) * (known @ known) / len(known))
        shared, by_chance = float(own @ known), self.coincidence * len(hashes)
        is_clear = shared > 2 * by_chance + _CLEAR * error
        return min((shared - by_chance) / len(counts), 1.0) if is_clear else 0.0


def _hashes(X: Matrix, target: Target) -> Array:
    """In single precision, so that a row is the same after a trip through a text file."""
    hashes = np.zeros(X.shape[0], dtype=np.uint64)
    columns: list[Floats] = [target.parts()[0].values, *dense(X[:, :_MOST_COLUMNS]).T]
    for column in columns:
        with np.errstate(over="ignore"):
            values = np.nan_to_num(column.astype(np.float32), nan=-np.pi * 1e30) + np.float32(0)
        hashes = _mixed(hashes ^ values.view(np.uint32))
    return hashes


def _mixed(values: Array) -> Array:
    """One step of the generator SplitMix64. Saved runs need a hash that never changes."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> 31)


def _counted(hashes: Array, size: int) -> Ints:
    signs = 2 * (hashes & 1).astype(np.intp) - 1
    return np.bincount(((hashes >> 1) % size).astype(np.intp), signs, size).astype(np.intp)


def _digest(hashes: Array, n_distinct: int) -> str:
    """Tables of a few kinds of row may hold as many of each by chance, so their order counts."""
    if n_distinct < _KINDS_FOR_ANY_ORDER:
        hashes = _mixed(hashes + np.arange(len(hashes), dtype=np.uint64))
    return f"{int(hashes.sum()):x}"
