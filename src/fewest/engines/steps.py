"""The data as each fold's model sees it, after a pipeline's column-wise steps."""

from collections.abc import Sequence

from sklearn.base import clone

from fewest.core.arrays import Estimator, Matrix
from fewest.core.problem import Problem


class FoldViews:
    """Fits column-wise steps once a fold, on all columns, since no subset can change them."""

    def __init__(self, problem: Problem, X: Matrix, steps: Sequence[Estimator] = ()) -> None:
        self.problem = problem
        self.X = X
        self.steps = steps

    @property
    def is_shared(self) -> bool:
        """Whether every fold sees ``X`` itself."""
        return not self.steps

    def matrix(self, fold: int) -> Matrix:
        """All rows as float64 (dense, or CSC), through steps fitted on the fold's training rows."""
        X, train = self.X, self.problem.folds.train(fold)
        for step in self.steps:
            X = clone(step).fit(X[train]).transform(X)
        return X
