"""Calls a user's scorer or function on predictions that were made already."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from fewest.core.arrays import Array, Floats, Ints
from fewest.metrics.metric import Needs

_METHODS = {"proba": "predict_proba", "score": "decision_function"}


class RowFacts(Protocol):
    """The user's table, for a metric that needs more of its rows than their predictions."""

    def __call__(self, rows: Ints, y: Array) -> tuple[Any, Any, dict[str, Any]]:
        """For these rows: ``X``, ``y`` with its index, and further keywords."""


class _Unseen:
    """Stands for ``X``. A scorer can hand it to the model, and fails if it looks inside."""


def _replays(method: str) -> Callable[[Any], bool]:
    return lambda model: model.method == method


class _Replay(BaseEstimator):
    """A model that has one answer, to one question, about one table."""

    def __init__(self, method: str, X: Any, answer: Array, classes: Array | None) -> None:
        self.method, self.X, self.answer, self.classes = method, X, answer, classes

    def predict(self, X: Any) -> Array:
        return self._answer("predict", X)

    @available_if(_replays("predict_proba"))
    def predict_proba(self, X: Any) -> Array:
        return self._answer("predict_proba", X)

    @available_if(_replays("decision_function"))
    def decision_function(self, X: Any) -> Array:
        return self._answer("decision_function", X)

    def _answer(self, method: str, X: Any) -> Array:
        if method != self.method or X is not self.X:
            raise TypeError("it asks for two kinds of prediction, or about other rows")
        return self.answer


class _ReplayedRegressor(RegressorMixin, _Replay):
    pass


class _ReplayedClassifier(ClassifierMixin, _Replay):
    @property
    def classes_(self) -> Array | None:
        return self.classes


@dataclass(frozen=True)
class OwnCall:
    """Turns codes back into the user's labels, sorted as scikit-learn has them, and calls."""

    given: Callable[..., Any]
    is_scorer: bool
    needs: Needs
    classes: Array | None
    takes_weights: bool = False
    facts: RowFacts | None = None
    rows: Ints | None = None
    """With ``facts``: the table's row for each prediction."""

    def about(self, positions: Ints) -> Self:
        return self if self.rows is None else replace(self, rows=self.rows[positions])

    def __call__(self, target: Array, predictions: Array, weights: Floats) -> float:
        """Without ``sample_weight``, rows are repeated in proportion to their weights."""
        if np.ptp(weights) == 0:
            return self._call(target, predictions, {})
        if self.takes_weights:
            return self._call(target, predictions, {"sample_weight": weights})
        counts = np.diff(np.rint(np.cumsum(weights) / weights.mean()), prepend=0).astype(np.intp)
        return self.on(np.repeat(np.arange(len(target)), counts), target, predictions)

    def on(
        self, positions: Ints, target: Array, predictions: Array, weights: Floats | None = None
    ) -> float:
        """The figure for some of the predictions, which may repeat."""
        weights = np.ones(len(positions)) if weights is None else weights[positions]
        return self.about(positions)(target[positions], predictions[positions], weights)

    def _call(self, target: Array, predictions: Array, options: dict[str, Any]) -> float:
        y, said = target, self._as_scikit_learn(predictions)
        X: Any = _Unseen()
        if self.classes is not None:
            y = self.classes[target]
        further: dict[str, Any] = {}
        if self.facts is not None and self.rows is not None:
            X, y, further = self.facts(self.rows, y)
        with warnings.catch_warnings(action="ignore"), config_context(**_settings(further)):
            if not self.is_scorer:
                is_pair = self.needs == "proba" and said.shape[1] == 2
                return float(self.given(y, said[:, 1] if is_pair else said, **options, **further))
            kind = _ReplayedRegressor if self.classes is None else _ReplayedClassifier
            classes = None if self.classes is None else np.sort(self.classes)
            model = kind(_METHODS.get(self.needs, "predict"), X, said, classes)
            return float(self.given(model, X, y, **options, **further))

    def _as_scikit_learn(self, predictions: Array) -> Array:
        if self.classes is None:
            return predictions
        if self.needs == "label":
            return self.classes[predictions]
        order = np.argsort(self.classes)
        if predictions.ndim == 1:
            return predictions if order[0] == 0 else -predictions
        return predictions[:, order]


def _settings(further: dict[str, Any]) -> dict[str, bool]:
    """scikit-learn's scorers take keywords other than the weights only with routing on."""
    return {"enable_metadata_routing": bool(further), "skip_parameter_validation": True}


def is_scorer(given: Callable[..., Any], keywords: Any = ()) -> bool:
    """A scorer is called with a model, ``X`` and ``y``; a function with two arrays."""
    if hasattr(given, "get_metadata_routing"):
        return True
    return (
        sum(
            each.default is each.empty
            and each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
            and each.name not in ("sample_weight", *keywords)
            for each in inspect.signature(given).parameters.values()
        )
        >= 3
    )
