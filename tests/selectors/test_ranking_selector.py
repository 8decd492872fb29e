import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_diabetes
from sklearn.feature_selection import SelectFdr, SelectFwe, SelectKBest, f_classif, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import get_scorer, make_scorer, r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    cross_val_score,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewest import FewestWarning, InputError, RankingSelector
from fewest.ranking import ReliefF, embedded
from fewest.ranking.rankers import RANKERS

CUTS = {
    "count": {"n_features": 2},
    "cv": {"cv": 3},
    "test": {"cut": "test"},
    "probes": {"cut": "probes"},
    "stability": {"cut": "stability", "n_picks": 2, "n_resamples": 10},
}
every_cut = pytest.mark.parametrize("cut", CUTS.values(), ids=CUTS)


def table(rows=120, columns=5):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns))
    return X, 3 * X[:, 3] + 2 * X[:, 4] + 0.1 * random.normal(size=rows)


def chosen(selector, *data, **options):
    return selector.fit(*data, **options).get_support(indices=True).tolist()


def codes(selector):
    return [notice.code for notice in selector.notices_]


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        RankingSelector("f", 1),
        RankingSelector("gram_schmidt", cv=2, max_features=1),
        RankingSelector(Ridge(), 1),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("ranker", [*RANKERS, ReliefF(n_neighbors=5), f_regression, Ridge()])
def test_every_ranker_finds_the_size_by_cross_validation(ranker, monkeypatch):
    monkeypatch.setattr(embedded, "_TREES", 20)
    X, y = table(200)
    assert chosen(RankingSelector(ranker, cv=2, max_features=3), X, y) == [3, 4]


@every_cut
@pytest.mark.parametrize("form", [np.asarray, sparse.coo_matrix, pd.DataFrame, pl.DataFrame])
def test_every_cut_takes_every_kind_of_table(cut, form):
    X, y = table(200)
    selector = RankingSelector(**cut)
    assert chosen(selector, form(X), np.where(y > 0, "yes", "no")) == [3, 4]
    assert selector.transform(form(X)).shape == (200, 2)
    assert selector.table_["chosen"].to_list() == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (RankingSelector("f", 7), SelectKBest(f_classif, k=7)),
        (RankingSelector(cut="test", level=0.2), SelectFdr(f_classif, alpha=0.2)),
        (RankingSelector(cut="test", correction="bonferroni"), SelectFwe(f_classif)),
    ],
)
def test_counts_and_tests_match_scikit_learn(ours, theirs):
    X, y = table(100, 60)[0], np.arange(100) % 3
    X += y[:, None] * np.linspace(0, 0.6, 60)
    assert chosen(ours, X, y) == chosen(theirs, X, y)
    assert 0 < ours.n_features_to_select_ < 60


@pytest.mark.parametrize("scoring", [None, "neg_median_absolute_error"])
def test_the_order_is_rebuilt_in_every_fold(scoring):
    X, y = np.random.default_rng(0).normal(size=(40, 200)), table(40)[1]
    options = {"cv": KFold(4), "scoring": scoring}
    selector = RankingSelector("f", "best", estimator=Ridge(), max_features=4, **options).fit(X, y)
    for size, scores in selector.subsets_["size", "fold_scores"].rows()[1:]:
        pipeline = make_pipeline(SelectKBest(f_regression, k=size), Ridge())
        np.testing.assert_allclose(scores, cross_val_score(pipeline, X, y, **options))
    assert selector.selection_score_ == selector.subsets_["selection_score"].max()


def test_all_columns_and_none_are_legal_answers():
    X, y = table()
    assert chosen(RankingSelector(), X, X.sum(axis=1)) == [0, 1, 2, 3, 4]
    for cut in ("cv", "test", "probes"):
        assert chosen(RankingSelector(cut=cut), X[:, :3], y) == []


def test_size_rules():
    X, y = table(columns=8)
    y = y + 0.35 * X[:, 0] + np.random.default_rng(1).normal(size=len(y))
    assert chosen(RankingSelector("gram_schmidt"), X, y) == [3, 4]
    assert {0, 3, 4} <= set(chosen(RankingSelector("gram_schmidt", "best"), X, y))
    assert len(chosen(RankingSelector("f", 0.5), X, y)) == 4
    assert RankingSelector("f", (5, 6)).fit(X, y).subsets_["size"].to_list() == [5, 6]
    assert RankingSelector("f", 2, cut="cv").fit(X, y).selection_score_ > 0.8


@pytest.mark.parametrize("scoring", ["r2", make_scorer(r2_score)])
def test_leave_one_out_pools_its_predictions(scoring):
    X, y = table(40)
    options = {"estimator": LinearRegression(), "cv": LeaveOneOut(), "scoring": scoring}
    assert chosen(RankingSelector("gram_schmidt", max_features=2, **options), X, y) == [3, 4]


