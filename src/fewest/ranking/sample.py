"""The rows that a ranker learns from, and the views of them that several rankers share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from fewest.core.arrays import Array, Bools, Floats, Ints, Matrix, dense
from fewest.data import Dataset
from fewest.data.metadata import Metadata
from fewest.targets import Counts, Target

BLOCK_CELLS = 2**22
"""How many numbers a temporary array may hold."""


@dataclass(frozen=True)
class Sample:
    """Training rows for a ranker. Nothing is checked, so that making one costs nothing.

    Parameters
    ----------
    X : array, or sparse array in CSR or CSC form
        Numbers, with NaN for a missing value.
    response : Target
    weights : array, optional
        How much each row counts. Only their ratios matter.
    categorical : array of bool, optional
        Which columns hold the codes of a category's levels.
    groups : array of int, optional
        Rows with the same code are not independent of each other.
    covariates : array, optional
        Terms whose effect is taken out of every column. `adjusted_for` sets them.

    Examples
    --------
    >>> from fewest.targets import Numbers
    >>> Sample(np.eye(3), Numbers(np.ones(3))).n_columns
    3
    """

    X: Matrix
    response: Target
    weights: Floats | None = None
    categorical: Bools | None = None
    groups: Ints | None = None
    covariates: Floats | None = None
    metadata: Metadata | None = None
    """Further parameters, for a ranker that is a user's estimator."""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        """Every row and column of a dataset."""
        categorical = np.zeros(dataset.X.shape[1], dtype=bool)
        categorical[[column for column, kind in dataset.kinds.items() if kind == "category"]] = True
        weights, groups = dataset.rows.weights, dataset.rows.groups
        return cls(dataset.X, dataset.response, weights, categorical, groups)

    @property
    def target(self) -> Array:
        return self.response.values

    @property
    def n_classes(self) -> int:
        return self.response.n_classes

    @property
    def n_rows(self) -> int:
        return self.X.shape[0]

    @property
    def n_columns(self) -> int:
        return self.X.shape[1]

    @cached_property
    def row_weights(self) -> Floats:
        """The weights, scaled to a mean of one."""
        return np.ones(self.n_rows) if self.weights is None else self.weights / self.weights.mean()

    @cached_property
    def effective_rows(self) -> float:
        """How many equally weighted rows would give a mean the same variance."""
        return self.n_rows**2 / float(self.row_weights @ self.row_weights)

    @cached_property
    def categories(self) -> Ints:
        """The positions of the categorical columns."""
        return np.flatnonzero([] if self.categorical is None else self.categorical)

    @cached_property
    def responses(self) -> Floats:
        """The target as centred columns: one for numbers or two classes, else one a class."""
        columns = self.response.responses
        columns = columns - columns[0]  # So that a constant target comes out as exact zeros.
        return columns - self.row_weights @ columns / self.n_rows

    @property
    def spreads(self) -> Floats | None:
        """Where rows are known to differ in the target's variance: what that grows with."""
        if isinstance(self.response, Counts) and np.ptp(self.response.exposures) > 0:
            return self.response.exposures
        return None

    def take_rows(self, rows: Ints) -> Self:
        return replace(
            self.with_columns_from(rows),
            response=self.response.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            metadata=self.metadata and self.metadata.take(rows),
        )

    def with_columns_from(self, rows: Ints) -> Self:
        """The same target, beside what these rows hold in the columns and the covariates."""
        covariates = None if self.covariates is None else self.covariates[rows]
        return replace(self, X=self.X[rows], covariates=covariates)

    def take_columns(self, columns: Ints | slice) -> Self:
        categorical = None if self.categorical is None else self.categorical[columns]
        return replace(self, X=self.X[:, columns], categorical=categorical)

    def blocks(self) -> Iterator[Self]:
        """Runs of columns that are small enough to copy. Sparse data is one block."""
        width = max(1, BLOCK_CELLS // self.n_rows)
        if sparse.issparse(self.X) or self.n_columns <= width:
            yield self
            return
        for start in range(0, self.n_columns, width):
            yield self.take_columns(slice(start, start + width))

    def level_codes(self, column: int, *, pooled: bool = False) -> Ints:
        """A category's levels, numbered from the commonest. ``pooled`` merges the rarest ones."""
        codes = np.unique(dense(self.X[:, [column]]).ravel(), return_inverse=True)[1]
        by_weight = np.argsort(-np.bincount(codes, self.row_weights), kind="stable")
        codes = np.argsort(by_weight)[codes]
        return np.minimum(codes, self.most_levels - 1) if pooled else codes

    @property
    def most_levels(self) -> int:
        """How many levels of one column this many rows can tell apart."""
        return int(np.clip(np.sqrt(self.n_rows), 10, 64))

    def completed(self) -> Self:
        """The sample as rankers need it: no missing values, weightless rows or absent classes."""
        sample = self
        if self.weights is not None and not self.weights.all():
            sample = self.take_rows(np.flatnonzero(self.weights))
        sample = replace(sample, response=sample.response.present())
        return replace(sample, X=_filled(sample))


def _filled(sample: Sample) -> Matrix:
    """Floats in which a missing number is its column's mean and a missing level is -1."""
    X = sample.X if sample.X.dtype.kind == "f" else sample.X.astype(np.float64)
    is_sparse = sparse.issparse(X)
    if is_sparse:
        X = sparse.csc_array(X) if X.format == "csc" else sparse.csr_array(X)
    if not np.isnan((X.data if is_sparse else X).min(initial=0.0)):
        return X
    X = sparse.csr_array(X, copy=True) if is_sparse else X.copy()
    values = X.data if is_sparse else X
    missing = np.nonzero(np.isnan(values))
    rows, columns = (X.tocoo().row[missing], X.indices[missing]) if is_sparse else missing
    values[missing] = 0.0
    weights = sample.row_weights
    seen = sample.n_rows - np.bincount(columns, weights[rows], sample.n_columns)
    fills = (weights @ X) / np.maximum(seen, 1e-9)
    if not is_sparse:
        fills = _within_range(fills, sample.X)
    fills[sample.categories] = -1.0
    values[missing] = fills[columns]
    return X


def _within_range(means: Floats, X: Floats) -> Floats:
    """Undo the rounding that would make a constant column with missing values vary."""
    return np.fmin(np.fmax(means, np.fmin.reduce(X)), np.fmax.reduce(X))
