"""Taking text apart with the few functions that all the databases have. SQLite has no patterns."""

import string

from fewest.export.dialects import Sql
from fewest.export.query import Query

DIGITS, LETTERS = string.digits, string.ascii_lowercase


def tidied(query: Query, text: Sql, spaces: str) -> Sql:
    """With single spaces, and none at its ends."""
    dialect = query.dialect
    for space in spaces:
        text = f"REPLACE({text}, {(dialect.control if space < ' ' else dialect.text)(space)}, ' ')"
    for run in (6, 3, 2, 2):  # This closes up any run of under 40.
        text = f"REPLACE({text}, '{' ' * run}', ' ')"
    return f"TRIM({text})"


def before(query: Query, text: Sql, ending: Sql) -> Sql:
    """The text without an ending that it is known to have."""
    length = query.dialect.length
    return f"SUBSTR({text}, 1, {length(text)} - {length(ending)})"


def leading(query: Query, text: Sql, characters: str) -> Sql:
    return before(query, text, query.dialect.ltrim(text, characters))


def holds_only(query: Query, text: Sql, characters: str) -> Sql:
    return f"{query.dialect.length(query.dialect.ltrim(text, characters))} = 0"


def unsigned(query: Query, text: Sql) -> Sql:
    """The number in digits with at most one point, or NULL. A failed cast would stop the query."""
    fits = f"{holds_only(query, text, DIGITS + '.')} AND {text} NOT LIKE '%.%.%'"
    fits += f" AND {text} NOT IN ('', '.') AND {query.dialect.length(text)} < 99"
    return f"CASE WHEN {fits} THEN {query.dialect.as_double(text)} END"
