"""Which few columns, which model, and how well they will really do on new rows.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewest.api.estimators import AutoSelector as AutoSelector
    from fewest.api.evaluation import Evaluation as Evaluation
    from fewest.api.forecast import Forecast as Forecast
    from fewest.api.plan import plan as plan
    from fewest.api.result import Result as Result
    from fewest.api.result import load as load
    from fewest.api.selection import select as select
    from fewest.assessment import Assessment as Assessment
    from fewest.assessment import Comparison as Comparison
    from fewest.assessment import assess as assess
    from fewest.assessment import compare as compare
    from fewest.assessment.diagnosis import Diagnosis as Diagnosis
    from fewest.assessment.diagnosis import diagnose as diagnose
    from fewest.auto.estimators import AutoClassifier as AutoClassifier
    from fewest.auto.estimators import AutoRegressor as AutoRegressor
    from fewest.core.errors import FewestWarning as FewestWarning
    from fewest.core.errors import InputError as InputError
    from fewest.core.errors import Notice as Notice
    from fewest.core.progress import Progress as Progress
    from fewest.engines.virtual import virtual_leave_one_out as virtual_leave_one_out
    from fewest.selectors.ranking import RankingSelector as RankingSelector
    from fewest.selectors.wrapper import WrapperSelector as WrapperSelector

_HOMES = {
    "Assessment": "fewest.assessment",
    "AutoClassifier": "fewest.auto.estimators",
    "AutoRegressor": "fewest.auto.estimators",
    "AutoSelector": "fewest.api.estimators",
    "Comparison": "fewest.assessment",
    "Diagnosis": "fewest.assessment.diagnosis",
    "Evaluation": "fewest.api.evaluation",
    "FewestWarning": "fewest.core.errors",
    "Forecast": "fewest.api.forecast",
    "InputError": "fewest.core.errors",
    "Notice": "fewest.core.errors",
    "Progress": "fewest.core.progress",
    "RankingSelector": "fewest.selectors.ranking",
    "Result": "fewest.api.result",
    "WrapperSelector": "fewest.selectors.wrapper",
    "assess": "fewest.assessment",
    "compare": "fewest.assessment",
    "diagnose": "fewest.assessment.diagnosis",
    "load": "fewest.api.result",
    "plan": "fewest.api.plan",
    "select": "fewest.api.selection",
    "virtual_leave_one_out": "fewest.engines.virtual",
}
_PACKAGES = ("ranking", "report", "search", "stats", "tables", "theory")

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
