import numpy as np
import polars as pl
import pytest

from fewest.core.errors import InputError
from fewest.tables.barcodes import cut_to_known
from tests.tables.samples import save, study_of

PATIENTS = [f"TCGA-A{row % 3}-{1000 + 7 * row}" for row in range(12)]
Y = np.arange(12) ** 1.5
LABELS = pl.DataFrame({"patient": PATIENTS, "y": Y}).reverse()


def samples(barcodes):
    values = np.random.default_rng(0).normal(size=(len(barcodes), 3)).round(3)
    return pl.DataFrame(values, ["a", "b", "c"]).insert_column(0, pl.Series("barcode", barcodes))


def test_a_barcode_is_cut_where_a_plain_search_cuts_it():
    for seed in range(20):
        random = np.random.default_rng(seed)
        known, barcodes = (
            ["".join(random.choice(list("a1."), random.integers(1, most))) for _ in range(size)]
            for most, size in ((4, 5), (7, 30))
        )

        def stem(barcode, known=known):
            ends = range(len(barcode), 0, -1)
            for start, rest in ((barcode[:end], barcode[end:]) for end in ends):
                if start in known and (rest[:1] in ("", ".") or start[-1] + rest[0] == "1a"):
                    return start
            return barcode

        found = cut_to_known(pl.Series(barcodes), pl.Series(known))
        assert found.to_list() == list(map(stem, barcodes))


@pytest.mark.parametrize("ending", ["-01A-11R-A12P-07", ".01", "_T.bam", "T"])
def test_barcodes_join_their_patients_either_way_round(ending):
    barcodes = [patient + ending for patient in PATIENTS]
    study = study_of(samples(barcodes), labels=LABELS)
    assert study.dataset.target.tolist() == Y.tolist()
    assert f"Took {PATIENTS[0]!r} for {barcodes[0]!r}, and so on." in study.reading
    labels = pl.DataFrame({"sample": barcodes, "y": Y}).reverse()
    assert study_of(samples(PATIENTS), labels=labels).dataset.target.tolist() == Y.tolist()


def test_barcodes_may_head_the_columns(tmp_path):
    turned = samples([f"{patient}-01" for patient in PATIENTS]).transpose(
        include_header=True, header_name="Hugo_Symbol", column_names="barcode"
    )
    study = study_of(save(tmp_path, turned.write_csv(separator="\t")), labels=LABELS)
    assert (study.dataset.names, study.dataset.target.tolist()) == (["a", "b", "c"], Y.tolist())


def test_a_longer_number_is_another_patient():
    labels = pl.DataFrame({"patient": [f"P{row}" for row in range(1, 10)], "y": Y[:9]})
    with pytest.raises(InputError, match="no identifier in common"):
        study_of(samples([f"P{row}0" for row in range(1, 10)]), labels=labels)


def test_two_samples_of_a_patient_need_the_patient_as_their_group():
    data = samples([*(f"{patient}-01A" for patient in PATIENTS), f"{PATIENTS[0]}-11A"])
    for group in (None, "barcode"):
        with pytest.raises(InputError, match=r"1000-11A' both start with .* --group patient"):
            study_of(data, labels=LABELS, target="y", group=group)
    groups = study_of(data, labels=LABELS, target="y", group="patient").dataset.rows.groups
    assert groups[0] == groups[-1] and len(set(groups)) == 12


def test_a_barcode_that_extends_two_identifiers_is_refused():
    labels = pl.concat([LABELS, pl.DataFrame({"patient": [f"{PATIENTS[0]}-01"], "y": [0.5]})])
    with pytest.raises(InputError, match="starts with several"):
        study_of(samples([f"{patient}-01-A" for patient in PATIENTS]), labels=labels)
