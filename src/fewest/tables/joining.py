"""A second table, such as a sheet of outcomes, brought into line with the rows of the data."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import narwhals as nw
import polars as pl

from fewest.core.arrays import is_frame
from fewest.core.errors import InputError, Notice, counted, listing, unknown
from fewest.core.files import expanded
from fewest.data.entrance import index_notices, pandas_index
from fewest.data.indexes import aligned
from fewest.tables.barcodes import Extension, cut_to_known, find_extension
from fewest.tables.cells import FrameCells
from fewest.tables.identity import (
    Key,
    Pairing,
    count_shared,
    find_pairing,
    keys_of,
    named_key,
    simplified,
)
from fewest.tables.options import BY_ORDER, ReadOptions
from fewest.tables.readers.dialect import ONE_COLUMN
from fewest.tables.reading import is_path, read_after
from fewest.tables.table import Table
from fewest.tables.values.numbers import looks_numeric
from fewest.tables.values.spellings import as_text, fold


def label_tables(labels: Any, n_rows: int) -> list[Any]:
    """The files or frames that ``labels`` stands for. There are none if it is just the values."""
    if isinstance(labels, list | tuple):
        are_tables = len(labels) < max(n_rows, 2) and all(map(_is_table, labels))
        exist = (not isinstance(each, str) or is_file(each) for each in labels)
        return list(labels) if are_tables and (len(labels) == 1 or any(exist)) else []
    return [labels] if _is_table(labels) else []


def is_file(name: Any) -> bool:
    return is_path(name) and os.path.exists(expanded(name))  # noqa: PTH110


def _is_table(given: Any) -> bool:
    if is_path(given) or isinstance(given, Table | Mapping):
        return True
    index = pandas_index(given)
    names_samples = index is not None and (any(index.names) or index.inferred_type == "string")
    return names_samples or (is_frame(given) and given.shape[1] > 1)


def join_labels(table: Table, labels: Any, target: Any = None, group: Any = None) -> Table:
    """``table`` with the tables among ``labels`` joined to it. ``target`` may head a column."""
    for source in label_tables(labels, table.n_rows):
        table = join(table, source, target, group)
    return table


def join(table: Table, source: Any, heading: Any = None, group: Any = None) -> Table:
    """Join one more table: by the identifier that the two share, or else row by row.

    Only where the identifier is the ``group`` may several rows of the data have one partner.
    """
    other, pairing = _read(source, table), None
    if table.options.id != BY_ORDER:
        _check_id(table, other)
        table, other, pairing = _oriented(table, other)
    if pairing is None:
        aligned = _by_order(table, other, source, heading)
    else:
        aligned = _by_identifier(table, other, pairing, group)
        table = (
            replace(table, identifier=pairing.own.position)
            if pairing.own.table is table and not pairing.own.more
            else table
        )
    return replace(
        table,
        joined=(*table.joined, aligned, *(replace(part, reading=()) for part in aligned.metadata)),
        reading=(*table.reading, *aligned.reading),
        notices=(*table.notices, *aligned.notices),
    )


def has_as_many_rows(source: Any, table: Table) -> bool:
    """Whether there are labels enough for every row. Standard input cannot be looked at."""
    return not _is_piped(source) and _read(source, table).n_rows >= table.n_rows - 1


def are_labels_of(source: Any, table: Table) -> bool:
    pairing = None if _is_piped(source) else _pairing(table, _read(source, table))
    return pairing is not None and pairing.share >= 0.5


def _is_piped(source: Any) -> bool:
    return is_path(source) and (source == "-" or expanded(source).is_fifo())


def _read(source: Any, table: Table) -> Table:
    if nw.dependencies.is_pandas_series(source):
        source = source.to_frame("target" if source.name is None else source.name)
    options = ReadOptions(missing=table.options.missing, encoding=table.options.encoding)
    try:
        return read_after(None, source, options, "the labels")
    except InputError:
        if not is_file(source):
            raise
    return read_after(None, source, replace(options, header=False))  # One line, and so no header.


def _check_id(table: Table, other: Table) -> None:
    name = table.options.id
    if name and len(other.names) > 1 and not (named_key(table, name) or named_key(other, name)):
        names = [*other.names, *table.names]
        raise unknown("column", name, names, f"{table.source} or {other.source}")


def _pairing(table: Table, other: Table) -> Pairing | None:
    """The identifier that the tables share, or else one that extends the other's."""
    pairing = find_pairing(table, other)
    if pairing is None or pairing.share < 0.5:
        return find_extension(table, other) or pairing
    return pairing


