"""Fits the logistic regressions that differ from a fitted parent by a few columns.

Each starts from the parent's coefficients and inverse Hessian, bordered or swept for the columns
that come or go, and takes BFGS steps from there. The first class is the reference, so a model has
one logit fewer than it has classes. Parameter ``a * n_logits + t`` is the coefficient of the
``a``-th active column in logit ``t``.
"""

from typing import Any, NamedTuple

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.compiled import kernel
from fewest.engines.vector_kernels import (
    combine,
    dot,
    exp,
    helper,
    multiply,
    products,
    softmax,
    summing,
)

TOLERANCE = 1e-7
"""A fit has converged when its next step would move no logit by more than this."""
SMALLEST_PIVOT = 1e-10
MOST_STEPS = 300

VECTOR_KERNELS_DIGEST = "10f1185a981c"
"""numba's cache watches only this file, so a test has this line change with ``vector_kernels``."""


class FoldRows(NamedTuple):
    """One fold's objective. Arrays have the table's rows on their last axis."""

    design: Floats
    design_test: Floats
    penalties: Floats
    """The strength of the penalty on each column."""
    coupling: Floats
    """How the penalty ties a column's logits together."""
    outcomes: Floats
    """One where a row belongs to the class of a logit."""
    weights: Floats


class Work(NamedTuple):
    """The model being fitted, and room to work in. Only the leading part of each is in use."""

    active: Ints
    coefficients: Floats
    inverse: Floats
    gradient: Floats
    proba: Floats
    residuals: Floats
    vectors: Floats
    """Four rows as long as ``coefficients``."""
    rows: Floats
    """Two rows as long as the training set."""


@kernel(error_model="numpy")
def fit_moves(
    data: FoldRows,
    centred_from: int,
    start: Floats,
    moves: Ints,
    bounds: Ints,
    wants_labels: bool,
    most_columns: int,
    logits: Floats,
) -> Floats:
    """Fill the test ``logits`` (candidates, logits, rows), with NaN where a fit fails.

    The parent uses the first columns of the design, with the coefficients ``start``. Candidate
    ``c`` toggles the columns ``moves[bounds[c]:bounds[c + 1]]``, which all come or all go, the
    latter in decreasing order. Returns the last candidate's coefficients, then spare room.
    """
    n_logits = len(data.coupling)
    n_base, reach = len(start) // n_logits, _centre(data, centred_from)
    parent, work = _new_work(data, most_columns), _new_work(data, most_columns)
    for column in range(n_base):
        parent.active[column] = column
    for place in range(len(start)):
        parent.coefficients[place] = start[place]
    _evaluate(data, parent, n_base)
    is_sound = _border(data, parent.proba, parent, np.intp(0), n_base)
    for c in range(len(logits)):
        _copy(parent, work, n_base, n_logits)
        n_active = _move(data, parent, work, n_base, moves[bounds[c] : bounds[c + 1]])
        can_start = is_sound and n_active >= 0
        if not (can_start and _minimise(data, work, n_active, reach, wants_labels, logits[c])):
            logits[c].fill(np.nan)
    return work.coefficients


@helper
def _new_work(data: FoldRows, n_columns: int) -> Work:
    n_logits, n_rows = data.outcomes.shape
    size = n_columns * n_logits
    return Work(
        active=np.empty(n_columns, np.intp),
        coefficients=np.empty(size),
        inverse=np.empty((size, size)),
        gradient=np.empty(size),
        proba=np.empty((n_logits, n_rows)),
        residuals=np.empty((n_logits, n_rows)),
        vectors=np.empty((4, size)),
        rows=np.empty((2, n_rows)),
    )


@summing
def _centre(data: FoldRows, first: int) -> Floats:
    """Centre the columns from ``first`` on. Returns how far each reaches from zero."""
    design, design_test = data.design, data.design_test
    reach = np.empty(len(design))
    for column in range(len(design)):
        mean = 0.0
        if column >= first:
            for row in range(design.shape[1]):
                mean += design[column, row]
            mean /= design.shape[1]
        reach[column] = max(_shift(design, column, mean), _shift(design_test, column, mean))
    return reach


