"""SQL that reads a column's cells as `fewest.tables` does, however the database has typed them."""

import math
import sqlite3
from contextlib import closing

import numpy as np

from fewest.core.arrays import Floats
from fewest.core.errors import InputError
from fewest.export import spellings
from fewest.export.dialects import Sql, SQLite
from fewest.export.query import Query, case, looked_up
from fewest.export.sql_dates import days, duration
from fewest.export.sql_text import DIGITS, before, holds_only, tidied
from fewest.tables.values.types import ColumnType
from fewest.tables.values.units import SECONDS

_SEPARATORS = ".,' \N{RIGHT SINGLE QUOTATION MARK}"


def value_of(query: Query, name: str, learned: ColumnType) -> Sql:
    """The cell as a number, a level's code or days since 1970; NULL where it is none."""
    dialect, cell = query.dialect, query.cell(name)
    spelled = (dialect.date_as_text if learned.kind == "date" else dialect.as_text)(cell)
    text = tidied(query, spelled, spellings.spaces(learned))
    if learned.kind == "category":
        return query.let("level", _code(query, query.let("text", text), learned))
    held, text = dialect.held_number(cell), f"LOWER({text})"
    if learned.kind != "date":
        text = case([(f"{held} IS NULL", text)])
    text = query.let("text", text)
    if absent := [key for word in learned.missing_text for key in spellings.lowered(word)]:
        text = query.let("text", looked_up(dialect, text, dict.fromkeys(absent, "NULL"), text))
    if learned.kind == "date":
        return query.let("date", days(query, text, learned))
    readings = [query.let("held", held), _word(query, text, learned), _number(query, text, learned)]
    if learned.unit in SECONDS:
        if not (learned.shapes or dialect.reads_intervals):
            raise InputError(
                f"{dialect.title} cannot read the durations of {name!r}. Write them as numbers and "
                "run select again."
            )
        readings.append(duration(query, text, learned))
    return _without_codes(query, f"COALESCE({', '.join(readings)})", learned)


def bare_number(query: Query, name: str, learned: ColumnType) -> Sql:
    """A short form of `value_of`, for a number as a program writes it."""
    dialect = query.dialect
    text = f"LOWER(TRIM({dialect.as_text(query.cell(name))}))"
    text = query.let("text", f"REPLACE({text}, ',', '.')" if learned.decimal == "," else text)
    digits = dialect.ltrim(text, "+-")
    power = dialect.ltrim(digits, DIGITS + ".")
    sign = dialect.rtrim(power, DIGITS)
    fits = [
        f"{dialect.length(text)} - {dialect.length(digits)} < 2",
        f"{dialect.length(text)} < 99 AND {text} NOT LIKE '%.%.%'",
        f"{dialect.ltrim(digits, '.')} <> {power}",
        f"({power} = '' OR {sign} IN ('e', 'e+', 'e-') AND"
        f" {dialect.length(power)} - {dialect.length(sign)} IN (1, 2))",
    ]
    table = {"true": 1.0, "false": 0.0} | spellings.words(learned)
    known = {word: dialect.number(table[word]) for word in table if not word.startswith(("<", ">"))}
    number = case([(" AND ".join(fits), dialect.as_double(text))], looked_up(dialect, text, known))
    return _without_codes(query, number, learned)


def check_spellings(name: str, learned: ColumnType) -> None:
    """Run the reading of one column in SQLite, on made-up cells that are spelled as in training."""

    def read(cells: list[str]) -> Floats:
        query = Query(SQLite(), "cells")
        text = query.select({"value": value_of(query, "cell", learned)})
        with closing(sqlite3.connect(":memory:")) as database:
            # Not every Python has SQLite's mathematical functions.
            database.create_function("FLOOR", 1, lambda x: x and float(math.floor(x)))
            database.execute("CREATE TABLE cells (cell)")
            database.executemany("INSERT INTO cells VALUES (?)", zip(cells))
            return np.array(database.execute(text).fetchall(), dtype=float)[:, 0]

    plainly = {"date": "YYYY-MM-DD", "category": "plain text"}.get(learned.kind, "bare numbers")
    spellings.check_reading(name, learned, read, "A query", f"Write the column as {plainly}")


def _without_codes(query: Query, number: Sql, learned: ColumnType) -> Sql:
    number = query.let("number", number)
    codes = ", ".join(map(query.dialect.number, learned.missing))
    return query.let("number", case([(f"{number} NOT IN ({codes})", number)])) if codes else number


