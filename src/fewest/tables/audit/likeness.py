"""What the audit looks at, and how alike the rows are that share a value."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse, special

from fewest.core.arrays import Bools, Floats, Ints, dense
from fewest.data import Dataset
from fewest.tables.table import Table
from fewest.tables.values.columns import Column
from fewest.tables.values.matrix import TypedColumns
from fewest.targets import Target

_MOST_CLASSES = 10
_ENDS = 100
_MOST_COLUMNS = 200
_MOST_CELLS = 200_000


@dataclass(frozen=True)
class Likeness:
    """An analysis of variance of each of some columns."""

    shares: Floats
    """Of the variance, what lies between the groups beyond chance: near the intraclass
    correlation."""
    p_values: Floats

    @classmethod
    def within(cls, codes: Ints, values: Floats, *, pooled: bool = False) -> "Likeness":
        """``pooled`` takes the columns as one, as the indicators of classes are."""
        n_rows, codes = len(codes), np.unique(codes, return_inverse=True)[1]
        centred, sizes = values - values.mean(axis=0), np.bincount(codes)
        members = sparse.csc_array((np.ones(n_rows), codes, np.arange(n_rows + 1)))
        between, total = (1 / sizes) @ np.square(members @ centred), np.square(centred).sum(axis=0)
        if pooled:
            between, total = between.sum(keepdims=True), total.sum(keepdims=True)
        df_between, df_within = len(sizes) - 1, n_rows - len(sizes)
        if min(df_between, df_within) == 0:
            return cls(np.zeros(len(total)), np.ones(len(total)))
        unexplained = np.clip(1 - between / np.where(total > 1e-12, total, np.inf), 0, 1)
        p_values = special.betainc(df_within / 2, df_between / 2, unexplained)
        return cls(1 - unexplained * (n_rows - 1) / df_within, p_values)

    def beyond(self, share: float, level: float) -> float:
        """The fraction of the columns that reach this share, with a p-value below ``level``."""
        reached = (self.shares >= share) & (self.p_values < level)
        return float(reached.mean()) if reached.size else 0.0


@dataclass(frozen=True)
class Audited:
    """A table, and the data set that was made of its ``labelled`` rows and its ``positions``."""

    table: Table
    typed: TypedColumns
    labelled: Ints
    positions: Ints
    dataset: Dataset
    roles: frozenset[str]
    """The names of the target and of the other columns that have a part to play."""
    covariates: frozenset[str] = frozenset()

    @cached_property
    def outcomes(self) -> Floats:
        return outcomes_of(self.dataset.response)

    @cached_property
    def numeric(self) -> Ints:
        """The columns of the data set that are neither categories nor dates."""
        return np.delete(np.arange(self.dataset.X.shape[1]), list(self.dataset.kinds))

    def columns(self) -> Iterator[tuple[Table, int, str]]:
        """The part, position and name of each column that may label rows, dropped or not.

        Amid the numbers of a wide table, none does.
        """
        for part in self.table.parts:
            everywhere = range(len(part.names)) if part.named else range(0)
            labels = {*part.cells.non_numeric, *part.categories, part.identifier or 0}
            for position in sorted({*everywhere[:_ENDS], *everywhere[-_ENDS:], *labels}):
                name = part.names[position]
                is_borrowed = part is not self.table and name in self.table.names
                if part.named and name not in self.roles and not is_borrowed:
                    yield part, position, name

    def text(self, part: Table, position: int) -> pl.Series:
        return Column.at(part, position, []).filled.gather(self.labelled)

    def codes(self, part: Table, position: int) -> Ints:
        if part is self.table and position in self.typed.values:
            return codes_of(pl.Series(self.typed.values[position][self.labelled], nan_to_null=True))
        cells = part.cells.column(position)
        if cells.dtype.is_integer():
            return codes_of(cells.gather(self.labelled))
        return codes_of(self.text(part, position).str.to_lowercase())

    def target_likeness(self, codes: Ints, rows: Ints) -> Likeness:
        """``codes`` are those of ``rows``."""
        return Likeness.within(codes, self.outcomes[rows], pooled=True)

    def ranks(self, rows: Ints, without: str) -> Floats:
        """The ranks of some numeric columns in these rows. A missing value takes the middle."""
        most = int(np.clip(_MOST_CELLS // len(rows), 10, _MOST_COLUMNS))
        columns = [at for at in spread_out(self.numeric, most) if self.dataset.names[at] != without]
        values = dense(self.dataset.X[np.ix_(rows, np.array(columns, dtype=np.intp))])
        ranks = pl.DataFrame(values, nan_to_null=True, orient="row").select(pl.all().rank())
        filled = ranks.fill_null(strategy="mean").fill_null(0).to_numpy()
        return filled if columns else np.empty((len(rows), 0))

    def are_alike(self, codes: Ints, rows: Ints, without: str = "") -> bool:
        """Whether those of ``rows`` that share a code agree in the target, or in many columns."""
        repeated = is_repeated(codes)
        codes, rows = codes[repeated], rows[repeated]
        if len(rows) < 6:
            return False
        if self.target_likeness(codes, rows).beyond(0.1, 1e-3):
            return True
        ranks = self.ranks(rows, without)
        share = Likeness.within(codes, ranks).beyond(0.1, 0.01 if ranks.shape[1] > 8 else 0.002)
        return share >= 0.25 and share * ranks.shape[1] >= min(1.5, ranks.shape[1] / 2)


def outcomes_of(response: Target) -> Floats:
    """The target's ranks, which tails cannot sway, or an indicator of each common class."""
    if response.classes is None:
        return pl.Series(response.responses[:, 0]).rank().to_numpy()[:, None].astype(float)
    common = np.argsort(-np.bincount(response.values))[:_MOST_CLASSES]
    return (response.values[:, None] == common).astype(float)


def codes_of(keys: pl.Series) -> Ints:
    """Codes from zero. Each row that lacks a key has a code of its own.

    >>> codes_of(pl.Series(["b", None, "a", "b", None])).tolist()
    [1, 2, 0, 1, 3]
    """
    codes = keys.rank("dense").cast(pl.Int64).fill_null(0).to_numpy().astype(np.intp) - 1
    lacking = codes < 0
    codes[lacking] = codes.max() + 1 + np.arange(lacking.sum())
    return codes


def is_repeated(codes: Ints) -> Bools:
    return np.bincount(codes)[codes] > 1


def largest_share(codes: Ints) -> float:
    return np.bincount(codes).max() / len(codes)


def spread_out(items: Ints, most: int) -> Ints:
    """At most so many of the items, evenly spaced."""
    return items[:: -(-len(items) // most) or 1]
