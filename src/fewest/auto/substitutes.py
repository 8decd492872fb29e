"""What each chosen column adds on the inner folds, and which other columns could take its place."""

from dataclasses import dataclass

import numpy as np

from fewest.auto.choice import Chooser
from fewest.auto.comparison import FIT_FAILURES, OutOfTimeError, Tuned
from fewest.auto.config import FEW
from fewest.auto.pool import UnitDesign
from fewest.auto.summary import column_names
from fewest.core.arrays import Floats, Ints, dense
from fewest.record.run import Substitute
from fewest.record.search import Contribution

INTERCHANGEABLE = 0.7
"""Columns that are correlated at least so much are one group when folds' choices are counted."""
_ROWS, _LEVELS, _MOST_IN_A_GROUP = 2000, 8, 500
_TRIED = 3
_SHARE_TO_RECOVER, _NEGLIGIBLE = 0.5, 0.01
"""A substitute gives back half of what the column adds, or costs under 1% of the loss."""
_CLEARLY_NEEDED = 4.0
"""Standard errors. The column was chosen on these rows, so the usual two would not do."""


@dataclass(frozen=True)
class Examination:
    contributions: tuple[Contribution, ...] = ()
    substitutes: tuple[Substitute, ...] = ()
    groups: tuple[tuple[Ints, Ints], ...] = ()
    """For a chosen unit: its columns, and those of the unchosen units that follow it closely."""
    needed: tuple[str, ...] = ()
    """The columns without which the model is clearly worse."""


def examine(chooser: Chooser, tuned: Tuned) -> Examination:
    """The chosen model is refitted in each inner fold, with the final columns but for one."""
    config, units = chooser.config, chooser.units(tuned)
    constraints, count = config.constraints, config.work.explained
    # In a long list, only the first columns can be missed by more than noise.
    explained = units[: count if len(units) <= FEW else count // 4].tolist()
    close = _close_units(chooser, units[: max(FEW, count)], units)
    groups = tuple((constraints.units[unit], config.columns(own[0])) for unit, own in close.items())
    try:
        swaps = _Swaps(chooser, tuned, units)
        without = {unit: swaps.swapping(unit, None) for unit in explained}
        substitutes = _substitutes(swaps, without, close)
    except (OutOfTimeError, *FIT_FAILURES):
        without, substitutes = {}, []
    contributions = tuple(
        Contribution(
            name := constraints.name(unit),
            column_names(constraints, np.array([unit])),
            chooser.score(tuned.outputs) + without[unit].change if without else None,
            tuple(own.substitute for own in substitutes if own.column == name),
        )
        for unit in explained
    )
    needed = [unit for unit, own in without.items() if own.rise > _CLEARLY_NEEDED * own.noise]
    names = column_names(constraints, np.array(needed, dtype=np.intp))
    return Examination(contributions, tuple(substitutes), groups, names)


@dataclass(frozen=True)
class _Swap:
    change: float
    """In the metric."""
    rise: float
    noise: float
    """In the surrogate loss, with its standard error."""


class _Swaps:
    def __init__(self, chooser: Chooser, tuned: Tuned, units: Ints) -> None:
        self.chooser, self.tuned, self.units = chooser, tuned, units
        self.surrogate = chooser.comparison.surrogate
        self._score, self._row_losses = self._judged(units)

    def swapping(self, unit: int, other: int | None) -> _Swap:
        units = (
            self.units[self.units != unit]
            if other is None
            else np.where(self.units == unit, other, self.units)
        )
        score, row_losses = self._judged(units)
        rises = (row_losses - self._row_losses)[None]
        noise = float(self.surrogate.means.standard_errors(rises)[0])
        return _Swap(score - self._score, float(self.surrogate.means.of(rises)[0]), noise)

    def _judged(self, units: Ints) -> tuple[float, Floats]:
        outputs = self.surrogate.constant_outputs
        if len(units):
            outputs = self.chooser.comparison.replayed(self.tuned, units)
        return self.chooser.score(outputs), self.surrogate.row_losses(outputs[None])[0]


def _substitutes(
    swaps: _Swaps, without: dict[int, _Swap], close: dict[int, tuple[Ints, Floats]]
) -> list[Substitute]:
    """Every column's closest neighbour is tried before any column's second."""
    config, found = swaps.chooser.config, []
    free = [unit for unit in without if unit not in config.constraints.space.kept]
    pairs = [(unit, at) for at in range(_TRIED) for unit in free if at < len(close[unit][0])]
    negligible = _NEGLIGIBLE * swaps.surrogate.loss_scale(swaps.tuned.loss)
    for unit, at in sorted(pairs[: config.work.explained], key=lambda pair: free.index(pair[0])):
        other, correlation = int(close[unit][0][at]), float(close[unit][1][at])
        swap = swaps.swapping(unit, other)
        if swap.rise <= max((1 - _SHARE_TO_RECOVER) * without[unit].rise, negligible):
            names = config.constraints.name(unit), config.constraints.name(other)
            found.append(Substitute(*names, correlation, swap.change))
    return found


def _close_units(chooser: Chooser, asked: Ints, chosen: Ints) -> dict[int, tuple[Ints, Floats]]:
    """For each unit, the unchosen ones that follow it closely, closest first, and how closely."""
    data, config = chooser.sample, chooser.config
    if data.n_rows > _ROWS:
        data = data.take(np.random.default_rng(0).permutation(data.n_rows)[:_ROWS])
    design = UnitDesign.of(data, config, "clipped")
    found: dict[int, tuple[Ints, Floats]] = {}
    X, pieces, means = design.X, design.pieces, design.X.mean(axis=0)
    spreads = np.sqrt(np.maximum((X * X).mean(axis=0) - means**2, 1e-24))
    is_single = pieces.widths == 1
    for unit in asked.tolist():
        own = (
            pieces[unit][:_LEVELS]
            if config.constraints.units[unit][0] in data.kinds
            else pieces[unit][: len(config.constraints.units[unit])]
        )
        covariances = (X.T @ (dense(X[:, own]) - means[own])).T / X.shape[0]
        signed = (covariances / np.outer(spreads[own], spreads))[:, pieces.members]
        # What stands in for a category must follow each of its common levels.
        closeness = np.maximum.reduceat(np.abs(signed), pieces.starts[:-1], axis=1).min(axis=0)
        closeness[chosen] = closeness[list(config.covariates)] = 0
        close = np.flatnonzero(closeness >= INTERCHANGEABLE)
        close = close[np.argsort(-closeness[close], kind="stable")][:_MOST_IN_A_GROUP]
        signs = np.where(
            is_single[close] & (len(own) == 1), np.sign(signed[0, pieces.starts[close]]), 1
        )
        found[unit] = close, signs * np.minimum(closeness[close], 1)
    return found
