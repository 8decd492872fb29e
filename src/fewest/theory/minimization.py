"""Empirical risk minimisation: the rule with the fewest errors, and what that is worth."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewest.core.arrays import Array, Data
from fewest.core.errors import InputError
from fewest.theory.bounds import Bound, error_bound

Rule = Callable[[Data], ArrayLike]


@dataclass(frozen=True)
class Minimizer:
    """The best rule of a finite class.

    Attributes
    ----------
    index : int
        Its position in the class; the first, among equals.
    errors : tuple of int
        The wrong rows of every rule.
    bound : Bound
        The limit on its true error.
    regret : float
        At the same risk, its true error exceeds that of the truly best rule by at most this.
        The two statements each carry that risk.
    """

    index: int
    errors: tuple[int, ...]
    bound: Bound
    regret: float


def minimize_empirical_risk(
    rules: Iterable[Rule | Any], X: Data, y: ArrayLike, *, risk: float = 0.05
) -> Minimizer:
    """Pick the rule that makes the fewest errors on these rows, with its guarantee.

    Parameters
    ----------
    rules : iterable of functions or fitted classifiers
        Each maps ``X`` to one label a row. They must have been fixed without seeing these rows.
    X : array, sparse matrix or frame
    y : array of shape (n_rows,)
    risk : float, default=0.05
        The allowed probability that a guarantee fails.

    Examples
    --------
    >>> x = np.arange(1000) / 1000
    >>> rules = [lambda x, cut=cut: x >= cut / 10 for cut in range(10)]
    >>> best = minimize_empirical_risk(rules, x, x >= 0.62)
    >>> best.index, best.bound.observed, round(best.bound.value, 3)
    (6, 0.02, 0.034)
    """
    labels = np.asarray(y)
    if labels.ndim != 1 or labels.size == 0:
        raise InputError(f"y has shape {labels.shape}. Give one label for each row.")
    errors = tuple(_count_errors(index, rule, X, labels) for index, rule in enumerate(rules))
    if not errors:
        raise InputError("There are no rules to choose from. Give at least one.")
    least, n_rows, n_rules = min(errors), len(labels), len(errors)
    chance = 1 - 1 / max(2, len(np.unique(labels)))
    bound = error_bound(least, n_rows, n_candidates=n_rules, risk=risk, chance=chance)
    uniform = error_bound(least, n_rows, n_candidates=n_rules, risk=risk, method="two_sided")
    return Minimizer(errors.index(least), errors, bound, min(1.0, 2 * uniform.margin))


def _count_errors(index: int, rule: Any, X: Data, labels: Array) -> int:
    predicted = np.asarray(getattr(rule, "predict", rule)(X))
    if predicted.shape != labels.shape:
        raise InputError(
            f"Rule {index} gave predictions of shape {predicted.shape} for {len(labels):,} rows. "
            "Make it return one label for each row."
        )
    return int(np.count_nonzero(predicted != labels))
