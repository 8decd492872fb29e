"""Directions: the way in which a column's effect must run, and fits that obey them."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np
from scipy import optimize

from fewest.core.arrays import Floats, Ints


class Direction(IntEnum):
    """Up means that a larger value never lowers a model's output."""

    DOWN = -1
    FREE = 0
    UP = 1
    ONE_WAY = 2
    """Up or down, as the rows say. Only a binned design has this and the next."""
    UNORDERED = 3


def within_directions(
    objective: Callable[[Floats], tuple[float, Floats]], unconstrained: Floats, directions: Ints
) -> Floats:
    """The minimum of a convex loss among coefficients that have the signs of ``directions``.

    ``objective`` gives the loss and its gradient, and is least at ``unconstrained``.
    """
    if (unconstrained * directions >= 0).all():
        return unconstrained
    lowest, highest = np.where(directions > 0, 0, -np.inf), np.where(directions < 0, 0, np.inf)
    # The solver's steps and tolerances suit a problem of about unit size.
    length, size = np.abs(unconstrained).max(), abs(objective(0 * unconstrained)[0]) or 1.0

    def scaled(point: Floats) -> tuple[float, Floats]:
        loss, gradient = objective(point * length)
        return loss / size, gradient * (length / size)

    found = optimize.minimize(
        scaled,
        np.clip(unconstrained / length, lowest, highest),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(lowest, highest),
        options={"maxiter": 300, "ftol": 1e-11, "gtol": 1e-9},
    )
    return found.x * length
