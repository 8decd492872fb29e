"""The mean of a kernel model and boosting, whose errors differ enough to cancel in part."""

from collections.abc import Sequence

import msgspec
import numpy as np

from fewest.core.arrays import Floats, Matrix
from fewest.core.effort import Effort
from fewest.models.base import Family, Offers, Pipeline, Setting, TableShape, Training
from fewest.models.kernel import KernelModel, KernelRidge
from fewest.models.trees import Boosting, TreeModel

_LOGITS_PER_RESPONSE = 8.0
"""Kernel ridge fits indicators of classes, and boosting their logits."""
_KERNELS = ((0.1, 0.03), (1.0, 1.0), (1.0, 0.1), (1.0, 0.01))


class AverageModel(msgspec.Struct, frozen=True, tag="average"):
    """Its outputs are a weighted sum of its members', which all read the same design."""

    members: list[KernelModel | TreeModel]
    weights: list[float]

    def outputs(self, X: Matrix) -> Floats:
        parts = zip(self.members, self.weights, strict=True)
        return np.sum([weight * member.outputs(X) for member, weight in parts], axis=0)


class Average(Family):
    name = "average"
    title = "the average of kernel ridge and gradient boosting"
    model = AverageModel

    def __init__(self, kernel: KernelRidge, boosting: Boosting) -> None:
        self.kernel, self.boosting = kernel, boosting
        self.settings = [
            {"gamma": gamma, "penalty": penalty, **stage}
            for stage in boosting.settings[2::2]
            for gamma, penalty in _KERNELS
        ]

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        average = cls(KernelRidge("matern", effort.landmarks), Boosting.deep(shape, effort))
        yield Pipeline("clipped" if shape.sparse else "weighted", "swaps", average), shape.has_rows

    def most_columns(self, n_rows: int) -> int:
        return self.boosting.most_columns(n_rows)

    def fit(self, training: Training, settings: Sequence[Setting]) -> AverageModel:
        members: list[KernelModel | TreeModel] = [
            self.kernel.fit(training, settings),
            self.boosting.fit(training, settings),
        ]
        return AverageModel(
            members, [0.5 * (_LOGITS_PER_RESPONSE if training.n_classes else 1), 0.5]
        )

    def refined(self, refit_factor: int) -> "Average":
        return Average(self.kernel.refined(refit_factor), self.boosting.refined(refit_factor))