@helper
def _shift(values: Floats, column: int, mean: float) -> float:
    largest: Any = 0  # Positive numbers are ordered as their bits are, which compare in vectors.
    for row in range(values.shape[1]):
        values[column, row] -= mean
        largest = max(largest, np.float64(abs(values[column, row])).view(np.int64))
    return np.int64(largest).view(np.float64)


@helper
def _copy(source: Work, work: Work, n_active: int, n_logits: int) -> None:
    for column in range(n_active):
        work.active[column] = source.active[column]
    for i in range(n_active * n_logits):
        work.coefficients[i], work.gradient[i] = source.coefficients[i], source.gradient[i]
        for j in range(n_active * n_logits):
            work.inverse[i, j] = source.inverse[i, j]


@helper
def _move(data: FoldRows, parent: Work, work: Work, n_base: int, columns: Ints) -> int:
    """Turn a copy of the parent into a candidate's starting point. Returns its size, or -1."""
    n_logits, n_active = len(data.coupling), n_base
    for column in columns:
        if column < n_base:
            for logit in range(n_logits - 1, -1, -1):
                _sweep_out(work, column * n_logits + logit, (n_active - 1) * n_logits + logit + 1)
            n_active -= 1
            for later in range(column, n_active):
                work.active[later] = work.active[later + 1]
        else:
            work.active[n_active] = column
            for logit in range(n_logits):
                place = n_active * n_logits + logit
                work.coefficients[place] = 0.0
                work.gradient[place] = dot(data.design[column], parent.residuals[logit])
            n_active += 1
    if n_active < n_base:
        _evaluate(data, work, n_active)
    return n_active if _border(data, parent.proba, work, n_base, n_active) else -1


@helper
def _sweep_out(work: Work, gone: int, size: int) -> None:
    """Drop a parameter, moving the others to where the quadratic model wants them."""
    inverse, coefficients, column = work.inverse, work.coefficients, work.vectors[0]
    pivot, lost = inverse[gone, gone], coefficients[gone]
    for i in range(size - 1):
        column[i] = inverse[gone, i + (i >= gone)]
    for i in range(size - 1):
        source, share = i + (i >= gone), column[i] / pivot
        coefficients[i] = coefficients[source] - share * lost
        for j in range(size - 1):
            inverse[i, j] = inverse[source, j + (j >= gone)] - share * column[j]


@summing
def _border(data: FoldRows, proba: Floats, work: Work, start: int, stop: int) -> bool:
    """Grow the inverse Hessian at ``proba`` by the active columns from ``start`` to ``stop``."""
    design, weights, n_logits = data.design, data.weights, len(data.coupling)
    border, weighted = work.vectors[0], work.rows[0]
    for a in range(start, stop):
        column = work.active[a]
        for t in range(n_logits):
            for s in range(n_logits):
                own = 1.0 if s == t else 0.0
                for row in range(len(weighted)):
                    curvature = weights[row] * proba[t, row] * (own - proba[s, row])
                    weighted[row] = curvature * design[column, row]
                products(design, work.active, a + 1, weighted, border, s, n_logits)
                border[a * n_logits + s] += data.penalties[column] * data.coupling[t, s]
            if not _append(work.inverse, a * n_logits + t, border, work.vectors[1]):
                return False
    return True


@summing
def _append(inverse: Floats, size: int, border: Floats, solved: Floats) -> bool:
    """Invert a matrix that has gained the row ``border``. False if that makes it singular."""
    multiply(inverse, border, solved, size)
    pivot = border[size] - dot(border[:size], solved)
    for i in range(size):
        share = solved[i] / pivot
        for j in range(size):
            inverse[i, j] += share * solved[j]
        inverse[i, size] = inverse[size, i] = -share
    inverse[size, size] = 1 / pivot
    return pivot > SMALLEST_PIVOT * border[size]


