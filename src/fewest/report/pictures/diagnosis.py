"""Pictures of what `fewest.diagnose` returns."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from fewest.assessment.diagnosis import Curve, Diagnosis
from fewest.core.errors import InputError, capitalised
from fewest.metrics import METRICS
from fewest.report.facts import wrong_result
from fewest.report.pictures.canvas import (
    HONEST,
    NEUTRAL,
    OPTIMISTIC,
    add_legend,
    canvas,
    draw_baseline,
    label_ticks,
    metric_axis,
    number,
    plain_numbers,
)


def plot_learning_curve(result: Diagnosis, ax: Axes | None = None) -> Axes:
    """The metric on training and held-out rows, against the number of training rows."""
    curve, ax = _checked(result).learning_curve, canvas(ax)
    _draw_curve(ax, result, curve, [float(point.at or 0) for point in curve.points])
    plain_numbers(ax.xaxis)
    ax.set_xlabel("Training rows")
    return ax


def plot_complexity_curve(result: Diagnosis, ax: Axes | None = None) -> Axes:
    """The metric on training and held-out rows, at each value of the parameter that was varied."""
    curve = _checked(result).complexity_curve
    if curve is None:
        raise InputError("This diagnosis varied no parameter. Name one with parameter=.")
    ax = canvas(ax)
    _draw_curve(ax, result, curve, range(len(curve.points)))
    labels = [f"{p.at:g}" if isinstance(p.at, float) else str(p.at) for p in curve.points]
    label_ticks(ax.xaxis, labels, 14, rotation=45 if len("".join(labels)) > 36 else 0)
    ax.set_xlabel(curve.axis, parse_math=False)
    return ax


def plot_decomposition(result: Diagnosis, ax: Axes | None = None) -> Axes:
    """The loss beside its parts: bias, variance and, where it is known, noise."""
    parts = _checked(result).decomposition
    if parts is None:
        raise InputError("This diagnosis did not split its loss. Its notices say why.")
    ax, terms = canvas(ax), parts.terms()
    names, values = [*map(capitalised, terms), "Total"], [*terms.values(), parts.loss]
    bars = ax.bar(names, values, 0.6, color=[*[HONEST] * len(terms), NEUTRAL])
    ax.bar_label(bars, fmt=lambda value: number(float(f"{value:.3g}")), padding=2)
    ax.margins(y=0.1)
    plain_numbers(ax.yaxis)
    ax.set_ylabel("Squared loss" if parts.kind == "squared" else "0-1 loss")
    return ax


def _checked(result: Diagnosis) -> Diagnosis:
    if not isinstance(result, Diagnosis):
        raise wrong_result(result, "diagnose")
    return result


def _draw_curve(ax: Axes, result: Diagnosis, curve: Curve, positions: Sequence[float]) -> None:
    training, held_out, errors = np.transpose(
        [(point.training, point.held_out, point.standard_error or 0) for point in curve.points]
    )
    ax.fill_between(positions, held_out - errors, held_out + errors, color=HONEST, alpha=0.15, lw=0)
    ax.plot(positions, held_out, "o-", color=HONEST, markersize=4, label="Held out")
    ax.plot(positions, training, "s-", color=OPTIMISTIC, markersize=4, label="Training")
    draw_baseline(ax, result.baseline, METRICS[result.metric])
    metric_axis(ax.yaxis, result.metric)
    add_legend(ax)
