"""The rankers that weigh columns against each other, beside slow and obvious versions."""

import numpy as np
import pytest
from scipy import stats
from sklearn.feature_selection import RFE
from sklearn.linear_model import Ridge, lars_path
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import scale

from fewest import InputError
from fewest.ranking import ReliefF, probe_risk, rank_columns, relief
from tests.builders import sample_of

close = np.testing.assert_allclose


def correlated(seed, rows=60, columns=8):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    return X, X @ random.normal(size=columns) + random.normal(size=rows)


def unexplained(X, y, columns):
    design = np.column_stack([np.ones(len(y)), X[:, columns]])
    return np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)


@pytest.mark.parametrize("given", [[], [2, 5]])
@pytest.mark.parametrize("seed", range(3))
def test_gram_schmidt_is_forward_least_squares(seed, given):
    X, y = correlated(seed, columns=20)
    chosen, cosines = list(given), []
    while len(chosen) < 20:
        left = {c: unexplained(X, y, [*chosen, c]) for c in range(20) if c not in chosen}
        cosines.append(1 - min(left.values()) / unexplained(X, y, chosen))
        chosen.append(min(left, key=left.get))
    ranking = rank_columns("gram_schmidt", sample_of(X, y), given=given)
    assert ranking.order.tolist() == chosen
    close(ranking.scores[chosen[len(given) :]], cosines, atol=1e-9)


def test_the_analytic_probe_has_its_worked_values():
    close(probe_risk([0.6, 0.35, 0.1], 20), [0.000061, 0.007688, 0.207238], atol=1e-6)
    close(probe_risk([0.2], 20), 0.048038, atol=1e-6)
    close(probe_risk([0.2], 20, candidates=50), 0.914692, atol=1e-6)


def test_the_first_risk_is_pearsons_p_value():
    X, y = correlated(0)
    ranking = rank_columns("gram_schmidt", sample_of(X, y))
    first = ranking.order[0]
    close(ranking.p_values[first], stats.pearsonr(X[:, first], y).pvalue)
    assert (np.diff(ranking.p_values[ranking.order]) >= 0).all()


@pytest.mark.parametrize("name", ["gram_schmidt", "mrmr", "cmim", "l1"])
def test_a_limit_keeps_the_start_of_the_order(name):
    sample = sample_of(*correlated(1, columns=15))
    short, whole = rank_columns(name, sample, limit=3), rank_columns(name, sample)
    assert short.top(3).tolist() == whole.top(3).tolist()
    assert sorted(short.order) == list(range(15))


def conditional_information(x, y, given):
    parts = [given == level for level in np.unique(given)]
    return sum(part.mean() * mutual_info_score(x[part], y[part]) for part in parts)


@pytest.mark.parametrize("name", ["mrmr", "cmim"])
def test_information_criteria_follow_their_definitions(name):
    X, y = correlated(2, rows=200, columns=5)
    X, y = np.digitize(X, [-0.5, 0.5]), (y > 0).astype(int)

    def criterion(x, chosen):
        alone = mutual_info_score(x, y)
        if name == "cmim":
            return min([alone, *(conditional_information(x, y, X[:, c]) for c in chosen)])
        return alone - sum(mutual_info_score(x, X[:, c]) for c in chosen) / max(len(chosen), 1)

    ranking, chosen = rank_columns(name, sample_of(X, y, 2)), []
    for column in ranking.order:
        scores = {c: criterion(X[:, c], chosen) for c in range(5) if c not in chosen}
        assert column == max(scores, key=scores.get)
        close(ranking.scores[column], scores[column], atol=1e-12)
        chosen.append(column)


def test_elimination_is_scikit_learns_around_ridge():
    X, y = correlated(3)
    expected = RFE(Ridge(alpha=0.01 * len(y)), n_features_to_select=1).fit(scale(X), y).ranking_
    assert rank_columns("rfe", sample_of(X, y)).order.tolist() == np.argsort(expected).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_the_l1_order_is_that_of_the_exact_path(seed):
    X, y = correlated(seed, rows=200, columns=5)
    path = lars_path(scale(X), y - y.mean(), method="lasso")[2]
    expected = np.argsort((path != 0).argmax(axis=1))
    assert rank_columns("l1", sample_of(X, y)).order.tolist() == expected.tolist()


def nearest(Z, row, among, count):
    among = among[among != row]
    return among[np.argsort(np.linalg.norm(Z[among] - Z[row], axis=1))[:count]]


def test_relieff_follows_its_definition(monkeypatch):
    monkeypatch.setattr(relief, "BLOCK_CELLS", 200)
    monkeypatch.setattr(relief, "_CACHED_CELLS", 200)
    X, signal = correlated(4)
    Z, y = scale(X), np.digitize(signal, np.quantile(signal, [0.2, 0.5]))
    priors, expected = np.bincount(y) / len(y), np.zeros(8)
    for row, own in enumerate(y):
        for code in range(3):
            gaps = abs(Z[nearest(Z, row, np.flatnonzero(y == code), 4)] - Z[row]).mean(axis=0)
            expected += -gaps if code == own else gaps * priors[code] / (1 - priors[own])
    close(
        rank_columns(ReliefF(n_neighbors=4), sample_of(X, y, 3)).scores,
        expected / len(y),
        atol=1e-6,
    )


def test_relieff_for_numbers_follows_its_definition():
    X, y = correlated(5)
    Z, rows = scale(X), np.arange(len(y))
    pairs = [(row, other) for row in rows for other in nearest(Z, row, rows, 6)]
    gaps = np.array([abs(Z[a] - Z[b]) for a, b in pairs])
    apart = np.array([abs(y[a] - y[b]) for a, b in pairs]) / np.ptp(y)
    expected = np.average(gaps, 0, apart) - np.average(gaps, 0, 1 - apart)
    close(rank_columns(ReliefF(n_neighbors=3), sample_of(X, y)).scores, expected, atol=1e-6)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_relieff_sees_xor_from_a_part_of_the_rows(n_classes):
    X = np.random.default_rng(0).normal(size=(1500, 15))
    product = X[:, 3] * X[:, 9]
    sample = sample_of(X, (product > 0).astype(int) if n_classes else product, n_classes)
    assert set(rank_columns(ReliefF(max_queries=200, max_rows=600), sample).top(2)) == {3, 9}


def test_relieff_takes_no_neighbour_from_the_same_group():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(60, 20)).repeat(5, axis=0), random.integers(0, 2, 60).repeat(5)
    assert rank_columns("relieff", sample_of(X, y, 2)).scores.mean() > 0.1
    grouped = sample_of(X, y, 2, groups=np.arange(300) // 5)
    assert abs(rank_columns("relieff", grouped).scores.mean()) < 0.04


def test_relieff_checks_its_settings():
    with pytest.raises(InputError, match="n_neighbors is 0"):
        ReliefF(n_neighbors=0)
    with pytest.raises(InputError, match="max_rows is None"):
        ReliefF(max_rows=None)
