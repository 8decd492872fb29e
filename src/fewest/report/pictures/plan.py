"""The picture of what `fewest.plan` returns."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from matplotlib.axes import Axes

from fewest.report.facts import wrong_result
from fewest.report.pictures.canvas import (
    HONEST,
    NEUTRAL,
    OPTIMISTIC,
    canvas,
    draw_bars,
    label_rows,
    plain_numbers,
    write_values,
)


@runtime_checkable
class Planned(Protocol):
    """What `fewest.plan` returns. Its classes live in a layer above this one."""

    @property
    def goal(self) -> Any: ...
    @property
    def test_rows(self) -> Any: ...
    @property
    def allowance(self) -> Any: ...
    @property
    def searches(self) -> Sequence[Any]: ...


def plot_plan(result: Planned, ax: Axes | None = None) -> Axes:
    """The rows that one model and each search need, beside the rows at hand.

    Examples
    --------
    >>> import fewest
    >>> from matplotlib.figure import Figure
    >>> answer = fewest.plan(rows=2000, columns=100, max_features=5, search="forward")
    >>> plot_plan(answer, ax=Figure().add_subplot()).get_yticklabels()[-1].get_text()
    'forward'
    """
    if not isinstance(result, Planned):
        raise wrong_result(result, "plan")
    needs, goal = rows_needed(result), result.goal
    names, rows, kinds = zip(*needs, strict=True)
    ax = canvas(ax, rows=len(needs))
    if result.allowance is not None:
        count = result.allowance.rows
        ax.axvline(count, color=OPTIMISTIC, linestyle="--", label=f"Your {count:,} rows")
    draw_bars(ax, rows, kinds)
    write_values(ax, rows, "{:,}".format)
    label_rows(ax, names)
    plain_numbers(ax.xaxis)
    ax.set_xlabel(
        f"Rows to know an error near {goal.error:g} within {goal.margin:g},\n"
        f"with {100 * goal.confidence:g}% confidence"
    )
    return ax


def rows_needed(plan: Planned) -> list[tuple[str, int, tuple[str, str]]]:
    """Each bar's name, length and kind."""
    alone, searched = (NEUTRAL, "To test one model"), (HONEST, "To bound a search's winner")
    searches = sorted(plan.searches, key=lambda each: each.rows_needed)
    return [
        ("upper bound only", plan.test_rows.upper_bound, alone),
        ("exact interval", plan.test_rows.interval, alone),
        ("any loss from 0 to 1", plan.test_rows.any_loss, alone),
        *((each.search, each.rows_needed, searched) for each in searches),
    ]
