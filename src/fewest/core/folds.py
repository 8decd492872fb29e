"""Folds, drawn once so that every candidate meets the same rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.model_selection import LeaveOneOut

from fewest.core.arrays import Array, Data, Ints, missing_values
from fewest.core.errors import InputError, Notice
from fewest.core.rows import Rows

Split = tuple[Ints, Ints]
"""Training rows and test rows."""

_FEWEST_SLICES, _MOST_SLICES = 20, 1000
"""A hold-out is made of some of so many folds, and thus balances classes and groups as they do."""


@dataclass(frozen=True)
class Folds:
    """A fixed list of splits. Without ``trains``, a fold trains on all rows outside its test."""

    n_rows: int
    tests: tuple[Ints, ...]
    trains: tuple[Ints, ...] | None = None
    notices: tuple[Notice, ...] = ()

    @classmethod
    def from_splits(cls, n_rows: int, splits: Iterable[Split]) -> Self:
        pairs = [_checked_split(split, n_rows) for split in splits]
        if not pairs or any(len(train) == 0 or len(test) == 0 for train, test in pairs):
            raise InputError(
                "cv gave no splits, or an empty one. Each needs training and test rows."
            )
        trains, tests = zip(*pairs, strict=True)
        complementary = all(
            len(train) + len(test) == n_rows and np.array_equal(train, _complement(test, n_rows))
            for train, test in pairs
        )
        return cls(n_rows, tests, None if complementary else trains)

    @classmethod
    def leave_one_out(cls, n_rows: int) -> Self:
        return cls(n_rows, tuple(np.arange(n_rows)[:, None]))

    def __len__(self) -> int:
        return len(self.tests)

    def __iter__(self) -> Iterator[Split]:
        return ((self.train(fold), test) for fold, test in enumerate(self.tests))

    def train(self, fold: int) -> Ints:
        if self.trains is None:
            return _complement(self.tests[fold], self.n_rows)
        return self.trains[fold]

    @cached_property
    def held_out(self) -> Ints:
        """The test rows of every fold, end to end. Held-out predictions come in this order."""
        return np.concatenate(self.tests)

    @cached_property
    def bounds(self) -> Ints:
        """Fold ``f`` owns ``held_out[bounds[f]:bounds[f + 1]]``."""
        return np.concatenate([[0], np.cumsum([len(test) for test in self.tests])])

    @cached_property
    def is_partition(self) -> bool:
        """Whether each row is held out exactly once, by a fold that trains on all the others."""
        counts = np.bincount(self.held_out, minlength=self.n_rows)
        return self.trains is None and bool((counts == 1).all())

    @property
    def is_leave_one_out(self) -> bool:
        return len(self) == self.n_rows and self.is_partition


def resolve_folds(cv: Any, X: Data, y: Array, classes: Ints | None, rows: Rows, seed: int) -> Folds:
    """Turn a user's ``cv`` into folds: a count is drawn here, and a splitter is used as it is."""
    n_rows = len(y)
    if isinstance(cv, Integral):
        return draw_folds(n_rows, int(cv), classes=classes, rows=rows, seed=seed)
    if isinstance(cv, LeaveOneOut):
        return Folds.leave_one_out(n_rows)
    if isinstance(cv, Folds):
        return cv
    if hasattr(cv, "split") and not isinstance(cv, str):
        return _given_folds(n_rows, cv.split(X, y, rows.groups))
    if isinstance(cv, Iterable) and not isinstance(cv, str):
        return _given_folds(n_rows, cv)
    raise InputError(f"cv={cv!r} is not a number of folds, a splitter or a list of splits.")


def folds_from_labels(labels: Array, places: Ints) -> Folds:
    """Each label is a fold, in sorted order. A row labelled -1 or "train" is never held out.

    ``places`` are the rows' positions in the user's table.

    >>> folds_from_labels(np.array(["10", "9", "-1", "9"]), np.arange(4)).tests
    (array([1, 3]), array([0]))
    """
    text = np.array([str(label).strip() for label in labels])
    if (blank := np.flatnonzero(missing_values(labels) | (text == ""))).size:
        raise InputError(
            f"Row {places[blank[0]] + 1} has no fold. Give it one, or -1 never to hold it out."
        )
    try:
        keys: Array = text.astype(np.float64)
        is_tested = keys != -1
    except ValueError:
        keys, is_tested = text, ~np.isin(np.char.lower(text), ("-1", "train", "training"))
    tests = tuple(np.flatnonzero(keys == key) for key in np.unique(keys[is_tested]))
    if not tests or len(tests[0]) == len(labels):
        raise InputError("The folds leave no rows to test, or none to train on. Give two or more.")
    return Folds(len(labels), tests)


