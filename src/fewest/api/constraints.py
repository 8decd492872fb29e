"""A user's constraints name columns of the table; the search knows only the candidates.

The two differ by the target, the columns that describe rows, and those that were set aside.
"""

from collections.abc import Mapping
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np

from fewest.api.options import Options
from fewest.core.columns import Columns, listed
from fewest.core.constraints import Constraints, build_constraints
from fewest.core.errors import InputError, listing
from fewest.tables import Study, read_costs


def table_constraints(options: Options, study: Study) -> tuple[Constraints, tuple[int, ...]]:
    """The constraints, and the units among the kept ones that are only covariates."""
    candidates, named = _CandidateColumns(study), named_bundles(options.bundle)
    bundles = {name: candidates.find(columns) for name, columns in named.items()}
    bundles = {name: members for name, members in bundles.items() if members}
    kept, covariates = (
        candidates.find(unbundled(own, named)) for own in (options.keep, options.adjust)
    )
    if both := sorted({*kept} & {*covariates}):
        raise InputError(f"{listing(both)} is named in both --keep and --adjust. Choose one.")
    costs = _named_costs(options.costs, study)
    if costs is not None:  # The model does not need a covariate, so it is not paid for.
        costs = candidates.priced(costs, bundles, named) | dict.fromkeys(covariates, 0)
    limits: dict[str, Any] = {"bundles": bundles or None, "costs": costs, "budget": options.budget}
    build = partial(build_constraints, study.dataset.names, **limits)
    units = build(keep=covariates, budget=None).space.kept if covariates else ()
    most = options.max_features
    most = most + len(units) if isinstance(most, Integral) and most > 0 else most
    return build(keep=[*kept, *covariates] or None, max_features=most), units


def named_bundles(given: Any) -> dict[str, Columns]:
    """Bundles from a mapping, or from text as the command line gives it.

    >>> named_bundles(["gyro=gyro_*", "size=w,h"])
    {'gyro': ['gyro_*'], 'size': ['w', 'h']}
    """
    if isinstance(given, Mapping):
        return {str(name): columns for name, columns in given.items()}
    bundles: dict[str, list[str]] = {}
    for text in listed(given):
        name, _, columns = str(text).partition("=")
        if not (name and columns):
            raise InputError("A bundle is written NAME=COLUMNS, such as gyro=gyro_* or size=w,h.")
        bundles.setdefault(name, []).extend(columns.split(","))
    return dict(bundles)


def unbundled(wanted: Columns | None, bundles: Mapping[str, Columns]) -> list[str | int]:
    """``wanted``, with each bundle's name replaced by its columns."""
    return [column for item in listed(wanted) for column in listed(bundles.get(item, [item]))]


class _CandidateColumns:
    def __init__(self, study: Study) -> None:
        self._finder, self._positions = study.finder, study.schema.positions

    def find(self, wanted: Columns) -> list[str]:
        """The names of those of these columns that are candidates."""
        found = self._finder.find(wanted)
        return [self._finder.names[at] for at in found[np.isin(found, self._positions)]]

    def priced(
        self, costs: Mapping[Any, Any], bundles: Mapping[str, Any], named: Mapping[str, Any]
    ) -> dict[Any, Any]:
        """Costs by candidate or by bundle. What was set aside may have a cost, which is ignored."""
        of_columns = {
            column: costs[name]
            for name in self._finder.broadest_first(name for name in costs if name not in named)
            for column in self.find(name)
        }
        return of_columns | {name: cost for name, cost in costs.items() if name in bundles}


def column_costs(given: Any, bundles: Mapping[str, Columns]) -> Any:
    """The costs that are not those of bundles: a mapping, or a list with one for each column."""
    if given is None:
        return None
    given = read_costs(given) if isinstance(given, str | PathLike) else given
    if not hasattr(given, "items"):
        return listed(given)
    return {name: cost for name, cost in given.items() if name not in bundles}


def _named_costs(given: Any, study: Study) -> Mapping[Any, Any] | None:
    """Costs from a file, a mapping, or a list with one for each column or each candidate."""
    if given is None:
        return None
    if isinstance(given, str | PathLike):
        return read_costs(given)
    if hasattr(given, "items"):
        return dict(given.items())
    names = study.finder.names
    roles = {place.position for place in study.schema.roles.values()}
    columns, costs = [at for at in range(len(names)) if at not in roles], listed(given)
    for positions in (columns, study.schema.positions.tolist()):
        if len(costs) == len(positions):
            return {names[at]: cost for at, cost in zip(positions, costs, strict=True)}
    raise InputError(f"There are {len(costs)} costs for {len(columns)} columns. Give one each.")
