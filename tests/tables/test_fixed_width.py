import random

import numpy as np
import pandas as pd
import pytest

from fewest.core.errors import InputError
from fewest.tables import ReadOptions, read_table
from tests.tables.samples import save, study_of
from tests.tables.test_fuzz import N_CASES, damaged

SITES = ["North Bay", "Hill", "Old Town East", "São Paulo", "Smith, John"]


def table_of(seed):
    """A header and rows of text, with spaces in cells or with empty ones."""
    random = np.random.default_rng(seed)
    n_rows = int(random.integers(8, 30))
    columns = {
        "home site": random.choice(SITES, n_rows),
        "a": [f"{value:.2f}" for value in random.normal(0, 50, n_rows)],
        "blood pressure": random.choice(["", "120", "95", "140"], n_rows),
        "seen": [f"2024-01-{day} 10:30" for day in random.integers(10, 28, n_rows)],
    }
    names = [str(name) for name in random.permutation(list(columns))]
    return [names, *map(list, zip(*(columns[name] for name in names), strict=True))]


def aligned(rows, seed):
    random = np.random.default_rng(seed)
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    sides, space = random.choice(["<", ">"], len(widths)), " " * random.integers(2, 5)
    if random.random() < 0.3:
        rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    lines = [space.join(map("{:{}{}}".format, row, sides, widths)) for row in rows]
    notes = ["", "Source: the office of the registrar, 2024"] * (seed % 5 == 4)
    return ["Visits in January, by site", ""] * (seed % 3 == 0) + lines + notes


def cells_of(table):
    columns = [table.text(position) for position in range(len(table.names))]
    return [list(table.names), *map(list, zip(*columns, strict=True))]


def test_aligned_cells_come_back(tmp_path):
    for seed in range(40):
        rows, end = table_of(seed), ["\n", "\r\n"][seed % 2]
        assert cells_of(read_table(save(tmp_path, end.join(aligned(rows, seed))))) == rows, seed


def test_what_pandas_prints_comes_back(tmp_path):
    for seed in range(20):
        rows = table_of(seed)
        frame = pd.DataFrame(rows[1:], columns=rows[0])
        found = cells_of(read_table(save(tmp_path, frame.to_string(index=seed % 2))))
        assert [row[seed % 2 :] for row in found] == rows, seed


def test_a_heading_of_two_words_between_columns_set_to_the_right(tmp_path):
    text = "         Murder HS Grad\nNew York   10.9    52.7\nOhio        7.4    53.2\n"
    assert read_table(save(tmp_path, text)).names == ["x0", "Murder", "HS Grad"]


def test_a_later_file_of_one_row_is_cut_alike(tmp_path):
    rows = table_of(0)
    study = study_of(save(tmp_path, "\n".join(aligned(rows, 1))), target="a")
    for row in range(1, 6):
        later = study.schema.read(save(tmp_path, "\n".join(aligned([rows[0], rows[row]], 2))))
        np.testing.assert_array_equal(study.schema.encode(later)[0][0], study.dataset.X[row - 1])


@pytest.mark.parametrize(
    "text", ["a  b\n1  2\n3  4\n", "a,    b\nx y,  2\nz,    4\n", 'a      b\n"x y"  2\nz      4\n']
)
def test_text_that_delimiters_explain_is_left_to_them(tmp_path, text):
    table = read_table(save(tmp_path, text))
    assert (table.found.format, table.names, table.n_rows) == ("csv", ["a", "b"], 2)


def test_a_line_out_of_place_is_refused(tmp_path):
    lines = ["site        a     b", *["North Bay   1.5   2.5", "Hill        3.5   4.5"] * 20]
    lines.insert(30, "Far too long a name  1.5   2.5")
    for options in (None, ReadOptions(format="fixed")):
        with pytest.raises(InputError, match="line 31: the cells do not line up"):
            read_table(save(tmp_path, "\n".join(lines)), options)


def test_any_damage_gives_a_table_or_one_line(tmp_path):
    text = "\n".join(aligned(table_of(0)[:6], 0))
    for case in range(2 * N_CASES):
        options = ReadOptions(format="fixed" if case % 2 else None)
        try:
            assert read_table(save(tmp_path, damaged(text, random.Random(case))), options).n_rows
        except InputError as error:
            assert "\n" not in str(error)
