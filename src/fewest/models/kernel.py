"""Kernel ridge on landmarks that are centres of several rows, so that it stores no row."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np
from scipy import sparse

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
from fewest.models.preparation import squared_lengths

Shape = Literal["gaussian", "matern"]

_PENALTIES_BY_GAMMA = {0.15: (0.1, 0.003), 1.0: (1.0, 0.1, 0.01), 5.0: (0.3, 0.03)}
_COLUMNS_FOR_ALL = 5
"""With fewer columns than this, a model takes that share of its landmarks."""
_FEWEST_ROWS, _MOST_ROWS = 3, 6
"""Of which a landmark is the centre."""
_APART = 4.0
"""How far classes are moved from one another while rows are grouped, in the rows' own spread."""
_MOST_WHITENED, _LEAST_SPREAD = 100, 0.03


class KernelModel(msgspec.Struct, frozen=True, tag="kernel"):
    shape: Shape
    rows: Floats
    """The landmarks. Before format 3 they were training rows, and the shape could be Gaussian."""
    gammas: Floats
    duals: Floats
    """``(settings, landmarks, width)``."""
    level: Floats
    projection: Floats | None = None
    """Multiplies the design before distances are taken."""

    def outputs(self, X: Matrix) -> Floats:
        outputs = np.empty((len(self.gammas), X.shape[0], len(self.level)))
        X = X if self.projection is None else X @ self.projection
        for block, distances in squared_distances(X, self.rows):
            for gamma in np.unique(self.gammas):
                alike = self.gammas == gamma
                outputs[alike, block] = (
                    _kernel_values(self.shape, gamma, distances) @ self.duals[alike]
                )
        return outputs + self.level


class KernelRidge(Family):
    """Nystroem's method with the Matérn kernel of order 3/2, which follows bends as well as curves.

    ``gamma`` is relative to the mean squared distance between rows.
    """

    name = "kernel"
    title = "Matérn kernel ridge"
    model = KernelModel
    fits_indicators = True

    settings = tuple(
        {"gamma": gamma, "penalty": penalty}
        for gamma, penalties in _PENALTIES_BY_GAMMA.items()
        for penalty in penalties
    )

    def __init__(self, landmarks: int = 500) -> None:
        self.landmarks = landmarks

    def most_columns(self, n_rows: int) -> int:
        return 10_000 if n_rows <= 200 else 1000

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        yield Pipeline("clipped", cls(effort.landmarks)), False
        if shape.counts:
            yield Pipeline("counts", cls(effort.landmarks), MANY_COLUMNS), effort.level >= 1

    def fit(self, training: Training, settings: Sequence[Setting]) -> KernelModel:
        weights, projection = training.weights, _whitening(training)
        X = training.X if projection is None else training.X @ projection
        landmarks, spread = self._landmarks(X, training)
        level = weights @ training.responses / weights.sum()
        roots, residuals = np.sqrt(weights)[:, None], training.responses - level
        gammas = np.array([setting["gamma"] for setting in settings]) / spread
        distinct, size = np.unique(gammas), len(landmarks)
        grams, rights = (
            np.zeros((len(distinct), size, size)),
            np.zeros((len(distinct), size, len(level))),
        )
        for block, distances in squared_distances(X, landmarks):
            for gamma, gram, right in zip(distinct, grams, rights, strict=True):
                kernel = _kernel_values("matern", gamma, distances)
                kernel *= roots[block]
                gram += kernel.T @ kernel
                right += kernel.T @ (roots[block] * residuals[block])
        among = np.vstack([distances for _, distances in squared_distances(landmarks, landmarks)])
        duals = np.empty((len(settings), size, len(level)))
        for gamma, gram, right in zip(distinct, grams, rights, strict=True):
            kernel, floor = (
                _kernel_values("matern", gamma, among),
                [1e-9 * gram.trace() / size + 1e-300],
            )
            for at in np.flatnonzero(gammas == gamma).tolist():
                duals[at] = solve_shifted(gram + settings[at]["penalty"] * kernel, floor, right)[0]
        level = level - training.response.neutral
        return KernelModel("matern", landmarks, gammas, duals, level, projection)

    def refined(self, refit_factor: int) -> "KernelRidge":
        return KernelRidge(self.landmarks * refit_factor)

    def _landmarks(self, X: Matrix, training: Training) -> tuple[Floats, float]:
        """The landmarks, and the mean squared distance between rows."""
        from fewest.models.similarity_kernels import cells_of

        wanted = round(self.landmarks * min(X.shape[1] / _COLUMNS_FOR_ALL, 1))
        count = max(min(wanted, X.shape[0] // _FEWEST_ROWS), 1)
        rows = np.arange(X.shape[0])
        if len(rows) > _MOST_ROWS * count:
            rows = np.random.default_rng(training.seed).permutation(rows)[: _MOST_ROWS * count]
            X = X[rows]
        places = dense(X[:, :_MOST_WHITENED])  # The most relevant columns come first.
        if training.n_classes:  # A centre of several classes would speak for none of them.
            apart = _APART * np.sqrt(places.var(axis=0).sum())
            places = np.hstack([places, apart * training.responses[rows]])
        cells = cells_of(np.array(places, np.float64, order="C"), count)
        shares = 1 / np.bincount(cells)[cells]
        centres = dense(sparse.csr_array((shares, (cells, np.arange(len(cells))))) @ X)
        spread = squared_lengths(X).mean() - np.square(X.mean(axis=0)).sum()
        return centres, max(2 * spread, 1e-12)


def _whitening(training: Training) -> Floats | None:
    """Evens out the spread within classes, as far as the rows allow.

    Small differences between columns that follow one another then count as much as their sum.
    """
    n_rows, width = training.X.shape
    if not 1 < width <= _MOST_WHITENED:
        return None
    X = dense(training.X)
    if training.n_classes > 2:
        members = training.responses / np.maximum(training.responses.sum(axis=0), 1)
        within = X - (members.T @ X)[training.target]
    else:
        within = X - X.mean(axis=0)
    values, vectors = np.linalg.eigh(within.T @ within)
    floor = _LEAST_SPREAD + width / n_rows
    return vectors / np.sqrt(np.maximum(values, 0) / max(values.mean(), 1e-300) + floor)


def _kernel_values(shape: Shape, gamma: float, distances: Floats) -> Floats:
    """The kernel at these squared distances."""
    from fewest.models.similarity_kernels import gaussian, matern

    values = np.empty(distances.shape)
    (gaussian if shape == "gaussian" else matern)(gamma, distances.ravel(), values.ravel())
    return values
