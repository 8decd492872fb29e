"""Cox and Poisson regression along a path of penalties, each fit starting from the last."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp
from sklearn.base import BaseEstimator

from fewest.core.arrays import Estimator, Floats, Ints, dense
from fewest.core.effort import Effort
from fewest.metrics.survival import C_INDEX
from fewest.models.base import Family, Offers, Pipeline, Setting, TableShape, Training
from fewest.models.linear import LinearModel
from fewest.models.monotone import within_directions
from fewest.models.penalties import fading
from fewest.stats.proportional import newton_fit
from fewest.targets import Proportional
from fewest.targets.checks import checked_target
from fewest.targets.risk_sets import RiskSets

_ROWS_FOR_WIDE = 300
_CLOSE_ENOUGH = 1e-3
"""While settings are compared, a fit may stop after a step that gains so little an event."""


class EventRegression(Family):
    model = LinearModel
    is_linear = True
    obeys_directions = True

    def most_columns(self, n_rows: int) -> int:
        return 20_000 if n_rows <= _ROWS_FOR_WIDE else 300

    @classmethod
    def offers(cls, shape: TableShape, effort: Effort) -> Offers:
        family = cls()
        yield from ((Pipeline(style, family), True) for style in (shape.plain, "clipped"))

    def fit(self, training: Training, settings: Sequence[Setting]) -> LinearModel:
        assert isinstance(training.response, Proportional)
        X, sets = dense(training.X), training.response.risk_sets(training.weights)
        centre = training.weights @ X / len(X)
        columns = sets.arranged((X - centre).T)
        n_events, spread = sets.events.sum(), np.square(columns).sum(axis=0) @ sets.sizes
        unit = self._unit(spread / sets.sizes.sum(), n_events * training.growth, X.shape)
        unit *= (
            fading(training.growth * float(np.count_nonzero(sets.events)), X.shape[1])
            / training.growth
        )
        basis = _row_space(columns) if X.shape[1] > len(X) else None
        columns = columns if basis is None else basis.T @ columns
        tolerance = 1e-10 if len(settings) == 1 else _CLOSE_ENOUGH * n_events
        path: list[Floats] = [np.zeros(len(columns))]
        for setting in settings:
            penalty = setting["penalty"] * max(unit, 1e-12)
            path.append(newton_fit(sets, columns, penalty, path[-1], tolerance).coefficients)
        slopes = np.array(path[1:]) if basis is None else np.array(path[1:]) @ basis.T
        if (signs := training.signs) is not None:
            columns = sets.arranged((X - centre).T)
            for own, setting in zip(slopes, settings, strict=True):
                own[:] = _signed(sets, columns, setting["penalty"] * max(unit, 1e-12), own, signs)
        levels = self._levels(training, slopes @ (X - centre).T) - slopes @ centre
        return LinearModel(slopes[:, :, None], levels[:, None])

    @abstractmethod
    def _unit(self, variance: float, n_events: float, shape: tuple[int, ...]) -> float:
        """What penalties are relative to, given the columns' total ``variance``."""

    def _levels(self, training: Training, scores: Floats) -> Floats:
        """For each setting, the output of an average row."""
        return np.zeros(len(scores))


def _signed(
    sets: RiskSets, columns: Floats, penalty: float, unconstrained: Floats, signs: Ints
) -> Floats:
    def objective(slopes: Floats) -> tuple[float, Floats]:
        found = sets.at(slopes @ columns)
        loss = penalty * (slopes @ slopes) / 2 - found.log
        return float(loss), penalty * slopes - columns @ found.residuals

    return within_directions(objective, unconstrained, signs)


def _row_space(columns: Floats) -> Floats:
    """An orthonormal basis of the rows, in which a penalised fit of a wide table lies."""
    values, vectors = np.linalg.eigh(columns.T @ columns)
    used = values > 1e-10 * values[-1]
    return columns @ (vectors[:, used] / np.sqrt(values[used]))


class Cox(EventRegression):
    name = "cox"
    tasks = ("survival",)
    title = "Cox regression"

    settings = tuple({"penalty": penalty} for penalty in (30.0, 5.0, 0.7))

    def _unit(self, variance: float, n_events: float, shape: tuple[int, ...]) -> float:
        """A penalty is one over the prior variance of the risk score. It fades as events add up,
        so that a hazard ratio comes to be that of its column with the others held still."""
        return variance

    def as_estimator(self, seed: int) -> Estimator:
        return CoxRegression()


class Poisson(EventRegression):
    name = "poisson"
    tasks = ("counts",)
    title = "Poisson regression"

    settings = tuple({"penalty": penalty} for penalty in (2.0, 0.5, 0.12, 0.02, 1e-4))

    def _unit(self, variance: float, n_events: float, shape: tuple[int, ...]) -> float:
        """A column's information, so that one list suits counts of any size and dispersion."""
        return n_events * variance / min(shape)

    def _levels(self, training: Training, scores: Floats) -> Floats:
        sizes = training.weights * training.target["exposure"]
        spread = logsumexp(scores, b=sizes / sizes.sum(), axis=1)
        return training.response.link(training.weights) - spread


class CoxRegression(BaseEstimator):
    """Cox regression as an estimator with scikit-survival's form of target and of penalty."""

    def __init__(self, alpha: float = 1.0, ties: str = "efron") -> None:
        self.alpha, self.ties = alpha, ties

    def fit(self, X: Floats, y: Any, sample_weight: Floats | None = None) -> Self:
        target = checked_target(y, len(y), "survival").values
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        sets = RiskSets.in_time(target, weights, efron=self.ties == "efron")
        columns = sets.arranged((dense(X) - dense(X).mean(axis=0)).T)
        self.coef_ = newton_fit(sets, columns, self.alpha, np.zeros(len(columns))).coefficients
        return self

    def predict(self, X: Floats) -> Floats:
        return X @ self.coef_

    def score(self, X: Floats, y: Any) -> float:
        return 1 - C_INDEX.loss(checked_target(y, len(y), "survival").values, self.predict(X))
