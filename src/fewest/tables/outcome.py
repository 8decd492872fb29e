"""The true values of a later table, matched to the target of training."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fewest.core.arrays import Array, Floats, Ints
from fewest.core.errors import InputError, Notice, listing
from fewest.core.rows import Rows
from fewest.tables.target import Label, TargetColumn, match_label
from fewest.tables.values.columns import Column
from fewest.tables.values.spellings import ALWAYS_MISSING, as_text, fold
from fewest.targets import Target


@dataclass(frozen=True)
class Outcome:
    """The true values of a later table, for those of its rows that have one."""

    response: Target
    labelled: Ints
    """The positions of the rows that have a target."""
    rows: Rows
    classes: Array | None
    notices: list[Notice]

    @property
    def target(self) -> Array:
        """Numbers, or codes into ``classes``."""
        return self.response.values


def read_target(
    column: Column, target: TargetColumn, label_map: Mapping[Any, Any] | None
) -> Floats:
    """A later table's codes or values, with NaN where a row has none."""
    if target.classes is None:
        if label_map:
            raise InputError("--label-map renames classes, but the target is a number. Drop it.")
        values = column.read(target.type)
        return np.where(np.isinf(values), np.nan, values)
    is_spelled = column.cells.dtype == pl.String or isinstance(target.classes[0], str)
    known = map(str, target.classes)
    text = column.relabelled(target.type, known) if is_spelled else as_text(column.cells)
    labels = text.drop_nulls().unique(maintain_order=True).to_list()
    renamed = {fold(str(old)): str(new) for old, new in (label_map or {}).items()}
    codes = {
        label: match_label(renamed.get(fold(label), label), target.classes) for label in labels
    }
    absent = {*ALWAYS_MISSING, "na", *column.absent, *target.type.missing_text}
    strange = [label for label, code in codes.items() if code is None and fold(label) not in absent]
    codes |= _match_punctuated(strange, target.classes, column)
    return np.array([codes.get(label) for label in text], dtype=np.float64)


def _match_punctuated(
    labels: list[str], classes: tuple[Label, ...], column: Column
) -> dict[str, int | None]:
    bare = tuple(str(known).strip(".'\" ") for known in classes)
    codes = {label: match_label(label.strip(".'\" "), bare) for label in labels}
    if strange := [label for label, code in codes.items() if code is None]:
        raise InputError(
            f"{column.table.source} has the labels {listing(strange)}, but training had "
            f"{listing(classes)}. Map each with --label-map OLD=NEW, or remove those rows."
        )
    if labels:
        matched = listing(classes[code] for code in codes.values() if code is not None)
        message = (
            f"The labels {listing(labels)} were taken as {matched}, from which they differ only "
            "in punctuation. To match them otherwise, use --label-map OLD=NEW."
        )
        column.notices.append(Notice("labels-matched", message, (column.name,)))
    return codes
