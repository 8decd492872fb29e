"""Which identifier two tables share, and which of their rows it pairs."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fewest.core.columns import loosely
from fewest.core.errors import InputError
from fewest.tables.audit.names import suggests_key, suggests_subject
from fewest.tables.table import Table
from fewest.tables.values.spellings import ALWAYS_MISSING, as_text, blanked, by_distinct, tidied

_UNNAMED = re.compile(r"x0|Unnamed: 0|\.\.\.1|__index_level_0__")
"""What fewest, pandas and R call a column of row names that had no name."""
_FILE_ENDING = r"(?:\.(?:sorted|bam|sam|cram|cel|fastq|fq|mzml|raw|txt|gz))+$"
_MOST_COLUMNS = 200


@dataclass(frozen=True)
class Key:
    """A column that may say which sample each row is."""

    table: Table
    position: int

    @property
    def name(self) -> str:
        return self.table.names[self.position]

    @cached_property
    def values(self) -> pl.Series:
        cells = self.table.cells.column(self.position)
        if cells.dtype.is_float() and not ((cells % 1 == 0) & (cells.abs() < 2**53)).all():
            cells = self.table.cells.text(self.position)
        return by_distinct(as_text(cells), lambda text: blanked(tidied(text), ALWAYS_MISSING))

    @cached_property
    def n_repeats(self) -> int:
        return self.values.count() - self.values.drop_nulls().n_unique()

    @cached_property
    def is_text(self) -> bool:
        """Numbers meet by chance, and so prove less than words or padded codes do."""
        return self.values.str.contains(r"^0\d|[^\d.,eE+-]|\d-\d").any() and not self._is_measured

    @property
    def is_unnamed(self) -> bool:
        return bool(_UNNAMED.fullmatch(self.name)) and self.position != self.table.identifier

    @property
    def is_declared(self) -> bool:
        """Whether its name or its place says that it identifies."""
        if self.position == self.table.identifier:
            return True
        return not self.is_unnamed and _is_key_name(self.name)

    @property
    def is_distinct(self) -> bool:
        """Whether it tells the rows apart, a few slips aside."""
        n_filled = self.values.count()
        return n_filled > 2 and self.n_repeats <= max(n_filled // 10, n_filled > 5)

    @cached_property
    def is_counter(self) -> bool:
        numbers = self.values.cast(pl.Int64, strict=False).to_numpy()
        return numbers[0] in (0, 1) and bool(np.all(np.diff(numbers) == 1))

    @property
    def _is_measured(self) -> bool:
        return self.table.cells.column(self.position).dtype.is_numeric()


@dataclass(frozen=True)
class Pairing:
    """A key of the data, and a key of the table that is joined to it."""

    own: Key
    other: Key

    @cached_property
    def spellings(self) -> tuple[pl.Series, pl.Series]:
        """Both keys as written, or simplified where that pairs more rows and confuses none."""
        exact = self.own.values, self.other.values
        if count_shared(*exact) == min(each.drop_nulls().n_unique() for each in exact):
            return exact
        simple = simplified(exact[0]), simplified(exact[1])
        confuses = any(a.n_unique() != b.n_unique() for a, b in zip(exact, simple, strict=True))
        return exact if confuses or count_shared(*simple) <= count_shared(*exact) else simple

    @cached_property
    def partners(self) -> pl.Series:
        """For each row of the data, its row in the other table, or null."""
        own, other = self.spellings
        if self.is_row_by_row:
            return pl.int_range(len(own), eager=True)
        first = other.is_first_distinct() & other.is_not_null()
        known = dict(zip(other.filter(first), first.arg_true(), strict=True))
        return pl.Series([known.get(value) for value in own], dtype=pl.Int64)

    @property
    def is_row_by_row(self) -> bool:
        return self.spellings[0].equals(self.spellings[1])

    @cached_property
    def n_shared(self) -> int:
        return count_shared(*self.spellings)

    @property
    def share(self) -> float:
        """Of the smaller table's identifiers, the share that the other has too."""
        return self.n_shared / max(1, min(each.drop_nulls().n_unique() for each in self.spellings))

    @property
    def has_one_name(self) -> bool:
        return loosely(self.own.name) == loosely(self.other.name) and not self.own.is_unnamed

    @property
    def is_plausible(self) -> bool:
        own, other = self.own, self.other
        if self.has_one_name and own.is_declared:
            return True
        if own.is_text or other.is_text:
            are_meant = self.has_one_name or (own.is_declared and other.is_declared)
            return other.is_distinct and (are_meant or self.share >= 0.5 or own.is_distinct)
        if own.is_declared and other.is_declared:
            return other.is_distinct
        are_meant = self.has_one_name or all(k.is_declared or k.is_unnamed for k in (own, other))
        return are_meant and own.n_repeats == other.n_repeats == 0 and self.share >= 0.5

    @property
    def rests_on_row_numbers(self) -> bool:
        """pandas and R number the rows of each file afresh, whichever samples they are."""
        return any(key.is_unnamed and key.is_counter for key in (self.own, self.other))

    @property
    def merit(self) -> tuple[bool, ...]:
        keys = self.own, self.other
        return (
            self.share >= 0.5,
            not self.rests_on_row_numbers,
            not all(key.is_counter for key in keys),
            self.has_one_name or self.own.is_text,
            self.other.is_distinct,
            self.own.is_distinct,
            all(key.is_declared or key.is_text for key in keys),
        )

    def contradicts(self, rival: "Pairing") -> bool:
        are_exact = not any(k.n_repeats for each in (self, rival) for k in (each.own, each.other))
        return are_exact and bool((self.partners != rival.partners).any())


