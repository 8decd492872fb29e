"""What a wrapper settles before it searches, and the criteria that it can search by."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.preprocessing import StandardScaler

from fewest.core.arrays import Estimator
from fewest.core.constraints import Constraints
from fewest.core.errors import InputError, Notice, listing, unknown
from fewest.core.folds import Folds, draw_folds
from fewest.core.space import Space
from fewest.core.units import Units
from fewest.data import Dataset, Problem
from fewest.engines.virtual import virtual_obstacle
from fewest.execution.workers import Workers
from fewest.metrics import Metric
from fewest.search import BranchAndBound, Exhaustive, Strategy
from fewest.search.counting import log_legal_subsets
from fewest.selectors.scoring import score_offset
from fewest.targets.several import Several
from fewest.wrapper.criteria.correlation import CorrelationEvaluator
from fewest.wrapper.criteria.kernel import KernelEvaluator
from fewest.wrapper.criteria.least_squares import LEAST_SQUARES_CRITERIA, LeastSquaresEvaluator
from fewest.wrapper.criteria.virtual import VirtualEvaluator
from fewest.wrapper.evaluator import Evaluator
from fewest.wrapper.incremental import make_evaluator


@dataclass(frozen=True)
class Setup:
    """The table, what may be chosen from it, and the seed."""

    data: Dataset
    constraints: Constraints
    problem: Problem | None
    """None for a criterion that holds no rows out."""
    seed: int

    @property
    def folds(self) -> Folds | None:
        return None if self.problem is None else self.problem.folds

    def with_constraints(self, constraints: Constraints) -> Self:
        if constraints is self.constraints:
            return self
        problem = self.problem and replace(self.problem, units=constraints.units)
        return replace(self, constraints=constraints, problem=problem)


CRITERIA = ("cv", "virtual_loo", *LEAST_SQUARES_CRITERIA, "cfs", "kernel")

_MOST_BRANCHED = 35
"""With more columns than this, branch and bound can take hours."""
_FEW_SUBSETS = 50_000
"""So few small subsets are scored sooner than branch and bound gets down to their size."""
_LINEAR = (LinearRegression, Ridge, RidgeClassifier)
_APPROXIMATE = Notice(
    "approximate-criterion",
    "The scores approximate leave-one-out from one fit. engine='refit' leaves rows out for real.",
)


@dataclass(frozen=True)
class Criterion:
    """An evaluator, whose losses are taken from ``offset`` to give scores."""

    evaluator: Evaluator
    offset: float
    notices: tuple[Notice, ...] = ()


def check_criterion(criterion: str, estimator: Estimator, scoring: Any, data: Dataset) -> None:
    if criterion not in CRITERIA:
        raise unknown("criterion", criterion, CRITERIA)
    if reason := _obstacle(criterion, estimator, scoring, data):
        raise InputError(f"criterion={criterion!r} {reason}.")


def _obstacle(criterion: str, estimator: Estimator, scoring: Any, data: Dataset) -> str | None:
    if criterion in ("cv", "virtual_loo"):
        if not hasattr(estimator, "fit") or isinstance(estimator, type):
            return f"needs an estimator such as Ridge(), not {estimator!r}"
    elif scoring is not None:
        return "is its own score. Leave scoring out, or use criterion='cv'"
    if criterion != "cv" and isinstance(data.response, Several):
        return "takes one target. With several, use criterion='cv'"
    if criterion != "cv" and data.metadata and data.metadata.params:
        return f"has no use for {listing(data.metadata.params)}. Use criterion='cv'"
    if criterion in ("cv", "cfs", "kernel"):
        return None
    if data.rows.groups is not None or data.rows.time is not None:
        return "treats rows as independent. With groups or time, use criterion='cv'"
    if criterion == "virtual_loo":
        reason = virtual_obstacle(estimator)
        return reason and f"cannot be used: {reason}. Use criterion='cv'"
    if estimator is None or (type(estimator) is LinearRegression and not estimator.positive):
        return None
    return "is for plain least squares. Use LinearRegression(), or criterion='cv'"


def make_criterion(
    criterion: str,
    estimator: Estimator,
    setup: Setup,
    workers: Workers,
    *,
    engine: str,
    **shortcuts: Any,
) -> Criterion:
    if criterion == "cfs":
        return _correlation(setup.data, setup.constraints.units)
    if criterion == "kernel":
        return _kernel(setup)
    if setup.problem is None:
        return _least_squares(criterion, estimator, setup.data, setup.constraints.units)
    if criterion == "virtual_loo":
        return _virtual(estimator, setup.problem, workers, engine=engine)
    return _cross_validated(estimator, setup.problem, workers, engine=engine, **shortcuts)


def _cross_validated(
    estimator: Estimator, problem: Problem, workers: Workers, *, engine: str, **shortcuts: Any
) -> Criterion:
    evaluator = make_evaluator(
        estimator, problem, engine=engine, workers=workers, threads=workers.jobs, **shortcuts
    )
    return Criterion(evaluator, score_offset(problem.metric), getattr(evaluator, "notices", ()))


def _virtual(estimator: Estimator, problem: Problem, workers: Workers, *, engine: str) -> Criterion:
    """Leave-one-out from one fit a subset, or from none where an engine can do it."""
    if not isinstance(problem.metric, Metric):
        raise InputError("criterion='virtual_loo' needs a built-in metric. Name one as scoring.")
    if engine == "refit" or type(estimator) in _LINEAR:
        made = _cross_validated(estimator, problem, workers, engine=engine)
        if engine == "refit" or made.evaluator.engine != "refit":
            return made
    evaluator = VirtualEvaluator(estimator, problem, workers)
    notices = () if type(estimator) in (*_LINEAR, KernelRidge) else (_APPROXIMATE,)
    return Criterion(evaluator, score_offset(problem.metric), notices)


def _least_squares(criterion: str, estimator: Estimator, data: Dataset, units: Units) -> Criterion:
    X = data.numbers(f"criterion={criterion!r}", units.members)
    intercept = estimator is None or estimator.fit_intercept
    evaluator = LeastSquaresEvaluator(
        criterion, X, data.target, data.rows.weights, units, intercept=intercept
    )
    return Criterion(evaluator, float(evaluator.gain))


def _kernel(setup: Setup) -> Criterion:
    data, units, seed = setup.data, setup.constraints.units, setup.seed
    X = StandardScaler(with_mean=False).fit_transform(
        data.numbers("criterion='kernel'", units.members)
    )
    strata, rows = data.response.strata, data.rows
    folds = (
        None
        if rows.are_independent
        else draw_folds(data.n_rows, 5, classes=strata, rows=rows, seed=seed)
    )
    return Criterion(KernelEvaluator(X, data, data.weights, units, folds, seed=seed), 1.0)


def _correlation(data: Dataset, units: Units) -> Criterion:
    X, weights = data.numbers("criterion='cfs'", units.members), data.rows.weights
    target = data.target if data.n_classes else data.response.responses[:, 0]
    return Criterion(CorrelationEvaluator(X, target, data.n_classes, weights, units), 0.0)


def suit_search(strategy: Strategy, space: Space, criterion: Criterion) -> tuple[Strategy, Space]:
    """Use what a least-squares criterion knows: a largest size, and a bound to prune by."""
    evaluator = criterion.evaluator
    if not isinstance(evaluator, LeastSquaresEvaluator):
        return strategy, space
    if max(space.min_size, len(space.kept), 1) > evaluator.most_columns:
        raise InputError(
            f"With so few samples, least squares can judge at most "
            f"{max(evaluator.most_columns, 0)} columns. Ask for fewer, or give more rows."
        )
    space = replace(space, max_size=min(space.max_size, evaluator.most_columns))
    is_prunable = space.n_units <= min(_MOST_BRANCHED + len(space.kept), evaluator.most_columns)
    gains_by_pruning = type(strategy) is Exhaustive and is_prunable and not _is_small(space)
    if strategy == BranchAndBound() or gains_by_pruning:
        strategy = BranchAndBound(bound=evaluator.bound)
    return strategy, space


def _is_small(space: Space) -> bool:
    return space.max_size <= space.n_units // 4 and log_legal_subsets(space) < np.log(_FEW_SUBSETS)
