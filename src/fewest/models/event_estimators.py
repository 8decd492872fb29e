"""What a user's estimator says of survival times or of counts."""

import numpy as np

from fewest.core.arrays import Data, Estimator, Floats
from fewest.core.errors import InputError
from fewest.metrics import Needs, Task

_LEAST_RATE = 1e-9
"""A tree may predict a rate of zero, and a line one below. Either makes a deviance infinite."""


def risks_or_rates(model: Estimator, X: Data, needs: Needs) -> Floats:
    """Risk scores, higher for sooner; or rates, which are above zero."""
    if needs == "chance":
        raise InputError(
            f"The Brier score needs a baseline hazard, which {type(model).__name__} is not asked "
            "for here. Use the metric 'c_index', or give the model to select."
        )
    values = np.asarray(model.predict(X), dtype=np.float64).ravel()
    if needs == "rate":
        return np.maximum(values, _LEAST_RATE)
    return -values if _predicts_times(model) else values


def log_rate_outputs(model: Estimator, X: Data, task: Task) -> Floats:
    """The same on the scale of a built-in model's outputs."""
    if task == "counts":
        return np.log(risks_or_rates(model, X, "rate"))[:, None]
    return risks_or_rates(model, X, "risk")[:, None]


def check_predicts_survival(model: Estimator) -> None:
    """scikit-learn has no such model of its own, and would fail with no word of the cause."""
    if type(last := _last_step(model)).__module__.startswith("sklearn."):
        raise InputError(
            f"{type(last).__name__} is not for survival times. Use a model of scikit-survival's."
        )


def _last_step(model: Estimator) -> Estimator:
    if hasattr(model, "steps"):
        return _last_step(model.steps[-1][1])
    is_search = hasattr(model, "estimator") and hasattr(model, "refit")
    return _last_step(getattr(model, "best_estimator_", model.estimator)) if is_search else model


def _predicts_times(model: Estimator) -> bool:
    """Some of scikit-survival's models do, and only this attribute, which its ``score`` reads,
    tells them from those that predict risks."""
    return not getattr(_last_step(model), "_predict_risk_score", True)
