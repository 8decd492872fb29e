"""From a user's constraints to the units that can be chosen, and their legal subsets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.checks import check_number
from fewest.core.columns import ColumnFinder, Columns
from fewest.core.errors import InputError, listing
from fewest.core.space import Space
from fewest.core.units import Units


@dataclass(frozen=True)
class Constraints:
    """What can be chosen from a table: the units, their names and the legal subsets."""

    units: Units
    space: Space
    column_names: Sequence[str]
    bundle_names: Mapping[int, str]

    def name(self, unit: int) -> str:
        return self.bundle_names.get(unit) or self.column_names[self.units[unit][0]]

    def without(self, leaving: Ints) -> "Constraints":
        """The same constraints on the units that stay, renumbered from zero."""
        units, space = self.units, self.space
        stays = np.ones(len(units), dtype=bool)
        stays[leaving] = False
        numbers, count = (np.cumsum(stays) - 1).tolist(), int(stays.sum())
        starts = np.concatenate([[0], np.cumsum(units.widths[stays])])
        kept = tuple(numbers[unit] for unit in space.kept if stays[unit])
        costs = None if space.costs is None else space.costs[stays]
        return Constraints(
            Units(units.members[np.repeat(stays, units.widths)], starts),
            replace(
                space, n_units=count, max_size=min(space.max_size, count), kept=kept, costs=costs
            ),
            self.column_names,
            {numbers[unit]: name for unit, name in self.bundle_names.items() if stays[unit]},
        )


def build_constraints(
    names: Sequence[str],
    *,
    keep: Columns | None = None,
    drop: Columns | None = None,
    bundles: Mapping[str, Columns] | Sequence[Columns] | None = None,
    costs: Mapping[Any, float] | Sequence[float] | Floats | None = None,
    budget: float | None = None,
    max_features: int | None = None,
    labels: Sequence[str] = (),
) -> Constraints:
    """Check a user's constraints against the columns, and refuse what cannot be met.

    ``costs`` is one number for each column, or a mapping from columns, patterns and bundle names.
    The narrowest match counts, and a bundle without a cost of its own costs the sum of its columns.
    """
    if all(limit is None for limit in (keep, drop, bundles, costs, budget)) and len(names):
        space = Space(len(names), _max_size(max_features, len(names), 0))
        return Constraints(Units.single(len(names)), space, names, {})
    finder = ColumnFinder(names, labels=labels)
    groups = _resolve_bundles(bundles, finder)
    dropped, kept_columns = finder.find(drop, groups), finder.find(keep, groups)
    if (both := np.intersect1d(dropped, kept_columns)).size:
        raise InputError(f"{listing(names[c] for c in both)} is both kept and dropped. Choose one.")
    units, bundle_names = _form_units(len(names), groups, dropped)
    unit_of_member = units.owners
    kept = tuple(np.unique(unit_of_member[np.isin(units.members, kept_columns)]).tolist())
    unit_costs = None if costs is None else _unit_costs(costs, finder, units, bundle_names, groups)
    max_size = _max_size(max_features, len(units), len(kept))
    space = Space(len(units), max_size, kept, unit_costs, budget)
    _check_budget(space)
    return Constraints(units, space, names, bundle_names)


def _resolve_bundles(
    bundles: Mapping[str, Columns] | Sequence[Columns] | None, finder: ColumnFinder
) -> dict[str, Ints]:
    if isinstance(bundles, Mapping):
        found = {str(name): finder.find(columns) for name, columns in bundles.items()}
    else:
        listed: list[Any] = [bundles] if np.isscalar(bundles) else list(bundles or ())
        members = [finder.find(columns) for columns in listed]
        if listed and all(map(np.isscalar, listed)) and all(len(each) == 1 for each in members):
            raise InputError(
                f"bundle={bundles!r} joins no columns, since each item is a bundle of its own. "
                "Write it like {'size': ['width', 'height']}."
            )
        found = {"+".join(finder.names[c] for c in columns): columns for columns in members}
    owner: dict[int, str] = {}
    for name, columns in found.items():
        for column in columns.tolist():
            if owner.setdefault(column, name) != name:
                raise InputError(
                    f"Column {finder.names[column]!r} is in the bundles {owner[column]!r} and "
                    f"{name!r}. Put it in one."
                )
    return found


def _form_units(
    n_columns: int, bundles: Mapping[str, Ints], dropped: Ints
) -> tuple[Units, dict[int, str]]:
    """Units in the order of their first columns, and the names of those that are bundles."""
    columns = np.setdiff1d(np.arange(n_columns), dropped, assume_unique=True)
    if columns.size == 0:
        raise InputError("Every column is dropped. Leave at least one to choose from.")
    if not bundles:
        return Units.single(columns), {}
    leader, leader_names = np.arange(n_columns), {}
    for name, members in bundles.items():
        if (left := np.setdiff1d(members, dropped)).size:
            leader[left] = left[0]
            leader_names[int(left[0])] = name
    members = columns[np.argsort(leader[columns], kind="stable")]
    leaders, starts = np.unique(leader[members], return_index=True)
    names = {int(np.searchsorted(leaders, first)): name for first, name in leader_names.items()}
    return Units(members, np.append(starts, len(members))), names


def _unit_costs(
    costs: Any,
    finder: ColumnFinder,
    units: Units,
    bundle_names: Mapping[int, str],
    bundles: Mapping[str, Ints],
) -> Floats:
    by_column = np.full(len(finder.names), np.nan)
    if hasattr(costs, "items"):
        given = {name: _cost(name, cost) for name, cost in costs.items()}
        for name in finder.broadest_first(name for name in given if name not in bundles):
            by_column[finder.find(name)] = given[name]
    elif np.ndim(costs) != 1:
        raise InputError(f"costs is {costs!r}. Give a mapping, or one number for each column.")
    elif len(costs) == len(by_column):
        given = {}
        by_column[:] = [_cost(*pair) for pair in zip(finder.names, costs, strict=True)]
    else:
        raise InputError(
            f"There are {len(costs)} costs for {len(by_column)} columns. Give one each."
        )
    by_unit = np.add.reduceat(by_column[units.members], units.starts[:-1])
    for unit, name in bundle_names.items():
        by_unit[unit] = given.get(name, by_unit[unit])
    if (unpriced := np.flatnonzero(np.isnan(by_unit))).size:
        missing = (bundle_names.get(u) or finder.names[units[u][0]] for u in unpriced.tolist())
        raise InputError(
            f"No cost is given for {listing(missing)}. Give each a cost; 0 means free."
        )
    return by_unit


def _cost(name: object, cost: Any) -> float:
    check_number(f"The cost of {name!r}", cost)
    return float(cost)


def _max_size(max_features: int | None, n_units: int, n_kept: int) -> int:
    if max_features is None:
        return n_units
    if not isinstance(max_features, Integral) or max_features < 0:
        raise InputError(f"max_features is {max_features!r}. Use a whole number of zero or more.")
    if max_features < n_kept:
        raise InputError(
            f"{n_kept} columns are kept, but max_features is {max_features}. "
            f"Raise it to {n_kept} or more, or keep fewer."
        )
    return min(int(max_features), n_units)


def _check_budget(space: Space) -> None:
    if space.budget is None:
        return
    if space.costs is None:
        raise InputError("A budget needs costs. Give the cost of each column too.")
    check_number("budget", space.budget)
    if not space.allows(space.kept):
        needed = space.cost(space.kept)
        raise InputError(
            f"The kept columns cost {needed:g}, above the budget of {space.budget:g}. "
            f"Raise the budget to {needed:g} or more, or keep fewer."
        )