def test_a_size_that_fails_never_wins_and_a_model_that_always_fails_is_reported():
    def scorer(model, X, y):
        return np.nan if X.shape[1] == 3 else model.score(X, y)

    X, y = table()
    with pytest.warns(FewestWarning, match="1 of 6 sizes"):
        assert chosen(RankingSelector(estimator=Ridge(), scoring=scorer), X, y) == [3, 4]
    with pytest.raises(ValueError, match="alpha"):
        RankingSelector(estimator=Ridge(alpha=-1)).fit(X, y)


@every_cut
def test_constraints_hold_under_every_cut(cut):
    X, y = table(200, 7)
    sized = {**cut, "n_features": 3} if "n_features" in cut else cut
    assert chosen(RankingSelector(**sized, keep=0), X, y) == [0, 3, 4]
    assert chosen(RankingSelector(**cut, bundle=[[1, 3]]), X, y) == [1, 3, 4]
    dropped = RankingSelector(**cut, drop=3)
    assert 4 in chosen(dropped, X, y)
    assert not dropped.support_[3] and np.isnan(dropped.scores_[3]) and 3 not in dropped.order_
    priced = chosen(RankingSelector(**cut, costs=[1, 1, 1, 9, 4, 1, 1], budget=5), X, y)
    assert 4 in priced and 3 not in priced
    if "n_features" not in cut:
        assert chosen(RankingSelector(**cut, max_features=1), X, y) == [3]


def test_a_count_is_reached_within_the_budget():
    X, y = table()
    options = {"costs": [1, 1, 1, 5, 2], "budget": 5}
    assert chosen(RankingSelector("f", 1, **options), X, y) == [3]
    three = chosen(RankingSelector("f", 3, **options), X, y)
    assert len(three) == 3 and 4 in three and 3 not in three
    frontier = RankingSelector("f", **options).fit(X, y).frontier_
    assert frontier["cost"].is_sorted() and frontier["selection_score"].is_sorted()
    assert frontier["features"].to_list()[-1] == ["x3"]


def test_a_greedy_order_starts_from_the_kept_columns():
    X, y = table()
    X[:, 0] = X[:, 3] + 0.05 * X[:, 1]
    assert chosen(RankingSelector("f", 2, keep=0), X, y) == [0, 3]
    for ranker in ("gram_schmidt", "mrmr", "cmim"):
        assert chosen(RankingSelector(ranker, 2, keep=0), X, y) == [0, 4]


@every_cut
def test_one_of_two_copies_is_kept_and_the_other_named(cut):
    X, y = table(200, 6)
    X[:, 5] = X[:, 3]
    selector = RankingSelector(**cut)
    assert chosen(selector, X, y) == [3, 4]
    assert selector.twins_ == {"x3": ["x5"]}
    assert codes(selector) == ["duplicate-columns"]


def untidy_frame():
    X, y = table(200)
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"noise": X[:, 0], "size": X[:, 3]})
    frame["colour"] = pd.Categorical(random.choice(["red", "green", "blue"], 200))
    frame["customer"] = [f"c{row}" for row in range(200)]
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(100 * X[:, 4], "D").round("s")
    y = y + 6 * (frame["colour"] == "green").to_numpy()
    frame.loc[::23, "size"] = frame.loc[::29, "colour"] = frame.loc[::31, "day"] = None
    return frame, y


@every_cut
@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas])
def test_gaps_categories_and_dates(cut, form):
    frame, y = untidy_frame()
    cut = {name: 3 if value == 2 else value for name, value in cut.items()}
    selector = RankingSelector(**cut).fit(form(frame), y)
    assert list(selector.transform(form(frame)).columns) == ["size", "colour", "day"]


def test_column_types_reach_the_estimator():
    frame, y = untidy_frame()
    levels = make_column_selector(dtype_include="category")
    model = make_pipeline(make_column_transformer((OneHotEncoder(), levels)), Ridge())
    selector = RankingSelector(estimator=model, drop=["size", "day", "noise"]).fit(frame, y)
    assert selector.get_feature_names_out().tolist() == ["colour"]


