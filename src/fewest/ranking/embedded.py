"""Orders read from a fitted model: recursive elimination, the L1 path and tree importances."""

import warnings
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, Ridge

from fewest.core.arrays import Floats, Matrix
from fewest.ranking.categories import Indicators
from fewest.ranking.moments import deviations, scaled, standardised
from fewest.ranking.order import Ranking, RankRequest, rounded
from fewest.ranking.sample import Sample

_RIDGE_PENALTY = 0.01
"""For each row, on standardised columns."""
_ONE_AT_A_TIME = 30
_DROPPED_SHARE = 0.2
_PATH = np.geomspace(1, 1e-3, 40)
"""The L1 penalties, as shares of the smallest that leaves every column out."""
_TREES = 200


def elimination(sample: Sample, request: RankRequest) -> Ranking:
    """Fit ridge regression, drop the columns with the smallest coefficients, and repeat.

    The score is the number of columns that were dropped earlier.
    """
    indicators = Indicators.of(sample)
    spreads = deviations(indicators.sample)
    X = _by_column(scaled(indicators.sample, spreads))
    ridge = Ridge(alpha=_RIDGE_PENALTY * sample.n_rows, tol=1e-6)
    is_left = indicators.total(spreads) > 0
    scores, dropped = np.zeros(sample.n_columns), int((~is_left).sum())
    while (left := np.setdiff1d(np.flatnonzero(is_left), request.given, assume_unique=True)).size:
        used, sizes = is_left[indicators.owners], np.zeros(X.shape[1])
        ridge.fit(X[:, used], sample.responses, sample_weight=_weights(sample))
        sizes[used] = np.sum(np.atleast_2d(ridge.coef_) ** 2, axis=0)
        count = 1 if len(left) <= _ONE_AT_A_TIME else int(_DROPPED_SHARE * len(left))
        # Single precision lets twins tie, whatever the solver's rounding.
        strengths = indicators.total(sizes)[left]
        strengths = rounded((strengths / (strengths.max() or 1.0)).astype(np.float32))
        weakest = left[np.argsort(-strengths, kind="stable")[::-1][:count]]
        scores[weakest], is_left[weakest] = dropped + np.arange(count), False
        dropped += count
    scores[request.given] = sample.n_columns
    return Ranking(scores)


def l1_path(sample: Sample, request: RankRequest) -> Ranking:
    """The penalty at which a column first enters the lasso, on standardised columns."""
    indicators = Indicators.of(sample)
    X, steps = _by_column(standardised(indicators.sample)), indicators.widen(request).steps
    responses = sample.responses / np.sqrt(np.mean(sample.row_weights @ sample.responses**2))
    responses *= np.sqrt(sample.n_rows)
    pull = _pull(sample, X, responses)
    penalties, entries = pull.max() * _PATH, np.zeros(X.shape[1])
    lasso = Lasso(warm_start=True)
    for previous, penalty in pairwise(penalties):
        if penalty == 0 or np.count_nonzero(entries) >= min(steps, sample.n_rows, X.shape[1]):
            break
        with warnings.catch_warnings():
            # Only the order of entry is read, and it settles long before the coefficients do.
            warnings.simplefilter("ignore", ConvergenceWarning)
            lasso.set_params(alpha=penalty).fit(X, responses, sample_weight=_weights(sample))
        sizes = np.abs(np.atleast_2d(lasso.coef_)).max(axis=0)
        new = (sizes > 1e-9) & (entries == 0)
        entries[new] = penalty + sizes[new] / max(
            1.0, sizes[new].max(initial=0) / (previous - penalty)
        )
        residuals = responses - lasso.predict(X).reshape(responses.shape)
        pull = np.minimum(_pull(sample, X, residuals), penalty)
    return indicators.best(Ranking(np.where(entries > 0, entries, pull)))


def _pull(sample: Sample, X: Matrix, residuals: Floats) -> Floats:
    """The penalty below which each column would enter, were the residuals to stay as they are."""
    return np.abs((residuals.T * sample.row_weights) @ X).max(axis=0) / sample.n_rows


def trees(sample: Sample, request: RankRequest) -> Ranking:
    """The share of impurity that a column removes in a forest of extremely randomised trees."""
    indicators = Indicators.of(sample)
    kind = ExtraTreesClassifier if sample.n_classes else ExtraTreesRegressor
    forest = kind(
        _TREES,
        max_features="sqrt",
        min_samples_leaf=max(2, sample.n_rows // 500),
        random_state=request.seed % 2**32,
    )
    responses = sample.responses[:, 0]
    target = sample.target if sample.n_classes else responses / responses.std()
    forest.fit(standardised(indicators.sample), target, sample_weight=_weights(sample))
    return Ranking(indicators.total(forest.feature_importances_))


def _weights(sample: Sample) -> Floats | None:
    return None if sample.weights is None else sample.row_weights


def _by_column(X: Matrix) -> Matrix:
    return X.tocsc() if sparse.issparse(X) else np.asfortranarray(X)
