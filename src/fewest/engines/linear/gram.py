"""The penalised Gram matrix of each fold, computed only as far as a search needs it."""

import numpy as np

from fewest.core.arrays import Bools, Floats, Ints
from fewest.engines.linear.design import ALL, Design

_MOST_WHOLE_CELLS = 2**24
_ROWS_PER_WHOLE = 12
"""The whole matrix costs about as much as one in so many of its rows, computed singly."""

_OVERWHELMING = 1e100
"""A penalty that holds a coefficient at zero."""


class Gram:
    """Serves rows and blocks with the axes ``(side, fold, ...)``; side 0 carries the penalty.

    A forward search on a large table needs one new row a step, so rows are computed on demand.
    Once a search has asked for enough of them, the whole matrix is computed instead, if it fits.

    Attributes
    ----------
    diagonal : ``(side, fold, column)``
    rounding : ``(fold, column)``, the size of the sums that the training diagonal came from.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        self.diagonal, self.rounding = design.squares()
        self._penalty = np.zeros_like(self.rounding)
        self._whole: Floats | None = None
        self._held: list[int] = []
        self._rows = np.empty((0, *self.diagonal.shape))
        n_columns = self.rounding.shape[1]
        fits = self.diagonal.size * n_columns <= _MOST_WHOLE_CELLS
        self._patience = n_columns / _ROWS_PER_WHOLE - 10 if fits else np.inf

    def penalise(self, penalty: Floats | float, inert: Bools) -> None:
        """Add ``penalty`` to the data's columns, and hold the ``inert`` ones at zero."""
        self._penalty[:, : inert.shape[1]] = np.where(inert, _OVERWHELMING, penalty)
        self.diagonal[0] += self._penalty
        self.rounding += self._penalty
        if self._whole is not None:
            _penalise(self._whole, self._penalty)
        for row, column in zip(self._rows, self._held, strict=False):
            row[0, :, column] = self.diagonal[0, :, column]

    def rows(self, columns: Ints) -> Floats:
        """``(side, fold, columns, all columns)``, valid until the next call."""
        if self._whole is None:
            self._hold(columns.tolist())
        if self._whole is not None:
            return self._whole.take(columns, axis=2)
        return self._rows[: len(columns)].transpose(1, 2, 0, 3)

    def row(self, column: int) -> Floats:
        """``(side, fold, all columns)``, for a caller that will not need it again."""
        if self._whole is None:
            self._spend(1)
        if self._whole is not None:
            return self._whole[:, :, column]
        row = self.design.products(slice(column, column + 1))[:, :, 0]
        row[0, :, column] = self.diagonal[0, :, column]
        return row

    def block(self, columns: Ints) -> Floats:
        """``(side, fold, columns, columns)``."""
        if self._whole is None:
            self._spend(1 + len(columns) ** 2 / self.rounding.shape[1] / _ROWS_PER_WHOLE)
        if self._whole is not None:
            return self._whole[:, :, columns[:, None], columns]
        block = self.design.products(columns, columns)
        _penalise(block, self._penalty[:, columns])
        return block

    def _spend(self, rows: float) -> None:
        self._patience -= rows
        if self._patience < 0:
            self._whole = self.design.products(ALL)
            _penalise(self._whole, self._penalty)

    def _hold(self, wanted: list[int]) -> None:
        """Make ``wanted`` the first rows of the buffer, moving or computing as few as possible."""
        if wanted == self._held[: len(wanted)]:
            return
        places = {column: place for place, column in enumerate(self._held)}
        new = [place for place, column in enumerate(wanted) if column not in places]
        self._spend(len(new))
        if self._whole is not None:
            return
        self._make_room(len(wanted))
        moved = [place for place, column in enumerate(wanted) if places.get(column, place) != place]
        if moved:
            self._rows[moved] = self._rows[[places[wanted[place]] for place in moved]]
        if new:
            columns = np.array([wanted[place] for place in new])
            self._rows[new] = self.design.products(columns).transpose(2, 0, 1, 3)
            self._rows[new, 0, :, columns] += self._penalty[:, columns].T
        self._held = wanted

    def _make_room(self, n_rows: int) -> None:
        if n_rows > len(self._rows):
            larger = np.empty((2 * n_rows, *self.diagonal.shape))
            larger[: len(self._held)] = self._rows[: len(self._held)]
            self._rows = larger


def _penalise(block: Floats, penalty: Floats) -> None:
    diagonal = np.einsum("fii->fi", block[0])
    diagonal += penalty
