"""What a user gave beside ``X`` for their own estimator and scorer, cut along with the data."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import narwhals as nw
import numpy as np
from scipy import sparse

from fewest.core.arrays import Array, Data, Ints, is_frame, take_rows
from fewest.core.errors import InputError

_TABLES = ("X_val", "eval_X")
"""Fit parameters that hold a validation table, or several."""
_PAIRS = ("eval_set", "validation_data")
"""Those that hold a pair of such a table and its target, or several."""
_NOT_OF_ROWS = ("eval_", "validation_", "feature_", "categorical_", "cat_")


@dataclass(frozen=True)
class Metadata:
    """``params`` and ``y`` stay whole; ``positions`` says which of the user's rows are meant."""

    n_rows: int
    positions: Ints
    params: Mapping[str, Any] = field(default_factory=dict)
    y: Any = None
    """The target, if it is a pandas object."""

    @classmethod
    def of(cls, n_rows: int, y: Any, params: Mapping[str, Any] | None) -> Self:
        if not isinstance(params, Mapping | None):
            raise InputError("params is not a mapping. Give a dict of names and their values.")
        is_pandas = nw.dependencies.is_pandas_series(y) or nw.dependencies.is_pandas_dataframe(y)
        return cls(n_rows, np.arange(n_rows), dict(params or {}), y if is_pandas else None)

    def take(self, rows: Ints) -> Self:
        return replace(self, positions=self.positions[rows])

    def labelled(self, y: Array) -> Any:
        """``y`` with the index and the names that the user's target has."""
        if self.y is None or self.y.ndim != y.ndim:
            return y
        index = self.y.index[self.positions]
        if y.ndim == 1:
            return type(self.y)(y, index=index, name=self.y.name)
        return type(self.y)(y, index=index, columns=self.y.columns)

    def arguments(self, names: Iterable[str]) -> dict[str, Any]:
        """These parameters. One with a value for each row is cut to the rows that are meant."""
        return {name: self._cut(name, self.params[name]) for name in names}

    def narrowed(self, narrow: Callable[[Data], Data]) -> Self:
        """The same, with ``narrow`` applied to each validation table."""
        params = dict(self.params)
        for name, value in self.params.items():
            if _bare(name) in _TABLES:
                params[name] = _each_table(narrow, value)
            elif _bare(name) in _PAIRS:
                params[name] = _each_pair(narrow, value)
        return replace(self, params=params)

    @property
    def has_tables(self) -> bool:
        return any(_bare(name) in (*_TABLES, *_PAIRS) for name in self.params)

    def _cut(self, name: str, value: Any) -> Any:
        if _bare(name).startswith(_NOT_OF_ROWS) or name.endswith("_val"):
            return value  # Of other rows or of columns, however many they are.
        if isinstance(value, list | tuple):
            return [value[row] for row in self.positions] if len(value) == self.n_rows else value
        if getattr(value, "shape", ())[:1] != (self.n_rows,):
            return value
        if hasattr(value, "iloc"):
            return value.iloc[self.positions]
        return take_rows(value.tocsr() if sparse.issparse(value) else value, self.positions)


def _bare(name: str) -> str:
    return name.rpartition("__")[2]


def _each_table(narrow: Callable[[Data], Data], value: Any) -> Any:
    if isinstance(value, list | tuple) and all(np.ndim(each) == 2 for each in value):
        return type(value)(_each_table(narrow, each) for each in value)
    if value is None:
        return None
    if sparse.issparse(value):
        return narrow(value.tocsr())
    return narrow(value if is_frame(value) else np.asarray(value))


def _each_pair(narrow: Callable[[Data], Data], value: Any) -> Any:
    if not value:
        return value
    if isinstance(value[0], tuple) or (isinstance(value[0], list) and len(value[0]) == 2):
        return [_each_pair(narrow, each) for each in value]
    return (_each_table(narrow, value[0]), *value[1:])
