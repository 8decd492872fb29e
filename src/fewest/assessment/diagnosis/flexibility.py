"""The parameter that sets a model's flexibility, and values that span it."""

from collections.abc import Iterable, Sequence
from typing import Any

from sklearn.pipeline import Pipeline

from fewest.core.arrays import Estimator
from fewest.core.errors import InputError, unknown

_USUAL_VALUES: dict[str, Sequence[Any]] = {
    # The first that a model has is its default. Values run from rigid to flexible.
    "n_neighbors": (100, 50, 20, 10, 5, 2, 1),
    "max_depth": (1, 2, 3, 5, 8, 12, 20),
    "C": (0.001, 0.01, 0.1, 1.0, 10.0, 100.0),
    "alpha": (1000.0, 100.0, 10.0, 1.0, 0.1, 0.01, 0.001),
    "var_smoothing": (1.0, 0.1, 0.01, 1e-3, 1e-6, 1e-9),
    "reg_param": (0.9, 0.5, 0.1, 0.01, 0.001),
    "n_estimators": (1, 3, 10, 30, 100),
    "degree": (1, 2, 3, 4, 5),
}


def choose_sweep(
    estimator: Estimator, parameter: str | None, values: Iterable[Any] | None, n_rows: int
) -> tuple[str, list[Any]] | None:
    """The parameter to vary and its values, or None where there is none to vary."""
    if parameter in ("auto", None) and values is not None:
        raise InputError("values are given without their parameter. Name the parameter too.")
    if parameter == "auto" and hasattr(estimator, "sweep"):
        return estimator.sweep
    name = _usual_parameter(estimator) if parameter == "auto" else parameter
    if name is None:
        return None
    if name not in estimator.get_params():
        raise unknown("parameter", name, list(estimator.get_params()), type(estimator).__name__)
    chosen = _usual_values(name, n_rows) if values is None else list(values)
    if not chosen:
        raise InputError(f"There are no values to try for {name!r}. Give a list of them.")
    return name, chosen


def _usual_parameter(estimator: Estimator) -> str | None:
    if isinstance(estimator, Pipeline):
        found = ((name, _usual_parameter(step)) for name, step in reversed(estimator.steps))
        return next((f"{name}__{inner}" for name, inner in found if inner), None)
    if not hasattr(estimator, "get_params") or hasattr(estimator, "cv"):
        # What tunes itself on inner splits has already chosen its flexibility.
        return None
    own = estimator.get_params(deep=False)
    return next(
        (name for name in _USUAL_VALUES if own.get(name, "deprecated") != "deprecated"), None
    )


def _usual_values(parameter: str, n_rows: int) -> list[Any]:
    name = parameter.rpartition("__")[2]
    values = _USUAL_VALUES.get(name, ())
    return [value for value in values if name != "n_neighbors" or value <= n_rows]
