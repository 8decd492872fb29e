"""The families of models that the automatic choice draws on."""

from fewest.auto.models.custom import CustomModel
from fewest.auto.models.kernel import KernelModel
from fewest.auto.models.linear import LinearModel
from fewest.auto.models.neighbours import NeighbourModel
from fewest.auto.models.trees import TreeModel

Model = LinearModel | KernelModel | NeighbourModel | TreeModel | CustomModel
