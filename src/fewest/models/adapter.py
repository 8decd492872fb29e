"""Any scikit-learn estimator, spoken to in fewest's terms: weights in, predictions by code out."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.dummy import DummyClassifier
from sklearn.utils.metaestimators import available_if

from fewest.core.arrays import Array, Data, Estimator, Floats, Ints
from fewest.core.errors import InputError, listing
from fewest.metrics import Needs
from fewest.models.event_estimators import risks_or_rates

FoldModels = Sequence[tuple[Estimator, Data]]
"""Each fold's model, with the rows that it must predict."""


def takes_keyword(function: Callable[..., Any], name: str) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(each.name == name or each.kind is each.VAR_KEYWORD for each in parameters)


def response_method(model: Estimator, needs: Needs, n_classes: int) -> str | None:
    """The method whose output a metric needs, if the model has one.

    Probabilities saturate and then tie, so margins rank two classes better. With more classes, only
    probabilities compare across rows.
    """
    methods = ["predict_proba"] if needs in ("proba", "score") else ["predict"]
    if needs == "score" and _has_class_margins(model, n_classes):
        methods.insert(0 if n_classes == 2 else 1, "decision_function")
    return next((method for method in methods if hasattr(model, method)), None)


def predictions(
    model: Estimator, X: Data, needs: Needs, classes: Array | None, **options: Any
) -> Array:
    """What ``model`` says about ``X``, in the form that a built-in metric takes."""
    if (method := response_method(model, needs, 0 if classes is None else len(classes))) is None:
        raise InputError(
            f"The metric needs predict_proba, which {type(model).__name__} lacks. "
            "Use the metric 'ber', or another model."
        )
    if needs in ("risk", "chance", "rate"):
        return risks_or_rates(model, X, needs)
    output = np.asarray(getattr(model, method)(X, **options))
    if classes is None:
        return output.astype(np.float64).reshape(len(output))
    if needs == "label":
        return _label_codes(output.reshape(len(output)), classes)
    table = _by_class(model, output, method, classes)
    return table[:, 1].copy() if needs == "score" and len(classes) == 2 else table


def _by_class(model: Estimator, output: Floats, method: str, classes: Array) -> Floats:
    """One column for each of ``classes``. A class that the model never saw comes last."""
    if output.ndim == 1:
        output = np.column_stack([-output, output])
    unseen = 0.0 if method == "predict_proba" else np.finfo(np.float64).min
    table = np.full((len(output), len(classes)), unseen, dtype=np.float64)
    table[:, _label_codes(np.asarray(model.classes_), classes)] = output
    return table


def _label_codes(labels: Array, classes: Array) -> Ints:
    """The position in ``classes`` of each label that a model gave."""
    order = np.argsort(classes)
    try:
        codes = order[np.searchsorted(classes, labels, sorter=order).clip(max=len(classes) - 1)]
    except TypeError:
        codes = np.zeros(len(labels), dtype=np.intp)  # Text and numbers have no common order.
    if (strange := labels[classes[codes] != labels]).size:
        raise InputError(
            f"The model predicts {listing(strange[:1])}, but such values are not classes of the "
            "target. Use a classifier that was fitted on these labels."
        )
    return codes


def _has_class_margins(model: Estimator, n_classes: int) -> bool:
    """Whether ``model`` has a ``decision_function`` that scores classes, and not pairs of them."""
    if not hasattr(model, "decision_function"):
        return False
    settings = model.get_params().items() if n_classes > 2 else ()
    return not any(name.endswith("function_shape") and value == "ovo" for name, value in settings)


class ConstantClassifier(DummyClassifier):
    """The class shares, and one score for every row, so that pooled folds carry no order."""

    def decision_function(self, X: Data) -> Floats:
        return np.zeros(len(X) if len(self.classes_) <= 2 else (len(X), len(self.classes_)))


def _models_have(method: str) -> Callable[[Any], bool]:
    return lambda pooled: hasattr(pooled.fitted[0][0], method)


class PooledRegressor(RegressorMixin, BaseEstimator):
    """Shows a scorer all folds as one model, which predicts each row by the fold that held it."""

    def __init__(self, fitted: FoldModels) -> None:
        self.fitted = fitted

    def predict(self, X: Data) -> Array:
        return np.concatenate([model.predict(rows) for model, rows in self.fitted])


class PooledClassifier(ClassifierMixin, BaseEstimator):
    """As ``PooledRegressor``, also where some folds never saw a class."""

    def __init__(self, fitted: FoldModels, classes: Array) -> None:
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
