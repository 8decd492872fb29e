"""Which rows judge which fits: the outer splits of an assessment, drawn once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from fewest.core.arrays import Ints
from fewest.core.checks import check_count
from fewest.core.effort import get_effort
from fewest.core.errors import InputError, Notice, unknown
from fewest.core.folds import Folds, Split, draw_folds, draw_hold_out, ignored_by, resolve_folds
from fewest.core.rows import Rows, effective_count
from fewest.data import Dataset

BOOTSTRAPS = ("bootstrap", ".632", ".632+")
SINGLE_SPLITS = ("holdout", "train_validation_test")
METHODS = ("auto", "nested", "kfold", "repeated", "loo", "bbc", *SINGLE_SPLITS, *BOOTSTRAPS)

_GROUP_WORTH = 5
_HELD_OUT_SHARE = 0.25
_RESAMPLES = 50


@dataclass(frozen=True)
class Scheme:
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

    def part(self, indices: Sequence[int]) -> "Scheme":
        """Only these splits."""
        return replace(
            self,
            folds=Folds.from_splits(self.folds.n_rows, map(self.split, indices)),
            repeats=tuple(self.repeats[index] for index in indices),
            description=f"{len(indices)} of the {len(self)} folds of {self.description}",
        )


NO_FOLDS = Scheme("none", Folds(0, ()), (), "none")


def draw_scheme(
    method: str,
    data: Dataset,
    *,
    seed: int,
    effort: str = "normal",
    cv: Any = None,
    repeats: int | None = None,
    test_size: float | None = None,
) -> Scheme:
    """Draw the splits for ``method``. ``"auto"`` becomes ``"nested"`` or ``"holdout"``.

    Examples
    --------
    >>> from fewest.data import make_dataset
    >>> draw_scheme("auto", make_dataset(np.eye(100), np.arange(100) % 2), seed=0).description
    '10-fold cross-validation of the whole procedure, repeated 3 times'
    """
    check_count("seed", seed, least=0)
    data.check_assessable()
    if cv is not None and not isinstance(cv, Integral):
        if method not in ("auto", "nested") or repeats or test_size:
            raise InputError(
                "cv already fixes the splits. Leave out method, repeats and test_size."
            )
        return given_scheme(cv, data, seed)
    work, n_folds = get_effort(effort), None if cv is None else int(cv)
    _check_request(method, n_folds, repeats, test_size)
    n_rows, classes, rows = data.n_rows, data.response.strata, data.rows
    worth = worth_in_rows(data)
    if method == "auto":
        large = worth >= work.hold_out_from and n_folds is None and repeats is None
        method = "holdout" if large or test_size is not None else "nested"
    if method in SINGLE_SPLITS:
        share = _HELD_OUT_SHARE if test_size is None else test_size
        return _hold_out(method, n_rows, classes, rows, share, seed)
    if method in BOOTSTRAPS:
        return _bootstrap(method, n_rows, classes, rows, repeats or _RESAMPLES, seed)
    if method == "loo":
        return _leave_one_out(n_rows, rows)
    usual = next(step[1:] for step in work.schedule if worth >= step[0])
    usual = {"kfold": (10, 1), "repeated": (10, 3), "bbc": (10, 1)}.get(method, usual)
    counts = (usual[0] if n_folds is None else n_folds, repeats or usual[1])
    return _cross_validation(method, n_rows, classes, rows, *counts, seed)


def given_scheme(cv: Any, data: Dataset, seed: int) -> Scheme:
    """The scheme whose splits are just those of ``cv``."""
    folds = resolve_folds(cv, data.X, data.target, data.response.strata, data.rows, seed)
    return scheme_from_folds(folds, data.rows)


def scheme_from_folds(folds: Folds, rows: Rows) -> Scheme:
    """A scheme for splits that the user drew. A new repeat begins when a row is tested again."""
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
    return Scheme("custom", folds, tuple(repeats), f"the {len(folds)} split(s) given", notices)


def _check_request(
    method: str, n_folds: int | None, repeats: int | None, test_size: float | None
) -> None:
    if method not in METHODS:
        raise unknown("assessment method", method, METHODS)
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


def worth_in_rows(data: Dataset) -> float:
    """The size of the data in rows, marked down for a rare class, few groups or uneven weights."""
    sizes, rows = [data.response.worth()], data.rows
    if rows.weights is not None:
        sizes.append(effective_count(rows.weights))
    if rows.groups is not None:
        sizes.append(_GROUP_WORTH * len(np.unique(rows.groups)))
    return min(sizes)


def _cross_validation(
    method: str, n_rows: int, classes: Ints | None, rows: Rows, count: int, repeats: int, seed: int
) -> Scheme:
    if rows.time is not None:
        # Time leaves one way to cut the rows, so a repeat would only do the same work again.
        folds = draw_folds(n_rows, count, classes=classes, rows=rows, seed=seed)
        periods = "a later period," if len(folds) == 1 else f"{len(folds)} later periods, each"
        text = f"{periods} predicted from all rows before it"
        return Scheme(method, folds, (0,) * len(folds), text + _grouped(rows), folds.notices)
    seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()
    passes = [draw_folds(n_rows, count, classes=classes, rows=rows, seed=each) for each in seeds]
    count = len(passes[0])
    if count == (n_rows if rows.groups is None else len(np.unique(rows.groups))):
        passes = passes[:1]
    text = f"{count}-fold cross-validation of the whole procedure"
    text += f", repeated {len(passes)} times" if len(passes) > 1 else ""
    folds = Folds(n_rows, tuple(test for each in passes for test in each.tests))
    numbers = tuple(index // count for index in range(len(folds)))
    return Scheme(method, folds, numbers, text + _grouped(rows), passes[0].notices)


def _hold_out(
    method: str, n_rows: int, classes: Ints | None, rows: Rows, share: float, seed: int
) -> Scheme:
    folds = draw_hold_out(n_rows, share, classes=classes, rows=rows, seed=seed)
    which = "the latest " if rows.time is not None else ""
    text = f"a hold-out of {which}{len(folds.tests[0]):,} of {n_rows:,} rows"
    text += ", after a choice on validation rows" if method != "holdout" else ""
    return Scheme(method, replace(folds, notices=()), (0,), text + _grouped(rows))


def _leave_one_out(n_rows: int, rows: Rows) -> Scheme:
    _refuse_time("Leave-one-out", rows)
    folds, noun = Folds.leave_one_out(n_rows), "rows"
    if rows.groups is not None:
        tests = tuple(np.flatnonzero(rows.groups == name) for name in np.unique(rows.groups))
        folds, noun = Folds(n_rows, tests), "groups"
    return Scheme("loo", folds, (0,) * len(folds), f"leaving out each of {len(folds):,} {noun}")


def _bootstrap(
    method: str, n_rows: int, classes: Ints | None, rows: Rows, count: int, seed: int
) -> Scheme:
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
            return Scheme(method, folds, tuple(range(count)), text + _grouped(rows))
    raise InputError("There are too few rows of each class to resample. Use method='nested'.")


def _refuse_time(name: str, rows: Rows) -> None:
    if rows.time is not None:
        raise InputError(f"{name} would train on the future. With time, use 'nested' or 'holdout'.")


def _grouped(rows: Rows) -> str:
    return "" if rows.groups is None else ", with groups kept whole"
