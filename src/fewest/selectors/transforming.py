"""What a fitted selector does with later tables."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fewest.core.arrays import Bools, Data, is_frame, take_columns
from fewest.core.drawing import Drawable
from fewest.core.errors import InputError, listing
from fewest.data.entrance import column_labels


class ColumnSelector(Drawable, SelectorMixin):
    """``fit`` sets the attributes below, and ``_labels`` for a frame whose labels are not text."""

    support_: Bools
    _keeps_frames: bool

    def transform(self, X: Any) -> Data:
        """Keep the selected columns.

        The columns of a frame are matched by name, and only the selected ones are needed. The
        result is an array unless ``set_output`` asks otherwise, or the frame given to ``fit`` had
        columns that an array of numbers cannot hold.
        """
        check_is_fitted(self)
        if not is_frame(X):
            return super().transform(X)
        names = list(getattr(self, "feature_names_in_", ()))
        if not self._keeps_frames and list(X.columns) == names:
            # scikit-learn keeps the column types here if a frame is asked for.
            with config_context(assume_finite=True):
                return super().transform(X)
        chosen = self._chosen_from_frame(X)
        if chosen.shape[0] != X.shape[0]:
            return np.empty((X.shape[0], 0))  # Without a column, a polars frame forgets its rows.
        return chosen if self._keeps_frames else chosen.to_numpy()

    def _chosen_from_frame(self, X: Data) -> Data:
        """By label, where both frames have labels of one kind. Otherwise by position."""
        positions = {label: position for position, label in enumerate(column_labels(X))}
        labels = getattr(self, "feature_names_in_", getattr(self, "_labels", []))
        is_named = all(isinstance(label, str) for label in X.columns)
        if len(labels) == 0 or is_named != hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=False, skip_check_array=True)
            return take_columns(X, np.flatnonzero(self.support_))
        wanted = [labels[column] for column in np.flatnonzero(self.support_)]
        if missing := [label for label in wanted if label not in positions]:
            raise InputError(f"X lacks the selected {listing(missing)}. Add them.")
        return take_columns(X, np.array([positions[label] for label in wanted], dtype=np.intp))

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")
