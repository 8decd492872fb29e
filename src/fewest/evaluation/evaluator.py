"""What an evaluator is: the one gate through which every subset gets its losses."""

from abc import ABC, abstractmethod

from fewest.core.arrays import Floats
from fewest.core.batches import Batch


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
