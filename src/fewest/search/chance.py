"""What the random searches share: legal random subsets, and a last look at smaller sizes."""

import numpy as np
from numpy.random import Generator

from fewest.core.arrays import Ints
from fewest.core.batches import Removals, Subsets
from fewest.core.space import Space
from fewest.core.units import Subset
from fewest.search.counting import free_units, largest_size, smallest_size
from fewest.search.moves import addable
from fewest.search.strategy import Steps

_MOST_TRIMMED_SIZES = 40


def random_subset(space: Space, random: Generator) -> Subset:
    """A legal subset whose size is uniform on a log scale, so wide tables get small ones too."""
    smallest = smallest_size(space)
    size = int(np.exp(random.uniform(np.log(smallest), np.log(largest_size(space) + 1))))
    count = max(size, smallest) - len(space.kept)
    return repaired(space, random.choice(free_units(space), count, replace=False), random)


def repaired(space: Space, wanted: Ints, random: Generator) -> Subset:
    """The kept units and the ``wanted`` ones that fit, filled up to the smallest size."""
    subset, wanted = space.kept, random.permutation(wanted)
    if space.budget is None:
        subset += tuple(wanted[: space.max_size - len(subset)].tolist())
    else:
        for unit in wanted.tolist():
            if unit in addable(space, subset):
                subset += (unit,)
    while len(subset) < smallest_size(space):
        subset += (int(random.choice(addable(space, subset))),)
    return tuple(sorted(subset))


def has_choice(space: Space) -> bool:
    return largest_size(space) > len(space.kept)


def trim(space: Space, subset: Subset) -> Steps[None]:
    """Score nested parts of ``subset``, least missed units out first.

    A random search carries idle columns along, and would give a size rule little to choose from.
    """
    n_spare = len(subset) - smallest_size(space)
    if n_spare <= 0:
        return
    units = space.removable(subset)
    losses = yield Removals(subset, units)
    order = units[np.argsort(-losses, kind="stable")].tolist()
    counts = np.arange(len(units) - n_spare, len(units) - 1)
    if len(counts) > _MOST_TRIMMED_SIZES:
        counts = counts[
            np.unique(np.geomspace(1, len(counts), _MOST_TRIMMED_SIZES).astype(int)) - 1
        ]
    yield Subsets([tuple(sorted((*space.kept, *order[:count]))) for count in counts])
