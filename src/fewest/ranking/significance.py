"""Cuts an order by p-values: the statistic's own where they hold, and otherwise from probes."""

from dataclasses import dataclass
from math import ceil
from numbers import Real

import numpy as np

from fewest.core.arrays import Bools, Floats
from fewest.core.checks import check_count
from fewest.core.errors import InputError, Notice, unknown
from fewest.ranking.order import Ranking
from fewest.ranking.probes import probe_p_values
from fewest.ranking.rankers import Ranker, scores_one_by_one
from fewest.ranking.sample import Sample
from fewest.ranking.tails import formula_holds
from fewest.stats.multiple import CORRECTIONS, adjust_p_values
from fewest.targets import Counts

_SPARE = 3
"""Where probes come cheap, this many times as many are drawn as are needed."""


@dataclass(frozen=True)
class PValues:
    """A p-value for each column, and the number of probes behind them: 0 for a formula."""

    p_values: Floats
    n_probes: int = 0
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class Significance:
    """How p-values are found and read together.

    ``n_probes`` is a count, True for enough of them, or None for only where needed.
    """

    correction: str = "bh"
    level: float = 0.05
    n_probes: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.level, Real) or not 0 < self.level < 1:
            raise InputError(f"level is {self.level!r}. Use a number between 0 and 1.")
        if self.n_probes is not True:
            check_count("n_probes", self.n_probes, optional=True)
        if self.correction not in (*CORRECTIONS, "none"):
            raise unknown("correction", self.correction, (*CORRECTIONS, "none"))

    def adjust(self, p_values: Floats) -> Floats:
        return p_values if self.correction == "none" else adjust_p_values(p_values, self.correction)

    def passes(self, adjusted: Floats) -> Bools:
        return adjusted <= self.level * (1 + 1e-12)

    def evidence(
        self, ranker: Ranker, sample: Sample, ranking: Ranking, seed: int, limit: int | None = None
    ) -> PValues:
        notices = []
        if self.n_probes is None and ranking.p_values is not None:
            is_score_test = ranker == "f" or sample.covariates is not None
            if is_score_test and isinstance(sample.response, Counts):
                return PValues(ranking.p_values)  # Its sandwich allows for skew and for groups.
            if sample.groups is not None and len(np.unique(sample.groups)) < sample.n_rows:
                message = "Rows of a group are not independent, so the p-values come from probes."
                notices.append(Notice("probes-for-groups", message))
            elif formula_holds(ranker, sample, 1 / self._needed(sample.n_columns)):
                return PValues(ranking.p_values)
        n_batches = ceil(self._wanted(ranker, sample.n_columns) / sample.n_columns)
        p_values = probe_p_values(ranker, sample, n_batches, limit=limit, seed=seed)
        n_probes = n_batches * sample.n_columns
        return PValues(p_values, n_probes, (*notices, *self._too_few(n_probes, sample.n_columns)))

    def _wanted(self, ranker: Ranker, n_columns: int) -> int:
        if self.n_probes is None or self.n_probes is True:
            return self._needed(n_columns) * (_SPARE if scores_one_by_one(ranker) else 1)
        return self.n_probes

    def _needed(self, n_columns: int) -> int:
        """The fewest probes with which one column alone can pass."""
        tiny = 1e-9 / n_columns
        inflation = self.adjust(np.append(tiny, np.ones(n_columns - 1)))[0] / tiny
        return ceil(round(inflation / self.level, 6))

    def _too_few(self, n_probes: int, n_columns: int) -> list[Notice]:
        needed = self._needed(n_columns)
        if n_probes + 1 >= needed:
            return []
        message = (
            f"With {n_probes:,} probes, no column can pass alone at the level {self.level:g}, "
            f"however strong it is. Use {needed:,} or more."
        )
        return [Notice("few-probes", message)]
