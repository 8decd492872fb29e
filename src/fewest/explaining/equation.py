"""A linear model with its preparation and calibration multiplied out, in the columns' own units."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations_with_replacement
from typing import Literal, NamedTuple

import numpy as np

from fewest.core.arrays import Floats
from fewest.models.linear import LinearModel
from fewest.models.predictor import Predictor
from fewest.models.preparation import DATE_PERIODS, Preparation
from fewest.targets.links import Hazard


class Factor(NamedTuple):
    """A function of one column."""

    column: int
    kind: Literal["value", "root", "missing", "sin", "cos", "level"]
    detail: float = 0.0
    """What is subtracted from a value or its root, the period of a wave, or the code of a level.
    A negative code stands for missing, and for any level that has no term."""


Term = tuple[Factor, ...]
Polynomial = dict[Term, float]


@dataclass(frozen=True)
class Equation:
    """``intercepts + sum(coefficient * term) / length``: a number, log odds, or classes' scores."""

    intercepts: Floats
    terms: list[Term]
    coefficients: Floats
    """``(terms, width)``."""
    references: dict[int, int]
    """For each category, the code of the level against which the others are measured."""
    squared_length: Polynomial | None
    """Where rows are scaled to unit length."""


def equation(predictor: Predictor) -> Equation | None:
    """None where the model is no sum of terms."""
    model, preparation, decision = predictor.model, predictor.preparation, predictor.decision
    is_scaled = preparation.style == "counts"
    if not isinstance(model, LinearModel) or (is_scaled and model.degree > 1):
        return None
    references = {at: _reference(table) for at, table in preparation.lookups.items()}
    # Powers of values far from zero would cancel each other's digits.
    design = _design(preparation, references, is_centred=model.degree > 1)
    totals: dict[Term, Floats] = defaultdict(lambda: np.zeros(model.intercepts.shape[1]))
    for polynomial, slopes in zip(_expanded(design, model), model.coefficients[0], strict=True):
        for term, factor in polynomial.items():
            totals[term] += factor * slopes
    intercepts = model.intercepts[0] + (0 if is_scaled else totals.pop((), 0))
    terms = sorted(totals, key=lambda term: (len(term), [each.column for each in term]))
    coefficients = np.reshape([totals[term] for term in terms], (len(terms), len(intercepts)))
    if (line := decision.line) is not None:
        coefficients, intercepts = line[1] * coefficients, line[0] + line[1] * intercepts
    if (calibration := decision.frequencies) is not None:
        coefficients = calibration.slopes[0] * coefficients
        intercepts = calibration.slopes[0] * intercepts + calibration.intercepts[0]
    if isinstance(hazard := decision.inverse_link, Hazard):
        coefficients, intercepts = hazard.slopes[0] * coefficients, hazard.slopes[0] * intercepts
    if decision.link == "softmax":  # Each class is measured against the first.
        coefficients, intercepts = coefficients - coefficients[:, :1], intercepts - intercepts[0]
    length = _total([_product(each, each) for each in design]) if is_scaled else None
    return Equation(intercepts, terms, coefficients, references, length)


def _reference(table: Floats) -> int:
    """The commonest level, which owns the first column of a one-hot table."""
    return int(table[:-1, 0].argmax()) if len(table) > 1 else -1


def _design(
    preparation: Preparation, references: dict[int, int], *, is_centred: bool
) -> list[Polynomial]:
    """Each column of the design, in its order."""
    design: list[Polynomial] = []
    for at, column in enumerate(preparation.numbers.tolist()):
        centre, scale = float(preparation.centre[at]), float(preparation.scale[at])
        shift = (
            float(f"{centre:.3g}" if abs(centre) < 10 * scale else f"{centre:.10g}") * is_centred
        )
        factor = Factor(column, "root" if preparation.rooted[at] else "value", shift)
        design.append({(factor,): 1 / scale, (): (shift - centre) / scale})
    design += [{(Factor(column, "missing"),): 1.0} for column in preparation.flagged.tolist()]
    for period in DATE_PERIODS:
        design += [{(Factor(column, "sin", period),): 1.0} for column in preparation.dates.tolist()]
        design += [{(Factor(column, "cos", period),): 1.0} for column in preparation.dates.tolist()]
    for column, table in preparation.lookups.items():
        codes = [*range(len(table) - 1), -1]
        for values in table.T:
            shifts = zip(codes, (values - values[references[column]]).tolist(), strict=True)
            levels: Polynomial = {(Factor(column, "level", at),): by for at, by in shifts}
            design.append(levels | {(): values[references[column]]})
    emphasis = np.ones(len(design)) if preparation.emphasis is None else preparation.emphasis
    return [
        {term: factor * weight for term, factor in polynomial.items() if factor}
        for polynomial, weight in zip(design, emphasis.tolist(), strict=True)
    ]


def _expanded(design: list[Polynomial], model: LinearModel) -> Iterator[Polynomial]:
    """The terms of `fewest.models.linear.expand`."""
    yield from design
    for order in range(2, model.degree + 1):
        if model.interactions:
            shrink: Polynomial = {(): 2 ** (-order / 2)}
            for factors in combinations_with_replacement(design, order):
                yield reduce(_product, factors, shrink)
        else:
            yield from (reduce(_product, [each] * order) for each in design)


def _product(first: Polynomial, second: Polynomial) -> Polynomial:
    found: Polynomial = defaultdict(float)
    for one, a in first.items():
        for other, b in second.items():
            factors = (*one, *other)
            marks = {each for each in factors if each.kind in ("level", "missing")}
            # A mark is its own square, and no row has two levels of one column.
            if len({each.column for each in marks}) == len(marks):
                rest = (each for each in factors if each not in marks)
                found[tuple(sorted([*marks, *rest]))] += a * b
    return found


def _total(polynomials: Sequence[Polynomial]) -> Polynomial:
    found: Polynomial = defaultdict(float)
    for polynomial in polynomials:
        for term, factor in polynomial.items():
            found[term] += factor
    return found
