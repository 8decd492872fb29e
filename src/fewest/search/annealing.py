"""Simulated annealing."""

from dataclasses import dataclass
from math import exp
from numbers import Real

import numpy as np
from numpy.random import Generator

from fewest.core.batches import Additions, Removals, outranks
from fewest.core.checks import check_count
from fewest.core.errors import InputError
from fewest.core.space import Space
from fewest.core.units import Subset
from fewest.search.chance import has_choice, random_subset, trim
from fewest.search.counting import smallest_size
from fewest.search.moves import Visit, addable, score
from fewest.search.strategy import Steps, Strategy

_ADD, _DROP = 0, 1
"""Two of the three kinds of move. The third is a swap."""
_WARM_UP_STEPS = 20
_LAST_TEMPERATURE = 1e-3
"""As a share of the first."""


@dataclass(frozen=True, kw_only=True)
class Annealing(Strategy):
    """Add, drop or swap a random column, and accept a worse subset less and less often.

    Parameters
    ----------
    steps : int, optional
        How many moves to try. By default 200 and 40 more for each column, up to 5,000.
    temperature : float, optional
        The first temperature, in units of the loss; it falls to a thousandth of that. By default
        it is the mean change of the loss over 20 random moves.

    Examples
    --------
    >>> from fewest.search import Annealing, Space
    >>> Annealing().n_evaluations(Space(n_units=20, max_size=20))
    1000
    """

    steps: int | None = None
    temperature: float | None = None

    def __post_init__(self) -> None:
        check_count("steps", self.steps, optional=True)
        first = self.temperature
        if first is not None and not (isinstance(first, Real) and 0 < first < np.inf):
            raise InputError(f"temperature is {first!r}. Use a number above zero.")

    def search(self, space: Space, seed: int) -> Steps[None]:
        if not has_choice(space):
            return
        random = np.random.default_rng(seed)
        point = best = yield from score(random_subset(space, random))
        first = self.temperature or (yield from _typical_change(space, point, random))
        for cooling in np.geomspace(1, _LAST_TEMPERATURE, self.n_evaluations(space)).tolist():
            rival = yield from _neighbour(space, point, random)
            if random.random() < acceptance(point.loss, rival.loss, first * cooling):
                point, best = rival, rival if outranks(rival, best) else best
        yield from trim(space, best.subset)

    def n_evaluations(self, space: Space) -> int:
        return self.steps or min(200 + 40 * (space.n_units - len(space.kept)), 5000)


def acceptance(loss: float, new_loss: float, temperature: float) -> float:
    """The chance of moving from ``loss`` to ``new_loss``.

    >>> round(acceptance(0.10, 0.12, temperature=0.01), 6)
    0.135335
    """
    if new_loss <= loss:
        return 1.0
    return exp((loss - new_loss) / temperature) if temperature > 0 else 0.0


def _typical_change(space: Space, point: Visit, random: Generator) -> Steps[float]:
    losses = [point.loss]
    for _ in range(_WARM_UP_STEPS):
        point = yield from _neighbour(space, point, random)
        losses.append(point.loss)
    changes = np.abs(np.diff([loss for loss in losses if loss < np.inf]))
    return float(changes.mean()) if changes.size else 0.0


def _neighbour(space: Space, point: Visit, random: Generator) -> Steps[Visit]:
    batch = _random_move(space, point.subset, random)
    if batch is None:
        return point
    losses = yield batch
    return Visit(batch.subset(0), float(losses[0]))


def _random_move(space: Space, subset: Subset, random: Generator) -> Additions | Removals | None:
    """Adding, dropping and swapping are equally likely, or a wide table would only ever add."""
    for kind in random.permutation(3):
        if kind == _ADD:
            base, joining = subset, addable(space, subset)
        elif len(subset) == len(space.kept):
            continue
        else:
            members = space.removable(subset)
            drop = Removals(subset, members[[random.integers(len(members))]])
            if kind == _DROP and len(subset) > smallest_size(space):
                return drop
            base = drop.subset(0)
            joining = addable(space, base)
            joining = joining[joining != drop.candidates[0]]
        if len(joining):
            return Additions(base, joining[[random.integers(len(joining))]])
    return None
