"""Scorecards and directions as users meet them."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import special

import fewest
from fewest import InputError

GRADES = [f"{letter}{number}" for letter in "ABCDEFG" for number in range(1, 6)]
QUICK = {"effort": "quick", "assess": "none", "sizes": [4]}
USED = ["grade", "income", "purpose", "opened"]


def loans(count=900, seed=0):
    random = np.random.default_rng(seed)
    grade = np.minimum(random.geometric(0.08, count), 35) - 1
    income, days = random.lognormal(10.5, 0.5, count).round(), random.integers(0, 1500, count)
    purpose = random.choice(
        ["car", "home, new", "<b>'s", "boat"], count, p=[0.5, 0.3, 0.195, 0.005]
    )
    risk = grade / 10 - 1.5 * np.log(income / 36_000) + (purpose == "car") + days / 1000 - 3.5
    income[random.random(count) < 0.08] = np.nan
    lasts, watched = random.exponential(np.exp(-risk)), random.uniform(2, 20, count)
    return pl.DataFrame(
        {
            "noise": random.normal(size=count),
            "income": pl.Series(income, nan_to_null=True),
            "purpose": purpose,
            "grade": np.array(GRADES)[grade],
            "opened": np.datetime64("2019-01-01") + days,
            "defaulted": np.where(risk > random.logistic(size=count), "yes", "no"),
            "loss": 1000 * (risk + random.normal(size=count)),
            "months": np.minimum(lasts, watched),
            "closed": lasts < watched,
            "claims": random.poisson(np.exp(risk / 2 + 1)),
        }
    )


def card_for(target, table=None, **options):
    table = loans() if table is None else table
    table = table.select("noise", *USED, target, *filter(None, [options.get("event")]))
    return fewest.select(table, target, **{"models": "scorecard", "keep": USED, **QUICK, **options})


@pytest.fixture(scope="module")
def card():
    return card_for("defaulted", max_features=4)


def holds(label, value):
    """What a person makes of a bin's label."""
    if value is None or label.startswith("missing"):
        return value is None and label.startswith("missing")
    if isinstance(value, str):
        return value in label.split("; ") or (";" not in label and value in label.split(", "))
    read = float if isinstance(value, float) else type(value).fromisoformat
    low, _, high = label.removeprefix(">= ").partition("< ")
    low = low.removesuffix(" to ")
    return (not low or read(low) <= value) and (not high or value < read(high))


def by_hand(result, rows):
    bins = result.points_frame().rows(named=True)
    scores = []
    for row in rows.iter_rows(named=True):
        own = [each for each in bins if holds(each["bin"], row[each["column"]])]
        assert [each["column"] for each in own] == result.features
        scores.append(sum(each["points"] for each in own))
    return np.array(scores)


def looked_up(result, scores, heading):
    table = dict(result.score_frame().select("score", heading).rows())
    return np.array([table[score] for score in scores])


def test_points_added_by_hand_give_the_probability_exactly(card, tmp_path):
    card.save(tmp_path / "run")
    rows = loans(300, seed=1).with_columns(pl.col("income").round_sig_figs(1))
    for result in (card, fewest.load(tmp_path / "run")):
        scores = by_hand(result, rows)
        assert (scores == result.predict_points(rows)["score"].to_numpy()).all()
        chances = looked_up(result, scores, "probability_yes")
        assert (chances == result.predict_proba(rows)[:, 1]).all()
        assert (looked_up(result, scores, "prediction") == result.predict(rows)).all()


def test_the_bins_are_few_and_their_figures_are_those_of_training(card):
    frame, table = card.points_frame(), loans()
    assert frame.columns == ["column", "bin", "points", "rows", "rate"]
    assert frame["points"].dtype.is_integer() and frame["column"].value_counts()["count"].max() <= 8
    for column, label, _, count, rate in frame.rows():
        inside = table.filter(pl.Series([holds(label, value) for value in table[column]]))
        assert len(inside) == count and (count >= 45 or label.startswith("missing"))
        assert rate == (pytest.approx((inside["defaulted"] == "yes").mean()) if count else None)


def test_a_worse_grade_never_has_more_points(card):
    rows = loans(35).with_columns(grade=pl.Series(GRADES))
    points = card.predict_points(rows)["points_grade"].to_numpy()
    assert (np.diff(points) <= 0).all() and points[0] > points[-1] + 40


@pytest.mark.parametrize("scale", [None, {"base": 0, "odds": 9, "double": -3}])
def test_the_scale_holds_for_the_calibrated_probabilities(scale):
    frame = card_for("defaulted", points=scale).score_frame()
    base, odds, double = (scale or {"base": 600, "odds": 50, "double": 20}).values()
    slope, start = np.polyfit(
        frame["score"], -special.logit(frame["probability_yes"].to_numpy()), 1
    )
    assert np.log(2) / slope == pytest.approx(double)
    assert (np.log(odds) - start) / slope == pytest.approx(base, abs=0.5)


