"""Fit once, apply the estimator's formula, and refit the rows that it cannot serve."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from fewest.core.arrays import Data, Estimator
from fewest.core.errors import InputError, Notice, listing
from fewest.engines.virtual.fit import Fit, LeftOut
from fewest.engines.virtual.methods import METHODS, ROW_WISE_STEPS, TARGET_BLIND_STEPS
from fewest.engines.virtual.result import VirtualLeaveOneOut
from fewest.engines.virtual.sample import FitRows


def virtual_leave_one_out(
    estimator: Estimator, X: Data, y: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> VirtualLeaveOneOut:
    """Predict each row as if it had been left out, from a single fit.

    The columns and settings are taken as fixed. The best figure over many subsets or settings is
    as optimistic as any other selection score.

    Parameters
    ----------
    estimator : estimator
        Exact for ``LinearRegression``, ``Ridge``, ``RidgeClassifier`` and ``KernelRidge``.
        Approximate for ``LogisticRegression``, ``SVC``, and ``MLPRegressor`` or ``MLPClassifier``
        with one hidden layer. Scalers and an imputer may precede it in a pipeline; they are fitted
        once, which makes the result approximate. The estimator itself is left unfitted.
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
    y : array of shape (n_rows,)
    sample_weight : array of shape (n_rows,), optional
        Weights for the fit and for the metrics.

    Returns
    -------
    VirtualLeaveOneOut
        With ``predictions``, ``value(metric)``, ``exact`` and ``method``.

    Notes
    -----
    The result also has ``held_out(form)``, for ``"value"``, ``"label"`` (codes into ``classes``),
    ``"score"`` or ``"proba"``; ``leverages``; their ``evenness``, which is 1 when all rows pull
    equally; ``generalized_cv``; ``notices``; and ``n_refitted``, the rows that the formula could
    not serve and that were left out for real.

    The work needs dense matrices of the rows by the columns, or by the rows for a kernel. The fit
    must have converged. ``Normalizer`` and ``PolynomialFeatures`` keep the result exact. Other
    steps are refused, since a selector or an encoder could pass on the held-out target.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> result = virtual_leave_one_out(Ridge(), [[0], [1], [2], [3], [4], [5]], [1, 3, 2, 5, 4, 7])
    >>> result.exact, round(result.value("mse"), 4)
    (True, 1.7355)
    """
    if obstacle := virtual_obstacle(estimator):
        raise InputError(f"{obstacle}. Use real cross-validation instead.")
    steps, model = _split(estimator)
    method, sample = METHODS[type(model)], FitRows.checked(steps, model, X, y, sample_weight)
    fit = sample.fit(model, sample.counted)
    outputs, leverages = _for_all_rows(method.held_out(fit), sample, fit)
    unserved = np.flatnonzero(np.isnan(outputs).any(axis=1))
    for row in unserved:
        others = np.setdiff1d(sample.counted, row)
        outputs[row] = sample.outputs(sample.fit(model, others), np.array([row]))
    caveats = tuple(_caveats(steps, fit.model))
    return VirtualLeaveOneOut(
        method=method.name,
        exact=method.exact and not caveats,
        outputs=outputs[:, 0] if outputs.shape[1] == 1 else outputs,
        target=sample.target,
        classes=sample.classes,
        weights=sample.weights,
        outputs_are_logits=method.gives_logits and sample.classes is not None,
        leverages=leverages,
        n_refitted=len(unserved),
        notices=caveats,
    )


def virtual_obstacle(estimator: Estimator) -> str | None:
    """Why ``estimator`` has no virtual leave-one-out, or None if it has."""
    steps, model = _split(estimator)
    refusal = f"{type(model).__name__} has no virtual leave-one-out"
    if type(model) not in METHODS:
        return f"{refusal}; only {', '.join(kind.__name__ for kind in METHODS)} do"
    for step in steps:
        if type(step) not in ROW_WISE_STEPS + TARGET_BLIND_STEPS:
            return f"{refusal} behind {type(step).__name__}, which would see the held-out row"
    reason = METHODS[type(model)].obstacle(model)
    return reason and f"{refusal} here: {reason}"


def _for_all_rows(held_out: LeftOut, sample: FitRows, fit: Fit) -> LeftOut:
    """Add the rows without weight, which the fit has not seen in the first place."""
    n_rows, counted = len(sample.target), sample.counted
    if len(counted) == n_rows:
        return held_out
    outputs = sample.outputs(fit, np.arange(n_rows))
    outputs[counted] = held_out.outputs
    if held_out.leverages is None:
        return LeftOut(outputs)
    leverages = np.zeros(n_rows)
    leverages[counted] = held_out.leverages
    return LeftOut(outputs, leverages)


def _split(estimator: Estimator) -> tuple[list[Estimator], Estimator]:
    if not isinstance(estimator, Pipeline):
        return [], estimator
    *steps, model = (step for _, step in estimator.steps)
    return [step for step in steps if step not in (None, "passthrough")], model


def _caveats(steps: list[Estimator], model: Estimator) -> Iterator[Notice]:
    fixed = [type(step).__name__ for step in steps if type(step) in TARGET_BLIND_STEPS]
    if getattr(model, "class_weight", None) == "balanced":
        fixed.append("class_weight")
    if fixed:
        yield Notice(
            "virtual-fixed-steps",
            f"{listing(fixed)} was learned once from all rows, so the result is approximate.",
        )
    if isinstance(model, LogisticRegression | SVC) and 0 <= model.max_iter <= np.max(model.n_iter_):
        yield Notice(
            "virtual-loose-minimum",
            f"The fit stopped after {model.max_iter} iterations, short of its minimum. "
            "Raise max_iter, or scale the columns.",
        )
    if hasattr(model, "hidden_layer_sizes") and model.solver != "lbfgs":
        yield Notice(
            "virtual-loose-minimum",
            f"The solver {model.solver!r} stops near a minimum, not at one. Use solver='lbfgs'.",
        )
