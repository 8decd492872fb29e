from functools import cache

import numpy as np
import pytest

import fewest
from fewest.core.rows import Rows
from fewest.targets import Classes
from fewest.targets.thresholds import ThresholdRule
from fewest.validation import tested
from fewest.validation.decisions import operating_curve
from tests.api.samples import quickly, three_classes, two_of_five


def rare(n_rows=600, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 3))
    return X, X[:, 0] + random.logistic(size=n_rows) > 2.2


@cache
def costed():
    return quickly(*rare(), error_costs={"fn": 5, "fp": 1}, assess="nested")


@pytest.mark.parametrize(("name", "side"), [("sensitivity", True), ("specificity", False)])
def test_a_wanted_rate_is_met_in_the_folds_and_on_fresh_rows(name, side):
    result, (X, y) = quickly(*rare(), assess="nested", **{name: 0.8}), rare(20_000, seed=1)
    assert np.mean(result.predict(X)[y == side] == side) == pytest.approx(0.8, abs=0.06)
    assert result.to_dict()["decision"][name]["value"] == pytest.approx(0.8, abs=0.04)
    said = costed().predict(X, **{name: 0.8})
    assert np.mean(said[y == side] == side) == pytest.approx(0.8, abs=0.06)


def test_a_learned_threshold_meets_its_rate_on_average_even_from_few_rows():
    chances, target = np.random.default_rng(0).random((4000, 19)), np.zeros(19, dtype=int)
    learned = ThresholdRule(specificity=0.9).learn(target, chances, np.ones(19))
    assert learned.mean() == pytest.approx(0.9, abs=0.005)


def test_costs_set_the_threshold_and_the_figures_follow_the_confusion_matrix():
    result = costed()
    decision, (tn, fp, fn, tp) = result.to_dict()["decision"], result.confusion_frame()["rows"]
    assert result.threshold == decision["threshold"] == 1 / 6
    wanted = {
        "sensitivity": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "positive_predictive_value": tp / (tp + fp),
        "negative_predictive_value": tn / (tn + fn),
        "expected_cost": (5 * fn + fp) / 600,
    }
    for name, value in wanted.items():
        assert decision[name]["low"] < value < decision[name]["high"]
        assert decision[name]["value"] == pytest.approx(value, abs=0.02)
    assert "from a probability of 0.167, set by a cost of 5" in result._repr_html_()


@pytest.mark.parametrize("metric", ["ber", "error", "auc", "average_precision", "f1"])
def test_the_threshold_shown_is_the_one_used(metric):
    result, (X, _) = quickly(*rare(), metric=metric), rare(2000, seed=1)
    said = result.predict(X)
    assert (said == (result.predict_proba(X)[:, 1] >= result.threshold)).all()
    assert metric == "error" or 0.1 < said.mean() < 0.6


def test_another_threshold_drops_the_figures_of_the_old_one():
    result, (X, y) = costed(), rare(500, seed=1)
    moved = result.with_threshold(0.4)
    assert (moved.predict(X) == (result.predict_proba(X)[:, 1] >= 0.4)).all()
    assert moved.at(1).threshold == 0.4 and result.threshold == 1 / 6
    assert moved.estimate is None and moved.to_dict()["decision"]["sensitivity"] is None
    found = result.evaluate(X, y, threshold=0.4)
    assert found.expected is None
    assert found.decision["sensitivity"].value == pytest.approx(moved.predict(X)[y].mean())


