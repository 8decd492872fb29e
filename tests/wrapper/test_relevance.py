import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from fewest.core.arrays import default_names
from fewest.core.batches import Subsets
from fewest.core.constraints import build_constraints
from fewest.core.folds import Folds, draw_folds
from fewest.core.plain import from_plain, to_plain
from fewest.metrics import METRICS
from fewest.wrapper.evaluator import Evaluator
from fewest.wrapper.refit import RefitEvaluator
from fewest.wrapper.relevance import Relevance, explain
from tests.builders import problem_of


def pose(columns, y, folds=None):
    X, constraints = np.column_stack(list(columns.values())), build_constraints(list(columns))
    if y.dtype.kind == "f":
        model, classes, metric = LinearRegression(), None, "mse"
    else:
        model, classes, metric = DecisionTreeClassifier(random_state=0), np.arange(2), "error"
    folds = folds or draw_folds(len(y), 5, classes=None if classes is None else y)
    return RefitEvaluator(
        model, problem_of(X, y, classes, None, folds, METRICS[metric], constraints.units)
    ), constraints


def by_name(relevance):
    return {column.name: column for column in relevance.columns}


def verdicts(relevance):
    return {column.name: column.verdict for column in relevance.columns}


@pytest.fixture(scope="module")
def linear():
    a, b, c, noise, spare, blur, error = np.random.default_rng(0).normal(size=(7, 300))
    columns = {
        "a": a,
        "b": b,
        "spare": spare,
        "twin": 2 * a,
        "echo": b + 0.6 * blur,
        "c": c,
        "noise": noise,
    }
    return pose(columns, 3 * a + 2 * b + c + 0.3 * error)


def test_each_kind_of_column_gets_its_verdict(linear):
    relevance = explain(*linear, (0, 1, 2))
    assert verdicts(relevance) == {
        "a": "needed",
        "b": "needed",
        "spare": "dispensable",
        "twin": "stand-in",
        "echo": "explained-away",
        "c": "would-help",
        "noise": "irrelevant-alone",
    }
    columns = by_name(relevance)
    assert columns["echo"].explained_by == ("b",)
    assert columns["a"].interchangeable_with == ("twin",)
    assert columns["twin"].interchangeable_with == ("a",)
    assert columns["b"].interchangeable_with == columns["spare"].interchangeable_with == ()
    assert columns["a"].loss_without == linear[0].evaluate(Subsets([(1, 2)])).mean()


def test_xor_needs_columns_that_are_useless_alone():
    a, b, noise = np.random.default_rng(0).integers(2, size=(3, 400))
    relevance = explain(*pose({"a": a, "b": b, "noise": noise, "not a": 1 - a}, a ^ b), (0, 1))
    assert verdicts(relevance) == {
        "a": "needed",
        "b": "needed",
        "noise": "irrelevant-alone",
        "not a": "stand-in",
    }
    assert relevance.loss == 0
    assert all(column.loss_alone > 0.4 for column in relevance.columns)


def test_of_two_chosen_twins_neither_is_needed(linear):
    found = verdicts(explain(*linear, (0, 1, 3), units=[]))
    assert found == {"b": "needed", "a": "dispensable", "twin": "dispensable"}


def test_the_empty_subset_can_be_explained(linear):
    found = verdicts(explain(*linear, ()))
    assert (found["a"], found["noise"]) == ("would-help", "irrelevant-alone")


def test_pooled_scores_and_failures():
    a, noise, error = np.random.default_rng(1).normal(size=(3, 12))
    columns = {"a": a, "twin": a, "holed": np.where(noise > 0, np.nan, noise)}
    one_split = Folds(12, (np.arange(4),))
    found = verdicts(explain(*pose(columns, a + 0.1 * error, one_split), (0,)))
    assert found == {"a": "needed", "twin": "stand-in", "holed": "failed"}


def test_it_is_plain_data_and_a_frame(linear):
    relevance = explain(*linear, (0, 1), units=[3, 6])
    assert relevance.n_unexamined == 3
    assert from_plain(Relevance, to_plain(relevance)) == relevance
    assert relevance.to_frame()["explained_by"].to_list() == [[], [], ["a"], []]


class Counting(Evaluator):
    """Units 0 and 900 each halve the loss, and do the same job."""

    engine, count = "refit", 0

    def evaluate(self, batch):
        self.count += len(batch)
        useful = [bool({0, 900} & set(batch.subset(at))) for at in range(len(batch))]
        return np.outer(np.where(useful, 0.5, 1), np.ones(5))


def test_work_is_bounded_on_thousands_of_columns():
    evaluator = Counting()
    relevance = explain(evaluator, build_constraints(default_names(5000)), (0, 1, 2))
    assert evaluator.count <= 2000 + 2 * 3 + 2
    assert relevance.n_unexamined == 5000 - len(relevance.columns) > 0
    assert by_name(relevance)["x0"].interchangeable_with == ("x900",)