def _code(query: Query, text: Sql, learned: ColumnType) -> Sql:
    codes = spellings.level_codes(learned)
    loose = spellings.caseless(codes)
    # Databases differ on the lower case of letters beyond ASCII.
    exact = {
        key: code for key, code in codes.items() if not (key.isascii() and key.lower() in loose)
    }
    found = "CASE WHEN 1 = 0 THEN 0 END"
    for spelled, table in ((query.let("lower", f"LOWER({text})"), loose), (text, exact)):
        found = looked_up(query.dialect, spelled, {key: str(table[key]) for key in table}, found)
    return found


def _word(query: Query, text: Sql, learned: ColumnType) -> Sql:
    table = {word: query.dialect.number(value) for word, value in spellings.words(learned).items()}
    return query.let("word", looked_up(query.dialect, text, table)) if table else "NULL"


def _number(query: Query, text: Sql, learned: ColumnType) -> Sql:
    """From four parts, as in ``($``, ``1,200.5``, ``e3`` and ``)``."""
    dialect, frames = query.dialect, spellings.frames(learned)
    ltrim, length = dialect.ltrim, dialect.length
    starts = {mark for frame in frames for mark in frame.partition(spellings.NUMBER)[0]}
    rest = query.let("rest", ltrim(text, "".join(sorted(starts - {*DIGITS, ".", ","}))))
    tail = query.let("tail", ltrim(rest, DIGITS + _SEPARATORS))
    start = query.let("start", case([(f"{length(text)} < 99", before(query, text, rest))]))
    digits = query.let("digits", f"RTRIM({before(query, rest, tail)})")
    after_e = ltrim(f"SUBSTR({tail}, 2, 2)", "+-")
    has_power = f"{tail} LIKE 'e%' AND {ltrim(after_e, DIGITS)} <> {after_e}"
    has_power += f" AND {tail} NOT LIKE '%-'"
    end = query.let("end", case([(has_power, ltrim(f"SUBSTR({tail}, 3)", DIGITS))], tail))
    power = query.let("power", case([(f"{end} = {tail}", "'e0'")], before(query, tail, end)))
    frame = query.let("frame", dialect.joined(start, f"'{spellings.NUMBER}'", f"LTRIM({end})"))
    divisors = {key: dialect.number(1 / factor) for key, factor in frames.items()}
    divisor = query.let("divisor", looked_up(dialect, frame, divisors))
    plain = _plain_digits(query, digits, learned.decimal or ".")
    size = dialect.as_double(f"SUBSTR({power}, 2)")
    number = dialect.as_double(dialect.joined(plain, power))
    # Some databases stop at a number that is too large or too small for them.
    within = [(f"{size} < -200", f"0 * {length(plain)}"), (f"{size} < 200", number)]
    return query.let("number", f"{case(within)} / {divisor}")


def _plain_digits(query: Query, digits: Sql, decimal: str) -> Sql:
    """With a point, and without separators. NULL unless those part the digits into thousands.

    The other mark than training's is a decimal mark too, where it cannot be a separator.
    """
    dialect = query.dialect
    length, position = dialect.length, dialect.position
    head = query.let("head", dialect.rtrim(digits, DIGITS))
    mark = f"SUBSTR({head}, {length(head)})"
    may_group = (
        f"{length(head)} IN (2, 3, 4) AND {length(digits)} = {length(head)} + 3"
        f" AND {digits} NOT LIKE '0%'"
    )
    is_decimal = (
        f"{mark} IN ('.', ',') AND {position(head, mark)} = {length(head)}"
        f" AND ({mark} = '{decimal}' OR NOT ({may_group}))"
    )
    point = query.let("point", case([(is_decimal, length(head))], f"{length(digits)} + 1"))
    whole = f"SUBSTR({digits}, 1, {point} - 1)"
    for separator in _SEPARATORS.replace(",", ""):
        whole = f"REPLACE({whole}, {dialect.text(separator)}, ',')"
    whole = query.let("whole", whole)
    unlike = " AND ".join(f"{whole} NOT LIKE '{shape}'" for shape in ("0%", "%,", "%,,%", "%,_,%"))
    comma = position(whole, "','")
    is_grouped = f"{comma} IN (2, 3, 4) AND {whole} LIKE '%,___' AND {unlike}"
    fits = f"NOT {holds_only(query, digits, _SEPARATORS)} AND ({comma} = 0 OR {is_grouped})"
    parts = "'0'", f"REPLACE({whole}, ',', '')", "'.'", f"SUBSTR({digits}, {point} + 1)", "'0'"
    return query.let("plain", case([(fits, dialect.joined(*parts))]))
