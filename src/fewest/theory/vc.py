"""Bounds for infinite classes of two-class rules, through their VC dimension."""

from collections.abc import Callable
from itertools import count
from math import comb, inf, log, sqrt

from fewest.core.errors import InputError, unknown
from fewest.theory.bounds import Bound, complexity_of, log_odds
from fewest.theory.checks import check_count, check_errors, check_share
from fewest.theory.margins import fewest_rows, require_no_error
from fewest.theory.searches import count_subsets


def _stump_dimension(n_columns: int) -> int:
    """Each feature can cut the points into equal halves in two ways, and all halves are needed."""
    return next(size for size in count(1) if comb(size + 1, (size + 1) // 2) > 2 * n_columns)


_DIMENSIONS: dict[str, Callable[[int, int], float]] = {
    "threshold": lambda n_columns, degree: 1,
    "interval": lambda n_columns, degree: 2,
    "stump": lambda n_columns, degree: _stump_dimension(n_columns),
    "linear": lambda n_columns, degree: n_columns + 1,
    "linear_through_origin": lambda n_columns, degree: n_columns,
    "polynomial": lambda n_columns, degree: comb(n_columns + degree, degree),
    "ball": lambda n_columns, degree: n_columns + 1,
    "box": lambda n_columns, degree: 2 * n_columns,
    "nearest_neighbour": lambda n_columns, degree: inf,
    "gaussian_kernel": lambda n_columns, degree: inf,
}


def _log_growth(n_points: int, dimension: float) -> float:
    """The log of Sauer's limit on the labellings, in its form ``(e n / d) ** d``."""
    return dimension * (1 + log(n_points / dimension))


_MARGINS: dict[str, Callable[[int, float, float], float]] = {
    "one_sided": lambda n, d, odds: sqrt(2 * _log_growth(n, d) / n) + sqrt(odds / (2 * n)),
    "two_sided": lambda n, d, odds: sqrt(8 * (_log_growth(2 * n, d) + log(4) + odds) / n),
    "no_error": lambda n, d, odds: 2 * (_log_growth(2 * n, d) + log(2) + odds) / (n * log(2)),
}


def vc_dimension(rules: str, n_columns: int = 1, *, degree: int = 2) -> float:
    """The size of the largest set of points that a well-known class can label in every way.

    Parameters
    ----------
    rules : str
        ``threshold`` (positive above a cut) or ``interval``, on one feature; ``stump``,
        ``linear``, ``linear_through_origin``, ``polynomial``, ``ball`` or ``box`` (positive
        inside, sides along the axes); ``nearest_neighbour`` or ``gaussian_kernel``, whose
        dimension is infinite.
    n_columns : int, default=1
    degree : int, default=2
        The highest degree of a ``polynomial``.

    Examples
    --------
    >>> vc_dimension("linear", 2), vc_dimension("box", 2), vc_dimension("gaussian_kernel", 2)
    (3, 4, inf)
    """
    if rules not in _DIMENSIONS:
        raise unknown("class of rules", rules, _DIMENSIONS)
    check_count("n_columns", n_columns)
    check_count("degree", degree)
    if rules in ("threshold", "interval") and n_columns > 1:
        raise InputError(f"{rules!r} is a rule on one feature. For more, use 'stump' or 'box'.")
    return _DIMENSIONS[rules](int(n_columns), int(degree))


def sauer_bound(n_points: int, dimension: int) -> int:
    """The most labellings that a class of this VC dimension can give to so many points.

    Examples
    --------
    >>> sauer_bound(10, 3)
    176
    """
    check_count("n_points", n_points)
    check_count("dimension", dimension, 0)
    return count_subsets(n_points, dimension)


def vc_bound(
    errors: int,
    n_rows: int,
    dimension: float,
    *,
    n_candidates: float = 1,
    method: str = "one_sided",
    risk: float = 0.05,
    chance: float = 0.5,
) -> Bound:
    """Bound the true error of a two-class rule from its training error alone.

    Parameters
    ----------
    errors, n_rows : int
        The wrong training rows, and all of them.
    dimension : int or inf
        The VC dimension of the class, which was fixed before seeing the rows.
    n_candidates : int, default=1
        How many such classes the data chose among. For ``k`` of ``p`` columns, give
        ``occam_count(p, k)``.
    method : {"one_sided", "two_sided", "no_error"}, default="one_sided"
    risk : float, default=0.05
        The allowed probability that the bound fails.
    chance : float, default=0.5
        The error of guessing. A bound at or above it is vacuous.

    Notes
    -----
    For dimension ``d``, ``n`` rows and risk ``δ``, the margin of ``one_sided`` is ``√(2d ln(en/d) /
    n) + √(ln(1/δ) / 2n)``. That of ``two_sided`` is ``√(8 (d ln(2en/d) + ln(4/δ)) / n)``, and that
    of ``no_error`` is ``(2/n) (d log₂(2en/d) + log₂(2/δ))``. What `vc_lower_bound` finds is no
    upper limit, so do not give it here.

    Examples
    --------
    >>> round(vc_bound(50, 1000, 3).value, 3), vc_bound(0, 100, 11).vacuous
    (0.291, True)
    """
    check_errors(errors, n_rows)
    margin_at = _margin_by_rows(dimension, n_candidates, method, risk)
    if method == "no_error":
        require_no_error(errors / n_rows)
    margin = margin_at(n_rows) if n_rows >= dimension else 1.0
    return Bound.above(errors / n_rows, margin, risk, f"VC {method}", chance)


def vc_rows_needed(
    margin: float,
    dimension: float,
    *,
    n_candidates: float = 1,
    method: str = "one_sided",
    risk: float = 0.05,
) -> int:
    """The fewest training rows at which :func:`vc_bound` is within ``margin`` of their error.

    Examples
    --------
    >>> vc_rows_needed(0.25, 3)
    919
    """
    check_share("margin", margin)
    margin_at = _margin_by_rows(dimension, n_candidates, method, risk)
    if dimension == inf:
        raise InputError(
            "No number of rows bounds a class of infinite VC dimension. Use held-out rows instead."
        )
    return fewest_rows(margin_at, margin, least=int(dimension))


def _margin_by_rows(
    dimension: float, n_candidates: float, method: str, risk: float
) -> Callable[[int], float]:
    if method not in _MARGINS:
        raise unknown("method", method, _MARGINS)
    if dimension != inf:
        check_count("dimension", dimension)
    odds = log_odds(complexity_of(n_candidates), risk)
    return lambda n_rows: _MARGINS[method](n_rows, dimension, odds)
