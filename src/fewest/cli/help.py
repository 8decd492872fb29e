"""Help in titled sections, as plain text: drawing it with Rich would double the time to show it."""

from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup

from fewest.cli.exits import one_line_errors
from fewest.cli.options import CONSTRAINTS, FILES, OUTPUT, ROWS, RUNNING

Row = tuple[str, str, str]
"""A section's title, a name, and what it does."""

_LAST = {title: place for place, title in enumerate((CONSTRAINTS, ROWS, OUTPUT, RUNNING, FILES))}
"""The sections that follow a command's own, in order."""


class Command(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        # Further out, Typer would take an interruption or a closed pipe into its own hands.
        with one_line_errors():
            return super().invoke(ctx)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (each for each in self.params if each.param_type_name == "argument")
        return [*(str(each.metavar) for each in arguments), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write_sections(map(_describe, self.params), formatter)


class Commands(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        commands = [
            (getattr(command, "rich_help_panel", ""), name, (command.help or "").splitlines()[0])
            for name, command in self.commands.items()
        ]
        _write_sections([*commands, *map(_describe, self.get_params(ctx))], formatter)


def _describe(parameter: Any) -> Row:
    if parameter.param_type_name == "argument":
        return "Arguments", parameter.metavar, parameter.help
    name, text = ", ".join([*parameter.opts, *parameter.secondary_opts]), parameter.help
    if not parameter.is_flag:
        name += f" {parameter.metavar}"
        if parameter.required:
            text += " Required."
        elif parameter.default is not None:
            text += f" Default: {parameter.default}."
    return parameter.rich_help_panel or "Options", name, text


def _write_sections(rows: Iterable[Row], formatter: Any) -> None:
    sections: dict[str, list[tuple[str, str]]] = {}
    for title, name, text in rows:
        sections.setdefault(title, []).append((name, text))
    for title in sorted(sections, key=lambda title: _LAST.get(title, -1)):
        with formatter.section(title):
            formatter.write_dl(sections[title], col_max=22)
