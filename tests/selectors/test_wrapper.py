"""Scores, sizes, constraints and limits of the wrapper."""

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeRegressor

from fewest import FewestWarning, InputError, search
from fewest.selectors import watching
from fewest.theory import search_guarantee
from tests.selectors.wrapper_tables import (
    Idle,
    Unfittable,
    chosen,
    codes,
    columns_of,
    numbered,
    select,
    two_useful,
)

X, Y = two_useful()


@pytest.mark.parametrize("n_features", [2, "auto"])
@pytest.mark.parametrize("name", search.STRATEGIES)
def test_every_search_finds_the_useful_columns(name, n_features):
    X, y = two_useful(n_columns=6)
    assert chosen(select(X, y, search=name, n_features=n_features)) == [3, 4]


@pytest.mark.parametrize("engine", ["auto", "refit"])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_agrees_with_scikit_learn(direction, engine):
    X, y = two_useful(n_columns=7)
    theirs = SequentialFeatureSelector(Ridge(), n_features_to_select=4, direction=direction, cv=3)
    ours = select(X, y, Ridge(), search=direction, n_features=4, cv=KFold(3), engine=engine)
    assert chosen(ours) == chosen(theirs.fit(X, y))
    scores = cross_val_score(Ridge(), ours.transform(X), y, cv=3)
    assert ours.selection_score_ == pytest.approx(scores.mean())
    assert ours.subsets_.filter("chosen")["fold_scores"][0].to_list() == pytest.approx(scores)
    assert (ours.engine_ == "refit") == (engine == "refit")


def test_leave_one_out_pools_r2_and_auc():
    assert chosen(select(X, Y, n_features=2, cv=LeaveOneOut(), scoring="r2")) == [3, 4]
    by_auc = select(X, Y > 0, GaussianNB(), n_features=2, cv=LeaveOneOut(), scoring="roc_auc")
    assert chosen(by_auc) == [3, 4]


@pytest.mark.parametrize("how", ["raises", "nan"])
def test_a_failing_subset_is_counted_and_never_wins(how):
    def scorer(estimator, X, y):
        if 4 in columns_of(X):
            return np.nan if how == "nan" else 1 / 0
        return sum(columns_of(X))

    with pytest.warns(FewestWarning, match="2 of 9 subsets"):
        selector = select(*numbered(5), Idle(), scoring=scorer, n_features=2)
    assert (chosen(selector), selector.n_failed_) == ([2, 3], 2)


def test_when_all_fail_the_first_cause_is_raised():
    with pytest.raises(ValueError, match="alpha"):
        select(X, Y, Ridge(alpha=-1))


def test_a_rare_class_gets_fewer_folds():
    rare = np.sort(Y)[-4] <= Y
    selector = select(X, rare, RidgeClassifier(), n_features=1, scoring="roc_auc")
    assert (chosen(selector), codes(selector)) == ([3], ["fewer-folds"])


def test_f1_with_text_labels_names_the_positive_class():
    selector = select(X, np.where(Y > 0, "yes", "no"), GaussianNB(), n_features=2, scoring="f1")
    assert chosen(selector) == [3, 4]
    assert "'yes'" in selector.notices_[0].message


def test_auc_with_three_classes():
    y = np.array(["low", "middle", "top"])[np.digitize(Y, [-1.5, 1.5])]
    assert chosen(select(X, y, GaussianNB(), n_features=2, scoring="roc_auc")) == [3, 4]


@pytest.mark.parametrize(
    ("scoring", "n_classes"),
    [
        *((name, 2) for name in ["f1", "f1_macro", "precision", "average_precision"]),
        *((name, 3) for name in ["f1_macro", "f1_weighted", "f1_micro", "recall_macro", None]),
        *((name, 3) for name in ["recall_weighted", "roc_auc_ovr", "matthews_corrcoef"]),
    ],
)
@pytest.mark.parametrize("first_label", [0, 1])
def test_named_scores_are_those_of_scikit_learn(scoring, n_classes, first_label):
    X, y = two_useful(n_rows=90)
    y, cv = np.digitize(y, [-1, 2][: n_classes - 1]) + first_label, KFold(3)
    ours = select(X[:, 3:4], y, GaussianNB(), n_features=1, scoring=scoring, cv=cv)
    theirs = cross_val_score(GaussianNB(), X[:, 3:4], y, scoring=scoring, cv=cv)
    assert ours.selection_score_ == pytest.approx(theirs.mean())


