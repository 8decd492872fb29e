"""What each column adds to one row's prediction: Shapley values, against typical rows."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Ints, Matrix, dense
from fewest.models.linear import LinearModel
from fewest.models.points import CardModel
from fewest.models.predictor import Predictor

_STEPS_A_ROW = 512
_BLOCK_CELLS = 2**22


def shapley_values(
    predictor: Predictor, X: Matrix, typical: Floats, units: Sequence[Ints]
) -> tuple[Floats, Floats]:
    """Each row's baseline, and what each of the ``units`` of columns adds to it.

    They add up to the predicted number, to the probability of the second of two classes, or to
    that of the predicted one of more.
    """
    unit_of = np.empty(X.shape[1], dtype=np.intp)
    for unit, columns in enumerate(units):
        unit_of[columns] = unit
    is_sum = _is_a_sum(predictor)
    if not is_sum:
        typical = typical[: max(_STEPS_A_ROW // max(len(units), 1), 4)]
    step = max(_BLOCK_CELLS // (max(X.shape[1], 1) * (1 if is_sum else len(units) + 1)), 1)
    blocks = [
        _of_block(predictor, dense(X[start : start + step]), typical, unit_of)
        for start in range(0, max(X.shape[0], 1), step)
    ]
    baselines, shares = zip(*blocks, strict=True)
    return np.concatenate(baselines), np.concatenate(shares)


def _of_block(
    predictor: Predictor, X: Floats, typical: Floats, unit_of: Ints
) -> tuple[Floats, Floats]:
    decision, usual = predictor.decision, predictor.outputs(typical)
    if usual.shape[2] > 1:
        said = predictor.predictions(X, "label")

        def chance(outputs: Floats) -> Floats:
            answers = decision.answers(outputs)
            return answers[np.arange(len(answers)), np.resize(said, len(answers))]

        baselines = decision.answers(usual).mean(axis=0)[said]
        return baselines, _along_paths(predictor, X, typical, unit_of, chance)
    if _is_a_sum(predictor):
        shares = _of_a_sum(predictor, X, typical, unit_of)
    else:
        shares = _along_paths(predictor, X, typical, unit_of, lambda outputs: outputs[0, :, 0])
    # The shares add up on the model's own scale, and are stretched alike onto the answer's.
    start, totals = usual.mean(), shares.sum(axis=1)
    totals = np.where(np.abs(totals) > 1e-9 * np.abs(shares).sum(axis=1), totals, 1e-9)
    baseline = decision.answers(np.full((1, 1, 1), start))[0, -1]
    if decision.link != "identity":
        ends = decision.answers((start + totals)[None, :, None])[:, -1]
        shares *= ((ends - baseline) / totals)[:, None]
    elif decision.line is not None:
        shares *= decision.line[1]
    return np.full(len(X), baseline), shares


def _is_a_sum(predictor: Predictor) -> bool:
    if isinstance(model := predictor.model, CardModel):
        return True
    if not isinstance(model, LinearModel) or predictor.preparation.style == "counts":
        return False
    return model.degree == 1 and model.intercepts.shape[1] == 1


def _of_a_sum(predictor: Predictor, X: Floats, typical: Floats, unit_of: Ints) -> Floats:
    """Where each column has terms of its own, every order gives the same shares."""
    preparation, model = predictor.preparation, predictor.model
    if isinstance(model, CardModel):
        points, usual = (model.parts(preparation.apply(rows)) for rows in (X, typical))
        return model.unit * (points - usual.mean(axis=0)) @ np.eye(unit_of.max() + 1)[unit_of]
    assert isinstance(model, LinearModel)
    owners = unit_of[preparation.owners]
    slopes = sparse.csr_array(
        (model.coefficients[0, :, 0], (np.arange(len(owners)), owners)),
        shape=(len(owners), unit_of.max(initial=-1) + 1),
    )
    return (preparation.apply(X) - preparation.apply(typical).mean(axis=0)) @ slopes


def _along_paths(
    predictor: Predictor,
    X: Floats,
    typical: Floats,
    unit_of: Ints,
    measure: Callable[[Floats], Floats],
) -> Floats:
    """From each typical row to each row of ``X``, a unit at a time, in a random order or back."""
    count, random = unit_of.max(initial=-1) + 1, np.random.default_rng(0)
    shares, turns = np.zeros((len(X), count)), np.arange(count)
    for index, start in enumerate(typical):
        turns = count - 1 - turns if index % 2 else random.permutation(count)
        has_moved = turns[unit_of] < np.arange(count + 1)[:, None]
        path = np.where(has_moved[:, None], X, start).reshape((count + 1) * len(X), X.shape[1])
        heights = measure(predictor.outputs(path)).reshape(count + 1, len(X))
        shares += np.diff(heights, axis=0)[turns].T
    return shares / len(typical)
