"""Remembers the loss of every subset, however a search arrives at it."""

from itertools import repeat

import numpy as np

from fewest.core.arrays import Array, Floats
from fewest.core.batches import Batch, Subsets

_MOST_ENTRIES = 500_000


class LossMemory:
    """A cache of mean losses, keyed without ever building a candidate's subset.

    Each unit has a random 64-bit key and a subset's key is the exclusive or of its units', so a
    whole batch of moves is keyed by one array operation. A lookup in a full cache meets another
    subset's key with a chance of 3e-14. A full cache starts afresh.
    """

    def __init__(self, n_units: int) -> None:
        self._unit_keys = np.random.default_rng(0).integers(2**64, size=n_units, dtype=np.uint64)
        self._losses: dict[int, float] = {}

    def keys(self, batch: Batch) -> Array:
        if isinstance(batch, Subsets):
            return np.array([self._key(subset) for subset in batch.subsets], dtype=np.uint64)
        return self._key(batch.base) ^ self._unit_keys[batch.candidates]

    def recall(self, keys: Array) -> Floats:
        """The remembered losses, with NaN for subsets that are new."""
        found = map(self._losses.get, keys.tolist(), repeat(np.nan))
        return np.fromiter(found, dtype=np.float64, count=len(keys))

    def remember(self, keys: Array, losses: Floats) -> None:
        if len(self._losses) > _MOST_ENTRIES:
            self._losses.clear()
        self._losses.update(zip(keys.tolist(), losses.tolist(), strict=True))

    def _key(self, subset: tuple[int, ...]) -> np.uint64:
        return np.bitwise_xor.reduce(self._unit_keys[list(subset)])
