"""What a column's name suggests about its part in a survival study."""

import re

from fewest.tables.audit.names import words_of
from fewest.tables.status import CENSORED_WORDS, EVENT_WORDS

HINTS = (
    r"(?i)tim|day|week|month|year|yr|dur|fol|surv|tte|^t$|dat|age|zeit|tage|monat|jahr|dauer"
    r"|tiempo|temp[os]|mes|mois|dias|jours|fecha|seguim|suivi|last|fu\b|^(os|[a-z]{1,2}fs)\b"
)
"""A quick test that every name of a time passes."""

_UNITS = {
    *("time", "times", "t", "days", "day", "weeks", "months", "month", "years", "yrs", "duration"),
    *("zeit", "tage", "monate", "jahre", "dauer", "tiempo", "tempo", "dias", "meses", "temps"),
    *("duree", "jours", "mois"),
}
_FILLERS = {"in", "to", "of", "until", "num", "total", "last", "obs", "observed", "overall", "week"}
_ENDPOINTS = {
    *("os", "pfs", "dfs", "rfs", "efs", "dss", "dmfs", "mfs", "css", "bcss", "dfi", "pfi", "ttp"),
    *("fu", "surv", "survival"),
}
_STATUSES = {"status", "cens", "censor", "fstat", "fustat", "vital"}
_EVENTS = (
    (EVENT_WORDS | CENSORED_WORDS | _STATUSES | {"metastasis"})
    - {"default", "defaulted", "cancelled", "canceled", "tot", "die", "live", "living", "lives"}
    - {"active", "working", "running", "stayed", "ongoing", "lived", "expired"}
)
_OF_AN_EVENT = _FILLERS | _ENDPOINTS | _UNITS | _EVENTS | {
    *("is", "has", "had", "flag", "ind", "indicator", "free", "any", "all", "cause", "from", "by"),
    *("disease", "cancer", "tumor", "tumour", "specific", "distant", "local", "cv", "at", "first"),
}  # fmt: skip
_FOLLOW_UP = re.compile(
    r"^(futime|lenfol|tte|[sr]time|(surv|rfs|os|pfs|dfs)time|survival)$"
    r"|followup|seguimiento|seguimento|suivi|nachbeobacht|uberlebenszeit"
)
_MOMENTS = _UNITS | {"date", "dt", "year", "yr", "age", "datum", "fecha", "jahr", "alter", "edad"}
_ENDS = {"end", "exit", "stop", "final", "ende", "fin", "closed", "last", "letzter", "ultimo"}
_BEFOREHAND = {"prior", "previous", "prev", "history", "hx", "baseline", "family", "planned"}
_ENTRIES = {"start", "entry", "tstart", "enter", "entered", "begin", "eintritt", "entrada"}


def names_follow_up(name: str) -> bool:
    """Such as ``futime`` or ``os_months``."""
    words = set(words_of(name))
    has_both = words & _UNITS and words & (_ENDPOINTS | _EVENTS) and words <= _OF_AN_EVENT
    is_said = _FOLLOW_UP.search("".join(words_of(name))) and not words & {"visits", "count", "n"}
    return bool(has_both or is_said) and not words & _BEFOREHAND


def names_time(name: str) -> bool:
    """A follow-up, or a bare unit of time."""
    words = set(words_of(name))
    return names_follow_up(name) or bool(words & _UNITS and words <= _UNITS | _FILLERS)


def names_a_moment(name: str) -> bool:
    return names_follow_up(name) or not (_MOMENTS | _ENDPOINTS).isdisjoint(words_of(name))


def names_an_event(name: str) -> bool:
    """Such as ``relapse`` or ``DFS_STATUS``, and unlike ``heart_failure`` or ``marital_status``."""
    words = set(words_of(name))
    return bool(words & (_EVENTS | _ENDPOINTS)) and words <= _OF_AN_EVENT


def names_an_end(name: str) -> bool:
    """Such as ``age_at_death`` or ``year_of_last_contact``."""
    words = set(words_of(name))
    is_end = words & (_ENDS | EVENT_WORDS | {"censor", "censoring", "metastasis"})
    return bool(is_end and words & _MOMENTS and not words & (_BEFOREHAND | {"since"}))


def names_an_entry(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & _ENTRIES) and words <= _ENTRIES | _UNITS | {"age", "at", "study", "in"}
