"""Shortens the menu before a search: by a ranking, and by setting exact copies aside."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewest.core.arrays import Ints
from fewest.core.errors import InputError
from fewest.core.menu import Menu
from fewest.core.units import Units
from fewest.ranking import rank_columns
from fewest.search.counting import free_units, largest_size, unit_costs
from fewest.selectors.inputs import Inputs
from fewest.selectors.samples import to_sample
from fewest.selectors.twins import first_copies
from fewest.selectors.wrapper_setup import Setup


def screened(setup: Setup, ranker: Any, count: int | None) -> Menu:
    """The kept units and the ``count`` best others. A bundle ranks as its best column.

    With a single split only its training rows are ranked, so that its test rows stay independent.
    """
    menu, units, folds = setup.menu, setup.menu.units, setup.folds
    if count is None or count >= len(free := free_units(menu.space)):
        return menu
    sample = to_sample(setup.inputs, units.members).take_columns(units.members)
    if folds is not None and len(folds) == 1:
        sample = sample.take_rows(folds.train(0))
    places = np.argsort(rank_columns(ranker, sample, limit=count, seed=setup.seed).order)
    unit_places = np.minimum.reduceat(places, units.starts[:-1])
    shorter = _without(menu, free[np.argsort(unit_places[free])[count:]])
    if largest_size(shorter.space) < menu.space.min_size:
        raise InputError(
            f"screen={count} leaves too few affordable columns to choose {menu.space.min_size}. "
            "Raise screen, or ask for fewer."
        )
    return shorter


def without_copies(menu: Menu, inputs: Inputs) -> tuple[Menu, dict[str, list[str]]]:
    """One of each set of identical columns, and the names of its twins.

    The one that stays is a kept one, or else the cheapest, or else the first. Copies remain on the
    menu only if the size asked for cannot be reached without them.
    """
    units, space = menu.units, menu.space
    singles = np.flatnonzero(units.widths == 1)
    if space.kept or space.costs is not None:
        is_free = ~np.isin(singles, space.kept)
        singles = singles[np.lexsort((unit_costs(space)[singles], is_free))]
    firsts = singles[first_copies(inputs.coded[0], units.members[units.starts[singles]])]
    is_copy = firsts != singles
    if not is_copy.any():
        return menu, {}
    twins: dict[str, list[str]] = {}
    for first, copy in zip(firsts[is_copy].tolist(), singles[is_copy].tolist(), strict=True):
        twins.setdefault(menu.name(first), []).append(menu.name(copy))
    shorter = _without(menu, np.setdiff1d(singles[is_copy], np.array(space.kept, dtype=np.intp)))
    return (shorter if largest_size(shorter.space) >= space.min_size else menu), twins


def _without(menu: Menu, leaving: Ints) -> Menu:
    units, space = menu.units, menu.space
    stays = np.ones(len(units), dtype=bool)
    stays[leaving] = False
    numbers, count = np.cumsum(stays) - 1, int(stays.sum())
    starts = np.concatenate([[0], np.cumsum(units.widths[stays])])
    return Menu(
        Units(units.members[np.repeat(stays, units.widths)], starts),
        replace(
            space,
            n_units=count,
            max_size=min(space.max_size, count),
            kept=tuple(numbers[list(space.kept)].tolist()),
            costs=None if space.costs is None else space.costs[stays],
        ),
        menu.column_names,
        {int(numbers[unit]): name for unit, name in menu.bundle_names.items() if stays[unit]},
    )
