"""A run as one query: cells become values, then a design, the model's outputs and the answers."""

import warnings
from collections import Counter

import numpy as np

from fewest.core.arrays import Floats
from fewest.core.errors import FewestWarning, InputError, listing
from fewest.export.dialects import Sql, get_dialect
from fewest.export.parts import column_type, with_missing
from fewest.export.query import Query, case, exponential, total
from fewest.export.sql_card import card_columns
from fewest.export.sql_models import outputs_of
from fewest.export.sql_values import bare_number, check_spellings, value_of
from fewest.models.preparation import DATE_PERIODS, Preparation
from fewest.record import Record
from fewest.record.card import card_of
from fewest.tables.values.types import ColumnType
from fewest.targets.links import LARGEST_LOG, Hazard, InverseLink

MOST_COLUMNS_IN_FULL = 100
"""Reading every spelling of a number takes several columns at once, and 2 kB of the query."""


def sql_query(record: Record, table: str, dialect: str | None, identifier: str | None) -> str:
    query = Query(get_dialect(dialect), table)
    values = read_values(query, record)
    if card := card_of(record):
        output, points = card_columns(query, card, values)
        answers = answers_from(query, record, [output]) | points
    else:
        design = _design(query, record.predictor.preparation, values)
        outputs = outputs_of(query, record.predictor.model, design, record)
        answers = answers_from(query, record, outputs)
    if identifier is not None:
        _check_names(query, [identifier], record)
        name = f"id_{identifier}" if identifier in answers else identifier
        answers = {name: query.let("id", query.cell(identifier)), **answers}
    return query.select(answers)


def read_values(query: Query, record: Record) -> list[Sql]:
    """Each chosen column as in a `Dataset`: a number, a level's code or days; else NULL."""
    schema, values = record.schema, []
    _check_names(query, schema.names, record)
    is_wide = len(schema.names) > MOST_COLUMNS_IN_FULL
    for at, name in enumerate(schema.names):
        learned = column_type(record, at)
        if is_wide and learned.kind == "number" and not (learned.shapes or learned.unit):
            values.append(bare_number(query, name, learned))
        else:
            check_spellings(name, learned)
            values.append(value_of(query, name, learned))
    if is_wide:
        message = (
            f"With over {MOST_COLUMNS_IN_FULL} columns, the query takes text such as $1,200 or "
            "<0.5 for missing where training had only bare numbers. Convert any such text first."
        )
        warnings.warn(message, FewestWarning, stacklevel=5)
    return values


def _check_names(query: Query, names: list[str], record: Record) -> None:
    if not query.dialect.ignores_case_of_names:
        return
    counts = Counter(name.lower() for name in {*names, *record.schema.lookalikes})
    if clashing := [name for name in names if counts[name.lower()] > 1]:
        raise InputError(
            f"This database cannot tell {listing(clashing)} from a column whose name differs only "
            "in letter case. Rename one and run select again, or use --dialect postgres or .onnx."
        )


def _design(query: Query, preparation: Preparation, values: list[Sql]) -> list[Sql]:
    number, design = query.dialect.number, []
    for at, column in enumerate(preparation.numbers):
        x = values[column]
        if preparation.rooted[at]:
            x = f"SIGN({x}) * SQRT(ABS({x}))"
        if preparation.bounds is not None:
            low, high = map(number, preparation.bounds[:, at])
            x = case([(f"{x} < {low}", low), (f"{x} > {high}", high)], x)
        x = f"COALESCE({x}, {number(preparation.fill[at])})"
        centre, scale = preparation.centre[at], preparation.scale[at]
        is_raw = (centre, scale) == (0, 1)
        design.append(x if is_raw else f"({x} - {number(centre)}) / {number(scale)}")
    design += [
        case([(f"{values[column]} IS NULL", number(1))], number(0))
        for column in preparation.flagged
    ]
    design += [
        f"COALESCE({wave}({number(2 * np.pi)} * {values[column]} / {number(period)}), 0)"
        for period in DATE_PERIODS
        for wave in ("SIN", "COS")
        for column in preparation.dates
    ]
    for column, table in preparation.lookups.items():
        design += [_by_code(query, values[column], numbers) for numbers in table.T]
    if preparation.emphasis is not None:
        pairs = zip(design, preparation.emphasis, strict=True)
        design = [f"{x} * {number(weight)}" for x, weight in pairs]
    design = [query.let("x", x) for x in design]
    if preparation.style != "counts" or not design:
        return design
    length = query.let("length", f"NULLIF(SQRT{total([f'{x} * {x}' for x in design])}, 0)")
    return [query.let("x", f"COALESCE({x} / {length}, 0)") for x in design]


