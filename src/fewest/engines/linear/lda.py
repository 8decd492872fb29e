"""Linear discriminant analysis, as a regression that always holds the class indicators.

The inverse Gram matrix of the indicators and some columns holds all that the model needs. With
``W`` the scatter within classes and ``m`` a class's mean, that class's row has ``-m @ inv(W)``
under the columns, and ``1 / count + m @ inv(W) @ m`` under its own indicator.
"""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fewest.core.arrays import Array, Bools, Estimator, Floats
from fewest.data import Problem
from fewest.engines.linear.engine import LinearEngine, winning_labels
from fewest.engines.linear.equations import MOST_INFLATION, System, size_obstacle
from fewest.engines.linear.parameters import parameter_obstacle, trains_on_every_class
from fewest.engines.linear.solution import Moves, Solution
from fewest.engines.steps import FoldViews


class DiscriminantEngine(LinearEngine):
    """LDA without shrinkage, under any of its solvers."""

    name = "lda"
    estimators = (LinearDiscriminantAnalysis,)

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        if not problem.n_classes:
            return "LinearDiscriminantAnalysis is not made for this kind of target"
        if sparse.issparse(views.X):
            return "LinearDiscriminantAnalysis takes no sparse data"
        if estimator.shrinkage or estimator.covariance_estimator is not None:
            return "shrinkage makes the covariance of two columns depend on the others"
        if estimator.priors is not None and estimator.solver != "svd":
            return "this solver weights the covariance by the priors"
        if not trains_on_every_class(problem):
            return "a fold trains without one of the classes"
        reason = parameter_obstacle(estimator, problem.classes)
        if not reason and estimator.priors is not None and not np.all(estimator.priors):
            return "a prior is zero"
        return reason or size_obstacle(problem, views)

    def _system(self) -> System:
        """The model takes no sample weights, so they count only in the losses."""
        indicators, model = np.eye(self.problem.n_classes)[self.problem.target], self.estimator
        system = System(indicators, targets=indicators[:, :0])
        if model.solver != "svd":
            return replace(system, cutoff=1e-6, ignores_constants=model.solver != "eigen")
        return replace(system, most_inflation=min(MOST_INFLATION, 0.5 / max(model.tol, 1e-9) ** 2))

    @cached_property
    def _counts(self) -> Floats:
        """``(fold, class)``."""
        return self.equations.gram.diagonal[0][:, self.equations.fixed]

    @cached_property
    def _priors(self) -> Floats:
        """``(fold, class)``."""
        given = self.estimator.priors
        if given is None:
            return self._counts / self._counts.sum(axis=1, keepdims=True)
        return np.broadcast_to(np.asarray(given) / np.sum(given), self._counts.shape)

    @cached_property
    def _divisors(self) -> Floats:
        """``(fold, 1, 1)``: what the model divides the scatter by, to make it a covariance."""
        is_unbiased = self.estimator.solver == "svd" and _svd_is_unbiased()
        return self._counts.sum(axis=1)[:, None, None] - is_unbiased * self.problem.n_classes

    def _predictions(self, state: Solution, moves: Moves) -> tuple[Array, Bools]:
        inverse = state.moved_coefficients(moves)
        is_sure = state.strain(moves).max(axis=0) < 1
        if self.equations.inert.any():
            is_sure &= ~state.blind(moves).any(axis=0)
        if self.problem.n_classes > 2 and self.estimator.solver == "svd":
            is_sure &= self._keeps_every_direction(state, moves, inverse)
        decisions = self._decisions(state, moves, *self._coefficients(inverse, moves))
        needs = self.metric.needs
        if needs == "label":
            labels, is_clear = winning_labels(decisions)
            return labels.T, is_sure & is_clear.all(axis=0)
        if needs == "score":
            contrasts = decisions if len(decisions) == 1 else decisions[1:] - decisions[0]
            is_sure &= self._has_stable_order(state, moves, contrasts)
        if len(decisions) > 1:
            return softmax(decisions, axis=0).T, is_sure
        if needs == "score":
            return decisions[0].T, is_sure
        positive = expit(decisions[0])
        return np.array([1 - positive, positive]).T, is_sure

    def _coefficients(self, inverse: Floats, moves: Moves) -> tuple[Floats, Floats]:
        """The decision functions' coefficients, of the state's columns and of the added one."""
        classes = np.arange(self.problem.n_classes)
        lengths = inverse[:, classes, classes] - 1 / self._counts[..., None]
        shared, own = inverse * -self._divisors[..., None], moves.step * -self._divisors
        # Every indicator gets the same intercept, so a held-out row's own class has no say.
        intercepts = np.log(self._priors)[..., None] - lengths * self._divisors / 2
        shared[:, :, : self.problem.n_classes] = intercepts[:, :, None]
        if self.problem.n_classes == 2:
            return shared[:, 1:] - shared[:, :1], own[:, 1:] - own[:, :1]
        return shared, own

    def _keeps_every_direction(
        self, state: Solution, moves: Moves, inverse: Floats
    ) -> Bools | bool:
        """The SVD solver drops any direction in which the class means barely differ."""
        n_classes, least = self.problem.n_classes, 2 * self.estimator.tol**2
        size = len(state.columns) - n_classes
        rank = min(size + (moves.added is not None) - (moves.removed is not None), n_classes - 1)
        if rank < 2:
            return True
        between = self._between(inverse)
        if moves.added is not None and size >= rank:
            # One more column narrows no direction, so the state's narrowest bounds them all.
            narrowest = np.linalg.eigvalsh(self._between(state.coefficients[..., None]))[..., 1]
            if (narrowest > least * np.einsum("fmcc->fm", between)).all():
                return True
        spreads = np.linalg.eigvalsh(between)[..., -rank:]
        shares = spreads / spreads[..., -1:]
        return ~((shares > 1e-14) & (shares < least)).any(axis=(0, 2))

    def _between(self, inverse: Floats) -> Floats:
        """``(fold, candidate, class, class)``: the whitened class means' weighted scatter."""
        identity, priors = np.eye(self.problem.n_classes), self._priors[:, None, None]
        products = inverse[:, :, : len(identity)].transpose(0, 3, 1, 2)
        products = np.where(np.abs(products) < 1e100, products, 0)
        centring = np.sqrt(priors.mT) * (identity - priors)
        return centring @ (products - identity / self._counts[:, None, None]) @ centring.mT


@cache
def _svd_is_unbiased() -> bool:
    """Whether this scikit-learn takes the number of classes from the divisor, as older ones do."""
    model = LinearDiscriminantAnalysis().fit([[-1.0], [1.0], [0.0], [2.0]], [0, 0, 1, 1])
    return bool(model.coef_[0, 0] < 0.75)
