"""Approximate leave-one-out for support vector classifiers: the span rule and its rivals."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import linalg, sparse
from sklearn.metrics.pairwise import pairwise_kernels

from fewest.core.arrays import Bools, Floats, Ints, dense
from fewest.engines.virtual.fit import Fit, LeftOut


@dataclass(frozen=True)
class Machine:
    """One two-class machine, seen from its support vectors."""

    rows: Ints
    coefficients: Floats
    """Each dual weight times the sign of its row's class."""
    is_free: Bools
    kernel: Floats
    decisions: Floats
    """For all rows; positive for the later of the two classes."""

    def squared_spans(self) -> Floats:
        """How far each support vector lies from the others that are free; NaN if undefined."""
        free, bounded = np.flatnonzero(self.is_free), np.flatnonzero(~self.is_free)
        spans = np.full(len(self.rows), np.nan)
        if len(free) < 2:
            return spans
        # A span is a Schur complement in the free vectors' kernel, bordered for the intercept.
        # Any constant serves as the border; one of the kernel's size keeps the system balanced.
        border = np.abs(self.kernel).max()
        system = np.pad(self.kernel[np.ix_(free, free)], (0, 1), constant_values=border)
        system[-1, -1] = 0
        values, vectors = linalg.eigh(system)
        if np.abs(values).min() <= 1e-12 * np.abs(values).max():
            return spans
        links = np.vstack([self.kernel[np.ix_(free, bounded)], np.full(len(bounded), border)])
        spans[free] = 1 / (vectors[:-1] ** 2 @ (1 / values))
        spans[bounded] = self.kernel.diagonal()[bounded] - (1 / values) @ (vectors.T @ links) ** 2
        return spans

    def held_out_decisions(self) -> Floats:
        decisions = self.decisions.copy()
        decisions[self.rows] -= self.coefficients * self.squared_spans()
        return decisions


def span_held_out(fit: Fit) -> LeftOut:
    """With more than two classes, each pair has a machine, and the machines vote."""
    decisions = {pair: machine.held_out_decisions() for pair, machine in machines(fit).items()}
    if len(decisions) == 1:
        return LeftOut(decisions[0, 1][:, None])
    votes, confidence = np.zeros((2, *fit.indicators.shape))
    for pair, decision in decisions.items():
        votes[:, pair] += np.column_stack([decision <= 0, decision > 0])
        confidence[:, pair] += np.column_stack([-decision, decision])
    return LeftOut(votes + confidence / (3 * (np.abs(confidence) + 1)))


def machines(fit: Fit) -> dict[tuple[int, int], Machine]:
    """The machine of each pair of class codes, unpacked from a fitted ``SVC``."""
    model, support = fit.model, fit.model.support_
    n_classes, codes = len(model.classes_), fit.target[support]
    kernel, duals = _kernel_to_support(fit), np.abs(dense(model.dual_coef_))
    caps = model.C * model.class_weight_[codes] * fit.sample_weights[support]
    # scikit-learn's sign favours the later class of two, but the earlier class of a pair.
    intercepts = model.intercept_ if n_classes == 2 else -model.intercept_
    found = {}
    for (low, high), intercept in zip(combinations(range(n_classes), 2), intercepts, strict=True):
        signed = duals[low] * (codes == high) - duals[high - 1] * (codes == low)
        own = np.flatnonzero(signed)
        found[low, high] = Machine(
            rows=support[own],
            coefficients=signed[own],
            is_free=np.abs(signed[own]) < caps[own] * (1 - 1e-9),
            kernel=kernel[np.ix_(support[own], own)],
            decisions=kernel @ signed + intercept,
        )
    return found


def _kernel_to_support(fit: Fit) -> Floats:
    model, X = fit.model, fit.X
    if model.kernel == "precomputed":
        return X[:, model.support_]
    if callable(model.kernel):
        return dense(model.kernel(X, X[model.support_]))
    settings = {"gamma": _gamma(fit), "degree": model.degree, "coef0": model.coef0}
    return pairwise_kernels(X, X[model.support_], model.kernel, filter_params=True, **settings)


def _gamma(fit: Fit) -> float:
    gamma, X = fit.model.gamma, fit.X
    if gamma != "scale":
        return 1 / X.shape[1] if gamma == "auto" else gamma
    variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
    return 1 / (X.shape[1] * variance) if variance else 1.0
