"""Numbers such as -999, or -9, -8 and -7, that stand for a missing value."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewest.core.arrays import Bools, Floats, Ints, Matrix
from fewest.core.errors import Notice, listing
from fewest.core.shell import for_shell
from fewest.tables.audit.magnitudes import LARGEST_VALUE

_NINES = re.compile(r"9+[5-9](?:\.9+)?|9{2,}0|(?:6{2,}|7{2,}|8{2,})(?:\.[6-8]+)?|32767|65535")
_FILL = 1e19
"""Instruments mark missing values with numbers beyond this, such as 9.97e36 or -3.4e38."""
_MOST_CODES = 6
_BLOCK_CELLS = 1 << 20
_WIDE = 500
"""Among more columns than this, chance gives some a lone 999 or two 99s."""


@dataclass(frozen=True)
class Codes:
    """Values of one column that look chosen, and stand apart from the rest."""

    values: tuple[float, ...]
    are_certain: bool = True
    """Not where they may be the cap of a long tail, as 99999 is of gains that reach 41310."""

    @property
    def spelled(self) -> tuple[str, ...]:
        return tuple(f"{value:.7g}" if value % 1 else _plain(value) for value in self.values)

    @property
    def numbers(self) -> tuple[float, ...]:
        """As they are, and as they are written: in single precision the two differ."""
        return tuple(dict.fromkeys([*self.values, *map(float, self.spelled)]))


def _plain(value: float) -> str:
    return repr(value).removesuffix(".0")


def find_missing_codes(X: Matrix, skipped: set[int]) -> dict[int, Codes]:
    """By column. Sparse data is not searched."""
    if sparse.issparse(X):
        return {}
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    is_suspect = _are_suspect(low, high)
    if X.shape[1] > _WIDE:  # In a table of whole numbers, most columns end in one by chance.
        small = np.flatnonzero(is_suspect & (low < 0) & (low > -_FILL) & (high < _FILL))
        for block in np.array_split(small, X.shape[0] * len(small) // _BLOCK_CELLS + 1):
            n_lowest = np.count_nonzero(X[:, block] == low[block], axis=0)
            is_suspect[block] = (n_lowest > 1) | _are_nines(low[block]) | _are_nines(high[block])
    columns = (column for column in np.flatnonzero(is_suspect).tolist() if column not in skipped)
    found = {column: codes_in(X[:, column], is_wide=X.shape[1] > _WIDE) for column in columns}
    return {column: codes for column, codes in found.items() if codes}


def _are_suspect(low: Floats, high: Floats) -> Bools:
    """By each column's lowest and highest value."""
    is_suspect = (low <= -1) & (_is_round(low) | (low < -_FILL)) | (high > _FILL)
    with np.errstate(all="ignore"):
        return (is_suspect | _are_nines(high)) & (high - low >= 5)


def _are_nines(values: Floats) -> Bools:
    distinct = np.unique(values[(np.abs(values) >= 66) & _is_round(values)])
    return np.isin(values, [value for value in distinct.tolist() if _is_nines(value)])


def _is_round(values: Floats) -> Bools:
    with np.errstate(all="ignore"):
        is_short = np.isclose(values, np.round(values, 2), rtol=1e-7, atol=0)
        return is_short & ((values % 1 == 0) | (np.abs(values) > 99))


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{abs(value):.7g}" if value % 1 else _plain(abs(float(value)))))


def _is_evident(code: float) -> bool:
    return abs(code) > _FILL or code == -9 or _is_nines(code)


def codes_of_target(values: Floats) -> Codes | None:
    """Rows are left out for these, so what may be a class, or a loss of 100%, is not certain."""
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    if not (_are_suspect(ends[:1], ends[1:]).any() and (codes := codes_in(values))):
        return None
    is_evident = all(_is_evident(code) or code in (-7, -8) for code in codes.values)
    rest = np.unique(values[~np.isin(values, codes.values) & ~np.isnan(values)])
    is_far = rest[0] - min(codes.values) > 3 * np.ptp(rest) and -100 not in codes.values
    is_impossible = rest[0] >= 0 and len(rest) > 20
    return Codes(codes.values, codes.are_certain and bool(is_evident or is_far or is_impossible))


