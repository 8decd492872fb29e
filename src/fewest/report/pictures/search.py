"""Pictures of the search: its scores by size, by cost and by model."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from fewest.core.errors import InputError
from fewest.record import Record
from fewest.record.search import CurvePoint
from fewest.record.wording import figure
from fewest.report import facts
from fewest.report.facts import Run
from fewest.report.pictures.canvas import (
    HONEST,
    NEUTRAL,
    OPTIMISTIC,
    add_legend,
    canvas,
    draw_bars,
    draw_baseline,
    metric_axis,
    plain_numbers,
    write_values,
)

SEARCH_SCORE = "Search score (optimistic)\n{title} scale; {better}"
_SHARED_SCALE = "{title} scale\n({better})"
_LINEAR_UP_TO = 16
_MOST_TICKS = 8


def plot_sizes(result: Run | Record, ax: Axes | None = None) -> Axes:
    """The estimate for new rows at each size, with its interval. With costs, it runs along cost."""
    record, ax = facts.record_of(result), canvas(ax)
    points = [(each, each.evidence.estimate) for each in record.points if each.evidence]
    if not points or record.evidence is None:
        raise InputError("This run has no estimate for each size. Run select with outer folds.")
    by_cost = facts.has_costs(record)
    along = [(each.search.cost if by_cost else each.size) or 0 for each, _ in points]
    rows = sorted(
        (at, one.value, one.low, one.high) for at, (_, one) in zip(along, points, strict=True)
    )
    places, values, lows, highs = np.transpose(rows)
    ax.fill_between(places, lows, highs, color=HONEST, alpha=0.15, lw=0)
    level = f"{record.evidence.estimate.confidence:.0%}"
    ax.plot(
        places, values, "o-", color=HONEST, ms=4, label=f"On new rows, with its {level} interval"
    )
    chosen = (record.search.cost if by_cost else facts.chosen_size(record)) or 0
    value = record.evidence.estimate.value
    ax.plot(
        chosen,
        value,
        "D",
        color="black",
        ms=7,
        label=f"This choice: {figure(value, record.metric)}",
    )
    draw_baseline(ax, record.evidence.baseline, record.metric)
    if by_cost:
        plain_numbers(ax.xaxis)
    else:
        size_axis(ax, int(min(chosen, *places)), int(max(chosen, *places)))
        if len(places) <= _MOST_TICKS:
            ax.set_xticks(places, [f"{each:,.0f}" for each in places])
    ax.set_xlabel("Cost of the columns" if by_cost else "Most columns allowed")
    metric_axis(ax.yaxis, record.metric, "{title}\n({better})")
    add_legend(ax, columns=3 if ax.bbox.width > 2.5 * ax.bbox.height else 1)
    return ax


def plot_curve(result: Run | Record, ax: Axes | None = None) -> Axes:
    """The search score against the number of columns, beside the estimate for new rows.

    The band is one standard error of the search score; the bar is the estimate's interval.

    Examples
    --------
    >>> import fewest, numpy as np
    >>> from matplotlib.figure import Figure
    >>> X = np.random.default_rng(0).normal(size=(60, 8))
    >>> result = fewest.select(X, X[:, 3] + X[:, 5], effort="quick", assess="none")
    >>> plot_curve(result, ax=Figure().add_subplot()).get_xlabel()
    'Number of columns'
    """
    record, ax = facts.record_of(result), canvas(ax)
    size, curve = facts.chosen_size(record), record.search.curve
    points = curve[1:] if size and len(curve) > 1 else curve
    sizes = [point.size for point in points]
    _draw_scores(ax, sizes, points)
    _draw_choice(ax, record, size)
    draw_baseline(
        ax, record.evidence.baseline if record.evidence else curve[0].score, record.metric
    )
    size_axis(ax, min([size, *sizes]), max([size, *sizes]))
    bundled = facts.option(record, "bundle") is not None
    ax.set_xlabel("Number of columns" + " (a bundle counts as one)" * bundled)
    metric_axis(ax.yaxis, record.metric, _SHARED_SCALE)
    add_legend(ax, columns=1)
    return ax


def plot_frontier(result: Run | Record, ax: Axes | None = None) -> Axes:
    """The best search score that each cost can buy, for a run that was given costs."""
    record = facts.record_of(result)
    if not facts.has_costs(record):
        raise InputError("This run has no costs, so it has no frontier. Give costs to select.")
    ax, curve, best = canvas(ax), record.search.curve, facts.frontier(record)
    if others := [point for point in curve if point not in best]:
        ax.plot(*_costs_and_scores(others), "o", color=NEUTRAL, ms=4, label="Other subsets")
    ax.step(*_costs_and_scores(best), "o-", where="post", color=OPTIMISTIC, label="Frontier")
    chosen = [point for point in curve if point.size == facts.chosen_size(record)]
    ax.plot(*_costs_and_scores(chosen), "o", color="black", fillstyle="none", ms=13, label="Chosen")
    with suppress(ValueError):
        budget = float(facts.option(record, "budget") or "none")
        ax.axvline(budget, color=NEUTRAL, linestyle="--", linewidth=1, label="Budget")
    plain_numbers(ax.xaxis)
    ax.set_xlabel("Cost of the columns")
    metric_axis(ax.yaxis, record.metric, "Search score\n(optimistic; {better})")
    add_legend(ax)
    return ax


def plot_models(result: Run | Record, ax: Axes | None = None) -> Axes:
    """Each pipeline's search score at its best size and setting, and that of a constant guess."""
    record = facts.record_of(result)
    models = facts.ranked_models(record)
    ax = canvas(ax, rows=2 * len(models))
    kinds = [(OPTIMISTIC, "Chosen") if each.chosen else (NEUTRAL, "Not chosen") for each in models]
    draw_bars(ax, [each.score for each in models], kinds)
    labels = ["\n".join([each.model.title, *facts.inputs(each, record)]) for each in models]
    ax.set_yticks(range(len(models)), labels, parse_math=False, fontsize="small")
    ax.set_ylim(len(models) - 0.5, -0.5)
    write_values(ax, [each.score for each in models], partial(figure, metric=record.metric))
    metric_axis(ax.xaxis, record.metric, SEARCH_SCORE)
    return ax


