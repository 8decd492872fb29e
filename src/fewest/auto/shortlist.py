"""A short list of units, and the evaluators of a requested search on it within one training set."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import Ridge

from fewest.auto.path import first_seen
from fewest.auto.pool import UnitDesign
from fewest.auto.splits import choice_folds
from fewest.core.arrays import Estimator, Floats, Ints, dense
from fewest.core.batches import Batch
from fewest.core.folds import Folds
from fewest.core.space import Space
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


@dataclass(frozen=True)
class Shortlist:
    """Some of the units, renumbered from zero, with their prepared columns side by side."""

    units: Ints
    X: Floats
    pieces: Units
    space: Space

    @classmethod
    def of(cls, design: UnitDesign, wanted: Ints) -> "Shortlist":
        space = design.config.constraints.space
        units = first_seen(np.array(space.kept, dtype=np.intp), wanted)
        pieces = design.pieces.take(units)
        kept = tuple(range(len(space.kept)))
        costs = None if space.costs is None else space.costs[units]
        within = Space(len(units), min(space.max_size, len(units)), kept, costs, space.budget)
        X = dense(design.X[:, pieces.members])
        return cls(units, X, Units(np.arange(X.shape[1]), pieces.starts), within)

    def limited(self, size: int) -> "Shortlist":
        most = min(self.space.max_size, len(self.space.kept) + size)
        return replace(self, space=replace(self.space, max_size=most))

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
    """Cross-validates a built-in model at its middle setting, by the surrogate loss."""

    engine = "refit"

    def __init__(self, family: Family, shortlist: Shortlist, design: UnitDesign) -> None:
        self.failures, self.family, self.shortlist, self.design = [], family, shortlist, design
        self.folds = choice_folds(design.data, 3, design.config.seed)

    def evaluate(self, batch: Batch) -> Floats:
        return np.array([[self._loss(batch.subset(position))] for position in range(len(batch))])

    def _loss(self, subset: Subset) -> float:
        X, config = self.shortlist.X[:, self.shortlist.pieces.columns(subset)], self.design.config
        response, weights, tested = (
            self.design.data.response,
            self.design.weights,
            self.folds.held_out,
        )
        setting, parts = self.family.settings[len(self.family.settings) // 2], []
        rows, directions = self.design.data.rows, self.design.directions
        if directions is not None:
            places = self.design.pieces.take(self.shortlist.units).members
            directions = directions[places[self.shortlist.pieces.columns(subset)]]
        for train, test in self.folds:
            if subset:
                own = response.take(train), weights[train], config.seed, rows.take(train)
                training = Training(X[train], *own, directions)
                parts.append(self.family.fit(training, [setting]).outputs(X[test]))
            else:
                parts.append(
                    np.tile(response.take(train).constant_output(weights[train]), (1, len(test), 1))
                )
        losses = response.take(tested).surrogate_losses(
            np.concatenate(parts, axis=1), weights[tested], config.metric
        )
        return float(np.average(losses[0], weights=weights[tested]))
