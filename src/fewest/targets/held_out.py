"""Held-out predictions, and what the pictures need of them, so that a record stays small."""

from dataclasses import dataclass

from fewest.core.arrays import Array, Floats


@dataclass(frozen=True)
class HeldOut:
    """The first held-out prediction of each row that was tested. Classes are codes from zero."""

    rows: Array
    target: Array
    predictions: Array
    """In the form that the metric needs; for a numeric target, the predicted values."""
    labels: Array | None = None
    probabilities: Array | None = None
    scores: Array | None = None


@dataclass(frozen=True)
class HeldOutSummary:
    confusion: Floats | None = None
    """The weight of the rows of each true class (down) given each prediction (across)."""
    roc: Floats | None = None
    """False and true positive rates. With several classes, all one-against-rest calls pooled."""
    calibration: Floats | None = None
    """For each bin: the mean probability, the observed share, and the number of cases."""
    residuals: Floats | None = None
    """Predictions and true values, for a sample of the rows."""
