import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from fewest import InputError, WrapperSelector, assess
from fewest.assessment import Assessment
from fewest.assessment.estimation import no_information
from fewest.assessment.permutation import shuffled
from fewest.assessment.schemes import METHODS
from fewest.core.plain import from_plain, to_plain
from fewest.core.rows import Rows
from fewest.metrics import METRICS
from tests.assessment.samples import Centroids, Line, selecting, table
from tests.builders import PLAIN_METRICS

QUICK = {"cv": 3, "repeats": 1}


def codes(found):
    return {notice.code for notice in found.notices}


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "roc_auc", "neg_log_loss"])
def test_the_figure_is_scikit_learns_on_the_same_folds(metric):
    X, y, cv = *table(signal=1), StratifiedKFold(5)
    expected = np.abs(cross_val_score(GaussianNB(), X, y, cv=cv, scoring=metric))
    found = assess(GaussianNB(), X, y, cv=cv, metric=metric)
    assert found.fold_values == approx(expected)
    assert found.estimate.value == approx(expected.mean())


@pytest.mark.parametrize("metric", PLAIN_METRICS.values(), ids=PLAIN_METRICS)
@pytest.mark.parametrize("method", sorted(set(METHODS) - {"auto", "kfold", "repeated"}))
def test_every_method_and_metric_gives_finite_plain_data(method, metric):
    numeric = metric.task == "regression"
    X, y = table(36, n_classes=0 if numeric else 3)
    models = [Line(), Line()] if numeric else [Centroids(1), Centroids(0)]
    chooses = method in ("bbc", "train_validation_test")
    options = {"repeats": 3} if method in ("bootstrap", ".632", ".632+") else {}
    found = assess(
        models if chooses else models[1],
        X,
        y,
        method=method,
        metric=metric.name,
        effort="quick",
        **options,
    )
    estimate = found.estimate
    assert estimate.low < estimate.high
    assert estimate.low <= estimate.value <= estimate.high
    assert (estimate.value > found.baseline.value) == metric.gain
    text = json.dumps(to_plain(found), allow_nan=False)
    assert repr(from_plain(Assessment, json.loads(text))) == repr(found)


def test_selecting_from_noise_is_not_mistaken_for_skill():
    X, y = table(40, 40, signal=0)
    procedure = make_pipeline(
        WrapperSelector(GaussianNB(), n_features=4, scoring="accuracy"), GaussianNB()
    )
    found = assess(procedure, X, y, metric="accuracy", cv=5, repeats=1)
    assert found.estimate.low < 0.5 < found.estimate.high < found.selection_score + 0.1
    assert found.selection_score > 0.7
    assert "no-better-than-baseline" in codes(found)
    assert found.stability < 0.5


def test_twin_rows_leak_unless_their_group_is_given():
    X, y = table(40, signal=0)
    twins, model = np.repeat(np.arange(40), 2), KNeighborsClassifier(1)
    assert assess(model, X[twins], y[twins], cv=5, repeats=1).estimate.high < 0.35
    honest = assess(model, X[twins], y[twins], groups=twins, cv=5, repeats=1).estimate
    assert honest.low < 0.5 < honest.high


def test_bias_correction_takes_away_the_winners_luck():
    X, y = table(60, 40, signal=0)
    found = assess(GridSearchCV(Centroids(), {"column": range(40)}), X, y, method="bbc")
    assert -found.selection_score < found.estimate.value - 0.05
    assert found.estimate.low < 0.5 < found.estimate.high
    assert "no-better-than-baseline" in codes(found)


def test_the_plus_rule_sees_through_a_model_that_memorises():
    X, y = table(80, signal=0)
    plain, plus = (
        assess(KNeighborsClassifier(1), X, y, method=m, repeats=10) for m in (".632", ".632+")
    )
    assert plain.estimate.value < 0.4 < plus.estimate.value
    assert "optimistic-method" in codes(plain)


def test_the_no_information_loss_pairs_every_target_with_every_prediction():
    X, y = table(20, n_classes=0)
    expected = np.square(y[:, None] - X[:, 0]).mean()
    assert no_information(METRICS["mse"], y, X[:, 0], np.ones(20)) == approx(expected)


def test_the_baseline_is_the_best_constant_even_under_leave_one_out():
    X, y = table(30)
    assert assess(Centroids(), X, y, metric="error", method="loo").baseline.value == approx(0.5)
    assert assess(Centroids(), X, y, metric="f1", **QUICK).baseline.value == approx(2 / 3)
    assert assess(Centroids(), *table(n_classes=3), **QUICK).baseline.value == approx(2 / 3)


def test_weights_count_in_the_score():
    X, y = table(n_classes=0)
    weights = np.exp(X[:, 1])
    found = assess(Line(), X, y, sample_weight=weights, metric="mae", **QUICK)
    assert found.estimate.value == approx(
        np.average(abs(found.held_out.predictions - y), weights=weights)
    )


def test_one_wild_row_is_pointed_out():
    X, y = table(100, n_classes=0)
    assert "few-rows-carry-loss" not in codes(assess(Line(), X, y, **QUICK))
    y[41] = 30
    (notice,) = (
        n for n in assess(Line(), X, y, **QUICK).notices if n.code == "few-rows-carry-loss"
    )
    assert "row 42" in notice.message


