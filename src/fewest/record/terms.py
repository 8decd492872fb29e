"""A linear model as a formula to copy, and as a table of its terms."""

import keyword
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from fewest.core.errors import InputError
from fewest.explaining.equation import Equation, Factor, Term, equation
from fewest.models.points import CardModel
from fewest.record.run import Record
from fewest.targets.links import Hazard

_OWN_WORDS = ("sqrt", "sin", "cos", "exp", "pi", "missing", "fill", "clip", "max")
_OWN_NAMES = ("prediction", "probability", "log_odds", "log_rate", "risk", "length", "score")
_INTERCEPT = "(intercept)"
_SUMS = {
    "identity": "prediction",
    "logit": "log_odds",
    "log_rate": "log_rate",
    "log_hazard": "risk",
}
_LINEAR_MODELS = {"identity": "ridge", "log_rate": "poisson", "log_hazard": "cox"}
_RATIOS = {"log_rate": "rate_ratio", "log_hazard": "hazard_ratio"}


def has_formula(record: Record) -> bool:
    return equation(record.predictor) is not None


def formula(record: Record) -> str:
    """Assignments to follow from the top: the columns' preparation, the sum, then the decision."""
    found, link = _equation(record), record.predictor.decision.link
    style = _style(record)
    lines = list(_preparation_lines(record, found, style))
    texts = [_term(each, record) for each in found.terms]
    if found.squared_length is not None:
        squares = found.squared_length
        parts = _sum(squares.values(), [_term(each, record) for each in squares], style)
        lines.append(f"length = sqrt(0{parts}\n) or 1")
        texts = [f"{text} / length" for text in texts]
    names = [_SUMS[link]] if link in _SUMS else [f"score[{name!r}]" for name in record.class_names]
    for name, intercept, slopes in zip(names, found.intercepts, found.coefficients.T, strict=True):
        parts = _sum(slopes, texts, style)
        lines.append(
            f"{name} = ({intercept:{style}}{parts}\n)" if parts else f"{name} = {intercept:{style}}"
        )
    return "\n".join([*lines, *_decision_lines(record)])


def coefficient_frame(record: Record) -> pl.DataFrame:
    found, names, classes = _equation(record), record.schema.names, record.class_names
    bundles = {each: name for name, columns in record.units.items() for each in columns}
    per_length = "" if found.squared_length is None else " / length"
    described: list[tuple[str | None, ...]] = [(_INTERCEPT, None, None, None)]
    for term in found.terms:
        columns = {each.column for each in term}
        name = names[term[0].column] if len(columns) == 1 else None
        is_level = len(term) == 1 and term[0].kind == "level"
        reference = (
            _level(record, term[0].column, found.references[term[0].column]) if is_level else None
        )
        bundle = bundles[name] if name is not None and bundles[name] != name else None
        described.append((_term(term, record) + per_length, name, reference, bundle))
    slopes = np.vstack([found.intercepts, found.coefficients]).T
    outcomes = (
        zip(classes[1:], slopes[len(classes) > 2 :], strict=True)
        if classes
        else [(None, slopes[0])]
    )
    rows = [
        (outcome, *words, slope)
        for outcome, own in outcomes
        for words, slope in zip(described, own.tolist(), strict=True)
    ]
    schema = dict.fromkeys(("class", "term", "feature", "reference", "bundle"), pl.String)
    frame = pl.DataFrame(rows, schema | {"coefficient": pl.Float64}, orient="row")
    frame = frame if frame["bundle"].count() else frame.drop("bundle")
    frame = frame if classes else frame.drop("class")
    if (link := record.predictor.decision.link) == "identity":
        return frame
    ratio = pl.when(pl.col("term") != _INTERCEPT).then(pl.col("coefficient").exp())
    return frame.with_columns(ratio.alias(_RATIOS.get(link, "odds_ratio")))


def _equation(record: Record) -> Equation:
    if isinstance(record.predictor.model, CardModel):
        raise InputError("A scorecard has points in place of a formula. Use points_frame().")
    if (found := equation(record.predictor)) is None:
        linear = _LINEAR_MODELS.get(record.predictor.decision.link, "logistic")
        raise InputError(
            f"The model ({record.model.title}) has no formula. Use effect_frame(), or run select "
            f"again with --models {linear}."
        )
    return found


def _style(record: Record) -> str:
    """Ten digits, and as many more as cancel where a column lies far from zero."""
    preparation = record.predictor.preparation
    farthest = np.abs(preparation.centre / preparation.scale).max(initial=1)
    return f".{min(10 + int(np.log10(farthest)), 17)}g"


