"""A query, written as a program: each value is named once, and the steps follow from that."""

import re
from collections.abc import Iterable, Mapping, Sequence

from fewest.core.arrays import Floats
from fewest.core.errors import InputError
from fewest.export.dialects import Dialect, Sql

_NAMED = re.compile("\0(\\w+)\0")
"""A value that `Query.let` has named. No name or literal can hold a NUL."""


class Query:
    """A chain of common table expressions, each of which reads the one before it.

    A value is worked out in the first step that has all it needs, and is handed on for as long
    as anything uses it.
    """

    def __init__(self, dialect: Dialect, table: str) -> None:
        parts = table.split(".")
        if len(parts) > 3 or not all(parts):
            raise InputError(f"The table is {table!r}. Give a name such as data or sales.data.")
        self.dialect = dialect
        self._table = [dialect.name(part) for part in parts]
        self._values: dict[str, Sql] = {}
        self._steps: dict[str, int] = {}
        self._tables: list[Sql] = []
        self._comments: dict[int, str] = {}

    def section(self, comment: str) -> None:
        """Start a step with this comment. What is made from earlier values comes no sooner."""
        self._comments[1 + max(self._steps.values(), default=0)] = comment

    def cell(self, name: str) -> Sql:
        """Only for a value that uses no other. SQLite would take a lone unknown name for text."""
        return f"{self._table[-1]}.{self.dialect.name(name)}"

    def let(self, hint: str, value: Sql) -> Sql:
        """Work a value out once, and give the column that then holds it."""
        if _NAMED.fullmatch(value):
            return value
        name = f"{hint}_{len(self._values)}"
        self._values[name] = value
        self._steps[name] = 1 + max((self._steps[used] for used in _uses(value)), default=0)
        if self._steps[name] > 1:
            self._steps[name] = max([self._steps[name], *self._comments])
        return f"\0{name}\0"

    def table(self, hint: str, columns: Mapping[str, Floats]) -> Sql:
        """A table of constants, for subqueries."""
        name = f"fewest_{hint}_{len(self._tables)}"
        numbers = {key: list(map(self.dialect.number, column)) for key, column in columns.items()}
        if inline := self.dialect.inline_table(numbers):
            return inline
        rows = list(zip(*numbers.values(), strict=True))
        self._check_width(len(columns))
        self._tables.append(f"{name}({', '.join(columns)}) AS ({self.dialect.rows(rows)}\n)")
        return name

    def select(self, answers: Mapping[str, Sql]) -> str:
        """The whole query, whose columns are ``answers``."""
        pairs = zip(answers.values(), self.dialect.headings(answers), strict=True)
        columns = [f"{value} AS {heading}" for value, heading in pairs]
        # A subquery may be run as a join, which would shuffle the rows.
        order = f"\nORDER BY {self.let('place', 'ROW_NUMBER() OVER ()')}" if self._tables else ""
        wanted = _uses("".join([*columns, order]))
        last = max((self._steps[name] for name in wanted), default=0)
        final, steps = f"{_select(columns, '')}\nFROM {self._source(last)}{order}", []
        for step in range(last, 0, -1):
            self._check_width(len(wanted))
            own = [name for name in wanted if self._steps[name] == step]
            passed = [name for name in wanted if self._steps[name] < step]
            lines = [", ".join(passed)] * bool(passed)
            lines += [f"{self._values[name]} AS {name}" for name in own]
            select = f"{_select(lines, '  ')}\n  FROM {self._source(step - 1)}"
            comment = f"\n-- {self._comments[step]}\n" if step in self._comments else ""
            steps.append(comment + self.dialect.step(self._source(step), select))
            wanted = list(dict.fromkeys([*passed, *_uses(select)]))
        start = ",\n".join([*self._tables, *reversed(steps)])
        return _NAMED.sub(r"\1", f"WITH {start}\n{final}\n" if start else f"{final}\n")

    def _source(self, step: int) -> Sql:
        return f"fewest_step_{step}" if step else ".".join(self._table)

    def _check_width(self, width: int) -> None:
        if width > (most := self.dialect.most_columns):
            raise InputError(
                f"The query would need {width:,} columns at once, and {self.dialect.title} allows "
                f"{most:,}. Use a smaller --size, --dialect duckdb, or .onnx."
            )


def _uses(text: Sql) -> list[str]:
    return list(dict.fromkeys(_NAMED.findall(text)))


def _select(lines: Sequence[Sql], indent: str) -> Sql:
    return f"{indent}SELECT\n" + ",\n".join(f"{indent}  {line}" for line in lines)


def case(branches: Iterable[tuple[Sql, Sql]], otherwise: Sql | None = None) -> Sql:
    whens = " ".join(f"WHEN {condition} THEN {value}" for condition, value in branches)
    if not whens:
        return otherwise or "NULL"
    return f"CASE {whens}{f' ELSE {otherwise}' if otherwise else ''} END"


def looked_up(
    dialect: Dialect, text: Sql, table: Mapping[str, Sql], otherwise: Sql | None = None
) -> Sql:
    """The entry of ``table`` for this text."""
    keys: dict[Sql, list[Sql]] = {}
    for key, value in table.items():
        keys.setdefault(value, []).append(dialect.text(key))
    return case(
        ((f"{text} IN ({', '.join(own)})", value) for value, own in keys.items()), otherwise
    )


def total(terms: Sequence[Sql]) -> Sql:
    """A sum in nested halves, since databases limit the depth of an expression."""
    if len(terms) > 40:
        half = len(terms) // 2
        terms = [total(terms[:half]), total(terms[half:])]
    return f"({' + '.join(terms)})"


def exponential(x: Sql, most: float = 600) -> Sql:
    """Some databases stop at an overflow or an underflow."""
    return f"EXP(CASE WHEN {x} > {most} THEN {most} WHEN {x} < -{most} THEN -{most} ELSE {x} END)"
