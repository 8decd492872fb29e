import numpy as np
import polars as pl
import pytest
from scipy import special
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import fewest
from tests.api.samples import customers, quickly, three_classes, two_of_five


def sites(n_rows=300, seed=0):
    """The noise is 0.2 at site 2, and 2 at site 10."""
    random = np.random.default_rng(seed)
    x, site = random.normal(size=n_rows), random.choice([2, 2, 2, 10], n_rows)
    noise = np.where(site == 2, 0.2, 2) * random.normal(size=n_rows)
    return pl.DataFrame({"x": x, "site": site, "y": 3 * x + noise})


def test_each_subgroup_gets_its_own_figure_at_every_size(tmp_path):
    quickly(sites(), "y", by="site", assess="nested", out=tmp_path)
    result = fewest.load(tmp_path)
    for each in (result, result.at(1)):
        (_, n_quiet, quiet, _, high), (_, n_loud, loud, low, _) = each.subgroup_frame().rows()
        assert each.subgroup_frame()["subgroup"].to_list() == ["2", "10"]
        assert quiet < high < 0.5 < 1.2 < low < loud and n_quiet + n_loud == 300
        whole = np.sqrt((n_quiet * quiet**2 + n_loud * loud**2) / 300)
        assert whole == pytest.approx(each.estimate.value, rel=0.02)
    assert "clearly worse where site is" in (tmp_path / "report.html").read_text()


def test_subgroups_may_be_the_groups_that_folds_keep_whole():
    frame = sites().with_columns(site=np.arange(300) % 6)
    found = quickly(frame, "y", by="site", group="site", assess="nested").subgroup_frame()
    assert (found["low"] < found["value"]).all() and found["rows"].to_list() == [50] * 6


def test_evaluate_agrees_with_scikit_learn(tmp_path):
    result, rows = quickly(customers(), "left"), customers(400, seed=1)
    ward = np.where(rows["left"] == "yes", np.where(rows["noise"] > 1, "only ill", "b"), "b")
    found = result.evaluate(rows, by=[None, *ward[1:]], report=tmp_path / "outside.html")
    y, chances = rows["left"].to_numpy() == "yes", result.predict_proba(rows)[:, 1]
    assert found.metrics["auc"].value == pytest.approx(metrics.roc_auc_score(y, chances))
    assert found.metrics["brier"].value == pytest.approx(metrics.brier_score_loss(y, chances))
    logits = special.logit(chances)
    slope = LogisticRegression(C=1e12, tol=1e-10).fit(logits[:, None], y).coef_.item()
    assert found.calibration_slope.value == pytest.approx(slope, abs=1e-4)
    shifted = special.expit(logits + found.calibration_intercept.value)
    assert shifted.mean() == pytest.approx(y.mean())
    _, ill, unnamed = found.to_dict()["subgroups"]
    assert ill["estimate"] is None and ill["sensitivity"]["value"] > 0.5
    assert (unnamed["name"], unnamed["rows"]) == ("(missing)", 1)
    page = (tmp_path / "outside.html").read_text()
    assert all(each in page for each in (f"{found.value:.1%}", "only ill", "Decision curve"))


def test_calibration_of_a_number_and_its_interval():
    result, rows = quickly(sites(), "y"), sites(2000, seed=1)
    rows = rows.with_columns(y=pl.col("y") / 2 + 1e3)
    found, said, y = result.evaluate(rows), result.predict(rows), rows["y"].to_numpy()
    (slope, _), covariance = np.polyfit(said, y, 1, cov=True)
    assert found.calibration_slope.value == pytest.approx(slope)
    reach = found.calibration_slope.high - slope
    assert reach == pytest.approx(1.96 * covariance[0, 0] ** 0.5, rel=0.15)
    assert found.calibration_intercept.value == pytest.approx(np.mean(y - said))
    assert found.decision is None and set(found.metrics) == {"rmse", "mse", "mae", "r2"}


def test_figures_that_the_rows_cannot_settle_are_left_out(tmp_path):
    X, y = two_of_five(200)
    result, clear = quickly(X, y > 0), np.abs(y) > 1
    assert result.evaluate(X[clear], y[clear] > 0).calibration_slope is None
    ill = result.evaluate(X[y > 0], y[y > 0] > 0, metric="error", report=tmp_path / "a.html")
    assert "auc" not in ill.metrics and ill.decision["specificity"] is None
    X, y = three_classes()
    found = quickly(X, y).evaluate(X, y)
    assert found.calibration_slope is None and found.metrics["auc"].value > 0.8


def test_an_identifier_is_no_subgroup():
    with pytest.raises(fewest.InputError, match="200 different values"):
        quickly(customers(), "left", by="customer_id", assess="holdout")
