"""What a fitted estimator says about its own choices."""

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import Pipeline

from fewest.core.arrays import Estimator, Ints, default_names


def selected_columns(fitted: Estimator, n_columns: int) -> tuple[int, ...] | None:
    """The input columns that were kept; ``None`` if nothing selects, or they cannot be traced."""
    positions: Ints | None = np.arange(n_columns)
    selected = None
    for step in _steps(fitted):
        if positions is None:
            break
        if hasattr(step, "get_support"):
            positions = selected = positions[step.get_support()]
        elif getattr(getattr(step, "support_", None), "dtype", None) == np.dtype(bool):
            positions = selected = positions[step.support_]
        elif not isinstance(step, OneToOneFeatureMixin):
            positions = _passed_on(step, positions)
    return None if selected is None else tuple(np.unique(selected).tolist())


def selection_score(fitted: Estimator) -> float | None:
    """The best score that the estimator saw while choosing, with scikit-learn's sign."""
    for part in (fitted, *reversed(fitted.steps if isinstance(fitted, Pipeline) else [])):
        part = part[1] if isinstance(part, tuple) else part
        score = getattr(part, "selection_score_", getattr(part, "best_score_", None))
        if isinstance(score, int | float | np.floating) and np.isfinite(score):
            return float(score)
    return None


def _steps(fitted: Estimator) -> list[Estimator]:
    if hasattr(fitted, "best_estimator_"):
        return _steps(fitted.best_estimator_)
    if isinstance(fitted, Pipeline):
        return [part for _, step in fitted.steps if hasattr(step, "fit") for part in _steps(step)]
    return [fitted]


def _passed_on(step: Estimator, positions: Ints) -> Ints | None:
    """Follow columns through a step by name. A column called ``part__age`` is still ``age``."""
    if not hasattr(step, "get_feature_names_out"):
        return None
    names = getattr(step, "feature_names_in_", default_names(len(positions)))
    place = dict(zip(names, positions, strict=False))
    try:
        outputs = step.get_feature_names_out()
    except (AttributeError, ValueError):
        return None
    found = [place.get(name, place.get(name.partition("__")[2])) for name in outputs]
    return None if None in found else np.array(found, dtype=np.intp)
