"""Forward selection around a scorecard, by the evidence that each column would add."""

from collections.abc import Sequence

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.units import Units
from fewest.models.card_effects import Additive, least_with_signs
from fewest.models.monotone import Direction

_PENALTY = 1.0
_BY_TREND, _BY_BINS = 16, 8
"""At each step, how many units each rough test puts forward for the exact one."""


def forward_path(additive: Additive, pieces: Units, kept: Sequence[int], most: int) -> Ints:
    path, left = list(kept), np.ones(len(pieces), dtype=bool)
    outputs = additive.start
    varies = np.count_nonzero(additive.rows, axis=1) > 1
    left &= np.logical_or.reduceat(varies[pieces.members], pieces.starts[:-1])
    left[path] = False
    while len(path) < most and left.any():
        parts: Floats = np.empty((0, len(outputs)))
        if (columns := pieces.columns(path)).size:
            effects, outputs = additive.fit(columns, _PENALTY, outputs)
            parts = additive.parts(columns, effects)
        stats = additive.derivatives(outputs)
        units = _promising(additive, stats, pieces, np.flatnonzero(left))
        evidence = np.zeros(len(additive.bins))
        evidence[pieces.columns(units)] = _evidence(additive, stats, parts, pieces.columns(units))
        path.append(max(units.tolist(), key=lambda unit: _of_unit(evidence[pieces[unit]])))
        left[path[-1]] = False
    return np.array(path, dtype=np.intp)


def _of_unit(evidence: Floats) -> float:
    """A bundle is worth what its useful columns add, and is no worse than its best."""
    return float(evidence[evidence > 0].sum() or evidence.max())


def _promising(additive: Additive, stats: Floats, pieces: Units, units: Ints) -> Ints:
    """The units along whose bins the residuals rise as they may, or differ most."""
    from fewest.models.card_kernels import bin_sums

    if len(units) <= _BY_TREND + _BY_BINS:
        return units
    pulls, curvatures = bin_sums(additive.bins, stats, additive.rows.shape[1]).transpose(2, 0, 1)
    prior, directions = 4 * additive.stiffness, additive.directions
    scores = additive.centred_scores(curvatures[:, 1:])
    trends = np.vecdot(scores, pulls[:, 1:])
    trends /= np.sqrt(np.vecdot(scores**2, curvatures[:, 1:]) + prior)
    trends = np.where(
        additive.is_open | (directions == Direction.FREE), np.abs(trends), trends * directions
    )
    trends[directions == Direction.UNORDERED] = -np.inf
    spreads = pulls**2 / (curvatures + prior) / additive.dispersion(stats)
    spreads -= np.log1p(curvatures / prior)
    best = []
    for test, count in ((trends, _BY_TREND), (spreads.sum(axis=1), _BY_BINS)):
        by_unit = np.maximum.reduceat(test[pieces.members], pieces.starts[:-1])[units]
        best.append(units[np.argsort(-by_unit, kind="stable")[:count]])
    return np.union1d(*best)


def _evidence(additive: Additive, stats: Floats, parts: Floats, columns: Ints) -> Floats:
    """Twice the log Bayes factor of adding each column, if the ``parts`` may only be rescaled.

    It charges for freedom, so a category of fifty levels does not win by having them.
    """
    from fewest.models.card_kernels import bin_sums

    (pulls, curvatures), dispersion = stats.T, additive.dispersion(stats)
    parts = parts - (parts @ curvatures / curvatures.sum())[:, None]
    known = np.vstack([np.ones(len(pulls)), parts / np.sqrt(dispersion)])
    weighted = known * curvatures
    inverse = np.linalg.inv(weighted @ known.T + 1e-6 * np.eye(len(known)))
    shift = inverse @ (known @ pulls)
    channels = np.ascontiguousarray(np.column_stack([pulls, weighted.T]))
    sums = bin_sums(additive.bins[columns], channels, additive.rows.shape[1])

    def of(column: int, own: Floats, direction: int) -> float:
        term = additive.term(column, direction)
        basis, precision = term.basis, term.precision * (_PENALTY * additive.stiffness)
        shared = basis.T @ own[:, 1:]
        hessian = (basis.T * own[:, 1]) @ basis - shared @ inverse @ shared.T + precision
        pull = own[:, 0] @ basis - shared @ shift
        gain = pull @ least_with_signs(hessian, pull, np.arange(len(pull)) < term.n_rising)
        freedom = np.linalg.slogdet(hessian)[1] - np.linalg.slogdet(precision)[1]
        return float(gain / dispersion - freedom) if gain > 0 else -np.inf

    found = np.empty(len(columns))
    for at, column in enumerate(columns.tolist()):
        own, direction = sums[at, : additive.widths[column]], int(additive.directions[column])
        found[at] = of(column, own, direction)
        if additive.is_open[column] and found[at] < 0:
            found[at] = max(found[at], of(column, own, -direction) - additive.price_of_turning)
    return found
