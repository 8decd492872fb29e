"""The file that gives each column a cost."""

import os
import re
from pathlib import Path

import msgspec

from fewest.core.errors import InputError, listing
from fewest.tables.options import ReadOptions
from fewest.tables.readers.files import open_file, to_utf8
from fewest.tables.reading import read_table
from fewest.tables.table import Table
from fewest.tables.values.columns import Column
from fewest.tables.values.spellings import MISSING, fold, tidy


def read_costs(path: str | os.PathLike[str]) -> dict[str, float]:
    """Costs by column, pattern or bundle.

    The file is a table of names and costs, with or without a header; a table with the names in
    its header and one row of costs; or a JSON object.
    """
    if Path(path).suffix.lower() == ".json":
        return _read_json(os.fspath(path))
    table = _one_name_a_row(path)
    of_names, of_costs = _find_columns(table)
    column = Column.at(table, of_costs, [])
    values = column.read(column.learn("number")).tolist()
    costs: dict[str, float] = {}
    for name, cost in zip(map(tidy, table.text(table.names[of_names])), values, strict=True):
        if not 0 <= cost < float("inf"):
            raise InputError(f"In {table.source}, {name!r} needs a cost of zero or more. Give one.")
        if costs.setdefault(name, cost) != cost:
            raise InputError(f"In {table.source}, {name!r} has two costs. Give it one.")
    return costs


def _one_name_a_row(path: str | os.PathLike[str]) -> Table:
    table = read_table(path)
    if table.named and table.n_rows == 1 and _kinds(table)[0] == "number":
        return read_table(path, ReadOptions(features_in_rows=True))
    if len(table.names) == 2 and fold(table.names[1]) in MISSING:
        # A first line that lacks its cost has passed for a header.
        return read_table(path, ReadOptions(header=False))
    return table


def _find_columns(table: Table) -> tuple[int, int]:
    """The positions of the names and of the costs."""
    if len(table.names) < 2:
        raise InputError(f"{table.source} has one column. Give a name and a cost on each line.")
    kinds = _kinds(table)
    of_names = kinds.index("category") if "category" in kinds else 0
    others = [position for position in range(len(kinds)) if position != of_names]
    titled = [each for each in others if re.search("cost|price", fold(table.names[each]))]
    numeric = [each for each in others if kinds[each] == "number"]
    exact = [each for each in others if each == table.position("cost")]
    for candidates in (exact, titled, numeric, others):
        if len(candidates) == 1:
            return of_names, candidates[0]
    raise InputError(
        f"In {table.source}, the costs may be in any of "
        f"{listing(table.names[each] for each in numeric or others)}. Call their column 'cost'."
    )


def _kinds(table: Table) -> list[str]:
    return [Column.at(table, position, []).learn().kind for position in range(len(table.names))]


def _read_json(path: str) -> dict[str, float]:
    text, _ = to_utf8(open_file(path, ReadOptions(), None))
    try:
        return msgspec.json.decode(text, type=dict[str, float], strict=False)
    except msgspec.DecodeError as error:
        raise InputError(f'Cannot read {path}: {error}. Write it as {{"name": 2.5}}.') from None
