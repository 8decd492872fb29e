"""How well repeated selections agree."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fewest.core.errors import InputError


@dataclass(frozen=True)
class Stability:
    """The index is 1 for identical selections, and near 0 for random ones.

    ``variance`` holds for selections from independent samples, which overlapping folds are not.
    """

    index: float
    variance: float


def stability(selections: Sequence[Collection[int]], n_columns: int) -> Stability:
    """The stability index of Nogueira, Sechidis and Brown, which allows for agreement by chance.

    Parameters
    ----------
    selections : sequence of collections of int
        The positions of the columns that each run chose.
    n_columns : int
        How many columns there were to choose from.

    Examples
    --------
    >>> round(stability([[0, 1], [0, 2], [0, 1], [0, 1, 2]], 5).index, 3)
    0.529
    """
    chosen = [np.unique(np.array(list(each), dtype=np.intp)) for each in selections]
    if len(chosen) < 2:
        raise InputError("Stability compares selections. Give at least 2.")
    everything = np.concatenate(chosen)
    if ((everything < 0) | (everything >= n_columns)).any():
        raise InputError(f"Selections must hold column positions from 0 to {n_columns - 1}.")
    if len(everything) in (0, len(chosen) * n_columns):
        raise InputError("Stability is undefined when every run chooses no column, or all of them.")
    runs = len(chosen)
    frequencies = np.bincount(everything, minlength=n_columns) / runs
    sizes = np.array([len(each) for each in chosen]) / n_columns
    size = sizes.mean()
    by_chance = size * (1 - size)
    index = 1 - runs / (runs - 1) * np.mean(frequencies * (1 - frequencies)) / by_chance
    overlaps = np.array([frequencies[each].sum() for each in chosen]) / n_columns
    terms = overlaps - sizes * size + index / 2 * (2 * sizes * size - sizes - size + 1)
    return Stability(float(index), float(4 * np.var(terms / by_chance) / runs))
