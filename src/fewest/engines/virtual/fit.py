"""The one fit that every formula starts from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from fewest.core.arrays import Array, Estimator, Floats, Ints, Matrix, dense
from fewest.engines.class_weights import class_weights

SMALLEST_SLACK = 1e-7
"""Where one minus a leverage is below this, dividing by it would magnify rounding too much."""


class LeftOut(NamedTuple):
    """A formula's answer. A NaN output means that the row must be left out for real."""

    outputs: Floats
    leverages: Floats | None = None


@dataclass(frozen=True)
class Fit:
    """A fitted model and its rows. ``target`` holds numbers or class codes; no weight is zero."""

    model: Estimator
    X: Matrix
    target: Array
    sample_weights: Floats
    classes: Array | None
    rows: Ints
    """Where these rows stand in the whole sample."""

    @property
    def weights(self) -> Floats:
        """The sample weights times the model's class weights."""
        given = self.sample_weights
        return given * class_weights(self.model, self.classes, self.target, given)

    @property
    def indicators(self) -> Floats:
        """The target as columns: the values, the positive class, or one column a class."""
        if self.classes is None or len(self.classes) == 2:
            return self.target[:, None].astype(np.float64)
        return np.eye(len(self.classes))[self.target]


def narrow(X: Matrix) -> Floats:
    """A dense matrix with the inner products of ``X``, and no more columns than rows.

    A model with a squared penalty cannot tell the two apart.
    """
    n_rows, n_columns = X.shape
    if n_columns <= n_rows:
        return dense(X)
    if not sparse.issparse(X):
        return linalg.qr(X.T, mode="r")[0][:n_rows].T
    values, vectors = linalg.eigh(dense(X @ X.T))
    kept = values >= values[-1] * n_rows * np.finfo(float).eps
    return vectors[:, kept] * np.sqrt(values[kept])
