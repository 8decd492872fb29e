"""The one loop that joins a strategy to an evaluator, and owns limits, replay and progress."""

import sys
from dataclasses import dataclass
from hashlib import blake2b
from time import monotonic
from typing import Any, Protocol

import numpy as np

from fewest.core.arrays import Floats
from fewest.core.batches import Additions, Batch, Subsets
from fewest.core.plain import from_plain, to_plain
from fewest.core.progress import Callback, Progress
from fewest.core.space import Space
from fewest.search.sequential import Greedy
from fewest.search.strategy import Strategy
from fewest.wrapper.archive import Archive
from fewest.wrapper.batch_checks import checked_batch
from fewest.wrapper.evaluator import Evaluator
from fewest.wrapper.memory import LossMemory
from fewest.wrapper.sizes import has_plateaued

_PIECE_SECONDS = 0.5
_MANY_UNITS = 50


class Log(Protocol):
    """The part of a journal that a search uses."""

    def get(self, key: str) -> Any: ...

    def put(self, key: str, plain: Any, /) -> None: ...


def run_search(
    strategy: Strategy,
    space: Space,
    evaluator: Evaluator,
    *,
    archive: Archive | None = None,
    seed: int = 0,
    max_evaluations: int | None = None,
    deadline: float | None = None,
    journal: Log | None = None,
    callback: Callback | None = None,
    patience: int | None = None,
    min_piece: int = 1,
) -> Archive:
    """Run ``strategy`` to its end, or to a limit, and return what it found.

    Parameters
    ----------
    archive : Archive, optional
        An empty one to fill, for a caller that wants its contents even after an interruption.
    max_evaluations : int, optional
        Score at most this many subsets.
    deadline : float, optional
        Start no new work after this reading of ``time.monotonic()``.
    journal : Journal, optional
        Answers for the work that it holds, and is given all new work.
    patience : int, optional
        Stop a growing search once this many sizes in a row have added next to nothing.
    min_piece : int, default 1
        With a deadline, journal or callback, batches are scored in pieces of about half a second,
        but of at least this many candidates.

    Raises
    ------
    Exception
        The first cause, if no candidate could be scored.
    """
    strategy.check(space)
    archive = archive or Archive(space)
    run = _Run(
        strategy, archive, evaluator, max_evaluations, deadline, journal, callback, min_piece
    )
    run.score_start()
    steps = strategy.search(space, seed)
    # Under a budget a second walk starts again from small sizes, and the money ends each one.
    patience = patience if strategy.grows and space.budget is None else None
    try:
        batch = run.checked(next(steps))
        while (losses := run.score(batch)) is not None:
            scored, batch = batch, run.checked(steps.send(losses))
            if run.has_lost_its_way(scored, losses, batch):
                break
            # One size may take many batches, and is judged only once the search moves on.
            if (
                patience
                and _size(batch) != _size(scored)
                and has_plateaued(run.archive.best_by_size(), patience)
            ):
                break
    except StopIteration:
        pass
    finally:
        steps.close()
    run.raise_if_all_failed()
    return run.archive


@dataclass
class _Piece:
    """The scores of some consecutive candidates of a batch, as a journal holds them."""

    fold_losses: Floats
    n_failed: int
    cause: str | None = None


def _size(batch: Batch) -> int:
    """The size of the largest subset in ``batch``."""
    if isinstance(batch, Subsets):
        return max(map(len, batch.subsets), default=0)
    return len(batch.base) + (1 if isinstance(batch, Additions) else -1)


def _split(batch: Batch, count: int) -> tuple[Batch, Batch]:
    return batch.take(slice(count)), batch.take(slice(count, None))


