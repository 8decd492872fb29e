"""Columns that may have been recorded after the outcome. No table can prove that there are none."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import Notice
from fewest.core.shell import for_shell
from fewest.data import Dataset
from fewest.tables.audit.names import share_a_word, suggests_hindsight
from fewest.tables.audit.solo import SoloColumns, draw_sample, solo_scores

_PERFECT = {"classification": 0.998, "regression": 0.99}
_STRONG = {"classification": 0.9, "regression": 0.85}
_NOTABLE = {"classification": 0.75, "regression": 0.4}
_LEAD = 3
"""A suspect leaves at most a third as much unexplained as the best of the other columns."""
_MOST_SUSPECTS = 5


def find_leaks(dataset: Dataset, target_name: str) -> list[Notice]:
    sample = draw_sample(dataset)
    scores = solo_scores(sample)
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    credible = [column for column in ranked if scores[column] >= _luck(sample)]
    reasons = (
        _suspicious_name(credible[:1], scores, sample, target_name)
        | {c: "which is all but perfect" for c in credible if scores[c] >= _PERFECT[dataset.task]}
        | _far_ahead(ranked, len(credible), scores, sample)
        | _missing_by_class(sample)
    )
    notices = []
    for column in sorted(reasons, key=lambda column: -scores.get(column, 0))[:_MOST_SUSPECTS]:
        name = dataset.names[sample.columns[column]]
        score = scores[column] if column in scores else solo_scores(sample, [column])[column]
        message = (
            f"{name!r} may leak the outcome: alone it reaches an "
            f"{'R2' if dataset.classes is None else 'AUC'} of {score:.3f}, {reasons[column]}. "
            f"If it is not known when you predict, use --drop {for_shell(name)}."
        )
        notices.append(Notice("leak-suspect", message, (name,)))
    return notices


def _far_ahead(
    ranked: Sequence[int], n_credible: int, scores: dict[int, float], sample: SoloColumns
) -> dict[int, str]:
    """The best column, or the best few among many, if no other comes near."""
    most = min(3, max(1, sample.dataset.X.shape[1] // 4), n_credible, len(ranked) - 1)
    for size in range(most, 0, -1):
        weakest, rival = scores[ranked[size - 1]], scores[ranked[size]]
        if weakest >= _STRONG[sample.dataset.task] and _LEAD * (1 - weakest) <= 1 - rival:
            reason = f"where the best ordinary column reaches {max(rival, 0):.3f}"
            return dict.fromkeys(ranked[:size], reason)
    return {}


def _suspicious_name(
    best: Sequence[int], scores: dict[int, float], sample: SoloColumns, target_name: str
) -> dict[int, str]:
    task = sample.dataset.task
    for column in best:
        name = sample.dataset.names[sample.columns[column]]
        if scores[column] >= _STRONG[task] and share_a_word(name, target_name):
            return {column: "the best of any, and it is named like the target"}
        if scores[column] >= _NOTABLE[task] and suggests_hindsight(name):
            return {column: "the best of any, and its name suggests hindsight"}
    return {}


def _luck(sample: SoloColumns) -> float:
    """A score that the best of this many columns of noise would hardly reach."""
    deviations = np.sqrt(2 * np.log(sample.dataset.X.shape[1])) + 2.5
    n_rows = len(sample.target)
    if sample.dataset.classes is None:
        return float(np.tanh(deviations / np.sqrt(max(n_rows - 3, 1))) ** 2)
    n_others = n_rows - np.bincount(sample.target).max()
    return float(0.5 + deviations * np.sqrt((n_rows + 1) / (12 * n_others * (n_rows - n_others))))


def _missing_by_class(sample: SoloColumns) -> dict[int, str]:
    """Columns that are filled in, or left empty, for one class only, like a date of death."""
    classes = sample.dataset.classes
    if classes is None or sparse.issparse(sample.dataset.X):
        return {}
    is_missing, shares = np.isnan(sample.X), np.bincount(sample.target) / len(sample.target)
    reasons = {}
    for column in np.flatnonzero(is_missing.any(axis=0)).tolist():
        for state, rows in (
            ("empty", is_missing[:, column]),
            ("filled in", ~is_missing[:, column]),
        ):
            if (code := _only_class(sample.target[rows], shares)) is not None:
                reasons[column] = f"and it is {state} only for the class {str(classes[code])!r}"
    return reasons


def _only_class(codes: Ints, shares: Floats) -> int | None:
    """The one class among ``codes``, unless chance would give that once in a billion tries."""
    is_pure = codes.size > 0 and codes.min() == codes.max()
    return int(codes[0]) if is_pure and shares[codes[0]] ** len(codes) < 1e-9 else None
