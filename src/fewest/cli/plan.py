"""``fewest plan``: rows needed, and the search that rows can afford."""

from typing import Annotated, Any

from fewest.cli.options import Json, option
from fewest.cli.output import print_json, show_text
from fewest.cli.source import Plot, draw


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
    max_features: Annotated[int | None, _search("The most that may be chosen.", "K")] = None,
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
        from fewest.api.documents import document

        print_json(document(**vars(answer)))
    else:
        show_text(answer)
