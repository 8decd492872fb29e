"""The rankers by name, and the one way to run any of them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fewest.core.errors import InputError, listing, unknown
from fewest.ranking import custom, embedded, information, linear
from fewest.ranking.auc import auc
from fewest.ranking.gram_schmidt import gram_schmidt
from fewest.ranking.order import Ranking, RankRequest
from fewest.ranking.relief import ReliefF
from fewest.ranking.sample import Sample
from fewest.ranking.score_test import as_numbers, score_correlation, score_test
from fewest.ranking.several import merged
from fewest.targets import Proportional
from fewest.targets.several import Several

Ranker: TypeAlias = Any
"""A name in ``RANKERS``, a ``ReliefF``, a function ``(X, y) -> scores``, or an estimator."""

_Method = Callable[[Sample, RankRequest], Ranking]

_ONE_BY_ONE: dict[str, _Method] = {
    "f": linear.f_statistic,
    "correlation": linear.correlation,
    "signal_to_noise": linear.signal_to_noise,
    "chi2": information.chi_squared,
    "auc": auc,
    "mutual_information": information.mutual_information,
}
_TOGETHER: dict[str, _Method] = {
    "relieff": ReliefF().rank,
    "mrmr": information.mrmr,
    "cmim": information.cmim,
    "gram_schmidt": gram_schmidt,
    "rfe": embedded.elimination,
    "l1": embedded.l1_path,
    "trees": embedded.trees,
}
_METHODS = _ONE_BY_ONE | _TOGETHER

RANKERS = tuple(_METHODS)
"""The names of the built-in rankers."""


def rank_columns(
    ranker: Ranker,
    sample: Sample,
    *,
    limit: int | None = None,
    seed: int = 0,
    given: ArrayLike = (),
) -> Ranking:
    """Score and order the columns of a sample.

    Parameters
    ----------
    ranker : str, ReliefF, callable or estimator
        A name in ``RANKERS``; a function ``(X, y)`` that returns scores, or scores and p-values;
        or an estimator with ``feature_importances_``, ``coef_``, ``scores_`` or ``ranking_``.
    sample : Sample
        The rows to learn from. Missing values are filled from these rows alone.
    limit : int, optional
        How many columns a greedy ranker picks one by one; 200 by default. The others follow by
        their scores at that point, so the order always holds every column.
    seed : int
        For the rankers that draw random numbers.
    given : array of int
        Columns that are chosen already. Greedy rankers start from them.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 5))
    >>> from fewest.targets import Numbers
    >>> rank_columns("f", Sample(X, Numbers(3 * X[:, 3] + 2 * X[:, 4]))).top(2)
    array([3, 4])
    """
    method, sample = resolve_ranker(ranker), sample.completed()
    if isinstance(sample.response, Several) and not hasattr(ranker, "fit"):
        each = partial(rank_columns, ranker, limit=limit, seed=seed, given=given)
        return merged([each(replace(sample, response=part)) for part in sample.response.singles])
    if isinstance(sample.response, Proportional) and ranker == "f":
        method = score_test
    elif isinstance(sample.response, Proportional) and sample.covariates is not None:
        method = score_correlation
    elif isinstance(sample.response, Proportional) and isinstance(ranker, str | ReliefF):
        sample = as_numbers(sample)
    if (sample.target == sample.target[0]).all():
        return Ranking(np.zeros(sample.n_columns), partial(np.ones, sample.n_columns))
    return method(sample, RankRequest(limit, seed, np.asarray(given, dtype=np.intp)))


def resolve_ranker(ranker: Ranker) -> _Method:
    if isinstance(ranker, str):
        if ranker not in _METHODS:
            raise unknown("ranker", ranker, RANKERS)
        return _METHODS[ranker]
    if isinstance(ranker, ReliefF):
        return ranker.rank
    if isinstance(ranker, type):
        raise InputError(f"The ranker is a class. Give an instance, such as {ranker.__name__}().")
    if hasattr(ranker, "fit"):
        return partial(custom.by_estimator, ranker)
    if callable(ranker):
        return partial(custom.by_function, ranker)
    raise InputError(
        f"The ranker is {ranker!r}. Give a function, an estimator or one of {listing(RANKERS, 15)}."
    )


def scores_one_by_one(ranker: Ranker) -> bool:
    """Whether a column's score is known not to depend on the other columns."""
    return isinstance(ranker, str) and ranker in _ONE_BY_ONE
