"""Any search around any estimator, as a scikit-learn selector."""

from dataclasses import replace
from typing import Any, Self

from fewest.evaluation.driver import run_search
from fewest.search import get_strategy
from fewest.selectors.base import BaseSelector, choose_size, fixed_size
from fewest.selectors.scoring import as_score


class WrapperSelector(BaseSelector):
    """Choose columns by the held-out score of a model fitted to them."""

    def __init__(
        self,
        estimator: Any,
        search: Any = "forward",
        n_features: Any = "auto",
        scoring: Any = None,
        cv: Any = 5,
        engine: str = "auto",
        *,
        keep: Any = None,
        drop: Any = None,
        bundles: Any = None,
        costs: Any = None,
        budget: float | None = None,
        max_features: int | None = None,
        racing: bool = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.search = search
        self.n_features = n_features
        self.scoring = scoring
        self.cv = cv
        self.engine = engine
        self.keep = keep
        self.drop = drop
        self.bundles = bundles
        self.costs = costs
        self.budget = budget
        self.max_features = max_features
        self.racing = racing
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None, *, time: Any = None
    ) -> Self:
        from fewest.evaluation.incremental import make_evaluator

        inputs = self._read(X, y, groups, sample_weight, time)
        menu, seed = self._menu(inputs), self._seed()
        size = fixed_size(self.n_features, menu.space)
        space = menu.space if size is None else replace(menu.space, min_size=size, max_size=size)
        problem = self._problem(inputs, menu, seed)
        evaluator = make_evaluator(
            self.estimator,
            problem,
            engine=self.engine,
            racing=self.racing,
            threads=self.n_jobs or 1,
        )
        archive = run_search(get_strategy(self.search), space, evaluator, seed=seed)
        record = choose_size(archive.best_by_size(), self.n_features, size)
        self.selection_score_ = float(as_score(problem.metric, record.loss))
        self.engine_, self.engine_reason_ = evaluator.engine, evaluator.reason
        self.n_evaluations_ = archive.n_evaluations
        self._select(menu, record.subset)
        return self
