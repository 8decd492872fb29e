import csv
import os

import numpy as np
import pytest

from fewest.core.errors import InputError
from fewest.tables import write_csv


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t1", " =1"]
    harmless = ["-1", "+1", "-2.5e3", "<=50K", "007", 'a "b", c']
    columns = {"=id": formulas, "label": harmless, "value": -np.arange(1, 7) / 3}
    write_csv(columns, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as stream:
        first, second, third = zip(*csv.reader(stream), strict=True)
    assert list(first) == [f"'{cell}" for cell in ["=id", *formulas]]
    assert list(second[1:]) == harmless
    assert list(map(float, third[1:])) == columns["value"].tolist()


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError("The disk is full")

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="The disk is full"):
        write_csv({"prediction": [1]}, tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["scores.xlsx", "scores.parquet", "scores.csv.gz"])
def test_a_name_that_promises_another_format_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=r"\.csv"):
        write_csv({"prediction": [1]}, tmp_path / name)
