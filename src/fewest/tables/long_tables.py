"""Recognising a long table, from its shape and from what is to be predicted.

A table of repeated measurements has the same shape but for its names and its several values. So
either the names say which column is the feature and which the value, or no other reading is left:
the features are words, most samples have most of them, and only one column is measured.
"""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from fewest.core.errors import InputError, Notice, listing
from fewest.core.shell import for_shell
from fewest.tables.audit.names import suggests_key, suggests_subject, suggests_time, words_of
from fewest.tables.cells import FrameCells
from fewest.tables.joining import are_labels_of, has_as_many_rows, label_tables
from fewest.tables.readers.long import widened
from fewest.tables.table import Table
from fewest.tables.values.numbers import looks_numeric
from fewest.tables.values.spellings import fold

_FEATURES = {
    *("feature", "variable", "var", "gene", "transcript", "protein", "peptide", "probe", "cpg"),
    *("analyte", "assay", "marker", "biomarker", "metabolite", "compound", "lipid", "cytokine"),
    *("parameter", "param", "paramcd", "test", "lbtest", "lbtestcd", "lab", "measure", "metric"),
    *("attribute", "indicator", "sensor", "channel", "taxon", "otu", "asv", "snp", "question"),
    *("wavelength", "wavenumber", "mz", "key", "name", "symbol"),
}
_VALUES = {
    *("value", "values", "val", "valuenum", "aval", "lbstresn", "result", "measurement", "reading"),
    *("expression", "expr", "intensity", "abundance", "concentration", "conc", "signal", "level"),
    *("count", "counts", "tpm", "fpkm", "rpkm", "cpm", "npx", "rfu", "mfi", "area", "absorbance"),
    *("quantity", "answer"),
}
_ABOUT_VALUES = {"lod", "loq", "lloq", "uloq", "limit", "low", "high", "ref", "sd", "se", "qc", "p"}
_OCCASIONS = {"visit", "timepoint", "wave", "session", "trial", "replicate", "rep", "run", "round"}
_MOST_COLUMNS = 30
_SLIPS = 0.1
"""If no larger a share of the samples has two outcomes, those are mistakes."""
_FEWEST, _FEWEST_NAMED = 10, 4
"""The samples that it takes to tell a long table by its shape, and with the help of names."""
_JUDGED_SAMPLES = 50
_JUDGED_ROWS = 50_000


@dataclass(frozen=True)
class _Reading:
    sample: tuple[str, ...]
    feature: str
    value: str
    is_named: bool
    """Whether the names of the feature's and the value's columns say what they are."""
    has_repeats: bool = False
    rivals: tuple[str, ...] = ()
    """Other columns that may be the value."""

    @property
    def is_evident(self) -> bool:
        return self.is_named and _names_samples(self.sample[0])

    @property
    def long(self) -> tuple[str, str, str]:
        return "+".join(self.sample), self.feature, self.value

    @property
    def flag(self) -> str:
        return f"--long {for_shell(','.join(self.long))}"


def wide_if_long(table: Table, target: Any, labels: Any, group: Any, used: Sequence[Any]) -> Table:
    """``table``, made wide if it is long. ``used`` is whatever else was given for its rows."""
    sources = label_tables(labels, table.n_rows)
    if not _may_be_long(table, [group, *used]) or (target is None and labels is None):
        return _checked(table, target)
    parts = [part for part in (*table.metadata, table) if isinstance(part.cells, FrameCells)]
    columns = {n: part.cells.column(at) for part in parts for at, n in enumerate(part.names)}
    frame = pl.DataFrame(columns)
    if not isinstance(target, str | int | None) or (labels is not None and not sources):
        _check_values(table, frame, labels if target is None else target)
        return table
    names = {fold(name): name for name in columns}
    outcome = table.name_of(target) if target is not None and table.locate(target) else None
    spared = {
        names.get(fold(name)) for name in [*used, *table.options.types] if isinstance(name, str)
    }
    doubtful = None
    for reading in _readings(frame, outcome):
        is_grouped = isinstance(group, str) and names.get(fold(group)) == reading.long[0]
        if is_grouped or reading.feature in spared or reading.value in spared:
            return table
        if reading.has_repeats or reading.rivals:
            if reading.is_evident and not any(
                has_as_many_rows(source, table) for source in sources
            ):
                doubtful = doubtful or reading
        elif (wide := _tried(table, reading, target, sources)) is not None:
            return wide
    if doubtful is not None:
        raise _refusal(table, doubtful)
    return table