@pytest.mark.parametrize(
    ("target", "options", "heading"),
    [
        ("loss", {}, "prediction"),
        ("claims", {"task": "counts"}, "rate"),
        ("months", {"event": "closed", "horizon": 2}, "probability_by_2"),
    ],
)
def test_a_card_for_numbers_counts_and_survival(target, options, heading):
    result, rows = card_for(target, max_features=4, **options), loans(1000, seed=1)
    said = result.predict_proba(rows) if "event" in options else result.predict(rows)
    assert (looked_up(result, by_hand(result, rows), heading) == said).all()
    if "event" in options:
        assert said.mean() == pytest.approx((rows["months"] < 2).mean(), abs=0.04)
    else:
        assert said.mean() == pytest.approx(rows[target].mean(), rel=0.08)
        assert np.corrcoef(said, rows[target])[0, 1] > 0.6


def test_a_column_counts_by_its_own_points_alone(card):
    rows = loans(200, seed=2)
    shares, points = card.explain(rows), card.predict_points(rows)
    np.testing.assert_allclose(shares.sum_horizontal(), card.predict_proba(rows)[:, 1])
    for name in card.features:
        own, raises = points[f"points_{name}"].to_numpy(), shares[name].to_numpy() > 0
        assert own[raises].max() < own[~raises].min()


def test_the_card_is_shown(card, tmp_path):
    card.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "The scorecard" in page and "&lt;b&gt;" in page and "<b>'s" not in page
    cutoff = card.score_frame().filter(prediction="yes")["score"].max()
    for text in (page, " ".join(repr(card).split())):
        assert f"A score of {cutoff} or less" in text and "Every 20 more halve the odds" in text
        assert all(str(points) in text for points in card.points_frame()["points"])


@pytest.mark.parametrize("models", [None, "scorecard", "kernel,boosting"])
def test_select_obeys_directions_that_the_rows_defy(models):
    monotone = {"income": "up", "grade": "up", "purpose": ["car", "boat", "<b>'s", "home, new"]}
    result = card_for("defaulted", loans(400), models=models, monotone=monotone)
    rows = loans(200, seed=3)
    incomes = [5e3, 2e4, 4e4, 9e4, 1e6]
    for name, values in {**monotone, "income": incomes, "grade": GRADES[::4]}.items():
        moved = pl.concat([rows.with_columns(pl.lit(value).alias(name)) for value in values])
        with warnings.catch_warnings(action="ignore", category=fewest.FewestWarning):
            chances = result.predict_proba(moved)[:, 1].reshape(len(values), -1)
        assert np.diff(chances, axis=0).min() >= -1e-12
        assert name != "grade" or (chances[-1] - chances[0]).mean() > 0.1


@pytest.mark.parametrize("kind", ["pandas", "polars", "parquet"])
def test_an_ordered_category_keeps_its_own_order(kind, tmp_path):
    random, levels = np.random.default_rng(0), ["C", "A", "B"]
    codes = random.integers(3, size=300)
    table = {"tier": [levels[code] for code in codes], "y": codes + random.normal(size=300)}
    if kind == "polars":
        table = pl.DataFrame(table, schema_overrides={"tier": pl.Enum(levels)})
    else:
        table = pd.DataFrame(table).astype({"tier": pd.CategoricalDtype(levels, ordered=True)})
    if kind == "parquet":
        table.to_parquet(tmp_path / "table.parquet")
        table = tmp_path / "table.parquet"
    result = fewest.select(table, "y", models="ridge", monotone={"tier": "up"}, **QUICK)
    np.testing.assert_allclose(result.predict({"tier": levels}), [0, 1, 2], atol=0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"purpose": "up"}}, "no clear order"),
        ({"monotone": {"purpose": "car<boat"}}, "lacks .*home, new"),
        ({"monotone": {"income": "sideways"}}, "Use up, down or free"),
        ({"monotone": {"incme": "up"}}, "income"),
        ({"monotone": "income"}, "Write it like"),
        ({"monotone": {"income": "up"}, "models": "kernel"}, "kernel. cannot be held"),
        ({"monotone": {"income": "up"}, "models": "SVC"}, "SVC cannot be held"),
        ({"points": {"pdo": 20}}, "base=600"),
        ({"points": {"double": 0}}, "base=600"),
        ({"points": {"base": 500}, "models": "logistic"}, "Add --models scorecard"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        card_for("defaulted", **options)


def test_more_than_two_classes_are_refused():
    table = loans().with_columns(band=pl.col("grade").str.head(1)).drop("grade", "loss")
    with pytest.raises(InputError, match="one score"):
        fewest.select(table, "band", models="scorecard", **QUICK)
    with pytest.raises(InputError, match="no prediction goes up or down"):
        fewest.select(table, "band", monotone={"income": "up"}, **QUICK)


def test_another_model_has_no_points():
    with pytest.raises(InputError, match="--models scorecard"):
        card_for("defaulted", models="logistic").points_frame()
