"""The few things that the supported databases spell differently."""

import re
from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from fewest.core.errors import InputError, unknown

Sql = str
"""An expression. Users' text enters one only through `Dialect.name` or `Dialect.text`."""


class Dialect:
    """What DuckDB and SQLite both run."""

    title = "SQLite"
    quoting = "sqlite"
    most_columns = 2000
    ignores_case_of_names = True
    correlates_tables = True
    """Whether a table inside a subquery may use the outer row."""
    reads_intervals = True

    def name(self, name: str) -> Sql:
        return exp.to_identifier(_without_nul(name), quoted=True).sql(self.quoting)

    def headings(self, names: Iterable[str]) -> list[Sql]:
        """The names of the query's own columns."""
        return [self.name(name) for name in names]

    def text(self, text: str) -> Sql:
        return exp.Literal.string(_without_nul(text)).sql(self.quoting)

    def control(self, character: str) -> Sql:
        """A tab or line end, which an editor would change if it stood in a literal.

        The two share no function for it, and only SQLite names its types in lower case.
        """
        code = ord(character)
        in_sqlite, in_duckdb = f"CAST(x'{code:02x}' AS TEXT)", f"PRINTF('%c', {code})"
        return f"CASE TYPEOF(1) WHEN 'integer' THEN {in_sqlite} ELSE {in_duckdb} END"

    def number(self, value: float) -> Sql:
        """With an exponent, without which databases take it for a decimal of few digits."""
        digits = repr(float(value))
        digits += "e0" * ("e" not in digits)
        return f"({digits})" if digits.startswith("-") else digits

    def as_double(self, x: Sql) -> Sql:
        return f"CAST({x} AS DOUBLE)"

    def as_text(self, cell: Sql) -> Sql:
        return f"CAST({cell} AS TEXT)"

    def date_as_text(self, cell: Sql) -> Sql:
        return self.as_text(cell)

    def held_number(self, cell: Sql) -> Sql:
        """The cell, if the database holds it as a finite number or a boolean; else NULL."""
        types = "'integer', 'bigint', 'real', 'double', 'float', 'decimal', 'boolean'"
        return _finite(f"LOWER(SUBSTR(TYPEOF({cell}), 1, 7)) IN ({types})", self.as_double(cell))

    def decay(self, x: Sql) -> Sql:
        return f"EXP(-({x}))"

    def ltrim(self, text: Sql, characters: str) -> Sql:
        return f"LTRIM({text}, {self.text(characters)})"

    def rtrim(self, text: Sql, characters: str) -> Sql:
        return f"RTRIM({text}, {self.text(characters)})"

    def length(self, text: Sql) -> Sql:
        return f"LENGTH({text})"

    def position(self, text: Sql, part: Sql) -> Sql:
        return f"INSTR({text}, {part})"

    def joined(self, *texts: Sql) -> Sql:
        return f"({' || '.join(texts)})"

    def step(self, name: str, select: Sql) -> Sql:
        """A step that is worked out once. Left alone, a database pastes it into every use."""
        return f"{name} AS (\n{select}\n  LIMIT {2**61} OFFSET 0\n)"

    def rows(self, rows: Sequence[Sequence[Sql]]) -> Sql:
        return "VALUES\n  " + ",\n  ".join(f"({', '.join(row)})" for row in rows)

    def inline_table(self, columns: Mapping[str, Sequence[Sql]]) -> Sql | None:
        """Constants to stand in a subquery itself, where it could not read a named table."""
        return None


class SQLite(Dialect):
    def control(self, character: str) -> Sql:
        return f"CHAR({ord(character)})"


class DuckDB(Dialect):
    title = "DuckDB"
    quoting = "duckdb"
    most_columns = 1_000_000

    def control(self, character: str) -> Sql:
        return f"CHR({ord(character)})"


class Postgres(Dialect):
    title = "PostgreSQL"
    quoting = "postgres"
    most_columns = 1600
    ignores_case_of_names = False

    def control(self, character: str) -> Sql:
        return f"CHR({ord(character)})"

    def number(self, value: float) -> Sql:
        """Or else it is exact, and slow."""
        return f"{super().number(value)}::float8"

    def as_double(self, x: Sql) -> Sql:
        return f"CAST({x} AS float8)"

    def date_as_text(self, cell: Sql) -> Sql:
        """JSON has ISO dates, whatever the session's DateStyle."""
        return f"(to_jsonb({cell}) #>> '{{}}')"

    def held_number(self, cell: Sql) -> Sql:
        """By way of text, since a cast that the column's type lacks fails even where unused."""
        text, kind = self.as_text(cell), f"pg_typeof({cell})"
        number = (
            f"CASE {kind} WHEN 'bool'::regtype THEN {text}::bool::int"
            f" WHEN 'real'::regtype THEN {text}::real::float8 ELSE {text}::float8 END"
        )
        types = "'{bool,int2,int4,int8,real,float8,numeric}'::regtype[]"
        return f"CASE WHEN {kind} = ANY({types}) AND {text} !~ 'I|N' THEN {number} END"

    def decay(self, x: Sql) -> Sql:
        """An underflow would stop the query."""
        return f"EXP(-LEAST({x}, 300))"

    def position(self, text: Sql, part: Sql) -> Sql:
        return f"STRPOS({text}, {part})"

    def step(self, name: str, select: Sql) -> Sql:
        """Unlike MATERIALIZED, this hands each row on without storing the table.

        The limit is none, but the planner reckons on a tenth of the rows. Or else it would have
        the trees compiled (JIT), which takes minutes for a forest.
        """
        return f"{name} AS (\n{select}\n  LIMIT (SELECT NULL::bigint) OFFSET 0\n)"


