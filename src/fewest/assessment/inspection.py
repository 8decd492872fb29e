"""What a fitted estimator says about its own choices."""

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from fewest.core.arrays import Bools, Estimator, Ints, default_names


def selected_columns(fitted: Estimator, n_columns: int) -> tuple[int, ...] | None:
    """The input columns that were kept; ``None`` if nothing selects, or they cannot be traced."""
    positions: Ints | None = np.arange(n_columns)
    selected = None
    for step in _steps(fitted):
        if (support := _support(step)) is not None:
            if positions is None or len(support) != len(positions):
                return None
            positions = selected = positions[support]
        elif positions is not None and not _keeps_places(step):
            positions = _passed_on(step, positions)
    return None if selected is None else tuple(np.unique(selected).tolist())


def selection_score(fitted: Estimator) -> float | None:
    """The best score that the estimator saw while choosing, with scikit-learn's sign."""
    parts = [step for _, step in fitted.steps] if isinstance(fitted, Pipeline) else [fitted]
    for part in reversed(parts):
        score = getattr(part, "selection_score_", getattr(part, "best_score_", None))
        if isinstance(score, int | float | np.floating) and np.isfinite(score):
            return float(score)
    return None


def _support(step: Estimator) -> Bools | None:
    mask = step.get_support() if hasattr(step, "get_support") else getattr(step, "support_", None)
    # A support vector machine uses the same name for a list of rows.
    return mask if isinstance(mask, np.ndarray) and mask.dtype == bool else None


def _keeps_places(step: Estimator) -> bool:
    """A plain function, such as a logarithm, names no columns and is taken to keep their order."""
    nameless = isinstance(step, FunctionTransformer) and step.feature_names_out is None
    return nameless or isinstance(step, OneToOneFeatureMixin)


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
