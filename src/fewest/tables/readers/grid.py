"""From a rectangle of cells to a table: the steps that text files and sheets share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from fewest.core.arrays import Bools, default_names
from fewest.core.errors import InputError, Notice, counted
from fewest.tables.cells import FrameCells
from fewest.tables.options import ReadOptions
from fewest.tables.readers.figures import without_figures
from fewest.tables.readers.files import File
from fewest.tables.readers.footers import find_footer, report_footer
from fewest.tables.readers.headers import remembered
from fewest.tables.readers.layout import Layout, find_layout, shapes_of, skips_as_training
from fewest.tables.readers.rows import Row, n_filled
from fewest.tables.readers.transposing import is_about_features, split_columns
from fewest.tables.recipe import Recipe
from fewest.tables.table import Table, unique_names
from fewest.tables.values.marks import DecimalMarks, convention, count_columns
from fewest.tables.values.numbers import plain_numbers
from fewest.tables.values.spellings import tidy

SAMPLE_ROWS = 100
_SAMPLE_CELLS = 100_000


@dataclass(frozen=True)
class Grid:
    """The rows below the header. ``text`` fetches a column of ``frame`` as it was spelled."""

    frame: pl.DataFrame
    header: Row | None
    text: Callable[[int], pl.Series]
    found: ReadOptions
    reading: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    skipped_headings: tuple[str, ...] = ()
    identifier: int | None = None
    annotations: tuple[str, ...] = ()
    marks: DecimalMarks = field(default_factory=DecimalMarks)
    recipe: Recipe = field(default_factory=Recipe)

    def laid_out(self, layout: Layout, rows: Sequence[Row], file: File, n_above: int) -> "Grid":
        """With all that is to be said and remembered of the rows above the data."""
        below = layout.below_header(rows)
        return replace(
            self,
            reading=[*describe_start(n_above), *layout.describe(rows), *self.reading],
            notices=[*layout.report(rows, file.source, file.training), *self.notices],
            skipped_headings=tuple(row[0] for row in below),
            recipe=replace(self.recipe, below_header=remembered(below)),
        )


def first_rows(text: pl.DataFrame) -> list[Row]:
    n_rows = min(SAMPLE_ROWS, max(10, _SAMPLE_CELLS // max(text.width, 1)))
    return [[cell or "" for cell in row] for row in text.head(n_rows).rows()]


def grid_from_text(text: pl.DataFrame, file: File, found: ReadOptions) -> Grid:
    """Find the header and the numbers among cells that are all text."""
    rows = first_rows(text)
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{file.source} is empty. Give a table with rows.")
    if file.options.features_in_rows:
        return _transposed_grid(text.filter(~_empty_rows(text)), file, found)
    return _typed_grid(text, rows, find_layout(rows, file.options, file.training), file, found)


def _typed_grid(
    text: pl.DataFrame, rows: list[Row], layout: Layout, file: File, found: ReadOptions
) -> Grid:
    body, sample = text.slice(layout.body), rows[layout.body :] or [[""] * text.width]
    columns = list(zip(*sample, strict=True))
    marks = file_marks(columns, file, found.delimiter)
    frame = with_numbers(body, marks.seem_plain(columns), marks.decimal)
    grid = Grid(frame, layout.names(rows), body.to_series, found, marks=marks)
    return grid.laid_out(layout, rows, file, layout.start)


def _transposed_grid(text: pl.DataFrame, file: File, found: ReadOptions) -> Grid:
    """The samples' names become the first column, and the features' names the header."""
    layout = find_layout(first_rows(text), file.options, None)
    text = text.slice(layout.start)
    text = text.select(column for column in text if not _is_blank(column).all())
    footer = find_footer(text, range(text.height)[-10:], np.zeros(text.height, dtype=bool), None)
    text = text.head(text.height - len(footer))
    top = first_rows(text.head(1))[0]
    is_headed = layout.header or (file.options.header is None and is_about_features(top[0]))
    header, body = (top, text.slice(1)) if is_headed and text.height > 1 else (None, text)
    split = split_columns(header, body, file.options, file.training, file.source)
    is_named = split.names is not None
    text = text[:, [*([] if split.names is None else [split.names]), *split.samples]].transpose()
    grid = _typed_grid(text, first_rows(text), Layout(0, is_named, int(is_named)), file, found)
    n_names = len({top[position] for position in split.samples})
    return replace(
        grid,
        reading=[*describe_start(layout.start), *split.reading],
        notices=[*split.notices, *report_footer(len(footer), file.source)],
        identifier=0 if header and n_names > 0.75 * len(split.samples) else None,
        annotations=split.annotations,
    )


def file_marks(
    columns: Sequence[Sequence[str | None]], file: File, delimiter: str | None
) -> DecimalMarks:
    """What the options, the first cells of the columns and training say of the decimal mark."""
    if file.options.decimal:
        return DecimalMarks(file.options.decimal, delimiter=delimiter, is_settled=True)
    counts, before = count_columns(columns), file.training.options if file.training else None
    shown = frozenset(mark for mark, count in counts.items() if count)
    decimal = convention(counts, delimiter)
    if before is None or before.delimiter != delimiter:
        is_resaved = bool(before and before.delimiter and delimiter)
        return DecimalMarks(decimal, shown, delimiter, is_resaved=is_resaved)
    # A list such as 1,2 between commas is no reason to read numbers otherwise than training did.
    earlier = before.decimal or ("." if delimiter == "," else None)
    decimal = decimal or earlier
    return DecimalMarks(decimal, shown, delimiter, is_settled=bool(decimal) and decimal == earlier)


def as_in_training(
    file: File, first_lines: Callable[[int], list[Row]]
) -> tuple[File, list[Notice]]:
    """A later file with training's ``skip_rows``, if it begins as that file did."""
    training, options = file.training, file.options
    if (
        training is None
        or options.skip_rows is not None
        or not (count := training.options.skip_rows)
    ):
        return file, []
    lines = first_lines(count + 3)
    above, first = lines[:count], next(filter(n_filled, lines[count:]), None)
    is_turned = bool(options.features_in_rows)
    if first is None or not skips_as_training(above, first, training, turned=is_turned):
        return file, []
    message = (
        f"Left out the first {counted(count, 'line')} of {file.source}, as in training. If they "
        "are data, use --skip-rows 0."
    )
    may_be_data = not training.options.header and shapes_of(above[-1:]) == shapes_of([first])
    skipping = replace(file, options=replace(options, skip_rows=count))
    return skipping, [Notice("skipped-rows", message)] * may_be_data


