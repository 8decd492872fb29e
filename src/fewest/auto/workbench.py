"""One inner fold: it orders the columns and fits models on its training rows alone."""

from collections.abc import Sequence

from scipy import sparse

from fewest.auto.designs import Designs
from fewest.auto.models.base import Setting
from fewest.auto.orders import Orders
from fewest.auto.pipelines import Pipeline
from fewest.auto.recipe import Recipe
from fewest.core.arrays import Floats, Ints
from fewest.core.dataset import Dataset

_CELLS_WORTH_KEEPING = 2_000_000


class Workbench:
    def __init__(
        self, data: Dataset, recipe: Recipe, train: Ints, test: Ints, deadline: float | None = None
    ) -> None:
        self._source = (data, recipe, train, test)
        self._designs: Designs | None = None
        self._is_large = (
            data.X.nnz if sparse.issparse(data.X) else data.X.size
        ) > _CELLS_WORTH_KEEPING
        self.orders = Orders(recipe, deadline)

    @property
    def designs(self) -> Designs:
        if self._designs is None:
            self._designs = Designs(*self._source)
        return self._designs

    def subset(self, pipeline: Pipeline, size: int) -> Ints:
        return self.orders.subset(self.designs, pipeline, size)

    def held_out_outputs(
        self, pipeline: Pipeline, units: Ints, settings: Sequence[Setting]
    ) -> Floats:
        design = self.designs[pipeline.style]
        model = pipeline.family.fit(
            self.designs.training(design.take(design.train, units)), settings
        )
        return model.outputs(design.take(design.test, units))

    def rest(self) -> None:
        """Give back the memory of large designs; the orders, which cost more, stay."""
        if self._is_large:
            self._designs = None
