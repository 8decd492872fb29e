"""False discoveries on columns that are not normal, covariates, and the marks of a model."""

import numpy as np
import pytest
from scipy import sparse, stats

from fewest import InputError
from fewest.data import make_dataset
from fewest.ranking import Sample, rank_table
from fewest.ranking.marks import standing_out
from fewest.ranking.tails import _of_values
from fewest.targets import Survival
from tests.builders import dataset_of, sample_of

NONE = np.array([], dtype=int)


def noise(kind, seed):
    random = np.random.default_rng(seed)
    X = random.lognormal(0, 1.5, size=(100, 81))
    if kind == "skewed":
        return X[:, 1:], X[:, 0]
    return 1.0 * (random.random((100, 80)) < 0.02), np.arange(100) < 5


@pytest.mark.parametrize(
    ("kind", "ranker"), [("skewed", "f"), ("rare", "f"), ("rare", "auc"), ("rare", "chi2")]
)
def test_noise_that_fools_the_formula_makes_few_discoveries(kind, ranker):
    tables = [rank_table(make_dataset(*noise(kind, s)), ranker, level=0.1) for s in range(20)]
    assert all(table.n_probes for table in tables)
    assert sum(bool(table.chosen) for table in tables) <= 4


@pytest.mark.parametrize("ranker", ["f", "auc", "chi2", "mutual_information", "gram_schmidt"])
def test_the_formula_stays_where_it_holds(ranker):
    X = np.random.default_rng(0).lognormal(size=(1000, 20))
    assert rank_table(make_dataset(X, np.arange(1000) % 2), ranker).n_probes == 0


@pytest.mark.parametrize("ranker", ["f", "auc", "chi2"])
def test_survival_times_are_ranked_whichever_way_the_p_values_come(ranker):
    random = np.random.default_rng(0)
    X = random.lognormal(size=(150, 10))
    times = Survival.of(random.exponential(X[:, 3] ** -2), random.random(150) < 0.7)
    assert rank_table(make_dataset(X, times), ranker, level=0.01).chosen == ["x3"]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_shapes_are_scipys(form):
    X = noise("skewed", 0)[0] * noise("rare", 1)[0][:, :1] + np.eye(100, 80)
    found = _of_values(sample_of(form(X), np.arange(100.0)))
    np.testing.assert_allclose(found, [stats.skew(X), stats.kurtosis(X)])


def confounded(n_classes=0, rows=300):
    """Only ``own`` and ``kind`` say more than age and site do."""
    random = np.random.default_rng(0)
    age, own, noise, other = random.normal(size=(4, rows))
    site, kind = random.integers(0, 3, (2, rows))
    y = age + own + (site == 1) + (kind == 1) + random.normal(size=rows)
    X = np.column_stack([1e6 + age, site, age + noise, 2 * (site == 1) + other, own, kind, 3 * age])
    names, classes = ["age", "site", "aged", "sited", "own", "kind", "thrice"], None
    if n_classes:
        y, classes = np.argsort(np.argsort(y)) * n_classes // rows, np.arange(n_classes)
    data = dataset_of(X, names, y, classes)
    data.kinds.update({1: "category", 5: "category"})
    return data


def slow_f_test(y, known, added):
    small = np.column_stack([np.ones(len(y)), *known])
    large = np.column_stack([small, added])
    left = [np.sum((y - each @ np.linalg.lstsq(each, y)[0]) ** 2) for each in (small, large)]
    between, within = large.shape[1] - small.shape[1], len(y) - large.shape[1]
    return stats.f.sf((left[0] - left[1]) / between / (left[1] / within), between, within)


def levels(codes):
    return codes[:, None] == np.arange(1, codes.max() + 1)


