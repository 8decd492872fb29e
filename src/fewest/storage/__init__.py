"""Saved runs: folders that are written atomically, and read without running code from them."""

from fewest.storage.folder import RunFolder
from fewest.storage.layout import is_finished
from fewest.storage.loading import load_run

__all__ = ["RunFolder", "is_finished", "load_run"]
