"""Upper limits on the true error of a model chosen from a list fixed in advance."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, exp, fsum, log
from typing import Self

from fewest.core.errors import InputError
from fewest.theory.checks import check_at_least, check_count, check_errors, check_share
from fewest.theory.margins import fewest_rows, get_margin


@dataclass(frozen=True)
class Bound:
    """With probability ``1 - risk`` or more, the true error is at most ``value``.

    Attributes
    ----------
    value : float
        ``observed + margin``, or 1 where that is larger.
    vacuous : bool
        Whether ``value`` is no better than guessing, so that the bound says nothing.
    """

    value: float
    observed: float
    margin: float
    risk: float
    method: str
    vacuous: bool

    @classmethod
    def above(cls, observed: float, margin: float, risk: float, method: str, chance: float) -> Self:
        check_share("chance", chance, closed=True)
        value = float(min(1, observed + margin))
        return cls(
            value, float(observed), float(margin), float(risk), method, bool(value >= chance)
        )

    def __str__(self) -> str:
        claim = f"true error at most {self.value:.4f} with {100 * (1 - self.risk):g}% confidence"
        verdict = "; vacuous, since guessing does as well" if self.vacuous else ""
        return f"{claim} (observed {self.observed:.4f}, {self.method}){verdict}"


def union_bound(probabilities: Iterable[float]) -> float:
    """The most that the chance of any of these events can be, however they depend on each other.

    Examples
    --------
    >>> union_bound([0.01] * 5)
    0.05
    """
    chances = list(probabilities)
    for chance in chances:
        check_share("A probability", chance, closed=True)
    return min(1.0, fsum(chances))


def hoeffding_risk(margin: float, n_rows: int, *, n_candidates: float = 1) -> float:
    """The most that the chance can be of some candidate's error being off by over ``margin``.

    Examples
    --------
    >>> round(hoeffding_risk(0.1, 100), 4)
    0.2707
    """
    check_share("margin", margin)
    check_count("n_rows", n_rows)
    return exp(min(0, log(2) + complexity_of(n_candidates) - 2 * margin**2 * n_rows))


def error_bound(
    errors: float,
    n_rows: int,
    *,
    n_candidates: float = 1,
    method: str = "exact",
    risk: float = 0.05,
    chance: float = 0.5,
) -> Bound:
    """Bound the true error of one model, or of the winner among several.

    The rows must be independent, and the list of candidates must not depend on them.

    Parameters
    ----------
    errors : float
        The number of wrong rows, or the sum of a loss that lies between 0 and 1.
    n_rows : int
        The number of rows that scored the model.
    n_candidates : int, default=1
        How many models could have been returned. It may be as large as ``2 ** 100_000``.
    method : {"exact", "chernoff", "hoeffding", "two_sided", "no_error"}, default="exact"
        ``exact`` inverts the binomial tail and is the tightest, but needs a count of errors.
        ``two_sided`` also limits the true error from below, by the same margin.
    risk : float, default=0.05
        The allowed probability that the bound fails.
    chance : float, default=0.5
        The error of guessing. A bound at or above it is vacuous.

    Notes
    -----
    For ``m`` rows and ``L = ln(n_candidates / risk)``, ``chernoff`` solves ``m KL(observed, true) =
    L``. The margin of ``hoeffding`` is ``√(L / 2m)``, and that of ``two_sided`` is ``√((L + ln 2) /
    2m)``. These three hold for any loss from 0 to 1. ``no_error`` has ``L / m``, for a winner that
    made no error.

    Examples
    --------
    >>> print(error_bound(50, 500, n_candidates=1000))
    true error at most 0.1616 with 95% confidence (observed 0.1000, exact)
    """
    return bound_at_complexity(errors, n_rows, complexity_of(n_candidates), method, risk, chance)


def occam_bound(
    errors: float,
    n_rows: int,
    prior: float,
    *,
    method: str = "exact",
    risk: float = 0.05,
    chance: float = 0.5,
) -> Bound:
    """Bound the true error of a model that was given the weight ``prior`` beforehand.

    The weights of all candidates must sum to at most 1. A favoured model gets a tighter bound.
    The other parameters are those of :func:`error_bound`.

    Examples
    --------
    >>> [round(occam_bound(10, 100, prior).value, 3) for prior in (1, 0.001)]
    [0.164, 0.262]
    """
    if prior != 1:
        check_share("prior", prior)
    return bound_at_complexity(errors, n_rows, -log(prior), method, risk, chance)


def rows_needed(
    margin: float,
    *,
    error: float | None = None,
    n_candidates: float = 1,
    method: str = "exact",
    risk: float = 0.05,
) -> int:
    """The fewest rows at which :func:`error_bound` lies within ``margin`` of the observed error.

    ``error`` is the error rate that you expect to observe. Without it, the answer holds whatever
    that is. For an Occam bound, give ``n_candidates=1 / prior``.

    Examples
    --------
    >>> rows_needed(0.05, n_candidates=1000, method="two_sided")
    2120
    """
    return rows_at_complexity(margin, error, complexity_of(n_candidates), method, risk)


def rows_for_relative_error(error: float, *, share: float = 0.1) -> int:
    """The test rows at which the standard error is ``share`` of the error rate itself.

    The default gives the rule of about ``100 / error`` rows, and a 95% interval of about 20% of
    the error on either side.

    Examples
    --------
    >>> rows_for_relative_error(0.05)
    1900
    """
    check_share("error", error)
    check_share("share", share)
    return ceil(round((1 - error) / (share**2 * error), 6))


def bound_at_complexity(
    errors: float, n_rows: int, complexity: float, method: str, risk: float, chance: float
) -> Bound:
    """As :func:`error_bound`, from the log of the number of candidates."""
    check_errors(errors, n_rows)
    if method == "exact" and not is_whole(errors):
        raise InputError(
            f"The exact bound needs a count of errors, not {errors:g}. "
            "For a sum of losses between 0 and 1, use method='chernoff'."
        )
    rate = errors / n_rows
    margin = get_margin(method)(rate, n_rows, log_odds(complexity, risk))
    return Bound.above(rate, margin, risk, method, chance)


def rows_at_complexity(
    margin: float, error: float | None, complexity: float, method: str, risk: float
) -> int:
    """As :func:`rows_needed`, from the log of the number of candidates."""
    check_share("margin", margin)
    formula, odds = get_margin(method), log_odds(complexity, risk)
    if error is not None:
        check_share("error", error, closed=True)
        rates = [error]
    elif method == "no_error":
        rates = [0.0]
    else:
        # The widest margin is met where the observed and the true error straddle one half.
        rates = [max(0, 0.5 - margin * step / 24) for step in range(25)]
    return fewest_rows(lambda rows: max(formula(rate, rows, odds) for rate in rates), margin)


def log_odds(complexity: float, risk: float) -> float:
    """``ln(candidates / risk)``: the union bound gives each candidate its part of the risk."""
    check_share("risk", risk)
    check_at_least("The log of the number of candidates", complexity, 0)
    return complexity - log(risk)


def is_whole(errors: float) -> bool:
    """Whether ``errors`` is a count, allowing for one that was rebuilt from a rate."""
    return abs(errors - round(errors)) < 1e-6


def complexity_of(n_candidates: float) -> float:
    check_at_least("n_candidates", n_candidates, 1)
    return log(n_candidates)
