"""The effects of fine bins, fitted together under a prior that keeps them smooth.

Bins that are cut where the rows happen to differ carry that noise into a card. So each column first
gets a smooth effect over many bins, and a card's few bins are merged from that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, optimize, special

from fewest.core.arrays import Bools, Floats, Ints
from fewest.models.base import Training
from fewest.models.binning import MISSING
from fewest.models.monotone import Direction
from fewest.targets import Proportional

# Prior variances in log odds, at a penalty of one.
_TREND = 0.3
"""Of the slope along a column's normal scores."""
_BENDS = 0.1
"""Of the departure from that line, over one unit of normal score."""
_LEVEL = 0.25
"""Of the effect of a level, or of missing values."""
_MOST_STEPS = 25
_LONGEST_STEP = 2.5
"""In log odds or log rates. Where a class is rare, a whole Newton step overshoots."""
_CLOSE_ENOUGH = 1e-2
"""A gain in log likelihood, after which Newton's method stops."""


def normal_scores(rows: Floats) -> Floats:
    """Those of the middles of ordered bins, which hold so many ``rows`` along the last axis."""
    before = np.cumsum(rows, axis=-1) - rows / 2
    return special.ndtri((before + 0.5) / (rows.sum(axis=-1, keepdims=True) + 1))


@dataclass(frozen=True)
class Term:
    """One column's effects are ``basis @ coefficients``."""

    basis: Floats
    precision: Floats
    n_rising: int
    """So many of the first coefficients are steps that may not be negative."""

    @classmethod
    def of(cls, rows: Floats, direction: int) -> Self:
        """``rows`` are those of each bin."""
        if direction == Direction.UNORDERED:
            each_bin = np.eye(len(rows))
            return cls(each_bin - rows / rows.sum(), each_bin / _LEVEL, 0)
        known, n_steps = rows[1:], len(rows) - 2
        stairs = np.tri(n_steps + 1, n_steps, -1) * (direction or 1)
        basis = _diagonal([np.eye(1), stairs - known @ stairs / max(known.sum(), 1)])
        widths = np.maximum(np.diff(normal_scores(known)), 1e-3)
        covariance = _BENDS * np.diag(widths) + _TREND * np.outer(widths, widths)
        precision = _diagonal([np.linalg.inv(covariance), np.eye(1) / _LEVEL])
        return cls(np.roll(basis, -1, axis=1), precision, n_steps if direction else 0)


def least_with_signs(hessian: Floats, pull: Floats, rising: Bools) -> Floats:
    """The least of ``x @ hessian @ x / 2 - pull @ x``, where ``x[rising]`` is not negative."""
    order, n_free = np.argsort(rising, kind="stable"), len(pull) - np.count_nonzero(rising)
    root = linalg.cholesky(hessian[np.ix_(order, order)], check_finite=False)
    aim = linalg.solve_triangular(root, pull[order], trans="T", check_finite=False)
    free, bound = slice(n_free), slice(n_free, None)
    found = np.zeros(len(pull))
    if n_free < len(pull):
        found[bound] = optimize.nnls(root[bound, bound], aim[bound], maxiter=30 * len(pull))[0]
    rest = aim[free] - root[free, bound] @ found[bound]
    found[free] = linalg.solve_triangular(root[free, free], rest, check_finite=False)
    return found[np.argsort(order)]


