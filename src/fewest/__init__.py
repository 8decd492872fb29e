"""Which few columns, which model, and how well they will really do on new rows.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewest.core.errors import FewestWarning as FewestWarning
    from fewest.core.errors import InputError as InputError

_HOMES = {
    "AutoClassifier": "fewest.auto",
    "AutoRegressor": "fewest.auto",
    "FewestWarning": "fewest.core.errors",
    "InputError": "fewest.core.errors",
    "RankingSelector": "fewest.selectors.ranking",
    "Result": "fewest.api",
    "WrapperSelector": "fewest.selectors.wrapper",
    "assess": "fewest.assessment",
    "compare": "fewest.assessment",
    "diagnose": "fewest.assessment.diagnosis",
    "load": "fewest.api",
    "select": "fewest.api",
    "virtual_leave_one_out": "fewest.engines.virtual",
}
_PACKAGES = ("ranking", "report", "search", "stats", "theory")

__all__ = [*_HOMES, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in _PACKAGES:
        return import_module(f"fewest.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("fewest")
    raise AttributeError(f"module 'fewest' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
