"""R's files, SPSS's portable ones, and Parquet as other programs write it."""

import bz2
import datetime as dt
import gzip
import lzma
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from fewest.core.errors import InputError
from fewest.tables import ReadOptions, read_table
from tests.tables.samples import save, study_of
from tests.tables.studies import r_frame, r_vector, rds, workspace

LEVELS = ["low", "Zürich", "NA"]
DAY = dt.date(1970, 1, 1)
KINDS = {
    "number": (lambda n: n / 3, float, {}),
    "whole": (int, int, {}),
    "logical": (lambda n: n > 1, bool, {}),
    "text": (lambda n: LEVELS[n - 1], str, {}),
    "factor": (int, lambda n: LEVELS[n - 1], {"class_": ["ordered", "factor"], "levels": LEVELS}),
    "date": (float, lambda n: DAY + dt.timedelta(n), {"class_": ["Date"]}),
    "time": (float, lambda n: dt.datetime(1970, 1, 1, 0, 0, int(n)), {"class_": ["POSIXct"]}),
    "span": (float, lambda n: dt.timedelta(weeks=n), {"class_": ["difftime"], "units": ["weeks"]}),
}
"""What R stores for a number from 1 to 3, what that stands for, and its attributes."""
VALUES = np.random.default_rng(0).normal(size=(6, 4))
SAMPLES, GENES = [f"S{row}" for row in range(6)], ["TP53", "MYC", "EGFR", "KRAS"]
FRAME = r_frame([("a", r_vector([1.5, 2.5, 4.0])), ("b", r_vector([1, 2, 3]))], [None, -3])


def r_matrix(values, rows, columns):
    cells = values.ravel("F").tolist()
    return r_vector(cells, dim=values.shape, dimnames=[r_vector(rows), r_vector(columns)])


def test_a_data_frame_keeps_its_values_and_missing_values(tmp_path):
    for seed in range(12):
        random, columns, expected = np.random.default_rng(seed), [], []
        for kind in random.choice(list(KINDS), 6):
            store, meaning, attributes = KINDS[kind]
            codes = [1, *random.integers(0, 4, seed).tolist()]
            cells = [store(code) if code else None for code in codes]
            columns.append((str(kind), r_vector(cells, **attributes)))
            expected.append([None if cell is None else meaning(cell) for cell in cells])
        pack = [gzip.compress, bz2.compress, lzma.compress, bytes][seed % 4]
        frame = r_frame(columns, [None, -1 - seed])
        table = read_table(save(tmp_path, pack(workspace(d=frame) if seed % 3 else rds(frame))))
        assert [column.to_list() for column in table.cells.frame] == expected
        assert table.categories == {at for at, (kind, _) in enumerate(columns) if kind == "factor"}
        assert not table.metadata


def test_a_matrix_of_genes_is_turned_and_joined_by_its_names(tmp_path):
    labels = pd.DataFrame({"sample": SAMPLES, "y": VALUES[:, 0] + 1})[::-1]
    for matrix in (r_matrix(VALUES, SAMPLES, GENES), r_matrix(VALUES.T, GENES, SAMPLES)):
        data = study_of(save(tmp_path, rds(matrix)), labels=labels).dataset
        assert (data.names, data.X.tolist()) == (GENES, VALUES.tolist())
        assert data.target.tolist() == (VALUES[:, 0] + 1).tolist()


def test_a_list_of_x_and_y_and_a_matrix_within_a_frame(tmp_path):
    matrix, y = r_matrix(VALUES, SAMPLES, GENES), r_vector(["a", "b"] * 3)
    data = study_of(save(tmp_path, rds(r_vector([matrix, y], names=["x", "y"])))).dataset
    assert (data.names, data.target.tolist()) == (GENES, [0, 1] * 3)
    frame = r_frame([("rna", matrix), ("y", y)], SAMPLES)
    data = study_of(save(tmp_path, rds(frame)), target="y").dataset
    assert (data.names[0], data.X.tolist()) == ("rna.TP53", VALUES.tolist())


def test_a_workspace_gives_its_one_table_or_that_of_training(tmp_path):
    path = save(tmp_path, workspace(x=r_vector([1, 2]), d=FRAME))
    assert read_table(path).names == ["a", "b"]
    path = save(tmp_path, workspace(genes=r_matrix(VALUES, SAMPLES, GENES), d=FRAME))
    with pytest.raises(InputError, match=r"'genes', 'd'\. Choose one with --sheet"):
        read_table(path)
    assert study_of(path, {"sheet": "d"}, target="a").schema.read(path).names == ["a", "b"]


def test_an_object_that_is_no_table_is_refused_by_its_class(tmp_path):
    with pytest.raises(InputError, match="no data frame or matrix, but objects of class 'lm'"):
        read_table(save(tmp_path, rds(r_vector([FRAME], class_=["lm"]))))


def test_a_file_that_breaks_off_is_refused(tmp_path):
    pyreadstat.write_por(pd.DataFrame(VALUES, columns=GENES), str(path := tmp_path / "a.por"))
    assert read_table(path).names == GENES
    np.testing.assert_allclose(read_table(path).cells.frame, VALUES, rtol=1e-9)
    portable = path.read_bytes().rstrip(b"Z\r\n")
    for data in (rds(FRAME), portable):
        for length in range(len(data) - 1, len(data) - 120, -7):
            with pytest.raises(InputError, match=r"Cannot read .* from R|breaks off"):
                read_table(save(tmp_path, data[:length]))


def split_parquet(path):
    whole = np.arange(6) * 1001
    columns = {
        "real": VALUES[:, 0],
        "whole": whole,
        "decimal": pa.array(whole / 8).cast(pa.decimal128(12, 3)),
        "half": (whole / 1001).astype(np.float16),
        "text": pa.array([b"plus", "é".encode(), None] * 2),
        "bytes": pa.array([b"\xff\x00"] * 6),
    }
    split = ["real", "whole", "decimal", "half"]
    pq.write_table(pa.table(columns), path, use_dictionary=False, use_byte_stream_split=split)
    return path


def test_parquet_with_split_bytes_and_text_as_binary(tmp_path):
    rows = read_table(split_parquet(tmp_path / "a.parquet")).cells.frame.rows()
    assert rows[1] == (VALUES[1, 0], 1001, 1001 / 8, 1.0, "é", "ff00")


def test_an_absent_library_is_named_with_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match=r"needs pyarrow\. .*fewest\[formats\]"):
        read_table(split_parquet(tmp_path / "a.parquet"))
    monkeypatch.setitem(sys.modules, "rdata.parser", None)
    with pytest.raises(InputError, match=r"needs rdata\. .*fewest\[formats\]"):
        read_table(save(tmp_path, rds(FRAME)), ReadOptions())
