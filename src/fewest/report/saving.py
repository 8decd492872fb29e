"""Writes the pictures that suit a result to a file."""

import warnings
from collections.abc import Callable
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from fewest.assessment import Assessment, Comparison
from fewest.assessment.diagnosis import Diagnosis
from fewest.core.errors import FewestWarning, InputError
from fewest.core.files import write_file
from fewest.ranking.table import RankTable
from fewest.report.facts import Run
from fewest.report.pictures.canvas import height_for
from fewest.report.pictures.columns import MOST_ROWS, plot_ranking
from fewest.report.pictures.comparison import plot_comparison, plot_differences
from fewest.report.pictures.diagnosis import (
    plot_complexity_curve,
    plot_decomposition,
    plot_learning_curve,
)
from fewest.report.pictures.plan import Planned, plot_plan, rows_needed
from fewest.report.pictures.search import plot_curve, plot_sizes
from fewest.report.pictures.selectors import plot_assessment, plot_selector
from fewest.report.svg import house_style
from fewest.selectors.transforming import ColumnSelector

_UNDATED: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
_CURVE_HEIGHT = 3.8

Panel = tuple[Callable[[Any, Axes | None], Axes], float]
"""A picture and its height in inches."""


def save_picture(result: object, path: str | PathLike[str]) -> None:
    """Draw a result in a PNG, SVG or PDF file.

    Parameters
    ----------
    result
        What `fewest.select`, `fewest.assess`, `fewest.diagnose`, `fewest.compare`, `fewest.plan` or
        `fewest.ranking.rank_table` returned, or a fitted selector.
    path : path
        Its ending gives the format. A file that is there is replaced.

    Examples
    --------
    >>> import fewest, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_picture(fewest.plan(rows=500, columns=30, max_features=3), f"{folder}/plan.svg")
    """
    kind = picture_format(path)
    with house_style():
        picture = encoded(_draw(result), kind)
    write_file(path, picture)


def plot(result: object, ax: Axes | None = None) -> Axes:
    """The first of the pictures that suit ``result``."""
    return _panels(result)[0][0](result, ax)


def picture_format(path: str | PathLike[str]) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _UNDATED:
        raise InputError(f"Cannot tell the format of {path}. End its name in .png, .svg or .pdf.")
    return kind


def _draw(result: object) -> Figure:
    plots, heights = zip(*_panels(result), strict=True)
    layout = ConstrainedLayoutEngine(h_pad=0.15, w_pad=0.15)
    figure = Figure(figsize=(7.5, sum(heights)), layout=layout)
    axes = figure.subplots(len(plots), height_ratios=heights, squeeze=False)
    for draw, ax in zip(plots, axes.flat, strict=True):
        draw(result, ax)
    return figure


def _panels(result: object) -> list[Panel]:
    match result:
        case Diagnosis():
            parts = {
                plot_learning_curve: result.learning_curve,
                plot_complexity_curve: result.complexity_curve,
                plot_decomposition: result.decomposition,
            }
            return [(draw, _CURVE_HEIGHT) for draw, part in parts.items() if part is not None]
        case Comparison():
            return [
                (plot_comparison, height_for(len(result.estimates))),
                (plot_differences, height_for(len(result.differences))),
            ]
        case RankTable():
            return [(plot_ranking, height_for(min(len(result.columns), MOST_ROWS)))]
        case Planned():
            return [(plot_plan, height_for(len(rows_needed(result))))]
        case Run():
            is_judged = result.record.evidence and any(at.evidence for at in result.record.sizes)
            return [(plot_sizes if is_judged else plot_curve, 1.2 * _CURVE_HEIGHT)]
        case Assessment():
            return [(plot_assessment, height_for(3))]
        case ColumnSelector():
            return [(plot_selector, 1.2 * _CURVE_HEIGHT)]
    raise InputError(
        f"There is no picture of a {type(result).__name__}. "
        "Give a result of select, assess, diagnose, compare, rank or plan, or a selector."
    )


def encoded(figure: Figure, kind: str) -> bytes:
    """Matplotlib warns of each missing glyph. Say it once, and not of SVG: its viewer draws it."""
    buffer = BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(buffer, format=kind, dpi=150, metadata=_UNDATED[kind])
    others = [
        each
        for each in caught
        if not str(each.message).startswith(("Glyph", "Matplotlib currently does not support"))
    ]
    for each in others:
        warnings.warn(each.message, stacklevel=3)
    if len(others) < len(caught) and kind != "svg":
        message = "No installed font has every character of these names. Save as .svg instead."
        warnings.warn(message, FewestWarning, stacklevel=3)
    return buffer.getvalue()