def describe_start(n_lines: int) -> list[str]:
    return [f"Skipped {counted(n_lines, 'line')} above the table."] if n_lines else []


def with_numbers(text: pl.DataFrame, candidates: Bools, decimal: str | None) -> pl.DataFrame:
    """``text``, with floats for those candidate columns that hold nothing but bare numbers."""
    columns, positions = text.get_columns(), np.flatnonzero(candidates).tolist()
    if not positions or text.is_empty():
        return text
    stacked = pl.concat([columns[position] for position in positions], rechunk=True)
    values, plain = plain_numbers(stacked, len(positions), decimal)
    for index in np.flatnonzero(plain):
        name = columns[positions[index]].name
        columns[positions[index]] = pl.Series(name, values[index], nan_to_null=True)
    return pl.DataFrame(columns)


def table_from_grid(grid: Grid, file: File) -> Table:
    """Leave out the rows and columns that are not data, and name the rest."""
    rows, reading, footer = _data_rows(grid, file)
    notices = report_footer(len(footer), file.source)
    frame = grid.frame if rows.all() else grid.frame.filter(rows)
    columns = _data_columns(frame, grid.header, file)
    if len(columns) < frame.width:
        reading.append(f"Skipped {counted(frame.width - len(columns), 'empty column')}.")
        frame = frame[:, columns]
    if grid.header is None:
        names = default_names(len(columns))
    else:
        names, repeats = unique_names(tidy(grid.header[position]) for position in columns)
        notices += repeats
    return Table(
        file.source,
        names,
        FrameCells(frame, lambda position: grid.text(columns[position]).filter(rows)),
        named=grid.header is not None,
        found=replace(grid.found, header=grid.header is not None, decimal=grid.marks.decimal),
        marks=grid.marks,
        recipe=replace(grid.recipe, footer=tuple(footer.values())),
        reading=(*grid.reading, *reading),
        notices=(*grid.notices, *notices),
        identifier=grid.identifier,
        skipped_headings=grid.skipped_headings,
        annotations=grid.annotations,
    )


def _is_blank(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column.is_null()
    return (column.str.strip_chars() == "").fill_null(True)


def _empty_rows(frame: pl.DataFrame) -> Bools:
    empty = np.ones(frame.height, dtype=bool)
    for column in frame:
        empty &= _is_blank(column).to_numpy()
        if not empty.any():
            break
    return empty


def _data_rows(grid: Grid, file: File) -> tuple[Bools, list[str], dict[int, str]]:
    frame, empty, reading = grid.frame, _empty_rows(grid.frame), []
    if (repeats := _repeated_headers(grid)).any():
        reading.append(f"Skipped {counted(int(repeats.sum()), 'repeat')} of the header.")
    levels = file.training.levels if file.training else frozenset()
    rows, reading = without_figures(frame, ~empty & ~repeats, reading, levels)
    footer = find_footer(frame, np.flatnonzero(rows)[-10:].tolist(), empty, file.training)
    rows[list(footer)] = False
    cases = _empty_cases(empty, rows, frame.width, file)
    if n_skipped := int((empty & ~cases).sum()):
        reading.insert(0, f"Skipped {counted(n_skipped, 'empty row')}.")
    if cases.any():
        reading.append(f"Kept {counted(int(cases.sum()), 'row')} with every value missing.")
    return rows | cases, reading, footer


def _empty_cases(empty: Bools, data: Bools, width: int, file: File) -> Bools:
    """The empty rows to keep. In prediction they hold their place, so that the rows line up."""
    if width == 1 or (width == 2 and file.training and len(file.training.names) >= 2):
        return empty  # So few cells may well be missing all at once.
    is_trailing = np.logical_and.accumulate(~data[::-1])[::-1]
    return empty & ~is_trailing & (file.training is not None)


def _repeated_headers(grid: Grid) -> Bools:
    repeats = np.full(grid.frame.height, grid.header is not None and grid.frame.width > 1)
    for name, column in zip(grid.header or (), grid.frame, strict=False):
        if name.strip() and repeats.any():
            is_text = column.dtype == pl.String
            repeats &= is_text and (column == name).fill_null(False).to_numpy()
    return repeats


def _data_columns(frame: pl.DataFrame, header: Row | None, file: File) -> list[int]:
    """All but the columns with neither name nor values. Positions must match those of training."""
    positions = range(frame.width)
    if header is None and file.training and frame.width <= file.training.width:
        return list(positions)

    def is_empty(position: int) -> bool:
        column = frame.to_series(position)
        return column.null_count() == len(column) or (
            column.dtype == pl.String and _is_blank(column).all()
        )

    return [p for p in positions if (header and header[p].strip()) or not is_empty(p)]
