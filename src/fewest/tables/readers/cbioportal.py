"""cBioPortal's clinical files: titles, descriptions, types and priorities above the header."""

import re
from dataclasses import replace

from fewest.core.errors import InputError
from fewest.tables.readers.delimited import read_delimited
from fewest.tables.readers.files import HEAD, File
from fewest.tables.table import Table

_TYPES = re.compile(
    rb'(?im)^(?:[^\n]{0,200}[\t,;])?[" ]*# ?(?:STRING|NUMBER|BOOLEAN)[" ]*(?=[\t,;\r\n]).*\n'
)
_NOTES_BELOW = re.compile(
    rb'(?:(?:[^\n]*[\t,;])?[" ]*#(?:\d+|PATIENT|SAMPLE)\b.*\n|[" ]*#.*\n|[\t ,;\r]*\n)*'
)
_TOP_LINES = 20


def _types(data: bytes) -> re.Match[bytes] | None:
    """The row of types, which starts with # as the others above the header do."""
    found = _TYPES.search(b"\n".join(data[:HEAD].split(b"\n", _TOP_LINES)[:-1]) + b"\n")
    is_types = found and len(re.findall(rb"(?i)\b(?:STRING|NUMBER|BOOLEAN)\b", found[0])) > 1
    return found if is_types else None


def is_cbioportal(data: bytes) -> bool:
    return _types(data) is not None


def read_cbioportal(file: File) -> Table:
    """The declared types are not used: studies call an age STRING as soon as one is ``>89``."""
    types = _types(file.data)
    notes = _NOTES_BELOW.match(file.data, types.end() if types else 0)
    start = notes.end() if notes else 0
    if not file.data[start:].strip():
        raise InputError(f"{file.source} ends above its row of names. Download it again.")
    delimiter = max("\t,;", key=lambda mark: types[0].count(mark.encode()) if types else 0)
    options = replace(
        file.options,
        skip_rows=file.data.count(b"\n", 0, start),
        header=True,
        delimiter=file.options.delimiter or delimiter,
    )
    return read_delimited(replace(file, options=options))
