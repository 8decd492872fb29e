"""The options that shape a model: ``monotone``, and a scorecard's ``points``."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fewest.core.arrays import Ints
from fewest.core.errors import InputError, listing
from fewest.models.monotone import Direction
from fewest.models.points import PointScale
from fewest.models.scorecard import Scorecard
from fewest.tables import Study, Table
from fewest.tables.values.ordering import level_ranks, ranks_in

_WORDS = {
    **dict.fromkeys(("up", "increasing", "1", "+1"), Direction.UP),
    **dict.fromkeys(("down", "decreasing", "-1"), Direction.DOWN),
    **dict.fromkeys(("free", "0"), Direction.FREE),
}


def with_directions(study: Study, table: Table, monotone: Any) -> Study:
    """The study with the order of each category's levels, and the directions that were asked."""
    data, types = study.dataset, study.schema.types
    found = {
        at: level_ranks(types[at], table.level_orders.get(data.names[at], ()))
        for at, kind in data.kinds.items()
        if kind == "category"
    }
    directions: dict[int, int] = {}
    for at, given in _by_column(study, monotone).items():
        name = data.names[at]
        if (order := _listed_levels(given)) is not None and at in found:
            found[at], directions[at] = _ranks(order, types[at].levels, name), Direction.UP.value
        elif (direction := _WORDS.get(str(given).strip().lower())) is None:
            raise InputError(f"--monotone has {given!r} for {name!r}. Use up, down or free.")
        elif direction and at in found and found[at] is None:
            raise InputError(
                f"The levels of {name!r} ({listing(types[at].levels)}) have no clear order for "
                "--monotone. List them from the lowest prediction to the highest, as in "
                f"--monotone '{name}=low<middle<high'."
            )
        else:
            directions[at] = direction.value
    if any(directions.values()) and data.n_classes > 2:
        raise InputError(
            f"With {data.n_classes} classes no prediction goes up or down. "
            "Leave out --monotone, or make the target two classes or a number."
        )
    ranks = {at: own for at, own in found.items() if own is not None}
    return replace(study, dataset=replace(data, directions=directions, level_ranks=ranks))


def _by_column(study: Study, monotone: Any) -> dict[int, Any]:
    """What was asked of each candidate. A name overrides a pattern."""
    if monotone is None:
        return {}
    if not isinstance(monotone, Mapping):
        raise InputError(f'monotone is {monotone!r}. Write it like {{"income": "down"}}.')
    candidates = {position: at for at, position in enumerate(study.schema.positions.tolist())}
    return {
        candidates[position]: monotone[key]
        for key in study.finder.broadest_first(monotone)
        for position in study.finder.find(key).tolist()
        if position in candidates
    }


def _listed_levels(given: Any) -> list[str] | None:
    """A list, or text such as ``low<high``, in which a level may itself begin with ``<``."""
    if isinstance(given, list | tuple):
        return [str(level) for level in given]
    levels = re.findall(r"\s*(<?[^<]+)<?", given) if isinstance(given, str) else []
    return [level.strip() for level in levels] if len(levels) > 1 else None


def _ranks(order: Sequence[str], levels: Sequence[str], name: str) -> Ints:
    if (ranks := ranks_in(order, levels)) is None:
        lacking = [level for level in levels if ranks_in(order, [level]) is None]
        raise InputError(
            f"The order of {name!r} in --monotone lacks {listing(lacking)}. "
            "Give every level a place, or name it with --missing."
        )
    return ranks


def with_scale(models: Any, points: Any) -> Any:
    """``models`` with a scorecard on the user's scale in place of its name."""
    if points is None:
        return models
    card, listed = Scorecard(PointScale.checked(points)), models if isinstance(models, list) else []
    scaled = [card if str(model).lower() == card.name else model for model in listed]
    if card not in scaled:
        raise InputError("--points scales a scorecard. Add --models scorecard, or leave it out.")
    return scaled
