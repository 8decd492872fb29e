"""One column's cells as text, and as numbers by the type that training learned."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from fewest.core.arrays import Floats
from fewest.core.errors import InputError, Notice, counted, listing, retype
from fewest.tables.table import Table
from fewest.tables.values import dates, doubts, numbers, quantities, units
from fewest.tables.values.learning import Typing
from fewest.tables.values.levels import learn_levels, match_levels
from fewest.tables.values.spellings import (
    ALWAYS_MISSING,
    BOOLEANS,
    MISSING,
    as_text,
    blanked,
    by_distinct,
    fold,
    tidied,
    tidy,
)
from fewest.tables.values.types import UNKNOWN, ColumnType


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
    def filled(self) -> pl.Series:
        """The text without any spelling of a missing value."""
        return blanked(self.text, MISSING)

    @cached_property
    def absent(self) -> frozenset[str]:
        """The user's spellings of a missing value here, folded."""
        return frozenset(map(fold, (*self.table.options.missing_everywhere, *self._own_missing)))

    @property
    def _own_missing(self) -> tuple[str, ...]:
        given = () if self.position is None else self.table.missing_by_column.get(self.position, ())
        pointed = (code.replace(",", ".") for code in given if re.fullmatch(r"-?\d+,\d\d?", code))
        return (*self.also_missing, *given, *pointed)

    @cached_property
    def labels(self) -> tuple[tuple[str, str], ...]:
        """Each code and its label, where the source has both."""
        given = self.table.value_labels.get(self.name, {})
        return tuple((code, tidy(label)) for code, label in given.items())

    def learn(self, forced: str | None = None) -> ColumnType:
        """The type that the cells suggest, or the details of a ``forced`` one."""
        own = tuple(map(fold, self._own_missing))
        learned = Typing(self).learn(forced)
        return replace(learned, missing=as_codes(own), missing_text=own, labels=self.labels)

    def learn_quantity(self, forced: str | None) -> ColumnType:
        """``learn`` for a target, time or weight: unreported, and with padded digits as numbers."""
        unplaced = replace(self, position=None, notices=[], also_missing=self._own_missing)
        is_padded = self.cells.dtype == pl.String and Typing(unplaced).holds_padded_codes()
        return unplaced.learn(forced or ("number" if is_padded else None))

    def with_codes(self, learned: ColumnType, codes: tuple[float, ...]) -> ColumnType:
        """The type with these codes for a missing value, which then are not its extremes."""
        if learned.extremes is not None and self.cells.dtype == pl.String:
            without = replace(self, notices=[], also_missing=tuple(map(str, codes)))
            learned = replace(learned, extremes=Typing(without).learn("number").extremes)
        return replace(learned, missing=codes)

    def learn_category(self, *, exact: bool = False) -> ColumnType:
        text = self.text if exact else blanked(self.text, ALWAYS_MISSING)
        levels, notices = learn_levels(text, self.name, exact=exact)
        self.notices += notices
        return ColumnType("category", tuple(levels))

    def report_synonyms(self, words: list[str]) -> None:
        """Say so where several of these lower-case words are read as one yes, or one no."""
        if len({BOOLEANS[word] for word in words}) < len(words):
            self.note(
                "merged-spellings",
                f"In {self.name!r}, {listing(words, 10)} were read as just yes and no. To keep "
                f"them apart, use {retype(self.name, 'category')}.",
            )

    @cached_property
    def distinct(self) -> pl.Series:
        return self.filled.drop_nulls().unique(maintain_order=True)

    @cached_property
    def has_words(self) -> bool:
        return bool(self.distinct.str.contains(r"[\p{L}<>≤≥:\x{FF1C}\x{FF1E}]").any())

    def read(self, learned: ColumnType) -> Floats:
        """One float a cell, and NaN for a cell that is missing or does not fit the type."""
        own = (*learned.missing_text, *map(str, learned.missing))
        column = self if self.absent.issuperset(own) else replace(self, also_missing=own)
        return column._read(learned)

    def _read(self, learned: ColumnType) -> Floats:
        dtype = self.cells.dtype
        if learned.kind == "category":
            values = match_levels(self.relabelled(learned, learned.levels), learned.levels)
        elif dtype.is_temporal():
            day = units.SECONDS["day"]
            values = dates.temporal_days(self.cells) * (
                day / units.SECONDS.get(learned.unit or "", day)
            )
        elif learned.kind == "date" and self._holds_serial_dates():
            values = self.cells.cast(pl.Float64) - dates.SERIAL_OF_1970
        elif learned.kind == "date":
            values = self._read_dates(learned)
        elif dtype == pl.Boolean or (dtype.is_numeric() and not self._was_misparsed(learned)):
            values = self.cells.cast(pl.Float64)
            self._check_scale(values, learned)
            return self.without_missing_codes(values.to_numpy())
        else:
            values = self._parse(learned)
        if values.null_count() > self.cells.null_count():
            self._report_unread(values, learned)
        return values.cast(pl.Float64).to_numpy()

    def relabelled(self, learned: ColumnType, known: Iterable[str]) -> pl.Series:
        """The text, with labels for codes or codes for labels, whichever is ``known``."""
        if not (pairs := (*learned.labels, *self.labels)):
            return self.text
        wanted = set(known)
        # A label that was reworded since training is still known by its code.
        renamed = {label: dict(learned.labels).get(code, code) for code, label in self.labels}
        renamed |= {label: code for code, label in pairs if code in wanted}
        renamed |= {code: label for code, label in pairs if label in wanted}
        return self.text.replace({old: new for old, new in renamed.items() if old not in wanted})

    def _was_misparsed(self, learned: ColumnType) -> bool:
        """Whether a reader made these floats by another decimal mark than the column's own."""
        found = self.table.found
        is_parsed = found.format in ("csv", "excel") and self.position is not None
        is_other = learned.decimal not in (None, found.decimal or ".")
        return is_parsed and is_other and not self.table.options.decimal

    def decimal(self, settled: str | None) -> str:
        if self.table.options.decimal:
            return self.table.options.decimal
        marks = self.table.marks
        is_usual = (settled or marks.usual(".")) == "." and marks.delimiter in (None, ",", "\t")
        if (
            is_usual
            and "," not in marks.shown
            and not self.distinct.str.contains("[,\uff0c]").any()
        ):
            return "."
        digits = self.filled
        if self.has_words:
            digits = units.without_unit(quantities.without_bounds(digits))
        return doubts.decimal_mark(digits, settled, marks, self._where)

    def parsed(self, unit: str | None, mark: str) -> pl.Series:
        """The number in each of the ``distinct`` cells."""
        if (unit, mark) not in self._parsed:
            self._parsed[unit, mark] = quantities.parse_quantities(self.distinct, unit, mark)
        return self._parsed[unit, mark]

    @cached_property
    def _parsed(self) -> dict[tuple[str | None, str], pl.Series]:
        return {}

    def _parse(self, learned: ColumnType) -> pl.Series:
        mark, text = self.decimal(learned.decimal), self.filled
        if learned.extremes is None or self.distinct.is_empty():
            values = numbers.parse_numbers(text, mark)
        else:
            known = self.parsed(learned.unit, mark)
            known = quantities.with_named_limits(known, self.distinct, learned.extremes)
            values = text.replace_strict(self.distinct, known, return_dtype=pl.Float64)
        if pairs := (*learned.labels, *self.labels):
            codes = self.text.replace_strict({label: code for code, label in pairs}, default=None)
            values = codes.cast(pl.Float64, strict=False).fill_null(values)
        if learned.kind == "boolean" or values.count() == 0:
            words = self.filled.str.to_lowercase()
            values = values.fill_null(words.replace_strict(BOOLEANS, default=None))
        values = pl.Series(self.without_missing_codes(values.to_numpy()), nan_to_null=True)
        self._check_scale(values, learned)
        if self.has_words:
            self._report_limits(values)
        return values

    def _report_limits(self, values: pl.Series) -> None:
        is_limit = self.filled.str.contains(quantities.AT_A_LIMIT) & values.is_not_null()
        if len(rows := is_limit.arg_true()):
            cell = self.filled[rows[0]]
            message = (
                f"Read {counted(len(rows), 'value')} of {self.name!r} at a detection limit, such "
                f"as {cell!r} as {values[rows[0]]:g}. To leave them out, name them with --missing."
            )
            self.notices.append(Notice("detection-limit", message, (self.name,), acted=True))

    def _check_scale(self, values: pl.Series, learned: ColumnType) -> None:
        """45% is 0.45, so cells that differ from training in the sign must agree in their size."""
        if self.cells.dtype == pl.String:
            differs = self.filled.str.contains("%", literal=True) != learned.percent
        else:
            differs = values.is_not_null() & learned.percent
        if not (differs := (differs & (values != 0) & values.is_finite()).fill_null(False)).any():
            return
        sizes = (
            np.nan_to_num(np.abs(self.without_missing_codes(values.to_numpy())))
            * differs.to_numpy()
        )
        usual = max(map(abs, learned.extremes or UNKNOWN))
        signs = f"{'no' if learned.percent else 'a'} percent sign, unlike most values of training"
        if usual > 0 and sizes.any() and not usual / 30 < sizes.max() <= 1.5 * usual:
            raise InputError(
                f"{self._where(int(sizes.argmax()))} has {signs}, and seems to be on another "
                "scale: 45% is read as 0.45. Write all values of the column alike."
            )
        self.note(
            "percent-signs",
            f"Some values of {self.name!r} have {signs}. 45% is read as 0.45, so check that all "
            "are on one scale.",
        )

    def without_missing_codes(self, values: Floats) -> Floats:
        codes = as_codes(self.absent)
        return np.where(np.isin(values, codes), np.nan, values) if codes else values

    def _holds_serial_dates(self) -> bool:
        """Whether these are a spreadsheet's day numbers, for the years 1927 to 2119."""
        cells = self.cells.drop_nulls()
        if not (cells.dtype.is_numeric() and len(cells) and cells.is_between(1e4, 8e4).all()):
            return False
        self.note(
            "serial-dates",
            f"{self.name!r} holds numbers such as {cells[0]:g}, which were read as a "
            "spreadsheet's dates. If they are not, write the dates as YYYY-MM-DD.",
        )
        return True

    def date_order(self, settled: str | None) -> str:
        return self.table.options.date_order or doubts.date_order(self.filled, settled, self._where)

    def _read_dates(self, learned: ColumnType) -> pl.Series:
        order = self.date_order(learned.date_order)
        if learned.date_order not in (None, order) and not self.table.options.date_order:
            self.note(
                "other-date-order",
                f"The dates of {self.name!r} do not fit the {learned.date_order} of training, and "
                f"were read as {order}. If that is wrong, use --date-order {learned.date_order}.",
            )
        return by_distinct(
            self.filled, lambda text: dates.parse_dates(text, order, learned.last_year)
        )

    def _report_unread(self, values: pl.Series, learned: ColumnType) -> None:
        is_unread = values.is_null() & self.filled.is_not_null()
        if codes := list(as_codes(self.absent)):
            for mark in ".,":
                is_unread &= ~numbers.parse_numbers(self.filled, mark).is_in(codes).fill_null(False)
        if (unread := self.filled.filter(is_unread)).is_empty():
            return
        examples = listing(unread.unique(maintain_order=True), 4)
        found = f"{examples} ({len(unread):,} of {len(values):,} rows)"
        if learned.kind in ("category", "boolean"):
            message = f"{self.name!r} has levels that training never saw, read as missing: {found}."
            self.note("unseen-levels", message)
        elif values.count() == 0 and len(unread) > 1:
            raise InputError(
                f"{self._where(is_unread.arg_true()[0])} is not a {learned.kind}, nor is any other "
                f"value there. Give the column {learned.kind}s."
            )
        else:
            self.note(
                "unreadable-values",
                f"{self.name!r} holds {learned.kind}s, but also {found}, read as missing. Correct "
                f"them, name them with --missing, or train with {retype(self.name, 'category')}.",
            )

    def _where(self, row: int) -> str:
        return (
            f"In {self.table.source}, {self.text[row]!r} in row {row + 1:,} of column {self.name!r}"
        )

    def note(self, code: str, message: str) -> None:
        self.notices.append(Notice(code, message, (self.name,)))


def as_codes(spellings: Iterable[str]) -> tuple[float, ...]:
    """The numbers among spellings of a missing value, such as -999."""
    text = pl.Series(list(spellings), dtype=pl.String)
    return tuple(text.cast(pl.Float64, strict=False).drop_nulls()) if len(text) else ()