def _costs_and_scores(points: Sequence[CurvePoint]) -> tuple[list[float], list[float]]:
    return [point.cost or 0.0 for point in points], [point.score for point in points]


def _draw_scores(ax: Axes, sizes: Sequence[int], points: Sequence[CurvePoint]) -> None:
    scores, errors = np.transpose([(point.score, point.standard_error) for point in points])
    ax.fill_between(sizes, scores - errors, scores + errors, color=OPTIMISTIC, alpha=0.15, lw=0)
    ax.plot(sizes, scores, "o-", color=OPTIMISTIC, markersize=4, label="Search score (optimistic)")


def _draw_choice(ax: Axes, record: Record, size: int) -> None:
    if record.evidence is None:
        ax.axvline(size, color=HONEST, linestyle=":", label=f"Chosen: {size:,}")
        return
    estimate = record.evidence.estimate
    value, level = figure(estimate.value, record.metric), f"{estimate.confidence:.0%}"
    ax.plot([size, size], [estimate.low, estimate.high], "_-", color=HONEST, lw=2, ms=9, mew=2)
    label = f"On new rows: {value}, with its {level} interval"
    ax.plot(size, estimate.value, "D", color=HONEST, markersize=7, label=label)


def size_axis(ax: Axes, least: int, most: int) -> None:
    if most <= _LINEAR_UP_TO:
        ax.set_xlim(least - 0.5, most + 0.5)
        ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        return
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    steps = (1, 2, 5) if most <= 200 else (1, 3) if most <= 1000 else (1,)
    ticks = [0, *(step * 10**power for power in range(8) for step in steps)]
    ticks = [each for each in ticks if least <= each <= most * 1.2] or [least, most]
    ax.set_xticks(ticks, [f"{each:,}" for each in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlim(least * 0.8 if least else -0.4, most * 1.25)
