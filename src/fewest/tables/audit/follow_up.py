"""A survival study whose event or time was given as the target, with the other as a candidate."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import mannwhitneyu

from fewest.core.arrays import Floats, dense
from fewest.core.errors import Notice
from fewest.core.shell import for_shell
from fewest.data import Dataset
from fewest.tables.audit.endpoint_names import (
    HINTS,
    names_an_end,
    names_an_event,
    names_follow_up,
    names_time,
)
from fewest.tables.audit.names import matching
from fewest.tables.status import meaning

Finding = tuple[int, str, bool]
"""A column of the data set, what it seems to be, and whether that is certain."""


def find_follow_up(dataset: Dataset, target_name: str, protected: set[str]) -> list[Notice]:
    """The column of each notice that has ``acted`` is to be set aside."""
    notices = []
    for column, finding, is_certain in _findings(dataset, target_name):
        name = dataset.names[column]
        if is_certain and name not in protected:
            notices.append(Notice("survival-suspect", set_aside(name, finding), (name,), True))
        else:
            notices.append(Notice("survival-suspect", f"{name!r} {finding}.", (name,)))
    return notices


def set_aside(name: str, finding: str) -> str:
    return f"Set {name!r} aside: it {finding}. To overrule, name it with --keep or --types."


def _findings(dataset: Dataset, target: str) -> Iterator[Finding]:
    if dataset.n_classes == 2:
        for column in matching(dataset.names, HINTS):
            if dataset.kinds.get(column) != "category":
                yield from _its_time(dataset, column, target)
    elif dataset.task == "regression" and names_time(target):
        for column, name in enumerate(dataset.names):
            if names_an_event(name) and len(np.unique(_values(dataset, column)[0])) == 2:
                finding = (
                    f"seems to say whether {target!r} ended in an event. Times that did not are "
                    f"censored, and mislead a regression: for those use {_flags(target, name)}"
                )
                yield column, finding, True


def _values(dataset: Dataset, column: int) -> tuple[Floats, Floats]:
    """The column's values and the target's, where it has one."""
    values = dense(dataset.X[:, [column]]).ravel()
    return values[~np.isnan(values)], dataset.target[~np.isnan(values)]


def _its_time(dataset: Dataset, column: int, target: str) -> Iterator[Finding]:
    """A name that says follow-up is enough. A bare unit of time needs a target that is named like
    an event, and shorter times for the events: the term of a loan is longer for those that fail."""
    name, labels = dataset.names[column], [str(label) for label in dataset.classes.tolist()]  # type: ignore[union-attr]
    is_time = names_time(name) and column not in dataset.kinds
    is_event = names_an_event(target) or any(meaning(label) is not None for label in labels)
    if not (is_time or (is_event and names_an_end(name))):
        return
    values, codes = _values(dataset, column)
    if len(np.unique(values)) < 5 or (is_time and values.min() < 0):
        return
    shorter, p_value = 1.0, 0.0
    if np.ptp(codes) > 0:
        is_case = codes == _event_code(labels, target, codes)
        test = mannwhitneyu(values[~is_case], values[is_case], alternative="greater")
        shorter, p_value = test.statistic / is_case.sum() / (~is_case).sum(), test.pvalue
    if not is_time:
        if p_value < 0.01:
            yield column, f"is known only when the follow-up of {target!r} ends", True
        return
    is_certain = names_follow_up(name) or (is_event and p_value < 0.05)
    if is_certain or (p_value < 1e-4 and shorter > 0.65):
        finding = (
            f"looks like the time until {target!r} or the end of follow-up, which is not known "
            f"when you predict. To model that time, use {_flags(name, target)}"
        )
        yield column, finding, is_certain


def _event_code(labels: list[str], target: str, codes: Floats) -> int:
    """By the labels, else by the name of a target of no and yes, else the rarer class."""
    for code, label in enumerate(labels):
        if (said := meaning(label)) is not None:
            return code if said else 1 - code
    if (said := meaning(target)) is not None:
        return int(said)
    return int(np.bincount(codes).argmin())


def _flags(time: str, event: str) -> str:
    return f"--target {for_shell(time)} --event {for_shell(event)}"
