"""Users' text, made unable to steer a terminal."""


def printable(text: object) -> str:
    r"""One line, with control characters spelled out.

    >>> print(printable("\x1b[2Jage\n"))
    \x1b[2Jage\n
    """
    text = str(text)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def printable_lines(text: str) -> str:
    """The same, with its line feeds kept."""
    return "\n".join(map(printable, text.split("\n")))
