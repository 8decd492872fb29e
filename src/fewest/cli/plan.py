"""``fewest plan``: rows needed, and the search that rows can afford."""

from math import exp, log
from typing import TYPE_CHECKING, Annotated, Any

from fewest.cli.options import Json, option
from fewest.cli.output import console, print_json
from fewest.cli.studying import Plot, draw

if TYPE_CHECKING:
    from rich.table import Table

    from fewest.api.plan import Allowance, Plan, SearchCost


def _goal(text: str) -> Any:
    return option("What you want to know", text, metavar="X")


def _search(text: str, metavar: str = "N") -> Any:
    return option("The search", text, metavar=metavar)


def plan(
    error: Annotated[float, _goal("The error rate that you expect to observe.")] = 0.1,
    margin: Annotated[float, _goal("How far from it the true error may be.")] = 0.05,
    confidence: Annotated[float, _goal("How sure that should be.")] = 0.95,
    chance: Annotated[float, _goal("The error of guessing, where bounds turn vacuous.")] = 0.5,
    rows: Annotated[int | None, _search("The validation rows that you have.")] = None,
    columns: Annotated[int | None, _search("How many columns there are to choose from.")] = None,
    max_features: Annotated[int | None, _search("The most that may be chosen.")] = None,
    search: Annotated[str | None, _search("Strategies to price. Default: all.", "A,B")] = None,
    settings: Annotated[int, _search("Models and settings tried with each subset.")] = 1,
    folds: Annotated[int, _search("Fits for each candidate. Affects only the fits.")] = 1,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Work out the test rows you need, and the search you can afford.

    It needs no data. The answers are for error rates on independent rows.

    \b
    Examples:
      fewest plan --error 0.05 --margin 0.01
      fewest plan --rows 2000 --columns 100 --max-features 5
    """
    from fewest.api.plan import plan as make_plan
    from fewest.core.plain import to_plain

    answer = make_plan(
        error=error,
        margin=margin,
        confidence=confidence,
        chance=chance,
        rows=rows,
        columns=columns,
        max_features=max_features,
        search=[name.strip() for name in search.split(",")] if search else None,
        settings=settings,
        folds=folds,
    )
    draw(answer, plot)
    if json:
        print_json(to_plain(answer))
    else:
        _show(answer)


def _show(answer: "Plan") -> None:
    out, goal = console(), answer.goal
    out.print(
        f"Test rows to know an error near {goal.error:g} within {goal.margin:g}, "
        f"with {100 * goal.confidence:g}% confidence",
        style="bold",
    )
    out.print(_test_table(answer))
    if answer.allowance:
        out.print(f"\n{_affordable(answer.allowance)}")
    if answer.searches:
        out.print("\nThe cost of each search", style="bold")
        out.print(_search_table(answer))
        out.print(
            "Complexity is the log of the candidates within reach, however few are visited.\n"
            "A ranking is built on training rows, so validation rows choose only its length.\n"
            "Guarantees cover the winner on one hold-out split, not a cross-validated score."
        )
    else:
        out.print("\nAdd --columns, and --rows if you know them, to price a feature search.")


def _table(first: str, *figures: str) -> "Table":
    from rich.table import Column, Table

    return Table(first, *(Column(title, justify="right") for title in figures), box=None)


def _test_table(answer: "Plan") -> "Table":
    table, needed = _table("Statement", "Rows"), answer.test_rows
    table.add_row("Exact interval, both sides", f"{needed.interval:,}")
    table.add_row("Exact upper bound only", f"{needed.upper_bound:,}")
    table.add_row("Both sides, for any error or loss from 0 to 1", f"{needed.any_loss:,}")
    if needed.relative is not None:
        table.add_row("Or: a standard error of a tenth of the error", f"{needed.relative:,}")
    return table


def _affordable(allowance: "Allowance") -> str:
    rows, size = f"{allowance.n_rows:,} validation rows", allowance.max_features
    if allowance.complexity is None:
        return f"{rows} miss that margin even for one model: {allowance.one_model}."
    digits = allowance.complexity / log(10)
    count = f"{int(exp(allowance.complexity)):,}" if digits < 9 else f"10^{int(digits)}"
    sentence = f"{rows} afford a complexity of {allowance.complexity:.1f} (candidates: {count})"
    if size is None:
        return f"{sentence}."
    return f"{sentence}:\n" + (
        f"any search with --max-features {size}." if size else "too few to search these columns."
    )


def _search_table(answer: "Plan") -> "Table":
    guarantee = ["True error at most"] if answer.allowance else []
    table = _table("Search", "Fits", "Complexity", "Rows needed", *guarantee)
    for cost in answer.searches:
        cells = [cost.search, _fits(cost), f"{cost.complexity:.1f}", f"{cost.rows_needed:,}"]
        if bound := cost.guarantee:
            cells.append(f"{'(vacuous) ' if bound.vacuous else ''}{bound.value:.3f}")
        table.add_row(*cells)
    return table


def _fits(cost: "SearchCost") -> str:
    if cost.fits is None:
        return "too many" if cost.refusal else "unknown"
    count = f"{cost.fits:,}" if cost.fits < 10**12 else f"{cost.fits:.1e}"
    return f"(too many) {count}" if cost.refusal else count
