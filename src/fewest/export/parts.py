"""What both formats need of a fitted pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError
from fewest.models.trees import TreeModel
from fewest.record import Record
from fewest.tables.values.columns import ColumnType, as_codes
from fewest.tables.values.spellings import fold

DAYS_BEFORE_1970 = 719_469
"""From 1 March of the year 0, less one. Years that start in March end with their leap day."""


def column_type(record: Record, column: int) -> ColumnType:
    learned = record.schema.type_of(column)
    if learned.decimal is None and record.schema.found.decimal == ",":
        learned = replace(learned, decimal=",")  # The file's reader had made numbers of it.
    return with_missing(record, learned)


def with_missing(record: Record, learned: ColumnType) -> ColumnType:
    """The type, with the missing values that were named for all columns among its own."""
    given = tuple(map(fold, record.schema.options.missing_everywhere))
    codes = (*learned.missing, *as_codes((*given, *learned.missing_text)))
    return replace(
        learned,
        missing=tuple(dict.fromkeys(code for code in codes if np.isfinite(code))),
        missing_text=tuple(dict.fromkeys((*learned.missing_text, *given))),
    )


def unexportable(record: Record, remedy: str) -> InputError:
    return InputError(
        f"The model ({record.model.title}) cannot be written in this format. {remedy}"
    )


@dataclass(frozen=True)
class Nodes:
    """The trees that speak, with cuts in place of bins. A row goes right if it is above the cut."""

    roots: Ints
    columns: Ints
    """Negative at a leaf."""
    cuts: Floats
    lefts: Ints
    """The right child is the next node."""
    depth: int

    @classmethod
    def of(cls, model: TreeModel) -> "Nodes":
        count, most = model.stages[0]
        size, roots = len(model.links), model.roots[:count]
        nodes = cls(roots, np.full(size, -1), np.full(size, np.inf), np.arange(size), 0)
        depth = 0
        for depth, (splits, lefts) in enumerate(_levels(model, roots, most), 1):  # noqa: B007
            columns, bins, _ = model.links[splits].T
            nodes.columns[splits], nodes.lefts[splits] = columns, lefts
            nodes.cuts[splits] = model.edges[columns, bins]
        return cls(roots, nodes.columns, nodes.cuts, nodes.lefts, depth)


def _levels(model: TreeModel, roots: Ints, most: int) -> Iterator[tuple[Ints, Ints]]:
    """The nodes that split at each depth, and their left children."""
    reached = roots
    for _ in range(most):
        is_split = model.links[reached, 0] >= 0
        if not is_split.any():
            return
        splits, roots = reached[is_split], roots[is_split]
        lefts = roots + model.links[splits, 2]
        yield splits, lefts
        reached, roots = np.append(lefts, lefts + 1), np.tile(roots, 2)
