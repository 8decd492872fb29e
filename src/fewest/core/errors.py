"""What fewest says when something is wrong, or worth knowing."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches

from fewest.core.shell import for_shell
from fewest.core.terminal import printable_lines


class InputError(ValueError):
    """The data or a request cannot be used. The message is one line: the cause and the remedy."""

    def __str__(self) -> str:
        return printable_lines(super().__str__())


class FewestWarning(UserWarning):
    """The category of every Python warning that fewest issues."""

    def __str__(self) -> str:
        return printable_lines(super().__str__())


@dataclass(frozen=True)
class Notice:
    """A finding that does not stop the work. Programs match on ``code``, which never changes."""

    code: str
    message: str
    columns: tuple[str, ...] = ()
    acted: bool = False
    """Whether the audit acted on it. If so, the message says how, and what overrules it."""


def listing(names: Iterable[object], most: int = 6) -> str:
    """Quote a few names for a message, and count the rest.

    >>> listing("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    quoted = [repr(str(name)) for name in names]
    return with_rest(quoted[:most], len(quoted))


def with_rest(shown: Sequence[str], total: int) -> str:
    """The first of ``total`` items, and a count of the rest.

    >>> with_rest(["a", "b"], 5), with_rest(["a", "b"], 2)
    ('a, b and 3 more', 'a, b')
    """
    rest = total - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest > 0 else "")


def cause_of(error: BaseException | None) -> str:
    r"""An error's type and message on one line.

    >>> cause_of(ValueError("two\n  lines"))
    'ValueError: two lines'
    """
    return " ".join(f"{type(error).__name__}: {error}".split())


def abridged(notices: Iterable[Notice]) -> list[Notice]:
    """Of several notices of one kind about columns, the first names the others' columns."""
    kinds: dict[object, list[Notice]] = {}
    for notice in notices:
        kinds.setdefault(notice.code if notice.columns else notice, []).append(notice)
    shown = []
    for first, *rest in kinds.values():
        others = tuple(name for notice in rest for name in notice.columns)
        message = first.message + (f" Likewise {listing(others)}." if others else "")
        shown.append(replace(first, message=message, columns=first.columns + others))
    return shown


def capitalised(text: str) -> str:
    """With a capital first letter and the rest untouched, so that AUC stays AUC."""
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unknown(kind: str, name: object, choices: Collection[str], where: str = "") -> InputError:
    """The error for a name that is not among ``choices``, with the likeliest repair.

    >>> print(unknown("metric", "rsme", ["rmse", "auc"]))
    There is no metric 'rsme'. Did you mean 'rmse'?
    """
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.7)
    remedy = (
        f"Did you mean {by_folded[close[0]]!r}?"
        if close
        else f"Choose from {listing(choices, most=15)}."
    )
    place = f" in {where}" if where else ""
    return InputError(f"There is no {kind} {str(name)!r}{place}. {remedy}")


@contextmanager
def plain_interruptions() -> Iterator[None]:
    """Ctrl-C during compiled code comes out wrapped in a ``SystemError``. Unwrap it."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


def retype(name: str, kind: str) -> str:
    """The flag that gives a column this type, ready to paste into a shell."""
    return f"--types {for_shell(f'{name}={kind}')}"


def series(items: Iterable[str]) -> str:
    """Distinct items, with semicolons where an item has an "and" or a comma of its own."""
    *others, last = distinct = list(dict.fromkeys(items))
    if others and any(" and " in item or "," in item for item in distinct):
        return f"{'; '.join(others)}; and {last}"
    return f"{', '.join(others)} and {last}" if others else last
