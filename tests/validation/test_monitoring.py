"""A model in use: calibration, gains, stability, periods, and rows that it has seen."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from pytest import approx

import fewest
from fewest.targets import Classes, Numbers
from fewest.validation.overlap import RowSketch
from fewest.validation.stability import Histograms
from tests.api.samples import quickly

KINDS = {
    "two": {"models": "logistic", "metric": "auc"},
    "three": {"models": "logistic"},
    "number": {"models": "ridge"},
    "count": {"models": "poisson", "exposure": "years"},
    "time": {"models": "cox", "event": "died", "horizon": 1},
}


def table(kind, n_rows=1500, seed=0, shift=0.0, slope=1.0):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, n_rows))
    score, years = slope * (a - 0.6 * b) + shift, random.uniform(0.5, 3, n_rows)
    noisy, wait = score + random.logistic(size=n_rows), random.exponential(2 * np.exp(-score))
    outcome = {
        "two": {"y": np.where(noisy > 2, "bad", "not bad")},
        "three": {
            "y": np.array(list("pqr"))[
                (np.outer(score, [0, 0.5, 1]) + random.gumbel(size=(n_rows, 3))).argmax(axis=1)
            ]
        },
        "number": {"y": noisy},
        "count": {"y": random.poisson(years * np.exp(score - 1)), "years": years},
        "time": {"y": np.minimum(wait, years), "died": wait <= years},
    }
    return pl.DataFrame({"a": a, "b": b} | outcome[kind])


@cache
def run(kind):
    return quickly(table(kind), "y", keep=["a", "b"], **KINDS[kind] | {"assess": "holdout"})


def codes(found):
    return [notice.code for notice in found.warnings]


@pytest.mark.parametrize("kind", KINDS)
def test_like_rows_raise_nothing(kind):
    found = run(kind).evaluate(table(kind, seed=1))
    assert codes(found) == [] and not found.miscalibrated
    assert max(found.psi["score"], *found.psi["by_column"].values()) < 0.05


@pytest.mark.parametrize(
    "change", [{"shift": 1.5}, {"shift": -1.5}, {"slope": 2.5}, {"slope": 0.4}]
)
@pytest.mark.parametrize("kind", KINDS)
def test_a_miscalibrated_model_is_told_and_mended(kind, change):
    later, fresh = (table(kind, 4000, seed, **change) for seed in (1, 2))
    found = run(kind).evaluate(later)
    assert "miscalibrated" in codes(found) and "better than expected" not in str(found)
    mended = run(kind).recalibrated(later)
    assert codes(mended.evaluate(fresh)) == []
    assert "training-rows" in codes(mended.evaluate(later))
    (done,) = mended.to_dict()["recalibrations"]
    assert done["rows"] == 4000 and done["slope"] == approx(change.get("slope", 1), rel=0.25)
    assert "recalibrated" in codes(mended) and "recalibrated" not in codes(run(kind))
    if kind != "three":
        assert done["intercept"] == approx(change.get("shift", done["intercept"]), abs=0.35)


def test_recalibration_is_a_logistic_regression_on_the_log_odds():
    from sklearn.linear_model import LogisticRegression

    later = table("two", 3000, 1, shift=3, slope=0.7)
    old, new = (
        each.predict_proba(later)[:, 1] for each in (run("two"), run("two").recalibrated(later))
    )
    logits = np.log(old / (1 - old))[:, None]
    expected = LogisticRegression(C=1e9).fit(logits, later["y"] == "bad").predict_proba(logits)
    assert new == approx(expected[:, 1], abs=0.003)


@pytest.mark.parametrize("kind", ["two", "number", "count", "time"])
def test_a_recalibrated_run_is_saved_explained_and_exported(kind, tmp_path):
    import duckdb
    import onnxruntime

    later = table(kind, 600, 1, shift=1, slope=0.6)
    run(kind).recalibrated(later).save(tmp_path / "run")
    result = fewest.load(tmp_path / "run")
    assert "calibration was refitted" in (tmp_path / "run" / "report.html").read_text()
    assert (result.estimate is not None) == (kind in ("two", "time"))
    said = result.predict_proba(later)[:, 1] if kind == "two" else result.predict(later)
    said = said / later["years"].to_numpy() if kind == "count" else said
    assert result.explain(later).sum_horizontal().to_numpy() == approx(said)
    linear = {"two": np.log(np.abs(said / (1 - said))), "count": np.log(np.abs(said))}.get(
        kind, said
    )
    slope = result.coefficient_frame().filter(term="a")["coefficient"][0]
    assert np.linalg.lstsq(np.c_[later["a"], later["b"], np.ones(600)], linear)[0][0] == approx(
        slope, rel=0.02
    )
    result.export(tmp_path / "model.sql")
    rows = duckdb.connect().register("data", later).execute((tmp_path / "model.sql").read_text())
    column = {"two": "probability_bad", "count": "rate"}.get(kind, "prediction")
    assert rows.fetchnumpy()[column] == approx(said)
    result.export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    inputs = {
        given.name: later[given.name].to_numpy().reshape([-1, 1][: len(given.shape)])
        for given in session.get_inputs()
    }
    if kind != "two":
        assert session.run([column], inputs)[0] == approx(said)


def test_recalibration_keeps_a_given_threshold_and_sets_a_rate_anew():
    later = table("two", 3000, 1, shift=2)
    assert run("two").with_threshold(0.3).recalibrated(later).threshold == 0.3
    said = run("two").with_threshold(sensitivity=0.8).recalibrated(later).predict(later)
    assert np.mean(said[later["y"] == "bad"] == "bad") == approx(0.8, abs=0.005)


@pytest.mark.parametrize(
    ("kind", "later", "words"),
    [
        ("two", table("two").filter(y="bad"), "no row of 'not bad'"),
        ("time", table("time").with_columns(a=0, b=0), "the same prediction"),
        ("number", table("number", 10), "too few rows"),
        ("two", table("two", slope=-1), "do not rise"),
        ("count", table("count", slope=-1), "do not rise"),
        ("time", table("time").with_columns(pl.col("y") / 5), "Follow them for longer"),
    ],
)
def test_rows_that_cannot_recalibrate_are_refused(kind, later, words):
    with pytest.raises(fewest.InputError, match=words):
        run(kind).recalibrated(later)


def test_follow_up_that_ends_before_the_horizon_is_noticed():
    later = table("time", seed=1).with_columns(
        pl.col("y").clip(0, 0.5), died=pl.col("died") & (pl.col("y") < 0.5)
    )
    found = run("time").evaluate(later)
    assert codes(found) == ["short-follow-up"] and found.observed is None
    with pytest.warns(fewest.FewestWarning, match="cannot show the chance"):
        run("time").predict_proba(later, horizon=table("time")["y"].max())


def test_gains_are_those_of_sorted_tenths():
    later = table("two", 1000, 1)
    chances = run("two").predict_proba(later)[:, 1]
    bad = (later["y"] == "bad").to_numpy()[np.argsort(-chances)].reshape(10, 100)
    gains = pl.DataFrame(run("two").evaluate(later).gains)
    assert gains["observed"].to_numpy() == approx(bad.mean(axis=1))
    assert gains["share_of_outcomes"].to_numpy() == approx(bad.sum(axis=1).cumsum() / bad.sum())
    assert gains["lift"].to_numpy() == approx(bad.mean(axis=1) / bad.mean())


def test_psi_is_the_sum_over_the_tenths_of_training():
    before, now = table("two")["a"].to_numpy(), table("two", seed=1).with_columns(pl.col("a") + 0.5)
    edges = np.quantile(before, np.arange(1, 10) / 10)
    shares = np.bincount(edges.searchsorted(now["a"])) / len(now)
    psi = run("two").evaluate(now).psi
    assert psi["by_column"]["a"] == approx((shares - 0.1) @ np.log(shares / 0.1), rel=0.03)
    assert psi["by_column"]["b"] < 0.03 < 0.1 < psi["score"]


def test_psi_sees_levels_rare_flags_and_missing_values():
    before = np.column_stack([np.arange(1000) % 20, np.arange(1000) % 50 > 0, np.arange(1000)])
    now = np.column_stack([np.arange(1000) % 10 * 2, np.arange(1000) % 2, np.arange(1000.0)])
    now[::2, 2] = np.nan
    found = Histograms.of(1.0 * before, np.array([True, False, False]), np.ones(1000))
    assert [shift.verdict for shift in found.shifts(now, np.ones(1000))] == ["large shift"] * 3
    assert [shift.psi for shift in found.shifts(before[::-1], np.ones(1000))] == [0, 0, 0]
    assert found.shifts(before[::143], np.ones(7))[2].verdict == "too few rows to tell"


def test_periods_show_when_the_rate_moved(tmp_path):
    later = pl.concat([table("two", 1810, 1), table("two", 1840, 2, shift=2)])
    days = [date(2024, 1, 1) + timedelta(row // 10) for row in range(3650)]
    later = later.with_columns(
        born=pl.Series(days[::-1]).dt.offset_by("-40y"), applied=pl.Series(days)
    )
    found = run("two").evaluate(later, report=tmp_path / "page.html")
    assert found.period == "applied"
    assert [part["name"] for part in found.periods] == [
        f"2024-{month:02}" for month in range(1, 13)
    ]
    assert [part.differs() for part in found.monitoring.periods] == [False] * 6 + [True] * 6
    assert found.periods[0]["observed"] == approx((later["y"][:310] == "bad").mean())
    page = (tmp_path / "page.html").read_text()
    assert all(words in page for words in ("Period by period", "Gains", "stability index"))


def test_periods_follow_the_time_column_of_the_run():
    waves = pl.Series("wave", np.arange(1500) // 100)
    result = quickly(table("number").with_columns(waves), "y", time="wave")
    found = result.evaluate(table("number", seed=1).with_columns(waves // 5 + 15))
    assert [(part["name"], part["rows"]) for part in found.periods] == [
        (f"{n}", 500) for n in (15, 16, 17)
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_training_rows_are_noticed_in_any_order_part_or_company(kind, tmp_path):
    own = table(kind)
    own.sample(fraction=1, shuffle=True, seed=0).write_csv(tmp_path / "own.csv", float_precision=12)
    for rows in (tmp_path / "own.csv", own[:200], pl.concat([own, table(kind, 4000, 1)])):
        found = run(kind).evaluate(rows, report=tmp_path / "page.html" if kind == "two" else None)
        assert "training-rows" in codes(found) and "than expected" not in str(found)
    assert kind != "two" or "took no part" not in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("n_levels", [2, 5, 12, 30, 10**6])
@pytest.mark.parametrize("n_rows", [30, 1000])
def test_fresh_rows_are_not_taken_for_training_rows_however_few_their_values(n_rows, n_levels):
    random = np.random.default_rng(0)

    def draw(count):
        X = 1.0 * random.integers(0, n_levels, (count, 2))
        return X, Classes(random.integers(0, 2, count), np.array([0, 1]))

    for _ in range(30):
        sketch = RowSketch.of(*(own := draw(n_rows)))
        assert sketch.share_of(*own) == 1
        assert sketch.share_of(*draw(n_rows)) == sketch.share_of(*draw(10 * n_rows)) == 0


def test_the_sketch_confirms_no_single_row():
    X = np.random.default_rng(0).normal(size=(400, 3))
    sketch = RowSketch.of(X[:, 1:], Numbers(X[:, 0]))
    assert len(sketch.counters) == 200
    assert not any(sketch.share_of(row[None, 1:], Numbers(row[:1])) for row in X)


@pytest.mark.parametrize("scale", [1e-90, 1e90])
def test_psi_does_not_depend_on_the_unit(scale):
    values, weights = np.random.default_rng(0).normal(size=(500, 1)), np.ones(500)
    found = [
        Histograms.of(unit * values, np.array([False]), weights).shifts(
            unit * (values + 1), weights
        )
        for unit in (1, scale)
    ]
    assert found[0] == found[1]
