import numpy as np
import pytest
from sklearn import metrics as reference

from fewest import InputError
from fewest.metrics import METRICS, get_metric


def class_references(y, proba, w):
    labels, binary = proba.argmax(axis=1), proba.shape[1] == 2
    score = proba[:, 1] if binary else proba
    onehot = np.eye(proba.shape[1])[y]
    squares = np.square(proba - onehot).sum(axis=1) / (2 if binary else 1)
    average = "binary" if binary else "macro"
    return {
        "accuracy": (labels, reference.accuracy_score(y, labels, sample_weight=w)),
        "ber": (labels, 1 - reference.balanced_accuracy_score(y, labels, sample_weight=w)),
        "f1": (labels, reference.f1_score(y, labels, sample_weight=w, average=average)),
        "auc": (score, reference.roc_auc_score(y, score, sample_weight=w, multi_class="ovr")),
        "average_precision": (score, reference.average_precision_score(y, score, sample_weight=w)),
        "log_loss": (proba, reference.log_loss(y, proba, sample_weight=w)),
        "brier": (proba, np.average(squares, weights=w)),
    }


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_class_metrics_match_scikit_learn(n_classes, seed):
    random = np.random.default_rng(seed)
    y = np.arange(60) % n_classes
    votes = random.integers(1, 4, (60, n_classes)) if seed % 2 else random.random((60, n_classes))
    proba = votes / votes.sum(axis=1, keepdims=True)
    weights = random.random(60) if seed > 1 else None
    for name, (predictions, expected) in class_references(y, proba, weights).items():
        metric = METRICS[name]
        assert metric.value(metric.loss(y, predictions, weights)) == pytest.approx(expected), name


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("mse", reference.mean_squared_error),
        ("rmse", reference.root_mean_squared_error),
        ("mae", reference.mean_absolute_error),
        ("r2", reference.r2_score),
    ],
)
def test_number_metrics_match_scikit_learn(name, function):
    y, weights, *batch = np.random.default_rng(0).random((5, 30))
    values = [METRICS[name].value(x) for x in METRICS[name].losses(y, np.array(batch), weights)]
    assert values == pytest.approx([function(y, each, sample_weight=weights) for each in batch])


def test_worked_examples():
    y, guess = np.array([1.0, 2, 3]), np.array([1.0, 3, 5])
    assert METRICS["mse"].loss(y, guess) == pytest.approx(5 / 3)
    assert METRICS["mae"].loss(y, guess) == 1
    y = np.repeat([1, 0], [20, 180])
    labels = np.repeat([0, 1, 1, 0], [6, 14, 18, 162])
    assert METRICS["error"].loss(y, labels) == pytest.approx(0.12)
    assert METRICS["ber"].loss(y, labels) == pytest.approx(0.20)


def test_a_metric_for_the_other_task_is_refused():
    with pytest.raises(InputError, match="is for classification"):
        get_metric("auc", "regression")
