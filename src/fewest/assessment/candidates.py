"""A choice among fixed configurations, seen as one procedure or taken apart again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import (
    GridSearchCV,
    ParameterGrid,
    ParameterSampler,
    RandomizedSearchCV,
)

from fewest.assessment.loop import Experiment
from fewest.assessment.procedure import Fitted, FoldResult, Procedure
from fewest.assessment.schemes import scheme_from_folds
from fewest.core.arrays import Data, Estimator
from fewest.core.errors import InputError
from fewest.core.folds import draw_folds, draw_hold_out
from fewest.data import Dataset
from fewest.metrics import Metric
from fewest.models.routing import USUAL_FOLDS, VALIDATION_SHARE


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


@dataclass(frozen=True)
class BestOf(Procedure):
    """Cross-validates each candidate, and refits the best."""

    candidates: Sequence[Procedure]
    metric: Metric
    validate_once: bool = False

    def planned_for(self, whole: Dataset) -> Self:
        return replace(self, candidates=[each.planned_for(whole) for each in self.candidates])

    def validating_once(self) -> Self:
        return replace(self, validate_once=True)

    def fit(self, train: Dataset, deadline: float | None = None) -> Fitted | None:
        n_rows, strata, rows = train.n_rows, train.response.strata, train.rows
        if self.validate_once:
            folds = draw_hold_out(n_rows, VALIDATION_SHARE, classes=strata, rows=rows)
        else:
            folds = draw_folds(n_rows, USUAL_FOLDS, classes=strata, rows=rows)
        scheme = scheme_from_folds(folds, rows)
        metric = self.metric.about(train.metadata.positions) if train.metadata else self.metric
        losses = Experiment(self.candidates, train, metric, scheme).losses()
        fitted = self.candidates[int(np.argmin(losses))].fit(train, deadline)
        return fitted and _Winner(fitted, float(self.metric.score(np.min(losses))))


@dataclass(frozen=True)
class _Winner(Fitted):
    fitted: Fitted
    score: float

    def predict(self, X: Data) -> FoldResult:
        return replace(self.fitted.predict(X), selection_score=self.score)
