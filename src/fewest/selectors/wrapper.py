"""Any search around any estimator, as a scikit-learn selector."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from copy import copy
from numbers import Real
from os import PathLike
from time import monotonic
from typing import Any, Self

from sklearn.model_selection import LeaveOneOut
from sklearn.utils.validation import check_is_fitted, validate_data

from fewest.core.arrays import Estimator
from fewest.core.checks import check_count, seed_from
from fewest.core.errors import FewestWarning, InputError, plain_interruptions, unknown
from fewest.core.progress import Callback
from fewest.execution.journal import Journal, identity_of
from fewest.execution.workers import Workers
from fewest.search import Strategy, get_strategy
from fewest.search.sequential import Greedy
from fewest.selectors.base import BaseSelector, draw_splits, task_of
from fewest.selectors.criteria import Criterion, Setup, check_criterion, make_criterion, suit_search
from fewest.selectors.findings import OVERFITS, Findings, choose, search_notices
from fewest.selectors.guarantee import hold_out_guarantee
from fewest.selectors.narrowing import screened, without_copies
from fewest.selectors.sizes import size_rule
from fewest.selectors.watching import SearchWatcher
from fewest.wrapper.archive import Archive
from fewest.wrapper.criteria.least_squares import LEAST_SQUARES_CRITERIA
from fewest.wrapper.driver import run_search
from fewest.wrapper.relevance import Relevance, explain

_FREE_TO_CHANGE = (
    "callback",
    "checkpoint",
    "max_evaluations",
    "n_jobs",
    "scheduler",
    "time_limit",
    "verbose",
)
"""The parameters that may differ when a search resumes."""


class WrapperSelector(BaseSelector):
    """Choose columns by searching for the subset on which a model scores best.

    Parameters
    ----------
    estimator : estimator or None
        Any scikit-learn model or pipeline. It is never changed. The least-squares criteria,
        ``"cfs"`` and ``"kernel"`` need none.
    search : str or Strategy, default "forward"
        ``"exhaustive"``, ``"forward"``, ``"backward"``, ``"beam"``, ``"generalized"``,
        ``"generalized_backward"``, ``"plus_minus"``, ``"floating"``, ``"floating_backward"``,
        ``"annealing"``, ``"genetic"``, ``"elimination"``, ``"swaps"``, or an object from
        ``fewest.search``.
    n_features : "auto", "best", int, float or (int, int), default "auto"
        ``"auto"`` takes the smallest subset within one standard error of the best, and ``"best"``
        the best. Otherwise a count, a share of the columns, or a range in which the best is taken.
        A bundle counts as one.
    scoring : str or callable, optional
        A scikit-learn scorer, or the name of one or of a fewest metric. By default the estimator's
        own score.
    cv : int, float, splitter or iterable of splits, default 5
        A number of shuffled folds, or a share to hold out once; both respect classes, groups and
        time. A splitter is used as it is. The folds are drawn once.
    engine : "auto" or "refit", default "auto"
        ``"refit"`` turns off the shortcuts, which give the same answer sooner.
    criterion : str, default "cv"
        ``"cv"``, ``"virtual_loo"``, ``"aic"``, ``"bic"``, ``"cp"``, ``"adjusted_r2"``, ``"r2"``,
        ``"cfs"`` or ``"kernel"``.
    keep, drop : names, positions or patterns, optional
        Columns that are always, or never, selected.
    bundle : mapping of name to columns, or list of lists of columns, optional
        Columns that are selected together or not at all, such as ``{"gyro": "gyro_*"}``.
    costs : mapping or sequence, optional
        The cost of each column or bundle.
    budget : float, optional
        The most that the selection may cost.
    max_features : int, optional
        The most columns that may be selected.
    screen : int, optional
        Search only this many columns, the best by ``screen_by``, and the kept ones.
    screen_by : str or ranker, default "f"
        Any ranker that ``RankingSelector`` takes.
    patience : int or None, default 10
        With a size rule and no ``max_features`` or ``budget``, a growing search stops once this
        many sizes in a row have together added less than 1% to its gain over no columns.
    racing : bool, default False
        When refitting, abandon a candidate once its first folds put it far behind.
    shortlist : int, optional
        When refitting, try only this many candidates at each step: those that a fast stand-in
        ranks best on the present model's residuals. It can miss the best.
    max_evaluations : int, optional
        Stop after scoring this many subsets, and take the best so far.
    time_limit : float, optional
        Stop after about this many seconds, and take the best so far.
    checkpoint : path, optional
        A file that records finished work. A later ``fit`` on the same data resumes from it.
    callback : callable, optional
        Called with a ``Progress`` as the search goes on.
    verbose : bool, default False
        Print progress to standard error.
    n_jobs : int, optional
        Threads for an engine, or processes for refits. -1 means every core.
    scheduler : str or distributed.Client, optional
        The address of a Dask scheduler, or a client of it. The refits then run there.
    random_state : int, RandomState or None, default 0
        Seeds the folds and the search.

    Attributes
    ----------
    support_ : ndarray of bool
        Which columns are selected.
    n_features_to_select_ : int
        The size of the selection.
    selection_score_ : float
        The search's own score of the selection; larger is better. It is optimistic, since the
        same rows made the choice. ``fewest.assess`` gives an honest figure.
    subsets_, frontier_ : polars.DataFrame
        The best subset of each size, and the subsets that beat every cheaper one.
    engine_ : str
        What scored the subsets. ``engine_reason_`` says why they were refitted, or is None.
    n_evaluations_, n_failed_ : int
        How many subsets were scored, and how many of them failed.
    cut_short_ : bool
        Whether ``time_limit``, ``max_evaluations`` or Ctrl-C ended the search.
    twins_ : dict
        For each selected column with exact copies, their names.
    guarantee_ : SearchGuarantee or None
        After a search by accuracy on one hold-out split, a bound on the true error of the model
        fitted to the training part.
    notices_ : list of Notice
        Anything else worth knowing.

    Notes
    -----
    Losses within a relative 1e-12 tie. The smaller subset then wins, and after that the earlier
    columns. Of identical columns only one is searched: a kept one, else the cheapest, else the
    first. All columns and no columns are both legal answers. Under a budget a greedy search runs
    twice, by gain and by gain for cost. Of several patterns in ``costs`` that match a column, the
    narrowest counts. ``subsets_`` and ``frontier_`` have the columns ``size``, ``features``,
    ``cost``, ``selection_score``, ``standard_error``, ``fold_scores`` and ``chosen``.

    Where a fold cannot define the score, as with AUC under leave-one-out, held-out predictions are
    pooled. A subset that fails never wins. A stepwise search ends at a step in which every
    candidate fails, as forward search around ``PLSRegression(3)`` does at once: start it with
    ``keep``, or search backwards. Ctrl-C leaves the selector fitted with the best so far.

    For ``q`` coefficients, ``"aic"`` and ``"bic"`` are ``n ln(RSS/n)`` plus ``2q`` or ``q ln n``,
    and ``"cp"`` is ``RSS/s² - n + 2q``, which needs more rows than columns. They are negated, as
    larger is better. ``"cfs"`` sets correlation with the target against that among the columns.
    ``"kernel"`` is the held-out R2 of kernel ridge on 100 landmarks and up to 1,000 rows.

    A model that refers to columns, by a ``ColumnTransformer``, ``categorical_features`` or
    monotonic constraints, is rewritten for each subset. Interaction constraints and precomputed
    kernels are refused. Groups, time and weights do not reach the steps after a resampler. With
    metadata routing, ``groups`` and ``time`` are requested by default.

    An engine serves any search, splitter, weights and bundles, and scores that are named. The model
    is refitted instead under ``positive=True``, an array for ``alpha``, an iterative ridge solver,
    a shrunken LDA, a logistic penalty other than L2, a loose ``tol`` or low ``max_iter``, a prior
    of zero, a distance other than Euclidean or Manhattan, or a fold that lacks a class;
    ``engine_reason_`` names the cause. LDA and Gaussian Bayes need dense data. Engines solve to the
    optimum in double precision, so near ties can fall otherwise than where scikit-learn stops at a
    tolerance. Whole numbers make ties between neighbours, which cost refits: scale them beforehand,
    and not in a pipeline. The linear engines keep one copy of a dense ``X``, and a search at most
    256 MB of earlier states.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LinearRegression
    >>> X = np.random.default_rng(0).normal(size=(40, 6))
    >>> y = 3 * X[:, 3] + 2 * X[:, 4] + 0.1 * X[:, 5]
    >>> selector = WrapperSelector(LinearRegression(), search="floating").fit(X[:, :5], y)
    >>> selector.get_feature_names_out().tolist()
    ['x3', 'x4']
    """

    def __init__(
        self,
        estimator: Estimator,
        search: str | Strategy = "forward",
        n_features: str | float | tuple[int, int] = "auto",
        scoring: Any = None,
        cv: Any = 5,
        engine: str = "auto",
        *,
        criterion: str = "cv",
        keep: Any = None,
        drop: Any = None,
        bundle: Any = None,
        costs: Any = None,
        budget: float | None = None,
        max_features: int | None = None,
        screen: int | None = None,
        screen_by: Any = "f",
        patience: int | None = 10,
        racing: bool = False,
        shortlist: int | None = None,
        max_evaluations: int | None = None,
        time_limit: float | None = None,
        checkpoint: str | PathLike[str] | None = None,
        callback: Callback | None = None,
        verbose: bool = False,
        n_jobs: int | None = None,
        scheduler: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.search = search
        self.n_features = n_features
        self.scoring = scoring
        self.cv = cv
        self.engine = engine
        self.criterion = criterion
        self.keep = keep
        self.drop = drop
        self.bundle = bundle
        self.costs = costs
        self.budget = budget
        self.max_features = max_features
        self.screen = screen
        self.screen_by = screen_by
        self.patience = patience
        self.racing = racing
        self.shortlist = shortlist
        self.max_evaluations = max_evaluations
        self.time_limit = time_limit
        self.checkpoint = checkpoint
        self.callback = callback
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.scheduler = scheduler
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
        """Run the search.

        Parameters
        ----------
        X : array, sparse matrix, or pandas or polars frame
            Column types and missing values reach the estimator as they are.
        y : array of shape (n_rows,) or (n_rows, n_targets)
        groups : array of shape (n_rows,), optional
            Rows of one group stay on one side of every split.
        sample_weight : array of shape (n_rows,), optional
            Weights for both the fits and the scores.
        time : array of shape (n_rows,), optional
            Every split trains on rows earlier than those it tests.
        **parameters
            For the estimator's ``fit`` or the scorer. One with a value for each row is cut with the
            rows, and a validation table, as in ``eval_set``, with the columns.
        """
        self._check_options()
        deadline = None if self.time_limit is None else monotonic() + self.time_limit
        whole = self._set_up(
            seed_from(self.random_state), X, y, groups, sample_weight, time, parameters
        )
        offered = whole.with_constraints(screened(whole, self.screen_by, self.screen))
        constraints, twins = without_copies(offered.constraints, whole.data)
        setup, strategy = whole.with_constraints(constraints), get_strategy(self.search)

        def conclude(archive: Archive, criterion: Criterion) -> None:
            chosen = choose(archive, size_rule(self.n_features))
            self._keep_findings(Findings.of(constraints, criterion.offset, archive, chosen))
            self._describe_search(setup, archive, criterion)
            self.guarantee_ = hold_out_guarantee(offered, strategy, chosen, archive.n_evaluations)
            self._select(constraints, chosen.subset, twins)

        self._search(strategy, setup, deadline, conclude)
        return self

    def explain(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        *,
        time: Any = None,
        **parameters: Any,
    ) -> Relevance:
        """Say why each column is in the selection or out of it. The arguments are as for ``fit``.

        Returns
        -------
        Relevance
            For a selected column, the loss without it and what could replace it; for any other,
            whether it is irrelevant alone or explained away. ``to_frame()`` gives a table.

        Notes
        -----
        A column's ``verdict`` is ``needed`` or ``dispensable`` if it was chosen. Otherwise it is
        ``stand-in`` (able to replace a chosen one), ``would-help``, ``explained-away`` (useful
        alone, but not beside the chosen ones), ``relevant-alone`` (useful alone, and not tried
        further), ``irrelevant-alone`` or ``failed``.
        """
        check_is_fitted(self)
        validate_data(self, X, reset=False, skip_check_array=True)
        # Setting up forgets the last fit, so a copy does it.
        setup = copy(self)._set_up(self._fitted_seed, X, y, groups, sample_weight, time, parameters)
        units = setup.constraints.units
        subset = self.support_[units.members[units.starts[:-1]]].nonzero()[0]
        with Workers(self.n_jobs, self.scheduler) as workers:
            return explain(self._criterion(setup, workers).evaluator, setup.constraints, subset)

    def _check_options(self) -> None:
        is_stepwise = isinstance(get_strategy(self.search), Greedy)
        if self.shortlist is not None and (
            self.racing or self.criterion != "cv" or not is_stepwise
        ):
            raise InputError(
                "shortlist needs a stepwise search, such as 'forward', with criterion='cv' and no "
                "racing. Leave one of them out."
            )
        for name in ("screen", "shortlist", "patience", "max_evaluations"):
            check_count(name, getattr(self, name), optional=True)
        if self.engine not in ("auto", "refit"):
            raise unknown("engine", self.engine, ["auto", "refit"])
        if self.callback is not None and not callable(self.callback):
            raise InputError(f"callback is {self.callback!r}. Give a function of one argument.")
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, Real) and limit > 0):
            raise InputError(f"time_limit is {limit!r}. Use a number of seconds above zero.")

    def _set_up(self, seed: int, *arguments: Any) -> Setup:
        task: Any = "regression" if self.criterion in LEAST_SQUARES_CRITERIA else None
        data = self._read(*arguments, task=task)
        if self.criterion in ("cfs", "kernel") and task_of(self.estimator) is None:
            data = self._guess_task(data, "give an estimator for {}")
        check_criterion(self.criterion, self.estimator, self.scoring, data)
        constraints = self._constraints(data)
        if self.criterion not in ("cv", "virtual_loo"):
            return Setup(data, constraints, None, seed)
        folds = draw_splits(self.cv if self.criterion == "cv" else LeaveOneOut(), data, seed)
        return Setup(data, constraints, self._problem(data, constraints, folds), seed)

    def _criterion(self, setup: Setup, workers: Workers, **shortcuts: Any) -> Criterion:
        return make_criterion(
            self.criterion, self.estimator, setup, workers, engine=self.engine, **shortcuts
        )

    def _search(
        self,
        strategy: Strategy,
        setup: Setup,
        deadline: float | None,
        conclude: Callable[[Archive, Criterion], None],
    ) -> None:
        """Ctrl-C goes on to the caller, once the best so far has been concluded from."""
        if setup.problem is not None:
            strategy.check(setup.constraints.space)
        with Workers(self.n_jobs, self.scheduler) as workers, self._journal(setup) as journal:
            criterion = self._criterion(
                setup, workers, racing=self.racing, shortlist=self.shortlist
            )
            self._tell(*criterion.notices)
            watcher = SearchWatcher(
                criterion.evaluator, self.callback, bool(self.verbose), self._tell
            )
            strategy, space = suit_search(strategy, setup.constraints.space, criterion)
            archive = Archive(space)
            try:
                with plain_interruptions():
                    run_search(
                        strategy,
                        space,
                        criterion.evaluator,
                        archive=archive,
                        seed=setup.seed,
                        max_evaluations=self.max_evaluations,
                        deadline=deadline,
                        journal=journal,
                        callback=watcher or None,
                        patience=self.patience if self._is_open_ended() else None,
                        min_piece=self._min_piece(criterion, workers),
                    )
            except KeyboardInterrupt:
                archive.cut_short = True
                with suppress(InputError, FewestWarning):  # Nothing may have been scored yet.
                    conclude(archive, criterion)
                raise
        conclude(archive, criterion)

    def _is_open_ended(self) -> bool:
        return isinstance(self.n_features, str) and self.max_features is None

    def _min_piece(self, criterion: Criterion, workers: Workers) -> int:
        """Enough candidates to keep every worker busy. A race or a shortlist needs them all."""
        if (self.racing or self.shortlist) and criterion.evaluator.engine == "refit":
            return sys.maxsize
        return 1 if workers.width == 1 else (2 if self.time_limit else 4) * workers.width

    def _journal(self, setup: Setup) -> AbstractContextManager[Journal | None]:
        if self.checkpoint is None:
            return nullcontext()
        # `cv` and `random_state` count through the folds and the seed that they gave.
        given, data = self.get_params(deep=False), setup.data
        parts = {name: value for name, value in given.items() if name not in _FREE_TO_CHANGE}
        parts |= {"X": data.X, "y": data.response.y, "cv": setup.folds, "random_state": setup.seed}
        parts |= {"groups, time or sample_weight": data.rows}
        if data.metadata and data.metadata.params:
            parts |= {"the parameters of fit": data.metadata.params}
        return Journal(self.checkpoint, identity_of(parts), resume=True)

    def _describe_search(self, setup: Setup, archive: Archive, criterion: Criterion) -> None:
        self.engine_, self.engine_reason_ = criterion.evaluator.engine, criterion.evaluator.reason
        self.n_evaluations_, self.n_failed_ = archive.n_evaluations, archive.n_failed
        self.cut_short_, self._fitted_seed = archive.cut_short, setup.seed
        self._tell(
            *search_notices(archive, setup.data.text_columns(setup.constraints.units.members))
        )
        if self._is_open_ended() and self.n_features_in_ >= setup.data.n_rows:
            self._tell(OVERFITS)
