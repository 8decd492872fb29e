"""A record as others may see it: with files' names, and without the folders that held them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PureWindowsPath

from fewest.core.files import inputs
from fewest.core.shell import for_shell
from fewest.record.run import Record

_QUOTED = r"""'([^']*)'|"([^"]*)\""""
_WORD = rf"""(?:{_QUOTED}|[^\s'"])+"""
_LITERAL = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ABSOLUTE = re.compile(r"(?:/|\\\\|~[^/\\]*[/\\]|[A-Za-z]:[/\\]).*[^/\\]")
_FOLDERS = re.compile(r"(?<!\S)(?:/[^/\s]+)+/(?=[^/\s]+\.\w)")
"""Those of a file that only a message names. Columns and levels are quoted there, and so stay."""


def without_folders(record: Record) -> Record:
    """A folder's path can give away a user's name, a client or a study's code name."""
    provenance, data = record.provenance, record.data
    columns = {data.target, *record.features}
    paths = {data.source, *inputs()}

    def bare_literal(found: re.Match[str]) -> str:
        quote, text = found[0][0], found[0][1:-1]
        paths.add(path := re.sub(r"\\([\\'])", r"\1", text))
        is_path = _ABSOLUTE.match(path) and path not in columns
        return f"{quote}{_name(text)}{quote}" if is_path else found[0]

    def bare_word(found: re.Match[str]) -> str:
        word = re.sub(_QUOTED, r"\1\2", found[0])
        paths.add(path := re.sub(r"^--[\w-]+=", "", word))
        is_path = _ABSOLUTE.match(path) and path not in columns
        return for_shell(word.removesuffix(path) + _name(path)) if is_path else found[0]

    is_call = provenance.command.startswith("fewest.")
    command = re.sub(
        *((_LITERAL, bare_literal) if is_call else (_WORD, bare_word)), provenance.command
    )
    options = {
        key: re.sub(_LITERAL, bare_literal, text) for key, text in provenance.options.items()
    }
    known = sorted(filter(_ABSOLUTE.match, paths - columns), key=len, reverse=True)
    return replace(
        record,
        provenance=replace(provenance, command=command, options=options),
        data=replace(
            data,
            source=_bare(data.source, known),
            reading=tuple(_bare(line, known) for line in data.reading),
        ),
        notices=tuple(
            replace(notice, message=_bare(notice.message, known)) for notice in record.notices
        ),
    )


def _bare(text: str, paths: Iterable[str]) -> str:
    for path in paths:
        text = text.replace(path, _name(path)).replace(repr(path), repr(_name(path)))
    return _FOLDERS.sub("", text)


def _name(path: str) -> str:
    """A run may come from any system, and Windows' rules take both kinds of slash."""
    return PureWindowsPath(path).name or path
