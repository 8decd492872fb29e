"""The ONNX inputs, one for each column, and the reading of those that are text."""

import re
import warnings

import numpy as np
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

from fewest.core.arrays import Array, Floats
from fewest.core.errors import FewestWarning
from fewest.export import spellings
from fewest.export.graph import ML, OPSETS, Graph, Tensor
from fewest.export.onnx_dates import days
from fewest.export.parts import column_type
from fewest.record import Record
from fewest.tables.values import shapes
from fewest.tables.values.types import ColumnType
from fewest.tables.values.units import SECONDS

_MOST_PATTERNS = 300
"""Each takes a pass over the rows, so more levels than this are matched by table alone."""


def values(record: Record, graph: Graph) -> Tensor:
    """``(rows, columns)`` as in a `Dataset`."""
    columns, types = [], [column_type(record, at) for at in range(len(record.schema.names))]
    for name, learned in zip(record.schema.names, types, strict=True):
        if learned.kind == "number":
            _tell_of_conversion(name, learned)
            column = graph.input(name, TensorProto.DOUBLE)
        elif learned.kind == "date":
            _check_dates(name, learned)
            column = _days(graph.input(name, TensorProto.STRING), learned)
        else:
            column = _codes(graph.input(name, TensorProto.STRING), learned)
        columns.append(column.to("Unsqueeze", [1]))
    X = graph.side_by_side(columns)
    codes = [() if learned.kind != "number" else learned.missing for learned in types]
    for at in range(max(map(len, codes))):
        code = [own[at] if at < len(own) else np.nan for own in codes]
        X = X.to("Equal", code).to("Where", np.nan, X)
    extremes = np.array([learned.extremes or (np.nan, np.nan) for learned in types], dtype=float)
    for infinity, ends in zip((-np.inf, np.inf), extremes.T, strict=True):
        X = X.to("Equal", infinity).to("Where", ends, X)
    return X


def _tell_of_conversion(name: str, learned: ColumnType) -> None:
    """The graph takes a double, so what reading did to the text is left to its caller."""
    cells = shapes.examples(learned)
    for cell, value in zip(cells, spellings.read_cells(cells, learned), strict=True):
        is_bare = re.fullmatch(r"\s*[+-]?[\d.]+(?:e[+-]?\d+)?\s*", cell, re.I | re.ASCII)
        if np.isfinite(value) and not (is_bare and cell.count(".") < 2 and float(cell) == value):
            how = f"as a number: text such as {cell!r} in training must be given as {value:.12g}"
            break
    else:
        if learned.unit not in SECONDS:
            return
        how = f"as a number of {learned.unit}s"
    warnings.warn(f"The graph takes {name!r} {how}.", FewestWarning, stacklevel=6)


def _days(text: Tensor, learned: ColumnType) -> Tensor:
    found = days(text, learned)
    if not learned.missing_text:
        return found
    return _is_one_of(text, list(learned.missing_text), learned).to("Where", np.nan, found)


class RegexFullMatch(OpRun):
    """The operator for ONNX's own evaluator, which in version 1.17 needs a further library."""

    op_domain = ""

    def _run(self, cells: Array, pattern: str = "") -> tuple[Array]:
        return (np.array([bool(re.fullmatch(pattern, cell)) for cell in cells]),)


def _check_dates(name: str, learned: ColumnType) -> None:
    def read(cells: list[str]) -> Floats:
        graph = Graph("_")
        found = days(graph.input("cell", TensorProto.STRING), learned)
        output = helper.make_tensor_value_info(found.name, TensorProto.DOUBLE, ["rows"])
        whole = helper.make_graph(graph.nodes, "dates", graph.inputs, [output], graph.constants)
        evaluator = ReferenceEvaluator(whole, opsets=OPSETS, new_ops=[RegexFullMatch])
        return np.asarray(evaluator.run(None, {"cell": np.array(cells, dtype=object)}))[0]

    spellings.check_reading(name, learned, read, "A graph", "Write the column as YYYY-MM-DD")


def _codes(text: Tensor, learned: ColumnType) -> Tensor:
    if learned.kind == "boolean":
        codes = {word: int(value) for word, value in spellings.words(learned).items()}
        codes = {key: code for key, code in codes.items() if key not in learned.missing_text}
        codes |= {"0.0": 0, "1.0": 1}
    else:
        codes = spellings.level_codes(learned)
    loose, keys = spellings.caseless(codes), dict[int, list[str]]()
    for key, at in loose.items():
        keys.setdefault(at, []).append(key)
    code = text.graph.constant(np.nan)
    for at, own in keys.items() if len(keys) <= _MOST_PATTERNS else ():
        code = _is_one_of(text, own, learned).to("Where", float(at), code)
    raw = {shape: codes.get(" ".join(shape.split()), -1) for shape in learned.shapes or ()}
    known = loose | raw | codes or {"": -1}
    exact = text.to(
        "LabelEncoder",
        domain=ML,
        keys_strings=list(known),
        values_int64s=list(known.values()),
        default_int64=-1,
    )
    return exact.to("Less", 0).to("Where", code, exact.as_double())


def _is_one_of(text: Tensor, keys: list[str], learned: ColumnType) -> Tensor:
    """In any letter case, and with any run of spaces for a space."""
    space = f"[ {spellings.spaces(learned)}]"
    patterns = (
        "".join(f"{space}+" if mark == " " else rf"\x{{{ord(mark):X}}}" for mark in key)
        for key in keys
    )
    return text.to("RegexFullMatch", pattern=f"(?i){space}*(?:{'|'.join(patterns)}){space}*")
