"""The evaluator for any estimator: fit it again for every subset and fold."""

from collections.abc import Sequence

import numpy as np

from fewest.core.arrays import Estimator, Floats, Ints
from fewest.core.batches import Batch
from fewest.core.units import Subset
from fewest.data import Problem
from fewest.execution.workers import Workers
from fewest.wrapper.evaluator import Evaluator, Outcome
from fewest.wrapper.racing import FINALISTS, race
from fewest.wrapper.refit_folds import RefitTask, Refitter

_TASKS_PER_WORKER = 8
"""Enough that workers finish a batch together, and few enough that messages cost little."""


class RefitEvaluator(Evaluator):
    """Scores subsets by cross-validating a copy of ``estimator`` on their columns.

    With ``racing``, subsets of one size in one batch compete fold by fold, and those far behind
    are abandoned. That is quicker, but can miss the best. ``workers`` share each batch, and never
    change a result. ``notices`` says what the groups, time or weights cannot reach.
    """

    engine = "refit"

    def __init__(
        self,
        estimator: Estimator,
        problem: Problem,
        *,
        racing: bool = False,
        workers: Workers | None = None,
    ) -> None:
        self.problem = problem
        self.racing = racing
        self.workers = workers or Workers()
        self.failures = []
        self._refitter = Refitter(estimator, problem)
        self._is_validated = False
        self.notices = self._refitter.notices

    def evaluate(self, batch: Batch) -> Floats:
        subsets = [batch.subset(position) for position in range(len(batch))]
        n_scores = self.problem.n_scores
        if not self.racing or n_scores == 1:
            return self._losses(subsets, range(n_scores))
        losses = np.empty((len(subsets), n_scores))
        sizes = np.array([len(subset) for subset in subsets])
        for size in np.unique(sizes):
            positions = np.flatnonzero(sizes == size)
            losses[positions] = self._race([subsets[position] for position in positions])
        return losses

    def _race(self, subsets: Sequence[Subset]) -> Floats:
        def score(rivals: Ints, folds: range) -> Floats:
            return self._losses([subsets[rival] for rival in rivals], folds)

        if len(subsets) <= FINALISTS:
            return self._losses(subsets, range(self.problem.n_scores))
        return race(score, len(subsets), self.problem.n_scores)

    def _losses(self, subsets: Sequence[Subset], scores: range) -> Floats:
        outcomes = self._validate_on(subsets, scores)
        outcomes += self._share_out(subsets[len(outcomes) :], scores)
        return self._tabulate(outcomes, len(scores))

    def _validate_on(self, subsets: Sequence[Subset], scores: range) -> list[Outcome]:
        """Score the first subsets with all of scikit-learn's checks, until one has passed them."""
        outcomes: list[Outcome] = []
        for subset in subsets:
            if self._is_validated:
                break
            task = RefitTask([subset], scores, checked=True)
            outcomes += dict(Workers().map(Refitter.answer, self._refitter, [task]))[0]
            self._is_validated = bool(subset) and not isinstance(outcomes[-1], Exception)
        return outcomes

    def _share_out(self, subsets: Sequence[Subset], scores: range) -> list[Outcome]:
        width = self.workers.width
        size = max(1, len(subsets) // (1 if width == 1 else width * _TASKS_PER_WORKER))
        tasks = [RefitTask(subsets[at : at + size], scores) for at in range(0, len(subsets), size)]
        answers = dict(self.workers.map(Refitter.answer, self._refitter, tasks))
        return [outcome for index in range(len(tasks)) for outcome in answers[index]]
