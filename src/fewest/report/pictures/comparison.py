"""Pictures of what `fewest.compare` returns."""

from matplotlib.axes import Axes

from fewest.assessment import Comparison
from fewest.report.facts import wrong_result
from fewest.report.names import legible
from fewest.report.pictures.canvas import (
    HONEST,
    NEUTRAL,
    canvas,
    draw_spans,
    label_rows,
    metric_axis,
)


def plot_comparison(result: Comparison, ax: Axes | None = None) -> Axes:
    """Each candidate's estimate and interval. Overlap proves nothing: see `plot_differences`."""
    estimates = _checked(result).estimates
    ax, best = canvas(ax, rows=len(estimates)), estimates[result.best]
    kinds = [(HONEST, "Best") if name == result.best else (NEUTRAL, "Others") for name in estimates]
    draw_spans(ax, list(estimates.values()), kinds)
    label_rows(ax, list(estimates))
    label = f"{{title}}, with its {100 * best.confidence:g}% interval ({{better}})"
    metric_axis(ax.xaxis, best.metric, label)
    return ax


def plot_differences(result: Comparison, ax: Axes | None = None) -> Axes:
    """The paired differences. Colours allow for the number of pairs; the intervals do not."""
    pairs = _checked(result).differences
    ax = canvas(ax, rows=len(pairs))
    kinds = [
        (NEUTRAL, "Cannot be told apart") if each.verdict == "unclear" else (HONEST, "They differ")
        for each in pairs
    ]
    ax.axvline(0, color=NEUTRAL, linestyle="--", linewidth=1)
    draw_spans(ax, pairs, kinds)
    names = [
        f"{legible(each.first, 20)} \N{MINUS SIGN} {legible(each.second, 20)}" for each in pairs
    ]
    label_rows(ax, names, 43)
    label = f"Difference in {{title}}, with its {100 * pairs[0].confidence:g}% interval"
    metric_axis(ax.xaxis, pairs[0].metric, label)
    return ax


def _checked(result: Comparison) -> Comparison:
    if not isinstance(result, Comparison):
        raise wrong_result(result, "compare")
    return result
