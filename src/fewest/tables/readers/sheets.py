"""Which sheet, array or layer of a later file is the one that training read."""

from collections.abc import Collection

from fewest.core.errors import InputError, listing
from fewest.tables.recipe import TrainingFormat


def training_sheet(
    training: TrainingFormat | None, offered: Collection[str], kind: str, source: str
) -> str | None:
    """The name of training's, if it is among those ``offered``.

    One that the user had chosen may hold other values than the rest, so none stands in for it.
    """
    if training is None or training.recipe is None or training.recipe.sheet_kind != kind:
        return None
    name = str(training.options.sheet)
    if name in offered:
        return name
    if training.recipe.asked_sheet is None:
        return None
    raise InputError(
        f"Training read the {kind} {name!r}, but {source} has only {listing(offered) or '(none)'}. "
        "Add it, or choose one with --sheet."
    )
