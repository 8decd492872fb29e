"""Users' names, made fit to show. They may be of any length and hold any character."""

from unicodedata import category

from fewest.core.terminal import shortened


def legible(text: str, most: int) -> str:
    r"""One line of at most ``most`` characters. Both ends are kept, since names differ there.

    >>> legible("temperature_of_sensor_17", 12), legible("two\nlines", 12)
    ('temper…or_17', 'two lines')
    """
    text = shortened(text, most, "…")
    return text if text.isprintable() else "".join(map(_visible, text))


def _visible(character: str) -> str:
    if character.isspace():
        return " "
    return "\N{REPLACEMENT CHARACTER}" if category(character) in ("Cc", "Cs", "Cn") else character
