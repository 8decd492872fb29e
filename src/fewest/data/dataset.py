"""The one type that holds columns and a target."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy import sparse

from fewest.core.arrays import Array, Bools, Data, Floats, Ints, Matrix, take_rows
from fewest.core.errors import InputError, listing
from fewest.core.rows import Rows
from fewest.data.censoring import Censoring
from fewest.data.coding import as_numbers, incomplete_columns
from fewest.data.metadata import Metadata
from fewest.metrics import Task
from fewest.targets import Target

Kind = Literal["number", "category", "date"]


@dataclass(frozen=True)
class Dataset:
    """Candidate columns and a target. Nothing here is imputed or scaled.

    For a user's own estimator, ``X`` is the frame or array that they gave, untouched. Otherwise it
    is a float or CSR array: a category is a level's code from zero, a date is days since 1970, and
    NaN is a missing value or an unknown level. `make_dataset` checks one; the class does not.
    """

    X: Data
    names: Sequence[str]
    response: Target
    rows: Rows = field(default_factory=Rows)
    kinds: dict[int, Kind] = field(default_factory=dict)
    """The kind of each column that is not a number, by position."""
    metadata: Metadata | None = None
    """What else a user's own estimator and scorer are given."""
    directions: dict[int, int] = field(default_factory=dict)
    """By position, the way that the user has a column's effect run: 1 up, -1 down, or 0 freely."""
    level_ranks: dict[int, Ints] = field(default_factory=dict)
    """For each category whose levels have an order, the place in it of each level's code."""
    censoring: Censoring | None = None
    """The cells that hold an extreme of these rows. Some of the rows have extremes of their own."""

    @property
    def is_directed(self) -> bool:
        return any(self.directions.values())

    @property
    def target(self) -> Array:
        """Numbers, or codes into ``classes``. Of two classes, the second is the positive one."""
        return self.response.values

    @property
    def classes(self) -> Array | None:
        return self.response.classes

    @property
    def n_classes(self) -> int:
        return self.response.n_classes

    @property
    def task(self) -> Task:
        return self.response.task

    @property
    def n_rows(self) -> int:
        return len(self.response)

    @property
    def weights(self) -> Floats:
        """The rows' weights, which are ones unless some were given."""
        return np.ones(self.n_rows) if self.rows.weights is None else self.rows.weights

    def take(self, rows: Ints) -> Self:
        X, response = take_rows(self.X, rows), self.response.take(rows)
        metadata = self.metadata and self.metadata.take(rows)
        part = replace(self, X=X, response=response, rows=self.rows.take(rows), metadata=metadata)
        if self.censoring is None:
            return part
        censoring = self.censoring.take(rows)
        return replace(part, X=censoring.filled(X, *censoring.extremes(X)), censoring=censoring)

    def held_out(self, rows: Ints, training: Self) -> Data:
        """The columns of these rows, as a model of the ``training`` rows would read them."""
        X = take_rows(self.X, rows)
        if self.censoring is None:
            return X
        assert training.censoring is not None
        return self.censoring.take(rows).filled(X, *training.censoring.extremes(training.X))

    def columns_at(self, positions: Ints) -> Matrix:
        """These columns in this order, with no copy where that is the whole table."""
        is_whole = len(positions) == self.X.shape[1] and (np.diff(positions) == 1).all()
        return self.X if is_whole else self.X[:, positions]

    def training(self, rows: Ints) -> Self:
        """The training rows of a split, which are refused if nothing can be learned from them."""
        part = self.take(rows)
        part.response.check_learnable()
        if part.rows.groups is None and len(np.unique(rows)) < len(rows):
            # Copies of a row in a bootstrap resample must not meet across an inner split.
            return replace(part, rows=replace(part.rows, groups=rows))
        return part

    def check_assessable(self) -> None:
        if self.rows.groups is not None and np.ptp(self.rows.groups) == 0:
            raise InputError(
                "All rows belong to one group, so none can be held out. Give more groups."
            )
        self.response.check_assessable(self.rows.groups)

    @cached_property
    def coded(self) -> tuple[Matrix, Bools]:
        """``X`` as numbers with NaN where missing, and which columns hold codes of other values."""
        return as_numbers(self.X)

    def text_columns(self, columns: Ints) -> list[str]:
        """The names of those ``columns`` that are not numbers."""
        return [self.names[column] for column in columns[self.coded[1][columns]]]

    def refuse_missing(self, needed_by: str, columns: Ints) -> None:
        incomplete = incomplete_columns(self.coded[0])
        if incomplete.size and (incomplete := np.intersect1d(incomplete, columns)).size:
            raise InputError(
                f"X has NaN or infinity in {listing(self.names[c] for c in incomplete)}, which "
                f"{needed_by} cannot take. Fill them in, or use a pipeline that imputes."
            )

    def numbers(self, needed_by: str, columns: Ints) -> Matrix:
        """``X`` as finite floats, for a method that can take nothing else in ``columns``."""
        if text := self.text_columns(columns):
            raise InputError(
                f"{needed_by} needs numbers, unlike {listing(text)}. Encode or drop them first."
            )
        self.refuse_missing(needed_by, columns)
        X = self.coded[0].astype(np.float64, copy=False)
        if incomplete_columns(X).size:
            X = X.copy()
            np.nan_to_num(X.data if sparse.issparse(X) else X, copy=False, posinf=0, neginf=0)
        return X
