"""The two things that a column's cells may leave open: the decimal mark, and day or month first.

Training settles each for the column. A later column is read the other way only if many of its own
cells can be read in no other, and is refused where they leave a doubt.
"""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from fewest.core.errors import InputError
from fewest.tables.values import dates, numbers
from fewest.tables.values.marks import DecimalMarks, has_whole_hundreds, other_mark

Where = Callable[[int], str]
"""Names the cell in a row of the column."""

_OTHER_ORDER = {"dmy": "mdy", "mdy": "dmy"}


class _Votes(NamedTuple):
    """How many cells fit only the expected reading, only the other, or both with two values."""

    expected: int
    other: int
    both: int

    @property
    def uphold(self) -> bool:
        """One slip among many cells overturns nothing."""
        return self.other <= self.expected or (self.other == 1 and self.both >= 4)

    @property
    def overturn(self) -> bool:
        return self.both == 0 or (self.expected == 0 and self.other >= max(2, self.both / 3))


def decimal_mark(digits: pl.Series, settled: str | None, file: DecimalMarks, where: Where) -> str:
    """The decimal mark of a column of numbers, for which training may have ``settled`` one."""
    is_ambiguous = numbers.are_ambiguous(digits)
    n_both, cell = int(is_ambiguous.sum()), digits.filter(is_ambiguous).first()
    sign = "," if "," in str(cell) else "."
    known = settled or (file.decimal if file.is_settled else None)
    expected = known or file.usual(sign)
    mark, other = expected or ".", other_mark(expected or ".")
    if n_both == 0 and mark == "." and not digits.str.contains(",", literal=True).any():
        return mark
    fits = dict(zip(".,", numbers.fitting_marks(digits), strict=True))
    only_mark, only_other = fits[mark] & ~fits[other], fits[other] & ~fits[mark]
    votes = _Votes(int(only_mark.sum()), int(only_other.sum()), n_both)
    is_contested = file.shown == {other} and (file.is_resaved or not known)
    if votes.expected == votes.other == 0:
        is_grouped = not known and file.may_group(sign) and has_whole_hundreds(digits)
        if n_both == 0 or (expected and not is_grouped and not (known and is_contested)):
            return mark
    elif votes.uphold and (votes.other <= votes.expected or (expected and not is_contested)):
        return mark
    elif not known or votes.overturn or (votes.expected == 0 and file.decimal == other):
        return other
    raise InputError(
        f"{where(is_ambiguous.arg_true()[0])} may have a decimal mark or a thousands separator. "
        "Use --decimal point or --decimal comma."
    )


def date_order(text: pl.Series, settled: str | None, where: Where) -> str:
    """The order of a column of dates, for which training may have ``settled`` one."""
    if settled == "ymd" or text.str.contains(r"^\d{8}$").all():
        return "ymd"
    order = settled or "dmy"
    distinct = text.drop_nulls().unique(maintain_order=True)
    if not dates.shows_order(distinct):
        return order
    own, other = (dates.parse_dates(distinct, way) for way in (order, _OTHER_ORDER[order]))
    differs = (own != other).fill_null(False)
    n_shared = int((own.is_not_null() & other.is_not_null()).sum())
    votes = _Votes(own.count() - n_shared, other.count() - n_shared, int(differs.sum()))
    if settled and (votes.uphold or votes.overturn):
        return order if votes.uphold else _OTHER_ORDER[order]
    if not settled and votes.expected != votes.other:
        return order if votes.expected > votes.other else _OTHER_ORDER[order]
    if not settled and (votes.both == 0 or distinct.str.contains(r"^\d\d?\.\d\d?\.").all()):
        return order
    row = (text == distinct.filter(differs)[0]).arg_true()[0]
    cause = f", since some dates there do not fit the {order} of training" if settled else ""
    raise InputError(
        f"{where(row)} may have the day or the month first{cause}. "
        "Use --date-order dmy or --date-order mdy."
    )
