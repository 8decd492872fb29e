"""Values that are given beside a pandas frame, put in the order of its index."""

from typing import Any

from fewest.core.errors import Notice, listing
from fewest.data.entrance import pandas_index


def aligned(index: Any, given: dict[str, Any]) -> tuple[dict[str, Any], list[Notice]]:
    """``given``, with whatever has the labels of ``index`` in another order put in its order.

    Labels that repeat, or that are not just those of ``index``, settle no order.
    """
    moved = {
        role: values.reindex(index)
        for role, values in given.items()
        if hasattr(index, "is_unique") and _is_reordered(pandas_index(values), index)
    }
    message = (
        f"The pandas index of {listing(moved)} has the data's labels in another order. Paired the "
        "rows by the index. To pair them by their order instead, pass .to_numpy()."
    )
    return given | moved, [Notice("index-differs", message, acted=True)] if moved else []


def _is_reordered(own: Any, index: Any) -> bool:
    if own is None or len(own) != len(index) or own.nlevels != index.nlevels or own.equals(index):
        return False
    return bool(own.is_unique and index.is_unique and index.isin(own).all())
