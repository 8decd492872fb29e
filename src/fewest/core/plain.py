"""Dataclasses as plain data and back, for journals and saved runs. Loading runs no code."""

import base64
from typing import Any, TypeVar, get_origin

import msgspec
import numpy as np

T = TypeVar("T")


def to_plain(value: object) -> Any:
    """Dictionaries, lists, text and numbers. An array becomes its type, shape and bytes."""
    return msgspec.to_builtins(value, enc_hook=_encode, str_keys=True)


def from_plain(kind: type[T], plain: Any) -> T:
    """Rebuild a ``kind``. Raises ``msgspec.ValidationError`` where ``plain`` does not fit it."""
    return msgspec.convert(plain, kind, dec_hook=_decode, str_keys=True)


def _encode(value: object) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        data = base64.b64encode(value.tobytes()).decode("ascii")
        return {"dtype": value.dtype.str, "shape": list(value.shape), "base64": data}
    raise TypeError(f"{type(value).__name__} is not plain data")


def _decode(kind: Any, plain: Any) -> Any:
    if (get_origin(kind) or kind) is not np.ndarray:
        raise TypeError(f"{kind} is not plain data")
    if not isinstance(plain, dict) or set(plain) != {"dtype", "shape", "base64"}:
        raise TypeError("expected an array")
    data = bytearray(base64.b64decode(plain["base64"]))
    return np.frombuffer(data, dtype=plain["dtype"]).reshape(plain["shape"])
