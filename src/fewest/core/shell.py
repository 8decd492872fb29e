"""Command lines as the user's own shell writes them."""

import shlex
import subprocess
import sys


def for_shell(*words: str) -> str:
    """The words, ready to paste. Windows' cmd.exe knows only double quotes."""
    return " ".join(map(_for_windows, words)) if sys.platform == "win32" else shlex.join(words)


def without_shell_quotes(word: str) -> str:
    """cmd.exe passes on the single quotes that the examples use, and other shells remove."""
    is_quoted = len(word) > 1 and word[0] == word[-1] == "'"
    return word[1:-1] if is_quoted and sys.platform == "win32" else word


def _for_windows(word: str) -> str:
    quoted = subprocess.list2cmdline([word])
    is_special = quoted == word and not set(word).isdisjoint("&|<>^(),;$'")
    return f'"{word}"' if is_special else quoted
