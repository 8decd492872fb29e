"""The bytes of a file or of standard input, unpacked, and as UTF-8 where they are text."""

import codecs
import io
import re
import sys
import zipfile
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import IO

import chardet
from xopen import xopen

from fewest.core.errors import InputError
from fewest.core.files import expanded, note_input
from fewest.tables.limits import check_bytes
from fewest.tables.options import ReadOptions
from fewest.tables.recipe import TrainingFormat, lacks_recipe

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_OTHER_SCRIPTS = [
    "cp1251",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
    "cp932",
    "cp949",
    "gb18030",
    "big5",
]
_FOREIGN_WORD = re.compile(rb"[\x81-\x9f\xa1-\xff]{3}")
"""Offered other scripts for text without such a word, chardet takes café for Thai."""
_BESIDE_THE_DATA = r"(?i)^__MACOSX/|/$|(?:^|/)readme[^/]*$|checksum[^/]*$"
HEAD = 1 << 20


@dataclass(frozen=True)
class File:
    """What a reader works from."""

    source: str
    data: bytes
    path: Path | None
    options: ReadOptions
    training: TrainingFormat | None = None

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.source}, line {line:,}: {problem}")


def open_file(name: str, options: ReadOptions, training: TrainingFormat | None) -> File:
    note_input(name)
    if name == "-":
        source, path, data = "standard input", None, sys.stdin.buffer.read()
    else:
        source, path = name, expanded(name)
        data = _read(path, source)
    return File(source, _unpack(data, source), path, options, training)


def _read(path: Path, source: str) -> bytes:
    try:
        check_bytes(path.stat().st_size, source)
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no file {source!r}. {_likely_meant(path)}") from None
    except OSError as error:
        raise InputError(f"Cannot read {source!r}: {error.strerror}. Name a data file.") from None


def _likely_meant(path: Path) -> str:
    neighbours = [each.name for each in islice(path.parent.glob("*"), 1000)]
    close = get_close_matches(path.name, neighbours, n=1, cutoff=0.8)
    return f"Did you mean {str(path.with_name(close[0]))!r}?" if close else "Check the path."


def _unpack(data: bytes, source: str) -> bytes:
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    try:
        with _open_only_member(packed) or xopen(packed, "rb", threads=0) as stream:
            if stream is packed:
                return data
            while chunk := stream.read(64 * HEAD):
                unpacked.write(chunk)
                # The rest will unpack much as the start did, so there is no need to wait for it.
                expected = unpacked.tell() * len(data) / packed.tell()
                check_bytes(max(unpacked.tell(), expected / 2), f"{source}, unpacked,")
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each format's library has errors of its own.
        raise InputError(f"Cannot unpack {source}: {error}. Copy the file again.") from None
    return unpacked.getvalue()


def _open_only_member(packed: io.BytesIO) -> IO[bytes] | None:
    """The file in a zip archive of one. A workbook and NumPy's arrays do not count."""
    try:
        archive = zipfile.ZipFile(packed)
    except (zipfile.BadZipFile, ValueError):
        return None
    finally:
        packed.seek(0)
    members = [name for name in archive.namelist() if not re.search(_BESIDE_THE_DATA, name)]
    return (
        archive.open(members[0]) if len(members) == 1 and not members[0].endswith(".npy") else None
    )


def to_utf8(file: File) -> tuple[bytes, str]:
    """The text in UTF-8 with line feeds, and the encoding that it came in.

    ASCII is passed as it is: chardet needs 4.5 s a gigabyte to say so, as long as parsing takes.
    """
    data, encoding = file.data, "utf-8"
    if file.options.encoding or not data.isascii() or b"\0" in data[:HEAD]:
        data, encoding = _decoded(file)
    if (nul := data.find(b"\0")) >= 0:
        raise file.error(
            data.count(b"\n", 0, nul) + 1,
            "there is a NUL byte, which is not text. Remove it, or set --encoding or --format.",
        )
    if re.search(rb"\r[^\n]", data[:HEAD]):
        data = re.sub(rb"\r+\n|\r", b"\n", data)
    return data.removesuffix(b"\x1a"), encoding


def _decoded(file: File) -> tuple[bytes, str]:
    """A later file that is not Unicode is in the encoding of training."""
    data, found = file.data, file.options.encoding
    earlier = file.training.options.encoding if file.training else None
    earlier = None if codecs.lookup(earlier or "utf-8").name.startswith("utf") else earlier
    if (given := found) in (None, earlier):
        is_foreign = _FOREIGN_WORD.search(data, 0, HEAD) and not lacks_recipe(file.training)
        offered = _ENCODINGS + _OTHER_SCRIPTS * bool(is_foreign)
        found = chardet.detect(data, max_bytes=len(data), include_encodings=offered)["encoding"]
        found = found if (found or "").lower().startswith("utf") else earlier or found
    try:
        text = data.decode(encoding := codecs.lookup(found or "utf-8").name)
    except (UnicodeError, LookupError):
        raise InputError(
            f"{file.source} is not text in {given or 'a usual encoding'}. "
            "Name its encoding with --encoding, or its format with --format."
        ) from None
    return text.removeprefix("\ufeff").encode(), encoding.removesuffix("-sig")
