"""Olink's exports of NPX or concentrations: the wide sheet, and the long table in any format."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from fewest.core.errors import InputError, counted, listing
from fewest.tables.limits import check_cells
from fewest.tables.options import ReadOptions
from fewest.tables.readers import assays
from fewest.tables.readers.figures import name_figures
from fewest.tables.readers.files import HEAD, File
from fewest.tables.readers.long import (
    KeyLevels,
    as_metadata,
    assembled,
    described,
    levels_of,
    spread,
)
from fewest.tables.recipe import TrainingFormat
from fewest.tables.table import Table
from fewest.tables.values.spellings import as_text

_WIDE = re.compile(
    rb'(?im)(?:^|[\t,;|])[ "]*Assay[ "]*(?:[\t,;|].*|\r?)\n(?:.*\n){0,4}?'
    rb'((?:.*[\t,;|])?[ "]*(?:Olink|Uniprot) ?ID[ "]*(?:[\t,;|].*|\r?))$'
)
_HEADINGS = ("panel", "assay", "uniprotid", "uniprot", "olinkid", "unit", "geneid")
_TOP_ROWS = 30
_QUANTITIES = {
    "npx": "NPX",
    "quantifiedvalue": "concentrations",
    "quantified": "concentrations",
    "ct": "Ct values",
}
_CONTROL_ASSAY = r"(?i)\b(?:inc|det|ext|amp)[a-z]*[ _](?:ctrl|control)"
_CONTROL_SAMPLE = (
    r"^(?:CONTROL_SAMPLE|(?i:(?:neg(?:ative)?|plate|sample)[ _](?:ctrl|control)|calibrator)|IPC)"
    r"(?:$|[^a-zA-Z])"
)
"""What Olink calls its controls. A plain ``Control 1`` is more likely a healthy subject."""
_NO_VALUE = ("No Data", "No data")


def _plain(name: str | None) -> str:
    """Versions and R differ in how they part words: ``QC_Warning``, ``QC Warning``."""
    return re.sub(r"[\W_]", "", (name or "").lower())


def is_wide_text(data: bytes) -> bool:
    found = _WIDE.search(data[:HEAD]) if b"ssay" in data[:HEAD] else None
    return found is not None and b"assay" not in found[1].lower()  # Not a long table's header.


def is_wide_sheet(text: pl.DataFrame) -> bool:
    return _sample_column(text) is not None


def _sample_column(text: pl.DataFrame) -> int | None:
    """The column that names the rows above the samples. Users put their own before it."""
    for position, column in enumerate(text[:_TOP_ROWS, :_TOP_ROWS] if text.width > 1 else ()):
        names = set(map(_plain, column))
        if "assay" in names and not names.isdisjoint(["olinkid", "uniprotid"]):
            return position
    return None


def read_wide_text(file: File) -> Table:
    found = _WIDE.search(file.data[:HEAD])
    delimiter = file.options.delimiter or max(
        "\t,;|", key=(found[1].decode() if found else "").count
    )
    text = assays.cells_of(file.data, delimiter, '"')
    if (key := _sample_column(text)) is None:
        raise InputError(f"{file.source} lacks Olink's rows Assay and OlinkID. Set --format csv.")
    n_last = file.data.rpartition(b"\n")[2].count(delimiter.encode())
    if 0 < n_last < text.width - 1 and not name_figures(text.to_series(key)).any():
        raise file.error(file.data.count(b"\n") + 1, "the file ends inside a row. Copy it again.")
    return read_wide(text, file, ReadOptions("olink", delimiter=delimiter))


def read_wide(text: pl.DataFrame, file: File, found: ReadOptions) -> Table:
    """Rows that describe the assays, the samples, and then limits of detection and the like."""
    key = _sample_column(text) or 0
    text = text[:, [key, *range(key), *range(key + 1, text.width)]]
    firsts = [_plain(cell) for cell in text.to_series(0)]
    if firsts.count("assay") > 1:
        raise InputError(
            f"{file.source} holds several exports, one below the other. Export them together, in "
            "Olink's long form."
        )
    top = {name: at for at, name in enumerate(firsts[:_TOP_ROWS]) if name in _HEADINGS}
    head = {name: [(cell or "").strip() for cell in text.row(at)] for name, at in top.items()}
    proteins, accessions = head["assay"], head.get("olinkid") or head["uniprotid"]
    measured = [
        at
        for at in range(1, text.width)
        if re.search(r"\d" if "olinkid" in head else r"[^-]", accessions[at])
        and not re.search(_CONTROL_ASSAY, f"{proteins[at]} {accessions[at]}")
    ]
    rows, reading = _sample_rows(text.slice(max(top.values()) + 1), measured)
    fields = [
        rows.to_series(at).rename(proteins[at] or next(filter(None, text[:_TOP_ROWS, at]), ""))
        for at in sorted(set(range(1, text.width)) - set(measured))
    ]
    values = rows[:, measured].select(pl.all().replace(_NO_VALUE, None))
    accessions = [accessions[at] for at in measured]
    training = file.training if "olinkid" in head else None
    names = assays.assay_names([proteins[at] for at in measured], accessions, training)
    samples = rows.to_series(0).rename("SampleID")
    for column in fields:
        if _plain(column.name) == "qcwarning":
            reading += _describe_warnings(samples, column)
    table = assays.assay_table(samples, values, names, fields, reading, file, found)
    titles = (name.removesuffix("data") for name in firsts[: min(top.values())])
    quantity = next(filter(None, map(_QUANTITIES.get, titles)), None)
    table = _with_quantity(table, quantity, file.training)
    return assays.with_accessions(table, accessions) if "olinkid" in head else table


def _with_quantity(table: Table, quantity: str | None, training: TrainingFormat | None) -> Table:
    """NPX is a logarithm and a concentration is not, so one cannot stand in for the other."""
    earlier = training.recipe.quantity if training and training.recipe else None
    if quantity and earlier and quantity != earlier:
        raise InputError(
            f"{table.source} holds {quantity}, but training read {earlier}. Export {earlier}."
        )
    return replace(table, recipe=replace(table.recipe, quantity=quantity))


def _sample_rows(rows: pl.DataFrame, measured: list[int]) -> tuple[pl.DataFrame, list[str]]:
    names = rows.to_series(0).str.strip_chars().fill_null("")
    has_cells, has_values = (
        rows.select(pl.any_horizontal(False, pl.nth(positions).is_not_null())).to_series()
        for positions in (range(1, rows.width), measured)
    )
    is_filled, is_figure = has_values | (has_cells & (names != "")), name_figures(names)
    # Below the samples, a block that starts with a known figure holds only figures.
    block = (~is_filled).cum_sum()
    is_sample = is_filled & ~is_figure
    if len(starts := (is_figure & ~is_filled.shift(1).fill_null(True)).arg_true()):
        is_below = (
            is_sample.head(starts[-1]).any() and block[starts[-1]] == block.filter(is_filled)[-1]
        )
        is_figure |= is_filled & (block == block[starts[-1]]) & is_below
    is_control = names.str.contains(_CONTROL_SAMPLE) & is_filled
    reading = [
        *assays.describe_controls(names.filter(is_figure), "quality row"),
        *assays.describe_controls(names.filter(is_control), "control sample"),
    ]
    return rows.filter(is_filled & ~is_figure & ~is_control), reading


def _describe_warnings(samples: pl.Series, verdicts: pl.Series) -> list[str]:
    is_doubted = verdicts.cast(pl.String).str.contains(r"(?i)warn|fail").fill_null(False)
    doubted = _distinct(samples, is_doubted)
    said = f"Kept {counted(len(doubted), 'sample')} that Olink's quality control flags"
    return [f"{said}: {listing(doubted, 3)}."] if len(doubted) else []


def is_long(table: Table) -> bool:
    names = set(map(_plain, table.names)) if table.named and len(table.names) < 200 else set()
    has_assays = "olinkid" in names or {"assay", "npx"} <= names
    return "sampleid" in names and has_assays and not names.isdisjoint(_QUANTITIES)


def widened(table: Table, training: TrainingFormat | None) -> Table:
    """A row for each sample and a column for each assay. Other columns become metadata."""
    places = {_plain(name): at for at, name in reversed(list(enumerate(table.names)))}
    sample, protein = places["sampleid"], places.get("assay", places.get("olinkid", 0))
    assay = places.get("olinkid", protein)
    wanted = training.recipe.quantity if training and training.recipe else None
    offered = [name for name in _QUANTITIES if name in places]
    kind = max(offered, key=lambda name: _QUANTITIES[name] == wanted)
    value = places[kind]
    table, reading = _without_controls(table, places, protein)
    samples, features = (levels_of(table, [(table, at)]) for at in (sample, assay))
    if assay == protein and "panel" in places:
        features = KeyLevels.together([features, KeyLevels.of(table.cells.column(places["panel"]))])
    samples = _with_reruns(table, places, samples, features)
    remedy = "Give each sample its own SampleID, or keep one of the two."
    proteins = as_text(table.cells.column(protein).gather(features.first)).fill_null("")
    values, more = spread(table, (table, value), samples, replace(features, names=proteins), remedy)
    accessions = features.names.to_list()
    names = assays.assay_names(
        proteins.to_list(), accessions, None if assay == protein else training
    )
    wide = assembled(table, values, names, [((table, sample), pl.Series(samples.first))])
    others = [
        (table, at) for at in range(len(table.names)) if at not in (sample, assay, protein, value)
    ]
    fields = dict(described(samples, others))
    if (plate := places.get("plateid")) is not None:  # Each panel may have plates of its own.
        fields.setdefault((table, plate), _rows_of_first_assay(samples, features))
    for name in ("qcwarning", "sampleqc"):
        if name in places:
            reading += _describe_warnings(
                table.cells.column(sample), table.cells.column(places[name])
            )
    made = (
        f"Made Olink's long table wide: {counted(len(samples), 'sample')} and "
        f"{counted(len(features), 'assay')}, with their values in {table.names[value]!r}."
    )
    wide = replace(
        wide,
        metadata=as_metadata(table, list(fields.items())),
        reading=(*table.reading, made, *reading, *more),
    )
    wide = _with_quantity(wide, _QUANTITIES[kind], training)
    return wide if assay == protein else assays.with_accessions(wide, accessions)


def _without_controls(
    table: Table, places: dict[str, int], protein: int
) -> tuple[Table, list[str]]:
    samples, proteins = (table.cells.column(at) for at in (places["sampleid"], protein))
    types = places.get("sampletype")
    is_control = None if types is None else assays.are_controls(table.cells.column(types))
    if is_control is None:
        is_control = assays.matching(samples, _CONTROL_SAMPLE)
    is_spike = assays.matching(proteins, _CONTROL_ASSAY)
    if "assaytype" in places:
        is_spike |= assays.matching(table.cells.column(places["assaytype"]), "(?i)ctrl|control")
    reading = [
        *assays.describe_controls(_distinct(samples, is_control), "control sample"),
        *assays.describe_controls(_distinct(proteins, is_spike), "control assay"),
    ]
    if not len(rows := (~(is_control | is_spike)).arg_true()):
        raise InputError(
            f"{table.source} holds only controls. To read it as it is, use --long none."
        )
    return table.take(rows) if reading else table, reading


def _distinct(cells: pl.Series, rows: pl.Series) -> pl.Series:
    return as_text(cells.filter(rows).unique(maintain_order=True))


def _with_reruns(
    table: Table, places: dict[str, int], samples: KeyLevels, features: KeyLevels
) -> KeyLevels:
    """A sample that was run in several wells has a row for each, as it has in the wide sheet."""
    wells = [places[name] for name in ("plateid", "wellid", "index") if name in places]
    cells = samples.codes.astype(np.int64) * len(features) + features.codes
    check_cells(len(samples), len(features), f"{table.source}, made wide")
    if not wells or np.bincount(cells).max() == 1:
        return samples
    well = KeyLevels.together([KeyLevels.of(table.cells.column(at)) for at in wells])
    frame = pl.DataFrame({"cell": cells, "well": well.codes})
    runs = frame.select(pl.col("well").rank("dense").over("cell")).to_series()
    rerun = KeyLevels.together([samples, KeyLevels.of(runs)])
    return replace(rerun, names=samples.names.gather(samples.codes[rerun.first]))


def _rows_of_first_assay(samples: KeyLevels, features: KeyLevels) -> pl.Series:
    rows, first = samples.first.copy(), np.flatnonzero(features.codes == 0)
    rows[samples.codes[first]] = first
    return pl.Series(rows)
