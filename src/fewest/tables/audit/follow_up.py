"""A survival study whose event or time was given as the target, with the other as a candidate."""

import re

import numpy as np
from scipy.stats import mannwhitneyu

from fewest.core.arrays import Floats, dense
from fewest.core.errors import Notice
from fewest.core.shell import for_shell
from fewest.data import Dataset
from fewest.tables.audit.names import words_of

_UNITS = {"time", "times", "t", "days", "day", "weeks", "months", "years", "yrs", "duration"}
_FILLERS = {"in", "to", "of", "until", "num", "total", "last", "obs", "observed", "overall", "week"}
_ENDPOINTS = {"os", "pfs", "dfs", "rfs", "efs", "dss", "dmfs", "mfs", "fu", "surv", "survival"}
_EVENTS = {
    *("event", "status", "died", "dead", "death", "deceased", "cens", "censor", "censored"),
    *("cnsr", "fstat", "fustat", "relapse", "recurrence", "progression", "failure", "failed"),
    *("mortality", "vital", "alive"),
}
_FOLLOW_UP = re.compile(
    r"^(futime|lenfol|tte|[sr]time|(surv|rfs|os|pfs|dfs)time|survival)$|followup"
)
_HINTS = re.compile(r"(?i)tim|day|week|month|year|yrs|dur|fol|surv|tte|^t$")


def find_follow_up(dataset: Dataset, target_name: str) -> list[Notice]:
    if dataset.n_classes == 2:
        times = [at for at, name in enumerate(dataset.names) if _HINTS.search(name)]
        found = [at for at in times if _is_its_time(dataset, at, target_name)]
        return [_time_is_candidate(dataset.names[at], target_name) for at in found[:1]]
    if dataset.task == "regression" and _suggests_time(target_name):
        named = (at for at, name in enumerate(dataset.names) if _suggests_event(name))
        found = [at for at in named if len(np.unique(_values(dataset, at)[0])) == 2]
        return [_event_is_candidate(target_name, dataset.names[at]) for at in found[:1]]
    return []


def _values(dataset: Dataset, column: int) -> tuple[Floats, Floats]:
    """The column's values and the target's, where it has one."""
    values = dense(dataset.X[:, [column]]).ravel()
    return values[~np.isnan(values)], dataset.target[~np.isnan(values)]


def _is_its_time(dataset: Dataset, column: int, target_name: str) -> bool:
    """A name that says follow-up is enough. A bare unit of time needs a target that is named
    like an event, or else the rarer class must have the shorter times, beyond all doubt."""
    name = dataset.names[column]
    if column in dataset.kinds or not _suggests_time(name):
        return False
    values, codes = _values(dataset, column)
    if len(np.unique(values)) < 5 or values.min() < 0 or np.ptp(codes) == 0:
        return False
    labels = [] if dataset.classes is None else dataset.classes.tolist()
    if _says_follow_up(name) or any(_suggests_event(str(each)) for each in (target_name, *labels)):
        return True
    is_rare = codes == np.bincount(codes).argmin()
    test = mannwhitneyu(values[~is_rare], values[is_rare], alternative="greater")
    return bool(test.pvalue < 1e-4 and test.statistic > 0.65 * is_rare.sum() * (~is_rare).sum())


def _says_follow_up(name: str) -> bool:
    words = words_of(name)
    has_both = _UNITS.intersection(words) and (_ENDPOINTS | _EVENTS).intersection(words)
    return bool(has_both or _FOLLOW_UP.search("".join(words)))


def _suggests_time(name: str) -> bool:
    words = set(words_of(name))
    return _says_follow_up(name) or bool(words & _UNITS and words <= _UNITS | _FILLERS)


def _suggests_event(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & (_EVENTS - {"status"})) or bool(words and words <= _ENDPOINTS | {"status"})


def _flags(time: str, event: str) -> str:
    return f"--target {for_shell(time)} --event {for_shell(event)}"


def _time_is_candidate(time: str, event: str) -> Notice:
    message = (
        f"{time!r} looks like the time until {event!r} or the end of follow-up. That is not known "
        f"when you predict, and flatters the estimate. If so, use {_flags(time, event)}."
    )
    return Notice("survival-suspect", message, (time,))


def _event_is_candidate(time: str, event: str) -> Notice:
    message = (
        f"{event!r} seems to say whether {time!r} ended in an event. Times that did not are "
        f"censored, and mislead a regression. If so, use {_flags(time, event)}."
    )
    return Notice("survival-suspect", message, (event,))
