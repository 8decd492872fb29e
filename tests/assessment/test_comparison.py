import numpy as np
import pytest
from pytest import approx

from fewest import InputError, assess, compare
from fewest.stats import adjust_p_values, mcnemar
from tests.assessment.samples import Centroids, table

QUICK = {"cv": 5, "repeats": 1}
THREE = {"noise": Centroids(1), "signal": Centroids(0), "more noise": Centroids(2)}


@pytest.mark.parametrize("metric", ["ber", "auc"])
def test_a_real_difference_is_found_whichever_way_the_metric_points(metric):
    X, y = table(100)
    found = compare(THREE, X, y, metric=metric, **QUICK)
    assert found.best == found.preferred == "signal"
    first, _, last = found.differences
    assert (first.verdict, last.verdict) == ("worse", "better")
    assert found.estimates["signal"] == assess(Centroids(), X, y, metric=metric, **QUICK).estimate
    assert (found.to_frame().height, found.difference_frame().height) == (3, 3)
    assert "noise is worse than signal" in repr(found)


def test_identical_procedures_do_not_differ():
    found = compare([Centroids(), Centroids()], *table(), **QUICK)
    assert list(found.estimates) == ["Centroids 1", "Centroids 2"]
    assert (found.differences[0].value, found.differences[0].p_value) == (0, 1)


def test_equally_good_procedures_are_seldom_told_apart():
    rejected = []
    for seed in range(100):
        X, y = table(60, signal=1, seed=seed)
        X[:, 1] += y
        found = compare([Centroids(0), Centroids(1)], X, y, seed=seed, **QUICK)
        rejected.append(found.differences[0].verdict != "unclear")
    assert np.mean(rejected) <= 0.07


def test_the_first_within_the_error_bar_is_preferred():
    X, y = table(100, signal=1.5)
    X[:, 1] = X[:, 0] + 0.3 * X[:, 1]
    found = compare({"cheap": Centroids(1), "dear": Centroids(0)}, X, y, metric="auc", **QUICK)
    assert (found.best, found.preferred) == ("dear", "cheap")


def test_p_values_are_corrected_for_the_pairs_that_were_asked_for():
    X, y = table(signal=1)
    pairs = [["noise", "signal"], ["more noise", "signal"]]
    alone = [compare({n: THREE[n] for n in pair}, X, y, **QUICK).differences[0] for pair in pairs]
    together = compare(THREE, X, y, reference="signal", correction="bonferroni", **QUICK)
    expected = adjust_p_values([each.p_value for each in alone], "bonferroni")
    assert [each.p_value for each in together.differences] == approx(expected)


def test_fitted_models_get_mcnemars_test():
    names = np.array(["a", "b", "c"])
    (X, y), (X_test, y_test) = table(n_classes=3), table(seed=1)
    models = [Centroids(column).fit(X, names[y]) for column in (0, 1)]
    first, second = (model.predict(X_test) != names[y_test] for model in models)
    (found,) = compare(models, X_test, names[y_test], metric="error", fitted=True).differences
    assert found.method == "mcnemar"
    assert found.value == approx(first.mean() - second.mean())
    assert found.p_value == mcnemar((first & ~second).sum(), (second & ~first).sum())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"estimators": [Centroids()]}, "two or more"),
        ({"correction": "sidak"}, "correction"),
        ({"reference": "signl"}, "Did you mean 'signal'"),
        ({"fitted": True}, "not fitted"),
        ({"fitted": True, "cv": 3}, "all rows"),
        ({"method": "bbc"}, "no paired test"),
        ({"confidence": 0}, "between 0 and 1"),
    ],
)
def test_refusals(change, words):
    X, y = table()
    with pytest.raises(InputError, match=words):
        compare(**({"estimators": THREE, "X": X, "y": y} | change))
