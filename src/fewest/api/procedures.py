"""Models named on the command line, made able to take a typed table as it is."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from fewest.api.estimators import estimator_named, names_an_estimator
from fewest.auto.config import Config
from fewest.auto.pipelines import candidate_pipelines
from fewest.auto.procedure import AutoProcedure
from fewest.core.arrays import Estimator, Matrix
from fewest.core.constraints import build_constraints
from fewest.data import Dataset, Kind
from fewest.metrics import get_metric
from fewest.models.preparation import learn_preparation
from fewest.targets import Numbers


class Prepare(TransformerMixin, BaseEstimator):
    """Imputes, scales and encodes a data set's matrix."""

    def __init__(self, kinds: dict[int, Kind]) -> None:
        self.kinds = kinds

    def fit(self, X: Matrix, y: object = None) -> Self:
        data = Dataset(X, (), Numbers(np.zeros(X.shape[0])), kinds=self.kinds)
        self.preparation_ = learn_preparation(data, np.arange(X.shape[1]), "standard")
        return self

    def transform(self, X: Matrix) -> Matrix:
        return self.preparation_.apply(X)


def procedure(name: str, data: Dataset, metric: str | None, effort: str, seed: int) -> Estimator:
    """A built-in model, or ``auto``, chooses its columns and setting; an estimator does not."""
    if names_an_estimator(name):
        return fixed_model(name, data, seed)
    models = None if name == "auto" else name
    config = Config(
        get_metric(metric, data.task),
        build_constraints(data.names),
        models,
        effort=effort,
        seed=seed,
    )
    candidate_pipelines(data, config)
    return AutoProcedure(config)


def fixed_model(name: str, data: Dataset, seed: int) -> Pipeline:
    """One model on every column. A built-in name stands for its scikit-learn counterpart."""
    model = estimator_named(name) if names_an_estimator(name) else name
    family = candidate_pipelines(
        data, Config(get_metric(None, data.task), build_constraints(data.names), [model])
    )[0].family
    return Pipeline(
        [("prepare", Prepare(data.kinds)), ("model", family.counterpart(data.n_classes, seed))]
    )
