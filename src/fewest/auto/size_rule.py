"""Which size to deliver. The rule only reads a stored curve, and fits nothing."""

from dataclasses import dataclass

import numpy as np

from fewest.auto.config import FEW
from fewest.auto.surrogate import RowMeans
from fewest.core.arrays import Floats, Ints

_EVIDENCE, _LEVEL = 2.5, 0.03
"""For any column to be chosen, some size must beat the base by so many paired standard errors, or
the global test must pass at this level."""
_EVIDENCE_WITHOUT_A_TEST = 2.0
_STEADY = 2.0
"""Standard errors by which long lists must beat the short ones."""
_HINT = 0.5
"""Standard errors that settle a choice where a wrong one costs little."""
_GAIN_PER_TOLERANCE, _MOST_GAIN = 4, 0.5
"""At a tolerance of 5%, a short list keeps 80% of the gain, and a long one cuts the loss by 20%."""
_SHARE_HELD_OUT = 0.2
"""Of the smoothed curve. The rest is the path's own criterion, which no random split moves."""
_CRITERION_PRECISION = 1e-3
_CLEAR_RISE, _EASY = 3.0, 0.3
"""The criterion goes on falling as idle columns are added. So where the held-out loss rises by so
many standard errors after its lowest point, the curve ends there. One is enough where only this
share of the loss is left, since the criterion's luck is then large beside it."""


@dataclass(frozen=True)
class SizeCurve:
    """The inner folds' results by size. The first is the base: the kept units alone, or none."""

    sizes: Ints
    row_losses: Floats
    """``(sizes, held-out rows)``, in the surrogate loss."""
    means: RowMeans
    criterion: Floats | None = None
    """The loss by which the path on all rows was sought, for the sizes up to `FEW` free units."""
    floor: float = 0.0
    """A loss that is as good as zero, so that a perfect fit takes no idle columns."""
    power: int = 1
    """The surrogate loss is this power of the metric: 2 for a root mean squared error."""
    is_gain_the_measure: bool = False
    """Whether the tolerance is a share of what the columns gain, and not of the loss."""
    has_few_rows: bool = False
    """A long list must then gain twice as much, or other rows would often choose otherwise."""
    p_value: float | None = 1.0
    """Of the global test, which is only run where the curve leaves a doubt."""

    @property
    def losses(self) -> Floats:
        return self.means.of(self.row_losses)

    def lead(self, better: Ints, worse: Ints) -> tuple[float, float]:
        """By how much some points beat others on average, and the standard error of that."""
        gains = (self.row_losses[worse].mean(axis=0) - self.row_losses[better].mean(axis=0))[None]
        return float(self.means.of(gains)[0]), float(self.means.standard_errors(gains)[0])

    def shows_a_gain(self, standard_errors: float = _EVIDENCE) -> bool:
        gain, noise = self.lead(np.array([self.losses.argmin()]), np.array([0]))
        return gain > max(standard_errors * noise, 1e-9 * self.floor)

    def smoothed(self, count: int) -> Floats:
        """The first losses, blended with the criterion once that is stretched to the same gain."""
        losses = self.losses[:count]
        if self.criterion is None or len(self.criterion) < count:
            return losses
        criterion = self.criterion[:count]
        left = (criterion - criterion.min()) / max(criterion[0] - criterion.min(), 1e-300)
        stretched = losses.min() + np.clip(left - _CRITERION_PRECISION, 0, 1) * (
            losses[0] - losses.min()
        )
        return _SHARE_HELD_OUT * losses + (1 - _SHARE_HELD_OUT) * stretched


@dataclass(frozen=True)
class SizeChoice:
    size: int
    reason: str
    """One sentence."""


