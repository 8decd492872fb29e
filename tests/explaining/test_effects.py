from itertools import permutations

import numpy as np
import polars as pl
import pytest

from fewest.data.profile import ColumnProfile
from tests.api.samples import quickly, two_of_five
from tests.explaining.runs import LEVELS, NAMES, counts_run, later, run

pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning")


def test_made_up_rows_keep_quantiles_gaps_and_correlations_but_no_row():
    X = np.random.default_rng(0).normal(size=(640, 3))
    X[:, 1] += 2 * X[:, 0]
    X[:160, 2] = np.nan
    profile = ColumnProfile.of(X)
    assert profile.quantiles(0) == pytest.approx(np.sort(X[:, 0])[5::10])
    assert np.isnan(profile.rows).mean(axis=0).tolist() == profile.missing.tolist() == [0, 0, 0.25]
    assert np.corrcoef(profile.rows[:, :2].T)[0, 1] == pytest.approx(0.89, abs=0.06)
    assert not (profile.rows[:, None] == X).all(axis=2).any()


def test_an_effect_curve_follows_a_bend():
    X = np.random.default_rng(0).uniform(-2, 2, size=(300, 2))
    curve = quickly(X, X[:, 0] ** 2 + X[:, 1], models="polynomial").effect_frame("x0")
    assert curve["prediction"].to_numpy() == pytest.approx(curve["value"] ** 2, abs=0.15)


def test_effects_name_levels_gaps_dates_and_classes():
    frame = run("three", "lda").effect_frame()
    labels = dict(frame.filter(pl.col("class") == "a").group_by("feature").agg("label").rows())
    assert set(labels) == set(NAMES) and set(labels["région"]) == set(LEVELS)
    assert labels["dose"][-1] == "(missing)" and labels["joined"][0].startswith("2020-")
    assert labels["is member"] == ["no", "yes"]
    assert frame["prediction"].to_numpy().reshape(-1, 3).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("target", "model"),
    [
        ("number", "ridge"),
        ("two", "logistic"),
        ("three", "lda"),
        ("number", "tree"),
        ("two", "bayes"),
    ],
)
def test_contributions_add_up_to_the_prediction(target, model):
    result, rows = run(target, model), later()
    wanted = said = result.predict(rows)
    if target != "number":
        codes = 1 if target == "two" else np.searchsorted(result.classes, said)
        wanted = result.predict_proba(rows)[np.arange(len(said)), codes]
    explained = result.explain(rows)
    assert explained.columns == [*result.features, "baseline"]
    assert explained.sum_horizontal().to_numpy() == pytest.approx(wanted, abs=1e-8)
    assert result.explain(rows[20]).row(0) == pytest.approx(explained.row(20))


def test_contributions_add_up_where_rows_are_scaled():
    result, rows = counts_run()
    total = result.explain(rows).sum_horizontal().to_numpy()
    assert total == pytest.approx(result.predict_proba(rows)[:, 1])


@pytest.mark.parametrize(("model", "tolerance"), [("ridge", 1e-9), ("polynomial", 0.1)])
def test_contributions_match_shapley_values_over_every_order(model, tolerance):
    X = np.random.default_rng(0).normal(size=(150, 3))
    y = X @ [1, 2, 3] + X[:, 0] * X[:, 1]
    result = quickly(X, y, models=model, keep=[0, 1, 2])
    slow = np.zeros(3)
    for order in permutations(range(3)):
        rows = result.record.profile.rows.copy()
        for column in order:
            before = result.predict(rows).mean()
            rows[:, column] = X[4, column]
            slow[column] += (result.predict(rows).mean() - before) / 6
    found = result.explain(X[4:5]).select("x0", "x1", "x2").row(0)
    assert found == pytest.approx(slow, abs=tolerance)


def test_a_bundle_is_one_contribution_under_its_name():
    X, y = two_of_five()
    result = quickly(X, y, bundle={"gyro": ["x3", "x4"]}).at(1)
    assert result.explain(X).columns == ["gyro", "baseline"]
    assert result.coefficient_frame()["bundle"].to_list() == [None, "gyro", "gyro"]
    assert "gyro" in repr(result) and result.to_dict()["bundles"] == {"gyro": ["x3", "x4"]}
