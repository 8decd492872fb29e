"""Ridge regression, least squares and the ridge classifier, for any folds."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Real

import numpy as np
from scipy import sparse
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier

from fewest.core.arrays import Array, Bools, Estimator, Floats, Ints
from fewest.core.problem import Problem
from fewest.engines.linear.algebra import Moves, Solution
from fewest.engines.linear.engine import LinearEngine, System
from fewest.engines.linear.parameters import parameter_obstacle, trains_on_every_class
from fewest.engines.steps import FoldViews


class RidgeEngine(LinearEngine):
    """Predicts the held-out rows of each fold from that fold's exact solution."""

    name = "ridge"
    estimators = (Ridge, LinearRegression, RidgeClassifier)

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        return _model_obstacle(estimator, problem, views) or cls._size_obstacle(problem, views)

    def _system(self) -> System:
        model, n_rows = self.estimator, len(self.problem.target)
        fixed = np.ones((n_rows, int(model.fit_intercept)))
        if type(model) is not LinearRegression:
            return System(fixed, self._targets - self._centre, penalty=float(model.alpha))
        # Older releases of scikit-learn cut off at rounding level, which this bound covers too.
        cutoff = max(getattr(model, "tol", 0.0), 1e-9)
        return System(fixed, self._targets - self._centre, cutoff=cutoff)

    @cached_property
    def _targets(self) -> Floats:
        """``(rows, targets)``: the numbers, or plus and minus one for each class."""
        target, n_classes = self.problem.target, self.problem.n_classes
        if not n_classes:
            return target[:, None].astype(np.float64)
        return np.where(target[:, None] == np.arange(n_classes == 2, n_classes), 1.0, -1.0)

    @cached_property
    def _centre(self) -> float:
        """What is taken from a numeric target for accuracy, and put back in the intercept."""
        is_centred = self.estimator.fit_intercept and not self.problem.n_classes
        return float(self._targets.sum()) / len(self._targets) if is_centred else 0.0

    @property
    def _is_partition(self) -> bool:
        return super()._is_partition and not getattr(self.estimator, "class_weight", None)

    def _training_weights(self, fold: int) -> Floats:
        weights = super()._training_weights(fold)
        if not getattr(self.estimator, "class_weight", None):
            return weights
        counts = np.bincount(self.problem.target[self.problem.folds.train(fold)])
        return weights * self._class_weights(counts)

    def _class_weights(self, counts: Ints) -> Floats:
        """The factor of every row, in a fit that sees so many rows of each class."""
        chosen, problem = getattr(self.estimator, "class_weight", None), self.problem
        if chosen == "balanced":
            return (counts.sum() / len(counts) / counts)[problem.target]
        assert problem.classes is not None
        return np.array([chosen.get(label, 1.0) for label in problem.classes])[problem.target]

    def _predictions(self, state: Solution, moves: Moves) -> tuple[Array, Bools]:
        decisions, is_sure = self._held_out_decisions(state, moves)
        if self.problem.n_classes == 0:
            decisions += self._centre
        if self.problem.metric.needs != "label":  # type: ignore[union-attr]
            return decisions[0].T if len(decisions) == 1 else decisions.T, is_sure
        labels, is_clear = self._labels(decisions)
        if not is_clear.all():
            is_sure &= (is_clear | self._is_truly_tied(state, moves)).all(axis=0)
        return labels.T, is_sure

    def _held_out_decisions(self, state: Solution, moves: Moves) -> tuple[Floats, Bools]:
        decisions = self._decisions(state, moves, state.moved_coefficients(moves), moves.step)
        return decisions, self._strain(state, moves).max(axis=0) < 1

    def _is_truly_tied(self, state: Solution, moves: Moves) -> Bools:
        """``(row, candidate)``: a model with only an intercept may tie, and then the first wins."""
        metric = self.problem.metric.name  # type: ignore[union-attr]
        is_exact = self._is_partition and self.problem.weights is None
        is_fair = metric in ("ber", "balanced_accuracy") and not self.problem.is_pooled
        if not (is_exact or is_fair):
            return np.zeros(1, dtype=bool)
        return np.repeat(self._blind(state, moves), np.diff(self.problem.folds.bounds), axis=0)


