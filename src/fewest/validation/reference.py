"""What a run keeps of its rows, to hold later ones against. It holds none of them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewest.core.arrays import Floats, Matrix, dense
from fewest.models.predictor import Predictor
from fewest.tables import Schema
from fewest.targets import Target
from fewest.validation.overlap import RowSketch
from fewest.validation.stability import Histograms, Shift
from fewest.validation.tested import Tested

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 10_000, 500, 500_000
_MANY_SCORES = 30
_OVERFITTED = 1.25


@dataclass(frozen=True)
class Reference:
    seen: tuple[RowSketch, ...]
    """The training rows, then those of each recalibration."""
    score: Histograms
    columns: Histograms

    @classmethod
    def of(
        cls,
        predictor: Predictor,
        schema: Schema,
        X: Matrix,
        target: Target,
        weights: Floats,
        held_out: Tested | None,
    ) -> Self:
        if not weights.all():
            rows = np.flatnonzero(weights)
            X, target, weights = X[rows], target.take(rows), weights[rows]
        count = int(np.clip(_MOST_CELLS // max(X.shape[1], 1), _FEWEST_ROWS, _MOST_ROWS))
        some = np.random.default_rng(0).permutation(X.shape[0])[:count]
        sample, weights = dense(X[some]), weights[some]
        are_levels = np.array(
            [schema.kinds.get(at) == "category" for at in range(X.shape[1])], bool
        )
        columns = Histograms.of(sample, are_levels, weights)
        scores = scores_of(predictor.decision.answers(predictor.outputs(sample)))
        if held_out is not None and len(np.unique(scores)) > _MANY_SCORES:
            # A forest is far surer of its own rows than of new ones, which would pass for a shift.
            honest = tested_scores(held_out)
            if scores.std() > _OVERFITTED * honest.std():
                scores, weights = honest, held_out.weights
        return cls((RowSketch.of(X, target),), _histogram(scores, weights), columns)

    def recalibrated(self, X: Matrix, tested: Tested) -> Self:
        """The score is now on another scale, and has only these rows to go by."""
        seen = (*self.seen, RowSketch.of(X, tested.target))
        return replace(self, seen=seen, score=_histogram(tested_scores(tested), tested.weights))

    def score_shift(self, tested: Tested) -> Shift:
        return self.score.shifts(tested_scores(tested)[:, None], tested.weights)[0]


def scores_of(answers: Floats) -> Floats:
    """One number a row: the prediction, or the probability of the positive or likeliest class."""
    return answers[:, -1] if answers.shape[1] <= 2 else answers.max(axis=1)


def tested_scores(tested: Tested) -> Floats:
    answers = tested.forms["proba" if tested.target.n_classes else tested.target.plain_needs]
    return scores_of(answers.reshape(len(answers), -1))


def _histogram(scores: Floats, weights: Floats) -> Histograms:
    return Histograms.of(scores[:, None], np.zeros(1, dtype=bool), weights)
