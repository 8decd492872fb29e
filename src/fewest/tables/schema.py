"""What training learned about a table's columns, and the reading of later tables by it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fewest.core.arrays import Array, Ints, Matrix
from fewest.core.errors import InputError, Notice, listing, unknown
from fewest.core.rows import Rows
from fewest.data import Kind
from fewest.tables.occurrences import needed_second, read_outcome, unpacked
from fewest.tables.options import SPARSE_FORMATS, ReadOptions, TrainingFormat
from fewest.tables.outcome import Outcome, read_target
from fewest.tables.reading import is_path, read_after, read_table
from fewest.tables.roles import Place, read_later_labels, read_rows
from fewest.tables.table import Table
from fewest.tables.target import TargetColumn
from fewest.tables.values.columns import Column, ColumnType
from fewest.tables.values.matrix import build_matrix, learn_columns, read_columns
from fewest.tables.values.spellings import fold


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

    @classmethod
    def of(cls, table: Table, positions: Ints, types: Mapping[int, ColumnType]) -> Self:
        """The schema of some columns of a table, whose ``types`` go by position in the table."""
        given = table.options
        indices = np.flatnonzero(np.isin(positions, list(types))).tolist()
        return cls(
            _spans(positions),
            len(table.names),
            tuple(table.names[p] for p in positions.tolist()) if table.named else None,
            {index: types[int(positions[index])] for index in indices},
            options=ReadOptions(missing=given.missing, features_in_rows=given.features_in_rows),
            found=replace(table.found, date_order=given.date_order, encoding=given.encoding),
            first_index=table.first_index,
            lookalikes=tuple(sorted(table.finder.lookalikes)) if table.named else (),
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
        )

    def read(self, source: Any, options: ReadOptions | None = None) -> Table:
        """Read a later table. What it leaves open is settled as it was in training."""
        defaults = self.options
        if is_path(source):
            defaults = replace(defaults, encoding=self.found.encoding)
        elif self.found.format is not None:
            defaults = replace(defaults, features_in_rows=None)
        names = [*(self.given_names or ()), *(place.name for place in self.roles.values())]
        levels = frozenset(level for learned in self.types.values() for level in learned.levels)
        training = TrainingFormat(
            self.found, frozenset(map(fold, names)), self.width, self.first_index, levels
        )
        return read_after(training, source, (options or ReadOptions()).over(defaults))

    def encode(self, table: Table) -> tuple[Matrix, list[Notice]]:
        """One row of numbers for each row of ``table``, and one column for each of ``names``."""
        positions, notices = self._locate(table)
        types = {int(positions[index]): learned for index, learned in self.types.items()}
        typed = read_columns(table, positions, types)
        matrix, infinite = build_matrix(table, positions, typed)
        return matrix, [*table.notices, *notices, *typed.notices, *infinite]

    def encode_outcome(
        self, table: Table, labels: Any = None, label_map: Mapping[Any, Any] | None = None
    ) -> Outcome:
        """The true values in ``table`` or ``labels``, coded as in training."""
        if self.target is None:
            raise InputError("This schema was made without a target, so it cannot read one.")
        notices: list[Notice] = []
        labels, event = unpacked(labels)
        column = self._target_column(self.target.name, table, labels, notices)
        values = read_target(column, self.target, label_map)
        second = self.second_column(table, notices)
        second = needed_second(self.target, second, event, table, labels, notices)
        found = read_outcome(self.target, values, column, second)
        labelled = found.rows
        group, weight = (self._role(role, table, notices) for role in ("group", "weight"))
        for role, present in (("group", group), ("weight", weight)):
            if present is None and role in self.roles:
                notices.append(_report_absent(role, self.roles[role].name, table))
        rows = Rows.checked(len(labelled), **read_rows(labelled, group, None, weight))
        return Outcome(found.response.values, labelled, rows, self.classes, notices)

    def second_column(self, table: Table, notices: list[Notice]) -> Column | None:
        """A later table's event or exposure, if training had one and the table has it."""
        name = self.target and self.target.second
        if name and table.named and (position := self._position(name, table)) is not None:
            return Column.at(table, position, notices)
        return self._role("event", table, notices) or self._role("exposure", table, notices)

    def _target_column(self, name: str, table: Table, labels: Any, notices: list[Notice]) -> Column:
        if labels is not None:
            return read_later_labels(labels, table, notices, name)
        if table.labels is not None:
            return Column(table, "label", table.labels, notices)
        if (column := self._role("target", table, notices)) is not None:
            return column
        if table.named and (position := self._position(name, table)) is not None:
            return Column.at(table, position, notices)
        wanted = f"column {self.roles['target'].name!r}" if "target" in self.roles else "labels"
        raise InputError(
            f"{table.source} has no {wanted} to compare with. Give the true values with --labels."
        )

    def _role(self, role: str, table: Table, notices: list[Notice]) -> Column | None:
        if (place := self.roles.get(role)) is None:
            return None
        position = self._position(place.name, table) if table.named else None
        if position is None and not (table.named and self.given_names is not None):
            if len(table.names) == self.width:
                position = place.position
            elif role != "target" and self._lacks_only_target(table):
                position = place.position - (place.position > self.roles["target"].position)
        return None if position is None else Column.at(table, position, notices)

    def _position(self, name: str, table: Table) -> int | None:
        """A column never stands in for another that training had under a like name."""
        position = table.position(name)
        if position is None or table.names[position] == name:
            return position
        return None if name in self.lookalikes or table.names[position] in self.names else position

    def _lacks_only_target(self, table: Table) -> bool:
        return "target" in self.roles and len(table.names) == self.width - 1

    def _locate(self, table: Table) -> tuple[Ints, list[Notice]]:
        if not self.spans:
            return self.positions, []
        if table.named:
            found = [self._position(name, table) for name in self.names]
            if None not in found:
                return np.array(found), []
            if self.given_names is not None or any(position is not None for position in found):
                lacking = [n for n, at in zip(self.names, found, strict=True) if at is None]
                raise _missing_columns(lacking, table)
        positions = self._by_position(table)
        is_excerpt = len(table.names) == len(positions) < self.width - len(self.roles)
        if not (table.named or self.given_names is not None or is_excerpt):
            return positions, []
        message = (
            f"The columns of {table.source} could not be matched by name, so they were matched by "
            "position. Check that they are in the order of training."
        )
        return positions, [Notice("matched-by-position", message)]

    def _by_position(self, table: Table) -> Ints:
        positions, width = self.positions, len(table.names)
        # A sparse file ends at the last column that it happens to use.
        was_cut_short = self.found.format in SPARSE_FORMATS and width > self.width
        if width == self.width or was_cut_short or (table.is_sparse and not self.roles):
            return positions
        for absent in ([self.roles.get("target")], self.roles.values()):
            gone = np.sort([place.position for place in absent if place])
            if gone.size and width == self.width - gone.size:
                return positions - np.searchsorted(gone, positions)
        if width == len(positions):
            return np.arange(width)
        without = f", or {self.width - 1:,} without the target" if "target" in self.roles else ""
        raise InputError(
            f"{table.source} has {width:,} columns, which cannot be matched by name. Give the "
            f"{self.width:,} columns of training{without}, or name the columns "
            f"{listing(self.names)} in a header."
        )


def _missing_columns(names: Sequence[str], table: Table) -> InputError:
    hint = str(unknown("column", names[0], table.names)).partition(" Did you mean ")[2]
    remedy = f"Is it called {hint}" if hint and len(names) == 1 else "Add what is missing."
    return InputError(
        f"The model needs the column{'s' * (len(names) > 1)} {listing(names, 20)}, which "
        f"{table.source} does not have. {remedy}"
    )


def _report_absent(role: str, name: str, table: Table) -> Notice:
    message = (
        f"Training used {name!r} as the {role}, but {table.source} has no such column, so its rows "
        f"count as {'independent' if role == 'group' else 'equal'}. Add it to change that."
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
