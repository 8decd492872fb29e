"""Rows of one subject, told by a column of subjects or by identifiers such as ``P07_1``."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from fewest.core.arrays import Ints
from fewest.core.errors import Notice
from fewest.tables.audit.identifiers import is_whole, values_of, worth_a_look
from fewest.tables.audit.likeness import Audited, Likeness, codes_of, is_repeated, largest_share
from fewest.tables.audit.names import (
    may_be_subject,
    suggests_batch,
    suggests_key,
    suggests_personal,
    suggests_place,
    suggests_subject,
    suggests_time,
    surely_names_subjects,
)
from fewest.tables.table import Table

_MANY = 20
_FEWEST_STEMS = 8
_MOST_COLUMNS = 500
_MOST_ROWS = 20_000
_STEM_ROWS = 1_000
_ENDINGS = (
    r"(?:[\W_]+[^\W_]+){3}\W*$",
    r"(?:[\W_]+[^\W_]+){2}\W*$",
    r"[\W_]+[^\W_]+\W*$",
    r"(\d)\pL+\d*$",
    r"^[^\W_]+[\W_]+",
)
"""What may tell the replicates of a subject apart, from the most to the least that is cut off."""


@dataclass(frozen=True)
class Tie:
    """Rows that belong together share a code."""

    codes: Ints
    finding: Notice
    """Its message is a sentence without a full stop."""
    is_column: bool = False
    """Whether the codes are just the values of ``column``, which ``--group`` could name."""
    is_certain: bool = True
    """If not, it is reported and nothing is done."""

    @property
    def column(self) -> str:
        return "".join(self.finding.columns)


def find_subjects(audited: Audited) -> Iterator[Tie]:
    """Columns that are named like a subject, or else one that behaves like it."""
    named = [
        tie
        for part, position, name in audited.columns()
        if (position == part.identifier or _may_be_key(part, name))
        and (tie := _named_subject(audited, part, position))
    ]
    yield from sorted(named, key=lambda tie: -tie.codes.max())
    if not named and (tie := _unnamed_subject(audited)):
        yield tie


def _may_be_key(part: Table, name: str) -> bool:
    return name == part.options.id or suggests_subject(name) or may_be_subject(name)


def _named_subject(audited: Audited, part: Table, position: int) -> Tie | None:
    """A few values under a bare name may be kinds of customer, so their rows must be alike too."""
    name, cells = part.names[position], part.cells.column(position)
    if cells.dtype.is_temporal() or (cells.dtype.is_float() and not is_whole(cells.to_numpy())):
        return None
    if cells.n_unique() == len(cells) and cells.dtype.is_numeric():
        return None
    codes = audited.codes(part, position)
    n_subjects = codes.max() + 1
    if not 3 <= n_subjects <= 0.995 * len(codes) or largest_share(codes) > 0.5:
        return None
    is_evident = n_subjects > _MANY or surely_names_subjects(name)
    if not is_evident and cells.dtype == pl.String:
        is_evident = n_subjects >= 5 and cells.head(100).str.contains(r"\d").all()
    if not (suggests_subject(name) or position == part.identifier or name == part.options.id):
        if n_subjects < _FEWEST_STEMS:
            return None
        is_evident = False
    rows = np.arange(min(len(codes), _MOST_ROWS))
    if is_evident or audited.are_alike(codes[rows], rows, without=name):
        return _subject(name, codes)
    return None


def _unnamed_subject(audited: Audited) -> Tie | None:
    """A column within whose values others never change, or the target and many others hardly do.

    Places determine other columns too, but later rows come from the same places. So the audit
    acts only if the column determines a sex or an age, or half of the target's variance.
    """
    table, typed = audited.table, audited.typed
    rows = np.arange(np.searchsorted(audited.labelled, _MOST_ROWS))
    everything = np.union1d(audited.positions, list(typed.types)).astype(np.intp)
    if not len(rows):
        return None
    codes = {}
    for position in worth_a_look(table, everything, typed)[:_MOST_COLUMNS]:
        values = values_of(table, position, typed, _MOST_ROWS)[audited.labelled[rows]]
        codes[position] = np.unique(values, return_inverse=True)[1], is_whole(values)
    varied = [position for position, (own, _) in codes.items() if largest_share(own) < 0.9]
    traits, doubtful = np.array([codes[position][0] for position in varied]), None
    for position, (own, are_whole) in codes.items():
        name, learned = table.names[position], typed.types.get(position)
        kind, n_subjects = learned.kind if learned else "number", own.max() + 1
        is_key = kind == "category" or suggests_key(name)
        if not (are_whole and (10 if is_key else _MANY) <= n_subjects <= 0.6 * len(own)):
            continue
        if kind == "date" or largest_share(own) > 1 / 3 or suggests_time(name):
            continue
        if suggests_place(name) or suggests_batch(name):
            continue
        determined = [table.names[varied[at]] for at in _determined(own, traits)]
        is_determining = n_subjects >= _MANY and len(determined) >= 2 - suggests_key(name)
        is_personal = is_determining and any(map(suggests_personal, determined))
        is_label = is_key or _is_in_runs(own)
        if not (is_determining or is_label):
            continue
        # A count, such as that of a molecule's paths, determines its like, but not the target.
        target = audited.target_likeness(own, rows)
        is_certain = is_personal or target.beyond(0.5 if is_label else 0.95, 1e-4) > 0
        if is_certain and not is_determining:
            is_certain = Likeness.within(own, audited.ranks(rows, name)).beyond(0.3, 1e-3) > 0.5
        if is_certain:
            return _subject(name, audited.codes(table, position))
        if is_determining and is_label and target.beyond(0.1, 1e-4) and doubtful is None:
            doubtful = _subject(name, audited.codes(table, position), is_certain=False)
    return doubtful


def _is_in_runs(codes: Ints) -> bool:
    """Whether equal values follow each other, as a subject's do in most files."""
    return np.count_nonzero(np.diff(codes)) == codes.max()


