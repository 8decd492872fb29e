"""Plain data as strict, readable JSON beside an archive of its large arrays.

What JSON cannot say becomes an object with a key that starts with ``$``. A real key that starts
with ``$`` gets a second one.

Infinity is ``{"$float": "inf"}``. An array of up to 64 values is ``{"$array": [0.5, 1.5], "dtype":
"<f8", "shape": [2]}``, in row order, and a larger one ``{"$npz": "a0"}``.
"""

import io
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fewest.core.arrays import Array
from fewest.core.plain import from_plain, to_plain

_MOST_INLINE = 64


def split(plain: Any) -> tuple[Any, bytes | None]:
    """Data fit for JSON, and the bytes of an ``.npz`` file if any array is large."""
    arrays: dict[str, Any] = {}
    readable = _lower(plain, arrays)
    if not arrays:
        return readable, None
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return readable, stream.getvalue()


def join(readable: Any, archive: bytes | None) -> Any:
    """The plain data that ``split`` was given."""
    if archive is None:
        return _lift(readable, {})
    with np.load(io.BytesIO(archive), allow_pickle=False) as arrays:
        return _lift(readable, arrays)


def _lower(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if isinstance(value, list | tuple):
        return [_lower(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if _is_array(value):
        return _lower_array(from_plain(np.ndarray, value), arrays)
    return {
        f"${key}" if key.startswith("$") else key: _lower(item, arrays)
        for key, item in value.items()
    }


def _is_array(value: dict[str, Any]) -> bool:
    types = {key: type(item) for key, item in value.items()} if len(value) == 3 else None
    return types == {"dtype": str, "shape": list, "base64": str}


def _lower_array(array: Array, arrays: dict[str, Array]) -> dict[str, Any]:
    if array.size <= _MOST_INLINE and array.itemsize <= 8:
        values = _lower(array.ravel().tolist(), arrays)
        return {"$array": values, "dtype": array.dtype.str, "shape": list(array.shape)}
    name = f"a{len(arrays)}"
    arrays[name] = array
    return {"$npz": name}


def _lift(value: Any, arrays: Mapping[str, Array]) -> Any:
    if isinstance(value, list):
        return [_lift(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "$float" in value:
        return float(value["$float"])
    if "$npz" in value:
        return to_plain(arrays[value["$npz"]])
    if "$array" in value:
        flat = np.array(_lift(value["$array"], arrays), dtype=value["dtype"])
        return to_plain(flat.reshape(value["shape"]))
    return {key.removeprefix("$"): _lift(item, arrays) for key, item in value.items()}
