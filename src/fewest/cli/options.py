"""Options that several commands share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from fewest.cli.flag_groups import flag_group
from fewest.core.errors import InputError


def option(panel: str, text: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=text, rich_help_panel=panel, metavar=metavar)


TARGET, ROWS, RUNNING, OUTPUT = "What to predict", "About the rows", "Running", "Output"
CONSTRAINTS, FILES = "Constraints", "Reading the file (worked out if not given)"

Data = Annotated[str, typer.Argument(help="A table, or - for standard input.", metavar="DATA")]
Run = Annotated[str, typer.Argument(help="The folder of a saved run.", metavar="RUN")]
Target = Annotated[
    str | None, option(TARGET, "The column to predict: a name, a position, or last.", metavar="COL")
]
Labels = Annotated[str | None, option(TARGET, "A file with one true value a row.", metavar="FILE")]
Task = Annotated[
    str | None,
    option(
        TARGET,
        "classification, regression, survival or counts. Default: told from the target.",
        metavar="TASK",
    ),
]
Positive = Annotated[
    str | None, option(TARGET, "The positive class, or the event.", metavar="LABEL")
]
Event = Annotated[
    str | None, option(TARGET, "Survival: whether each time ended in the event.", metavar="COL")
]
Horizon = Annotated[
    float | None, option(TARGET, "Survival: predict the event's chance by then.", metavar="T")
]
Exposure = Annotated[
    str | None, option(TARGET, "Counts: how long each row was observed.", metavar="COL")
]
Metric = Annotated[
    str | None,
    option(
        TARGET,
        "ber (default), error, auc, average_precision, f1, log_loss or brier; "
        "rmse (default), mse, mae or r2; c_index (default), auc or brier; poisson_deviance.",
        metavar="NAME",
    ),
]
Drop = Annotated[list[str] | None, option(CONSTRAINTS, "Columns never to use.", metavar="COLS")]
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
Quiet = Annotated[bool, option(OUTPUT, "Show no progress.", "--quiet")]
Effort = Annotated[str, option(RUNNING, "quick, normal or thorough.", metavar="LEVEL")]
RunOut = Annotated[str | None, option(OUTPUT, "Save the run and its report here.", metavar="DIR")]
Overwrite = Annotated[bool, option(OUTPUT, "Replace the run in --out.", "--overwrite")]
Trust = Annotated[
    list[str] | None,
    option(RUNNING, "Types that a saved estimator of your own may import.", metavar="TYPES"),
]

READING_FLAGS: dict[str, Any] = {
    "format": Annotated[
        str | None,
        option(
            FILES,
            "csv, excel, parquet, arff, libsvm, pairs, indices, npy, npz or mat.",
            metavar="NAME",
        ),
    ],
    "sheet": Annotated[
        str | None, option(FILES, "A sheet, or an array in a file.", metavar="NAME")
    ],
    "header": Annotated[
        bool | None,
        option(FILES, "Whether the first row names the columns.", "--header/--no-header"),
    ],
    "skip_rows": Annotated[int | None, option(FILES, "Lines above the table.", metavar="N")],
    "delimiter": Annotated[str | None, option(FILES, "A character, tab or space.", metavar="CHAR")],
    "decimal": Annotated[str | None, option(FILES, "The decimal mark: . or ,", metavar="CHAR")],
    "encoding": Annotated[str | None, option(FILES, "Such as shift_jis.", metavar="NAME")],
    "date_order": Annotated[str | None, option(FILES, "dmy, mdy or ymd.", metavar="ORDER")],
    "features_in_rows": Annotated[
        bool | None,
        option(
            FILES,
            "Each row is a feature, as in gene expression.",
            "--features-in-rows/--samples-in-rows",
        ),
    ],
    "missing": Annotated[
        list[str] | None, option(FILES, "A spelling of a missing value.", metavar="TEXT")
    ],
    "types": Annotated[
        list[str] | None,
        option(FILES, "Read a column as number, category or date.", metavar="COL=TYPE"),
    ],
}


def reading_options(**flags: Any) -> dict[str, Any]:
    """Those of the flags for reading that were used, as keywords."""
    flags["types"] = pairs(listed(flags["types"]), "--types", "zip=category") or None
    return {name: each for name, each in flags.items() if each not in (None, [])}


reads_a_table = flag_group("reading", READING_FLAGS, reading_options)


def listed(values: Sequence[str] | None) -> list[str] | None:
    """The items of a flag that may be repeated, or hold commas. ``\\,`` is a comma in a name."""
    items = [item for value in values or () for item in re.split(r"(?<!\\),", value)]
    return [item.replace("\\,", ",").strip() for item in items if item.strip()] or None


def pairs(items: Sequence[str] | None, flag: str, example: str) -> dict[str, str]:
    """Items such as ``NAME=VALUE``. Either side may hold ``<=`` or ``>=``, as labels often do."""
    found = {}
    for item in items or ():
        match = re.fullmatch(r"(.*(?<![<>]))=(.*)", item) or re.fullmatch(r"(.*)=(.*)", item)
        if match is None:
            raise InputError(f"{flag} got {item!r}. Write it like {example}.")
        found[match[1]] = match[2]
    return found


def refuse_to_replace(out: str | None, *inputs: str | Path | None) -> None:
    if out is None or not (target := Path(out).expanduser()).is_file():
        return
    paths = (Path(each).expanduser() for each in inputs if each is not None)
    if any(path.exists() and target.samefile(path) for path in paths):
        raise InputError(f"--out {out} would replace an input. Choose another name.")
