"""The rows to be left out: checked, and fitted in whole or in part."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier
from sklearn.svm import SVC
from sklearn.utils import check_X_y, get_tags

from fewest.core.arrays import Array, Data, Estimator, Floats, Ints, Matrix
from fewest.core.errors import InputError, listing
from fewest.core.rows import Rows
from fewest.engines.virtual.fit import Fit


@dataclass(frozen=True)
class FitRows:
    """Checked data, after the pipeline's steps. ``target`` holds numbers or class codes."""

    X: Matrix
    target: Array
    classes: Array | None
    weights: Floats | None

    @classmethod
    def checked(
        cls,
        steps: list[Estimator],
        model: Estimator,
        X: Data,
        y: ArrayLike,
        weights: ArrayLike | None,
    ) -> Self:
        try:
            for step in steps:
                X = clone(step).fit_transform(X)
            X, labels = check_X_y(X, y, "csr", dtype=np.float64, ensure_min_samples=2)
            if is_classifier(model):
                classes, target = np.unique(labels, return_inverse=True)
            else:
                classes, target = None, labels.astype(np.float64)
        except (TypeError, ValueError) as error:
            cause = str(error).splitlines()[0].rstrip(".:")
            raise InputError(f"{cause}. Give a table of numbers and one target a row.") from error
        sample = cls(X, target, classes, Rows.checked(len(target), weights=weights).weights)
        sample._check_rows_can_be_spared()
        return sample

    @property
    def counted(self) -> Ints:
        """The rows that have any weight. The others are held out already."""
        return np.arange(len(self.target)) if self.weights is None else np.flatnonzero(self.weights)

    def fit(self, model: Estimator, rows: Ints) -> Fit:
        model, target = clone(model), self.target[rows]
        if isinstance(model, SVC):
            model.set_params(decision_function_shape="ovr")
        X = self._inputs(model, rows, rows)
        weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        options = {} if self.weights is None else {"sample_weight": weights}
        model.fit(X, target if self.classes is None else self.classes[target], **options)
        return Fit(model, X, target, weights, self.classes, rows)

    def outputs(self, fit: Fit, rows: Ints) -> Floats:
        """What a fitted model says about ``rows``, in the form that the formulas give."""
        model = fit.model
        X = self._inputs(model, rows, fit.rows)
        if self.classes is None:
            return model.predict(X).reshape(len(rows), -1)
        if hasattr(model, "decision_function"):
            return model.decision_function(X).reshape(len(rows), -1)
        logits = np.log(model.predict_proba(X).clip(np.finfo(float).tiny))
        return np.diff(logits) if len(self.classes) == 2 else logits

    def _inputs(self, model: Estimator, rows: Ints, training_rows: Ints) -> Matrix:
        is_kernel = get_tags(model).input_tags.pairwise
        return self.X[rows][:, training_rows] if is_kernel else self.X[rows]

    def _check_rows_can_be_spared(self) -> None:
        if len(self.counted) < 2:
            raise InputError("Only one row has any weight. Give at least 2 rows a weight.")
        if self.classes is None:
            return
        counts = np.bincount(self.target[self.counted], minlength=len(self.classes))
        if len(counts) < 2:
            raise InputError(f"The only class is {listing(self.classes)}. Give at least two.")
        if (counts < 2).any():
            raise InputError(
                f"Class {listing(self.classes[counts < 2])} has fewer than 2 rows, so none can be "
                "left out. Drop the class, or merge it with another."
            )
