"""Naive Bayes: each column's statistics are learned once a fold, whatever stands beside it."""

from abc import abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.preprocessing import StandardScaler

from fewest.core.arrays import Array, Estimator, Floats, Ints, Matrix, dense
from fewest.data import Problem
from fewest.engines.additive import AdditiveEngine
from fewest.engines.fold_columns import FoldColumns
from fewest.engines.numerical_guards import class_obstacle
from fewest.engines.steps import FoldViews

MOST_STATISTICS = 2**26
"""The most combinations of fold, class and column to keep statistics for."""


@dataclass(frozen=True)
class _Fit:
    """One fold's model on all columns. ``noise`` bounds the rounding in each column's term."""

    log_prior: Floats
    parameters: tuple[Floats, ...]
    noise: Floats


class _BayesEngine(AdditiveEngine):
    def __init__(self, estimator: Estimator, problem: Problem, views: FoldViews) -> None:
        super().__init__(estimator, problem, views)
        self.columns = FoldColumns(views, self._prepare)
        self._fits = [self._fit_fold(fold) for fold in range(len(problem.folds))]

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        if len(problem.folds) * problem.n_classes * views.X.shape[1] > MOST_STATISTICS:
            return "the statistics of so many folds and columns would not fit in memory"
        return class_obstacle(problem, problem.weights)

    def has_exact_probabilities(self, n_columns: int) -> bool:
        return False

    def predict_extensions(self, shared: Ints, extras: Ints) -> Array:
        columns, parts = np.concatenate([shared, extras.ravel()]), []
        for fold, fit in enumerate(self._fits):
            values = self.columns.test(fold, columns)
            joint = np.empty((len(extras), self.problem.n_classes, values.shape[1]))
            self._fill_joint(values, columns, len(shared), fit, joint)
            noise = fit.noise[shared].sum() + fit.noise[extras].sum(axis=1)
            if self.metric.needs == "label":
                parts.append(self._labels(fold, shared, extras, joint, noise))
            else:
                parts.append(self._probabilities(joint, noise))
        return np.concatenate(parts, axis=1)

    @abstractmethod
    def _fit(self, X: Matrix, train: Ints) -> _Fit: ...

    @abstractmethod
    def _fill_joint(
        self, values: Floats, columns: Ints, n_shared: int, fit: _Fit, joint: Floats
    ) -> None: ...

    def _prepare(self, X: Matrix) -> Matrix:
        return X

    def _without_exact_ties(self, fold: int, shared: Ints, extras: Ints, joint: Floats) -> Floats:
        """``joint``, with ties that hold in any arithmetic given to the first class."""
        return joint

    def _fit_fold(self, fold: int) -> _Fit:
        X = self.columns.matrix(fold)
        self.columns.keep(fold, X, is_train=False)
        with np.errstate(all="ignore"):
            return self._fit(X, self.problem.folds.train(fold))

    def _membership(self, train: Ints, weights: Floats | None) -> Floats:
        """How much each row of the table counts for each class: ``(classes, rows)``."""
        target = self.problem.target
        counts = np.bincount(train, None if weights is None else weights[train], len(target))
        return (target == np.arange(self.problem.n_classes)[:, None]) * counts.astype(np.float64)

    def _labels(self, fold: int, shared: Ints, extras: Ints, joint: Floats, noise: Floats) -> Array:
        from fewest.engines.bayes_kernels import pick_labels

        labels = np.empty((len(extras), joint.shape[2]), dtype=np.intp)
        if pick_labels(joint, noise, labels):
            unsure = np.flatnonzero(labels.min(axis=1) < 0)
            exact = self._without_exact_ties(fold, shared, extras[unsure], joint[unsure])
            settled = labels[unsure]
            pick_labels(exact, noise[unsure], settled)
            labels[unsure] = settled
        return labels

    def _probabilities(self, joint: Floats, noise: Floats) -> Array:
        with np.errstate(all="ignore"):
            best = joint.max(axis=1, keepdims=True)
            if self.metric.needs == "score":
                # This form rounds to one just where scikit-learn's does, which decides ties.
                proba = np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
            else:
                proba = np.exp(joint - best)
                proba /= proba.sum(axis=1, keepdims=True)
            is_rough = noise[:, None] + 1e-14 * np.abs(best[:, 0]) > 1e-8
            if is_rough.any():
                is_contested = (joint > best - 50).sum(axis=1) > 1
                proba[(is_rough & is_contested).any(axis=1)] = np.nan
        return proba.transpose(0, 2, 1)