@pytest.mark.parametrize("wrap", [pd.DataFrame, pl.DataFrame])
def test_frequencies_follow_columns_through_a_pipeline(wrap):
    X, y = table()
    frame = wrap({"empty": np.full(60, 1.0), "noise": X[:, 1], "age": X[:, 0]})
    reorder = ColumnTransformer([("fill", SimpleImputer(), [2, 1])])
    found = assess(
        make_pipeline(reorder, *selecting(1)), frame, np.array(["no", "yes"])[y], **QUICK
    )
    assert (found.frequencies, found.stability) == ({"age": 1}, 1)
    assert found.frequency_frame().rows() == [("age", 1)]
    assert found.to_frame()["name"].to_list() == ["model", "baseline"]


def test_components_are_not_reported_as_columns():
    found = assess(make_pipeline(PCA(3), *selecting(1)), *table(), **QUICK)
    assert (found.frequencies, found.stability) == ({}, None)


def test_sparse_input_and_a_model_without_probabilities():
    X, y = table()
    found = assess(RidgeClassifier(), sparse.coo_matrix(X), y, metric="auc", **QUICK)
    assert found.estimate.low > 0.7
    assert found.held_out.probabilities is None


def test_a_class_that_appears_late_counts_against_the_model():
    X, y = table(60)
    y[-6:] = 2
    found = assess(Centroids(), X, y, time=np.arange(60), metric="brier", cv=2)
    assert found.held_out.probabilities.shape == (30, 3)
    assert not found.held_out.probabilities[:, 2].any()


def test_the_permutation_test_tells_signal_from_noise():
    strong, none = (assess(Centroids(), *table(signal=s), permutations=39, **QUICK) for s in (2, 0))
    assert strong.permutation.p_value == 1 / 40
    assert none.permutation.p_value > 0.1


def test_shuffles_keep_groups_and_time_intact():
    random, groups, target = np.random.default_rng(0), np.arange(24) % 6, np.arange(24)
    swapped = shuffled(groups * 10, Rows(groups), random)
    assert (swapped == swapped[groups]).all() and (swapped != groups * 10).any()
    within = shuffled(target, Rows(groups), random)
    assert (within % 6 == groups).all() and (within != target).any()
    assert set(np.diff(shuffled(target, Rows(time=target), random))) == {1, -23}


def test_an_interrupted_run_resumes_to_the_same_answer(tmp_path):
    X, y = table()
    options, seen = {"cv": 5, "repeats": 1, "checkpoint": tmp_path / "folds"}, []

    def interrupt(progress):
        if progress.done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        assess(Centroids(), X, y, callback=interrupt, **options)
    resumed = assess(Centroids(), X, y, callback=seen.append, **options)
    assert [progress.done for progress in seen] == [2, 3, 4, 5]
    assert to_plain(resumed) == to_plain(assess(Centroids(), X, y, cv=5, repeats=1))
    with pytest.raises(InputError, match="the estimator changed"):
        assess(Centroids(1), X, y, **options)


def test_parallel_folds_give_the_same_answer():
    one, two = (assess(selecting(), *table(), n_jobs=jobs, **QUICK) for jobs in (1, 2))
    assert to_plain(one) == to_plain(two)


def test_given_splits_are_checked_against_the_groups():
    X, y = table()
    found = assess(Centroids(), X, y, cv=KFold(3).split(X), groups=np.arange(60) % 10)
    assert "splits-ignore-rows" in codes(found)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"confidence": 1}, "between 0 and 1"),
        ({"groups": ["a"] * 60}, "one group"),
        ({"y": ["a", "b"] * 29 + ["a", "odd"]}, "'odd' has only one row"),
        ({"y": [0, 1] * 29 + [0, np.nan]}, "row 60"),
        ({"y": [0, 1]}, "has 60 rows"),
        ({"y": ["a", "b", np.nan] * 20}, "row 3"),
        ({"y": np.arange(60) + 1j, "estimator": Ridge()}, "Complex"),
        ({"X": pl.DataFrame(table()[0]).lazy()}, "collect"),
        ({"y": np.linspace(0, 1, 60)}, "continuous"),
        ({"y": np.arange(60) // 40, "time": np.arange(60)}, "only the class '0'"),
        ({"metric": "rmse"}, "regression"),
        ({"method": "bbc", "estimator": selecting()}, "fixed in advance"),
        ({"method": "train_validation_test"}, "makes no choice"),
        ({"estimator": SelectKBest()}, "pipeline"),
        ({"estimator": GaussianNB}, "not an instance"),
        ({"estimator": [Ridge(), GaussianNB()]}, "mix"),
        ({"estimator": RidgeClassifier(), "metric": "log_loss"}, "predict_proba"),
        ({"cv": KFold(3), "method": "loo"}, "already fixes"),
        ({"cv": [(np.arange(40), np.arange(30, 60))]}, "same row"),
        ({"permutations": -1}, "permutations"),
        ({"seed": -1}, "seed"),
        ({"test_size": "half"}, "test_size"),
    ],
)
def test_refusals(change, words):
    X, y = table()
    with pytest.raises(InputError, match=words):
        assess(**({"estimator": Centroids(), "X": X, "y": y} | change))


def test_margins_between_pairs_of_classes_are_not_read_as_scores():
    with pytest.raises(InputError, match="needs predict_proba"):
        assess(SVC(decision_function_shape="ovo"), *table(n_classes=3), metric="auc", **QUICK)
