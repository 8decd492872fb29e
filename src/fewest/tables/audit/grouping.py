"""Which rows stay in one fold: the user's groups, and the subjects, copies and batches found."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fewest.core.arrays import Ints
from fewest.core.errors import InputError, Notice, counted, listing
from fewest.core.shell import for_shell
from fewest.data import Dataset
from fewest.tables.audit.batches import find_batches
from fewest.tables.audit.duplicate_rows import find_duplicate_rows
from fewest.tables.audit.likeness import Audited, is_repeated, largest_share
from fewest.tables.audit.replicates import find_replicates
from fewest.tables.audit.subjects import Tie, find_stems, find_subjects

_FEW_COPIES = 0.01
"""Copies of less than this share of every class cannot move an estimate."""
_MOST_ROWS = 20_000


@dataclass
class Grouping:
    """The groups, what is said of them, and the columns that only name a group."""

    groups: Ints | None
    notices: list[Notice] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)


def group_rows(audited: Audited, given: str | None, *, acts: bool) -> Grouping:
    """``given`` is the name of the user's groups. Unless it ``acts``, the audit only reports."""
    own, strata = audited.dataset.rows.groups, audited.dataset.response.strata
    found = Grouping(own)
    overrule = "--group " + for_shell("none" if given is None else f"{given},none")
    subjects: Ints | None = None
    for tie in _ties(audited, found):
        if _are_whole(tie.codes, found.groups) or _is_numbered_by_group(audited, tie):
            continue
        joined = _joined(subjects, tie.codes)
        if not (acts and tie.is_certain and _can_be_judged(joined, strata)):
            found.notices.append(_doubt(tie))
            continue
        subjects = joined
        found.groups, n_moved = (joined, 0) if own is None else _nested(joined, own, strata)
        moved = f", for which {counted(n_moved, 'row')} left their {given!r}" * bool(n_moved)
        _note(found, tie, f"Kept each in one fold{moved}", overrule)
    for tie in find_batches(audited):
        if _are_whole(tie.codes, found.groups):
            continue
        if not (acts and tie.is_certain):
            found.notices.append(_doubt(tie))
            break
        batches, n_moved = tie.codes, 0
        if found.groups is not None:
            batches, n_moved = _nested(found.groups, tie.codes, strata)
        if not _can_be_judged(batches, strata):
            _refuse_aliased(tie, audited.dataset, overrule)
            found.notices.append(_doubt(tie))
            break
        moved = f", but for {counted(n_moved, 'row')} that went with their group" * bool(n_moved)
        found.groups = batches
        _note(found, tie, f"Held out each {tie.column!r} whole{moved}", overrule)
        break
    if found.groups is not own and found.groups is not None:
        _release_lonely_classes(found, audited.dataset)
    return found


def _ties(audited: Audited, found: Grouping) -> Iterator[Tie]:
    """Near copies are looked for last, and only if nothing has yet explained the rows."""
    yield from find_subjects(audited)
    yield from find_stems(audited)
    is_explained = bool(found.notices)
    dataset = audited.dataset
    first_part = Dataset(dataset.X, dataset.names, dataset.response.parts()[0])
    if (codes := find_duplicate_rows(first_part)) is not None:
        is_copy = np.ones(len(codes), dtype=bool)
        is_copy[np.unique(codes, return_index=True)[1]] = False
        strata = np.zeros_like(codes) if dataset.classes is None else dataset.target
        shares = np.bincount(strata, is_copy) / np.maximum(np.bincount(strata), 1)
        if shares.max() >= _FEW_COPIES and is_copy.sum() > 1:
            is_explained = True
            finding = (
                f"Among {len(codes):,} rows, the target and all candidate columns recur in "
                f"{counted(int(is_copy.sum()), 'later row')}"
            )
            yield Tie(codes, Notice("duplicate-rows", finding))
    if not is_explained and (tie := find_replicates(audited)):
        yield tie


def _are_whole(codes: Ints, groups: Ints | None) -> bool:
    """Whether the rows that share a code share a group already."""
    if groups is None:
        return False
    group_of_code = np.empty(codes.max() + 1, dtype=np.intp)
    group_of_code[codes] = groups
    return bool((group_of_code[codes] == groups).all())


