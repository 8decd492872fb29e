"""What ``cv`` asks for, and whether a user's own splits leak."""

from dataclasses import replace
from numbers import Integral
from typing import Any

from fewest.core.errors import Notice
from fewest.core.folds import Folds, draw_hold_out, ignored_by, resolve_folds
from fewest.data import Dataset

_LEAKS = {
    "groups": "puts rows of one group on both sides of a split",
    "time": "trains on rows that are no earlier than its test rows",
}


def draw_splits(cv: Any, data: Dataset, seed: int) -> Folds:
    """Folds from a count, a share to hold out, a splitter or a list of splits."""
    rows, strata = data.rows, data.response.strata
    if isinstance(cv, float):
        return draw_hold_out(data.n_rows, cv, classes=strata, rows=rows, seed=seed)
    cv = 5 if cv is None else cv
    folds = resolve_folds(cv, data.X, data.response.y, strata, rows, seed)
    if isinstance(cv, Integral) or not (ignored := ignored_by(folds, rows)):
        return folds
    leak = _LEAKS[ignored[0]]
    message = f"The given cv {leak}, which flatters the scores. Give a number of folds instead."
    return replace(folds, notices=(*folds.notices, Notice("splits-ignore-rows", message)))
