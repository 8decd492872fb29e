"""`select`: the main job."""

import inspect
import time as clock
from collections.abc import Mapping
from contextlib import ExitStack
from os import PathLike
from typing import Any

from threadpoolctl import threadpool_limits

from fewest.api.display import progress_display
from fewest.api.forecast import Forecast, forecast
from fewest.api.recording import make_record
from fewest.api.request import make_request, seconds
from fewest.api.result import Result, save_into
from fewest.api.running import make_work, open_journal, outer_plan, run
from fewest.core.errors import InputError
from fewest.core.progress import Callback, Progress
from fewest.core.space import Columns
from fewest.evaluation.workers import Workers
from fewest.storage import RunFolder

_HOW_TO_RUN = ("jobs", "scheduler", "dry_run", "out", "overwrite", "resume", "callback", "verbose")
_IN_THE_DATA = ("target", "labels", "group", "time", "weight")


def select(
    data: Any,
    target: Any = None,
    *,
    labels: Any = None,
    task: str | None = None,
    positive: Any = None,
    metric: str | None = None,
    models: Any = None,
    search: Any = None,
    max_features: int | None = None,
    size_rule: str = "auto",
    tune: str = "joint",
    keep: Columns | None = None,
    drop: Columns | None = None,
    bundle: Any = None,
    costs: Any = None,
    budget: float | None = None,
    group: Any = None,
    time: Any = None,
    weight: Any = None,
    assess: str = "auto",
    effort: str = "normal",
    seed: int = 0,
    time_limit: float | str | None = None,
    max_evaluations: int | None = None,
    jobs: int = 1,
    scheduler: Any = None,
    dry_run: bool = False,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    callback: Callback | None = None,
    verbose: bool = False,
    **reading: Any,
) -> Any:
    """Choose a few columns and a model, and estimate how well they will do on new rows.

    The whole choice is repeated in outer folds, whose held-out rows give the estimate. The final
    model is fitted on all rows. Each keyword is also a flag of ``fewest select``.

    Parameters
    ----------
    data : path, frame, array or sparse matrix
    target : str, int or array
        The column to predict, by name or position, or its values.
    labels : path or array, optional
        The values to predict, where they are in a file of their own.
    task : {"classification", "regression"}, optional
        By default, told from the target.
    positive : optional
        The class that F1 and average precision treat as positive.
    metric : str, optional
        By default ``"ber"``, the balanced error, for classes and ``"rmse"`` for numbers.
    models : str or list, optional
        Built-in models by name, scikit-learn estimators, or ``(estimator, grid)`` pairs.
    search : str or Strategy, optional
        One search to use in place of the built-in ways to order columns.
    max_features : int, optional
        The most columns to choose. A bundle counts as one.
    size_rule : {"auto", "best", "lean"}
        Fewer columns where that costs nothing measurable; the lowest loss; or the smallest subset
        within one standard error.
    tune : {"joint", "before", "after"}
        When a model's setting is chosen, relative to the columns.
    keep, drop : names, positions or patterns, optional
        Columns that must, and must not, be chosen.
    bundle : dict, optional
        Columns that are chosen together, such as ``{"gyro": "gyro_*"}``.
    costs : dict or path, optional
        The cost of each column, pattern or bundle.
    budget : float, optional
        The most that the chosen columns may cost.
    group, time, weight : str or array, optional
        Who each row belongs to, when it was recorded, and how much it counts.
    assess : {"auto", "nested", "bbc", "holdout", "none"}
    effort : {"quick", "normal", "thorough"}
    seed : int, default 0
    time_limit : seconds, or text such as ``"5m"``, optional
        Return the best so far at about this time.
    max_evaluations : int, optional
        The most pairs of a pipeline and a size that each choice may try.
    jobs : int, default 1
        Processes to use; -1 for all cores. The answer does not depend on it.
    scheduler : str or distributed.Client, optional
        A Dask cluster to run on.
    dry_run : bool, default False
        Return a `Forecast` of the work, and do none of it.
    out : path, optional
        A folder in which to journal the work and save the run.
    overwrite, resume : bool, default False
        Replace the run in ``out``, or continue an interrupted one.
    callback : callable, optional
        Is given a `Progress` at each step.
    verbose : bool, default False
        Show progress on standard error.
    **reading
        How to read ``data``: any field of `fewest.tables.ReadOptions`.

    Returns
    -------
    Result

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(80, 20))
    >>> result = select(X, X[:, 3] - 2 * X[:, 7], effort="quick")
    >>> result.features
    ['x7', 'x3']
    """
    options = {name: value for name, value in locals().items() if name not in ("data", "reading")}
    return run_selection(data, options, reading)


def run_selection(
    data: Any, given: Mapping[str, Any], reading: Mapping[str, Any], command: str | None = None
) -> Result | Forecast:
    """`select`, with the ``command`` that the record should name as its origin."""
    options, started = DEFAULTS | dict(given), clock.time()
    ends_at = None if options["time_limit"] is None else started + seconds(options["time_limit"])
    if options["resume"] and options["out"] is None:
        raise InputError("--resume continues the run in a folder. Name the folder with --out.")
    with ExitStack() as stack:
        folder = None
        if options["out"] is not None and not options["dry_run"]:
            folder = RunFolder(
                options["out"], overwrite=options["overwrite"], resume=options["resume"]
            )
            stack.enter_context(folder)
        workers = stack.enter_context(Workers(options["jobs"], options["scheduler"]))
        callback = stack.enter_context(progress_display(options["verbose"], options["callback"]))
        request = make_request(data, options, reading)
        plan, expected = outer_plan(request), 0.0
        deciding = {
            name: options[name]
            for name in DEFAULTS
            if name not in (*_HOW_TO_RUN, *_IN_THE_DATA, "time_limit")
        }
        journal = stack.enter_context(open_journal(folder, request, deciding))
        if options["dry_run"] or callback:
            with threadpool_limits(1):
                ahead = forecast(request, plan, workers.width)
            if options["dry_run"] or callback is None:
                return ahead
            callback(Progress(f"Plan: {ahead}", seconds_left=(expected := ahead.seconds)))
        work = make_work(request, plan, ends_at)
        done = run(work, workers, journal, callback, expected)
        spelled = _spelled(options, reading)
        with threadpool_limits(1):
            record = make_record(request, work, done, command or _call(data, spelled), spelled)
        if folder is not None:
            save_into(folder, record)
    return Result(record)


DEFAULTS = {
    name: parameter.default
    for name, parameter in inspect.signature(select).parameters.items()
    if name not in ("data", "reading")
}


def _spelled(options: Mapping[str, Any], reading: Mapping[str, Any]) -> dict[str, str]:
    changed = {
        name: value
        for name, value in options.items()
        if name not in _HOW_TO_RUN
        and not (type(value) is type(DEFAULTS[name]) and value == DEFAULTS[name])
    }
    return {name: _spell(name, value) for name, value in (changed | dict(reading)).items()}


def _spell(name: str, value: Any) -> str:
    """Python for a value; the rows' own values stay out of the record, and go by a name."""
    if isinstance(value, PathLike):
        return repr(str(value))
    holds_rows = name in ("data", *_IN_THE_DATA) and not isinstance(value, str | int)
    return name if holds_rows else " ".join(repr(value).split())


def _call(data: Any, options: Mapping[str, str]) -> str:
    arguments = [_spell("data", data), *(f"{name}={value}" for name, value in options.items())]
    return f"fewest.select({', '.join(arguments)})"
