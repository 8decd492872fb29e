import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from fewest import InputError, WrapperSelector
from fewest.core.batches import Additions, Subsets
from fewest.engines.linear.ridge import RidgeEngine
from fewest.engines.registry import find_engine
from fewest.wrapper.incremental import make_evaluator
from fewest.wrapper.states import StateCache
from tests.builders import changed
from tests.engines.contract import check_walk, make_problem, refit_losses

EVERY_COLUMN = Additions((), np.arange(8))


class OwnRidge(Ridge):
    pass


@pytest.mark.parametrize(
    ("model", "changes", "reason"),
    [
        (Lasso(), {}, "no engine for Lasso"),
        (OwnRidge(), {}, "no engine for OwnRidge"),
        (make_pipeline(Normalizer(), Ridge()), {}, "Normalizer"),
        (Ridge(), {"metric": get_scorer("neg_max_error")}, "scorer"),
        (Ridge(), {"X": pl.DataFrame({"town": ["a"] * 61})}, "not numbers"),
    ],
)
def test_the_fallback_says_why(model, changes, reason):
    evaluator = make_evaluator(model, changed(make_problem(), **changes))
    assert evaluator.engine == "refit"
    assert reason in evaluator.reason


def test_the_engine_can_be_turned_off_but_not_misspelt():
    evaluator = make_evaluator(Ridge(), make_problem(), engine="refit")
    assert (evaluator.engine, evaluator.reason) == ("refit", None)
    with pytest.raises(InputError, match="Did you mean 'refit'"):
        make_evaluator(Ridge(), make_problem(), engine="refits")


def test_nested_pipelines_and_passthrough_are_seen_through():
    inner = make_pipeline(StandardScaler(), Ridge())
    check_walk(Pipeline([("skip", "passthrough"), ("inner", inner)]), make_problem(), steps=1)


@pytest.mark.parametrize(
    "convert",
    [pd.DataFrame, pl.DataFrame, np.asfortranarray, lambda X: pd.DataFrame(X, dtype="Int64")],
)
def test_any_table_of_numbers_gives_the_same_losses(convert):
    problem = make_problem("counts")
    expected = make_evaluator(Ridge(), problem).evaluate(EVERY_COLUMN)
    evaluator = make_evaluator(Ridge(), changed(problem, X=convert(problem.X.astype(int))))
    assert evaluator.engine == "ridge"
    np.testing.assert_allclose(evaluator.evaluate(EVERY_COLUMN), expected, rtol=1e-12)


def test_a_column_with_a_gap_fails_alone():
    problem = make_problem()
    problem.X[0, 2] = np.nan
    evaluator = make_evaluator(Ridge(), problem)
    losses = evaluator.evaluate(EVERY_COLUMN)
    assert np.isinf(losses).all(axis=1).tolist() == [column == 2 for column in range(8)]
    assert (evaluator.n_refitted, len(evaluator.failures)) == (1, 1)


def test_only_the_singular_candidate_is_refitted():
    problem = make_problem("duplicate")
    evaluator = make_evaluator(LinearRegression(), problem)
    losses = evaluator.evaluate(Additions((0,), np.arange(1, 8)))
    np.testing.assert_allclose(losses[3], refit_losses(LinearRegression(), problem, (0, 4)))
    assert evaluator.n_refitted == 1


@pytest.mark.parametrize("threads", [1, 3])
def test_pieces_and_threads_keep_the_order(threads, monkeypatch):
    monkeypatch.setattr(RidgeEngine, "batch_size", lambda engine: 2)
    monkeypatch.setattr(RidgeEngine, "gains_from_threads", True)
    problem, units = make_problem(metric="mae"), np.array([5, 0, 7, 2, 1, 6, 3])
    found = make_evaluator(Ridge(), problem, threads=threads).evaluate(Additions((), units))
    np.testing.assert_allclose(found, [refit_losses(Ridge(), problem, (unit,)) for unit in units])


def test_an_empty_batch_has_no_losses():
    assert make_evaluator(Ridge(), make_problem()).evaluate(Subsets([])).shape == (0, 3)


@pytest.mark.parametrize(("most_bytes", "built"), [(10**9, [(1,)]), (0, [(1,), (1, 4)])])
def test_states_advance_from_a_neighbour_that_is_still_kept(most_bytes, built, monkeypatch):
    engine, calls = find_engine(Ridge(), make_problem()), []
    build = engine.build
    monkeypatch.setattr(engine, "build", lambda subset: calls.append(subset) or build(subset))
    states = StateCache(engine, most_bytes)
    for subset in [(1,), (1, 2), (2,), (1, 4)]:
        assert sorted(states[subset].columns[1:]) == list(subset)
    assert calls == built


def test_forward_search_returns_the_subset_of_scikit_learn():
    problem, cv = make_problem(), KFold(3)
    ours = WrapperSelector(Ridge(), n_features=5, cv=cv).fit(problem.X, problem.data.response.y)
    theirs = SequentialFeatureSelector(Ridge(), n_features_to_select=5, cv=cv)
    assert ours.engine_ == "ridge"
    assert (
        ours.support_.tolist() == theirs.fit(problem.X, problem.data.response.y).support_.tolist()
    )


@pytest.mark.parametrize("search", ["exhaustive", "beam", "floating", "floating_backward"])
def test_searches_that_branch_match_refitting(search):
    problem = make_problem("shifted")
    auto, refit = (
        WrapperSelector(Ridge(), search, 3, cv=2, engine=engine).fit(
            problem.X[:, :5], problem.data.response.y
        )
        for engine in ("auto", "refit")
    )
    assert auto.support_.tolist() == refit.support_.tolist()
    assert auto.selection_score_ == pytest.approx(refit.selection_score_, abs=1e-10)


def test_the_linear_engines_need_no_compiler():
    program = (
        "import sys, fewest.wrapper.incremental, fewest.engines.linear.lda, "
        "fewest.engines.linear.squared; sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
