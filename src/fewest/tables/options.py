"""How to read a file, where the file itself does not say."""

import codecs
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from typing import Any, Self

from fewest.core.columns import listed
from fewest.core.errors import InputError, unknown

FORMATS = (
    *("csv", "excel", "parquet", "arff", "libsvm", "pairs", "indices", "npy", "npz", "mat"),
    *("geo", "stata", "spss", "sas", "anndata", "r", "fixed", "olink", "adat", "cbioportal"),
)
SPARSE_FORMATS = ("libsvm", "pairs", "indices")
TYPES = ("number", "category", "date")
DATE_ORDERS = ("dmy", "mdy", "ymd")
BY_ORDER = "none"
"""The ``id`` that pairs two tables row by row, whatever identifiers they hold."""
NOT_LONG = ("none",)
"""The ``long`` that leaves the rows of a long table as they are."""
NO_CODES = "none"
"""The ``missing`` that keeps the audit from reading any code as missing."""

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
        ``stata``, ``spss``, ``sas``, ``anndata``, ``r``, ``fixed`` (columns that line up),
        ``olink``, ``adat`` or ``cbioportal``.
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
    missing : str, number, dict, or a list of them
        More spellings of a missing value: ``-999`` for all columns, or ``{"glucose": [0]}`` by
        column name or pattern. ``"none"`` keeps the audit from reading any code as missing.
    types : dict
        ``number``, ``category`` or ``date`` by column name or pattern. The audit never sets aside
        a column whose type is given.
    id : str or list of str, optional
        The column or columns that identify the rows, on which ``labels`` are joined. ``"none"``
        pairs the rows by their order.
    samples : str or tuple of str
        Names or patterns of the file's columns that are samples. It implies ``features_in_rows``.
    long : tuple of str
        The columns of the sample, the feature and the value in a long table, which is then made
        wide. ``+`` joins several, as in ``patient+visit``. ``"none"`` leaves the rows as they are.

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
    missing: tuple[str | tuple[str, str], ...] = ()
    types: dict[str, str] = field(default_factory=dict)
    id: str | None = None
    samples: tuple[str, ...] = ()
    long: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, (kind, example) in _EXPECTED.items():
            if (value := getattr(self, name)) is not None and not isinstance(value, kind):
                raise InputError(f"{name} is {value!r}. Give it like {example!r}.")
        tidied: dict[str, Any] = {
            "missing": tuple(dict.fromkeys(_spellings(self.missing))),
            "types": {str(name): kind for name, kind in (self.types or {}).items()},
            "delimiter": _SPELLED_OUT.get(self.delimiter or "", self.delimiter),
            "decimal": _SPELLED_OUT.get(self.decimal or "", self.decimal),
            "id": ",".join(map(str, listed(self.id))) or None,
            "samples": tuple(map(str, listed(self.samples))),
            "long": tuple(
                map(str, self.long.split(",") if isinstance(self.long, str) else listed(self.long))
            ),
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
        if len(self.long) not in (0, 3) and self.long != NOT_LONG:
            raise InputError(
                f"--long is {','.join(self.long)!r}. Name three columns, as in "
                "--long sample,feature,value, or use --long none."
            )
        mark = self.delimiter
        if mark is not None and (len(mark.encode()) != 1 or mark in '"\r\n'):
            raise InputError(f"The delimiter is {mark!r}. Use one ASCII character, or 'tab'.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise InputError(f"--skip-rows is {self.skip_rows}. Use zero or more.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise unknown("encoding", self.encoding, ("utf-8", "utf-16", "cp1252")) from None

    @property
    def finds_codes(self) -> bool:
        """Whether the audit may read codes such as -999 as missing."""
        return NO_CODES not in self.missing

    @property
    def missing_everywhere(self) -> tuple[str, ...]:
        """The spellings of a missing value that hold in every column."""
        return tuple(item for item in self.missing if isinstance(item, str) and item != NO_CODES)

    def over(self, defaults: "ReadOptions") -> Self:
        """These options, with ``defaults`` wherever they are left alone. Missing values add up."""
        unset = (item.name for item in fields(self) if getattr(self, item.name) in (None, (), {}))
        filled = {name: getattr(defaults, name) for name in unset}
        return replace(replace(self, **filled), missing=(*defaults.missing, *self.missing))


def _spellings(given: Any) -> Iterator[str | tuple[str, str]]:
    """Each spelling of a missing value, alone or after the name of its column."""
    for item in [given] if isinstance(given, Mapping) else listed(given):
        if isinstance(item, Mapping):
            yield from ((str(name), str(code)) for name in item for code in listed(item[name]))
        elif isinstance(item, tuple | list) and len(item) == 2:
            yield str(item[0]), str(item[1])
        else:
            yield str(item)


def _check_choice(kind: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise unknown(kind, value, choices)
