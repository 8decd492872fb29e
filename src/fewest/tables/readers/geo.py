"""The Gene Expression Omnibus: series matrices, and SOFT files of a data set or of a series."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from fewest.core.errors import InputError
from fewest.tables.cells import FrameCells
from fewest.tables.options import ReadOptions
from fewest.tables.readers.files import HEAD, File
from fewest.tables.readers.grid import grid_from_text, table_from_grid
from fewest.tables.table import Table

Samples = dict[str, dict[str, str]]
"""By accession, what is said of each sample."""

_START = re.compile(rb'\s*"?(?:!Series_|!Sample_|\^(?:DATABASE|DATASET|SERIES|SAMPLE|PLATFORM) *=)')
_DESCRIPTIONS = {"title": "title", "source_name_ch1": "source_name", "description": "description"}
"""Free text, which often spells the outcome out. It is metadata, and so no candidate."""


def is_geo(data: bytes) -> bool:
    return bool(_START.match(data[:HEAD]))


def read_geo(file: File) -> Table:
    """A row for each sample: its accession, its characteristics, and then its measurements."""
    text = file.data.decode().replace("\r\n", "\n")
    is_soft = text.lstrip().startswith("^")
    samples, values = _read_soft(text, file) if is_soft else _read_series_matrix(text, file)
    if not samples:
        raise InputError(
            f"{file.source} is from GEO, but has no samples. Give a series or data set."
        )
    traits = dict.fromkeys(
        key for each in samples.values() for key in each if key not in _DESCRIPTIONS
    )
    cells = pl.DataFrame(
        {"ID_REF": ["sample", *traits]}
        | {name: [name, *map(each.get, traits)] for name, each in samples.items()},
        schema=dict.fromkeys(["ID_REF", *samples], pl.String),
    )
    if values is not None:
        cells = pl.concat([cells, values], how="diagonal").select(cells.columns)
    options = replace(file.options, header=True, decimal=".", features_in_rows=True)
    everyone = tuple(map(str, range(1, cells.width)))
    file = replace(file, options=replace(options, samples=options.samples or everyone))
    table = table_from_grid(grid_from_text(cells, file, ReadOptions("geo")), file)
    return replace(table, metadata=_descriptions(table, samples))


def _descriptions(table: Table, samples: Samples) -> tuple[Table, ...]:
    columns = {
        name: [samples[sample].get(key) for sample in table.text(0)]
        for key, name in _DESCRIPTIONS.items()
    }
    frame = pl.DataFrame({name: cells for name, cells in columns.items() if any(cells)})
    part = Table(table.source, frame.columns, FrameCells(frame), found=table.found)
    return (part,) if frame.width else ()


def _note(sample: dict[str, str], attribute: str, value: str) -> None:
    """Keep a description, or a characteristic such as ``age: 61`` under its own name."""
    if attribute in _DESCRIPTIONS:
        sample.setdefault(attribute, value)
    elif attribute.startswith("characteristics_ch") and value.strip():
        name, colon, rest = (part.strip() for part in value.partition(":"))
        name, value = (name, rest) if colon else ("characteristics", name)
        name += "" if attribute.endswith("ch1") else attribute.removeprefix("characteristics")
        _add(sample, f"{name}_ch1" if name in _DESCRIPTIONS else name, value)


def _add(sample: dict[str, str], name: str, value: str) -> None:
    sample[name] = f"{sample[name]}; {value}" if name in sample else value


def _read_series_matrix(text: str, file: File) -> tuple[Samples, pl.DataFrame | None]:
    head, values = (
        text.partition("!series_matrix_table_begin")[0],
        _table(text, "series_matrix", file),
    )
    lines = (line for line in head.split("\n") if line.lstrip('"').startswith("!Sample_"))
    rows = [(row[0].removeprefix("!Sample_"), row[1:]) for row in csv.reader(lines, delimiter="\t")]
    names = dict(rows).get("geo_accession") or (values.columns[1:] if values is not None else [])
    samples: Samples = {name: {} for name in names if name}
    for attribute, cells in rows:
        for sample, cell in zip(samples.values(), cells, strict=False):
            _note(sample, attribute, cell)
    return samples, values


def _read_soft(text: str, file: File) -> tuple[Samples, pl.DataFrame | None]:
    samples: Samples = defaultdict(dict)
    tables = []
    for entity in re.split(r"(?m)^\^", text)[1:]:
        kind, _, name = (part.strip() for part in entity.partition("\n")[0].partition("="))
        attributes = re.findall(
            r"(?m)^![A-Za-z]+_(\S+) *= *(.*)", entity.partition("_table_begin")[0]
        )
        if kind == "SAMPLE":
            for attribute, value in [("", ""), *attributes]:
                _note(samples[name], attribute, value)
            if (own := _table(entity, "sample", file)) is not None and "VALUE" in own.columns:
                tables.append(own.select("ID_REF", pl.col("VALUE").alias(name)))
        elif kind == "SUBSET":
            subset = defaultdict(str, attributes)
            for member in filter(None, subset["sample_id"].split(",")):
                _add(samples[member.strip()], subset["type"], subset["description"])
    if (whole := _table(text, "dataset", file)) is None:
        return samples, _side_by_side(tables, file)
    return {name: samples[name] for name in whole.columns if re.fullmatch(r"GSM\d+", name)}, whole


def _side_by_side(tables: Iterable[pl.DataFrame], file: File) -> pl.DataFrame | None:
    whole = None
    for table in tables:
        if table["ID_REF"].is_duplicated().any():
            raise InputError(
                f"In {file.source}, {table.columns[1]} has an ID_REF twice. Remove one."
            )
        whole = (
            table
            if whole is None
            else whole.join(table, "ID_REF", "full", coalesce=True, maintain_order="left_right")
        )
    return whole


def _table(text: str, kind: str, file: File) -> pl.DataFrame | None:
    """The lines between ``!KIND_table_begin`` and ``!KIND_table_end``, as text."""
    begin = text.find(f"!{kind}_table_begin")
    if begin < 0:
        return None
    if (end := text.find(f"!{kind}_table_end", begin)) < 0:
        raise InputError(f"{file.source} ends inside its table. Download it again.")
    lines = text[begin:end].partition("\n")[2].rstrip('"')
    if not lines.strip():
        return None
    quote = '"' if kind == "series_matrix" else None
    table = pl.read_csv(lines.encode(), separator="\t", infer_schema=False, quote_char=quote)
    return table.rename({table.columns[0]: "ID_REF"})