class GaussianBayesEngine(_BayesEngine):
    """Follows the smoothing too, which depends on the subset's largest variance."""

    name = "gaussian-bayes"
    estimators = (GaussianNB,)

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        priors = estimator.priors
        if sparse.issparse(views.X):
            return "GaussianNB does not take sparse data"
        if not _is_at_least(estimator.var_smoothing, 0):
            return "var_smoothing is not a number of zero or more"
        if not _are_priors(priors, problem) or not (priors is None or np.isclose(sum(priors), 1)):
            return "the priors are not one positive share for each class"
        return super().obstacle(estimator, problem, views)

    def _fit(self, X: Matrix, train: Ints) -> _Fit:
        weights, priors = self.problem.weights, self.estimator.priors
        shares, means, variances = plain = self._moments(X, train, None)
        overall = shares @ (variances + np.square(means - shares @ means))
        shares, means, variances = plain if weights is None else self._moments(X, train, weights)
        return _Fit(
            np.log(shares if priors is None else np.asarray(priors, dtype=np.float64)),
            (means.T.copy(), variances.T.copy(), self.estimator.var_smoothing * overall),
            np.full(X.shape[1], 1e-10),
        )

    def _moments(self, X: Floats, train: Ints, weights: Floats | None) -> tuple[Floats, ...]:
        """Each class's share of the rows, its means and its variances."""
        membership = self._membership(train, weights)
        totals = membership.sum(axis=1, keepdims=True)
        means = membership @ X / totals
        deviations = means.take(self.problem.target, axis=0)
        deviations -= X
        deviations *= deviations
        return totals[:, 0] / totals.sum(), means, membership @ deviations / totals

    def _fill_joint(
        self, values: Floats, columns: Ints, n_shared: int, fit: _Fit, joint: Floats
    ) -> None:
        from fewest.engines.bayes_kernels import gaussian_joint

        gaussian_joint(values, columns, n_shared, *fit.parameters, fit.log_prior, joint)


class _DiscreteEngine(_BayesEngine):
    is_multinomial: bool

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        if not _is_at_least(estimator.alpha, 1e-6):
            return "alpha is not a single number of at least 1e-6"
        if not _are_priors(estimator.class_prior, problem):
            return "class_prior is not one positive share for each class"
        return super().obstacle(estimator, problem, views)

    def _counts(self, X: Matrix, train: Ints) -> tuple[Floats, Floats]:
        """Each class's weight, and its smoothed counts ``(columns, classes)``."""
        membership = self._membership(train, self.problem.weights)
        return membership.sum(axis=1), (membership @ X).T.copy() + self.estimator.alpha

    def _log_prior(self, totals: Floats) -> Floats:
        if self.estimator.class_prior is not None:
            return np.log(np.asarray(self.estimator.class_prior, dtype=np.float64))
        if self.estimator.fit_prior:
            return np.log(totals) - np.log(totals.sum())
        return np.full(len(totals), -np.log(len(totals)))

    def _fill_joint(
        self, values: Floats, columns: Ints, n_shared: int, fit: _Fit, joint: Floats
    ) -> None:
        from fewest.engines.bayes_kernels import discrete_joint

        discrete_joint(
            values, columns, n_shared, *fit.parameters, self.is_multinomial, fit.log_prior, joint
        )

    def _has_exact_sums(self) -> bool:
        """Whether the classes' weights add up to the same numbers in any order."""
        weights = self.problem.weights
        return weights is None or bool((weights == np.round(weights)).all())

    def _without_exact_ties(self, fold: int, shared: Ints, extras: Ints, joint: Floats) -> Floats:
        """A class with the very same counts as an earlier one can never win."""
        fit = self._fits[fold]
        if self._has_exact_sums():
            for first, later in np.argwhere(np.triu(fit.log_prior[:, None] == fit.log_prior, 1)):
                same = np.all([part[:, first] == part[:, later] for part in fit.parameters], axis=0)
                joint[same[shared].all() & same[extras].all(axis=1), later] -= 1
        return joint


