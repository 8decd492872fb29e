"""What every ranker promises."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import RFE, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewest import InputError
from fewest.ranking import embedded, rank_columns
from fewest.ranking import sample as sample_module
from fewest.ranking.order import Ranking
from fewest.ranking.rankers import RANKERS
from tests.builders import sample_of

every_ranker = pytest.mark.parametrize("name", RANKERS)
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(embedded, "_TREES", 25)


def table(n_classes=0, rows=200):
    """Columns 3 and 4 decide, and column 0 is constant."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 7)) * (random.random((rows, 7)) < 0.8)
    X[:, 0] = 0.1
    y = 3 * X[:, 3] + 2 * X[:, 4] + 0.1 * random.normal(size=rows)
    return X, np.digitize(y, [0.0, 2.0][: n_classes - 1]) if n_classes else y


@every_ranker
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_useful_columns_lead_whatever_the_scale_or_storage(name, n_classes):
    X, y = table(n_classes)
    plain = rank_columns(name, sample_of(X, y, n_classes))
    assert plain.top(2).tolist() == [3, 4]
    assert sorted(plain.order) == list(range(7))
    assert name == "relieff" or plain.order[-1] == 0
    rescaled = X * [1, 1e9, 1, 1e-6, 1e9, 1e-6, 1]
    for form in (np.asarray, sparse.csr_matrix, sparse.csc_array):
        other = rank_columns(name, sample_of(form(rescaled), y, n_classes))
        assert other.top(2).tolist() == [3, 4]
        if name != "trees":
            np.testing.assert_allclose(other.scores, plain.scores, rtol=1e-3, atol=2e-3)


@every_ranker
def test_a_large_offset_costs_nothing(name):
    X, y = table()
    assert rank_columns(name, sample_of(X + 1e9, y + 1e9)).top(2).tolist() == [3, 4]


@every_ranker
@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_gaps_and_categories_are_ranked_and_left_untouched(name, form):
    X, y = table()
    X[:, 5] = np.random.default_rng(1).integers(0, 5, len(y))
    y = y + 8 * (X[:, 5] == 2)
    X[::17, 3] = X[::19, 5] = X[::5, 0] = X[:, 6] = np.nan
    given = form(X)
    ranking = rank_columns(name, sample_of(given, y, categorical=np.arange(7) == 5))
    assert set(ranking.top(3)) == {3, 4, 5}
    assert np.isfinite(ranking.scores).all()
    np.testing.assert_array_equal(given.toarray() if sparse.issparse(given) else given, X)


@every_ranker
def test_weights_decide_which_rows_speak(name):
    X, y = table(rows=300)
    y[100:] = 5 * X[100:, 1]
    assert rank_columns(name, sample_of(X, y)).order[0] == 1
    weights = np.where(np.arange(300) < 100, 1.0, 1e-3)
    assert rank_columns(name, sample_of(X, y, weights=weights)).order[0] == 3


@every_ranker
def test_degenerate_samples_get_an_order(name):
    X, y = table(3, rows=12)
    samples = [
        sample_of(X, np.zeros(12)),
        sample_of(X, np.where(y == 1, 2, y), 4),
        sample_of(X[:2], np.array([0, 1]), 2),
        sample_of(X[:3], np.arange(3), 3),
        sample_of(np.zeros((12, 7)), y, 3),
        sample_of(sparse.csr_array((12, 7)), y, 3),
    ]
    for sample in samples:
        ranking = rank_columns(name, sample)
        assert sorted(ranking.order) == list(range(7))
        assert np.isfinite(ranking.scores).all()
        assert ranking.p_values is None or ((ranking.p_values >= 0) & (ranking.p_values <= 1)).all()


@pytest.mark.parametrize("name", [name for name in RANKERS if name != "trees"])
def test_of_two_copies_the_first_leads(name):
    X, y = table()
    X[:, 6] = X[:, 3]
    order = rank_columns(name, sample_of(X, y)).order.tolist()
    assert order.index(3) < order.index(6)


@pytest.mark.parametrize("name", ["f", "signal_to_noise", "auc", "chi2", "gram_schmidt", "relieff"])
def test_a_million_sparse_columns_are_never_made_dense(name):
    random = np.random.default_rng(0)
    y = np.arange(20_000) % 2
    rows = np.append(random.integers(0, 20_000, 20_000), np.flatnonzero(y))
    columns = np.append(random.integers(0, 10**6, 20_000), np.full(10_000, 777_777))
    X = sparse.csr_array((np.ones(30_000), (rows, columns)), shape=(20_000, 10**6))
    assert rank_columns(name, sample_of(X, y, 2), limit=2).top(1) == [777_777]


@pytest.mark.parametrize("name", ["f", "signal_to_noise", "auc", "mutual_information"])
def test_blocks_of_columns_change_nothing(name, monkeypatch):
    X, y = table(3)
    whole = rank_columns(name, sample_of(X, y, 3)).scores
    monkeypatch.setattr(sample_module, "BLOCK_CELLS", 3 * len(y))
    np.testing.assert_allclose(rank_columns(name, sample_of(X, y, 3)).scores, whole)


def test_top_is_a_prefix_of_the_order():
    scores = np.random.default_rng(0).integers(-3, 3, 40).astype(float)
    assert Ranking(scores).order.tolist() == sorted(range(40), key=lambda c: -scores[c])
    for ranking in (Ranking(scores), Ranking(scores, picks=np.array([7, 2]))):
        for count in range(42):
            assert ranking.top(count).tolist() == ranking.order[:count].tolist()


@pytest.mark.parametrize(
    "ranker",
    [
        f_regression,
        lambda X, y: abs(np.corrcoef(X.T, y)[-1, :-1]),
        LinearRegression(),
        make_pipeline(StandardScaler(), LinearRegression()),
        RandomForestRegressor(5),
        RFE(
            make_pipeline(StandardScaler(), LinearRegression()),
            n_features_to_select=1,
            importance_getter=lambda model: model[-1].coef_,
        ),
    ],
)
def test_rankers_from_users(ranker):
    X, y = table()
    sample = sample_of(X[:, 1:] * [1, 1, 1e3, 1, 1e-3, 1], y)
    ranking = rank_columns(ranker, sample)
    assert ranking.top(2).tolist() == [2, 3]
    assert (ranking.p_values is not None) == (ranker is f_regression)
    np.testing.assert_array_equal(rank_columns(ranker, sample).scores, ranking.scores)


def test_an_estimator_meets_the_real_labels():
    X, y = table(2)
    sample = sample_of(X, y, 2, classes=np.array(["no", "yes"]))
    assert rank_columns(LogisticRegression(class_weight={"yes": 2, "no": 1}), sample).order[0] == 3


@pytest.mark.parametrize(
    ("ranker", "weighted", "message"),
    [
        ("releif", False, "Did you mean 'relieff'"),
        (3, False, "Give a function, an estimator or"),
        (lambda X, y: [1.0], False, "one score for each column"),
        (KNeighborsRegressor(), False, "has no feature_importances_"),
        (f_regression, True, "f_regression takes no sample_weight"),
    ],
)
def test_unusable_rankers_are_refused(ranker, weighted, message):
    X, y = table()
    with pytest.raises(InputError, match=message):
        rank_columns(ranker, sample_of(X, y, weights=np.ones(len(y)) if weighted else None))
