"""One outer fold: fit a fresh copy of the procedure, and keep what it says of unseen rows."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn import config_context
from sklearn.base import clone

from fewest.assessment.inspection import selected_columns, selection_score
from fewest.assessment.passing import Passing
from fewest.core.arrays import Array, Data, Estimator, Floats, Ints, take_rows
from fewest.core.errors import InputError, Notice
from fewest.core.folds import Split
from fewest.core.metrics import Metric
from fewest.core.rows import Rows
from fewest.core.targets import by_class, has_class_margins, label_codes


@dataclass(frozen=True)
class FoldResult:
    """What one fit said of its held-out rows, in their order, and what it had chosen."""

    predictions: Array
    """In the form that the metric needs."""
    labels: Array | None = None
    """Class codes."""
    probabilities: Array | None = None
    """One column for each class, where the estimator gives them."""
    scores: Array | None = None
    """What ranks the rows: one number for two classes, and otherwise one for each class."""
    selected: tuple[int, ...] | None = None
    selection_score: float | None = None
    notices: tuple[Notice, ...] = ()


def judge_fold(
    estimator: Estimator,
    X: Data,
    target: Array,
    classes: Array | None,
    rows: Rows,
    split: Split,
    metric: Metric,
    *,
    validate_once: bool = False,
) -> FoldResult:
    """Fit a clone on the training rows of ``split``, and predict its test rows."""
    train, test = split
    fitted, notices = fit_clone(estimator, X, target, classes, rows, train, validate_once)
    return replace(
        predict_rows(fitted, take_rows(X, test), classes, metric),
        selected=selected_columns(fitted, X.shape[1]) if len(X.shape) == 2 else None,
        selection_score=selection_score(fitted),
        notices=notices + getattr(fitted, "passing_notices_", ()),
    )


def fit_clone(
    estimator: Estimator,
    X: Data,
    target: Array,
    classes: Array | None,
    rows: Rows,
    train: Ints,
    validate_once: bool = False,
) -> tuple[Estimator, tuple[Notice, ...]]:
    """A fitted clone, and notices of any part that groups, time or weights could not reach."""
    if rows.time is not None:
        train = train[np.argsort(rows.time[train], kind="stable")]
    known, part = target[train], rows.take(train)
    if classes is not None and np.ptp(known) == 0:
        raise InputError(
            f"The training rows of a split hold only the class {str(classes[known[0]])!r}. "
            "Give earlier rows, or more groups, of the other classes."
        )
    if part.groups is None and len(np.unique(train)) < len(train):
        # Copies of a row in a bootstrap resample must not meet across an inner split.
        part = replace(part, groups=train)
    model = clone(estimator)
    passing = Passing(known, None if classes is None else known, part, validate_once)
    arguments = passing.prepare(model)
    with config_context(**({"enable_metadata_routing": False} if arguments else {})):
        model.fit(take_rows(X, train), known if classes is None else classes[known], **arguments)
    return model, passing.notices


def predict_rows(fitted: Estimator, X: Data, classes: Array | None, metric: Metric) -> FoldResult:
    """Predictions in terms of all ``classes``, even those that the estimator never met."""
    predicted = np.asarray(fitted.predict(X)).reshape(-1)
    if classes is None:
        return FoldResult(predicted.astype(np.float64))
    labels, probabilities, scores = label_codes(predicted, classes), None, None
    if hasattr(fitted, "predict_proba"):
        scores = probabilities = by_class(fitted, np.asarray(fitted.predict_proba(X)), classes, 0.0)
    # Probabilities saturate and then tie; for several classes, only they compare across rows.
    if (scores is None or len(classes) == 2) and has_class_margins(fitted, len(classes)):
        scores = _margins(fitted, X, classes, otherwise=scores)
    if scores is not None and len(classes) == 2:
        scores = scores[:, 1].copy()
    needed = {"label": labels, "proba": probabilities, "score": scores}[metric.needs]
    if needed is None:
        raise InputError(
            f"The metric {metric.name!r} needs predict_proba, which "
            f"{type(fitted).__name__} lacks. Use the metric 'ber', or another estimator."
        )
    return FoldResult(needed, labels, probabilities, scores)


def _margins(fitted: Estimator, X: Data, classes: Array, otherwise: Floats | None) -> Floats | None:
    """A margin for each class, if that is what the estimator gives. An unseen class comes last."""
    margins = np.asarray(fitted.decision_function(X), dtype=np.float64)
    if margins.ndim == 1:
        margins = np.column_stack([-margins, margins])
    if margins.shape[1] != len(fitted.classes_):
        return otherwise
    return by_class(fitted, margins, classes, margins.min() - 1)
