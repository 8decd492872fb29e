"""Turns scikit-learn's ``scoring`` into a vectorised metric wherever the two agree exactly."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import (
    check_scoring,
    get_scorer,
    get_scorer_names,
    jaccard_score,
    make_scorer,
    precision_score,
    recall_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

from fewest.core.arrays import Array, Estimator, Floats, Ints
from fewest.core.errors import InputError, Notice, unknown
from fewest.data import Dataset, Scorer
from fewest.metrics import METRICS, Metric, find_metric, get_metric
from fewest.targets.several import Several


@dataclass(frozen=True)
class _AveragedF1:
    by_support: bool

    def __call__(self, target: Ints, labels: Ints, weights: Floats) -> Floats:
        total, shares = np.zeros(len(labels)), np.zeros(len(labels))
        for code in range(max(target.max(), labels.max()) + 1):
            called, actual = labels == code, weights * (target == code)
            either = called @ weights + actual.sum()
            share = actual.sum() if self.by_support else either > 0
            total += share * 2 * (called @ actual) / np.where(either > 0, either, 1)
            shares += share
        return 1 - total / shares


_AVERAGES = {
    "f1_macro": Metric("f1_macro", "macro F1", "label", _AveragedF1(False), gain=True),
    "f1_weighted": Metric("f1_weighted", "weighted F1", "label", _AveragedF1(True), gain=True),
    "recall_macro": METRICS["balanced_accuracy"],
    **dict.fromkeys(
        ["f1_micro", "precision_micro", "recall_micro", "recall_weighted"], METRICS["accuracy"]
    ),
}
_ONE_CLASS_SCORES = {"precision": precision_score, "recall": recall_score, "jaccard": jaccard_score}
_NEED_A_POSITIVE = ("f1", "average_precision", *_ONE_CLASS_SCORES)


def resolve_scoring(scoring: Any, estimator: Estimator, data: Dataset) -> Metric | Scorer:
    """A built-in metric, or else a scorer, which needs a fitted model for every candidate."""
    if isinstance(data.response, Several):
        return _for_several(scoring, estimator)
    if scoring is None and data.task == "counts":
        return get_metric(None, data.task)
    if scoring is None:
        return _own_score(estimator)
    if isinstance(scoring, Metric) or callable(scoring):
        return scoring if isinstance(scoring, Metric) else check_scoring(estimator, scoring)
    if not isinstance(scoring, str):
        raise InputError(f"scoring is {scoring!r}. Give one name or one scorer.")
    if scoring in _NEED_A_POSITIVE and data.classes is not None and data.n_classes == 2:
        positive = _positive_class(data.classes)
        if scoring in _ONE_CLASS_SCORES:
            return make_scorer(_ONE_CLASS_SCORES[scoring], pos_label=positive, zero_division=0)
        if positive != data.classes[1]:
            return get_scorer(scoring)
    if scoring in _AVERAGES and data.classes is not None:
        return _AVERAGES[scoring]
    if find_metric(scoring) is not None:
        return get_metric(scoring, data.task)
    if scoring not in get_scorer_names():
        raise unknown("scoring", scoring, sorted({*METRICS, *get_scorer_names()}))
    return get_scorer(scoring)


def _for_several(scoring: Any, estimator: Estimator) -> Scorer:
    """scikit-learn's scorers average over the targets, and fewest's metrics know only one."""
    if not isinstance(scoring, str):
        return check_scoring(estimator, scoring)
    metric, names = find_metric(scoring), get_scorer_names()
    alike = [name for name in names if metric is not None and find_metric(name) is metric]
    if scoring not in names and not alike:
        raise unknown("scoring for several targets", scoring, names)
    return get_scorer(scoring if scoring in names else alike[0])


def score_offset(metric: Metric | Scorer) -> float:
    """What a loss is taken from to give scikit-learn's score, where larger is better."""
    return float(isinstance(metric, Metric) and metric.gain)


def positive_class_notices(scoring: Any, classes: Array | None) -> list[Notice]:
    """Says which class is positive, where the score depends on it and the labels do not tell."""
    if classes is None or len(classes) != 2 or scoring not in _NEED_A_POSITIVE:
        return []
    if 1 in classes.tolist():
        return []
    message = f"{scoring} treats {str(_positive_class(classes))!r} as the positive class."
    return [Notice("positive-class", message)]


def _positive_class(classes: Array) -> Any:
    """The label 1, as in scikit-learn; where there is none, the last in sorted order."""
    labels = classes.tolist()
    return 1 if 1 in labels else labels[-1]


def _own_score(estimator: Estimator) -> Metric | Scorer:
    final = estimator
    while isinstance(final, Pipeline):
        final = final.steps[-1][1]
    method = getattr(type(final), "score", None)
    if method in (ClassifierMixin.score, KNeighborsClassifier.score):
        return METRICS["accuracy"]
    if getattr(method, "__qualname__", None) in (
        "SurvivalAnalysisMixin.score",
        "CoxRegression.score",
    ):
        return METRICS["c_index"]
    return METRICS["r2"] if method is RegressorMixin.score else check_scoring(estimator)
