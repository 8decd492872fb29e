"""A user's own outer folds, which speak of the table's rows, for the rows that a study kept."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fewest.core.errors import InputError
from fewest.core.folds import Folds
from fewest.tables import Study


def own_splits(cv: Any, study: Study, n_rows: int) -> Any:
    """What `draw_scheme` takes as ``cv``, for a table of ``n_rows`` rows."""
    if study.folds is not None and cv is not None:
        raise InputError("folds and cv both fix the outer folds. Give one of them.")
    if isinstance(cv, str):
        raise InputError(f"cv is {cv!r}. To name a column that holds the folds, use folds={cv!r}.")
    if not isinstance(cv, Iterable):
        return cv if study.folds is None else study.folds
    place = np.full(n_rows, -1)
    place[study.labelled] = np.arange(len(study.labelled))
    splits = Folds.from_splits(n_rows, cv)
    return [tuple(place[rows][place[rows] >= 0] for rows in split) for split in splits]
