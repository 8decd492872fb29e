"""Options that several commands share."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from fewest.core.errors import InputError


def option(panel: str, text: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=text, rich_help_panel=panel, metavar=metavar)


TARGET, ROWS, RUNNING, OUTPUT = "What to predict", "About the rows", "Running", "Output"

Data = Annotated[str, typer.Argument(help="A table, or - for standard input.", metavar="DATA")]
Run = Annotated[str, typer.Argument(help="The folder of a saved run.", metavar="RUN")]
Target = Annotated[
    str | None, option(TARGET, "The column to predict: a name, a position, or last.", metavar="COL")
]
Labels = Annotated[str | None, option(TARGET, "A file with one true value a row.", metavar="FILE")]
Task = Annotated[
    str | None,
    option(TARGET, "classification or regression. Default: told from the target.", metavar="TASK"),
]
Metric = Annotated[
    str | None,
    option(
        TARGET,
        "ber (default), error, auc, average_precision, f1, log_loss or brier; "
        "rmse (default), mse, mae or r2.",
        metavar="NAME",
    ),
]
Drop = Annotated[list[str] | None, option("Constraints", "Columns never to use.", metavar="COLS")]
Group = Annotated[
    str | None,
    option(ROWS, "Rows that share this value, such as a patient, stay together.", metavar="COL"),
]
Time = Annotated[
    str | None, option(ROWS, "Always train on earlier rows than are tested.", metavar="COL")
]
Weight = Annotated[str | None, option(ROWS, "How much each row counts.", metavar="COL")]
Seed = Annotated[int, option(RUNNING, "One seed gives one answer.", metavar="N")]
Jobs = Annotated[int, option(RUNNING, "Processes to use; -1 is all cores.", metavar="N")]
Json = Annotated[bool, option(OUTPUT, "Print one JSON document and nothing else.", "--json")]
Overwrite = Annotated[bool, option(OUTPUT, "Replace the run in --out.", "--overwrite")]
Trust = Annotated[
    list[str] | None,
    option(RUNNING, "Types that a saved estimator of your own may import.", metavar="TYPES"),
]

_FILES = "Reading the file (worked out if not given)"
_READING: dict[str, Any] = {
    "format": Annotated[
        str | None,
        option(
            _FILES,
            "csv, excel, parquet, arff, libsvm, pairs, indices, npy, npz or mat.",
            metavar="NAME",
        ),
    ],
    "sheet": Annotated[
        str | None, option(_FILES, "A sheet, or an array in a file.", metavar="NAME")
    ],
    "header": Annotated[
        bool | None,
        option(_FILES, "Whether the first row names the columns.", "--header/--no-header"),
    ],
    "skip_rows": Annotated[int | None, option(_FILES, "Lines above the table.", metavar="N")],
    "delimiter": Annotated[
        str | None, option(_FILES, "A character, tab or space.", metavar="CHAR")
    ],
    "decimal": Annotated[str | None, option(_FILES, "The decimal mark: . or ,", metavar="CHAR")],
    "encoding": Annotated[str | None, option(_FILES, "Such as shift_jis.", metavar="NAME")],
    "date_order": Annotated[str | None, option(_FILES, "dmy, mdy or ymd.", metavar="ORDER")],
    "features_in_rows": Annotated[
        bool | None,
        option(
            _FILES,
            "Each row is a feature, as in gene expression.",
            "--features-in-rows/--samples-in-rows",
        ),
    ],
    "missing": Annotated[
        list[str] | None, option(_FILES, "A spelling of a missing value.", metavar="TEXT")
    ],
    "types": Annotated[
        list[str] | None,
        option(_FILES, "Read a column as number, category or date.", metavar="COL=TYPE"),
    ],
}


def reads_a_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags for reading files. It gets those that were used as ``reading``."""

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        flags = {name: arguments.pop(name) for name in _READING}
        flags["types"] = pairs(listed(flags["types"]), "--types", "zip=category") or None
        command(
            **arguments,
            reading={name: each for name, each in flags.items() if each not in (None, [])},
        )

    signature, keyword = inspect.signature(command), inspect.Parameter.KEYWORD_ONLY
    own = [each for each in signature.parameters.values() if each.name != "reading"]
    added = [
        inspect.Parameter(name, keyword, default=None, annotation=kind)
        for name, kind in _READING.items()
    ]
    with_flags.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
    return with_flags


def listed(values: Sequence[str] | None) -> list[str] | None:
    """The items of a flag that may be repeated, or hold commas. ``\\,`` is a comma in a name."""
    items = [item for value in values or () for item in re.split(r"(?<!\\),", value)]
    return [item.replace("\\,", ",").strip() for item in items if item.strip()] or None


def pairs(items: Sequence[str] | None, flag: str, example: str) -> dict[str, str]:
    for item in items or ():
        if "=" not in item:
            raise InputError(f"{flag} got {item!r}. Write it like {example}.")
    return {name: value for name, _, value in (item.rpartition("=") for item in items or ())}


def refuse_to_replace(out: str | None, *inputs: str | Path) -> None:
    if out is None or not (target := Path(out).expanduser()).is_file():
        return
    if any(Path(each).exists() and target.samefile(each) for each in inputs):
        raise InputError(f"--out {out} would replace an input. Choose another name.")
