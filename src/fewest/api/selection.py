"""`select`: the main job."""

import time as clock
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from os import PathLike
from typing import Any, Literal, overload

from threadpoolctl import threadpool_limits

from fewest.api.display import progress_display
from fewest.api.forecast import Forecast, Watcher, forecast
from fewest.api.options import Options
from fewest.api.recording import make_record
from fewest.api.result import Result, check_savable, save_into
from fewest.api.setup import Selection, set_up
from fewest.api.time_limit import TimeLimit, seconds
from fewest.api.workers import started_workers
from fewest.assessment.loop import Runner
from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import NO_FOLDS
from fewest.auto.procedure import Conclusion
from fewest.core.columns import Columns
from fewest.core.errors import plain_interruptions
from fewest.core.files import guarding_inputs
from fewest.core.progress import Callback
from fewest.execution.journal import Journal
from fewest.execution.workers import Workers
from fewest.models.predictor import Predictor
from fewest.storage import RunFolder


@overload
def select(
    data: Any, target: Any = None, *, dry_run: Literal[False] = False, **options: Any
) -> Result: ...
@overload
def select(
    data: Any, target: Any = None, *, dry_run: Literal[True], **options: Any
) -> Forecast: ...
@overload
def select(
    data: Any, target: Any = None, *, dry_run: bool, **options: Any
) -> Result | Forecast: ...
def select(
    data: Any,
    target: Any = None,
    *,
    labels: Any = None,
    task: str | None = None,
    positive: Any = None,
    event: Any = None,
    entry: Any = None,
    horizon: float | None = None,
    exposure: Any = None,
    metric: Any = None,
    models: Any = None,
    search: Any = None,
    max_features: int | None = None,
    sizes: Any = None,
    size_rule: str = "auto",
    tolerance: float | None = None,
    tune: str = "joint",
    keep: Columns | None = None,
    drop: Columns | None = None,
    adjust: Columns | None = None,
    bundle: Any = None,
    costs: Any = None,
    budget: float | None = None,
    monotone: Any = None,
    points: Any = None,
    group: Any = None,
    time: Any = None,
    weight: Any = None,
    by: Any = None,
    threshold: float | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    error_costs: Any = None,
    cv: Any = None,
    folds: Any = None,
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
) -> Result | Forecast:
    """Choose a few columns and a model, and estimate how well they will do on new rows.

    The whole choice is repeated in outer folds, whose held-out rows give the estimate. The final
    model is fitted on all rows. Each keyword is also a flag of ``fewest select``.

    Parameters
    ----------
    data : path, frame, array or sparse matrix
    target : str, int or array
        The column to predict, by name or position, or its values.
    labels : path, frame, array, or a list of paths and frames, optional
        The values to predict, covariates and groups, where they are in a table of their own. It
        is joined on the identifier that it shares with ``data``, or that ``id`` names.
    task : {"classification", "regression", "survival", "counts"}, optional
        By default, told from the target.
    positive : optional
        The class that F1 and average precision treat as positive, or the status that is the event.
    event : str or array, optional
        Whether each row's time, which is then the target, ended in the event or was censored.
    entry : str or array, optional
        For delayed entry: when each row came under observation, on the target's clock.
    horizon : float, optional
        The time by which the event's chance is predicted. By default the events' median time.
    exposure : str or array, optional
        For counts: for how long, or among how many, each row's events were counted.
    metric : str, scorer or function, optional
        By default ``"ber"``, the balanced error, for classes and ``"rmse"`` for numbers. Also a
        scikit-learn scorer, the name of one, or ``f(y_true, y_pred)``.
    models : str or list, optional
        Built-in models by name, scikit-learn estimators, or ``(estimator, grid)`` pairs.
    search : str or Strategy, optional
        One search to use in place of the built-in ways to order columns.
    max_features : int, optional
        The most columns to choose. A bundle counts as one.
    sizes : list of int, optional
        The sizes that each get a model and an estimate of their own, for `Result.at`. By default
        1, 2, 3, 5, 10, 20, 50 and so on, up to all columns.
    size_rule : {"auto", "best", "lean"}
        The fewest columns within ``tolerance`` of the best; the lowest loss; or the fewest within
        one standard error of it.
    tolerance : float, optional
        The share of the loss that a shorter list may give up. By default 0.05, and 0.005 under
        ``max_features`` or ``budget``.
    tune : {"joint", "before", "after"}
        When a model's setting is chosen, relative to the columns.
    keep, drop : names, positions or patterns, optional
        Columns or bundles that must, and must not, be chosen.
    adjust : names, positions or patterns, optional
        Covariates, such as the batch. Columns are chosen and judged for what they add to them,
        but the model does not need them.
    bundle : dict, optional
        Columns that are chosen together, such as ``{"gyro": "gyro_*"}``.
    costs : dict or path, optional
        The cost of each column, pattern or bundle.
    budget : float, optional
        The most that the chosen columns may cost.
    monotone : dict, optional
        For each column or pattern, whether the prediction goes ``"up"`` or ``"down"`` with it, or
        a category's levels from the lowest prediction to the highest. Only models that obey are
        tried. ``"free"`` lets a scorecard's points turn along a column.
    points : dict, optional
        A scorecard's scale. By default ``{"base": 600, "odds": 50, "double": 20}``: at 600 the
        odds against the positive class are 50 to 1, and 20 more points double them.
    group, time, weight : str or array, optional
        Who each row belongs to, when it was recorded, and how much it counts. The audit adds the
        groups and the time order that it finds, unless given ``"none"``.
    by : str or array, optional
        A column, such as the site, whose subgroups each get an estimate. It stays a candidate.
    threshold, sensitivity, specificity : float, optional
        For two classes: the probability from which a row is called positive, or a rate to reach.
    error_costs : dict, optional
        Or else the costs of a missed positive and of a false alarm, as ``{"fn": 5, "fp": 1}``.
    cv : int, splitter or iterable of splits, optional
        The outer folds, as in scikit-learn. It has no flag.
    folds : str or array, optional
        Or the outer fold of each row. One marked -1 or "train" is never held out.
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
        Or a `Forecast`, with ``dry_run``.

    Notes
    -----
    An estimator in ``models`` gets filled, scaled and encoded numbers, so one that refers to
    columns, such as a ``ColumnTransformer``, is refused, as is a precomputed kernel.
    `fewest.WrapperSelector` and `fewest.assess` pass a frame on as it is.

    Under ``time_limit``, no fit starts unless there is time for the slowest so far, and the other
    sizes get their models only if time is left.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(80, 20))
    >>> result = select(X, X[:, 3] - 2 * X[:, 7], effort="quick")
    >>> result.features
    ['x7', 'x3']
    """
    options = Options(**{name: value for name, value in locals().items() if name != "data"})
    if dry_run:
        return forecast_selection(data, options)
    return run_selection(data, options, options.as_call(data), started=clock.time())


