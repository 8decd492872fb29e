"""One training set of the comparison: its subsets, and what models say of its held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewest.auto.config import Config
from fewest.auto.designs import Designs
from fewest.auto.fitting import fit_model
from fewest.auto.orders import Orders
from fewest.core.arrays import Floats, Ints
from fewest.data import Dataset
from fewest.models.base import Pipeline

FIT_FAILURES = (ValueError, ArithmeticError, np.linalg.LinAlgError)
_VALUES_WORTH_KEEPING = 2_000_000


@dataclass(frozen=True)
class Candidate:
    """A pipeline at one size, with the positions of the settings to try."""

    pipeline: int
    size: int
    settings: tuple[int, ...]


@dataclass(frozen=True)
class Groundwork:
    """What an inner fold has worked out, without its rows, for another process to take up."""

    orders: Orders
    rankings: dict[str, object]
    outputs: dict[Candidate, Floats]


class InnerFold:
    def __init__(
        self, data: Dataset, config: Config, train: Ints, test: Ints, deadline: float | None = None
    ) -> None:
        self.designs = Designs(data, config, train, test)
        self.orders = Orders(config, deadline, is_final=len(train) == data.n_rows)
        self.known: dict[Candidate, Floats] = {}
        """Held-out outputs that were worked out ahead of the race."""
        self._is_large = max(data.X.size, 4 * data.X.shape[1]) > _VALUES_WORTH_KEEPING

    def subset(self, pipeline: Pipeline, size: int) -> Ints:
        return self.orders.subset(self.designs, pipeline, size)

    def held_out_outputs(self, pipeline: Pipeline, units: Ints, settings: Sequence[int]) -> Floats:
        design, chosen = self.designs[pipeline.style], [pipeline.settings[at] for at in settings]
        training = self.designs.training(design.take(design.train, units))
        model = fit_model(pipeline.family, training, chosen, self.designs.config.metric)
        return model.outputs(design.take(design.test, units))

    def rest(self) -> None:
        """Give back the memory of large designs; the orders, which cost more, stay."""
        if self._is_large:
            self.designs.forget()

    def hand_over(self) -> Groundwork:
        return Groundwork(self.orders, self.designs.rankings(), self.known)

    def take_up(self, groundwork: Groundwork) -> None:
        self.orders, self.known = groundwork.orders, groundwork.outputs
        self.designs.recall(groundwork.rankings)