@pytest.mark.parametrize("cv", [lambda: ShuffleSplit(3), lambda: KFold(3).split(X)])
def test_folds_are_drawn_once(cv):
    seen = []
    select(X, Y, scoring=lambda model, X, y: seen.append(tuple(y)) or 0.0, cv=cv(), n_features=2)
    assert len(seen) > 20 and len(set(seen)) == 3


def test_a_loss_and_its_mirror_choose_alike():
    as_scorer = make_scorer(mean_squared_error, greater_is_better=False)
    scorings = ["mse", "neg_mean_squared_error", as_scorer]
    selectors = [select(X, Y, n_features="best", scoring=scoring) for scoring in scorings]
    assert len({tuple(chosen(selector)) for selector in selectors}) == 1
    assert [s.selection_score_ for s in selectors] == pytest.approx(
        [selectors[2].selection_score_] * 3
    )


def test_floating_search_through_a_scorer():
    gains = {(0,): 0.5, (0, 1): 0.6, (0, 1, 2): 0.7, (1, 2): 0.65, (1, 2, 3): 0.9}
    options = {"search": "floating", "n_features": 3}
    scored = select(
        *numbered(4), Idle(), scoring=lambda m, X, y: gains.get(columns_of(X), 0), **options
    )
    assert chosen(scored) == [1, 2, 3]
    assert chosen(select(*numbered(4), Idle(), scoring=lambda m, X, y: 1.0, **options)) == [0, 1, 2]


@pytest.mark.parametrize("rule", ["auto", "best"])
def test_all_columns_and_none_are_legal_answers(rule):
    assert chosen(select(X, X.sum(axis=1), n_features=rule)) == [0, 1, 2, 3, 4]
    assert chosen(select(X[:, :3], Y, DecisionTreeRegressor(random_state=0), n_features=rule)) == []


def test_size_rules():
    X, y = two_useful(n_rows=60, n_columns=20)
    best, auto = (select(X, y, n_features=rule) for rule in ("best", "auto"))
    table = best.subsets_
    top = table.row(table["selection_score"].arg_max(), named=True)
    within = table.filter(
        table["selection_score"] >= top["selection_score"] - top["standard_error"]
    )
    assert (
        best.n_features_to_select_ == top["size"] > auto.n_features_to_select_ == within["size"][0]
    )
    assert select(X, y, n_features=0.25).n_features_to_select_ == 5
    assert select(X, y, n_features=(15, 17)).n_features_to_select_ == 15
    assert chosen(select(X, y, n_features=0)) == []


def test_an_open_ended_search_stops_on_a_plateau():
    X, y = two_useful(n_rows=100, n_columns=2000)
    assert select(X, y).subsets_["size"].max() == 12
    assert select(X, y, max_features=15).subsets_["size"].max() == 15
    assert select(X[:, :30], y, patience=None).subsets_["size"].max() == 30


@pytest.mark.parametrize("n_features", [3, "best"])
@pytest.mark.parametrize("name", ["forward", "backward", "exhaustive"])
def test_one_of_two_copies_is_kept_and_its_twin_named(name, n_features):
    selector = select(np.c_[X, X[:, 3]], Y, Ridge(10), search=name, n_features=n_features)
    assert {3, 5} & set(chosen(selector)) == {3}
    assert (selector.twins_, codes(selector)) == ({"x3": ["x5"]}, ["duplicate-columns"])


def test_the_twin_that_stays_is_kept_or_cheap_and_all_stay_if_needed():
    doubled = np.c_[X, X[:, 3]]
    assert chosen(select(doubled, Y, n_features=2, keep=5)) == [4, 5]
    assert chosen(select(doubled, Y, n_features=2, costs=[1, 1, 1, 2, 1, 1])) == [4, 5]
    assert select(doubled, Y, n_features=6).support_.all()


