"""The automatic choice as scikit-learn estimators."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from fewest.assessment.own_metric import metric_for
from fewest.auto.choice import Chooser
from fewest.auto.config import Config
from fewest.auto.portfolio import Portfolio
from fewest.auto.predictor import fit_choice
from fewest.auto.summary import column_names, final_model
from fewest.core.arrays import (
    Array,
    Bools,
    Data,
    Floats,
    Ints,
    Matrix,
    is_frame,
)
from fewest.core.checks import seed_from
from fewest.core.columns import Columns
from fewest.core.constraints import build_constraints
from fewest.core.errors import plain_interruptions
from fewest.data import Dataset, checked_table, make_dataset
from fewest.metrics import Needs, Task
from fewest.tables import encode_features
from fewest.targets.checks import target_for_fit

_NUMBERS = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": "allow-nan"}


class _Auto(BaseEstimator):
    _task: ClassVar[Task]

    def __init__(
        self,
        *,
        metric: str | None = None,
        models: Any = None,
        search: Any = None,
        max_features: int | None = None,
        keep: Columns | None = None,
        drop: Columns | None = None,
        bundle: Any = None,
        costs: Any = None,
        budget: float | None = None,
        size_rule: str = "auto",
        tolerance: float | None = None,
        tune: str = "joint",
        effort: str = "normal",
        max_evaluations: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.metric = metric
        self.models = models
        self.search = search
        self.max_features = max_features
        self.keep = keep
        self.drop = drop
        self.bundle = bundle
        self.costs = costs
        self.budget = budget
        self.size_rule = size_rule
        self.tolerance = tolerance
        self.tune = tune
        self.effort = effort
        self.max_evaluations = max_evaluations
        self.random_state = random_state

    @plain_interruptions()
    def fit(
        self,
        X: Data,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        time: ArrayLike | None = None,
        planned_rows: int | None = None,
    ) -> Self:
        """Choose a preparation, columns, a model and its setting, and fit them on all rows.

        ``planned_rows`` offers the candidates of a table with so many rows. `fewest.assess` gives
        it, so that its folds compare the same candidates as a fit on the whole table will.
        """
        data = self._dataset(X, y, groups=groups, time=time, weights=sample_weight)
        config = self._config(data)
        portfolio = Portfolio.of(data, config, planned_rows)
        chooser = Chooser(data, portfolio)
        choice = chooser.chosen(chooser.verdict.size)
        self._predictor = fit_choice(choice, portfolio, data)
        self.features_ = list(column_names(config.constraints, choice.units))
        self.model_ = final_model(choice, portfolio)
        self.selection_score_ = -config.metric.sign * choice.selection_score
        self.support_ = np.isin(np.arange(self.n_features_in_), self._predictor.columns)
        return self

    def get_support(self, indices: bool = False) -> Bools | Ints:
        """Which columns were chosen, as a mask or as positions."""
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _dataset(self, X: Data, y: ArrayLike, **about_rows: Any) -> Dataset:
        self._schema, given = None, X
        if is_frame(X) or hasattr(X, "collect"):
            X, self._schema = encode_features(checked_table(X, holds="cells"))
            about_rows |= {"names": self._schema.names, "kinds": self._schema.kinds}
        X = check_array(X, estimator=self, input_name="X", **_NUMBERS)
        validate_data(self, given if is_frame(given) else X, skip_check_array=True)
        X = sparse.csr_array(X) if sparse.issparse(X) else X
        data = make_dataset(X, target_for_fit(y, X.shape[0], self._task), **about_rows)
        if data.classes is not None:
            self.classes_ = data.classes
        return data

    def _config(self, data: Dataset) -> Config:
        constraints = ("keep", "drop", "costs", "budget", "max_features")
        options = (
            "models",
            "search",
            "tune",
            "size_rule",
            "tolerance",
            "effort",
            "max_evaluations",
        )
        limits = {name: getattr(self, name) for name in constraints}
        return Config(
            metric_for(self.metric, data),
            build_constraints(data.names, bundles=self.bundle, **limits),
            seed=seed_from(self.random_state),
            **{name: getattr(self, name) for name in options},
        )

    def _predictions(self, X: Data, needs: Needs) -> Array:
        check_is_fitted(self)
        return self._predictor.predictions(self._chosen_columns(X), needs)

    def _chosen_columns(self, X: Data) -> Matrix:
        columns = self._predictor.columns
        if self._schema is None or not (is_frame(X) or self._schema.kinds):
            X = validate_data(self, X, reset=False, **_NUMBERS)
            return (sparse.csr_array(X) if sparse.issparse(X) else X)[:, columns]
        validate_data(self, X, reset=False, skip_check_array=True)
        schema = self._schema.select(columns)
        return schema.encode(schema.read(X))[0]


_DOCUMENTATION = """

    Candidate pipelines are compared by cross-validation within the rows given to ``fit``. To learn
    how well the result does on new rows, pass this estimator to `fewest.assess`, or use
    `fewest.select`. Frames may hold categories, dates and missing values.

    Parameters
    ----------
    metric : str, optional
        By default ``"ber"`` for classes and ``"rmse"`` for numbers.
    models : str or list, optional
        Names of built-in models, scikit-learn estimators, or ``(estimator, grid)`` pairs. By
        default, the built-in models that suit the table.
    search : str or Strategy, optional
        One search to use in place of the built-in ways to order columns.
    max_features, keep, drop, bundle, costs, budget : optional
        Constraints, as in `fewest.WrapperSelector`.
    size_rule : {"auto", "best", "lean"}
        The fewest columns within ``tolerance`` of the best; the lowest loss; or the fewest within
        one standard error of it.
    tolerance : float, optional
        The share of the loss that a shorter list may give up. By default 0.05, and 0.005 under
        ``max_features`` or ``budget``.
    tune : {"joint", "before", "after"}
        When a model's setting is chosen, relative to the columns.
    effort : {"quick", "normal", "thorough"}
    max_evaluations : int, optional
        The most pairs of a pipeline and a size to try.
    random_state : int, default 0

    Attributes
    ----------
    features_ : list of str
        The chosen columns, in the order in which they were picked.
    support_ : array of bool
    model_ : ModelSummary
        The model's ``name``, ``setting``, ``preparation`` and way of ``selection``.
    selection_score_ : float
        The comparison's own score, with scikit-learn's sign. It is optimistic.
"""


class AutoClassifier(ClassifierMixin, _Auto):
    __doc__ = f"""Chooses the preparation, columns, model and setting for classes.{_DOCUMENTATION}
    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 6))
    >>> AutoClassifier().fit(X, X[:, 4] > 0).features_
    ['x4']
    """

    _task = "classification"

    def predict(self, X: Data) -> Array:
        """The class that suits the metric, which under balanced error may not be the likeliest."""
        codes = self._predictions(X, "label")
        return self.classes_[codes]

    def predict_proba(self, X: Data) -> Floats:
        """Probabilities, calibrated to the classes' real frequencies."""
        return self._predictions(X, "proba")


class AutoRegressor(RegressorMixin, _Auto):
    __doc__ = f"""Chooses the preparation, columns, model and setting for numbers.{_DOCUMENTATION}
    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 6))
    >>> AutoRegressor().fit(X, 3 * X[:, 4] + X[:, 1]).features_
    ['x4', 'x1']
    """

    _task = "regression"

    def predict(self, X: Data) -> Floats:
        return self._predictions(X, "value")
