"""Which rows judge which fits: the outer splits of an assessment, drawn once."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from fewest.assessment.inflation import OF_FOLDS, OF_ONE_SPLIT
from fewest.core.arrays import Array, Ints
from fewest.core.checks import check_count
from fewest.core.errors import InputError, Notice, unknown
from fewest.core.folds import Folds, Split, draw_folds, draw_hold_out, ignored_by
from fewest.core.rows import Rows

BOOTSTRAPS = ("bootstrap", ".632", ".632+")
SINGLE_SPLITS = ("holdout", "train_validation_test")
METHODS = ("auto", "nested", "kfold", "repeated", "loo", "bbc", *SINGLE_SPLITS, *BOOTSTRAPS)

# For each effort, (least worth in rows, folds, repeats) from the cheapest plan to the dearest.
_SCHEDULES = {
    "quick": ((300, 5, 1), (0, 10, 1)),
    "normal": ((1_500, 5, 1), (300, 10, 1), (0, 10, 3)),
    "thorough": ((10_000, 5, 1), (1_500, 10, 1), (0, 10, 3)),
}
_HOLD_OUT_FROM = {"quick": 5_000, "normal": 20_000, "thorough": 200_000}
_RARE_ROW_WORTH = 5
_GROUP_WORTH = 5
_HELD_OUT_SHARE = 0.25
_RESAMPLES = 50


@dataclass(frozen=True)
class Plan:
    """The splits of an assessment. ``repeats[i]`` is the pass to which split ``i`` belongs."""

    method: str
    folds: Folds
    repeats: tuple[int, ...]
    description: str
    notices: tuple[Notice, ...] = ()

    def __len__(self) -> int:
        return len(self.folds)

    def split(self, index: int) -> Split:
        return self.folds.train(index), self.folds.tests[index]

    @property
    def inflation(self) -> float:
        """By how much the variance exceeds that of a fixed model on as many independent rows."""
        return OF_ONE_SPLIT if len(self) == 1 else OF_FOLDS


def plan_assessment(
    method: str,
    target: Array,
    n_classes: int,
    rows: Rows,
    *,
    seed: int,
    effort: str = "normal",
    n_folds: int | None = None,
    repeats: int | None = None,
    test_size: float | None = None,
) -> Plan:
    """Draw the splits for ``method``. ``"auto"`` becomes ``"nested"`` or ``"holdout"``.

    Examples
    --------
    >>> plan_assessment("auto", np.arange(100) % 2, 2, Rows(), seed=0).description
    '10-fold cross-validation of the whole procedure, repeated 3 times'
    """
    _check_request(method, effort, n_folds, repeats, test_size)
    check_supported(target, n_classes, rows)
    classes, worth = target if n_classes else None, _worth(target, n_classes, rows)
    if method == "auto":
        large = worth >= _HOLD_OUT_FROM[effort] and n_folds is None and repeats is None
        method = "holdout" if large or test_size is not None else "nested"
    if method in SINGLE_SPLITS:
        share = _HELD_OUT_SHARE if test_size is None else test_size
        return _hold_out(method, len(target), classes, rows, share, seed)
    if method in BOOTSTRAPS:
        return _bootstrap(method, len(target), classes, rows, repeats or _RESAMPLES, seed)
    if method == "loo":
        return _leave_one_out(len(target), rows)
    usual = next(step[1:] for step in _SCHEDULES[effort] if worth >= step[0])
    usual = {"kfold": (10, 1), "repeated": (10, 3), "bbc": (10, 1)}.get(method, usual)
    counts = (usual[0] if n_folds is None else n_folds, repeats or usual[1])
    return _cross_validation(method, len(target), classes, rows, *counts, seed)


def plan_from_folds(folds: Folds, rows: Rows) -> Plan:
    """A plan for splits that the user drew. A new repeat begins when a row is tested again."""
    repeats, repeat, seen = [], 0, np.zeros(folds.n_rows, dtype=bool)
    for train, test in folds:
        if np.isin(test, train).any():
            raise InputError("A split of cv trains and tests on the same row. Keep them apart.")
        if seen[test].any():
            repeat, seen[:] = repeat + 1, False
        seen[test] = True
        repeats.append(repeat)
    notices = tuple(
        Notice(
            "splits-ignore-rows",
            f"The splits of cv do not respect the {name}, so the estimate may be optimistic. "
            "Give a number of folds instead.",
        )
        for name in ignored_by(folds, rows)
    )
    return Plan("custom", folds, tuple(repeats), f"the {len(folds)} split(s) given", notices)


def check_supported(target: Array, n_classes: int, rows: Rows, classes: Any = None) -> None:
    """Refuse data in which some class cannot be both learned and tested."""
    if rows.groups is not None and np.ptp(rows.groups) == 0:
        raise InputError("All rows belong to one group, so none can be held out. Give more groups.")
    if not n_classes:
        return
    if np.ptp(target) == 0:
        raise InputError("The target has only one class. Give rows of at least two.")
    noun = "row" if rows.groups is None else "group"
    lonely = np.flatnonzero(_class_counts(target, rows.groups) == 1)
    if lonely.size:
        name = "A class" if classes is None else f"The class {str(classes[lonely[0]])!r}"
        raise InputError(
            f"{name} has only one {noun}, so it cannot be both learned and tested. "
            "Drop it, merge it with another class, or give more of it."
        )


def _check_request(
    method: str, effort: str, n_folds: int | None, repeats: int | None, test_size: float | None
) -> None:
    if method not in METHODS:
        raise unknown("assessment method", method, METHODS)
    if effort not in _SCHEDULES:
        raise unknown("effort", effort, _SCHEDULES)
    check_count("repeats", repeats, optional=True)
    if test_size is not None and not (isinstance(test_size, Real) and 0 < test_size < 1):
        raise InputError(f"test_size is {test_size!r}. Use a share between 0 and 1.")
    folded = ("auto", "nested", "kfold", "repeated")
    for name, value, users in (
        ("cv", n_folds, (*folded, "bbc")),
        ("repeats", repeats, (*folded, *BOOTSTRAPS)),
        ("test_size", test_size, ("auto", *SINGLE_SPLITS)),
    ):
        if value is not None and method not in users:
            raise InputError(f"The method {method!r} has no use for {name}. Leave it out.")
    if test_size is not None and (n_folds is not None or repeats is not None):
        raise InputError("test_size asks for one split, and cv or repeats for several. Give one.")


def _class_counts(classes: Ints, groups: Ints | None) -> Ints:
    """The rows of each class, or the groups in which it occurs."""
    return np.bincount(classes if groups is None else np.unique([classes, groups], axis=1)[0])


def _worth(target: Array, n_classes: int, rows: Rows) -> float:
    """The size of the data in rows, marked down for a rare class, few groups or uneven weights."""
    sizes = [float(len(target))]
    if rows.weights is not None:
        sizes.append(rows.weights.sum() ** 2 / (rows.weights @ rows.weights))
    if rows.groups is not None:
        sizes.append(_GROUP_WORTH * len(np.unique(rows.groups)))
    if n_classes:
        counts = np.bincount(target)
        sizes.append(_RARE_ROW_WORTH * counts[counts > 0].min())
    return min(sizes)


def _cross_validation(
    method: str, n_rows: int, classes: Ints | None, rows: Rows, count: int, repeats: int, seed: int
) -> Plan:
    if rows.time is not None:
        # Time leaves one way to cut the rows, so a repeat would only do the same work again.
        folds = draw_folds(n_rows, count, classes=classes, rows=rows, seed=seed)
        periods = "a later period," if len(folds) == 1 else f"{len(folds)} later periods, each"
        text = f"{periods} predicted from all rows before it"
        return Plan(method, folds, (0,) * len(folds), text + _grouped(rows), folds.notices)
    seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()
    passes = [draw_folds(n_rows, count, classes=classes, rows=rows, seed=each) for each in seeds]
    count = len(passes[0])
    if count == (n_rows if rows.groups is None else len(np.unique(rows.groups))):
        passes = passes[:1]
    text = f"{count}-fold cross-validation of the whole procedure"
    text += f", repeated {len(passes)} times" if len(passes) > 1 else ""
    folds = Folds(n_rows, tuple(test for each in passes for test in each.tests))
    numbers = tuple(index // count for index in range(len(folds)))
    return Plan(method, folds, numbers, text + _grouped(rows), passes[0].notices)


def _hold_out(
    method: str, n_rows: int, classes: Ints | None, rows: Rows, share: float, seed: int
) -> Plan:
    folds = draw_hold_out(n_rows, share, classes=classes, rows=rows, seed=seed)
    which = "the latest " if rows.time is not None else ""
    text = f"a hold-out of {which}{len(folds.tests[0]):,} of {n_rows:,} rows"
    text += ", after a choice on validation rows" if method != "holdout" else ""
    return Plan(method, replace(folds, notices=()), (0,), text + _grouped(rows))


def _leave_one_out(n_rows: int, rows: Rows) -> Plan:
    _refuse_time("Leave-one-out", rows)
    folds, noun = Folds.leave_one_out(n_rows), "rows"
    if rows.groups is not None:
        tests = tuple(np.flatnonzero(rows.groups == name) for name in np.unique(rows.groups))
        folds, noun = Folds(n_rows, tests), "groups"
    return Plan("loo", folds, (0,) * len(folds), f"leaving out each of {len(folds):,} {noun}")


def _bootstrap(
    method: str, n_rows: int, classes: Ints | None, rows: Rows, count: int, seed: int
) -> Plan:
    """Resample rows or whole groups, until a draw holds every class and leaves something out."""
    _refuse_time("The bootstrap", rows)
    owners = np.arange(n_rows) if rows.groups is None else rows.groups
    owners = np.unique(owners, return_inverse=True)[1]
    random, n_owners, splits = np.random.default_rng(seed), owners.max() + 1, []
    for _ in range(100 * count):
        times = np.bincount(random.integers(n_owners, size=n_owners), minlength=n_owners)[owners]
        complete = classes is None or np.isin(classes, classes[times > 0]).all()
        if complete and not times.all():
            splits.append((np.repeat(np.arange(n_rows), times), np.flatnonzero(times == 0)))
        if len(splits) == count:
            text = f"{count} bootstrap resamples, each judged on the rows it left out"
            text += "" if method == "bootstrap" else f", with the {method} correction"
            folds = Folds.from_splits(n_rows, splits)
            return Plan(method, folds, tuple(range(count)), text + _grouped(rows))
    raise InputError("There are too few rows of each class to resample. Use method='nested'.")


def _refuse_time(name: str, rows: Rows) -> None:
    if rows.time is not None:
        raise InputError(f"{name} would train on the future. With time, use 'nested' or 'holdout'.")


def _grouped(rows: Rows) -> str:
    return "" if rows.groups is None else ", with groups kept whole"
