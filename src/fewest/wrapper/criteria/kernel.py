"""A criterion that sees curves, interactions and many classes: Gaussian kernel ridge on landmarks.

With ``K`` the kernel between rows and landmarks and ``Z`` that among landmarks, a fit minimises
``|Y - K a|^2 + penalty * a' Z a``.
"""

import numpy as np
from scipy.linalg import blas, lapack

from fewest.core.arrays import Array, Floats, Matrix, dense
from fewest.core.batches import Batch
from fewest.core.folds import Folds
from fewest.core.units import Subset, Units
from fewest.data import Dataset
from fewest.wrapper.evaluator import Evaluator

_ROWS, _LANDMARKS = 1000, 100
_GAMMA = 2.0
"""Relative to the mean squared distance between rows."""
_PENALTY = 0.3


class KernelEvaluator(Evaluator):
    """The loss is the share of the responses' variance that is left on held-out rows.

    Each row is left out in turn, unless there are ``folds``. Over 1,000 rows are sampled.
    """

    engine = "kernel"

    def __init__(
        self,
        X: Matrix,
        data: Dataset,
        weights: Floats,
        units: Units,
        folds: Folds | None = None,
        seed: int = 0,
    ) -> None:
        self.failures, self._units = [], units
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
        subsets = [batch.subset(position) for position in range(len(batch))]
        self._known |= {
            subset: self._loss(subset) for subset in subsets if subset not in self._known
        }
        return np.array([self._known[subset] for subset in subsets]).reshape(-1, 1)

    def _loss(self, subset: Subset) -> float:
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
        return self._held_out_loss(kernel, penalty, factor, duals)

    def _held_out_loss(self, kernel: Array, penalty: Floats, factor: Floats, duals: Array) -> float:
        responses = self._responses
        if not self._splits:
            whitened = blas.strmm(1, lapack.strtri(factor, lower=1)[0], kernel.T, lower=1)
            leverages = np.einsum("ij,ij->j", whitened, whitened)
            return float(np.square((responses - kernel @ duals) / (1 - leverages[:, None])).sum())
        residuals = [
            responses[test] - kernel[test] @ _solve(kernel[train], responses[train], penalty)[1]
            for train, test in self._splits
        ]
        return float(np.square(np.vstack(residuals)).mean() * responses.size)


def _solve(kernel: Array, responses: Array, penalty: Floats) -> tuple[Floats, Array]:
    """The Cholesky factor of the normal equations, and their solution."""
    gram = kernel.T @ kernel + penalty
    gram.flat[:: len(gram) + 1] += 1e-4 * gram.trace() / len(gram)
    factor, duals, _ = lapack.dposv(gram, kernel.T @ responses, lower=1)
    return factor, duals.astype(np.float32)
