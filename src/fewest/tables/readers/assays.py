"""What the files of laboratories share: controls, sample fields, and assays of the same name."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fewest.core.errors import InputError, counted, listing
from fewest.tables.cells import FrameCells
from fewest.tables.options import ReadOptions
from fewest.tables.readers.files import File
from fewest.tables.readers.grid import file_marks, first_rows, with_numbers
from fewest.tables.recipe import TrainingFormat
from fewest.tables.table import Table, unique_names
from fewest.tables.values.spellings import fold, tidy

_CONTROL_TYPE = r"(?i)control|ctrl|calibrator|buffer|blank|empty|not.used|^\s*qc\s*$"


def cells_of(data: bytes, delimiter: str, quote: str | None) -> pl.DataFrame:
    """Lines of any lengths as one rectangle of text."""
    width = 1 + max(line.count(delimiter.encode()) for line in io.BytesIO(data))
    schema = {f"c{position}": pl.String for position in range(width)}
    data = delimiter.encode() * (width - 1) + b"\n" + data  # polars measures the first line.
    cells = pl.read_csv(
        data, has_header=False, separator=delimiter, quote_char=quote, schema=schema
    )
    cells = cells.slice(1)
    stacked = pl.concat(cells.get_columns()).str.strip_chars().replace("", None).rechunk()
    height = cells.height
    return pl.DataFrame(
        {name: stacked.slice(at * height, height) for at, name in enumerate(schema)}
    )


def matching(cells: pl.Series, pattern: str) -> pl.Series:
    """Which cells hold the pattern, at the cost of the different ones only."""
    distinct = cells.unique()
    found = distinct.filter(distinct.cast(pl.String).str.contains(pattern))
    return cells.is_in(found.implode()).fill_null(False)


def are_controls(types: pl.Series) -> pl.Series | None:
    """By the vendor's sample type. In a column with no "Sample", a control may be a patient."""
    is_vendors = matching(types.unique(), r"(?i)^\s*sample\s*$").any()
    return matching(types, _CONTROL_TYPE) if is_vendors else None


def describe_controls(names: Sequence[str] | pl.Series, what: str) -> list[str]:
    shown = listing(dict.fromkeys(names), 3)
    return [f"Left out {counted(len(names), what)}: {shown}."] if len(names) else []


def assay_names(
    targets: Sequence[str], accessions: Sequence[str], training: TrainingFormat | None
) -> list[str]:
    """Each assay by its protein, and by its accession too where two measure the same protein.

    In a later file an assay has the name that it had in training, and no other takes that name.

    >>> assay_names(["IL6", "TNF", "IL6"], ["OID1", "OID2", "OID3"], None)
    ['IL6_OID1', 'TNF', 'IL6_OID3']
    """
    known = training.recipe.accessions if training and training.recipe else {}
    counts = Counter(map(fold, targets)) + Counter(map(fold, known.values()))
    names = []
    for target, accession in zip(map(tidy, targets), accessions, strict=True):
        is_plain = target and (counts[fold(target)] == 1 or not accession)
        own = target if is_plain else f"{target}_{accession.removeprefix(f'{target}_')}".lstrip("_")
        names.append(known.get(accession, own))
    return names


def with_accessions(table: Table, accessions: Sequence[str]) -> Table:
    """A table of one identifier and then assays, with what the vendor calls each of them."""
    names = dict(zip(accessions, table.names[1:], strict=True))
    is_distinct = len(names) == len(accessions)
    return replace(table, recipe=replace(table.recipe, accessions=names if is_distinct else {}))


def assay_table(
    samples: pl.Series,
    values: pl.DataFrame,
    names: Sequence[str],
    fields: Sequence[pl.Series],
    reading: list[str],
    file: File,
    found: ReadOptions,
) -> Table:
    """The samples' names and their ``values``, all as text, with ``fields`` as metadata."""
    if values.is_empty():
        lacking = "samples" if names else "assays"
        raise InputError(f"{file.source} has no {lacking}, controls aside. Export it again.")
    text = pl.DataFrame([samples.rename("sample"), *values])
    marks = file_marks(list(zip(*first_rows(values), strict=True)), file, found.delimiter)
    frame = with_numbers(text, np.arange(text.width) > 0, marks.decimal)
    names, notices = unique_names([samples.name, *names])
    table = Table(
        file.source,
        names,
        FrameCells(frame, text.to_series),
        found=replace(found, header=True, decimal=marks.decimal),
        marks=marks,
        reading=tuple(reading),
        notices=notices,
        identifier=0,
    )
    return with_fields(table, fields)


def with_fields(table: Table, fields: Sequence[pl.Series]) -> Table:
    """The filled ones among these columns as metadata, which is no candidate unasked."""
    filled = [column for column in fields if column.count()]
    names, _ = unique_names(column.name for column in filled)
    frame = pl.DataFrame(dict(zip(names, filled, strict=True)))
    part = Table(table.source, names, FrameCells(frame), found=table.found)
    return replace(table, metadata=(part,) if filled else ())
