"""One sparse row a line: LIBSVM, and the challenge formats with their .param files."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl
from scipy import sparse

from fewest.core.arrays import Floats, Ints, Matrix
from fewest.tables.limits import MAX_COLUMNS, check_width
from fewest.tables.options import SPARSE_FORMATS, ReadOptions
from fewest.tables.readers.dialect import head_of
from fewest.tables.readers.files import File
from fewest.tables.readers.memory import read_memory
from fewest.tables.table import Table

_PAIR = re.compile(r"(?:\d+|qid):[^:\s,;]+$")
_PARAM_FORMATS = {"non-sparse": "csv", "sparse-binary": "indices", "sparse": "pairs"}


@dataclass(frozen=True)
class Param:
    """What a challenge's .param file declares."""

    format: str | None = None
    width: int | None = None


def read_param(file: File) -> Param:
    """NAME.param, if it lies beside NAME_train.data or NAME.data."""
    if file.path is None or ".data" not in file.path.suffixes:
        return Param()
    stem = file.path.name.rpartition(".data")[0]
    paths = (file.path.with_name(f"{name}.param") for name in (stem, stem.rpartition("_")[0]))
    text = next((path.read_text(errors="replace") for path in paths if path.is_file()), "")
    kind = re.search(rf"(?i)data type:\s*({'|'.join(_PARAM_FORMATS)})", text)
    width = re.search(r"(?i)number of features:\s*(\d{1,18})", text)
    return Param(
        _PARAM_FORMATS[kind[1].lower()] if kind else None, int(width[1]) if width else None
    )


def recognise_sparse(file: File) -> str | None:
    """The sparse format that the first lines are in, if any."""
    stripped = (line.partition("#")[0].split() for line in head_of(file.data).splitlines())
    lines = [tokens for tokens in stripped if tokens]
    later = [token for tokens in lines for token in tokens[1:20]]
    earlier = file.training.options.format if file.training else None
    if lines and sum(bool(_PAIR.match(token)) for token in later) > 0.8 * len(later):
        if all(_PAIR.match(tokens[0]) for tokens in lines):
            return "pairs"
        if re.fullmatch(r"[-+\w.,]+", lines[0][0]) and not re.match(r"\d+-\d", lines[0][0]):
            return "libsvm" if _PAIR.match(lines[0][-1]) or _is_number(lines[0][0]) else None
    if lines and not later and all(_PAIR.match(tokens[0]) for tokens in lines):
        return "pairs"
    is_ragged = len({len(tokens) for tokens in lines}) > 1
    return "indices" if (is_ragged or earlier == "indices") and all(map(_ascends, lines)) else None


def _is_number(token: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.]+", token))


def _ascends(tokens: list[str]) -> bool:
    if not all(token.isdecimal() and len(token) < 19 for token in tokens):
        return False
    return all(int(low) < int(high) for low, high in pairwise(tokens))


def read_sparse_text(file: File, format: str) -> Table:
    """An empty line is a row of zeros, except in LIBSVM, where every row has a label."""
    lines = _split_lines(file, keep_blank=format != "libsvm")
    labels = None
    if format == "libsvm":
        labels = _labels(lines, file)
        lines = lines.with_columns(pl.col("token").list.slice(1))
    metadata = _queries(lines, file)
    entries = lines.with_row_index("row").explode("token").drop_nulls("token")
    entries = entries.filter(~pl.col("token").str.starts_with("qid:"))
    indices, values = _parse_entries(entries, file, has_values=format != "indices")
    first_index = _first_index(indices, entries, file)
    width = _width(indices - first_index, entries, file)
    rows, line_numbers = entries["row"].to_numpy(), entries["line"].to_numpy()
    shape = (lines.height, width)
    matrix = assemble(rows, indices - first_index, values, shape, line_numbers, file)
    return replace(
        read_memory(matrix, file.source),
        found=ReadOptions(format),
        labels=labels,
        metadata=metadata,
        first_index=first_index,
        reading=(f"Index {first_index} of the file is column x0.",),
    )


