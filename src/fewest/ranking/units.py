"""Orders under a user's constraints: kept and dropped columns, bundles, and a budget."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.constraints import Constraints
from fewest.ranking.order import DEFAULT_STEPS, Ranking
from fewest.ranking.rankers import Ranker, rank_columns
from fewest.ranking.sample import Sample


@dataclass(frozen=True)
class UnitRanker:
    """Ranks the units of a constraints. A bundle takes the place of its best column.

    Its samples and rankings hold only ``columns``, so a dropped column affects no score.
    """

    ranker: Ranker
    constraints: Constraints
    size: int | None = None
    """How many units are wanted at most, if that is known."""

    @cached_property
    def columns(self) -> Ints:
        return np.sort(self.constraints.units.members)

    @cached_property
    def owners(self) -> Ints:
        """The unit of each of ``columns``."""
        units = self.constraints.units
        return units.owners[np.argsort(units.members)]

    @property
    def limit(self) -> int | None:
        if self.size is None:
            return None
        widest = int(np.sort(self.constraints.units.widths)[::-1][: self.size].sum())
        return widest if self.constraints.space.budget is None else max(widest, DEFAULT_STEPS)

    def narrow(self, sample: Sample) -> Sample:
        return (
            sample if len(self.columns) == sample.n_columns else sample.take_columns(self.columns)
        )

    def rank(self, sample: Sample, seed: int) -> Ranking:
        given = np.flatnonzero(np.isin(self.owners, self.constraints.space.kept))
        return rank_columns(self.ranker, sample, limit=self.limit, seed=seed, given=given)

    def units_in(self, order: Ints) -> Ints:
        """Units in the order in which their first columns appear."""
        units = self.owners[order]
        if self.constraints.units.are_single:
            return units
        return units[np.sort(np.unique(units, return_index=True)[1])]

    def unit_p_values(self, p_values: Floats) -> Floats:
        """A bundle's lowest p-value, times the number of columns that had a chance at it."""
        lowest = np.ones(len(self.constraints.units))
        np.minimum.at(lowest, self.owners, p_values)
        return np.minimum(lowest * self.constraints.units.widths, 1.0)

    def by_column(self, values: Floats) -> Floats:
        """Values for ``columns``, laid out over the whole table with NaN for the dropped."""
        spread = np.full(len(self.constraints.column_names), np.nan)
        spread[self.columns] = values
        return spread
