"""Joint log likelihoods of naive Bayes models, for many candidates at once.

``values`` (columns, test rows) holds the shared columns and then each candidate's own, and
``columns`` says which they are. Parameters are (all columns, classes), and ``joint`` is
(candidates, classes, test rows).
"""

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.compiled import kernel

NARROWEST = 1e-12
"""A variance below this share of its squared mean is ruled by the rounding of that mean."""


@kernel
def gaussian_joint(
    values: Floats,
    columns: Ints,
    n_shared: int,
    means: Floats,
    variances: Floats,
    floors: Floats,
    log_prior: Floats,
    joint: Floats,
) -> None:
    """Every variance is raised by the largest of the subset's ``floors``.

    So the shared sum serves only those candidates that bring no larger one.
    """
    width = (len(columns) - n_shared) // len(joint)
    shared, shared_floor = np.empty(joint.shape[1:]), _largest(floors, columns[:n_shared])
    _start(log_prior, shared)
    _add_gaussians(values, columns, 0, n_shared, means, variances, shared_floor, shared, shared)
    for c in range(len(joint)):
        first, own, so_far = n_shared + c * width, joint[c], shared
        floor = max(shared_floor, _largest(floors, columns[first : first + width]))
        if floor > shared_floor or width == 0:
            _start(log_prior, own)
            _add_gaussians(values, columns, 0, n_shared, means, variances, floor, own, own)
            so_far = own
        _add_gaussians(values, columns, first, first + width, means, variances, floor, so_far, own)


@kernel
def _largest(floors: Floats, columns: Ints) -> float:
    largest = 0.0
    for column in columns:
        largest = max(largest, floors[column])
    return largest


@kernel
def _start(log_prior: Floats, joint: Floats) -> None:
    for code in range(len(joint)):
        for row in range(joint.shape[1]):
            joint[code, row] = log_prior[code]


@kernel(error_model="numpy")
def _add_gaussians(
    values: Floats,
    columns: Ints,
    start: int,
    stop: int,
    means: Floats,
    variances: Floats,
    floor: float,
    so_far: Floats,
    joint: Floats,
) -> None:
    """Set ``joint`` to ``so_far``, which may be the same array, plus these columns' terms."""
    for place in range(start, stop):
        for code in range(len(joint)):
            mean, variance = means[columns[place], code], variances[columns[place], code] + floor
            height = -0.5 * np.log(2 * np.pi * variance)
            slope = -0.5 / variance if variance > NARROWEST * mean * mean else np.nan
            if place == start and so_far is not joint:
                for row in range(joint.shape[1]):
                    term = height + slope * (values[place, row] - mean) ** 2
                    joint[code, row] = so_far[code, row] + term
            else:
                for row in range(joint.shape[1]):
                    joint[code, row] += height + slope * (values[place, row] - mean) ** 2


@kernel(error_model="numpy")
def discrete_joint(
    values: Floats,
    columns: Ints,
    n_shared: int,
    slopes: Floats,
    constants: Floats,
    is_multinomial: bool,
    log_prior: Floats,
    joint: Floats,
) -> None:
    """Sum ``value * slope`` over the columns, and sum their ``constants``.

    Bernoulli adds that second sum. Multinomial takes its logarithm off for each count in the row.
    """
    n_candidates, n_classes, n_rows = joint.shape
    width = (len(columns) - n_shared) // n_candidates
    shared, counts = np.zeros((n_classes, n_rows)), np.zeros(n_rows)
    shared_constants, own_counts = np.zeros(n_classes), np.empty(n_rows)
    for place in range(n_shared):
        for row in range(n_rows):
            counts[row] += values[place, row]
        for code in range(n_classes):
            slope = slopes[columns[place], code]
            shared_constants[code] += constants[columns[place], code]
            for row in range(n_rows):
                shared[code, row] += slope * values[place, row]
    for c in range(n_candidates):
        places = range(n_shared + c * width, n_shared + (c + 1) * width)
        for row in range(n_rows):
            own_counts[row] = counts[row]
        for place in places:
            for row in range(n_rows):
                own_counts[row] += values[place, row]
        for code in range(n_classes):
            constant = shared_constants[code]
            for row in range(n_rows):
                joint[c, code, row] = shared[code, row]
            for place in places:
                slope = slopes[columns[place], code]
                constant += constants[columns[place], code]
                for row in range(n_rows):
                    joint[c, code, row] += slope * values[place, row]
            toll = np.log(constant) if is_multinomial else 0.0
            offset = log_prior[code] + (0.0 if is_multinomial else constant)
            for row in range(n_rows):
                joint[c, code, row] = joint[c, code, row] - toll * own_counts[row] + offset


@kernel
def pick_labels(joint: Floats, noise: Floats, labels: Ints) -> int:
    """Each row's likeliest class, or -1 where rounding could pick another. Returns how many are."""
    n_candidates, n_classes, n_rows = joint.shape
    best, second, n_doubtful = np.empty(n_rows), np.empty(n_rows), 0
    for c in range(n_candidates):
        for row in range(n_rows):
            best[row], second[row], labels[c, row] = joint[c, 0, row], -np.inf, 0
        for code in range(1, n_classes):
            for row in range(n_rows):
                value, leader = joint[c, code, row], best[row]
                beaten = leader if value > leader else value
                labels[c, row] = code if value > leader else labels[c, row]
                best[row] = value if value > leader else leader
                second[row] = second[row] if second[row] > beaten else beaten
                best[row] += 0.0 * value  # A NaN in any class spoils the row.
        margin = noise[c]
        for row in range(n_rows):
            is_sure = best[row] - second[row] > margin + 1e-13 * abs(best[row])
            labels[c, row] = labels[c, row] if is_sure else -1
            n_doubtful += not is_sure
    return n_doubtful