@dataclass
class _Run:
    """Passes each batch through the memory, the limits, the journal and then the evaluator."""

    strategy: Strategy
    archive: Archive
    evaluator: Evaluator
    max_evaluations: int | None
    deadline: float | None
    journal: Log | None
    callback: Callback | None
    min_piece: int

    def __post_init__(self) -> None:
        self.space = self.archive.space
        self.has_worked: dict[int, bool] = {}
        """For each size that a step has led to, whether any subset of it could be scored."""
        self.memory = LossMemory(self.space.n_units) if self.strategy.revisits(self.space) else None
        self.total = self._expected_total() if self.callback else None
        self.is_watched = any(x is not None for x in (self.deadline, self.journal, self.callback))
        self.is_built_in = type(self.strategy).__module__.startswith("fewest.")
        self.piece_size = self.min_piece
        self.seconds, self.n_timed = 0.0, 0

    def score_start(self) -> None:
        """Score the kept units alone. It is a baseline, so it counts against no limit."""
        batch = Subsets([self.space.kept])
        losses = self.archive.add(batch, self.evaluator.evaluate(batch))
        if self.memory:
            self.memory.remember(self.memory.keys(batch), losses)

    def checked(self, batch: Batch) -> Batch:
        """fewest's own strategies are spared the check, which can cost as much as the scoring."""
        return batch if self.is_built_in else checked_batch(batch, self.space.n_units)

    def score(self, batch: Batch) -> Floats | None:
        """The mean losses of ``batch``, or None if a limit was reached on the way."""
        if self.memory is None:
            return self._score_new(batch)
        return self._score_or_recall(batch, self.memory)

    def _score_or_recall(self, batch: Batch, memory: LossMemory) -> Floats | None:
        keys = memory.keys(batch)
        losses = memory.recall(keys)
        new, n_failed = np.isnan(losses).nonzero()[0], self.archive.n_failed
        if len(new) == 0:
            return losses
        if (fresh := self._score_new(batch if len(new) == len(keys) else batch.take(new))) is None:
            return None
        losses[new] = fresh
        # A candidate that lost a race may yet win another, so only failures are final.
        if np.count_nonzero(fresh == np.inf) > self.archive.n_failed - n_failed:
            new = new[fresh < np.inf]
        memory.remember(keys[new], losses[new])
        return losses

    def has_lost_its_way(self, scored: Batch, losses: Floats, following: Batch) -> bool:
        """Whether a greedy search goes on from a step in which it had nothing to choose by."""
        if not isinstance(self.strategy, Greedy) or isinstance(scored, Subsets) or not len(scored):
            return False
        size = _size(scored)
        self.has_worked[size] = self.has_worked.get(size) or bool(losses.min() < np.inf)
        onward = 1 if isinstance(scored, Additions) else -1
        if not self.has_worked[size] and (_size(following) - size) * onward > 0:
            self.archive.dead_end = size
        return self.archive.dead_end is not None

    def raise_if_all_failed(self) -> None:
        """A model that only needs more columns than the first step gives it is at a dead end."""
        archive = self.archive
        if archive.first_failure is None or archive.n_failed < archive.n_evaluations:
            return
        many = {*self.space.kept, *range(min(self.space.n_units, _MANY_UNITS))}
        probe = Subsets([tuple(sorted(many))])
        if archive.dead_end is None or not np.isfinite(self.evaluator.evaluate(probe)).all():
            raise archive.first_failure

    def _score_new(self, batch: Batch) -> Floats | None:
        parts, n_left = [], len(batch)
        while n_left:
            piece = self._replay(batch) or self._evaluate(batch)
            if piece is None:
                self.archive.cut_short = True
                return None
            count = len(piece.fold_losses)
            n_left -= count
            scored, batch = _split(batch, count) if n_left else (batch, batch)
            parts.append(self.archive.add(scored, piece.fold_losses))
            self._count(piece)
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0), *parts])

    def _allowance(self) -> int:
        """How many more subsets may be scored."""
        if self.max_evaluations is None:
            return sys.maxsize
        return self.max_evaluations - self.archive.n_evaluations

    def _replay(self, rest: Batch) -> _Piece | None:
        plain = None if self.journal is None else self.journal.get(self._key(rest))
        if plain is None:
            return None
        piece = from_plain(_Piece, plain)
        return piece if len(piece.fold_losses) <= self._allowance() else None

    def _evaluate(self, rest: Batch) -> _Piece | None:
        count, started = min(len(rest), self._allowance()), monotonic()
        is_late = self.deadline is not None and started >= self.deadline
        if count <= 0 or (is_late and self.archive.n_evaluations):
            return None
        count = min(count, self.piece_size) if self.is_watched else count
        n_earlier = len(self.evaluator.failures)
        fold_losses = self.evaluator.evaluate(
            rest if count == len(rest) else rest.take(slice(count))
        )
        if self.is_watched:
            self._adjust_pace(count, monotonic() - started)
        failures = self.evaluator.failures[n_earlier:]
        if failures and self.archive.first_failure is None:
            self.archive.first_failure = failures[0]
        piece = _Piece(fold_losses, len(failures), repr(failures[0]) if failures else None)
        if self.journal is not None:
            self.journal.put(self._key(rest), to_plain(piece))
        return piece

    def _adjust_pace(self, count: int, seconds: float) -> None:
        # The first piece pays for imports, compilation and starting workers.
        if self.archive.n_evaluations:
            self.seconds, self.n_timed = self.seconds + seconds, self.n_timed + count
        if self.deadline is not None and self.evaluator.engine == "refit":
            return  # One fit says too little of the time that the next will take.
        fitting = int(count * _PIECE_SECONDS / max(seconds, 1e-6))
        self.piece_size = max(self.min_piece, min(fitting, 32 * self.piece_size))

    def _key(self, rest: Batch) -> str:
        first = blake2b(repr(rest.subset(0)).encode(), digest_size=8).hexdigest()
        return f"search/{self.archive.n_evaluations}/{len(rest)}/{first}"

    def _count(self, piece: _Piece) -> None:
        archive = self.archive
        archive.n_evaluations += len(piece.fold_losses)
        archive.n_failed += piece.n_failed
        if piece.cause and archive.first_failure is None:
            archive.first_failure = RuntimeError(f"Before the search was resumed: {piece.cause}")
        if self.callback:
            self.callback(self._progress())

    def _expected_total(self) -> int | None:
        known = [self.strategy.n_evaluations(self.space), self.max_evaluations]
        return min((count for count in known if count is not None), default=None)

    def _progress(self) -> Progress:
        done, best = self.archive.n_evaluations, self.archive.best()
        total = None if self.total is None else max(self.total, done)
        left = None
        if total is not None and self.n_timed:
            left = (total - done) * self.seconds / self.n_timed
            if self.deadline is not None:
                left = min(left, max(self.deadline - monotonic(), 0))
        summary = best and f"{len(best.subset)} chosen, search loss {best.loss:.4g}"
        return Progress("search", done, total, summary or None, left)
