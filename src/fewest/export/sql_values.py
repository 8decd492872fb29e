"""SQL that reads a column's cells as `fewest.tables` does, however the database has typed them.

Only functions that all databases have are used. Names and levels enter as nodes, never as SQL.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache

from sqlglot import exp, parse_one

from fewest.export.parts import DAYS_BEFORE_1970, loose_spellings
from fewest.tables.values.columns import ColumnType

Sql = exp.Expr
_DRESSING = ("$", "€", "£", "¥", "%", " ", "'", "\N{NO-BREAK SPACE}")
_parsed = cache(parse_one)


def sql(template: str, **parts: Sql | float | str) -> Sql:
    """A fixed template, with each ``:name`` in it replaced by an expression, a number or text."""
    nodes = {name: constant(part) for name, part in parts.items()}

    def filled(node: Sql) -> Sql:
        if not isinstance(node, exp.Placeholder):
            return node
        part = nodes[node.name].copy()
        return exp.Paren(this=part) if isinstance(part, exp.Binary) else part

    return _parsed(template).transform(filled, copy=True)


def constant(value: Sql | float | str) -> Sql:
    """A float gets an exponent, without which databases take it for a decimal of few digits."""
    if isinstance(value, Sql):
        return value
    if isinstance(value, str):
        return exp.Literal.string(value)
    digits = repr(abs(float(value))) if isinstance(value, float) else str(abs(value))
    digits += "e0" * (isinstance(value, float) and "e" not in digits)
    number = exp.Literal(this=digits, is_string=False)
    return exp.Neg(this=number) if value < 0 else number


def case(
    branches: Iterable[tuple[Sql | float | str, Sql | float | str]],
    otherwise: Sql | float | str,
    subject: Sql | None = None,
) -> Sql:
    ifs = [exp.If(this=constant(when), true=constant(then)) for when, then in branches]
    default = constant(otherwise)
    return exp.Case(this=subject, ifs=ifs, default=default) if ifs else default


def total(terms: Sequence[Sql]) -> Sql:
    """A sum in nested halves, since databases limit the depth of an expression."""
    if len(terms) > 40:
        half = len(terms) // 2
        terms = [exp.Paren(this=total(part)) for part in (terms[:half], terms[half:])]
    found = terms[0] if terms else constant(0.0)
    for term in terms[1:]:
        found = exp.Add(this=found, expression=term)
    return found


def text_of(cell: Sql, learned: ColumnType, absent: Collection[str]) -> Sql:
    """Tidy text, or NULL for one of the user's spellings of a missing value."""
    text = sql("TRIM(CAST(:cell AS TEXT))", cell=cell)
    if learned.kind == "category":
        text = sql("REPLACE(REPLACE(:text, '  ', ' '), '  ', ' ')", text=text)
    if not absent:
        return text
    return case([(exp.Lower(this=text.copy()).isin(*sorted(absent)), exp.Null())], text)


def value_of(cell: Sql, text: Sql, learned: ColumnType, codes: Sequence[float]) -> Sql:
    """The cell as a number, a level's code or days since 1970; NULL where it is none."""
    if learned.kind == "date":
        return _days(text, learned.date_order)
    lower = exp.Lower(this=text.copy())
    if learned.kind != "number":
        loosely = case(loose_spellings(learned).items(), exp.Null(), lower)
        return case(zip(learned.levels, range(len(learned.levels)), strict=True), loosely, text)
    branches = [(_is_number(text), sql("CAST(:cell AS DOUBLE)", cell=cell))]
    if learned.decimal is not None:
        branches.append(_dressed_number(text, learned.decimal))
    number = case(branches, exp.Null())
    for code in codes:
        number = sql("NULLIF(:number, :code)", number=number, code=code)
    return number


def _is_number(text: Sql) -> Sql:
    return sql(
        "LTRIM(:text, '0123456789.eE+-') = '' AND LTRIM(:text, '.eE+-') <> ''"
        " AND NOT :text LIKE '%.%.%'",
        text=text,
    )