def _may_be_long(table: Table, given: Sequence[Any]) -> bool:
    """Values that are given for each row settle what a row is."""
    if table.found.long or table.has_own_rows or table.options.features_in_rows or table.joined:
        return False
    is_narrow = table.named and len(table.names) <= _MOST_COLUMNS
    return is_narrow and all(isinstance(item, str | None) for item in given)


def _check_values(table: Table, frame: pl.DataFrame, values: Any) -> None:
    """Bare values for each sample go by an order that only the user can vouch for."""
    if not isinstance(values, Sized) or len(values) == table.n_rows:
        return
    for reading in _readings(frame, None):
        if not reading.has_repeats and frame.n_unique(reading.sample) == len(values):
            raise InputError(
                f"{table.source} looks like a long table of {len(values):,} samples. If the "
                f"target is in the order in which they first appear, use {reading.flag}."
            )


def _checked(table: Table, target: Any) -> Table:
    """A table that was made wide on request has lost the columns that vary within a sample."""
    if isinstance(target, str) and target in table.annotations and table.found.long:
        raise InputError(
            f"{target!r} of {table.source} has several values for one {table.found.long[0]!r}, so "
            "it cannot be the target of the wide table. Give each sample one."
        )
    return table


def _tried(table: Table, reading: _Reading, target: Any, sources: list[Any]) -> Table | None:
    """The wide table, if it has the target or pairs with the labels."""
    asked = replace(table, options=replace(table.options, long=reading.long))
    try:
        wide = _checked(widened(asked, reading.long), target)
    except InputError as error:
        if not reading.is_evident:
            return None
        raise InputError(f"{error} To read the rows as they are, use --long none.") from None
    if target is not None and table.locate(target):  # A position may now be another column's.
        fits = wide.locate(target) is not None and wide.name_of(target) == table.name_of(target)
    elif sources:
        fits = not has_as_many_rows(sources[0], table) and (
            reading.is_evident or are_labels_of(sources[0], wide)
        )
    else:
        fits = reading.is_evident or wide.locate(target) is not None
    if not fits:
        return None
    message = (
        f"{table.source} is a long table, so it was made wide, as by {reading.flag}. To read its "
        "rows as they are, use --long none."
    )
    notice = Notice("long-table", message, (*reading.sample, reading.feature), acted=True)
    return replace(wide, notices=(*wide.notices, notice))


def _refusal(table: Table, reading: _Reading) -> InputError:
    sample, feature, value = reading.long
    if reading.rivals:
        problem = (
            f"but its values may be in any of {listing([value, *reading.rivals])}. Name them, as "
            f"in {reading.flag}"
        )
    else:
        problem = (
            f"but some {sample!r} has several values of one {feature!r}. Average them, or add the "
            f"column that tells them apart, as in --long {sample}+visit,{feature},{value}"
        )
    return InputError(
        f"{table.source} looks like a long table, {problem}. To read the rows as they are, use "
        "--long none."
    )


def _readings(frame: pl.DataFrame, outcome: str | None) -> Iterator[_Reading]:
    """The ways in which the table is long, with the likelier samples first."""
    top = frame.head(1000)
    is_named = any(map(_names_features, frame.columns)) and any(map(_names_values, frame.columns))
    keys = [name for name in _recurring(frame, is_named=is_named) if name != outcome]
    keys = [name for name in keys if not _has_fractions(top[name])]
    keys.sort(
        key=lambda name: (
            _names_features(name),
            not _names_samples(name),
            top[name].dtype != pl.String,
        )
    )
    samples: list[tuple[str, ...]] = [(name,) for name in keys]
    if is_named:
        others = sorted(keys, key=lambda name: not _names_occasions(name))
        samples += [(a, b) for a in filter(_names_samples, keys) for b in others if a != b]
    for sample in samples:
        if not any(map(_names_features, sample)) or _names_samples(sample[0]):
            yield from _Excerpt.of(frame, sample, outcome).readings()


def _recurring(frame: pl.DataFrame, *, is_named: bool) -> list[str]:
    """The columns that may be the sample, by a count that rules most ordinary tables out."""
    if is_named:
        return frame.columns
    if pl.String not in frame.dtypes:
        return []
    if frame.height > _JUDGED_ROWS:
        return frame.columns
    counts = frame.select(pl.all().n_unique()).row(0, named=True)
    varied = [name for name, count in counts.items() if count > frame.height / 1.5]
    if sum(not _is_counter(frame[name]) for name in varied) > 1:
        return []
    return [name for name, count in counts.items() if count >= _FEWEST and name not in varied]


