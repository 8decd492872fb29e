"""What a column's name suggests about it. A name is a hint, and never the only evidence."""

import re
import unicodedata
from collections.abc import Sequence

import polars as pl

_KEYS = {"id", "uid", "uuid", "guid", "identifier", "serial", "mrn", "ssn", "pid", "unnamed"}
_COUNTERS = {"no", "nr", "num", "number", "code", "key", "#", "name", "index", "idx"}
_COUNTERS |= {"nummer", "numero", "barcode", "ref"}
_PEOPLE = {
    *("subject", "subj", "patient", "participant", "person", "individual", "respondent", "donor"),
    *("user", "customer", "cust", "client", "student", "employee", "speaker", "volunteer"),
    *("proband", "patienten", "teilnehmer", "kunde", "kunden", "sujet", "paciente", "sujeto"),
    *("paziente", "soggetto", "cliente", "participante", "pacjent", "deelnemer", "klant"),
}
_OTHER_SUBJECTS = {
    *("member", "account", "household", "family", "device", "session", "pt", "pat"),
    *("animal", "mouse", "rat", "dog", "cow", "litter", "child", "twin", "borrower"),
}
_SAMPLES = {"sample", "specimen", "case", "probe", "muestra", "echantillon", "pt", "household"}
_SAMPLES |= {"animal", "mouse", "rat", "dog", "cow", "tier", "maus"}
_SUBJECT_KEYS = {"id", "pid", "mrn", "usubjid", "subjid", "ptid", "patno", "eid", "qid"}
_ALSO_KINDS = {"customer", "client", "cliente", "kunde", "klant", "user", "person", "individual"}
_ALSO_KINDS |= {"student", "employee", "subject", "sujet", "id"}
_BATCHES = {
    *("batch", "plate", "site", "run", "center", "centre", "lab", "laboratory", "hospital"),
    *("clinic", "cohort", "study", "scanner", "instrument", "chip", "slide", "flowcell", "lane"),
    *("plex", "platte", "zentrum", "standort", "klinik", "lote", "lotto", "placa", "centro"),
    *("charge", "lot", "plaque"),
}
_OF_A_BATCH = {
    *("seq", "sequencing", "processing", "extraction", "collection", "recruitment", "assay"),
    *("analysis", "measurement", "sample", "clinical", "library", "prep", "ms", "tmt", "scan"),
    *("enrollment", "enrolment", "source", "array", "pcr", "rna", "dna", "de", "of"),
}
_PLACES = {
    *("zip", "zipcode", "postcode", "postal", "city", "town", "county", "state", "country"),
    *("region", "district", "province", "neighborhood", "neighbourhood", "birthplace", "area"),
    *("store", "shop", "branch", "product", "model", "brand", "category", "type", "species"),
}
_PERSONAL = {"sex", "gender", "age", "dob", "birth", "geschlecht", "alter", "sexe", "sexo", "edad"}
_RANKS = {"rank", "ranking", "rang", "rango", "percentile", "quantile", "score", "placing", "place"}
_NO_RECORD = re.compile(r"(?i)birth|born|\bdob|_dob|gebur|naiss|nacim|nasci|built|founded|expir")
_RECORDS = {"row", "record", "case", "sample", "order", "invoice", "ticket", "transaction", "phone"}
_TIMES = {
    *("year", "month", "week", "day", "date", "time", "datetime", "timestamp"),
    *("age", "period", "t", "quarter", "datum", "jahr", "monat", "fecha"),
}
CALENDAR = r"(?i)year|month|week|day|date|time|period|quarter|datum|jahr|monat|fecha|^t$"
_HINDSIGHT = {
    *("after", "post", "final", "outcome", "result", "actual", "followup", "discharge"),
    *("duration", "elapsed", "closed", "resolved", "cancelled", "canceled", "refund", "reason"),
}
_THINGS = _PEOPLE | _OTHER_SUBJECTS | _RECORDS | _BATCHES
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#|[^\W\x00-\x7f]+")
_NUMBERED = re.compile(r"[A-Za-z_]\d+$")
_JOINED = re.compile(r"(.+?)(id|nr|no|num|number|nummer|code)")


KEY_HINTS = "(?i)__index|#|" + "|".join(sorted(_KEYS | _COUNTERS | _THINGS))
"""A quick test that every name of a key passes."""


