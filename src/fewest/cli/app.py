"""The commands, grouped as the help shows them."""

from collections.abc import Callable
from contextlib import nullcontext
from itertools import pairwise
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import fewest
from fewest.cli.assess import assess, compare, diagnose
from fewest.cli.demo import demo
from fewest.cli.exits import one_line_errors
from fewest.cli.export import export
from fewest.cli.output import libraries_aside
from fewest.cli.plan import plan
from fewest.cli.rank import rank
from fewest.cli.runs import evaluate, predict, report
from fewest.cli.select import select
from fewest.core.errors import InputError, listing

_GROUPS: dict[str, tuple[Callable[..., None], ...]] = {
    "The main job": (select, predict, evaluate, report, export, demo),
    "Further questions": (rank, assess, compare, diagnose, plan),
}
_COMMANDS = {command.__name__: command for group in _GROUPS.values() for command in group}
_CONTEXT = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
_ONE_COLUMN = ("target", "event", "entry", "exposure", "group", "time", "weight", "by", "folds")


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of a flag that is given twice the last would count, and the first be lost in silence."""
        words = [word for argument in args for word in _flag_and_value(argument)]
        for role in _ONE_COLUMN:
            given = list(dict.fromkeys(two for one, two in pairwise(words) if one == f"--{role}"))
            if len(given) > 1:
                with one_line_errors():
                    raise InputError(
                        f"--{role} takes one column, but was given {listing(given)}. Choose one."
                    )
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        from fewest.core.files import guarding_inputs

        # Further out, Typer would take an interruption or a closed pipe into its own hands.
        aside = libraries_aside() if ctx.params.get("json") else nullcontext()
        with one_line_errors(), guarding_inputs(), aside:
            return super().invoke(ctx)


def _flag_and_value(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--") else [argument]


def dispatch(arguments: list[str]) -> None:
    """Run a command line. A named command is built alone, which halves the time to its help."""
    name, *rest = arguments or ["--help"]
    if name == "help":
        name, *rest = [*rest[:1], "--help"]
    if name in _COMMANDS:
        _alone(name)(rest, prog_name=f"fewest {name}", standalone_mode=False)
    elif code := command_line()([name, *rest], prog_name="fewest", standalone_mode=False):
        raise SystemExit(code)


def _alone(name: str) -> Callable[..., object]:
    app = typer.Typer(add_completion=False)
    app.command(cls=_Command, context_settings=_CONTEXT)(_COMMANDS[name])
    return typer.main.get_command(app)


def command_line() -> Callable[..., int | None]:
    app = typer.Typer()
    app.callback(context_settings=_CONTEXT)(_root)
    for title, commands in _GROUPS.items():
        for command in commands:
            app.command(cls=_Command, rich_help_panel=title)(command)
    return typer.main.get_command(app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fewest {fewest.__version__}")
        raise typer.Exit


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
