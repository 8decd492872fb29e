"""Pieces that many messages share."""

import shlex


def count(number: int, noun: str) -> str:
    """A number with its noun.

    >>> count(1, "row"), count(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def retype(name: str, kind: str) -> str:
    """The flag that gives a column this type, ready to paste into a shell."""
    return f"--types {shlex.quote(f'{name}={kind}')}"