def test_explain_names_what_is_needed_and_what_stands_in():
    doubled = np.c_[X, 2 * X[:, 3] + 1]
    selector = select(doubled, Y, n_features=2, keep=3)
    verdicts = {column.name: column.verdict for column in selector.explain(doubled, Y).columns}
    assert [verdicts[name] for name in ("x3", "x5", "x0")] == [
        "needed",
        "stand-in",
        "irrelevant-alone",
    ]
    assert chosen(selector) == [3, 4]


@pytest.mark.parametrize("name", search.STRATEGIES)
def test_every_search_honours_constraints(name):
    X, y = two_useful(n_columns=8)
    limits = {"keep": "x0", "drop": 4, "bundle": {"pair": [2, 3]}, "max_features": 3}
    selector = select(X, y, search=name, costs={"*": 1, "pair": 4}, budget=5, **limits)
    assert chosen(selector) == [0, 2, 3]
    assert selector.frontier_["features"][-1].to_list() == ["x0", "pair"]


def test_the_frontier_trades_cost_for_score():
    frontier = select(X, Y, search="exhaustive", costs=[9, 9, 9, 5, 1], budget=6).frontier_
    assert frontier["features"].to_list() == [[], ["x4"], ["x3"], ["x3", "x4"]]
    assert frontier["cost"].to_list() == [0, 1, 5, 6]


def test_screening_shortens_the_search():
    X, y = two_useful(n_rows=100, n_columns=500)
    selector = select(X, y, search="exhaustive", screen=6, keep=0)
    assert (chosen(selector), selector.n_evaluations_) == ([0, 3, 4], 2**6 - 1)


def test_screening_never_sees_a_hold_out():
    X, y = two_useful(n_rows=100)
    X[:30, 0], X[30:, 0], y[30:] = 0, 1, y[30:] + 100
    split = [(np.arange(30), np.arange(30, 100))]
    assert chosen(select(X, y, cv=split, screen=1, n_features=1)) == [3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "exhaustive"}, "1,099,511,627,775 subsets"),
        ({"keep": "x0", "costs": {"*": 2}, "budget": 1}, "Raise the budget to 2"),
        ({"n_features": 3, "costs": {"*": 2}, "budget": 5}, "raise the budget to 6"),
        ({"keep": "x99"}, "no column 'x99'"),
        ({"n_features": 41}, "only 40"),
        ({"n_features": 1, "keep": [0, 1]}, "2 columns are kept"),
        ({"n_features": 3, "max_features": 2}, "max_features is 2"),
        ({"n_features": 5, "screen": 3}, "Raise screen"),
        ({"n_features": (3, 2)}, "range"),
        ({"n_features": "bets"}, "Did you mean 'best'"),
        ({"n_features": -1}, "Use a count"),
        ({"scoring": "accuracy"}, "is for classification"),
        ({"scoring": "neg_mean_squared_eror"}, "Did you mean"),
        ({"criterion": "bic"}, "least squares"),
        ({"criterion": "virtual_loo"}, "no virtual leave-one-out"),
        ({"engine": "fast"}, "no engine 'fast'"),
        ({"time_limit": 0}, "above zero"),
        ({"max_evaluations": 0}, "whole number"),
        ({"callback": 3}, "callback is 3"),
        ({"random_state": -1}, "random_state is -1"),
        ({"random_state": "seven"}, "random_state is 'seven'"),
        ({"bundle": ["x0", "x1"]}, "joins no columns"),
        ({"bundle": "x0"}, "joins no columns"),
    ],
)
def test_impossible_requests_are_refused_before_any_fit(options, message):
    with pytest.raises(InputError, match=message):
        select(*two_useful(n_columns=40), Unfittable(), **options)


@pytest.mark.parametrize(
    ("limit", "count"), [({"max_evaluations": 7}, 7), ({"time_limit": 1e-9}, 1)]
)
def test_a_limit_gives_the_best_so_far(limit, count):
    selector = select(X[:, ::-1], Y, n_features=4, **limit)
    assert (selector.cut_short_, selector.n_evaluations_) == (True, count)
    assert 0 in chosen(selector) and codes(selector) == ["cut-short"]
    with pytest.raises(InputError, match="before any subset"):
        select(X, Y, search="backward", n_features=2, **limit)


