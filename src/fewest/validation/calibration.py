"""The calibration slope and intercept: the truth, regressed on the predictions."""

import numpy as np
from scipy import special

from fewest.core.arrays import Floats
from fewest.stats.estimate import Estimate
from fewest.validation.tested import CONFIDENCE, Tested

SLOPE, INTERCEPT = "calibration_slope", "calibration_intercept"
_MOST_STEPS = 60


def calibration_line(tested: Tested) -> dict[str, Estimate]:
    """Ideally a slope of 1 and an intercept of 0. For two classes, both are on the log odds.

    The intercept is fitted with the slope held at 1, so it is above 0 where predictions are too
    low. A figure that the rows cannot settle, as where they are split perfectly, is left out.
    """
    if tested.target.n_classes == 2:
        said = special.logit(np.clip(tested.forms["proba"][:, 1], 1e-12, 1 - 1e-12))
    else:
        said = tested.forms["value"]
    ones = np.ones((len(said), 1))
    found = {INTERCEPT: _last_coefficient(tested, ones, said, INTERCEPT)}
    if np.ptp(said) > 1e-9 * np.abs(said).max():
        terms = np.column_stack([ones, said - said.mean()])
        found = {SLOPE: _last_coefficient(tested, terms, np.zeros(len(said)), SLOPE)} | found
    return {name: each for name, each in found.items() if each}


def _last_coefficient(tested: Tested, terms: Floats, offset: Floats, name: str) -> Estimate | None:
    """Newton's method on the target's own likelihood, with a sandwich interval."""
    target, design = tested.target, tested.design(tested.everything)
    if len(terms) <= terms.shape[1]:
        return None
    sizes = np.sqrt(np.square(terms).mean(axis=0))
    terms, solution = terms / sizes, np.zeros(terms.shape[1])
    for _ in range(_MOST_STEPS):
        fitted, curvature = target.expected((offset + terms @ solution)[:, None])
        hessian = terms.T @ (terms * curvature * design.weights[:, None])
        if np.linalg.eigvalsh(hessian)[0] < 1e-7:
            return None
        moves = (terms * (target.responses - fitted) * design.weights[:, None]) @ np.linalg.inv(
            hessian
        )
        step = moves.sum(axis=0)
        if np.abs(step).max() <= 1e-8 * (np.abs(solution).max() + np.abs(moves).max()):
            error = np.sqrt(design.variance(moves[:, -1]) * tested.inflation)
            reach = design.quantile(CONFIDENCE) * error
            value, low, high = ((solution[-1] + np.array([0, -reach, reach])) / sizes[-1]).tolist()
            return Estimate(value, low, high, name, "approximate", CONFIDENCE)
        # Log odds that start far off would overshoot.
        solution += step / max(np.abs(step).max() / 2, 1) if target.n_classes else step
    return None