def _dressed_number(text: Sql, decimal: str) -> tuple[Sql, Sql]:
    """With a currency sign, a percent sign or separators, as training's text may have had."""
    bare = text
    for mark in (*_DRESSING, "," if decimal == "." else "."):
        bare = sql("REPLACE(:bare, :mark, '')", bare=bare, mark=mark)
    if decimal == ",":
        bare = sql("REPLACE(:bare, ',', '.')", bare=bare)
    unit = sql("CASE WHEN RTRIM(:text, '%') = :text THEN 1 ELSE 100 END", text=text)
    return _is_number(bare), sql("CAST(:bare AS DOUBLE) / :unit", bare=bare, unit=unit)


def _days(text: Sql, order: str | None) -> Sql:
    """From ISO text, which is how databases spell their dates, or digits in training's order."""
    layouts = [("____-__-__%", (1, 4), (6, 2), (9, 2))]
    for a, b in ((2, 2), (1, 2), (2, 1), (1, 1)) if order in ("dmy", "mdy") else ():
        first, second = (1, a), (a + 2, b)
        parts = (second, first) if order == "dmy" else (first, second)
        layouts.append((f"{'_' * a}-{'_' * b}-____%", (a + b + 3, 4), *parts))
    if order == "ymd":
        layouts.append(("________", (1, 4), (5, 2), (7, 2)))
    plain = sql("REPLACE(REPLACE(:text, '/', '-'), '.', '-')", text=text)
    branches = []
    for shape, *places in layouts:
        end = sum(max(places)) - 1
        fits = sql(
            ":plain LIKE :shape AND LTRIM(SUBSTRING(:plain, 1, :end_), '0123456789-') = ''",
            plain=plain,
            shape=shape,
            end_=end,
        )
        year, month, day = (_digits(text, *place) for place in places)
        rest = sql("SUBSTRING(:text, :start, 40)", text=text, start=end + 2)
        branches.append((fits, total([_civil_days(year, month, day), _time_of_day(rest)])))
    return case(branches, exp.Null())


def _digits(text: Sql, start: int | Sql, count: int) -> Sql:
    return sql("CAST(SUBSTRING(:text, :start, :n) AS DOUBLE)", text=text, start=start, n=count)


def _civil_days(year: Sql, month: Sql, day: Sql) -> Sql:
    early = sql("CASE WHEN :month < 3 THEN 1 ELSE 0 END", month=month)
    return sql(
        "365 * :y + FLOOR(:y / 4) - FLOOR(:y / 100) + FLOOR(:y / 400)"
        " + FLOOR((153 * :m + 2) / 5) + :day - :before",
        y=sql(":year - :early", year=year, early=early),
        m=sql(":month - 3 + 12 * :early", month=month, early=early),
        day=day,
        before=DAYS_BEFORE_1970,
    )


def _time_of_day(clock: Sql) -> Sql:
    """In days, from ``HH:MM[:SS[.ffffff]]`` and any offset from UTC."""
    zone = sql("LTRIM(:clock, '0123456789:.')", clock=clock)
    seconds = sql(
        "CASE WHEN :clock LIKE '__:__:__%' THEN"
        " CAST(SUBSTRING(:clock, 7, LENGTH(:clock) - LENGTH(:zone) - 6) AS DOUBLE) ELSE 0 END",
        clock=clock,
        zone=zone,
    )
    offset = sql(
        "CASE WHEN :zone LIKE '+__%' THEN :size WHEN :zone LIKE '-__%' THEN 0 - :size ELSE 0 END",
        zone=zone,
        size=sql(
            "3600 * :hours + CASE WHEN :zone LIKE '___:__' THEN 60 * :minutes ELSE 0 END",
            zone=zone,
            hours=_digits(zone, 2, 2),
            minutes=_digits(zone, 5, 2),
        ),
    )
    return sql(
        "CASE WHEN :clock LIKE '__:__%'"
        " THEN (3600 * :hours + 60 * :minutes + :seconds - :offset_) / 86400 ELSE 0 END",
        clock=clock,
        hours=_digits(clock, 1, 2),
        minutes=_digits(clock, 4, 2),
        seconds=seconds,
        offset_=offset,
    )