class LeaveOneOutEngine(RidgeEngine):
    """Exact leave-one-out from one fit: a held-out residual is the residual over ``1 - leverage``.

    Balanced class weights depend on the class of the row left out, so they need one fit a class.
    """

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        if not (problem.folds.is_leave_one_out and views.is_shared):
            return "one fit serves only leave-one-out without steps"
        return _model_obstacle(estimator, problem, views)

    @cached_property
    def tests(self) -> Sequence[Ints]:
        rows, target = self.problem.folds.held_out, self.problem.target
        if getattr(self.estimator, "class_weight", None) != "balanced":
            return [rows]
        return [rows[target[rows] == code] for code in range(self.problem.n_classes)]

    @property
    def _is_partition(self) -> bool:
        return False

    def _training_weights(self, fold: int) -> Floats:
        weights = self._weights_of(self.problem.folds.held_out)
        if not getattr(self.estimator, "class_weight", None):
            return weights
        counts = np.bincount(self.problem.target)
        counts[fold] -= 1
        return weights * self._class_weights(counts)

    @cached_property
    def _groups(self) -> list[tuple[Floats, Floats]]:
        """For each fit, the weights ``(rows, 1)`` and targets ``(targets, rows, 1)`` it serves."""
        return [
            (self._training_weights(fit)[rows, None], self.system.targets[rows].T[..., None])
            for fit, rows in enumerate(self.tests)
        ]

    @cached_property
    def _order(self) -> Ints:
        """Where each held-out row is, when the fits' rows are laid end to end."""
        return np.argsort(np.concatenate(self.tests))[self.problem.folds.held_out]

    def _held_out_decisions(self, state: Solution, moves: Moves) -> tuple[Floats, Bools]:
        fits = [self._left_out(fit, state, moves) for fit in range(len(self.tests))]
        decisions, slack = zip(*fits, strict=True)
        is_sure = (self._strain(state, moves) < slack).all(axis=0)
        if len(fits) == 1:
            return decisions[0], is_sure
        return np.concatenate(decisions, axis=1)[:, self._order], is_sure

    def _left_out(self, fit: int, state: Solution, moves: Moves) -> tuple[Floats, Floats]:
        """Decisions ``(target, row, candidate)``, and each candidate's least ``1 - leverage``."""
        weights, targets = self._groups[fit]
        X = self.gram.design.held_out(fit, state.columns)
        white = X @ state.whitener[fit].T
        change = X @ moves.direction[fit]
        if moves.added is not None:
            change += self.gram.design.held_out(fit, moves.added)
        misses = change * moves.step[fit, :, None]
        misses += (white @ state.white_targets[fit]).T[..., None] - targets
        slack = np.square(change, out=change)
        slack *= -moves.gain[fit]
        slack -= np.vecdot(white, white)[:, None]
        slack *= weights
        slack += 1
        misses /= slack
        misses += targets
        return misses, slack.min(axis=0)

    def _is_truly_tied(self, state: Solution, moves: Moves) -> Bools:
        return np.zeros(1, dtype=bool)


def _model_obstacle(model: Estimator, problem: Problem, views: FoldViews) -> str | None:
    name = type(model).__name__
    if (type(model) is RidgeClassifier) != bool(problem.n_classes):
        return f"{name} is not made for this kind of target"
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
    if problem.metric.needs == "proba":  # type: ignore[union-attr]
        return "RidgeClassifier gives no probabilities"
    if isinstance(model.class_weight, dict) and min(model.class_weight.values(), default=1) < 0:
        return "a class weight is negative"
    return None if trains_on_every_class(problem) else "a fold trains without one of the classes"
