"""Pictures of a fitted selector, and of what `fewest.assess` returns."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from fewest.assessment import Assessment
from fewest.metrics import METRICS
from fewest.report.pictures.canvas import (
    HONEST,
    NEUTRAL,
    OPTIMISTIC,
    add_legend,
    canvas,
    draw_bars,
    draw_spans,
    label_rows,
    metric_axis,
    plain_numbers,
)
from fewest.report.pictures.columns import MOST_ROWS
from fewest.report.pictures.search import size_axis


def plot_selector(selector: Any, ax: Axes | None = None) -> Axes:
    """The search score at each size or, where no size was scored, the columns' own scores."""
    check_is_fitted(selector)
    if not hasattr(selector, "subsets_"):
        return (_plot_scores if hasattr(selector, "scores_") else _plot_picks)(selector, ax)
    ax, subsets = canvas(ax), selector.subsets_
    sizes, scores = subsets["size"].to_numpy(), subsets["selection_score"].to_numpy()
    errors, chosen = subsets["standard_error"].fill_null(0).to_numpy(), subsets["chosen"].to_numpy()
    ax.fill_between(sizes, scores - errors, scores + errors, color=OPTIMISTIC, alpha=0.15, lw=0)
    ax.plot(sizes, scores, "o-", color=OPTIMISTIC, ms=4, label="Search score (optimistic)")
    ax.plot(sizes[chosen], scores[chosen], "D", color="black", ms=7, label="Chosen")
    size_axis(ax, int(sizes.min()), int(sizes.max()))
    plain_numbers(ax.yaxis)
    ax.set(xlabel="Number of columns", ylabel="Score (higher is better)")
    add_legend(ax)
    return ax


def _plot_picks(selector: Any, ax: Axes | None) -> Axes:
    names = selector.features_[:MOST_ROWS] or ["(none)"]
    ax = canvas(ax, rows=len(names))
    rows = np.arange(min(len(selector.features_), MOST_ROWS))
    ax.plot(rows + 1, rows, "o", color=OPTIMISTIC)
    label_rows(ax, names)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("Rank among the chosen columns")
    return ax


def _plot_scores(selector: Any, ax: Axes | None) -> Axes:
    leaders = selector.order_[:MOST_ROWS]
    names = getattr(selector, "feature_names_in_", None)
    ax, scores = canvas(ax, rows=len(leaders)), selector.scores_[leaders]
    edge = 1.1 * np.abs(scores[np.isfinite(scores)]).max(initial=0) or 1
    kinds = [
        (OPTIMISTIC, "Chosen") if is_chosen else (NEUTRAL, "Not chosen")
        for is_chosen in selector.support_[leaders]
    ]
    draw_bars(ax, np.nan_to_num(scores, posinf=edge, neginf=0).tolist(), kinds)
    label_rows(ax, [f"x{at}" if names is None else names[at] for at in leaders])
    plain_numbers(ax.xaxis)
    ax.set_xlabel("Score by the ranker")
    return ax


def plot_assessment(found: Assessment, ax: Axes | None = None) -> Axes:
    """The estimate and that of a guess, with their intervals, and each fold's own figure."""
    ax, estimate = canvas(ax, rows=3), found.estimate
    if len(folds := [value for value in found.fold_values if value is not None]) > 1:
        ax.plot(folds, np.full(len(folds), 0.25), "|", color=HONEST, alpha=0.5, label="Each fold")
    level = f"With its {100 * estimate.confidence:g}% interval"
    draw_spans(ax, [estimate, found.baseline], [(HONEST, level), (NEUTRAL, "_baseline")])
    label_rows(ax, ["On new rows", "With no columns"])
    if estimate.metric in METRICS:
        metric_axis(ax.xaxis, estimate.metric)
    else:
        ax.set_xlabel(estimate.metric, parse_math=False)
    return ax
