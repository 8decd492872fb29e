"""What models share when they work from a sum of one term a column."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from math import isqrt

import numpy as np

from fewest.core.arrays import Array, Floats, Ints
from fewest.core.units import Subset
from fewest.engines.base import PredictingEngine
from fewest.engines.fold_columns import FoldColumns
from fewest.engines.numerical_guards import has_unstable_order


class AdditiveEngine(PredictingEngine[Subset]):
    """Answers every batch as extensions: shared columns, and a few more for each candidate.

    A removal is never a subtraction, which would leave rounding residue behind. The shared sum
    costs little beside a batch, so the state is just the subset.
    """

    columns: FoldColumns

    @abstractmethod
    def predict_extensions(self, shared: Ints, extras: Ints) -> Array:
        """Predictions from the columns ``shared`` with each row of ``extras`` in turn."""

    @abstractmethod
    def has_exact_probabilities(self, n_columns: int) -> bool:
        """Whether probabilities come out as a refit's do to the last bit, ties and all."""

    def build(self, subset: Subset) -> Subset:
        return subset

    def state_bytes(self, state: Subset) -> int:
        return 8 * len(state)

    def predict(self, state: Subset) -> Array:
        return self._extend(self.problem.units.columns(state), np.empty((1, 0), dtype=np.intp))

    def predict_additions(self, state: Subset, units: Ints) -> Array:
        table = self.problem.units
        if table.are_single:
            return self._extend(table.columns(state), table.members[units][:, None])
        return self._extend_unevenly(table.columns(state), [table[unit] for unit in units])

    def predict_removals(self, state: Subset, units: Ints) -> Array:
        """Split the units into groups. Outside a group all is shared; inside, all but one."""
        table, parts = self.problem.units, []
        for group in np.array_split(units, max(1, isqrt(len(units)) // 2)):
            shared = table.columns(np.setdiff1d(state, group))
            extras = [table.columns(group[group != unit]) for unit in group]
            parts.append(self._extend_unevenly(shared, extras))
        return np.concatenate(parts)

    def _extend_unevenly(self, shared: Ints, extras: Sequence[Ints]) -> Array:
        widths = np.array([len(extra) for extra in extras])
        parts = [
            self._extend(shared, np.array([extra for extra in extras if len(extra) == width]))
            for width in np.unique(widths)
        ]
        return np.concatenate(parts)[np.argsort(np.argsort(widths, kind="stable"))]

    def _extend(self, shared: Ints, extras: Ints) -> Array:
        width, most = extras.shape[1], self.batch_size()
        if len(extras) > 1 and len(extras) * width > most:
            return np.concatenate(
                [self._extend(shared, half) for half in np.array_split(extras, 2)]
            )
        predictions = self.predict_extensions(shared, extras)
        if self.metric.needs != "score":
            return predictions
        if self.problem.n_classes == 2:
            predictions = predictions[:, :, 1]
        if not self.has_exact_probabilities(len(shared) + width):
            fingerprints = self._fingerprints(shared, extras)
            predictions[has_unstable_order(self.problem, predictions, fingerprints)] = np.nan
        return predictions

    def _fingerprints(self, shared: Ints, extras: Ints) -> Floats:
        """For each candidate and held-out row, a number that only its copies in the fold share."""
        parts = []
        for fold, test in enumerate(self.problem.folds.tests):
            own = self._mixed(fold, extras.ravel()).reshape(*extras.shape, len(test))
            parts.append(fold + self._mixed(fold, shared).sum(axis=0) + own.sum(axis=1))
        return np.concatenate(parts, axis=1)

    def _mixed(self, fold: int, columns: Ints) -> Floats:
        return self.columns.test(fold, columns) * self._mixture[columns, None]

    @cached_property
    def _mixture(self) -> Floats:
        return np.random.default_rng(0).uniform(1, 2, self.views.X.shape[1])
