"""The held-out predictions of all folds, end to end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import Scheme
from fewest.core.arrays import Array, Floats, Ints
from fewest.core.errors import InputError


@dataclass(frozen=True)
class Joined:
    """Some of the folds' predictions, each with its row and its fold."""

    rows: Ints
    folds: Ints
    results: Sequence[FoldResult]
    places: Ints
    """Where each stands among all the predictions of ``results``."""

    @classmethod
    def of(cls, scheme: Scheme, results: Sequence[FoldResult | None]) -> Self:
        """All predictions. A fold that did not end is None, and has none."""
        ended = {fold: result for fold, result in enumerate(results) if result is not None}
        sizes = np.diff(scheme.folds.bounds)
        if len(results) != len(scheme) or any(
            len(result.predictions) != sizes[fold] for fold, result in ended.items()
        ):
            raise InputError(
                "The results do not match the scheme. Give one for each of its splits."
            )
        folds = np.repeat(np.arange(len(scheme)), sizes)
        has_ended = np.isin(folds, list(ended))
        rows = scheme.folds.held_out[has_ended]
        return cls(rows, folds[has_ended], list(ended.values()), np.arange(len(rows)))

    def with_weight(self, weights: Floats | None) -> Self:
        return self if weights is None else self._take(np.flatnonzero(weights[self.rows] > 0))

    def first_of_each_row(self) -> Self:
        return self._take(np.unique(self.rows, return_index=True)[1])

    @property
    def predictions(self) -> Array:
        """In the form that the metric needs."""
        return np.concatenate([result.predictions for result in self.results])[self.places]

    def form(self, name: str) -> Array | None:
        """A field of `FoldResult`, if every fold has it."""
        parts = [getattr(result, name) for result in self.results]
        return None if any(part is None for part in parts) else np.concatenate(parts)[self.places]

    def _take(self, kept: Ints) -> Self:
        return replace(self, rows=self.rows[kept], folds=self.folds[kept], places=self.places[kept])