class Interruptible(LinearRegression):
    n_fits, stop_at = 0, None

    def fit(self, X, y):
        Interruptible.n_fits += 1
        if Interruptible.n_fits == Interruptible.stop_at:
            raise KeyboardInterrupt
        return super().fit(X, y)


def test_ctrl_c_stops_everything_and_a_checkpoint_keeps_finished_work(tmp_path, monkeypatch):
    def fits(stop_at=None, **options):
        monkeypatch.setattr(Interruptible, "n_fits", 0)
        monkeypatch.setattr(Interruptible, "stop_at", stop_at)
        table = select(X, Y, Interruptible(), search="floating", cv=2, **options).subsets_
        return Interruptible.n_fits, table

    n_whole, whole = fits()
    with pytest.raises(KeyboardInterrupt):
        fits(stop_at=20, checkpoint=tmp_path / "journal")
    n_resumed, resumed = fits(checkpoint=tmp_path / "journal")
    assert resumed.equals(whole) and n_resumed <= n_whole - 2 * 9
    assert fits(checkpoint=tmp_path / "journal")[0] == 0


def test_a_checkpoint_names_what_changed(tmp_path):
    select(X, Y, checkpoint=tmp_path / "journal", max_evaluations=3)
    with pytest.raises(InputError, match="X changed"):
        select(X + 1, Y, checkpoint=tmp_path / "journal")
    with pytest.raises(InputError, match="search was forward, now beam"):
        select(X, Y, checkpoint=tmp_path / "journal", search="beam")
    assert not select(X, Y, checkpoint=tmp_path / "journal").cut_short_


def test_progress_is_silent_unless_asked(capsys):
    updates = []
    select(X, Y, n_features=2, callback=updates.append)
    assert (updates[-1].done, updates[-1].total, capsys.readouterr().err) == (9, 9, "")
    select(X, Y, n_features=2, verbose=True)
    assert "9 of 9 subsets" in capsys.readouterr().err


def test_a_slow_refit_announces_itself_once(monkeypatch):
    monkeypatch.setattr(watching, "SLOW_SECONDS", 0)
    with pytest.warns(FewestWarning, match="no engine for Idle.*may take up to"):
        assert codes(select(X, Y, Idle())) == ["slow-refit"]
    assert codes(select(X, Y)) == []


def test_racing_keeps_a_clear_winner():
    X, y = two_useful(n_rows=100, n_columns=15)
    selector = select(X, y, search="floating", n_features=2, engine="refit", racing=True)
    assert (chosen(selector), selector.n_failed_) == ([3, 4], 0)


def test_a_hold_out_search_is_guaranteed_by_what_it_could_reach():
    X, y = two_useful(n_rows=400, n_columns=10)
    selector = select(X, y > 0, GaussianNB(), cv=0.5, max_features=2)
    n_rows = selector.guarantee_.n_rows
    errors = round(n_rows * (1 - selector.selection_score_))
    expected = search_guarantee(errors, n_rows, np.log(1 + 10 + 45), 19)
    assert selector.guarantee_.bound == pytest.approx(expected.bound)
    assert select(X, y > 0, GaussianNB(), max_features=1).guarantee_ is None
    grouped = {"groups": np.arange(400) // 2}
    assert select(X, y > 0, GaussianNB(), cv=0.5, max_features=1, fit=grouped).guarantee_ is None


def test_a_strategy_of_ones_own():
    class Pairs(search.Strategy):
        def search(self, space, seed):
            yield search.Subsets([[unit + 1, unit] for unit in range(space.n_units - 1)])

    assert chosen(select(X, Y, search=Pairs())) == [3, 4]
    with pytest.raises(InputError, match="no subset of 3"):
        select(X, Y, search=Pairs(), n_features=3)


@pytest.mark.parametrize("cv", [KFold(3), ShuffleSplit(4, test_size=0.3, random_state=0)])
def test_no_columns_score_as_the_constant_predictor(cv):
    splits = [(np.sort(train), test) for train, test in cv.split(X)]
    expected = cross_val_score(DummyRegressor(), X, Y + 1e6, cv=splits)
    assert select(X, Y + 1e6, n_features=0, cv=splits).selection_score_ == pytest.approx(
        expected.mean()
    )
