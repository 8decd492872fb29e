import numpy as np
import pytest
from pytest import approx
from scipy import linalg, sparse
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from fewest import virtual_leave_one_out
from fewest.engines.virtual.sample import FitRows
from fewest.engines.virtual.span import machines
from tests.engines.virtual.reference import refitted, table


def machines_of(model, X, y):
    return machines(FitRows.checked([], model, X, y, None).fit(model, np.arange(len(y))))


def error_counts(machine):
    """The leave-one-out errors that each published rule counts, to measure the span rule by."""
    duals, kernel = np.abs(machine.coefficients), machine.kernel
    margins = np.sign(machine.coefficients) * machine.decisions[machine.rows]
    slack, radius = np.maximum(0, 1 - margins), np.ptp(kernel)
    counted = {
        "support vectors": duals > 0,
        "xi-alpha bound": 2 * duals * radius + slack >= 1,
        "xi-alpha estimate": duals * radius + slack >= 1,
        "Jaakkola-Haussler": duals * kernel.diagonal() >= margins,
        "Opper-Winther": duals / linalg.pinvh(kernel, rtol=0).diagonal() >= margins,
        "span": duals * machine.squared_spans() >= margins,
    }
    return {rule: int(rows.sum()) for rule, rows in counted.items()}


def test_known_counts_on_iris():
    X, y = (part[50:] for part in load_iris(return_X_y=True))
    model = SVC(gamma=0.5, tol=1e-9)
    assert list(error_counts(machines_of(model, X, y)[0, 1]).values()) == [32, 24, 21, 21, 3, 4]
    assert (virtual_leave_one_out(model, X, y).predictions != y).sum() == 4
    assert (refitted(model, X, y) != y).sum() == 5
    assert (virtual_leave_one_out(model.set_params(C=10), X, y).predictions != y).sum() == 10
    assert (refitted(model, X, y) != y).sum() == 6


def test_known_counts_on_breast_cancer():
    X, y = load_breast_cancer(return_X_y=True)
    X, model = scale(X), SVC(gamma=1 / 30, tol=1e-9)
    machine = machines_of(model, X, y)[0, 1]
    assert list(error_counts(machine).values()) == [119, 91, 62, 62, 10, 14]
    # Only a support vector can be misjudged when it is left out.
    splits = [(np.delete(np.arange(len(y)), row), [row]) for row in machine.rows]
    assert (
        sum(
            model.fit(X[train], y[train]).predict(X[test])[0] != y[test][0]
            for train, test in splits
        )
        == 13
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
def test_the_unpacked_machines_are_those_of_the_model(kernel, form):
    X, y, _ = table(n_classes=3)
    model = SVC(kernel=kernel, decision_function_shape="ovo")
    decisions = [machine.decisions for machine in machines_of(model, form(X), y).values()]
    assert -np.transpose(decisions) == approx(model.fit(form(X), y).decision_function(form(X)))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_exact_while_every_row_stays_a_free_support_vector(n_classes):
    X, y, weights = table(24, 40, n_classes)
    model = SVC(C=100, gamma=0.05, tol=1e-9)
    result = virtual_leave_one_out(model, X, y, sample_weight=weights + 0.5)
    assert result.outputs == approx(
        refitted(model, X, y, weights + 0.5, "decision_function"), abs=1e-5
    )
    assert not result.exact


def test_without_free_vectors_rows_are_left_out_for_real():
    X, y, _ = table(n_classes=2)
    model = SVC(C=1e-3, gamma=0.2)
    result = virtual_leave_one_out(model, X, y)
    assert result.n_refitted == 30
    assert list(result.predictions) == list(refitted(model, X, y))
