"""How tested rows depend on one another, and so how many independent rows they are worth."""

from dataclasses import dataclass, replace
from math import inf, isqrt
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtrit

from fewest.core.arrays import Bools, Floats, Ints
from fewest.core.errors import InputError
from fewest.core.rows import Rows, effective_count
from fewest.stats.estimate import tail_risk

# A handful of dates gives a rough variance, but Student's t for so few would say nothing at all.
_LEAST_PERIOD_FREEDOM = 5


@dataclass(frozen=True)
class SamplingDesign:
    """Weights and clusters of a list of predictions, in which a row may come up several times."""

    weights: Floats
    groups: Ints | None = None
    periods: Ints | None = None
    """Stretches of consecutive time, long enough to be nearly independent of each other."""
    copies: float = 1.0
    """How often the average row was predicted. Predicting it again does not make it a new row."""
    inflation: float = 1.0
    """The factor on every variance, for what the rows cannot show: shared training data."""
    freedom: float = inf
    """Degrees of freedom of the variance."""

    @classmethod
    def of(cls, rows: Rows, tested: Ints, repeats: Ints | None = None) -> Self:
        """The design of predictions for the rows ``tested``, each made in one of ``repeats``."""
        part, distinct = rows.take(tested), len(np.unique(tested))
        groups = None if part.groups is None else np.unique(part.groups, return_inverse=True)[1]
        periods = None if part.time is None else _periods(part.time, isqrt(distinct))
        freedom = inf if periods is None else max(int(periods.max()), _LEAST_PERIOD_FREEDOM)
        if groups is not None:
            if not groups.any():
                raise InputError(
                    "All tested rows belong to one group, which cannot show how groups differ. "
                    "Give more groups."
                )
            freedom = min(freedom, int(groups.max()))
        return cls(
            np.ones(len(tested)) if part.weights is None else part.weights / part.weights.mean(),
            _apart(groups, repeats),
            _apart(periods, repeats),
            len(tested) / distinct,
            freedom=freedom,
        )

    def among(self, chosen: Bools) -> Self:
        return replace(
            self,
            weights=self.weights[chosen],
            groups=None if self.groups is None else self.groups[chosen],
            periods=None if self.periods is None else self.periods[chosen],
        )

    @property
    def is_simple(self) -> bool:
        """Whether the rows are independent and count equally."""
        return self.groups is None and self.periods is None and np.ptp(self.weights) == 0

    @property
    def n_rows(self) -> float:
        """The number of equally weighted rows that would be as precise (Kish)."""
        return effective_count(self.weights) / self.copies

    @property
    def n_groups(self) -> float:
        """Likewise for groups. Without groups, each row is its own."""
        if self.groups is None:
            return self.n_rows
        return effective_count(np.bincount(self.groups, self.weights)) / self.copies

    def variance(self, influences: Floats) -> float:
        """The largest of the variances by row, by group and by period, before inflation."""
        clusterings = [codes for codes in (self.groups, self.periods) if codes is not None]
        clustered = [self._clustered(codes, influences) for codes in clusterings]
        return max([float(influences @ influences), *clustered]) * self.copies

    def quantile(self, confidence: float) -> float:
        risk = tail_risk(confidence)
        return -float(ndtri(risk) if self.freedom == inf else stdtrit(self.freedom, risk))

    def _clustered(self, codes: Ints, influences: Floats) -> float:
        totals = np.bincount(codes, influences)
        count = effective_count(np.bincount(codes, self.weights)) / self.copies
        return float(totals @ totals) * count / max(count - 1, count / 2)


def _periods(time: Ints, count: int) -> Ints | None:
    """Cut time into about ``count`` stretches with equal numbers of rows, never inside a tie."""
    earlier = np.searchsorted(np.sort(time), time)
    periods = np.unique(earlier * count // len(time), return_inverse=True)[1]
    return periods if periods.any() else None


def _apart(codes: Ints | None, repeats: Ints | None) -> Ints | None:
    """Give a cluster a separate code in each repeat."""
    return codes if codes is None or repeats is None else codes + repeats * (codes.max() + 1)
