"""SomaScan's ADAT files.

Below ``^TABLE_BEGIN`` come rows that describe the analytes, the names of the samples' own fields,
and a row for each sample. One empty column parts the fields from the measurements.
"""

import io
import re

import polars as pl

from fewest.core.errors import InputError
from fewest.tables.options import ReadOptions
from fewest.tables.readers import assays
from fewest.tables.readers.files import HEAD, File
from fewest.tables.table import Table
from fewest.tables.values.spellings import fold

_SECTION = re.compile(rb'\^(?:HEADER|COL_DATA|ROW_DATA)"?[\t ,;"\r]*\n\s*"?!')
_TABLE = re.compile(rb'\^TABLE_BEGIN.*\n(?:.*\n){0,5}?(?=(?:"")?([\t,;]).*\w)')
_CONTROL_ANALYTE = re.compile(r"(?i)hybridization|spuriomer|non.?biotin|non.?cleavable")
_FENCE = "```"
_SAMPLE_NAMES = ("sampleid", "extidentifier", "samplename", "barcode")


def is_adat(data: bytes) -> bool:
    return bool(_SECTION.search(data[:HEAD]))


def read_adat(file: File) -> Table:
    if (start := _TABLE.search(file.data)) is None:
        raise InputError(f"{file.source} has no table below ^TABLE_BEGIN. Copy the file again.")
    body, delimiter = file.data[start.end() :], start[1].decode()
    # The format has no quoting, and names hold stray quotes. A spreadsheet quotes those.
    is_quoted = delimiter != "\t" or b'"SeqId"' in body[:HEAD]
    cells = assays.cells_of(body, delimiter, '"' if is_quoted else None)
    n_fields = next(at for at, cell in enumerate((*cells.row(0), "end")) if cell)
    is_filled = cells.select(pl.any_horizontal(False, pl.nth(range(n_fields)).is_not_null()))
    if n_fields >= cells.width - 1 or not len(heads := is_filled.to_series().arg_true()):
        raise InputError(f"{file.source} ends above its samples. Copy the file again.")
    about = {fold(row[n_fields] or ""): row[n_fields + 1 :] for row in cells.head(heads[0]).rows()}
    keys = about.get("seqid", ())
    analytes = [at for at, accession in enumerate(keys) if re.search(r"\d", accession or "")]
    if not analytes:
        raise InputError(f"{file.source} has no row SeqId to name its analytes. Export it again.")
    width = 1 + max(at for row in cells.head(heads[0] + 1).rows() for at, c in enumerate(row) if c)
    _check_lengths(file, start.end(), heads[0], delimiter, width)

    rows = cells[heads[1:]].filter(pl.first().ne_missing(_FENCE))
    headings = [cell or "" for cell in cells.row(heads[0])[:n_fields]]
    places = {fold(heading): at for at, heading in enumerate(headings)}
    key = next((places[name] for name in _SAMPLE_NAMES if _is_filled(rows, places.get(name))), 0)
    reading = []
    if "sampletype" in places:
        types = rows.to_series(places["sampletype"])
        if (controls := assays.are_controls(types)) is not None:
            reading += assays.describe_controls(types.filter(controls), "control sample")
            rows = rows.filter(~controls)

    kinds = about.get("type", [None] * cells.width)
    spikes = {at: str(kinds[at]) for at in analytes if _CONTROL_ANALYTE.search(kinds[at] or "")}
    reading += assays.describe_controls(list(spikes.values()), "control analyte")
    analytes = [at for at in analytes if at not in spikes]
    targets = about.get("target") or about.get("entrezgenesymbol") or [None] * cells.width
    # Before version 4 of the assay, a SeqId ended in its version: 2182-54_1.
    accessions = [about["seqid"][at].strip().partition("_")[0] for at in analytes]
    proteins = [(targets[at] or "").strip('"') for at in analytes]
    names = assays.assay_names(proteins, accessions, file.training)
    table = assays.assay_table(
        rows.to_series(key).rename(headings[key]),
        rows[:, [n_fields + 1 + at for at in analytes]],
        names,
        [rows.to_series(at).rename(name) for at, name in enumerate(headings) if at != key],
        reading,
        file,
        ReadOptions("adat"),
    )
    return assays.with_accessions(table, accessions)


def _is_filled(rows: pl.DataFrame, position: int | None) -> bool:
    return position is not None and rows.to_series(position).count() > 0


def _check_lengths(file: File, start: int, header: int, delimiter: str, width: int) -> None:
    """Every sample has a cell for every analyte. Any other count would shift or lose values."""
    mark, n_above = delimiter.encode(), file.data.count(b"\n", 0, start)
    for index, line in enumerate(io.BytesIO(file.data[start:])):
        filled = line.rstrip(b"\r\n " + mark)
        if index > header and filled and filled != _FENCE.encode():
            is_long = filled.count(mark) >= width and b'"' not in line
            if is_long or line.count(mark) < width - 1:
                raise file.error(
                    n_above + index + 1,
                    f"there are {line.count(mark) + 1:,} cells, but the table has {width:,} "
                    "columns. Copy the file again.",
                )
