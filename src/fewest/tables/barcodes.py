"""Identifiers that extend those of another table, as a sample's barcode does its patient's."""

from functools import cached_property

import polars as pl

from fewest.core.errors import InputError
from fewest.tables.identity import Key, Pairing, keys_of, named_key, simplified
from fewest.tables.table import Table


class Extension(Pairing):
    """A pairing in which one side's identifiers are the other's, and then more."""

    @cached_property
    def spellings(self) -> tuple[pl.Series, pl.Series]:
        own, other = simplified(self.own.values), simplified(self.other.values)
        if self.longer is self.own:
            return cut_to_known(own, other), other
        return own, cut_to_known(other, own)

    @cached_property
    def longer(self) -> Key:
        own, other = (key.values.str.len_chars().mean() or 0 for key in (self.own, self.other))
        return self.own if own >= other else self.other  # type: ignore[operator]

    def check_unique(self, *, is_group: bool) -> None:
        """Each barcode has one patient, and each patient one barcode unless it is the group."""
        is_own = self.longer is self.own
        long, short = (self.own, self.other) if is_own else (self.other, self.own)
        stems, known = self.spellings if is_own else self.spellings[::-1]
        start = (
            f"{long.name!r} of {long.table.source} extends {short.name!r} of {short.table.source}"
        )
        if len(rows := (_stems(simplified(long.values), known).list.len() > 1).arg_true()):
            raise InputError(
                f"{start}, but {long.values[rows[0]]!r} starts with several of them. Add a column "
                "that holds the right one."
            )
        is_paired = stems.is_in(known.drop_nulls().implode())
        if len(rows := (stems.is_duplicated() & is_paired).arg_true()) and not (
            is_group and is_own
        ):
            one, two = long.values.filter(stems == stems[rows[0]])[:2]
            patient = short.values.filter(known == stems[rows[0]])[0]
            can_group = is_own and short.name != long.name
            raise InputError(
                f"{start}, but {one!r} and {two!r} both start with {patient!r}. Keep one of each"
                + (f", or if all have its outcome, add --group {short.name}." if can_group else ".")
            )


def find_extension(table: Table, other: Table) -> Extension | None:
    """The identifiers that pair most rows once the longer ones are cut, if that is half or more."""
    own_keys, other_keys = (
        named_key(one, table.options.id) or [key for key in keys_of(one, two) if _identifies(key)]
        for one, two in ((table, other), (other, table))
    )
    pairings = (Extension(own, key) for own in own_keys for key in other_keys)
    found = [pairing for pairing in pairings if pairing.longer.is_text and _pairs_half(pairing)]
    return max(found, key=lambda pairing: pairing.n_shared, default=None)


def _identifies(key: Key) -> bool:
    return key.is_distinct and (key.is_declared or key.is_text)


def _pairs_half(pairing: Extension) -> bool:
    return pairing.share >= 0.5 and pairing.n_shared > 2


def cut_to_known(barcodes: pl.Series, known: pl.Series) -> pl.Series:
    """Each simplified barcode as the known identifier that it starts with, if there is one.

    >>> cut_to_known(pl.Series(["p1.01a", "p12", "p2b"]), pl.Series(["p1", "p2"])).to_list()
    ['p1', 'p12', 'p2']
    """
    return _stems(barcodes, known).list.last().fill_null(barcodes)


def _stems(barcodes: pl.Series, known: pl.Series) -> pl.Series:
    """The known identifiers that each barcode is, or starts with up to a separator or a letter."""
    known, cell = known.drop_nulls().unique(), pl.first()
    stems = []
    for length in known.str.len_chars().unique().sort() if len(known) else [0]:
        stem, joint = cell.str.head(length), cell.str.slice(max(length - 1, 0), 2)
        is_whole = joint.str.contains(r"^(?:.|.\.|\d\D)$") & (cell.str.len_chars() >= length)
        is_longer = ~cell.is_in(known.implode()) | (cell.str.len_chars() == length)
        stems.append(pl.when(stem.is_in(known.implode()) & is_whole & is_longer).then(stem))
    return barcodes.to_frame().select(pl.concat_list(stems).list.drop_nulls()).to_series()
