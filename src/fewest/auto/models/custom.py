"""A user's own scikit-learn estimator, with its grid, as a family."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from fewest.auto.models.base import Family, Setting, Training, as_evidence
from fewest.core.arrays import Estimator, Floats, Matrix, dense
from fewest.core.errors import InputError
from fewest.evaluation.refit_models import weight_keyword


class CustomModel(msgspec.Struct, frozen=True, tag="custom"):
    """The one model that is not plain data: its estimators are saved apart, through skops."""

    estimators: list[Any]
    n_classes: int

    def outputs(self, X: Matrix) -> Floats:
        return np.array([self._output(each, _acceptable(X, each)) for each in self.estimators])

    def _output(self, estimator: Estimator, X: Matrix) -> Floats:
        if not self.n_classes:
            return np.reshape(estimator.predict(X), (-1, 1))
        if hasattr(estimator, "predict_proba"):
            known = np.log(estimator.predict_proba(X) + 0.01 / self.n_classes)
        elif hasattr(estimator, "decision_function"):
            known = estimator.decision_function(X)
            known = np.column_stack([-known, known]) / 2 if known.ndim == 1 else known
        else:
            known = estimator.predict(X)[:, None] == estimator.classes_
        scores = np.full((X.shape[0], self.n_classes), float(known.min()))
        scores[:, estimator.classes_] = known
        return as_evidence(scores)


def _acceptable(X: Matrix, estimator: Estimator) -> Matrix:
    return X if not sparse.issparse(X) or get_tags(estimator).input_tags.sparse else dense(X)


class Custom(Family):
    def __init__(self, estimator: Estimator, grid: Any, weighted: bool) -> None:
        self.estimator, self.settings = estimator, list(ParameterGrid(grid or {}))
        last = estimator.steps[-1][1] if isinstance(estimator, Pipeline) else estimator
        self.name = self.title = type(last).__name__
        self.weight_argument = weight_keyword(estimator) if weighted else None
        if weighted and self.weight_argument is None:
            raise InputError(f"{self.name} takes no weights. Drop them, or use another model.")
        try:
            for setting in self.settings:
                clone(estimator).set_params(**setting)
        except ValueError as error:
            raise InputError(f"The grid does not suit {self.name}: {error}") from None

    def most_columns(self, n_rows: int) -> int:
        return 20_000

    def fit(self, training: Training, settings: Sequence[Setting]) -> CustomModel:
        X = _acceptable(training.X, self.estimator)
        extra = {self.weight_argument: training.weights} if self.weight_argument else {}
        seeded = self.counterpart(training.n_classes, training.seed)
        fitted = [
            clone(seeded).set_params(**each).fit(X, training.target, **extra) for each in settings
        ]
        return CustomModel(fitted, training.n_classes)

    def counterpart(self, n_classes: int, seed: int) -> Estimator:
        unseeded = [
            name
            for name, value in self.estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        return clone(self.estimator).set_params(**dict.fromkeys(unseeded, seed))
