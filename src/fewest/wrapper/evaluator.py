"""What an evaluator is: the one gate through which every subset gets its losses."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from fewest.core.arrays import Floats
from fewest.core.batches import Batch

Outcome = Floats | Exception
"""A subset's losses, or the reason that it has none."""


class Evaluator(ABC):
    """Turns batches into losses. It has no current subset, so any batch may follow any other."""

    engine: str
    """The name of the engine that does the work, or ``"refit"``."""

    reason: str | None = None
    """Why no engine could be used, where that is so."""

    failures: list[Exception]
    """What was raised by the candidates that could not be scored, earliest first."""

    @abstractmethod
    def evaluate(self, batch: Batch) -> Floats:
        """Losses ``(len(batch), n_scores)``. A failed or abandoned candidate gets infinity."""

    def _tabulate(self, outcomes: Sequence[Outcome], n_scores: int) -> Floats:
        """The losses of ``outcomes``. Each failure is noted, and gets infinity."""
        losses = np.full((len(outcomes), n_scores), np.inf)
        for position, outcome in enumerate(outcomes):
            if isinstance(outcome, Exception):
                # A traceback keeps the fold's data alive, so only the first failure has one.
                self.failures.append(outcome.with_traceback(None) if self.failures else outcome)
            else:
                losses[position] = outcome
        return losses
