"""Quick refusals of tables that cannot fit, made before the memory is asked for."""

import zipfile

import psutil

from fewest.core.errors import InputError

MAX_COLUMNS = 20_000_000
MEMORY_SHARE = 0.5
"""The share of the machine's memory that one copy of a table may take."""


def memory_limit() -> int:
    return int(psutil.virtual_memory().total * MEMORY_SHARE)


def check_bytes(n_bytes: float, source: str) -> None:
    if n_bytes > memory_limit():
        raise InputError(
            f"{source} needs {n_bytes / 1e9:,.1f} GB or more, and the limit on this machine is "
            f"{memory_limit() / 1e9:,.1f} GB, half of its memory. Use fewer rows or columns."
        )


def check_cells(n_rows: int, n_columns: int, source: str, cell_bytes: int = 8) -> None:
    check_bytes(
        cell_bytes * n_rows * n_columns, f"{source}, with {n_rows:,} x {n_columns:,} cells,"
    )


def check_width(n_columns: int, source: str) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"{source} reaches column {n_columns:,}, and the limit is {MAX_COLUMNS:,}. "
            "Number the columns without gaps."
        )


def check_archive(archive: zipfile.ZipFile, source: str) -> None:
    check_bytes(sum(member.file_size for member in archive.infolist()), f"{source}, unpacked,")