class MySQL(Dialect):
    """MariaDB too. Their TRIM removes a whole string, and not any of its characters."""

    title = "MySQL"
    quoting = "mysql"
    most_columns = 1000
    correlates_tables = False

    def text(self, text: str) -> Sql:
        """Whatever the connection's character set, and whether or not backslashes escape."""
        if "\\" in text or not text.isprintable():
            return f"_utf8mb4 x'{_without_nul(text).encode().hex()}'"
        return "_utf8mb4" * (not text.isascii()) + super().text(text)

    def control(self, character: str) -> Sql:
        return self.text(character)

    def as_text(self, cell: Sql) -> Sql:
        """The usual collations take an accented letter for the plain one."""
        return f"CONVERT({cell} USING utf8mb4) COLLATE utf8mb4_bin"

    def held_number(self, cell: Sql) -> Sql:
        """Numbers have no character set. Nor have dates and times."""
        is_number = f"CHARSET({cell}) = 'binary' AND {self.as_text(cell)} NOT REGEXP '[0-9][-:]'"
        return f"CASE WHEN {is_number} THEN {self.as_double(cell)} END"

    def ltrim(self, text: Sql, characters: str) -> Sql:
        return f"REGEXP_REPLACE({text}, {self.text(f'^{_any_of(characters)}+')}, '')"

    def rtrim(self, text: Sql, characters: str) -> Sql:
        return f"REGEXP_REPLACE({text}, {self.text(f'{_any_of(characters)}+$')}, '')"

    def length(self, text: Sql) -> Sql:
        return f"CHAR_LENGTH({text})"

    def joined(self, *texts: Sql) -> Sql:
        return f"CONCAT({', '.join(texts)})"

    def rows(self, rows: Sequence[Sequence[Sql]]) -> Sql:
        """The two spell VALUES differently."""
        return "\n  UNION ALL ".join(f"SELECT {', '.join(row)}" for row in rows)


class BigQuery(Dialect):
    """The one that the tests cannot run.

    It follows the manual of GoogleSQL. On that language's reference implementation, ZetaSQL,
    linear models, trees and scorecards gave the answers of `predict`.
    """

    title = "BigQuery"
    quoting = "bigquery"
    most_columns = 10_000
    correlates_tables = reads_intervals = False

    def headings(self, names: Iterable[str]) -> list[Sql]:
        """Even between backticks it refuses most signs, and two names that are alike."""
        found: dict[str, str] = {}
        for name in names:
            name = re.sub(r"\W", "_", name)
            while name.lower() in found:
                name += "_"
            found[name.lower()] = name
        return super().headings(found.values())

    def control(self, character: str) -> Sql:
        return f"CHR({ord(character)})"

    def as_double(self, x: Sql) -> Sql:
        return f"SAFE_CAST({x} AS FLOAT64)"

    def as_text(self, cell: Sql) -> Sql:
        return f"CAST({cell} AS STRING)"

    def held_number(self, cell: Sql) -> Sql:
        text, types = self.as_text(cell), "'INT64', 'FLOAT64', 'NUMERIC', 'BIGNUMERIC', 'BOOL'"
        number = (
            f"CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {self.as_double(text)} END"
        )
        return _finite(f"TYPEOF({cell}) IN ({types})", number)

    def position(self, text: Sql, part: Sql) -> Sql:
        return f"STRPOS({text}, {part})"

    def step(self, name: str, select: Sql) -> Sql:
        return f"{name} AS (\n{select}\n)"

    def inline_table(self, columns: Mapping[str, Sequence[Sql]]) -> Sql:
        fields = ", ".join(f"{name} FLOAT64" for name in columns)
        rows = self.rows(list(zip(*columns.values(), strict=True))).removeprefix("VALUES")
        return f"UNNEST(ARRAY<STRUCT<{fields}>>[{rows}])"


DIALECTS = {
    "sqlite": SQLite(),
    "duckdb": DuckDB(),
    "postgres": Postgres(),
    "postgresql": Postgres(),
    "mysql": MySQL(),
    "mariadb": MySQL(),
    "bigquery": BigQuery(),
}


def get_dialect(name: str | None) -> Dialect:
    if name is None:
        return Dialect()
    if name.lower() not in DIALECTS:
        raise unknown("dialect", name, DIALECTS)
    return DIALECTS[name.lower()]


def _finite(is_number: Sql, number: Sql) -> Sql:
    return f"CASE WHEN {is_number} THEN CASE WHEN ABS({number}) < 1e308 THEN {number} END END"


def _any_of(characters: str) -> str:
    """A class for PCRE and ICU alike. A hyphen goes last, where it needs no backslash."""
    others = re.sub(r"[][\\^&{}$]", r"\\\g<0>", characters.replace("-", ""))
    return f"[{others}{'-' * ('-' in characters)}]"


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL in {text!r}. Remove it, and run select again.")
    return text