class Additive:
    """A binned design and its target, to any of whose columns a sum of effects can be fitted."""

    def __init__(self, training: Training) -> None:
        from fewest.models.card_kernels import bin_sums

        self.bins = np.ascontiguousarray(training.X.T, dtype=np.uint8)
        self.widths = self.bins.max(axis=1, initial=1).astype(np.intp) + 1
        response, weights, given = training.response, training.weights, training.rows.weights
        if training.n_classes:  # Balancing is left to the threshold, since it only adds noise here.
            weights = np.ones(len(weights)) if given is None else given / given.mean()
        self._derivatives, self._everyone = response.derivatives(weights), np.arange(len(weights))
        self.is_number, self.level = response.task == "regression", float(response.link(weights)[0])
        self._dispersion, self.stiffness = 1.0, 4.0 if self.is_number else 1.0
        """What penalties are multiplied by, so that one list suits every kind of target."""
        if isinstance(response, Proportional):
            self._dispersion = max(response.dispersion(weights), 1)
            self.stiffness = 2 * self._dispersion
        self.start = np.full(len(weights), self.level)
        channels = np.column_stack([np.ones(len(weights)), self.derivatives(self.start)])
        sums = bin_sums(self.bins, channels, self.widths.max(initial=2))
        self.rows, self.scores = sums[:, :, 0].copy(), normal_scores(sums[:, 1:, 0])
        wanted = Direction.ONE_WAY if training.directions is None else training.directions
        self.is_open = np.full(len(self.bins), wanted == Direction.ONE_WAY)
        trends = np.vecdot(self.centred_scores(sums[:, 1:, 2]), sums[:, 1:, 1])
        self.directions = np.where(self.is_open, np.where(trends < 0, -1, 1), wanted)
        """Where the direction is open, that of the column alone."""
        self.price_of_turning = max(9.0, len(weights) / 100)
        """The chi-squared that it takes for points to run against their bins' own rates."""
        self._terms: dict[tuple[int, int], Term] = {}

    def centred_scores(self, curvatures: Floats) -> Floats:
        means = np.vecdot(self.scores, curvatures) / (curvatures.sum(axis=1) + 1e-300)
        return self.scores - means[:, None]

    def derivatives(self, outputs: Floats) -> Floats:
        """Each row's pull and curvature."""
        return self._derivatives(outputs[:, None], self._everyone)

    def dispersion(self, stats: Floats) -> float:
        """What a gain is divided by to be a chi-squared, given the `derivatives`."""
        if not self.is_number:
            return self._dispersion
        return float(np.mean(stats[:, 0] ** 2 / (stats[:, 1] + 1e-300))) or 1.0

    def term(self, column: int, direction: int) -> Term:
        if (column, direction) not in self._terms:
            rows = self.rows[column, : self.widths[column]]
            self._terms[column, direction] = Term.of(rows, direction)
        return self._terms[column, direction]

    def parts(self, columns: Ints, effects: Floats) -> Floats:
        """``(columns, rows)``: the effects of the rows' bins."""
        return np.take_along_axis(effects, self.bins[columns], axis=1)

    def fit(self, columns: Ints, penalty: float, start: Floats) -> tuple[Floats, Floats]:
        """The effects ``(columns, bins)`` and each row's output, from outputs near to those."""
        directions = self.directions[columns]
        effects, outputs = self.fit_in_directions(columns, directions, penalty, start)
        if (turns := self._turns(columns, effects, outputs)).any():
            directions = np.where(turns, -directions, directions)
            return self.fit_in_directions(columns, directions, penalty, outputs)
        return effects, outputs

    def fit_in_directions(
        self, columns: Ints, directions: Ints, penalty: float, start: Floats
    ) -> tuple[Floats, Floats]:
        from fewest.models.card_kernels import bin_sums, pair_sums

        terms = list(map(self.term, columns.tolist(), directions.tolist()))
        bins, widths = self.bins[columns], self.widths[columns]
        used = np.arange(self.rows.shape[1]) < widths[:, None]
        basis = _diagonal([term.basis for term in terms])
        # Every row is in one bin of the first column, so those bins can carry the intercept.
        basis = np.column_stack([np.arange(len(basis)) < widths[0], basis])
        precision = _diagonal([np.full((1, 1), 1e-8), *(term.precision for term in terms)])
        precision *= penalty * self.stiffness
        signs = (np.arange(len(term.precision)) < term.n_rising for term in terms)
        rising, starts = np.concatenate([[False], *signs]), np.append(0, np.cumsum(widths))
        effects, shifts = np.zeros(used.shape), start - self.level
        for _ in range(1 if self.is_number else _MOST_STEPS):
            pulls, curvatures = np.ascontiguousarray(self.derivatives(self.level + shifts).T)
            hessian = basis.T @ pair_sums(bins, starts, curvatures) @ basis + precision
            aims = bin_sums(bins, (pulls + curvatures * shifts)[:, None], used.shape[1])
            effects[used] = basis @ least_with_signs(hessian, aims[used, 0] @ basis, rising)
            reached = self.parts(columns, effects).sum(axis=0)
            step = reached - shifts
            if curvatures @ step**2 < _CLOSE_ENOUGH * self._dispersion:
                break
            shifts = shifts + step / max(np.abs(step).max() / _LONGEST_STEP, 1)
        return effects, self.level + reached

    def _turns(self, columns: Ints, effects: Floats, outputs: Floats) -> Bools:
        """Which columns clearly run the other way beside the rest, as the terms of a ratio do.

        It is judged by the slope of each in a fit of straight lines through the normal scores.
        """
        is_open, stats = self.is_open[columns], self.derivatives(outputs)
        (pulls, curvatures), spread = stats.T, np.sqrt(self.dispersion(stats))
        lines, of_missing = effects / spread, np.zeros_like(effects)
        lines[is_open] = np.pad(self.scores[columns[is_open]], [(0, 0), (1, 0)])
        of_missing[is_open, MISSING] = effects[is_open, MISSING]
        design = np.vstack([self.parts(columns, lines), np.ones(len(pulls))])
        shifts = outputs - self.level - self.parts(columns, of_missing).sum(axis=0)
        information = (design * curvatures) @ design.T + self.stiffness * np.eye(len(design))
        inverse = np.linalg.inv(information)
        slopes = inverse @ (design @ (pulls + curvatures * shifts))
        statistics = (slopes / np.sqrt(np.diag(inverse)) / spread)[:-1]
        return is_open & (statistics * self.directions[columns] < -np.sqrt(self.price_of_turning))


def _diagonal(blocks: Sequence[Floats]) -> Floats:
    """SciPy's ``block_diag``, whose checks cost more than a small fit."""
    whole = np.zeros(np.sum([block.shape for block in blocks], axis=0))
    top = left = 0
    for block in blocks:
        whole[top : top + block.shape[0], left : left + block.shape[1]] = block
        top, left = top + block.shape[0], left + block.shape[1]
    return whole
