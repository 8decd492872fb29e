"""Cox regression with an optional ridge penalty, as scikit-survival fits it."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from fewest.core.arrays import Array, Bools, Estimator, Floats, Ints
from fewest.core.units import Subset
from fewest.data import Problem
from fewest.engines.base import PredictingEngine
from fewest.engines.fold_columns import FoldColumns
from fewest.engines.steps import FoldViews
from fewest.stats.proportional import ScoreTests, newton_fit
from fewest.targets.risk_sets import RiskSets

_CLASSES = (
    "sksurv.linear_model.coxph.CoxPHSurvivalAnalysis",
    "fewest.models.proportional.CoxRegression",
)
_SETTLED = 1e-15
"""A step that promises so little gain in the log likelihood moves no risk measurably."""
_MOST_SHARED_STEPS = 12
_WIDEST_RISKS = 30.0
"""Risks further apart mean that some coefficient is running off to infinity."""
_BATCH_CELLS = 2**15


@dataclass(frozen=True)
class CoxFit:
    """Columns in the order they came, and their coefficients in each fold: NaN where in doubt."""

    columns: Ints
    coefficients: Floats


class CoxEngine(PredictingEngine[CoxFit]):
    """Steps all candidates at once from the parent's fit, by the curvature of its score tests."""

    name = "cox"

    def __init__(self, estimator: Estimator, problem: Problem, views: FoldViews) -> None:
        super().__init__(estimator, problem, views)
        self._columns, self._penalty = FoldColumns(views), float(estimator.alpha)
        target, weights, efron = problem.target, problem.data.weights, estimator.ties == "efron"
        self._sets = [
            RiskSets.in_time(target[own], weights[own], efron=efron) for own, _ in problem.folds
        ]

    @classmethod
    def reproduces(cls, estimator: Estimator) -> bool:
        """By name, since scikit-survival need not be installed."""
        return f"{type(estimator).__module__}.{type(estimator).__name__}" in _CLASSES

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        if getattr(problem.metric, "needs", None) != "risk":
            return "the metric is not one of risk scores"
        if not isinstance(estimator.alpha, Real) or not 0 <= float(estimator.alpha) < np.inf:
            return "alpha is not one finite number of zero or more"
        if estimator.ties not in ("breslow", "efron"):
            return "the rule for ties is unknown"
        if getattr(estimator, "n_iter", 100) < 100 or getattr(estimator, "tol", 0) > 1e-9:
            return "n_iter or tol stops the solver sooner than by default"
        if problem.weights is not None and not has_fit_parameter(estimator, "sample_weight"):
            return "the model takes no weights"
        if not all(problem.target["event"][train].any() for train, _ in problem.folds):
            return "a fold has no event among its training rows"
        return None

    def build(self, subset: Subset) -> CoxFit:
        origin = CoxFit(np.empty(0, dtype=np.intp), np.empty((len(self._sets), 0)))
        return self._grown(origin, self.problem.units.columns(subset))

    def add(self, state: CoxFit, unit: int) -> CoxFit:
        return self._grown(state, self.problem.units[unit])

    def remove(self, state: CoxFit, unit: int) -> CoxFit:
        stays = ~np.isin(state.columns, self.problem.units[unit])
        return self._fitted(state.columns[stays], state.coefficients[:, stays])

    def state_bytes(self, state: CoxFit) -> int:
        return state.columns.nbytes + state.coefficients.nbytes

    def predict(self, state: CoxFit) -> Array:
        folds = enumerate(state.coefficients)
        return np.hstack([own @ self._columns.test(at, state.columns) for at, own in folds])[None]

    def predict_additions(self, state: CoxFit, units: Ints) -> Array:
        table = self.problem.units
        risks = np.empty((len(units), self.problem.folds.bounds[-1]))
        is_single = (table.widths[units] == 1) & np.isfinite(state.coefficients).all()
        for at in np.flatnonzero(~is_single):
            risks[at] = self.predict(self.add(state, units[at]))
        singles, size = np.flatnonzero(is_single), max(_BATCH_CELLS // len(self.problem.target), 8)
        for start in range(0, len(singles), size):
            batch = singles[start : start + size]
            added = table.members[table.starts[units[batch]]]
            risks[batch] = np.hstack(
                [self._with_each(state, added, fold) for fold in range(len(self._sets))]
            )
        return risks

    def predict_removals(self, state: CoxFit, units: Ints) -> Array:
        return np.vstack([self.predict(self.remove(state, unit)) for unit in units])

    def _grown(self, state: CoxFit, added: Ints) -> CoxFit:
        starts = np.pad(state.coefficients, [(0, 0), (0, len(added))])
        return self._fitted(np.concatenate([state.columns, added]), starts)

    def _fitted(self, columns: Ints, starts: Floats) -> CoxFit:
        folds = enumerate(np.nan_to_num(starts))
        solutions = [self._solve(at, self._training(at, columns), start) for at, start in folds]
        return CoxFit(columns, np.array(solutions))

    def _training(self, fold: int, columns: Ints) -> Floats:
        values = self._sets[fold].arranged(self._columns.train(fold, columns))
        return values - values.mean(axis=1, keepdims=True)

    def _solve(self, fold: int, columns: Floats, start: Floats) -> Floats:
        if len(columns) == 0:
            return start
        sets, doubtful = self._sets[fold], np.full(len(start), np.nan)
        try:
            fit = newton_fit(sets, columns, self._penalty, start)
        except np.linalg.LinAlgError:
            return doubtful
        risks = fit.coefficients @ columns
        is_sound = np.ptp(risks) < _WIDEST_RISKS and self._is_determined(fold, columns, risks)
        return fit.coefficients if fit.has_converged and is_sound else doubtful

    def _is_determined(self, fold: int, columns: Floats, risks: Floats) -> bool:
        """Whether the likelihood curves in every direction, whatever the columns' units."""
        information = self._sets[fold].at(risks).information(columns)
        information += self._penalty * np.eye(len(columns))
        lengths = np.sqrt(np.vecdot(columns, columns) + self._penalty) + 1e-150
        return bool(np.linalg.eigvalsh(information / np.outer(lengths, lengths))[0] > 1e-8)

    def _with_each(self, state: CoxFit, added: Ints, fold: int) -> Floats:
        """The fold's held-out risks with each of the columns ``added`` in turn."""
        parent, candidates = self._training(fold, state.columns), self._training(fold, added)
        shared, own, is_settled = self._shared_steps(fold, parent, candidates, state)
        for at in np.flatnonzero(~is_settled):
            columns = np.vstack([parent, candidates[at]])
            solution = self._solve(fold, columns, np.append(state.coefficients[fold], 0))
            shared[at], own[at] = solution[:-1], solution[-1]
        test = self._columns.test
        return shared @ test(fold, state.columns) + own[:, None] * test(fold, added)

    def _shared_steps(
        self, fold: int, parent: Floats, candidates: Floats, state: CoxFit
    ) -> tuple[Floats, Floats, Bools]:
        """Each candidate's coefficients of the parent's columns and of its own, and whether they
        settled. Most candidates change the fit so little that its curvature serves for them."""
        sets, penalty, start = self._sets[fold], self._penalty, state.coefficients[fold]
        tests = ScoreTests.at(sets.at(start @ parent), parent, candidates, penalty)
        own = tests.scores / tests.variances
        shared = start - own[:, None] * tests.projections
        is_settled, promised = np.zeros(len(own), dtype=bool), tests.statistics
        moving = np.flatnonzero(np.isfinite(tests.variances))
        for _ in range(_MOST_SHARED_STEPS):
            columns, projections = candidates[moving], tests.projections[moving]
            residuals = sets.at(shared[moving] @ parent + own[moving, None] * columns).residuals
            pulls = residuals @ parent.T - penalty * shared[moving]
            own_pulls = np.vecdot(residuals, columns) - penalty * own[moving]
            own_steps = (own_pulls - np.vecdot(projections, pulls)) / tests.variances[moving]
            steps = pulls @ tests.inverse - own_steps[:, None] * projections
            shared[moving] += steps
            own[moving] += own_steps
            gains = np.vecdot(steps, pulls) + own_steps * own_pulls
            is_settled[moving] = gains < _SETTLED
            is_closing_in = (gains >= _SETTLED) & (gains < promised[moving] / 10)
            promised[moving] = gains
            if (moving := moving[is_closing_in]).size == 0:
                break
        return shared, own, is_settled
