"""Which value of a status is the event. Its labels or its name must settle that."""

import re

from fewest.core.errors import InputError, Notice, listing
from fewest.core.shell import for_shell
from fewest.tables.audit.names import words_of

EVENT_WORDS = frozenset(
    {"dead", "died", "die", "death", "deceased", "expired", "mortality", "fatal", "dod", "event"}
    | {"failed", "failure", "fail", "relapse", "relapsed", "recurred", "recurrence", "progressed"}
    | {"progression", "churn", "churned", "default", "defaulted", "cancelled", "canceled"}
    | {"tot", "tod", "verstorben", "gestorben", "mort", "decede", "deces", "muerto", "muerte"}
    | {"fallecido", "morto", "obito", "deceduto", "overleden", "умер", "死亡"}
)
CENSORED_WORDS = frozenset(
    {"alive", "living", "live", "lives", "lived", "survived", "survive", "survivor", "surviving"}
    | {"censored", "active", "retained", "stayed", "ongoing", "working", "running", "remission"}
    | {"lebt", "lebend", "leben", "uberlebt", "zensiert", "vivant", "vivante", "vivo", "viva"}
    | {"sobrevivio", "censurado", "levend", "cnsr", "жив", "生存", "存活"}
)
_NEGATIONS = {"no", "not", "non", "never", "without", "didn", "nicht", "kein", "pas", "sin", "nao"}
_EITHER_WAY = {"cens", "censor", "censoring", "censure", "censura", "lost", "dropout"}
"""In some well-known tables ``cens`` is 1 for the event, and in others for censoring."""


def meaning(text: str) -> bool | None:
    """Whether these words say that the event happened, or that it did not.

    >>> [meaning(t) for t in ("did not survive", "no relapse", "tumour free", "dead or alive")]
    [True, False, False, None]
    """
    words = [part for word in words_of(text) for part in _without_prefix(word)]
    said = set()
    for at, word in enumerate(words):
        if word in EVENT_WORDS or word in CENSORED_WORDS:
            is_negated = not _NEGATIONS.isdisjoint(words[max(at - 2, 0) : at])
            is_negated ^= words[at + 1 : at + 2] == ["free"]
            said.add((word in EVENT_WORDS) != is_negated)
    if not said and "free" in words:
        return not _NEGATIONS.isdisjoint(words)
    return said.pop() if len(said) == 1 else None


def _without_prefix(word: str) -> list[str]:
    """The parts of ``nonsurvivor``, ``inactive`` or ``isalive``."""
    parts = re.fullmatch(r"(non|not|no|un|in|is|has|still)?(.+?)(free)?", word)
    if not parts or not (parts[2] in EVENT_WORDS or parts[2] in CENSORED_WORDS):
        return [word]
    negation = ["not"] if parts[1] in ("non", "not", "no", "un", "in") else []
    return [*negation, parts[2], *filter(None, [parts[3]])]


def event_label(name: str, labels: tuple[str, ...], notices: list[Notice]) -> str | None:
    """The label of the event, or None if no row has it. Yes and no come as 1 and 0."""
    if set(labels) <= {"0", "1"} or (len(labels) == 2 and _is_yes_and_no(labels)):
        return _by_name(name, labels, notices)
    meanings = {label: meaning(label) for label in labels}
    meanings |= {one: False for one in labels if meanings[one] is None and _is_denial(one)}
    events = [label for label in labels if meanings[label]]
    unknown = [label for label in labels if meanings[label] is None]
    if len(labels) > 2 or len(events) > 1 or len(unknown) == len(labels):
        raise _unsettled(name, labels)
    return next(iter(events or unknown), None)


def _is_denial(label: str) -> bool:
    """Such as ``no metastasis``, or a 0 beside a word for the event."""
    return label == "0" or label in _EITHER_WAY or not _NEGATIONS.isdisjoint(words_of(label))


def _is_yes_and_no(labels: tuple[str, ...]) -> bool:
    """A no beside a yes in another language, or beside a mark."""
    return labels[0] == "0" and meaning(labels[1]) is None


def _by_name(name: str, labels: tuple[str, ...], notices: list[Notice]) -> str | None:
    """Under a name that says nothing, such as ``status``, 1 is the event by convention."""
    words = [part for word in words_of(name) for part in _without_prefix(word)]
    yes, said = next((label for label in labels if label != "0"), None), meaning(name)
    if "free" in words and {"survival", "event"} & set(words[words.index("free") :]):
        return yes  # The status of progression-free survival is 1 for a progression.
    is_mixed = said is None and not (EVENT_WORDS | CENSORED_WORDS).isdisjoint(words)
    is_open = words in (["survival"], ["surv"]) or {"free", "status"} <= set(words)
    if is_mixed or is_open or not _EITHER_WAY.isdisjoint(words):
        raise _unsettled(name, labels)
    if said is not False:
        return yes
    message = (
        f"By its name, {name!r} says who did not have the event, so took 0 (no) for the event. "
        f"To overrule, use --positive {for_shell(yes or '1')}."
    )
    notices.append(Notice("event-guessed", message, (name,), acted=True))
    return "0" if "0" in labels else None


def _unsettled(name: str, labels: tuple[str, ...]) -> InputError:
    return InputError(
        f"The status {name!r} holds {listing(labels)}, which could be read either way. "
        f"Name the event with --positive, as in --positive {for_shell(labels[-1])}. Any other "
        "status then counts as censored."
    )
