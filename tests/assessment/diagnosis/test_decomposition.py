import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from fewest import InputError
from fewest.assessment.diagnosis import decompose, least_squares_terms, neighbours_terms


def square(X):
    return X[:, 0] ** 2


def test_known_squared_terms():
    parts = decompose([[1], [2], [3], [6]], [2])
    assert (parts.loss, parts.bias, parts.variance, parts.noise) == (4.5, 1, 3.5, None)


@pytest.mark.parametrize(
    ("right", "expected"), [(7, (0.34, 0.04, 0, 0.3)), (3, (0.66, -0.04, 1, -0.3))]
)
def test_known_zero_one_terms(right, expected):
    predictions = [["yes"] * 10] * right + [["no"] * 10] * (10 - right)
    parts = decompose(predictions, ["yes"] * 9 + ["no"], loss="zero_one", truth=["yes"] * 10)
    assert (parts.loss, parts.noise, parts.bias, parts.variance) == approx(expected)
    assert parts.spread == approx(0.3)


def test_with_several_classes_only_votes_for_the_true_label_earn_credit():
    parts = decompose([[label] for label in "aaaaabbbcc"], ["c"], loss="zero_one")
    assert (parts.loss, parts.bias, parts.variance, parts.spread) == approx((0.8, 1, -0.2, 0.5))


@pytest.mark.parametrize("loss", ["squared", "zero_one"])
@pytest.mark.parametrize("has_truth", [False, True])
def test_terms_add_up_and_weights_act_as_copies(loss, has_truth):
    random = np.random.default_rng(0)
    table, copies = random.integers(4, size=(9, 30)), random.integers(3, size=30)

    def split(table, **options):
        return decompose(
            table[2:], table[0], loss=loss, truth=table[1] if has_truth else None, **options
        )

    parts = split(table, sample_weight=copies)
    assert sum(parts.terms().values()) == approx(parts.loss)
    assert parts.terms() == approx(split(table.repeat(copies, axis=1)).terms())


def test_known_closed_forms():
    nearest = neighbours_terms([0, 0.5, -0.5, 1, -1, 9], [0], truth=square, noise_variance=1)
    assert nearest.loss == approx(1.45)
    variances = [
        least_squares_terms(range(6), at, noise_variance=1).variance for at in ([5], [10], None)
    ]
    assert variances == approx([0.523810, 3.380952, 2 / 6], abs=1e-6)


def test_least_squares_varies_more_at_new_rows():
    draws = np.random.default_rng(0).standard_normal((400, 2, 30, 20))
    variances = [
        least_squares_terms(*pair, noise_variance=1, intercept=False).variance for pair in draws
    ]
    assert np.mean(variances) == approx(20 / 9, rel=0.06)


@pytest.mark.parametrize(
    ("model", "closed_form"),
    [(KNeighborsRegressor(), neighbours_terms), (LinearRegression(), least_squares_terms)],
)
def test_closed_forms_match_refitting_on_fresh_noise(model, closed_form):
    random = np.random.default_rng(0)
    X, at = random.standard_normal((2, 40, 2))
    targets = square(X)[:, None] + random.normal(scale=2, size=(40, 4000))
    simulated = decompose(model.fit(X, targets).predict(at).T, square(at))
    exact = closed_form(X, at, truth=square, noise_variance=4)
    assert (exact.bias, exact.variance) == approx((simulated.bias, simulated.variance), rel=0.05)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: decompose([["a"]], ["a"]), "zero_one"),
        (lambda: decompose([1, 2], [1, 2]), "shape"),
        (lambda: least_squares_terms([[1, 1], [2, 2], [3, 3]], noise_variance=1), "dependent"),
        (lambda: neighbours_terms([1, 2], [0], truth=square, noise_variance=1), "fewer"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()