@pytest.mark.parametrize("ranker", ["f", "correlation"])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_adjusting_is_least_squares_with_the_covariates(n_classes, ranker):
    data = confounded(n_classes)
    assert {"aged", "sited", "thrice"} <= set(rank_table(data, ranker).chosen)
    table = rank_table(data, ranker, adjust=["age", "Site"])
    assert (sorted(table.chosen), table.adjusted_for) == (["kind", "own"], ("age", "site"))
    found = {column.name: column.p_value for column in table.columns}
    X, known = data.X, [data.X[:, 0] - 1e6, levels(data.X[:, 1])]
    target = levels(data.target) if n_classes else data.target
    for column in (2, 3, 4):
        assert found[data.names[column]] == pytest.approx(slow_f_test(X[:, column], known, target))
    if n_classes < 3:
        assert found["kind"] == pytest.approx(slow_f_test(data.target, known, levels(X[:, 5])))
    assert found["thrice"] == 1


def test_adjusted_probes_and_sparse_columns_agree_with_the_formula():
    data = confounded()
    X = data.X[:, [6, 2, 3, 4]]
    plain, thin, probed = (
        [each.p_value for each in rank_table(make_dataset(x, data.target), **options).columns]
        for x, options in (
            (X, {"adjust": 0}),
            (sparse.csr_array(X), {"adjust": 0}),
            (X, {"adjust": 0, "n_probes": 900}),
        )
    )
    np.testing.assert_allclose(thin, plain, rtol=1e-6)
    np.testing.assert_allclose(probed, plain, atol=0.05)


def test_rows_without_a_covariate_are_left_out_and_counted():
    data = confounded()
    expected = rank_table(data.take(np.arange(100, 300)), adjust="age")
    data.X[:100, 0] = np.nan
    table = rank_table(data, adjust="age")
    assert table.columns == expected.columns
    assert "100 of 300 rows have no value for 'age'" in table.notices[0].message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": "agee"}, "Did you mean"),
        ({"adjust": "*"}, "none is left"),
        ({"adjust": "age", "ranker": "auc"}, "Use 'f' or 'correlation'"),
    ],
)
def test_impossible_adjustments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        rank_table(confounded(), **options)


def test_a_covariate_that_is_the_target_is_refused():
    X = np.random.default_rng(0).normal(size=(30, 3))
    with pytest.raises(InputError, match="explain the whole target"):
        rank_table(make_dataset(X, 2 * X[:, 0]), adjust=0)


@pytest.mark.parametrize("kind", ["skewed", "rare"])
def test_the_luckiest_columns_of_noise_are_seldom_marked(kind):
    marked = 0
    for seed in range(20):
        X, y = noise(kind, seed)
        luckiest = np.argsort((X - X.mean(axis=0)).T @ y / (X.std(axis=0) + 1e-9))[-5:]
        marked += standing_out(Sample.of(make_dataset(X, y)), luckiest, NONE).size > 0
    assert marked <= 4


def test_one_huge_value_hides_no_mark():
    X = np.random.default_rng(0).normal(size=(100, 50))
    y = np.append(1e6, X[1:, 3] + X[1:, 40])
    assert standing_out(Sample.of(make_dataset(X, y)), np.arange(5), NONE).tolist() == [3]


def test_a_mark_needs_more_than_the_kept_columns_say():
    sample, chosen = Sample.of(confounded()), np.array([0, 2, 4])
    assert standing_out(sample, chosen, NONE).tolist() == [0, 2, 4]
    assert standing_out(sample, chosen, np.array([0])).tolist() == [4]


def test_a_long_list_of_marks_is_not_adjusted_for(monkeypatch):
    monkeypatch.setattr("fewest.ranking.marks.adjusted_for", lambda *_: pytest.fail("adjusted"))
    random = np.random.default_rng(0)
    y = random.normal(size=100)
    X = random.normal(size=(100, 45)) + np.outer(y, np.arange(45) < 40)
    marked = standing_out(Sample.of(make_dataset(X, y)), np.arange(45), NONE)
    assert set(range(40)) <= set(marked) and len(marked) < 45
