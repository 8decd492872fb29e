"""Cross-validates the length of an order, with the order rebuilt from each fold's training rows."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler

from fewest.core.arrays import Estimator, Floats
from fewest.core.batches import Subsets
from fewest.core.errors import Notice
from fewest.core.units import Subset
from fewest.data import Problem
from fewest.models.proportional import CoxRegression
from fewest.ranking.rankers import Ranker
from fewest.ranking.relief import ReliefF
from fewest.ranking.sample import Sample
from fewest.selectors.findings import first_cause
from fewest.selectors.ranking_cuts import UnitOrders
from fewest.targets import Proportional
from fewest.wrapper.archive import Archive
from fewest.wrapper.refit import Refitter

_EVERY_SIZE_TO = 15
_GROWTH = 1.25


def sizes_to_try(smallest: int, largest: int) -> list[int]:
    """Every small size, then steps of a quarter, and the largest.

    >>> sizes_to_try(0, 40)[-7:]
    [14, 15, 18, 22, 27, 33, 40]
    """
    added = [0]
    while smallest + added[-1] < largest:
        following = added[-1] + 1 if added[-1] < _EVERY_SIZE_TO else int(added[-1] * _GROWTH)
        added.append(min(following, largest - smallest))
    return [smallest + count for count in added]


class PrefixCurve(Refitter):
    """The held-out loss of ``model`` at each size.

    ``unprepared`` is the table, if its columns must be filled, scaled and encoded in each fold.
    """

    def __init__(
        self, problem: Problem, model: Estimator, unprepared: Sample | None = None
    ) -> None:
        super().__init__(model, problem)
        self.unprepared, self.told = unprepared, list(self.notices)

    def model_for(self, subset: Subset) -> Estimator:
        model = super().model_for(subset)
        if self.unprepared is None or not subset:
            return model
        return prepared(model, self.unprepared.take_columns(self.problem.units.columns(subset)))

    def score(self, orders: UnitOrders) -> Archive:
        """Each size's losses, filed under the subset that the order from all rows gives.

        A size that cannot be scored is left out. If no size with a column can, the cause is raised.
        """
        space, archive, failures = orders.space, Archive(orders.space), []
        sizes = sizes_to_try(max(space.min_size, len(space.kept)), orders.largest)
        # Under a budget any unit may be needed; otherwise only the leaders are worth their memory.
        depth = orders.largest if space.budget is None else None
        by_fold = [orders.from_rows(train)[:depth].copy() for train, _ in self.problem.folds]
        for size in sizes:
            try:
                losses = self._finite_losses([orders.first(order, size) for order in by_fold])
            except MemoryError:
                raise
            except Exception as error:
                failures.append(error)
            else:
                archive.add(Subsets([orders.first(orders.overall, size)]), losses[None])
        if failures and not any(archive.best_by_size()):
            raise failures[0]
        if failures:
            message = f"{len(failures)} of {len(sizes)} sizes could not be scored."
            self.told.append(Notice("candidates-failed", f"{message} {first_cause(failures[0])}"))
        return archive

    def _finite_losses(self, subsets: Sequence[Subset]) -> Floats:
        with config_context(
            enable_metadata_routing=self.follows_requests, transform_output="default"
        ):
            losses = self.losses_by_fold(subsets)
        if not np.isfinite(losses).all():
            raise ValueError("The score is not a finite number on some fold.")
        return losses


_SEE_CURVES = ("chi2", "mutual_information", "mrmr", "cmim", "relieff")


def default_model(ranker: Ranker, sample: Sample, seed: int) -> Estimator:
    """A model that can use what the ranker can see: a line would miss a U shape."""
    is_classifier = sample.n_classes > 0 or getattr(sample.response, "are_classes", False)
    if hasattr(ranker, "predict"):
        return ranker
    if isinstance(sample.response, Proportional):
        return (
            CoxRegression() if sample.response.task == "survival" else PoissonRegressor(alpha=1e-4)
        )
    if ranker == "trees" or (sample.weights is not None and _sees_curves(ranker)):
        forest = ExtraTreesClassifier if is_classifier else ExtraTreesRegressor
        return forest(30, min_samples_leaf=max(2, sample.n_rows // 500), random_state=seed)
    if _sees_curves(ranker):
        neighbours = KNeighborsClassifier if is_classifier else KNeighborsRegressor
        return neighbours(int(np.clip(np.sqrt(sample.n_rows) / 2, 1, 25)))
    if not is_classifier:
        return Ridge()
    logistic = LogisticRegression(max_iter=1000)
    return logistic if sample.n_classes else MultiOutputClassifier(logistic)


def _sees_curves(ranker: Ranker) -> bool:
    return isinstance(ranker, ReliefF) or ranker in _SEE_CURVES


def prepared(model: Estimator, sample: Sample) -> Pipeline:
    """``model`` behind the filling, scaling and encoding that the columns of ``sample`` need."""
    is_sparse = sparse.issparse(sample.X)
    steps = [MaxAbsScaler() if is_sparse else StandardScaler()]
    if np.isnan(sample.X.sum()):
        steps.insert(0, SimpleImputer(keep_empty_features=True))
    if not sample.categories.size:
        return make_pipeline(*steps, model)
    levels = OneHotEncoder(
        handle_unknown="ignore", max_categories=sample.most_levels, sparse_output=False
    )
    encoder = make_column_transformer((levels, sample.categories), remainder=make_pipeline(*steps))
    return make_pipeline(encoder, model)