def _is_numbered_by_group(audited: Audited, tie: Tie) -> bool:
    """Where each site numbers its patients from one, a number is no one person."""
    own = audited.dataset.rows.groups
    if own is None or not tie.column:
        return False
    rows = np.unique(tie.codes * (own.max() + 1) + own, return_index=True)[1][:_MOST_ROWS]
    is_widespread = is_repeated(tie.codes[rows]).mean() > 0.5
    return is_widespread and not audited.are_alike(tie.codes[rows], rows, without=tie.column)


def _joined(one: Ints | None, other: Ints) -> Ints:
    """The smallest groups in which those of both are whole."""
    if one is None:
        return other
    start, size = one.max() + 1, one.max() + other.max() + 2
    links = sparse.coo_array((np.ones(len(one)), (one, start + other)), shape=(size, size))
    return connected_components(links, directed=False)[1][one].astype(np.intp)


def _nested(inner: Ints, outer: Ints, strata: Ints | None) -> tuple[Ints, int]:
    """Groups in which the ``inner`` ones are whole, and how many rows left their ``outer`` one.

    Both are whole where that leaves enough groups. Otherwise they cross, as patients do who recur
    in every batch, and each inner group goes to the outer one that has most of its rows.
    """
    joined = _joined(inner, outer)
    n_needed = min(inner.max(), outer.max()) / 2
    if joined.max() >= min(n_needed, 10) and _can_be_judged(joined, strata):
        return joined, 0
    pairs, counts = np.unique([inner, outer], axis=1, return_counts=True)
    order = np.argsort(counts + np.random.default_rng(0).random(len(counts)))
    home = np.empty(inner.max() + 1, dtype=np.intp)
    home[pairs[0, order]] = pairs[1, order]
    moved = np.unique(home[inner], return_inverse=True)[1]
    if not _can_be_judged(moved, strata) and _can_be_judged(outer, strata):
        return inner, int(np.count_nonzero(home[inner] != outer))
    return moved, int(np.count_nonzero(home[inner] != outer))


def _lonely(groups: Ints, strata: Ints | None) -> Ints:
    """The classes that lie in one group, and so cannot be both learned and tested."""
    if strata is None:
        return np.empty(0, dtype=np.intp)
    present = np.unique(strata * (groups.max() + 1) + groups) // (groups.max() + 1)
    return np.flatnonzero((np.bincount(present) == 1) & (np.bincount(strata) > 1))


def _can_be_judged(groups: Ints, strata: Ints | None) -> bool:
    if largest_share(groups) > (0.8 if groups.max() < 5 else 0.6):
        return False
    if strata is None:
        return True
    lonely = _lonely(groups, strata)
    return np.isin(strata, lonely).mean() <= 0.2 and len(lonely) < len(np.unique(strata)) - 1


def _release_lonely_classes(found: Grouping, dataset: Dataset) -> None:
    """A rare class that lies in one group must not stop the run, so its rows are split."""
    assert found.groups is not None
    if dataset.classes is None or not (lonely := _lonely(found.groups, dataset.target)).size:
        return
    alone = found.groups.max() + 1 + np.arange(dataset.n_rows)
    released = np.where(np.isin(dataset.target, lonely), alone, found.groups)
    found.groups = np.unique(released, return_inverse=True)[1]
    message = (
        f"All rows of {listing(dataset.classes[lonely])} lie in one group, which had to be split, "
        "so the estimate for that class is optimistic. Collect more groups, or merge classes."
    )
    found.notices.append(Notice("rare-classes", message))


def _refuse_aliased(tie: Tie, dataset: Dataset, overrule: str) -> None:
    if dataset.classes is None:
        return
    lonely = _lonely(tie.codes, dataset.target)
    is_pure = _are_whole(tie.codes, dataset.target)
    if lonely.size and is_pure:
        raise InputError(
            f"The class {listing(dataset.classes[lonely], 2)} has a {tie.column!r} to itself, so "
            f"no estimate can tell the class from the {tie.column!r}. Add rows that mix them, or "
            f"if {tie.column!r} cannot have shifted the values, use {overrule}."
        )


def _note(found: Grouping, tie: Tie, action: str, overrule: str) -> None:
    message = f"{tie.finding.message}. {action}. To overrule, use {overrule}."
    found.notices.append(replace(tie.finding, message=message, acted=True))
    found.columns += [tie.column] * tie.is_column


def _doubt(tie: Tie) -> Notice:
    remedy = f" To hold them out whole, use --group {for_shell(tie.column)}." * tie.is_column
    harm = "Such rows fall in different folds, so the estimate may be optimistic."
    return replace(tie.finding, message=f"{tie.finding.message}. {harm}{remedy}")
