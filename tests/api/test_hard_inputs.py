"""Inputs on which selection tools commonly go wrong."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

import fewest
from fewest import InputError
from tests.api.samples import (
    codes,
    customers,
    message,
    quickly,
    three_classes,
    two_classes,
    two_of_five,
)


class Witness(RegressorMixin, BaseEstimator):
    """Notes the rows of each fit and prediction, by the order of its one column's values."""

    def __init__(self, report=None):
        self.report = report

    def fit(self, X, y):
        self.seen_ = X[:, 0]
        return self

    def predict(self, X):
        self.report(self.seen_, X[:, 0])
        return np.zeros(len(X))


def splits_seen(column, **rows):
    """The values trained on and tested on in every split, inner and outer."""
    seen = []
    witness = Witness(lambda train, test: seen.append((train, test)))
    y = np.random.default_rng(0).normal(size=len(column))
    quickly(column[:, None], y, models=witness, keep=0, assess="nested", **rows)
    return [split for split in seen if len(split[0]) < len(column)]  # Final models judge nothing.


def test_pure_noise_is_not_called_signal():
    X = np.random.default_rng(0).normal(size=(40, 40))
    result = quickly(X, np.arange(40) % 2, max_features=4, assess="auto")
    assert result.estimate.low <= 0.5 <= result.estimate.high
    assert "no-better-than-baseline" in codes(result)


def test_no_columns_is_an_answer_that_can_predict(tmp_path):
    random = np.random.default_rng(1)
    X, y = random.normal(size=(200, 3)), random.normal(size=200)
    quickly(X, y, size_rule="lean", assess="holdout", out=tmp_path)
    result = fewest.load(tmp_path)
    assert result.features == [] and "No column helped" in repr(result)
    assert result.predict(X[:7]) == pytest.approx([y.mean()] * 7)


def test_all_columns_is_an_answer():
    X, _ = two_of_five()
    assert len(quickly(X, X.sum(axis=1)).features) == 5


def test_two_rows_for_each_patient_do_not_turn_noise_into_signal():
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(100), 2)
    X = random.normal(size=(100, 20))[patient] + 0.01 * random.normal(size=(200, 20))
    options = {"models": "kernel", "metric": "auc", "assess": "nested", "cv": 4}
    assert quickly(X, patient % 2, group="none", **options).estimate.low > 0.6
    for group in (None, patient):
        honest = quickly(X, patient % 2, group=group, **options).estimate
        assert honest.low <= 0.5 <= honest.high


def test_groups_hold_at_every_level():
    group = np.repeat(np.arange(20.0), 3)
    splits = splits_seen(group, group=group)
    assert len(splits) > 30 and not any(np.isin(test, train).any() for train, test in splits)


def test_training_precedes_testing_at_every_level_and_months_stay_whole():
    month = np.random.default_rng(0).permutation(np.repeat(np.arange(24.0), 4))
    splits = splits_seen(month, time=month)
    assert len(splits) > 15 and all(train.max() < test.min() for train, test in splits)


def test_weights_count_in_the_choice_the_fit_and_the_estimate():
    X, _ = two_of_five(200)
    counts = np.arange(200) < 60
    y, weight = np.where(counts, X[:, 0], 5 * X[:, 1]), np.where(counts, 1, 1e-9)
    result = quickly(X, y, weight=weight, assess="holdout")
    assert result.features == ["x0"] and result.estimate.high < 0.1
    assert quickly(X, y, max_features=1).features == ["x1"]


@pytest.mark.parametrize("column", [0, 3])
def test_one_gap_changes_nothing(column):
    X, y = two_of_five()
    X[7, column] = np.nan
    assert sorted(quickly(X, y, max_features=2).features) == ["x3", "x4"]


@pytest.mark.parametrize("factor", [1e9, 1e-6])
@pytest.mark.parametrize("table", [two_of_five, two_classes])
def test_the_scale_of_a_column_changes_nothing(table, factor):
    X, y = table(120)
    plain, scaled = (quickly(X * [1, 1, 1, each, 1], y, models=None) for each in (1, factor))
    assert (scaled.features, scaled.model) == (plain.features, plain.model)
    assert scaled.selection_score == pytest.approx(plain.selection_score)


def test_rows_sorted_by_the_target():
    X, y = two_of_five()
    order = np.argsort(y)
    assert quickly(X[order], y[order], metric="r2", assess="nested").estimate.value > 0.99


def test_a_category_is_chosen_whole_and_an_identifier_set_aside():
    frame = customers().to_pandas().astype({"plan": "category"})
    result = quickly(frame, "left")
    assert sorted(result.features) == ["calls", "plan"]
    assert ("customer_id",) in [notice.columns for notice in result.warnings]


