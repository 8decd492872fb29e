"""A loss split into noise, bias and variance, from the predictions of many refits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fewest.core.arrays import Array, Floats, Ints
from fewest.core.errors import InputError, unknown
from fewest.core.rows import Rows

Loss = Literal["squared", "zero_one"]


@dataclass(frozen=True)
class Decomposition:
    """``loss = noise + bias + variance``, exactly.

    Attributes
    ----------
    bias : float
        The loss of the mean or majority prediction. Without the true function it includes noise.
    variance : float
        What the differences between refits add. Under 0-1 loss they help where the majority is
        wrong, so this is a net figure and may be negative.
    spread : float
        The loss of the refits against their own mean or majority: the variance without that credit.
    noise : float or None
        What the noise in the target adds, where the true function is known.
    """

    kind: Loss
    loss: float
    bias: float
    variance: float
    spread: float
    noise: float | None = None

    def terms(self) -> dict[str, float]:
        """The parts of the loss, by name."""
        if self.noise is None:
            return {"bias and noise": self.bias, "variance": self.variance}
        return {"noise": self.noise, "bias": self.bias, "variance": self.variance}

    def __str__(self) -> str:
        parts = " + ".join(f"{name} {value:.4g}" for name, value in self.terms().items())
        return f"{'Squared' if self.kind == 'squared' else '0-1'} loss {self.loss:.4g} = {parts}"


def decompose(
    predictions: ArrayLike,
    y: ArrayLike,
    *,
    loss: Loss = "squared",
    truth: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> Decomposition:
    """Split the mean loss of models that were fitted to different training sets.

    Parameters
    ----------
    predictions : array of shape (n_models, n_rows)
        Values or labels, for rows that no model was fitted to.
    y : array of shape (n_rows,)
    loss : {"squared", "zero_one"}, default="squared"
    truth : array of shape (n_rows,), optional
        The best possible prediction for each row. With it, noise is told from bias.
    sample_weight : array of shape (n_rows,), optional

    Examples
    --------
    >>> print(decompose([[1], [2], [3], [6]], [2]))
    Squared loss 4.5 = bias and noise 1 + variance 3.5
    """
    if loss not in ("squared", "zero_one"):
        raise unknown("loss", loss, ["squared", "zero_one"])
    predicted, target = np.asarray(predictions), np.asarray(y)
    best = target if truth is None else np.asarray(truth)
    if (
        predicted.ndim != 2
        or not predicted.size
        or not predicted.shape[1:] == target.shape == best.shape
    ):
        raise InputError(
            f"The predictions have shape {predicted.shape}, y {target.shape} and the truth "
            f"{best.shape}. Give a row of predictions for each model, and a column for each target."
        )
    table = _as_numbers(np.vstack([predicted, target, best]), loss)
    weights = Rows.checked(len(target), weights=sample_weight).weights
    terms = row_terms(table[:-2], table[-2], table[-1], loss)
    return average_terms([terms], weights, loss, has_truth=truth is not None)


def row_terms(predictions: Array, target: Array, best: Array, loss: Loss) -> Floats:
    """For each row: the loss, the loss against ``best``, the bias and the spread."""
    if loss == "squared":
        distance, centre = lambda a, b: np.square(a - b), predictions.mean(axis=0)
    else:
        distance, centre = np.not_equal, _majority(predictions)
    return np.array(
        [
            distance(predictions, target).mean(axis=0),
            distance(predictions, best).mean(axis=0),
            distance(centre, best),
            distance(predictions, centre).mean(axis=0),
        ]
    )


def average_terms(
    terms: Sequence[Floats], weights: Floats | None, kind: Loss, *, has_truth: bool
) -> Decomposition:
    loss, noiseless, bias, spread = np.average(np.hstack(terms), axis=1, weights=weights).tolist()
    variance = spread if kind == "squared" else noiseless - bias
    return Decomposition(
        kind, loss, bias, variance, spread, loss - noiseless if has_truth else None
    )


def _majority(codes: Ints) -> Ints:
    return np.argmax([(codes == code).sum(axis=0) for code in range(codes.max() + 1)], axis=0)


def _as_numbers(table: Array, loss: Loss) -> Array:
    if loss == "zero_one":
        return np.unique(table, return_inverse=True)[1].reshape(table.shape)
    if table.dtype.kind not in "biuf" or not np.isfinite(table).all():
        raise InputError("Squared loss needs finite numbers. For labels, use loss='zero_one'.")
    return table.astype(np.float64)
