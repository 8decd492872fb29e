import pytest

from fewest.core.errors import InputError
from fewest.tables import read_costs
from tests.tables.samples import save


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("costs.csv", "column,cost\nage,0\nblood test,12.5\n"),
        ("costs.csv", "age,0\nblood test,12.5\n"),
        ("costs.csv", "Cost;Column\n0 €;age\n12,50 €;blood test\n"),
        ("costs.csv", "age,blood test\n0,12.5\n"),
        ("costs.csv", ",test,price\n7,age,0\n8,blood test,12.5\n"),
        ("costs.csv", "test,minutes,Cost (EUR)\nage,1,0\nblood  test,30,12.5\n"),
        ("costs.json", '{"age": "0", "blood test": "12.5"}'),
        ("costs.json", '{"age": 0, "blood test": 12.5}'),
    ],
)
def test_the_forms_of_a_file_of_costs(tmp_path, name, text):
    assert read_costs(save(tmp_path, text, name)) == {"age": 0, "blood test": 12.5}


@pytest.mark.parametrize("rows", ["mri,-1\n", "mri,\n", "mri,1\nmri,2\n"])
def test_a_bad_cost_is_named(tmp_path, rows):
    with pytest.raises(InputError, match="'mri'"):
        read_costs(save(tmp_path, "column,cost\nage,1\n" + rows))


@pytest.mark.parametrize("cost", ["n/a", "#DIV/0!"])
def test_a_first_line_without_a_cost_is_no_header(tmp_path, cost):
    with pytest.raises(InputError, match="'mri'"):
        read_costs(save(tmp_path, f"mri,{cost}\nage,1\nsex,2\nheight,3\n"))


def test_of_several_columns_of_numbers_none_is_guessed(tmp_path):
    with pytest.raises(InputError, match="'minutes', 'euros'"):
        read_costs(save(tmp_path, "test,minutes,euros\nage,1,0\nmri,30,400\n"))


def test_accents_match_however_they_are_stored(tmp_path):
    text = "column,cost\ncafe\N{COMBINING ACUTE ACCENT},1\nage,2\n"
    assert read_costs(save(tmp_path, text)) == {"café": 1, "age": 2}


def test_no_break_spaces_in_a_number_do_not_make_the_first_line_a_header(tmp_path):
    text = "age,1\nsex,2\nmri,1\N{NO-BREAK SPACE}200\n"
    assert read_costs(save(tmp_path, text)) == {"age": 1, "sex": 2, "mri": 1200}
