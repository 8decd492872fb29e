"""Olink, SomaScan and cBioPortal."""

import io
import random
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from fewest.core.errors import InputError
from fewest.tables import ReadOptions, build_study, read_table
from tests.tables.samples import save, study_of
from tests.tables.studies import adat, as_text, assert_holds, olink_long, olink_wide, plate
from tests.tables.test_fuzz import N_CASES, damaged

DIALECTS = [("\t", "\n", "."), (";", "\r\n", ","), (",", "\r\n", "."), (";", "\n", ".")]
CLINICAL = [
    ["#Patient Identifier", "Age", "Status"],
    ["#Names the patient", "", "Living, or not"],
    ["#STRING", "NUMBER", "STRING"],
    ["#PATIENT", "PATIENT", "PATIENT"],
    ["#1", 1, 1],
    ["PATIENT_ID", "AGE", "OS_STATUS"],
]


def workbook(rows):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, [None if cell != cell else cell for cell in row])
    return stream.getvalue()


def parquet(frame):
    frame.write_parquet(stream := io.BytesIO())
    return stream.getvalue()


def zipped(frame):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("README.txt", "NPX")
        archive.writestr("checksum_sha256.txt", "9f")
        archive.writestr("npx.csv", frame.write_csv(separator=";"))
    return stream.getvalue()