@pytest.mark.parametrize("cut", ["cv", "test", "probes"])
def test_groups_keep_repeated_rows_from_looking_like_signal(cut):
    random = np.random.default_rng(2)
    X, y = random.normal(size=(40, 60)).repeat(4, axis=0), np.arange(160) // 4 % 2
    selector = RankingSelector(cut=cut, estimator=GaussianNB(), max_features=10)
    assert len(chosen(selector, X, y)) >= 3
    assert chosen(selector, X, y, groups=np.arange(160) // 4) == []


def test_time_orders_the_folds():
    seen = []

    def ranker(X, y):
        seen.append(X[:, 0].max())
        return np.ones(X.shape[1])

    X, y = table()
    X[:, 0] = np.random.default_rng(0).permutation(120)
    RankingSelector(ranker, cv=2, max_features=1).fit(X, y, time=X[:, 0])
    assert sorted(seen) == [59, 89, 119]


@every_cut
def test_weights_count_under_every_cut(cut):
    X, y = table(400)
    y[200:] = 9 * X[200:, 0]
    assert chosen(RankingSelector(**cut), X, y, sample_weight=np.arange(400) < 200) == [3, 4]


def test_a_model_that_cannot_be_weighted_is_pointed_out():
    X, y = table()
    with pytest.warns(FewestWarning, match="weights cannot be passed"):
        RankingSelector(estimator=KNeighborsRegressor()).fit(X, y, sample_weight=np.ones(120))


def test_metadata_is_routed():
    X, y = table(400)
    y[200:] = 9 * X[200:, 0]
    params = {"groups": np.arange(400) % 50, "sample_weight": 1.0 * (np.arange(400) < 200)}
    with config_context(enable_metadata_routing=True):
        selector = RankingSelector(cv=GroupKFold(3)).set_fit_request(sample_weight=True)
        model = Ridge().set_fit_request(sample_weight=True)
        pipeline = make_pipeline(selector, model)
        scoring = get_scorer("r2").set_score_request(sample_weight=True)
        run = cross_validate(
            pipeline, X, y, cv=GroupKFold(2), scoring=scoring, params=params, return_estimator=True
        )
    assert [fit[0].get_support(indices=True).tolist() for fit in run["estimator"]] == [[3, 4]] * 2


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_grid_search_with_frames_out(library):
    X, y = table()
    frame = {"pandas": pd, "polars": pl}[library].DataFrame(dict(zip("abcde", X.T, strict=True)))
    pipeline = make_pipeline(RankingSelector(), LogisticRegression()).set_output(transform=library)
    grid = {"rankingselector__n_features": [1, 2], "rankingselector__ranker": ["f", "auc"]}
    best = GridSearchCV(pipeline, grid, cv=2).fit(frame, y > 0).best_estimator_
    assert list(best[0].transform(frame[["e", "a", "d"]]).columns) == ["d", "e"]


def test_stability_selection_stays_within_its_bound():
    selector, false = (
        RankingSelector(cut="stability", threshold=0.9, n_picks=20, n_resamples=20),
        [],
    )
    for seed in range(6):
        X = np.random.default_rng(seed).normal(size=(100, 1000))
        picked = set(chosen(selector, X, X[:, 0] + X[:, 1]))
        assert {0, 1} <= picked
        false.append(len(picked) - 2)
    assert selector.false_selection_bound_ == pytest.approx(0.5)
    assert np.mean(false) <= 0.5
    assert selector.frequencies_.sum() == pytest.approx(20)


def test_constant_columns_are_never_stable():
    X, y = np.zeros((60, 6)), np.arange(60.0) / 7
    X[:, 4] = y
    assert chosen(RankingSelector(cut="stability", n_picks=3, n_resamples=4), X, y) == [4]


def test_whole_numbers_that_seldom_repeat_are_not_classes():
    X, y = load_diabetes(return_X_y=True)
    selector = RankingSelector("f", 3).fit(X, y)
    np.testing.assert_allclose(selector.scores_, f_regression(X, y)[0])
    assert codes(selector) == ["task-guessed"]
    selector.set_params(task="classification").fit(X, y)
    np.testing.assert_allclose(selector.scores_, f_classif(X, y)[0])


def test_a_refit_forgets_the_last_cut():
    X, y = table()
    selector = RankingSelector().fit(X, y).set_params(cut="test").fit(X, y)
    assert not hasattr(selector, "subsets_") and not hasattr(selector, "selection_score_")
    assert selector.table_.columns == ["name", "score", "p_value", "adjusted_p_value", "chosen"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ranker": "mrmrr"}, "Did you mean 'mrmr'"),
        ({"cut": "probe"}, "Did you mean 'probes'"),
        ({"cut": "test", "n_features": 2}, "Use max_features"),
        ({"n_features": 9}, "only 5"),
        ({"keep": "y"}, "no column 'y'"),
        ({"keep": 0, "costs": [5] * 5, "budget": 1}, "Raise the budget to 5"),
        ({"cut": "stability", "threshold": 0.4}, "threshold is 0.4"),
        ({"cut": "stability", "n_picks": 0}, "n_picks is 0"),
        ({"cut": "probes", "n_probes": 0}, "probes is 0"),
        ({"task": "numbers"}, "no task"),
    ],
)
def test_impossible_requests_are_refused_before_any_ranking(options, message):
    def ranker(X, y):
        pytest.fail("The ranker ran.")

    with pytest.raises(InputError, match=message):
        RankingSelector(**{"ranker": ranker, **options}).fit(*table())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_infinity_is_refused_by_name_unless_dropped(form):
    X, y = table()
    X[7, 1] = np.inf
    with pytest.raises(InputError, match="infinity in 'x1'"):
        RankingSelector("f", 2).fit(form(X), y)
    assert chosen(RankingSelector("f", 2, drop=1), form(X), y) == [3, 4]


def test_a_constant_target_and_a_class_for_a_ranker_are_refused():
    X = np.random.default_rng(0).normal(size=(30, 3))
    with pytest.raises(InputError, match="y is constant"):
        RankingSelector().fit(X, np.full(30, 0.5))
    with pytest.raises(InputError, match=r"Ridge\(\)"):
        RankingSelector(Ridge).fit(X, X[:, 0])
