"""R's .rds and .RData files: the data frames and matrices among the objects that rdata parses.

rdata's own conversion is not used. It keeps one of two columns with the same name, leaves dates
as numbers, and converts the functions and fitted models of a workspace too.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fewest.core.errors import InputError, listing
from fewest.tables.cells import FrameCells
from fewest.tables.readers.binary import from_arrays
from fewest.tables.readers.files import File
from fewest.tables.readers.libraries import library
from fewest.tables.readers.memory import read_memory
from fewest.tables.readers.packages import labelled_table
from fewest.tables.table import Table, unique_names

_VECTORS = ("LGL", "INT", "REAL", "STR")
_LATIN_1 = 1 << 2
_UTF_8 = 1 << 3
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}


@dataclass(frozen=True)
class _Object:
    """A node of rdata's tree, and the encoding of text that does not name its own."""

    node: Any
    encoding: str

    @property
    def kind(self) -> str:
        return self.node.info.type.name

    @cached_property
    def attributes(self) -> dict[str, "_Object"]:
        return dict(self.pairs(self.node.attributes))

    def pairs(self, node: Any) -> Iterator[tuple[str, "_Object"]]:
        """The entries of a pair list, as attributes and workspaces are."""
        while node is not None and node.info.type.name == "LIST":
            symbol = node.tag.referenced_object or node.tag
            yield self._text(symbol.value) or "", self._child(node.value[0])
            node = node.value[1]

    def members(self) -> list[tuple[str, "_Object"]]:
        """The entries of a list, as the columns of a data frame are."""
        names = self.words("names") or [""] * len(self.node.value)
        return list(zip(names, map(self._child, self.node.value), strict=True))

    def values(self) -> pl.Series:
        values = self.node.value
        if self.kind == "STR":
            return pl.Series([self._text(cell) for cell in values], dtype=pl.String)
        column = pl.Series(np.ma.getdata(values), nan_to_null=True)
        return column.scatter(np.flatnonzero(np.ma.getmaskarray(values)), None)

    def words(self, attribute: str) -> list[str]:
        found = self.attributes.get(attribute)
        return [] if found is None else found.values().cast(pl.String).fill_null("").to_list()

    @property
    def is_frame(self) -> bool:
        return self.kind == "VEC" and "data.frame" in self.words("class")

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(int, self.words("dim"))) or (len(self.node.value),)

    def dimension_names(self, axis: int) -> pl.Series | None:
        if "dimnames" not in self.attributes:
            return None
        names = self.attributes["dimnames"].members()[axis][1]
        return names.values() if names.kind in _VECTORS else None

    def _child(self, node: Any) -> "_Object":
        return _Object(node.referenced_object or node, self.encoding)

    def _text(self, node: Any) -> str | None:
        flags = node.info.gp
        encoding = "utf-8" if flags & _UTF_8 else "latin-1" if flags & _LATIN_1 else self.encoding
        return None if node.value is None else node.value.decode(encoding)


def read_r(file: File) -> Table:
    parser = library("rdata.parser", file, "a file from R")
    with warnings.catch_warnings(action="ignore"):  # It warns of a file without an ending.
        parsed = parser.parse_data(file.data)
    root = _Object(parsed.object, file.options.encoding or parsed.extra.encoding or "utf-8")
    saved = list(root.pairs(root.node)) if root.kind == "LIST" else [("", root)]
    try:
        arrays = {name: array for each in saved for name, array in _arrays(*each, file)}
    except UnicodeDecodeError as error:
        raise InputError(
            f"{file.source} holds text that is not {error.encoding}: {error.object[:40]!r}. "
            "Name its encoding with --encoding."
        ) from None
    if not any(isinstance(array, Table) for array in arrays.values()) and list(arrays) != [""]:
        classes = [
            (item.words("class") or ["list" if item.kind == "VEC" else "other"])[0]
            for _, item in saved
        ]
        raise InputError(
            f"{file.source} holds no data frame or matrix, but objects of class "
            f"{listing(dict.fromkeys(classes)) or 'NULL'}. In R, save what as.data.frame(), "
            "as.matrix(), exprs() or assay() gives."
        )
    return from_arrays(arrays, file)


def _arrays(name: str, item: _Object, file: File) -> Iterator[tuple[str, Table | pl.Series]]:
    """Tables and vectors by name. Those in a plain list have names such as ``study.x``."""
    if item.is_frame:
        yield name, _frame(item, file)
    elif item.kind in _VECTORS and len(item.shape) == 1:
        yield name, _typed(item)
    elif item.kind in _VECTORS and len(item.shape) == 2:
        yield name, _matrix(item, file)
    elif item.kind == "VEC" and not item.words("class"):
        for number, (key, member) in enumerate(item.members(), start=1):
            yield from _arrays(f"{name}.{key or number}".removeprefix("."), member, file)


