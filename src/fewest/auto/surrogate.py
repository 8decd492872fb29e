"""How held-out outputs are scored while candidates are compared.

Counting errors is too coarse to tell close candidates apart: a few lucky rows would decide.
So classifiers are compared by a smooth loss of their calibrated probabilities.
"""

from dataclasses import dataclass

import numpy as np

from fewest.auto.config import Config
from fewest.auto.fitting import constant_output
from fewest.core.arrays import Floats, Ints
from fewest.data import Dataset
from fewest.metrics import balanced_weights
from fewest.models.average import stacking_weights
from fewest.targets import Decision


@dataclass(frozen=True)
class RowMeans:
    """Means over the held-out rows, and their noise."""

    shares: Floats
    owners: Ints
    """Codes from zero. The rows of one owner are not independent, and count once."""
    table_share: float = 1.0
    """How much of the table was held out."""

    def joined(self, other: "RowMeans") -> "RowMeans":
        """With another draw of folds over the same rows."""
        shares, owners = np.append(self.shares, other.shares), np.append(self.owners, other.owners)
        return RowMeans(shares / 2, owners, self.table_share)

    def of(self, values: Floats) -> Floats:
        return values @ self.shares

    def standard_errors(self, values: Floats) -> Floats:
        """Of the mean of each row of ``values``."""
        parts = (values - self.of(values)[:, None]) * self.shares
        if self.owners.max() + 1 < len(self.owners):
            parts = np.array([np.bincount(self.owners, part) for part in parts])
        return np.sqrt(np.square(parts).sum(axis=1))


class Surrogate:
    """Scores outputs for the rows ``held_out``.

    ``data`` may be a sample, and then ``share`` says of how much of the table.
    """

    def __init__(self, data: Dataset, config: Config, held_out: Ints, share: float = 1.0) -> None:
        share *= len(np.unique(held_out)) / data.n_rows
        self.config, self.response = config, data.response.take(held_out)
        self.target = self.response.values
        given = data.rows.weights
        self.given_weights = np.ones(len(held_out)) if given is None else given[held_out] + 1e-12
        self.weights = self.given_weights
        if config.metric.is_balanced:
            self.weights = balanced_weights(self.target, self.weights)
        _, self.owners = np.unique(
            held_out if data.rows.groups is None else data.rows.groups[held_out],
            return_inverse=True,
        )
        self.means = RowMeans(self.weights / self.weights.sum(), self.owners, share)
        self.constant_outputs = np.tile(constant_output(data, config.metric), (len(held_out), 1))
        self._decisions: dict[int, tuple[Floats, Decision]] = {}
        self.constant_losses = self.row_losses(self.constant_outputs[None])[0]

    def row_losses(self, outputs: Floats) -> Floats:
        """From ``(candidates, rows, width)``, their losses ``(candidates, rows)``."""
        return self.response.surrogate_losses(outputs, self.weights, self.config.metric)

    def stacked(self, outputs: Floats) -> Floats:
        """The factor of each of several models' outputs in their best weighted mean."""
        slopes, fitted = self.response.fitted(outputs, self.weights)
        responses, weights = self.response.working(self.weights)
        residuals = (responses - fitted) * np.sqrt(weights)[:, None]
        if self.config.metric.wants_median:  # Their squares then add up to the absolute error.
            residuals /= np.sqrt(np.abs(residuals).mean(axis=0)) + 1e-300
        return slopes * stacking_weights(residuals)

    @property
    def floor(self) -> float:
        """A loss that is as good as zero."""
        return self.response.resolution * abs(float(self.means.of(self.constant_losses)))

    def decision(self, outputs: Floats) -> Decision:
        if id(outputs) not in self._decisions:
            learned = self.response.decision(outputs[None], self.given_weights, self.config.metric)
            self._decisions[id(outputs)] = (
                outputs,
                learned,
            )  # Held, so that its id is not used again.
        return self._decisions[id(outputs)][1]

    def metric_loss(self, outputs: Floats) -> float:
        """The loss in the user's metric."""
        metric = self.config.metric
        predictions = self.decision(outputs).predictions(outputs[None], metric.needs)[0]
        return metric.loss(self.target, predictions, self.given_weights)

    def metric_error(self, outputs: Floats) -> float:
        """The standard error of ``metric_loss``, by reweighting the rows' owners at random."""
        metric = self.config.metric
        predictions = self.decision(outputs).predictions(outputs[None], metric.needs)[0]
        draws = np.random.default_rng(0).exponential(size=(50, self.owners.max() + 1))
        reweighted = (self.given_weights * draw[self.owners] for draw in draws)
        return float(
            np.std([metric.loss(self.target, predictions, weights) for weights in reweighted])
        )

    def loss_scale(self, loss: float) -> float:
        """What tolerances are shares of: the loss, or less where the columns have gained little.

        It stays above zero, so that a perfect fit takes no idle columns.
        """
        constant = float(self.means.of(self.constant_losses))
        scale = min(loss, 1.5 * max(constant - loss, 0))
        scale /= 2 if self.config.metric.wants_median else 1  # It moves half as much as a square.
        return scale + self.floor
