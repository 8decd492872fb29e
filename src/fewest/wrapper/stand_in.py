"""A fast guess at which columns a model would gain from, or could do without.

A column is tried on what the model leaves unexplained in three ways: as a line, as a step
function, and in a product with each chosen column. The most surprising of these counts, as the
negative logarithm of its p-value, so that the ways are comparable however flexible they are.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from fewest.core.arrays import Bools, Floats, Ints, Matrix, dense

_BINS, _MOST_LEVELS = 8, 32
_MOST_PARTNERS = 20
_BLOCK_CELLS = 2**21
_LINE_FIRST = 1.0
"""What the two flexible ways must be more surprising by."""


@dataclass(frozen=True)
class StandIn:
    """``X`` has NaN where missing, and codes where ``is_category``. ``weights`` average one."""

    X: Matrix
    is_category: Bools
    responses: Floats
    weights: Floats

    def promise(self, chosen: Ints, outputs: Floats, candidates: Ints) -> Floats:
        """For each candidate: how plainly it adds to the model with these held-out outputs."""
        lines = self._lines(chosen)
        known = self._basis(np.column_stack([lines, outputs]))
        return self._surprises(candidates, known, lines[:, :_MOST_PARTNERS])

    def need(self, chosen: Ints) -> Floats:
        """For each chosen column: how plainly it adds to the others."""
        lines = self._lines(chosen)
        known, design = self._basis(lines), lines * self._roots
        inverse = linalg.inv(design.T @ design + 1e-6 * len(design) * np.eye(len(chosen)))
        targets = self._unexplained(self._basis(lines[:, :0]))
        noise = np.square(targets - known @ (known.T @ targets)).sum() / targets.size + 1e-12
        rises = np.square(inverse @ (design.T @ targets)).sum(axis=1) / np.diag(inverse) / noise
        partners = lines[:, np.argsort(-rises, kind="stable")[:_MOST_PARTNERS]]
        curved = self._surprises(chosen, known, partners)
        return np.maximum(_surprise(rises, targets.shape[1]), curved)

    @property
    def _roots(self) -> Floats:
        return np.sqrt(self.weights)[:, None]

    def _surprises(self, columns: Ints, known: Floats, partners: Floats) -> Floats:
        residuals = self._unexplained(known)
        n_blocks = 1 + len(columns) * len(residuals) // _BLOCK_CELLS
        blocks = np.array_split(columns, min(n_blocks, len(columns)))
        return np.concatenate([self._block(block, residuals, known, partners) for block in blocks])

    def _block(self, columns: Ints, residuals: Floats, known: Floats, partners: Floats) -> Floats:
        lines, width = self._lines(columns) * self._roots, residuals.shape[1]
        new = lines - known @ (known.T @ lines)
        sizes = np.square(new).sum(axis=0) + 1e-9 * len(new)
        best = _surprise(np.square(new.T @ residuals).sum(axis=1) / sizes, width)
        best = np.maximum(best, self._as_steps(columns, residuals) - _LINE_FIRST)
        squares = np.square(lines).T
        for partner in partners.T:
            fits = np.square(lines.T @ (residuals * partner[:, None])).sum(axis=1)
            product = _surprise(fits / (squares @ np.square(partner) + 1e-9), width)
            best = np.maximum(best, product - _LINE_FIRST - np.log(partners.shape[1]))
        return best

    def _as_steps(self, columns: Ints, residuals: Floats) -> Floats:
        values = dense(self.X[:, columns]).astype(np.float64)
        edges = np.sort(values, axis=0)[len(values) * np.arange(1, _BINS) // _BINS]
        bins = sum((values > edge).astype(np.float64) for edge in edges)
        bins = np.where(self.is_category[columns], np.minimum(values, _MOST_LEVELS - 2), bins)
        bins = np.where(np.isfinite(values), bins, _MOST_LEVELS - 1).astype(np.intp)
        cells = (bins + _MOST_LEVELS * np.arange(len(columns))).ravel()

        def totals(amounts: Floats) -> Floats:
            each = np.repeat(amounts, len(columns))
            found = np.bincount(cells, each, _MOST_LEVELS * len(columns)).astype(np.float64)
            return found.reshape(len(columns), -1)

        counts = totals(self.weights)
        sums = sum(np.square(totals(output)) for output in (residuals * self._roots).T)
        fits = (sums / np.where(counts > 0, counts, 1)).sum(axis=1)
        return _surprise(fits, np.maximum((counts > 0).sum(axis=1) - 1, 1) * residuals.shape[1])

    def _lines(self, columns: Ints) -> Floats:
        """Standardised, with missing values at the mean, and outliers drawn in."""
        values = np.ma.masked_invalid(dense(self.X[:, columns]).astype(np.float64))
        centred = (values - values.mean(axis=0)).filled(0)
        spreads = centred.std(axis=0)
        return np.clip(centred / np.where(spreads > 0, spreads, 1), -5, 5)

    def _basis(self, columns: Floats) -> Floats:
        return linalg.orth(np.column_stack([np.ones(len(columns)), columns]) * self._roots, 1e-8)

    def _unexplained(self, known: Floats) -> Floats:
        """What ``known`` leaves of the responses, as uncorrelated columns of unit variance."""
        targets = self.responses * self._roots
        return linalg.orth(targets - known @ (known.T @ targets), 1e-6) * np.sqrt(len(targets))


def _surprise(statistic: Floats, freedom: Ints | int) -> Floats:
    """About minus the logarithm of a chi-squared p-value (Wilson and Hilferty)."""
    share = 2 / (9 * np.maximum(freedom, 1))
    normal = (np.cbrt(statistic / np.maximum(freedom, 1)) - 1 + share) / np.sqrt(share)
    return -special.log_ndtr(-normal)
