"""Turns what a selector is fitted to into what a ranker reads."""

import narwhals as nw
import numpy as np
from scipy import sparse

from fewest.core.arrays import Bools, Ints, Matrix, is_frame, take_columns
from fewest.core.errors import InputError, listing
from fewest.ranking.sample import Sample
from fewest.selectors.inputs import Inputs


def to_sample(inputs: Inputs, columns: Ints) -> Sample:
    """The whole table as numbers. Infinity is refused in ``columns``."""
    X, categorical = _with_dates_as_numbers(inputs)
    X = X if X.dtype == np.float32 else X.astype(np.float64, copy=False)
    if np.isinf(X.data if sparse.issparse(X) else X).any():
        infinite = np.intersect1d((abs(X) == np.inf).nonzero()[1], columns)
        if infinite.size:
            names = listing(inputs.names[column] for column in infinite)
            raise InputError(f"X has infinity in {names}. Use a finite number, or NaN for a gap.")
    weights, groups = inputs.rows.weights, inputs.rows.groups
    return Sample(X, inputs.target, inputs.n_classes, weights, categorical, groups, inputs.classes)


def _with_dates_as_numbers(inputs: Inputs) -> tuple[Matrix, Bools]:
    X, is_coded = inputs.coded
    if not is_frame(inputs.X) or not is_coded.any():
        return X, is_coded
    is_date = np.array([kind.is_temporal() for kind in nw.from_native(inputs.X).schema.dtypes()])
    if not is_date.any():
        return X, is_coded
    from fewest.tables import encode_features

    X, dates = X.copy(), np.flatnonzero(is_date)
    X[:, dates], schema = encode_features(take_columns(inputs.X, dates))
    is_date[dates[[at for at, kind in schema.kinds.items() if kind == "category"]]] = False
    return X, is_coded & ~is_date
