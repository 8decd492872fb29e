"""A criterion that sees curves, interactions and many classes: Gaussian kernel ridge on landmarks.

With ``K`` the kernel between rows and landmarks and ``Z`` that among landmarks, a fit minimises
``|Y - K a|^2 + penalty * a' Z a``. Its derivative in the weight of any column, in the subset or
not, is two matrix products, so the moves that are worth a fit are known beforehand.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from fewest.core.arrays import Array, Floats, Ints, Matrix, dense
from fewest.core.batches import Additions, Batch, Removals
from fewest.core.folds import Folds
from fewest.core.units import Subset, Units
from fewest.data import Dataset
from fewest.wrapper.evaluator import Evaluator

_ROWS, _LANDMARKS = 1000, 100
_GAMMA = 2.0
"""Relative to the mean squared distance between rows."""
_PENALTY = 0.3


@dataclass(frozen=True)
class _KernelFit:
    kernel: Array
    """``(rows, landmarks)``, with each row multiplied by the root of its weight."""
    penalty: Floats
    duals: Array
    loss: float


class KernelEvaluator(Evaluator):
    """The loss is the share of the responses' variance that is left on held-out rows.

    Each row is left out in turn, unless there are ``folds``. Of more than 1,000 rows a
    sample is used. Of a batch of moves, only the ``shortlist`` with the best derivatives is fitted,
    and the others are abandoned.
    """

    engine = "kernel"

    def __init__(
        self,
        X: Matrix,
        data: Dataset,
        weights: Floats,
        units: Units,
        folds: Folds | None = None,
        shortlist: int | None = None,
        seed: int = 0,
    ) -> None:
        self.failures, self._units, self._shortlist = [], units, shortlist
        taken = np.random.default_rng(seed).permutation(np.flatnonzero(weights))[:_ROWS]
        weights, responses = weights[taken] / weights[taken].mean(), data.response.responses[taken]
        self._roots = np.sqrt(weights, dtype=np.float32)[:, None]
        residuals = (responses - weights @ responses / len(taken)) * self._roots
        self._responses = (residuals / (np.linalg.norm(residuals) or 1)).astype(np.float32)
        X = dense(X[taken])
        self._X = np.asfortranarray(X - X.mean(axis=0), dtype=np.float32)
        self._squares = self._X * self._X
        self._variances = self._squares.mean(axis=0)
        splits = [[np.flatnonzero(np.isin(taken, part)) for part in split] for split in folds or ()]
        self._splits = [split for split in splits if all(map(len, split))]
        self._known: dict[Subset, float] = {(): 1.0}

    def evaluate(self, batch: Batch) -> Floats:
        losses = np.full((len(batch), 1), np.inf)
        for position in self._worth_fitting(batch).tolist():
            if (subset := batch.subset(position)) not in self._known:
                self._known[subset] = self._fit(subset).loss
            losses[position] = self._known[subset]
        return losses

    def slopes(self, subset: Subset) -> Floats:
        """For each unit, how the training objective changes as its weight in the distance grows."""
        if subset:
            fit, count = self._fit(subset, is_scored=False), min(_LANDMARKS, len(self._X))
            pull = 2 * fit.kernel * ((self._responses - fit.kernel @ fit.duals) @ fit.duals.T)
            pull[:count] -= fit.penalty * (fit.duals @ fit.duals.T)
            cross = np.einsum("ij,ij->j", pull.T @ self._X, self._X[:count])
            slopes = (
                pull.sum(axis=1) @ self._squares
                + pull.sum(axis=0) @ self._squares[:count]
                - 2 * cross
            )
        else:
            slopes = -np.square(self._X.T @ (self._responses * self._roots)).sum(axis=1)
        return np.add.reduceat(slopes[self._units.members], self._units.starts[:-1])

    def _worth_fitting(self, batch: Batch) -> Ints:
        count = self._shortlist
        if count is None or len(batch) <= count + 1 or not isinstance(batch, Additions | Removals):
            return np.arange(len(batch))
        slopes = self.slopes(batch.base)[batch.candidates]
        return np.argsort(slopes if isinstance(batch, Additions) else -slopes, kind="stable")[
            :count
        ]

    def _fit(self, subset: Subset, is_scored: bool = True) -> _KernelFit:
        columns = self._units.columns(subset)
        X, count = self._X[:, columns], min(_LANDMARKS, len(self._X))
        gamma = np.float32(_GAMMA / (2 * self._variances[columns].sum() + 1e-9))
        lengths = gamma * self._squares[:, columns].sum(axis=1)
        kernel = X @ (2 * gamma * X[:count].T)
        kernel -= lengths[:, None]
        kernel -= lengths[:count]
        np.exp(np.maximum(kernel, -30, out=kernel), out=kernel)  # Smaller values would be denormal.
        penalty = _PENALTY * kernel[:count].astype(np.float64)
        kernel *= self._roots
        factor, duals = _solve(kernel, self._responses, penalty)
        loss = self._held_out_loss(kernel, penalty, factor, duals) if is_scored else np.nan
        return _KernelFit(kernel, penalty, duals, loss)

    def _held_out_loss(self, kernel: Array, penalty: Floats, factor: Floats, duals: Array) -> float:
        responses = self._responses
        if not self._splits:
            whitened = blas.strmm(1, lapack.strtri(factor, lower=1)[0], kernel.T, lower=1)
            leverages = np.einsum("ij,ij->j", whitened, whitened)
            return float(np.square((responses - kernel @ duals) / (1 - leverages[:, None])).sum())
        misses = [
            responses[test] - kernel[test] @ _solve(kernel[train], responses[train], penalty)[1]
            for train, test in self._splits
        ]
        return float(np.square(np.vstack(misses)).mean() * responses.size)


def _solve(kernel: Array, responses: Array, penalty: Floats) -> tuple[Floats, Array]:
    """The Cholesky factor of the normal equations, and their solution."""
    gram = kernel.T @ kernel + penalty
    gram.flat[:: len(gram) + 1] += 1e-4 * gram.trace() / len(gram)
    factor, duals, _ = lapack.dposv(gram, kernel.T @ responses, lower=1)
    return factor, duals.astype(np.float32)
