"""Filter and embedded orders, cut by a count, a test, probes, stability or cross-validation."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from fewest.core.arrays import Estimator
from fewest.core.checks import seed_from
from fewest.core.constraints import Constraints
from fewest.core.errors import InputError, listing, plain_interruptions, unknown
from fewest.core.units import Subset
from fewest.data import Dataset, Problem
from fewest.data.metadata import Metadata
from fewest.models.columns import column_references, narrow, parameter_references, refuse_kernel
from fewest.models.requests import asked_by_scorer, fit_keywords
from fewest.ranking.rankers import resolve_ranker
from fewest.ranking.sample import Sample
from fewest.ranking.significance import Significance
from fewest.ranking.stability import Resampling, false_selection_bound
from fewest.selectors.base import BaseSelector, draw_splits, task_of
from fewest.selectors.findings import Findings
from fewest.selectors.narrowing import without_copies
from fewest.selectors.ranking_curve import PrefixCurve, default_model
from fewest.selectors.ranking_cuts import UnitOrders
from fewest.selectors.samples import to_sample
from fewest.selectors.scoring import score_offset
from fewest.selectors.sizes import size_rule
from fewest.targets import KINDS

if TYPE_CHECKING:
    import polars as pl

_CUTS = ("auto", "cv", "test", "probes", "stability")
_LEARNED_BY_SOME_CUTS = (
    "p_values_",
    "adjusted_p_values_",
    "n_probes_",
    "frequencies_",
    "false_selection_bound_",
    "selection_score_",
)


class RankingSelector(BaseSelector):
    """Put the columns in order of relevance, and keep the first few.

    Parameters
    ----------
    ranker : str, callable or estimator
        ``"f"``, ``"correlation"``, ``"signal_to_noise"``, ``"auc"``, ``"chi2"``,
        ``"mutual_information"``, ``"relieff"``, ``"gram_schmidt"``, ``"mrmr"``, ``"cmim"``,
        ``"rfe"``, ``"l1"`` or ``"trees"``; a ``ReliefF``; a function ``(X, y) -> scores``; or an
        estimator that has importances or coefficients once fitted.
    n_features : int, float, tuple, "auto" or "best"
        A count or a share. Or cross-validation decides: the best size in a range, the best of
        all, or with "auto" the smallest within one standard error of the best.
    cut : {"auto", "cv", "test", "probes", "stability"}
        "auto" follows ``n_features``, and "cv" also scores a fixed count. "test" and "probes"
        keep what is significant. "stability" keeps what leads in most halves of the rows.
    estimator, scoring, cv
        The model, score and folds that judge each size. The default model suits the ranker, and
        is scored by the Brier score or R2.
    correction : {"bh", "by", "holm", "bonferroni", "none"}
    level : float
        A column is significant if its p-value, after ``correction``, is at most ``level``.
    n_probes : int, optional
        By default, enough for one column to be significant alone.
    threshold, n_resamples, n_picks
        A stable column is among the first ``n_picks`` in this share of ``n_resamples`` halves.
        By default ``n_picks`` is the most that keeps ``false_selection_bound_`` within one.
    task : {"classification", "regression"}, optional
        By default that of the estimator or the ranker, or else judged from ``y``.
    keep, drop, bundle, costs, budget, max_features
        Constraints, as for ``WrapperSelector``. A bundle takes the place of its best column.
    random_state : int, RandomState or None

    Attributes
    ----------
    scores_, order_ : ndarray
        Each column's score, NaN if it is dropped; and the columns' positions, best first.
    p_values_, adjusted_p_values_, n_probes_
        After "test" or "probes". ``n_probes_`` is 0 if a formula gave the p-values.
    frequencies_, false_selection_bound_
        After "stability": each column's share of halves, and the most unrelated columns to expect.
    selection_score_, subsets_, frontier_
        After cross-validation, in which each fold's own order gives its scores. The score of the
        chosen size is optimistic.
    table_ : polars.DataFrame
        The figures of every column, best first.
    support_, n_features_to_select_, twins_, notices_
        As for ``WrapperSelector``.

    Notes
    -----
    Every ranker takes classes or numbers, weights and sparse data, and ignores a column's scale. A
    missing value is the mean of the rows being ranked, or a level of its own. A category is ranked
    whole. Tests count ``sum(w)² / sum(w²)`` rows, so a weight of 2 is not a second observation.
    Groups stay whole in folds, halves and probes.

    ``"f"`` and ``"correlation"`` have the F test, ``"auc"`` that of Kruskal and Wallis or of
    Spearman, ``"chi2"`` Pearson's and ``"mutual_information"`` the G test. The last two put numbers
    into 3 to 10 bins of equal weight; their scores favour columns with more levels, and their
    p-values do not. ``"signal_to_noise"`` is the distance between a class's mean and the rest's,
    over the sum of their standard deviations. ``"rfe"`` drops ridge regression's weakest fifth a
    step, ``"l1"`` follows the lasso's path, and ``"trees"`` grows 200 extremely randomised trees. A
    greedy ranker picks as many columns as are asked for, or 200. Its score is the one that a column
    had when picked, so read the order from ``order_``. An estimator's coefficient is multiplied by
    its column's spread.

    Cross-validation tries every size up to 15, then steps of a quarter. The default model is
    nearest neighbours for the rankers by bins and for ReliefF, a forest for ``"trees"``, and
    otherwise logistic or ridge regression.

    If ``b`` of ``q`` probes do as well as a column, its p-value is ``(b + 1) / (q + 1)``.
    ``"test"`` turns to probes where the ranker has no test, where there are groups, where a cell
    expects too few rows, or where skew would let the formula pass over 1.1 times as many unrelated
    columns as it promises. A ranker that weighs columns against each other ranks the probes along
    with them, which costs power.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 30))
    >>> y = 3 * X[:, 3] + 2 * X[:, 4]
    >>> RankingSelector("f", cut="test", correction="holm").fit(X, y).get_support(indices=True)
    array([3, 4])
    """

    def __init__(
        self,
        ranker: Any = "f",
        n_features: Any = "auto",
        *,
        cut: str = "auto",
        estimator: Any = None,
        scoring: Any = None,
        cv: Any = 5,
        correction: str = "bh",
        level: float = 0.05,
        n_probes: int | None = None,
        threshold: float = 0.75,
        n_resamples: int = 50,
        n_picks: int | None = None,
        task: Any = None,
        keep: Any = None,
        drop: Any = None,
        bundle: Any = None,
        costs: Any = None,
        budget: float | None = None,
        max_features: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.ranker = ranker
        self.n_features = n_features
        self.cut = cut
        self.estimator = estimator
        self.scoring = scoring
        self.cv = cv
        self.correction = correction
        self.level = level
        self.n_probes = n_probes
        self.threshold = threshold
        self.n_resamples = n_resamples
        self.n_picks = n_picks
        self.task = task
        self.keep = keep
        self.drop = drop
        self.bundle = bundle
        self.costs = costs
        self.budget = budget
        self.max_features = max_features
        self.random_state = random_state

    @plain_interruptions()
    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        *,
        time: Any = None,
        **parameters: Any,
    ) -> Self:
        """Rank the columns and cut the order.

        Parameters
        ----------
        X : array, sparse matrix, or pandas or polars frame
            It may have missing values. A category is ranked, and chosen, whole.
        y : array of shape (n_rows,) or (n_rows, n_targets)
        groups : array of shape (n_rows,), optional
            Rows of one group stay together in folds, halves and probes.
        sample_weight : array of shape (n_rows,), optional
            Weights for the ranker, the fits and the scores.
        time : array of shape (n_rows,), optional
            Every fold trains on rows earlier than those it tests.
        **parameters
            For the estimator's ``fit`` or the scorer. One with a value for each row is cut with the
            rows, and a validation table, as in ``eval_set``, with the columns.
        """
        self._check_options()
        for name in vars(self).keys() & _LEARNED_BY_SOME_CUTS:
            delattr(self, name)
        data = self._read_with_task(X, y, groups, sample_weight, time, parameters)
        constraints = self._constraints(data)
        distinct, twins = without_copies(constraints, data)
        sample = to_sample(data, constraints.units.members)
        ranker = self._suited_ranker(data, sample, constraints)
        if self.estimator is None and parameters and hasattr(ranker, "fit"):
            sample = replace(sample, metadata=self._for_ranker(data))
        orders = UnitOrders.of(ranker, sample, constraints, distinct, seed_from(self.random_state))
        subset = self._cut(orders, data, sample)
        self.scores_ = orders.ranker.by_column(orders.ranking.scores)
        self.order_ = orders.ranker.columns[orders.ranking.order]
        self._select(constraints, subset, twins)
        return self

    @property
    def table_(self) -> "pl.DataFrame":
        """One row for each column that was not dropped, best first."""
        import polars as pl

        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        figures = {
            "score": "scores_",
            "p_value": "p_values_",
            "adjusted_p_value": "adjusted_p_values_",
            "frequency": "frequencies_",
            "chosen": "support_",
        }
        table = {"name": [f"x{c}" if names is None else names[c] for c in self.order_]}
        learned = {title: vars(self)[name] for title, name in figures.items() if name in vars(self)}
        return pl.DataFrame(table | {title: part[self.order_] for title, part in learned.items()})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan |= self.estimator is None
        if isinstance(self.ranker, BaseEstimator):
            tags.input_tags.sparse &= get_tags(self.ranker).input_tags.sparse
        return tags

    def _check_options(self) -> None:
        resolve_ranker(self.ranker)
        if self.cut not in _CUTS:
            raise unknown("cut", self.cut, _CUTS)
        if self.task is not None and self.task not in tuple(KINDS):
            raise unknown("task", self.task, KINDS)
        if self.cut not in ("auto", "cv") and self.n_features != "auto":
            raise InputError(
                f"cut={self.cut!r} decides the size, so n_features cannot. "
                "Use max_features to cap it."
            )

    def _fitted_model(self) -> Estimator:
        return self.ranker if self.estimator is None else self.estimator

    def _for_ranker(self, data: Dataset) -> Metadata:
        assert data.metadata is not None
        given = data.metadata.params
        keywords = fit_keywords(self.ranker, self.scoring, given)
        return replace(data.metadata, params={keywords[name]: given[name] for name in keywords})

    def _suited_ranker(self, data: Dataset, sample: Sample, constraints: Constraints) -> Any:
        """A ranker sees numbers without names, with a category spread over several columns."""
        assert data.metadata is not None
        params, references = data.metadata.params, column_references(self.ranker)
        refuse_kernel(self.ranker)
        scored = asked_by_scorer(self.scoring, params)
        if (rest := params.keys() - scored) and not hasattr(self._fitted_model(), "fit"):
            raise InputError(f"Nothing takes {listing(rest)}. Give an estimator whose fit does.")
        if self.estimator is None and data.metadata.has_tables:
            references.append("The validation table")
        if self.estimator is None and (named := parameter_references(params)):
            raise InputError(f"A ranker cannot be given {listing(named)}. Use WrapperSelector.")
        if not references:
            return self.ranker
        if sample.categories.size or len(constraints.units.members) < len(data.names):
            raise InputError(
                f"{references[0]} is laid out for the columns of X, but a ranker sees categories "
                "encoded and no dropped columns. Use WrapperSelector, or give X as numbers."
            )
        ranker = clone(self.ranker)
        narrow(ranker, list(data.names), np.arange(len(data.names)))
        return ranker

    def _read_with_task(self, *arguments: Any) -> Dataset:
        task = self.task or task_of(self.estimator) or task_of(self.ranker)
        data = self._read(*arguments, task=task)
        return data if task else self._guess_task(data, "set task='{}'")

    def _cut(self, orders: UnitOrders, data: Dataset, sample: Sample) -> Subset:
        if self.cut in ("test", "probes"):
            return self._significant(orders)
        if self.cut == "stability":
            return self._stable(orders)
        if self.cut == "auto" and not isinstance(self.n_features, str | tuple | list):
            return orders.first(orders.overall, orders.space.min_size)
        return self._best_size(orders, data, sample)

    def _significant(self, orders: UnitOrders) -> Subset:
        probes = True if self.cut == "probes" and self.n_probes is None else self.n_probes
        test, ranker = Significance(self.correction, self.level, probes), orders.ranker
        evidence = test.evidence(
            ranker.ranker, orders.sample, orders.ranking, orders.seed, ranker.limit
        )
        adjusted = test.adjust(ranker.unit_p_values(evidence.p_values))
        self.p_values_, self.n_probes_ = ranker.by_column(evidence.p_values), evidence.n_probes
        self.adjusted_p_values_ = ranker.by_column(adjusted[ranker.owners])
        self._tell(*evidence.notices)
        return orders.passing(orders.overall, test.passes(adjusted))

    def _stable(self, orders: UnitOrders) -> Subset:
        resampling = Resampling(self.threshold, self.n_resamples, self.n_picks)
        n_choices = max(len(orders.overall), 1)
        n_picks = resampling.picks(n_choices)
        shares = orders.frequencies(resampling, n_picks)
        self.frequencies_ = orders.ranker.by_column(shares[orders.ranker.owners])
        self.false_selection_bound_ = false_selection_bound(n_choices, n_picks, self.threshold)
        by_share = orders.overall[np.argsort(-shares[orders.overall], kind="stable")]
        return orders.passing(by_share, shares >= self.threshold - 1e-12)

    def _best_size(self, orders: UnitOrders, data: Dataset, sample: Sample) -> Subset:
        curve = self._curve(data, sample, orders.ranker.constraints, orders.seed)
        archive = curve.score(orders)
        self._tell(*curve.told)
        chosen = size_rule(self.n_features)(archive.best_by_size())
        offset = score_offset(curve.problem.metric)
        self._keep_findings(Findings.of(orders.ranker.constraints, offset, archive, chosen))
        return chosen.subset

    def _curve(
        self, data: Dataset, sample: Sample, constraints: Constraints, seed: int
    ) -> PrefixCurve:
        folds = draw_splits(self.cv, data, seed)
        has_params = data.metadata is not None and bool(data.metadata.params)
        if self.estimator is not None or (has_params and hasattr(self.ranker, "predict")):
            return PrefixCurve(self._problem(data, constraints, folds), self._fitted_model())
        model, scoring = default_model(self.ranker, sample, seed), self.scoring
        if scoring is None and data.n_classes and hasattr(model, "predict_proba"):
            scoring = "brier"
        self._tell(*folds.notices)
        metric = self._metric(scoring, model, data)
        problem = Problem(replace(data, X=sample.X), folds, metric, constraints.units)
        return PrefixCurve(problem, model, sample)
