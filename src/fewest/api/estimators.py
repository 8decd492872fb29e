"""`AutoSelector`, and models named in text, such as ``SVC(C=10)``, made able to take a table."""

import ast
import re
from dataclasses import replace
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, all_estimators

from fewest.assessment.own_metric import metric_for
from fewest.auto.config import Config
from fewest.auto.estimators import _Auto
from fewest.auto.portfolio import Portfolio
from fewest.auto.procedure import AutoProcedure
from fewest.core.arrays import Data, Estimator, Matrix, is_frame
from fewest.core.constraints import build_constraints
from fewest.core.errors import InputError, unknown
from fewest.data import Dataset, Kind
from fewest.data.coding import as_numbers
from fewest.data.entrance import column_labels
from fewest.metrics import Task, get_metric
from fewest.metrics.registry import implied_task
from fewest.models.estimator import BuiltIn
from fewest.models.preparation import learn_preparation
from fewest.models.registry import MODELS
from fewest.selectors.transforming import ColumnSelector
from fewest.targets import Numbers
from fewest.targets.guessing import likeliest_in_an_array


class AutoSelector(ColumnSelector, _Auto):
    """The automatic choice of columns, as a scikit-learn transformer.

    It takes the parameters of `AutoClassifier` and `AutoRegressor`, and chooses the same columns.
    The task follows from ``metric``, or else from ``y``: whole numbers that seldom repeat are
    numbers, and a structured array holds survival times.

    Attributes
    ----------
    features_ : list of str
        The chosen columns, ranked. ``transform`` keeps them in the order of the table.
    support_, model_, selection_score_
        As for `AutoClassifier`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 6))
    >>> AutoSelector(models="ridge").fit_transform(X, 3 * X[:, 4] + X[:, 1]).shape
    (80, 2)
    """

    __metadata_request__fit: ClassVar = {"groups": True, "time": True}

    @property
    def _task(self) -> Task | None:  # type: ignore[override]
        return implied_task(self.metric)

    def _dataset(self, X: Data, y: ArrayLike, **about_rows: Any) -> Dataset:
        data = super()._dataset(X, y, **about_rows)
        if data.classes is not None:
            del self.classes_
        self._labels = column_labels(X) if is_frame(X) else []
        self._keeps_frames = is_frame(X) and bool(as_numbers(X)[1].any())
        if self._task is not None:
            return data
        return replace(data, response=likeliest_in_an_array(data.response, "{}")[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def named_models(models: Any) -> Any:
    """``models`` with each estimator's name replaced by the estimator; built-in names stay.

    >>> named_models("ridge,SVC(C=10, gamma=0.1)")
    ['ridge', SVC(C=10, gamma=0.1)]
    """
    if isinstance(models, str):
        models = split_names(models)
    if not isinstance(models, list):
        return models
    return [estimator_named(each) if names_an_estimator(each) else each for each in models]


def split_names(text: str) -> list[str]:
    """Split at the commas that are outside brackets."""
    names, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            names.append("")
        else:
            names[-1] += character
    return [name.strip() for name in names if name.strip()]


def names_an_estimator(model: object) -> bool:
    is_class_like = isinstance(model, str) and re.search(r"[A-Z.(]", model) is not None
    return is_class_like and str(model).lower() not in MODELS


def estimator_named(text: str) -> Estimator:
    """Build a class of scikit-learn's, or one named by its full path, from literal arguments."""
    name, bracket, arguments = text.partition("(")
    kind = _find_class(name.strip())
    try:
        call = ast.parse(f"f({arguments}" if bracket else "f()", mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            raise ValueError("arguments need their names")
        return kind(**{str(each.arg): ast.literal_eval(each.value) for each in call.keywords})
    except (SyntaxError, ValueError, TypeError) as error:
        raise InputError(f"Cannot build {text!r}: {error}. Write it like SVC(C=10).") from None


def _find_class(name: str) -> type:
    module, _, attribute = name.rpartition(".")
    if not module:
        known = dict(all_estimators(["classifier", "regressor"]))
        if name not in known:
            raise unknown("estimator", name, known, "scikit-learn")
        return known[name]
    try:
        kind = getattr(import_module(module), attribute)
    except (ImportError, AttributeError, ValueError, TypeError):
        raise InputError(
            f"Cannot import {name!r}. Check the name, and install its package."
        ) from None
    if not (isinstance(kind, type) and issubclass(kind, BaseEstimator)):
        raise InputError(f"{name!r} is not a scikit-learn estimator. Name an estimator's class.")
    return kind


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
        return fixed_model(name, data, metric, seed)
    models = None if name == "auto" else name
    config = Config(
        metric_for(metric, data),
        build_constraints(data.names),
        models,
        effort=effort,
        seed=seed,
    )
    return AutoProcedure(Portfolio.of(data, config))


def fixed_model(name: str, data: Dataset, metric: str | None, seed: int) -> Estimator:
    """One model on every column. A built-in one has its middle setting."""
    model, scale = (
        estimator_named(name) if names_an_estimator(name) else name,
        get_metric(metric, data.task),
    )
    pipeline = Portfolio.of(data, Config(scale, build_constraints(data.names), [model])).pipelines[
        0
    ]
    if isinstance(model, str):
        return BuiltIn(pipeline, data.kinds, scale, len(pipeline.settings) // 2 + 1, seed)
    return Pipeline(
        [("prepare", Prepare(data.kinds)), ("model", pipeline.family.as_estimator(seed))]
    )
