"""Models that are a weighted sum of terms: ridge, polynomials, LDA and naive Bayes."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import msgspec
import numpy as np
from scipy import linalg, sparse

from fewest.core.arrays import Floats, Ints, Matrix, dense
from fewest.core.effort import Effort
from fewest.models.base import (
    MANY_COLUMNS,
    Family,
    Offers,
    Pipeline,
    Setting,
    TableShape,
    Training,
)
from fewest.models.monotone import within_directions
from fewest.targets import as_logits

_LARGEST_SYSTEM = 2000
_MOST_TERMS = 400


class LinearModel(msgspec.Struct, frozen=True, tag="linear"):
    coefficients: Floats
    """``(settings, terms, width)``."""
    intercepts: Floats
    degree: int = 1
    interactions: bool = True

    def outputs(self, X: Matrix) -> Floats:
        terms = expand(X, self.degree, self.interactions)
        return np.array([terms @ each for each in self.coefficients]) + self.intercepts[:, None]


def expand(X: Matrix, degree: int, interactions: bool = True) -> Matrix:
    """The columns, then their products up to ``degree``; without interactions, their powers."""
    if degree == 1:
        return X
    X = dense(X)
    if not interactions:
        return np.hstack([X**power for power in range(1, degree + 1)])
    terms = [X]
    for order in range(2, degree + 1):
        factors = np.array(list(combinations_with_replacement(range(X.shape[1]), order)))
        product = np.ones((len(X), len(factors)))
        for columns in factors.T:
            product *= X[:, columns] / 2**0.5
        terms.append(product)
    return np.hstack(terms)


def solve_shifted(gram: Floats, shifts: Sequence[float] | Floats, right: Floats) -> Floats:
    """Solve ``(gram + shift * I) x = right`` for each shift."""
    size = len(gram)
    if size <= 64:
        return np.linalg.solve(gram + np.multiply.outer(shifts, np.eye(size)), right[None])
    solutions = []
    for shift in shifts:
        shifted = gram.copy().T
        shifted.flat[:: size + 1] += shift
        factor = linalg.cho_factor(shifted, lower=True, overwrite_a=True, check_finite=False)
        solutions.append(linalg.cho_solve(factor, right, check_finite=False))
    return np.array(solutions)


def _shifts(gram: Floats, settings: Sequence[Setting]) -> Floats:
    """Penalties are relative to the mean eigenvalue, so that one list suits all data."""
    return np.array([each["penalty"] for each in settings]) * max(gram.trace() / len(gram), 1e-12)


def _fit_ridge(X: Matrix, training: Training, settings: Sequence[Setting]) -> tuple[Floats, Floats]:
    weights, responses = training.weights, training.responses
    roots, shares = np.sqrt(weights), weights / weights.sum()
    centre, level = shares @ X, shares @ responses
    # A sparse design is centred inside its products, through `offset`.
    offset = centre if sparse.issparse(X) else np.zeros_like(centre)
    rows = sparse.diags_array(roots) @ X if sparse.issparse(X) else (X - centre) * roots[:, None]
    right = (responses - level) * roots[:, None]
    if X.shape[1] <= X.shape[0]:
        gram = dense(rows.T @ rows) - weights.sum() * np.outer(offset, offset)
        coefficients = solve_shifted(gram, _shifts(gram, settings), rows.T @ right)
    else:
        cross = np.outer(rows @ offset - roots * (offset @ offset) / 2, roots)
        gram = dense(rows @ rows.T) - cross - cross.T
        duals = solve_shifted(gram, _shifts(gram, settings), right)
        coefficients = np.array([rows.T @ dual - np.outer(offset, roots @ dual) for dual in duals])
    if (signs := training.signs) is not None:
        for slopes, shift in zip(coefficients, _shifts(gram, settings), strict=True):
            slopes[:, 0] = _signed_ridge(
                rows, roots, offset, right[:, 0], shift, slopes[:, 0], signs
            )
    return coefficients, level - training.response.neutral - centre @ coefficients


def _signed_ridge(
    rows: Matrix,
    roots: Floats,
    offset: Floats,
    right: Floats,
    shift: float,
    unconstrained: Floats,
    signs: Ints,
) -> Floats:
    def objective(slopes: Floats) -> tuple[float, Floats]:
        errors = rows @ slopes - roots * (offset @ slopes) - right
        gradient = rows.T @ errors - offset * (roots @ errors) + shift * slopes
        return (errors @ errors + shift * (slopes @ slopes)) / 2, gradient

    return within_directions(objective, unconstrained, signs)


class Ridge(Family):
    name = "ridge"
    obeys_directions = True
    model = LinearModel
    title = "ridge regression"
    is_linear = fits_indicators = True

    settings = tuple({"penalty": penalty} for penalty in (3.0, 0.7, 0.15, 0.02, 1e-3, 1e-6))

    def most_columns(self, n_rows: int) -> int:
        return 10**9 if n_rows <= _LARGEST_SYSTEM else _LARGEST_SYSTEM // 2

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        ridge = cls()
        if shape.n_classes:
            yield Pipeline(shape.smooth, ridge, MANY_COLUMNS), not (shape.counts and shape.sparse)
            yield Pipeline(shape.smooth, ridge), False
        else:
            yield from ((Pipeline(style, ridge), True) for style in shape.styles)
        if shape.counts:
            yield Pipeline("counts", ridge, MANY_COLUMNS), True

    def fit(self, training: Training, settings: Sequence[Setting]) -> LinearModel:
        return LinearModel(*_fit_ridge(training.X, training, settings))


class Polynomial(Ridge):
    name = "polynomial"
    is_linear = False
    obeys_directions = False

    def __init__(self, degree: int = 2) -> None:
        self.degree = degree
        self.title = f"polynomial regression of degree {degree}"

    settings = tuple({"penalty": penalty} for penalty in (0.5, 0.05, 3e-3, 1e-5))

    def most_columns(self, n_rows: int) -> int:
        return 12 if self.degree == 2 else 6

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        yield from ((Pipeline("clipped", cls(degree)), False) for degree in (2, 3))

    def fit(self, training: Training, settings: Sequence[Setting]) -> LinearModel:
        # Categories with many levels can make a few columns into too many products.
        interactions = training.X.shape[1] ** self.degree <= _MOST_TERMS * self.degree
        terms = expand(training.X, self.degree, interactions)
        return LinearModel(*_fit_ridge(terms, training, settings), self.degree, interactions)


def _class_means(training: Training) -> tuple[Floats, Floats, Floats]:
    """Each class's shares of the rows' weight, its mean, and its log prior."""
    members = np.eye(training.n_classes)[training.target].T * training.weights
    totals = members.sum(axis=1) + 1e-12
    members /= totals[:, None]
    return members, members @ training.X, np.log(totals / totals.sum())


class Discriminant(Family):
    name = "lda"
    model = LinearModel
    tasks = ("classification",)
    title = "linear discriminant analysis"
    is_linear = True

    settings = tuple({"penalty": penalty} for penalty in (3.0, 0.5, 0.05, 1e-3))

    def most_columns(self, n_rows: int) -> int:
        return 300

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        yield Pipeline(shape.smooth, cls()), shape.n_classes > 2

    def fit(self, training: Training, settings: Sequence[Setting]) -> LinearModel:
        _, means, priors = _class_means(training)
        within = (dense(training.X) - means[training.target]) * np.sqrt(training.weights)[:, None]
        scatter = within.T @ within / len(within)
        floor = 1e-6 * np.var(means, axis=0).mean()
        directions = solve_shifted(scatter, _shifts(scatter, settings) + floor, means.T)
        intercepts = priors - np.einsum("skc,ck->sc", directions, means) / 2
        return LinearModel(as_logits(directions), as_logits(intercepts))


class NaiveBayes(Family):
    """Gaussian naive Bayes. ``pooling`` pulls each class's variances toward the common ones."""

    name = "bayes"
    aliases = ("naive_bayes", "nb")
    model = LinearModel
    tasks = ("classification",)
    title = "naive Bayes"

    settings = tuple({"pooling": pooling} for pooling in (1.0, 0.5, 0.05))

    def most_columns(self, n_rows: int) -> int:
        return 300

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        yield Pipeline(shape.smooth, cls()), False

    def fit(self, training: Training, settings: Sequence[Setting]) -> LinearModel:
        members, means, priors = _class_means(training)
        X = dense(training.X)
        own = members @ np.square(X - means[training.target])
        common = np.exp(priors) @ own + 1e-3 * X.var(axis=0) + 1e-12
        pooling = np.array([each["pooling"] for each in settings])[:, None, None]
        variances = pooling * common + (1 - pooling) * own
        terms = np.concatenate([means / variances, -0.5 / variances], axis=2).transpose(0, 2, 1)
        intercepts = priors - (means**2 / variances + np.log(variances)).sum(axis=2) / 2
        return LinearModel(as_logits(terms), as_logits(intercepts), 2, interactions=False)