def _queries(lines: pl.DataFrame, file: File) -> tuple[Table, ...]:
    """Each row's ``qid:``, as a column by which the audit groups the rows."""
    queries = lines["token"].list.first().str.extract(r"^qid:(.+)")
    return (read_memory({"qid": queries}, file.source),) if queries.count() else ()


def _split_lines(file: File, *, keep_blank: bool) -> pl.DataFrame:
    text = pl.Series(_without_spare_lines(file).split("\n"))
    tokens = text.str.replace("#.*", "").str.extract_all(r"\S+")
    lines = pl.DataFrame({"token": tokens}).with_row_index("line", offset=1)
    is_blank = ~text.str.contains("#") if keep_blank else False
    return lines.filter((tokens.list.len() > 0) | is_blank)


def _without_spare_lines(file: File) -> str:
    """Blank lines at the end are rows only if the file has others, or its format was given."""
    text = file.data.decode().removesuffix("\n")
    has_empty_rows = re.search(r"(?m)^[ \t\r]*\n", text.rstrip())
    return text if has_empty_rows or file.options.format else text.rstrip()


def _labels(lines: pl.DataFrame, file: File) -> pl.Series:
    labels = lines["token"].list.first()
    if (bad := labels.str.contains("[:,]").arg_true()).len():
        raise file.error(
            lines["line"][bad[0]], f"{labels[bad[0]]!r} is not a label. Start each line with one."
        )
    numbers = labels.cast(pl.Float64, strict=False)
    return labels if numbers.has_nulls() else numbers


def _parse_entries(entries: pl.DataFrame, file: File, *, has_values: bool) -> tuple[Ints, Floats]:
    tokens = entries["token"]
    if has_values:
        index_text, value_text = tokens.str.splitn(":", 2).struct.unnest()
        values = value_text.replace("?", "nan").cast(pl.Float64, strict=False)
    else:
        index_text, values = tokens, pl.Series(np.ones(len(tokens)))
    indices = index_text.cast(pl.Int64, strict=False)
    if (bad := (indices.is_null() | (indices < 0) | values.is_null()).arg_true()).len():
        expected = "index:value" if has_values else "a column index"
        raise file.error(
            entries["line"][bad[0]],
            f"{tokens[bad[0]][:40]!r} is not {expected}. Correct it, or set --format.",
        )
    return indices.to_numpy(), values.to_numpy()


def _first_index(indices: Ints, entries: pl.DataFrame, file: File) -> int:
    zeros = np.flatnonzero(indices == 0)
    if file.training is None or file.training.options.format not in SPARSE_FORMATS:
        return 0 if zeros.size else 1
    if zeros.size and file.training.first_index == 1:
        raise file.error(
            entries["line"][int(zeros[0])],
            "there is an index 0, but the training file counted from 1. Number both alike.",
        )
    return file.training.first_index


def _width(columns: Ints, entries: pl.DataFrame, file: File) -> int:
    declared = read_param(file).width
    if columns.size == 0:
        return declared or 1
    furthest = int(columns.argmax())
    width, line = int(columns[furthest]) + 1, entries["line"][furthest]
    if width > MAX_COLUMNS:
        check_width(width, f"{file.source}, line {line:,},")
    if declared is not None and width > declared:
        raise file.error(
            line, f"column {width:,} is beyond the {declared:,} of the .param file. Correct either."
        )
    return declared or width


def assemble(
    rows: Ints, columns: Ints, values: Floats, shape: tuple[int, int], lines: Ints, file: File
) -> Matrix:
    """A CSR matrix from entries and the lines that they came from. No cell may be given twice."""
    check_width(shape[1], file.source)
    coordinates = (rows.astype(np.int32), columns.astype(np.int32))
    matrix = sparse.csr_array((values, coordinates), shape=shape)
    if matrix.nnz < len(values):
        cells = pl.Series(rows.astype(np.int64) * shape[1] + columns)
        repeat = (~cells.is_first_distinct()).arg_true()[0]
        raise file.error(int(lines[repeat]), "an index occurs twice. Give each column one value.")
    matrix.eliminate_zeros()
    return matrix
