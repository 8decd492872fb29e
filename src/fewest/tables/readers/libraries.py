"""The libraries of the ``formats`` extra, which are imported only when a file needs one."""

from importlib import import_module
from typing import Any

from fewest.core.errors import InputError
from fewest.tables.readers.files import File


def library(name: str, file: File, title: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(
            f"{file.source} is {title}, and reading it needs {name.partition('.')[0]}. Install it "
            'with pip install "fewest[formats]", or save the table as CSV.'
        ) from None
