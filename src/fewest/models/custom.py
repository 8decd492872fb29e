"""A user's own scikit-learn estimator, with its grid, as a family."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import ParameterGrid
from sklearn.utils import get_tags

from fewest.core.arrays import Estimator, Floats, Matrix, dense
from fewest.core.effort import Effort
from fewest.core.errors import InputError
from fewest.data import Dataset
from fewest.metrics import Task
from fewest.models.base import Family, Offers, Pipeline, Setting, TableShape, Training
from fewest.models.columns import column_references, parts_of, refuse_kernel
from fewest.models.event_estimators import log_rate_outputs
from fewest.models.routing import Routing
from fewest.targets import Survival, as_logits


class CustomModel(msgspec.Struct, frozen=True, tag="custom"):
    """The one model that is not plain data: its estimators are saved apart, through skops."""

    estimators: list[Any]
    n_classes: int
    task: Task | None = None

    def outputs(self, X: Matrix) -> Floats:
        return np.array([self._output(each, _acceptable(X, each)) for each in self.estimators])

    def _output(self, estimator: Estimator, X: Matrix) -> Floats:
        if self.task in ("survival", "counts"):
            return log_rate_outputs(estimator, X, self.task)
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
        return as_logits(scores)


def _acceptable(X: Matrix, estimator: Estimator) -> Matrix:
    return X if not sparse.issparse(X) or get_tags(estimator).input_tags.sparse else dense(X)


def _refuse_columns(estimator: Estimator) -> None:
    """`select` encodes and scales the columns itself, and a model sees only the outcome."""
    refuse_kernel(estimator)
    found = column_references(estimator)
    found += [type(p).__name__ for p in parts_of(estimator) if isinstance(p, ColumnTransformer)]
    if found:
        raise InputError(
            f"{found[0]} refers to columns, but a model is given the chosen ones already filled "
            "in, scaled and encoded. Give the model without it, or use WrapperSelector."
        )


def _directions_parameter(estimator: Estimator) -> str | None:
    """Linear leaves and boosters accept the parameter, and ignore it."""
    own = estimator.get_params(deep=False)
    if own.get("booster") == "gblinear" or own.get("linear_tree"):
        return None
    if type(estimator).__module__.startswith(("lightgbm.", "catboost.")):
        return "monotone_constraints"
    return next((name for name in ("monotonic_cst", "monotone_constraints") if name in own), None)


class Custom(Family):
    model = CustomModel
    is_least_squares = False

    def __init__(self, estimator: Estimator, grid: Any, data: Dataset) -> None:
        self.estimator, self.settings = estimator, list(ParameterGrid(grid or {}))
        last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        self.name = self.title = type(last).__name__
        _refuse_columns(estimator)
        self.obeys_directions = _directions_parameter(estimator) is not None
        if data.is_directed and not self.obeys_directions:
            raise InputError(
                f"{type(estimator).__name__} cannot be held to --monotone. Give a bare estimator "
                "that takes monotonic_cst or monotone_constraints, or a built-in model."
            )
        if isinstance(data.response, Survival) and data.response.has_delayed_entry:
            raise InputError(f"{self.name} cannot be told of delayed entry. Use cox or boosting.")
        self.is_weighted = data.rows.weights is not None
        routing = Routing(data.response, data.rows, weighs_preparation=False)
        routing.prepare(clone(estimator))
        if routing.unweighted:
            raise InputError(f"{self.name} takes no weights. Drop them, or use another model.")
        self.notices = routing.notices
        try:
            for setting in self.settings:
                clone(estimator).set_params(**setting)
        except ValueError as error:
            raise InputError(f"The grid does not suit {self.name}: {error}") from None

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        yield from ()  # A user's estimator runs only where it is given.

    def pipelines(self, shape: TableShape) -> list[Pipeline]:
        return [Pipeline(shape.plain, self)]

    def most_columns(self, n_rows: int) -> int:
        return 20_000

    def fit(self, training: Training, settings: Sequence[Setting]) -> CustomModel:
        X = _acceptable(training.X, self.estimator)
        rows = replace(training.rows, weights=training.weights if self.is_weighted else None)
        routing = Routing(training.response, rows, weighs_preparation=False)
        seeded = self.as_estimator(training.seed)
        models = [clone(seeded).set_params(**each) for each in settings]
        if (signs := training.signs) is not None:
            told = {str(_directions_parameter(seeded)): tuple(signs.tolist())}
            models = [model.set_params(**told) for model in models]
        y = training.target if training.n_classes else training.response.y
        fitted = [routing.fit(each, X, y) for each in models]
        return CustomModel(fitted, training.n_classes, training.response.task)

    def as_estimator(self, seed: int) -> Estimator:
        unseeded = [
            name
            for name, value in self.estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        return _hushed(clone(self.estimator).set_params(**dict.fromkeys(unseeded, seed)))


def _hushed(estimator: Estimator) -> Estimator:
    """Unless it is told how much to say, LightGBM writes many lines for each of many fits."""
    for part in parts_of(estimator):
        is_told = not part.get_params(deep=False).keys().isdisjoint({"verbose", "verbosity"})
        if type(part).__module__.startswith("lightgbm.") and not is_told:
            part.set_params(verbose=-1)
    return estimator
