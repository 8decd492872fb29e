"""Ridge regression, least squares and the ridge classifier, for any folds."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Real

import numpy as np
from scipy import sparse
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier

from fewest.core.arrays import Array, Bools, Estimator, Floats, Ints
from fewest.data import Problem
from fewest.engines.linear.engine import LinearEngine, winning_labels
from fewest.engines.linear.equations import System, row_weights, size_obstacle
from fewest.engines.linear.parameters import parameter_obstacle, trains_on_every_class
from fewest.engines.linear.solution import Moves, Solution
from fewest.engines.steps import FoldViews


class RidgeEngine(LinearEngine):
    """Predicts the held-out rows of each fold from that fold's exact solution."""

    name = "ridge"
    estimators = (Ridge, LinearRegression, RidgeClassifier)
    _n_sides = 1

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        return model_obstacle(estimator, problem, views) or size_obstacle(problem, views)

    def _system(self) -> System:
        model = self.estimator
        return System(
            fixed=np.ones((len(self.problem.target), int(model.fit_intercept))),
            targets=self._targets(),
            weights=self.problem.weights,
            penalty=float(getattr(model, "alpha", 0)),
            # Releases without ``tol`` cut off at rounding level, which this floor covers.
            cutoff=max(getattr(model, "tol", 0), 1e-9) if type(model) is LinearRegression else 0,
            n_sides=self._n_sides,
            fits=self._fits(),
        )

    def _targets(self) -> Floats:
        """``(rows, targets)``: the numbers, or plus and minus one for each class."""
        target, n_classes = self.problem.target, self.problem.n_classes
        if not n_classes:
            return target[:, None] - self._centre
        return np.where(target[:, None] == np.arange(n_classes == 2, n_classes), 1.0, -1.0)

    @cached_property
    def _centre(self) -> float:
        """What is taken from a numeric target for accuracy, and put back in the predictions."""
        target = self.problem.target
        return float(target.sum()) / len(target) if self.estimator.fit_intercept else 0.0

    def _fits(self) -> Sequence[tuple[Floats, Ints]] | None:
        if not getattr(self.estimator, "class_weight", None):
            return None
        target = self.problem.target
        return [
            (self._class_weighted(train, np.bincount(target[train])), test)
            for train, test in self.problem.folds
        ]

    def _class_weighted(self, rows: Ints, counts: Ints) -> Floats:
        """Every row's weight in a fit to ``rows`` that counts so many rows of each class."""
        chosen, problem = getattr(self.estimator, "class_weight", None), self.problem
        weights = row_weights(rows, len(problem.target), problem.weights)
        if not chosen or problem.classes is None:
            return weights
        if chosen == "balanced":
            return weights * (counts.sum() / len(counts) / counts)[problem.target]
        factors = np.array([chosen.get(label, 1.0) for label in problem.classes])
        return weights * factors[problem.target]

    def _predictions(self, state: Solution, moves: Moves) -> tuple[Array, Bools]:
        decisions, is_sure = self._held_out_decisions(state, moves)
        if self.metric.needs == "value":
            decisions += self._centre
        if self.metric.needs == "score":
            is_sure &= self._has_stable_order(state, moves, decisions)
        if self.metric.needs != "label":
            return decisions[0].T if len(decisions) == 1 else decisions.T, is_sure
        labels, is_clear = winning_labels(decisions)
        if not is_clear.all():
            is_sure &= (is_clear | self._may_tie(state, moves)).all(axis=0)
        return labels.T, is_sure

    def _held_out_decisions(self, state: Solution, moves: Moves) -> tuple[Floats, Bools]:
        decisions = self._decisions(state, moves, state.moved_coefficients(moves), moves.step)
        return decisions, state.strain(moves).max(axis=0) < 1

    def _may_tie(self, state: Solution, moves: Moves) -> Bools | bool:
        """``(row, candidate)``: where a fit has only its intercept, and rounding cannot matter.

        Either the tie is exact, and the first class wins, or any one class gives the same loss.
        """
        is_exact = not self.equations.system.fits and self.problem.weights is None
        is_fair = self.metric.is_balanced and not self.problem.is_pooled
        if not (is_exact or is_fair):
            return False
        return np.repeat(state.blind(moves), np.diff(self.problem.folds.bounds), axis=0)


def model_obstacle(model: Estimator, problem: Problem, views: FoldViews) -> str | None:
    if (type(model) is RidgeClassifier) != bool(problem.n_classes):
        return f"{type(model).__name__} is not made for this kind of target"
    if model.positive:
        return "positive=True has no closed form"
    if not isinstance(getattr(model, "alpha", 0.0), Real):
        return "alpha is not a single number"
    exact = ("auto",) if sparse.issparse(views.X) else ("auto", "cholesky", "svd")
    if getattr(model, "solver", "auto") not in exact or getattr(model, "max_iter", None):
        return "an iterative solver or max_iter was chosen, and stops short of the exact solution"
    if problem.n_classes and (reason := _classifier_obstacle(model, problem)):
        return reason
    return parameter_obstacle(model, problem.classes)


def _classifier_obstacle(model: RidgeClassifier, problem: Problem) -> str | None:
    if getattr(problem.metric, "needs", None) == "proba":
        return "RidgeClassifier gives no probabilities"
    if isinstance(model.class_weight, dict) and min(model.class_weight.values(), default=1) < 0:
        return "a class weight is negative"
    return None if trains_on_every_class(problem) else "a fold trains without one of the classes"
