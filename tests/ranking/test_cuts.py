"""Probes, corrections, stability selection and the table that shows them."""

import json

import numpy as np
import pytest
from scipy import sparse

from fewest import InputError
from fewest.core.plain import to_plain
from fewest.core.rows import Rows
from fewest.ranking import Sample, false_selection_bound, probe_risk, rank_columns, rank_table
from fewest.ranking.probes import probe_p_values, shuffled_rows
from fewest.ranking.significance import Significance
from tests.builders import dataset_of, sample_of


def dataset(seed=0, rows=100, columns=20, useful=3, **options):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(rows, columns)), np.arange(rows) % 2
    X[:, :useful] += 1.2 * y[:, None]
    return dataset_of(X, [f"x{c}" for c in range(columns)], y, np.array(["a", "b"]), **options)


def test_fifty_columns_behind_five_of_a_thousand_probes():
    # The probes come first in the table that a ranker sees.
    scores = np.concatenate([np.full(5, 3.0), np.ones(995), np.full(50, 2.0), np.zeros(950)])
    sample = sample_of(np.zeros((4, 1000)), np.arange(4.0))
    p_values = probe_p_values(lambda X, y: scores, sample, 1)
    assert p_values[0] == 6 / 1001
    rate = Significance("bh").adjust(p_values)[49]
    assert rate == pytest.approx(0.119880, abs=1e-6)
    assert (p_values[0] * 1001 - 1) / 1000 * 1000 / 50 == pytest.approx(0.10)


def test_probes_agree_with_the_formula():
    sample = Sample.of(dataset())
    expected = rank_columns("f", sample).p_values
    np.testing.assert_allclose(probe_p_values("f", sample, 200), expected, atol=0.03)


@pytest.mark.parametrize("useful", [0, 10])
def test_the_false_discovery_rate_of_probes_holds(useful):
    shares, found = [], 0
    for seed in range(60):
        table = rank_table(dataset(seed, 60, 50, useful), "signal_to_noise", level=0.2, seed=seed)
        false = sum(int(name[1:]) >= useful for name in table.chosen)
        shares.append(false / max(len(table.chosen), 1))
        found += len(table.chosen) - false
    assert np.mean(shares) < 0.2 + 2 * np.std(shares) / np.sqrt(60)
    assert found >= 0.9 * 60 * useful


@pytest.mark.parametrize("ranker", ["signal_to_noise", "relieff", "mrmr", "cmim", "l1"])
def test_rankers_without_a_formula_get_p_values_from_probes(ranker):
    table = rank_table(dataset(rows=200, columns=8), ranker, level=0.1)
    assert sorted(table.chosen) == ["x0", "x1", "x2"]
    assert table.n_probes >= 80


@pytest.mark.parametrize("ranker", ["f", "relieff", "gram_schmidt", "rfe"])
def test_a_tie_with_probes_is_no_discovery(ranker):
    data = dataset_of(sparse.csr_array((30, 3)), list("abc"), np.arange(30.0))
    assert [column.p_value for column in rank_table(data, ranker, n_probes=9).columns] == [1, 1, 1]


def test_copies_of_a_row_are_not_taken_for_evidence():
    data = dataset(rows=40, columns=200, useful=0)
    X, y = data.X.repeat(6, axis=0), data.target.repeat(6)
    assert len(rank_table(dataset_of(X, data.names, y, data.classes)).chosen) > 30
    table = rank_table(dataset_of(X, data.names, y, data.classes, Rows(np.arange(240) // 6)))
    assert table.chosen == []
    assert [notice.code for notice in table.notices] == ["probes-for-groups"]


def test_a_group_takes_its_probes_from_one_group():
    random = np.random.default_rng(0)
    groups = 3 * random.integers(0, 9, 50)
    donors = groups[
        shuffled_rows(sample_of(np.zeros((50, 1)), np.zeros(50), groups=groups), random)
    ]
    assert len(set(zip(groups, donors, strict=True))) == len(set(donors)) == 9
    assert (donors != groups).any()


@pytest.mark.parametrize("correction", ["bonferroni", "holm", "bh", "by", "none"])
def test_the_default_probes_let_one_column_pass_alone(correction):
    table = rank_table(dataset(columns=5, useful=1), "relieff", correction=correction, level=0.1)
    assert "x0" in table.chosen
    assert table.notices == ()


def test_too_few_probes_are_pointed_out():
    table = rank_table(dataset(useful=1), n_probes=20)
    assert table.chosen == []
    assert "Use 400 or more" in table.notices[0].message


def test_the_table_is_plain_data_best_first():
    table = rank_table(dataset(), correction="bonferroni")
    frame = table.to_frame()
    assert frame.columns == ["name", "score", "p_value", "adjusted_p_value", "chosen"]
    assert frame["score"].is_sorted(descending=True)
    np.testing.assert_allclose(frame["adjusted_p_value"], np.minimum(20 * frame["p_value"], 1))
    assert json.loads(json.dumps(to_plain(table)))["columns"][0]["chosen"] is True


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 5}, "level is 5"),
        ({"n_probes": -1}, "probes is -1"),
        ({"correction": "hol"}, "holm"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        rank_table(dataset(), **options)


def test_the_bound_of_stability_selection():
    assert false_selection_bound(1000, 20, 0.9) == pytest.approx(0.5)
    with pytest.raises(InputError, match=r"above 0\.5"):
        false_selection_bound(1000, 20, 0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rank_table(dataset(), correction="non"), "Did you mean 'none'"),
        (lambda: probe_risk([2.0], 10), "squared cosines"),
        (lambda: false_selection_bound(0, 1, 0.9), "n_columns is 0"),
    ],
)
def test_impossible_figures_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
