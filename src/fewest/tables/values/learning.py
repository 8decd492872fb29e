"""Which type a column of training has."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from fewest.core.errors import retype
from fewest.tables.values import centuries, dates, quantities, units
from fewest.tables.values.spellings import are_yes_and_no
from fewest.tables.values.types import UNKNOWN, ColumnType, finite_extremes

if TYPE_CHECKING:
    from fewest.tables.values.columns import Column

_SAMPLE = 2_000
_DATELIKE = r"\d{4}|\d\D+\d\d?\b"
_DIGIT = r"(?i)\d|inf"


@dataclass
class Typing:
    """The study of one column's cells."""

    column: "Column"

    def learn(self, forced: str | None) -> ColumnType:
        dtype = self.column.cells.dtype
        if forced == "category" or (
            not forced and self.column.position in self.column.table.categories
        ):
            return self.column.learn_category(exact=True)
        if dtype in (pl.Date, pl.Datetime) or (forced == "date" and not dtype.is_temporal()):
            return self._learn_date()
        if dtype.is_temporal():
            return ColumnType(unit="day", extremes=UNKNOWN)
        if dtype == pl.Boolean:
            return ColumnType("boolean")
        if dtype.is_numeric() or (forced and self.column.filled.count() == 0):
            return ColumnType(extremes=UNKNOWN)
        if self.column.filled.count() == 0:
            return self.column.learn_category()
        if len(self.column.distinct) < 100:
            words = {word.lower() for word in self.column.distinct}
            if are_yes_and_no(words) and not words <= {"0", "1"}:
                self.column.report_synonyms(sorted(words))
                return ColumnType("boolean")
            if not forced and not re.search(_DIGIT, " ".join(words)):
                return self.column.learn_category()
        if not forced and self.holds_padded_codes():
            return self.column.learn_category()
        has_digits = max(_share(cells.str.contains(_DIGIT)) for cells in self._samples) >= 0.5
        if forced == "number" or (has_digits and self._holds_numbers()):
            return self._learn_number()
        return (
            self._learn_date()
            if has_digits and self._holds_dates()
            else self.column.learn_category()
        )

    def holds_padded_codes(self) -> bool:
        """Postcodes do. Two digits are more often a month or an hour, and stay numbers."""
        padded = self.column.distinct.filter(self.column.distinct.str.contains(r"^0\d{2,}$"))
        if padded.is_empty() or not self.column.distinct.str.contains(r"^\d+$").all():
            return False
        self.column.note(
            "padded-codes",
            f"{self.column.name!r} has leading zeros, as in {padded[0]!r}, and so was read as a "
            f"category. If it holds quantities, use {retype(self.column.name, 'number')}.",
        )
        return True

    @cached_property
    def _samples(self) -> tuple[pl.Series, pl.Series]:
        """Some of the rows, and some of the different cells."""
        rows, distinct = self.column.filled.drop_nulls(), self.column.distinct
        return (
            rows.gather_every(len(rows) // _SAMPLE + 1),
            distinct.gather_every(len(distinct) // _SAMPLE + 1),
        )

    @cached_property
    def _unit(self) -> str | None:
        cells = self._samples[1].filter(self._samples[1].str.contains(r"\d"))
        has_units = self.column.has_words and cells.str.contains(r"\d[ -]?[\p{L}°:]").any()
        return units.common_unit(quantities.without_bounds(cells)) if has_units else None

    def _holds_numbers(self) -> bool:
        rows, cells = self._samples
        if len(cells) < len(self.column.distinct):
            read = (
                quantities.parse_quantities(sample, self._unit, ".") for sample in self._samples
            )
            if max(_share(values.is_not_null()) for values in read) < 0.5:
                return False
        values = self.column.parsed(self._unit, ".")
        values = quantities.with_named_limits(values, self.column.distinct, (0, 0))
        unread = self.column.distinct.filter(values.is_null())
        n_rows, share = self.column.filled.count(), _share(~rows.is_in(unread.implode()))
        return quantities.are_quantities(self.column.distinct, values, n_rows, share)

    def _holds_dates(self) -> bool:
        """Nearly all rows are dates, or nearly all of the different cells."""
        rows, cells = self._samples
        if max(_share(part.str.contains(_DATELIKE)) for part in self._samples) < quantities.MOSTLY:
            return False
        sample = pl.concat([rows, cells]).unique()
        for order in dict.fromkeys([self.column.table.options.date_order or "dmy", "dmy", "mdy"]):
            read = sample.filter(dates.parse_dates(sample, order).is_not_null()).implode()
            if max(_share(rows.is_in(read)), _share(cells.is_in(read))) >= quantities.MOSTLY:
                return True
        return False

    def _learn_number(self) -> ColumnType:
        mark, sample = self.column.decimal(None), self._samples[0]
        has_sign = self.column.filled.str.contains("%", literal=True)
        learned = ColumnType(
            decimal=mark, percent=_share(has_sign) >= 0.5, unit=self._unit, extremes=UNKNOWN
        )
        values = self.column.parsed(self._unit, mark)
        usual = values.filter(
            self.column.distinct.str.contains("%", literal=True) == learned.percent
        )
        known = self.column.without_missing_codes(usual.to_numpy())
        self._report_dressed(sample, sample.replace_strict(self.column.distinct, values), mark)
        return replace(learned, extremes=finite_extremes(known))

    def _report_dressed(self, sample: pl.Series, values: pl.Series, mark: str) -> None:
        is_read = values.is_not_null() & ~sample.str.contains(quantities.AT_A_LIMIT)
        thousands = "," if mark == "." else r"\."
        dressed = is_read & sample.str.contains(rf"[^\d.,eE+-]|\d[.,]\d+[.,]|^0\d+$|{thousands}")
        if is_read.any() and (dressed.any() or self.column.table.found.format in (None, "parquet")):
            row = (dressed if dressed.any() else is_read).arg_true()[0]
            unit = f" {self._unit}s" if self._unit in units.SECONDS else ""
            self.column.note(
                "numbers-as-text",
                f"{self.column.name!r} holds numbers as text: {sample[row]!r} was read as "
                f"{values[row]:.12g}{unit}. If they are codes, use "
                f"{retype(self.column.name, 'category')}.",
            )

    def _learn_date(self) -> ColumnType:
        order = self.column.table.options.date_order
        if self.column.cells.dtype.is_temporal():
            short: list[int] = []
            full = self.column.cells.dt.year().drop_nulls().unique().to_list()
        else:
            if dates.shows_order(self.column.distinct) or self.column.cells.dtype.is_numeric():
                order = self.column.date_order(None)
            short, full = dates.written_years(self.column.distinct, order or "dmy")
        last_year = centuries.last_year(short, full, self.column.name, centuries.this_year())
        years = sorted(centuries.in_full(year, last_year) for year in short)
        if years and (years[0] < 1970 or years[-1] > centuries.this_year()):
            self.column.note(
                "two-digit-years",
                f"The two-digit years of {self.column.name!r} were read as {years[0]} to "
                f"{years[-1]}. If that is wrong, write them with four digits.",
            )
        return ColumnType("date", date_order=order, last_year=last_year)


def _share(flags: pl.Series) -> float:
    return int(flags.sum()) / max(flags.count(), 1)
