"""A table made ready for learning: one number for each cell, and what those numbers stand for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from fewest.core.arrays import Array, Ints, Matrix
from fewest.core.rows import Rows
from fewest.core.targets import HasTarget

Kind = Literal["number", "category", "date"]


@dataclass(frozen=True)
class Dataset(HasTarget):
    """Candidate columns and a target. Nothing here is imputed, scaled or otherwise learned.

    ``X`` is a float array or a CSR array with one column for each of ``names``. A category is a
    level's code from zero, a date is days since 1970, and NaN is a missing value or unknown level.
    """

    X: Matrix
    names: Sequence[str]
    target: Array
    """Numbers, or codes into ``classes``. Of two classes, the second is the positive one."""
    classes: Array | None = None
    rows: Rows = field(default_factory=Rows)
    kinds: dict[int, Kind] = field(default_factory=dict)
    """The kind of each column that is not a number, by position."""

    def take(self, rows: Ints) -> Self:
        return replace(self, X=self.X[rows], target=self.target[rows], rows=self.rows.take(rows))
