"""Installed fonts for the characters that Matplotlib's own font lacks."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font


def as_text(labels: Iterable[str]) -> dict[str, Any]:
    """Text properties under which ``labels`` show as written, in any script and never as maths."""
    lacking = _lacking(findfont(FontProperties()), frozenset("".join(labels)))
    families = [*rcParams["font.family"], *_fallbacks(lacking)]
    return {"parse_math": False, "usetex": False, "family": families}


@lru_cache(maxsize=32)
def _fallbacks(lacking: frozenset[str]) -> tuple[str, ...]:
    families = []
    for family, path in _upright_fonts():
        if not lacking:
            break
        if (left := _lacking(path, lacking)) != lacking:
            families.append(family)
            lacking = left
    return tuple(families)


def _upright_fonts() -> Iterator[tuple[str, str]]:
    fonts = {
        font.name: font.fname
        for font in fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and "Last Resort" not in font.name
    }
    for name in sorted(fonts, key=lambda name: ("Sans" not in name, "Mono" in name, name)):
        yield name, fonts[name]


def _lacking(path: str, characters: frozenset[str]) -> frozenset[str]:
    try:
        font = get_font(path)
    except (OSError, RuntimeError):
        # Matplotlib's list of fonts is a cache, which may name files that have since gone.
        return characters
    return frozenset(each for each in characters if not font.get_char_index(ord(each)))
