import numpy as np
import pytest
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from fewest.core.folds import draw_folds
from fewest.wrapper.incremental import make_evaluator
from tests.builders import changed
from tests.engines.contract import SPLITTERS, TABLES, check_walk, make_problem

MODELS = [GaussianNB(), BernoulliNB(binarize=1.0), MultinomialNB(alpha=0.3)]


@pytest.mark.parametrize("table", TABLES)
def test_awkward_tables(table):
    problem = make_problem(table, n_classes=3, metric="log_loss")
    # A column that varies only among a fold's test rows drowns the other columns' digits.
    share = 0.5 if table == "constant" else 0
    check_walk(GaussianNB(), problem, engine="gaussian-bayes", steps=4, most_refitted=share)


def test_smoothing_follows_the_widest_column():
    problem = make_problem("scaled", n_classes=2, metric="brier", weighted=True)
    model = GaussianNB(var_smoothing=0.1, priors=[0.3, 0.7])
    check_walk(model, problem, start=(1, 2, 3), most_refitted=0)


@pytest.mark.parametrize(("position", "splitter"), list(enumerate(SPLITTERS)))
def test_splitters_weights_and_bundles(position, splitter):
    problem = make_problem("counts", n_classes=2, splitter=splitter, weighted=True, bundled=True)
    check_walk(MODELS[position % 3], problem, steps=3, most_refitted=0.2)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_tied_probabilities(model, n_classes):
    check_walk(model, make_problem("counts", n_classes=n_classes, metric="auc"), steps=3)


@pytest.mark.parametrize("model", [BernoulliNB(), MultinomialNB(), MultinomialNB(fit_prior=False)])
def test_balanced_sparse_counts_tie_often_but_seldom_need_a_refit(model):
    problem, target = make_problem("binary", n_classes=2, n_rows=60), np.arange(60) % 2
    folds = draw_folds(60, 3, classes=target)
    problem = changed(problem, X=sparse.csc_array(problem.X), target=target, folds=folds)
    check_walk(model, problem, steps=3, most_refitted=0.35)


@pytest.mark.parametrize(
    "steps",
    [
        (StandardScaler(), GaussianNB()),
        (StandardScaler(), BernoulliNB(class_prior=[0.6, 0.4])),
        (MinMaxScaler(), MultinomialNB()),
    ],
)
def test_behind_steps(steps):
    problem = make_problem("missing", n_classes=2, metric="log_loss")
    check_walk(make_pipeline(SimpleImputer(), *steps), problem, steps=2)


def test_negative_counts_fail_as_a_refit_does():
    problem = make_problem("counts", n_classes=2)
    problem.X[:, 3] -= 1
    assert check_walk(MultinomialNB(), problem, steps=2).failures


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (GaussianNB(priors=[0.5, 0.6]), "priors"),
        (GaussianNB(var_smoothing=-1), "var_smoothing"),
        (MultinomialNB(alpha=0), "alpha"),
        (MultinomialNB(class_prior=[1.0]), "class_prior"),
        (BernoulliNB(binarize=-1), "binarize"),
    ],
)
def test_obstacles(model, reason):
    assert reason in make_evaluator(model, make_problem(n_classes=2)).reason
