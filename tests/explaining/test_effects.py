from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression

import fewest
from fewest.data.profile import ColumnProfile
from tests.api.samples import quickly, two_of_five
from tests.explaining.runs import LEVELS, NAMES, counts_run, later, run, table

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
        rows = result.record.profile.rows[:, result.record.predictor.columns.argsort()]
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


def cancelling(n_rows=400):
    """Two columns that nearly coincide, and whose small difference is the target."""
    level, signal, noise = np.random.default_rng(0).normal(size=(3, n_rows))
    return np.column_stack([level + 0.02 * signal, level]), signal + 0.3 * noise


@pytest.mark.parametrize("is_saved_without", [False, True])
def test_curves_of_columns_that_cancel_keep_their_slope_and_stay_among_the_rows(is_saved_without):
    X, y = cancelling()
    result = quickly(X, y, keep=[0, 1], models=[LinearRegression()])
    if is_saved_without:
        result = fewest.Result(replace(result.record, effects={}))
    curve = result.effect_frame("x0")
    slopes = np.diff(curve["prediction"]) / np.diff(curve["value"])
    assert slopes == pytest.approx(50, rel=0.05) and np.ptp(curve["prediction"].to_numpy()) > 2
    assert curve["prediction"].abs().max() < 1.1 * np.abs(y).max()


def test_effects_match_a_plain_accumulation_and_not_partial_dependence():
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, size=(200, 1)) + 0.15 * random.normal(size=(200, 2))
    result = quickly(X, X[:, 0] * X[:, 1], models="polynomial", keep=[0, 1])
    curve, steps = result.effect_frame("x0"), [0.0]
    for low, high in pairwise(curve["value"]):
        others = X[(low <= X[:, 0]) & (X[:, 0] <= high), 1]
        ends = [result.predict(np.c_[np.full(len(others), at), others]) for at in (low, high)]
        steps.append(np.mean(ends[1] - ends[0]))
    heights = curve["prediction"].to_numpy()
    assert heights - heights[0] == pytest.approx(np.cumsum(steps), abs=0.01)
    assert min(heights[0], heights[-1]) > heights.min() + 0.3  # Partial dependence is a line here.


def test_where_columns_add_up_the_curve_is_the_mean_prediction_with_the_column_set():
    result, rows = run("two", "logistic"), table().select(NAMES)
    for level, chance in result.effect_frame("région").select("label", "prediction").rows():
        moved = rows.with_columns(région=pl.lit(level))
        assert chance == pytest.approx(result.predict_proba(moved)[:, 1].mean(), abs=0.02)


@pytest.mark.parametrize(
    ("spelling", "is_smooth", "unit"),
    [("{}", False, ""), ("nm{}", False, "nm"), ("{}.5 cm-1", False, "cm-1"), ("X{}", True, "")],
)
def test_picks_are_drawn_on_the_mean_spectrum(spelling, is_smooth, unit):
    X = np.random.default_rng(0).normal(size=(60, 12)) + np.arange(12)
    X = X + 9 * is_smooth * np.random.default_rng(1).normal(size=(60, 1))
    names = [spelling.format(1100 - 2 * at) for at in range(12)]
    frame = pl.DataFrame(X, names).with_columns(age=X[:, 0] ** 2)
    result = quickly(frame, X[:, 3], keep=names[3], max_features=1)
    ax = fewest.report.plot_spectrum(result, Figure().add_subplot())
    assert ax.lines[0].get_ydata()[::-1] == pytest.approx(X.mean(axis=0))
    assert int(ax.lines[1].get_xdata()[0]) == 1094 and result.record.training.spectrum.unit == unit


def test_numbered_genes_are_no_spectrum():
    X = np.random.default_rng(0).normal(size=(40, 12))
    with pytest.raises(fewest.InputError, match="no spectrum"):
        fewest.report.plot_spectrum(quickly(X, X[:, 0]))
