"""A shortlist, against the search that refits every candidate."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeRegressor

from fewest import FewestWarning, InputError, WrapperSelector
from fewest.wrapper.stand_in import StandIn


def curved():
    """A line in 3, a U in 7, a product of 3 and 11, and a near copy of 3 in 0."""
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 14))
    X[:, 0] = X[:, 3] + 0.5 * X[:, 0]
    return X, 2 * X[:, 3] + X[:, 7] ** 2 + X[:, 3] * X[:, 11] + 0.1 * random.normal(size=200)


def chosen(model, X, y, **options):
    return WrapperSelector(model, **{"n_features": 3, "cv": 2, **options}).fit(X, y)


@pytest.mark.parametrize("search", ["forward", "floating", "beam", "backward"])
def test_curves_and_products_are_found_with_their_exact_score(search):
    short, whole = (chosen(SVR(C=10), *curved(), search=search, shortlist=n) for n in (2, None))
    assert short.get_support(indices=True).tolist() == [3, 7, 11]
    assert short.selection_score_ == approx(whole.selection_score_)


def test_only_the_shortlist_is_refitted():
    fits = []

    class Counted(SVC):
        def fit(self, X, y):
            fits.append(X.shape[1])
            return super().fit(X, y)

    X, _ = curved()
    y = np.array(list("abc"))[(X[:, 5] > 0) * (1 + (X[:, 9] > 0))]
    found = chosen(Counted(), sparse.csr_array(X), y, n_features=2, shortlist=3)
    assert found.get_support(indices=True).tolist() == [5, 9] and fits == [1] * 6 + [2] * 6


def test_a_line_is_ranked_as_least_squares_ranks_it():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 6)) + random.normal(size=(400, 1))
    y, weights = X @ [1, 1, 0.8, 0.5, 2, 1.3] + random.normal(size=400), np.resize([0.5, 1.5], 400)

    def loss(columns):
        model = Ridge(1e-9).fit(X[:, columns], y, weights)
        return weights @ np.square(model.predict(X[:, columns]) - y)

    stand_in, others = StandIn(X, np.zeros(6, bool), y[:, None], weights), np.arange(1, 6)
    promise = stand_in.promise(np.array([0]), np.empty((400, 0)), others)
    assert np.argsort(-promise).tolist() == np.argsort([loss([0, j]) for j in others]).tolist()
    without = [loss(np.delete(np.arange(6), j)) for j in range(6)]
    assert np.argsort(stand_in.need(np.arange(6))).tolist() == np.argsort(without).tolist()


def test_gaps_bundles_and_a_shortlist_that_fails():
    X, y = curved()
    y = y - X[:, 3] * X[:, 11]
    X = pd.DataFrame(X).add_prefix("x").assign(text=[f"about {each:.0f}" for each in y])
    X.loc[::9, "x7"] = np.nan
    tree = DecisionTreeRegressor(min_samples_leaf=4, random_state=0)
    with pytest.warns(FewestWarning, match="could not be scored"):
        found = chosen(tree, X, y, n_features=2, shortlist=1, bundle={"pair": ["x1", "x7"]})
    assert found.get_feature_names_out().tolist() == ["x1", "x3", "x7"]


def test_a_resumed_search_goes_the_same_way(tmp_path):
    options = {"shortlist": 2, "checkpoint": tmp_path / "journal"}
    assert chosen(SVR(C=10), *curved(), max_evaluations=14, **options).cut_short_
    resumed, whole = (
        chosen(SVR(C=10), *curved(), **options),
        chosen(SVR(C=10), *curved(), shortlist=2),
    )
    assert resumed.subsets_.equals(whole.subsets_)


@pytest.mark.parametrize("options", [{"search": "exhaustive"}, {"racing": True}, {"shortlist": 0}])
def test_a_shortlist_that_would_mean_nothing_is_refused(options):
    with pytest.raises(InputError, match="shortlist"):
        chosen(SVR(), *curved(), **{"shortlist": 2, **options})
