"""Sets units aside before a search: by a ranking, and where they are exact copies."""

from typing import Any

import numpy as np

from fewest.core.constraints import Constraints
from fewest.core.errors import InputError
from fewest.data import Dataset
from fewest.data.hashing import first_copies
from fewest.ranking import rank_columns
from fewest.search.counting import free_units, largest_size, unit_costs
from fewest.selectors.criteria import Setup
from fewest.selectors.samples import to_sample


def screened(setup: Setup, ranker: Any, count: int | None) -> Constraints:
    """The kept units and the ``count`` best others. A bundle ranks as its best column.

    With a single split only its training rows are ranked, so that its test rows stay independent.
    """
    constraints, units, folds = setup.constraints, setup.constraints.units, setup.folds
    if count is None or count >= len(free := free_units(constraints.space)):
        return constraints
    sample = to_sample(setup.data, units.members).take_columns(units.members)
    if folds is not None and len(folds) == 1:
        sample = sample.take_rows(folds.train(0))
    places = np.argsort(rank_columns(ranker, sample, limit=count, seed=setup.seed).order)
    unit_places = np.minimum.reduceat(places, units.starts[:-1])
    shorter = constraints.without(free[np.argsort(unit_places[free])[count:]])
    if largest_size(shorter.space) < constraints.space.min_size:
        raise InputError(
            f"screen={count} leaves too few affordable columns to choose "
            f"{constraints.space.min_size}. Raise screen, or ask for fewer."
        )
    return shorter


def without_copies(
    constraints: Constraints, data: Dataset
) -> tuple[Constraints, dict[str, list[str]]]:
    """One of each set of identical columns, and the names of its twins.

    The one that stays is a kept one, or else the cheapest, or else the first. Copies stay
    only if the size asked for cannot be reached without them.
    """
    units, space = constraints.units, constraints.space
    singles = np.flatnonzero(units.widths == 1)
    if space.kept or space.costs is not None:
        is_free = ~np.isin(singles, space.kept)
        singles = singles[np.lexsort((unit_costs(space)[singles], is_free))]
    firsts = singles[first_copies(data.coded[0], units.members[units.starts[singles]])]
    is_copy = firsts != singles
    if not is_copy.any():
        return constraints, {}
    twins: dict[str, list[str]] = {}
    for first, copy in zip(firsts[is_copy].tolist(), singles[is_copy].tolist(), strict=True):
        twins.setdefault(constraints.name(first), []).append(constraints.name(copy))
    shorter = constraints.without(
        np.setdiff1d(singles[is_copy], np.array(space.kept, dtype=np.intp))
    )
    return (shorter if largest_size(shorter.space) >= space.min_size else constraints), twins
