"""The ONNX inputs, one for each column, and the reading of those that are text."""

from contextlib import suppress

import numpy as np
from onnx import TensorProto

from fewest.export.graph import ML, Graph, Tensor
from fewest.export.parts import DAYS_BEFORE_1970, column_type, loose_spellings
from fewest.record import Record
from fewest.tables.values.columns import ColumnType

_DAY, _CLOCK = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d:\d\d(\.\d+)?"
_MOST_PATTERNS = 300
"""Each takes a pass over the rows, so more levels than this are matched by table alone."""


def values(record: Record, graph: Graph) -> Tensor:
    """``(rows, columns)`` as in a `Dataset`."""
    codes = [np.inf, -np.inf]
    for each in record.schema.options.missing:
        with suppress(ValueError):
            codes.append(float(each))
    columns = []
    for at, name in enumerate(record.schema.names):
        learned = column_type(record, at)
        if learned.kind == "number":
            column = graph.input(name, TensorProto.DOUBLE)
        else:
            text = graph.input(name, TensorProto.STRING)
            column = _days(text) if learned.kind == "date" else _codes(text, learned)
        columns.append(column.to("Unsqueeze", [1]))
    X = graph.side_by_side(columns)
    is_number = np.array([column_type(record, at).kind == "number" for at in range(len(columns))])
    for code in codes:
        X = X.to("Equal", np.where(is_number, code, np.nan)).to("Where", np.nan, X)
    return X


def _codes(text: Tensor, learned: ColumnType) -> Tensor:
    loose, code = loose_spellings(learned), text.graph.constant(np.nan)
    spellings: dict[int, list[str]] = {}
    for spelling, at in loose.items():
        spellings.setdefault(at, []).append(_pattern(spelling))
    for at, patterns in spellings.items() if len(spellings) <= _MOST_PATTERNS else ():
        matches = text.to("RegexFullMatch", pattern=rf"(?i)\s*(?:{'|'.join(patterns)})\s*")
        code = matches.to("Where", float(at), code)
    known = loose | {level: at for at, level in enumerate(learned.levels)} or {"": -1}
    exact = text.to(
        "LabelEncoder",
        domain=ML,
        keys_strings=list(known),
        values_int64s=list(known.values()),
        default_int64=-1,
    )
    return exact.to("Less", 0).to("Where", code, exact.as_double())


def _pattern(text: str) -> str:
    """For RE2, with any run of spaces for a space."""
    return "".join(r"\s+" if each == " " else rf"\x{{{ord(each):X}}}" for each in text)


def _days(text: Tensor) -> Tensor:
    """From ``YYYY-MM-DD``, with or without a time after a space or a T."""
    day, seconds = text.graph.constant(np.nan), text.graph.constant(0.0)
    for mark, pattern, ending in (
        ("T", _DAY, "T00:00:00"),
        ("T", rf"{_DAY}T{_CLOCK}", ""),
        (" ", rf"{_DAY} {_CLOCK}", ""),
    ):
        fits = text.to("RegexFullMatch", pattern=pattern)
        whole = fits.to("Where", text.to("StringConcat", ending), f"1970-01-01{mark}00:00:00")
        date, clock = _split(whole, mark, 2)
        own = _civil_days(*(each.as_double() for each in _split(date, "-", 3)))
        hours, minutes, rest = (each.as_double() for each in _split(clock, ":", 3))
        day, seconds = fits.to("Where", own, day), seconds + hours * 3600.0 + minutes * 60.0 + rest
    return day + seconds / 86_400.0


def _split(text: Tensor, mark: str, count: int) -> list[Tensor]:
    parts, _ = text.graph.apply("StringSplit", text, outputs=2, delimiter=mark)
    return [parts.columns(at) for at in range(count)]


def _civil_days(year: Tensor, month: Tensor, day: Tensor) -> Tensor:
    early = month.to("Less", 3.0).as_double()
    year, month = year - early, month + early * 12.0 - 3.0
    by_4, by_100, by_400 = ((year / each).to("Floor") for each in (4.0, 100.0, 400.0))
    before = ((month * 153.0 + 2.0) / 5.0).to("Floor")
    return year * 365.0 + by_4 - by_100 + by_400 + before + day - float(DAYS_BEFORE_1970)
