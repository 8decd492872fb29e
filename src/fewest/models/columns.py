"""Estimators whose own parameters refer to columns, and so must change with every subset."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from fewest.core.arrays import Data, Estimator, Ints, is_frame
from fewest.core.errors import InputError, unknown

_SOME_COLUMNS = ("categorical_features", "categorical_feature", "cat_features")
"""Parameters that list columns."""
_EACH_COLUMN = (
    "categories",
    "feature_name",
    "feature_types",
    "feature_weights",
    "monotone_constraints",
    "monotonic_cst",
    "n_bins",
)
"""Those that hold one value for each column."""
_BEYOND_US = ("interaction_constraints", "interaction_cst")

_IMPUTERS = ("SimpleImputer", "KNNImputer", "IterativeImputer")
_BOOSTERS = ("lightgbm", "xgboost")
_REFUSED_IN_NAMES = re.compile(r'[\[\]<{}":,]')


def parts_of(estimator: Estimator) -> list[Estimator]:
    """The estimator, and all that it holds."""
    if not _is_estimator(estimator):
        return []
    return [estimator, *filter(_is_estimator, estimator.get_params().values())]


def column_references(estimator: Estimator) -> list[str]:
    """Each place where some part of ``estimator`` refers to columns, for a message."""
    found = []
    for part in parts_of(estimator):
        kind = type(part).__name__
        if isinstance(part, ColumnTransformer):
            found += [kind] * any(not callable(columns) for *_, columns in part.transformers)
        found += [f"{kind}'s {name}" for name, _ in _own_references(part)]
    return found


def parameter_references(params: Mapping[str, Any]) -> list[str]:
    """The names of those parameters that refer to columns."""
    return [name for name, value in params.items() if _refers_to_columns(name, value)]


def takes_kernel(estimator: Estimator) -> bool:
    """Whether ``X`` is a square of kernel values or distances, with a column for each row."""
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise


def refuse_kernel(estimator: Estimator) -> None:
    if _is_estimator(estimator) and takes_kernel(estimator):
        raise InputError(
            f"{type(estimator).__name__} takes a precomputed kernel or distances, which have no "
            "columns to choose. Give it the kernel as a function, or judge it with fewest.assess."
        )


def narrow(estimator: Estimator, labels: Sequence[Any], kept: Ints) -> None:
    """Change an estimator that was written for ``labels``, so that it suits those at ``kept``.

    >>> from sklearn.ensemble import HistGradientBoostingRegressor
    >>> model = HistGradientBoostingRegressor(categorical_features=["a", "c"])
    >>> narrow(model, ["a", "b", "c"], np.array([1, 2]))
    >>> model.categorical_features
    [1]
    """
    if not column_references(estimator):
        return
    if isinstance(estimator, ColumnTransformer):
        _narrow_transformers(estimator, labels, kept)
    elif isinstance(estimator, Pipeline):
        _narrow_steps(estimator, labels, kept)
    else:
        own = _own_references(estimator)
        estimator.set_params(**{n: _narrowed(estimator, n, v, labels, kept) for n, v in own})
        samples_columns = hasattr(estimator, "max_features") or hasattr(estimator, "get_support")
        for inner in _held_by(estimator):
            if samples_columns:
                _refuse_references(inner, f"inside {type(estimator).__name__}")
            narrow(inner, labels, kept)


def narrowed_parameters(
    estimator: Estimator, params: Mapping[str, Any], labels: Sequence[Any], kept: Ints
) -> dict[str, Any]:
    """Likewise for those parameters of its ``fit`` that refer to columns."""
    own = {name: params[name] for name in parameter_references(params)}
    steps = [step for _, step in getattr(estimator, "steps", ())][:-1]
    if own and (mixers := [s for s in steps if _is_estimator(s) and not _keeps_columns(s)]):
        raise _cannot_follow(next(iter(own)), f"after {type(mixers[0]).__name__}")
    return {
        name: _narrowed(estimator, name.rpartition("__")[2], value, labels, kept)
        for name, value in own.items()
    }


def keeps_places(step: Estimator) -> bool:
    """A plain function, such as a logarithm, names no columns and is taken to keep their order."""
    nameless = isinstance(step, FunctionTransformer) and step.feature_names_out is None
    return nameless or isinstance(step, OneToOneFeatureMixin) or hasattr(step, "fit_resample")


def acceptable_names(estimator: Estimator, X: Data) -> dict[str, str]:
    """Other names for the columns whose punctuation LightGBM or XGBoost would refuse."""
    packages = {
        kind.__module__.split(".")[0] for p in parts_of(estimator) for kind in type(p).mro()
    }
    if not is_frame(X) or packages.isdisjoint(_BOOSTERS):
        return {}
    return {
        name: f"{_REFUSED_IN_NAMES.sub('_', name)}_{position}"
        for position, name in enumerate(nw.from_native(X).columns)
        if isinstance(name, str) and _REFUSED_IN_NAMES.search(name)
    }


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def _own_references(part: Estimator) -> list[tuple[str, Any]]:
    return [
        (name, value)
        for name, value in part.get_params(deep=False).items()
        if _refers_to_columns(name, value)
    ]


def _refers_to_columns(name: str, value: Any) -> bool:
    """Words such as "auto" refer to no column, unlike XGBoost's "(1, 0)"."""
    if name.rpartition("__")[2] not in (*_SOME_COLUMNS, *_EACH_COLUMN, *_BEYOND_US):
        return False
    return bool(re.search(r"\d|:", value)) if isinstance(value, str) else hasattr(value, "__len__")


