"""What a feature search can promise about the subset that won on validation rows."""

from dataclasses import dataclass
from math import comb, log

from fewest.core.errors import InputError
from fewest.theory.bounds import Bound, bound_at_complexity, is_whole
from fewest.theory.checks import check_count, check_errors


@dataclass(frozen=True)
class SearchGuarantee:
    """The guarantee of a search on a hold-out split.

    It covers the winner as fitted on the training part: not a refit on all rows.

    Attributes
    ----------
    bound : float
        With probability ``1 - risk`` or more, the winner's true error is at most this.
    vacuous : bool
        Whether ``bound`` is no better than guessing.
    heuristic : float
        The same formula with the subsets visited in place of those reachable. It is not a
        guarantee: the validation labels decide which subsets get visited.
    """

    bound: float
    vacuous: bool
    heuristic: float
    observed: float
    n_rows: int
    log_reachable: float
    n_visited: int
    risk: float
    method: str

    def __str__(self) -> str:
        verdict = " That is vacuous: guessing does as well." if self.vacuous else ""
        return (
            f"With {100 * (1 - self.risk):g}% confidence the true error is at most "
            f"{self.bound:.4f}, counting every subset within reach.{verdict} "
            f"Counting only the {self.n_visited:,} visited gives {self.heuristic:.4f}, "
            "a heuristic and no guarantee."
        )


def search_guarantee(
    errors: float,
    n_rows: int,
    log_reachable: float,
    n_visited: int,
    *,
    risk: float = 0.05,
    chance: float = 0.5,
) -> SearchGuarantee:
    """Bound the true error of the subset that a search chose on independent validation rows.

    Parameters
    ----------
    errors : float
        The winner's wrong validation rows. A fraction is taken as the sum of a loss between 0
        and 1, and gets Chernoff's bound in place of the exact one.
    n_rows : int
        The number of validation rows.
    log_reachable : float
        The natural log of the number of subsets that the search could have returned.
    n_visited : int
        The number of subsets that it scored.
    risk : float, default=0.05
        The allowed probability that the bound fails.
    chance : float, default=0.5
        The error of guessing. A bound at or above it is vacuous.

    Examples
    --------
    >>> from math import log
    >>> guarantee = search_guarantee(100, 1000, log(count_subsets(100, 5)), 490)
    >>> round(guarantee.bound, 3), guarantee.vacuous
    (0.168, False)
    """
    check_errors(errors, n_rows)
    check_count("n_visited", n_visited)
    method = "exact" if is_whole(errors) else "chernoff"

    def bound(complexity: float) -> Bound:
        return bound_at_complexity(errors, n_rows, complexity, method, risk, chance)

    valid = bound(log_reachable)
    return SearchGuarantee(
        bound=valid.value,
        vacuous=valid.vacuous,
        heuristic=bound(log(n_visited)).value,
        observed=valid.observed,
        n_rows=int(n_rows),
        log_reachable=float(log_reachable),
        n_visited=int(n_visited),
        risk=valid.risk,
        method=method,
    )


def count_subsets(n_columns: int, max_features: int | None = None) -> int:
    """How many subsets a search can reach under a size cap that was fixed beforehand.

    Examples
    --------
    >>> count_subsets(100, 2)
    5051
    """
    check_count("n_columns", n_columns)
    if max_features is not None:
        check_count("max_features", max_features, 0)
    if max_features is None or max_features >= n_columns:
        return 2 ** int(n_columns)
    total = of_size = 1
    for size in range(int(max_features)):
        of_size = of_size * (int(n_columns) - size) // (size + 1)
        total += of_size
    return total


def occam_count(n_columns: int, size: int) -> int:
    """The number of candidates to charge a search without a cap that returned ``size`` columns.

    Size ``k`` has the prior weight ``1 / (k (k + 1))``, shared among its subsets, and the empty
    subset has what is left. The count is one over a subset's weight.

    Examples
    --------
    >>> occam_count(100, 2)
    29700
    """
    check_count("n_columns", n_columns)
    check_count("size", size, 0)
    if size > n_columns:
        raise InputError(f"{size} columns cannot be chosen from {n_columns}. Give a smaller size.")
    n_columns, size = int(n_columns), int(size)
    return size * (size + 1) * comb(n_columns, size) if size else n_columns + 1
