"""Pictures of the predictions for held-out rows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from fewest.core.arrays import Floats
from fewest.core.errors import InputError
from fewest.record import Record
from fewest.report.facts import Run, held_out, record_of
from fewest.report.pictures.canvas import (
    HONEST,
    NEUTRAL,
    add_legend,
    canvas,
    label_rows,
    label_ticks,
    percentages,
    plain_numbers,
)
from fewest.stats.binomial import wilson

_MOST_WRITTEN = 12
_MOST_NAMED = 40


def plot_confusion(result: Run | Record, ax: Axes | None = None) -> Axes:
    """True against predicted classes. The colour is the share of the true class's rows."""
    record = record_of(result)
    counts, names = _needed(held_out(record).confusion, "classes"), record.class_names
    ax = canvas(ax, rows=int(np.clip(len(names) * 0.8, 8, 30)))
    shares, is_small = class_shares(counts), len(names) <= _MOST_WRITTEN
    colours = LinearSegmentedColormap.from_list("share", ["white", HONEST])
    ax.imshow(shares, cmap=colours, vmin=0, vmax=1, interpolation="nearest")
    if len(names) <= _MOST_NAMED:
        size = "medium" if is_small else "x-small"
        label_rows(ax, names, 20)
        label_ticks(ax.xaxis, names, 20, rotation=90 if len(names) > 3 else 0)
        ax.tick_params(labelsize=size)
    for (row, column), count in np.ndenumerate(counts) if is_small else ():
        colour = "white" if shares[row, column] > 0.6 else "black"
        ax.text(column, row, f"{count:,.0f}", ha="center", va="center", color=colour)
    ax.grid(visible=False)
    ax.set(xlabel="Predicted class", ylabel="True class")
    return ax


def plot_roc(result: Run | Record, ax: Axes | None = None) -> Axes:
    """The ROC curve. With several classes, all one-against-the-rest calls are pooled."""
    rates = _needed(held_out(record_of(result)).roc, "probabilities for two or more classes")
    ax = canvas(ax)
    ax.plot(*rates, color=HONEST, linewidth=2, label="Held-out rows", clip_on=False, zorder=3)
    _unit_square(ax, "Chance", "False positive rate", "True positive rate")
    return ax


def plot_calibration(result: Run | Record, ax: Axes | None = None) -> Axes:
    """How often a class occurred against its predicted probability, with rough intervals."""
    said, seen, counts = _needed(held_out(record_of(result)).calibration, "probabilities")
    ax = canvas(ax)
    spans = [wilson(share * count, count) for share, count in zip(seen, counts, strict=True)]
    ax.vlines(said, *np.transpose(spans), color=HONEST, alpha=0.3, linewidth=2)
    ax.plot(said, seen, "o", color=HONEST, label="Held-out rows", clip_on=False, zorder=3)
    _unit_square(ax, "Perfect", "Predicted probability", "How often it came true")
    return ax


def plot_residuals(result: Run | Record, ax: Axes | None = None) -> Axes:
    """True minus predicted values against the predictions, for a sample of the held-out rows."""
    predicted, true = _needed(held_out(record_of(result)).residuals, "numbers")
    ax, opacity = canvas(ax), 0.35 if len(true) > 200 else 0.7
    ax.plot(predicted, true - predicted, "o", color=HONEST, alpha=opacity, markersize=4, mew=0)
    ax.axhline(0, color=NEUTRAL, linestyle="--", linewidth=1)
    plain_numbers(ax.xaxis)
    plain_numbers(ax.yaxis)
    ax.set(xlabel="Predicted value", ylabel="True minus predicted")
    return ax


def class_shares(confusion: Floats) -> Floats:
    totals = confusion.sum(axis=1, keepdims=True)
    return confusion / np.where(totals > 0, totals, 1)


def _needed(values: Floats | None, kind: str) -> Floats:
    if values is None:
        raise InputError(
            f"This run has no held-out {kind}. "
            "The picture needs that kind of target, and assess='nested' or 'holdout'."
        )
    return values


def _unit_square(ax: Axes, diagonal: str, across: str, up: str) -> None:
    ax.plot([0, 1], [0, 1], color=NEUTRAL, linestyle="--", linewidth=1, label=diagonal)
    percentages(ax.xaxis)
    percentages(ax.yaxis)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel=across, ylabel=up)
    add_legend(ax)
