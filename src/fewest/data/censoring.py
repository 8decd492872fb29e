"""Cells such as ``<LOD`` and infinities, which take the lowest or highest value of training."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from fewest.core.arrays import Array, Floats, Ints, Matrix, dense


@dataclass(frozen=True)
class Censoring:
    columns: Ints
    sides: Array
    """``(rows, columns)``: -1 for a cell below all that were measured, 1 above, and otherwise 0."""

    def take(self, rows: Ints) -> Self:
        return replace(self, sides=self.sides[rows])

    def extremes(self, X: Matrix) -> tuple[Floats, Floats]:
        """Of the measured cells; NaN in a column without any."""
        measured = np.where(self.sides == 0, dense(X[:, self.columns]), np.nan)
        return np.fmin.reduce(measured), np.fmax.reduce(measured)

    def filled(self, X: Matrix, lowest: Floats, highest: Floats) -> Matrix:
        rows, places = np.nonzero(self.sides)
        values = np.where(self.sides[rows, places] < 0, lowest[places], highest[places])
        cells, copy = (rows, self.columns[places]), X.tolil() if sparse.issparse(X) else X.copy()
        copy[cells] = values
        return sparse.csr_array(copy) if sparse.issparse(X) else copy
