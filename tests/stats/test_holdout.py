import numpy as np
import pytest
from pytest import approx
from scipy.special import softmax

from fewest import InputError
from fewest.stats import clopper_pearson, holdout_difference, holdout_estimate
from tests.builders import PLAIN_METRICS

CASES = [
    (metric, n_classes)
    for metric in PLAIN_METRICS.values()
    for n_classes in ([0] if metric.task == "regression" else [2, 3])
]
every_metric = pytest.mark.parametrize(
    ("metric", "n_classes"), CASES, ids=[f"{metric.name}-{count}" for metric, count in CASES]
)


def sample(metric, n_classes, n_rows, seed):
    """A target and the predictions of a fair model, with ties among its scores."""
    random = np.random.default_rng(seed)
    if not n_classes:
        target = random.normal(size=n_rows)
        return target, target + 0.7 * random.normal(size=n_rows)
    target = random.choice(n_classes, n_rows, p=softmax(-0.5 * np.arange(n_classes)))
    proba = softmax(
        (np.eye(n_classes)[target] + random.normal(size=(n_rows, n_classes))).round(), 1
    )
    if metric.needs == "label":
        return target, proba.argmax(axis=1)
    return target, proba[:, 1] if metric.needs == "score" and n_classes == 2 else proba


@every_metric
def test_an_influence_is_the_slope_of_the_loss_in_a_rows_weight(metric, n_classes):
    target, predictions = sample(metric, n_classes, 30, 0)
    weights = np.random.default_rng(1).uniform(0.5, 2, 30)
    loss = metric.loss(target, predictions, weights)
    slopes = [
        (metric.loss(target, predictions, weights * (1 + 1e-6 * nudge)) - loss) / 1e-6
        for nudge in np.eye(30)
    ]
    assert metric.influences(target, predictions, weights) == approx(slopes, abs=1e-6)


@every_metric
def test_intervals_cover_without_being_idle(metric, n_classes):
    truth = metric.value(metric.loss(*sample(metric, n_classes, 60_000, 999)))
    found = [holdout_estimate(*sample(metric, n_classes, 150, seed), metric) for seed in range(120)]
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.9
    needed = 2 * 1.96 * np.std([each.value for each in found])
    assert np.mean([each.high - each.low for each in found]) < 1.7 * needed


@every_metric
def test_a_model_does_not_differ_from_itself(metric, n_classes):
    target, predictions = sample(metric, n_classes, 50, 0)
    found = holdout_difference(target, predictions, predictions, metric)
    assert (found.value, found.p_value, found.verdict) == (0, 1, "unclear")


@every_metric
def test_copies_within_a_group_add_nothing(metric, n_classes):
    target, predictions = sample(metric, n_classes, 200, 0)
    copies = np.repeat(np.arange(200), 5)
    once = holdout_estimate(target, predictions, metric)
    grouped = holdout_estimate(target[copies], predictions[copies], metric, groups=copies)
    assert grouped.value == approx(once.value)
    assert grouped.high - grouped.low == approx(once.high - once.low, rel=0.3)


@every_metric
def test_the_scale_of_weights_and_rows_without_weight_do_not_matter(metric, n_classes):
    target, predictions = sample(metric, n_classes, 80, 0)
    weights = np.repeat([1e6, 0], [60, 20])
    weighted = holdout_estimate(target, predictions, metric, sample_weight=weights)
    assert weighted == holdout_estimate(target[:60], predictions[:60], metric)


def test_accuracy_is_exact_and_takes_any_labels():
    found = holdout_estimate(["cat"] * 100, ["cat"] * 90 + ["dog"] * 10, "accuracy")
    assert (found.low, found.high) == approx(clopper_pearson(90, 100))
    assert (found.value, found.method) == (0.9, "exact")


def test_a_flawless_sample_does_not_prove_a_flawless_model():
    target = np.arange(40) % 2
    for name in ("auc", "average_precision", "f1", "balanced_accuracy"):
        assert holdout_estimate(target, target, name).low < 0.95
    assert holdout_estimate(target, target, "brier").high > 0.02
    by_group = holdout_estimate(target, target, "error", groups=np.arange(40) // 4)
    assert by_group.high >= clopper_pearson(0, 10)[1]


def test_uneven_weights_and_runs_in_time_widen_the_interval():
    target, labels = np.zeros(400, dtype=int), np.arange(400) // 40 % 2

    def width(**options):
        found = holdout_estimate(target, labels, "error", **options)
        return found.high - found.low

    assert width(time=np.arange(400)) > 3 * width()
    assert width(sample_weight=np.where(np.arange(400) % 20, 1, 100)) > 3 * width()


def test_a_gain_keeps_its_sign_in_a_difference():
    target, good, bad = np.arange(60) % 2, np.arange(60) % 2, np.arange(60) // 30
    gain, loss = (holdout_difference(target, good, bad, name) for name in ("accuracy", "error"))
    assert gain.value == -loss.value == 0.5
    assert gain.verdict == loss.verdict == "better"


@pytest.mark.parametrize(
    ("target", "predictions", "metric", "options", "words"),
    [
        ([1, 1], [0.2, 0.4], "auc", {}, "one class"),
        ([1.0, 1.0], [0.2, 0.4], "r2", {}, "undefined"),
        ([1.0], [0.2], "rmse", {}, "at least 2"),
        ([0, 1], [0.2, np.nan], "auc", {}, "missing"),
        ([0, 1], [0.2, 3], "log_loss", {}, "probabilities"),
        ([0, 1, 2], [0.2, 0.3, 0.4], "auc", {}, "column"),
        (["a", "c"], [[0.9, 0.1, 0], [0, 0.1, 0.9]], "brier", {}, "column numbers"),
        (["yes", "yes"], [0.9, 0.8], "log_loss", {}, "column numbers"),
        (["a", None], ["a", "b"], "error", {}, "missing"),
        ([0, 1], [0], "error", {}, "one prediction"),
        ([0, 1], [0.2, 0.7], "error", {}, "labels"),
        ([0, 1], ["0", "1"], "error", {}, "text and numbers"),
        ([0, 1], [0, 1], "eror", {}, "Did you mean"),
        ([0, 1], [0, 1], "error", {"groups": [7, 7]}, "one group"),
    ],
)
def test_refusals(target, predictions, metric, options, words):
    with pytest.raises(InputError, match=words):
        holdout_estimate(target, predictions, metric, **options)
