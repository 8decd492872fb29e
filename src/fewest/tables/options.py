"""How to read a file, where the file itself does not say."""

import codecs
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from typing import Any, Self

from fewest.core.columns import listed
from fewest.core.errors import InputError, unknown

FORMATS = (
    *("csv", "excel", "parquet", "arff", "libsvm", "pairs", "indices", "npy", "npz", "mat"),
    *("geo", "stata", "spss", "sas", "anndata"),
)
SPARSE_FORMATS = ("libsvm", "pairs", "indices")
TYPES = ("number", "category", "date")
DATE_ORDERS = ("dmy", "mdy", "ymd")
BY_ORDER = "none"
"""The ``id`` that pairs two tables row by row, whatever identifiers they hold."""

_SPELLED_OUT = {
    "comma": ",",
    "point": ".",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "whitespace": " ",
    "pipe": "|",
}
_EXPECTED: dict[str, tuple[Any, object]] = {
    "skip_rows": (Integral, 2),
    "delimiter": (str, ";"),
    "encoding": (str, "utf-8"),
    "id": (str | Integral | list | tuple, "sample"),
    "types": (Mapping, {"zip": "category"}),
}


@dataclass(frozen=True)
class ReadOptions:
    """Settings for reading a table. Whatever is left alone is worked out from the file.

    Parameters
    ----------
    format : str, optional
        ``csv`` (any delimited text), ``excel``, ``parquet``, ``arff``, ``libsvm``, ``pairs``
        (``index:value`` without labels), ``indices``, ``npy``, ``npz``, ``mat``, ``geo``,
        ``stata``, ``spss``, ``sas`` or ``anndata``.
    sheet : str or int, optional
        The sheet of a workbook, by name or counted from 1, the array in a .npz or .mat file, or
        a layer of AnnData.
    header : bool, optional
        Whether the first row names the columns.
    skip_rows : int, optional
        The number of lines above the table.
    delimiter : str, optional
        One character, or ``comma``, ``semicolon``, ``tab``, ``pipe`` or ``space``.
    decimal : str, optional
        The decimal mark, ``.`` or ``,``.
    encoding : str, optional
        The name of a text encoding, such as ``shift_jis``.
    date_order : str, optional
        ``dmy``, ``mdy`` or ``ymd``, for dates such as 01/02/03.
    features_in_rows : bool, optional
        Whether each row of the file is a feature, and each column a sample.
    missing : tuple of str
        More spellings of a missing value, such as ``-999``.
    types : dict
        ``number``, ``category`` or ``date`` by column name or pattern. The audit never sets aside
        a column whose type is given.
    id : str or list of str, optional
        The column or columns that identify the rows, on which ``labels`` are joined. ``"none"``
        pairs the rows by their order.
    samples : str or tuple of str
        Names or patterns of the file's columns that are samples. It implies ``features_in_rows``.

    Examples
    --------
    >>> ReadOptions(delimiter="semicolon", decimal=",").delimiter
    ';'
    """

    format: str | None = None
    sheet: str | int | None = None
    header: bool | None = None
    skip_rows: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    date_order: str | None = None
    features_in_rows: bool | None = None
    missing: tuple[str, ...] = ()
    types: dict[str, str] = field(default_factory=dict)
    id: str | None = None
    samples: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, (kind, example) in _EXPECTED.items():
            if (value := getattr(self, name)) is not None and not isinstance(value, kind):
                raise InputError(f"{name} is {value!r}. Give it like {example!r}.")
        missing = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        tidied: dict[str, Any] = {
            "missing": tuple(str(spelling) for spelling in missing or ()),
            "types": {str(name): kind for name, kind in (self.types or {}).items()},
            "delimiter": _SPELLED_OUT.get(self.delimiter or "", self.delimiter),
            "decimal": _SPELLED_OUT.get(self.decimal or "", self.decimal),
            "id": ",".join(map(str, listed(self.id))) or None,
            "samples": tuple(map(str, listed(self.samples))),
        }
        if tidied["samples"] and self.features_in_rows is None:
            tidied["features_in_rows"] = True
        for name, value in tidied.items():
            object.__setattr__(self, name, value)
        self._check()

    def _check(self) -> None:
        _check_choice("format", self.format, FORMATS)
        _check_choice("decimal mark", self.decimal, (".", ","))
        _check_choice("date order", self.date_order, DATE_ORDERS)
        for kind in self.types.values():
            _check_choice("column type", kind, TYPES)
        if self.samples and not self.features_in_rows:
            raise InputError("--samples names columns, but --samples-in-rows is set. Choose one.")
        mark = self.delimiter
        if mark is not None and (len(mark.encode()) != 1 or mark in '"\r\n'):
            raise InputError(f"The delimiter is {mark!r}. Use one ASCII character, or 'tab'.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise InputError(f"--skip-rows is {self.skip_rows}. Use zero or more.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise unknown("encoding", self.encoding, ("utf-8", "utf-16", "cp1252")) from None

    def over(self, defaults: "ReadOptions") -> Self:
        """These options, with ``defaults`` wherever they are left alone."""
        unset = (item.name for item in fields(self) if getattr(self, item.name) in (None, (), {}))
        return replace(self, **{name: getattr(defaults, name) for name in unset})


@dataclass(frozen=True)
class TrainingFormat:
    """How the training table was read. It settles only what a later file leaves open."""

    options: ReadOptions = field(default_factory=ReadOptions)
    names: frozenset[str] = frozenset()
    """The folded names of the columns that are looked for."""
    width: int = 0
    first_index: int = 1
    levels: frozenset[str] = frozenset()
    """The levels of its categories, which are data however much they look like a footnote."""
    annotations: frozenset[str] = frozenset()
    """With features in rows, the file's columns that were not samples."""


def _check_choice(kind: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise unknown(kind, value, choices)