def choose_size(curve: SizeCurve, rule: str, tolerance: float, most: float = np.inf) -> SizeChoice:
    """``rule`` is "best", "capped" or "auto", which alone heeds ``most``, the largest size."""
    sizes, losses = curve.sizes, curve.losses
    needed = (
        _EVIDENCE_WITHOUT_A_TEST if curve.p_value is None else _EVIDENCE * (curve.p_value > _LEVEL)
    )
    if rule == "best":  # Whoever asks for that would rather have a doubtful column than none.
        needed = 0 if sizes[0] else min(needed, _HINT)
    if not curve.shows_a_gain(needed):
        base = "the required columns alone" if sizes[0] else "a guess without columns"
        return SizeChoice(int(sizes[0]), f"No list of columns was measurably better than {base}.")
    if rule == "best":
        return SizeChoice(
            int(sizes[losses.argmin()]), "The size is the one with the lowest loss in the search."
        )
    allowed = max(int(np.count_nonzero(sizes <= most)) if rule == "auto" else len(sizes), 2)
    n_short = min(max(int(np.count_nonzero(sizes <= sizes[0] + FEW)), 2), allowed)
    share, within = (1 + tolerance) ** curve.power - 1, f"within {100 * tolerance:.3g}% of the best"
    large, end = min(_GAIN_PER_TOLERANCE * tolerance, _MOST_GAIN), _before_a_rise(curve, n_short)
    first, lost = _shortest(curve, end, share, large, tolerance), large
    if curve.is_gain_the_measure:
        longer = _shortest(curve, end, share, tolerance, tolerance)
        gain, noise = curve.lead(np.array([longer]), np.array([first]))
        if gain > _HINT * noise:  # An idle column's luck alone can be that share of the gain.
            first, lost = longer, tolerance
    short = np.arange(first, end)
    if n_short < allowed:
        long = n_short + np.argsort(losses[n_short:allowed])[:2]
        gain, noise = curve.lead(long, short)
        steady = _STEADY * noise * curve.means.table_share**0.5 * (rule == "auto")
        cut = min(large * (1 + curve.has_few_rows), _MOST_GAIN)
        if gain > max(cut * (losses[short].mean() + curve.floor), steady):
            even = _evened(curve, slice(n_short, allowed))
            at = n_short + _first_within(even, share * (even.min() + curve.floor))
            reason = (
                f"Long lists did clearly better, and this is the shortest whose loss is {within}."
            )
            return SizeChoice(int(sizes[at]), reason)
    among = f" of up to {sizes[n_short - 1]}" if n_short < len(sizes) else ""
    return SizeChoice(
        int(sizes[short[0]]),
        f"These are the fewest columns whose loss is {within} list{among}, "
        f"and that keep {100 * (1 - lost):.3g}% of its gain.",
    )


def _shortest(curve: SizeCurve, end: int, share: float, lost: float, tolerance: float) -> int:
    """The first point within ``share`` of the best loss that gives up only ``lost`` of the gain."""
    losses = curve.losses
    slack = min(share * losses[:end].min(), lost * (losses[0] - losses.min()))
    return 1 + _first_within(curve.smoothed(end)[1:], slack + tolerance * curve.floor)


def _evened(curve: SizeCurve, part: slice) -> Floats:
    """Each loss, moved towards its neighbours' as far as its noise allows."""
    losses, reach = curve.losses[part], _HINT * curve.means.standard_errors(curve.row_losses[part])
    means = np.convolve(np.pad(losses, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    return np.clip(means, losses - reach, losses + reach)


def _before_a_rise(curve: SizeCurve, end: int) -> int:
    lowest = 1 + int(curve.losses[1:end].argmin())
    if lowest == end - 1:
        return end
    rise, noise = curve.lead(np.array([lowest]), np.arange(lowest + 1, end))
    is_easy = curve.losses[lowest] < _EASY * curve.losses[0]
    return lowest + 1 if rise > (1 if is_easy else _CLEAR_RISE) * noise else end


def leanest(sizes: Ints, losses: Floats, standard_error: float) -> SizeChoice:
    """The rule "lean", on the metric's own losses and the standard error of the lowest."""
    size = int(sizes[_first_within(losses, standard_error)])
    return SizeChoice(
        size, "These are the fewest columns within one standard error of the best score."
    )


def _first_within(losses: Floats, slack: float) -> int:
    return int(np.argmax(losses <= losses.min() + slack))
