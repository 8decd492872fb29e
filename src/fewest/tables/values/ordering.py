"""The order of a category's levels, where their source or their spelling gives one."""

import re
from collections.abc import Sequence

import numpy as np

from fewest.core.arrays import Ints
from fewest.tables.values.types import ColumnType

_SCALES = (
    ("none", "very low", "low", "medium", "moderate", "high", "very high"),
    ("none", "mild", "moderate", "severe", "very severe"),
    ("very poor", "poor", "fair", "good", "very good", "excellent"),
)
_TOKEN = re.compile(r"(?:^-)?\d+(?:,\d{3})*(?:\.\d+)?|[^\W\d_]+|[<>+≤≥]")
_ROMAN = re.compile(r"(iv|vi{0,3}|i{1,3})[a-c]?")
_BELOW = {"<", "≤", "under", "below", "less", "up", "lt", "le"}
_ABOVE = {">", "≥", "+", "over", "above", "more", "plus", "gt", "ge"}
_LINKS = {"to", "and", "or", "than"}


def level_ranks(learned: ColumnType, declared: Sequence[str] = ()) -> Ints | None:
    """The place of each level: as ``declared``, by its labelled code, or by its spelling.

    >>> level_ranks(ColumnType("category", ("A1", "A10", "A2", "B1"))).tolist()
    [0, 2, 1, 3]
    >>> level_ranks(ColumnType("category", ("1 year", "10+ years", "2 years", "< 1 year"))).tolist()
    [1, 3, 2, 0]
    >>> level_ranks(ColumnType("category", ("1 year", "6 months"))) is None
    True
    """
    try:
        coded = [label for _, label in sorted(learned.labels, key=lambda pair: float(pair[0]))]
    except ValueError:
        coded = []
    for order in (declared, coded, *_SCALES):
        if (ranks := ranks_in(order, learned.levels)) is not None:
            return ranks
    return _by_spelling(learned.levels)


def ranks_in(order: Sequence[str], levels: Sequence[str]) -> Ints | None:
    """None unless ``order`` has all the levels, which it may spell in another case."""
    places = {_folded(level): at for at, level in enumerate(order)}
    places |= {level: at for at, level in enumerate(order)}
    found = [places.get(level, places.get(_folded(level), -1)) for level in levels]
    return np.argsort(np.argsort(found, kind="stable")) if found and min(found) >= 0 else None


def _folded(level: str) -> str:
    return " ".join(level.replace("_", " ").casefold().split())


def _by_spelling(levels: Sequence[str]) -> Ints | None:
    """Levels have an order if they differ only in numbers, single letters or Roman numerals."""
    keys, patterns = [], set()
    for level in levels:
        marks: list[tuple[float, str]] = []
        words, side = set(), 0
        for token in _TOKEN.findall(level.casefold()):
            if token[-1].isdecimal():
                marks.append((float(token.replace(",", "")), ""))
            elif token in _BELOW or token in _ABOVE:
                side = side or (-1 if token in _BELOW else 1)
            elif _ROMAN.fullmatch(token) or (len(token) == 1 and not _is_unit(token, marks)):
                marks.append((np.inf, token))
            elif token not in _LINKS:
                words.add(token.removesuffix("s"))
        if not marks or (marks[0][1] and side):
            return None
        keys.append((marks[0], side, tuple(marks[1:])))
        patterns.add((frozenset(words), bool(marks[0][1])))
    if len(patterns) != 1 or len(set(keys)) < len(keys):
        return None
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))


def _is_unit(letter: str, before: Sequence[tuple[float, str]]) -> bool:
    """After a number, a letter from the start of the alphabet is a grade, as in 2b; 10k is not."""
    return bool(before) and not before[-1][1] and letter not in "abc"
