"""Numbers too large or too small to compute with."""

import numpy as np
import pytest
from scipy import sparse

import fewest
from fewest import InputError
from fewest.tables import build_study, read_table

X = np.random.default_rng(0).normal(size=(40, 3))
Y = 2 * X[:, 1] + 0.3 * np.random.default_rng(1).normal(size=40)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_a_huge_cell_is_named_by_its_row_in_the_table(layout):
    values, target = X.copy(), Y.copy()
    values[9, 2], values[3, 0], target[0] = -1e200, np.nan, np.nan
    with pytest.raises(InputError, match=r"'x2' holds -1e\+200 in row 10,"):
        build_study(read_table(layout(values)), target=target)


@pytest.mark.parametrize("column", ["height", "yield"])
def test_the_remedy_for_a_no_data_value_works(tmp_path, column):
    lines = [f"{height},{amount}" for height, amount in zip(X[:, 1], Y, strict=True)]
    marker = "-1.7976931348623157E+308"
    lines[4] = f"{marker},1" if column == "height" else f"1,{marker}"
    (path := tmp_path / "field.csv").write_text("\n".join(["height,yield", *lines]))
    with pytest.raises(InputError, match=f"'{column}' holds .* in row 5,") as refusal:
        fewest.select(path, "yield")
    spelling = str(refusal.value).split("--missing=")[1].split(". ")[0]
    result = fewest.select(path, "yield", missing=[spelling], effort="quick", assess="none")
    assert result.features == ["height"]


@pytest.mark.parametrize(("scale", "words"), [(1e100, "the limit is"), (1e-100, "too small")])
def test_a_target_out_of_range_is_refused(scale, words):
    with pytest.raises(InputError, match=words):
        fewest.select(X, Y * scale, task="regression")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("of_columns", "of_target"), [(1e99, 1e59), (1, 1e-60)])
def test_just_inside_the_limits_the_answer_only_changes_its_units(of_columns, of_target):
    options = {"task": "regression", "effort": "quick"}
    plain, scaled = (
        fewest.select(X * a, Y * b, **options) for a, b in ((1, 1), (of_columns, of_target))
    )
    assert scaled.features == plain.features
    assert scaled.estimate.high / of_target == pytest.approx(plain.estimate.high)
