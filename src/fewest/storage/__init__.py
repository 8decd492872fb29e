"""Saved runs: folders that are written atomically, and read without running code from them."""

from fewest.storage.folder import RunFolder
from fewest.storage.loading import load_run

__all__ = ["RunFolder", "load_run"]