def test_na_is_a_level_and_blanks_do_not_make_numbers_text(tmp_path):
    frame = customers().with_columns(
        pl.when(pl.int_range(200) < 11).then(pl.lit(" ")).otherwise("calls").alias("calls")
    )
    frame.write_csv(tmp_path / "blanks.csv")
    result = quickly(tmp_path / "blanks.csv", "left")
    new = {"plan": ["NA", "plus", "basic", "plus"], "calls": [0, 0, 0, 1.23456]}
    na, plus, basic, calling = result.predict_proba(new)[:, 1]
    assert na < plus < basic and plus < calling


def test_columns_are_matched_by_name_and_only_the_chosen_are_needed():
    frame = customers()
    result = quickly(frame, "left")
    expected = result.predict_proba(frame)
    for columns in (frame.columns[::-1], ["plan", "calls"], ["calls", "plan"]):
        assert np.array_equal(result.predict_proba(frame.select(columns)), expected)
    with pytest.raises(InputError, match="needs the column 'calls'"):
        result.predict(frame.drop("calls"))


def test_an_unseen_level_is_reported():
    result = quickly(customers(), "left")
    with pytest.warns(fewest.FewestWarning, match="gold"):
        assert len(result.predict(pd.DataFrame({"plan": ["gold"], "calls": [0.0]}))) == 1


def test_of_two_copies_one_is_kept_and_its_twin_named():
    X, y = two_of_five()
    result = quickly(np.column_stack([X, X[:, 3]]), y)
    assert result.features == ["x3", "x4"]
    assert all(name in message(result, "duplicate-columns") for name in ("x3", "x5"))


def test_a_near_copy_is_named_as_a_stand_in():
    X, y = two_of_five()
    result = quickly(np.column_stack([X, X[:, 3] + 0.1 * X[:, 0]]), y, max_features=2)
    chosen, stand_ins = result.feature_frame().select("feature", "stand_ins").row(0)
    assert {chosen, *stand_ins} == {"x3", "x5"}


def test_a_leak_is_named_with_its_solo_score_and_the_loss_without_it():
    frame = customers().with_columns(refund=(pl.col("left") == "yes") + 0.01 * pl.col("noise"))
    warning = message(quickly(frame, "left"), "leak-suspect")
    assert "'refund'" in warning and "AUC of 1.000" in warning
    assert f"score is {quickly(frame.drop('refund'), 'left').selection_score:.1%}" in warning


def test_a_row_that_carries_the_loss_is_named_by_its_place_in_the_table():
    X, y = two_of_five(100)
    y[:10], y[49] = np.nan, 500
    assert "row 50" in message(quickly(X, y, assess="nested"), "few-rows-carry-loss")


def test_four_positives_get_fewer_folds_and_a_notice():
    X, y = two_of_five(60)
    rare = y >= np.sort(y)[-4]
    result = quickly(X, rare, metric="auc", assess="nested")
    assert "x3" in result.features and result.estimate.value > 0.8
    assert result.record.evidence.description.startswith("4-fold")
    assert "rare-classes" in codes(result)


def test_f1_with_text_labels_says_which_class_is_positive():
    result = quickly(*two_classes(), metric="f1", positive="no", assess="holdout")
    assert result.features[:2] == ["x3", "x4"] and result.classes.tolist() == ["yes", "no"]
    assert "The positive one is 'no'" in " ".join(result.to_dict()["reading"])


def test_auc_with_three_classes():
    result = quickly(*three_classes(), metric="auc", models="lda", assess="holdout")
    assert sorted(result.features) == ["x3", "x4"] and result.estimate.value > 0.9


def test_a_loss_and_its_mirror_choose_alike():
    X, y = two_classes()
    loss, gain = (quickly(X, y, metric=name) for name in ("error", "accuracy"))
    assert loss.features == gain.features
    assert loss.selection_score == pytest.approx(1 - gain.selection_score)


@pytest.mark.parametrize("width", [40, 3000])
def test_an_endless_search_is_refused_before_any_fitting(width):
    X, heard = np.random.default_rng(0).normal(size=(30, width)), []
    witness = Witness(lambda *split: heard.append(split))
    with pytest.raises(InputError, match=r"would score .* subsets.*'floating'"):
        quickly(X, X[:, 0], search="exhaustive", models=witness, callback=heard.append)
    assert not heard


def test_a_genetic_search_keeps_to_the_cap_on_a_wide_table():
    X = np.random.default_rng(0).normal(size=(40, 1200))
    result = quickly(X, X[:, :8].sum(axis=1), search="genetic", max_features=3)
    assert len(result.features) <= 3 and "search-screened" in codes(result)
