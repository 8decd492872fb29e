"""Pieces that many messages share."""

import shlex


def retype(name: str, kind: str) -> str:
    """The flag that gives a column this type, ready to paste into a shell."""
    return f"--types {shlex.quote(f'{name}={kind}')}"