def _oriented(table: Table, other: Table) -> tuple[Table, Table, Pairing | None]:
    """Both tables with a sample in each row, and what pairs them."""
    pairing = _pairing(table, other)
    if pairing is None or pairing.share < 0.5:
        if table.options.features_in_rows is None and _is_headed_by_samples(table, other):
            table = table.read_again(features_in_rows=True)
            return table, other, _pairing(table, other)
        if _is_headed_by_samples(other, table):
            other = other.read_again(features_in_rows=True)
            return table, other, _pairing(table, other)
        if (
            table.options.features_in_rows
            and table.options.header is None
            and table.identifier is None
            and len(other.names) > 1
        ):
            headed = table.read_again(header=True)  # Numbered samples can pass for a feature.
            if (found := find_pairing(headed, other)) and found.share >= 0.5 and not table.joined:
                return headed, other, found
    elif other.found.header and pairing.own.is_text and pairing.other.name in pairing.own.values:
        other = other.read_again(header=False)
        return table, other, _pairing(table, other)
    return table, other, pairing


def _is_headed_by_samples(table: Table, other: Table) -> bool:
    """Whether the names of one table's columns are the identifiers in the other's rows."""
    if not table.named or table.reader is None or table.joined:
        return False
    names = simplified(pl.Series(table.names, dtype=pl.String))
    for key in keys_of(other, table):
        if key.is_text or (key.is_declared and table.n_rows != other.n_rows):
            known = simplified(key.values)
            stems = cut_to_known(names, known) if key.is_text and key.is_distinct else names
            if count_shared(stems, known) >= max(3, min(len(names), other.n_rows) / 2):
                return True
    return False


def _by_identifier(table: Table, other: Table, pairing: Pairing, group: Any) -> Table:
    own, key, partners = pairing.own, pairing.other, pairing.partners
    if pairing.share < 0.5 and table.options.id is None:
        raise InputError(
            f"{table.source} and {other.source} share only "
            f"{counted(pairing.n_shared, 'identifier')}: {_examples(own)}, and {_examples(key)}. "
            f"Spell them alike, or go on with those few by --id {key.name}."
        )
    if isinstance(pairing, Extension):
        pairing.check_unique(is_group=_means(group, key.name) and not _means(group, own.name))
    if not pairing.is_row_by_row:
        _check_repeats(pairing, is_group=_means(group, own.name) or _means(group, key.name))
    names = f"{key.name!r}" if key.name == own.name else f"{key.name!r} = {own.name!r}"
    joined = f"Joined {other.source} on {names}: {partners.count():,} of {table.n_rows:,} rows."
    reading = [joined, *_describe_respelling(pairing)]
    used = {each.position for each in (key, *key.more) if each.table is other}
    others = [at for at in range(len(other.names)) if at not in used]
    return replace(
        other.take(partners),
        identifier=key.position if key.table is other and not key.more else other.identifier,
        default_target=others[0] if len(others) == 1 else other.default_target,
        reading=tuple(reading),
        notices=(*other.notices, *_report_unmatched(pairing, table, other)),
    )


def _means(given: Any, name: str) -> bool:
    return isinstance(given, str) and fold(given) == fold(name)


def _examples(key: Key) -> str:
    shown = ", ".join(map(repr, key.values.drop_nulls().head(2)))
    return f"{key.name!r} of {key.table.source} has {shown}"


def _check_repeats(pairing: Pairing, *, is_group: bool) -> None:
    own, other = pairing.spellings
    in_data = f", or if they are repeated measurements, add --group {pairing.own.name}"
    for key, values, partner, remedy in (
        (pairing.other, other, own, ""),
        *([] if is_group else [(pairing.own, own, other, in_data)]),
    ):
        is_repeated = values.is_duplicated() & values.is_in(partner.drop_nulls().implode())
        if len(repeated := key.values.filter(is_repeated).unique(maintain_order=True)):
            rows = (key.values == repeated[0]).arg_true() + 1
            raise InputError(
                f"{key.name!r} of {key.table.source} repeats {listing(repeated, 3)}, first in rows "
                f"{rows[0]:,} and {rows[1]:,}, so the rows cannot be paired. Give each sample one "
                f"row{remedy}."
            )


def _describe_respelling(pairing: Pairing) -> list[str]:
    own, other = pairing.own.values, pairing.other.values.gather(pairing.partners)
    differing = (own != other).arg_true()
    return [f"Took {other[row]!r} for {own[row]!r}, and so on." for row in differing.head(1)]


def _report_unmatched(pairing: Pairing, table: Table, other: Table) -> list[Notice]:
    is_used = pl.int_range(other.n_rows, eager=True).is_in(pairing.partners.implode())
    sides = (
        (table, other, pairing.own.values.filter(pairing.partners.is_null())),
        (other, table, pairing.other.values.filter(~is_used)),
    )
    found = [
        f"{counted(len(alone), 'row')} of {one.source} had no partner in {two.source}: "
        f"{listing(alone.fill_null(''), 10)}."
        for one, two, alone in sides
        if len(alone)
    ]
    message = f"{' '.join(found)} If they should have, spell them alike in both."
    return [Notice("unmatched-samples", message, (pairing.own.name,))] if found else []


