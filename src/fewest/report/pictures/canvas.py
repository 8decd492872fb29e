"""The look that all pictures share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from fewest.core.errors import capitalised
from fewest.metrics import METRICS, Metric
from fewest.record.wording import figure, short_title
from fewest.report.names import legible
from fewest.report.pictures.fonts import as_text

HONEST = "#0f5fa8"
"""For what held-out rows showed."""
OPTIMISTIC = "#c26a00"
"""For search and training scores."""
NEUTRAL = "#78828c"

_LONGEST_LABEL = 40


def canvas(ax: Axes | None, *, rows: int | None = None) -> Axes:
    """The given axes, or new ones that are tall enough for ``rows`` labelled rows."""
    if ax is None:
        from matplotlib import pyplot

        size = (6.0, 4.2) if rows is None else (8.5, height_for(rows))
        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["bottom", "left"]].set_color(NEUTRAL)
    ax.tick_params(color=NEUTRAL)
    ax.grid(axis="y" if rows is None else "x", color=NEUTRAL, alpha=0.18)
    ax.set_axisbelow(True)
    return ax


def height_for(rows: int) -> float:
    return 1.6 + 0.3 * rows


def label_rows(ax: Axes, names: Sequence[str], longest: int = _LONGEST_LABEL) -> None:
    """Name the positions 0, 1, ... from the top down."""
    label_ticks(ax.yaxis, names, longest)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def label_ticks(axis: Axis, names: Sequence[str], longest: int, **style: Any) -> None:
    labels = [legible(name, longest) for name in names]
    axis.set_ticks(range(len(labels)), labels, **as_text(labels), **style)


def add_legend(ax: Axes, columns: int = 2) -> None:
    """Above the axes, where it hides no data."""
    ax.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1.02),
        borderaxespad=0,
        borderpad=0,
        columnspacing=1.2,
        frameon=False,
        ncols=columns,
    )


def draw_bars(ax: Axes, values: Sequence[float], kinds: Sequence[tuple[str, str]]) -> None:
    """One bar a row. Each kind is a colour and what the legend says of it."""
    for kind in dict.fromkeys(kinds):
        rows = [row for row, own in enumerate(kinds) if own == kind]
        ax.barh(rows, np.take(values, rows), height=0.62, color=kind[0], label=kind[1])
    add_legend(ax)


def write_values(ax: Axes, values: Sequence[float], spell: Callable[[float], str]) -> None:
    for row, value in enumerate(values):
        ax.text(max(value, 0), row, f" {spell(value)}", va="center", fontsize="small")
    ax.margins(x=0.16)


def draw_spans(ax: Axes, spans: Sequence[Any], kinds: Sequence[tuple[str, str]]) -> None:
    """One ``value`` a row, with its interval from ``low`` to ``high``."""
    for kind in dict.fromkeys(kinds):
        rows = [row for row, own in enumerate(kinds) if own == kind]
        ends = [spans[row].low for row in rows], [spans[row].high for row in rows]
        ax.hlines(rows, *ends, color=kind[0], linewidth=2)
        ax.plot([spans[row].value for row in rows], rows, "o", color=kind[0], label=kind[1])
    add_legend(ax)


def draw_baseline(ax: Axes, value: float, metric: Metric) -> None:
    """A far baseline is named and not drawn, since it would flatten the curve."""
    label, (low, high) = f"No columns: {figure(value, metric)}", ax.get_ylim()
    if max(value - high, low - value) <= 0.6 * (high - low):
        ax.axhline(value, color=NEUTRAL, linestyle="--", linewidth=1, label=label)
    else:
        ax.plot([], [], " ", label=f"{label} (off the scale)")


def plain_numbers(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: number(value))


def number(value: float) -> str:
    """A tick's label.

    >>> number(0.25), number(2500), number(250_000), number(3e6)
    ('0.25', '2,500', '250,000', '3M')
    """
    return f"{value / 1e6:.8g}M" if 1e6 <= abs(value) < 1e9 else f"{value:z,.8g}"


def percentages(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{number(100 * value)}%")


def metric_axis(axis: Axis, metric: Metric | str, template: str = "{title} ({better})") -> None:
    metric = METRICS[metric] if isinstance(metric, str) else metric
    (percentages if metric.unit == "percent" else plain_numbers)(axis)
    better = f"{'higher' if metric.gain else 'lower'} is better"
    axis.set_label_text(capitalised(template.format(title=short_title(metric), better=better)))
