"""Which identifier two tables share, and which of their rows it pairs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
_MOST_COMBINED = 4


@dataclass(frozen=True)
class Key:
    """A column that may say which sample each row is."""

    table: Table
    position: int
    more: tuple["Key", ...] = ()
    """Further columns, where only all together do: a subject and a visit, say."""

    @property
    def name(self) -> str:
        return ",".join([self.table.names[self.position], *(key.name for key in self.more)])

    @cached_property
    def values(self) -> pl.Series:
        cells = self.table.cells.column(self.position)
        if cells.dtype.is_float() and not ((cells % 1 == 0) & (cells.abs() < 2**53)).all():
            cells = self.table.cells.text(self.position)
        text = as_text(cells)
        if cells.dtype == pl.Datetime:
            text = text.str.replace(r"(?: 00:00:00)?(?:\.0+)?$", "")
        values = by_distinct(text, lambda text: blanked(tidied(text), ALWAYS_MISSING))
        for key in self.more:
            values = values + ", " + key.values
        return values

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
    def is_evident(self) -> bool:
        return self.is_declared or (self.is_text and self.position == 0)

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
            if self.has_one_name:
                return own.is_distinct or other.is_distinct
            are_meant = own.is_declared and other.is_declared
            return other.is_distinct and (are_meant or self.share >= 0.5 or own.is_distinct)
        if own.is_declared and other.is_declared:
            return other.is_distinct
        # In a file of one column, that column is the labels.
        is_alone = len(other.table.names) == 1 and not other.name.startswith("__index")
        are_first = all(key.is_declared or key.position == 0 for key in (own, other))
        are_meant = self.has_one_name or (are_first and not is_alone)
        return are_meant and own.is_distinct and other.is_distinct and self.share >= 0.5

    @property
    def shows_another_order(self) -> bool:
        """Whether one column has the same values in both tables, but in other rows."""
        own, other = self.own.values, self.other.values
        return self.has_one_name and own.sort().equals(other.sort()) and not own.equals(other)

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
    own_named, other_named = (named_key(each, table.options.id) for each in (table, other))
    pairings = [
        Pairing(own, key) for own in own_named or own_keys for key in other_named or other_keys
    ]
    is_told = bool(own_named or other_named)
    found = [each for each in pairings if (is_told or each.is_plausible) and each.n_shared]
    is_open = not is_told and all(
        each.other.n_repeats or each.rests_on_row_numbers for each in found
    )
    if is_open and (together := _combined(pairings)):
        return together
    if not found:
        if shuffled := next((each for each in pairings if each.shows_another_order), None):
            raise InputError(
                f"{shuffled.own.name!r} shows that {table.source} and {other.source} have their "
                "rows in different orders, and no identifier pairs them. Add one to both."
            )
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


def _combined(pairings: list[Pairing]) -> Pairing | None:
    """The first few columns that both tables have, if only together they tell the rows apart."""
    alike = [each for each in pairings if each.has_one_name and each.share >= 0.5]
    alike = [each for each in alike if not each.other.is_distinct]
    for size in range(2, min(len(alike), _MOST_COMBINED) + 1):
        own, other = zip(*((each.own, each.other) for each in alike[:size]), strict=True)
        pairing = Pairing(_together(own), _together(other))
        if pairing.own.n_repeats == pairing.other.n_repeats == 0 and pairing.share >= 0.5:
            return pairing
    return None


def _together(keys: Sequence[Key]) -> Key:
    return replace(keys[0], more=tuple(keys[1:]))


def keys_of(table: Table, partner: Table) -> list[Key]:
    """The columns, of a table and of its metadata, that are worth a look as identifiers."""
    named = (part for part in (partner, *partner.metadata) if part.named)
    shared = {loosely(name) for part in named for name in part.names}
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


def named_key(table: Table, name: str | None) -> list[Key]:
    """The key that ``--id`` names in this table, if it does. Commas part several columns."""
    for names in ([name], name.split(",")) if name else ():
        found = [table.locate(each.strip(), (table, *table.metadata)) for each in names]
        if all(found):
            return [_together([Key(*each) for each in found if each])]
    return []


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
