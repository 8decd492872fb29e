"""What training settled about one column."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fewest.core.arrays import Floats

UNKNOWN = (np.nan, np.nan)
"""The extremes of a column whose values are not at hand."""


@dataclass(frozen=True)
class ColumnType:
    """All that is needed to turn a column's cells into numbers.

    The defaults are those under which runs of the formats 1 and 2 were trained.
    """

    kind: Literal["number", "boolean", "category", "date"] = "number"
    levels: tuple[str, ...] = ()
    decimal: str | None = None
    percent: bool = False
    date_order: str | None = None
    last_year: int | None = None
    """The latest year for which two digits stand. None leaves it to ``strptime``."""
    unit: str | None = None
    """What a duration is counted in, as a key of ``units.SECONDS``, or a measure such as mg/l."""
    extremes: tuple[float, float] | None = None
    """The lowest and highest number of training, which ``<LOD``, ``>ULOQ`` and infinities take.

    Without them those are missing, and so is ``<0.5``.
    """
    missing: tuple[float, ...] = ()
    """Numbers that stand for a missing value in this column alone."""
    missing_text: tuple[str, ...] = ()
    """The same as folded text, for a column of any kind."""
    labels: tuple[tuple[str, str], ...] = ()
    """Each code and its label, where the training file had both."""
    shapes: tuple[str, ...] | None = field(default=None, compare=False)
    """How training spelled the cells, for checking an export. It decides nothing in reading."""


def finite_extremes(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else UNKNOWN
