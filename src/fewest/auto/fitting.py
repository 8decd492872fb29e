"""Fitting for the metric at hand: which rows count, how much, and whether the median is wanted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from fewest.auto.config import Config
from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError
from fewest.data import Dataset
from fewest.metrics import Metric, balanced_weights
from fewest.models.base import Family, Model, Setting, Training
from fewest.models.preparation import NARROW, Preparation, Style, learn_preparation

_SPARSE_BELOW = 0.1
_REWEIGHTINGS = 3
_SMALLEST_RESIDUAL = 0.25
"""As a share of the median residual. Rows that are fitted more closely gain no further weight."""


def working_copy(data: Dataset) -> Dataset:
    """The rows that count. A wide table of mostly zeros is made sparse, however it was given."""
    data = _counted_rows(data)
    X = data.X
    if sparse.issparse(X) or X.shape[1] <= NARROW or data.kinds:
        return data
    is_mostly_zeros = np.count_nonzero(X) < _SPARSE_BELOW * X.size
    return replace(data, X=sparse.csr_array(X)) if is_mostly_zeros else data


def _counted_rows(data: Dataset) -> Dataset:
    """Without the rows of weight zero, which must not even shape a mean or a scale."""
    if data.rows.weights is None or data.rows.weights.all():
        return data
    if not data.rows.weights.any():
        raise InputError(
            "All training rows of a split have a weight of zero. "
            "Leave out the rows without weight, or give some of them a weight."
        )
    return data.take(np.flatnonzero(data.rows.weights))


def fitting_weights(data: Dataset, metric: Metric) -> Floats:
    """The user's weights, with a mean of one; under a balanced metric, classes weigh alike."""
    weights = balanced_weights(data.target, data.weights) if metric.is_balanced else data.weights
    return weights / weights.mean()


def prepared(
    data: Dataset, columns: Ints, style: Style, config: Config
) -> tuple[Preparation, Training]:
    """Columns come in the path's order, so that the table's has no say in a model's draws."""
    preparation, weights = (
        learn_preparation(data, columns, style),
        fitting_weights(data, config.metric),
    )
    design, directions = preparation.apply(data.columns_at(columns)), preparation.directions
    return preparation, Training(design, data.response, weights, config.seed, data.rows, directions)


def constant_output(data: Dataset, metric: Metric) -> Floats:
    """The output of the model without columns."""
    if metric.wants_median:
        return data.response.baseline(metric, data.weights)
    return data.response.constant_output(data.rows.weights)


def fit_model(
    family: Family, training: Training, settings: Sequence[Setting], metric: Metric
) -> Model:
    """Least squares fits a median once each row is weighted by the inverse of its residual."""
    if metric.wants_median and family.is_least_squares:
        given, pilot = training.weights, [family.settings[len(family.settings) // 2]]
        guess = training.response.baseline(metric, given)
        for step in range(_REWEIGHTINGS + 1):
            if step:
                guess = family.fit(training, pilot).outputs(training.X)[0, :, 0]
            residuals = np.abs(training.target - guess)
            least = _SMALLEST_RESIDUAL * (np.median(residuals) or residuals.mean()) + 1e-300
            weights = given * (least / np.maximum(residuals, least))
            training = replace(training, weights=weights / weights.mean())
    return family.fit(training, settings)