FORMS = {
    "wide": lambda study, seed: as_text(olink_wide(study, is_padded=seed % 3), *DIALECTS[seed % 4]),
    "sheet": lambda study, seed: workbook(olink_wide(study)),
    "long": lambda study, seed: olink_long(study, seed, has_types=seed % 2).write_csv(
        separator=DIALECTS[seed % 4][0], decimal_comma=seed % 4 == 1
    ),
    "parquet": lambda study, seed: parquet(olink_long(study, seed)),
    "zip": lambda study, seed: zipped(olink_long(study, seed)),
    "adat": lambda study, seed: as_text(
        adat(study, "_3" * (seed % 2)), "\t", DIALECTS[seed % 4][1]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_samples_and_assays_come_back_without_controls_or_limits(tmp_path, form):
    for seed in range(8):
        study = plate(seed, "{}-7" if form == "adat" else "OID{}")
        table = read_table(save(tmp_path, FORMS[form](study, seed)))
        assert_holds(table, study)
        assert sorted(build_study(table, labels=study.labels).dataset.names) == sorted(study.names)


@pytest.mark.parametrize("form", FORMS)
def test_an_assay_keeps_its_name_when_a_later_file_has_other_panels(tmp_path, form):
    both = plate(1, "{}-7" if form == "adat" else "OID{}")
    everyone, width = range(len(both.samples)), len(both.names)
    first, second = (both.part(everyone, columns) for columns in ([0, 1], [width - 1, 1]))

    def trained_on(study):
        return study_of(save(tmp_path, FORMS[form](study, 0)), labels=study.labels).schema

    def encoded(schema, study, name):
        table = schema.read(save(tmp_path, FORMS[form](study, 2), "later"))
        rows = [list(table.text(0)).index(sample) for sample in study.samples]
        return schema.select([schema.names.index(name)]).encode(table)[0][rows, 0]

    np.testing.assert_array_equal(encoded(trained_on(first), both, "IL6"), both.values[:, 0])
    found = encoded(trained_on(both), second.part([3], [0, 1]), both.names[-1])
    np.testing.assert_array_equal(found, both.values[[3], -1])
    with pytest.raises(InputError, match="needs the column 'IL6'"):
        encoded(trained_on(first), second, "IL6")


def test_the_fields_of_samples_can_be_named_but_are_no_candidates(tmp_path):
    study = plate(0, "{}-7")
    path = save(tmp_path, as_text(adat(study)))
    assert study_of(path, target="Sex").dataset.names == study.names
    assert "Sex" in study_of(path, labels=study.labels, keep="Sex").dataset.names
    table = read_table(olink_long(plate(0)))
    assert len(set(table.text("PlateID"))) == 2


def test_a_users_column_before_the_samples_can_be_the_target(tmp_path):
    study, rows = plate(0), olink_wide(plate(0))
    states = ["", "", "", "State", "", "", "", *study.labels["y"], *[""] * 6]
    rows = [[state, *row] for state, row in zip(states, rows, strict=True)]
    for content in (as_text(rows, ";"), workbook(rows)):
        data = study_of(save(tmp_path, content), target="State").dataset
        assert (data.names, data.target[:4].tolist()) == (study.names, [0, 1, 0, 1])


def test_concentrations_never_stand_in_for_npx(tmp_path):
    study, sheet = plate(0), as_text(olink_wide(plate(0)))
    schema = study_of(save(tmp_path, sheet), labels=study.labels).schema
    long = olink_long(study).rename({"NPX": "Quantified_value"})
    for later in (long, save(tmp_path, sheet.replace("NPX data", "Quantified data"))):
        with pytest.raises(InputError, match="holds concentrations, but training read NPX"):
            schema.read(later)
    schema = study_of(long, labels=study.labels).schema
    assert_holds(schema.read(long.with_columns(NPX=1.0)), study)


def test_a_sample_type_of_the_users_own_leaves_the_controls_in():
    study = plate(0)
    frame = olink_long(study, has_types=False)
    kinds = pl.when(pl.col("SampleID") > "S").then(pl.lit("Case")).otherwise(pl.lit("Control"))
    assert_holds(read_table(frame.with_columns(SampleType=kinds)), study)


def test_a_sample_on_two_plates_has_two_rows_and_one_in_the_same_well_is_refused():
    frame = olink_long(plate(0)).drop_nulls()
    name = plate(0).samples[0]
    again = frame.filter(pl.col("SampleID") == name).with_columns(pl.col("NPX") + 1)
    table = read_table(pl.concat([frame, again.with_columns(PlateID=pl.lit("bridge"))]))
    twice = table.cells.frame.filter(table.text(0) == name)[:, 1:].to_numpy()
    assert np.nanmin(np.ptp(twice, axis=0)) == pytest.approx(1)
    with pytest.raises(InputError, match=f"two values of .* for '{name}'"):
        read_table(pl.concat([frame, again]))
    assert read_table(frame, ReadOptions(long="none")).n_rows == frame.height


@pytest.mark.parametrize(
    ("form", "damage", "cause"),
    [
        ("adat", lambda text: text[:-9], r"line \d+: there are \d+ cells"),
        ("adat", lambda text: text.replace("\tBuffer", "\t\tBuffer"), r"line 17: there are"),
        ("adat", lambda text: text.partition("^TABLE")[0], "no table below"),
        ("adat", lambda text: text.rpartition("PlateId")[0], "ends above its samples"),
        ("adat", lambda text: text.replace("SeqId", "Key"), "no row SeqId"),
        ("wide", lambda text: text.partition("\tplate1")[0], "ends inside a row"),
        ("wide", lambda text: text + text, "several exports"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, form, damage, cause):
    with pytest.raises(InputError, match=cause):
        read_table(save(tmp_path, damage(FORMS[form](plate(0), 4))))


@pytest.mark.parametrize("form", ["wide", "long", "adat", "clinical"])
def test_any_damage_gives_a_table_or_one_line(tmp_path, form):
    clinical = as_text([*CLINICAL, ["P1", 60, "0:LIVING"], ["P2", 70, "1:DECEASED"]])
    text = clinical if form == "clinical" else FORMS[form](plate(0).part([0, 1, 2], [0, 1]), 0)
    for case in range(N_CASES):
        try:
            table = read_table(save(tmp_path, damaged(text, random.Random(f"{form} {case}"))))
            assert table.cells.shape == (len(table.text(0)), len(table.names))
        except InputError as error:
            assert "\n" not in str(error) and "Cannot read" not in str(error), (case, error)


def test_a_clinical_file_loses_only_its_notes(tmp_path):
    for seed in range(12):
        generator = np.random.default_rng(seed)
        ages = generator.integers(20, 90, generator.integers(1, 30)).tolist()
        notes = [row for row in CLINICAL[:-1] if "#STRING" in row or generator.random() < 0.8]
        rows = [[f"P-{row}", age, "0:LIVING"] for row, age in enumerate(ages)]
        text = as_text([*notes, CLINICAL[-1], *rows], *DIALECTS[seed % 2])
        table = read_table(save(tmp_path, text))
        assert (table.names, table.found.format) == (CLINICAL[-1], "cbioportal")
        assert table.cells.column(1).to_list() == ages


@pytest.mark.parametrize("figure", ["LOD", "LLOQ (pg/mL)", "Limit of detection", "Intra-assay CV"])
@pytest.mark.parametrize("place", [0, 12])
def test_a_row_of_limits_in_any_table_is_no_sample(tmp_path, figure, place):
    rows = [[f"S{row}", 1.5 * row, 2.5] for row in range(12)]
    rows.insert(place, [figure, 0.4, 0.2])
    table = read_table(save(tmp_path, as_text([["sample", "a", "b"], *rows], ",")))
    assert table.cells.column(1).to_list() == [1.5 * row for row in range(12)]
    assert figure in " ".join(table.reading)


def test_a_category_that_is_spelled_like_a_limit_stays(tmp_path):
    rows = [[["LOD", "TLV", "HFA"][row % 3], row, 2.5] for row in range(18)]
    assert read_table(save(tmp_path, as_text([["city", "a", "b"], *rows], ","))).n_rows == 18
