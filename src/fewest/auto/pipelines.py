"""The candidate pipelines for a table, simplest first, and few enough for its rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from fewest.auto.models.base import Family, Setting
from fewest.auto.models.custom import Custom
from fewest.auto.models.kernel import KernelRidge
from fewest.auto.models.linear import Discriminant, NaiveBayes, Polynomial, Ridge
from fewest.auto.models.logistic import Logistic
from fewest.auto.models.neighbours import Neighbours
from fewest.auto.models.trees import Boosting, Forest, Tree
from fewest.auto.preparation import Style, skewed_columns, stays_sparse
from fewest.auto.recipe import Recipe
from fewest.core.arrays import dense
from fewest.core.dataset import Dataset
from fewest.core.errors import InputError, unknown

MODELS = (
    "ridge",
    "logistic",
    "lda",
    "bayes",
    "polynomial",
    "neighbours",
    "kernel",
    "tree",
    "forest",
    "boosting",
)
_FOR_CLASSES_ONLY = ("logistic", "lda", "bayes")
_OTHER_NAMES = {
    "knn": "neighbours",
    "neighbors": "neighbours",
    "naive_bayes": "bayes",
    "nb": "bayes",
}

_ROWS_FOR_CURVES = 100
"""With fewer rows, flexible models win the comparison mostly by luck."""
_ROWS_FOR_ERRATIC = 1000
"""The same for a single tree and for neighbours, whose losses vary the most from fold to fold."""


@dataclass(frozen=True)
class Pipeline:
    """A preparation, a way to order the columns, and a family of models."""

    style: Style
    order: str
    family: Family

    @property
    def settings(self) -> Sequence[Setting]:
        return self.family.settings


@dataclass(frozen=True)
class _Shape:
    rows: int
    n_classes: int
    wide: bool
    sparse: bool
    counts: bool
    skewed: bool

    @property
    def plain(self) -> Style:
        return "scaled" if self.sparse else "standard"

    @property
    def smooth(self) -> Style:
        return "root" if self.skewed else self.plain


_Offer = tuple[Pipeline, bool]
"""A built-in pipeline that suits the data, and whether it runs without being named."""


def candidate_pipelines(data: Dataset, recipe: Recipe) -> list[Pipeline]:
    shape = _describe(data, recipe.planned_rows or len(data.target))
    offered = [*_linear(shape, recipe), *_flexible(shape, recipe)]
    if recipe.models is None:
        pipelines = [pipeline for pipeline, by_default in offered if by_default]
    else:
        pipelines = [
            pipeline
            for model in requested_models(recipe.models)
            for pipeline in _pipelines_for(model, [each for each, _ in offered], data, shape)
        ]
    if recipe.search is not None:
        distinct = {(each.style, each.family.title, id(each.family)): each for each in pipelines}
        pipelines = [Pipeline(each.style, "search", each.family) for each in distinct.values()]
    return pipelines


def requested_models(models: Any) -> list[Any]:
    """Names, estimators and ``(estimator, grid)`` pairs, however the user listed them."""
    if isinstance(models, str):
        models = [name.strip() for name in models.split(",")]
    is_pair = (
        isinstance(models, tuple) and len(models) == 2 and isinstance(models[1], Mapping | list)
    )
    is_one = hasattr(models, "fit") or not isinstance(models, Iterable)
    listed = [models] if is_pair or is_one else list(models)
    if not listed:
        raise InputError(f"No model is named. Choose from {', '.join(MODELS)}.")
    return listed


def _pipelines_for(
    model: Any, offered: list[Pipeline], data: Dataset, shape: _Shape
) -> list[Pipeline]:
    if isinstance(model, str):
        name = _OTHER_NAMES.get(model.lower(), model.lower())
        if name not in MODELS:
            raise unknown("model", model, MODELS)
        if name in _FOR_CLASSES_ONLY and not data.n_classes:
            suitable = ", ".join(each for each in MODELS if each not in _FOR_CLASSES_ONLY)
            raise InputError(f"The model {model!r} is for classes. For numbers, use {suitable}.")
        return [pipeline for pipeline in offered if pipeline.family.name == name]
    estimator, grid = model if isinstance(model, tuple | list) else (model, None)
    if not hasattr(estimator, "get_params") or isinstance(estimator, type):
        raise InputError(f"{estimator!r} is not a model. Give a name or a scikit-learn estimator.")
    if is_classifier(estimator) != bool(data.n_classes):
        raise InputError(f"{type(estimator).__name__} is not for {data.task}. Set the task.")
    family = Custom(estimator, grid, weighted=data.rows.weights is not None)
    flexible = ["trees"] if shape.rows >= _ROWS_FOR_CURVES else []
    return [Pipeline(shape.plain, order, family) for order in ("filter", "forward", *flexible)]


def _describe(data: Dataset, n_rows: int) -> _Shape:
    X = data.X
    values = X.data if sparse.issparse(X) else X[:200]
    alike = not data.kinds and X.shape[1] > 200 and bool(np.all(values >= 0))
    counts = alike and (sparse.issparse(X) or np.mean(values == 0) > 0.2)
    numbers = [column for column in range(min(X.shape[1], 200)) if column not in data.kinds]
    skewed = (
        not stays_sparse(X)
        and len(numbers) > 0
        and skewed_columns(dense(X[:2000, numbers])).mean() >= 0.2
    )
    return _Shape(n_rows, data.n_classes, X.shape[1] > n_rows, stays_sparse(X), counts, skewed)


def _linear(shape: _Shape, recipe: Recipe) -> Iterator[_Offer]:
    ridge, logistic, lda = Ridge(), Logistic(), Discriminant()
    full, many_rows = recipe.effort != "quick", shape.rows >= _ROWS_FOR_CURVES
    ridge_searches = shape.n_classes == 0 or (shape.n_classes == 2 and not many_rows)
    styles = dict.fromkeys([shape.plain, shape.smooth])
    for style in styles:
        yield Pipeline(style, "filter", ridge), True
        yield Pipeline(style, "forward", ridge), ridge_searches
    if shape.counts:
        yield Pipeline("counts", "filter", ridge), True
    if not shape.n_classes:
        return
    for style in styles:
        yield Pipeline(style, "forward", logistic), many_rows
    yield Pipeline(shape.smooth, "filter", logistic), many_rows and (full or shape.sparse)
    if shape.counts:
        yield Pipeline("counts", "filter", logistic), shape.rows > 1000 or shape.n_classes > 2
    yield Pipeline(shape.smooth, "forward", lda), shape.n_classes > 2
    yield Pipeline(shape.smooth, "filter", lda), shape.n_classes > 2 and not many_rows
    yield Pipeline(shape.smooth, "filter", NaiveBayes()), many_rows and full and not shape.sparse


def _flexible(shape: _Shape, recipe: Recipe) -> Iterator[_Offer]:
    full, thorough = recipe.effort != "quick", recipe.effort == "thorough"
    curves = shape.rows >= (1.5 if shape.wide else 1) * _ROWS_FOR_CURVES
    tabular = curves and not shape.sparse
    steady = tabular and shape.rows >= _ROWS_FOR_ERRATIC
    near = steady if full else tabular  # At quick effort, nothing else has the neighbours' order.
    rounds, landmarks = recipe.work.rounds, recipe.work.landmarks
    kernel = KernelRidge("gaussian", landmarks)
    yield Pipeline(shape.plain, "trees", Polynomial(2)), tabular and full
    yield Pipeline(shape.plain, "trees", Polynomial(3)), tabular and thorough
    yield Pipeline(shape.smooth, "neighbours", Neighbours()), near and shape.rows <= 30_000
    if shape.counts:
        yield Pipeline("counts", "filter", kernel), full
    yield Pipeline(shape.smooth, "filter", kernel), full and not curves and not shape.counts
    if not shape.sparse:
        yield Pipeline("weighted", "slopes", KernelRidge("matern", landmarks)), tabular
    yield Pipeline(shape.smooth, "neighbours", kernel), tabular and full
    yield Pipeline("raw", "trees", Tree()), steady and full
    yield Pipeline("raw", "trees", Forest(rounds // 4)), tabular and full
    yield Pipeline("raw", "trees", Boosting(2, rounds)), tabular and full
    deep = Boosting(4, rounds // 2) if shape.rows < 400 else Boosting(6, rounds * 3 // 2, share=0.2)
    yield Pipeline("raw", "trees", deep), tabular or shape.rows >= 1500
