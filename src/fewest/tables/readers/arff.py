"""Weka's ARFF, dense and sparse. SciPy's reader knows neither sparse rows nor text attributes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from fewest.tables.cells import FrameCells, MatrixCells
from fewest.tables.limits import check_cells
from fewest.tables.options import ReadOptions
from fewest.tables.readers.files import File
from fewest.tables.readers.sparse_text import assemble
from fewest.tables.table import Table, unique_names

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[a-z]+)(.*)")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*")
_CELL = re.compile(rf"\s*((?:\d+\s+)?(?:{_QUOTED})|[^,]*)\s*(,|$)")
_NUMERIC = ("numeric", "real", "integer")
_DATE_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "d": "%d", "EEEE": "%A", "EEE": "%a", "HH": "%H", "H": "%H", "hh": "%I"},
    **{"h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p", "Z": "%z", "XXX": "%z"},
}

Line = tuple[int, str]


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    levels: tuple[str, ...] = ()
    date_format: str | None = None
    """In the notation of strftime."""


def is_arff(head: str) -> bool:
    return bool(re.search(r"(?im)^\s*@(relation|attribute)\s", head))


def read_arff(file: File) -> Table:
    """The target is the attribute called ``class``, or else the last one."""
    attributes, lines = _read_header(file)
    is_sparse = any(text.startswith("{") for _, text in lines)
    cells = (_read_sparse if is_sparse else _read_dense)(lines, attributes, file)
    names, notices = unique_names(attribute.name for attribute in attributes)
    lowered = [name.lower() for name in names]
    return Table(
        file.source,
        names,
        cells,
        found=ReadOptions("arff"),
        categories=frozenset(i for i, item in enumerate(attributes) if item.kind == "nominal"),
        default_target=lowered.index("class") if "class" in lowered else len(names) - 1,
        notices=notices,
    )


def _read_header(file: File) -> tuple[list[_Attribute], list[Line]]:
    numbered = enumerate(map(_without_comment, file.data.decode().split("\n")), start=1)
    lines = [(number, text) for number, text in numbered if text]
    attributes: list[_Attribute] = []
    for index, (number, text) in enumerate(lines):
        if text.lower() == "@data" and attributes:
            return attributes, lines[index + 1 :]
        if not text.lower().startswith("@relation"):
            attributes.append(_read_attribute(number, text, file))
    raise file.error(lines[-1][0] if lines else 1, "the file ends without @data. Add the rows.")


def _without_comment(line: str) -> str:
    match = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (match[0] if match else line).strip()


def _read_attribute(number: int, text: str, file: File) -> _Attribute:
    match = _ATTRIBUTE.match(text)
    if match is None:
        raise file.error(number, f"{text[:40]!r} is not '@attribute NAME TYPE'. Correct it.")
    name, kind = _unquote(match[1]), match[2]
    if kind.startswith("{"):
        return _Attribute(name, "nominal", tuple(map(_unquote, _split(kind[1:-1]))))
    if kind.lower() not in (*_NUMERIC, "string", "date"):
        raise file.error(
            number, f"the type {kind!r} cannot be read. Use numeric, string, date or {{levels}}."
        )
    if kind.lower() == "date" and (declared := _unquote(match[3])):
        return _Attribute(name, "string", date_format=_strftime(declared))
    return _Attribute(name, "numeric" if kind.lower() in _NUMERIC else "string")


def _strftime(pattern: str) -> str | None:
    """A date's format in Java's notation, translated. None if a field has no counterpart.

    >>> _strftime("yyyy-MM-dd'T'HH:mm")
    '%Y-%m-%dT%H:%M'
    """
    parts = [match[0] for match in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", pattern)]
    if any(part.isalpha() and part not in _DATE_FIELDS for part in parts):
        return None
    return "".join(_DATE_FIELDS.get(part, part.strip("'")) for part in parts)


def _iso_date(text: str, attribute: _Attribute, line: int, file: File) -> str:
    try:
        return datetime.strptime(text, attribute.date_format or "").isoformat()
    except ValueError:
        raise file.error(
            line, f"{text[:40]!r} is not a date in the format of {attribute.name!r}. Correct it."
        ) from None


def _split(text: str) -> list[str]:
    if "'" not in text and '"' not in text:
        return text.split("," if "," in text else "\t")
    cells = []
    for match in _CELL.finditer(text):
        cells.append(match[1])
        if not match[2]:
            break
    return cells


def _unquote(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda m: " " if m[1] in "nrt" else m[1], cell[1:-1])
    return cell


def _read_dense(lines: list[Line], attributes: Sequence[_Attribute], file: File) -> FrameCells:
    check_cells(len(lines), len(attributes), file.source)
    rows = [_dense_row(number, text, len(attributes), file) for number, text in lines]
    numbers = [number for number, _ in lines]
    columns = zip(*rows, strict=True) if rows else [()] * len(attributes)
    series = {
        f"c{position}": _read_column(cells, attribute, numbers, file)
        for position, (attribute, cells) in enumerate(zip(attributes, columns, strict=True))
    }
    return FrameCells(pl.DataFrame(series))


def _dense_row(number: int, text: str, width: int, file: File) -> list[str]:
    cells = _split(text)
    if len(cells) == width + 1 and not cells[-1].strip():
        cells.pop()
    if len(cells) != width:
        is_weighted = re.search(r",\s*\{[^,]*\}$", text)
        remedy = "Make the weight an attribute." if is_weighted else "Write ? for a missing one."
        raise file.error(number, f"there are {len(cells):,} values, not {width:,}. {remedy}")
    return cells


def _read_column(
    cells: Sequence[str], attribute: _Attribute, lines: Sequence[int], file: File
) -> pl.Series:
    if attribute.kind == "numeric":
        return pl.Series(_numbers(cells, lines, file), nan_to_null=True)
    values = {cell: _text(cell, attribute) for cell in set(cells)}
    if attribute.date_format:
        for cell, line in dict(zip(cells, lines, strict=True)).items():
            values[cell] = values[cell] and _iso_date(values[cell] or "", attribute, line, file)
    if attribute.kind == "nominal":
        allowed = {None, *attribute.levels}
        for cell, line in zip(cells, lines, strict=True):
            if values[cell] not in allowed:
                raise file.error(
                    line, f"{cell.strip()[:40]!r} is not a level of {attribute.name!r}. Declare it."
                )
    return pl.Series([values[cell] for cell in cells], dtype=pl.String)


def _text(cell: str, attribute: _Attribute) -> str | None:
    text = _unquote(cell)
    if cell.strip() in ("?", ""):
        return None
    if text in attribute.levels:
        return text
    return next((level for level in attribute.levels if level.lower() == text.lower()), text)


def _numbers(cells: Sequence[str], lines: Sequence[int], file: File) -> np.ndarray:
    try:
        return np.array(cells, dtype=np.float64)
    except ValueError:
        return np.array(
            [_number(cell, line, file) for cell, line in zip(cells, lines, strict=True)]
        )


def _number(cell: str, line: int, file: File) -> float:
    try:
        return np.nan if cell.strip() in ("?", "") else float(_unquote(cell))
    except ValueError:
        raise file.error(
            line, f"{cell.strip()[:40]!r} is not a number. Write ? for a missing value."
        ) from None


def _read_sparse(lines: list[Line], attributes: Sequence[_Attribute], file: File) -> MatrixCells:
    """A value that a row leaves out is zero, or the first level of a nominal attribute."""
    codes = {
        position: {level: code for code, level in enumerate(dict.fromkeys(item.levels or [""]))}
        for position, item in enumerate(attributes)
        if item.kind != "numeric"
    }
    rows, columns, cells, numbers = [], [], [], []
    for row, (number, text) in enumerate(lines):
        for column, cell in _sparse_row(number, text, len(attributes), file):
            if column in codes:
                cell = _code(cell, attributes[column], codes[column], number, file)
            rows.append(row)
            columns.append(column)
            cells.append(cell)
            numbers.append(number)
    values, shape = _numbers(cells, numbers, file), (len(lines), len(attributes))
    matrix = assemble(np.array(rows), np.array(columns), values, shape, np.array(numbers), file)
    return MatrixCells(matrix, {position: list(levels) for position, levels in codes.items()})


def _code(cell: str, attribute: _Attribute, codes: dict[str, int], line: int, file: File) -> str:
    text = _read_column([cell], attribute, [line], file)[0]
    return "?" if text is None else str(codes.setdefault(text, len(codes)))


def _sparse_row(number: int, text: str, width: int, file: File) -> list[tuple[int, str]]:
    if not text.startswith("{"):
        return list(enumerate(_dense_row(number, text, width, file)))
    if not text.endswith("}") or re.search(r"\}\s*,\s*\{[^,]*\}$", text):
        raise file.error(number, "a sparse row must end at its closing brace. Correct it.")
    entries = [entry.split(None, 1) for entry in _split(text[1:-1]) if entry.strip()]
    for entry in entries:
        if len(entry) != 2 or not entry[0].isdecimal() or int(entry[0][:19]) >= width:
            raise file.error(
                number,
                f"{' '.join(entry)[:40]!r} is not an index below {width:,} and a value. Fix it.",
            )
    return [(int(index), cell) for index, cell in entries]
