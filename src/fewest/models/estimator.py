"""A built-in model on all columns, as a scikit-learn estimator that can be diagnosed."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from fewest.core.arrays import Array, Floats, Matrix
from fewest.core.rows import Rows
from fewest.data import Dataset, Kind
from fewest.metrics import Metric, Needs
from fewest.models.base import Pipeline, Training
from fewest.models.preparation import learn_preparation
from fewest.targets.checks import checked_target


class BuiltIn(BaseEstimator):
    """``flexibility`` counts the family's settings from 1, the simplest."""

    def __init__(
        self,
        pipeline: Pipeline,
        kinds: dict[int, Kind],
        metric: Metric,
        flexibility: int,
        seed: int,
    ) -> None:
        self.pipeline = pipeline
        self.kinds = kinds
        self.metric = metric
        self.flexibility = flexibility
        self.seed = seed

    @property
    def sweep(self) -> tuple[str, list[int]]:
        return "flexibility", list(range(1, len(self.pipeline.settings) + 1))

    def fit(self, X: Matrix, y: Array, sample_weight: Any = None) -> Self:
        response = checked_target(y, X.shape[0], self.metric.task)
        data = Dataset(X, (), response, Rows(weights=sample_weight), self.kinds)
        self.preparation_ = learn_preparation(data, np.arange(X.shape[1]), self.pipeline.style)
        design, weights = self.preparation_.apply(X), data.weights / data.weights.mean()
        setting = self.pipeline.settings[self.flexibility - 1]
        training = Training(
            design, response, weights, self.seed, data.rows, self.preparation_.directions
        )
        self.model_ = self.pipeline.family.fit(training, [setting])
        self.decision_ = response.decision(self.model_.outputs(design), weights, self.metric)
        self.classes_, self.plain_needs_ = response.classes, response.plain_needs
        return self

    def predict(self, X: Matrix) -> Array:
        found = self._predictions(X, self.plain_needs_)
        return found if self.classes_ is None else self.classes_[found]

    def predict_proba(self, X: Matrix) -> Floats:
        return self._predictions(X, "proba")

    def _predictions(self, X: Matrix, needs: Needs) -> Array:
        return self.decision_.predictions(self.model_.outputs(self.preparation_.apply(X)), needs)[0]
