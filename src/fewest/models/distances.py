"""Distances from new rows to stored ones, in blocks of bounded size."""

from collections.abc import Iterator

from fewest.core.arrays import Floats, Matrix
from fewest.models.preparation import squared_lengths

_BLOCK_CELLS = 2**21


def squared_distances(X: Matrix, rows: Floats) -> Iterator[tuple[slice, Floats]]:
    """Squared distances from ``X`` to ``rows``, a block of ``X`` at a time."""
    lengths, step = squared_lengths(rows), max(1, _BLOCK_CELLS // len(rows))
    for start in range(0, X.shape[0], step):
        block = X[start : start + step]
        distances = (-2 * block) @ rows.T
        distances += lengths
        distances += squared_lengths(block)[:, None]
        yield slice(start, start + step), distances
