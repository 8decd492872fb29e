"""A weighted mean of a linear model, a kernel model and trees, whose errors cancel in part."""

from collections.abc import Sequence

import msgspec
import numpy as np
from scipy import linalg, optimize

from fewest.core.arrays import Array, Floats, Matrix
from fewest.core.effort import Effort
from fewest.models.base import Family, Offers, Pipeline, Setting, TableShape, Training
from fewest.models.kernel import KernelModel, KernelRidge
from fewest.models.linear import Discriminant, LinearModel, Ridge
from fewest.models.proportional import Cox, Poisson
from fewest.models.trees import Boosting, Forest, TreeModel

_LOGITS_PER_RESPONSE = 8.0
_PULL = 50
"""Stacking leans towards equal weights as if by so many rows."""
_LEAST_SHARE = 0.08
"""A member with less is not worth fitting, saving or running."""
_MOST_FOR_TREES = 100
_ROWS_FOR_BOOSTING = 1000
"""With fewer, a forest does as well, and has nothing to tune."""


class AverageModel(msgspec.Struct, frozen=True, tag="average"):
    """Its outputs are a weighted sum of its members', which all read the same design."""

    members: list[LinearModel | KernelModel | TreeModel]
    weights: list[float]

    def outputs(self, X: Matrix) -> Floats:
        parts = zip(self.members, self.weights, strict=True)
        return np.sum([weight * member.outputs(X) for member, weight in parts], axis=0)


class Average(Family):
    """The automatic choice tunes and stacks the members. `fit` alone weighs them equally."""

    name = "average"
    title = "an average of models"
    model = AverageModel
    tasks = Boosting.tasks

    settings = tuple({"flexibility": share} for share in (0.0, 0.5, 1.0))

    def __init__(self, smooth: Sequence[Family], trees: Family) -> None:
        self.smooth, self.trees = smooth, trees

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        trees: Family = Boosting.deep(shape, effort)
        smooth: list[Family] = [Cox() if shape.task == "survival" else Poisson()]
        if is_plain := shape.task in Family.tasks:
            smooth = [
                Discriminant() if shape.n_classes > 2 else Ridge(),
                KernelRidge(effort.landmarks),
            ]
            trees = (
                Forest(effort.rounds // 2, depths=(10,))
                if shape.rows < _ROWS_FOR_BOOSTING
                else trees
            )
        yield Pipeline("clipped", cls(smooth, trees)), is_plain or shape.has_rows

    def most_columns(self, n_rows: int) -> int:
        return self.smooth[1].most_columns(n_rows) if self.smooth[1:] else _MOST_FOR_TREES

    def members(self, size: int, n_rows: int) -> Sequence[Family]:
        smooth = [family for family in self.smooth if size <= family.most_columns(n_rows)]
        return [*smooth, self.trees] if size <= _MOST_FOR_TREES or not smooth else smooth

    def fit(self, training: Training, settings: Sequence[Setting]) -> AverageModel:
        members, models, weights = self.members(*training.X.shape[::-1]), [], []
        for family in members:
            places = [round(own["flexibility"] * (len(family.settings) - 1)) for own in settings]
            models.append(family.fit(training, [family.settings[at] for at in places]))
            is_short = training.n_classes and family.fits_indicators
            weights.append((_LOGITS_PER_RESPONSE if is_short else 1) / len(members))
        return AverageModel(models, weights)  # type: ignore[arg-type]


def stacking_weights(residuals: Array) -> Floats:
    """Shares, none negative, that best cancel the held-out ``residuals`` (members, rows, width)."""
    flat = residuals.reshape(len(residuals), -1).astype(np.float64)
    products = flat @ flat.T
    products /= max(products.diagonal().min(), 1e-12 * products.diagonal().max(), 1e-300)
    factor = linalg.cholesky(products + _PULL / residuals.shape[1] * np.eye(len(flat)))
    shares = optimize.nnls(factor, linalg.solve_triangular(factor, np.ones(len(flat)), "T"))[0]
    shares[shares < _LEAST_SHARE * shares.sum()] = 0
    return shares / shares.sum()
