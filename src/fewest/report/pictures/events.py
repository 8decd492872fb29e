"""Pictures of held-out predictions of survival times and of counts."""

from matplotlib.axes import Axes

from fewest.core.errors import InputError
from fewest.record import Record
from fewest.report.facts import Run, held_out, record_of
from fewest.report.pictures.canvas import (
    HONEST,
    NEUTRAL,
    add_legend,
    canvas,
    percentages,
    plain_numbers,
)

_GROUPS = {
    1: ["All rows"],
    2: ["Lower risk", "Higher risk"],
    3: ["Low risk", "Middle", "High risk"],
}
_LINES = (("#5aa2dc", ":"), (HONEST, "--"), ("#0a2a4a", "-"))


def group_names(record: Record) -> list[str]:
    return _GROUPS.get(len(held_out(record).risk_groups), [])


def plot_survival(result: Run | Record, ax: Axes | None = None) -> Axes:
    """Kaplan-Meier curves of the held-out rows, in thirds by their predicted risk."""
    record = record_of(result)
    groups, target = held_out(record).risk_groups, record.schema.target
    if not groups or target is None or target.follow_up is None:
        raise _lacking("survival times")
    ax = canvas(ax)
    for at, (group, name) in enumerate(zip(groups, group_names(record), strict=True)):
        colour, dashes = _LINES[at - len(groups)]
        ax.step(*group.curve, where="post", linewidth=2, label=name, color=colour, ls=dashes)
    ax.axvline(target.follow_up.horizon, color=NEUTRAL, linewidth=1)
    plain_numbers(ax.xaxis)
    percentages(ax.yaxis)
    ax.set(xlim=(0, None), ylim=(0, 1.02), xlabel="Time", ylabel="Free of the event")
    add_legend(ax, 3)
    return ax


def plot_event_calibration(result: Run | Record, ax: Axes | None = None) -> Axes:
    """Observed against predicted, for groups of held-out rows with like predictions: the chance of
    the event by the horizon, or the rate of a count."""
    summary = held_out(record_of(result))
    if (points := summary.rates if summary.chances is None else summary.chances) is None:
        raise _lacking("survival times or counts")
    ax, (said, seen, *ends) = canvas(ax), points
    if ends:
        ax.vlines(said, *ends, color=HONEST, alpha=0.3, linewidth=2)
    ax.plot(said, seen, "o", color=HONEST, label="Held-out rows", clip_on=False, zorder=3)
    top = 1.05 * points.max(initial=1e-9)
    top, noun = (min(top, 1), "chance") if ends else (top, "rate")
    ax.plot([0, top], [0, top], color=NEUTRAL, linestyle="--", linewidth=1, label="Perfect")
    for axis in (ax.xaxis, ax.yaxis):
        (percentages if ends else plain_numbers)(axis)
    ax.set(xlim=(0, top), ylim=(0, top), xlabel=f"Predicted {noun}", ylabel=f"Observed {noun}")
    add_legend(ax)
    return ax


def _lacking(kind: str) -> InputError:
    return InputError(
        f"This run has no held-out {kind}. "
        "The picture needs that kind of target, and assess='nested' or 'holdout'."
    )
