"""What a classifier's ``class_weight`` makes of each row."""

from inspect import signature

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_class_weight

from fewest.core.arrays import Array, Estimator, Floats

_CAN_BALANCE_WEIGHTS = "sample_weight" in signature(compute_class_weight).parameters


def class_weights(
    model: Estimator, classes: Array | None, target: Array, weights: Floats | None = None
) -> Floats:
    """The factor on each training row, whose class codes are ``target``.

    ``"balanced"`` evens out the counts of the classes. Only logistic regression, and only in newer
    releases of scikit-learn, evens out their sample ``weights`` instead.
    """
    chosen = getattr(model, "class_weight", None)
    if chosen is None or classes is None:
        return np.ones(len(target))
    if chosen != "balanced":
        return compute_class_weight(chosen, classes=classes, y=classes[target])[target]
    is_weighted = _CAN_BALANCE_WEIGHTS and type(model) is LogisticRegression
    totals = np.bincount(target, weights if is_weighted else None)
    return (totals.mean() / totals)[target]