def _by_code(query: Query, code: Sql, numbers: Floats) -> Sql:
    """The last number is for any other code, and the commonest needs no list."""
    distinct, counts = np.unique(numbers, return_counts=True)
    usual, known = distinct[counts.argmax()], numbers[:-1]
    branches = [(f"COALESCE({code}, {len(known)}) >= {len(known)}", numbers[-1])]
    branches += [
        (f"{code} IN ({', '.join(map(str, np.flatnonzero(known == value)))})", value)
        for value in np.unique(known[known != usual])
    ]
    number = query.dialect.number
    return case([(condition, number(value)) for condition, value in branches], number(usual))


def answers_from(query: Query, record: Record, outputs: list[Sql]) -> dict[str, Sql]:
    """The columns of ``fewest predict``, from the model's outputs."""
    decision, classes = record.predictor.decision, record.schema.classes
    number = query.dialect.number
    outputs = [query.let("output", output) for output in outputs]
    if decision.line is not None:
        intercept, slope = map(number, decision.line)
        outputs = [query.let("output", f"{intercept} + {slope} * {outputs[0]}")]
    if (link := decision.inverse_link) is not None:
        return _of_events(query, link, outputs[0], _exposure(query, record))
    if classes is None or (calibration := decision.frequencies) is None:
        return {"prediction": outputs[0]}
    scores = [
        query.let("score", f"{number(calibration.slopes[0])} * {output} + {number(intercept)}")
        for output, intercept in zip(outputs, calibration.intercepts[0], strict=True)
    ]
    labels = [_label(query, label) for label in classes.tolist()]
    if decision.link == "logit":
        chance = query.let("chance", f"1 / (1 + {exponential(f'(-{scores[0]})')})")
        said = case([(f"{chance} >= {number(decision.threshold or 0)}", labels[1])], labels[0])
        chances = [f"1 - {chance}", chance]
    else:
        chances = [
            f"1 / {total([exponential(f'({x} - {own})') for x in scores])}" for own in scores
        ]
        pairs = zip(scores, decision.handicaps, strict=True)
        said = _first_highest([f"{x} + {number(handicap)}" for x, handicap in pairs], labels)
    names = (f"probability_{name}" for name in record.class_names)
    return {"prediction": said, **dict(zip(names, chances, strict=True))}


def _label(query: Query, label: str | float) -> Sql:
    return query.dialect.text(label) if isinstance(label, str) else str(label).upper()


def _exposure(query: Query, record: Record) -> Sql | None:
    if (target := record.schema.target) is None or target.exposure is None:
        return None
    _check_names(query, [target.exposure], record)
    learned = with_missing(record, ColumnType(decimal=target.type.decimal))
    return value_of(query, target.exposure, learned)


def _of_events(
    query: Query, link: InverseLink, output: Sql, exposure: Sql | None
) -> dict[str, Sql]:
    number = query.dialect.number
    if isinstance(link, Hazard):
        risk = query.let("risk", f"{number(link.slopes[0])} * {output}")
        baseline = number(-link.baseline(link.horizon)[0])
        fall = query.let("fall", f"{baseline} * {exponential(risk, LARGEST_LOG)}")
        return {"prediction": risk, link.heading: f"1 - {exponential(fall)}"}
    rate = exponential(output, LARGEST_LOG)
    if exposure is None:
        return {"prediction": rate}
    return {"prediction": f"{rate} * {exposure}", "rate": rate}


def _first_highest(scores: list[Sql], labels: list[Sql]) -> Sql:
    wins = [
        " AND ".join(f"{own} >= {other}" for other in scores[at + 1 :])
        for at, own in enumerate(scores[:-1])
    ]
    return case(zip(wins, labels, strict=False), labels[-1])
