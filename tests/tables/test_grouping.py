"""Subjects, replicates, copies and batches stay in one fold."""

import numpy as np
import pandas as pd
import pytest

import fewest
from fewest import InputError
from tests.tables.samples import codes_of, columns_of, study_of


def visits(n=40, k=5, width=5, noise=0.05, seed=0):
    """Pure noise, with each subject measured ``k`` times, and each row's subject."""
    random = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(n), k)
    X = random.normal(size=(n, width))[subjects] + noise * random.normal(size=(n * k, width))
    labels = random.permutation(["ill", "well"] * (n // 2))[subjects]
    order = random.permutation(n * k)
    return pd.DataFrame(X[order]).add_prefix("m").assign(y=labels[order]), subjects[order]


def groups_of(frame, **wishes):
    return study_of(frame, target="y", **wishes).dataset.rows.groups


def are_whole(subjects, groups):
    return groups is not None and pd.Series(groups).groupby(subjects).nunique().max() == 1


def are_the_same(subjects, groups):
    return are_whole(subjects, groups) and are_whole(groups, subjects)


FRAME, SUBJECTS = visits(noise=1.0)
"""So noisy that only a column can tell the subjects."""
TURN = pd.Series(SUBJECTS).groupby(SUBJECTS).cumcount().to_numpy()


@pytest.mark.parametrize(
    "name",
    ["patient_id", "Subject", "USUBJID", "Patientennummer", "id_paciente", "mouse", "sample_id"],
)
@pytest.mark.parametrize("spelling", ["P{:03}".format, int, float])
def test_a_column_of_subjects_becomes_the_groups(name, spelling):
    study = study_of(FRAME.assign(**{name: list(map(spelling, SUBJECTS))}), target="y")
    assert are_the_same(SUBJECTS, study.dataset.rows.groups)
    assert name not in study.dataset.names
    (notice,) = (each for each in study.notices if each.code == "repeated-subject")
    assert (notice.acted, notice.columns, "--group none" in notice.message) == (True, (name,), True)


@pytest.mark.parametrize(
    "form",
    [
        "P{0:02}_{1}",
        "s{0}-rep{1}",
        "{0}{2}",
        "P{0} ({1})",
        "r{1}_M{0}",
        "A-{0}_{1}.txt",
        "K{0}R{1}",
    ],
)
def test_replicates_are_told_by_their_identifiers(form):
    names = [
        form.format(one, turn, "abcde"[turn]) for one, turn in zip(SUBJECTS, TURN, strict=True)
    ]
    assert are_the_same(SUBJECTS, groups_of(FRAME.assign(spectrum=names)))
    assert are_the_same(SUBJECTS, groups_of(FRAME.set_axis(names)))


def test_subjects_are_found_wherever_they_are_and_however_spelled():
    names = pd.Series(SUBJECTS).map("P{}".format)
    mixed = names.where(TURN % 2 == 0, names.str.lower())
    assert are_the_same(SUBJECTS, groups_of(FRAME.assign(patient=mixed)))
    assert are_the_same(SUBJECTS, groups_of(FRAME.assign(who=mixed), group="who"))
    assert are_the_same(SUBJECTS, groups_of(FRAME.assign(patient=names), drop="patient"))
    assert are_the_same(SUBJECTS, groups_of(FRAME.set_axis(pd.Index(names, name="patient"))))
    assert are_the_same(SUBJECTS, groups_of(FRAME.assign(患者=names)))
    lacking = groups_of(FRAME.assign(patient=names.mask(SUBJECTS == 0)))
    assert lacking.max() + 1 == 39 + 5


@pytest.mark.parametrize(
    ("n", "k", "width", "noise"),
    [(40, 5, 5, 0.05), (60, 2, 8, 0.1), (24, 4, 30, 0.3), (30, 3, 500, 0.8), (12, 20, 20, 0.2)],
)
@pytest.mark.parametrize("seed", range(2))
def test_replicates_are_found_without_an_identifier(n, k, width, noise, seed):
    frame, subjects = visits(n, k, width, noise, seed)
    groups = groups_of(frame)
    assert are_whole(subjects, groups)
    assert groups.max() + 1 >= 0.75 * n


@pytest.mark.parametrize("width", [3, 5, 30, 300])
@pytest.mark.parametrize("draw", ["normal", "lognormal", "standard_cauchy", "poisson"])
def test_independent_rows_are_left_alone(width, draw):
    for seed in range(3):
        random = np.random.default_rng(seed)
        X = getattr(random, draw)(size=(150, width), **({"lam": 9} if draw == "poisson" else {}))
        names = [f"{random.integers(60)}-{row}" for row in range(150)]
        assert groups_of(pd.DataFrame(X).assign(ref=names, y=X[:, 0] > np.median(X[:, 0]))) is None


@pytest.mark.parametrize(
    "traits", [{"k": 37 * SUBJECTS}, {"weight": np.sin(SUBJECTS), "b": SUBJECTS % 7}]
)
def test_subjects_are_told_by_a_value_that_they_keep(traits):
    assert are_the_same(SUBJECTS, groups_of(FRAME.assign(**traits)))


@pytest.mark.parametrize("rows", [np.r_[:200, :200], np.r_[:200, :60]])
def test_copies_that_differ_in_their_source_stay_together(rows):
    frame = visits(200, 1)[0].iloc[rows].reset_index(drop=True)
    assert are_whole(rows, groups_of(frame.assign(source=np.arange(len(rows)) >= 200)))


def test_classes_that_lie_far_apart_are_no_subjects():
    frame, kinds = visits(12, 15, 20, 0.2)
    names = [f"kind{kind}_{row}" for row, kind in enumerate(kinds)]
    study = study_of(frame.assign(ref=names, y=[f"k{kind}" for kind in kinds]), target="y")
    assert (study.dataset.rows.groups, codes_of(study.notices)) == (None, ["identifier"])


def test_copies_stay_together_unless_they_are_too_few_to_matter():
    frame, _ = visits(400, 1)
    rows = np.r_[:400, :40]
    assert are_the_same(rows, groups_of(frame.iloc[rows].reset_index(drop=True)))
    assert groups_of(frame.iloc[np.r_[:400, 0]].reset_index(drop=True)) is None


def test_noise_with_repeated_subjects_is_not_predicted():
    frame, _ = visits()
    options = {"effort": "quick", "models": "neighbours", "cv": 3, "sizes": [5]}
    assert fewest.select(frame, "y", **options).estimate.high > 0.45
    assert fewest.select(frame, "y", group="none", **options).estimate.value < 0.1


@pytest.mark.parametrize(
    "ward", [SUBJECTS % 5, TURN, (SUBJECTS + (TURN == 0) * (SUBJECTS < 9)) % 5]
)
def test_subjects_stay_whole_whatever_else_is_the_group(ward):
    frame = FRAME.assign(patient=SUBJECTS, ward=ward)
    groups = groups_of(frame, group="ward")
    assert are_whole(SUBJECTS, groups)
    assert groups.max() + 1 == 5
    assert are_the_same(ward, groups_of(frame, group="ward,none"))


def test_patients_that_each_site_numbers_afresh_are_not_one():
    frame, _ = visits(200, 1)
    frame = frame.assign(ward=np.arange(200) // 40, patient=np.arange(200) % 40)
    assert are_the_same(frame.ward.to_numpy(), groups_of(frame, group="ward"))


def test_overruled_subjects_are_still_reported():
    study = study_of(FRAME.assign(patient=SUBJECTS), target="y", group="none")
    (notice,) = (each for each in study.notices if each.code == "repeated-subject")
    assert (study.dataset.rows.groups, notice.acted) == (None, False)


def test_later_rows_need_not_have_the_subjects_that_the_audit_found():
    frame = FRAME.assign(patient=SUBJECTS.astype(float))
    schema = study_of(frame, target="y").schema
    assert are_the_same(SUBJECTS, schema.encode_outcome(schema.read(frame)).rows.groups)
    for later in (FRAME, frame.assign(patient=frame.patient.mask(TURN == 0))):
        assert schema.encode_outcome(schema.read(later)).rows.groups is None


def batches(shares=(0.85, 0.8, 0.2, 0.15), shift=0.7, marker=0.0):
    random, batch = np.random.default_rng(0), np.repeat(np.arange(len(shares)), 30)
    ill = random.random(len(batch)) < np.array(shares)[batch]
    X = random.normal(size=(len(batch), 60)) + shift * random.normal(size=(len(shares), 60))[batch]
    return pd.DataFrame(X + marker * ill[:, None]).add_prefix("g").assign(y=ill), batch


@pytest.mark.parametrize("name", ["batch", "Plate ID", "seq_run", "Zentrum", "site"])
@pytest.mark.parametrize("spelling", [int, "b{}".format])
def test_a_named_batch_is_held_out_whole(name, spelling):
    frame, batch = batches()
    study = study_of(frame.assign(**{name: list(map(spelling, batch))}), target="y")
    assert are_the_same(batch, study.dataset.rows.groups)
    assert (columns_of(study.notices, "batch-effect"), name in study.dataset.names) == (
        [name],
        False,
    )


def test_a_batch_without_such_a_name_is_reported():
    frame, batch = batches()
    study = study_of(frame.assign(colour=np.array(list("rgbk"))[batch]), target="y")
    assert [(each.code, each.acted) for each in study.notices] == [("batch-effect", False)]


@pytest.mark.parametrize("harmless", [{"shares": (0.5,) * 4}, {"shift": 0, "marker": 1.0}])
def test_a_batch_that_cannot_pass_for_a_signal_is_left_alone(harmless):
    frame, batch = batches(**harmless)
    assert groups_of(frame.assign(batch=batch)) is None


def test_a_class_with_a_batch_to_itself_is_refused():
    frame, batch = batches((1, 0))
    with pytest.raises(InputError, match=r"'batch' to itself.*--group none"):
        groups_of(frame.assign(batch=batch))
    assert groups_of(frame.assign(batch=batch), group="none") is None
