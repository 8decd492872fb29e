"""A short list of units, and the wrapper searches that run on it within one training set."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge, lasso_path

from fewest.auto.designs import DesignMatrix, Designs
from fewest.auto.splits import choice_folds
from fewest.core.arrays import Estimator, Floats, Ints, dense
from fewest.core.batches import Batch
from fewest.core.folds import Folds
from fewest.core.space import Space, unit_costs
from fewest.core.units import Subset, Units
from fewest.data import Dataset, Problem
from fewest.metrics import METRICS
from fewest.models.base import Family, Training
from fewest.search import BranchAndBound, Exhaustive, Strategy
from fewest.wrapper.criteria.least_squares import LeastSquaresEvaluator
from fewest.wrapper.evaluator import Evaluator
from fewest.wrapper.incremental import make_evaluator

_ROWS_FOR_LEAVE_ONE_OUT = 200
_WORTH_PRUNING = 500
_PENALTIES = np.geomspace(0.95, 0.03, 20)
"""The lasso's, as shares of the one at which its first column enters."""


@dataclass(frozen=True)
class Shortlist:
    """Some of the units, renumbered from zero, with their prepared columns side by side."""

    units: Ints
    X: Floats
    pieces: Units
    space: Space

    @classmethod
    def of(cls, design: DesignMatrix, space: Space, wanted: Ints) -> "Shortlist":
        units = np.union1d(wanted, space.kept).astype(np.intp)
        if design.pieces.are_single:
            pieces = Units.single(design.pieces.members[units])
        else:
            pieces = Units.bundled([design.pieces[unit] for unit in units])
        kept = tuple(np.searchsorted(units, space.kept).tolist())
        costs = None if space.costs is None else space.costs[units]
        within = Space(len(units), min(space.max_size, len(units)), kept, costs, space.budget)
        X = dense(design.train[:, pieces.members])
        return cls(units, X, Units(np.arange(X.shape[1]), pieces.starts), within)

    def by_unit(self, combine: np.ufunc, scores: Floats) -> Floats:
        return combine.reduceat(scores, self.pieces.starts[:-1])

    @property
    def owners(self) -> Ints:
        return np.repeat(self.units, self.pieces.widths)

    def in_pieces(self) -> "Shortlist":
        """Each prepared column on its own, which is far quicker. A unit enters with its first."""
        width, kept = self.X.shape[1], tuple(self.pieces.columns(self.space.kept).tolist())
        steps = self.space.max_size - len(self.space.kept)
        steps *= 1 if self.pieces.are_single else 2
        space = Space(width, min(width, len(kept) + steps), kept)
        return Shortlist(self.owners, self.X, Units.single(width), space)

    def limited(self, size: int) -> "Shortlist":
        most = min(self.space.max_size, len(self.space.kept) + size)
        return replace(self, space=replace(self.space, max_size=most))

    def lasso_order(self, data: Dataset, weights: Floats) -> Ints:
        """The units of the columns that the lasso takes up. Kept units are not penalised."""
        roots, kept = np.sqrt(weights)[:, None], self.pieces.columns(self.space.kept)
        X, responses = self.X * roots, data.response.responses * roots
        given = linalg.orth(np.hstack([roots, X[:, kept]]))
        X, responses = (each - given @ (given.T @ each) for each in (X, responses))
        if self.space.budget is not None:
            costs = np.repeat(unit_costs(self.space), self.pieces.widths)
            X /= np.sqrt(np.maximum(costs / (costs.mean() or 1), 0.01))
        responses /= responses.std() or 1
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            path = lasso_path(
                X,
                responses.squeeze(),
                alphas=_PENALTIES * np.linalg.norm(X.T @ responses, axis=1).max() / len(X),
                tol=1e-2,
                max_iter=100,
            )[1]
        sizes = np.abs(path) if path.ndim == 2 else np.linalg.norm(path, axis=0)
        # A column that leaves the path again is worth less than one that stays.
        worth = sizes @ _PENALTIES**2
        return self.owners[np.argsort(-worth, kind="stable")[: np.count_nonzero(worth)]]

    def cross_validation(
        self, estimator: Estimator, data: Dataset, weights: Floats | None, metric: str, seed: int
    ) -> Evaluator:
        n_rows = data.n_rows
        if (
            isinstance(estimator, Ridge)
            and data.rows.are_independent
            and n_rows <= _ROWS_FOR_LEAVE_ONE_OUT
        ):
            folds = Folds.leave_one_out(n_rows)
        else:
            folds = choice_folds(data, 5, seed)
        weights = None if weights is None or np.ptp(weights) < 1e-12 else weights
        own = Dataset(self.X, (), data.response, replace(data.rows, weights=weights))
        problem = Problem(own, folds, METRICS[metric], self.pieces)
        return make_evaluator(estimator, problem)

    def pruned(
        self, strategy: Strategy, target: Floats, weights: Floats
    ) -> tuple[Strategy, Evaluator] | None:
        """An exhaustive search by training least squares, which can skip most subsets.

        Within one size that criterion favours no subset, and held-out rows choose the size.
        """
        strategy.check(self.space)
        has_room = self.X.shape[1] < len(self.X) - 2
        count = strategy.n_evaluations(self.space) or 0
        is_dense = 20 * count > 2 ** min(self.space.n_units, 100)
        if type(strategy) is not Exhaustive or not (
            has_room and is_dense and count > _WORTH_PRUNING
        ):
            return None
        evaluator = LeastSquaresEvaluator(
            "r2", self.X, target, weights, self.pieces, intercept=True
        )
        return BranchAndBound(bound=evaluator.bound), evaluator


class FamilyEvaluator(Evaluator):
    """Cross-validates a built-in model at its middle setting, by the loss that the race uses."""

    engine = "refit"

    def __init__(self, family: Family, shortlist: Shortlist, designs: Designs) -> None:
        self.failures, self.family, self.shortlist, self.designs = [], family, shortlist, designs
        self.folds = choice_folds(designs.data, 3, designs.config.seed)

    def evaluate(self, batch: Batch) -> Floats:
        return np.array([[self._loss(batch.subset(position))] for position in range(len(batch))])

    def _loss(self, subset: Subset) -> float:
        X, config = self.shortlist.X[:, self.shortlist.pieces.columns(subset)], self.designs.config
        response, weights, tested = (
            self.designs.data.response,
            self.designs.weights,
            self.folds.held_out,
        )
        setting, parts = self.family.settings[len(self.family.settings) // 2], []
        for train, test in self.folds:
            if subset:
                training = Training(X[train], response.take(train), weights[train], config.seed)
                parts.append(self.family.fit(training, [setting]).outputs(X[test]))
            else:
                parts.append(
                    np.tile(response.take(train).constant_output(weights[train]), (1, len(test), 1))
                )
        losses = response.take(tested).surrogate_losses(
            np.concatenate(parts, axis=1), weights[tested], config.metric
        )
        return float(np.average(losses[0], weights=weights[tested]))


def first_seen(*subsets: Ints) -> Ints:
    """Each unit once, in the order of its first appearance."""
    units = np.concatenate([np.empty(0, dtype=np.intp), *subsets])
    return units[np.sort(np.unique(units, return_index=True)[1])]
