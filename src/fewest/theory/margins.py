"""How far a true error can lie above an observed one: one formula for each method.

Each takes the observed error rate, the number of rows and ``ln(candidates / risk)``. Working with
that logarithm lets a class have ``2 ** 100_000`` members.
"""

from collections.abc import Callable
from math import exp, isfinite, log, sqrt

from scipy.optimize import brentq
from scipy.special import betainccinv, rel_entr

from fewest.core.errors import InputError, unknown

Margin = Callable[[float, int, float], float]

_SMALLEST_LOG_RISK = -500
_MOST_ROWS = 10**15


def exact(rate: float, n_rows: int, log_odds: float) -> float:
    """Invert the binomial tail. A risk too small for a float takes Chernoff's looser limit."""
    if rate == 1 or -log_odds < _SMALLEST_LOG_RISK:
        return chernoff(rate, n_rows, log_odds)
    errors = rate * n_rows
    limit = float(betainccinv(errors + 1, n_rows - errors, exp(-log_odds)))
    return limit - rate if isfinite(limit) else chernoff(rate, n_rows, log_odds)


def chernoff(rate: float, n_rows: int, log_odds: float) -> float:
    """Solve ``n_rows * KL(rate, limit) = log_odds``, which holds for any loss from 0 to 1."""

    def excess(limit: float) -> float:
        return n_rows * (rel_entr(rate, limit) + rel_entr(1 - rate, 1 - limit)) - log_odds

    highest = 1 - 1e-15
    if rate >= highest or excess(highest) <= 0:
        return 1 - rate
    return brentq(excess, rate, highest, xtol=1e-15) - rate


def hoeffding(rate: float, n_rows: int, log_odds: float) -> float:
    return sqrt(log_odds / (2 * n_rows))


def two_sided(rate: float, n_rows: int, log_odds: float) -> float:
    return hoeffding(rate, n_rows, log_odds + log(2))


def no_error(rate: float, n_rows: int, log_odds: float) -> float:
    require_no_error(rate)
    return log_odds / n_rows


MARGINS: dict[str, Margin] = {
    "exact": exact,
    "chernoff": chernoff,
    "hoeffding": hoeffding,
    "two_sided": two_sided,
    "no_error": no_error,
}


def get_margin(method: str) -> Margin:
    if method not in MARGINS:
        raise unknown("method", method, MARGINS)
    return MARGINS[method]


def require_no_error(rate: float) -> None:
    if rate > 0:
        raise InputError(
            f"The method 'no_error' needs an observed error of 0, not {rate:g}. Use the default."
        )


def fewest_rows(margin_at: Callable[[int], float], wanted: float, least: int = 1) -> int:
    """The smallest number of rows at which a shrinking margin is at most ``wanted``."""
    too_few, enough = least - 1, least
    while margin_at(enough) > wanted:
        too_few, enough = enough, 2 * enough
        if enough > _MOST_ROWS:
            raise InputError(f"A margin of {wanted:g} needs over 10^15 rows. Allow a wider one.")
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (middle, enough) if margin_at(middle) > wanted else (too_few, middle)
    return enough
