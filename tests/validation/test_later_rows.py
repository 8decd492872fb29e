import warnings
from datetime import date
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import fewest
from tests.api.samples import quickly, two_classes, two_of_five

FORMAT_1 = Path(__file__).parents[1] / "storage" / "saved_runs" / "version-1"


def funnel(n_rows=800, seed=0):
    """The noise follows a column, and not the prediction."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 2))
    return X, 3 * X[:, 0] + X[:, 1] + (0.3 + np.abs(X[:, 1])) * random.normal(size=n_rows)


@cache
def funnelled():
    return quickly(*funnel(), assess="nested")


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_fresh_rows_and_widen_with_the_noise(level):
    X, y = funnel(10_000, seed=1)
    low, high = funnelled().at(2).predict_interval(X, level).T
    inside, is_loud = (low <= y) & (y <= high), np.abs(X[:, 1]) > 1
    assert inside.mean() == pytest.approx(level, abs=0.03)
    assert inside[is_loud].mean() == pytest.approx(level, abs=0.06)
    assert (high - low)[is_loud].mean() > 1.7 * (high - low)[~is_loud].mean()


def test_impossible_intervals_are_refused_before_the_file_is_read():
    for result, level, words in (
        (funnelled(), 90, "between 0 and 1"),
        (funnelled(), 0.9999, "at least 9,999 held-out rows"),
        (quickly(*two_classes()), 0.9, "Use the probabilities"),
        (quickly(*two_of_five()), 0.9, "--assess nested"),
    ):
        with pytest.raises(fewest.InputError, match=words):
            result.predict_interval("absent.csv", level)


def mixed(n_rows=300, seed=0):
    random = np.random.default_rng(seed)
    columns = {
        "a": random.normal(size=n_rows),
        "income": random.lognormal(size=n_rows),
        "lab": np.where(random.random(n_rows) < 0.4, np.nan, random.normal(size=n_rows)),
        "plan": random.choice(["basic", "plus", "pro"], n_rows),
    }
    return pl.DataFrame(columns).with_columns(y=columns["a"] + random.normal(size=n_rows))


@cache
def fitted():
    return quickly(mixed(), "y", keep=["a", "income", "lab", "plan"])


def heard(result, rows):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result.predict(rows)
    return " ".join(str(each.message) for each in caught)


def test_a_row_without_any_value_is_named(tmp_path):
    header, rows = mixed(30, 1).drop("y").write_csv().split("\n", 1)
    (tmp_path / "units.csv").write_text(f"{header}\n-,-,-,\n{rows}")
    assert "missing in 1 row, such as row 1," in heard(fitted(), tmp_path / "units.csv")


def test_rows_like_those_of_training_pass_in_silence():
    counts = [1, 2, 5, 30, 300] * 8 + [5000]
    assert {heard(fitted(), mixed(count, seed + 1)) for seed, count in enumerate(counts)} == {""}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"a": np.nan}, "'a' is missing in 100% of these rows, against 0%"),
        ({"lab": None}, "'lab' is missing in 100%"),
        ({"a": pl.when(pl.col("plan") == "pro").then("a")}, "'a' is missing in"),
        ({"a": pl.col("a") * 100}, "'a' is far outside"),
        ({"a": date(2024, 1, 1)}, "'a' is far outside"),
        ({"a": pl.when(pl.int_range(200) == 6).then(-999).otherwise("a")}, "-999 in row 7"),
        ({"a": pl.col("a") + 1.2}, "'a' have clearly shifted"),
        ({"plan": pl.lit("plus")}, "'plan' have clearly shifted"),
    ],
)
def test_changed_rows_are_named(change, words):
    rows = mixed(200, seed=1).with_columns(**change)
    assert words in heard(fitted(), rows)
    assert len(fitted().evaluate(rows).warnings) == 1


def test_one_far_row_alone_and_sparse_rows_are_checked():
    assert "far outside" in heard(fitted(), mixed(1).with_columns(a=40.0))
    X, y = two_of_five()
    result = quickly(sparse.csr_array(X), y)
    assert heard(result, sparse.csr_array(X)) == ""
    assert "far outside" in heard(result, sparse.csr_array(100 * X))


@pytest.mark.filterwarnings("ignore::fewest.FewestWarning")
def test_a_format_1_run_does_what_its_contents_allow():
    rows = FORMAT_1 / "rows.csv"
    classes, numbers = (fewest.load(FORMAT_1 / name) for name in ("logistic", "ridge-number"))
    chances = classes.predict_proba(rows)[:, 1]
    assert (classes.predict(rows) == classes.classes[1 * (chances >= classes.threshold)]).all()
    assert (classes.predict(rows, threshold=0.01) == classes.classes[1 * (chances >= 0.01)]).all()
    assert classes.explain(rows).sum_horizontal().to_numpy() == pytest.approx(chances)
    assert "log_odds" in classes.formula()
    low, high = numbers.predict_interval(rows).T
    assert ((low < numbers.predict(rows)) & (numbers.predict(rows) < high)).all()
    for needs_more in (classes.effect_frame, lambda: classes.predict(rows, sensitivity=0.9)):
        with pytest.raises(fewest.InputError, match=r"[Rr]un select again"):
            needs_more()
