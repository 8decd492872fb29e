"""Logistic regression with an L2 penalty, for two classes or more.

The engine finds the optimum that scikit-learn's solvers approach, so it differs from a refit by as
much as that refit stops short.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from fewest.core.arrays import Array, Estimator, Floats, Ints
from fewest.core.units import Subset
from fewest.data import Problem
from fewest.engines.base import PredictingEngine
from fewest.engines.class_weights import class_weights
from fewest.engines.fold_columns import KEPT_BYTES, FoldColumns
from fewest.engines.logistic_penalty import (
    has_l1_penalty,
    intercept_share,
    penalty_strength,
    setting,
)
from fewest.engines.numerical_guards import class_obstacle, has_close_scores
from fewest.engines.steps import FoldViews

if TYPE_CHECKING:
    from fewest.engines.logistic_kernels import FoldRows

SOLVERS = ("auto", "lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga")
MOST_PARAMETERS = 600
"""Beyond this, keeping a Hessian costs more than refitting without one."""


@dataclass(frozen=True)
class LogisticFit:
    """Columns in the order they came, and their coefficients in each fold, if all converged."""

    columns: Ints
    coefficients: list[Floats] | None


class LogisticEngine(PredictingEngine[LogisticFit]):
    """Solves each candidate from its parent's solution, which takes a few cheap steps."""

    name = "logistic"
    estimators = (LogisticRegression,)
    gains_from_threads = True

    def __init__(self, estimator: Estimator, problem: Problem, views: FoldViews) -> None:
        super().__init__(estimator, problem, views)
        self._columns = FoldColumns(views)
        self._n_logits = problem.n_classes - 1
        self._n_intercepts = int(estimator.fit_intercept)
        # With more classes, all of them are penalised, and their coefficients sum to zero.
        # Written against the first class, that penalty is the form of this matrix.
        self._coupling = np.eye(self._n_logits) - (self._n_logits > 1) / problem.n_classes
        n_kept = KEPT_BYTES // (8 * problem.n_classes * len(problem.target))
        self._kept_rows = [self._rows(fold) for fold in range(len(problem.folds))[:n_kept]]
        zeros = np.zeros(self._n_intercepts * self._n_logits)
        self._origin = LogisticFit(np.empty(0, dtype=np.intp), [zeros] * len(problem.folds))

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        if has_l1_penalty(estimator) or not 0 < penalty_strength(estimator) < np.inf:
            return "the penalty is not L2 with a finite, positive strength"
        if estimator.solver not in SOLVERS or setting(estimator, "dual", False):
            return "the solver is unknown, or works on the dual problem"
        if estimator.max_iter < 100 or not 0 <= estimator.tol <= 1e-4:
            return "max_iter or tol stops the solver sooner than by default"
        form = getattr(estimator, "multi_class", "auto")
        is_against_rest = estimator.solver == "liblinear" or form == "ovr"
        if is_against_rest if problem.n_classes > 2 else form == "multinomial":
            return "the model is neither plainly binary nor multinomial"
        return class_obstacle(problem, problem.weights) or _weight_obstacle(estimator, problem)

    def build(self, subset: Subset) -> LogisticFit:
        return self._moved(self._origin, self.problem.units.columns(subset))

    def add(self, state: LogisticFit, unit: int) -> LogisticFit | None:
        return None if state.coefficients is None else self._moved(state, self.problem.units[unit])

    def remove(self, state: LogisticFit, unit: int) -> LogisticFit | None:
        return self.add(state, unit)

    def state_bytes(self, state: LogisticFit) -> int:
        return state.columns.nbytes + sum(part.nbytes for part in state.coefficients or ())

    def predict(self, state: LogisticFit) -> Array:
        return self._predictions(state, state.columns[:0], np.zeros(2, dtype=np.intp))

    def predict_additions(self, state: LogisticFit, units: Ints) -> Array:
        table = self.problem.units
        bounds = np.concatenate([[0], np.cumsum(table.widths[units])])
        if len(units) > 1 and bounds[-1] > self.batch_size():
            halves = np.array_split(units, 2)
            return np.concatenate([self.predict_additions(state, half) for half in halves])
        if table.are_single:
            return self._predictions(state, table.members[units], bounds)
        return self._predictions(state, np.concatenate([table[unit] for unit in units]), bounds)

    def predict_removals(self, state: LogisticFit, units: Ints) -> Array:
        return self.predict_additions(state, units)  # A move toggles columns, in either direction.

    def _moved(self, state: LogisticFit, toggled: Ints) -> LogisticFit:
        """The state with these columns added, or with them removed."""
        if _are_new(toggled, state):
            columns = np.concatenate([state.columns, toggled])
        else:
            columns = state.columns[~np.isin(state.columns, toggled)]
        size = (self._n_intercepts + len(columns)) * self._n_logits
        logits, solutions = self._solve(
            state, toggled, np.array([0, len(toggled)]), wants_labels=False
        )
        has_failed = np.isnan(logits).any()
        return LogisticFit(columns, None if has_failed else [found[:size] for found in solutions])

    def _predictions(self, state: LogisticFit, toggled: Ints, bounds: Ints) -> Array:
        logits, _ = self._solve(state, toggled, bounds, wants_labels=self.metric.needs == "label")
        if self.metric.needs == "score":
            logits[has_close_scores(self.problem, logits)] = np.nan
        if self._n_logits == 1:
            return _binary_predictions(logits[:, 0], self.metric.needs)
        logits = np.concatenate([np.zeros_like(logits[:, :1]), logits], axis=1)
        if self.metric.needs == "label":
            return np.where(np.isnan(logits[:, 1]), -1, logits.argmax(axis=1))
        return softmax(logits, axis=1).transpose(0, 2, 1)

    def _solve(
        self, state: LogisticFit, toggled: Ints, bounds: Ints, *, wants_labels: bool
    ) -> tuple[Floats, list[Floats]]:
        """Held-out logits of each candidate, and the last candidate's coefficients by fold."""
        from fewest.engines.logistic_kernels import fit_moves

        columns, moves = self._layout(state, toggled, bounds)
        n_base = self._n_intercepts + len(state.columns)
        most = n_base + min(int(np.diff(bounds).max()), len(columns) - n_base)
        shape = (len(bounds) - 1, self._n_logits)
        if state.coefficients is None or most * self._n_logits > MOST_PARAMETERS:
            return np.full((*shape, self.problem.folds.bounds[-1]), np.nan), []
        parts, solutions = [], []
        for fold, start in enumerate(state.coefficients):
            data = self._training(fold, columns)
            logits = np.empty((*shape, data.design_test.shape[1]))
            # Centring changes nothing but a free intercept, and makes the Hessian well behaved.
            first = 1 if self._n_intercepts and data.penalties[0] == 0 else len(columns)
            solution = fit_moves(data, first, start, moves, bounds, wants_labels, most, logits)
            parts.append(logits)
            solutions.append(solution)
        return np.concatenate(parts, axis=2), solutions

    def _layout(self, state: LogisticFit, toggled: Ints, bounds: Ints) -> tuple[Ints, Ints]:
        """The design's columns, led by a stand-in for the intercept, and the toggled places."""
        base = np.concatenate([np.zeros(self._n_intercepts, dtype=np.intp), state.columns])
        if _are_new(toggled, state):
            return np.concatenate([base, toggled]), len(base) + np.arange(len(toggled))
        order = state.columns.argsort()
        places = self._n_intercepts + order[np.searchsorted(state.columns[order], toggled)]
        owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        return base, places[np.lexsort((-places, owners))]

    def _training(self, fold: int, columns: Ints) -> "FoldRows":
        from fewest.engines.logistic_kernels import FoldRows

        model = self.estimator
        design, design_test = self._columns.train(fold, columns), self._columns.test(fold, columns)
        penalties = np.full(len(columns), penalty_strength(model))
        if self._n_intercepts:
            design[0] = design_test[0] = 1.0
            penalties[0] *= intercept_share(model)
        rows = self._kept_rows[fold] if fold < len(self._kept_rows) else self._rows(fold)
        return FoldRows(design, design_test, penalties, self._coupling, *rows)

    def _rows(self, fold: int) -> tuple[Floats, Floats]:
        """The outcomes and weights of a fold's training rows."""
        problem, train = self.problem, self.problem.folds.train(fold)
        target = problem.target[train]
        weights = np.ones(len(train)) if problem.weights is None else problem.weights[train]
        outcomes = (target == np.arange(1, problem.n_classes)[:, None]).astype(np.float64)
        return outcomes, weights * class_weights(self.estimator, problem.classes, target, weights)


def _are_new(toggled: Ints, state: LogisticFit) -> bool:
    return len(toggled) == 0 or toggled[0] not in state.columns


def _binary_predictions(logits: Floats, needs: str) -> Array:
    if needs == "label":
        return ((logits > 0).view(np.int8) - np.isnan(logits).view(np.int8)).astype(np.intp)
    if needs == "score":
        return logits
    positive = expit(logits)
    return np.stack([1 - positive, positive], axis=1).transpose(0, 2, 1)


def _weight_obstacle(model: Estimator, problem: Problem) -> str | None:
    if model.class_weight is None or model.class_weight == "balanced":
        return None
    try:
        are_positive = bool(class_weights(model, problem.classes, problem.target).min() > 0)
    except (TypeError, ValueError):
        are_positive = False
    return None if are_positive else "class_weight does not give each class a positive weight"
