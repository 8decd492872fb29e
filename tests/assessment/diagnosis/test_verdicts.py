import pytest

from fewest import InputError
from fewest.assessment.diagnosis import verdict


@pytest.mark.parametrize(
    ("losses", "options", "expected"),
    [
        ((0.0, 0.25, 0.5), {}, ("overfitting", "yes")),
        ((0.0, 0.25, 0.5, 0.0), {}, ("overfitting", "no")),
        ((0.0, 0.5, 0.5), {}, ("overfitting", "unclear")),
        ((0.0, 0.5, 0.5, -0.03), {"slope_error": 0.03}, ("overfitting", "unclear")),
        ((0.39, 0.4, 0.5), {}, ("underfitting", "no")),
        ((0.39, 0.4, 0.5), {"floor": 0.39}, ("balanced", "no")),
        ((0.1, 0.11, 0.5), {"more_flexible": 0.03}, ("underfitting", "no")),
        ((0.05, 0.08, 0.5, -0.03), {}, ("balanced", "yes")),
        ((0.01, 0.02, 0.5), {}, ("balanced", "unclear")),
        ((0, 0, 0), {}, ("balanced", "no")),
    ],
)
def test_readings(losses, options, expected):
    found = verdict(*losses, **options)
    assert (found.fit, found.more_rows_help) == expected


def test_a_root_mean_square_is_read_as_its_square_in_any_unit():
    assert verdict(600, 610, 1000, metric="rmse") == verdict(0.6**2, 0.61**2, 1)


def test_a_loss_must_be_a_number():
    with pytest.raises(InputError, match="nan"):
        verdict(0.1, float("nan"), 0.5)
