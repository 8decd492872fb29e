"""The criteria that a wrapper can search by, each checked against the estimator and the rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier

from fewest.core.arrays import Estimator
from fewest.core.errors import InputError, Notice, unknown
from fewest.core.metrics import Metric
from fewest.core.problem import Problem
from fewest.core.space import Space
from fewest.core.units import Units
from fewest.engines.virtual import virtual_obstacle
from fewest.evaluation.criteria.correlation import CorrelationEvaluator
from fewest.evaluation.criteria.least_squares import LEAST_SQUARES_CRITERIA, LeastSquaresEvaluator
from fewest.evaluation.criteria.virtual import VirtualEvaluator
from fewest.evaluation.evaluator import Evaluator
from fewest.evaluation.incremental import make_evaluator
from fewest.evaluation.workers import Workers
from fewest.search import BranchAndBound, Exhaustive, Strategy
from fewest.search.counting import log_legal_subsets
from fewest.selectors.inputs import Inputs
from fewest.selectors.scoring import as_score
from fewest.selectors.wrapper_setup import Setup

CRITERIA = ("cv", "virtual_loo", *LEAST_SQUARES_CRITERIA, "cfs")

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
class Judge:
    """An evaluator, and the way from its losses to scores, where larger is better."""

    evaluator: Evaluator
    as_score: Callable[[Any], Any]
    notices: tuple[Notice, ...] = ()


def check_criterion(criterion: str, estimator: Estimator, scoring: Any, inputs: Inputs) -> None:
    if criterion not in CRITERIA:
        raise unknown("criterion", criterion, CRITERIA)
    if reason := _obstacle(criterion, estimator, scoring, inputs):
        raise InputError(f"criterion={criterion!r} {reason}.")


def _obstacle(criterion: str, estimator: Estimator, scoring: Any, inputs: Inputs) -> str | None:
    if criterion in ("cv", "virtual_loo"):
        if not hasattr(estimator, "fit") or isinstance(estimator, type):
            return f"needs an estimator such as Ridge(), not {estimator!r}"
    elif scoring is not None:
        return "is its own score. Leave scoring out, or use criterion='cv'"
    if criterion in ("cv", "cfs"):
        return None
    if inputs.rows.groups is not None or inputs.rows.time is not None:
        return "treats rows as independent. With groups or time, use criterion='cv'"
    if criterion == "virtual_loo":
        reason = virtual_obstacle(estimator)
        return reason and f"cannot be used: {reason}. Use criterion='cv'"
    if estimator is None or (type(estimator) is LinearRegression and not estimator.positive):
        return None
    return "is for plain least squares. Use LinearRegression(), or criterion='cv'"


def make_judge(
    criterion: str,
    estimator: Estimator,
    setup: Setup,
    workers: Workers,
    *,
    engine: str,
    racing: bool,
) -> Judge:
    if criterion == "cfs":
        return _correlation(setup.inputs, setup.menu.units)
    if setup.problem is None:
        return _least_squares(criterion, estimator, setup.inputs, setup.menu.units)
    if criterion == "virtual_loo":
        return _virtual(estimator, setup.problem, workers, engine=engine)
    return _cross_validated(estimator, setup.problem, workers, engine=engine, racing=racing)


def _cross_validated(
    estimator: Estimator, problem: Problem, workers: Workers, *, engine: str, racing: bool = False
) -> Judge:
    evaluator = make_evaluator(
        estimator, problem, engine=engine, racing=racing, workers=workers, threads=workers.jobs
    )
    return Judge(evaluator, partial(as_score, problem.metric), getattr(evaluator, "notices", ()))


def _virtual(estimator: Estimator, problem: Problem, workers: Workers, *, engine: str) -> Judge:
    """Leave-one-out from one fit a subset, or from none where an engine can do it."""
    if not isinstance(problem.metric, Metric):
        raise InputError("criterion='virtual_loo' needs a built-in metric. Name one as scoring.")
    if engine == "refit" or type(estimator) in _LINEAR:
        judge = _cross_validated(estimator, problem, workers, engine=engine)
        if engine == "refit" or judge.evaluator.engine != "refit":
            return judge
    evaluator = VirtualEvaluator(estimator, problem, workers)
    notices = () if type(estimator) in (*_LINEAR, KernelRidge) else (_APPROXIMATE,)
    return Judge(evaluator, partial(as_score, problem.metric), notices)


def _least_squares(criterion: str, estimator: Estimator, inputs: Inputs, units: Units) -> Judge:
    X = inputs.numbers(f"criterion={criterion!r}", units.members)
    intercept = estimator is None or estimator.fit_intercept
    evaluator = LeastSquaresEvaluator(
        criterion, X, inputs.target, inputs.rows.weights, units, intercept=intercept
    )
    return Judge(evaluator, partial(np.subtract, 1 if evaluator.gain else 0))


def _correlation(inputs: Inputs, units: Units) -> Judge:
    X, weights = inputs.numbers("criterion='cfs'", units.members), inputs.rows.weights
    return Judge(
        CorrelationEvaluator(X, inputs.target, inputs.n_classes, weights, units), np.negative
    )


def suit_search(strategy: Strategy, space: Space, judge: Judge) -> tuple[Strategy, Space]:
    """Use what a least-squares criterion knows: a largest size, and a bound to prune by."""
    evaluator = judge.evaluator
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
