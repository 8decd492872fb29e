"""Models that compare a row with stored training rows: kernel ridge and nearest neighbours."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR

from fewest.auto.models.base import Family, Setting, Training, votes_as_evidence
from fewest.auto.models.linear import solve_shifted
from fewest.auto.preparation import squared_lengths
from fewest.core.arrays import Estimator, Floats, Matrix, dense

_BLOCK_CELLS = 2**21
_EXACT_ROWS = 700
_LANDMARKS = 350


def _distances(X: Matrix, rows: Floats) -> Iterator[tuple[slice, Floats]]:
    """Squared distances from ``X`` to ``rows``, a block of ``X`` at a time."""
    lengths, step = squared_lengths(rows), max(1, _BLOCK_CELLS // len(rows))
    for start in range(0, X.shape[0], step):
        block = X[start : start + step]
        distances = (-2 * block) @ rows.T
        distances += lengths
        distances += squared_lengths(block)[:, None]
        yield slice(start, start + step), distances


class KernelModel(msgspec.Struct, frozen=True, tag="kernel"):
    rows: Floats
    gammas: Floats
    duals: Floats
    """``(settings, rows, width)``."""
    level: Floats

    def outputs(self, X: Matrix) -> Floats:
        outputs = np.empty((len(self.gammas), X.shape[0], len(self.level)))
        for block, distances in _distances(X, self.rows):
            for gamma in np.unique(self.gammas):
                alike = self.gammas == gamma
                outputs[alike, block] = np.exp(-gamma * distances) @ self.duals[alike]
        return outputs + self.level


class KernelRidge(Family):
    """Gaussian kernel ridge; on many rows, over a sample of landmarks (Nystroem).

    ``gamma`` is relative to the mean squared distance between rows.
    """

    name = "kernel"
    title = "Gaussian kernel ridge"

    settings = tuple(
        {"gamma": gamma, "penalty": penalty}
        for gamma, penalties in {0.25: (0.3, 0.03), 1.0: (1.0, 0.1, 0.01), 4.0: (1.0, 0.1)}.items()
        for penalty in penalties
    )

    def most_columns(self, n_rows: int) -> int:
        return 10_000 if n_rows <= 300 else 1000 if n_rows <= _EXACT_ROWS else 300

    def fit(self, training: Training, settings: Sequence[Setting]) -> KernelModel:
        X, weights = training.X, training.weights
        exact = X.shape[0] <= _EXACT_ROWS
        picked = np.random.default_rng(training.seed).permutation(X.shape[0])[:_LANDMARKS]
        rows = dense(X if exact else X[picked])
        level = weights @ training.responses / weights.sum()
        gammas = np.array([each["gamma"] for each in settings])
        gammas /= max(2 * rows.var(axis=0).sum(), 1e-12)
        penalties = np.array([each["penalty"] for each in settings])
        duals = np.empty((len(settings), len(rows), len(level)))
        among = np.vstack([block for _, block in _distances(rows, rows)])
        for gamma in np.unique(gammas):
            alike, kernel = gammas == gamma, np.exp(-gamma * among)
            residuals = training.responses - level
            if exact:
                duals[alike] = _exact_duals(kernel, weights, residuals, penalties[alike])
            else:
                gram, right = _landmark_sums(training, rows, gamma, residuals)
                floor = [1e-9 * gram.trace() / len(gram)]
                duals[alike] = [
                    solve_shifted(gram + each * kernel, floor, right)[0]
                    for each in penalties[alike]
                ]
        baseline = level - 1 / training.n_classes if training.n_classes else level
        return KernelModel(rows, gammas, duals, baseline)

    def counterpart(self, n_classes: int, seed: int) -> Estimator:
        return SVC() if n_classes else SVR()


def _exact_duals(kernel: Floats, weights: Floats, residuals: Floats, penalties: Floats) -> Floats:
    roots = np.sqrt(weights)[:, None]
    kernel *= roots
    kernel *= roots.T
    return roots * solve_shifted(kernel, penalties, roots * residuals)


def _landmark_sums(
    training: Training, landmarks: Floats, gamma: float, residuals: Floats
) -> tuple[Floats, Floats]:
    roots = np.sqrt(training.weights)[:, None]
    gram, right = np.zeros((len(landmarks),) * 2), np.zeros((len(landmarks), residuals.shape[1]))
    for block, kernel in _distances(training.X, landmarks):
        kernel *= -gamma
        np.exp(kernel, out=kernel)
        kernel *= roots[block]
        gram += kernel.T @ kernel
        right += kernel.T @ (roots[block] * residuals[block])
    return gram, right


class NeighbourModel(msgspec.Struct, frozen=True, tag="neighbours"):
    rows: Floats
    responses: Floats
    weights: Floats
    counts: list[int]
    votes: bool

    def outputs(self, X: Matrix) -> Floats:
        outputs = np.empty((len(self.counts), X.shape[0], self.responses.shape[1]))
        reach = min(max(self.counts) + 1, len(self.rows))
        for block, distances in _distances(X, self.rows):
            # Equal distances go to the earlier row, whatever rounding did to them.
            distances = np.round(distances, 6) + np.linspace(0, 1e-7, len(self.rows))
            nearest = np.argpartition(distances, reach - 1, axis=1)[:, :reach]
            order = np.take_along_axis(distances, nearest, axis=1).argsort(axis=1)
            nearest = np.take_along_axis(nearest, order, axis=1)
            for index, count in enumerate(self.counts):
                weights = self.weights[nearest[:, :count]] + 1e-12
                weights *= np.linspace(1, 0, count, endpoint=False)[: weights.shape[1]]
                sums = np.einsum("ik,ikw->iw", weights, self.responses[nearest[:, :count]])
                outputs[index, block] = sums / weights.sum(axis=1, keepdims=True)
        return votes_as_evidence(outputs) if self.votes else outputs


class Neighbours(Family):
    """Nearest neighbours, whose say falls evenly from the nearest to the farthest."""

    name = "neighbours"
    title = "nearest neighbours"

    settings = tuple({"neighbours": count} for count in (40, 20, 11, 6, 3))

    def most_columns(self, n_rows: int) -> int:
        return 50

    def fit(self, training: Training, settings: Sequence[Setting]) -> NeighbourModel:
        counts = [each["neighbours"] for each in settings]
        return NeighbourModel(
            dense(training.X), training.responses, training.weights, counts, training.n_classes > 0
        )

    def counterpart(self, n_classes: int, seed: int) -> Estimator:
        return KNeighborsClassifier() if n_classes else KNeighborsRegressor()
