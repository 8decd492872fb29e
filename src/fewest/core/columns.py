"""How users refer to columns: by name, position or pattern."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from fewest.core.arrays import Ints
from fewest.core.errors import InputError, unknown

Columns = str | int | Iterable[str | int]
"""Column names, positions from zero, or patterns such as ``"gyro_*"``."""


class ColumnFinder:
    """Looks columns up by name, position or pattern."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def find(self, wanted: Columns | None, bundles: Mapping[str, Ints] | None = None) -> Ints:
        items: Any = [] if wanted is None else wanted
        items = items if isinstance(items, Iterable) and not isinstance(items, str) else [items]
        found = [column for item in items for column in self._match(item, bundles or {})]
        return np.unique(np.array(found, dtype=np.intp))

    def broadest_first(self, wanted: Iterable[str | int]) -> list[str | int]:
        """An order in which a name overrides a pattern, and a narrow pattern a wide one."""
        return sorted(wanted, key=lambda item: -len(self._match(item, {})))

    def _match(self, item: Any, bundles: Mapping[str, Ints]) -> list[int]:
        _check_reference(item)
        if isinstance(item, Integral):
            if not 0 <= int(item) < len(self.names):
                raise InputError(
                    f"There is no column {item}. Positions run from 0 to {len(self.names) - 1}."
                )
            return [int(item)]
        if item in bundles:
            return bundles[item].tolist()
        if item in self._positions:
            return [self._positions[item]]
        pattern = str(item).strip().casefold()
        folded = [name.casefold() for name in self.names]
        matches = [position for position, name in enumerate(folded) if name == pattern] or [
            position for position, name in enumerate(folded) if fnmatchcase(name, pattern)
        ]
        if not matches:
            raise unknown("column", item, self.names)
        return matches


def _check_reference(item: object) -> None:
    if isinstance(item, bool | np.bool_):
        raise InputError("Columns cannot be given as a mask. Give numpy.flatnonzero(mask).")
    if isinstance(item, list | tuple | set | slice | np.ndarray):
        raise InputError(f"{item!r} is not a column. Give each by name, position or pattern.")
