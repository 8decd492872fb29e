"""From a user's options to an experiment. What cannot be done is refused here."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from numbers import Integral
from typing import Any

from fewest.api.constraints import column_costs, named_bundles, table_constraints, unbundled
from fewest.api.directions import with_directions, with_scale
from fewest.api.estimators import named_models
from fewest.api.optimism import can_measure_optimism
from fewest.api.options import ABOUT_ROWS, Options, read_options
from fewest.api.own_folds import own_splits
from fewest.assessment.loop import Experiment
from fewest.assessment.own_metric import metric_for
from fewest.assessment.schemes import NO_FOLDS, Scheme, draw_scheme
from fewest.auto.config import Config
from fewest.auto.portfolio import Portfolio
from fewest.auto.procedure import AutoProcedure
from fewest.auto.searched import SEARCH_SHORTLIST
from fewest.core.columns import listed
from fewest.core.space import Space
from fewest.data import Dataset
from fewest.execution.journal import identity_of
from fewest.metrics.registry import implied_task
from fewest.search import get_strategy
from fewest.tables import Study, Table, build_study, read_table


@dataclass(frozen=True)
class Selection:
    """One call of `select`, ready to start."""

    options: Options
    source: str
    study: Study
    portfolio: Portfolio
    experiment: Experiment

    @property
    def config(self) -> Config:
        return self.portfolio.config

    @property
    def data(self) -> Dataset:
        return self.study.dataset

    def identity(self) -> dict[str, str]:
        """All that decides the journalled work, by the name under which a change is refused.

        The time limit is no part of it, since work that a limit hurried is not journalled.
        """
        data, options = self.data, self.options.deciding()
        del options["time_limit"]
        options |= dict.fromkeys(ABOUT_ROWS) | {
            "group": data.rows.groups,
            "time": data.rows.time,
            "weight": data.rows.weights,
            "cv": None,
            "folds": [self.experiment.scheme.folds.tests, self.experiment.scheme.folds.trains]
            if self.options.cv is not None or self.options.folds is not None
            else None,
            "costs": self.config.constraints.space.costs,
        }
        parts = {
            "fewest's version": version("fewest"),
            "the data": [data.X, "\n".join(data.names), data.kinds],
            "the target": data.response,
        }
        return identity_of(
            parts | {f"--{name.replace('_', '-')}": each for name, each in options.items()}
        )


def set_up(source: Any, options: Options) -> Selection:
    table = read_table(source, read_options(options.reading))
    study = with_directions(_study(table, options), table, options.monotone)
    data, config = study.dataset, _config(study, options)
    if (rule := options.rule) is not None:
        rule.check_suits(data.n_classes)
        config = replace(config, metric=rule.for_rows(config.metric, data.target, data.weights))
    if config.search is not None:
        get_strategy(config.search).check(_searched(config.constraints.space))
    portfolio = Portfolio.of(data, config)
    leaks = (each for each in study.notices if each.code == "leak-suspect")
    suspects = tuple(data.names.index(name) for each in leaks for name in each.columns)
    scheme = _scheme(data, options, own_splits(options.cv, study, table.n_rows))
    procedure = AutoProcedure(
        portfolio,
        by_size=True,
        picks_size=can_measure_optimism(portfolio, scheme, data),
        in_one_pass=options.assess == "bbc",
        suspects=suspects,
    )
    experiment = Experiment([procedure], data, config.metric, scheme)
    return Selection(options, table.source, study, portfolio, experiment)


def _study(table: Table, options: Options) -> Study:
    bundles = named_bundles(options.bundle)
    return build_study(
        table,
        target=options.target,
        labels=options.labels,
        task=options.task or implied_task(options.metric),
        positive=options.positive,
        event=options.event,
        entry=options.entry,
        horizon=options.horizon,
        exposure=options.exposure,
        group=options.group,
        time=options.time,
        weight=options.weight,
        by=options.by,
        folds=options.folds,
        keep=[*unbundled(options.keep, bundles), *unbundled(options.adjust, bundles)],
        covariates=unbundled(options.adjust, bundles),
        drop=unbundled(options.drop, bundles),
        costs=column_costs(options.costs, bundles),
        bundled=unbundled(list(bundles), bundles),
        own_folds=not (options.cv is None or isinstance(options.cv, Integral)),
    )


def _config(study: Study, options: Options) -> Config:
    constraints, covariates = table_constraints(options, study)
    return Config(
        metric=metric_for(options.metric, study.dataset, method=options.assess),
        constraints=constraints,
        covariates=covariates,
        models=with_scale(named_models(options.models), options.points),
        search=options.search,
        tune=options.tune,
        tolerance=options.tolerance,
        sizes=None if options.sizes is None else tuple(listed(options.sizes)),
        size_rule=options.size_rule,
        effort=options.effort,
        seed=int(options.seed),
        max_evaluations=options.max_evaluations,
    )


def _searched(space: Space) -> Space:
    """A space as large as the one that a search is given once a wide table is screened."""
    if space.n_units <= SEARCH_SHORTLIST:
        return space
    kept = tuple(range(len(space.kept)))
    n_units = max(SEARCH_SHORTLIST, len(kept))
    return Space(n_units, min(space.max_size, n_units), kept)


def _scheme(data: Dataset, options: Options, cv: Any) -> Scheme:
    if options.assess == "bbc":
        data.check_assessable()
    if options.assess in ("none", "bbc"):
        return NO_FOLDS
    return draw_scheme(options.assess, data, seed=options.seed, effort=options.effort, cv=cv)
