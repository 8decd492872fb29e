"""A linear or tree model as one query, in steps: text, values, design, scores, answers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations_with_replacement

import numpy as np
from sqlglot import Dialects, ErrorLevel, UnsupportedError, exp

from fewest.core.arrays import Floats
from fewest.core.errors import InputError, unknown
from fewest.export.parts import Nodes, column_type, unexportable
from fewest.export.sql_values import Sql, case, constant, sql, text_of, total, value_of
from fewest.models.linear import LinearModel
from fewest.models.preparation import DATE_PERIODS, Preparation
from fewest.models.trees import TreeModel
from fewest.record import Record
from fewest.tables.values.columns import ColumnType
from fewest.tables.values.spellings import fold
from fewest.targets.links import LARGEST_LOG, Hazard, InverseLink

_DIALECTS = [each.value for each in Dialects if each.value]
_ALL_ROWS = 2**61


class _Steps:
    """A chain of common table expressions, each of which reads the one before it."""

    def __init__(self, table: str, identifier: str | None, *, is_fenced: bool) -> None:
        parts = [exp.to_identifier(each, quoted=True) for each in table.split(".")]
        if len(parts) > 3 or not all(each.name for each in parts):
            raise InputError(f"The table is {table!r}. Give a name such as data or sales.data.")
        self.source = exp.Table(**dict(zip(("this", "db", "catalog"), parts[::-1], strict=False)))
        self.table, self.is_fenced = table, is_fenced
        self.carried = None if identifier is None else self.cell(identifier)
        self.exposure: Sql | None = None
        self.steps: list[exp.CTE] = []

    def cell(self, name: str) -> Sql:
        """With its table, since SQLite would take a lone unknown name for text."""
        return exp.column(name, table=self.table.rpartition(".")[2], quoted=True)

    def add(self, name: str, expressions: Sequence[Sql]) -> list[Sql]:
        """Work these out once, and give the columns that then hold them."""
        names = [f"{name}_{at}" for at in range(len(expressions))]
        if expressions:
            columns = dict(zip(names, expressions, strict=True))
            if self.exposure is not None:
                columns["exposure"], self.exposure = (
                    self.exposure,
                    exp.column("exposure", quoted=True),
                )
            select = self.select(columns, "row_id")
            step = exp.to_identifier(f"fewest_{name}", quoted=True)
            if self.is_fenced:  # SQLite would paste each expression into every use of it.
                select = select.limit(_ALL_ROWS, copy=False).offset(0, copy=False)
            self.steps.append(exp.CTE(this=select, alias=exp.TableAlias(this=step)))
            self.source = exp.Table(this=step.copy())
            self.carried = self.carried and exp.column("row_id", quoted=True)
        return [exp.column(each, quoted=True) for each in names]

    def select(self, columns: Mapping[str, Sql], carried_as: str) -> exp.Select:
        named = {**({} if self.carried is None else {carried_as: self.carried}), **columns}
        aliases = [
            exp.Alias(this=each, alias=exp.to_identifier(name, quoted=True))
            for name, each in named.items()
        ]
        return exp.Select(expressions=aliases).from_(self.source, copy=False)


def query(record: Record, table: str, dialect: str | None, identifier: str | None) -> str:
    if dialect is not None and (dialect := dialect.lower()) not in _DIALECTS:
        raise unknown("dialect", dialect, _DIALECTS)
    model, preparation = record.predictor.model, record.predictor.preparation
    if not isinstance(model, LinearModel | TreeModel):
        raise unexportable(
            record,
            "SQL is for linear and tree models. Export a built-in model as .onnx, or run select "
            "again with --models ridge,boosting.",
        )
    steps = _Steps(table, identifier, is_fenced=dialect in (None, "sqlite"))
    design = steps.add("design", _design(preparation, _values(record, steps)))
    if preparation.style == "counts" and design:
        squares = total([sql(":x * :x", x=each) for each in design])
        length, *design = steps.add("unit", [sql("NULLIF(SQRT(:s), 0)", s=squares), *design])
        design = [sql("COALESCE(:x / :length, 0)", x=each, length=length) for each in design]
    if isinstance(model, LinearModel):
        outputs = _linear(model, design)
    else:
        outputs = _trees(model, design, steps)
    answers = _answers(record, outputs, steps)
    name = identifier or ""
    select = steps.select(answers, f"id_{name}" if name in answers else name)
    select.set("with_", exp.With(expressions=steps.steps))
    try:
        text = select.sql(dialect, copy=False, pretty=True, unsupported_level=ErrorLevel.RAISE)
    except UnsupportedError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The dialect {dialect} will not do: {cause} Choose another.") from None
    return text + "\n"


def _values(record: Record, steps: _Steps) -> list[Sql]:
    schema, codes = record.schema, []
    absent = {fold(each) for each in schema.options.missing}
    for each in sorted(absent):
        with suppress(ValueError):
            codes += [code] if np.isfinite(code := float(each)) else []
    types = [column_type(record, at) for at in range(len(schema.names))]
    cells = [steps.cell(name) for name in schema.names]
    if schema.target and schema.target.exposure:
        cell, plain = (
            steps.cell(schema.target.exposure),
            ColumnType(decimal=schema.target.type.decimal),
        )
        steps.exposure = value_of(cell, text_of(cell.copy(), plain, absent), plain, codes)
    texts = [text_of(cell.copy(), own, absent) for cell, own in zip(cells, types, strict=True)]
    return steps.add(
        "value", [value_of(*each, codes) for each in zip(cells, texts, types, strict=True)]
    )


def _design(preparation: Preparation, values: list[Sql]) -> list[Sql]:
    design = []
    for at, column in enumerate(preparation.numbers):
        x = values[column]
        if preparation.rooted[at]:
            x = sql("SIGN(:x) * SQRT(ABS(:x))", x=x)
        if (bounds := preparation.bounds) is not None:
            clip = "CASE WHEN :x < :low THEN :low WHEN :x > :high THEN :high ELSE :x END"
            x = sql(clip, x=x, low=bounds[0, at], high=bounds[1, at])
        x = sql("COALESCE(:x, :fill)", x=x, fill=preparation.fill[at])
        centre, scale = preparation.centre[at], preparation.scale[at]
        is_raw = (centre, scale) == (0, 1)
        design.append(x if is_raw else sql("(:x - :c) / :s", x=x, c=centre, s=scale))
    flag = "CASE WHEN :x IS NULL THEN 1 ELSE 0 END"
    design += [sql(flag, x=values[column]) for column in preparation.flagged]
    design += [
        sql(f"COALESCE({wave}(:turn * :x / :p), 0)", turn=2 * np.pi, x=values[column], p=period)
        for period in DATE_PERIODS
        for wave in ("SIN", "COS")
        for column in preparation.dates
    ]
    for column, table in preparation.lookups.items():
        design += [_looked_up(values[column], each) for each in table.T]
    if preparation.emphasis is None:
        return design
    pairs = zip(design, preparation.emphasis, strict=True)
    return [sql(":x * :weight", x=x, weight=weight) for x, weight in pairs]


def _looked_up(code: Sql, numbers: Floats) -> Sql:
    """The last number is for any other code, and the commonest needs no list."""
    distinct, counts = np.unique(numbers, return_counts=True)
    usual, known = distinct[counts.argmax()], numbers[:-1]
    branches = [(sql("COALESCE(:code, :n) >= :n", code=code, n=len(known)), numbers[-1])]
    branches += [
        (code.isin(*np.flatnonzero(known == each).tolist()), each)
        for each in np.unique(known[known != usual])
    ]
    return case(branches, usual)


def _linear(model: LinearModel, design: list[Sql]) -> list[Sql]:
    terms: list[tuple[float, Sequence[Sql]]] = [(1.0, [each]) for each in design]
    for order in range(2, model.degree + 1):
        if model.interactions:
            products = combinations_with_replacement(design, order)
            terms += [(2 ** (-order / 2), each) for each in products]
        else:
            terms += [(1.0, [each] * order) for each in design]
    return [
        total(
            [constant(intercept)]
            + [
                reduce(_times, factors, constant(slope * shrink))
                for slope, (shrink, factors) in zip(slopes, terms, strict=True)
            ]
        )
        for intercept, slopes in zip(model.intercepts[0], model.coefficients[0].T, strict=True)
    ]


def _times(product: Sql, factor: Sql) -> Sql:
    return exp.Mul(this=product, expression=factor.copy())


def _trees(model: TreeModel, design: list[Sql], steps: _Steps) -> list[Sql]:
    nodes, sums = Nodes.of(model), []
    for level, values in zip(model.level, model.values.T, strict=True):
        trees = (_tree(nodes, root, values, design)[0] for root in nodes.roots)
        sums.append(total([constant(level), *trees]))
    if not model.votes:
        return sums
    shares = steps.add("sum", sums)
    shares = [sql("1 - :x", x=shares[0]), *shares] if len(shares) == 1 else shares
    soften = "LN(CASE WHEN :x > 0 THEN :x ELSE 0 END + :least)"
    logs = [sql(soften, x=each, least=0.1 / len(shares)) for each in shares]
    return [sql(":yes - :no", yes=logs[1], no=logs[0])] if len(logs) == 2 else logs


def _tree(nodes: Nodes, node: int, values: Floats, design: list[Sql]) -> tuple[Sql, int]:
    """A CASE and its nesting. The more nested side goes on in the same CASE, to keep it low."""
    if (column := nodes.columns[node]) < 0:
        return constant(float(values[node])), 0
    (first, nesting), (rest, deeper) = (
        _tree(nodes, nodes.lefts[node] + side, values, design) for side in (0, 1)
    )
    comparison: type[exp.LTE | exp.GT] = exp.LTE
    if nesting > deeper:
        comparison, first, nesting, rest, deeper = exp.GT, rest, deeper, first, nesting
    test = comparison(this=design[column].copy(), expression=constant(nodes.cuts[node]))
    found = rest if isinstance(rest, exp.Case) else exp.Case(ifs=[], default=rest)
    found.set("ifs", [exp.If(this=test, true=first), *found.args["ifs"]])
    return found, max(nesting + 1, deeper)


def _answers(record: Record, outputs: list[Sql], steps: _Steps) -> dict[str, Sql]:
    decision, classes = record.predictor.decision, record.schema.classes
    if (line := decision.line) is not None:
        outputs = [sql(":a + :b * (:x)", a=line[0], b=line[1], x=outputs[0])]
    if (link := decision.inverse_link) is not None:
        return _of_events(link, steps.add("score", outputs)[0], steps.exposure)
    if classes is None or (calibration := decision.frequencies) is None:
        return {"prediction": steps.add("score", outputs)[0]}
    scores = steps.add(
        "score",
        [
            total(
                [
                    exp.Mul(this=constant(calibration.slopes[0]), expression=exp.Paren(this=x)),
                    constant(b),
                ]
            )
            for x, b in zip(outputs, calibration.intercepts[0], strict=True)
        ],
    )
    labels = [exp.convert(each) for each in classes.tolist()]
    if decision.link == "logit":
        [chance] = steps.add("odds", [sql("1 / (1 + :e)", e=_exp(sql("0 - :x", x=scores[0])))])
        is_positive = sql(":p >= :t", p=chance, t=decision.threshold or 0.0)
        said = case([(is_positive, labels[1])], labels[0])
        chances = [sql("1 - :p", p=chance), chance]
    else:
        chances = [
            exp.Div(
                this=constant(1.0),
                expression=exp.Paren(
                    this=total([_exp(sql(":x - :own", x=x, own=own)) for x in scores])
                ),
            )
            for own in scores
        ]
        pairs = zip(scores, decision.handicaps, strict=True)
        said = _first_highest([sql(":x + :h", x=x, h=each) for x, each in pairs], labels)
    names = (f"probability_{name}" for name in record.class_names)
    return {"prediction": said, **dict(zip(names, chances, strict=True))}


def _of_events(link: InverseLink, output: Sql, exposure: Sql | None) -> dict[str, Sql]:
    if isinstance(link, Hazard):
        risk = sql(":slope * :x", slope=link.slopes[0], x=output)
        fall = sql(":h * :r", h=-link.baseline(link.horizon)[0], r=_exp(risk, LARGEST_LOG))
        return {"prediction": risk, link.heading: sql("1 - :free", free=_exp(fall))}
    rate = _exp(output, LARGEST_LOG)
    if exposure is None:
        return {"prediction": rate}
    return {"prediction": sql(":rate * :e", rate=rate, e=exposure), "rate": rate}


def _exp(x: Sql, most: float = 600) -> Sql:
    """Some databases stop at an overflow or an underflow."""
    clipped = "EXP(CASE WHEN :x > :most THEN :most WHEN :x < :least THEN :least ELSE :x END)"
    return sql(clipped, x=x, most=most, least=-most)


def _first_highest(scores: list[Sql], labels: list[Sql]) -> Sql:
    wins = [
        exp.and_(*(sql(":own >= :x", own=own, x=x) for x in scores[at + 1 :]))
        for at, own in enumerate(scores[:-1])
    ]
    return case(zip(wins, labels, strict=False), labels[-1])
