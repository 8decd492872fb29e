"""Remembers an engine's recent states, so that the next is usually one step away."""

from typing import Generic

from fewest.core.units import Subset
from fewest.engines.base import Engine, State

MOST_BYTES = 2**28
MOST_STATES = 64


class StateCache(Generic[State]):
    """The most recently used states, within a cap on memory. The latest is always kept."""

    def __init__(self, engine: Engine[State], most_bytes: int = MOST_BYTES) -> None:
        self._engine = engine
        self._most_bytes = most_bytes
        self._states: dict[Subset, State] = {}
        self._sizes: dict[Subset, int] = {}

    def __getitem__(self, subset: Subset) -> State:
        if subset in self._states:
            self._states[subset] = self._states.pop(subset)
        else:
            state = self._from_neighbour(subset)
            self._keep(subset, self._engine.build(subset) if state is None else state)
        return self._states[subset]

    def _from_neighbour(self, subset: Subset) -> State | None:
        """Advance from a state that lacks one unit, or else from one that has one too many."""
        units = set(subset)
        for extra, move in ((-1, self._engine.add), (1, self._engine.remove)):
            for known in reversed(self._states):
                if len(known) != len(subset) + extra:
                    continue
                difference = units.symmetric_difference(known)
                if len(difference) == 1:
                    state = move(self._states[known], difference.pop())
                    if state is not None:
                        return state
                    break
        return None

    def _keep(self, subset: Subset, state: State) -> None:
        self._states[subset], self._sizes[subset] = state, self._engine.state_bytes(state)
        while len(self._states) > 1 and (
            len(self._states) > MOST_STATES or sum(self._sizes.values()) > self._most_bytes
        ):
            oldest = next(iter(self._states))
            del self._states[oldest], self._sizes[oldest]
