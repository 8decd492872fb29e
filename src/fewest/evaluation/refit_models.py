"""Any scikit-learn estimator, spoken to in fewest's terms: weights in, predictions by code out."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from fewest.core.arrays import Array, Data, Estimator, Floats
from fewest.core.errors import InputError
from fewest.core.metrics import Needs
from fewest.core.targets import by_class, has_class_margins, label_codes

Fitted = Sequence[tuple[Estimator, Data]]
"""Each fold's model, with the rows that it must predict."""


def weight_keyword(estimator: Estimator) -> str | None:
    """The argument of ``fit`` that takes weights to the final model, or None if it takes none."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_keyword(last)
        return inner and f"{name}__{inner}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    wrapped = getattr(estimator, "estimator", None) or getattr(estimator, "regressor", None)
    if hasattr(wrapped, "fit") and takes_keyword(estimator.fit, "sample_weight"):
        return weight_keyword(wrapped)
    return None


def takes_keyword(function: Callable[..., Any], name: str) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(each.name == name or each.kind is each.VAR_KEYWORD for each in parameters)


def response_method(model: Estimator, needs: Needs, n_classes: int) -> str:
    """The method whose output a metric needs, preferred as scikit-learn's scorers prefer it."""
    methods = {
        "proba": ["predict_proba"],
        "score": ["decision_function", "predict_proba"][:: 1 if n_classes == 2 else -1],
    }.get(needs, ["predict"])
    if needs == "score" and not has_class_margins(model, n_classes):
        methods = ["predict_proba"]
    for method in methods:
        if hasattr(model, method):
            return method
    raise InputError(
        f"The metric needs {methods[0]}, which {type(model).__name__} lacks. "
        "Choose another metric or another model."
    )


def predictions(
    model: Estimator, X: Data, needs: Needs, classes: Array | None, **options: Any
) -> Array:
    """What ``model`` says about ``X``, in the form that a built-in metric takes."""
    method = response_method(model, needs, 0 if classes is None else len(classes))
    output = np.asarray(getattr(model, method)(X, **options))
    if classes is None:
        return output.astype(np.float64).reshape(len(output))
    if needs == "label":
        return label_codes(output.reshape(len(output)), classes)
    table = _by_class(model, output, method, classes)
    return table[:, 1] if needs == "score" and len(classes) == 2 else table


def _by_class(model: Estimator, output: Floats, method: str, classes: Array) -> Floats:
    """One column for each of ``classes``. A class that the model never saw comes last."""
    unseen = 0.0 if method == "predict_proba" else float(np.finfo(np.float64).min)
    return by_class(model, output, classes, unseen)


class ConstantClassifier(DummyClassifier):
    """The class shares, and one score for every row, so that pooled folds carry no order."""

    def decision_function(self, X: Data) -> Floats:
        return np.zeros(len(X) if len(self.classes_) <= 2 else (len(X), len(self.classes_)))


def _models_have(method: str) -> Callable[[Any], bool]:
    return lambda pooled: hasattr(pooled.fitted[0][0], method)


class PooledRegressor(RegressorMixin, BaseEstimator):
    """Shows a scorer all folds as one model, which predicts each row by the fold that held it."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted

    def predict(self, X: Data) -> Array:
        return np.concatenate([model.predict(rows) for model, rows in self.fitted])


class PooledClassifier(ClassifierMixin, BaseEstimator):
    """As ``PooledRegressor``, also where some folds never saw a class."""

    def __init__(self, fitted: Fitted, classes: Array) -> None:
        self.fitted = fitted
        self.classes = classes

    @property
    def classes_(self) -> Array:
        return np.sort(self.classes)

    def predict(self, X: Data) -> Array:
        return np.concatenate([model.predict(rows) for model, rows in self.fitted])

    @available_if(_models_have("predict_proba"))
    def predict_proba(self, X: Data) -> Floats:
        return self._table("predict_proba")

    @available_if(_models_have("decision_function"))
    def decision_function(self, X: Data) -> Floats:
        table = self._table("decision_function")
        return table[:, 1] if len(self.classes) == 2 else table

    def _table(self, method: str) -> Floats:
        classes = self.classes_
        parts = [_by_class(m, getattr(m, method)(X), method, classes) for m, X in self.fitted]
        return np.concatenate(parts)