@dataclass(frozen=True)
class _Excerpt:
    """The rows of the first few samples."""

    whole: pl.DataFrame
    rows: pl.DataFrame
    sample: tuple[str, ...]
    outcome: str | None

    @classmethod
    def of(cls, frame: pl.DataFrame, sample: tuple[str, ...], outcome: str | None) -> "_Excerpt":
        top = frame.head(_JUDGED_ROWS)
        if outcome and not _determines(top.head(2000), sample, outcome, _SLIPS):
            return cls(frame, top.clear(), sample, outcome)
        first = top[sample[0]].unique(maintain_order=True).head(_JUDGED_SAMPLES)
        rows = frame[sample[0]].is_in(first.implode()).arg_true().head(_JUDGED_ROWS)
        return cls(frame, frame[rows], sample, outcome)

    @cached_property
    def varying(self) -> list[str]:
        others = (name for name in self.rows.columns if name not in (*self.sample, self.outcome))
        return [name for name in others if not _determines(self.rows, self.sample, name)]

    def readings(self) -> Iterator[_Reading]:
        outcome = self.outcome
        if self.rows.is_empty() or (
            outcome and not _determines(self.rows, self.sample, outcome, _SLIPS)
        ):
            return
        measured = [name for name in self.varying if _is_measured(self.rows[name])]
        n_samples = self.rows.n_unique(self.sample)
        for feature in sorted(self.varying, key=lambda name: not _names_features(name)):
            named = [name for name in self.varying if _names_values(name) and name != feature]
            is_named = _names_features(feature) and bool(named)
            if not is_named and (
                self.rows[feature].dtype != pl.String or _names_occasions(feature)
            ):
                continue
            n_pairs = self.rows.n_unique([*self.sample, feature])
            is_full = n_pairs >= n_samples * self.rows[feature].n_unique() / 2
            has_repeats = n_pairs < 0.95 * self.rows.height
            if (has_repeats and not (is_named and is_full)) or not (is_named or is_full):
                continue
            values = [
                name
                for name in dict.fromkeys([*filter(measured.__contains__, named), *measured])
                if name != feature and self._may_be_value(name, feature, n_samples)
            ] or (named if is_named else [])
            others = (name for name in self.varying if name not in (feature, *values[:1]))
            if not values or not self._recur(feature, _FEWEST_NAMED if is_named else _FEWEST):
                continue
            if is_named and (is_full or len(values) == 1):
                yield _Reading(
                    self.sample, feature, values[0], True, has_repeats, tuple(values[1:])
                )
            elif not is_named and all(
                _is_counter(self.whole[name]) or _determines(self.rows, [feature], name)
                for name in others
            ):
                yield _Reading(self.sample, feature, values[0], False)

    def _may_be_value(self, name: str, feature: str, n_samples: int) -> bool:
        if not _ABOUT_VALUES.isdisjoint(words_of(name)) or _names_occasions(name):
            return False
        if suggests_key(name) or _is_counter(self.whole[name]):
            return False
        return n_samples == 1 or not _determines(self.rows, [feature], name)

    def _recur(self, feature: str, fewest_samples: int) -> bool:
        """Whether there are enough samples, and features are shared between them."""
        if self.rows.n_unique(self.sample) >= fewest_samples:
            return self.rows[feature].n_unique() <= self.rows.height / 2
        whole = self.whole
        n_samples, n_features = (whole[name].n_unique() for name in (self.sample[0], feature))
        return n_samples >= fewest_samples and n_features <= whole.height / 2


def _determines(rows: pl.DataFrame, keys: Sequence[str], name: str, slips: float = 0) -> bool:
    filled = rows.select(*keys, name).drop_nulls(name)
    return filled.is_empty() or filled.n_unique() <= (1 + slips) * filled.n_unique(keys)


def _has_fractions(cells: pl.Series) -> bool:
    return cells.dtype.is_float() and bool((cells % 1 != 0).any())


def _is_measured(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    filled = cells.drop_nulls().gather_every(cells.count() // 200 + 1)
    return sum(map(looks_numeric, filled)) > len(filled) / 2


def _is_counter(cells: pl.Series) -> bool:
    return cells.dtype.is_numeric() and bool((cells.head(1000).diff() == 1).all())


def _says(name: str, vocabulary: set[str]) -> bool:
    return not vocabulary.isdisjoint(words_of(name)) or name.lower() in vocabulary


def _names_samples(name: str) -> bool:
    return suggests_subject(name) or (suggests_key(name) and not _says(name, _FEATURES))


def _names_features(name: str) -> bool:
    is_sample = _says(name, {"sample"}) or suggests_subject(name)
    return _says(name, _FEATURES) and not is_sample and not _names_values(name)


def _names_values(name: str) -> bool:
    return _says(name, _VALUES)


def _names_occasions(name: str) -> bool:
    return suggests_time(name) or _says(name, _OCCASIONS)
