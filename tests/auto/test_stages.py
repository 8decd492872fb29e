"""The size rule, on made-up held-out losses."""

import numpy as np
import pytest

from fewest.auto.config import Config
from fewest.auto.pipelines import candidate_pipelines
from fewest.auto.race import Candidate, CandidateScore, Race
from fewest.auto.stages import pick
from fewest.core.arrays import default_names
from fewest.core.constraints import build_constraints
from fewest.metrics import METRICS
from tests.builders import dataset_of

ROWS = 400


def chosen_size(losses, *, wobble, n_columns=40, size_rule="auto", share=1.0):
    """``losses`` maps sizes to mean losses. Their differences vary by ``wobble`` between rows."""
    signs = np.resize([1.0, -1.0], ROWS)
    data = dataset_of(np.zeros((ROWS, n_columns)), default_names(n_columns), 2 * signs)
    config = Config(METRICS["rmse"], build_constraints(data.names), size_rule=size_rule)
    race = Race(data, config, candidate_pipelines(data, config), share=share)
    for size, loss in losses.items():
        rows = loss + wobble * signs * (loss > min(losses.values()))
        candidate = Candidate(0, size, (0,))
        race.finished[candidate] = CandidateScore(candidate, 0, np.zeros((ROWS, 1)), rows, loss)
    return pick(race).candidate.size


@pytest.mark.parametrize(
    ("losses", "wobble", "expected"),
    [
        ({8: 1.06, 32: 1.0}, 1.0, 8),
        ({8: 1.06, 32: 1.0}, 0.1, 32),
        ({28: 1.06, 32: 1.0}, 1.0, 32),
        ({2: 1.1, 32: 1.0}, 5.0, 32),
        ({8: 1.002, 32: 1.0}, 0.0, 8),
        ({2: 1e-20, 32: 0.0}, 0.0, 2),
    ],
    ids=["unmeasurable", "measurable", "saves-too-few", "too-large", "negligible", "perfect"],
)
def test_fewer_columns_win_only_where_the_rise_is_small_and_unmeasurable(losses, wobble, expected):
    assert chosen_size(losses, wobble=wobble) == expected


def test_among_very_many_columns_less_is_given_up():
    assert chosen_size({8: 1.06, 32: 1.0}, wobble=1.0, n_columns=500) == 32


def test_a_rise_that_the_whole_table_could_measure_is_not_excused_by_a_sample():
    assert chosen_size({8: 1.06, 32: 1.0}, wobble=1.0, share=0.1) == 32


def test_the_best_rule_gives_up_nothing():
    assert chosen_size({8: 1.002, 32: 1.0}, wobble=1.0, size_rule="best") == 32
