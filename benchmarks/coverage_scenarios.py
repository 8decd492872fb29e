"""Populations from which samples are drawn, so that a model's true error can be measured."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import ndtri

from fewest.core.rows import Rows

CLASSES = ("ber", "auc", "log_loss")
ALL_CLASSES = ("ber", "error", "auc", "average_precision", "f1", "log_loss", "brier")
NUMBERS = ("rmse", "mae", "r2")
LEAST_IN_CLASS = 5


@dataclass(frozen=True)
class Sample:
    X: np.ndarray
    target: np.ndarray
    rows: Rows

    def take(self, chosen):
        return Sample(self.X[chosen], self.target[chosen], self.rows.take(chosen))


@dataclass(frozen=True)
class Simulated:
    """Normal columns, of which the first ``useful`` carry a signal of total size ``signal``."""

    n_rows: int
    n_columns: int
    useful: int
    signal: float
    shares: tuple[float, ...] = (0.5, 0.5)
    """The share of each class; empty for a numeric target."""
    metrics: tuple[str, ...] = CLASSES
    group_size: int = 1
    likeness: float = 0.0
    """The correlation of rows within a group, or of one row with the next in time."""
    timed: bool = False
    weighted: bool = False
    tails: int | None = None
    """Degrees of freedom of Student's t noise."""
    interacting: bool = False
    """Whether each useful column counts only when multiplied by a partner."""
    rival: float | None = None
    """If given, the second half of the columns carries a signal of this size for a rival."""

    @property
    def n_classes(self):
        return len(self.shares)

    def draw(self, random, data=None):
        """A sample, and fresh rows that stand for its population."""
        while True:
            sample = self._sample(self.n_rows, random)
            if not self.shares or _rarest(sample.target, self.n_classes) >= LEAST_IN_CLASS:
                return sample, _population(self)

    def _sample(self, n_rows, random):
        rows = Rows(
            np.arange(n_rows) // self.group_size if self.group_size > 1 else None,
            np.arange(n_rows) if self.timed else None,
            random.lognormal(0, 0.8, n_rows) if self.weighted else None,
        )
        X = self._normal(n_rows, self.n_columns, rows, random)
        width = self.n_classes if self.n_classes > 2 else 1
        signal = (X * X[:, ::-1] if self.interacting else X) @ self._slopes(width)
        latent = signal + self._normal(n_rows, width, rows, random)
        if self.tails:
            latent = signal + random.standard_t(self.tails, (n_rows, 1))
        return Sample(X, self._target(latent), rows)

    def _slopes(self, width):
        slopes = np.zeros((self.n_columns, width))
        for start, size in ((0, self.signal), (self.n_columns // 2, self.rival or 0)):
            for offset in range(self.useful):
                slopes[start + offset, offset % width] = size * (width / self.useful) ** 0.5
        return slopes

    def _target(self, latent):
        if not self.shares:
            return latent[:, 0]
        if self.n_classes > 2:
            return latent.argmax(axis=1)
        spread = np.sqrt(1 + np.square(self._slopes(1)).sum())
        return (latent[:, 0] > spread * ndtri(self.shares[0])).astype(np.intp)

    def _normal(self, n_rows, width, rows, random):
        own, kept = random.standard_normal((n_rows, width)), self.likeness
        if self.timed:
            own[0] /= np.sqrt(1 - kept**2)
            return lfilter([np.sqrt(1 - kept**2)], [1, -kept], own, axis=0)
        if rows.groups is None:
            return own
        shared = random.standard_normal((rows.groups[-1] + 1, width))[rows.groups]
        return np.sqrt(kept) * shared + np.sqrt(1 - kept) * own


@lru_cache(maxsize=1)
def _population(scenario):
    """Independent, unweighted rows have the same true error, and measure it more precisely."""
    plain = replace(scenario, group_size=1, timed=False, weighted=False)
    n_rows = 400_000 if scenario.tails else max(40_000, 15 * scenario.n_rows)
    sample = plain._sample(n_rows, np.random.default_rng(2**32))
    return replace(sample, X=np.asfortranarray(sample.X))


def _rarest(target, n_classes):
    return np.bincount(target, minlength=n_classes).min()


@dataclass(frozen=True)
class Table:
    """A real table as the population. The rows that were not drawn measure the true error."""

    name: str
    n_rows: int
    n_classes: int
    metrics: tuple[str, ...]
    rival = None

    def draw(self, random, data):
        table = _read(self.name, data)
        order = random.permutation(len(table.target))
        return table.take(order[: self.n_rows]), table.take(order[self.n_rows :])


@cache
def _read(name, data):
    if name == "adult":
        frame = pl.read_csv(data / "adult/adult-train.csv", has_header=False, infer_schema=False)
        frame = frame.drop_nulls().select(pl.all().str.strip_chars())
        target = (frame[:, -1] == ">50K").to_numpy().astype(np.intp)
        frame = frame[:, :-2].with_columns(pl.nth(0, 2, 4, 10, 11, 12).cast(float))
    else:
        frame = pl.read_csv(data / "california/housing.csv").drop_nulls()
        target, frame = (
            frame["median_house_value"].to_numpy() / 1e5,
            frame.drop("median_house_value"),
        )
    X = frame.to_dummies(pl.selectors.string()).to_numpy().astype(float)
    X = X[:, (X != 0).mean(axis=0) > 0.01]
    # The scale of the population is given to the procedure, and is not learned from a sample.
    return Sample((X - X.mean(axis=0)) / X.std(axis=0), target, Rows())


SCENARIOS = {
    "noise": Simulated(60, 200, 0, 0),
    "weak": Simulated(100, 100, 6, 1.0, metrics=ALL_CLASSES),
    "strong": Simulated(100, 50, 2, 8.0),
    "needle": Simulated(60, 200, 1, 0.8),
    "tiny": Simulated(30, 100, 2, 1.5),
    "narrow": Simulated(50, 8, 2, 1.5),
    "rare-class": Simulated(200, 50, 4, 2.0, (0.93, 0.07), ALL_CLASSES),
    "four-classes": Simulated(160, 50, 4, 2.0, (0.25,) * 4, ALL_CLASSES),
    "regression": Simulated(100, 100, 5, 1.0, (), NUMBERS),
    "regression-noise": Simulated(60, 200, 0, 0, (), NUMBERS),
    "heavy-tails": Simulated(100, 30, 5, 2.0, (), NUMBERS, tails=3),
    "heavy-tails-1000": Simulated(1_000, 30, 5, 2.0, (), NUMBERS, tails=3),
    "interacting": Simulated(300, 30, 1, 1.5, interacting=True),
    "interacting-faint": Simulated(300, 30, 1, 0.6, interacting=True),
    "interacting-regression": Simulated(300, 20, 2, 1.5, (), NUMBERS, interacting=True),
    "groups": Simulated(150, 50, 4, 1.5, group_size=3, likeness=0.5),
    "groups-alike": Simulated(160, 50, 4, 1.5, group_size=8, likeness=0.9),
    "groups-regression": Simulated(150, 50, 4, 1.0, (), NUMBERS, group_size=3, likeness=0.5),
    "time": Simulated(300, 30, 4, 1.5, timed=True, likeness=0.7),
    "time-regression": Simulated(300, 30, 4, 1.0, (), NUMBERS, timed=True, likeness=0.7),
    "weights": Simulated(150, 50, 4, 1.5, weighted=True),
    "weights-regression": Simulated(150, 50, 4, 1.0, (), NUMBERS, weighted=True),
    "400-rows": Simulated(400, 100, 8, 0.6),
    "400-clear": Simulated(400, 20, 4, 1.5, metrics=ALL_CLASSES),
    "400-regression": Simulated(400, 20, 4, 1.0, (), NUMBERS),
    "2000-rows": Simulated(2_000, 50, 8, 0.25),
    "2000-regression": Simulated(2_000, 30, 8, 0.5, (), NUMBERS),
    "24000-rows": Simulated(24_000, 12, 6, 0.5, metrics=("ber", "log_loss")),
    "adult": Table("adult", 200, 2, CLASSES),
    "adult-1000": Table("adult", 1_000, 2, ("ber", "auc")),
    "california": Table("california", 200, 0, NUMBERS),
    "california-1000": Table("california", 1_000, 0, NUMBERS),
}

RIVALS = {
    "equal-noise": Simulated(60, 100, 0, 0, rival=0),
    "equal-weak": Simulated(100, 100, 3, 1.0, rival=1.0),
    "equal-needle": Simulated(60, 200, 1, 1.0, rival=1.0),
    "equal-regression": Simulated(100, 100, 3, 0.8, (), NUMBERS, rival=0.8),
    "equal-groups": Simulated(150, 40, 3, 1.5, group_size=3, likeness=0.5, rival=1.5),
    "equal-time": Simulated(300, 40, 3, 1.5, timed=True, likeness=0.7, rival=1.5),
    "equal-400": Simulated(400, 100, 3, 0.4, rival=0.4),
    "equal-2000": Simulated(2_000, 40, 3, 0.15, rival=0.15),
    "unequal-100": Simulated(100, 40, 3, 2.0, rival=1.0),
    "unequal-400": Simulated(400, 40, 3, 2.0, rival=1.0),
    "unequal-regression": Simulated(100, 40, 3, 1.2, (), NUMBERS, rival=0.6),
}