def _frame(item: _Object, file: File) -> Table:
    columns = [column for member in item.members() for column in _columns(*member, file)]
    names, repeats = unique_names(name for name, _, _ in columns)
    frame = pl.DataFrame(
        [cells.rename(name) for name, (_, cells, _) in zip(names, columns, strict=True)]
    )
    labels = {
        name: dict(zip(found.values(), found.words("names"), strict=True))
        for name, (_, _, owner) in zip(names, columns, strict=True)
        if "haven_labelled" in owner.words("class") and (found := owner.attributes.get("labels"))
    }
    table = labelled_table(frame, labels, file)
    table = replace(table, notices=(*repeats, *table.notices))
    row_names = item.attributes.get("row.names")
    return _with_row_names(table, row_names.values() if row_names else None)


def _columns(name: str, item: _Object, file: File) -> Iterator[tuple[str, pl.Series, _Object]]:
    """A column, or those of a matrix or frame that stands in its place, named as R prints them."""
    if item.is_frame:
        for key, member in item.members():
            yield from _columns(f"{name}.{key}", member, file)
    elif item.kind == "VEC" and not item.words("class"):
        lists = [
            member.values().cast(pl.String).to_list() if member.kind in _VECTORS else []
            for _, member in item.members()
        ]
        yield name, pl.Series(lists, dtype=pl.List(pl.String)).list.join(", "), item
    elif item.kind not in _VECTORS or len(item.shape) > 2:
        raise InputError(
            f"In {file.source}, the column {name!r} holds neither numbers, text nor dates. "
            "Convert it in R, or leave it out."
        )
    elif len(item.shape) == 1 or item.shape[1] == 1:
        yield name, _typed(item), item
    else:
        (n_rows, width), cells, keys = item.shape, _typed(item), item.dimension_names(1)
        for at, part in enumerate(range(1, width + 1) if keys is None else keys):
            yield f"{name}.{part}", cells.slice(at * n_rows, n_rows), item


def _typed(item: _Object) -> pl.Series:
    """A vector as what its class says that its numbers stand for."""
    values, classes = item.values(), item.words("class")
    if "factor" in classes:
        return item.attributes["levels"].values().gather(values - 1).cast(pl.Categorical)
    if "integer64" in classes:  # Whole numbers in the bits of a float, the lowest being NA.
        whole = pl.Series(np.ma.getdata(item.node.value).view(np.int64))
        return whole.set(whole == np.iinfo(np.int64).min, None)
    if "Date" in classes:
        return values.floor().cast(pl.Int32, strict=False).cast(pl.Date)
    if "POSIXct" in classes:
        return _microseconds(values, 1).cast(pl.Datetime("us"))
    if "difftime" in classes:
        return _microseconds(values, _SECONDS[item.words("units")[0]]).cast(pl.Duration("us"))
    return values


def _microseconds(values: pl.Series, seconds: int) -> pl.Series:
    return (values.cast(pl.Float64) * (1e6 * seconds)).round().cast(pl.Int64, strict=False)


def _matrix(item: _Object, file: File) -> Table:
    (n_rows, width), cells, keys = item.shape, item.values(), item.dimension_names(1)
    row_names = item.dimension_names(0)
    if keys is None and row_names is None and cells.dtype.is_numeric():
        return read_memory(cells.to_numpy().reshape(width, n_rows).T, file.source)
    names, notices = unique_names([""] * width if keys is None else keys.fill_null(""))
    frame = pl.DataFrame({name: cells.slice(at * n_rows, n_rows) for at, name in enumerate(names)})
    table = Table(file.source, names, FrameCells(frame), keys is not None, notices=notices)
    return _with_row_names(table, row_names)


def _with_row_names(table: Table, names: pl.Series | None) -> Table:
    """Row names are metadata. Numbers may be left from a larger table, so they prove less."""
    if names is None or names.has_nulls() or len(names) != table.n_rows:
        return table  # R stores the names 1 to n as NA and n.
    are_numbers = names.cast(pl.String).str.contains(r"^[1-9]\d*$").all()
    name = "__index_level_0__" if are_numbers else "row.names"
    cells = FrameCells(names.to_frame(name))
    part = Table(table.source, [name], cells, identifier=None if are_numbers else 0)
    return replace(table, metadata=(part,))
