"""``diagnose``: run the curves on one set of folds, and read them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewest.assessment.diagnosis import curves
from fewest.assessment.diagnosis.curves import Series
from fewest.assessment.diagnosis.flexibility import choose_sweep
from fewest.assessment.diagnosis.result import Diagnosis
from fewest.assessment.diagnosis.trials import Losses, Subject, TrialRunner
from fewest.assessment.diagnosis.verdicts import Verdict, verdict
from fewest.assessment.estimators import checked_data
from fewest.assessment.schemes import given_scheme
from fewest.core.arrays import Array, Data, Estimator
from fewest.core.checks import check_count
from fewest.core.errors import InputError, listing
from fewest.data import Dataset
from fewest.execution.workers import Workers
from fewest.metrics import get_metric
from fewest.theory.checks import check_share

Truth = Callable[[Data], ArrayLike] | ArrayLike


def diagnose(
    estimator: Estimator,
    X: Data,
    y: ArrayLike,
    *,
    metric: str | None = None,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    truth: Truth | None = None,
    parameter: str | None = "auto",
    values: Iterable[Any] | None = None,
    shares: Sequence[float] = (0.1, 0.25, 0.5, 0.75),
    n_resamples: int = 20,
    seed: int = 0,
    n_jobs: int | None = 1,
    scheduler: Any = None,
) -> Diagnosis:
    """Find out whether a model underfits or overfits, and whether more rows would help.

    Parameters
    ----------
    estimator : estimator
        Any classifier, regressor or pipeline. Only copies of it are fitted.
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
    y : array of shape (n_rows,)
    metric : str, optional
        For the curves and the verdict; by default ``ber`` or ``rmse``.
    cv : int, splitter or list of splits, default=5
    groups, time, sample_weight : array of shape (n_rows,), optional
        They hold in the folds, the smaller and resampled training sets, the fits and the figures.
    truth : function of X, or array of shape (n_rows,), optional
        The best possible value or label for each row. With it, noise is told from bias.
    parameter : str or None, default="auto"
        The parameter to vary. ``"auto"`` knows that of common estimators; None varies none.
    values : list, optional
        The values to give ``parameter``.
    shares : list of float, default=(0.1, 0.25, 0.5, 0.75)
        The parts of the training rows at which to measure, besides all of them.
    n_resamples : int, default=20
        Bootstrap fits in each fold, for bias and variance. 0 leaves those out.
    seed : int, default=0
    n_jobs : int, default=1
        How many fits run at once. It does not change the result.
    scheduler : str or distributed.Client, optional
        The address of a Dask scheduler, or a client of it. The fits then run there.

    Returns
    -------
    Diagnosis

    Notes
    -----
    ``"auto"`` varies the first of ``n_neighbors``, ``max_depth``, ``C``, ``alpha``,
    ``var_smoothing``, ``reg_param``, ``n_estimators`` and ``degree`` that the model has, from a
    pipeline's last step backwards. A model that tunes itself gets no curve unless a parameter is
    named.

    A bootstrap sample holds about 63% of the distinct rows, so the decomposition's ``loss`` tends
    to exceed the cross-validated one. If you can draw fresh training sets, give their predictions
    to `fewest.assessment.diagnosis.decompose`.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> X, y = make_friedman1(200, noise=1, random_state=0)
    >>> found = diagnose(DecisionTreeRegressor(random_state=0), X, y, n_resamples=5)
    >>> found.verdict.fit, found.complexity_curve.axis
    ('overfitting', 'max_depth')
    """
    _check_options(shares, n_resamples, seed)
    data, noticed = checked_data([estimator], X, y, groups=groups, time=time, weights=sample_weight)
    scale = get_metric(metric, data.task)
    data.check_assessable()
    subject = Subject(estimator, data, scale, given_scheme(cv, data, seed))
    sweep = choose_sweep(estimator, parameter, values, min(map(len, subject.trains)))
    best = None if truth is None else _best_predictions(truth, data)
    with Workers(n_jobs, scheduler) as workers:
        trials = TrialRunner(subject, workers)
        if isinstance(full := trials.measure(subject.trains, {}), Exception):
            raise full
        by_rows = curves.by_rows(trials, full, shares, seed)
        by_setting = (
            curves.by_setting(trials, *sweep, required=parameter != "auto") if sweep else []
        )
        terms = curves.by_resample(trials, n_resamples, best, seed) if n_resamples else None
    complexity = curves.as_curve(sweep[0], by_setting, scale) if sweep and by_setting else None
    return Diagnosis(
        verdict=_read(subject, full, by_rows, by_setting, best),
        metric=scale.name,
        training=scale.value(full.training),
        held_out=scale.value(full.held_out),
        baseline=scale.value(subject.baseline),
        decomposition=terms,
        learning_curve=curves.as_curve("rows", by_rows, scale),
        complexity_curve=complexity,
        notices=(*noticed, *subject.scheme.folds.notices, *subject.scheme.notices, *trials.notices),
    )


def _read(
    subject: Subject, full: Losses, by_rows: Series, by_setting: Series, best: Array | None
) -> Verdict:
    metric, floor = subject.metric, 0.0
    if best is not None and metric.needs == subject.data.response.plain_needs:
        floor = float(subject.fold_losses(best[subject.scheme.folds.held_out]).mean())
    slope, slope_error = curves.last_slope(by_rows)
    # A setting counts as more flexible if it fits the training rows better.
    more_flexible = [each.held_out for _, each in by_setting if each.training < full.training]
    return verdict(
        full.training,
        full.held_out,
        subject.baseline,
        slope,
        slope_error=slope_error,
        more_flexible=min(more_flexible, default=None),
        floor=floor,
        metric=metric.name,
    )


def _check_options(shares: Sequence[float], n_resamples: int, seed: int) -> None:
    if not isinstance(shares, Collection):
        raise InputError(f"shares is {shares!r}. Give a list, such as [0.25, 0.5].")
    for share in shares:
        if share != 1:
            check_share("A share of the rows", share)
    check_count("seed", seed, least=0)
    if n_resamples != 0:
        check_count("n_resamples", n_resamples, least=2)


def _best_predictions(truth: Truth, data: Dataset) -> Array:
    """The true function's values, or its labels as class codes."""
    n_rows, classes = len(data.target), data.classes
    best = np.asarray(truth(data.X) if callable(truth) else truth)
    if best.shape != (n_rows,):
        raise InputError(
            f"truth has shape {best.shape}. Give one value for each of {n_rows:,} rows."
        )
    if classes is None:
        if best.dtype.kind not in "biuf" or not np.isfinite(best).all():
            raise InputError("truth is not all finite numbers. Give the true mean of each row.")
        return best.astype(np.float64)
    if not np.isin(best, classes).all():
        raise InputError(
            f"truth must hold the classes {listing(classes)}. Give each row's likeliest."
        )
    return (best[:, None] == classes).argmax(axis=1)
