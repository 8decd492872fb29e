"""Which of two classes is the positive one, where the user does not say."""

import pytest

from fewest.tables import build_study, read_table


def study(labels, **options):
    table = read_table({"x": range(20), "y": list(labels) * 10, "z": [0.5, 1.5, 3, 4] * 5})
    return build_study(table, target="y", **options).dataset


@pytest.mark.parametrize(
    ("positive", "other"),
    [
        ("bad", "not bad"),
        ("Default", "No Default"),
        ("fraud", "non-fraud"),
        ("Fraud", "NotFraud"),
        ("churn", "no_churn"),
        ("disease", "disease-free"),
        ("attended", "did not attend"),
        ("cancer", "negative"),
        ("complication", "without complications"),
        ("yes", "no"),
        ("positive", "negative"),
        ("triple negative", "luminal"),
        ("notable", "common"),
        ("unemployed", "employed"),
    ],
)
def test_a_class_that_the_other_denies_is_positive(positive, other):
    data = study((other, positive))
    assert data.classes.tolist() == [other, positive]
    assert data.target.tolist() == [0, 1] * 10


def test_the_user_may_name_the_denial():
    assert study(("bad", "not bad"), positive="not bad").classes.tolist() == ["bad", "not bad"]
