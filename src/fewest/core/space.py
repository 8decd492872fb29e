"""The subsets that a selection may return, and the constraints from users that define them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.checks import check_number
from fewest.core.errors import InputError, listing, unknown
from fewest.core.units import Subset, Units

Columns = str | int | Iterable[str | int]
"""Column names, positions from zero, or patterns such as ``"gyro_*"``."""

_COST_SLACK = 1e-9


@dataclass(frozen=True)
class Space:
    """All that a strategy knows about the data. Sizes count units, the kept ones included."""

    n_units: int
    max_size: int
    kept: Subset = ()
    costs: Floats | None = None
    budget: float | None = None
    min_size: int = 0
    """The smallest size wanted. Smaller subsets are legal, but a search need not visit them."""

    def cost(self, subset: Iterable[int]) -> float:
        units = list(subset)
        return float(len(units) if self.costs is None else self.costs[units].sum())

    def allows(self, subset: Subset) -> bool:
        """Whether ``subset`` is a legal answer. A search may pass through others."""
        return (
            len(subset) <= self.max_size
            and set(self.kept) <= set(subset)
            and money_left(self, subset) >= 0
        )

    def addable(self, subset: Subset) -> Ints:
        """The units that can join ``subset`` within the size and the budget."""
        fits = np.full(self.n_units, len(subset) < self.max_size)
        fits[list(subset)] = False
        if self.costs is not None and self.budget is not None:
            fits &= self.costs <= money_left(self, subset)
        return np.flatnonzero(fits)

    def removable(self, subset: Subset) -> Ints:
        return np.array([unit for unit in subset if unit not in self.kept], dtype=np.intp)

    def follow(self, order: Ints) -> Ints:
        """The kept units, then ``order`` less what does not fit, so later prefixes are legal."""
        kept = np.array(self.kept, dtype=np.intp)
        rest = order[~np.isin(order, kept)] if self.kept else order
        if self.costs is not None and self.budget is not None:
            left, affordable = money_left(self, self.kept), []
            for unit in rest:
                if self.costs[unit] <= left:
                    left -= self.costs[unit]
                    affordable.append(unit)
            rest = np.array(affordable, dtype=np.intp)
        return np.concatenate([kept, rest])[: self.max_size]


def money_left(space: Space, subset: Subset) -> float:
    """What can be spent on top of ``subset``, with room for rounding."""
    return np.inf if space.budget is None else space.budget - space.cost(subset) + _COST_SLACK


def unit_costs(space: Space) -> Floats:
    return np.ones(space.n_units) if space.costs is None else space.costs


@dataclass(frozen=True)
class Menu:
    """What can be chosen from a table: the units, their names and the legal subsets."""

    units: Units
    space: Space
    column_names: Sequence[str]
    bundle_names: Mapping[int, str]

    def name(self, unit: int) -> str:
        return self.bundle_names.get(unit) or self.column_names[self.units[unit][0]]


def build_menu(
    names: Sequence[str],
    *,
    keep: Columns | None = None,
    drop: Columns | None = None,
    bundles: Mapping[str, Columns] | Sequence[Columns] | None = None,
    costs: Mapping[Any, float] | Sequence[float] | Floats | None = None,
    budget: float | None = None,
    max_features: int | None = None,
) -> Menu:
    """Check a user's constraints against the columns, and refuse what cannot be met.

    ``costs`` is one number for each column, or a mapping from columns, patterns and bundle names.
    The narrowest match counts, and a bundle without a cost of its own costs the sum of its columns.
    """
    if all(limit is None for limit in (keep, drop, bundles, costs, budget)) and len(names):
        space = Space(len(names), _max_size(max_features, len(names), 0))
        return Menu(Units.single(len(names)), space, names, {})
    finder = ColumnFinder(names)
    groups = _resolve_bundles(bundles, finder)
    dropped, kept_columns = finder.find(drop, groups), finder.find(keep, groups)
    if (both := np.intersect1d(dropped, kept_columns)).size:
        raise InputError(f"{listing(names[c] for c in both)} is both kept and dropped. Choose one.")
    units, bundle_names = _form_units(len(names), groups, dropped)
    unit_of_member = np.repeat(np.arange(len(units)), units.widths)
    kept = tuple(np.unique(unit_of_member[np.isin(units.members, kept_columns)]).tolist())
    unit_costs = None if costs is None else _unit_costs(costs, finder, units, bundle_names, groups)
    max_size = _max_size(max_features, len(units), len(kept))
    space = Space(len(units), max_size, kept, unit_costs, budget)
    _check_budget(space)
    return Menu(units, space, names, bundle_names)


class ColumnFinder:
    """Looks columns up by name, position or pattern."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def find(self, wanted: Columns | None, bundles: Mapping[str, Ints] | None = None) -> Ints:
        items: Any = [] if wanted is None else wanted
        items = items if isinstance(items, Iterable) and not isinstance(items, str) else [items]
        found = [column for item in items for column in self._match(item, bundles or {})]
        return np.unique(np.array(found, dtype=np.intp))

    def broadest_first(self, wanted: Iterable[str | int]) -> list[str | int]:
        """An order in which a name overrides a pattern, and a narrow pattern a wide one."""
        return sorted(wanted, key=lambda item: -len(self._match(item, {})))

    def _match(self, item: Any, bundles: Mapping[str, Ints]) -> list[int]:
        _check_reference(item)
        if isinstance(item, Integral):
            if not 0 <= int(item) < len(self.names):
                raise InputError(
                    f"There is no column {item}. Positions run from 0 to {len(self.names) - 1}."
                )
            return [int(item)]
        if item in bundles:
            return bundles[item].tolist()
        if item in self._positions:
            return [self._positions[item]]
        pattern = str(item).strip().casefold()
        folded = [name.casefold() for name in self.names]
        matches = [position for position, name in enumerate(folded) if name == pattern] or [
            position for position, name in enumerate(folded) if fnmatchcase(name, pattern)
        ]
        if not matches:
            raise unknown("column", item, self.names)
        return matches


def _check_reference(item: object) -> None:
    if isinstance(item, bool | np.bool_):
        raise InputError("Columns cannot be given as a mask. Give numpy.flatnonzero(mask).")
    if isinstance(item, list | tuple | set | slice | np.ndarray):
        raise InputError(f"{item!r} is not a column. Give each by name, position or pattern.")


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
