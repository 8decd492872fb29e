"""A table as it was read: cells and names, before anything is decided about their meaning."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from fewest.core.arrays import Ints, Matrix
from fewest.core.columns import ColumnFinder
from fewest.core.errors import InputError, Notice, listing
from fewest.tables.cells import FrameCells, MatrixCells
from fewest.tables.limits import check_cells
from fewest.tables.options import ReadOptions
from fewest.tables.values.spellings import as_text


@dataclass(frozen=True)
class Table:
    """Cells with column names. Columns that the source does not name are ``x0``, ``x1``, ...

    Examples
    --------
    >>> from fewest.tables import read_table
    >>> table = read_table({"id": ["007", "008"], "age": [41, 35]})
    >>> table.names, table.n_rows, table.text("id").tolist()
    (['id', 'age'], 2, ['007', '008'])
    """

    source: str
    """What messages call the table."""
    names: Sequence[str] = field(repr=False)
    cells: FrameCells | MatrixCells = field(repr=False)
    named: bool = True
    options: ReadOptions = field(default_factory=ReadOptions)
    """The options that were given."""
    found: ReadOptions = field(default_factory=ReadOptions)
    """What reading found out. An empty ``format`` means that the table came from memory."""
    categories: frozenset[int] = frozenset()
    """The columns that the source declares to be categories."""
    labels: pl.Series | None = field(default=None, repr=False)
    """Labels that the source holds apart from its columns."""
    default_target: int | None = None
    first_index: int = 1
    """The number that a sparse text file gives its first column."""
    reading: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    index: Any = field(default=None, repr=False)
    """The index of a pandas frame."""

    @property
    def n_rows(self) -> int:
        return self.cells.shape[0]

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.cells, MatrixCells) and sparse.issparse(self.cells.matrix)

    def text(self, column: str | int) -> np.ndarray:
        """One column as the source spells it. An empty cell is the empty string."""
        return as_text(self.cells.text(self.find(column))).fill_null("").to_numpy()

    def numbers(
        self, positions: Ints, parsed: Mapping[int, Matrix], rows: Ints | None = None
    ) -> Matrix:
        """These columns as floats, with ``parsed`` standing in for those that it holds."""
        if not self.is_sparse:
            check_cells(self.n_rows, len(positions), self.source)
        return self.cells.gather(positions, rows, parsed)

    def shares_memory(self, values: np.ndarray) -> bool:
        """Whether writing to ``values`` could change the matrix that the user gave."""
        if not isinstance(self.cells, MatrixCells):
            return False
        matrix = self.cells.matrix
        return np.may_share_memory(values, matrix.data if self.is_sparse else matrix)

    def position(self, name: str) -> int | None:
        """The column with this name, or else the only one that differs in case or spacing."""
        return self.finder.position(name)

    def find(self, column: str | int) -> int:
        """The position of a column given by name, by position, or as ``first`` or ``last``."""
        try:
            return self.finder.one(column)
        except InputError:
            if self.named or str(column).lstrip("-").isdigit():
                raise
        raise InputError(
            f"There is no column {column!r} in {self.source}, which has no header. Use a position "
            f"from x0 to x{len(self.names) - 1} or 'last', or --header if the first row is one."
        )

    @cached_property
    def finder(self) -> ColumnFinder:
        return ColumnFinder(self.names, self.source)


def unique_names(given: Iterable[str]) -> tuple[list[str], tuple[Notice, ...]]:
    """Name blank columns by position and number repeated names, with a notice for the repeats.

    >>> unique_names(["", "age", "age"])[0]
    ['x0', 'age', 'age_2']
    """
    wanted = [name or f"x{position}" for position, name in enumerate(given)]
    reserved, counts, names, renamed = set(wanted), dict[str, int](), [], []
    for name in wanted:
        counts[name] = counts.get(name, 0) + 1
        if counts[name] > 1:
            while f"{name}_{counts[name]}" in reserved:
                counts[name] += 1
            name = f"{name}_{counts[name]}"
            reserved.add(name)
            renamed.append(name)
        names.append(name)
    message = f"Some names occur twice, so the later columns are called {listing(renamed)}."
    return names, (Notice("repeated-names", message, tuple(renamed)),) if renamed else ()