def _held_by(estimator: Estimator) -> Iterator[Estimator]:
    """The estimators one level down that are shown the same columns."""
    for name, value in estimator.get_params(deep=False).items():
        if name in ("final_estimator", "transformer"):
            _refuse_references(value, f"as the {name} of {type(estimator).__name__}")
        elif isinstance(value, list | tuple):
            pairs = [each for each in value if isinstance(each, tuple | list) and len(each) == 2]
            yield from (inner for _, inner in pairs if _is_estimator(inner))
        elif _is_estimator(value):
            yield value


def _refuse_references(estimator: Estimator, where: str) -> None:
    if found := column_references(estimator):
        raise _cannot_follow(found[0], where)


def _cannot_follow(reference: str, where: str) -> InputError:
    return InputError(
        f"{reference} refers to columns {where}, where fewest cannot follow them from one subset "
        "to the next. Pick columns by their type, as make_column_selector and 'from_dtype' do."
    )


def _keeps_columns(step: Estimator) -> bool:
    return keeps_places(step) or type(step).__name__ in _IMPUTERS


def _narrow_steps(pipeline: Pipeline, labels: Sequence[Any], kept: Ints) -> None:
    mixer = None
    for step in filter(_is_estimator, (step for _, step in pipeline.steps)):
        if mixer is not None:
            _refuse_references(step, f"after {type(mixer).__name__}")
            continue
        narrow(step, labels, kept)
        if not _keeps_columns(step):
            mixer = step


def _narrow_transformers(whole: ColumnTransformer, labels: Sequence[Any], kept: Ints) -> None:
    transformers = []
    for name, inner, columns in whole.transformers:
        if callable(columns):
            _refuse_references(inner, "that a function picks")
            transformers.append((name, inner, columns))
            continue
        own = _positions(whole, columns, labels)
        present = np.flatnonzero(np.isin(own, kept))
        inner = deepcopy(inner)  # One object may serve under several names.
        narrow(inner, [labels[at] for at in own], present)
        places = np.searchsorted(kept, own[present]).tolist()
        is_single = isinstance(columns, str | Integral) and bool(places)
        transformers.append((name, inner, places[0] if is_single else places))
    _refuse_references(whole.remainder, "in the remainder of ColumnTransformer")
    whole.transformers = transformers


def _narrowed(part: Estimator, name: str, value: Any, labels: Sequence[Any], kept: Ints) -> Any:
    if name in _BEYOND_US or isinstance(value, str):
        raise InputError(
            f"{type(part).__name__}'s {name} refers to columns in a form that fewest cannot "
            "follow from one subset to the next. Leave it out while choosing columns."
        )
    if name in _SOME_COLUMNS:
        return np.flatnonzero(np.isin(kept, _positions(part, value, labels))).tolist()
    if isinstance(value, Mapping):
        given = dict(zip(_positions(part, list(value), labels), value.values(), strict=True))
        return tuple(given.get(at, 0) for at in kept)
    if len(value) != len(labels):
        raise InputError(
            f"{type(part).__name__}'s {name} has {len(value)} values for {len(labels)} columns. "
            "Give one for each."
        )
    values = [value[at] for at in kept]
    return tuple(values) if isinstance(value, tuple) else values


def _positions(part: Estimator, columns: Any, labels: Sequence[Any]) -> Ints:
    """What a name, a position, a slice, a mask or a list means, by scikit-learn's rules."""

    def place(column: Any) -> int:
        if isinstance(column, str) and column in labels:
            return labels.index(column)
        if isinstance(column, Integral) and -len(labels) <= int(column) < len(labels):
            return int(column) % len(labels)
        where = f"X, though {type(part).__name__} refers to it"
        raise unknown("column", column, [str(each) for each in labels], where)

    everything = np.arange(len(labels))
    if isinstance(columns, slice):
        start, stop = columns.start, columns.stop
        start = place(start) if isinstance(start, str) else start
        return everything[start : place(stop) + 1 if isinstance(stop, str) else stop : columns.step]
    listed = [columns] if isinstance(columns, str | Integral) else list(columns)
    if listed and all(isinstance(each, bool | np.bool_) for each in listed):
        return everything[np.array(listed)]
    return np.array([place(each) for each in listed], dtype=np.intp)
