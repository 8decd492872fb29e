"""The built-in metrics, one entry each. Nothing else tests a metric by name."""

from dataclasses import replace

from fewest.core.errors import InputError, unknown
from fewest.metrics import influence, losses
from fewest.metrics.counts import POISSON_DEVIANCE
from fewest.metrics.metric import Metric, Task
from fewest.metrics.survival import AT_HORIZON, C_INDEX

_BER = Metric(
    "ber",
    "balanced error",
    "label",
    losses.balanced_error,
    meaning="The share of rows put in the wrong class, with every class counting equally.",
    unit="percent",
    is_balanced=True,
    interval="per_class",
    influence=influence.of_balanced_error,
)
_ERROR = Metric.mean_of(
    "error",
    "error rate",
    "label",
    losses.mistakes,
    meaning="The share of rows put in the wrong class.",
    unit="percent",
    interval="binomial",
)
_FOR_CLASSES = (
    _BER,
    _ERROR,
    replace(
        _ERROR,
        name="accuracy",
        title="accuracy",
        gain=True,
        meaning="The share of rows put in the right class.",
    ),
    replace(
        _BER,
        name="balanced_accuracy",
        title="balanced accuracy",
        gain=True,
        meaning="The share of rows put in the right class, each class counting equally.",
    ),
    Metric(
        "auc",
        "AUC",
        "score",
        losses.OneAgainstRest(losses.binary_auc),
        gain=True,
        meaning="The chance that a member of a class is ranked above a row that is not one.",
        interval="pairs",
        influence=influence.of_auc,
    ),
    Metric(
        "average_precision",
        "average precision",
        "score",
        losses.OneAgainstRest(losses.binary_precision),
        gain=True,
        meaning="How many of the rows ranked highest for a class belong to it.",
        interval="rate",
        influence=influence.of_average_precision,
    ),
    Metric(
        "f1",
        "F1",
        "label",
        losses.f1_loss,
        gain=True,
        meaning="A balance of finding a class's rows and raising no false alarms; 1 is perfect.",
        best_constant=losses.all_positive,
        threshold=losses.f1_thresholds,
        interval="f1",
        influence=influence.of_f1,
    ),
    Metric.mean_of(
        "log_loss",
        "log loss",
        "proba",
        losses.surprises,
        meaning="How surprising the true classes are under the predicted probabilities.",
        surrogate="log_loss",
        cost_of_mistake=1.5,
        sturdier="use the metric 'brier'",
    ),
    Metric.mean_of(
        "brier",
        "Brier score",
        "proba",
        losses.brier_scores,
        meaning="The mean squared error of the predicted probabilities.",
        ceiling=1.0,
        cost_of_mistake=0.5,
    ),
)
_FOR_NUMBERS = (
    Metric(
        "rmse",
        "root mean squared error",
        "value",
        losses.root_mean_square,
        meaning="The typical size of an error, in the target's units; large ones count most.",
        unit="target",
        surrogate="mse",
        power=2,
        influence=influence.of_root_mean_square,
    ),
    Metric.mean_of(
        "mse",
        "mean squared error",
        "value",
        losses.squared_errors,
        meaning="The mean of the squared errors, in the target's units squared.",
        unit="target",
        surrogate="mse",
        sturdier="use the metric 'mae'",
    ),
    Metric.mean_of(
        "mae",
        "mean absolute error",
        "value",
        losses.absolute_errors,
        meaning="The mean size of an error, in the target's units.",
        unit="target",
        surrogate="mae",
        best_constant=losses.median,
        sturdier="predict the logarithm of the target",
    ),
    Metric(
        "r2",
        "R2",
        "value",
        losses.unexplained,
        gain=True,
        meaning="The share of the target's variance that is explained; 1 is perfect.",
        surrogate="mse",
        is_relative=True,
        influence=influence.of_unexplained,
    ),
)
METRICS = {
    metric.name: metric
    for metric in (*_FOR_CLASSES, *_FOR_NUMBERS, C_INDEX, *AT_HORIZON, POISSON_DEVIANCE)
}

_SCIKIT_LEARN_NAMES = {
    "roc_auc": "auc",
    "roc_auc_ovr": "auc",
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_squared_error": "mse",
    "neg_mean_absolute_error": "mae",
}
_DEFAULTS: dict[Task, str] = {
    "classification": "ber",
    "regression": "rmse",
    "survival": "c_index",
    "counts": "poisson_deviance",
}
_COUNTERPARTS = {("survival", "auc"): "horizon_auc", ("survival", "brier"): "horizon_brier"}


def find_metric(name: str) -> Metric | None:
    """The built-in metric with this name, ours or scikit-learn's."""
    return METRICS.get(_SCIKIT_LEARN_NAMES.get(name, name))


def implied_task(metric: object) -> Task | None:
    """Counts look like any numbers, so their metric is taken to name the task."""
    return "counts" if isinstance(metric, str) and metric.lower() == POISSON_DEVIANCE.name else None


def get_metric(name: str | None, task: Task) -> Metric:
    """The named metric, checked against the task, or else the task's default."""
    suitable = [metric.name for metric in METRICS.values() if metric.task == task]
    metric = find_metric(_DEFAULTS[task] if name is None else str(name).lower())
    if metric is None:
        raise unknown("metric", name, suitable)
    metric = METRICS.get(_COUNTERPARTS.get((task, metric.name), ""), metric)
    if metric.task != task:
        raise InputError(
            f"The metric {name!r} is for {metric.task}, but this is {task}. "
            f"Choose from {', '.join(suitable)}, or set the task."
        )
    return metric
