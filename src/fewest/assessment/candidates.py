"""A choice among fixed configurations, seen as one procedure or taken apart again."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import (
    GridSearchCV,
    ParameterGrid,
    ParameterSampler,
    RandomizedSearchCV,
)
from sklearn.utils import get_tags

from fewest.assessment.judging import fit_clone, judge_fold
from fewest.assessment.plan import plan_from_folds
from fewest.assessment.pooling import Pool
from fewest.core.arrays import Array, Data, Estimator
from fewest.core.errors import InputError
from fewest.core.folds import resolve_folds
from fewest.core.metrics import METRICS
from fewest.core.rows import Rows


def configurations(estimator: Estimator | Sequence[Estimator], seed: int) -> list[Estimator]:
    """The candidates of a list, a grid search or a random search. None depends on any score."""
    if isinstance(estimator, list | tuple):
        return list(estimator)
    if isinstance(estimator, GridSearchCV):
        settings = ParameterGrid(estimator.param_grid)
    elif isinstance(estimator, RandomizedSearchCV):
        state = seed if estimator.random_state is None else estimator.random_state
        settings = ParameterSampler(
            estimator.param_distributions, estimator.n_iter, random_state=state
        )
    else:
        raise InputError(
            "method='bbc' needs candidates fixed in advance: a list, a GridSearchCV or a "
            f"RandomizedSearchCV, unlike {type(estimator).__name__}. It cannot correct a search "
            "whose next step depends on its scores. Use method='nested'."
        )
    return [clone(estimator.estimator).set_params(**clone(each, safe=False)) for each in settings]


class BestOf(BaseEstimator):
    """The procedure "cross-validate each candidate, and refit the best"."""

    def __init__(self, candidates: Sequence[Estimator], metric: str, cv: Any = 5) -> None:
        self.candidates = candidates
        self.metric = metric
        self.cv = cv

    def fit(
        self, X: Data, y: Array, groups: Any = None, time: Any = None, sample_weight: Any = None
    ) -> Self:
        target, classes, metric = y, None, METRICS[self.metric]
        if is_classifier(self):
            classes, target = np.unique(y, return_inverse=True)
        rows = Rows(groups, time, sample_weight)
        folds = resolve_folds(self.cv, X, y, None if classes is None else target, rows, seed=0)
        plan, losses = plan_from_folds(folds, rows), []
        for candidate in self.candidates:
            results = [judge_fold(candidate, X, target, classes, rows, s, metric) for s in folds]
            # Only the loss is wanted, so a validation part of one group is no obstacle.
            losses.append(Pool.of(plan, results, target, Rows(weights=sample_weight), metric).loss)
        winner = self.candidates[int(np.argmin(losses))]
        self.selection_score_ = float(metric.score(np.min(losses)))
        self.best_estimator_, self.passing_notices_ = fit_clone(
            winner, X, target, classes, rows, np.arange(len(y))
        )
        return self

    def __getattr__(self, name: str) -> Any:
        if name in ("predict", "predict_proba", "decision_function", "classes_"):
            return getattr(self.best_estimator_, name)
        raise AttributeError(name)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.candidates[0])
