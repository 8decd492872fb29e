"""The column that says which fold each row is in."""

from numbers import Integral
from typing import Any

import numpy as np

from fewest.core.arrays import Ints
from fewest.core.columns import listed
from fewest.core.errors import InputError
from fewest.core.folds import Folds, folds_from_labels
from fewest.tables.table import Table


def with_fold_column(drop: Any, folds: Any) -> Any:
    """The columns to set aside: which fold a row is in must not help to predict it."""
    return [*listed(drop), folds] if isinstance(folds, str | Integral) else drop


def read_folds(folds: Any, table: Table, labelled: Ints) -> Folds | None:
    """The folds of the ``labelled`` rows, from a column or from one value for each row."""
    if folds is None:
        return None
    is_column = isinstance(folds, str | int | np.integer)
    labels = np.asarray(table.text(folds) if is_column else folds, dtype=object)
    if labels.shape != (table.n_rows,):
        raise InputError(
            f"folds has shape {labels.shape}, but the data has {table.n_rows:,} rows. "
            "Name a column, or give one value for each row."
        )
    return folds_from_labels(labels[labelled], labelled)
