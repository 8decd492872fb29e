"""A short digest of data or settings, the same in every process."""

import dataclasses
import hashlib
import re
from collections.abc import Iterator, Mapping, Set
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import narwhals as nw
import numpy as np
from scipy import sparse

from fewest.core.arrays import is_frame

_BLOCK_BYTES = 2**22

Pieces = Iterator[bytes]


def fingerprint(value: object) -> str:
    """A digest that changes when ``value`` does.

    Arrays, sparse matrices and frames count by their contents, estimators by their parameters,
    and functions by their code. joblib hashes the arrays; the rest it would pickle, which tells
    equal frames apart and refuses a lambda.

    >>> fingerprint(np.eye(3)) == fingerprint(np.asfortranarray(np.eye(3)))
    True
    >>> fingerprint({"seed": 0}) == fingerprint({"seed": 1})
    False
    """
    digest = hashlib.sha256()
    for piece in _pieces(value, ()):
        digest.update(piece)
    return digest.hexdigest()[:32]


def is_fingerprint(text: str) -> bool:
    return re.fullmatch("[0-9a-f]{32}", text) is not None


def _pieces(value: Any, parents: tuple[int, ...]) -> Pieces:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | bytes | int | float | complex | range):
        yield f"{value!r};".encode()
    elif isinstance(value, np.ndarray) and value.dtype.kind not in "OT":
        # In blocks of rows, so that the layout does not count and nothing is copied whole.
        for block in np.array_split(np.atleast_1d(value), 1 + value.nbytes // _BLOCK_BYTES):
            yield str(joblib.hash(np.ascontiguousarray(block), "sha1")).encode()
    elif id(value) in parents:
        yield b"cycle;"
    else:
        kind, parts = _take_apart(value)
        yield f"{kind}(".encode()
        for part in parts:
            yield from _pieces(part, (*parents, id(value)))
        yield b")"


def _take_apart(value: Any) -> tuple[str, Any]:
    """What kind of thing ``value`` is, and the parts that define it."""
    if isinstance(value, np.ndarray):
        return "objects", [value.shape, *value.ravel().tolist()]
    if sparse.issparse(value):
        matrix = value if value.format in ("csr", "csc") else value.tocsr()
        return matrix.format, [matrix.shape, matrix.indptr, matrix.indices, matrix.data]
    if is_frame(value):
        return "frame", nw.from_native(value, eager_only=True).iter_columns()
    if isinstance(value, nw.Series) or nw.dependencies.is_into_series(value):
        column = nw.from_native(value, series_only=True)
        return "column", [column.name, str(column.dtype), column.to_numpy()]
    if isinstance(value, list | tuple):
        return "list", value
    if isinstance(value, Mapping):
        return "mapping", sorted(value.items(), key=lambda item: fingerprint(item[0]))
    if isinstance(value, Set):
        return "set", sorted(fingerprint(item) for item in value)
    return _take_code_apart(value) or (type(value).__qualname__, [_state(value)])


def _take_code_apart(value: Any) -> tuple[str, Any] | None:
    if isinstance(value, type | ModuleType | np.ufunc):
        return "name", [getattr(value, "__module__", None), value.__name__]
    if isinstance(value, FunctionType):
        captured = [cell.cell_contents for cell in value.__closure__ or ()]
        return "function", [value.__code__, value.__defaults__, value.__kwdefaults__, captured]
    if isinstance(value, CodeType):
        return "code", [value.co_name, value.co_code, value.co_consts, value.co_names]
    if isinstance(value, MethodType):
        return "method", [value.__func__, value.__self__]
    if isinstance(value, partial):
        return "partial", [value.func, value.args, value.keywords]
    return None


def _state(value: Any) -> Any:
    if hasattr(value, "get_params"):
        return value.get_params(deep=False)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, np.random.RandomState):
        return value.get_state(legacy=False)
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    return getattr(value, "__dict__", None) or re.sub(r" at 0x\w+", "", repr(value))
