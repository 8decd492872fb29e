"""Stability selection: keep what leads the order in most halves of the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil, sqrt
from numbers import Real

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.checks import check_count
from fewest.core.errors import InputError
from fewest.core.folds import draw_folds
from fewest.core.rows import Rows
from fewest.ranking.sample import Sample


def false_selection_bound(n_columns: int, n_picks: float, threshold: float) -> float:
    """The most unrelated columns that stability selection keeps, on average.

    It holds if unrelated columns are interchangeable and the ranker is no worse than chance.

    Parameters
    ----------
    n_columns : int
        How many columns there are.
    n_picks : float
        How many are picked from each half of the rows.
    threshold : float
        The share of halves in which a column must be picked; above one half.

    Examples
    --------
    >>> false_selection_bound(1000, 20, 0.9)
    0.5
    """
    check_count("n_columns", n_columns)
    _check_threshold(threshold)
    return n_picks**2 / ((2 * threshold - 1) * n_columns)


@dataclass(frozen=True)
class Resampling:
    """How many halves are drawn, and the share of them that must agree."""

    threshold: float
    n_halves: int
    n_picks: int | None = None

    def __post_init__(self) -> None:
        _check_threshold(self.threshold)
        check_count("n_resamples", self.n_halves, least=2)
        check_count("n_picks", self.n_picks, optional=True)

    def picks(self, n_columns: int) -> int:
        """Picks from each half; by default the most that allow one false selection on average."""
        if self.n_picks is not None:
            return min(self.n_picks, n_columns)
        return max(1, int(sqrt((2 * self.threshold - 1) * n_columns) + 1e-9))

    def frequencies(
        self, pick: Callable[[Sample, int], Ints], sample: Sample, n_choices: int, seed: int
    ) -> Floats:
        """The share of halves from which ``pick(half, seed)`` takes each choice."""
        picks = [
            pick(sample.take_rows(rows), seed + number)
            for number, rows in enumerate(self._halves(sample, seed))
        ]
        return np.bincount(np.concatenate(picks), minlength=n_choices) / len(picks)

    def _halves(self, sample: Sample, seed: int) -> Iterator[Ints]:
        """Complementary pairs that balance the classes and keep groups whole."""
        classes, rows = sample.response.strata, Rows(sample.groups)
        for pair_seed in np.random.SeedSequence(seed).generate_state(ceil(self.n_halves / 2)):
            yield from draw_folds(
                sample.n_rows, 2, classes=classes, rows=rows, seed=pair_seed
            ).tests


def _check_threshold(threshold: float) -> None:
    if not isinstance(threshold, Real) or not 0.5 < threshold <= 1:
        raise InputError(f"threshold is {threshold!r}. Use a share above 0.5, up to 1.")
