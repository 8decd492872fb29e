"""The model that judges the lengths of an order when the user names none."""

import numpy as np
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler

from fewest.core.arrays import Estimator
from fewest.ranking.rankers import Ranker
from fewest.ranking.relief import ReliefF
from fewest.ranking.sample import Sample

_SEE_CURVES = ("chi2", "mutual_information", "mrmr", "cmim", "relieff")


def default_model(ranker: Ranker, sample: Sample, seed: int) -> Estimator:
    """A model that can use what the ranker can see: a line would miss a U shape."""
    is_classifier = sample.n_classes > 0
    if hasattr(ranker, "predict"):
        return ranker
    if ranker == "trees" or (sample.weights is not None and _sees_curves(ranker)):
        forest = ExtraTreesClassifier if is_classifier else ExtraTreesRegressor
        return forest(30, min_samples_leaf=max(2, sample.n_rows // 500), random_state=seed)
    if _sees_curves(ranker):
        neighbours = KNeighborsClassifier if is_classifier else KNeighborsRegressor
        return neighbours(int(np.clip(np.sqrt(sample.n_rows) / 2, 1, 25)))
    return LogisticRegression(max_iter=1000) if is_classifier else Ridge()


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
