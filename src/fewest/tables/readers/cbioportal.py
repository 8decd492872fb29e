"""cBioPortal's clinical files: titles, descriptions, types and priorities above the header."""

import re
from dataclasses import replace

from fewest.core.errors import InputError
from fewest.tables.readers.delimited import read_delimited
from fewest.tables.readers.files import HEAD, File
from fewest.tables.table import Table

_NOTES = re.compile(rb'(?:"?#.*\n|[\t ,;\r]*\n)*')
_TYPES = re.compile(
    rb'(?im)^"?# ?(?:STRING|NUMBER|BOOLEAN)"?([\t,;])(?:"?(?:STRING|NUMBER|BOOLEAN)?"?\1?)++ *\r?$'
)


def _notes(data: bytes) -> bytes:
    found = _NOTES.match(data[:HEAD])
    return found[0] if found else b""


def is_cbioportal(data: bytes) -> bool:
    return bool(_TYPES.search(_notes(data)))


def read_cbioportal(file: File) -> Table:
    """The declared types are not used: studies call an age STRING as soon as one is ``>89``."""
    notes = _notes(file.data)
    if not file.data[len(notes) :].strip():
        raise InputError(f"{file.source} ends above its row of names. Download it again.")
    types = _TYPES.search(notes)
    delimiter = file.options.delimiter or (types[1].decode() if types else "\t")
    options = replace(file.options, skip_rows=notes.count(b"\n"), header=True, delimiter=delimiter)
    return read_delimited(replace(file, options=options))
