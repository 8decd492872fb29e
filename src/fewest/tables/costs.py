"""The file that gives each column a cost."""

import os
from pathlib import Path

import msgspec

from fewest.core.errors import InputError
from fewest.tables.options import ReadOptions
from fewest.tables.readers.files import open_file
from fewest.tables.reading import read_table
from fewest.tables.values.columns import Column


def read_costs(path: str | os.PathLike[str]) -> dict[str, float]:
    """Costs by column, pattern or bundle.

    The file is a table of names and costs, with or without a header; a table with the names in
    its header and one row of costs; or a JSON object.
    """
    if Path(path).suffix.lower() == ".json":
        return _read_json(os.fspath(path))
    table = read_table(path)
    if table.named and table.n_rows == 1 and Column.at(table, 0, []).learn().kind == "number":
        table = read_table(path, ReadOptions(features_in_rows=True))
    if len(table.names) < 2:
        raise InputError(f"{table.source} has one column. Give a name and a cost on each line.")
    kinds = [Column.at(table, position, []).learn().kind for position in range(len(table.names))]
    names = kinds.index("category") if "category" in kinds else 0
    position = table.position("cost")
    column = Column.at(table, int(names == 0) if position in (None, names) else position or 0, [])
    values = column.read(column.learn("number")).tolist()
    costs: dict[str, float] = {}
    for name, cost in zip(map(str.strip, table.text(table.names[names])), values, strict=True):
        if not 0 <= cost < float("inf"):
            raise InputError(f"In {table.source}, {name!r} needs a cost of zero or more. Give one.")
        if costs.setdefault(name, cost) != cost:
            raise InputError(f"In {table.source}, {name!r} has two costs. Give it one.")
    return costs


def _read_json(path: str) -> dict[str, float]:
    try:
        return msgspec.json.decode(open_file(path, ReadOptions(), None).data, type=dict[str, float])
    except msgspec.DecodeError as error:
        raise InputError(f'Cannot read {path}: {error}. Write it as {{"name": 2.5}}.') from None
