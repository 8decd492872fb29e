"""One inner fold: it orders the columns and fits models on its training rows alone."""

from collections.abc import Sequence

from fewest.auto.config import Config
from fewest.auto.designs import Designs
from fewest.auto.orders import Orders
from fewest.core.arrays import Floats, Ints
from fewest.data import Dataset
from fewest.models.base import Pipeline, Setting

_VALUES_WORTH_KEEPING = 2_000_000


class InnerFold:
    def __init__(
        self, data: Dataset, config: Config, train: Ints, test: Ints, deadline: float | None = None
    ) -> None:
        self.designs = Designs(data, config, train, test)
        self.orders = Orders(config, deadline)
        self._is_large = max(data.X.size, 4 * data.X.shape[1]) > _VALUES_WORTH_KEEPING

    def subset(self, pipeline: Pipeline, size: int) -> Ints:
        return self.orders.subset(self.designs, pipeline, size)

    def held_out_outputs(
        self, pipeline: Pipeline, units: Ints, settings: Sequence[Setting]
    ) -> Floats:
        design = self.designs[pipeline.style]
        training = self.designs.training(design.take(design.train, units))
        return pipeline.family.fit(training, settings).outputs(design.take(design.test, units))

    def rest(self) -> None:
        """Give back the memory of large designs; the orders, which cost more, stay."""
        if self._is_large:
            self.designs.forget()
