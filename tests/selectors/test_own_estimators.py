"""What works in scikit-learn's cross_val_score works in the selectors, with the same scores."""

import time

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR

from fewest import FewestWarning, InputError, RankingSelector, WrapperSelector

FOLDS = KFold(2)
AMOUNTS = np.arange(120) % 7 + 1.0


def table():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(120, 5)), columns=list("abcde"), index=np.arange(120) * 3)
    return X, 3 * X.d + 2 * X.e + 0.1 * random.normal(size=120)


def with_levels():
    X, y = table()
    X.insert(1, "k", np.arange(120) % 3)
    return X, y + 4 * (X.k == 1)


def search(model, X, y, size=2, fit=None, **options):
    return WrapperSelector(model, n_features=size, cv=FOLDS, **options).fit(X, y, **(fit or {}))


def names(selector):
    return "".join(selector.get_feature_names_out())


def reference(model, X, y, **options):
    return approx(cross_val_score(model, X, y, cv=FOLDS, error_score="raise", **options).mean())


class Offset(Ridge):
    def fit(self, X, y, offset=0, scale=1):
        return super().fit(X, (y - np.asarray(offset)) * scale)


def cost(truth, predicted, amounts):
    return np.average(abs(truth - predicted), weights=amounts)


@pytest.mark.parametrize("form", [np.array, list, pd.Series])
@pytest.mark.parametrize("prefix", ["", "offset__"])
def test_fit_parameters_are_cut_by_rows(form, prefix):
    X, y = table()
    model = make_pipeline(StandardScaler(), Offset()) if prefix else Offset()
    params = {f"{prefix}offset": form(AMOUNTS / 9), f"{prefix}scale": 0.9}
    found = search(model, X, y, fit=params)
    assert found.selection_score_ == reference(model, X[["d", "e"]], y, params=params)


def test_requested_metadata_reaches_the_model_and_the_scorer_through_a_pipeline():
    X, y = table()
    params = {"shift": AMOUNTS / 9, "money": AMOUNTS}
    with config_context(enable_metadata_routing=True):
        scorer = make_scorer(cost, greater_is_better=False).set_score_request(amounts="money")
        for model in Offset(), make_pipeline(StandardScaler(), Offset()):
            (model[-1] if hasattr(model, "steps") else model).set_fit_request(offset="shift")
            selector = WrapperSelector(model, n_features=2, cv=FOLDS, scoring=scorer)
            make_pipeline(selector, Ridge()).fit(X, y, **params)
            expected = reference(model, X[["d", "e"]], y, scoring=scorer, params=params)
            assert selector.selection_score_ == expected
        with pytest.raises(InputError, match="has requested 'other'"):
            selector.fit(X, y, other=1, **params)


def test_a_scorer_finds_its_rows_by_a_parameter_or_by_the_index():
    X, y = table()
    amounts = pd.Series(AMOUNTS, index=y.index)
    by_index = make_scorer(lambda t, p: -cost(t, p, amounts.loc[t.index]))
    expected = reference(Ridge(), X[["d", "e"]], y, scoring=by_index)
    assert search(Ridge(), X, y, scoring=by_index).selection_score_ == expected

    def by_name(model, X, y, amounts):
        return -cost(y, model.predict(X), amounts)

    found = search(Ridge(), X, y, scoring=by_name, fit={"amounts": AMOUNTS})
    assert found.selection_score_ == expected


def booster(library, **options):
    module = pytest.importorskip(library)
    if library == "lightgbm":
        return module.LGBMRegressor(n_estimators=8, min_child_samples=5, verbose=-1, **options)
    return module.XGBRegressor(n_estimators=8, max_depth=3, **options)


@pytest.mark.filterwarnings("ignore:.*eval_set.*deprecated")
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_validation_set_is_cut_by_columns_whatever_their_names(library):
    X, y = table()
    model = booster(library, early_stopping_rounds=2, n_jobs=1)
    quiet = {"verbose": False} if library == "xgboost" else {}
    plain = {"eval_set": [(X[60:][["d", "e"]], y[60:])], **quiet}
    expected = reference(model, X[:60][["d", "e"]], y[:60], params=plain)
    X = X.rename(columns={"d": "length, km", "e": "dose[1]"})
    params = {"eval_set": [(X[60:], y[60:])], **quiet}
    found = search(model, X[:60], y[:60], fit=params)
    assert names(found) == "length, kmdose[1]" and found.selection_score_ == expected
    ranked = RankingSelector(model, (1, 2), cv=FOLDS).fit(X[:60], y[:60], **params)
    assert "length, km" in names(ranked)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_native_categories_and_constraints_follow_their_columns(library):
    X, y = with_levels()
    X["k"] = pd.Categorical(np.array(list("uvw"))[X.k])
    options = {"n_jobs": 1} | ({"enable_categorical": True} if library == "xgboost" else {})
    model = booster(library, monotone_constraints=(-1, 0, -1, -1, 1, 1), **options)
    found = search(model, X, y, 3, keep="k")
    narrow = clone(model).set_params(monotone_constraints=(0, 1, 1))
    assert found.selection_score_ == reference(narrow, X[["k", "d", "e"]], y)


