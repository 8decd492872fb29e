"""Kernel ridge, and how much its predictions depend on each column."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from fewest.core.arrays import Floats, Matrix, dense
from fewest.core.effort import Effort
from fewest.models.base import (
    MANY_COLUMNS,
    Family,
    Offers,
    Pipeline,
    Setting,
    TableShape,
    Training,
)
from fewest.models.distances import squared_distances
from fewest.models.linear import solve_shifted

Shape = Literal["gaussian", "matern"]

_TITLES = {"gaussian": "Gaussian kernel ridge", "matern": "Matérn kernel ridge"}
_PENALTIES_BY_GAMMA = {
    "gaussian": {0.25: (0.3, 0.03), 1.0: (1.0, 0.1, 0.01), 4.0: (1.0, 0.1)},
    "matern": {0.1: (0.3, 0.03, 0.003), 1.0: (1.0, 0.1, 0.01), 6.0: (0.1,)},
}
_COLUMNS_FOR_ALL = 5
"""With fewer columns than this, a model takes that share of its landmarks."""
_SENSITIVITY_PENALTY = 0.1


class KernelModel(msgspec.Struct, frozen=True, tag="kernel"):
    shape: Shape
    rows: Floats
    gammas: Floats
    duals: Floats
    """``(settings, rows, width)``."""
    level: Floats

    def outputs(self, X: Matrix) -> Floats:
        outputs = np.empty((len(self.gammas), X.shape[0], len(self.level)))
        for block, distances in squared_distances(X, self.rows):
            for gamma in np.unique(self.gammas):
                alike = self.gammas == gamma
                outputs[alike, block] = (
                    _kernel_values(self.shape, gamma, distances) @ self.duals[alike]
                )
        return outputs + self.level


class KernelRidge(Family):
    """Kernel ridge; on over twice as many rows as ``landmarks``, over a sample of them (Nystroem).

    The Gaussian kernel suits smooth targets, and the Matérn kernel (of order 3/2) also follows
    bends. ``gamma`` is relative to the mean squared distance between rows.
    """

    name = "kernel"
    model = KernelModel

    def __init__(self, shape: Shape = "gaussian", landmarks: int = 500) -> None:
        self.shape, self.landmarks, self.title = shape, landmarks, _TITLES[shape]
        self.settings = [
            {"gamma": gamma, "penalty": penalty}
            for gamma, penalties in _PENALTIES_BY_GAMMA[shape].items()
            for penalty in penalties
        ]

    def most_columns(self, n_rows: int) -> int:
        return 10_000 if n_rows <= 300 else 1000 if n_rows <= 700 else 300

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        gaussian, matern = (cls(each, effort.landmarks) for each in ("gaussian", "matern"))
        if shape.wide:
            yield (
                Pipeline("counts" if shape.counts else "clipped", "filter", gaussian, MANY_COLUMNS),
                effort.level >= 1,
            )
        yield Pipeline("clipped", "swaps", matern), shape.has_rows
        if not shape.sparse:
            yield Pipeline("weighted", "slopes", matern, 10), shape.has_rows and effort.level >= 1

    def fit(self, training: Training, settings: Sequence[Setting]) -> KernelModel:
        X, weights = training.X, training.weights
        count = round(self.landmarks * min(X.shape[1] / _COLUMNS_FOR_ALL, 1))
        exact = X.shape[0] <= 2 * count
        order = np.random.default_rng(training.seed).permutation(X.shape[0])
        landmarks = X if exact else X[order[:count]]
        rows, among = dense(landmarks), _distances_among(landmarks)
        level = weights @ training.responses / weights.sum()
        residuals = training.responses - level
        gammas = np.array([each["gamma"] for each in settings]) / _mean(among)
        penalties = np.array([each["penalty"] for each in settings])
        duals = np.empty((len(settings), len(rows), len(level)))
        for gamma in np.unique(gammas):
            alike, kernel = gammas == gamma, _kernel_values(self.shape, gamma, among)
            if exact:
                duals[alike] = _exact_duals(kernel, weights, residuals, penalties[alike])
            else:
                gram, right = self._landmark_sums(training, rows, gamma, residuals)
                duals[alike] = _landmark_duals(kernel, gram, right, penalties[alike])
        return KernelModel(self.shape, rows, gammas, duals, level - training.response.neutral)

    def refined(self, refit_factor: int) -> "KernelRidge":
        return KernelRidge(self.shape, self.landmarks * refit_factor)

    def _landmark_sums(
        self, training: Training, landmarks: Floats, gamma: float, residuals: Floats
    ) -> tuple[Floats, Floats]:
        roots, size = np.sqrt(training.weights)[:, None], len(landmarks)
        gram, right = np.zeros((size, size)), np.zeros((size, residuals.shape[1]))
        for block, distances in squared_distances(training.X, landmarks):
            kernel = _kernel_values(self.shape, gamma, distances)
            kernel *= roots[block]
            gram += kernel.T @ kernel
            right += kernel.T @ (roots[block] * residuals[block])
        return gram, right


def sensitivities(training: Training, most_rows: int) -> Floats:
    """The mean squared slope of Matérn kernel ridge along each column, per standard deviation.

    This is the diagonal of the average gradient outer product, with which recursive feature
    machines weight their columns (Radhakrishnan and others, 2024). It uses a sample of the rows.
    """
    taken = np.random.default_rng(training.seed).permutation(len(training.weights))[:most_rows]
    X, weights = dense(training.X[taken]), training.weights[taken] + 1e-12
    residuals = training.responses[taken] - weights @ training.responses[taken] / weights.sum()
    among = _distances_among(X)
    gamma = 1 / _mean(among)
    kernel = _kernel_values("matern", gamma, among)
    # The kernel's gradient at x is 3 gamma exp(-r) (z - x), for a stored row z at a radius r.
    pull = 3 * gamma * kernel / (1 + np.sqrt(3 * gamma * np.abs(among)))
    duals = _exact_duals(kernel, weights, residuals, np.array([_SENSITIVITY_PENALTY]))[0]
    slopes = (pull @ (dual[:, None] * X) - (pull @ dual)[:, None] * X for dual in duals.T)
    return sum(np.square(each).mean(axis=0) for each in slopes) * X.var(axis=0)


def _kernel_values(shape: Shape, gamma: float, distances: Floats) -> Floats:
    """The kernel at these squared distances."""
    from fewest.models.similarity_kernels import gaussian, matern

    values = np.empty(distances.shape)
    (gaussian if shape == "gaussian" else matern)(gamma, distances.ravel(), values.ravel())
    return values


def _distances_among(rows: Matrix) -> Floats:
    distances = dense(rows @ rows.T)
    lengths = distances.diagonal().copy()
    distances *= -2
    distances += lengths
    distances += lengths[:, None]
    return distances


def _mean(distances: Floats) -> float:
    return max(distances.mean(), 1e-12)


def _exact_duals(kernel: Floats, weights: Floats, residuals: Floats, penalties: Floats) -> Floats:
    roots = np.sqrt(weights)[:, None]
    kernel *= roots
    kernel *= roots.T
    return roots * solve_shifted(kernel, penalties, roots * residuals)


def _landmark_duals(kernel: Floats, gram: Floats, right: Floats, penalties: Floats) -> Floats:
    floor = [1e-9 * gram.trace() / len(gram)]
    return np.array([solve_shifted(gram + each * kernel, floor, right)[0] for each in penalties])
