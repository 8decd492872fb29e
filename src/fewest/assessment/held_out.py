"""Each row's held-out prediction, in the user's own terms."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import Scheme
from fewest.core.arrays import Array, Ints
from fewest.core.errors import InputError
from fewest.data import Dataset

if TYPE_CHECKING:
    import polars as pl


def held_out_columns(
    scheme: Scheme, results: Sequence[FoldResult | None], data: Dataset, places: Ints | None = None
) -> dict[str, Any]:
    """For each tested row, what the first fold that held it out said. Empty if no fold ended.

    ``places`` gives each row's position in the user's table, where some rows were left out.
    """
    ended = {fold: result for fold, result in enumerate(results) if result is not None}
    if not ended:
        return {}
    tests = [scheme.folds.tests[fold] for fold in ended]
    rows, first = np.unique(np.concatenate(tests), return_index=True)

    def joined(name: str) -> Array | None:
        parts = [getattr(result, name) for result in ended.values()]
        return None if any(part is None for part in parts) else np.concatenate(parts)[first]

    truth = data.response.y[rows]
    columns = {
        "row": rows if places is None else places[rows],
        "fold": np.repeat(list(ended), [len(test) for test in tests])[first],
        **({name: truth[name] for name in truth.dtype.names or ()} or {"true": truth}),
    }
    if data.classes is None:
        return columns | {"prediction": joined("predictions")}
    labels, chances, scores = map(joined, ("labels", "probabilities", "scores"))
    assert labels is not None
    columns["prediction"] = data.classes[labels]
    kind, table = ("score", scores) if chances is None else ("probability", chances)
    if table is not None and table.ndim == 1:
        columns[f"{kind}_{data.classes[1]}"] = table
    elif table is not None:
        columns |= {
            f"{kind}_{name}": each for name, each in zip(data.classes, table.T, strict=True)
        }
    return columns


def held_out_frame(columns: dict[str, Array] | None) -> "pl.DataFrame":
    import polars as pl

    if not columns:
        raise InputError(
            "There are no held-out predictions here. They need outer folds, and a saved run "
            "leaves them out: take them from the result of select."
        )
    return pl.DataFrame({k: v.tolist() if v.dtype == object else v for k, v in columns.items()})
