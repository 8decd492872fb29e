"""Each criterion against its definition."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from fewest import InputError, virtual_leave_one_out
from fewest.core.units import Units
from fewest.search import Additions, Removals, Subsets
from fewest.wrapper.criteria.correlation import CorrelationEvaluator
from fewest.wrapper.criteria.residuals import Residuals
from tests.selectors.wrapper_tables import chosen, codes, select, two_useful

X, Y = two_useful()


def sum_of_squares(X, y, columns, weights=None, intercept=True):
    roots = np.ones(len(y)) if weights is None else np.sqrt(weights / weights.mean())
    design = np.column_stack([X[:, list(columns)], np.full(len(y), float(intercept))])
    design = design * roots[:, None] / np.maximum(np.abs(design).max(axis=0), 1e-300)
    return np.square(y * roots - design @ np.linalg.lstsq(design, y * roots, rcond=1e-11)[0]).sum()


def textbook_score(criterion, X, y, columns):
    (n, p), q, rss = X.shape, len(columns) + 1, sum_of_squares(X, y, columns)
    total, noise = n * y.var(), sum_of_squares(X, y, range(p)) / (n - p - 1)
    return {
        "aic": -(n * np.log(rss / n) + 2 * q),
        "bic": -(n * np.log(rss / n) + np.log(n) * q),
        "cp": -(rss / noise - n + 2 * q),
        "adjusted_r2": 1 - (rss / (n - q)) / (total / (n - 1)),
        "r2": 1 - rss / total,
    }[criterion]


def batches(n_units, random):
    for _ in range(15):
        inside = random.random(n_units) < 0.5
        base = tuple(np.flatnonzero(inside).tolist())
        yield from (Additions(base, np.flatnonzero(~inside)), Subsets([base]))
        if base:
            yield Removals(base, np.array(base))


def awkward(n_rows, random):
    """A copy, a constant, a sum of two others, and wild scales."""
    X = random.normal(size=(n_rows, 9))
    X[:, 5], X[:, 6], X[:, 7] = X[:, 0], 0.1, X[:, 1] + X[:, 2]
    return X * [1, 1, 1, 1e9, 1e-6, 1, 1, 1, 1], X[:, :5].sum(axis=1) + random.normal(size=n_rows)


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize(("n_rows", "intercept"), [(30, True), (30, False), (6, True)])
def test_sums_of_squares_equal_a_direct_fit(form, n_rows, intercept):
    random = np.random.default_rng(0)
    (X, y), weights = awkward(n_rows, random), random.random(n_rows) + 0.1
    residuals = Residuals(form(X), y, weights, Units.single(9), intercept=intercept)
    for batch in batches(9, random):
        subsets = map(batch.subset, range(len(batch)))
        expected = [sum_of_squares(X, y, subset, weights, intercept) for subset in subsets]
        assert residuals.of(batch) == pytest.approx(expected, rel=1e-8, abs=1e-9)


@pytest.mark.parametrize("bundles", [[], [[0, 1, 2], [5, 6]]])
@pytest.mark.parametrize("criterion", ["aic", "bic", "cp", "adjusted_r2", "r2"])
def test_pruned_exhaustive_search_equals_brute_force(criterion, bundles):
    random = np.random.default_rng(1)
    X = random.normal(size=(50, 8)) @ random.normal(size=(8, 8))
    y = X[:, :5].sum(axis=1) + 3 * random.normal(size=50)
    units = bundles + [[c] for c in range(8) if not any(c in bundle for bundle in bundles)]
    best = [
        max(
            textbook_score(criterion, X, y, [c for u in s for c in u])
            for s in combinations(units, k)
        )
        for k in range(len(units) + 1)
    ]
    selector = select(X, y, search="exhaustive", criterion=criterion, bundle=bundles)
    assert selector.subsets_["selection_score"].to_list() == pytest.approx(best)
    assert selector.n_features_to_select_ == np.argmax(best)
    assert selector.n_evaluations_ < 2 ** len(units) - 1


def test_a_perfect_fit_takes_no_further_columns():
    assert chosen(select(X, X[:, 3] - X[:, 1], criterion="aic")) == [1, 3]


def test_least_squares_criteria_know_their_limits():
    X, y = two_useful(n_rows=8, n_columns=40)
    with pytest.raises(InputError, match="Cp measures noise"):
        select(X, y, criterion="cp")
    saturated = select(X, y, criterion="bic")
    assert (saturated.n_features_to_select_, codes(saturated)) == (6, ["search-overfits"])
    with pytest.raises(InputError, match="at most 6 columns"):
        select(X, y, criterion="r2", n_features=7)
    with pytest.raises(InputError, match="independent"):
        select(X, y, criterion="bic", fit={"groups": np.arange(8) // 2})
    with pytest.raises(InputError, match="would score"):
        select(*two_useful(n_rows=100, n_columns=40), criterion="bic", search="exhaustive")


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("n_classes", [0, 3])
def test_cfs_equals_its_definition(form, n_classes):
    random = np.random.default_rng(0)
    X, y = two_useful(n_columns=7)
    y = np.digitize(y, [-1, 2]) if n_classes else y
    weights = random.integers(1, 4, len(y))
    rows = np.repeat(np.arange(len(y)), weights)
    targets = np.eye(3)[y[rows]] if n_classes else y[rows, None]
    r = np.abs(np.corrcoef(np.c_[X[rows], targets], rowvar=False))
    relevance = r[:7, 7:] @ (targets.mean(axis=0) if n_classes else [1])
    evaluator = CorrelationEvaluator(form(X), y, n_classes, weights * 1.0, Units.single(7))
    for batch in batches(7, random):
        subsets = [list(batch.subset(position)) for position in range(len(batch))]
        merits = [relevance[s].sum() / np.sqrt(r[np.ix_(s, s)].sum()) if s else 0 for s in subsets]
        assert -evaluator.evaluate(batch).ravel() == pytest.approx(merits)


@pytest.mark.parametrize("estimator", [LinearRegression(), Ridge(3)])
def test_virtual_leave_one_out_is_exact_for_least_squares(estimator):
    selector = select(X, Y, estimator, criterion="virtual_loo", n_features=2, scoring="mse")
    errors = cross_val_predict(estimator, X[:, 3:], Y, cv=LeaveOneOut()) - Y
    assert selector.selection_score_ == pytest.approx(-np.mean(errors**2))
    assert selector.engine_ != "refit" and codes(selector) == []


def test_an_approximate_leave_one_out_says_so():
    options = {"criterion": "virtual_loo", "n_features": 2, "scoring": "neg_log_loss"}
    selector = select(X, Y > 0, LogisticRegression(), **options)
    expected = virtual_leave_one_out(LogisticRegression(), X[:, 3:], Y > 0).value("log_loss")
    assert selector.selection_score_ == pytest.approx(-expected)
    assert codes(selector) == ["approximate-criterion"]