@helper
def _minimise(
    data: FoldRows, work: Work, n_active: int, reach: Floats, wants_labels: bool, logits: Floats
) -> bool:
    """Iterate until the test logits, or at least the labels they give, are settled.

    ``decrement`` is twice the fall in loss that a step promises. Labels are settled early, once
    it shrinks fast and no row is within two steps of a tie. When it shrinks slowly, the Hessian
    is computed afresh.
    """
    n_logits = len(data.coupling)
    size, coefficients, step = n_active * n_logits, work.coefficients, work.vectors[2]
    previous, age = 0.0, 0
    for _ in range(MOST_STEPS):
        multiply(work.inverse, work.gradient, step, size)
        decrement = dot(work.gradient[:size], step)
        movement = _extent(step, work.active, reach, size, n_logits)
        for place in range(size):
            coefficients[place] -= step[place]
        has_converged = movement < TOLERANCE
        if has_converged or (wants_labels and movement < 0.1 and decrement < 0.05 * previous):
            combine(data.design_test, work.active, n_active, coefficients, logits)
            if not wants_labels or _are_decided(logits, max(2 * movement, TOLERANCE)):
                return True
            if has_converged and _extent(coefficients, work.active, reach, size, n_logits) < 1e-14:
                logits.fill(0.0)  # Balanced classes and no signal: every solver stays at zero.
                return True
        if has_converged or not decrement > 0 or not _take_step(data, work, n_active, decrement):
            return False
        age += 1
        if age > 2 + size // 4 and decrement > 0.02 * previous:
            age = 0
            if not _border(data, work.proba, work, np.intp(0), n_active):
                return False
        previous = decrement
    return False


@helper
def _extent(factors: Floats, active: Ints, reach: Floats, size: int, n_logits: int) -> float:
    """A bound on the logits that these coefficients give any row."""
    total = 0.0
    for place in range(size):
        total += abs(factors[place]) * reach[active[place // n_logits]]
    return total


@summing
def _take_step(data: FoldRows, work: Work, n_active: int, decrement: float) -> bool:
    """Evaluate the step just made, shorten it while it overshoots, and learn from it (BFGS)."""
    size, gradient, inverse = n_active * len(data.coupling), work.gradient, work.inverse
    solved, step, change = work.vectors[1], work.vectors[2], work.vectors[3]
    for place in range(size):
        change[place] = gradient[place]
    for _ in range(60):
        _evaluate(data, work, n_active)
        overshoot = -dot(gradient[:size], step)
        if overshoot < 0.5 * decrement:
            break
        kept = max(0.1, decrement / (decrement + overshoot))
        decrement *= kept
        for place in range(size):
            work.coefficients[place] += (1 - kept) * step[place]
            step[place] *= kept
    else:
        return False
    for place in range(size):
        change[place] -= gradient[place]
    bend = decrement + overshoot
    if bend > 1e-8 * decrement:
        multiply(inverse, change, solved, size)
        gain = (1 + dot(change[:size], solved) / bend) / bend
        for i in range(size):
            along, across = gain * step[i] - solved[i] / bend, step[i] / bend
            for j in range(size):
                inverse[i, j] += along * step[j] - across * solved[j]
    return True


@helper
def _are_decided(logits: Floats, margin: float) -> bool:
    """Whether the best class of every row leads by more than ``margin``."""
    n_close = 0
    if len(logits) == 1:
        for row in range(logits.shape[1]):
            n_close += abs(logits[0, row]) <= margin
        return n_close == 0
    for row in range(logits.shape[1]):
        best, second = 0.0, -np.inf
        for t in range(len(logits)):
            best, second = max(best, logits[t, row]), max(second, min(best, logits[t, row]))
        n_close += best - second <= margin
    return n_close == 0


@helper
def _evaluate(data: FoldRows, work: Work, n_active: int) -> None:
    """Bring the probabilities, residuals and gradient up to date with the coefficients."""
    proba, residuals, n_logits = work.proba, work.residuals, len(data.coupling)
    outcomes, weights = data.outcomes, data.weights
    combine(data.design, work.active, n_active, work.coefficients, proba)
    if n_logits == 1:
        for row in range(len(weights)):
            proba[0, row] = 1 / (1 + exp(-proba[0, row]))
    else:
        softmax(proba, work.rows[0], work.rows[1])
    for t in range(n_logits):
        for row in range(len(weights)):
            residuals[t, row] = weights[row] * (proba[t, row] - outcomes[t, row])
        products(data.design, work.active, n_active, residuals[t], work.gradient, t, n_logits)
        for a in range(n_active):
            for s in range(n_logits):
                pull = data.coupling[t, s] * work.coefficients[a * n_logits + s]
                work.gradient[a * n_logits + t] += data.penalties[work.active[a]] * pull
