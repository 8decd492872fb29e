"""Each row's held-out prediction, in the user's own terms."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fewest.assessment.joining import Joined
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
    if not any(results):
        return {}
    joined = Joined.of(scheme, results).first_of_each_row()
    rows, truth = joined.rows, data.response.take(joined.rows)
    columns = {"row": rows if places is None else places[rows], "fold": joined.folds}
    if data.classes is None:
        return columns | truth.beside(joined.predictions)
    labels, chances, scores = map(joined.form, ("labels", "probabilities", "scores"))
    assert labels is not None
    columns |= truth.beside(data.classes[labels])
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
