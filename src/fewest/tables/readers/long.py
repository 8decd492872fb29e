"""Long tables, with a row for each sample and feature, made wide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from fewest.core.arrays import Ints
from fewest.core.errors import InputError, counted, listing, unknown
from fewest.tables.cells import FrameCells
from fewest.tables.limits import check_cells
from fewest.tables.readers.grid import with_numbers
from fewest.tables.table import Table, unique_names
from fewest.tables.values.spellings import as_text, tidied

Place = tuple[Table, int]
"""A column of a table or of its metadata."""

_GLANCE = 2_000


@dataclass(frozen=True)
class KeyLevels:
    """The different samples, or features, of a long table, in the order in which they appear."""

    codes: Ints
    """For each row, its level."""
    first: Ints
    """For each level, its first row."""
    names: pl.Series
    """Tidy text. A blank cell gives the empty string."""

    @classmethod
    def of(cls, cells: pl.Series) -> Self:
        if cells.dtype != pl.String:
            distinct = cells.unique()
            return cls._merged(cells.replace_strict(distinct, range(len(distinct))), cells)
        own_codes = pl.Categorical(pl.Categories.random())
        return cls._merged(cells.fill_null("").cast(own_codes).to_physical(), cells)

    @classmethod
    def _merged(cls, numbered: pl.Series, cells: pl.Series) -> Self:
        """Spellings that differ only in their spaces are one level."""
        codes = numbered.to_numpy()
        first = np.full(codes.max(initial=0) + 1, len(codes))
        np.minimum.at(first, codes, np.arange(len(codes)))
        order = np.argsort(first)[: np.count_nonzero(first < len(codes))]
        spelled = as_text(cells.gather(first[order])).fill_null("")
        renumbered = np.zeros(len(first), dtype=np.uint32)
        renumbered[order] = np.arange(len(order))
        if not cells.has_nulls() and not spelled.str.contains(r"^ | $|  |[^ -~]").any():
            return cls(renumbered[codes], first[order], spelled)
        spelled = tidied(spelled)
        is_new = spelled.is_first_distinct()
        names = spelled.filter(is_new)
        renumbered[order] = spelled.replace_strict(names, range(len(names))).to_numpy()
        return cls(renumbered[codes], first[order][is_new.to_numpy()], names)

    @classmethod
    def together(cls, parts: Sequence[Self]) -> Self:
        """The combinations that occur, as of a patient and a visit."""
        whole = parts[0]
        for part in parts[1:]:
            pairs = cls.of(pl.Series(whole.codes.astype(np.int64) * len(part) + part.codes))
            one, other = (
                levels.names.gather(levels.codes[pairs.first]) for levels in (whole, part)
            )
            whole = replace(pairs, names=one + "_" + other)
        return whole

    def __len__(self) -> int:
        return len(self.first)

    def respelled(self, others: "KeyLevels") -> tuple[Self, list[str]]:
        """One level for spellings such as ``CRP`` and ``crp.``, and a sentence that says so.

        They stay apart if one of the ``others`` has both, as a fly has the genes b and B.
        """
        alike = self.names.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
        if alike.n_unique() == len(self):
            return self, []
        loose = KeyLevels.of(alike)
        rows = np.flatnonzero((np.bincount(loose.codes)[loose.codes] > 1)[self.codes])
        met = pl.DataFrame({"own": self.codes[rows], "other": others.codes[rows]}).unique()
        met = met.with_columns(own=loose.codes[met["own"].to_numpy()])
        are_apart = np.isin(loose.codes, met.filter(met.is_duplicated())["own"].to_numpy())
        by_count = np.argsort(-np.bincount(self.codes), kind="stable")
        commonest = by_count[np.unique(loose.codes[by_count], return_index=True)[1]]
        usual = np.where(are_apart, np.arange(len(self)), commonest[loose.codes])
        merged = KeyLevels.of(self.names.gather(usual))
        changed = np.flatnonzero(usual != np.arange(len(self)))[:1].tolist()
        said = [
            f"Took {self.names[at]!r} for {self.names[int(usual[at])]!r}, and so on."
            for at in changed
        ]
        return type(self)(merged.codes[self.codes], self.first[merged.first], merged.names), said

    def rows_of(self, cells: pl.Series) -> pl.Series | None:
        """For each level, a row with its one value in ``cells``. None if some level has two."""
        rows, cells = self.first, cells.fill_nan(None) if cells.dtype.is_float() else cells
        if cells.has_nulls():
            rows, filled = rows.copy(), cells.is_not_null().arg_true().to_numpy()
            rows[self.codes[filled]] = filled
        values = cells.gather(rows)
        for step in (max(len(cells) // _GLANCE, 1), 1):
            if (cells.gather_every(step) != values.gather(self.codes[::step])).any():
                return None
        return pl.Series(rows)


def levels_of(table: Table, places: Sequence[Place]) -> KeyLevels:
    """The levels of one or more columns, none of whose cells may be blank."""
    parts = []
    for part, position in places:
        cells = part.cells.column(position)
        if cells.dtype.is_float() and (cells.abs() >= 2**53).any():
            cells = part.cells.text(position)
        parts.append(levels := KeyLevels.of(cells))
        if len(blank := (levels.names == "").arg_true()):
            raise InputError(
                f"In {table.source}, {part.names[position]!r} is empty in row "
                f"{levels.first[blank[0]] + 1:,}. In a long table, each row names its sample and "
                "its feature: fill it in."
            )
    return KeyLevels.together(parts)


def spread(
    table: Table, value: Place, samples: KeyLevels, features: KeyLevels, remedy: str
) -> tuple[FrameCells, list[str]]:
    """The values, with a row for each sample and a column for each feature."""
    check_cells(len(samples), len(features), f"{table.source}, made wide", 16)
    values, n_samples = value[0].cells.column(value[1]), len(samples)
    rows = values.is_not_null().arg_true().to_numpy()
    places = features.codes.astype(np.int64) * n_samples + samples.codes
    places = places[rows] if values.has_nulls() else places
    sources = np.full(len(features) * n_samples, -1, dtype=np.int32 if len(values) < 2**31 else int)
    sources[places] = rows
    n_filled, reading = int(np.count_nonzero(sources >= 0)), []
    if n_filled < len(rows):
        twins = sources[places]
        if len(differing := (values.gather(rows) != values.gather(twins)).arg_true()):
            row, twin = int(rows[differing[0]]), int(twins[differing[0]])
            raise InputError(
                f"{table.source} has two values of {features.names[int(features.codes[row])]!r} "
                f"for {samples.names[int(samples.codes[row])]!r}, in rows {row + 1:,} and "
                f"{twin + 1:,}. {remedy}"
            )
        reading.append(f"Skipped {counted(len(rows) - n_filled, 'row')} that repeat another.")
    if n_empty := len(sources) - n_filled:
        reading.append(f"Of {len(sources):,} cells, {n_empty:,} have no value and are missing.")
    positions = pl.Series(sources).replace(-1, None) if n_empty else pl.Series(sources)
    stacked = values.gather(positions)
    frame = pl.DataFrame(
        {f"f{at}": stacked.slice(at * n_samples, n_samples) for at in range(len(features))}
    )
    is_open = table.marks.usual(".") is None  # 1.234, say.
    if values.dtype != pl.String or is_open:
        return FrameCells(frame), reading
    typed = with_numbers(frame, np.ones(frame.width, dtype=bool), table.found.decimal)
    return FrameCells(typed, frame.to_series), reading


def described(samples: KeyLevels, places: Sequence[Place]) -> list[tuple[Place, pl.Series]]:
    """Those of the columns that have one value for each sample, and the rows that hold it."""
    found = ((place, samples.rows_of(place[0].cells.column(place[1]))) for place in places)
    return [(place, rows) for place, rows in found if rows is not None]


def assembled(
    table: Table,
    values: FrameCells,
    names: Sequence[str],
    before: Sequence[tuple[Place, pl.Series]],
    after: Sequence[tuple[Place, pl.Series]] = (),
) -> Table:
    """The wide table, between columns of the long one that are taken at the given rows."""
    taken = dict(enumerate(before)) | dict(enumerate(after, len(before) + len(names)))
    cells = {at: part.cells.column(p).gather(rows) for at, ((part, p), rows) in taken.items()}
    columns = [cells[at].rename(f"s{at}") for at in taken]
    frame = pl.DataFrame([*columns[: len(before)], *values.frame, *columns[len(before) :]])

    def text(position: int) -> pl.Series:
        if position not in taken:
            return values.text(position - len(before))
        (part, own), rows = taken[position]
        return part.cells.text(own).gather(rows)

    headings = [part.names[own] for (part, own), _ in taken.values()]
    names, notices = unique_names([*headings[: len(before)], *names, *headings[len(before) :]])
    return replace(
        table,
        names=names,
        named=True,
        cells=FrameCells(frame, text),
        categories=frozenset(at for at, ((part, p), _) in taken.items() if p in part.categories),
        labels=None,
        default_target=None,
        notices=(*table.notices, *notices),
        index=None,
        identifier=0,
        metadata=(),
    )


def find_columns(table: Table, given: str) -> list[Place] | None:
    """The column of this name, or those that it joins with ``+``."""
    for names in ([given], given.split("+")):
        found = [table.locate(name.strip()) for name in names]
        if all(found):
            return [place for place in found if place]
    return None


def widened(table: Table, long: Sequence[str]) -> Table:
    """The sample, its features, and then the other columns that have one value for each sample."""
    sample, feature, (value, *more) = (_needed(table, name) for name in long)
    used = [*sample, *feature, value]
    if more or len(set(used)) < len(used):
        raise InputError(
            f"--long is {','.join(long)}. Name different columns for the sample and the feature, "
            "and one more for the value."
        )
    samples, features = levels_of(table, sample), levels_of(table, feature)
    features, respelt_features = features.respelled(samples)
    samples, respelt_samples = samples.respelled(features)
    remedy = (
        "Average them, or add the column that tells them apart, as in "
        f"--long {long[0]}+visit,{long[1]},{long[2]}."
    )
    values, reading = spread(table, value, samples, features, remedy)
    others = [(table, at) for at in range(len(table.names)) if (table, at) not in used]
    kept = described(samples, others)
    keys = [(place, pl.Series(samples.first)) for place in sample]
    wide = assembled(table, values, features.names.to_list(), keys, kept)
    beside = [(part, at) for part in table.metadata for at in range(len(part.names))]
    varying = [table.names[at] for _, at in others if (table, at) not in dict(kept)]
    made = (
        f"Made it wide: {counted(len(samples), 'sample')} in {long[0]!r}, "
        f"{counted(len(features), 'feature')} in {long[1]!r}, and their values in {long[2]!r}."
    )
    left_out = [f"Left out what varies within a sample: {listing(varying)}."] * bool(varying)
    return replace(
        wide,
        metadata=as_metadata(table, described(samples, [p for p in beside if p not in used])),
        found=replace(table.found, long=tuple(long)),
        reading=(*table.reading, made, *respelt_features, *respelt_samples, *reading, *left_out),
        annotations=tuple(varying),
    )


def as_metadata(table: Table, columns: Sequence[tuple[Place, pl.Series]]) -> tuple[Table, ...]:
    part = assembled(
        replace(table, reading=(), notices=()), FrameCells(pl.DataFrame()), [], columns
    )
    return (replace(part, identifier=None, reader=None),) if columns else ()


def _needed(table: Table, name: str) -> list[Place]:
    if found := find_columns(table, name):
        return found
    lacking = next((piece for piece in name.split("+") if not table.locate(piece.strip())), name)
    names = [heading for part in table.parts for heading in part.names]
    raise unknown("column", lacking, names, table.source)
