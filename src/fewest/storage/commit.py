"""Replacing several files in a folder as one step.

The files are written to a draft folder, and one rename marks it ready. Before that rename a
reader sees the old run, and after it the new one. Moving the files into place is then only
tidying, which the next writer finishes if this one dies.
"""

import os
import shutil
import warnings
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from fewest.core.errors import FewestWarning
from fewest.core.files import move, refuse_to_replace, write_like
from fewest.storage import layout


def commit(folder: Path, files: Mapping[str, bytes]) -> None:
    draft = folder / layout.DRAFT
    for name in _owned_files(folder) | files.keys():
        refuse_to_replace(folder / name)
    try:
        draft.mkdir()
        for name, data in files.items():
            # A file that the old run lacked is as private as that run's document.
            old = folder / (name if (folder / name).exists() else layout.DOCUMENT)
            write_like(draft / name, data, old)
        _sync_folder(draft)
        for name in files.keys() - _owned_files(folder):
            _set_aside(folder / name)
        move(draft, folder / layout.READY)
        _sync_folder(folder)
    finally:
        tidy(folder)


def tidy(folder: Path) -> None:
    """Discard a draft, and move a ready run into place. It is safe to repeat from any point."""
    shutil.rmtree(folder / layout.DRAFT, ignore_errors=True)
    ready = folder / layout.READY
    if ready.is_symlink() or not ready.is_dir():
        return
    if wanted := layout.listed_files(ready / layout.DOCUMENT):
        _remove_stale_files(folder, wanted)
    for path in sorted(ready.iterdir(), key=lambda path: path.name == layout.DOCUMENT):
        move(path, folder / path.name)
    ready.rmdir()
    _sync_folder(folder)


def _owned_files(folder: Path) -> set[str]:
    """The files of the run in place, whose report may have been drawn after it was saved."""
    listed = layout.listed_files(folder / layout.DOCUMENT)
    return listed | {layout.REPORT} if listed else listed


def _remove_stale_files(folder: Path, wanted: set[str]) -> None:
    for name in _owned_files(folder) - wanted:
        if (folder / name).is_file():
            (folder / name).unlink()


def _set_aside(path: Path) -> None:
    """Keep a file that has one of our names but is no part of a run."""
    if not path.exists():
        return
    names = (path.with_stem(f"{path.stem}.old{number}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    warnings.warn(f"{path} was in the way, and is now {kept.name}.", FewestWarning, stacklevel=2)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
