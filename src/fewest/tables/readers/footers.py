"""The rows of totals or notes below a table."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from fewest.core.arrays import Bools
from fewest.core.errors import Notice, counted
from fewest.tables.recipe import TrainingFormat
from fewest.tables.values.numbers import looks_numeric
from fewest.tables.values.spellings import fold

_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt")
_NOTE = re.compile(r"#\D|```|(?:sources?|notes?|(?:generat|export|print|creat)ed|end of)\b")


def find_footer(
    frame: pl.DataFrame, last: Sequence[int], empty: Bools, training: TrainingFormat | None
) -> dict[int, str]:
    """Those of the ``last`` rows that are no data, each with its first word.

    A later file's row is data however odd it looks, unless training had one like it, it is set off
    as a note, or it adds up.
    """
    footer: dict[int, str] = {}
    for row in reversed(last[1:] if frame.width > 1 else []):
        cells = [str(cell).strip() for cell in frame.row(row) if cell is not None]
        cells = [cell for cell in cells if cell]
        if not cells or (training and cells[0] in training.levels):
            break
        word, is_total = fold(cells[0]).partition(" ")[0], _is_total(frame, row, cells)
        if not (is_total or _is_note(frame, row, cells, empty)):
            break
        if training and training.recipe and word not in training.recipe.footer:
            is_marked = _adds_up(frame, row) if is_total else _NOTE.match(fold(cells[0]))
            if not (is_marked or empty[row - 1]):
                break
        footer[row] = word
    return footer


def report_footer(n_rows: int, source: str) -> list[Notice]:
    message = (
        f"Left out {counted(n_rows, 'row')} of totals or notes at the end of {source}. "
        "If that is data, move it up."
    )
    return [Notice("footer-rows", message)] if n_rows else []


def _is_total(frame: pl.DataFrame, row: int, cells: Sequence[str]) -> bool:
    if fold(cells[0]).rstrip(":") not in _TOTALS or not all(map(looks_numeric, cells[1:])):
        return False
    return not any(
        (column.head(row) == cells[0]).any() for column in frame if column.dtype == pl.String
    )


def _adds_up(frame: pl.DataFrame, row: int) -> bool:
    """Whether a row has no number but the sum of a column, or has the sum of any."""
    columns = [column.cast(pl.Float64, strict=False) for column in frame]
    pairs = [(column[row], column.head(row).sum()) for column in columns if column[row] is not None]
    return not pairs or any(np.isclose(given, float(total), rtol=0.01) for given, total in pairs)


def _is_note(frame: pl.DataFrame, row: int, cells: Sequence[str], empty: Bools) -> bool:
    is_alone = len(cells) == 1 and frame.width > 2 and frame[row, frame.width - 1] is None
    is_prose = cells[0].startswith(("#", "```")) or cells[0].count(" ") > 1 or ": " in cells[0]
    return is_alone and not looks_numeric(cells[0]) and (is_prose or bool(empty[row - 1]))
