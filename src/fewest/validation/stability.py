"""The population stability index: how far a score's or a column's distribution has moved.

It is the sum over bins of (now - before) * log(now / before), where both are shares of the rows.
A number's bins are its tenths in training, and a category's are its commonest levels and the
rest. Missing values have a bin of their own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from fewest.core.arrays import Bools, Floats, Ints, Matrix, dense
from fewest.core.rows import effective_count

_TENTHS = np.arange(1, 10) / 10
_MOST_MARKS = 24
_PRECISION = 2.0**32
"""Scores that differ only by the rounding of their sums are one value."""
_BLOCK_CELLS = 2**22
SOME_SHIFT, LARGE_SHIFT = 0.1, 0.25
"""The usual bars of credit scoring."""
_RISK = 0.001


@dataclass(frozen=True)
class Shift:
    psi: float
    is_beyond_chance: bool
    """Few rows give a large index even where nothing has moved."""

    @property
    def verdict(self) -> str:
        if self.psi < SOME_SHIFT:
            return "stable"
        if not self.is_beyond_chance:
            return "too few rows to tell"
        return "some shift" if self.psi < LARGE_SHIFT else "large shift"


@dataclass(frozen=True)
class Histograms:
    """One for each of some columns."""

    marks: Floats
    """``(columns, marks)``: rising edges, or the codes of levels. Spare places are infinite."""
    are_levels: Bools
    shares: Floats
    """``(columns, marks + 2)``: a bin for each mark, one for the rest, one for missing values."""
    n_rows: float

    @classmethod
    def of(cls, columns: Floats, are_levels: Bools, weights: Floats) -> Self:
        found = [
            _marks(values, weights, is_level)
            for values, is_level in zip(columns.T, are_levels, strict=True)
        ]
        marks = np.full((len(found), max(map(len, found), default=0)), np.inf)
        for row, own in zip(marks, found, strict=True):
            row[: len(own)] = own
        return cls(
            marks,
            are_levels,
            _shares(columns, marks, are_levels, weights),
            effective_count(weights),
        )

    def shifts(self, X: Matrix, weights: Floats) -> list[Shift]:
        n_rows, found = effective_count(weights), []
        step = max(_BLOCK_CELLS // X.shape[0], 1)
        for start in range(0, X.shape[1], step):
            part = slice(start, start + step)
            shares = _shares(dense(X[:, part]), self.marks[part], self.are_levels[part], weights)
            for before, now in zip(self.shares[part], shares, strict=True):
                found.append(_shift(before, self.n_rows, now, n_rows))
        return found


def _marks(values: Floats, weights: Floats, is_level: bool) -> Floats:
    known = ~np.isnan(values) & (weights > 0)
    digits, exponents = np.frexp(values[known].astype(np.float64))
    rounded = np.ldexp(np.round(digits * _PRECISION) / _PRECISION, exponents)
    distinct, codes = np.unique(rounded, return_inverse=True)
    totals = np.bincount(codes, weights[known])
    if is_level:
        return np.sort(distinct[np.argsort(-totals, kind="stable")[:_MOST_MARKS]])
    last = np.arange(len(distinct) - 1)
    if len(last) > len(_TENTHS):
        reached = totals.cumsum().searchsorted(_TENTHS * totals.sum() * (1 - 1e-12))
        last = np.unique(np.minimum(reached, last[-1]))
    return (distinct[last] + distinct[last + 1]) / 2  # Between values, clear of their rounding.


def _shares(
    columns: Floats, marks: Floats, are_levels: Sequence[bool] | Bools, weights: Floats
) -> Floats:
    shares = np.zeros((len(marks), marks.shape[1] + 2))
    for row, values, own, is_level in zip(shares, columns.T, marks, are_levels, strict=True):
        bins: Ints = own.searchsorted(values)
        if is_level:
            bins[~np.isin(values, own)] = len(own)
        bins[np.isnan(values)] = len(own) + 1
        row[:] = np.bincount(bins, weights, len(row)) / weights.sum()
    return shares


def _shift(before: Floats, n_before: float, now: Floats, n_now: float) -> Shift:
    """A bin that is empty on one side counts for half a row there, or less if the other has."""
    used = (before > 0) | (now > 0)
    before, now = before[used], now[used]
    before = np.where(before > 0, before, np.minimum(0.5 / n_before, now))
    now = np.where(now > 0, now, np.minimum(0.5 / n_now, before))
    psi = float((now - before) @ np.log(now / before))
    chance = special.chdtri(max(len(now) - 1, 1), _RISK) * (1 / n_before + 1 / n_now)
    return Shift(psi, bool(psi > chance))
