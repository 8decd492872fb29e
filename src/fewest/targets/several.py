"""Several targets at once. Only the selectors take them, for a user's estimator and scorer."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fewest.core.arrays import Floats, Ints, dense
from fewest.core.errors import InputError
from fewest.metrics import Task
from fewest.targets.base import Target
from fewest.targets.checks import checked_target
from fewest.targets.numbers import Numbers


@dataclass(frozen=True)
class Several(Numbers):
    """``values`` is the user's table of targets, and ``singles`` holds each of its columns."""

    singles: tuple[Target, ...]

    plural = "several targets"

    @classmethod
    def checked(cls, y: Any, n_rows: int, task: Task | None) -> Self:
        values = dense(y)
        if len(values) != n_rows:
            raise InputError(
                f"y has {len(values):,} rows, but X has {n_rows:,}. Give one for each."
            )
        parts = tuple(checked_target(column, n_rows, task) for column in values.T)
        return cls(values if values.dtype != object else np.array(values.tolist()), parts)

    def take(self, rows: Ints | slice) -> Self:
        parts = tuple(part.take(rows) for part in self.singles)
        return replace(self, values=self.values[rows], singles=parts)

    @property
    def are_classes(self) -> bool:
        return all(part.n_classes for part in self.singles)

    @property
    def responses(self) -> Floats:
        return np.hstack([part.responses for part in self.singles])


def are_several(y: Any) -> bool:
    shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
    return len(shape) == 2 and shape[1] > 1
