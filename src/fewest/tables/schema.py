"""What training learned about a table's columns, and the reading of later tables by it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from fewest.core.arrays import Array, Floats, Ints, Matrix
from fewest.core.columns import loosely
from fewest.core.errors import InputError, Notice, listing, unknown
from fewest.core.rows import Rows
from fewest.data import Kind
from fewest.tables.events import needed_second, read_outcome, unpacked
from fewest.tables.joining import in_row_order, join_labels, label_tables
from fewest.tables.options import BY_ORDER, SPARSE_FORMATS, ReadOptions
from fewest.tables.outcome import Outcome, read_target
from fewest.tables.reading import is_path, read_after, read_table
from fewest.tables.recipe import Recipe, TrainingFormat
from fewest.tables.roles import Place, find_target, is_usable, read_rows
from fewest.tables.table import Table
from fewest.tables.target import TargetColumn
from fewest.tables.values.columns import Column, ColumnType
from fewest.tables.values.matrix import build_matrix, learn_columns, read_columns
from fewest.tables.values.spellings import as_text, fold

_ABSENT = {"group": "independent", "time": "unordered", "weight": "equal"}
"""How rows count in a later table that lacks a column of this role."""


@dataclass(frozen=True)
class Schema:
    """The columns that a model needs: their names, types and places. It is plain data.

    Examples
    --------
    >>> _, schema = encode_features({"size": [3, 5], "colour": ["red", "blue"]})
    >>> colour = schema.select([1])
    >>> colour.encode(colour.read({"Colour": ["BLUE", "red"]}))[0].tolist()
    [[0.0], [1.0]]
    """

    spans: tuple[tuple[int, int], ...]
    """The columns' positions in the training table, as runs from a start up to a stop."""
    width: int
    """The number of columns in the training table."""
    given_names: tuple[str, ...] | None = None
    types: dict[int, ColumnType] = field(default_factory=dict)
    """By index into ``names``. A column without an entry is a plain number."""
    target: TargetColumn | None = None
    roles: dict[str, Place] = field(default_factory=dict)
    """The columns that held the ``target``, ``group``, ``time`` and ``weight``."""
    options: ReadOptions = field(default_factory=ReadOptions)
    """Options given in training that hold for later files too."""
    found: ReadOptions = field(default_factory=ReadOptions)
    first_index: int = 1
    lookalikes: tuple[str, ...] = ()
    """Names that training told apart only by case or spacing, which must be spelled exactly."""
    annotations: tuple[str, ...] = ()
    """With features in rows, the training file's columns that were not samples."""
    recipe: Recipe | None = None
    """None in a run that was saved without one."""
    extremes: tuple[tuple[float, float], ...] = ()
    """For each of ``names``, its lowest and highest value in training. Only a model's has them."""

    @classmethod
    def of(cls, table: Table, positions: Ints, types: Mapping[int, ColumnType]) -> Self:
        """The schema of some columns of a table, whose ``types`` go by position in the table."""
        given = table.options
        indices = np.flatnonzero(np.isin(positions, list(types))).tolist()
        return cls(
            _spans(positions),
            len(table.names) - table.n_borrowed,
            tuple(table.names[p] for p in positions.tolist())
            if table.named or table.n_borrowed
            else None,
            {index: types[int(positions[index])] for index in indices},
            options=ReadOptions(
                missing=given.missing_everywhere,
                encoding=given.encoding,
                features_in_rows=given.features_in_rows,
                id=None if given.id == BY_ORDER else given.id,
            ),
            found=replace(table.found, date_order=given.date_order, skip_rows=given.skip_rows),
            first_index=table.first_index,
            lookalikes=tuple(sorted(table.finder.lookalikes)) if table.named else (),
            annotations=table.annotations,
            recipe=replace(
                table.recipe, asked_sheet=None if given.sheet is None else str(given.sheet)
            ),
        )

    @property
    def positions(self) -> Ints:
        runs = [np.arange(start, stop) for start, stop in self.spans]
        return np.concatenate(runs) if runs else np.empty(0, dtype=np.intp)

    @cached_property
    def names(self) -> list[str]:
        if self.given_names is not None:
            return list(self.given_names)
        return [f"x{position}" for position in self.positions.tolist()]

    @property
    def kinds(self) -> dict[int, Kind]:
        """The kind of each column that is not a number, by index into ``names``."""
        kinds = {index: learned.kind for index, learned in self.types.items()}
        return {i: kind for i, kind in kinds.items() if kind == "category" or kind == "date"}

    @property
    def classes(self) -> Array | None:
        labels = self.target.classes if self.target else None
        return None if labels is None else np.array(labels)

    def select(self, positions: Iterable[int]) -> Self:
        """The schema of only these columns, in this order. They index ``names``."""
        chosen = [int(position) for position in positions]
        names = self.given_names
        return replace(
            self,
            spans=_spans(self.positions[chosen]),
            given_names=None if names is None else tuple(names[index] for index in chosen),
            types={new: self.types[old] for new, old in enumerate(chosen) if old in self.types},
            extremes=self.extremes and tuple(self.extremes[index] for index in chosen),
        )

    def with_extremes(self, lowest: Floats, highest: Floats) -> Self:
        return replace(self, extremes=tuple(zip(lowest.tolist(), highest.tolist(), strict=True)))

    def type_of(self, index: int) -> ColumnType:
        """How the column at this index into ``names`` is read, be it a plain number."""
        learned = self.types.get(index, ColumnType())
        if self.recipe is None or learned.kind != "number":
            return learned
        known = self.extremes[index] if self.extremes else learned.extremes
        return replace(learned, extremes=known or (np.nan, np.nan))

    def read(self, source: Any, options: ReadOptions | None = None, labels: Any = None) -> Table:
        """Read a later table, and join ``labels``. What they leave open, training settles."""
        defaults = self.options
        if self.recipe is None:
            defaults = replace(defaults, encoding=self.found.encoding)
        if not is_path(source) and self.found.format is not None:
            defaults = replace(defaults, features_in_rows=None)
        names = [*(self.given_names or ()), *(place.name for place in self.roles.values())]
        levels = frozenset(level for learned in self.types.values() for level in learned.levels)
        training = TrainingFormat(
            self.found,
            frozenset(map(fold, names)),
            self.width,
            self.first_index,
            levels,
            frozenset(self.annotations),
            self.recipe,
            frozenset(learned.decimal for learned in self.types.values() if learned.decimal),
        )
        table = read_after(training, source, (options or ReadOptions()).over(defaults))
        if (options is None or options.features_in_rows is None) and self._lies_across(table):
            table = table.read_again(features_in_rows=not table.options.features_in_rows)
        return self._joined(table, labels)

    def _lies_across(self, table: Table) -> bool:
        """Whether the model's columns head none of the table's columns, but some of its rows."""
        names = self.given_names or ()
        if not names or any(table.position(name) is not None for name in names):
            return False
        headings = (part.cells.column(0) for part in (table, *table.metadata))
        return any(each.dtype == pl.String and each.is_in(list(names)).any() for each in headings)

    def _joined(self, table: Table, labels: Any) -> Table:
        """The table with ``labels`` joined, and with the model's columns that lie beside it."""
        if not table.joined:
            group = self.roles["group"].name if "group" in self.roles else None
            table = join_labels(table, labels, self.target and self.target.name, group)
        beside = {loosely(name) for part in table.parts[1:] for name in part.names}
        names = self.given_names if beside and self.given_names else ()
        return table.borrow(
            [
                name
                for name in names
                if loosely(name) in beside and self._position(name, table) is None
            ]
        )

    def encode(self, table: Table) -> tuple[Matrix, list[Notice]]:
        """One row of numbers for each row of ``table``, and one column for each of ``names``."""
        positions, notices = self._locate(table)
        table.check_missing_by_column()
        typed = read_columns(table, positions, self.types, self.type_of)
        matrix, infinite = build_matrix(table, positions, typed)
        return matrix, [*table.notices, *notices, *typed.notices, *infinite]

    def spelled(self, table: Table, names: Sequence[str]) -> list[Array]:
        """Some of the columns as ``table`` spells them. An empty cell is the empty string."""
        positions = self._locate(table)[0][[self.names.index(name) for name in names]]
        return [as_text(table.cells.text(at)).fill_null("").to_numpy() for at in positions.tolist()]

    def encode_outcome(
        self, table: Table, labels: Any = None, label_map: Mapping[Any, Any] | None = None
    ) -> Outcome:
        """The true values in ``table`` or ``labels``, coded as in training."""
        if self.target is None:
            raise InputError("This schema was made without a target, so it cannot read one.")
        given, moved = in_row_order(table, {"labels": None if table.joined else labels})
        labels = labels if table.joined else given["labels"]
        labels, event = unpacked(labels)
        n_known, table = len(table.notices), self._joined(table, labels)
        notices = [*moved, *table.notices[n_known:]]
        column = self._target_column(self.target.name, table, labels, notices)
        values = read_target(column, self.target, label_map)
        second = self.second_column(table, notices)
        second = needed_second(self.target, second, event, table, notices)
        found = read_outcome(self.target, values, column, second, self._entry(table, notices))
        labelled = found.rows
        described = {role: self._role(role, table, notices) for role in _ABSENT}
        for role, place in self.roles.items():
            present = described.get(role)
            if present and place.is_inferred and not is_usable(role, present, labelled, place.type):
                described[role] = None
            if role in described and described[role] is None:
                notices.append(_report_absent(role, place.name, table))
        time = self.roles["time"].type if "time" in self.roles else None
        rows = Rows.checked(
            len(labelled), **read_rows(labelled, *described.values(), time_type=time)
        )
        return Outcome(found.response, labelled, rows, self.classes, notices)

    def second_column(self, table: Table, notices: list[Notice]) -> Column | None:
        """A later table's event or exposure, if training had one and the table has it."""
        if self.target is None or (name := self.target.second) is None:
            return None
        named = self._named(name, table.joined, notices) or self._named(name, table.parts, notices)
        return (
            named or self._role("event", table, notices) or self._role("exposure", table, notices)
        )

    def time_column(self, table: Table) -> Column | None:
        return self._role("time", table, [])

    def _entry(self, table: Table, notices: list[Notice]) -> Column | None:
        follow_up = self.target.follow_up if self.target else None
        if follow_up is None or (name := follow_up.entry) is None:
            return None
        named = self._named(name, table.joined, notices) or self._named(name, table.parts, notices)
        if (column := named or self._role("entry", table, notices)) is None:
            raise InputError(
                f"Training used {name!r} as the entry, but {table.source} has no such column. "
                "Add it, with 0 for rows that were followed from the start."
            )
        return column

    def _target_column(self, name: str, table: Table, labels: Any, notices: list[Notice]) -> Column:
        if labels is not None and not label_tables(labels, table.n_rows):
            return find_target(table, None, labels, notices)
        if (column := self._named(name, table.joined, notices)) is not None:
            return column
        own = self._role("target", table, notices) or self._named(name, table.parts, notices)
        if table.joined and (own is None or self._holds_only_labels(table.joined[0])):
            return find_target(
                table,
                None if table.joined[0].default_target is not None else name,
                table.joined,
                notices,
            )
        if table.labels is not None:
            return Column(table, "label", table.labels, notices)
        if own is not None:
            return own
        wanted = f"column {name!r}" if "target" in self.roles else "labels"
        raise InputError(
            f"{table.source} has no {wanted} to compare with. Give the true values with --labels."
        )

    def _holds_only_labels(self, joined: Table) -> bool:
        known = {*self.names, *(place.name for place in self.roles.values())}
        return (
            joined.default_target is not None and joined.names[joined.default_target] not in known
        )

    def _named(self, name: str, parts: Sequence[Table], notices: list[Notice]) -> Column | None:
        for part in sorted(parts, key=lambda part: name not in part.names):
            position = self._position(name, part) if part.named else None
            if position is not None and (
                part.names[position] == name or position != part.identifier
            ):
                return Column.at(part, position, notices)
        return None

    def _role(self, role: str, table: Table, notices: list[Notice]) -> Column | None:
        if (place := self.roles.get(role)) is None:
            return None
        column, position = self._named(place.name, table.parts, notices), self._places.get(role)
        if column or position is None or (table.named and self.given_names is not None):
            return column
        if len(table.names) == self.width:
            return Column.at(table, position, notices)
        if role != "target" and "target" in self._places and len(table.names) == self.width - 1:
            return Column.at(table, position - (position > self._places["target"]), notices)
        return None

    @property
    def _places(self) -> dict[str, int]:
        """The positions of the roles that were columns of the training table itself."""
        positions = {role: place.position for role, place in self.roles.items()}
        return {role: at for role, at in positions.items() if at is not None and at < self.width}

    def _position(self, name: str, table: Table) -> int | None:
        """A column never stands in for another that training had under a like name."""
        position = table.position(name)
        if position is None or table.names[position] == name:
            return position
        return None if name in self.lookalikes or table.names[position] in self.names else position

    def _locate(self, table: Table) -> tuple[Ints, list[Notice]]:
        if not self.spans:
            return self.positions, []
        if table.named or self.positions.max() >= self.width:
            found = [self._position(name, table) for name in self.names]
            if None not in found:
                return np.array(found), []
            if self.given_names is not None or any(position is not None for position in found):
                lacking = [n for n, at in zip(self.names, found, strict=True) if at is None]
                raise _missing_columns(lacking, table)
        if table.named and self.given_names is None:
            return self._by_number(table), []
        positions = self._by_position(table)
        is_excerpt = len(table.names) == len(positions) < self.width - len(self._places)
        if self.given_names is None and not is_excerpt:
            return positions, []
        message = (
            f"The columns of {table.source} could not be matched by name, so they were matched by "
            "position. Check that they are in the order of training."
        )
        return positions, [Notice("matched-by-position", message)]

    def _by_number(self, table: Table) -> Ints:
        """After training without names, only pandas' own labels 0, 1, ... say which is which."""
        labels = [str(position) for position in self.positions.tolist()]
        if set(labels) <= set(table.names):
            return np.array([table.find(label) for label in labels])
        raise InputError(
            f"Training had no names for its columns, so {listing(table.names, 3)} of "
            f"{table.source} cannot be matched to them. Name them {listing(self.names, 3)}, or "
            "give the columns of training in order and without names."
        )

    def _by_position(self, table: Table) -> Ints:
        positions, width = self.positions, len(table.names)
        # A sparse file ends at the last column that it happens to use.
        was_cut_short = self.found.format in SPARSE_FORMATS and width > self.width
        if width == self.width or was_cut_short or (table.is_sparse and not self._places):
            return positions
        for absent in (["target"], self._places):
            gone = np.sort([at for role, at in self._places.items() if role in absent])
            if gone.size and width == self.width - gone.size:
                return positions - np.searchsorted(gone, positions)
        if width == len(positions):
            return positions.argsort().argsort()  # The chosen ones, in the table's order.
        without = f", or {self.width - 1:,} without the target" if "target" in self._places else ""
        raise InputError(
            f"{table.source} has {width:,} columns, which cannot be matched by name. Give the "
            f"{self.width:,} columns of training{without}, or name the columns "
            f"{listing(self.names)} in a header."
        )


