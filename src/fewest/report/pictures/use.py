"""Pictures for putting a model to use: its columns' effects, and the worth of its decisions."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fewest.core.columns import Columns
from fewest.core.errors import InputError
from fewest.explaining.effects import Effect
from fewest.record import Record
from fewest.record.decisions import operating, probability
from fewest.record.effects import chosen_among, effects
from fewest.report.facts import Run, record_of
from fewest.report.names import legible
from fewest.report.pictures.canvas import (
    HONEST,
    NEUTRAL,
    add_legend,
    canvas,
    label_rows,
    number,
    percentages,
    plain_numbers,
)
from fewest.report.pictures.fonts import as_text
from fewest.stats.estimate import Span
from fewest.tables.values.showing import spelled
from fewest.validation.agreement import Agreement

_MOST_EFFECTS, _MOST_TRIED = 12, 30
MODEL = "#27766b"
"""For what the final model does, which is no claim about new rows."""
CLASS_COLOURS = (MODEL, "#8552a1", "#b8403a", "#3b6fb0", "#94761a", "#56616c")
_MOST_LEVELS = 8


def plot_effects(
    result: Run | Record, ax: Axes | None = None, *, columns: Columns | None = None
) -> Axes:
    """The accumulated local effect of each of ``columns``, or of the 12 that move it most.

    The panels share one scale, and the first is returned. Given ``ax``, only the first is drawn.
    """
    record = record_of(result)
    curves = (
        strongest(record) if columns is None else effects(record, chosen_among(record, columns))
    )
    if not curves:
        raise InputError("This run chose no columns, so there is no effect to draw.")
    if ax is not None:
        return _draw_on(record, curves, [ax])
    from matplotlib import pyplot

    return draw_effects(record, curves, pyplot.figure())


def draw_effects(record: Record, curves: dict[str, Effect], figure: Figure) -> Axes:
    """Fill an empty figure with a panel for each curve."""
    across = min(len(curves), 3)
    down = ceil(len(curves) / across)
    figure.set(size_inches=(3.2 * across + 0.4, 2.6 * down), layout_engine="constrained")
    if len(labels := [legible(label, 30) for label in effect_labels(record)]) == 1:
        figure.supylabel(labels[0], fontsize="medium", **as_text(labels))
    axes = [figure.add_subplot(down, across, at + 1) for at in range(len(curves))]
    return _draw_on(record, curves, axes)


def _draw_on(record: Record, curves: dict[str, Effect], axes: list[Axes]) -> Axes:
    for panel, (name, curve) in zip(axes, curves.items(), strict=False):
        draw_effect(record, panel, name=name, curve=curve, scale=shared_scale(record, curves))
        title = legible(name, 32)
        panel.set_title(title, fontsize="medium", **as_text([title]))
    labels = [legible(label, 30) for label in effect_labels(record)]
    if len(labels) > 1:
        legend = axes[0].legend(axes[0].lines[: len(labels)], labels, fontsize="small")
        for text in legend.get_texts():
            text.set(**as_text(labels))
    return axes[0]


def strongest(record: Record) -> dict[str, Effect]:
    """Among the columns that were picked first, those that move the prediction most."""
    known = set(record.schema.names)
    curves = effects(record, [name for name in record.features[:_MOST_TRIED] if name in known])
    heights = {name: np.ptp(curve.predictions, axis=0).max() for name, curve in curves.items()}
    # Curves that were cut are equally high, and stay in their order.
    order = sorted(curves, key=lambda name: -np.inf if curves[name].is_cut else -heights[name])
    return {name: curves[name] for name in order[:_MOST_EFFECTS]}


def shown_classes(record: Record) -> list[int]:
    """The columns of an effect to draw: of many classes, the commonest."""
    counts = np.array(record.data.class_counts)
    if len(counts) <= 2:
        return [-1]
    return sorted(np.argsort(-counts, kind="stable")[: len(CLASS_COLOURS)].tolist())


def effect_labels(record: Record) -> list[str]:
    if not (classes := record.class_names):
        kinds = {"log_rate": "Rate of", "log_hazard": "Risk score for"}
        return [f"{kinds.get(record.predictor.decision.link, 'Predicted')} {record.data.target}"]
    return [f"Probability of {classes[at]}" for at in shown_classes(record)]


def shared_scale(record: Record, curves: dict[str, Effect]) -> Span:
    heights = np.concatenate(
        [curve.predictions[:, shown_classes(record)] for curve in curves.values()]
    )
    low, high = (0.0 if record.class_names else float(heights.min())), float(heights.max())
    margin = 0.06 * ((high - low) or abs(high) or 1)
    return low - margin * (not record.class_names), high + margin


def draw_effect(record: Record, ax: Axes, *, name: str, curve: Effect, scale: Span) -> Axes:
    learned = record.schema.types.get(record.schema.names.index(name))
    heights, kind = curve.predictions[:, shown_classes(record)], learned.kind if learned else None
    if kind in ("category", "boolean"):
        order = _extreme_levels(heights)
        canvas(ax, rows=len(order))
        for own, colour in zip(heights[order].T, CLASS_COLOURS, strict=False):
            ax.plot(own, range(len(order)), "o", color=colour, markersize=6, clip_on=False)
        label_rows(ax, [spelled(value, learned) for value in curve.values[order]], 14)
        ax.grid(axis="y", color=NEUTRAL, alpha=0.18)
        ax.set_xlim(scale)
        axis: Axis = ax.xaxis
        n_ticks = 3
    else:
        canvas(ax)
        marker = "o" if len(curve.values) <= 8 else ""
        for own, colour in zip(heights.T, CLASS_COLOURS, strict=False):
            ax.plot(curve.values, own, color=colour, linewidth=2, marker=marker, markersize=4)
        is_whole = not np.nan_to_num(curve.values % 1).any()
        ax.xaxis.set_major_locator(MaxNLocator(2 if kind == "date" else 3, integer=is_whole))
        ax.xaxis.set_major_formatter(
            lambda at, _: spelled(at, learned) if kind == "date" else _brief(at)
        )
        ax.set_ylim(scale)
        axis, n_ticks = ax.yaxis, 4
    axis.set_major_locator(MaxNLocator(n_ticks, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(
        lambda at, _: f"{number(100 * at)}%" if record.class_names else _brief(at)
    )
    return ax


def plot_decision_curve(result: Run | Record, ax: Axes | None = None) -> Axes:
    """The held-out net benefit of acting on the model at each threshold, against acting on all."""
    record = record_of(result)
    curve, ax = operating(record), canvas(ax)
    own, helps = record.threshold or 0, curve.thresholds[curve.sensitivities > 0.02]
    end = min(max(1.1 * helps.max(initial=0.01), 1.2 * own), max(0.95, own))
    shown = curve.thresholds <= end
    along = curve.thresholds[shown]
    ax.plot(along, curve.net_benefits[shown], color=HONEST, lw=2, label="By the model", zorder=3)
    ax.plot(along, curve.net_benefit(1, 0)[shown], "--", color=NEUTRAL, lw=1.2, label="Act on all")
    ax.axhline(0, color=NEUTRAL, lw=1.2, label="Act on none")
    ax.axvline(own, color="black", linestyle=":", lw=1.2, label=f"Threshold: {probability(own)}")
    plain_numbers(ax.xaxis)
    plain_numbers(ax.yaxis)
    ax.set(xlim=(0, end), ylim=(-0.12 * curve.prevalence, 1.06 * curve.prevalence))
    ax.set(xlabel="Threshold probability", ylabel="Net benefit")
    add_legend(ax)
    return ax


def draw_periods(record: Record, ax: Axes, *, periods: Sequence[Agreement], is_share: bool) -> Axes:
    """The mean prediction in each period, beside what was observed and its 95% interval."""
    canvas(ax)
    places, predicted = np.arange(len(periods)), [period.predicted for period in periods]
    observed = np.array([period.observed for period in periods], dtype=np.float64)
    reach = 1.96 * np.nan_to_num([period.error for period in periods], posinf=0)
    is_amount = record.metric.task != "regression"
    limits = 0 if is_amount else -np.inf, 1 if is_share else np.inf
    ax.plot(places, predicted, ".-", color=MODEL, linewidth=2, label="Predicted")
    ax.vlines(places, *np.clip([observed - reach, observed + reach], *limits), color=HONEST, lw=1.2)
    ax.plot(places, observed, "o", color=HONEST, markersize=5, label="Observed", clip_on=False)
    shown = places[:: ceil(len(periods) / 8)]
    labels = [legible(periods[at].name, 16) for at in shown]
    ax.set_xticks(shown, labels, rotation=35, ha="right", rotation_mode="anchor", **as_text(labels))
    (percentages if is_share else plain_numbers)(ax.yaxis)
    ax.set_ylim(bottom=0 if is_amount else None)
    add_legend(ax)
    return ax


def _extreme_levels(heights: np.ndarray) -> np.ndarray:
    """Highest first. Of many, those at the two ends."""
    order, half = np.argsort(-heights[:, 0], kind="stable"), _MOST_LEVELS // 2
    return order if len(order) <= _MOST_LEVELS else np.append(order[:half], order[-half:])


def _brief(value: float) -> str:
    """
    >>> _brief(2500), _brief(250_000)
    ('2,500', '250k')
    """
    return f"{value / 1e3:.0f}k" if 1e4 <= abs(value) < 1e6 and not value % 1e3 else number(value)
