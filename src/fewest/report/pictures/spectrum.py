"""The chosen columns on the mean spectrum."""

import numpy as np
from matplotlib.axes import Axes

from fewest.core.errors import InputError
from fewest.record import Record
from fewest.report.facts import Run, record_of
from fewest.report.pictures.canvas import NEUTRAL, add_legend, canvas, plain_numbers
from fewest.report.pictures.use import MODEL

_MOST_NUMBERED = 10
_CROWDED = 0.035
"""Picks that lie within this share of the axis share one label."""


def picks(record: Record) -> dict[int, float]:
    """Where the chosen columns lie on the spectrum, by their rank from 1."""
    spectrum = record.training and record.training.spectrum
    places = map(spectrum.position_of, record.features) if spectrum else ()
    return {rank: place for rank, place in enumerate(places, 1) if place is not None}


def plot_spectrum(result: Run | Record, ax: Axes | None = None) -> Axes:
    """The picks on the mean spectrum, for a table whose columns are named by numbers in order."""
    record = record_of(result)
    if record.training is None or (spectrum := record.training.spectrum) is None:
        raise InputError(
            "This run has no spectrum. That needs columns named by numbers in order, such as 1100, "
            "1102 and so on."
        )
    ax, order, chosen = canvas(ax), np.argsort(spectrum.positions), picks(record)
    along, means, spreads = (
        spectrum.positions[order],
        spectrum.means[order],
        spectrum.spreads[order],
    )
    ax.fill_between(along, means - spreads, means + spreads, color=NEUTRAL, alpha=0.15, lw=0)
    ax.plot(along, means, color=NEUTRAL, label="Mean, and one standard deviation")
    places = list(chosen.values())
    ax.vlines(places, 0, 0.93, transform=ax.get_xaxis_transform(), color=MODEL, lw=0.8, alpha=0.45)
    heights = np.interp(places, along, means)
    ax.plot(places, heights, "o", color=MODEL, ms=5, label="Chosen, numbered by rank")
    leaders = sorted((place, rank) for rank, place in chosen.items() if rank <= _MOST_NUMBERED)
    width = _CROWDED * np.ptp(along) * (1 if ax.bbox.width > 2 * ax.bbox.height else 2.5)
    breaks = np.flatnonzero(np.diff([place for place, _ in leaders]) > width) + 1
    for crowd in np.split(np.array(leaders), breaks) if leaders else ():
        ax.text(
            crowd[:, 0].mean(),
            0.95,
            ",".join(f"{rank:.0f}" for rank in crowd[:, 1]),
            transform=ax.get_xaxis_transform(),
            color=MODEL,
            ha="center",
            fontsize="small",
        )
    ax.margins(y=0.12)
    plain_numbers(ax.yaxis)
    if spectrum.positions[0] > spectrum.positions[-1]:
        ax.invert_xaxis()
    ax.set(xlabel="Column" + f" ({spectrum.unit})" * bool(spectrum.unit), ylabel="Value")
    add_legend(ax, columns=2 if ax.bbox.width > 2 * ax.bbox.height else 1)
    return ax