def run_selection(
    data: Any, options: Options, command: str, *, started: float, early: Workers | None = None
) -> Result:
    """The work of `select`. Its time limit runs from ``started``; its record names ``command``.

    ``early`` are its workers, if they have been started already.
    """
    limit = None if options.time_limit is None else TimeLimit(started, seconds(options.time_limit))
    with (
        plain_interruptions(),
        guarding_inputs(),
        _claim_folder(options) as folder,
        early or started_workers(options.jobs, options.scheduler, options.assess) as workers,
        progress_display(options.verbose, options.callback) as callback,
        threadpool_limits(1),  # A sum that is split over threads rounds differently.
    ):
        run = set_up(data, options)
        if folder is not None:
            check_savable(run.portfolio.pipelines)
        with _open_journal(folder, run) as journal:
            watcher = Watcher(run, callback)
            watcher.announce(workers.width, limit)
            found = _perform(run, Runner(workers, journal, watcher.report), watcher, limit)
        record = make_record(run, *found, command)
        if folder is not None:
            save_into(folder, record)
    return Result(record)


def forecast_selection(data: Any, options: Options) -> Forecast:
    with Workers(options.jobs, options.scheduler) as workers, threadpool_limits(1):
        return forecast(set_up(data, options), workers.width)


def _perform(
    run: Selection, runner: Runner, watcher: Watcher, limit: TimeLimit | None
) -> tuple[Conclusion, dict[str, Predictor], list[FoldResult | None]]:
    """Under a time limit the model comes first, and is made here: there must be an answer."""
    experiment = run.experiment
    timed = replace(experiment, ends_at=None if limit is None else limit.assessing_ends)
    fitted: list[tuple[Conclusion, dict[str, Predictor]]] = []

    def fit_final_models(final: Conclusion) -> None:
        fitted.append(final.fitted(run.portfolio, run.data, timed.deadline))

    if limit is None:
        folds = runner.conclusion_and_folds(experiment, watcher.hear, fit_final_models)
        return *fitted[0], folds
    alone = replace(experiment, scheme=NO_FOLDS, ends_at=limit.choosing_ends)
    replace(runner, workers=Workers()).conclusion_and_folds(alone, watcher.hear, fit_final_models)
    final, predictors = fitted[0]
    folds = (
        [] if final.out_of_time else runner.conclusion_and_folds(timed, watcher.hear, known=final)
    )
    return final, predictors, folds


def _open_journal(
    folder: RunFolder | None, run: Selection
) -> AbstractContextManager[Journal | None]:
    if folder is None:
        return nullcontext()
    return Journal(
        folder.journal_path, run.identity(), resume=folder.resume, overwrite=folder.overwrite
    )


def _claim_folder(options: Options) -> AbstractContextManager[RunFolder | None]:
    if options.out is None:
        return nullcontext()
    return RunFolder(options.out, overwrite=options.overwrite, resume=options.resume)
