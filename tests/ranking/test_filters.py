"""Each filter against SciPy, scikit-learn or a worked value."""

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.feature_selection import f_classif, f_regression
from sklearn.metrics import mutual_info_score, roc_auc_score

from fewest.ranking import rank_columns
from tests.builders import sample_of

close = np.testing.assert_allclose


def table(n_classes, rows=90, columns=6):
    random = np.random.default_rng(n_classes)
    X = random.normal(size=(rows, columns)).round(1) * (random.random((rows, columns)) < 0.7)
    signal = X[:, 1] - X[:, 4] + random.normal(size=rows)
    edges = np.quantile(signal, np.linspace(0.1, 1, n_classes + 1)[1:-1])
    return X, np.digitize(signal, edges) if n_classes else signal


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_f_is_scikit_learns(n_classes):
    X, y = table(n_classes)
    ranking = rank_columns("f", sample_of(X, y, n_classes))
    scores, p_values = (f_classif if n_classes else f_regression)(X, y)
    close(ranking.scores, scores)
    close(ranking.p_values, p_values)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_correlation_is_pearsons(n_classes):
    X, y = table(n_classes)
    ranking = rank_columns("correlation", sample_of(X, y, n_classes))
    expected = stats.pearsonr(X, y[:, None].astype(float))
    close(ranking.scores, abs(expected.statistic))
    close(ranking.p_values, expected.pvalue)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_signal_to_noise_takes_the_clearest_class(n_classes):
    X, y = table(n_classes)
    sides = [(X[y == code], X[y != code]) for code in range(n_classes)]
    each = [abs(a.mean(0) - b.mean(0)) / (a.std(0) + b.std(0)) for a, b in sides]
    close(rank_columns("signal_to_noise", sample_of(X, y, n_classes)).scores, np.max(each, axis=0))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_auc_and_its_test(n_classes):
    X, y = table(n_classes)
    ranking = rank_columns("auc", sample_of(X, y, n_classes))
    areas = np.array([[roc_auc_score(y == code, x) for x in X.T] for code in range(n_classes)])
    close(ranking.scores, 0.5 + abs(areas - 0.5).max(axis=0))
    tests = [stats.kruskal(*(x[y == code] for code in range(n_classes))).pvalue for x in X.T]
    close(ranking.p_values, tests)


def test_auc_of_numbers_is_spearmans():
    X, y = table(0)
    expected = [abs(stats.spearmanr(x, y).statistic) for x in X.T]
    close(2 * rank_columns("auc", sample_of(X, y)).scores - 1, expected)


def test_mutual_information_of_a_worked_table():
    x, y = np.repeat([0, 0, 1, 1], [40, 10, 10, 40]), np.repeat([0, 1, 0, 1], [40, 10, 10, 40])
    ranking = rank_columns("mutual_information", sample_of(x[:, None], y, 2))
    close(ranking.scores, 0.192745, atol=1e-6)
    close(ranking.scores / np.log(2), 0.278072, atol=1e-6)
    close(stats.chi2.isf(ranking.p_values, 1), 38.548951, atol=1e-6)


def test_discrete_columns_are_counted_exactly():
    random = np.random.default_rng(0)
    X = random.integers(0, [2, 5, 9, 14], size=(300, 4))
    y = (X[:, 1] + random.integers(0, 2, 300)) % 3
    information = rank_columns("mutual_information", sample_of(X, y, 3))
    close(information.scores, [mutual_info_score(x, y) for x in X.T])
    tests = [stats.chi2_contingency(stats.contingency.crosstab(x, y).count) for x in X.T]
    chi2 = rank_columns("chi2", sample_of(X, y, 3))
    close(chi2.scores, [test.statistic for test in tests])
    close(chi2.p_values, [test.pvalue for test in tests])


def test_information_of_continuous_columns_is_near_the_truth_and_sees_curves():
    x, noise, other = np.random.default_rng(0).normal(size=(3, 20_000))
    X = np.column_stack([0.6 * x + 0.8 * noise, other, x**2])
    scores = rank_columns("mutual_information", sample_of(X, x)).scores
    close(scores[:2], [-np.log(0.8), 0], atol=0.02)
    assert scores[2] > 1


