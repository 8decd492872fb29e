"""Learning a column's type in training, and reading any later column by that type."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from fewest.core.arrays import Floats
from fewest.core.errors import InputError, Notice, listing, retype
from fewest.tables.table import Table
from fewest.tables.values import dates, numbers
from fewest.tables.values.levels import learn_levels, match_levels
from fewest.tables.values.spellings import (
    ALWAYS_MISSING,
    BOOLEANS,
    MISSING,
    are_yes_and_no,
    as_text,
    blanked,
    by_distinct,
    fold,
    tidied,
)
from fewest.tables.values.types import ColumnType

_MOSTLY = 0.9
"""The share of cells that makes a column numbers or dates, despite some that are neither."""
_FEW_VALUES = 12
"""Up to this many numbers beside a word, as in 0, 1, 2, 3+, are the levels of a category."""
_SAMPLE = 2_000
_DIGIT = r"\d|(?i)inf"
_SERIAL_OF_1970 = 25_569


@dataclass
class Column:
    """One column of a table. Reading it adds what is worth knowing to ``notices``."""

    table: Table
    name: str
    cells: pl.Series
    notices: list[Notice]
    position: int | None = None
    also_missing: tuple[str, ...] = ()
    """Spellings of a missing value that hold here, besides those in the table's options."""

    @classmethod
    def at(cls, table: Table, position: int, notices: list[Notice]) -> "Column":
        cells = table.cells.column(position)
        return cls(table, table.names[position], cells, notices, position)

    @cached_property
    def text(self) -> pl.Series:
        """Tidy text, with nulls for empty cells and for the user's own missing values."""
        cells = self.cells if self.position is None else self.table.cells.text(self.position)
        return by_distinct(as_text(cells), lambda text: blanked(tidied(text), {"", *self.absent}))

    @cached_property
    def absent(self) -> frozenset[str]:
        """The user's spellings of a missing value here, folded."""
        return frozenset(map(fold, (*self.table.options.missing_everywhere, *self._own_missing)))

    @property
    def _own_missing(self) -> tuple[str, ...]:
        given = () if self.position is None else self.table.missing_by_column.get(self.position, ())
        return (*self.also_missing, *given)

    @cached_property
    def filled(self) -> pl.Series:
        """The text without any spelling of a missing value."""
        return blanked(self.text, MISSING)

    def learn(self, forced: str | None = None) -> ColumnType:
        """The type that the cells suggest, or the details of a ``forced`` one."""
        own = tuple(map(fold, self._own_missing))
        return replace(self._learn_kind(forced), missing=as_codes(own), missing_text=own)

    def _learn_kind(self, forced: str | None) -> ColumnType:
        dtype = self.cells.dtype
        if forced == "category" or (not forced and self.position in self.table.categories):
            return self.learn_category(exact=True)
        if dtype.is_temporal():
            return ColumnType("date" if dtype in (pl.Date, pl.Datetime) else "number")
        if forced == "date":
            return self._learn_date()
        if dtype == pl.Boolean:
            return ColumnType("boolean")
        if dtype.is_numeric() or self.filled.count() == 0:
            return ColumnType() if dtype.is_numeric() or forced else self.learn_category()
        words = self.filled.drop_nulls().unique().str.to_lowercase()
        if len(words) < 100 and are_yes_and_no(words) and not words.is_in(["0", "1"]).all():
            self.report_synonyms(words.unique().sort().to_list())
            return ColumnType("boolean")
        if not forced and self._holds_padded_codes():
            return self.learn_category()
        has_digits = self._sample.str.contains(_DIGIT).sum() >= _MOSTLY * len(self._sample)
        if forced == "number" or (has_digits and self._is_mostly_numbers()):
            return self._learn_number()
        return (
            self._learn_date() if has_digits and self._is_mostly_dates() else self.learn_category()
        )

    def learn_quantity(self, forced: str | None) -> ColumnType:
        """``learn`` for a target, time or weight: unreported, and with padded digits as numbers."""
        unplaced = replace(self, position=None, notices=[], also_missing=self._own_missing)
        is_padded = self.cells.dtype == pl.String and unplaced._holds_padded_codes()
        return unplaced.learn(forced or ("number" if is_padded else None))

    def learn_category(self, *, exact: bool = False) -> ColumnType:
        text = self.text if exact else blanked(self.text, ALWAYS_MISSING)
        levels, notices = learn_levels(text, self.name, exact=exact)
        self.notices += notices
        return ColumnType("category", tuple(levels))

    def report_synonyms(self, words: list[str]) -> None:
        """Say so where several of these lower-case words are read as one yes, or one no."""
        if len({BOOLEANS[word] for word in words}) < len(words):
            self._note(
                "merged-spellings",
                f"In {self.name!r}, {listing(words, 10)} were read as just yes and no. To keep "
                f"them apart, use {retype(self.name, 'category')}.",
            )

    def _holds_padded_codes(self) -> bool:
        """Postcodes do. Two digits are more often a month or an hour, and stay numbers."""
        padded = self.filled.filter(self.filled.str.contains(r"^0\d{2,}$"))
        if padded.is_empty() or not self.filled.str.contains(r"^\d+$").all():
            return False
        self._note(
            "padded-codes",
            f"{self.name!r} has leading zeros, as in {padded[0]!r}, and so was read as a category. "
            f"If it holds quantities, use {retype(self.name, 'number')}.",
        )
        return True

    def read(self, learned: ColumnType) -> Floats:
        """One float a cell, and NaN for a cell that is missing or does not fit the type."""
        own = (*learned.missing_text, *map(str, learned.missing))
        column = self if self.absent.issuperset(own) else replace(self, also_missing=own)
        return column._read(learned)

    def _read(self, learned: ColumnType) -> Floats:
        dtype = self.cells.dtype
        if learned.kind == "category":
            values = match_levels(self.text, learned.levels)
        elif dtype.is_temporal():
            values = dates.temporal_days(self.cells)
        elif learned.kind == "date" and self._holds_serial_dates():
            values = self.cells.cast(pl.Float64) - _SERIAL_OF_1970
        elif learned.kind != "date" and (dtype.is_numeric() or dtype == pl.Boolean):
            self._compare_percent(learned, percent=False)
            return self._without_missing_codes(self.cells.cast(pl.Float64).to_numpy())
        else:
            values = self._read_dates(learned) if learned.kind == "date" else self._parse(learned)
        if values.null_count() > self.cells.null_count():
            self._report_unread(values, learned)
        return values.cast(pl.Float64).to_numpy()

    @cached_property
    def _sample(self) -> pl.Series:
        filled = self.filled.drop_nulls()
        return filled.gather_every(len(filled) // _SAMPLE + 1)

    def _is_mostly_numbers(self) -> bool:
        mark = numbers.decimal_evidence(self._sample) or "."
        if numbers.parse_numbers(self._sample, mark).count() < _MOSTLY * len(self._sample):
            return False
        distinct = self.filled.drop_nulls().unique()
        n_numbers = numbers.parse_numbers(distinct, mark).count()
        return n_numbers == len(distinct) or n_numbers > _FEW_VALUES

    def _is_mostly_dates(self) -> bool:
        orders = {"dmy", "mdy", self.table.options.date_order or "dmy"}
        n_dates = max(dates.parse_dates(self._sample, order).count() for order in orders)
        return n_dates >= _MOSTLY * len(self._sample)

    def _learn_number(self) -> ColumnType:
        mark = self._decimal(None)
        values = numbers.parse_numbers(self._sample, mark)
        dressed = values.is_not_null() & self._sample.str.contains(
            r"[^\d.,eE+-]|\d[.,]\d+[.,]|^0\d+$"
        )
        dressed |= values.is_not_null() & self._sample.str.contains("," if mark == "." else r"\.")
        if values.count() and (dressed.any() or self.table.found.format in (None, "parquet")):
            row = (dressed if dressed.any() else values.is_not_null()).arg_true()[0]
            self._note(
                "numbers-as-text",
                f"{self.name!r} holds numbers as text: {self._sample[row]!r} was read as "
                f"{values[row]:.12g}. If they are codes, use {retype(self.name, 'category')}.",
            )
        return ColumnType(decimal=mark, percent=self._has_percent())

    def _decimal(self, learned: str | None) -> str:
        found = self.table.found
        mark = self.table.options.decimal or numbers.decimal_evidence(self.filled)
        mark = mark or found.decimal or learned
        marks = {";": ".,", "\t": ",", "|": ",", " ": ","}.get(found.delimiter or "")
        if not mark and marks and (cell := numbers.first_ambiguous(self.filled, marks)):
            raise InputError(
                f"{self._where(cell)} may have a decimal mark or a thousands separator. "
                "Use --decimal point or --decimal comma."
            )
        return mark or "."

    def _parse(self, learned: ColumnType) -> pl.Series:
        self._compare_percent(learned, percent=self._has_percent())
        values = numbers.parse_numbers(self.filled, self._decimal(learned.decimal))
        if learned.kind == "boolean" or values.count() == 0:
            words = self.filled.str.to_lowercase()
            values = values.fill_null(words.replace_strict(BOOLEANS, default=None))
        return pl.Series(self._without_missing_codes(values.to_numpy()), nan_to_null=True)

    def _has_percent(self) -> bool:
        return bool(self.filled.str.ends_with("%").any())

    def _compare_percent(self, learned: ColumnType, *, percent: bool) -> None:
        if percent != learned.percent and self.cells.count():
            self._note(
                "percent-signs",
                f"{self.name!r} has percent signs {'here' if percent else 'in training'} only, and "
                "45% is read as 0.45. Check that both tables use one scale.",
            )

    def _without_missing_codes(self, values: Floats) -> Floats:
        codes = as_codes(self.absent)
        return np.where(np.isin(values, codes), np.nan, values) if codes else values

    def _holds_serial_dates(self) -> bool:
        """Whether these are a spreadsheet's day numbers, for the years 1927 to 2119."""
        cells = self.cells.drop_nulls()
        if not (cells.dtype.is_numeric() and len(cells) and cells.is_between(1e4, 8e4).all()):
            return False
        self._note(
            "serial-dates",
            f"{self.name!r} holds numbers such as {cells[0]:g}, which were read as a "
            "spreadsheet's dates. If they are not, write the dates as YYYY-MM-DD.",
        )
        return True

    def _learn_date(self) -> ColumnType:
        shown = dates.shows_order(self.filled) or self.cells.dtype.is_numeric()
        return ColumnType("date", date_order=self._date_order(None) if shown else None)

    def _date_order(self, learned: str | None) -> str:
        if self.table.options.date_order:
            return self.table.options.date_order
        if learned == "ymd" or self.filled.str.contains(r"^\d{8}$").all():
            return "ymd"
        distinct = self.filled.drop_nulls().unique(maintain_order=True)
        orders = dates.likely_orders(distinct) if dates.shows_order(distinct) else ["dmy"]
        if len(orders) == 1 or learned:
            return learned if learned in orders else orders[0]
        differs = dates.parse_dates(distinct, "dmy").ne_missing(dates.parse_dates(distinct, "mdy"))
        raise InputError(
            f"{self._where(distinct.filter(differs)[0])} may have the day or the month first. "
            "Use --date-order dmy or --date-order mdy."
        )

    def _read_dates(self, learned: ColumnType) -> pl.Series:
        order = self._date_order(learned.date_order)
        return by_distinct(self.filled, lambda text: dates.parse_dates(text, order))

    def _report_unread(self, values: pl.Series, learned: ColumnType) -> None:
        unread = self.filled.filter(values.is_null()).drop_nulls()
        if codes := list(as_codes(self.absent)):
            unread = unread.filter(
                ~numbers.parse_numbers(unread, ".").is_in(codes).fill_null(False)
            )
        if unread.is_empty():
            return
        examples = listing(unread.unique(maintain_order=True), 4)
        found = f"{examples} ({len(unread):,} of {len(values):,} rows)"
        if learned.kind in ("category", "boolean"):
            message = f"{self.name!r} has levels that training never saw, read as missing: {found}."
            self._note("unseen-levels", message)
        elif values.count() == 0 and len(unread) > 1:
            raise InputError(
                f"{self._where(unread[0])} is not a {learned.kind}, nor is any other value there. "
                f"Give the column {learned.kind}s."
            )
        else:
            self._note(
                "unreadable-values",
                f"{self.name!r} holds {learned.kind}s, but also {found}, read as missing. Correct "
                f"them, name them with --missing, or train with {retype(self.name, 'category')}.",
            )

    def _where(self, cell: str) -> str:
        row = (self.filled == cell).arg_true()[0] + 1
        return f"In {self.table.source}, {cell!r} in row {row:,} of column {self.name!r}"

    def _note(self, code: str, message: str) -> None:
        self.notices.append(Notice(code, message, (self.name,)))


def as_codes(spellings: Iterable[str]) -> tuple[float, ...]:
    """The numbers among spellings of a missing value, such as -999."""
    text = pl.Series(list(spellings), dtype=pl.String)
    return tuple(text.cast(pl.Float64, strict=False).drop_nulls()) if len(text) else ()
