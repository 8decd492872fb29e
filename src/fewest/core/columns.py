"""The one resolver: which column a name, a position or a pattern means."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from fewest.core.arrays import Ints, NumberedNames
from fewest.core.errors import InputError, listing, unknown

Columns = str | int | Iterable[str | int]
"""Column names, positions from zero, or patterns such as ``"gyro_*"``."""

_ENDS = {"first": "0", "last": "-1"}


class ColumnFinder:
    """Looks columns up. The first of these readings that fits is the one that counts:

    1. The name or label as it is written, also where that is a whole number.
    2. The only name that differs from it in case, spaces or underscores.
    3. A position from zero, from the end if it is negative, or ``first`` or ``last``.
    4. A pattern.

    >>> ColumnFinder(["2", "blood pressure", "gyro_x", "gyro_y"]).find([2, "Blood_Pressure"])
    array([0, 1])
    >>> ColumnFinder(["a", "gyro_x", "gyro_y"]).find(["0", "GYRO_*"])
    array([0, 1, 2])
    """

    def __init__(self, names: Sequence[str], source: str = "", labels: Sequence[str] = ()) -> None:
        """``labels`` are further names, of a frame whose own are not text."""
        self.names, self.source, self.labels = names, source, labels

    def position(self, name: str) -> int | None:
        """The column of this name, by the first two readings."""
        if isinstance(self.names, NumberedNames):
            return self.names.position(loosely(name))
        if name in self._exact:
            return self._exact[name]
        alike = self._alike.get(loosely(name), [])
        return alike[0] if len(alike) == 1 else None

    def one(self, item: Any) -> int:
        found = self._match(item)
        if len(found) > 1:
            names = listing(self.names[position] for position in found)
            raise InputError(f"{item!r} could be any of {names}. Name one of them.")
        return found[0]

    def find(self, wanted: Columns | None, bundles: Mapping[str, Ints] | None = None) -> Ints:
        """The positions, in order, of all that is wanted. A bundle's name means its columns."""
        bundles = bundles or {}
        found = [
            position
            for item in listed(wanted)
            for position in (
                bundles[item] if isinstance(item, str) and item in bundles else self._match(item)
            )
        ]
        return np.unique(np.array(found, dtype=np.intp))

    def broadest_first(self, wanted: Iterable[str | int]) -> list[str | int]:
        """An order in which a name overrides a pattern, and a narrow pattern a wide one."""
        return sorted(wanted, key=lambda item: -len(self._match(item)))

    @cached_property
    def lookalikes(self) -> frozenset[str]:
        """The names that only case, spaces or underscores tell from another."""
        return frozenset(self.names[at] for own in self._alike.values() if own[1:] for at in own)

    def _is_label(self, item: Any) -> bool:
        """Whether a tuple is one column's label in a MultiIndex, and not several columns."""
        return isinstance(item, tuple) and str(item) in self._exact

    def _match(self, item: Any) -> list[int]:
        if not self._is_label(item):
            _check_reference(item)
        text = encodable(str(item))
        if isinstance(self.names, NumberedNames) and (at := self.position(text)) is not None:
            return [at]
        if text in self._exact:
            return [self._exact[text]]
        if not isinstance(item, Integral) and (alike := self._alike.get(loosely(text))):
            if len(alike) > 1:
                names = listing(self.names[position] for position in alike)
                raise InputError(f"{text!r} could be any of {names}. Spell it as the table does.")
            return alike
        pattern = text.strip().casefold()
        if re.fullmatch(r"-?\d+", spelled := _ENDS.get(pattern, pattern)):
            return [self._at(int(spelled))]
        if found := [at for at, n in enumerate(self.names) if fnmatchcase(n.casefold(), pattern)]:
            return found
        raise unknown("column", item, self.names, self.source)

    def _at(self, position: int) -> int:
        width, place = len(self.names), f" in {self.source}" if self.source else ""
        if not -width <= position < width:
            raise InputError(
                f"There is no column {position}{place}. Positions run from 0 to {width - 1}."
            )
        return position % width

    @property
    def _spelled(self) -> Sequence[str]:
        """The names that must be looked up, which numbered ones need not be."""
        return () if isinstance(self.names, NumberedNames) else self.names

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {name: at for names in (self.labels, self._spelled) for at, name in enumerate(names)}

    @cached_property
    def _alike(self) -> dict[str, list[int]]:
        alike: dict[str, list[int]] = {}
        for position, name in enumerate(self._spelled):
            alike.setdefault(loosely(name), []).append(position)
        return alike


def loosely(name: str) -> str:
    """A name without its case, spaces and underscores, and in one Unicode form."""
    return re.sub(r"[\s_\ufeff\u200b]", "", unicodedata.normalize("NFC", name).casefold())


def encodable(text: str) -> str:
    r"""Text that UTF-8 can hold. A lone surrogate, as broken bytes leave one, is spelled out.

    >>> print(encodable("caf\udce9"))
    caf\udce9
    """
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def listed(wanted: Any) -> list[Any]:
    """One item, several or none, as a list."""
    if wanted is None:
        return []
    return (
        list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    )


def _check_reference(item: object) -> None:
    if isinstance(item, bool | np.bool_):
        raise InputError("Columns cannot be given as a mask. Give numpy.flatnonzero(mask).")
    if isinstance(item, list | tuple | set | slice | np.ndarray):
        raise InputError(f"{item!r} is not a column. Give each by name, position or pattern.")
