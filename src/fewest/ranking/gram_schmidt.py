"""Forward selection by orthogonal projection, and the risk that a random column would have won."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from fewest.core.arrays import Floats, Ints, dense
from fewest.core.errors import InputError
from fewest.ranking.categories import Indicators
from fewest.ranking.moments import deviations, ratio, scaled
from fewest.ranking.order import Ranking, RankRequest, best_of
from fewest.ranking.sample import Sample

_SPENT = 1e-10
"""A column or a target with less than this share of its variance left has nothing to add."""


def gram_schmidt(sample: Sample, request: RankRequest) -> Ranking:
    """Pick the column most aligned with what is left of the target, project it out, and repeat.

    The score is the squared cosine between the two.
    """
    indicators = Indicators.of(sample)
    request = indicators.widen(request)
    projection = _Projection(indicators.sample)
    for column in request.given.tolist():
        projection.remove(column)
    steps = dict(islice(projection.best_columns(), request.steps))
    scores, picks = projection.cosines(), np.array(list(steps), dtype=np.intp)
    scores[picks] = list(steps.values())
    test = partial(_risks, scores, picks, sample.effective_rows - len(request.given))
    leading = np.concatenate([request.given, picks])
    return indicators.best(Ranking(scores, test if sample.n_classes <= 2 else None, leading))


class _Projection:
    """What is left of every column and of the target. The columns themselves never change."""

    def __init__(self, sample: Sample) -> None:
        spreads = deviations(sample)
        X = scaled(sample, spreads)
        self.X = X.tocsc() if sparse.issparse(X) else X
        self.roots = np.sqrt(sample.row_weights / sample.n_rows)
        self.basis = np.empty((16, sample.n_rows))
        self.basis[0], self.rank = self.roots, 1
        self.residual = sample.responses * self.roots[:, None]
        self.residual /= np.linalg.norm(self.residual)
        self.lengths = (spreads > 0).astype(np.float64)
        self.products = (self.residual.T * self.roots) @ self.X

    def cosines(self) -> Floats:
        left = float(np.sum(self.residual**2))
        usable = (self.lengths > _SPENT) & (left > _SPENT**2)
        aligned = np.einsum("ij,ij->j", self.products, self.products)
        return np.minimum(ratio(aligned, self.lengths * usable * left), 1.0)

    def best_columns(self) -> Iterator[tuple[int, float]]:
        while (cosines := self.cosines()).any():
            column = best_of(cosines)
            self.remove(column)
            yield column, float(cosines[column])

    def remove(self, column: int) -> None:
        if self.lengths[column] <= _SPENT:
            return
        direction = self._extend_basis(dense(self.X[:, column : column + 1]).ravel() * self.roots)
        along, explained = (direction * self.roots) @ self.X, direction @ self.residual
        self.residual -= np.outer(direction, explained)
        self.products -= np.outer(explained, along)
        self.lengths -= along**2
        self.lengths[column] = 0.0

    def _extend_basis(self, direction: Floats) -> Floats:
        basis = self.basis[: self.rank]
        for _ in range(2):  # The second pass removes the rounding error of the first.
            direction -= (basis @ direction) @ basis
        direction /= np.linalg.norm(direction)
        if self.rank == len(self.basis):
            self.basis = np.vstack([self.basis, np.empty_like(self.basis)])
        self.basis[self.rank] = direction
        self.rank += 1
        return direction


def _risks(scores: Floats, picks: Ints, n_rows: float) -> Floats:
    p_values = np.ones(len(scores))
    p_values[picks] = probe_risk(scores[picks], n_rows)
    return p_values


def probe_risk(cosines: ArrayLike, n_rows: float, *, candidates: ArrayLike = 1) -> Floats:
    """The chance that a Gaussian probe would have been picked by each step of Gram-Schmidt.

    Parameters
    ----------
    cosines : array
        The squared cosine of the column picked at each step.
    n_rows : float
        How many rows were ranked.
    candidates : int or array
        How many probes compete at each step. Give the number of columns left, to guard against
        the best of many unrelated columns.

    Examples
    --------
    >>> probe_risk([0.6, 0.35, 0.1], 20).round(6).tolist()
    [6.1e-05, 0.007688, 0.207238]
    """
    cosines = np.asarray(cosines, dtype=np.float64)
    if cosines.ndim != 1 or not ((cosines >= 0) & (cosines <= 1)).all():
        raise InputError("Give a flat list of squared cosines, each between 0 and 1.")
    freedom = n_rows - 2 - np.arange(len(cosines))
    tails = np.where(freedom > 0, special.betaincc(0.5, np.abs(freedom) / 2, cosines), 1.0)
    with np.errstate(divide="ignore"):
        return -np.expm1(np.cumsum(np.asarray(candidates) * np.log1p(-tails)))
