"""Which decimal mark a column has, and what a file as a whole says of it.

A column's own cells decide. Only where they all fit both marks, as 1,234 does, does the file's
convention count, and it takes several columns to show one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fewest.core.arrays import Bools, Ints
from fewest.tables.values.numbers import AMBIGUOUS, end_to_end, fitting_marks, plain_numbers

_JUDGED_COLUMNS = 500
_WHOLE_HUNDREDS = r"^\s*-?[1-9]\d\d\s*$"


@dataclass(frozen=True)
class DecimalMarks:
    """What a file says of its decimal mark."""

    decimal: str | None = None
    """The one that was given, else the file's convention, else that of training."""
    shown: frozenset[str] = frozenset()
    """Those that any column needs."""
    delimiter: str | None = None
    is_settled: bool = False
    """Whether ``decimal`` was given, or is that of training."""
    is_resaved: bool = False
    """Whether this is a later file, with another delimiter than that of training."""

    def usual(self, sign: str) -> str | None:
        """The decimal mark of a column whose cells are all like 1.234, or all like 1,234."""
        if self.decimal or self.shown == {","} or self.delimiter == ";":
            return self.decimal
        return "." if sign == "." or self.delimiter in (None, ",") else None

    def may_group(self, sign: str) -> bool:
        """Whether 850 beside 3,285 outweighs the convention that makes this sign a decimal mark."""
        is_doubtful = sign == "," or self.delimiter == ";"
        return sign == self.decimal and is_doubtful and not self.is_settled

    def seem_plain(self, columns: Sequence[Sequence[str | None]]) -> Bools:
        """Which of these equally long samples are bare numbers, and leave no doubt of the mark."""
        cells = end_to_end(columns)
        values, plain = plain_numbers(cells, len(columns), self.decimal)
        return plain & ~np.isnan(values).all(axis=1) & ~self._undecided(cells, len(columns))

    def _undecided(self, cells: pl.Series, n_columns: int) -> Bools:
        sign = self.decimal or "."
        if self.usual(sign) and not self.may_group(sign):
            return np.zeros(n_columns, dtype=bool)
        if self.decimal is None:  # Each column then keeps the mark that it turns out to have.
            return _by_column(cells.str.contains(sign, literal=True), n_columns) > 0
        doubtful = _by_column(cells.str.contains(_WHOLE_HUNDREDS), n_columns) > 0
        if doubtful.any():
            n_ambiguous = _by_column(cells.str.strip_chars().str.contains(AMBIGUOUS), n_columns)
            n_marked = _by_column(cells.str.contains(sign, literal=True), n_columns)
            doubtful &= (n_ambiguous > 0) & (n_ambiguous >= n_marked)
        return doubtful


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def has_whole_hundreds(text: pl.Series) -> bool:
    return bool(text.str.contains(_WHOLE_HUNDREDS).any())


def count_columns(columns: Sequence[Sequence[str | None]]) -> dict[str, int]:
    """How many of these equally long samples are numbers that need each mark.

    >>> count_columns([["1,5", "2,25"], ["0.5", "3"], ["1,234", "7"], ["1,2", "1,2,3"]])
    {'.': 1, ',': 1}
    """
    judged = columns[:_JUDGED_COLUMNS]
    cells = end_to_end(judged)
    if cells.is_empty():
        return {".": 0, ",": 0}
    cells = cells.str.strip_chars().str.strip_chars_start("<>=≤≥ ")
    fits = dict(zip(".,", fitting_marks(cells), strict=True))
    n_digits = _by_column(cells.str.contains(r"\d"), len(judged))
    counts = {}
    for mark, fitting in fits.items():
        n_needing = _by_column(fitting & ~fits[other_mark(mark)], len(judged))
        n_marked = _by_column(cells.str.contains(mark, literal=True), len(judged))
        is_numeric = _by_column(fitting, len(judged)) >= 0.95 * n_digits
        is_usual = (n_needing > (n_digits >= 10)) & (n_marked >= n_digits / 5)
        counts[mark] = int((is_numeric & is_usual).sum())
    return counts


def convention(counts: dict[str, int], delimiter: str | None) -> str | None:
    """The mark of several columns and hardly any other. Between commas, 1,2 is often a list."""
    for mark, count in counts.items():
        if count >= max(5 if mark == delimiter else 2, 4 * counts[other_mark(mark)]):
            return mark
    return None


def _by_column(flags: pl.Series, n_columns: int) -> Ints:
    return flags.fill_null(False).to_numpy().reshape(n_columns, -1).sum(axis=1)
