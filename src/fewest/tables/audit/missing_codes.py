"""Numbers such as -200 or 9999, which may stand for a missing value."""

import re

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats
from fewest.core.errors import Notice, listing
from fewest.data import Dataset

_NINES = re.compile(r"-?9+[789]?(?:\.9+)?")
_FILL = 1e19
"""Instruments fill gaps with numbers beyond this, such as 9.97e36 or -3.4e38."""


def find_missing_codes(dataset: Dataset, target_name: str) -> list[Notice]:
    """A column's lowest or highest value, where it looks chosen and lies far from the rest."""
    found: dict[float, list[str]] = {}
    columns = [] if dataset.classes is not None else [(target_name, dataset.target)]
    if not sparse.issparse(X := dataset.X):
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)
        is_suspect = (low <= -1) & (_is_round(low) | (low < -_FILL)) | (high > _FILL)
        is_suspect |= _is_round(high) & (np.abs(np.log10(np.fmax(high, 1)) % 1 - 1) < 0.02)
        numeric = (at for at in np.flatnonzero(is_suspect).tolist() if at not in dataset.kinds)
        columns += [(dataset.names[at], X[:, at]) for at in numeric]
    for name, column in columns:
        values = column[~np.isnan(column)]
        for code in (values.min(), values.max()):
            if _is_code(float(f"{code:.7g}"), values[values != code], len(values)):
                found.setdefault(float(str(code)), []).append(name)
    return [_report(code, names) for code, names in found.items()]


def _is_round(values: Floats) -> np.ndarray:
    return np.isclose(values, np.round(values, 1), rtol=1e-7, atol=0) & (
        (values % 1 == 0) | (np.abs(values) > 99)
    )


def _is_code(code: float, rest: Floats, n_values: int) -> bool:
    n_times = n_values - len(rest)
    is_nines = bool(_NINES.fullmatch(f"{code:g}")) and (abs(code) > 90 or code == -9)
    is_chosen = is_nines or abs(code) > _FILL or (code < 0 and code.is_integer())
    n_needed = (
        1 if abs(code) > _FILL or (is_nines and not -999 < code < 9999) else 2 if is_nines else 3
    )
    if not is_chosen or n_times < n_needed or len(rest) == 0:
        return False
    low, high = float(rest.min()), float(rest.max())
    gap = max(low - code, code - high)
    if gap > max(high - low, 8):
        return True
    # The only negative value of a column that is otherwise never below zero.
    return code < 0 <= low and (code <= -9 or len(np.unique(rest[:10_000])) > 20)


def _report(code: float, names: list[str]) -> Notice:
    spelled = str(code).removesuffix(".0")
    message = (
        f"In {listing(names)}, {spelled} stands apart from all other values, as a code for a "
        f"missing value does, and was read as a number. If it is one, use --missing {spelled}."
    )
    return Notice("missing-code", message, tuple(names))
