"""What both formats need of a fitted pipeline."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError
from fewest.models.trees import TreeModel
from fewest.record import Record
from fewest.tables.values.columns import ColumnType
from fewest.tables.values.spellings import BOOLEANS

DAYS_BEFORE_1970 = 719_469
"""From 1 March of the year 0, less one. Years that start in March end with their leap day."""


def column_type(record: Record, column: int) -> ColumnType:
    return record.schema.types.get(column, ColumnType())


def unexportable(record: Record, remedy: str) -> InputError:
    return InputError(
        f"The model ({record.model.title}) cannot be written in this format. {remedy}"
    )


def loose_spellings(learned: ColumnType) -> dict[str, int]:
    """The lower-case texts that stand for each code, where no level is spelled exactly so."""
    if learned.kind == "boolean":
        return {word: int(value) for word, value in BOOLEANS.items()} | {"1.0": 1, "0.0": 0}
    found: dict[str, int] = {}
    for spell in (_as_numbers, lambda level: [level.lower()]):
        owners: dict[str, list[int]] = {}
        for code, level in enumerate(learned.levels):
            for text in spell(level):
                owners.setdefault(text, []).append(code)
        found |= {text: codes[0] for text, codes in owners.items() if len(codes) == 1}
    return found


def _as_numbers(level: str) -> list[str]:
    """A database may have taken a code such as 007 for a number."""
    whole = re.fullmatch(r"\+?(-?\d{1,18})(?:\.0+)?", level)
    return [] if whole is None else [f"{int(whole[1])}", f"{int(whole[1])}.0"]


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
