"""A run's folder: claimed before the work starts, and filled when it ends.

The lock ends with its process, so it is never stale. On a network file system it is only as good as
that system's ``flock``; where there is none, the run warns and goes on. A user's file under one of
the run's names is renamed, as in ``report.old1.html``, and never removed.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Self

from fewest.core.arrays import Estimator
from fewest.core.errors import InputError, listing
from fewest.core.files import exclusively, remove
from fewest.core.plain import to_plain
from fewest.storage import encoding, layout
from fewest.storage.commit import commit, tidy
from fewest.storage.estimators import dump_estimator

_UNNOTICED = {layout.LOCK, layout.JOURNAL_LOCK, ".DS_Store", "Thumbs.db", ".gitkeep"}
_RESERVED = {layout.DOCUMENT, layout.ARRAYS, layout.ESTIMATOR, layout.JOURNAL}


class RunFolder:
    """Holds a folder for one run, so that a refusal comes before the work and not after it.

    Parameters
    ----------
    path : path
        The folder. It is created if it is missing, and removed again if nothing comes of the run.
    overwrite : bool, default=False
        Accept a folder that holds a run or other files. An old run stays whole until the new one
        is saved, and other files are never deleted.
    resume : bool, default=False
        Accept a folder that holds the journal of an interrupted run.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from fewest.storage import load_run
    >>> with TemporaryDirectory() as path:
    ...     with RunFolder(path) as folder:
    ...         folder.save({"loss": 0.25})
    ...     load_run(path, dict[str, float])
    ({'loss': 0.25}, None)
    """

    def __init__(
        self, path: str | PathLike[str], *, overwrite: bool = False, resume: bool = False
    ) -> None:
        self.path = Path(path).expanduser()
        self.overwrite = overwrite
        self.resume = resume
        self._claim: ExitStack | None = None
        self._is_saved = False

    @property
    def journal_path(self) -> Path:
        return self.path / layout.JOURNAL

    def __enter__(self) -> Self:
        with self._explaining_errors(), ExitStack() as claim:
            self._create(claim)
            claim.enter_context(exclusively(self.path / layout.LOCK, self.path, "folder"))
            tidy(self.path)
            self._check_contents()
            claim.callback(self._remove_needless_journal, is_new=not self.journal_path.exists())
            self._claim = claim.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        claim, self._claim = self._claim, None
        if claim is not None:
            claim.close()

    def save(
        self,
        record: object,
        *,
        estimator: Estimator | None = None,
        extra_files: Mapping[str, bytes] | None = None,
    ) -> None:
        """Write the run in one atomic step, and remove the journal that it makes needless."""
        assert self._claim is not None, "a run is saved inside a with block"
        files = dict(extra_files or {})
        if bad := [name for name in files if name in _RESERVED or not layout.is_file_name(name)]:
            raise ValueError(f"{listing(bad)} cannot name an extra file of a run.")
        readable, archive = encoding.split(to_plain(record))
        if archive is not None:
            files[layout.ARRAYS] = archive
        if estimator is not None:
            files[layout.ESTIMATOR] = dump_estimator(estimator)
        with self._explaining_errors():
            commit(self.path, {**files, layout.DOCUMENT: layout.write_document(readable, files)})
        self._is_saved = True
        remove(self.journal_path)

    def _create(self, claim: ExitStack) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, but a run is a folder. Choose another name.")
        for folder in reversed([self.path, *self.path.parents]):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                claim.callback(_remove_if_empty, folder)

    def _check_contents(self) -> None:
        names = sorted({path.name for path in self.path.iterdir()} - _UNNOTICED)
        if not names or self.overwrite or (self.resume and layout.JOURNAL in names):
            return
        if layout.JOURNAL in names:
            found = "an unfinished run. Continue it with --resume, start again with --overwrite,"
        elif layout.listed_files(self.path / layout.DOCUMENT):
            why = ", so there is nothing to --resume" if self.resume else ""
            found = f"a finished run{why}. Replace it with --overwrite,"
        else:
            found = f"{listing(names, most=3)}. Save the run beside them with --overwrite,"
        raise InputError(f"{self.path} already holds {found} or choose another folder.")

    def _remove_needless_journal(self, *, is_new: bool) -> None:
        with suppress(OSError):
            if self._is_saved or (is_new and not _has_entries(self.journal_path)):
                self.journal_path.unlink()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            is_kept = self._claim is not None and self.journal_path.exists()
            raise InputError(
                f"Cannot write to {self.path}: {error.strerror}. Check the path, its permissions, "
                "the free space, and that no other program has its files open."
                + " Finished work is kept: add --resume to continue."
                * is_kept
            ) from error


def _has_entries(journal: Path) -> bool:
    with journal.open("rb") as file:
        file.readline()
        return bool(file.read(1))


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
