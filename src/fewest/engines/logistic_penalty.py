"""The penalty of a ``LogisticRegression``, however its release of scikit-learn spells it.

A parameter that is on its way out holds the word ``"deprecated"`` until the user sets it.
"""

from numbers import Real
from typing import Any

import numpy as np

from fewest.core.arrays import Estimator


def setting(model: Estimator, name: str, default: Any) -> Any:
    """A parameter's value, or ``default`` where it is deprecated and unset, or gone."""
    value = getattr(model, name, "deprecated")
    return default if isinstance(value, str) and value == "deprecated" else value


def penalty_strength(model: Estimator) -> float:
    """``alpha``, which is ``1 / C``. NaN for a value that scikit-learn would refuse."""
    if setting(model, "penalty", "l2") is None:
        return 0.0
    C, alpha = setting(model, "C", None), setting(model, "alpha", 1.0)
    if C is None:
        return float(alpha) if isinstance(alpha, Real) else np.nan
    return 1 / float(C) if isinstance(C, Real) and float(C) > 0 and alpha == 1 else np.nan


def has_l1_penalty(model: Estimator) -> bool:
    penalty = setting(model, "penalty", "elasticnet")
    return penalty == "l1" or (penalty == "elasticnet" and bool(model.l1_ratio))


def intercept_share(model: Estimator) -> float:
    """The intercept's penalty over a coefficient's. Only liblinear has one."""
    return setting(model, "intercept_scaling", 1.0) ** -2.0 if model.solver == "liblinear" else 0.0