def _by_order(table: Table, other: Table, source: Any, heading: Any) -> Table:
    theirs = [] if table.options.id == BY_ORDER else _unmatched_keys(table, other, heading)
    is_list = len(other.names) == 1 or other.n_rows == 1 or other.found.delimiter == " "
    is_headed = heading is not None and other.named and other.position(str(heading)) is not None
    if is_path(source) and is_list and not is_headed:
        other = _one_label_a_row(other.read_again(header=False), table.n_rows) or other
    check_length(other.n_rows, other.source, table)
    given, notices = aligned(None if table.options.id else table.index, {"labels": source})
    other = _read(given["labels"], table) if notices else other
    notices = notices or index_notices(table.index, labels=source)
    if theirs and not notices:
        message = (
            f"{_examples(theirs[0])}, but {table.source} has no such identifiers, so the rows were "
            "paired by their order. Check it, and confirm it with --id none."
        )
        notices = [Notice("paired-by-order", message)]
    others = set(range(len(other.names))) - {key.position for key in theirs if key.table is other}
    only = 0 if len(other.names) == 1 else others.pop() if len(others) == 1 else None
    return replace(
        other,
        default_target=other.default_target if only is None else only,
        reading=(f"Paired {other.source} with the rows by their order.",) * (len(other.names) > 1),
        notices=(*other.notices, *notices),
    )


def _unmatched_keys(table: Table, other: Table, heading: Any) -> list[Key]:
    """The second table's identifiers. It is an error if the data has some too, but other ones."""
    if len(other.names) == 1 and not other.metadata:
        return []
    own = [key for key in keys_of(table, other) if key.is_distinct]
    theirs = [
        key for key in keys_of(other, table) if key.is_distinct and not _means(heading, key.name)
    ]
    theirs = [key for key in theirs if not key.is_counter]
    rivals = [
        (one, two)
        for one in own
        for two in theirs
        if Pairing(one, two).has_one_name or (one.is_evident and two.is_evident)
    ]
    if rivals or table.options.id:
        found = f": {_examples(rivals[0][0])}, and {_examples(rivals[0][1])}" if rivals else ""
        raise InputError(
            f"{table.source} and {other.source} have no identifier in common{found}. Spell them "
            "alike, or pair the rows by their order with --id none."
        )
    return theirs


def _one_label_a_row(source: Table, n_rows: int) -> Table | None:
    """The labels in a file that has one on each line, or one line of them."""
    if source.n_rows == 1 and len(source.names) == n_rows:
        line = pl.DataFrame({"label": [source.text(at)[0] for at in range(n_rows)]})
        return replace(source, names=["label"], cells=FrameCells(line))
    if len(source.names) > 1 and source.found.delimiter == " " and source.cells.non_numeric:
        if any(key.is_distinct for key in keys_of(source, source)) and source.n_rows > 20:
            return None
        source = source.read_again(delimiter=ONE_COLUMN)
    if len(source.names) > 1:
        return None
    cells, name = source.cells.column(0), "label"
    rows = pl.int_range(len(cells), eager=True)
    filled = rows.filter(as_text(cells).str.strip_chars() != "")
    # Where the lines already match the rows, an empty one is a missing label.
    lines_match = len(rows) == n_rows + _is_headed(cells)
    if len(rows) > n_rows and len(filled) in (n_rows, n_rows + 1) and not lines_match:
        rows = filled
    if len(rows) == n_rows + 1 and _is_headed(cells.gather(rows)):
        rows, name = rows.slice(1), cells[rows[0]].strip()
    return replace(source.take(rows), names=[name])


def _is_headed(cells: pl.Series) -> bool:
    first = cells[0]
    return isinstance(first, str) and not looks_numeric(first) and (cells == first).sum() == 1


def in_row_order(table: Table, given: dict[str, Any]) -> tuple[dict[str, Any], list[Notice]]:
    """Values with a pandas index, paired with the data's index, or else with its identifiers."""
    if table.options.id == BY_ORDER:
        return given, []
    ordered, notices = dict(given), list[Notice]()
    for role, values in given.items():
        index = table.index
        if not table.metadata or index is None:
            index = _identifiers_as_in(values, table) if _has_named_rows(values) else index
        if role != "labels" or not label_tables(values, table.n_rows):
            found, moved = aligned(index, {role: values})
            ordered[role] = found[role]
            notices += moved or index_notices(index, **found)
    return ordered, notices


def _has_named_rows(values: Any) -> bool:
    return pandas_index(values) is not None and _is_table(values)


def _identifiers_as_in(values: Any, table: Table) -> Any:
    """The labels of the index of ``values``, in the order of the table's rows."""
    with suppress(InputError):
        if pairing := find_pairing(table, _read(values, table)):
            if pairing.partners.has_nulls():
                return pairing.own.values.to_list()
            return pandas_index(values)[pairing.partners.to_numpy()]
    return table.index


def check_length(length: int, what: str, table: Table) -> None:
    if length != table.n_rows:
        is_transposed = length in (len(table.names), len(table.names) - 1) and length > 2
        raise InputError(
            f"{what} has {counted(length, 'value')}, but {table.source} has "
            f"{counted(table.n_rows, 'row')}. "
            + (
                "If its rows are features, use --features-in-rows."
                if is_transposed
                else "Give one for each row."
            )
        )
