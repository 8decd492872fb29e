"""Rows that a laboratory writes among the samples, but that describe the assays."""

from collections.abc import Set

import numpy as np
import polars as pl

from fewest.core.arrays import Bools
from fewest.core.errors import counted, listing

_MOST_FIGURES = 20
_FIGURE = (
    r"(?i)^\s*(?:(?:(?:max|plate|median|assay)[ _.]?)?(?:[lu]?lo[dqb]|lql|mdl)"
    r"|(?:(?:lower|upper) )?limit of (?:detection|quanti(?:fic|t)ation)|detection limit"
    r"|lowest quantifiable level|missing[ _.]?(?:data[ _.]?)?freq(?:\.|uency)?|normali[sz]ation"
    r"|assay[ _]warning|(?:(?:intra|inter)[- _]?(?:assay|plate)?[ _]?)%? ?cv ?%?|% ?cv|cv ?%)"
    r"\s*(?:\(.*\)|\[.*\])?:?\s*$"
)


def name_figures(cells: pl.Series) -> pl.Series:
    """Which of these names of rows stand for a limit of detection or a figure of quality.

    >>> name_figures(pl.Series(["S1", "LOD (pg/mL)", "Missing Data freq.", "Lodz"])).to_list()
    [False, True, True, False]
    """
    return cells.str.contains(_FIGURE).fill_null(False)


def without_figures(
    frame: pl.DataFrame, rows: Bools, reading: list[str], levels: Set[str]
) -> tuple[Bools, list[str]]:
    """``rows`` without those at either end, below a blank row or among the samples' names."""
    first = frame.to_series(0)
    if first.dtype != pl.String or frame.width < 3 or not rows.any():
        return rows, reading
    kept = np.flatnonzero(rows)
    edges = np.union1d(kept[:_MOST_FIGURES], kept[-_MOST_FIGURES:])
    names = first.gather(edges)
    figures = edges[(name_figures(names) & ~names.is_in(list(levels))).to_numpy()]
    if not figures.size:
        return rows, reading
    others = rows.copy()
    others[figures] = False
    samples = first.filter(others)
    is_set_off = not rows[max(figures[0] - 1, 0)] and figures[0] > np.flatnonzero(others).max(
        initial=0
    )
    if samples.is_empty() or not (is_set_off or samples.n_unique() > len(samples) / 2):
        return rows, reading
    if not is_set_off and samples.str.contains(r"^\s*-?\d*[.,]\d+\s*$").sum() > len(samples) / 2:
        return rows, reading  # The first column is a measurement, and LOD one of its values.
    said = f"Left out {counted(len(figures), 'quality row')}: {listing(first.gather(figures), 3)}."
    return others, [*reading, said]
