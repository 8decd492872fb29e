"""Every kind of input, target and setting goes through `select`."""

import inspect
import json
from dataclasses import fields

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import fewest
from fewest import InputError
from fewest.api.options import Options
from fewest.search import Beam
from fewest.search.names import STRATEGIES
from tests.api.samples import codes, customers, quickly, three_classes, two_classes, two_of_five
from tests.builders import PLAIN_METRICS, PLAIN_MODELS

NAMES = [f"x{column}" for column in range(5)]
CONTAINERS = {
    "array": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "lists": lambda X: X.tolist(),
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "pandas": lambda X: pd.DataFrame(X, columns=NAMES, index=np.arange(len(X))[::-1]),
    "polars": lambda X: pl.DataFrame(X, schema=NAMES, orient="row"),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_answer(container):
    X, y = two_of_five()
    result = quickly(container(X), y)
    assert result.features == ["x3", "x4"]
    assert result.predict(container(X)) == pytest.approx(quickly(X, y).predict(X), abs=1e-4)


def test_a_path_gives_the_answer_of_its_frame(tmp_path):
    (frame := customers()).write_csv(path := tmp_path / "customers.csv")
    from_file, from_frame = quickly(path, "left"), quickly(frame, "left")
    assert from_file.features == from_frame.features
    assert np.array_equal(from_file.predict_proba(str(path)), from_frame.predict_proba(frame))


@pytest.mark.parametrize("table", [two_of_five, two_classes, three_classes])
def test_the_default_models_find_the_signal_and_the_estimate_holds(table):
    result = fewest.select(*table(120), effort="quick", assess="holdout")
    later = result.evaluate(*table(1000, seed=1))
    assert sorted(result.features) == ["x3", "x4"]
    assert result.estimate.low <= later.value <= result.estimate.high < result.baseline


@pytest.mark.parametrize("search", [*STRATEGIES, Beam(width=2)], ids=str)
def test_every_search(search):
    chosen = set(quickly(*two_of_five(), search=search).features)
    assert chosen == {"x3", "x4"}


@pytest.mark.parametrize("model", PLAIN_MODELS)
def test_every_model(model):
    result = quickly(*three_classes(), models=model)
    assert result.model.name == model
    assert result.evaluate(*three_classes(300, seed=1)).value < 0.3


@pytest.mark.parametrize("metric", PLAIN_METRICS.values(), ids=PLAIN_METRICS)
def test_every_metric_is_on_its_own_scale(metric):
    X, y = two_of_five(120) if metric.task == "regression" else two_classes()
    result = quickly(X, y, metric=metric.name, assess="holdout")
    estimate = result.estimate
    assert estimate.metric == metric.name and estimate.low <= estimate.value <= estimate.high
    assert (estimate.value > result.baseline) == metric.gain
    assert (result.selection_score > result.baseline) == metric.gain


@pytest.mark.parametrize("assess", ["nested", "bbc", "holdout"])
@pytest.mark.parametrize("table", [two_of_five, three_classes])
def test_every_assessment_gives_a_json_document(assess, table):
    document = json.loads(json.dumps(quickly(*table(60), assess=assess).to_dict(), allow_nan=False))
    assert document["estimate"]["method"] == assess
    assert document["estimate"]["value"] < document["baseline"]


def test_the_assessment_does_not_change_the_model():
    X, y = two_classes()
    plain, assessed = quickly(X, y), quickly(X, y, assess="holdout")
    assert plain.estimate is None and plain.baseline is None
    assert np.array_equal(plain.predict_proba(X), assessed.predict_proba(X))


@pytest.mark.parametrize("tune", ["joint", "before", "after"])
def test_every_time_to_tune(tune):
    assert quickly(*two_of_five(), tune=tune, metric="r2").selection_score > 0.99


def test_the_size_rules_are_in_order():
    random = np.random.default_rng(0)
    X = random.normal(size=(150, 12))
    y = X @ 0.7 ** np.arange(12) + random.normal(size=150)
    lean, auto, best = (quickly(X, y, size_rule=rule).features for rule in ("lean", "auto", "best"))
    assert len(lean) <= len(auto) <= len(best) and len(lean) < len(best)


def test_a_grid_around_a_users_estimator_is_searched():
    result = quickly(*two_classes(), models=(SVC(), {"gamma": [1e4, 0.1]}))
    assert (result.model.name, result.model.setting) == ("SVC", {"gamma": "0.1"})


def test_a_model_that_fails_on_some_settings_is_counted():
    result = quickly(*two_classes(), models=[SVC(C=-1), "ridge"])
    assert result.model.name == "ridge" and "candidates-failed" in codes(result)
    with pytest.raises(InputError, match=r"No model could be fitted.*'C'"):
        quickly(*two_classes(), models=SVC(C=-1))


def test_a_search_that_can_fit_nothing_says_why():
    with pytest.raises(InputError, match=r"could score no subset.*n_neighbors"):
        quickly(*two_of_five(6), models="KNeighborsRegressor", search="forward")


def test_the_answer_ignores_threads_and_progress(capsys):
    X, y = two_classes(400)
    X = np.hstack([X, np.random.default_rng(1).normal(size=(400, 150))])
    with threadpool_limits(2):
        shown = quickly(X, y, assess="holdout", verbose=True)
    assert capsys.readouterr().err.startswith("Plan: 400 rows x 155 columns")
    assert quickly(X, y, assess="holdout").to_dict() == shown.to_dict()
    assert capsys.readouterr() == ("", "")


def test_the_callback_hears_the_plan_and_every_step():
    heard = []
    quickly(*two_of_five(), assess="nested", callback=heard.append)
    assert heard[0].stage.startswith("Plan") and heard[0].seconds_left > 0
    assert [each.done for each in heard[1:]] == list(range(heard[-1].total + 1))
    assert heard[-1].best == "2 columns, ridge regression"


def test_a_dry_run_writes_nothing(tmp_path):
    forecast = quickly(*two_of_five(), assess="holdout", dry_run=True, out=tmp_path / "run")
    assert (forecast.rows, forecast.columns, forecast.choices) == (40, 5, 2)
    assert not list(tmp_path.iterdir())


def test_the_data_is_left_as_it_was():
    X, y = two_of_five()
    X[3, 3] = np.nan
    before = X.copy(), y.copy()
    quickly(X, y).predict(X)
    np.testing.assert_equal((X, y), before)


def test_the_recorded_call_repeats_the_run_and_holds_no_rows():
    data, target = two_of_five()
    result = quickly(data, target, keep=["x0"], seed=3)
    command = result.record.provenance.command
    assert command.startswith("fewest.select(data, target=target, ")
    assert eval(command).to_dict() == result.to_dict()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_feature": 2}, "Did you mean 'max_features'"),
        ({"groups": [0] * 40}, "Did you mean 'group'"),
        ({"random_state": 1}, "Did you mean 'seed'"),
        ({"seed": None}, "whole number"),
        ({"assess": "nest"}, "Did you mean 'nested'"),
        ({"assess": "bbc", "size_rule": "lean"}, "Leave out"),
        ({"effort": "fast"}, "Choose from"),
        ({"models": "rigde"}, "Did you mean 'ridge'"),
        ({"models": "logistic"}, "is for classes"),
        ({"models": "SVR(10)"}, "Cannot build"),
        ({"models": 5}, "not a model"),
        ({"metric": "auc"}, "is for classification"),
        ({"search": "foward"}, "Did you mean 'forward'"),
        ({"time_limit": "soon"}, "such as 90s"),
        ({"time_limit": 0}, "such as 90s"),
        ({"resume": True}, "--out"),
        ({"jobs": 0}, "above zero"),
    ],
)
def test_a_bad_option_is_refused_with_its_remedy(options, words):
    with pytest.raises(InputError, match=words):
        quickly(*two_of_five(), **options)


def test_the_options_are_the_keywords_of_select():
    _, *keywords, _ = inspect.signature(fewest.select).parameters.values()
    *options, _ = fields(Options)
    assert [(o.name, o.default) for o in options] == [(k.name, k.default) for k in keywords]
