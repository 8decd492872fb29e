"""The frozen question that a search answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from fewest.core.arrays import Array, Bools, Data, Floats
from fewest.core.folds import Folds
from fewest.core.units import Units
from fewest.data.dataset import Dataset
from fewest.metrics import Metric

Scorer = Callable[..., float]
"""A scikit-learn scorer, ``scorer(estimator, X, y)``. Its loss is the negated score."""


@dataclass(frozen=True)
class Problem:
    """A dataset with folds, a metric and the units of selection. Sparse data is in CSC form."""

    data: Dataset
    folds: Folds
    metric: Metric | Scorer
    units: Units

    @property
    def X(self) -> Data:
        return self.data.X

    @property
    def target(self) -> Array:
        return self.data.response.values

    @property
    def classes(self) -> Array | None:
        return self.data.response.classes

    @property
    def n_classes(self) -> int:
        return self.data.response.n_classes

    @property
    def weights(self) -> Floats | None:
        return self.data.rows.weights

    @cached_property
    def is_pooled(self) -> bool:
        """Whether all held-out predictions are scored together, since some fold cannot be alone."""
        if self.weights is not None and (
            self.folds.is_leave_one_out or not all(self.weights[t].any() for t in self.folds.tests)
        ):
            return True
        metric = self.metric
        if not isinstance(metric, Metric):
            return self.folds.is_leave_one_out
        tests = self.folds.tests
        if self.weights is not None:
            tests = tuple(test[self.weights[test] > 0] for test in tests)
        return not all(metric.is_defined_on(self.target[test], self.n_classes) for test in tests)

    @property
    def n_scores(self) -> int:
        """How many losses each candidate gets: one a fold, or one in all when pooled."""
        return 1 if self.is_pooled else len(self.folds)

    def fold_losses(self, predictions: Array) -> Floats:
        """Losses ``(candidates, n_scores)`` of predictions for the rows ``folds.held_out``."""
        metric, (target, weights) = self.metric, self._held_out
        assert isinstance(metric, Metric), "a scorer needs a fitted estimator"
        if self.is_pooled:
            return metric.losses(target, predictions, weights)[:, None]
        if metric.counts_errors and self.weights is None:
            return self._error_rates(predictions != target.astype(predictions.dtype))
        if metric.row_losses is not None:
            losses, starts = metric.row_losses(target, predictions), self.folds.bounds[:-1]
            if self.weights is not None:
                losses = losses * weights
            return np.add.reduceat(losses, starts, axis=1) / np.add.reduceat(weights, starts)
        spans = [slice(*span) for span in pairwise(self.folds.bounds)]
        losses_by_fold = [metric.losses(target[s], predictions[:, s], weights[s]) for s in spans]
        return np.column_stack(losses_by_fold)

    def _error_rates(self, is_wrong: Bools) -> Floats:
        """Counting bytes is several times quicker than adding up floats."""
        bounds = self.folds.bounds
        counts = np.add.reduceat(is_wrong.view(np.uint8), bounds[:-1], axis=1, dtype=np.uint32)
        return counts / np.diff(bounds)

    def constant_losses(self) -> Floats:
        """The losses ``(1, n_scores)`` of the empty subset."""
        assert isinstance(self.metric, Metric), "a scorer needs a fitted estimator"
        if self.metric.needs == "value" and self.weights is None and self.folds.trains is None:
            return self.fold_losses(self._training_means()[None])
        parts = [
            self.data.response.take(train).constant(
                self.metric.needs, self.data.rows.take(train).weights, len(test)
            )
            for train, test in self.folds
        ]
        return self.fold_losses(np.concatenate(parts)[None])

    def _training_means(self) -> Floats:
        """For each held-out row, the mean target outside its fold: the total less the fold's."""
        bounds, n_rows = self.folds.bounds, len(self.target)
        centre, sizes = self.target.sum() / n_rows, bounds[1:] - bounds[:-1]
        excess = np.add.reduceat(self._held_out[0] - centre, bounds[:-1])
        return (centre - excess / (n_rows - sizes)).repeat(sizes)

    @cached_property
    def _held_out(self) -> tuple[Array, Floats]:
        rows = self.folds.held_out
        return self.target[rows], np.ones(len(rows)) if self.weights is None else self.weights[rows]
