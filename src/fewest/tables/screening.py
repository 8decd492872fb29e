"""From the candidates of a table to the matrix of those that can be of use."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fewest.core.arrays import Floats, Ints, Matrix
from fewest.core.errors import InputError, Notice, listing
from fewest.tables.audit.identifiers import find_identifiers
from fewest.tables.audit.missing_codes import Codes, find_missing_codes, report_codes
from fewest.tables.audit.redundant_columns import find_redundant_columns
from fewest.tables.table import Table
from fewest.tables.values.columns import Column, ColumnType
from fewest.tables.values.matrix import TypedColumns, build_matrix


@dataclass(frozen=True)
class Preferences:
    """What the user has said of the columns, by their position in the table."""

    protected: Ints
    """Those that are never set aside."""
    bundled: Ints
    """Those whose twin is no substitute, since it comes with other columns."""
    costs: Mapping[Any, Any] = field(default_factory=dict)
    """By name or pattern. Of equal columns the cheapest stays."""

    def prices(self, table: Table, positions: Ints) -> Floats:
        prices = np.full(len(positions), np.inf)
        with suppress(TypeError, ValueError):  # The constraints will say what is wrong.
            for name in table.finder.broadest_first(self.costs):
                prices[np.isin(positions, table.finder.find(name))] = self.costs[name]
        return prices


def screen(
    table: Table, candidates: Ints, typed: TypedColumns, labelled: Ints, wishes: Preferences
) -> tuple[Matrix, Ints, list[Notice]]:
    """The matrix and positions of the candidates that can be of use, and what was done."""
    rows = None if len(labelled) == table.n_rows else labelled
    free = candidates[~np.isin(candidates, wishes.protected)]
    identifiers = find_identifiers(table, free, typed)
    positions = candidates[~np.isin(candidates, list(identifiers))]
    matrix, infinite = build_matrix(table, positions, typed, rows)
    prices = wishes.prices(table, positions)
    redundant, repeats = find_redundant_columns(
        matrix, table, positions, typed, wishes.protected, wishes.bundled, prices
    )
    codes = _codes(matrix, table, positions, typed, redundant)
    if _read_as_missing(codes, table, typed) or redundant.size:
        del matrix  # so that there is never more than one copy
        positions = np.setdiff1d(positions, redundant)
        matrix, infinite = build_matrix(table, positions, typed, rows)
    if positions.size == 0:
        raise InputError(
            f"Every column of {table.source} is constant, an identifier or free text: "
            f"{listing(table.names[p] for p in candidates)}. Name any that are not with --types."
        )
    aside = {table.names[position] for position in (*identifiers, *redundant)}
    typing = [notice for notice in typed.notices if aside.isdisjoint(notice.columns)]
    coded = report_codes({table.names[position]: found for position, found in codes.items()})
    return matrix, positions, [*identifiers.values(), *repeats, *typing, *infinite, *coded]


def _codes(
    matrix: Matrix, table: Table, positions: Ints, typed: TypedColumns, redundant: Ints
) -> dict[int, Codes]:
    """By position in the table. A column whose codes the user has named is left alone."""
    if not table.options.finds_codes:
        return {}
    settled = [
        p for p, learned in typed.types.items() if learned.kind != "number" or learned.missing
    ]
    skipped = np.flatnonzero(np.isin(positions, [*settled, *redundant]))
    found = find_missing_codes(matrix, set(skipped.tolist()))
    return {int(positions[column]): codes for column, codes in found.items()}


def _read_as_missing(found: Mapping[int, Codes], table: Table, typed: TypedColumns) -> bool:
    """Put the codes in their columns' types, which later files and the exports obey."""
    certain = {position: codes for position, codes in found.items() if codes.are_certain}
    for position, codes in certain.items():
        column = Column.at(table, position, [])
        learned = column.with_codes(typed.types.get(position, ColumnType()), codes.numbers)
        typed.types[position], typed.values[position] = learned, column.read(learned)
    return bool(certain)
