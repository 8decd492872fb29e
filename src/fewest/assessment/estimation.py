"""``assess``: how well any procedure will do on new rows."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewest.assessment.bbc import summarise_best
from fewest.assessment.candidates import BestOf, configurations
from fewest.assessment.estimators import as_procedure, checked_data, positive_class_notices
from fewest.assessment.held_out import held_out_columns
from fewest.assessment.loop import Experiment, Runner, running
from fewest.assessment.own_metric import metric_for
from fewest.assessment.permutation import permutation_test
from fewest.assessment.pooling import Pooled
from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import draw_scheme
from fewest.assessment.summary import Assessment, summarise
from fewest.core.arrays import Array, Data, Estimator, Floats
from fewest.core.checks import check_count
from fewest.core.errors import Notice
from fewest.core.progress import Callback
from fewest.metrics import Metric
from fewest.stats.bootstrap import point_632
from fewest.stats.estimate import Estimate, tail_risk
from fewest.stats.holdout import defined_loss

_OPTIMISTIC = Notice(
    "optimistic-method",
    "The .632 rule flatters a model that can fit its training rows closely, as selection does. "
    "Use method='.632+' or 'nested'.",
)


def assess(
    estimator: Estimator | Sequence[Estimator],
    X: Data,
    y: ArrayLike,
    *,
    metric: Any = None,
    method: str = "auto",
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    params: Mapping[str, Any] | None = None,
    cv: Any = None,
    repeats: int | None = None,
    test_size: float | None = None,
    effort: str = "normal",
    confidence: float = 0.95,
    permutations: int = 0,
    seed: int = 0,
    n_jobs: int | None = 1,
    scheduler: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    callback: Callback | None = None,
) -> Assessment:
    """Estimate how well ``estimator``, once fitted on all rows, will do on new ones.

    A fresh copy is fitted in each outer fold, so every choice made inside its ``fit`` (preparing,
    selecting, tuning) is judged on rows that took no part in it. Choices made before are not.

    Parameters
    ----------
    estimator : classifier or regressor, or a list of them
        A list stands for the procedure that takes the best of them by cross-validation.
    X : array, sparse matrix or data frame
    y : array-like of shape (n_rows,)
    metric : str, scorer or function, optional
        By default ``"ber"`` for classes and ``"rmse"`` for numbers. Also a scikit-learn scorer,
        the name of one, or ``f(y_true, y_pred)``.
    method : str, default="auto"
        ``"auto"`` takes ``"nested"`` (cross-validation, with folds and repeats to suit the data)
        or, for large data, ``"holdout"``. The others are ``"kfold"``, ``"repeated"``, ``"loo"``,
        ``"train_validation_test"``, ``"bootstrap"``, ``".632"``, ``".632+"`` and ``"bbc"``.
    groups, time, sample_weight : array-like of shape (n_rows,), optional
        They hold in the splits, the fits, the score and the interval.
    params : dict, optional
        For the estimator's ``fit`` or the scorer, as in ``cross_val_score``. One with a value for
        each row is cut with the rows.
    cv : int, splitter or iterable of splits, optional
        The outer folds.
    repeats : int, optional
        Passes of cross-validation, or bootstrap resamples.
    test_size : float, optional
        The share of rows in a hold-out, to the nearest 0.05; by default 0.25.
    effort : {"quick", "normal", "thorough"}
        How many fits ``"auto"`` and ``"nested"`` may spend.
    confidence : float, default=0.95
    permutations : int, default=0
        Shuffles of the target for a permutation test. Each costs a whole assessment.
    seed : int, default=0
        Fixes the splits. It does not seed the estimator.
    n_jobs : int, default=1
        Folds to run at once; -1 for all cores.
    scheduler : str or distributed.Client, optional
        The address of a Dask scheduler, or a client of it. The folds then run there.
    checkpoint : path, optional
        A file that keeps finished folds, so that the same call resumes where it was stopped.
    callback : callable, optional
        Receives a ``Progress`` after each fold.

    Returns
    -------
    Assessment

    Notes
    -----
    ``"kfold"`` is 10 folds, and ``"repeated"`` the same three times. ``"loo"`` leaves out each row
    or group, and understates AUC. ``"train_validation_test"`` chooses on a quarter of the rows,
    refits on three quarters and tests on the rest. ``"bootstrap"`` is the out-of-bag loss of 50
    resamples, which is pessimistic; ``".632"`` mixes in the training loss and flatters a close fit,
    and ``".632+"`` allows for that. ``"bbc"`` corrects the best of a list, a grid search or a
    random search for its luck, and refuses adaptive searches.

    An inner ``cv`` that is a number is replaced by splits that respect the groups and time. In the
    permutation test, groups swap their targets whole, or else shuffle within themselves, and time
    is rotated. A fold whose selector chooses no columns predicts as the baseline does. Columns made
    by one-hot encoding or PCA are not traced in ``frequencies``. Several targets are refused.

    A function for ``metric`` is tried on perfect and on shuffled predictions to learn which way is
    better. A total, such as a summed cost, is divided by the number of rows. It must take
    ``sample_weight`` if there are weights. It may read ``X`` and what it asks for of ``params``,
    but never the fitted model. Its interval comes from a grouped jackknife scaled to 100 bootstrap
    resamples, about 160 calls in all; ``"bbc"`` and ``".632"`` refuse it.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.feature_selection import SelectKBest
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.pipeline import make_pipeline
    >>> X, y = load_wine(return_X_y=True)
    >>> found = assess(make_pipeline(SelectKBest(k=2), GaussianNB()), X, y, cv=5, repeats=1)
    >>> found.estimate.high < found.baseline.value, found.frequencies
    (True, {'x6': 1.0, 'x12': 0.8, 'x11': 0.2})
    """
    tail_risk(confidence)
    check_count("permutations", permutations, least=0)
    listed = isinstance(estimator, list | tuple)
    estimators = configurations(estimator, seed) if listed or method == "bbc" else [estimator]
    data, noticed = checked_data(
        estimators, X, y, params, metric, groups=groups, time=time, weights=sample_weight
    )
    scale = metric_for(metric, data, estimators, method=method)
    procedures = [as_procedure(estimator, scale, metric) for estimator in estimators]
    if listed and method != "bbc":
        procedures = [BestOf(procedures, scale)]
    cv = list(cv) if isinstance(cv, Iterator) else cv
    planner = partial(
        draw_scheme, method, seed=seed, effort=effort, cv=cv, repeats=repeats, test_size=test_size
    )
    experiment = Experiment.planned(procedures, data, scale, planner(data))
    with running(experiment, estimators, seed, n_jobs, scheduler, checkpoint, callback) as runner:
        results = runner.folds(experiment)
        if method == "bbc":
            found = summarise_best(experiment, results, seed, confidence)
        else:
            found = summarise(experiment, results[0], confidence=confidence)
            found = replace(
                found, predictions=held_out_columns(experiment.scheme, results[0], data)
            )
        if method in (".632", ".632+"):
            pool = experiment.pooled(results[0])
            estimate = mixed_estimate(experiment, pool, method, confidence, runner)
            notices = found.notices + (_OPTIMISTIC,) * (method == ".632")
            found = replace(found, estimate=estimate, n_fits=found.n_fits + 1, notices=notices)
        if permutations:
            observed = min(experiment.pooled(folds).loss for folds in results)
            test = permutation_test(experiment, planner, observed, permutations, seed, runner)
            found = replace(found, permutation=test)
    return replace(found, notices=noticed + positive_class_notices(scale, data) + found.notices)


_MOST_PAIRS = 1_000_000


def mixed_estimate(
    experiment: Experiment, out_of_bag: Pooled, method: str, confidence: float, runner: Runner
) -> Estimate:
    """The interval is that of the out-of-bag loss, stretched to serve the mixture as well."""
    metric, target, weights = experiment.metric, experiment.data.target, experiment.data.weights
    (fit,) = runner.run(_on_own_rows, experiment, [0], FoldResult, "Fitting all rows")
    training = defined_loss(metric, target, fit.predictions, weights)
    chance = no_information(metric, target, fit.predictions, weights) if "+" in method else None
    loss = point_632(training, out_of_bag.loss, chance)
    span = out_of_bag.span_reaching(loss, confidence)
    return Estimate.from_loss(metric, loss, span, method, confidence)


def no_information(metric: Metric, target: Array, predictions: Array, weights: Floats) -> float:
    """The loss when each target meets every prediction; in large data, an even sample of them."""
    count = len(target)
    order = np.argsort(target, kind="stable")
    shifts = np.linspace(0, count, min(count, max(_MOST_PAIRS // count, 20)), endpoint=False)
    own = np.tile(order, len(shifts))
    other = np.concatenate([np.roll(order, round(shift)) for shift in shifts])
    return metric.loss(target[own], predictions[other], weights[own] * weights[other])


def _on_own_rows(experiment: Experiment, index: int) -> FoldResult | None:
    everything = np.arange(experiment.data.n_rows)
    return experiment.judge(experiment.procedures[index], (everything, everything))
