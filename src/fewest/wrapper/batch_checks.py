"""Checks what a user's strategy asks for, since an engine would answer nonsense with numbers."""

from typing import Any

import numpy as np

from fewest.core.arrays import Ints
from fewest.core.batches import Additions, Batch, Removals, Subsets
from fewest.core.errors import InputError
from fewest.core.units import Subset


def checked_batch(batch: object, n_units: int) -> Batch:
    """``batch`` with its subsets as sorted tuples, and its candidates as an array."""
    if isinstance(batch, Subsets):
        return Subsets([_subset(subset, n_units) for subset in batch.subsets])
    if not isinstance(batch, Additions | Removals):
        raise InputError(
            f"The strategy yielded a {type(batch).__name__}. Yield Additions, Removals or Subsets."
        )
    base, candidates = _subset(batch.base, n_units), _units(batch.candidates, n_units)
    adds = isinstance(batch, Additions)
    if (misplaced := candidates[np.isin(candidates, base) == adds]).size:
        raise InputError(
            f"The strategy asked to {'add' if adds else 'remove'} unit {misplaced[0]}, which "
            f"{base} {'has already' if adds else 'lacks'}. Take the candidates from "
            f"space.{'addable' if adds else 'removable'}(base)."
        )
    return type(batch)(base, candidates)


def _subset(units: Any, n_units: int) -> Subset:
    return tuple(np.unique(_units(units, n_units)).tolist())


def _units(given: Any, n_units: int) -> Ints:
    units = np.array(list(given) if np.iterable(given) else given)
    are_whole = units.ndim == 1 and (units.size == 0 or units.dtype.kind in "iu")
    if not are_whole or ((units < 0) | (units >= n_units)).any():
        raise InputError(
            f"The strategy asked for {units.tolist()!r:.60}. "
            f"Give a sequence of units, which run from 0 to {n_units - 1}."
        )
    return units.astype(np.intp)
