"""Rankers from users: a scoring function, or an estimator that weighs its columns."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fewest.core.arrays import Data, Estimator, Floats, Matrix, dense
from fewest.core.errors import InputError
from fewest.data.coding import as_numbers
from fewest.ranking.categories import Indicators
from fewest.ranking.moments import deviations
from fewest.ranking.order import Ranking, RankRequest
from fewest.ranking.sample import Sample


def by_function(function: Callable[..., Any], sample: Sample, request: RankRequest) -> Ranking:
    """``function(X, y)`` returns scores, or scores and p-values, as scikit-learn's filters do."""
    indicators = Indicators.of(sample)
    options = {}
    if sample.weights is not None:
        _require_weights(function, "sample_weight" in signature(function).parameters)
        options["sample_weight"] = sample.weights
    answer = function(indicators.sample.X, sample.response.y, **options)
    scores, p_values = answer if isinstance(answer, tuple) else (answer, None)
    test = None if p_values is None else lambda: np.nan_to_num(p_values, nan=1.0)
    return indicators.best(Ranking(_checked(scores, indicators.sample), test))


def by_estimator(estimator: Estimator, sample: Sample, request: RankRequest) -> Ranking:
    """Fit a copy of ``estimator`` and read its importances, coefficients, scores or ranks."""
    indicators = Indicators.of(sample)
    model = clone(estimator)
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    model.set_params(**dict.fromkeys(unseeded, request.seed % 2**32))
    options = _weight_options(model, sample)
    if sample.metadata is not None:
        options |= sample.metadata.narrowed(_as_matrix).arguments(sample.metadata.params)
    model.fit(indicators.sample.X, sample.response.y, **options)
    scores = _importances(model, indicators.sample)
    return indicators.best(Ranking(_checked(scores, indicators.sample)))


def _as_matrix(table: Data) -> Matrix:
    return as_numbers(table)[0]


def _weight_options(model: Estimator, sample: Sample) -> dict[str, Floats]:
    if sample.weights is None:
        return {}
    name, last = model.steps[-1] if isinstance(model, Pipeline) else ("", model)
    _require_weights(last, has_fit_parameter(last, "sample_weight"))
    return {f"{name}__sample_weight" if name else "sample_weight": sample.weights}


def _require_weights(ranker: Any, takes_weights: bool) -> None:
    if not takes_weights:
        name = getattr(ranker, "__name__", type(ranker).__name__)
        raise InputError(
            f"The ranker {name} takes no sample_weight. Use a named ranker, or drop the weights."
        )


def _importances(model: Estimator, sample: Sample) -> Floats:
    model = getattr(model, "best_estimator_", getattr(model, "regressor_", model))
    last = model[-1] if isinstance(model, Pipeline) else model
    if hasattr(last, "ranking_"):
        return -np.asarray(last.ranking_)
    for name in ("feature_importances_", "scores_"):
        if hasattr(last, name) and np.shape(getattr(last, name)) == (sample.n_columns,):
            return getattr(last, name)
    if hasattr(last, "coef_"):
        sizes = np.linalg.norm(np.atleast_2d(dense(last.coef_)), axis=0)
        # A bare model's coefficient is in the units of its column.
        return sizes * deviations(sample) if last is model else sizes
    raise InputError(
        f"{type(last).__name__} has no feature_importances_, coef_, scores_ or ranking_ for the "
        "columns. Rank with a model that has one, or use WrapperSelector."
    )


def _checked(scores: Any, sample: Sample) -> Floats:
    """One number for each column, with an undefined score ranked last."""
    scores = np.asarray(scores, dtype=np.float64)
    if scores.shape != (sample.n_columns,):
        raise InputError(
            f"The ranker gave scores of shape {scores.shape} for {sample.n_columns:,} columns. "
            "Return one score for each column."
        )
    return np.where(np.isnan(scores), -np.inf, scores)
