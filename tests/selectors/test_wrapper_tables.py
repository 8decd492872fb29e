"""The wrapper as a scikit-learn estimator, on every kind of table and row."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewest import FewestWarning, InputError, WrapperSelector
from fewest.data.hashing import first_copies
from tests.selectors.wrapper_tables import Idle, chosen, codes, select, two_useful

X, Y = two_useful()
NAMES = list("abcde")
FRAMES = {"pandas": pd.DataFrame(X, columns=NAMES), "polars": pl.DataFrame(X, schema=NAMES)}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        WrapperSelector(Ridge()),
        WrapperSelector(RidgeClassifier(), "floating", n_features=1, cv=2),
        WrapperSelector(None, criterion="cfs"),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_grid_search_is_honoured_and_fit_changes_no_parameter():
    selector = WrapperSelector(Ridge(), n_features=2)
    grid = {"wrapperselector__estimator__alpha": [7], "wrapperselector__n_features": [1, 2]}
    best = GridSearchCV(make_pipeline(selector, Ridge()), grid, cv=2).fit(X, Y).best_estimator_[0]
    assert best.selection_score_ == select(X, Y, Ridge(7), n_features=2).selection_score_
    before = pickle.dumps(selector.set_params(scoring="mae").get_params())
    assert selector.fit(X, Y).selection_score_ < 0
    assert pickle.dumps(selector.get_params()) == before


@pytest.mark.parametrize("form", [sparse.coo_array, sparse.csr_matrix, np.ndarray.tolist])
def test_sparse_matrices_and_lists(form):
    selector = select(form(X), Y, n_features=2)
    result = selector.transform(form(X))
    assert np.array_equal(result.toarray() if sparse.issparse(result) else result, X[:, 3:])


@pytest.mark.parametrize("output", FRAMES)
@pytest.mark.parametrize("given", FRAMES)
def test_frames_are_matched_by_name(given, output):
    frame = FRAMES[given]
    selector = select(frame, Y, n_features=2)
    for new in (frame, frame[["e", "d"]]):
        assert np.array_equal(selector.transform(new), X[:, 3:])
    for new in (frame, frame[["e", "d"]]):
        result = selector.set_output(transform=output).transform(new)
        assert type(result) is type(FRAMES[output]) and list(result.columns) == ["d", "e"]
    with pytest.raises(InputError, match="lacks the selected 'e'"):
        selector.transform(frame[["a", "d"]])


def test_a_category_reaches_the_estimator_and_is_selected_whole():
    level = np.array(["red", "green", "blue"])[np.arange(40) % 3]
    frame = FRAMES["pandas"].assign(colour=pd.Categorical(level))
    y = 3 * X[:, 3] + 4 * (level == "red") - 4 * (level == "blue")
    categories = (OneHotEncoder(), make_column_selector(dtype_include="category"))
    model = make_pipeline(make_column_transformer(categories, remainder="passthrough"), Ridge())
    selector = select(frame, y, model, n_features=2, cv=2, screen=3)
    assert selector.transform(frame).dtypes.astype(str).to_dict() == {
        "d": "float64",
        "colour": "category",
    }


def test_text_that_the_estimator_cannot_take_is_named():
    frame = FRAMES["polars"].with_columns(town=pl.Series(["north", "south"] * 20))
    with pytest.warns(FewestWarning, match="not numbers.*'town'"):
        assert chosen(select(frame, Y, n_features=2, cv=2)) == [3, 4]


def test_a_gap_reaches_a_pipeline_that_imputes_and_is_named_otherwise():
    gapped = X.copy()
    gapped[5, 1] = np.nan
    selector = select(gapped, Y, make_pipeline(SimpleImputer(), LinearRegression()), n_features=2)
    assert np.array_equal(selector.transform(gapped), X[:, 3:])
    for table in (gapped, sparse.csr_array(gapped), pd.DataFrame(gapped).astype("Float64")):
        with pytest.raises(InputError, match="NaN or infinity in 'x1'"):
            select(table, Y)
        assert chosen(select(table, Y, drop=1)) == [3, 4]
        assert chosen(select(table, Y, drop=1, criterion="bic", n_features=2)) == [3, 4]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.ones(40), "one class"),
        (Y, "continuous"),
        (Y[:39] > 0, "40 rows"),
        (pd.array(["a", "b", None, "a"] * 10, dtype="string"), "row 3"),
        (np.array(["a", 1] * 20, dtype=object), "mixes"),
        (["a", "b", np.nan, "a"] * 10, "row 3"),
    ],
)
def test_bad_labels_are_refused(y, message):
    with pytest.raises(InputError, match=message):
        select(X, y, RidgeClassifier())


@pytest.mark.parametrize("kind", [object, str])
def test_an_infinite_target_is_refused_however_it_is_stored(kind):
    with pytest.raises(InputError, match="row 40"):
        select(X, np.append(Y[:39], np.inf).astype(kind))


def test_the_screen_reads_dates_as_numbers():
    days = pl.Series("day", np.round(100 * Y).astype(np.int32)).cast(pl.Date)
    frame = pl.DataFrame(X[:, :3], schema=NAMES[:3]).with_columns(days)
    assert chosen(select(frame, Y, Idle(), screen=1, n_features=1)) == [3]


def test_the_screen_gives_a_ranker_the_labels():
    def gap(X, y):
        return np.abs(X[y == "high"].mean(axis=0) - X[y == "low"].mean(axis=0))

    y = np.where(X[:, 2] > 0, "high", "low")
    assert chosen(select(X, y, RidgeClassifier(), screen=1, screen_by=gap, n_features=1)) == [2]


def test_cfs_does_not_take_prices_for_classes():
    prices = np.round(1000 * Y).astype(int)
    selector = WrapperSelector(None, criterion="cfs").fit(X, prices)
    assert chosen(selector) == [3, 4]
    assert codes(selector) == ["task-guessed"]


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_an_empty_selection_keeps_its_rows(frame):
    with warnings.catch_warnings(action="ignore"):
        assert select(frame, Y, n_features=0).transform(frame[NAMES[::-1]]).shape == (40, 0)


def test_a_constant_target_and_a_lazy_frame_are_refused():
    with pytest.raises(InputError, match="y is constant"):
        select(X, np.ones(40))
    with pytest.raises(InputError, match="collect"):
        select(FRAMES["polars"].lazy(), Y)


def test_groups_hold_with_a_number_of_folds():
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(150), 2)
    X, y = random.normal(size=(150, 3))[patients], random.integers(2, size=150)[patients]
    options = {"estimator": KNeighborsClassifier(1), "n_features": 1, "scoring": "roc_auc"}
    assert select(X, y, **options).selection_score_ > 0.8
    assert select(X, y, fit={"groups": patients}, **options).selection_score_ < 0.62
    with pytest.warns(FewestWarning, match="one group on both sides"):
        select(X, y, fit={"groups": patients}, cv=[(np.r_[0:300:2], np.r_[1:300:2])], **options)


class RemembersLatest(Idle):
    def fit(self, X, y):
        self.latest_ = y.max()
        return self


def test_training_precedes_testing_and_months_stay_whole():
    def months_ahead(model, X, y):
        return y.min() - getattr(model, "latest_", 0)

    month = np.random.default_rng(0).permutation(np.arange(40) // 4)
    options = {"scoring": months_ahead, "n_features": 1, "fit": {"time": month}}
    selector = select(X, month, RemembersLatest(), **options)
    assert selector.subsets_["fold_scores"][-1].to_list() == [1] * 5
    with pytest.warns(FewestWarning):
        assert codes(select(X, month, RemembersLatest(), cv=KFold(), **options)) == [
            "splits-ignore-rows"
        ]


@pytest.mark.parametrize("engine", ["auto", "refit"])
def test_weights_count_in_the_fit_and_the_score(engine):
    counted = np.arange(40) % 2 == 0
    y, fit = np.where(counted, Y, 50 * X[:, 0]), {"sample_weight": counted * 1.0}
    weighted = select(X, y, n_features=2, cv=KFold(4), engine=engine, fit=fit)
    alone = select(X[counted], y[counted], n_features=2, cv=KFold(4))
    assert chosen(weighted) == [3, 4]
    assert weighted.selection_score_ == pytest.approx(alone.selection_score_)


def test_groups_and_weights_arrive_through_metadata_routing():
    rows = {"groups": np.arange(40) // 4, "sample_weight": np.arange(40) % 3 + 1.0}
    with config_context(enable_metadata_routing=True):
        selector = WrapperSelector(Ridge(), n_features=2).set_fit_request(sample_weight=True)
        final = Ridge().set_fit_request(sample_weight=False)
        options = {"cv": GroupKFold(2), "return_estimator": True, "return_indices": True}
        options["scoring"] = get_scorer("r2").set_score_request(sample_weight=True)
        run = cross_validate(make_pipeline(selector, final), X, Y, params=rows, **options)
    train = run["indices"]["train"][0]
    fit = {name: values[train] for name, values in rows.items()}
    direct = select(X[train], Y[train], Ridge(), n_features=2, fit=fit)
    assert run["estimator"][0][0].selection_score_ == direct.selection_score_


@pytest.mark.parametrize("scale", [1e9, 1e-6])
@pytest.mark.parametrize("criterion", ["bic", "cfs"])
def test_the_scale_of_a_column_does_not_hide_it(scale, criterion):
    assert chosen(select(X * [1, 1, 1, scale, 1], Y, n_features=2, criterion=criterion)) == [3, 4]


def test_rows_sorted_by_the_target_are_shuffled():
    order = np.argsort(Y)
    assert select(X[order, 3:4], Y[order], n_features=1).selection_score_ > 0.3


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csc_array])
def test_copies_are_found_exactly(form):
    table = (np.random.default_rng(0).random((30, 200)) < 0.05) * 1.0
    columns = np.arange(199, 20, -1)
    firsts = [
        next(j for j, other in enumerate(columns) if (table[:, other] == table[:, c]).all())
        for c in columns
    ]
    expected = np.where(table[:, columns].any(axis=0), firsts, np.arange(len(columns)))
    assert (expected != np.arange(len(columns))).sum() > 20
    assert np.array_equal(first_copies(form(table), columns), expected)