def find_pairing(table: Table, other: Table) -> Pairing | None:
    """The identifier that ``--id`` names, or else the best that the two tables share."""
    own_keys, other_keys = keys_of(table, other), keys_of(other, table)
    own_named, other_named = (_named_key(each, table.options.id) for each in (table, other))
    pairings = [
        Pairing(own, key) for own in own_named or own_keys for key in other_named or other_keys
    ]
    is_told = bool(own_named or other_named)
    found = [each for each in pairings if (is_told or each.is_plausible) and each.n_shared]
    if not found:
        return None
    best = max(found, key=lambda each: (each.merit, each.n_shared))
    for rival in found:
        if rival.merit == best.merit and rival.share >= 0.5 and best.contradicts(rival):
            names = sorted({k.name for each in (best, rival) for k in (each.own, each.other)})
            raise InputError(
                f"{table.source} and {other.source} share several identifiers, which pair their "
                f"rows differently: {', '.join(map(repr, names))}. Name the right one with --id."
            )
    if is_told or not best.rests_on_row_numbers:
        return best
    if table.n_rows == other.n_rows == best.n_shared and not best.is_row_by_row:
        name = best.own.name if best.other.is_unnamed else best.other.name
        raise InputError(
            f"{table.source} and {other.source} number their rows in different orders. To pair "
            f"them by number, use --id {name}; to pair them by order, --id none."
        )
    return None


def keys_of(table: Table, partner: Table) -> list[Key]:
    """The columns, of a table and of its metadata, that are worth a look as identifiers."""
    shared = set(map(loosely, partner.names)) if partner.named else set()
    keys = []
    for part in (table, *table.metadata):
        positions = {*part.cells.non_numeric, part.identifier}
        if part.named:
            names = enumerate(part.names)
            positions |= {at for at, n in names if loosely(n) in shared or _is_key_name(n)}
        if part.found.format in ("csv", "excel") or part is not table:
            positions.add(0)
        keys += [Key(part, at) for at in sorted(at for at in positions if at is not None)]
    keys.sort(key=lambda key: not key.is_declared)
    return [key for key in keys[:_MOST_COLUMNS] if key.is_declared or not _has_fractions(key)]


def _has_fractions(key: Key) -> bool:
    cells = key.table.cells.column(key.position)
    return cells.dtype.is_float() and bool((cells % 1 != 0).any())


def _named_key(table: Table, name: str | None) -> list[Key]:
    found = None if name is None else table.locate(name, (table, *table.metadata))
    return [] if found is None else [Key(*found)]


def _is_key_name(name: str) -> bool:
    return suggests_key(name) or suggests_subject(name)


def count_shared(one: pl.Series, other: pl.Series) -> int:
    return int(one.drop_nulls().unique().is_in(other.drop_nulls().implode()).sum())


def simplified(identifiers: pl.Series) -> pl.Series:
    """Without what R, spreadsheets and sequencing pipelines do to the names of samples.

    >>> simplified(pl.Series(["TCGA-A1", "tcga.a1", "X007", "7", "out/s1.sorted.bam"])).to_list()
    ['tcga.a1', 'tcga.a1', '7', '7', 's1']
    """
    return (
        identifiers.str.to_lowercase()
        .str.replace(rf"^(?:.*[/\\])?(.+?){_FILE_ENDING}", "${1}")
        .str.replace_all(r"[\W_]", ".")
        .str.replace(r"^x?0*(\d)", "${1}")
    )
