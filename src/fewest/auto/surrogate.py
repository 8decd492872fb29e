"""How held-out outputs are scored while candidates are compared.

Counting errors is too coarse to tell hundreds of candidates apart: a few lucky rows would decide.
So classifiers are compared by a smooth loss of their calibrated probabilities.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from fewest.auto.config import Config
from fewest.auto.fitting import constant_output
from fewest.core.arrays import Floats, Ints
from fewest.data import Dataset
from fewest.metrics import balanced_weights
from fewest.targets import Decision

_BATCH_CELLS = 2**17


class Surrogate:
    """Scores outputs for the rows ``held_out``, or for as many of the first as have been run.

    ``data`` may be a sample, and then ``share`` says of how much of the table.
    """

    def __init__(self, data: Dataset, config: Config, held_out: Ints, share: float = 1.0) -> None:
        self.share = share * min(len(np.unique(held_out)) / data.n_rows, 1)
        self.config, self.response = config, data.response.take(held_out)
        self.most_columns = data.response.most_columns()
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
        self.constant_outputs = np.tile(constant_output(data, config.metric), (len(held_out), 1))
        self._decisions: dict[int, tuple[Floats, Decision]] = {}
        self.constant_losses = self._losses(self.constant_outputs[None])[0]

    def row_losses(self, outputs: Sequence[Floats]) -> Iterator[Floats]:
        """For each array ``(settings, rows, width)``, its losses ``(settings, rows)``."""
        start = 0
        while start < len(outputs):
            batch = outputs[start : start + max(1, _BATCH_CELLS // outputs[start].size)]
            ends = np.cumsum([len(each) for each in batch])
            yield from np.split(self._losses(np.concatenate(batch)), ends[:-1])
            start += len(batch)

    def mean(self, row_losses: Floats) -> Floats:
        weights = self.weights[: row_losses.shape[-1]]
        return row_losses @ weights / weights.sum()

    def standard_error(self, row_losses: Floats) -> Floats:
        """For each row of ``row_losses``, the noise in its mean; a group counts once."""
        seen = row_losses.shape[1]
        shares = self.weights[:seen] / self.weights[:seen].sum()
        parts = (row_losses - self.mean(row_losses)[:, None]) * shares
        if self.owners.max() + 1 < len(self.owners):
            parts = np.array([np.bincount(self.owners[:seen], each) for each in parts])
        return np.sqrt(np.square(parts).sum(axis=1))

    def table_error(self, row_losses: Floats) -> Floats:
        """The standard error that all rows of the table would give."""
        return self.standard_error(row_losses) * math.sqrt(self.share)

    def beats_no_columns(self, row_losses: Floats, slack: float) -> bool:
        gains = (self.constant_losses - row_losses)[None]
        return bool(self.mean(gains)[0] > max(slack, self.standard_error(gains)[0] / 2))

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
        reweighted = (self.given_weights * each[self.owners] for each in draws)
        return float(np.std([metric.loss(self.target, predictions, each) for each in reweighted]))

    def stake(self, loss: float) -> float:
        """What rises are shares of: the loss, or less where the columns have gained little.

        It stays above zero, so that a perfect fit takes no idle columns.
        """
        constant = float(self.mean(self.constant_losses))
        stake = min(loss, 1.5 * max(constant - loss, 0))
        stake /= 2 if self.config.metric.wants_median else 1  # It moves half as much as a square.
        return stake + self.response.resolution * constant

    def _losses(self, outputs: Floats) -> Floats:
        seen = slice(outputs.shape[1])
        return self.response.take(seen).surrogate_losses(
            outputs, self.weights[seen], self.config.metric
        )
