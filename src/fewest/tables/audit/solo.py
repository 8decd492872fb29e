"""How well one column predicts the target by itself, judged quickly on a sample of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewest.core.arrays import Array, Floats, Ints, Matrix, dense
from fewest.data import Dataset
from fewest.metrics import METRICS

_ROWS = 6_000
_COLUMNS = 200
_FINALISTS = 8
_FOLDS = 5
_RESPONSES = 20
"""Of many classes, this many are enough to find the promising columns."""


@dataclass(frozen=True)
class SoloColumns:
    """Some rows, and the most promising ``columns``, of a data set."""

    dataset: Dataset
    columns: Ints
    X: Floats
    target: Array


def draw_sample(dataset: Dataset) -> SoloColumns:
    rows = _draw_rows(dataset)
    X, target = dataset.X[rows], dataset.target[rows]
    columns = np.arange(X.shape[1])
    if len(columns) > _COLUMNS:
        closest = np.argsort(-_correlations(X, _responses(target, dataset)))[: _COLUMNS // 4]
        columns = np.union1d(closest, list(dataset.kinds)[:_COLUMNS]).astype(np.intp)
    return SoloColumns(dataset, columns, dense(X[:, columns]).astype(np.float64), target)


def _draw_rows(dataset: Dataset) -> Ints:
    """Rows in random order, with the rare classes given their fair share of a large table."""
    order = np.random.default_rng(0).permutation(len(dataset.target))
    most = (
        _ROWS if sparse.issparse(dataset.X) else min(_ROWS, max(200, 10**7 // dataset.X.shape[1]))
    )
    if dataset.classes is None or len(order) <= most:
        return order[:most]
    codes, each = dataset.target[order], max(2, most // dataset.n_classes)
    chosen = [np.flatnonzero(codes == code)[:each] for code in range(dataset.n_classes)]
    return order[np.sort(np.concatenate(chosen))]


def _responses(target: Array, dataset: Dataset) -> Floats:
    """What a column must predict: the target, or an indicator for each class."""
    if dataset.classes is None:
        return target[:, None] / (np.abs(target).max() or 1)
    return (target[:, None] == np.arange(dataset.n_classes)).astype(np.float64)


def _correlations(X: Matrix, responses: Floats) -> Floats:
    """Each column's squared correlations with the responses, summed, up to a common factor."""
    centred = responses[:, :_RESPONSES] - responses[:, :_RESPONSES].mean(axis=0)
    with np.errstate(all="ignore"):
        if sparse.issparse(X):
            X = sparse.csr_array((np.nan_to_num(X.data), X.indices, X.indptr), shape=X.shape)
            spread = X.multiply(X).sum(axis=0) - X.sum(axis=0) ** 2 / X.shape[0]
        else:
            X = np.nan_to_num(X - np.nansum(X, axis=0) / np.sum(~np.isnan(X), axis=0))
            spread = np.einsum("ij,ij->j", X, X)
        explained = sum(np.square(X.T @ response) for response in centred.T)
        return np.where(spread > 1e-300, np.nan_to_num(explained / spread), 0)


def solo_scores(sample: SoloColumns, columns: Sequence[int] | None = None) -> dict[int, float]:
    """AUC or R2, by index into the sample's columns: of ``columns``, or else of the best few."""
    responses = _responses(sample.target, sample.dataset)
    wanted = range(len(sample.columns)) if columns is None else columns
    bins = {column: _bins(sample, column) for column in wanted}
    promise = {column: _explained(bins[column], responses[:, :_RESPONSES]) for column in bins}
    count = max(2, _FINALISTS * 20 // max(responses.shape[1], 20))  # A score a class is dear.
    finalists = sorted(bins, key=promise.__getitem__, reverse=True)[:count]
    return {column: _score(sample, column, bins[column], responses) for column in finalists}


def _is_category(sample: SoloColumns, column: int) -> bool:
    return sample.dataset.kinds.get(int(sample.columns[column])) == "category"


def _bins(sample: SoloColumns, column: int) -> Ints:
    """A bin for each level or range of values, and one for the missing."""
    values = sample.X[:, column]
    distinct, codes = np.unique(values, return_inverse=True)
    n_bins = int(np.clip(np.sqrt(len(values)), 2, 32))
    if len(distinct) <= n_bins or _is_category(sample, column):
        return codes
    counts = np.bincount(codes)
    middles = (np.cumsum(counts) - counts / 2) / len(values)
    return np.where(np.isnan(values), n_bins, (middles * n_bins).astype(np.intp)[codes])


def _totals(bins: Ints, responses: Floats, n_bins: int) -> Floats:
    return np.column_stack([np.bincount(bins, response, n_bins) for response in responses.T])


def _explained(bins: Ints, responses: Floats) -> float:
    """The variation between bins, less what so many bins would capture by chance."""
    centred, counts = responses - responses.mean(axis=0), np.bincount(bins)
    between = np.sum(np.square(_totals(bins, centred, len(counts))).T / np.maximum(counts, 1))
    return float(between - np.count_nonzero(counts) * np.square(centred).sum() / len(bins))


def _held_out_means(bins: Ints, responses: Floats) -> Floats:
    """For each row, the mean response of its bin in the other folds."""
    folds, n_bins = np.arange(len(bins)) % _FOLDS, int(bins.max()) + 1
    predictions = np.empty_like(responses)
    for fold in range(min(_FOLDS, len(bins))):
        train = folds != fold
        totals = _totals(bins[train], responses[train], n_bins) + responses[train].mean(axis=0) / 10
        means = totals / (np.bincount(bins[train], minlength=n_bins) + 1 / 10)[:, None]
        predictions[~train] = means[bins[~train]]
    return predictions


def _score(sample: SoloColumns, column: int, bins: Ints, responses: Floats) -> float:
    """The better of a lookup table and the values as they are, since bins blur a smooth trend."""
    values, predictions = sample.X[:, column], _held_out_means(bins, responses)
    is_ordered = not _is_category(sample, column) and not np.isnan(values).any()
    if sample.dataset.classes is None:
        scores = [1 - METRICS["r2"].loss(responses[:, 0], predictions[:, 0])]
        if is_ordered:
            with np.errstate(all="ignore"):
                scores.append(np.corrcoef(values, responses[:, 0])[0, 1] ** 2)
    else:
        scores = [1 - METRICS["auc"].loss(sample.target, predictions)]
        if is_ordered and sample.dataset.n_classes == 2:
            scores.append(0.5 + abs(METRICS["auc"].loss(sample.target, values) - 0.5))
    return float(np.nan_to_num(scores).max())
