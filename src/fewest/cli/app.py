"""The commands, grouped as the help shows them."""

from typing import Annotated

import typer

import fewest
from fewest.cli.demo import demo
from fewest.cli.help import Command, Commands
from fewest.cli.judging import assess, compare, diagnose
from fewest.cli.plan import plan
from fewest.cli.rank import rank
from fewest.cli.runs import evaluate, predict, report
from fewest.cli.select import select

app = typer.Typer(
    cls=Commands,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fewest {fewest.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Which few columns, which model, and how well they will really do on new rows.

    \b
    Examples:
      fewest demo
      fewest select churn.csv --target Churn --out run/
      fewest predict run/ next_month.csv --out scores.csv
    """


_GROUPS = {
    "The main job": (select, predict, evaluate, report, demo),
    "Further questions": (rank, assess, compare, diagnose, plan),
}
for _title, _commands in _GROUPS.items():
    for _command in _commands:
        app.command(cls=Command, rich_help_panel=_title)(_command)