def _preparation_lines(record: Record, found: Equation, style: str) -> Iterator[str]:

    preparation, schema = record.predictor.preparation, record.schema
    flagged, bounds = set(preparation.flagged.tolist()), preparation.bounds
    for at, column in enumerate(preparation.numbers.tolist()):
        name, learned = _name(record, column), schema.types.get(column)
        kind = "number" if learned is None else learned.kind
        if kind in ("date", "boolean"):
            yield f"# {name} is " + (
                "in days since 1970" if kind == "date" else "1 for yes, 0 for no"
            )
        limits = np.array([preparation.fill[at], *([] if bounds is None else bounds[:, at])])
        fill, *ends = limits * np.abs(limits) if preparation.rooted[at] else limits
        value = f"fill({name}, {fill:{style}})"
        if ends:
            value = f"clip({value}, {ends[0]:{style}}, {ends[1]:{style}})"
        if column in flagged or kind == "date":
            yield f"{_name(record, column, '_missing')} = missing({name})"
        if kind == "date":
            yield f"{_name(record, column, '_angle')} = 2 * pi * fill({name}, 0)"
        yield f"{name} = {value}"
    for column, code in found.references.items():
        name, count = _name(record, column), len(preparation.lookups[column]) - 1
        levels = list(schema.types[column].levels[:count])
        if levels:
            yield f"# {name} is measured against {levels[code]!r}"
        yield f"{_name(record, column, '_other')} = {name} not in {levels!r}"


def _decision_lines(record: Record) -> Iterator[str]:
    decision, classes = record.predictor.decision, record.class_names
    if decision.link == "logit":
        yield f"probability = 1 / (1 + exp(-log_odds))  # of {classes[1]!r}"
        call = f"probability >= {record.threshold:.10g}"
        yield f"prediction = {classes[1]!r} if {call} else {classes[0]!r}"
    elif decision.link == "log_rate":
        yield "prediction = exp(log_rate)  # in one unit of exposure"
    elif isinstance(hazard := decision.inverse_link, Hazard):
        chance = f"1 - exp(-{hazard.baseline(hazard.horizon)[0]:.10g} * exp(risk))"
        yield f"probability = {chance}  # of the event by {hazard.horizon:g}"
    elif decision.link == "softmax":
        yield "probability = {c: exp(score[c]) / sum(map(exp, score.values())) for c in score}"
        pairs = zip(classes, decision.handicaps - decision.handicaps[0], strict=True)
        handicaps = ", ".join(f"{name!r}: {each:.10g}" for name, each in pairs)
        yield f"prediction = max(score, key=lambda c: score[c] + {{{handicaps}}}[c])"


def _sum(slopes: Iterable[float], texts: Iterable[str], style: str) -> str:
    return "".join(
        f"\n    {'-' if slope < 0 else '+'} {abs(slope):{style}} * {text}"
        for slope, text in zip(slopes, texts, strict=True)
        if slope
    )


def _term(term: Term, record: Record) -> str:
    powers = Counter(_factor(each, record) for each in term)
    return " * ".join(text + f"**{n}" * (n > 1) for text, n in powers.items()) or "1"


def _factor(factor: Factor, record: Record) -> str:
    column, kind, detail = factor
    name = _name(record, column)
    if kind == "level":
        if detail >= 0:
            return f"({name} == {_level(record, column, int(detail))!r})"
        return _name(record, column, "_other")
    if kind == "missing":
        return _name(record, column, "_missing")
    if kind in ("sin", "cos"):
        wave = f"{kind}({_name(record, column, '_angle')} / {detail:g})"
        return wave if kind == "sin" else f"({wave} - {_name(record, column, '_missing')})"
    value = f"sqrt({name})" if kind == "root" else name
    return f"({value} {'+' if detail < 0 else '-'} {abs(detail)!r})" if detail else value


def _level(record: Record, column: int, code: int) -> str:
    return record.schema.types[column].levels[code]


def _name(record: Record, column: int, suffix: str = "") -> str:
    """A name that could be misread stands between backticks."""
    name = record.schema.names[column] + suffix
    while suffix and name in record.schema.names:
        name += "_"
    if name.isidentifier() and not keyword.iskeyword(name) and name not in _OWN_WORDS + _OWN_NAMES:
        return name
    return "`" + repr(name)[1:-1].replace("`", "``") + "`"
