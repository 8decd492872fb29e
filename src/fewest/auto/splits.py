"""The splits on which choices are made. They never give an estimate, so they may make do."""

from dataclasses import replace

import numpy as np

from fewest.auto.config import Config
from fewest.core.errors import InputError
from fewest.core.folds import Folds, Split, draw_folds
from fewest.data import Dataset

_ROWS_FOR_THREE = 250
"""With so many rows, two thirds of them tell models apart as well as four fifths do."""


def choice_folds(data: Dataset, count: int, seed: int) -> Folds:
    """Folds that respect time and groups, or without whichever of them leaves nothing to learn.

    That is so in the training rows of two sites, or where a class has only just begun.
    """
    strata, rows = data.response.strata, data.rows
    for usable in (rows, replace(rows, time=None)):
        try:
            folds = draw_folds(data.n_rows, count, classes=strata, rows=usable, seed=seed)
        except InputError:
            continue
        if strata is None or usable.time is None:
            return folds
        fair = [
            (train, test) for train, test in folds if np.isin(strata[test], strata[train]).all()
        ]
        if fair and np.isin(strata, strata[np.concatenate([test for _, test in fair])]).all():
            return Folds.from_splits(data.n_rows, fair)
    return draw_folds(data.n_rows, count, classes=strata, seed=seed)


def inner_splits(data: Dataset, config: Config, planned_rows: int, draw: int = 0) -> list[Split]:
    """Their number follows the rows of the final fit, so that outer folds have as many."""
    n_rows, work, classes = data.n_rows, config.work, data.response.strata
    count = work.folds if planned_rows < _ROWS_FOR_THREE or work.level > 1 else 3
    splits = list(choice_folds(data, count, config.seed + 1000 * draw))
    # The latest blocks come first: under time order they are the most like the rows to come.
    splits.reverse()
    held_out = np.cumsum([len(test) for _, test in splits])
    rarest = 1.0 if classes is None else np.bincount(classes).min() / n_rows
    enough = max(work.enough_held_out, min(200 / max(rarest, 1e-9), 4 * work.enough_held_out))
    return splits[: int(np.searchsorted(held_out, enough)) + 1]
