from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewest.core.batches import Additions
from fewest.core.folds import draw_folds
from fewest.engines import logistic_kernels, vector_kernels
from fewest.wrapper.incremental import make_evaluator
from tests.builders import changed
from tests.engines.contract import SPLITTERS, check_walk, make_problem, refit_losses


def tight(**options):
    return LogisticRegression(**{"solver": "newton-cholesky", "tol": 1e-12} | options)


def walk(model, problem, most_refitted=0, **options):
    options |= {"engine": "logistic", "tolerance": 1e-5, "most_refitted": most_refitted}
    return check_walk(model, problem, steps=3, **options)


@pytest.mark.parametrize("table", ["plain", "constant", "duplicate", "collinear", "wide"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_awkward_tables(table, n_classes):
    problem = make_problem(table, n_classes=n_classes, metric="log_loss")
    walk(tight(), problem, start=(0, 4, 6) if n_classes == 2 else ())


def test_shifted_columns_fit_as_centred_ones_do():
    batch = Additions((0, 1), np.arange(2, 8))
    plain, shifted = (
        make_evaluator(tight(), make_problem(table, n_classes=3, metric="log_loss")).evaluate(batch)
        for table in ("plain", "shifted")
    )
    np.testing.assert_allclose(shifted, plain, atol=1e-6)


def test_badly_scaled_columns():
    problem = make_problem(n_classes=2, metric="log_loss")
    walk(tight(), changed(problem, X=problem.X * [1e4, 1e-6, 1, 1e3, 1e-3, 1, 1e5, 10]))


@pytest.mark.parametrize(("position", "splitter"), list(enumerate(SPLITTERS)))
def test_splitters_weights_and_bundles(position, splitter):
    metric, n_classes = ("ber", "auc", "f1")[position % 3], 2 + position // 3
    problem = make_problem(
        n_classes=n_classes, metric=metric, splitter=splitter, weighted=True, bundled=True
    )
    walk(tight(class_weight="balanced"), problem, threads=2)


@pytest.mark.parametrize(
    "options",
    [
        {"C": 1e3},
        {"C": 1e-3, "class_weight": {"a": 3}},
        {"fit_intercept": False},
        {"solver": "liblinear", "intercept_scaling": 0.5},
    ],
)
def test_options_on_sparse_data(options):
    walk(tight(**options), make_problem(n_classes=2, metric="brier", is_sparse=True))


def test_nearly_separable_classes():
    problem = make_problem(n_classes=2, metric="log_loss")
    problem.X[:, 1] += 8 * problem.target
    walk(tight(C=100), problem, start=(0, 1))


def test_an_empty_column_and_balanced_classes_give_the_first_class():
    problem, target = (
        make_problem("constant", n_classes=2, metric="f1", n_rows=60),
        np.arange(60) % 2,
    )
    problem = changed(problem, target=target, folds=draw_folds(60, 3, classes=target))
    evaluator = make_evaluator(tight(), problem)
    losses = evaluator.evaluate(Additions((), np.array([5])))
    np.testing.assert_allclose(losses[0], refit_losses(LogisticRegression(), problem, (5,)))
    assert evaluator.n_refitted == 0


def test_behind_steps():
    model = make_pipeline(SimpleImputer(), StandardScaler(), tight())
    walk(model, make_problem("missing", n_classes=3, metric="error"))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"C": np.inf}, "penalty"),
        ({"max_iter": 5}, "max_iter"),
        ({"solver": "liblinear"}, "multinomial"),
        ({"class_weight": {"z": 2}}, "class_weight"),
    ],
)
def test_obstacles(options, reason):
    assert reason in make_evaluator(LogisticRegression(**options), make_problem(n_classes=3)).reason


def test_an_edit_to_the_vector_kernels_renews_the_cached_solver():
    source = Path(vector_kernels.__file__).read_text(encoding="utf-8")
    assert sha256(source.encode()).hexdigest()[:12] == logistic_kernels.VECTOR_KERNELS_DIGEST
