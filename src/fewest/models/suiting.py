"""Which of the offered models suit the directions that were asked for."""

from collections.abc import Sequence

from fewest.core.errors import InputError, listing
from fewest.data import Dataset
from fewest.models.base import Pipeline
from fewest.models.registry import FAMILIES


def obeying(pipelines: Sequence[Pipeline], data: Dataset) -> list[Pipeline]:
    """In rows of unit length, every column moves all the others, so that style cannot obey."""
    if not data.is_directed:
        return list(pipelines)
    left = [
        pipeline
        for pipeline in pipelines
        if pipeline.family.obeys_directions and pipeline.style != "counts"
    ]
    if not left:
        named = listing(dict.fromkeys(pipeline.family.name for pipeline in pipelines))
        able = (
            family.name
            for family in FAMILIES
            if family.obeys_directions and data.task in family.tasks
        )
        raise InputError(f"{named} cannot be held to --monotone. Use {', '.join(able)}.")
    return left