def _missing_columns(names: Sequence[str], table: Table) -> InputError:
    hint = str(unknown("column", names[0], table.names)).partition(" Did you mean ")[2]
    remedy = (
        f"Is it called {hint}"
        if hint and len(names) == 1
        else "Add what is missing, or join it with --labels."
    )
    return InputError(
        f"The model needs the column{'s' * (len(names) > 1)} {listing(names, 20)}, which "
        f"{table.source} does not have. {remedy}"
    )


def _report_absent(role: str, name: str, table: Table) -> Notice:
    message = (
        f"Training used {name!r} as the {role}, but {table.source} has no such column, so its rows "
        f"count as {_ABSENT[role]}. Add it to change that."
    )
    return Notice("role-column-absent", message, (name,))


def _spans(positions: Ints) -> tuple[tuple[int, int], ...]:
    runs = np.split(positions, np.flatnonzero(np.diff(positions) != 1) + 1)
    return tuple((int(run[0]), int(run[-1]) + 1) for run in runs if run.size)


def encode_features(X: Any) -> tuple[Matrix, Schema]:
    """Every column of ``X`` as numbers, and the schema that encodes later tables alike.

    Examples
    --------
    >>> matrix, schema = encode_features({"price": ["$1,200", "$85"], "shop": ["b", "a"]})
    >>> matrix.tolist(), schema.kinds
    ([[1200.0, 1.0], [85.0, 0.0]], {1: 'category'})
    """
    table = read_table(X)
    positions = np.arange(len(table.names))
    typed = learn_columns(table, positions)
    return build_matrix(table, positions, typed)[0], Schema.of(table, positions, typed.types)
