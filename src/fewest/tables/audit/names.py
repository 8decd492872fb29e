"""What a column's name suggests about it. A name is a hint, and never the only evidence."""

import re

_KEYS = {"id", "uid", "uuid", "guid", "identifier", "serial", "mrn", "ssn", "pid", "unnamed"}
_COUNTERS = {"no", "nr", "num", "number", "code", "key", "#", "name", "index", "idx"}
_PEOPLE = {
    *("subject", "subj", "patient", "participant", "person", "individual", "respondent", "donor"),
    *("user", "customer", "cust", "client", "student", "employee", "speaker"),
}
_OTHER_SUBJECTS = {
    "member",
    "account",
    "household",
    "family",
    "animal",
    "mouse",
    "device",
    "session",
}
_RECORDS = {"row", "record", "case", "sample", "order", "invoice", "ticket", "transaction", "phone"}
_TIMES = {
    *("year", "month", "week", "day", "date", "time", "datetime", "timestamp"),
    *("age", "period", "t"),
}
_CALENDAR = re.compile(r"(?i)year|month|week|day|date|time|period|^t$")
_HINDSIGHT = {
    *("after", "post", "final", "outcome", "result", "actual", "followup", "discharge"),
    *("duration", "elapsed", "closed", "resolved", "cancelled", "canceled", "refund", "reason"),
}


def words_of(name: str) -> list[str]:
    """The words of a name in any style.

    >>> words_of("customerID"), words_of("subject#"), words_of("userid")
    (['customer', 'id'], ['subject', '#'], ['user', 'id'])
    """
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]
    if len(words) == 1 and words[0].endswith("id"):
        thing = words[0].removesuffix("id")
        return [thing, "id"] if thing in _PEOPLE | _OTHER_SUBJECTS | _RECORDS else words
    return words


def _is_a_thing(words: list[str], things: set[str]) -> bool:
    """``patient`` and ``patient_no`` are; ``patient_age`` and the count ``num_patient`` are not."""
    rest = [word for word in words if word not in _KEYS]
    return bool(rest) and rest[0] in things and _COUNTERS.issuperset(rest[1:])


def suggests_subject(name: str) -> bool:
    words = words_of(name)
    is_numbered = len(words) > 1 and _is_a_thing(words, _OTHER_SUBJECTS)
    return is_numbered or _is_a_thing(words, _PEOPLE) or words in (["id"], ["pid"], ["mrn"])


def suggests_key(name: str) -> bool:
    if name.startswith("__index_level_"):  # How pandas stores an index in Parquet.
        return True
    words = words_of(name)
    if not words or re.search(r"[A-Za-z_]\d+$", name):
        return False
    is_counter = len(words) == 1 and words[0] in _COUNTERS - {"num", "number"}
    is_key = words[-1] in _KEYS or words[0] == "id"
    return is_key or is_counter or _is_a_thing(words, _PEOPLE | _OTHER_SUBJECTS | _RECORDS)


def suggests_time(name: str) -> bool:
    return not _TIMES.isdisjoint(words_of(name))


def suggests_calendar(name: str) -> bool:
    """Whether it may say when a row was recorded, as an age does not."""
    return bool(_CALENDAR.search(name)) and not (_TIMES - {"age"}).isdisjoint(words_of(name))


def suggests_hindsight(name: str) -> bool:
    return not _HINDSIGHT.isdisjoint(words_of(name))


def share_a_word(name: str, other: str) -> bool:
    return any(len(word) > 2 for word in set(words_of(name)) & set(words_of(other)))