def codes_in(column: Floats, *, is_wide: bool = False) -> Codes | None:
    """The codes among a column's lowest and highest values."""
    distinct, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    n_low = _count_chosen(distinct, lambda value: -_FILL < value <= -1 and value % 1 == 0)
    n_high = _count_chosen(distinct[::-1], lambda value: False)
    # Either end may hide the other's codes, so the most at both are tried first.
    sizes = [(low, high) for low in range(n_low + 1) for high in range(n_high + 1)][1:]
    for low, high in sorted(sizes, key=sum, reverse=True):
        end = len(distinct) - high
        rest, rest_counts = distinct[low:end].astype(np.float64), counts[low:end]
        if not len(rest):
            continue
        n_coded = counts.sum() - rest_counts.sum()
        if (
            is_wide
            and n_coded < 3
            and np.abs(distinct[[0, -1]][[bool(low), bool(high)]]).min() < 999
        ):
            continue
        if low and not _lie_below(distinct[:low], counts[:low], rest, rest_counts):
            continue
        if high and not _lie_above(distinct[end:], counts[end:], rest, is_wide=is_wide):
            continue
        is_cap = bool(high) and _ends_a_tail(float(distinct[end]), rest)
        if not (is_cap and low):
            return Codes(tuple(map(float, (*distinct[:low], *distinct[end:]))), not is_cap)
    return None


def _count_chosen(ordered: Floats, is_also: Callable[[float], bool]) -> int:
    for count, value in enumerate(ordered[:_MOST_CODES].tolist()):
        if not (_FILL < abs(value) < LARGEST_VALUE or _is_nines(value) or is_also(value)):
            return count
    return min(len(ordered), _MOST_CODES)


def _lie_below(codes: Floats, counts: Ints, rest: Floats, rest_counts: Ints) -> bool:
    """Far below all other values, or the only negative ones and out of step with the rest."""
    nearest, gap = float(codes[-1]), rest[0] - float(codes[-1])
    if not -_FILL <= nearest <= -1:
        return bool(nearest < -max(_FILL, 1e9 * np.abs(rest).max()))
    is_evident = all(map(_is_evident, codes.tolist())) and not -99 < codes[0] < -9
    if len(rest) < 2:
        return is_evident and nearest <= -99
    if counts.sum() < (1 if is_evident and nearest < -9 else 3 * len(codes) - is_evident):
        return False
    step = float(np.median(np.diff(rest[:20])))
    if gap > max(np.ptp(rest), 8) and gap > 3 * step:
        return is_evident or len(codes) == 1 or rest[0] >= 0 or _is_nines(codes[0])
    if rest[0] < 0:
        return False
    if is_evident or (gap > 3 * step and (len(rest) >= 4 or nearest <= -7)):
        return is_evident or bool(codes[0] >= -9 or len(rest) > 20)
    if codes[0] < -9 or len(rest) < 4:
        return False
    # A -1 beside 0, 1, 2 continues the scale, unless it is far commoner than they are.
    is_spike = len(rest) > 20 and counts.max() > 3 * rest_counts[:3].max() + 3
    return bool(is_spike or (len(codes) == 1 and rest[0] >= 1 and step <= 1))


def _lie_above(codes: Floats, counts: Ints, rest: Floats, *, is_wide: bool) -> bool:
    """Further above the other values than those spread."""
    nearest, spread = float(codes[0]), float(np.ptp(rest))
    if nearest > _FILL:
        return bool(nearest > 1e9 * np.abs(rest).max())
    if nearest < 66 or len(rest) < 2 or not (f"{codes[-1]:g}"[0] == "9" or codes[-1] > 700):
        return False
    gap, is_scale = nearest - rest[-1], np.median(np.diff(rest[:20])) <= 1
    is_long = nearest >= 9999 or (nearest >= 999 and gap > 5 * spread and not is_wide)
    if counts.sum() < (1 if is_long else 3 if nearest < 99 else 2):
        return False
    # Prices of 9, 29 and 99 are few and far apart themselves.
    return bool(gap > max(spread, 8) * (1 if is_scale or len(rest) >= 10 else 10))


def _ends_a_tail(code: float, rest: Floats) -> bool:
    """Whether, on a scale of logarithms, the code is no further out than the values reach."""
    typical = rest[len(rest) * 3 // 4]
    return bool(typical > 0 and code / rest[-1] < rest[-1] / typical)


def report_codes(found: Mapping[str, Codes]) -> Iterator[Notice]:
    """One notice for the codes that were read as missing, and one for each of the others."""
    if certain := {name: codes for name, codes in found.items() if codes.are_certain}:
        values = dict.fromkeys(value for codes in certain.values() for value in codes.spelled)
        message = (
            f"Read {', '.join(list(values)[:8])} as missing in {listing(certain)}: such codes "
            "stand apart from all other values. To overrule, use --missing none."
        )
        yield Notice("missing-code", message, tuple(certain), acted=True)
    for name, codes in found.items():
        if not codes.are_certain:
            code = codes.spelled[-1]
            message = (
                f"In {name!r}, {code} stands apart, but may be a cap or a floor, and was read as a "
                f"number. If it marks a missing value, use --missing {for_shell(f'{name}={code}')}."
            )
            yield Notice("missing-code", message, (name,))