class BernoulliBayesEngine(_DiscreteEngine):
    name = "bernoulli-bayes"
    estimators = (BernoulliNB,)
    is_multinomial = False

    @classmethod
    def obstacle(cls, estimator: Estimator, problem: Problem, views: FoldViews) -> str | None:
        if estimator.binarize is not None and not _is_at_least(estimator.binarize, 0):
            return "binarize is not a number of zero or more"
        return super().obstacle(estimator, problem, views)

    def _prepare(self, X: Matrix) -> Matrix:
        threshold = self.estimator.binarize
        if threshold is None:
            return X
        binary = (threshold < X).astype(np.float64)
        if any(type(step) is StandardScaler and step.with_mean for step in self.views.steps):
            # A value at its column's mean, such as an imputed one, lands on either side by chance.
            binary[np.abs(X - threshold) < 1e-11] = np.nan
        return binary

    def _fit(self, X: Matrix, train: Ints) -> _Fit:
        totals, counts = self._counts(X, train)
        present = np.log(counts) - np.log(totals + 2 * self.estimator.alpha)
        absent = np.log(1 - np.exp(present))
        noise = 1e-13 * np.exp(-absent).max(axis=1)
        return _Fit(self._log_prior(totals), (present - absent, absent), noise)


class MultinomialBayesEngine(_DiscreteEngine):
    name = "multinomial-bayes"
    estimators = (MultinomialNB,)
    is_multinomial = True

    def has_exact_probabilities(self, n_columns: int) -> bool:
        return n_columns == 1  # Every count falls in that column, so the prior is all there is.

    def _fit(self, X: Matrix, train: Ints) -> _Fit:
        totals, counts = self._counts(X, train)
        if X.min() < 0:
            counts[dense(X[train].min(axis=0)).ravel() < 0] = np.nan  # A refit would raise.
        noise = 1e-13 * (1 + dense(X.max(axis=0)).ravel())
        return _Fit(self._log_prior(totals), (np.log(counts), counts), noise)

    def _fill_joint(
        self, values: Floats, columns: Ints, n_shared: int, fit: _Fit, joint: Floats
    ) -> None:
        if n_shared + (len(columns) - n_shared) // len(joint) > 1:
            super()._fill_joint(values, columns, n_shared, fit, joint)
        else:
            joint[:] = (fit.log_prior + 0 * fit.parameters[1][columns])[:, :, None]

    def _without_exact_ties(self, fold: int, shared: Ints, extras: Ints, joint: Floats) -> Floats:
        """A row without counts, like any row of a single column, goes to the likeliest class."""
        joint = super()._without_exact_ties(fold, shared, extras, joint)
        if self._has_exact_sums():
            own = self.columns.test(fold, extras.ravel()).reshape(*extras.shape, joint.shape[2])
            has_counts = self.columns.test(fold, shared).any(axis=0) | own.any(axis=1)
            is_blank = ~has_counts | (len(shared) + extras.shape[1] == 1)
            joint[:, self._fits[fold].log_prior.argmax()] += is_blank
        return joint


def _is_at_least(value: Any, lowest: float) -> bool:
    return isinstance(value, Real) and lowest <= float(value) < np.inf


def _are_priors(priors: Any, problem: Problem) -> bool:
    if priors is None:
        return True
    return np.shape(priors) == (problem.n_classes,) and all(_is_at_least(p, 1e-300) for p in priors)
