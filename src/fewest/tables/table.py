"""A table as it was read: cells and names, before anything is decided about their meaning."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from fewest.core.arrays import Ints, Matrix
from fewest.core.columns import ColumnFinder, Columns, listed
from fewest.core.errors import InputError, Notice, listing
from fewest.tables.cells import Cells, MatrixCells
from fewest.tables.limits import check_cells
from fewest.tables.options import ReadOptions
from fewest.tables.recipe import Recipe
from fewest.tables.values.marks import DecimalMarks
from fewest.tables.values.spellings import as_text


@dataclass(frozen=True, eq=False)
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
    cells: Cells = field(repr=False)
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
    identifier: int | None = None
    """The column that is known to name the rows."""
    metadata: tuple["Table", ...] = field(default=(), repr=False)
    """What the source says of the same rows apart from its columns, such as a pandas index."""
    joined: tuple["Table", ...] = field(default=(), repr=False)
    """Other sources' tables, with their rows in the order of this one's."""
    n_borrowed: int = 0
    """How many columns, at the end, were brought in from ``joined`` and ``metadata``."""
    skipped_headings: tuple[str, ...] = ()
    """The first cell of each row that was skipped below the header."""
    annotations: tuple[str, ...] = ()
    """With features in rows, the source's columns that were left out for not being samples."""
    recipe: Recipe = field(default_factory=Recipe, repr=False)
    marks: DecimalMarks = field(default_factory=DecimalMarks, repr=False)
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)
    """By column name, the label of each code, where the source has both."""
    level_orders: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    """By column name, the levels of each category that the source declares to be ordered."""
    reader: Callable[[ReadOptions], "Table"] | None = field(default=None, repr=False)

    @property
    def n_rows(self) -> int:
        return self.cells.shape[0]

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.cells, MatrixCells) and sparse.issparse(self.cells.matrix)

    @property
    def has_own_rows(self) -> bool:
        """Whether its rows are not the source's, so that only their names tell which is which."""
        return len(self.found.long) > 1 or bool(self.recipe.accessions)

    def text(self, column: str | int) -> np.ndarray:
        """One column as the source spells it. An empty cell is the empty string."""
        part, position = self.locate(column) or (self, self.find(column))
        return as_text(part.cells.text(position)).fill_null("").to_numpy()

    def name_of(self, column: str | int) -> str:
        part, position = self.locate(column) or (self, self.find(column))
        return part.names[position]

    def read_again(self, **options: Any) -> "Table":
        """The same source with other options. A pipe is not read twice."""
        return self if self.reader is None else self.reader(replace(self.options, **options))

    def take(self, rows: pl.Series) -> "Table":
        """These rows. A null gives an empty one."""
        metadata = tuple(part.take(rows) for part in self.metadata)
        return replace(self, cells=self.cells.take(rows), metadata=metadata, reader=None)

    @property
    def parts(self) -> tuple["Table", ...]:
        """Every table in which a column may be looked up by name."""
        return (self, *self.joined, *self.metadata)

    @property
    def joins(self) -> tuple[str, ...]:
        """The sentences of ``reading`` that say how other tables were joined."""
        return tuple(line for part in self.joined for line in part.reading)

    def locate(
        self, column: str | int, parts: Sequence["Table"] | None = None
    ) -> tuple["Table", int] | None:
        """The table and position of a column. An exact name wins, and then the earlier part."""
        parts = self.parts if parts is None else parts
        for part in sorted(parts, key=lambda part: str(column) not in part.names):
            own = part.names[: -part.n_borrowed or 0]
            with suppress(InputError):
                position = (ColumnFinder(own) if part.n_borrowed else part.finder).one(column)
                borrowed = self.names[len(self.names) - self.n_borrowed :]
                if part is not self and part.names[position] in borrowed:
                    return self, self.names.index(part.names[position])
                return part, position
        return None

    def borrow(self, wanted: Columns | None) -> "Table":
        """This table, with those of the wanted columns that only its other parts have."""
        table = self
        for item in listed(wanted) if len(self.parts) > 1 else ():
            for part in sorted(table.parts, key=lambda part: str(item) not in part.names):
                with suppress(InputError):
                    for position in part.finder.find(item).tolist():
                        table = table._with_column(part, position)
                    break
        return table

    def _with_column(self, part: "Table", position: int) -> "Table":
        if part.names[position] in self.names:
            return self
        return replace(
            self,
            names=[*self.names, part.names[position]],
            cells=self.cells.beside(part.cells, position),
            categories=self.categories | {len(self.names) for _ in {position} & part.categories},
            n_borrowed=self.n_borrowed + 1,
        )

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
    def missing_by_column(self) -> dict[int, tuple[str, ...]]:
        """The user's spellings of a missing value that hold in one column, by its position."""
        found: dict[int, tuple[str, ...]] = {}
        for name, spelling in (item for item in self.options.missing if isinstance(item, tuple)):
            with suppress(InputError):  # It may be a column of another part.
                for position in self.finder.find(name).tolist():
                    found[position] = (*found.get(position, ()), spelling)
        return found

    def check_missing_by_column(self) -> None:
        if wanted := [item[0] for item in self.options.missing if isinstance(item, tuple)]:
            names = [name for part in self.parts for name in part.names]
            ColumnFinder(names, self.source).find(wanted)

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
