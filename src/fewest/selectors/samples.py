"""Turns what a selector is fitted to into what a ranker reads."""

import narwhals as nw
import numpy as np
from scipy import sparse

from fewest.core.arrays import Bools, Ints, Matrix, is_frame, take_columns
from fewest.core.errors import InputError, listing
from fewest.data import Dataset
from fewest.ranking.sample import Sample


def to_sample(data: Dataset, columns: Ints) -> Sample:
    """The whole table as numbers. Infinity is refused in ``columns``."""
    X, categorical = _with_dates_as_numbers(data)
    X = X if X.dtype == np.float32 else X.astype(np.float64, copy=False)
    if np.isinf(X.data if sparse.issparse(X) else X).any():
        infinite = np.intersect1d((abs(X) == np.inf).nonzero()[1], columns)
        if infinite.size:
            names = listing(data.names[column] for column in infinite)
            raise InputError(
                f"X has infinity in {names}. Use a finite number, or NaN if it is missing."
            )
    weights, groups = data.rows.weights, data.rows.groups
    return Sample(X, data.response, weights, categorical, groups)


def _with_dates_as_numbers(data: Dataset) -> tuple[Matrix, Bools]:
    X, is_coded = data.coded
    if not is_frame(data.X) or not is_coded.any():
        return X, is_coded
    is_date = np.array([kind.is_temporal() for kind in nw.from_native(data.X).schema.dtypes()])
    if not is_date.any():
        return X, is_coded
    from fewest.tables import encode_features

    X, dates = X.copy(), np.flatnonzero(is_date)
    X[:, dates], schema = encode_features(take_columns(data.X, dates))
    is_date[dates[[at for at, kind in schema.kinds.items() if kind == "category"]]] = False
    return X, is_coded & ~is_date
