"""What a model of survival times or of counts says of new rows."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from fewest.core.arrays import Floats
from fewest.core.errors import InputError, Notice
from fewest.record import Record
from fewest.tables import Table
from fewest.tables.events import check_horizon, read_exposures
from fewest.targets.follow_up import short_follow_up
from fewest.targets.links import Hazard


def exposures(record: Record, table: Table, notices: list[Notice]) -> Floats | None:
    """What turns the model's rates into counts. None where they need nothing."""
    target = record.schema.target
    if target is None or target.exposure is None:
        return None
    if (column := record.schema.second_column(table, notices)) is not None:
        return read_exposures(column, np.arange(table.n_rows))
    raise InputError(
        f"Training used {target.exposure!r} as the exposure, but {table.source} has no such "
        "column. Add it, with 1 in each row to get the counts for one unit."
    )


def hazard_at(record: Record, horizon: Any) -> Hazard | None:
    """The model's link for chances by ``horizon``, or by the run's own. None for other targets."""
    link, target = record.predictor.decision.inverse_link, record.schema.target
    if not isinstance(link, Hazard) or target is None or target.follow_up is None:
        if horizon is not None:
            raise InputError("A horizon is for survival times, unlike this target. Leave it out.")
        return None
    if horizon is None:
        return link
    return replace(link, horizon=check_horizon(horizon, target.follow_up.longest))


def horizon_notices(record: Record, horizon: Any) -> list[Notice]:
    """For chances by a time that the baseline hazard hardly reaches."""
    if (hazard := hazard_at(record, horizon)) is None:
        return []
    assert record.schema.target is not None and record.schema.target.follow_up is not None
    until = record.schema.target.follow_up.well_followed_until
    if until is None:  # Up to format 2, time order left the hazard to the latest rows alone.
        is_cut = record.data.is_timed and hazard.horizon > 1.25 * hazard.times.max(initial=0)
        until = float(hazard.times.max(initial=0)) if is_cut else np.inf
    return list(short_follow_up(hazard.horizon, until, "the rows behind the baseline hazard"))


def chance_columns(record: Record, outputs: Floats, horizon: Any) -> dict[str, Floats]:
    """The chance of the event by the horizon, under the name that a score sheet gives it."""
    if (hazard := hazard_at(record, horizon)) is None:
        return {}
    return {hazard.heading: hazard.predictions(outputs, "chance")[0]}
