"""The bytes of a file or of standard input, unpacked, and as UTF-8 where they are text."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from fewest.core.errors import InputError
from fewest.tables.limits import check_bytes
from fewest.tables.options import Precedent, ReadOptions

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
HEAD = 1 << 20


@dataclass(frozen=True)
class File:
    """What a reader works from."""

    source: str
    data: bytes
    path: Path | None
    options: ReadOptions
    precedent: Precedent | None = None

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.source}, line {line:,}: {problem}")


def open_file(name: str, options: ReadOptions, precedent: Precedent | None) -> File:
    if name == "-":
        source, path, data = "standard input", None, sys.stdin.buffer.read()
    else:
        source, path = name, Path(name).expanduser()
        data = _read(path, source)
    return File(source, _unpack(data, source), path, options, precedent)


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
    opener = next((item for magic, item in _UNPACKERS.items() if data.startswith(magic)), None)
    if opener is None and _is_zipped_file(data):
        opener = _open_only_member
    if opener is None:
        return data
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    try:
        with opener(packed) as stream:
            while chunk := stream.read(64 * HEAD):
                unpacked.write(chunk)
                # The rest will unpack much as the start did, so there is no need to wait for it.
                expected = unpacked.tell() * len(data) / packed.tell()
                check_bytes(max(unpacked.tell(), expected / 2), f"{source}, unpacked,")
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(f"Cannot unpack {source}: {error}. Copy the file again.") from None
    return unpacked.getvalue()


def _is_zipped_file(data: bytes) -> bool:
    """Whether this is a zip archive of one file, rather than a workbook or NumPy's arrays."""
    if not data.startswith(b"PK\x03\x04"):
        return False
    try:
        members = _members(zipfile.ZipFile(io.BytesIO(data)))
    except (zipfile.BadZipFile, ValueError, RuntimeError):
        return False
    return len(members) == 1 and not members[0].endswith(".npy")


def _members(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if not re.search(r"^__MACOSX/|/$", name)]


def _open_only_member(packed: io.BytesIO) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    return archive.open(_members(archive)[0])


def to_utf8(file: File) -> tuple[bytes, str]:
    """The text in UTF-8 with line feeds, and the encoding that it came in."""
    data, encoding = file.data, "utf_8"
    if file.options.encoding or not data.isascii() or b"\0" in data[:HEAD]:
        encodings = [file.options.encoding] if file.options.encoding else _ENCODINGS
        match = charset_normalizer.from_bytes(
            data, cp_isolation=encodings, threshold=10, preemptive_behaviour=False
        ).best()
        if match is None:
            raise InputError(
                f"{file.source} is not text in {file.options.encoding or 'a usual encoding'}. "
                "Name its encoding with --encoding, or its format with --format."
            )
        data, encoding = str(match).removeprefix("\ufeff").encode(), match.encoding
    if (nul := data.find(b"\0")) >= 0:
        raise file.error(
            data.count(b"\n", 0, nul) + 1,
            "there is a NUL byte, which is not text. Remove it, or set --encoding or --format.",
        )
    if re.search(rb"\r[^\n]", data[:HEAD]):
        data = re.sub(rb"\r+\n|\r", b"\n", data)
    return data.removesuffix(b"\x1a"), encoding
