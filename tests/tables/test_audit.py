import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets
from sklearn.metrics import roc_auc_score

from tests.tables.samples import codes_of, columns_of, study_of

N_ROWS = 400
GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(N_ROWS, 8))
NOISE = GENERATOR.normal(size=N_ROWS)
AMOUNT = X[:, 0] + X[:, 1] + GENERATOR.normal(size=N_ROWS)
CLASS = (AMOUNT > 0).astype(int)
SHUFFLED = GENERATOR.permutation(N_ROWS)


def audit(extra, labels=CLASS, options=None, **wishes):
    columns = {f"m{index}": column for index, column in enumerate(X.T)}
    return study_of(columns | extra | {"y": labels}, options, target="y", **wishes)


def test_an_ordinary_table_gets_no_notice():
    counts = {"price": (1e5 * np.exp(NOISE)).round(), "year": 1600 + SHUFFLED}
    assert audit(counts | {"store_id": SHUFFLED % 12, "num_customer": SHUFFLED % 50}).notices == []


@pytest.mark.parametrize(
    ("name", "values", "code"),
    [
        ("ref", [f"C-{row}" for row in SHUFFLED], "identifier"),
        ("ref", 1000 + SHUFFLED, "identifier"),
        ("CustomerNumber", 7919 * SHUFFLED, "identifier"),
        ("comment", [f"called {row} times about the bill" for row in SHUFFLED], "free-text"),
        ("site", ["A"] * N_ROWS, "constant-columns"),
        ("unused", [np.nan] * N_ROWS, "constant-columns"),
    ],
)
def test_a_useless_column_is_set_aside_unless_overruled(name, values, code):
    study = audit({name: values})
    assert (name in study.dataset.names, columns_of(study.notices, code)) == (False, [name])
    assert name in audit({name: values}, keep=name).dataset.names
    assert name in audit({name: values}, options={"types": {name: "category"}}).dataset.names


def test_one_of_two_copies_is_kept_and_its_twin_is_named():
    study = audit({"twin": X[:, 2], "nearly": np.where(SHUFFLED == 0, 0, X[:, 2])})
    assert study.dataset.names[-2:] == ["m7", "nearly"]
    assert columns_of(study.notices, "duplicate-columns") == ["twin", "m2"]
    assert "m2" not in audit({"twin": X[:, 2]}, keep="twin").dataset.names


@pytest.mark.parametrize("seed", range(5))
def test_redundant_columns_agree_with_a_plain_comparison(seed):
    generator = np.random.default_rng(seed)
    matrix = generator.choice([0.0, -0.0, 1.0, np.nan], size=(4, 150))
    spelled = [str((column + 0.0).tolist()) for column in matrix.T]
    varied = [i for i, column in enumerate(matrix.T) if len(np.unique(column)) > 1]
    kept = [i for i in varied if spelled.index(spelled[i]) == i]
    assert study_of(matrix, labels=[0, 1, 0, 1]).dataset.names == [f"x{i}" for i in kept]
    thin = study_of(sparse.csr_array(matrix), labels=[0, 1, 0, 1])
    summary = f"{150 - len(varied)} are constant and {len(varied) - len(kept)} are copies"
    assert (thin.dataset.X.shape, summary in thin.notices[0].message) == ((4, 150), True)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_duplicate_rows_are_counted_and_kept(form):
    rows = np.r_[:N_ROWS, :25]
    study = study_of(form(X[rows]), labels=CLASS[rows])
    assert (codes_of(study.notices), len(study.dataset.target)) == (["duplicate-rows"], 425)
    assert "25 later rows" in study.notices[0].message


def test_rows_that_repeat_by_chance_are_no_finding():
    assert study_of(X[:, 2:6] > 0, labels=CLASS).notices == []


@pytest.mark.parametrize("seed", range(3))
def test_chance_repeats_among_related_columns_are_told_from_copies(seed):
    generator = np.random.default_rng(seed)
    severity = generator.random((2000, 1)) ** 3
    symptoms = generator.random((2000, 25)) < severity
    assert study_of(symptoms[:, 1:], labels=symptoms[:, 0]).notices == []
    copied = symptoms[np.r_[:2000, :150]]
    assert codes_of(study_of(copied[:, 1:], labels=copied[:, 0]).notices) == ["duplicate-rows"]


def test_copies_are_found_beside_a_single_measurement():
    rows = np.r_[:N_ROWS, :10]
    table = np.column_stack([X[:, 2], X[:, 3] > 0])[rows]
    assert codes_of(study_of(table, labels=CLASS[rows]).notices) == ["duplicate-rows"]


def test_rare_classes():
    study = audit({}, labels=np.where(SHUFFLED < 3, "rare", np.where(CLASS, "a", "b")))
    assert codes_of(study.notices) == ["rare-classes"]
    assert "rare (3)" in study.notices[0].message


@pytest.mark.parametrize("name", ["patient_id", "who"])
def test_a_repeated_subject_suggests_a_group(name):
    subjects = SHUFFLED // 10
    extra = {name: subjects} | (
        {"sex": subjects % 2, "site": subjects % 7} if name == "who" else {}
    )
    assert columns_of(audit(extra).notices, "repeated-subject") == [name]
    assert audit(extra, group=name).notices == []


@pytest.mark.parametrize(
    ("labels", "name", "values"),
    [
        (CLASS, "flag", np.where(SHUFFLED < 12, 1 - CLASS, CLASS)),
        (CLASS, "desk", np.where(CLASS, np.array(["a", "c"])[SHUFFLED % 2], "b")),
        (CLASS, "left_on", np.where(CLASS & (SHUFFLED < 100), NOISE, np.nan)),
        (CLASS, "call_duration", AMOUNT + 1.5 * NOISE),
        (AMOUNT, "tax", np.exp(AMOUNT + 0.2 * NOISE)),
        (np.digitize(AMOUNT, [-1, 1]), "band", -AMOUNT),
    ],
)
def test_a_leak_suspect_is_named_and_left_in(labels, name, values):
    study = audit({name: values}, labels=labels)
    assert columns_of(study.notices, "leak-suspect") == [name]
    assert name in study.dataset.names


def test_the_solo_score_is_the_auc():
    leak = AMOUNT + 0.3 * NOISE
    assert f"AUC of {roc_auc_score(CLASS, leak):.3f}" in audit({"leak": leak}).notices[0].message


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_leak_among_many_columns(form):
    wide = np.random.default_rng(1).poisson(0.1, (N_ROWS, 600)).astype(float)
    wide[:, 321] = CLASS
    assert columns_of(study_of(form(wide), labels=CLASS).notices, "leak-suspect") == ["x321"]


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_strong_honest_predictors_are_not_suspects(name):
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    study = study_of(bunch.frame, target="target")
    assert {"leak-suspect", "identifier", "repeated-subject"}.isdisjoint(codes_of(study.notices))
    assert (study.dataset.classes is None) == (name == "diabetes")


def test_the_luckiest_of_many_noise_columns_is_not_a_suspect():
    for seed in range(10):
        noise = np.random.default_rng(seed).normal(size=(16, 2000))
        assert "leak-suspect" not in codes_of(study_of(noise, labels=[0, 1] * 8).notices)
