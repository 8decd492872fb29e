import gzip

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from fewest.core.errors import InputError
from fewest.tables import limits, read_table
from tests.tables.samples import save


def test_a_huge_sparse_index(tmp_path):
    with pytest.raises(InputError, match=r"line 2, reaches column 1,000,000,000,000.*limit"):
        read_table(save(tmp_path, "1 1:1\n-1 1000000000000:1\n"))


def test_a_sheet_with_one_far_off_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "memory_limit", lambda: 10**10)
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="1,048,576 x 16,384 cells"):
        read_table(tmp_path / "book.xlsx")


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.xlsx", "a.parquet", "a.npz"])
def test_a_table_too_large_for_the_machine(tmp_path, monkeypatch, name):
    frame, path = pl.DataFrame(np.zeros((2000, 10), dtype=int)), tmp_path / name
    writers = {
        "a.csv": lambda: frame.write_csv(path),
        "a.csv.gz": lambda: path.write_bytes(gzip.compress(frame.write_csv().encode() * 5)),
        "a.xlsx": lambda: frame.write_excel(path),
        "a.parquet": lambda: frame.write_parquet(path),
        "a.npz": lambda: np.savez_compressed(path, X=frame.to_numpy()),
    }
    writers[name]()
    assert path.stat().st_size < 100_000
    monkeypatch.setattr(limits, "memory_limit", lambda: 100_000)
    with pytest.raises(InputError, match="the limit on this machine"):
        read_table(path)