def draw_folds(
    n_rows: int,
    n_folds: int,
    *,
    classes: Ints | None = None,
    rows: Rows | None = None,
    seed: int = 0,
) -> Folds:
    """Draw shuffled folds that balance ``classes``, keep groups whole and respect time.

    Where the data cannot fill ``n_folds``, there are fewer, and ``notices`` says why.
    """
    rows = rows or Rows()
    if n_folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {n_folds}.")
    random = np.random.default_rng(seed)
    if rows.time is not None:
        return _forward_folds(rows.time, rows.groups, n_folds, random)
    possible, reason = _most_folds(n_rows, classes, rows.groups)
    count = min(n_folds, possible)
    if rows.groups is None:
        fold_of_row = _deal_rows(n_rows, classes, count, random)
    else:
        fold_of_row = _deal_groups(rows.groups, classes, count, random)
    tests = tuple(np.flatnonzero(fold_of_row == fold) for fold in range(count))
    return Folds(n_rows, tests, notices=_fewer_folds(count, n_folds, reason))


def draw_hold_out(
    n_rows: int,
    share: float,
    *,
    classes: Ints | None = None,
    rows: Rows | None = None,
    seed: int = 0,
) -> Folds:
    """One split that holds out about ``share`` of the rows: the latest, when time is given."""
    rows = rows or Rows()
    if not 0 < share < 1:
        raise InputError(f"The held-out share must lie between 0 and 1, not {share}.")
    if rows.time is not None:
        cuts = _time_cuts(rows.time, np.array([1 - share]))
        split = _forward_split(rows.time, rows.groups, cuts[0], np.inf, np.random.default_rng(seed))
        return Folds.from_splits(n_rows, [split])
    n_slices = int(np.clip(round(1 / min(share, 1 - share)), _FEWEST_SLICES, _MOST_SLICES))
    slices = draw_folds(n_rows, n_slices, classes=classes, rows=rows, seed=seed).tests
    count = int(np.clip(round(share * len(slices)), 1, len(slices) - 1))
    test = np.sort(np.concatenate(slices[:count]))
    return Folds(n_rows, (test,), notices=_other_share(len(test), n_rows, share))


def ignored_by(splits: Folds | Sequence[Split], rows: Rows) -> list[str]:
    """Which of ``"groups"`` and ``"time"`` some split fails to respect."""
    groups, time, ignored = rows.groups, rows.time, []
    if groups is not None and any(np.isin(groups[t], groups[train]).any() for train, t in splits):
        ignored.append("groups")
    if time is not None and any(time[train].max() >= time[t].min() for train, t in splits):
        ignored.append("time")
    return ignored


def _given_folds(n_rows: int, splits: Iterable[Split]) -> Folds:
    folds = Folds.from_splits(n_rows, splits)
    if folds.trains is None or not any(np.isin(test, train).any() for train, test in folds):
        return folds
    message = "A split of cv trains and tests on the same row, which flatters the scores."
    return replace(folds, notices=(Notice("splits-overlap", f"{message} Keep them apart."),))


def _checked_split(split: Any, n_rows: int) -> Split:
    try:
        train, test = split
        return _positions(train, n_rows), _positions(test, n_rows)
    except (IndexError, TypeError, ValueError):
        raise InputError(
            f"A split of cv does not fit the {n_rows:,} rows. Give pairs of training and test "
            f"rows, as positions from 0 to {n_rows - 1:,}."
        ) from None


def _positions(rows: Any, n_rows: int) -> Ints:
    """The rows that positions, a mask or a slice pick out."""
    if isinstance(rows, slice):
        return np.arange(n_rows)[rows]
    return np.arange(n_rows)[np.ravel(rows)] if len(rows) else np.empty(0, dtype=np.intp)


def _complement(rows: Ints, n_rows: int) -> Ints:
    outside = np.ones(n_rows, dtype=bool)
    outside[rows] = False
    return np.flatnonzero(outside)


