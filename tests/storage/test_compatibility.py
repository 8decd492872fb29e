"""Runs that were saved earlier still load, and predict what they did then."""

import polars as pl
import pytest

import fewest
from fewest.auto.pipelines import MODELS
from fewest.storage import layout
from tests.storage.make_saved_runs import SAVED_RUNS, answers

RUNS = sorted(path.parent for path in SAVED_RUNS.glob("*/*/run.json"))


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}/{run.name}")
def test_an_earlier_run_predicts_as_it_did(run):
    result = fewest.load(run)
    found = answers(result, run.parent / "rows.csv")
    expected = pl.read_csv(run / "expected.csv", schema=found.schema)
    assert found.select(pl.col(pl.String)).equals(expected.select(pl.col(pl.String)))
    numbers = [frame.select(pl.col(pl.Float64)).to_numpy() for frame in (found, expected)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-9) and numbers[1].std(axis=0).all()
    assert run.name.startswith(result.model.name) and result.to_dict()["estimate"]


def test_the_present_version_has_a_run_of_every_model():
    present = {run.name for run in RUNS if run.parent.name == f"version-{layout.VERSION}"}
    assert set(MODELS) <= present, "run: python -m tests.storage.make_saved_runs"
