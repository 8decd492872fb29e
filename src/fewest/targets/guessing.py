"""Whether a target of whole numbers holds classes or numbers, where the user has not said.

The two rules differ on purpose, and each comes with a notice. In a file, a column of whole numbers
is mostly a count or a price. In scikit-learn, whose convention the selectors follow, it is mostly
class codes.
"""

import numpy as np

from fewest.core.arrays import Floats
from fewest.core.errors import Notice
from fewest.targets.base import Target
from fewest.targets.numbers import Numbers

MOST_CODES = 10
"""In a file, up to this many small whole numbers are taken for classes."""
_MOST_THIN_CLASSES = 20


def are_codes_in_a_file(values: Floats, name: str) -> tuple[bool, list[Notice]]:
    """Numbers are classes if there are two of them, or a few small whole ones."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) <= 2:
        return True, []
    if not np.array_equal(distinct, np.round(distinct)) or counts.mean() < 2:
        return False, []
    is_few = len(distinct) <= MOST_CODES
    is_small = distinct[0] in (-1, 0, 1) and distinct[-1] <= MOST_CODES
    are_codes = bool(len(distinct) <= 4 or (is_small and is_few))
    as_counts = count_notices(values, name)
    if as_counts and counts.min() == 1:  # A class of one row would be refused, and the hint lost.
        are_codes = False
    is_even_run = np.ptp(distinct) == len(distinct) - 1 and counts.min() >= max(5, counts.max() / 2)
    subject = f"The target {name!r} holds {len(distinct)} whole numbers from {distinct[0]:g} to "
    notice = _guessed(f"{subject}{distinct[-1]:g}", are_codes, "use --task {}", (name,))
    return are_codes, [notice] * bool(is_few or is_even_run) + as_counts


def count_notices(values: Floats, name: str) -> list[Notice]:
    """Counts are whole numbers that start near zero and thin out upwards, or else have about the
    variance of their mean."""
    values = values[~np.isnan(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3 or distinct[0] < 0 or (distinct % 1).any() or counts.mean() < 2:
        return []
    offsets = values - values.mean()
    has_tail = (offsets**3).mean() > 0.3 * values.var() ** 1.5 and counts[-1] < counts.max() / 4
    starts_low = distinct[0] <= (len(distinct) > MOST_CODES)
    is_like_poisson = len(distinct) > MOST_CODES and 0.8 < values.var() / values.mean() < 1.25
    message = (
        f"The target {name!r} looks like a count. If it is, use --task counts, and --exposure for "
        "a column that says how long each row was observed."
    )
    looks_so = (starts_low and has_tail) or is_like_poisson
    return [Notice("counts-suspect", message, (name,))] if looks_so else []


def likeliest_in_an_array(target: Target, remedy: str) -> tuple[Target, list[Notice]]:
    """Whole numbers stay classes, unless their values repeat too seldom, as prices do.

    ``remedy`` says how to overrule the guess, with ``{}`` for the other task.
    """
    classes = target.classes
    if classes is None or classes.dtype.kind not in "iuf" or len(classes) == 2:
        return target, []
    counts = np.bincount(target.values)
    are_codes = counts.mean() >= 3 and (len(classes) <= _MOST_THIN_CLASSES or counts.min() >= 5)
    notice = _guessed(f"y holds {len(classes):,} whole numbers", are_codes, remedy)
    return target if are_codes else Numbers(target.y.astype(np.float64)), [notice]


def _guessed(subject: str, are_codes: bool, remedy: str, columns: tuple[str, ...] = ()) -> Notice:
    taken, other = ("classes", "regression") if are_codes else ("numbers", "classification")
    message = f"{subject}, which were taken as {taken}. If not, {remedy.format(other)}."
    return Notice("task-guessed", message, columns)
