"""The dataset, the entrance at which it is checked, and the problem that a search makes of it."""

from fewest.data.dataset import Dataset, Kind
from fewest.data.entrance import checked_table, make_dataset
from fewest.data.problem import Problem, Scorer

__all__ = ["Dataset", "Kind", "Problem", "Scorer", "checked_table", "make_dataset"]
