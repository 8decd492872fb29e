"""Models named on the command line, made able to take a typed table as it is."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from fewest.api.estimators import estimator_named, names_an_estimator
from fewest.auto.estimators import AutoClassifier, AutoRegressor
from fewest.auto.pipelines import candidate_pipelines
from fewest.auto.preparation import learn_preparation
from fewest.auto.recipe import Recipe
from fewest.core.arrays import Estimator, Matrix
from fewest.core.dataset import Dataset, Kind
from fewest.core.menu import build_menu
from fewest.core.metrics import get_metric


class Prepare(TransformerMixin, BaseEstimator):
    """Imputes, scales and encodes a data set's matrix."""

    def __init__(self, kinds: dict[int, Kind]) -> None:
        self.kinds = kinds

    def fit(self, X: Matrix, y: object = None) -> Self:
        data = Dataset(X, (), np.zeros(X.shape[0]), kinds=self.kinds)
        self.preparation_ = learn_preparation(data, np.arange(X.shape[1]), "standard")
        return self

    def transform(self, X: Matrix) -> Matrix:
        return self.preparation_.apply(X)


class _Typed:
    """An automatic choice that is told which columns of its matrix are categories or dates."""

    def __init__(
        self,
        kinds: dict[int, Kind],
        models: Any,
        metric: str | None,
        effort: str,
        random_state: int,
    ) -> None:
        super().__init__(models=models, metric=metric, effort=effort, random_state=random_state)  # type: ignore[call-arg]
        self.kinds = kinds

    def _dataset(self, *arguments: Any) -> Dataset:
        return replace(super()._dataset(*arguments), kinds=self.kinds)  # type: ignore[misc]


class _TypedClassifier(_Typed, AutoClassifier):
    pass


class _TypedRegressor(_Typed, AutoRegressor):
    pass


def procedure(name: str, data: Dataset, metric: str | None, effort: str, seed: int) -> Estimator:
    """A built-in model, or ``auto``, chooses its columns and setting; an estimator does not."""
    if names_an_estimator(name):
        return fixed_model(name, data, seed)
    models = None if name == "auto" else name
    candidate_pipelines(data, _recipe(data, models))
    kind = _TypedClassifier if data.n_classes else _TypedRegressor
    return kind(data.kinds, models, metric, effort, seed)


def fixed_model(name: str, data: Dataset, seed: int) -> Pipeline:
    """One model on every column. A built-in name stands for its scikit-learn counterpart."""
    model = estimator_named(name) if names_an_estimator(name) else name
    family = candidate_pipelines(data, _recipe(data, [model]))[0].family
    return Pipeline(
        [("prepare", Prepare(data.kinds)), ("model", family.counterpart(data.n_classes, seed))]
    )


def _recipe(data: Dataset, models: Any) -> Recipe:
    return Recipe(get_metric(None, data.task), build_menu(data.names), models)
