"""From a user's arguments to the data and recipe that the work needs, refusing early."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from fewest.api.estimators import named_models
from fewest.auto.recipe import Recipe
from fewest.core.errors import InputError, unknown
from fewest.core.metrics import get_metric
from fewest.core.space import ColumnFinder, Columns, build_menu
from fewest.search import get_strategy
from fewest.tables import ReadOptions, Study, Table, build_study, read_costs, read_table

ASSESSMENTS = ("auto", "nested", "bbc", "holdout", "none")
_STUDY = ("target", "labels", "task", "positive", "group", "time", "weight", "keep", "drop")
_RECIPE = ("search", "tune", "size_rule", "effort", "seed", "max_evaluations")
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class Request:
    source: str
    study: Study
    recipe: Recipe
    assess: str


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    known = [each.name for each in fields(ReadOptions)]
    for name in given:
        if name not in known:
            raise unknown("option", name, known)
    return ReadOptions(**given)


def make_request(data: Any, options: Mapping[str, Any], reading: Mapping[str, Any]) -> Request:
    if options["assess"] not in ASSESSMENTS:
        raise unknown("assessment", options["assess"], ASSESSMENTS)
    if options["assess"] == "bbc" and (options["size_rule"], options["tune"]) != ("auto", "joint"):
        raise InputError(
            "--assess bbc takes the best of a fixed list of candidates. "
            "Leave out --size-rule and --tune, or use --assess nested."
        )
    if options["search"] is not None:
        get_strategy(options["search"])
    table = read_table(data, read_options(reading))
    study = build_study(table, **{name: options[name] for name in _STUDY})
    names, bundles = study.dataset.names, _bundles(options["bundle"], table, study)
    menu = build_menu(
        names,
        keep=_among(options["keep"], table, study) or None,
        bundles=bundles,
        costs=_costs(options["costs"], bundles, table, study),
        budget=options["budget"],
        max_features=options["max_features"],
    )
    metric, models = (
        get_metric(options["metric"], study.dataset.task),
        named_models(options["models"]),
    )
    recipe = Recipe(metric, menu, models, **{name: options[name] for name in _RECIPE})
    return Request(table.source, study, recipe, options["assess"])


def seconds(limit: float | str) -> float:
    """A time limit in seconds.

    >>> seconds("90"), seconds("5m"), seconds("1h30m")
    (90.0, 300.0, 5400.0)
    """
    total = float(limit) if isinstance(limit, Real) else 0.0
    if isinstance(limit, str) and re.fullmatch(r"(\d+(\.\d+)? ?(min|s|m|h|d)? ?)+", limit):
        parts = re.findall(r"([\d.]+) ?([a-z]*)", limit)
        total = sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
    if not total > 0:
        raise InputError(f"The time limit is {limit!r}. Give one such as 90s, 5m or 2h.")
    return total


def _among(wanted: Columns | None, table: Table, study: Study) -> list[int]:
    """Where columns of the table lie among the candidates. Those set aside are left out."""
    if wanted is None:
        return []
    return np.flatnonzero(
        np.isin(study.schema.positions, ColumnFinder(table.names).find(wanted))
    ).tolist()


def _bundles(given: Any, table: Table, study: Study) -> dict[str, list[int]]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        pairs = [
            str(each).partition("=") for each in ([given] if isinstance(given, str) else given)
        ]
        if not all(name and columns for name, _, columns in pairs):
            raise InputError("A bundle is written NAME=COLUMNS, such as gyro=gyro_* or size=w,h.")
        given = {name: columns.split(",") for name, _, columns in pairs}
    return {str(name): _among(columns, table, study) for name, columns in given.items()}


def _costs(given: Any, bundles: Mapping[str, Any], table: Table, study: Study) -> Any:
    """Costs by bundle name or candidate position, so that a column set aside may have one."""
    if given is None:
        return None
    if isinstance(given, str | PathLike):
        given = read_costs(given)
    if not hasattr(given, "items"):
        if len(given) == len(study.dataset.names):
            return given
        roles = {place.position for place in study.schema.roles.values()}
        columns = [at for at in range(len(table.names)) if at not in roles]
        if len(given) != len(columns):
            raise InputError(
                f"There are {len(given)} costs for {len(columns)} columns. Give one each."
            )
        given = dict(zip(columns, given, strict=True))
    finder, places = (
        ColumnFinder(table.names),
        {at: n for n, at in enumerate(study.schema.positions.tolist())},
    )
    costs = {name: cost for name, cost in given.items() if name in bundles}
    for name, cost in given.items():
        found = [] if name in bundles else finder.find(name).tolist()
        costs |= {places[at]: cost for at in found if at in places}
    return costs