def test_a_parameter_of_fit_follows_its_columns():
    (X, y), model = with_levels(), booster("lightgbm", n_jobs=1, min_data_per_group=5)
    found = search(model, X, y, fit={"categorical_feature": [1]}, keep="k")
    expected = reference(model, X[["k", "d"]], y, params={"categorical_feature": [0]})
    assert found.selection_score_ == expected
    assert not search(model, X, y, 1, fit={"categorical_feature": ["k"]}).n_failed_


@pytest.mark.parametrize(
    "columns", [["k"], [1], [-5], slice(1, 2), slice("k", "k"), [False, True] + [False] * 4]
)
def test_a_column_transformer_follows_its_columns(columns):
    def model(columns):
        levels = [("levels", OneHotEncoder(categories=[[0, 1, 2]]), columns)]
        return make_pipeline(ColumnTransformer(levels, remainder=StandardScaler()), Ridge())

    X, y = with_levels()
    found = search(model(columns), X, y, 3)
    assert names(found) == "kde" and not found.n_failed_
    assert found.selection_score_ == reference(model(["k"]), X[["k", "d", "e"]], y)


def test_a_model_that_names_its_categories_needs_none_of_them():
    X, y = with_levels()
    model = HistGradientBoostingRegressor(
        max_iter=5, min_samples_leaf=5, categorical_features=["k"]
    )
    found = search(model, X[["a", "k", "d"]], y)
    assert not found.n_failed_ and found.selection_score_ == reference(model, X[["k", "d"]], y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (make_pipeline(PCA(), HistGradientBoostingRegressor(monotonic_cst=[1] * 5)), "after PCA"),
        (HistGradientBoostingRegressor(interaction_cst=[[0, 1]]), "Leave it out"),
        (HistGradientBoostingRegressor(categorical_features=["z"]), "no column 'z'"),
        (SVR(kernel="precomputed"), "no columns to choose"),
    ],
)
def test_what_cannot_follow_the_columns_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        search(model, *table())


def test_columns_picked_by_their_type_need_no_help():
    X, y = table()
    steps = [("scale", StandardScaler(), make_column_selector(dtype_include="number"))]
    assert names(search(make_pipeline(ColumnTransformer(steps), Ridge()), X, y)) == "de"


def test_several_targets():
    X, y = table()
    numbers = pd.DataFrame({"one": y, "two": 5 * X.a})
    found = search(Ridge(), X, numbers, 3, scoring="mae", screen=4)
    expected = reference(Ridge(), X[list("ade")], numbers, scoring="neg_mean_absolute_error")
    assert found.selection_score_ == expected
    labels = (X[["b", "d"]] > 0).astype(int)
    assert names(search(KNeighborsClassifier(), X, labels, "auto")) == "bd"
    for ranker in "f", "gram_schmidt", Ridge():
        assert names(RankingSelector(ranker, 3).fit(X, numbers)) == "ade"
    assert names(RankingSelector("f", cv=FOLDS).fit(X, labels)) == "bd"
    assert names(RankingSelector("f", cut="test", level=0.001).fit(X, labels)) == "bd"
    with pytest.raises(InputError, match="takes one target"):
        WrapperSelector(None, criterion="bic").fit(X, numbers)


@pytest.mark.parametrize("strategy", ["forward", "floating", "beam", "plus_minus", "generalized"])
def test_a_step_in_which_all_fail_picks_nothing(strategy):
    with pytest.raises(InputError, match=r"every subset of size [12] .*n_components.*backward"):
        search(PLSRegression(3), *table(), 4, search=strategy)


def test_searches_that_need_no_such_step_serve_the_same_model():
    assert {*"de"} < {*names(search(PLSRegression(3), *table(), 3, search="exhaustive"))}
    with pytest.warns(FewestWarning, match="could not be scored"):
        assert {*"de"} < {*names(search(PLSRegression(3), *table(), "auto", search="backward"))}


def test_ctrl_c_leaves_the_best_so_far():
    def interrupt(progress):
        if progress.done >= 9:
            raise KeyboardInterrupt

    selector = WrapperSelector(Ridge(), n_features=4, engine="refit", callback=interrupt)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(*table())
    assert selector.cut_short_ and {*"de"} <= {*names(selector)}


def test_a_time_limit_holds_when_fits_slow_down(monkeypatch):
    delays = []
    for module in "wrapper.driver", "selectors.wrapper":
        monkeypatch.setattr(f"fewest.{module}.monotonic", lambda: time.time() % 1e-3 + sum(delays))

    class Slowing(LinearRegression):
        def fit(self, X, y):
            delays.append(X.shape[1] - 1)
            return super().fit(X, y)

    assert search(Slowing(), *table(), 3, time_limit=1).cut_short_ and sum(delays) == 2


def test_a_ranker_is_read_through_its_wrapper():
    X, y = table()
    model = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
    assert names(RankingSelector(model, 2).fit(X, np.exp(y / 4))) == "de"
