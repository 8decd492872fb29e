"""Underfitting or overfitting, in plain words, from losses that are already known."""

from dataclasses import dataclass
from math import isfinite
from typing import Literal

from fewest.core.errors import InputError
from fewest.metrics import METRICS

Fit = Literal["underfitting", "overfitting", "balanced"]
Help = Literal["yes", "no", "unclear"]

# Rules of thumb, each a share of the baseline's loss.
_WIDE_GAP = 0.1
_NOTICEABLE = 0.05
_WORTH_DOUBLING = 0.02

_ADVICE = {
    "overfitting": "Overfitting: the model does much better on the rows it was fitted to than on "
    "new ones. Try fewer columns, a stronger penalty or a simpler model.",
    "outdone": "Underfitting: a more flexible setting of this model does clearly better.",
    "underfitting": "Underfitting: the model errs almost as much on the rows it was fitted to as "
    "on new ones. Try a more flexible model or better columns; the rest may be noise.",
    "balanced": "Neither underfitting nor overfitting stands out.",
}
_MORE_ROWS = {
    "yes": "More rows would probably help.",
    "no": "More rows alone would help little.",
    "unclear": "Whether more rows would help is unclear.",
}


@dataclass(frozen=True)
class Verdict:
    """A reading of the losses by rules of thumb. It is advice, and not a statistical test."""

    fit: Fit
    more_rows_help: Help
    message: str

    def __str__(self) -> str:
        return self.message


def verdict(
    training: float,
    held_out: float,
    baseline: float,
    slope: float | None = None,
    *,
    slope_error: float = 0,
    more_flexible: float | None = None,
    floor: float = 0,
    metric: str | None = None,
) -> Verdict:
    """Read a model's losses. Nothing is fitted.

    Parameters
    ----------
    training, held_out, baseline : float
        Losses, where zero is perfect: give one minus an accuracy, AUC or R2. The baseline is the
        held-out loss of a model with no columns.
    slope, slope_error : float, optional
        The change in held-out loss for a doubling of the rows, which is negative where rows help,
        and its standard error. Without it, the gap between the two losses decides.
    more_flexible : float, optional
        The lowest held-out loss among more flexible settings of the model.
    floor : float, default=0
        The loss that noise alone causes, where that is known.
    metric : str, optional
        Name ``"rmse"`` to have it read as its square, so that it agrees with ``mse`` and ``r2``.

    Notes
    -----
    Losses are taken as shares of the baseline's, and the first rule that applies decides. The model
    underfits if a more flexible setting gains over 0.05 and over a fifth. It overfits if the
    held-out loss exceeds the training loss by over 0.1 and over a quarter of itself. It underfits
    if the training loss is over halfway from the noise to the baseline. More rows help if the last
    doubling gained over 0.02 and three standard errors, and do not if it clearly gained less;
    otherwise the distance between the two losses decides.

    Examples
    --------
    >>> found = verdict(training=0.01, held_out=0.22, baseline=0.5)
    >>> found.fit, found.more_rows_help
    ('overfitting', 'yes')
    """
    losses = [training, held_out, floor, held_out if more_flexible is None else more_flexible]
    for loss in (*losses, baseline):
        if not isfinite(loss) or loss < -1e-9:
            raise InputError(f"A loss is {loss!r}. Give finite losses of zero or more.")
    power = METRICS[metric].power if metric in METRICS else 1
    scale = (baseline or max(losses) or 1) ** power
    fitted, new, least, flexible = (float(loss**power / scale) for loss in losses)
    finding, learned_nothing = _finding(fitted, new, least, flexible), new > 1 - _NOTICEABLE
    if slope is None:
        rows = _help_from_gap(fitted, new, finding, learned_nothing)
    else:
        per_loss = power * held_out ** (power - 1) / scale
        rows = _help_from_curve(-slope * per_loss, slope_error * per_loss, new - fitted)
        if rows == "unclear":
            rows = _help_from_gap(fitted, new, finding, learned_nothing)
    warning = ["On new rows it does little or no better than no columns at all."] * learned_nothing
    fit: Fit = "underfitting" if finding == "outdone" else finding
    return Verdict(fit, rows, " ".join([_ADVICE[finding], *warning, _MORE_ROWS[rows]]))


def _finding(fitted: float, new: float, floor: float, flexible: float) -> Fit | Literal["outdone"]:
    if new - flexible > max(_NOTICEABLE, new / 5):
        return "outdone"
    if new - fitted > max(_WIDE_GAP, new / 4):
        return "overfitting"
    if fitted - floor > max(_NOTICEABLE, (1 - floor) / 2):
        return "underfitting"
    return "balanced"


def _help_from_gap(fitted: float, new: float, finding: str, learned_nothing: bool) -> Help:
    """With more rows the two losses meet in between, so the gap is the most there is to gain."""
    if new - fitted <= min(_NOTICEABLE, _WIDE_GAP * new):
        return "no"
    return "yes" if finding == "overfitting" and not learned_nothing else "unclear"


def _help_from_curve(gain: float, error: float, gap: float) -> Help:
    if gap < _WORTH_DOUBLING or gain + 2 * error < _WORTH_DOUBLING:
        return "no"
    return "yes" if gain > max(_WORTH_DOUBLING, 3 * error) else "unclear"
