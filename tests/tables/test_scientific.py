import gzip
import sys

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from fewest.core.errors import InputError
from fewest.tables import ReadOptions, read_table
from tests.tables.samples import codes_of, columns_of, save, study_of, values_of

COUNTS = np.random.default_rng(0).integers(0, 900, size=(5, 8))
SAMPLES = [f"GSM{number}" for number in range(101, 109)]
GENES = ["7157", "1956", "672", "4609", "348"]
STATES = ["ill", "well"] * 4
TURNED = {"features_in_rows": True}


def lines(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def counts(before=(), after=()):
    return [[gene, *before, *row, *after] for gene, row in zip(GENES, COUNTS, strict=True)]


def assert_counts(study, others=()):
    assert study.dataset.names == [*others, *GENES]
    assert study.dataset.X[:, len(others) :].tolist() == COUNTS.T.tolist()


@pytest.mark.parametrize(
    ("header", "rows", "doubtful"),
    [
        (SAMPLES, counts(), []),
        (["", *SAMPLES], counts(), []),
        (["Entrez ID", *"ABCDEFGH"], counts(), []),
        (["locus", *SAMPLES], counts(), ["locus"]),
        (["gene", *range(11, 19)], counts(), []),
        (["gene", "symbol", *SAMPLES, "note"], counts(["TP53"], ["a b"]), []),
        (["gene", "Chr", "Start", "Strand", *SAMPLES], counts(["chr1", 5, "+"]), ["Start"]),
        (["gene", *SAMPLES], [*counts(), ["Total", *COUNTS.sum(axis=0)]], []),
        (
            ["gene", *(x for s in SAMPLES for x in (s, "P"))],
            [[g, *np.repeat(r, 2)] for g, *r in counts()],
            ["P"] * 8,
        ),
        (["gene", "Length", *"ABCDEFGH"], counts([700]), ["Length"]),
        (["gene", "score", *SAMPLES, "Avg"], counts([1], [2.5]), ["score", "Avg"]),
    ],
)
def test_features_in_rows_lose_their_annotation(tmp_path, header, rows, doubtful):
    study = study_of(save(tmp_path, lines(header, *rows)), TURNED, labels=STATES)
    assert_counts(study)
    assert columns_of(study.notices, "annotation-columns") == doubtful


def test_samples_settles_what_cannot_be_told_and_holds_for_later_files(tmp_path):
    path = save(tmp_path, lines(["gene", "log10", *SAMPLES], *counts([3])))
    assert read_table(path, ReadOptions(**TURNED)).n_rows == 9
    for source in (path, pl.read_csv(path, separator="\t")):
        study = study_of(source, {"samples": "GSM*"}, labels=STATES)
        assert_counts(study)
        assert study.schema.encode(study.schema.read(source))[0].tolist() == COUNTS.T.tolist()


def test_a_target_that_is_a_row(tmp_path):
    path = save(tmp_path, lines(["gene", *SAMPLES], ["Class", *STATES], *counts()))
    with pytest.raises(InputError, match=r"'Class' is a row.*--features-in-rows"):
        study_of(path, target="Class")
    assert_counts(study_of(path, TURNED, target="Class"))


def quoted(name, cells):
    return [name, *(f'"{cell}"' for cell in cells)]


SERIES_HEAD = lines(
    quoted("!Series_title", ["A study"]),
    [],
    quoted("!Sample_title", [f"{state} {number}" for number, state in enumerate(STATES)]),
    quoted("!Sample_geo_accession", SAMPLES),
    quoted("!Sample_characteristics_ch1", ["state: ill", "age: 40"] * 4),
    quoted("!Sample_characteristics_ch1", ["age: 61", "state: well"] * 4),
    ["!series_matrix_table_begin"],
    quoted('"ID_REF"', SAMPLES),
)
SERIES_END = "!series_matrix_table_end\n"
GEO = {
    "series matrix": SERIES_HEAD + lines(*counts()) + SERIES_END,
    "data set": "^DATASET = GDS1\n"
    + "".join(
        f"^SUBSET = GDS1_{text}\n!subset_description = {text}\n"
        f"!subset_sample_id = {','.join(SAMPLES[first::2])}\n!subset_type = {kind}\n"
        for kind, texts in (("state", ("ill", "well")), ("age", (61, 40)))
        for first, text in enumerate(texts)
    )
    + "^DATASET = GDS1\n#ID_REF = Platform identifier\n!dataset_table_begin\n"
    + lines(["ID_REF", "IDENTIFIER", *SAMPLES, "Gene ID"], *counts(["TP53"], [7]))
    + "!dataset_table_end\n",
    "series": "^SERIES = GSE1\n!Series_title = A study\n"
    + "".join(
        f"^SAMPLE = {name}\n!Sample_characteristics_ch1 = state: {STATES[at]}\n"
        f"!Sample_characteristics_ch1 = age: {(61, 40)[at % 2]}\n!sample_table_begin\n"
        + lines(["ID_REF", "VALUE"], *list(zip(GENES, COUNTS[:, at], strict=True))[:: (-1) ** at])
        + "!sample_table_end\n"
        for at, name in enumerate(SAMPLES)
    ),
}


@pytest.mark.parametrize("kind", GEO)
def test_geo_files_have_their_characteristics_as_columns(tmp_path, kind):
    path = save(tmp_path, gzip.compress(GEO[kind].encode()))
    study = study_of(path, target="state")
    assert_counts(study, ["age"])
    assert study.dataset.X[:, 0].tolist() == [61, 40] * 4
    assert study.dataset.classes[study.dataset.target].tolist() == STATES
    assert read_table(path).text("sample").tolist() == SAMPLES


def test_a_series_matrix_without_values_labels_a_table_of_counts(tmp_path):
    titles = [f"{state} {number}" for number, state in enumerate(STATES)]
    table = save(tmp_path, lines(["gene", *titles[::-1]], *counts()), "counts.txt")
    dataset = study_of(
        table, labels=save(tmp_path, SERIES_HEAD + SERIES_END), target="state"
    ).dataset
    assert dataset.classes[dataset.target].tolist() == STATES[::-1]


def test_a_geo_file_that_is_cut_off(tmp_path):
    with pytest.raises(InputError, match="ends inside its table"):
        read_table(save(tmp_path, SERIES_HEAD + lines(*counts())))


@pytest.mark.parametrize(
    "header", [np.arange(900, 1000, 2), np.linspace(4000, 400, 50).round(2), []]
)
def test_a_header_of_wavelengths_is_told_from_a_rising_spectrum(tmp_path, header):
    spectra = np.linspace(0.1, 2, 50) + np.random.default_rng(0).random((12, 1))
    table = read_table(save(tmp_path, lines(*[header] * bool(len(header)), *spectra)))
    assert (table.n_rows, table.named) == (12, len(header) > 0)


def test_even_wavelengths_above_counts_of_their_size(tmp_path):
    table = read_table(save(tmp_path, lines(range(400, 440, 2), *COUNTS.reshape(2, 20))))
    assert (table.n_rows, table.names[0]) == (2, "400")


@pytest.mark.parametrize("answers", [range(20), ["often", "never"] * 10])
def test_more_rows_of_headings(tmp_path, answers):
    more = ["How?", "When?", "Again?"], ["{Q1}", "{Q2}", "{Q3}"], ["", "", "class"]
    rows = [[answer, answer, STATES[row % 2]] for row, answer in enumerate(answers)]
    table = read_table(save(tmp_path, lines(["Q1", "Q2", "Q3"], *more, *rows)))
    assert (table.names, table.text("Q3").tolist()) == (["Q1", "Q2", "Q3"], STATES[:2] * 10)


def test_tabs_that_are_doubled_here_and_there(tmp_path):
    rows = [[*row[:2], *[""] * (at == 3), *row[2:]] for at, row in enumerate(COUNTS.T)]
    assert values_of(read_table(save(tmp_path, lines(*rows)))) == COUNTS.T.tolist()


@pytest.mark.parametrize("kind", ["dta", "sav", "xport"])
def test_files_of_statistics_packages(tmp_path, kind):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame({"dose": COUNTS[0] / 8, "pain": [1, 2, 3, 9] * 2, "y": [1, 2] * 4})
    labels = {"y": {1: "ill", 2: "well"}, "pain": {9: "refused"}}
    labelled = {} if kind == "xport" else {"variable_value_labels": labels}
    getattr(pyreadstat, f"write_{kind}")(frame, str(tmp_path / "table"), **labelled)
    study = study_of(tmp_path / "table", target="y")
    assert study.dataset.X.tolist() == frame[["dose", "pain"]].to_numpy().tolist()
    assert study.dataset.classes.tolist() == (["ill", "well"] if labelled else [1, 2])
    assert ("partly-labelled" in codes_of(study.notices)) == bool(labelled)


def test_anndata(tmp_path):
    obs = pd.DataFrame({"state": STATES, "donor": np.arange(8) // 2}, pd.Index(SAMPLES, object))
    var = pd.DataFrame(index=pd.Index(GENES, object))
    data = anndata.AnnData(sparse.csr_matrix(1.0 * COUNTS.T), obs.astype({"state": object}), var)
    data.write_h5ad(tmp_path / "cells.h5ad")
    for source in (data, tmp_path / "cells.h5ad"):
        dataset = study_of(source, target="state", group="donor").dataset
        assert (dataset.names, dataset.X.toarray().tolist()) == (GENES, COUNTS.T.tolist())
        assert (dataset.target.tolist(), dataset.rows.groups.max()) == ([0, 1] * 4, 3)


@pytest.mark.parametrize(
    ("start", "name"), [(b"<stata_dta>", "Stata"), (b"$FL2@(#)", "SPSS"), (b"\x89HDF\r\n", "HDF5")]
)
def test_a_missing_library_is_named(tmp_path, monkeypatch, start, name):
    for library in ("pyreadstat", "anndata"):
        monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=rf"{name}.*fewest\[formats\]"):
        read_table(save(tmp_path, start + bytes(99)))
