"""Codes for missing values, twins, spellings and indexes: what the audit settles in reading."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fewest
from fewest import InputError
from tests.tables.samples import codes_of, study_of

RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(size=(2, 300))
FRAME = pd.DataFrame({"a": A, "b": B, "y": A + B / 2})
IS_CODED = np.arange(300) % 10 == 0
MONTHS, SCALE = (30 + 8 * A).round(), np.arange(300) % 7 % 5 + 1
FAST = {"effort": "quick", "assess": "none", "models": "ridge"}


def coded(rest, codes):
    values = np.array(rest, dtype=float)
    values[IS_CODED] = np.resize(codes, IS_CODED.sum())
    return values


@pytest.mark.parametrize(
    ("rest", "codes"),
    [
        (A, [-999]),
        (A, [-999, -888, 9999]),
        (A, [-999.9]),
        (MONTHS, [-9, -8, -7]),
        (MONTHS, [-1, -2, -3]),
        (MONTHS, [777, 999]),
        (SCALE, [97, 98, 99]),
        (SCALE, [-1]),
        (A > 0, [-9]),
    ],
)
@pytest.mark.parametrize("dtype", [float, np.float32, str])
def test_codes_are_missing_now_and_in_later_tables(rest, codes, dtype):
    values = coded(rest, codes)
    frame = FRAME.assign(a=values.astype(dtype))
    study = study_of(frame, target="y")
    assert np.isnan(study.dataset.X[:, 0]).tolist() == IS_CODED.tolist()
    later = study.schema.encode(study.schema.read({"a": [codes[0], 1.0], "b": codes[:1] * 2}))[0]
    assert np.isnan(later).tolist() == [[True, False], [False, False]]
    assert not np.isnan(study_of(frame, {"missing": "none"}, target="y").dataset.X).any()


@pytest.mark.parametrize(
    "values",
    [
        (10 * A).round(),
        (10 + 4 * A).round().clip(-1),
        10 * (A + 2).round().clip(-2),
        np.sign(A),
        np.resize([9, 29, 99], 300),
        (70 + 20 * A).round().clip(0, 99),
        coded(np.exp(7 + 1.3 * A).round(), [99999]),
        np.exp(50 + 3 * A),
    ],
)
def test_ordinary_numbers_are_no_codes(values):
    assert not np.isnan(study_of(FRAME.assign(a=values), target="y").dataset.X).any()


@pytest.mark.parametrize("rest", [A, SCALE, A > 0])
def test_rows_whose_target_is_a_code_are_left_out(rest):
    frame = FRAME.assign(y=coded(rest, [-999]))
    study = study_of(frame, target="y")
    assert study.labelled.tolist() == np.flatnonzero(~IS_CODED).tolist()
    later = study.schema.encode_outcome(study.schema.read(frame))
    assert later.labelled.tolist() == study.labelled.tolist()


def test_a_total_loss_in_the_target_is_kept():
    assert study_of(FRAME.assign(y=coded(5 * A, [-100])), target="y").dataset.n_rows == 300


@pytest.mark.parametrize(
    "index", [np.arange(300), 7 * np.arange(300), [f"s{i}" for i in range(300)]]
)
@pytest.mark.parametrize("role", ["target", "labels"])
def test_values_are_paired_by_their_index(index, role):
    frame = FRAME.assign(w=1 + SCALE).set_axis(index)
    shuffled = frame.sample(frac=1, random_state=0)
    study = study_of(frame[["a", "b"]], weight=shuffled.w, **{role: shuffled.y})
    assert study.dataset.target.tolist() == FRAME.y.tolist()
    assert study.dataset.weights.tolist() == frame.w.tolist()
    later = study.schema.encode_outcome(study.schema.read(frame[["a", "b"]]), shuffled.y)
    assert later.target.tolist() == FRAME.y.tolist()


@pytest.mark.parametrize("costs", [{"a": 100, "b": 1, "twin": 1}, {"*": 9, "tw*": 1}, [100, 1, 1]])
def test_the_cheaper_twin_stays(costs):
    assert study_of(FRAME.assign(twin=A), target="y", costs=costs).dataset.names == ["b", "twin"]


def test_a_twin_in_a_bundle_stays():
    assert "twin" in study_of(FRAME.assign(twin=A), target="y", bundled="twin").dataset.names


@pytest.mark.parametrize(
    ("spellings", "effect", "n_levels"),
    [
        (["mM", "MM"], 0, 2),
        (["AA", "Aa", "aa"], 0, 3),
        (["Co", "CO"], 2, 2),
        (["ny", "NY", "LA"], 0, 2),
    ],
)
def test_letter_case_is_kept_where_it_has_a_meaning(spellings, effect, n_levels):
    level = np.arange(300) % len(spellings)
    frame = FRAME.assign(a=np.array(spellings)[level], y=B + effect * level)
    study = study_of(frame, target="y")
    assert len(np.unique(study.dataset.X[:, 0])) == n_levels
    assert ("merged-spellings" in codes_of(study.notices)) == (n_levels < len(spellings))


def test_a_rank_is_no_identifier():
    assert (
        "sales_rank" in study_of(FRAME.assign(sales_rank=FRAME.a.rank()), target="y").dataset.names
    )


def test_empty_sparse_columns_are_no_candidates():
    columns = np.array([5, 2_000_000, 9_999_999])
    cells = (np.repeat(np.arange(300), 3), np.tile(columns, 300))
    X = sparse.csr_array((np.column_stack([A, B, A * B]).ravel(), cells))
    assert study_of(X, target=A, keep="x7").dataset.names == ["x5", "x7", "x2000000", "x9999999"]


def test_two_targets_are_refused():
    with pytest.raises(InputError, match="one target, but got 'a', 'y'"):
        study_of(FRAME, target=["a", "y"])


def test_columns_that_cannot_be_matched_are_refused():
    frame = FRAME.assign(b=100 + 10 * B)
    unnamed = fewest.select(frame[["a", "b"]].to_numpy(), frame.y.to_numpy(), **FAST)
    with pytest.raises(InputError, match="Training had no names"):
        unnamed.predict(frame[["b", "a"]])
    numbered = pd.DataFrame(frame[["a", "b"]].to_numpy())
    assert unnamed.predict(numbered[[1, 0]]).tolist() == unnamed.predict(numbered).tolist()
    with pytest.raises(InputError, match="as if in another order"):
        fewest.select(frame, "y", **FAST).predict(frame[["b", "a"]].to_numpy())


def test_counts_are_not_predicted_without_their_exposure():
    frame = FRAME.assign(years=SCALE, y=RANDOM.poisson(SCALE * np.exp(A / 2)))
    result = fewest.select(frame, "y", exposure="years", **FAST | {"models": "poisson"})
    with pytest.raises(InputError, match="'years' as the exposure"):
        result.predict(FRAME)