def _determined(subjects: Ints, traits: Ints) -> Ints:
    """Which other columns, such as age or sex, never change within a subject."""
    first_rows = np.unique(subjects, return_index=True)[1][subjects]
    later_rows = np.flatnonzero(first_rows != np.arange(len(subjects)))
    glanced = later_rows[:50]
    found = np.flatnonzero((traits[:, glanced] == traits[:, first_rows[glanced]]).all(axis=1))
    found = found[(traits[found] == traits[found][:, first_rows]).all(axis=1)]
    is_coarser = traits[found].max(axis=1) < subjects.max()
    # Two of the others may be the column itself and a recoding of it, which prove nothing.
    return np.concatenate([found[is_coarser], found[~is_coarser][2:]])


def _subject(name: str, codes: Ints, *, is_certain: bool = True) -> Tie:
    n_subjects = codes.max() + 1
    finding = f"{name!r} repeats: {n_subjects:,} subjects have {len(codes):,} rows"
    return Tie(codes, Notice("repeated-subject", finding, (name,)), True, is_certain)


def find_stems(audited: Audited) -> Iterator[Tie]:
    """Identifiers that differ only in an ending, where their rows are alike too."""
    table = audited.table
    for part in table.parts:
        for position in sorted(part.cells.non_numeric)[:_MOST_COLUMNS]:
            name, cells = part.names[position], part.cells.column(position)
            learned = audited.typed.types.get(position) if part is table else None
            if name in audited.roles or cells.dtype.is_temporal():
                continue
            if learned and len(learned.levels) <= len(audited.labelled) / 2:
                continue
            if tie := _stem(audited, name, cells.cast(pl.String).gather(audited.labelled)):
                yield tie
                return


def _stem(audited: Audited, name: str, identifiers: pl.Series) -> Tie | None:
    """The first rows in alphabetical order are enough to judge by: replicates are neighbours."""
    first = identifiers.to_frame("key").with_row_index().drop_nulls().bottom_k(_STEM_ROWS, by="key")
    rows, keys = first["index"].to_numpy().astype(np.intp), first["key"]
    if keys.n_unique() <= max(len(keys) / 2, _FEWEST_STEMS) or _are_no_identifiers(keys):
        return None
    for ending in _ENDINGS:
        codes = codes_of(_cut(keys, ending))
        if not _FEWEST_STEMS <= codes.max() + 1 <= 0.9 * keys.n_unique():
            continue
        if largest_share(codes) > 1 / 4 or not _spans_classes(audited, codes, rows):
            continue
        if audited.are_alike(codes, rows):
            codes = codes_of(_cut(identifiers, ending))
            one, other = identifiers.filter(codes == codes[is_repeated(codes).argmax()])[:2]
            finding = (
                f"In {name!r}, {one!r} and {other!r} look like replicates: "
                f"{codes.max() + 1:,} subjects have {len(codes):,} rows"
            )
            return Tie(codes, Notice("repeated-subject", finding, (name,)))
    return None


def _are_no_identifiers(keys: pl.Series) -> bool:
    """People's names, sentences, dates and amounts share their beginnings for other reasons."""
    others = r"^\D*$|(?:\S+\s+){4}|^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:$|[ T])|^\W*\d+[.,]\d+\W*$"
    return keys.str.contains(others).sum() > len(keys) / 2


def _cut(identifiers: pl.Series, ending: str) -> pl.Series:
    return identifiers.str.to_lowercase().str.replace(ending, "${1}")


def _spans_classes(audited: Audited, codes: Ints, rows: Ints) -> bool:
    """In ``melanoma_1`` the stem is the class, and no subject."""
    dataset = audited.dataset
    return dataset.classes is None or codes.max() + 1 >= 2 * len(np.unique(dataset.target[rows]))
