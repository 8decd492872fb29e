"""The size rule, on made-up held-out losses."""

import numpy as np
import pytest

from fewest.auto.config import Config
from fewest.auto.inner_fold import Candidate
from fewest.auto.race import CandidateScore
from fewest.auto.size_rule import pick
from fewest.auto.surrogate import Surrogate
from fewest.core.arrays import default_names
from fewest.core.constraints import build_constraints
from fewest.metrics import METRICS
from tests.builders import dataset_of

ROWS = 400


def chosen_size(losses, *, wobble, share=1.0, size_rule="auto", most=None):
    """``losses`` maps sizes to mean losses. Their differences vary by ``wobble`` between rows."""
    signs = np.resize([1.0, -1.0], ROWS)
    data = dataset_of(np.zeros((ROWS, 500)), default_names(500), 2 * signs)
    constraints = build_constraints(data.names, max_features=most)
    config = Config(METRICS["rmse"], constraints, size_rule=size_rule)
    scores = [
        CandidateScore(Candidate(0, size, (0,)), 0, np.zeros((ROWS, 1)), rows, loss)
        for size, loss in losses.items()
        for rows in [loss + wobble * signs * (loss > min(losses.values()))]
    ]
    return pick(scores, Surrogate(data, config, np.arange(ROWS), share), config.rule).size


@pytest.mark.parametrize(
    ("losses", "wobble", "expected"),
    [
        ({7: 1.06, 30: 1.0}, 1.0, 7),
        ({26: 1.06, 30: 1.0}, 1.0, 30),
        ({2: 1.35, 30: 1.0}, 5.0, 2),
        ({2: 1.4, 30: 1.0}, 5.0, 30),
        ({7: 1.002, 30: 1.0}, 0.0, 7),
        ({2: 1e-20, 30: 0.0}, 0.0, 2),
    ],
    ids=["worth-it", "saves-too-few", "just-worth-it", "too-large", "negligible", "perfect"],
)
def test_fewer_columns_win_only_where_the_rise_is_small_for_the_saving(losses, wobble, expected):
    assert chosen_size(losses, wobble=wobble) == expected


@pytest.mark.parametrize(("wobble", "expected"), [(1.0, 50), (5.0, 30)])
def test_over_thirty_columns_need_a_measurable_gain(wobble, expected):
    assert chosen_size({30: 1.2, 50: 1.0}, wobble=wobble) == expected


def test_a_rise_that_the_whole_table_could_measure_is_not_excused_by_a_sample():
    assert chosen_size({30: 1.2, 50: 1.0}, wobble=5.0, share=0.1) == 50


def test_the_best_rule_and_a_cap_give_up_no_error():
    assert chosen_size({7: 1.002, 30: 1.0}, wobble=1.0, size_rule="best") == 30
    assert chosen_size({7: 1.06, 30: 1.0}, wobble=1.0, most=30) == 30
    assert chosen_size({7: 1.0, 30: 1.02}, wobble=2.0, most=30) == 30
    assert chosen_size({7: 1.0, 30: 1.02}, wobble=0.1, most=30) == 7
