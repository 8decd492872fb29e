"""The two ways in which a table holds its cells: as typed columns, or as one matrix."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from fewest.core.arrays import Ints, Matrix, dense


@dataclass(frozen=True)
class FrameCells:
    """Columns of any types."""

    frame: pl.DataFrame
    original: Callable[[int], pl.Series] | None = None
    """Fetches a column as the file spells it, where ``frame`` holds it as numbers."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.frame.shape

    @cached_property
    def non_numeric(self) -> frozenset[int]:
        return frozenset(i for i, dtype in enumerate(self.frame.dtypes) if not dtype.is_numeric())

    def column(self, position: int) -> pl.Series:
        return self.frame.to_series(position)

    def text(self, position: int) -> pl.Series:
        column = self.column(position)
        return self.original(position) if self.original and column.dtype.is_numeric() else column

    def take(self, rows: pl.Series) -> "FrameCells":
        """These rows. A null gives an empty one."""
        frame = self.frame.select(pl.all().gather(rows))
        return FrameCells(frame, lambda position: self.text(position).gather(rows))

    def beside(self, other: "Cells", position: int) -> "FrameCells":
        """These cells, and after them a column of ``other``."""
        width = self.shape[1]
        name = "_" * (1 + max(map(len, self.frame.columns)))
        frame = self.frame.hstack([other.column(position).rename(name)])
        return FrameCells(frame, lambda at: self.text(at) if at < width else other.text(position))

    def gather(self, positions: Ints, rows: Ints | None, parsed: Mapping[int, Matrix]) -> Matrix:
        n_rows = self.shape[0] if rows is None else len(rows)
        matrix = np.empty((n_rows, len(positions)), order="F")
        for index, position in enumerate(positions.tolist()):
            values = parsed.get(position)
            if values is None:
                values = self.column(position).cast(pl.Float64).to_numpy()
            matrix[:, index] = values if rows is None else values[rows]
        return matrix


@dataclass(frozen=True)
class MatrixCells:
    """A dense or CSR matrix, which is handed on without a copy wherever it can be."""

    matrix: Matrix
    levels: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """For columns that hold codes, what each code stands for."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    @property
    def non_numeric(self) -> frozenset[int]:
        return frozenset(self.levels)

    def column(self, position: int) -> pl.Series:
        values = pl.Series(dense(self.matrix[:, [position]]).ravel(), nan_to_null=True)
        if position in self.levels:
            return pl.Series(self.levels[position], dtype=pl.String).gather(values.cast(pl.Int64))
        return values

    def text(self, position: int) -> pl.Series:
        return self.column(position)

    def take(self, rows: pl.Series) -> FrameCells:
        """These rows. A null gives an empty one."""
        columns = {str(at): self.column(at) for at in range(self.shape[1])}
        return FrameCells(pl.DataFrame(columns)).take(rows)

    def beside(self, other: "Cells", position: int) -> "MatrixCells":
        """These cells, and after them a column of ``other``."""
        column, levels = other.column(position), dict(self.levels)
        if not column.dtype.is_numeric():
            text = column.cast(pl.String)
            levels[self.shape[1]] = text.drop_nulls().unique().sort().to_list()
            column = text.rank("dense") - 1
        values = column.cast(pl.Float64).to_numpy()[:, None]
        if sparse.issparse(self.matrix):
            return MatrixCells(
                sparse.hstack([self.matrix, sparse.csr_array(values)], "csr"), levels
            )
        return MatrixCells(np.hstack([self.matrix, values]), levels)

    def gather(self, positions: Ints, rows: Ints | None, parsed: Mapping[int, Matrix]) -> Matrix:
        matrix = self._take(positions, rows)
        if matrix.dtype not in (np.float32, np.float64) or parsed:
            matrix = matrix.astype(np.float64, copy=matrix is self.matrix)
        indices = np.flatnonzero(np.isin(positions, list(parsed)))
        if indices.size == 0:
            return matrix
        columns = np.column_stack([parsed[position] for position in positions[indices]])
        return _with_columns(matrix, indices, columns if rows is None else columns[rows])

    def _take(self, positions: Ints, rows: Ints | None) -> Matrix:
        matrix = self.matrix
        if sparse.issparse(matrix) and positions.size and positions.max() >= matrix.shape[1]:
            parts = (matrix.data, matrix.indices, matrix.indptr)
            matrix = sparse.csr_array(parts, shape=(matrix.shape[0], positions.max() + 1))
        if np.array_equal(positions, np.arange(matrix.shape[1])):
            return matrix if rows is None else matrix[rows]
        if sparse.issparse(matrix):
            return (matrix if rows is None else matrix[rows])[:, positions]
        return matrix.take(positions, axis=1) if rows is None else matrix[np.ix_(rows, positions)]


Cells = FrameCells | MatrixCells


def _with_columns(matrix: Matrix, indices: Ints, columns: Matrix) -> Matrix:
    if not sparse.issparse(matrix):
        matrix[:, indices] = columns
        return matrix
    order = np.arange(matrix.shape[1])
    order[indices] = matrix.shape[1] + np.arange(len(indices))
    return sparse.hstack([matrix, sparse.csr_array(columns)], format="csr")[:, order]
