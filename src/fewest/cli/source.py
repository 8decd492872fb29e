"""What the commands that question a table share: reading it, and drawing the answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fewest.cli import options as shared
from fewest.cli.flag_groups import Command, flag_group
from fewest.cli.options import OUTPUT, READING_FLAGS, listed, reading_options
from fewest.cli.output import tell

if TYPE_CHECKING:
    from fewest.tables import Study

_ROLE_FLAGS = {
    "target": shared.Target,
    "labels": shared.Labels,
    "task": shared.Task,
    "positive": shared.Positive,
    "event": shared.Event,
    "entry": shared.Entry,
    "horizon": shared.Horizon,
    "exposure": shared.Exposure,
    "drop": shared.Drop,
    "group": shared.Group,
    "time": shared.Time,
    "weight": shared.Weight,
}


@dataclass(frozen=True)
class Source:
    """A table that is yet to be read, and the part that its columns play."""

    data: str
    roles: dict[str, Any]
    reading: dict[str, Any]

    def study(self) -> "Study":
        from fewest.tables import ReadOptions, build_study, read_table

        study = build_study(read_table(self.data, ReadOptions(**self.reading)), **self.roles)
        for line in study.joins:
            tell(line)
        return study


def studies_a_table(*, without: str = "") -> Callable[[Command], Command]:
    """Give a command DATA and the flags that describe it. It gets them as ``source``."""
    roles = {name: kind for name, kind in _ROLE_FLAGS.items() if name != without}
    return flag_group("source", {"data": shared.Data, **roles, **READING_FLAGS}, _source)


def _source(data: str, drop: list[str] | None, **flags: Any) -> Source:
    reading = {name: flags.pop(name) for name in READING_FLAGS}
    # A command that has no --time has no use for the audit's time order either.
    return Source(
        data, {"time": "none"} | flags | {"drop": listed(drop)}, reading_options(**reading)
    )


def _checked_picture(path: str | None) -> str | None:
    """A name that cannot be drawn to is refused before the work, and not after it."""
    if path is not None:
        from fewest.report.saving import picture_format

        picture_format(path)
    return path


Plot = Annotated[
    str | None,
    typer.Option(
        help="Also draw a .png, .svg or .pdf.",
        rich_help_panel=OUTPUT,
        metavar="FILE",
        callback=_checked_picture,
    ),
]


def draw(result: object, path: str | None) -> None:
    if path is not None:
        from fewest.report import save_picture

        save_picture(result, path)
