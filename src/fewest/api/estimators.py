"""scikit-learn estimators named in text, such as ``SVC(C=10)``, for the command line."""

import ast
import re
from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import all_estimators

from fewest.core.arrays import Estimator
from fewest.core.errors import InputError, unknown
from fewest.models.registry import MODELS


def named_models(models: Any) -> Any:
    """``models`` with each estimator's name replaced by the estimator; built-in names stay.

    >>> named_models("ridge,SVC(C=10, gamma=0.1)")
    ['ridge', SVC(C=10, gamma=0.1)]
    """
    if isinstance(models, str):
        models = split_names(models)
    if not isinstance(models, list):
        return models
    return [estimator_named(each) if names_an_estimator(each) else each for each in models]


def split_names(text: str) -> list[str]:
    """Split at the commas that are outside brackets."""
    names, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            names.append("")
        else:
            names[-1] += character
    return [name.strip() for name in names if name.strip()]


def names_an_estimator(model: object) -> bool:
    is_class_like = isinstance(model, str) and re.search(r"[A-Z.(]", model) is not None
    return is_class_like and str(model).lower() not in MODELS


def estimator_named(text: str) -> Estimator:
    """Build a class of scikit-learn's, or one named by its full path, from literal arguments."""
    name, bracket, arguments = text.partition("(")
    kind = _find_class(name.strip())
    try:
        call = ast.parse(f"f({arguments}" if bracket else "f()", mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            raise ValueError("arguments need their names")
        return kind(**{str(each.arg): ast.literal_eval(each.value) for each in call.keywords})
    except (SyntaxError, ValueError, TypeError) as error:
        raise InputError(f"Cannot build {text!r}: {error}. Write it like SVC(C=10).") from None


def _find_class(name: str) -> type:
    module, _, attribute = name.rpartition(".")
    if not module:
        known = dict(all_estimators(["classifier", "regressor"]))
        if name not in known:
            raise unknown("estimator", name, known, "scikit-learn")
        return known[name]
    try:
        kind = getattr(import_module(module), attribute)
    except (ImportError, AttributeError, ValueError, TypeError):
        raise InputError(
            f"Cannot import {name!r}. Check the name, and install its package."
        ) from None
    if not (isinstance(kind, type) and issubclass(kind, BaseEstimator)):
        raise InputError(f"{name!r} is not a scikit-learn estimator. Name an estimator's class.")
    return kind
