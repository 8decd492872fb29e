"""Cross-validates the length of an order, with the order rebuilt from each fold's training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyRegressor

from fewest.core.arrays import Data, Estimator, Floats, Ints, take_columns, take_rows
from fewest.core.batches import Subsets
from fewest.core.errors import Notice
from fewest.core.metrics import Metric
from fewest.core.problem import Problem
from fewest.core.units import Subset
from fewest.evaluation.archive import Archive
from fewest.evaluation.refit import RefitEvaluator
from fewest.evaluation.refit_models import (
    ConstantClassifier,
    Fitted,
    PooledClassifier,
    PooledRegressor,
    predictions,
    weight_keyword,
)
from fewest.ranking.sample import Sample
from fewest.selectors.findings import first_cause
from fewest.selectors.ranking_cuts import Orders
from fewest.selectors.ranking_models import prepared

_EVERY_SIZE_TO = 15
_GROWTH = 1.25


def sizes_to_try(smallest: int, largest: int) -> list[int]:
    """Every small size, then steps of a quarter, and the largest.

    >>> sizes_to_try(0, 40)[-7:]
    [14, 15, 18, 22, 27, 33, 40]
    """
    added = [0]
    while smallest + added[-1] < largest:
        following = added[-1] + 1 if added[-1] < _EVERY_SIZE_TO else int(added[-1] * _GROWTH)
        added.append(min(following, largest - smallest))
    return [smallest + count for count in added]


@dataclass
class SizeCurve:
    """The held-out loss of ``model`` at each size."""

    problem: Problem
    model: Estimator
    unprepared: Sample | None = None
    """The table, if its columns must be filled, scaled and encoded for the model in each fold."""
    notices: list[Notice] = field(default_factory=list)

    def score(self, orders: Orders) -> Archive:
        """Each size's losses, filed under the subset that the order from all rows gives.

        A size that cannot be scored is left out. If no size with a column can, the cause is raised.
        """
        self.notices += RefitEvaluator(self.model, self.problem).notices
        space, archive, failures = orders.space, Archive(orders.space), []
        sizes = sizes_to_try(max(space.min_size, len(space.kept)), orders.largest)
        # Under a budget any unit may be needed; otherwise only the leaders are worth their memory.
        depth = orders.largest if space.budget is None else None
        by_fold = [orders.from_rows(train)[:depth].copy() for train, _ in self.problem.folds]
        for size in sizes:
            try:
                losses = self._losses([orders.first(order, size) for order in by_fold])
            except MemoryError:
                raise
            except Exception as error:
                failures.append(error)
            else:
                archive.add(Subsets([orders.first(orders.overall, size)]), losses[None])
        if failures and not any(archive.best_by_size()):
            raise failures[0]
        if failures:
            message = f"{len(failures)} of {len(sizes)} sizes could not be scored."
            self.notices.append(
                Notice("candidates-failed", f"{message} {first_cause(failures[0])}")
            )
        return archive

    def _losses(self, subsets: Sequence[Subset]) -> Floats:
        problem, metric = self.problem, self.problem.metric
        with config_context(enable_metadata_routing=False, transform_output="default"):
            fitted = (self._fit(subset, fold) for fold, subset in enumerate(subsets))
            if isinstance(metric, Metric):
                parts = [predictions(*fold, metric.needs, problem.classes) for fold in fitted]
                losses = problem.fold_losses(np.concatenate(parts)[None])[0]
            else:
                losses = self._scorer_losses(list(fitted))
        if not np.isfinite(losses).all():
            raise ValueError("The score is not a finite number on some fold.")
        return losses

    def _fit(self, subset: Subset, fold: int) -> tuple[Estimator, Data]:
        """The fold's model, and the rows that it has not seen."""
        problem, train = self.problem, self.problem.folds.train(fold)
        if subset:
            columns = problem.units.columns(subset)
            model, X = self._model_for(columns), take_columns(problem.X, columns)
        else:
            model = ConstantClassifier() if problem.n_classes else DummyRegressor()
            X = np.zeros((len(problem.target), 1))
        keyword, options = weight_keyword(model), {}
        if problem.weights is not None and keyword is not None:
            options[keyword] = problem.weights[train]
        model.fit(take_rows(X, train), problem.y[train], **options)
        return model, take_rows(X, problem.folds.tests[fold])

    def _model_for(self, columns: Ints) -> Estimator:
        if self.unprepared is None:
            return clone(self.model)
        return prepared(clone(self.model), self.unprepared.take_columns(columns))

    def _scorer_losses(self, fitted: Fitted) -> Floats:
        problem, scorer = self.problem, self.problem.metric
        assert not isinstance(scorer, Metric)
        tests: Sequence[Ints] = problem.folds.tests
        if problem.is_pooled:
            classes, tests = problem.classes, [problem.folds.held_out]
            pooled = (
                PooledRegressor(fitted) if classes is None else PooledClassifier(fitted, classes)
            )
            fitted = [(pooled, take_rows(problem.X, tests[0]))]
        scores = []
        for (model, X), rows in zip(fitted, tests, strict=True):
            options = {} if problem.weights is None else {"sample_weight": problem.weights[rows]}
            scores.append(scorer(model, X, problem.y[rows], **options))
        return -np.array(scores, dtype=np.float64)
