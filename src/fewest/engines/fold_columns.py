"""A few columns of one fold at a time, dense and laid out for compiled loops."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Ints, Matrix, dense
from fewest.engines.steps import FoldViews

KEPT_BYTES = 2**28
"""The memory that may go to copies of the table, which spare each fold its steps and gathers."""


class FoldColumns:
    """Serves columns as the rows of a new array. Several threads may ask at once.

    ``prepare`` is applied to each fold's view, after the pipeline's steps.
    """

    def __init__(self, views: FoldViews, prepare: Callable[[Matrix], Matrix] | None = None) -> None:
        self._views, self._folds = views, views.problem.folds
        self._prepare = prepare or (lambda X: X)
        self._shared = self._prepare(views.X) if views.is_shared else None
        self._kept: dict[tuple[int, bool], Matrix] = {}
        size = 12 * views.X.nnz if sparse.issparse(views.X) else views.X.nbytes
        self._n_kept_folds = KEPT_BYTES // max(size, 1)

    def matrix(self, fold: int) -> Matrix:
        """All rows and columns, as this fold's model sees them."""
        return self._prepare(self._views.matrix(fold)) if self._shared is None else self._shared

    def train(self, fold: int, columns: Ints) -> Floats:
        """Values ``(columns, training rows)``."""
        return self._take(fold, columns, is_train=True)

    def test(self, fold: int, columns: Ints) -> Floats:
        """Values ``(columns, test rows)``."""
        return self._take(fold, columns, is_train=False)

    def keep(self, fold: int, matrix: Matrix, *, is_train: bool) -> None:
        """Remember one side of a fold's ``matrix``, if memory allows.

        Test rows are always kept, since all folds together hold few more than the table does.
        """
        if not is_train or fold < self._n_kept_folds:
            part = matrix[self._folds.train(fold) if is_train else self._folds.tests[fold]].T
            self._kept[fold, is_train] = (
                part.tocsr() if sparse.issparse(part) else np.ascontiguousarray(part)
            )

    def _take(self, fold: int, columns: Ints, *, is_train: bool) -> Floats:
        if (fold, is_train) not in self._kept:
            if is_train and fold >= self._n_kept_folds:
                return self._gather(fold, columns)
            matrix = self.matrix(fold)
            for side in {is_train, False}:
                self.keep(fold, matrix, is_train=side)
        kept = self._kept[fold, is_train]
        return kept.take(columns, axis=0) if isinstance(kept, np.ndarray) else dense(kept[columns])

    def _gather(self, fold: int, columns: Ints) -> Floats:
        """Training rows that were too many to keep: only these columns go through the steps."""
        rows, views = self._folds.train(fold), self._views
        if len(columns) == 0:
            return np.empty((0, len(rows)))
        if self._shared is None:
            narrow = FoldViews(views.problem, views.X[:, columns], views.steps)
            part = self._prepare(narrow.matrix(fold))
        else:
            part = self._shared[:, columns]
        return np.ascontiguousarray(dense(part)[rows].T)
