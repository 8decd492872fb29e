"""Units of selection: an original column, or a bundle of columns chosen together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fewest.core.arrays import Ints

Subset = tuple[int, ...]
"""Unit numbers in increasing order."""


@dataclass(frozen=True)
class Units:
    """Unit ``u`` owns the matrix columns ``members[starts[u]:starts[u + 1]]``."""

    members: Ints
    starts: Ints

    @classmethod
    def single(cls, columns: int | Ints) -> Self:
        """One unit for each of these columns, or for each of the first so many."""
        members = np.arange(columns) if isinstance(columns, int) else columns
        return cls(members, np.arange(len(members) + 1))

    @classmethod
    def bundled(cls, bundles: Sequence[Sequence[int] | Ints]) -> Self:
        sizes = [len(bundle) for bundle in bundles]
        members = np.concatenate([np.empty(0, dtype=np.intp), *bundles]).astype(np.intp)
        return cls(members, np.concatenate([[0], np.cumsum(sizes)]).astype(np.intp))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, unit: int) -> Ints:
        return self.members[self.starts[unit] : self.starts[unit + 1]]

    @property
    def widths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """The unit of each of the ``members``."""
        return np.repeat(np.arange(len(self)), self.widths)

    @property
    def are_single(self) -> bool:
        return len(self.members) == len(self)

    def take(self, units: Ints) -> Self:
        """Only these units, in this order."""
        widths = self.starts[1:][units] - self.starts[:-1][units]
        starts = np.append(0, np.cumsum(widths))
        places = np.repeat(self.starts[units] - starts[:-1], widths) + np.arange(starts[-1])
        return type(self)(self.members[places], starts)

    def columns(self, subset: Iterable[int] | Ints) -> Ints:
        """The columns of these units, in the table's order."""
        units = np.fromiter(subset, dtype=np.intp)
        if self.are_single or units.size == 0:
            return np.sort(self.members[units])
        return np.sort(np.concatenate([self[unit] for unit in units]))
