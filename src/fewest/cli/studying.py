"""What the commands that question a table share: reading it, and drawing the answer."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from fewest.cli.options import OUTPUT, listed, option
from fewest.cli.output import console, printable

if TYPE_CHECKING:
    from fewest.core.dataset import Dataset
    from fewest.tables import Study

Plot = Annotated[str | None, option(OUTPUT, "Also draw a .png, .svg or .pdf.", metavar="FILE")]


def read_study(arguments: Mapping[str, Any]) -> "Study":
    """The study that a command's arguments describe."""
    from fewest.api.options import read_options
    from fewest.tables import build_study, read_table

    table = read_table(arguments["data"], read_options(arguments["reading"]))
    roles = {
        name: arguments.get(name)
        for name in ("target", "labels", "task", "group", "time", "weight")
    }
    return build_study(table, drop=listed(arguments["drop"]), **roles)


def data_arguments(data: "Dataset") -> dict[str, Any]:
    """A data set as the arguments of ``assess``, ``compare`` and ``diagnose``."""
    return {
        "X": data.X,
        "y": data.target if data.classes is None else data.classes[data.target],
        "groups": data.rows.groups,
        "time": data.rows.time,
        "sample_weight": data.rows.weights,
    }


def draw(result: object, path: str | None) -> None:
    if path is not None:
        from fewest.report import save_picture

        save_picture(result, path)


def show_text(result: object) -> None:
    for line in str(result).splitlines():
        console().print(printable(line))
