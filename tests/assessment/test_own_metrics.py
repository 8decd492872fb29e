"""A user's own metric and folds, against scikit-learn and the built-in metrics."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import config_context, metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score

import fewest
from fewest import InputError, assess
from fewest.metrics.own import resolve_metric
from tests.selectors.test_own_estimators import AMOUNTS, FOLDS, cost, table

QUICK = {"models": "ridge", "effort": "quick", "sizes": [1]}


def noisy():
    X, y = table()
    return X, y + 3 * np.random.default_rng(1).normal(size=120)


def labelled():
    X, y = noisy()
    return X, np.where(y > 1, "ill", "well")


def miss(truth, predicted):
    return np.mean(abs(truth - predicted))


def recall_of_ill(truth, predicted):
    return np.mean(predicted[truth == "ill"] == "ill")


@pytest.mark.parametrize(
    ("metric", "scoring", "sign"),
    [
        ("neg_median_absolute_error", "neg_median_absolute_error", -1),
        ("explained_variance", "explained_variance", 1),
        (make_scorer(miss, greater_is_better=False), "neg_mean_absolute_error", -1),
        (metrics.max_error, "neg_max_error", -1),
        (lambda model, X, y: -miss(y, model.predict(X)), "neg_mean_absolute_error", 1),
        (lambda truth, said: abs(truth - said).sum(), "neg_mean_absolute_error", -1),
    ],
)
def test_figures_for_numbers_are_those_of_scikit_learn(metric, scoring, sign):
    found = assess(Ridge(), *noisy(), metric=metric, cv=FOLDS)
    expected = sign * cross_val_score(Ridge(), *noisy(), scoring=scoring, cv=FOLDS)
    assert found.fold_values == approx(expected)
    assert found.estimate.low < found.estimate.value < found.estimate.high
    assert found.against_baseline.verdict != "worse"


@pytest.mark.parametrize(
    ("metric", "scoring", "sign"),
    [
        ("matthews_corrcoef", "matthews_corrcoef", 1),
        (recall_of_ill, make_scorer(recall_of_ill), 1),
        (metrics.log_loss, "neg_log_loss", -1),
        (metrics.roc_auc_score, "roc_auc", 1),
        (make_scorer(metrics.hinge_loss, response_method="decision_function"), None, 1),
    ],
)
def test_figures_for_classes_are_those_of_scikit_learn(metric, scoring, sign):
    model = LinearDiscriminantAnalysis()
    expected = sign * cross_val_score(model, *labelled(), scoring=scoring or metric, cv=FOLDS)
    assert assess(model, *labelled(), metric=metric, cv=FOLDS).fold_values == approx(expected)


@pytest.mark.parametrize("about_rows", [{}, {"groups": np.arange(120) // 4}])
def test_the_interval_is_that_of_the_same_built_in_metric(about_rows):
    options = {"cv": 3, "repeats": 2, **about_rows}
    own, ours = (assess(Ridge(), *noisy(), metric=each, **options) for each in (miss, "mae"))
    assert own.estimate.value == approx(ours.estimate.value)
    for mine, known in (own.estimate, ours.estimate), (own.against_baseline, ours.against_baseline):
        assert mine.high - mine.low == approx(known.high - known.low, rel=0.15)


def test_a_gain_may_exceed_one():
    def profit(truth, said):
        return np.sum((said == "ill") * np.where(truth == "ill", 50, -10))

    found = assess(LinearDiscriminantAnalysis(), *labelled(), metric=profit, cv=FOLDS)
    total = profit(*found.held_out_frame()["true", "prediction"].to_numpy().T)
    assert found.estimate.metric == "profit_per_row" and found.estimate.value == approx(total / 120)
    assert 1 < found.estimate.low < found.estimate.value < found.estimate.high


def test_the_variance_of_a_median_is_the_bootstraps():
    random = np.random.default_rng(0)
    truth = random.normal(size=400)
    said = truth + random.normal(size=400)
    metric = resolve_metric(lambda t, p: np.median(abs(t - p)), "regression", truth, None)
    medians = np.median(random.choice(abs(truth - said), (2000, 400)), axis=1)
    moves = metric.influences(truth, said, np.ones(400))
    assert np.linalg.norm(moves) == approx(medians.std(), rel=0.2)


def test_a_metric_gets_its_rows_by_parameter_by_index_or_from_the_table():
    X, y = noisy()
    amounts = pd.Series(AMOUNTS, index=y.index)
    by_index = make_scorer(lambda t, p: cost(t, p, amounts.loc[t.index]), greater_is_better=False)
    expected = approx(-cross_val_score(Ridge(), X, y, scoring=by_index, cv=FOLDS))

    def figures(metric, model=None, **options):
        return assess(model or Ridge(), X, y, metric=metric, cv=FOLDS, **options).fold_values

    assert figures(by_index) == figures(by_index, [Ridge(), Ridge(1e9)]) == expected
    assert figures(cost, params={"amounts": AMOUNTS}) == expected
    assert (
        np.negative(figures(lambda m, X, y: -cost(y, m.predict(X), amounts[X.index]))) == expected
    )
    with config_context(enable_metadata_routing=True):
        asking = make_scorer(cost, greater_is_better=False).set_score_request(amounts=True)
        assert figures(asking, params={"amounts": AMOUNTS}) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": lambda model, X, y: model.coef_[0]}, "neither the fitted model"),
        ({"metric": lambda truth, said: np.mean(said - truth)}, "which way is better"),
        ({"metric": miss, "sample_weight": AMOUNTS}, "takes no sample_weight"),
        ({"metric": miss, "method": ".632"}, "built-in metric"),
        ({"metric": "neg_medain_absolute_error"}, "Did you mean"),
    ],
)
def test_a_metric_that_cannot_be_served_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        assess(Ridge(), *noisy(), **options)


def test_held_out_predictions_are_those_of_scikit_learn():
    model, folds = LinearDiscriminantAnalysis(), KFold(3, shuffle=True, random_state=0)
    frame = assess(model, *labelled(), cv=folds).held_out_frame()
    chances = cross_val_predict(model, *labelled(), cv=folds, method="predict_proba")
    assert frame["probability_ill"].to_numpy() == approx(chances[:, 0])
    assert frame["prediction"].to_list() == cross_val_predict(model, *labelled(), cv=folds).tolist()
    assert frame["true"].to_list() == labelled()[1].tolist()


def test_a_run_with_an_own_metric_and_folds_is_saved_without_code(tmp_path):
    X, y = noisy()
    data = X.assign(y=y.mask(np.arange(120) == 1), site=np.resize(["b", "a", "train"], 120))
    found = fewest.select(data, "y", metric=miss, folds="site", out=tmp_path, **QUICK)
    frame = found.held_out_frame()
    assert frame["row"].to_list() == [row for row in range(120) if row % 3 < 2 and row != 1]
    assert frame["fold"].to_list() == (1 - frame["row"] % 3).to_list()
    assert found.estimate.value == approx(miss(*frame["true", "prediction"].to_numpy().T))
    assert found.at(1).held_out_frame().height == frame.height
    assert found.record.data.n_columns == 5 and "miss" in repr(found.evaluate(data))

    loaded = fewest.load(tmp_path)
    assert repr(loaded) == repr(found) and json.dumps(loaded.to_dict())
    assert loaded.evaluate(data, metric=miss).value == found.evaluate(data).value
    with pytest.raises(InputError, match="holds no code"):
        loaded.evaluate(data)
    with pytest.raises(InputError, match="a saved run"):
        loaded.held_out_frame()


def test_select_sets_its_threshold_for_an_own_metric(tmp_path):
    def bill(truth, said):
        return np.mean(
            10 * (truth == "ill") * (said == "well") + (truth == "well") * (said == "ill")
        )

    X, y = labelled()
    own, plain = (
        fewest.select(X, y, metric=each, cv=FOLDS, positive="ill", **QUICK).held_out_frame()
        for each in (bill, "error")
    )
    own, plain = (bill(*each["true", "prediction"].to_numpy().T) for each in (own, plain))
    assert own < 0.7 * plain


def test_a_scorers_name_is_enough_to_make_it_again(tmp_path):
    X, y = labelled()
    found = fewest.select(X, y, metric="precision", cv=FOLDS, out=tmp_path, **QUICK)
    expected = metrics.precision_score(y, found.predict(X), pos_label=found.classes[1])
    assert fewest.load(tmp_path).evaluate(X, y).value == approx(expected)


def test_splits_speak_of_the_tables_rows():
    X, y = noisy()
    splits = [(np.arange(60), np.arange(60, 120))]
    found = fewest.select(X, y.mask(np.arange(120) < 5), cv=iter(splits), **QUICK)
    assert found.held_out_frame()["true"].to_numpy() == approx(y[60:])
    for options in {"cv": 3, "assess": "holdout"}, {"folds": [0] * 120}, {"folds": [0, None] * 60}:
        with pytest.raises(InputError, match="fold"):
            fewest.select(X, y, **options, **QUICK)
