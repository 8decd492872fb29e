"""The candidate pipelines for a table, simplest first, and few enough for its rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from fewest.auto.config import Config
from fewest.auto.fitting import working_copy
from fewest.core.arrays import dense
from fewest.core.errors import InputError
from fewest.data import Dataset
from fewest.models.base import Pipeline, TableShape
from fewest.models.custom import Custom
from fewest.models.event_estimators import check_predicts_survival
from fewest.models.preparation import MOST_LEVELS, skewed_columns, stays_sparse
from fewest.models.registry import FAMILIES, MODELS, get_family


def candidate_pipelines(data: Dataset, config: Config) -> list[Pipeline]:
    data = working_copy(data)
    share = config.planned_share or data.response.telling_share
    shape = _describe(data, round(share * (config.planned_rows or data.n_rows)))
    suitable = (family for family in FAMILIES if data.task in family.tasks)
    offered = [offer for family in suitable for offer in family.offers(shape, config.work)]
    offered = [offer for offer in offered if offer[0].least <= config.largest]
    if config.models is None:
        pipelines = [pipeline for pipeline, by_default in offered if by_default]
    else:
        pipelines = [
            pipeline
            for model in requested_models(config.models)
            for pipeline in _pipelines_for(model, [each for each, _ in offered], data, shape)
        ]
    if config.search is not None:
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
    model: Any, offered: list[Pipeline], data: Dataset, shape: TableShape
) -> list[Pipeline]:
    if isinstance(model, str):
        name = get_family(model, data.response).name
        return [pipeline for pipeline in offered if pipeline.family.name == name]
    estimator, grid = model if isinstance(model, tuple | list) else (model, None)
    if not hasattr(estimator, "get_params") or isinstance(estimator, type):
        raise InputError(f"{estimator!r} is not a model. Give a name or a scikit-learn estimator.")
    if is_classifier(estimator) != bool(data.n_classes):
        raise InputError(f"{type(estimator).__name__} is not for {data.task}. Set the task.")
    if data.task == "survival":
        check_predicts_survival(estimator)
    return Custom(estimator, grid, data).pipelines(shape)


def _describe(data: Dataset, n_rows: int) -> TableShape:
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
    categories = [column for column, kind in data.kinds.items() if kind == "category"]
    has_many_levels = bool(categories) and bool((dense(X[:, categories]) >= MOST_LEVELS).any())
    wide = X.shape[1] > n_rows
    return TableShape(
        n_rows, data.task, data.n_classes, wide, stays_sparse(X), counts, skewed, has_many_levels
    )
