"""The commands that use a saved run: ``predict``, ``evaluate`` and ``report``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fewest.cli import options as shared
from fewest.cli.decisions import By, sets_a_threshold
from fewest.cli.options import OUTPUT, TARGET, listed, option, pairs, reads_a_table
from fewest.cli.output import (
    libraries_aside,
    print_json,
    show_lines,
    show_text,
    show_warnings,
    tell,
)
from fewest.core.errors import InputError, counted
from fewest.core.terminal import printable

if TYPE_CHECKING:
    from fewest.api.result import Result

Size = Annotated[
    int | None, option(TARGET, "Use the model with at most so many columns.", metavar="K")
]
Budget = Annotated[
    float | None, option(TARGET, "Use the best model that costs at most this.", metavar="X")
]


@reads_a_table
@sets_a_threshold
def predict(
    run: shared.Run,
    data: shared.Data,
    out: Annotated[
        str | None, option(OUTPUT, "Write here, not to standard output.", metavar="FILE")
    ] = None,
    id: Annotated[
        str | None, option(OUTPUT, "A column to copy into the output.", metavar="COL")
    ] = None,
    horizon: shared.Horizon = None,
    interval: Annotated[
        float | None,
        option(OUTPUT, "Add low and high ends that hold this share of numbers.", metavar="LEVEL"),
    ] = None,
    explain: Annotated[
        int | None, option(OUTPUT, "Add the columns that moved each row most.", metavar="N")
    ] = None,
    size: Size = None,
    budget: Budget = None,
    trust: shared.Trust = None,
    *,
    deciding: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Score new rows: a CSV of predictions and probabilities.

    Only the chosen columns are needed, in any order.

    \b
    Examples:
      fewest predict run/ next_month.csv --id customerID --out scores.csv
      fewest predict run/ applicants.csv --threshold 0.2 --explain 3
    """
    from fewest.api.rows import score_sheet
    from fewest.tables import write_csv

    record = opened(run, trust, size, budget).with_threshold(**deciding).record
    reading["id"] = id
    with libraries_aside():
        columns, notices = score_sheet(record, data, reading, id, horizon, interval, explain)
    show_warnings(notices, stderr=True)
    write_csv(columns, out)
    if out not in (None, "-"):
        tell(f"Wrote {counted(len(columns['prediction']), 'prediction')} to {out}")


@reads_a_table
@sets_a_threshold
def evaluate(
    run: shared.Run,
    data: shared.Data,
    labels: shared.Labels = None,
    metric: Annotated[str | None, option(TARGET, "Default: the run's own.", metavar="NAME")] = None,
    label_map: Annotated[
        list[str] | None, option(TARGET, "Read a label as one of the run's.", metavar="OLD=NEW")
    ] = None,
    json: shared.Json = False,
    report: Annotated[
        str | None, option(OUTPUT, "Also write an HTML report on these rows.", metavar="FILE")
    ] = None,
    recalibrate: Annotated[
        str | None,
        option(OUTPUT, "Also save the model with its calibration refitted here.", metavar="DIR"),
    ] = None,
    overwrite: Annotated[
        bool, option(OUTPUT, "Replace the run in --recalibrate.", "--overwrite")
    ] = False,
    by: By = None,
    size: Size = None,
    budget: Budget = None,
    trust: shared.Trust = None,
    *,
    deciding: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Judge a saved run on untouched rows, beside its own estimate.

    \b
    Examples:
      fewest evaluate run/ test.csv --by site --report outside.html
      fewest evaluate run/ valid.data --labels valid.labels --json
      fewest evaluate run/ last_year.csv --recalibrate run-2/
    """
    from fewest.api.cohort import Cohort
    from fewest.api.evaluation import evaluation_lines, evaluation_tables
    from fewest.api.recalibration import recalibrated
    from fewest.api.result import Result, evaluated

    result = opened(run, trust, size, budget).with_threshold(**deciding)
    renamed = pairs(label_map, "--label-map", "Yes=1") or None
    if (
        recalibrate is not None
        and Path(recalibrate).expanduser().resolve() == _folder(run).resolve()
    ):
        raise InputError(f"--recalibrate would replace the run in {run}. Name another folder.")
    cohort = Cohort.read(result.record, data, labels, renamed, by, metric, reading)
    found = evaluated(cohort, report)
    if json:
        print_json(found.to_dict())
    else:
        show_warnings(found.warnings)
        show_lines(evaluation_lines(found), strong=("Measured",))
        show_text("\n".join(evaluation_tables(found)))
    if recalibrate is not None:
        Result(recalibrated(cohort)).save(recalibrate, overwrite=overwrite)
        tell(f"Saved the recalibrated model in {recalibrate}. The figures are from before that.")


def report(
    run: shared.Run,
    out: Annotated[
        str | None, option(OUTPUT, "Default: report.html in the run.", metavar="FILE")
    ] = None,
    supplement: Annotated[
        str | None,
        option(OUTPUT, "Write tables, figures and Methods for a paper here.", metavar="DIR"),
    ] = None,
    size: Size = None,
    budget: Budget = None,
    trust: shared.Trust = None,
) -> None:
    """Draw a saved run's HTML report again, without refitting.

    \b
    Examples:
      fewest report run/ --out for_review.html
      fewest report run/ --supplement paper/
    """
    from fewest.storage.layout import REPORT

    result = opened(run, trust, size, budget)
    if supplement is not None:
        result.supplement(supplement)
        print(printable(supplement))
        if out is None:
            return
    point = size if budget is None else f"budget-{budget:g}"
    path = out or _folder(run) / (REPORT if point is None else f"report-{point}.html")
    result.report(path)
    print(printable(path))


def opened(
    run: str, trust: list[str] | None, size: int | None = None, budget: float | None = None
) -> "Result":
    from fewest.api.result import load
    from fewest.core.files import note_input

    result = load(run, trust=listed(trust) or ())
    note_input(result.record.data.source)
    return result if size is None and budget is None else result.at(size, budget=budget)


def _folder(run: str) -> Path:
    path = Path(run).expanduser()
    return path if path.is_dir() else path.parent
