"""``compare``: which of several procedures, or fitted models, is better, and how surely."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from fewest.assessment.estimators import as_procedure, checked_data
from fewest.assessment.findings import heavy_rows
from fewest.assessment.loop import Experiment, running
from fewest.assessment.pairing import paired_difference, unverified
from fewest.assessment.pooling import compare_pools
from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import draw_scheme
from fewest.assessment.standings import Comparison
from fewest.core.arrays import Data, Estimator
from fewest.core.errors import InputError, Notice, unknown
from fewest.core.progress import Callback
from fewest.data import Dataset
from fewest.metrics import Metric, get_metric
from fewest.models.adapter import predictions
from fewest.stats.estimate import Difference, Estimate, tail_risk
from fewest.stats.holdout import holdout_difference, holdout_estimate
from fewest.stats.multiple import CORRECTIONS, adjust_p_values
from fewest.stats.paired import first_within, verdict


def compare(
    estimators: Mapping[str, Estimator] | Sequence[Estimator],
    X: Data = None,
    y: ArrayLike | None = None,
    *,
    metric: str | None = None,
    method: str = "auto",
    fitted: bool = False,
    reference: str | None = None,
    correction: str = "holm",
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    cv: Any = None,
    repeats: int | None = None,
    test_size: float | None = None,
    effort: str = "normal",
    confidence: float = 0.95,
    seed: int = 0,
    n_jobs: int | None = 1,
    scheduler: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    callback: Callback | None = None,
) -> Comparison:
    """Judge two or more estimators on the same splits, or finished runs, and test the gaps.

    Parameters
    ----------
    estimators : dict of str to estimator, or list of estimators
        Or results of `fewest.select` or `fewest.load` on the same rows, which need no ``X`` or
        ``y``. Put first the one that you would rather use: it is ``preferred`` unless beaten.
    X, y
        The data; with ``fitted``, rows that none of the models has seen.
    fitted : bool, default=False
        Compare the models as they are, without refitting. The test is then McNemar's exact one
        wherever it applies, as it does to the metric ``"error"``.
    reference : str, optional
        Compare each candidate with this one only, which spends less on the correction.
    correction : {"holm", "bonferroni", "bh", "by"}
        For making several comparisons at once; see `fewest.stats.adjust_p_values`.

    The other parameters are those of `fewest.assess`.

    Returns
    -------
    Comparison

    Notes
    -----
    A difference's ``method`` is ``"corrected"`` for refitted procedures: paired by row, with the
    variance multiplied by 3 (3.9 for R2 and 4.8 for AUC; three quarters of these for one hold-out).
    With ``fitted`` it is ``"mcnemar"``, or else ``"paired"``: a large-sample test, clustered by
    group or period. Finished runs are compared by their losses' totals over blocks of about four
    rows.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> found = compare({"near": KNeighborsClassifier(), "bayes": GaussianNB()}, X, y, repeats=1)
    >>> found.preferred, found.differences[0].verdict
    ('bayes', 'worse')
    """
    tail_risk(confidence)
    if correction not in CORRECTIONS:
        raise unknown("correction", correction, CORRECTIONS)
    named = _named(estimators)
    pairs, models = _pairs(list(named), reference), list(named.values())
    if any(hasattr(model, "_judged") for model in models):
        splitting = (X, y, metric, groups, time, sample_weight, cv, repeats, test_size)
        if fitted or method != "auto" or any(option is not None for option in splitting):
            raise InputError(
                "Runs are compared as they were judged, so leave out the data and how to split it. "
                "To compare them on other rows, give each result.estimator, with fitted=True."
            )
        return _of_runs(named, pairs, confidence, correction)
    if X is None:
        raise InputError("Estimators are compared on data. Give X and y, or give two results.")
    data, noticed = checked_data(
        models, X, y, metric=metric, groups=groups, time=time, weights=sample_weight
    )
    scale = get_metric(metric, data.task)
    if fitted:
        if method != "auto" or any(each is not None for each in (cv, repeats, test_size)):
            raise InputError("Fitted models are judged on all rows. Leave out how to split them.")
        found = _conclude(*_as_fitted(named, data, scale, pairs, confidence), correction, scale)
        return replace(found, notices=noticed)
    if method in ("bbc", ".632", ".632+", "train_validation_test"):
        raise InputError(f"The method {method!r} has no paired test. Use 'auto' or 'bootstrap'.")
    scheme = draw_scheme(
        method, data, seed=seed, effort=effort, cv=cv, repeats=repeats, test_size=test_size
    )
    experiment = Experiment.planned(
        [as_procedure(each, scale) for each in models], data, scale, scheme
    )
    with running(experiment, models, seed, n_jobs, scheduler, checkpoint, callback) as runner:
        results = dict(zip(named, runner.folds(experiment), strict=True))
    found = _conclude(*_as_resampled(experiment, results, pairs, confidence), correction, scale)
    return replace(found, notices=noticed + found.notices)


Pair = tuple[str, str]
_Figures = tuple[dict[str, Estimate], list[Difference], str, tuple[Notice, ...]]


def _of_runs(
    results: dict[str, Any], pairs: list[Pair], confidence: float, correction: str
) -> Comparison:
    if others := [name for name, result in results.items() if not hasattr(result, "_judged")]:
        raise InputError(f"{others[0]!r} is not a run. Compare results with results only.")
    runs = {name: result._judged(name) for name, result in results.items()}
    differences = [paired_difference(runs[a], runs[b], (a, b), confidence) for a, b in pairs]
    notices = tuple(notice for a, b in pairs for notice in unverified(runs[a], runs[b], (a, b)))
    estimates = {name: run.estimate for name, run in runs.items()}
    description = ", and ".join(dict.fromkeys(run.description for run in runs.values()))
    metric = runs[pairs[0][0]].metric
    return _conclude(estimates, differences, description, notices, correction, metric)


def _as_resampled(
    experiment: Experiment,
    results: dict[str, list[FoldResult]],
    pairs: list[Pair],
    confidence: float,
) -> _Figures:
    scheme = experiment.scheme
    pools = {name: experiment.pooled(folds) for name, folds in results.items()}
    estimates = {name: pool.estimate(scheme.method, confidence) for name, pool in pools.items()}
    differences = [compare_pools(pools[a], pools[b], (a, b), confidence) for a, b in pairs]
    notices = [*scheme.notices]
    for name, folds in results.items():
        own = [*(notice for fold in folds for notice in fold.notices), *heavy_rows(pools[name])]
        notices += [replace(notice, message=f"{name}: {notice.message}") for notice in own]
    return estimates, differences, scheme.description, tuple(dict.fromkeys(notices))


def _as_fitted(
    models: dict[str, Estimator],
    data: Dataset,
    metric: Metric,
    pairs: list[Pair],
    confidence: float,
) -> _Figures:
    target, classes, rows = data.target, data.classes, data.rows
    for name, model in models.items():
        try:
            check_is_fitted(model)
        except NotFittedError:
            raise InputError(f"{name!r} is not fitted. Fit it, or leave out fitted=True.") from None
    if classes is not None:
        known = np.unique(np.concatenate([model.classes_ for model in models.values()]))
        if not np.isin(classes, known).any():
            raise InputError("y shares no label with the models. Give labels as they were fitted.")
        classes = np.union1d(known, classes)
        target = np.searchsorted(classes, data.response.y)
    said = {
        name: predictions(model, data.X, metric.needs, classes) for name, model in models.items()
    }
    options: dict[str, Any] = {"groups": rows.groups, "time": rows.time}
    options |= {"sample_weight": rows.weights, "confidence": confidence}
    estimates = {name: holdout_estimate(target, said[name], metric, **options) for name in models}
    differences = [
        holdout_difference(target, said[a], said[b], metric, names=(a, b), **options)
        for a, b in pairs
    ]
    return estimates, differences, f"{len(target):,} untouched rows", ()


def _conclude(
    estimates: dict[str, Estimate],
    differences: list[Difference],
    description: str,
    notices: tuple[Notice, ...],
    correction: str,
    metric: Metric,
) -> Comparison:
    names = list(estimates)
    losses = [metric.value(each.value) for each in estimates.values()]
    best = names[first_within(losses, 0)]
    top = estimates[best]
    bar = (top.high - top.low) / (-2 * ndtri(tail_risk(top.confidence)))
    adjusted = adjust_p_values([each.p_value for each in differences], correction).tolist()
    corrected = tuple(map(partial(_corrected, metric), differences, adjusted))
    preferred = names[first_within(losses, bar)]
    return Comparison(estimates, corrected, best, preferred, correction, description, notices)


def _corrected(metric: Metric, found: Difference, p_value: float) -> Difference:
    gap = -found.value if metric.gain else found.value
    return replace(found, p_value=p_value, verdict=verdict(gap, p_value, found.confidence))


def _named(estimators: Any) -> dict[str, Estimator]:
    if not isinstance(estimators, Mapping | list | tuple) or len(estimators) < 2:
        raise InputError("compare needs two or more estimators, in a list or a dict by name.")
    if isinstance(estimators, Mapping):
        return {str(name): each for name, each in estimators.items()}
    kinds = [type(each[-1] if isinstance(each, Pipeline) else each).__name__ for each in estimators]
    kinds = ["run" if kind == "Result" else kind for kind in kinds]
    counts = Counter(kinds)
    names = [kind if counts[kind] == 1 else f"{kind} {at + 1}" for at, kind in enumerate(kinds)]
    return dict(zip(names, estimators, strict=True))


def _pairs(names: list[str], reference: str | None) -> list[Pair]:
    if reference is None:
        return list(combinations(names, 2))
    if reference not in names:
        raise unknown("candidate", reference, names)
    return [(name, reference) for name in names if name != reference]
