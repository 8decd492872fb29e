"""A scorecard in SQL that a person can check: each column's points, their sum, and the reasons."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from fewest.export.dialects import Sql
from fewest.export.query import Query
from fewest.record.card import Card, CardColumn

_REASONS = 4


def card_columns(query: Query, card: Card, values: list[Sql]) -> tuple[Sql, dict[str, Sql]]:
    """The model's output; and the score, the points and any reasons, by name."""
    columns = card.columns
    cells = [_cell(query, column) for column in columns]
    values = [_spelled(query, card, column, values[column.position]) for column in columns]
    query.section("The card. All steps above only read the cells, whatever their type or spelling.")
    points = [
        query.let(f"points_{_plain(column.name)}", _points(query, card, column, value))
        for column, value in zip(columns, values, strict=True)
    ]
    score = query.let("score", " + ".join(points))
    found = {"score": score, **dict(zip(card.points_names, points, strict=True))}
    if card.record.class_names:
        found |= _reasons(query, card, score, points, cells)
    query.section("From the score to the prediction.")
    number = query.dialect.number
    return f"{number(card.model.levels[0])} + {number(card.model.unit)} * {score}", found


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower())[:30].strip("_")


def _case(branches: Iterable[tuple[Sql, Sql]], otherwise: Sql, subject: Sql = "") -> Sql:
    """With a line for each branch."""
    lines = [f"\n      WHEN {condition} THEN {value}" for condition, value in branches]
    start = f"CASE {subject}".rstrip()
    return f"{start}{''.join(lines)}\n      ELSE {otherwise}\n    END" if lines else otherwise


def _cell(query: Query, column: CardColumn) -> Sql:
    text = f"TRIM({query.dialect.as_text(query.cell(column.name))})"
    return query.let(f"cell_{_plain(column.name)}", f"COALESCE(NULLIF({text}, ''), 'missing')")


def _spelled(query: Query, card: Card, column: CardColumn, value: Sql) -> Sql:
    """The value under its column's name, and a category's as the name of its level."""
    levels, hint = card.record.schema.type_of(column.position).levels, _plain(column.name)
    codes = sorted(code for each in column.bins for code in each.codes)
    whens = " ".join(f"WHEN {code} THEN {query.dialect.text(levels[code])}" for code in codes)
    return query.let(f"value_{hint}", f"CASE {value} {whens} END" if codes else f"({value})")


def _points(query: Query, card: Card, column: CardColumn, value: Sql) -> Sql:
    dialect, learned = query.dialect, card.record.schema.type_of(column.position)
    if learned.kind == "category":
        lists = (
            ", ".join(dialect.text(learned.levels[at]) for at in each.codes) for each in column.bins
        )
        pairs = zip(lists, column.bins, strict=True)
        branches = [(f"{value} IN ({own})", str(each.points)) for own, each in pairs if own]
        return _case(branches, str(column.missing.points))
    branches = [(f"{value} IS NULL", str(column.missing.points))]
    for each in column.bins[:-1]:
        edge = repr(each.below).removesuffix(".0")
        # A database may hold a long decimal less exactly than a double.
        edge = edge if len(edge) < 16 else dialect.number(each.below)
        note = f" -- {np.datetime64(int(each.below), 'D')}" if learned.kind == "date" else ""
        branches.append((f"{value} < {edge}", f"{each.points}{note}"))
    return _case(branches, str(column.bins[-1].points))


def _reasons(
    query: Query, card: Card, score: Sql, points: list[Sql], cells: list[Sql]
) -> dict[str, Sql]:
    """As ``predict`` gives them to a row in the positive class, though never by bundle."""
    called = card.scores[card.are_positive(card.scores)]
    if not called.size:
        return {}
    is_spared = f"{score} < {called[0]}" if card.model.unit > 0 else f"{score} > {called[-1]}"
    names, adverse = [query.dialect.text(each.name) for each in card.columns], [*_adverse(card)]
    query.section(
        "Reasons, for a row in the positive class: its bins that are worse than a typical row's, "
        "the worst first."
    )
    found: dict[str, Sql] = {}
    earlier: list[Sql] = []
    for place in range(1, min(_REASONS, len({at for at, _ in adverse})) + 1):
        branches = [(f"{earlier[-1]} IS NULL" if earlier else is_spared, "NULL")]
        for at, own in adverse:
            is_new = f" AND {names[at]} NOT IN ({', '.join(earlier)})" if earlier else ""
            branches.append((f"{points[at]} = {own}{is_new}", names[at]))
        earlier.append(query.let("reason", _case(branches, "NULL")))
        found[f"reason_{place}"] = earlier[-1]
        found[f"value_{place}"] = _case(zip(names, cells, strict=True), "NULL", earlier[-1])
    return found


def _adverse(card: Card) -> Iterator[tuple[int, int]]:
    """The place of the column and the points of each bin that counts against a row."""
    record = card.record
    assert record.profile is not None
    typical = card.model.parts(record.predictor.preparation.apply(record.profile.rows)).mean(axis=0)
    bins = {
        (at, each.points): card.model.unit * (each.points - typical[column.position])
        for at, column in enumerate(card.columns)
        for each in column.all_bins
    }
    return (key for key in sorted(bins, key=lambda key: -bins[key]) if bins[key] > 0)