def test_a_constant_says_nothing_about_a_rare_class():
    y = (np.arange(200_000) < 100).astype(int)
    assert rank_columns("mutual_information", sample_of(np.ones((200_000, 1)), y, 2)).scores == 0


def test_the_bits_of_xor_are_irrelevant_alone_and_decisive_together():
    a, b = np.tile([0, 0, 1, 1], 25), np.tile([0, 1, 0, 1], 25)
    ranking = rank_columns(
        "mutual_information", sample_of(np.column_stack([a, b, 2 * a + b]), a ^ b, 2)
    )
    close(ranking.scores, [0, 0, np.log(2)], atol=1e-12)


def test_one_copy_explains_the_other_away():
    y = np.tile([0, 1], 50)
    sample = sample_of(np.column_stack([y, y]), y, 2)
    close(rank_columns("mutual_information", sample).scores, np.log(2))
    close(rank_columns("cmim", sample).scores, [np.log(2), 0], atol=1e-12)


@pytest.mark.parametrize("name", ["f", "correlation", "signal_to_noise", "auc"])
def test_a_perfect_column_leads_with_a_finite_score(name):
    X, y = table(2)
    X[:, 5] = y
    ranking = rank_columns(name, sample_of(X, y, 2))
    assert ranking.order[0] == 5
    assert np.isfinite(ranking.scores).all()


@pytest.mark.parametrize("name", ["correlation", "signal_to_noise", "auc", "gram_schmidt"])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_weight_counts_like_repeated_rows(name, n_classes, form):
    X, y = table(n_classes)
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    weighted = rank_columns(name, sample_of(form(X), y, n_classes, counts * 0.37))
    repeated = rank_columns(name, sample_of(X.repeat(counts, axis=0), y.repeat(counts), n_classes))
    close(weighted.scores, repeated.scores)


def test_weighted_information_counts_like_repeated_rows():
    random = np.random.default_rng(0)
    X, y, counts = (
        random.integers(0, 3, (80, 4)),
        random.integers(0, 2, 80),
        random.integers(0, 4, 80),
    )
    expected = [mutual_info_score(x.repeat(counts), y.repeat(counts)) for x in X.T]
    for form in (np.asarray, sparse.csc_array):
        close(
            rank_columns("mutual_information", sample_of(form(X), y, 2, counts * 1.0)).scores,
            expected,
        )


@pytest.mark.parametrize("name", ["f", "auc", "chi2", "mutual_information"])
@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_p_values_of_noise_are_about_uniform(name, n_classes, weighted):
    random = np.random.default_rng(1)
    y = random.integers(0, n_classes, 400) if n_classes else random.normal(size=400)
    weights = 1000 * random.uniform(0.2, 1, 400) if weighted else None
    ranking = rank_columns(name, sample_of(random.normal(size=(400, 1000)), y, n_classes, weights))
    assert 0.025 < (ranking.p_values < 0.05).mean() < 0.085


def test_a_category_gets_the_p_value_of_its_analysis_of_variance():
    random = np.random.default_rng(0)
    codes = random.integers(0, 5, 100)
    y = 0.7 * (codes == 2) + random.normal(size=100)
    ranking = rank_columns("f", sample_of(codes[:, None], y, categorical=np.array([True])))
    close(ranking.p_values, stats.f_oneway(*(y[codes == code] for code in range(5))).pvalue)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_many_levels_earn_a_category_nothing(n_classes):
    random = np.random.default_rng(0)
    y = random.integers(0, n_classes, 200) if n_classes else random.normal(size=200)
    X = np.column_stack([y + 2 * y.std() * random.normal(size=200), np.arange(200)])
    X = np.hstack([X, random.integers(0, 60, (200, 200))])
    ranking = rank_columns("f", sample_of(X, y, n_classes, categorical=np.arange(202) > 0))
    assert ranking.order[0] == 0
    assert ranking.scores[1] == 0
    assert (ranking.p_values[2:] < 0.05).mean() < 0.1
