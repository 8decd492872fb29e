"""``fewest select``: the main job."""

import sys
import time as clock
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fewest.cli import options as shared
from fewest.cli.decisions import By, sets_a_threshold, show_subgroups
from fewest.cli.flag_groups import leading_with
from fewest.cli.options import CONSTRAINTS, OUTPUT, RUNNING, listed, option, reads_a_table
from fewest.cli.output import print_json, show_lines, show_screen, show_text, show_warnings
from fewest.core.errors import counted
from fewest.core.shell import for_shell
from fewest.core.terminal import shortened

if TYPE_CHECKING:
    from fewest.api.forecast import Forecast
    from fewest.api.result import Result

_CHOICE = "How to choose"


@leading_with("target", "out", "max_features", "keep", "drop", "group", "time", "effort", "details")
@reads_a_table
@sets_a_threshold
def select(
    data: shared.Data,
    target: shared.Target = None,
    labels: shared.Labels = None,
    task: shared.Task = None,
    positive: shared.Positive = None,
    event: shared.Event = None,
    entry: shared.Entry = None,
    horizon: shared.Horizon = None,
    exposure: shared.Exposure = None,
    metric: shared.Metric = None,
    out: shared.RunOut = None,
    overwrite: shared.Overwrite = False,
    json: shared.Json = False,
    details: Annotated[
        bool, option(OUTPUT, "Also print every warning, size and setting.", "--details")
    ] = False,
    quiet: shared.Quiet = False,
    models: Annotated[
        str | None,
        option(
            _CHOICE,
            "Any of ridge, logistic, lda, bayes, polynomial, neighbours, kernel, tree, forest and "
            "boosting, or average; scorecard; cox or poisson; "
            "or a scikit-learn class such as 'SVC(C=10)'. Default: those that suit.",
            metavar="A,B",
        ),
    ] = None,
    search: Annotated[
        str | None,
        option(
            _CHOICE,
            "forward, backward, exhaustive, beam, generalized, generalized_backward, plus_minus, "
            "floating, floating_backward, annealing, genetic, elimination or swaps. "
            "Default: the built-in path.",
            metavar="NAME",
        ),
    ] = None,
    sizes: Annotated[
        str | None,
        option(
            _CHOICE,
            "Sizes that each get a model and an estimate. Default: 1,2,3,5,10,...",
            metavar="K,K",
        ),
    ] = None,
    size_rule: Annotated[
        str,
        option(_CHOICE, "auto, best, or lean: the fewest within the error bar.", metavar="RULE"),
    ] = "auto",
    tolerance: Annotated[
        float | None,
        option(
            _CHOICE, "The share of loss to give up for fewer columns. Default: 0.05.", metavar="X"
        ),
    ] = None,
    tune: Annotated[
        str,
        option(_CHOICE, "Tune settings before, after or joint with the columns.", metavar="WHEN"),
    ] = "joint",
    assess: Annotated[
        str, option(_CHOICE, "auto, nested, bbc, holdout or none.", metavar="HOW")
    ] = "auto",
    effort: shared.Effort = "normal",
    max_features: Annotated[
        int | None, option(CONSTRAINTS, "The most columns to choose.", metavar="K")
    ] = None,
    keep: Annotated[
        list[str] | None, option(CONSTRAINTS, "Columns always to use.", metavar="COLS")
    ] = None,
    adjust: Annotated[
        list[str] | None,
        option(CONSTRAINTS, "Covariates to add to, which the model will not need.", metavar="COLS"),
    ] = None,
    drop: shared.Drop = None,
    bundle: Annotated[
        list[str] | None, option(CONSTRAINTS, "Columns that come together.", metavar="NAME=GLOB")
    ] = None,
    costs: Annotated[
        str | None, option(CONSTRAINTS, "A table of names and costs.", metavar="FILE")
    ] = None,
    budget: Annotated[
        float | None, option(CONSTRAINTS, "The most that they may cost.", metavar="X")
    ] = None,
    monotone: Annotated[
        list[str] | None,
        option(CONSTRAINTS, "An effect runs up or down, or is free.", metavar="COL=WAY"),
    ] = None,
    points: Annotated[
        list[str] | None,
        option(_CHOICE, "A scorecard's scale: base=600,odds=50,double=20.", metavar="NAME=X"),
    ] = None,
    group: shared.Group = None,
    time: shared.Time = None,
    weight: shared.Weight = None,
    by: By = None,
    folds: shared.Folds = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    time_limit: Annotated[
        str | None, option(RUNNING, "Stop with the best so far: 90s, 5m, 2h.", metavar="T")
    ] = None,
    max_evaluations: Annotated[
        int | None,
        option(RUNNING, "The most pipelines and sizes that a choice tries.", metavar="N"),
    ] = None,
    dry_run: Annotated[
        bool, option(RUNNING, "Show the plan, time and memory only.", "--dry-run")
    ] = False,
    resume: Annotated[bool, option(RUNNING, "Continue the run in --out.", "--resume")] = False,
    scheduler: Annotated[
        str | None, option(RUNNING, "Run on this Dask scheduler.", metavar="ADDRESS")
    ] = None,
    *,
    deciding: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Choose a few columns and a model, and say how well they will do.

    \b
    Examples:
      fewest select churn.csv --target Churn --out run/
      fewest select genes.csv --target cancer --group patient --max-features 10
      fewest select train.data --labels train.labels --effort quick --json
    """
    flags = dict(locals(), keep=listed(keep), drop=listed(drop), verbose=not quiet, **deciding)
    flags["adjust"] = listed(adjust)
    flags["sizes"] = sizes and [
        int(each) if each.strip().isdecimal() else each for each in sizes.split(",")
    ]
    flags["monotone"] = shared.pairs(listed(monotone), "--monotone", "income=down") or None
    flags["points"] = shared.pairs(listed(points), "--points", "base=600,double=20") or None
    own = {"data", "json", "details", "quiet", "deciding"}
    _run(data, {name: flags[name] for name in flags.keys() - own}, json, details)


def _run(data: str, flags: dict[str, Any], json: bool, details: bool) -> None:
    if flags["dry_run"]:
        from fewest.api.options import Options
        from fewest.api.selection import forecast_selection

        _show_forecast(forecast_selection(data, Options(**flags)), json)
        return
    try:
        result = _select(data, flags)
    except KeyboardInterrupt:
        advice = (
            "Add --resume to continue." if flags["out"] else "With --out, a run can be resumed."
        )
        raise KeyboardInterrupt(advice) from None
    show_result(result, flags["out"], json, details)


def _select(data: str, flags: dict[str, Any]) -> "Result":
    """The workers load their libraries while this process loads its own."""
    started, command = clock.time(), for_shell("fewest", *sys.argv[1:])
    from fewest.api.workers import started_workers

    with started_workers(flags["jobs"], flags["scheduler"], flags["assess"]) as workers:
        from fewest.api.options import Options
        from fewest.api.selection import run_selection

        return run_selection(data, Options(**flags), command, started=started, early=workers)


def show_result(result: "Result", out: str | None, json: bool, details: bool = False) -> None:
    from fewest.record.card_text import card_lines
    from fewest.record.curve import PICKING, size_lines
    from fewest.record.screen import first_screen
    from fewest.record.wording import detail_lines
    from fewest.storage.layout import REPORT

    if json:
        print_json(result.to_dict())
        return
    record = result.record
    note = "" if out is None else f"# or open {shortened(str(Path(out) / REPORT), 78)}"
    show_screen(first_screen(record, out), note)
    show_text("\n".join(card_lines(record)))
    if details:
        print()
        show_warnings(record.notices, whole=True)
        show_lines(detail_lines(record))
        show_subgroups(record.validation, record.metric)
        if table := size_lines(record):
            show_text("\n".join(["", *table, f"{PICKING} --size K uses another size."]))


def _show_forecast(forecast: "Forecast", json: bool) -> None:
    from fewest.core.progress import duration

    if json:
        from fewest.api.documents import document

        print_json(document(**vars(forecast)))
        return
    show_warnings(forecast.warnings)
    show_lines(
        {
            "Data": f"{forecast.rows:,} rows x {forecast.columns:,} columns",
            "Candidates": f"{forecast.candidates:,} in {counted(forecast.pipelines, 'pipeline')}",
            "Assessment": forecast.assessment,
            "Fits": f"about {forecast.fits:,}, in {counted(forecast.choices, 'run')} of the choice",
            "Time": f"about {duration(forecast.seconds)} with {counted(forecast.jobs, 'job')}",
            "Memory": f"about {forecast.memory_bytes / 1e9:.1f} GB",
        }
    )
