"""``assess``: how well any procedure will do on new rows."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import methodcaller
from typing import Any

from numpy.typing import ArrayLike

from fewest.assessment.bias_correction import summarise_best
from fewest.assessment.candidates import BestOf, configurations
from fewest.assessment.passing import splits_inside
from fewest.assessment.permutation import least_loss, permutation_test
from fewest.assessment.pooling import Pool
from fewest.assessment.resubstitution import mixed_estimate
from fewest.assessment.study import Study, running
from fewest.assessment.summary import Assessment, summarise
from fewest.core.arrays import Data, Estimator
from fewest.core.checks import check_count
from fewest.core.errors import InputError, Notice
from fewest.core.progress import Callback
from fewest.stats.estimate import tail_risk

_HOPEFUL = Notice(
    "optimistic-method",
    "The .632 rule flatters a model that can fit its training rows closely, as selection does. "
    "Use method='.632+' or 'nested'.",
)


def assess(
    estimator: Estimator | Sequence[Estimator],
    X: Data,
    y: ArrayLike,
    *,
    metric: str | None = None,
    method: str = "auto",
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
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
    metric : str, optional
        A built-in metric: by default ``"ber"`` for classes and ``"rmse"`` for numbers.
    method : str, default="auto"
        ``"auto"`` takes ``"nested"`` (cross-validation, with folds and repeats to suit the data)
        or, for large data, ``"holdout"``. The others are ``"kfold"``, ``"repeated"``, ``"loo"``,
        ``"train_validation_test"``, ``"bootstrap"``, ``".632"``, ``".632+"`` and ``"bbc"``.
    groups, time, sample_weight : array-like of shape (n_rows,), optional
        They hold in the splits, the fits, the score and the interval.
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
    study = Study.checked(estimators, X, y, metric, groups=groups, time=time, weights=sample_weight)
    if listed and method != "bbc":
        study = replace(study, estimators=[BestOf(estimators, study.metric.name)])
    cv = list(cv) if isinstance(cv, Iterator) else cv
    options = {"effort": effort, "repeats": repeats, "test_size": test_size}
    planner = methodcaller("plan", method, cv, seed, **options)
    plan = planner(study)
    if method == "train_validation_test" and not splits_inside(study.estimators[0]):
        raise InputError(
            "This estimator makes no choice, so validation rows would go unused. "
            "Give a search or a list of estimators, or use method='holdout'."
        )
    data = study.target, study.n_classes, study.rows, study.metric
    with running(study, plan, seed, n_jobs, scheduler, checkpoint, callback) as runner:
        results = runner.folds(study, plan)
        if method == "bbc":
            found = summarise_best(plan, results, *data, seed, study.names, confidence)
        else:
            found = summarise(plan, results[0], *data, names=study.names, confidence=confidence)
        if method in (".632", ".632+"):
            pool = Pool.of(plan, results[0], study.target, study.rows, study.metric)
            estimate = mixed_estimate(study, pool, method, confidence, runner)
            notices = found.notices + (_HOPEFUL,) * (method == ".632")
            found = replace(found, estimate=estimate, n_fits=len(plan) + 1, notices=notices)
        if permutations:
            observed = least_loss(study, plan, results)
            test = permutation_test(study, planner, observed, permutations, seed, runner)
            found = replace(found, permutation=test)
    return found
