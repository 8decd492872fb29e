"""Approximate leave-one-out for smooth losses: one Newton step away from each row."""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.special import expit, softmax

from fewest.core.arrays import Estimator, Floats, dense
from fewest.core.errors import InputError
from fewest.engines.logistic_penalty import intercept_share, penalty_strength
from fewest.engines.virtual.fit import SMALLEST_SLACK, Fit, LeftOut, narrow

_MOST_CELLS = 2**27

_ACTIVATIONS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    # Each function, and its slope in terms of its own output.
    "identity": (lambda inputs: inputs, np.ones_like),
    "logistic": (expit, lambda outputs: outputs * (1 - outputs)),
    "tanh": (np.tanh, lambda outputs: 1 - outputs**2),
    "relu": (lambda inputs: np.maximum(inputs, 0), np.sign),
}


def logistic_held_out(fit: Fit) -> LeftOut:
    model = fit.model
    logits = model.decision_function(fit.X).reshape(len(fit.target), -1)
    n_rows, n_outputs = logits.shape
    _check_size(n_rows * n_outputs, n_outputs * min(fit.X.shape))
    design = narrow(fit.X)
    strength = penalty_strength(model)
    penalties = np.full(design.shape[1], strength)
    if model.fit_intercept:
        design = np.column_stack([design, np.ones(n_rows)])
        penalties = np.append(penalties, strength * intercept_share(model))
    jacobian = _for_each_output(design, n_outputs)
    return _step_away(fit, logits, jacobian, np.tile(penalties, n_outputs))


def network_held_out(fit: Fit) -> LeftOut:
    """Treat a network as linear in its weights near the minimum that it found."""
    model = fit.model
    if model.n_iter_ >= model.max_iter:
        raise InputError(
            f"The network did not converge in {model.max_iter} iterations, so leaving a row out "
            "cannot be imitated. Raise max_iter or alpha, and scale the columns."
        )
    outputs, jacobian, is_decayed = _linearised(model, fit)
    if model.alpha == 0 and fit.classes is None and not _has_full_rank(jacobian[:, 0]):
        raise InputError(
            "The rows do not determine all of the network's weights. "
            "Set alpha above zero, or use fewer hidden units."
        )
    return _step_away(fit, outputs, jacobian, is_decayed * _decay(model, len(outputs)))


def _linearised(model: Estimator, fit: Fit) -> tuple[Floats, Floats, Floats]:
    """The raw outputs, their slopes in every weight, and which of the weights decay."""
    (first, second), (first_bias, second_bias) = model.coefs_, model.intercepts_
    n_rows, (n_hidden, n_outputs) = len(fit.target), second.shape
    _check_size(n_rows * n_outputs, first.size + second.size)
    activate, slope = _ACTIVATIONS[model.activation]
    hidden, ones = activate(fit.X @ first + first_bias), np.ones(n_rows)
    inner = np.einsum(
        "ni,nh,hk->nkih", np.column_stack([dense(fit.X), ones]), slope(hidden), second
    )
    outer = _for_each_output(np.column_stack([hidden, ones]), n_outputs)
    jacobian = np.concatenate([inner.reshape(n_rows, n_outputs, -1), outer], axis=2)
    is_decayed = np.concatenate(
        [np.ones(first.size), np.zeros(n_hidden), np.tile([1] * n_hidden + [0], n_outputs)]
    )
    return hidden @ second + second_bias, jacobian, is_decayed


def _decay(model: Estimator, n_rows: int) -> float:
    """The penalty beside the summed loss. Stochastic solvers apply alpha once in every batch."""
    if model.solver == "lbfgs":
        return model.alpha
    batch = 200 if model.batch_size == "auto" else model.batch_size
    return model.alpha * np.ceil(n_rows / batch)


def _step_away(fit: Fit, outputs: Floats, jacobian: Floats, penalties: Floats) -> LeftOut:
    """Outputs ``(rows, outputs)`` after the Newton step that takes each row out of the loss.

    With a row's slopes ``J`` and the Hessian ``H``, its ``reach`` is ``J inv(H) J'``. Woodbury's
    identity then gives the step as ``reach inv(1 - curvature reach) gradient``.
    """
    gradients, curvatures = _loss_derivatives(fit, outputs)
    flat = jacobian.reshape(-1, len(penalties))
    hessian = flat.T @ (curvatures @ jacobian).reshape(flat.shape) + np.diag(penalties)
    reach = (flat @ _pseudo_inverse(hessian)).reshape(jacobian.shape) @ jacobian.swapaxes(1, 2)
    pull = curvatures @ reach
    identity = np.eye(outputs.shape[1])
    is_stable = np.linalg.det(identity - pull) > SMALLEST_SLACK
    slack = np.where(is_stable[:, None, None], identity - pull, identity)
    steps = (reach @ np.linalg.solve(slack, gradients[:, :, None]))[:, :, 0]
    leverages = np.trace(pull, axis1=1, axis2=2).clip(0)
    return LeftOut(np.where(is_stable[:, None], outputs + steps, np.nan), leverages)


def _loss_derivatives(fit: Fit, outputs: Floats) -> tuple[Floats, Floats]:
    """First and second derivatives of each row's weighted loss in its outputs."""
    if fit.classes is None:
        means, curvatures = outputs, np.ones((len(outputs), 1, 1))
    else:
        means = expit(outputs) if outputs.shape[1] == 1 else softmax(outputs, axis=1)
        curvatures = means[:, :, None] * (np.eye(outputs.shape[1]) - means[:, None, :])
    weights = fit.weights[:, None]
    return weights * (means - fit.indicators), weights[:, :, None] * curvatures


def _for_each_output(design: Floats, n_outputs: int) -> Floats:
    """The slopes of outputs that each have their own coefficients on ``design``."""
    blocks = np.einsum("kl,nc->nklc", np.eye(n_outputs), design)
    return blocks.reshape(len(design), n_outputs, -1)


def _pseudo_inverse(hessian: Floats) -> Floats:
    """Scaled to a unit diagonal first, so that a column's units do not decide the rank."""
    roots = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1))
    scales = np.outer(roots, roots)
    values, vectors = linalg.eigh(hessian / scales)
    kept = values > 1e-12 * values[-1]
    return vectors[:, kept] / values[kept] @ vectors[:, kept].T / scales


def _has_full_rank(slopes: Floats) -> bool:
    lengths = np.linalg.norm(slopes, axis=0)
    return bool(lengths.all() and np.linalg.matrix_rank(slopes / lengths, 1e-6) == len(lengths))


def _check_size(n_outputs: int, n_weights: int) -> None:
    if max(n_outputs, n_weights) * n_weights > _MOST_CELLS:
        raise InputError(
            f"Virtual leave-one-out of {n_weights:,} weights on these rows needs several "
            "gigabytes. Use fewer columns, or K-fold cross-validation."
        )
