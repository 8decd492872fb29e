"""Smaller and resampled training sets that keep classes, groups and time intact."""

import numpy as np

from fewest.core.arrays import Ints
from fewest.core.rows import Rows


def portion(train: Ints, share: float, classes: Ints | None, rows: Rows, seed: int) -> Ints:
    """About ``share`` of the rows ``train``: whole groups, or the latest when time is given.

    With one seed, a smaller portion lies inside a larger one.
    """
    part, random = rows.take(train), np.random.default_rng(seed)
    if part.time is not None:
        turn = -part.time
    elif part.groups is not None:
        turn = random.permutation(part.groups.max() + 1)[part.groups]
    else:
        turn = _stratified_turns(
            np.zeros_like(train) if classes is None else classes[train], random
        )
    last = np.sort(turn)[min(max(round(share * len(train)), 2), len(train)) - 1]
    if classes is not None:
        present = classes[train]
        last = max(last, *(turn[present == code].min() for code in np.unique(present)))
    return train[turn <= last]


def resample(train: Ints, classes: Ints | None, rows: Rows, random: np.random.Generator) -> Ints:
    """A bootstrap sample of ``train``: of groups, of stretches of time, or within each class."""
    part = rows.take(train)
    if part.groups is not None:
        clusters = np.unique(part.groups, return_inverse=True)[1]
    elif part.time is not None:
        moments = np.unique(part.time, return_inverse=True)[1]
        clusters = moments // round((moments.max() + 1) ** (1 / 3))
    else:
        strata = (
            [train]
            if classes is None
            else [train[classes[train] == c] for c in np.unique(classes[train])]
        )
        return np.sort(np.concatenate([random.choice(each, len(each)) for each in strata]))
    count = clusters.max() + 1
    copies = np.bincount(random.integers(count, size=count), minlength=count)
    return np.repeat(train, copies[clusters])


def _stratified_turns(strata: Ints, random: np.random.Generator) -> Ints:
    """Each row's place in a random order whose every prefix has the strata in proportion."""
    progress = np.empty(len(strata))
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        progress[members] = random.permutation(len(members)) / len(members)
    return progress.argsort(kind="stable").argsort()
