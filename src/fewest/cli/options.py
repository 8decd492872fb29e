"""Options that several commands share."""

import inspect
import re
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from fewest.cli.flag_groups import Command, flag_group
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
Labels = Annotated[
    list[str] | None,
    option(
        TARGET,
        "A file of true values, covariates or groups, joined by identifier. May be repeated.",
        metavar="FILE",
    ),
]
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
Entry = Annotated[
    str | None, option(TARGET, "Survival: when each row came under observation.", metavar="COL")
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
        "rmse (default), mse, mae or r2; c_index (default), auc or brier; poisson_deviance; "
        "or the name of a scikit-learn scorer.",
        metavar="NAME",
    ),
]
Drop = Annotated[list[str] | None, option(CONSTRAINTS, "Columns never to use.", metavar="COLS")]
Group = Annotated[
    str | None,
    option(
        ROWS,
        "Rows of one value, such as a patient, stay together. Or none.",
        metavar="COL",
    ),
]
Time = Annotated[
    str | None,
    option(ROWS, "Train only on rows before those tested. Or none.", metavar="COL"),
]
Weight = Annotated[str | None, option(ROWS, "How much each row counts.", metavar="COL")]
Folds = Annotated[
    str | None, option(ROWS, "Each row's outer fold; -1 is never held out.", metavar="COL")
]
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
            "csv, excel, parquet, arff, libsvm, pairs, indices, npy, npz, mat, geo, stata, spss, "
            "sas, anndata, r, fixed, olink, adat or cbioportal.",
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
    "samples": Annotated[
        list[str] | None,
        option(FILES, "With features in rows, the columns that are samples.", metavar="PATTERN"),
    ],
    "long": Annotated[
        str | None,
        option(FILES, "A long table's sample, feature and value, or none.", metavar="S,F,V"),
    ],
    "id": Annotated[
        str | None,
        option(FILES, "The identifier on which --labels is joined, or none.", metavar="COL"),
    ],
    "missing": Annotated[
        list[str] | None,
        option(FILES, "A missing value: -999, or glucose=0 for one column.", metavar="TEXT"),
    ],
    "types": Annotated[
        list[str] | None,
        option(FILES, "Read a column as number, category or date.", metavar="COL=TYPE"),
    ],
}


def reading_options(**flags: Any) -> dict[str, Any]:
    """Those of the flags for reading that were used, as keywords."""
    flags["types"] = pairs(listed(flags["types"]), "--types", "zip=category") or None
    flags["missing"] = [_missing(item) for item in flags["missing"] or ()]
    flags["samples"] = listed(flags["samples"])
    return {name: each for name, each in flags.items() if each not in (None, [])}


def _missing(item: str) -> str | dict[str, list[str]]:
    """A spelling for every column, or ``COL=CODE,CODE`` for one."""
    match = re.fullmatch(r"(.*?[^<>=])=(.+)", item)
    return item if match is None else {match[1]: listed([match[2]]) or []}


def reads_a_table(command: Command) -> Command:
    """Give a command the flags for reading that it does not declare, as ``reading``."""
    own = inspect.signature(command).parameters
    offered = READING_FLAGS | {"labels": Labels}
    flags = {name: kind for name, kind in offered.items() if name not in own}
    return flag_group("reading", flags, reading_options)(command)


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
