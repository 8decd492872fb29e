"""Which of a user's extra parameters are for the estimator, and which for the scorer."""

import inspect
from collections.abc import Collection
from typing import Any

from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from fewest.core.arrays import Estimator
from fewest.core.errors import InputError, listing


def routing_is_on() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def asked_by_fit(estimator: Estimator, names: Collection[str]) -> dict[str, str]:
    """Of ``names``, those that ``estimator`` has requested, and the keyword that takes each."""
    return _requested(estimator, "fit", names)


def asked_by_scorer(scorer: Any, names: Collection[str]) -> dict[str, str]:
    """Likewise for a scorer. A plain function asks for what its signature names."""
    if not names or not callable(scorer):
        return {}
    if hasattr(scorer, "get_metadata_routing"):
        return _requested(scorer, "score", names)
    return {name: name for name in names if name in inspect.signature(scorer).parameters}


def fit_keywords(estimator: Estimator, scorer: Any, names: Collection[str]) -> dict[str, str]:
    """The parameters for ``estimator``: with metadata routing its requests, and else the rest."""
    scored = asked_by_scorer(scorer, names)
    if not routing_is_on():
        return {n: n for n in names if n not in scored or has_fit_parameter(estimator, n)}
    fitted = asked_by_fit(estimator, names) if names else {}
    if unwanted := [name for name in names if name not in fitted and name not in scored]:
        raise InputError(
            f"Neither the estimator nor the scorer has requested {listing(unwanted)}. "
            "Use set_fit_request or set_score_request, or leave it out."
        )
    return fitted


def _requested(part: Any, method: str, names: Collection[str]) -> dict[str, str]:
    routing = get_routing_for_object(part)
    # A router looks up aliases itself, whereas a plain consumer knows only its own keywords.
    requests = getattr(getattr(routing, method, None), "requests", {})
    keywords = {alias: keyword for keyword, alias in requests.items() if isinstance(alias, str)}
    return {name: keywords.get(name, name) for name in sorted(routing.consumes(method, names))}
