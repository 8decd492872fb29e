"""Runs that were saved earlier still load, and predict what they did then."""

import json

import polars as pl
import pytest
import sklearn
from packaging.version import Version

import fewest
from fewest.models.registry import MODELS
from fewest.storage import layout
from tests.storage.make_saved_runs import SAVED_RUNS, answers

RUNS = sorted(path.parent for path in SAVED_RUNS.glob("*/*/run.json"))


def usable(run):
    writer = json.loads((run / "run.json").read_bytes())["written_by"]["scikit-learn"]
    if (run / layout.ESTIMATOR).exists() and Version(writer) > Version(sklearn.__version__):
        pytest.skip("scikit-learn cannot use the estimators of its later versions")
    return fewest.load(run, trust=True)


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}/{run.name}")
def test_an_earlier_run_predicts_as_it_did(run):
    result = usable(run)
    found = answers(result, run.parent / "rows.csv")
    expected = pl.read_csv(run / "expected.csv", schema=found.schema)
    assert found.select(pl.col(pl.String)).equals(expected.select(pl.col(pl.String)))
    numbers = [frame.select(pl.col(pl.Float64)).to_numpy() for frame in (found, expected)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-9) and numbers[1].std(axis=0).all()
    assert run.name.startswith(result.model.name) and result.to_dict()["estimate"]


@pytest.mark.parametrize("table", sorted(SAVED_RUNS.glob("*/*/expected-by-size.csv")), ids=str)
def test_an_earlier_run_keeps_the_model_and_estimate_of_every_size(table):
    result = usable(table.parent)
    by_size = pl.read_csv(table).partition_by("size", as_dict=True)
    assert result.sizes == [size for (size,) in by_size]
    for (size,), expected in by_size.items():
        point = result.at(size)
        assert point.features == expected["features"][0].split()
        assert point.estimate.value == pytest.approx(expected["value"][0])
        found = answers(point, table.parent.parent / "rows.csv")
        assert found["yes"].to_numpy() == pytest.approx(expected["yes"].to_numpy(), rel=1e-9)


def test_an_earlier_run_keeps_its_bundles_and_costs():
    result = fewest.load(SAVED_RUNS / "version-2/logistic-costs-bundles")
    assert result.at(3).record.bundles == {"person": ("age", "joined")}
    assert result.size_frame()["cost"].to_list()[-1] == 8


def test_the_present_version_has_a_run_of_every_model():
    present = {run.name for run in RUNS if run.parent.name == f"version-{layout.VERSION}"}
    assert set(MODELS) <= present, "run: python -m tests.storage.make_saved_runs"


def test_a_selector_inside_an_earlier_run_opens_whole_with_the_trust_of_its_day():
    names = (
        "core.menu.Menu core.metrics.Metric core.metrics._Mean core.metrics._brier "
        "core.space.Space core.units.Units evaluation.archive.Record selectors.findings.Findings "
        "selectors.ranking.RankingSelector selectors.scoring.as_score"
    )
    trust = ["functools.partial", *(f"fewest.{name}" for name in names.split())]
    result = fewest.load(SAVED_RUNS / "version-1/LogisticRegression-ranking", trust=trust)
    selector = result.record.predictor.model.estimators[0][0]
    chosen = selector.subsets_.filter("chosen")
    assert chosen["selection_score"].item() == selector.selection_score_ < 0
    assert chosen["features"].item().to_list() == selector.get_feature_names_out().tolist()


def test_the_scores_of_an_earlier_selector_keep_their_direction():
    result = fewest.load(SAVED_RUNS / "version-1/LogisticRegression-wrapper-auc", trust=True)
    selector = result.record.predictor.model.estimators[0][0]
    chosen = selector.subsets_.filter("chosen")
    assert chosen["selection_score"].item() == selector.selection_score_ > 0.5
