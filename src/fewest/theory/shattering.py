"""Which labellings of a set of points a class of rules can produce."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linprog

from fewest.core.arrays import Estimator, Floats, Ints
from fewest.core.checks import check_count
from fewest.core.errors import InputError

_MOST_POINTS = 14


@dataclass(frozen=True)
class Shattering:
    """Proof that a VC dimension is at least ``dimension``: ``points`` got every labelling.

    With ``reached_limit``, the search ended at ``max_points`` and not by failing.
    """

    dimension: int
    points: Floats
    reached_limit: bool


def linear_rules_shatter(points: ArrayLike, *, intercept: bool = True) -> bool:
    """Whether linear rules can label these points, one a row, in every way.

    They can just when the points are affinely independent; without an intercept, linearly
    independent. That is decided in rational arithmetic, on the numbers as they print.

    Examples
    --------
    >>> linear_rules_shatter([[0, 0], [1, 0], [0, 1]])
    True
    >>> linear_rules_shatter([[0, 0], [1, 1], [2, 2]])
    False
    """
    design = _design(points, intercept)
    if len(design) > design.shape[1]:
        return False
    rows = [[Fraction(str(cell)) for cell in row] for row in design.tolist()]
    while rows:
        row = rows.pop()
        pivot = next((column for column, cell in enumerate(row) if cell), None)
        if pivot is None:
            return False
        rows = [_eliminate(other, row, pivot) for other in rows]
    return True


def count_linear_labellings(points: ArrayLike, *, intercept: bool = True) -> int:
    """How many labellings of these points a hyperplane separates, by a linear program for each.

    Examples
    --------
    >>> count_linear_labellings([[0, 0], [0, 1], [1, 0], [1, 1]])
    14
    """
    design = _design(points, intercept)
    _check_few(len(design))
    if intercept:
        design[:, :-1] -= design[:, :-1].mean(axis=0)
    lengths = np.abs(design).max(axis=0)
    design /= np.where(lengths > 0, lengths, 1)
    # A labelling and its mirror image are separated by the same hyperplane.
    halves = product((-1, 1), repeat=len(design) - 1)
    return 2 * sum(_is_separable(design, np.array([1, *signs])) for signs in halves)


def vc_lower_bound(
    classifier: Estimator,
    n_columns: int,
    *,
    max_points: int = 8,
    n_tries: int = 20,
    seed: int = 0,
) -> Shattering:
    """Search for ever larger sets of points that ``classifier`` fits under every labelling.

    A set found proves a lower bound on the VC dimension. A failure proves nothing: the points may
    be unlucky, or a penalty may keep the fit from a rule that its class contains. Any classifier
    is taken to be able to give all points the same label.

    Parameters
    ----------
    classifier : estimator
    n_columns : int
    max_points : int, default=8
        Where to stop. Confirming ``n`` points takes ``2 ** n - 2`` fits.
    n_tries : int, default=20
        How many random sets of each size to try.
    seed : int, default=0

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> vc_lower_bound(LogisticRegression(C=1e6), 2).dimension
    3
    """
    check_count("n_columns", n_columns)
    check_count("max_points", max_points)
    check_count("n_tries", n_tries)
    _check_few(max_points)
    random, fitter = np.random.default_rng(seed), _Fitter(classifier)
    best: Floats = np.zeros((1, n_columns))
    for size in range(2, max_points + 1):
        fitter.refusal = None
        tries = _point_sets(size, n_columns, n_tries, random)
        found = next(filter(fitter.shatters, tries), None)
        if found is not None:
            best = found
        elif fitter.refusal is None:
            break
    if fitter.refusal is not None and len(best) == 1:
        raise InputError(
            f"The classifier cannot be fitted to {max_points} points: "
            f"{str(fitter.refusal).splitlines()[0]}"
        ) from fitter.refusal
    return Shattering(len(best), best, reached_limit=len(best) == max_points)


class _Fitter:
    """Tries labellings on a classifier, and remembers if it refused so few points."""

    def __init__(self, classifier: Estimator) -> None:
        # Imported here, so that the bounds load without scikit-learn.
        from sklearn.base import clone

        self.classifier = clone(classifier)
        self.refusal: ValueError | None = None

    def shatters(self, points: Floats) -> bool:
        labellings = np.array(list(product((0, 1), repeat=len(points)))[1:-1])
        # Even splits are the likeliest to fail, so they go first.
        order = np.argsort(np.abs(labellings.mean(axis=1) - 0.5), kind="stable")
        return all(self._fits(points, labels) for labels in labellings[order])

    def _fits(self, points: Floats, labels: Ints) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                return np.array_equal(self.classifier.fit(points, labels).predict(points), labels)
        except ValueError as error:
            self.refusal = error
            return False


def _point_sets(
    size: int, n_columns: int, n_tries: int, random: np.random.Generator
) -> Iterator[Floats]:
    """The corners of a simplex where they fit, then points on a sphere and in a cloud by turns."""
    if size <= n_columns + 1:
        yield np.eye(size, n_columns)
    for attempt in range(n_tries):
        points = random.standard_normal((size, n_columns))
        yield points if attempt % 2 else points / np.linalg.norm(points, axis=1, keepdims=True)


def _design(points: ArrayLike, intercept: bool) -> Floats:
    problem = InputError("The points must be finite numbers. Give a row of them for each point.")
    try:
        array = np.array(points, dtype=np.float64)
    except (TypeError, ValueError):
        raise problem from None
    if array.ndim not in (1, 2) or array.size == 0 or not np.isfinite(array).all():
        raise problem
    return np.column_stack([array, np.ones(len(array))] if intercept else [array])


def _eliminate(other: list[Fraction], row: list[Fraction], pivot: int) -> list[Fraction]:
    factor = other[pivot] / row[pivot]
    return [cell - factor * above for cell, above in zip(other, row, strict=True)]


def _is_separable(design: Floats, signs: Ints) -> bool:
    no_cost, margins = np.zeros(design.shape[1]), np.ones(len(design))
    return bool(linprog(no_cost, -signs[:, None] * design, -margins, bounds=(None, None)).success)


def _check_few(n_points: int) -> None:
    if n_points > _MOST_POINTS:
        raise InputError(
            f"{n_points} points have 2^{n_points} labellings, too many to try. "
            f"Give at most {_MOST_POINTS}."
        )