def _fewer_folds(count: int, wanted: int, reason: str) -> tuple[Notice, ...]:
    if count == wanted:
        return ()
    return (Notice("fewer-folds", f"Using {count} folds instead of {wanted}: {reason}."),)


def _other_share(n_held_out: int, n_rows: int, share: float) -> tuple[Notice, ...]:
    if abs(n_held_out - share * n_rows) <= max(1, share * n_rows / 4):
        return ()
    message = (
        f"Holding out {n_held_out:,} of {n_rows:,} rows instead of {100 * share:g}%: the rows are "
        "dealt in even slices, each with whole groups and every class."
    )
    return (Notice("other-share", message),)


def _most_folds(n_rows: int, classes: Ints | None, groups: Ints | None) -> tuple[int, str]:
    """How many folds can each hold out every class, and what sets that limit."""
    noun = "rows" if groups is None else "groups"
    owners = np.arange(n_rows) if groups is None else groups
    total = n_rows if groups is None else len(np.unique(groups))
    if total < 2:
        found = f"{n_rows} sample(s)" if groups is None else "one group"
        raise InputError(f"The data has {found}, so none can be held out. Give at least 2 {noun}.")
    if classes is not None:
        present = classes if groups is None else np.unique([classes, owners], axis=1)[0]
        counts = np.bincount(present)
        # A class that cannot be on both sides of any split gains nothing from fewer folds.
        rarest = int(counts[counts > 1].min(initial=total))
        if rarest < total:
            return rarest, f"the rarest class has {rarest} {noun}"
    return total, f"there are {total} {noun}"


def _deal_rows(
    n_rows: int, classes: Ints | None, n_folds: int, random: np.random.Generator
) -> Ints:
    order = random.permutation(n_rows)
    if classes is not None:
        order = order[np.argsort(classes[order], kind="stable")]
    fold_of_row = np.empty(n_rows, dtype=np.intp)
    fold_of_row[order] = np.arange(n_rows) % n_folds
    return fold_of_row


def _deal_groups(
    groups: Ints, classes: Ints | None, n_folds: int, random: np.random.Generator
) -> Ints:
    """Deal whole groups like cards, stratified by the rarest class that each contains."""
    names, group_of_row = np.unique(groups, return_inverse=True)
    strata = None
    if classes is not None:
        rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
        strata = np.full(len(names), len(rarity))
        np.minimum.at(strata, group_of_row, rarity[classes])
    return _deal_rows(len(names), strata, n_folds, random)[group_of_row]


def _forward_folds(
    time: Ints, groups: Ints | None, n_folds: int, random: np.random.Generator
) -> Folds:
    """Test the later half of the rows in consecutive blocks, each trained on all before it."""
    cuts = _time_cuts(time, 0.5 + 0.5 * np.arange(n_folds) / n_folds)
    ends = [*cuts[1:], np.inf]
    splits = [_forward_split(time, groups, *span, random) for span in zip(cuts, ends, strict=True)]
    trains, tests = zip(*splits, strict=True)
    notices = _fewer_folds(len(cuts), n_folds, "rows with equal times stay together")
    return Folds(len(time), tests, trains, notices)


def _time_cuts(time: Ints, shares: Array) -> Ints:
    """The distinct times at which about each share of the rows has passed."""
    ordered = np.sort(time)
    later = ordered[ordered > ordered[0]]
    if later.size == 0:
        raise InputError("All rows have the same time, so none can be tested on a later one.")
    return np.unique(np.maximum(ordered[(shares * len(time)).astype(int)], later[0]))


def _forward_split(
    time: Ints, groups: Ints | None, start: float, end: float, random: np.random.Generator
) -> Split:
    before, during = time < start, (time >= start) & (time < end)
    if groups is not None:
        # A group on both sides of the cut may serve only one: a third of them go to the test.
        both = random.permutation(np.intersect1d(groups[before], groups[during]))
        tested = -(-len(both) // 3)
        before &= ~np.isin(groups, both[:tested])
        during &= ~np.isin(groups, both[tested:])
        if not before.any():
            raise InputError(
                "No earlier rows remain once the tested groups are held out. "
                "Give more groups, or use only one of group and time."
            )
    return np.flatnonzero(before), np.flatnonzero(during)
