"""What works in scikit-learn's cross_val_score works in assess and select."""

import numpy as np
import pytest
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectFpr, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import fewest
from fewest import InputError, RankingSelector, assess
from tests.selectors.test_own_estimators import AMOUNTS, FOLDS, Offset, booster, table

QUICK = {"effort": "quick", "assess": "none", "sizes": [2]}


def agrees(model, X, y, **options):
    theirs = cross_val_score(model, X, y, cv=FOLDS, scoring="neg_mean_squared_error", **options)
    return assess(model, X, y, metric="mse", cv=FOLDS, **options).fold_values == approx(-theirs)


def test_fit_parameters_are_cut_by_rows():
    assert agrees(Offset(), *table(), params={"offset": AMOUNTS, "scale": 0.9})
    model = make_pipeline(StandardScaler(), Offset())
    assert agrees(model, *table(), params={"offset__offset": list(AMOUNTS)})


def test_precomputed_kernels_and_distances_are_cut_both_ways():
    X, y = table()
    kernel = X.to_numpy() @ X.to_numpy().T
    assert agrees(SVR(kernel="precomputed"), kernel, y)
    assert agrees(GridSearchCV(SVR(kernel="precomputed"), {"C": [0.1, 1]}, cv=2), kernel, y)
    assert agrees(KNeighborsRegressor(metric="precomputed"), kernel.max() - kernel, y)
    with pytest.raises(InputError, match="square"):
        assess(SVR(kernel="precomputed"), X, y)


def test_the_target_keeps_its_index():
    class Aligned(Ridge):
        def fit(self, X, y):
            assert y.index.equals(X.index)
            return super().fit(X, y)

    assert agrees(Aligned(), *table())


@pytest.mark.filterwarnings("ignore:No features were selected")
def test_a_fold_that_chooses_no_columns_scores_as_the_baseline():
    model = make_pipeline(SelectFpr(f_regression, alpha=0), Ridge())
    found = assess(model, *table(), metric="mae", cv=FOLDS)
    assert found.estimate.value == approx(found.baseline.value) and not found.frequencies


def test_the_positive_class_is_named():
    X, y = table()
    model = LinearDiscriminantAnalysis()
    found = assess(model, X, np.where(y > 0, "case", "control"), metric="f1", cv=FOLDS)
    assert "'control' as the positive" in found.notices[0].message
    assert not assess(model, X, y > 0, metric="f1", cv=FOLDS).notices


def test_nothing_about_rows_is_handed_past_a_resampler():
    pytest.importorskip("imblearn", exc_type=ImportError)
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline as with_sampler

    X, y = table()
    steps = SMOTE(random_state=0), RankingSelector("f", 2), LinearDiscriminantAnalysis()
    about_rows = {"groups": np.arange(120) // 4, "sample_weight": AMOUNTS}
    found = assess(with_sampler(*steps), X, y > 3, cv=2, repeats=1, **about_rows)
    assert found.estimate.value < 0.2 and found.frequencies["d"] == 1
    assert {"inner-splits-ignore-rows", "weights-not-passed"} <= {n.code for n in found.notices}
    chosen = fewest.select(X, y > 3, models=with_sampler(*steps[::2]), **QUICK)
    assert {*"de"} <= {*chosen.features}


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_booster_is_selected_for_saved_and_loaded(library, tmp_path):
    X, y = table()
    found = fewest.select(X, y, models=booster(library, n_jobs=1), **QUICK, out=tmp_path)
    assert "d" in found.features
    assert fewest.load(tmp_path, trust=True).predict(X) == approx(found.predict(X))


def test_select_refuses_a_model_that_refers_to_columns():
    named = make_pipeline(make_column_transformer((StandardScaler(), [0])), Ridge())
    for model, message in (named, "WrapperSelector"), (SVR(kernel="precomputed"), "assess"):
        with pytest.raises(InputError, match=message):
            fewest.select(*table(), models=model, **QUICK)
