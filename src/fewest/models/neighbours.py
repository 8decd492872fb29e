"""Nearest neighbours, for several numbers of them at once."""

from collections.abc import Sequence

import msgspec
import numpy as np

from fewest.core.arrays import Floats, Matrix, dense
from fewest.core.effort import Effort
from fewest.core.errors import Notice
from fewest.models.base import (
    Family,
    Offers,
    Pipeline,
    Setting,
    TableShape,
    Training,
    votes_as_logits,
)
from fewest.models.distances import squared_distances


class NeighbourModel(msgspec.Struct, frozen=True, tag="neighbours"):
    rows: Floats
    responses: Floats
    weights: Floats
    counts: list[int]
    votes: bool

    def outputs(self, X: Matrix) -> Floats:
        outputs = np.empty((len(self.counts), X.shape[0], self.responses.shape[1]))
        reach = min(max(self.counts) + 1, len(self.rows))
        for block, distances in squared_distances(X, self.rows):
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
        return votes_as_logits(outputs) if self.votes else outputs


class Neighbours(Family):
    """Nearest neighbours, whose say falls evenly from the nearest to the farthest."""

    name = "neighbours"
    aliases = ("knn", "neighbors")
    model = NeighbourModel
    title = "nearest neighbours"
    notices = (
        Notice(
            "stores-rows",
            "A model of nearest neighbours holds the training rows, and so does its saved run or "
            "export. Share them only as you would the table, or use --models kernel.",
        ),
    )

    settings = tuple({"neighbours": count} for count in (40, 20, 11, 6, 3))

    def most_columns(self, n_rows: int) -> int:
        return 50

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        yield Pipeline("clipped", cls()), False

    def fit(self, training: Training, settings: Sequence[Setting]) -> NeighbourModel:
        counts = [each["neighbours"] for each in settings]
        return NeighbourModel(
            dense(training.X), training.responses, training.weights, counts, training.n_classes > 0
        )
