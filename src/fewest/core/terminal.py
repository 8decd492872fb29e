"""Users' text, made unable to steer a terminal."""


def printable(text: object) -> str:
    r"""One line, with control characters spelled out.

    >>> print(printable("\x1b[2Jage\n"))
    \x1b[2Jage\n
    """
    text = str(text)
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() else repr(character)[1:-1] for character in text
    )


def printable_lines(text: str) -> str:
    """The same, with its line feeds kept."""
    return "\n".join(map(printable, text.split("\n")))


def shortened(text: str, most: int, mark: str = "...") -> str:
    """At most ``most`` characters. Both ends are kept, since names differ there.

    >>> shortened("temperature_of_sensor_17", 13)
    'tempe...or_17'
    """
    room = most - len(mark)
    return text if len(text) <= most else text[: room - room // 2] + mark + text[-(room // 2) :]
