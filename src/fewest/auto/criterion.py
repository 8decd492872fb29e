"""What a path is sought by: how well a quick model of some columns follows the mixed target.

The model is ridge, and where the reference found curves also a Gaussian kernel on landmarks. With
``K`` the kernel and ``Z`` its rows at the landmarks, it minimises ``|Y - K a - X b|^2 + a' Z a * c
+ |b|^2 * d``. What any other column would add is known to first order from two matrix products, so
only a few are ever fitted.
"""

import math
from collections.abc import Sequence

import numpy as np

from fewest.auto.pool import Pool
from fewest.auto.reference import ReferenceFit
from fewest.auto.smoother import Smoother, gaussian_kernel, kernel_penalty
from fewest.core.arrays import Array, Floats, Ints

_GAMMA, _KERNEL_PENALTY = 2.0, 0.3
_EMPHASIS = 0.2
"""Distances weigh each column by this power of its importance."""


class PathCriterion:
    """Subsets are lists of positions in the pool. ``penalty`` is the linear terms', for a row."""

    def __init__(
        self, pool: Pool, reference: ReferenceFit, landmarks: int, penalty: float, n_kept: int = 0
    ) -> None:
        self.pool, self.is_curved = pool, reference.importances is not None
        self.pairs: list[list[int]] = reference.pairs.tolist()
        self._responses = (reference.mixed(pool.responses) * pool.roots).astype(np.float32)
        self._linear = pool.X * pool.roots
        self._lengths = np.einsum("ij,ij->j", self._linear, self._linear)
        self._penalty = len(pool.X) * penalty
        # What a few kept columns explain must be taken out whole, or their echoes would be chosen.
        first = pool.pieces.starts[n_kept]
        self._penalties = np.full(pool.X.shape[1], self._penalty)
        if first < len(pool.X) / 4:
            self._penalties[:first] = min(self._penalty, 1e-4 * len(pool.X))
        self._known: dict[frozenset[int], Array] = {}
        self._losses: dict[frozenset[int], float] = {}
        self._promises: dict[frozenset[int], list[Floats]] = {}
        if reference.importances is not None:
            factors = (reference.importances + 0.01) ** _EMPHASIS
            self._X = pool.X * np.repeat(factors, pool.pieces.widths).astype(np.float32)
            self._squares, self._landmarks = self._X * self._X, pool.landmarks(landmarks)

    def row_losses(self, subset: Sequence[int]) -> Array:
        """Each row's squared held-out residual."""
        if (key := frozenset(subset)) not in self._known:
            self._note(key, self._fit(subset)[0])
        return self._known[key]

    def _note(self, key: frozenset[int], fit: Smoother) -> None:
        residuals = fit.held_out(self.pool.blocks)
        self._known[key] = np.einsum("ij,ij->i", residuals, residuals)

    def loss(self, subset: Sequence[int]) -> float:
        if (key := frozenset(subset)) not in self._losses:
            loss = float(self.row_losses(subset).mean())
            self._losses[key] = math.inf if math.isnan(loss) else loss
        return self._losses[key]

    def promise(self, subset: Sequence[int]) -> list[Floats]:
        """For every unit, what it would add as a line, and then perhaps as part of the kernel."""
        if (key := frozenset(subset)) not in self._promises:
            self._promises[key] = self._promise(subset)
        return self._promises[key]

    def _promise(self, subset: Sequence[int]) -> list[Floats]:
        fit, kernel = self._fit(subset)
        if frozenset(subset) not in self._known:
            self._note(frozenset(subset), fit)
        explained = fit.basis @ self._linear
        left = np.maximum(self._lengths - np.einsum("ij,ij->j", explained, explained), 0)
        gains = np.square(self._linear.T @ fit.residuals).sum(axis=1) / (left + self._penalty)
        # A category with many levels gains something from each by luck alone.
        luck = np.vdot(fit.residuals, fit.residuals) / len(fit.residuals) / 2
        linear = self.pool.by_unit(gains) - luck * (self.pool.pieces.widths - 1)
        if not self.is_curved:
            return [linear]
        return [linear, self.pool.by_unit(self._pull(fit, kernel))]

    def _pull(self, fit: Smoother, kernel: Array | None) -> Array:
        """How fast the training objective falls as each column's weight in the distance grows."""
        if kernel is None:
            bends = self._squares * self.pool.roots
            return np.square(bends.T @ fit.residuals).sum(axis=1) / (
                self._squares.var(axis=0) + 1e-6
            )
        there, duals = self._landmarks, fit.coefficients[: len(self._landmarks)]
        pull = 2 * kernel * ((fit.residuals * self.pool.roots) @ duals.T)
        pull[there] -= _KERNEL_PENALTY * kernel[there] * (duals @ duals.T)
        cross = np.einsum("ij,ij->j", pull.T @ self._X, self._X[there])
        return (
            2 * cross - pull.sum(axis=1) @ self._squares - pull.sum(axis=0) @ self._squares[there]
        )

    def _fit(self, subset: Sequence[int]) -> tuple[Smoother, Array | None]:
        columns: Ints = self.pool.pieces.columns(subset)
        count = len(self._landmarks) if self.is_curved and len(columns) else 0
        width, kernel = count + len(columns) + 1, None
        terms, penalty = np.empty((len(self._linear), width), np.float32), np.zeros((width, width))
        terms[:, count:-1], terms[:, -1:] = self._linear[:, columns], self.pool.roots
        penalty.flat[count * (width + 1) :: width + 1] = np.append(self._penalties[columns], 1e-4)
        if count:
            kernel = gaussian_kernel(self._X[:, columns], self._landmarks, _GAMMA)
            np.multiply(kernel, self.pool.roots, out=terms[:, :count])
            penalty[:count, :count] = kernel_penalty(kernel, self._landmarks, _KERNEL_PENALTY)
        return Smoother.of(terms, penalty, self._responses), kernel