def test_the_decision_curve_is_the_net_benefit_counted_by_hand():
    result, (X, y) = costed(), rare(500, seed=1)
    curve, chances = result.evaluate(X, y).validation.operating, result.predict_proba(X)[:, 1]
    slow = [
        np.mean((chances >= t) & y) - np.mean((chances >= t) & ~y) * t / (1 - t)
        for t in curve.thresholds
    ]
    assert curve.net_benefits == pytest.approx(slow)
    assert result.threshold_frame()["specificity"].is_sorted()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"threshold": 0.3, "sensitivity": 0.9}, "Choose one"),
        ({"sensitivity": 1.2}, "between 0 and 1"),
        ({"specificity": "high"}, "between 0 and 1"),
        ({"threshold": float("nan")}, "between 0 and 1"),
        ({"error_costs": {"fn": 5}}, "fn=5,fp=1"),
        ({"error_costs": {"fn": 5, "fp": -1}}, "above zero"),
        ({"by": "site"}, "needs outer folds"),
    ],
)
def test_impossible_requests_are_refused_before_the_file_is_read(options, words):
    with pytest.raises(fewest.InputError, match=words):
        quickly("absent.csv", "y", **options)


def test_a_rate_that_only_silence_can_reach_is_warned_of():
    X, y = rare()
    result = quickly(1.0 * (X[:, :1] > 0), y, specificity=0.9)
    assert [each.code for each in result.warnings] == ["one-class-predicted"]
    assert "one-class-predicted" not in [each.code for each in costed().warnings]


def test_a_rate_that_falls_among_tied_rows_is_warned_of():
    random = np.random.default_rng(0)
    X = 1.0 * random.integers(0, 2, (400, 2))
    y = random.random(400) < 0.1 + 0.3 * X.sum(axis=1)
    tied = quickly(X, y, specificity=0.9)
    reached = np.mean(~tied.predict(X)[~y])
    assert reached < 0.85 and f"only {reached:.0%}" in tied.warnings[0].message
    assert not quickly(X + 0.1 * random.normal(size=X.shape), y, specificity=0.9).warnings


def test_only_two_classes_have_a_threshold():
    for data in (two_of_five(), three_classes()):
        with pytest.raises(fewest.InputError, match="between two classes"):
            quickly(*data, threshold=0.3)
        assert quickly(*data).threshold is None


def screening(n_positive, seed=0):
    X, y = np.random.default_rng(seed).normal(size=(200, 3)), np.arange(200) < n_positive
    return X + 1.5 * y[:, None], y


@pytest.mark.parametrize("wanted", [0.5, 0.8, 0.9, 0.95])
@pytest.mark.parametrize("name", ["sensitivity", "specificity"])
def test_a_rate_asked_later_gets_the_threshold_that_select_would_set(name, wanted):
    (X, y), rule = screening(20), ThresholdRule(**{name: wanted})
    chances, target = 1 / (1 + np.exp(-X[:, 0])), Classes(1 * y, np.array([0, 1]))
    forms = {"proba": np.column_stack([1 - chances, chances])}
    curve = operating_curve(tested.TestedOnce.of(target, forms, Rows()))
    learned = rule.learn(1 * y, chances[None], np.ones(200))
    assert ((chances >= curve.threshold_for(rule, ())) == (chances >= learned))[
        y == rule.side
    ].all()


def test_a_rate_that_the_rows_cannot_show_is_refused():
    with pytest.raises(fewest.InputError, match=r"at least 99 positive rows.* 20\. Ask for 0.952"):
        quickly(*screening(20), sensitivity=0.99)
    with pytest.raises(fewest.InputError, match="at least 999 negative rows"):
        quickly(*screening(20), specificity=0.999)
    weights = np.where(np.arange(200) == 0, 50.0, 1)
    with pytest.raises(fewest.InputError, match="count for 1"):
        quickly(*screening(20), sensitivity=0.9, weight=weights)
    result = quickly(*screening(20), sensitivity=0.95, assess="nested")
    with pytest.raises(fewest.InputError, match="the held-out ones count for 20"):
        result.predict(screening(20)[0], sensitivity=0.96)


def test_a_threshold_for_the_controls_is_pointed_out():
    X, y = screening(60)
    labels = np.where(y, "case", "control")
    for positive, expected in ((None, True), ("case", False)):
        result = quickly(X, labels, sensitivity=0.9, positive=positive)
        assert ("positive-class" in [each.code for each in result.warnings]) == expected