def words_of(name: str) -> list[str]:
    """The words of a name in any style.

    >>> words_of("customerID"), words_of("subject#"), words_of("userid")
    (['customer', 'id'], ['subject', '#'], ['user', 'id'])
    """
    if not name.isascii():
        letters = unicodedata.normalize("NFD", name)
        name = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = [word.lower() for word in _WORD.findall(name)]
    joined = _JOINED.fullmatch(words[0]) if len(words) == 1 else None
    return [joined[1], joined[2]] if joined and joined[1] in _THINGS else words


def matching(names: Sequence[str], pattern: str) -> list[int]:
    """The positions of the names in which ``pattern`` occurs, found at once for a wide table."""
    return pl.Series(names, dtype=pl.String).str.contains(pattern).arg_true().to_list()


def _is_a_thing(words: list[str], things: set[str]) -> bool:
    """``patient`` and ``patient_no`` are; ``patient_age`` and the count ``num_patient`` are not."""
    rest = [word for word in words if word not in _KEYS]
    return bool(rest) and rest[0] in things and _COUNTERS.issuperset(rest[1:])


def suggests_subject(name: str) -> bool:
    words = words_of(name)
    if len(words) == 1:
        return words[0] in _PEOPLE or words[0] in _SUBJECT_KEYS
    is_qualified = len(words) == 3 and words[1] in _PEOPLE and words[2] in _KEYS
    return is_qualified or _is_a_thing(words, _PEOPLE) or _is_a_thing(words, _OTHER_SUBJECTS)


def surely_names_subjects(name: str) -> bool:
    """A bare ``customer`` may hold kinds of customer, and ``session_no`` count each one's."""
    words = words_of(name)
    if len(words) == 1:
        return suggests_subject(name) and words[0] not in _ALSO_KINDS
    return suggests_subject(name) and words[0] not in _OTHER_SUBJECTS


def may_be_subject(name: str) -> bool:
    """Such as ``specimen`` or ``mouse``, which may as well number the replicates, or be a kind."""
    return _is_a_thing(words_of(name), _SAMPLES)


def suggests_batch(name: str) -> bool:
    """Whether it may say where or with which others a row was measured.

    >>> [suggests_batch(n) for n in ("Plate ID", "seq_batch", "tumour_site", "batch_size")]
    [True, True, False, False]
    """
    words = [word for word in words_of(name) if word not in _KEYS and word not in _COUNTERS]
    if words[-1:] in (["batch"], ["plate"]):
        return True
    return not _BATCHES.isdisjoint(words) and all(w in _BATCHES or w in _OF_A_BATCH for w in words)


def suggests_place(name: str) -> bool:
    """Whether it names places or kinds of thing, which later rows will share."""
    return not _PLACES.isdisjoint(words_of(name))


def suggests_personal(name: str) -> bool:
    return not _PERSONAL.isdisjoint(words_of(name))


def suggests_rank(name: str) -> bool:
    return not _RANKS.isdisjoint(words_of(name))


def suggests_birth(name: str) -> bool:
    """Whether its dates describe the subject, and so do not say when the row was recorded."""
    return bool(_NO_RECORD.search(name))


def suggests_key(name: str) -> bool:
    if name.startswith("__index_level_"):  # How pandas stores an index in Parquet.
        return True
    if _NUMBERED.search(name[-20:]) or not (words := words_of(name)):
        return False
    is_counter = len(words) == 1 and words[0] in _COUNTERS - {"num", "number"}
    is_key = words[-1] in _KEYS or words[0] == "id"
    return is_key or is_counter or _is_a_thing(words, _PEOPLE | _OTHER_SUBJECTS | _RECORDS)


def suggests_time(name: str) -> bool:
    return not _TIMES.isdisjoint(words_of(name))


def suggests_calendar(name: str) -> bool:
    """Whether it may say when a row was recorded, as an age does not."""
    return bool(re.search(CALENDAR, name)) and not (_TIMES - {"age"}).isdisjoint(words_of(name))


def suggests_hindsight(name: str) -> bool:
    return not _HINDSIGHT.isdisjoint(words_of(name))


def share_a_word(name: str, other: str) -> bool:
    return any(len(word) > 2 for word in set(words_of(name)) & set(words_of(other)))
